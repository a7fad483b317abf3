"""The whole suite in simulation, under missions, cancels and bad messages. Fails on any wear.

pixi run build && pixi run python benchmarks/soak.py [MINUTES]
"""

# ruff: noqa: E402 (the helpers in test/ are imported by way of sys.path)
import argparse
import contextlib
import io
import math
import os
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1] / part) for part in ("", "test")]

import numpy as np
import psutil
import yaml
from geometry_msgs.msg import Point
from mfrl_planner.srv import PlanMission

from benchmarks.measure import SEED, table
from mfrl_planner import Planner, msg
from mfrl_planner.executor.goals.goal import ResultCode
from mfrl_planner.nodes import topics
from mfrl_planner.vehicle.saving import save_vehicle
from nodes.flying import Result, running_suite
from nodes.running import battery, odometry, path, waypoints, wind

NODES = ("planner", "executor", "simulator")
PLANS_A_ROUND, MIN_ROUNDS = 4, 6
# From the second third to the last. The first also fills caches and starts the worker threads.
MAX_GROWTH_MB, MAX_SLOWING = 3.0, 1.3
MAX_GAP_S = 0.5  # PX4 leaves offboard mode after about that
REFUSAL = re.compile(r"refused: |\w+ ignored: |new wind: the odometry's position")
FAULT = re.compile(r"\[ERROR\]|\[FATAL\]|Traceback|internal error|INTERNAL_ERROR|Warning")
FLOWN = {Result.NONE, Result.PREEMPTED, Result.CANCELLED}
CODE_NAMES = {getattr(Result, code.name): code.name for code in ResultCode}


class Soak:
    def __init__(self, flying, processes):
        self.flying, self.client, self.random = flying, flying.client, np.random.default_rng(SEED)
        self.nodes = {name: psutil.Process(processes[name].pid) for name in NODES}
        self.rounds, self.endings, self.faults = [], Counter(), []
        self._goals, self._last_setpoint_s = [], []
        # The same missions throughout, so that the thirds can be compared.
        self._timed_m = [self._points_m(14) for _ in range(PLANS_A_ROUND)]

    def round(self):
        """A goal, flown for a while amid other requests, and then perhaps cancelled."""
        random, flying, row = self.random, self.flying, defaultdict(list)
        goal = flying.start(self._mission())
        self._goals.append((goal, FLOWN))
        self.client.send(wind(random.uniform(-3, 3)))
        for _ in range(3):
            self._send_something_bad()
            flying.pause(random.uniform(0.1, 0.6))
        for points_m in self._timed_m:
            self._time_a_plan(points_m, row)
        if (fate := random.random()) < 0.35:
            goal.cancel_goal_async()
        if fate < 0.55:
            flying.result(goal)
        self._tally()
        self._measure(row)

    def finish(self):
        for goal, _ in self._goals:
            self.flying.result(goal)
        self._tally()

    def _points_m(self, count):
        return self.random.uniform((-15, -15, 5), (15, 15, 12), (count, 3)).tolist()

    def _mission(self):
        random = self.random
        mission = waypoints(self._points_m(random.integers(1, 4)))
        mission.options.yaw_mode = str(random.choice(["free", "path"]))
        mission.waypoints[0].hold_s = float(random.choice([0, 0, 1]))
        if random.random() < 0.3:
            corners = [Point(x=x, y=y) for x, y in ((-90.0, -60.0), (90.0, -60.0), (0.0, 120.0))]
            mission.fences = [msg.Fence(kind=msg.Fence.INCLUSION, vertices=corners)]
        return mission

    def _send_something_bad(self):
        elsewhere, weak = waypoints(), battery(math.nan)
        elsewhere.header.frame_id, weak.serial_number = "earth", "x" * 100_000
        bad = [
            (msg.Waypoints(), Result.INVALID_MISSION),
            (elsewhere, Result.INVALID_MISSION),
            (waypoints([(math.nan, 0.0, 5.0)]), Result.INVALID_MISSION),
            (waypoints(speed_mps=-1.0), Result.INVALID_MISSION),
            (waypoints(payload_kg=500.0), Result.INFEASIBLE),
        ]
        mission, code = bad[self.random.integers(len(bad))]
        self._goals.insert(0, (self.flying.send(mission), {code, Result.NO_ODOMETRY}))
        self.client.send(mission)
        if not self.client.call(PlanMission, topics.PLAN_SERVICE, mission=mission).error_code:
            self.faults.append(f"the service planned a bad mission: {mission}")
        others = path([(0.0, math.inf, 5.0)]), wind(math.nan), odometry((math.nan, 0.0, 0.0)), weak
        self.client.send(others[self.random.integers(len(others))])

    def _time_a_plan(self, points_m, row):
        self.flying.pause(0.15)
        mission, planner = waypoints(points_m), self.nodes["planner"]
        before_s, began_at = _cpu_s(planner), time.perf_counter()
        answer = self.client.call(
            PlanMission, topics.PLAN_SERVICE, mission=mission, from_first_waypoint=True
        )
        row["service_ms"].append(1000 * (time.perf_counter() - began_at))
        row["cpu_ms"].append(1000 * (_cpu_s(planner) - before_s))
        if answer.error_code:
            self.faults.append(f"the service refused a good mission: {answer.error_msg}")
        began_at = time.perf_counter()
        row["solve_ms"].append(self.client.plan(mission).solve_ms)
        row["topic_ms"].append(1000 * (time.perf_counter() - began_at))

    def _tally(self):
        for goal, allowed in [one for one in self._goals if one[0].outcome.done()]:
            result = goal.outcome.result().result
            self.endings[CODE_NAMES[result.error_code]] += 1
            if result.error_code not in allowed:
                self.faults.append(f"{CODE_NAMES[result.error_code]}: {result.error_msg}")
        self._goals = [one for one in self._goals if not one[0].outcome.done()]

    def _measure(self, row):
        flying = self.flying
        row["gap_ms"] = (1000 * np.diff(self._last_setpoint_s + flying.arrivals_s)).tolist()
        self._last_setpoint_s = flying.arrivals_s[-1:]
        flying.setpoints, flying.stamps_s, flying.arrivals_s = [], [], []
        for name, node in self.nodes.items():
            row[name, "MB"].append(node.memory_info().rss / 1e6)
            row[name, "threads"].append(node.num_threads())
            row[name, "descriptors"].append(node.num_fds())
        self.rounds.append(row)


def _cpu_s(process):
    """Of its main thread, to the nanosecond. Unlike the wall's time, other work leaves it alone."""
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9


def _wear(rounds):
    """Print each third's figures, and yield what has grown."""
    thirds = np.array_split(np.array(rounds), 3)

    def each(key, percentile):
        return [
            np.percentile([x for row in third for x in row[key]], percentile) for third in thirds
        ]

    rows = [(key, ", ".join(key), 50) for key in rounds[0] if isinstance(key, tuple)]
    for key, title in (
        ("topic_ms", "Waypoints to trajectory"),
        ("solve_ms", "Of which planning"),
        ("service_ms", "The plan service"),
        ("cpu_ms", "The planner's CPU time for that"),
    ):
        rows += [(key, f"{title}, p{rank}, ms", rank) for rank in (50, 99)]
    rows += [("gap_ms", f"Setpoint gap, p{rank}, ms", rank) for rank in (99, 100)]
    cells = [[title, *(f"{x:.1f}" for x in each(key, rank))] for key, title, rank in rows]
    table(["Third of the run", "First", "Second", "Last"], cells)
    for name in NODES:
        for what, most in (("MB", MAX_GROWTH_MB), ("threads", 0), ("descriptors", 0)):
            _, second, last = each((name, what), 50)
            if last - second > most:
                yield f"{name}: from {second:.1f} to {last:.1f} {what}"
    *earlier, last = each("cpu_ms", 50)
    if last > MAX_SLOWING * min(earlier):
        yield f"a plan's CPU time grew from {min(earlier):.1f} to {last:.1f} ms"
    if (gap_ms := max(each("gap_ms", 100))) > 1000 * MAX_GAP_S:
        yield f"the setpoints stopped for {gap_ms:.0f} ms"


def _vehicle_file(folder, minutes):
    """An x500 whose pack lasts the run, at no more weight."""
    file = folder / "vehicle.yaml"
    save_vehicle(Planner("x500").vehicle, file)
    described = yaml.safe_load(file.read_text())
    described["battery"]["capacity_ah"] *= 1 + minutes / 5
    file.write_text(yaml.safe_dump(described))
    return file


def soak(minutes, folder):
    vehicle = {"vehicle": _vehicle_file(folder, minutes)}
    with (
        contextlib.redirect_stdout(io.StringIO()),  # the nodes' log
        running_suite(folder, **dict.fromkeys(NODES, vehicle)) as (flying, processes),
    ):
        flying.client.state()
        run = Soak(flying, processes)
        flying.result(flying.start([(0.0, 0.0, 5.0)]))
        users = {**run.nodes, "this client": psutil.Process()}
        for process in users.values():
            process.cpu_percent()
        until = time.monotonic() + 60 * minutes
        try:
            while time.monotonic() < until or len(run.rounds) < MIN_ROUNDS:
                run.round()
            run.finish()
            cpu = {name: process.cpu_percent() for name, process in users.items()}
        except (AssertionError, ChildProcessError, TimeoutError, psutil.Error) as error:
            run.faults.append(f"the run broke off: {error!r}")
            cpu = {}
        run.faults += [f"{name} died" for name in NODES if processes[name].poll() is not None]
    run.faults += [f"{n} exited with {p.returncode}" for n, p in processes.items() if p.returncode]
    return run, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("minutes", nargs="?", type=float, default=30.0)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        run, cpu = soak(minutes, Path(folder))
        lines = Path(folder, "suite.log").read_text().splitlines()
    errors = [line for line in lines if FAULT.search(line)]
    refusals = [line for line in errors if REFUSAL.search(line) and "internal" not in line]
    faults = run.faults + sorted(set(errors) - set(refusals))
    print(f"{len(run.rounds)} rounds in {minutes:g} minutes; load {os.getloadavg()[2]:.1f}")
    print(f"Goals: {dict(run.endings)}\n% of a core: {cpu}")
    print(f"Log: {len(refusals)} refusals of bad input, {len(errors) - len(refusals)} errors\n")
    if len(run.rounds) >= MIN_ROUNDS:
        faults += _wear(run.rounds)
    print("\n".join(["FAILED", *faults[:20]] if faults else ["No error, death, leak or growth"]))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
