"""The executor's setpoint stream under load, and what the idle suite costs."""

import contextlib
import io
import os
import tempfile
import time
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from mfrl_planner.action import FlyMission
from rcl_interfaces.srv import GetParameters
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import BatteryState

from benchmarks.measure import SEED, table
from nodes.flying import running_suite
from nodes.running import waypoints, wind

VEHICLE = {"vehicle": "x500"}
IDLE_S, LONG_MISSIONS, FLOOD_S = 15.0, 10, 4.0


def _cpu_percent(flying, processes):
    watched = [psutil.Process(process.pid) for process in processes.values()]
    before_s, began_at = [sum(one.cpu_times()[:2]) for one in watched], time.monotonic()
    flying.pause(IDLE_S)
    used_s = np.subtract([sum(one.cpu_times()[:2]) for one in watched], before_s)
    return [f"{share:.1f}" for share in 100 * used_s / (time.monotonic() - began_at)]


def _gaps_ms(flying, work):
    """Between the arrivals in another process, as the middleware timed them."""
    first = len(flying.arrivals_s)
    work()
    gaps_ms = 1000 * np.diff(flying.arrivals_s[first:])
    return [len(gaps_ms), *(f"{gap:.1f}" for gap in np.percentile(gaps_ms, (50, 99, 100)))]


def _long_missions(flying):
    random = np.random.default_rng(SEED)
    for _ in range(LONG_MISSIONS):
        angles = random.normal(0, 0.3, 1000).cumsum()
        steps_m = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        flying.start(waypoints(((0, 0, 10) + 0.8 * steps_m.cumsum(axis=0)).tolist()))
        flying.pause(2.5)


def _floods(flying):
    """Each as fast as this process can send it."""
    client, action = flying.client, flying.action
    huge = FlyMission.Goal(mission=waypoints([(0.0, 0.0, 10.0)] * 30_000))
    empty, calm, readings = FlyMission.Goal(), wind(0.0), deque(maxlen=1)
    # The pack's own readings are repeated, since those of another pack would end the flight.
    client.node.create_subscription(
        BatteryState, "battery_state", lambda one: readings.append(one), qos_profile_sensor_data
    )
    client.wait_for(lambda: len(readings))
    asked = GetParameters.Request(names=["vehicle"] * 1000)
    parameters = client.node.create_client(GetParameters, "executor/get_parameters")
    return {
        "goals": lambda: action.send_goal_async(empty),
        "goals of 30,000 waypoints": lambda: client.wait_for(action.send_goal_async(huge).done),
        "parameter requests": lambda: parameters.call_async(asked),
        "battery and wind messages": lambda: [client.send(one) for one in 20 * [*readings, calm]],
    }


def _flood(flying, send):
    timer = flying.client.node.create_timer(1e-4, lambda: None)  # so that no wait sleeps
    until = time.monotonic() + FLOOD_S
    flying.client.wait_for(lambda: send() is None or time.monotonic() > until)
    flying.client.node.destroy_timer(timer)
    ended_s = time.time()
    flying.client.wait_for(lambda: flying.arrivals_s[-1] > ended_s)  # this process is behind too


def run():
    nodes = {"planner": VEHICLE, "executor": VEHICLE, "simulator": VEHICLE}
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()),  # the nodes' log
        running_suite(Path(folder), **nodes) as (flying, processes),
    ):
        flying.client.state()
        flying.pause(5)
        cpu = [["idle", *_cpu_percent(flying, processes)]]
        flying.result(flying.start([(0.0, 0.0, 10.0)]))
        cpu.append(["holding", *_cpu_percent(flying, processes)])
        gaps = [["holding", *_gaps_ms(flying, lambda: flying.pause(IDLE_S))]]
        label = f"taking up {LONG_MISSIONS} missions of 1,000 waypoints"
        gaps.append([label, *_gaps_ms(flying, lambda: _long_missions(flying))])
        floods, executor = [], psutil.Process(processes["executor"].pid)
        for name, send in reversed(_floods(flying).items()):  # goals last, as they shut others out
            row = _gaps_ms(flying, partial(_flood, flying, send))
            floods.append([name, *row, f"{executor.memory_info().rss / 1e6:.0f}"])
    print(f"Load average {os.getloadavg()[0]:.1f}\n")
    table(["% of a core", *nodes], cpu)
    table(["Setpoint gaps, ms", "Count", "p50", "p99", "Longest"], gaps)
    table(["In a flood of", "Count", "p50", "p99", "Longest", "Memory after, MB"], floods)
