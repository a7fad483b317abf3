"""Planning in a worker thread while the flight goes on, without ever switching to a stale plan."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

from mfrl_planner.executor.trajectories.snapshot import ExecutorSnapshot, TrajectoryChange

LEAD_S = 0.15  # from asking for a plan to the instant at which it takes over
PlanningJob = Callable[[ExecutorSnapshot, float], TrajectoryChange]


class Workers(NamedTuple):
    """A thread pool for each kind of job, so that a long plan delays no stop and no forecast."""

    missions: Executor
    manoeuvres: Executor
    forecasts: Executor
    maps: Executor


class InlineWorker(Executor):
    """Runs each job in the calling thread, for a simulation whose clock waits for the plan."""

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        """Run the job now, and return its finished future."""
        future: Future[Any] = Future()
        try:
            future.set_result(job(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)
        return future


INLINE = Workers(*4 * [InlineWorker()])


class AsyncPlan:
    """Repeats a planning job until its result arrives before the instant that it was made for."""

    def __init__(self, worker: Executor, job: PlanningJob) -> None:
        self._worker, self._job, self._lead_s = worker, job, LEAD_S
        self.attempts = 0
        self._pending: tuple[ExecutorSnapshot, Future[TrajectoryChange]] | None = None

    def poll(self, now: ExecutorSnapshot) -> TrajectoryChange | None:
        """The change, once it is ready and still valid. Raises what the job raised."""
        if self._pending is None:
            self.attempts += 1
            self._pending = now, self._worker.submit(self._job, now, now.time_s + self._lead_s)
        then, future = self._pending
        if not future.done():
            return None
        self._pending = None
        if now.reference is not then.reference or now.mission is not then.mission:
            return None
        change = future.result()
        if change.at_s >= then.reference.end_s:  # a plan from rest can start at any time
            return change._replace(at_s=max(now.time_s, then.reference.end_s))
        if change.at_s >= now.time_s:
            return change
        self._lead_s = 2 * (now.time_s - then.time_s)
        return None
