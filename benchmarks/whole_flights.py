"""From disarmed to disarmed on real firmware, through the ROS nodes and one `ros2 launch`."""

import math
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import SEED, table
from mfrl_planner import msg
from support.integrator import AT_THE_SURVEY, SURVEY_HEIGHT_M, Integrator, survey_file
from support.launching import launched
from support.ports import free_port

PROGRAMS = {"PX4": "MFRL_PX4", "ArduPilot": "MFRL_ARDUCOPTER"}
# None is through the `mavlink_bridge` node, where the ground is wherever the estimator puts it.
GROUND_HEIGHTS_M, SURVEYS_EACH = (None, 0.6, -12.0, 150.0), 5
TIME_SCALE = 8.0
OUT_M = [(0, 0, 10), (250, 0, 10)]
ROUND_TRIP_M = [*OUT_M, (0, 0, 10), (0, 0, 0)]


@contextmanager
def _flying(program, ground_up_m=None, **arguments):
    arguments |= {"self_arming": False, **AT_THE_SURVEY}
    arguments |= (
        {"mavlink_port": free_port()} if ground_up_m is None else {"ground_up_m": ground_up_m}
    )
    words = [f"{name}:={value}" for name, value in arguments.items()]
    with (
        tempfile.TemporaryDirectory() as name,
        launched(Path(name), program, *words) as (launch, client),
    ):
        try:
            user = Integrator(client)
            user.simulate(time_scale=TIME_SCALE)
            user.launch, user.folder = launch, Path(name)
            yield user
        finally:
            children = psutil.Process(launch.pid).children(recursive=True)
            launch.terminate()
            psutil.wait_procs(children, 30)
            if kept := os.environ.get("MFRL_KEEP_LOGS"):
                shutil.copy(Path(name, "launch.log"), Path(kept, f"{launch.pid}.log"))


def _survey(user, seed):
    """Whether it was flown, and its errors: at a corner, in the first 2 m, and on landing."""
    path, corners_m = survey_file(user.folder, [SEED, seed])
    first, start_m, was_armed = len(user.truths), user.position_m, user.status.armed
    status, output = user.send_mission(path, "--arm")
    if status:
        print(f"Survey {seed} failed: {output}\n")
    flown = status == 0 and not was_armed and user.wait_until_down(1.0)
    path_m = np.array(user.truths[first:])[:, 1:4] - (0, 0, start_m[2])
    corners_m = np.insert(corners_m, 2, SURVEY_HEIGHT_M, axis=1)
    miss_m = np.linalg.norm(path_m[:, None] - corners_m, axis=2).min(axis=0).max()
    climb_m = path_m[: (path_m[:, 2] > 2).argmax() + 1, :2] - start_m[:2]
    return flown, miss_m, np.hypot(*climb_m.T).max(), math.dist(user.position_m, start_m)


def surveys(name, program, heights_m=GROUND_HEIGHTS_M, each=SURVEYS_EACH):
    rows = []
    for launch, ground_up_m in enumerate(heights_m):
        with _flying(program, ground_up_m) as user:
            flown, *errors_m = np.array(
                [_survey(user, launch * each + one) for one in range(each)]
            ).T
        ground = "bridge" if ground_up_m is None else f"{ground_up_m:g}"
        rows.append(
            [name, ground, f"{flown.sum():.0f} of {each}", *(f"{m.max():.2f}" for m in errors_m)]
        )
    return rows


def _cancel(user):
    handle = user.cruise(ROUND_TRIP_M)
    handle.cancel_goal_async()
    code = user.code(handle)
    user.trigger("return_home")
    return code


def _pause(user):
    handle = user.cruise(ROUND_TRIP_M)
    user.trigger("pause")
    user.wait(12.0)
    assert user.truths[-1][4] < 0.5, "it did not stop"
    user.trigger("resume")
    return user.code(handle)


def _takeover(user):
    """The pilot holds, and after 10 s of that a new goal flies home."""
    handle = user.cruise(ROUND_TRIP_M)
    user.simulate(pilot_mode="hold")
    code = user.code(handle)
    user.wait(10.0)
    assert user.status.mode == msg.AutopilotStatus.HOLD, "the pilot's mode did not stand"
    return f"{code}, then {user.code(user.send([(0, 0, 10), (0, 0, 0)]))}"


def _link(user):
    handle = user.cruise(ROUND_TRIP_M)
    user.simulate(link_up=False)
    user.wait(5.0)
    user.simulate(link_up=True)
    code = user.code(handle)
    user.wait(8.0)
    if user.status.mode == msg.AutopilotStatus.OFFBOARD:
        user.trigger("return_home")
        return f"{code}; the executor holds"
    return f"{code}; the autopilot's failsafe acts"


def _reset(user):
    """The fixes jump by 30 m in a hold, and the estimator resets to them in its own time."""
    handle = user.cruise([(0, 0, 10), (60, 0, 10)], math.inf)
    first = len(user.events)
    user.simulate(gnss_offset_east_m=30.0)

    def was_reset():
        return any(event.kind == event.ESTIMATOR_RESET for event in user.events[first:])

    assert user.code(handle) == "NONE" and user.wait(60.0, was_reset), "no reset was seen"
    user.wait(3.0)
    if user.status.mode != msg.AutopilotStatus.OFFBOARD:
        return "the autopilot's failsafe acts"
    return user.code(user.send([(0, 0, 10), (0, 0, 0)]))


def _kill_executor(user):
    started = psutil.Process(user.launch.pid).children(recursive=True)
    next(one for one in started if "__node:=executor" in one.cmdline()).kill()


def _restart(user):
    user.cruise(ROUND_TRIP_M)
    user.wait(8.0)
    user.simulate(time_scale=1.0)  # a restart takes real time
    _kill_executor(user)
    held = user.wait(40.0, lambda: user.flight == "holding")
    user.simulate(time_scale=TIME_SCALE)
    if held:
        user.trigger("return_home")
    return "the new executor holds" if held else "the bridge returns"


def _killed(user):
    user.cruise(ROUND_TRIP_M)
    _kill_executor(user)
    return "the bridge returns"


def _reserve(user):
    """The longest goal that is accepted, on a pack with 60 % of its declared capacity."""
    reach_m = 3000.0
    while (handle := user.cruise([(0, 0, 10), (reach_m, 0, 10), *ROUND_TRIP_M[2:]])).outcome.done():
        assert user.code(handle) == "NOT_ENOUGH_CHARGE", handle.outcome.result()
        reach_m *= 0.95
    first = len(user.events)
    user.wait(600.0, lambda: any(event.text == "returning" for event in user.events[first:]))
    speed_mps = user.truths[-1][4]
    return f"{user.code(handle)} from {speed_mps:.0f} m/s; {100 * user.soc:.0f} % left"


# Each list shares one launch, with those arguments.
FAULTS = (
    (
        {"respawn": True},
        {
            "A cancel": _cancel,
            "Pause and resume": _pause,
            "A pilot's takeover": _takeover,
            "The executor killed and restarted": _restart,
            "An estimator reset of 30 m": _reset,
        },
    ),
    ({}, {"5 s without the link": _link, "The executor killed": _killed}),
    ({"soc": 0.6, "capacity_factor": 0.6}, {"A return on reserve": _reserve}),
)


def faults(name, program, launches=FAULTS):
    rows = []
    for arguments, scenarios in launches:
        with _flying(program, **arguments) as user:
            for fault, scenario in scenarios.items():
                start_m = user.position_m
                try:
                    outcome = scenario(user)
                except AssertionError as error:
                    outcome = f"FAILED: {error}"
                down = "yes" if user.wait_until_down() else "NO"
                rows.append(
                    [name, fault, outcome, down, f"{math.dist(user.position_m, start_m):.1f}"]
                )
                user.wait(3.0)
    return rows


def run():
    programs = {name: os.environ.get(variable) for name, variable in PROGRAMS.items()}
    if not (all(programs.values()) and shutil.which("ros2")):
        print(f"Skipped: it needs `ros2 launch`, {' and '.join(PROGRAMS.values())}.\n")
        return
    header = ["Firmware", "Ground at z, m", "Surveys flown", "Worst waypoint, m"]
    header += ["Drift under 2 m, m", "Landing from take-off, m"]
    table(header, [row for pair in programs.items() for row in surveys(*pair)])
    header = ["Firmware", "Fault", "Outcome", "Landed and disarmed", "From take-off, m"]
    table(header, [row for pair in programs.items() for row in faults(*pair)])
