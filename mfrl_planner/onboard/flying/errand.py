"""Planning in a worker thread while the course goes on, without ever switching to a stale plan."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

from mfrl_planner.onboard.flying.situation import Change, Situation

LEAD_S = 0.15  # from asking for a plan to the instant at which it takes over


class Workers(NamedTuple):
    """One for each kind of job, so that a long mission delays neither a stop nor the watch."""

    missions: Executor
    manoeuvres: Executor
    watch: Executor


class InlineWorker(Executor):
    """For a simulation, whose clock waits for the plan."""

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(job(*arguments, **keywords))
        except Exception as error:
            future.set_exception(error)
        return future


INLINE = Workers(*3 * [InlineWorker()])


class Errand:
    """Asks for a change of course, again and again until one arrives before its instant."""

    def __init__(self, worker: Executor, make: Callable[[Situation, float], Change]) -> None:
        self._worker, self._make, self._lead_s = worker, make, LEAD_S
        self.attempts = 0
        self._asked: tuple[Situation, Future[Change]] | None = None

    def poll(self, now: Situation) -> Change | None:
        """Raises what the worker raised."""
        if self._asked is None:
            self.attempts += 1
            self._asked = now, self._worker.submit(self._make, now, now.time_s + self._lead_s)
        then, future = self._asked
        if not future.done():
            return None
        self._asked = None
        if now.course is not then.course:
            return None
        change = future.result()
        if change.at_s >= then.course.end_s:  # from rest, any instant is as good as another
            return change._replace(at_s=max(now.time_s, then.course.end_s))
        if change.at_s >= now.time_s:
            return change
        self._lead_s = 2 * (now.time_s - then.time_s)
        return None
