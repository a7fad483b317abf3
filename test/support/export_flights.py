"""Uploading mission files to real firmware, and seeing where it runs each of their items."""

import os
import re
import tempfile
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

import numpy as np
from pyulog import ULog

from mfrl_planner.mission import read_mission
from mfrl_planner.mission.mavlink.commands import (
    DESTINATION_COMMANDS,
    NAVIGATION_COMMANDS,
    MavCommand,
)
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.mission_items import numbered_for, read_items
from mfrl_planner.simulation.firmware.mission_mode import CHECK_S, fly_items
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.firmware.site import FlightSite, site_under
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation

CAP_MARGIN_MPS = 0.5
SINGLE_PHOTO = 203  # which PX4 sends for a capture of one image
_STARTED = r"Mission: (\d+) (?!Jump \d)"


class ItemRun(NamedTuple):
    command: int
    parameters: tuple[float, ...]
    position_m: np.ndarray
    time_s: float


class ObservedFlight(NamedTuple):
    """`runs` has each item but the jumps, as the firmware starts it."""

    runs: list[ItemRun]
    times_s: np.ndarray
    speeds_mps: np.ndarray
    energy_wh: float

    def commands(self):
        """The runs of the commands but the speeds, and then those of the navigation items.

        They are apart because ArduPilot starts a waypoint among its commands, within 5 ms.
        """
        runs = [run for run in self.runs if run.command != MavCommand.DO_CHANGE_SPEED]
        return sorted(runs, key=lambda run: run.command in NAVIGATION_COMMANDS)

    def above_cap_m(self, cap_mps):
        """The distance flown above a speed, after the last item that set it."""
        since_s = max(
            run.time_s
            for run in self.runs
            if run.command == MavCommand.DO_CHANGE_SPEED and np.isclose(run.parameters[1], cap_mps)
        )
        later = self.times_s > since_s
        # Up to the first time under the cap, since a return may be faster again.
        is_above = np.minimum.accumulate(self.speeds_mps[later] > cap_mps + CAP_MARGIN_MPS)
        return float(np.trapezoid(self.speeds_mps[later] * is_above, self.times_s[later]))


@contextmanager
def uploader(vehicle, program, site=FlightSite()):  # noqa: B008
    """Start the firmware once. Yields a function from items to its refusal, or `None`."""
    with FirmwareSimulation(vehicle, program, site) as simulation:
        procedures = FlightProcedures(simulation)
        procedures.prepare()

        answers = {}

        def refusal(items):
            # PX4 does not check a mission again if it holds the same one.
            key = repr([item[2:12] for item in items])
            if key not in answers:
                answers[key] = answer(items)
            return answers[key]

        def answer(items):
            # PX4 only prints what its check of the whole mission finds.
            output = simulation.process._output.fileno()
            start = os.fstat(output).st_size
            numbered = numbered_for(simulation.firmware, items, site.home)
            upload = procedures.link.upload_mission(numbered)
            procedures.wait(lambda: upload.done, "take the mission", 30.0 + len(items))
            procedures.pause(CHECK_S)
            printed = os.pread(output, 100_000, start).decode(errors="replace")
            return upload.error or next(iter(re.findall("Mission rejected.*", printed)), None)

        yield refusal


def observed_flight(vehicle, program, path, **conditions):
    """Fly a file in mission mode."""
    mission = read_mission(path)
    site = site_under(mission.positions_m, 0.0, mission.home, True, mission.on_ground)
    is_px4, started, samples = vehicle.autopilot.firmware == "px4", [], []
    with FirmwareSimulation(vehicle, program, site, logging=is_px4, **conditions) as simulation:
        items = numbered_for(simulation.firmware, read_items(path).items, site.home)
        aircraft, update = simulation.aircraft, simulation.link.state.update

        def observe(message, now_s):
            kind = message.get_type()
            if kind == "STATUSTEXT" and (found := re.match(_STARTED, message.text)):
                item = items[int(found[1])]
                run = now_s, item.command, item[4:8]
                if not (item.command == MavCommand.TAKEOFF and run in started):  # it starts twice
                    started.append(run)
            elif kind == "LOCAL_POSITION_NED":
                samples.append((now_s, np.hypot(*aircraft.velocity_mps[:2]), *aircraft.position_m))
            update(message, now_s)

        simulation.link.state.update = observe
        flight = fly_items(FlightProcedures(simulation), mission, items, Disturbances())
        if is_px4:
            started = _started_by_px4(simulation, items)
    assert flight.cause is None, f"{path}: {flight.cause}"
    times_s, speeds_mps, *axes_m = np.transpose(samples)
    runs = [
        ItemRun(
            command,
            tuple(np.nan_to_num(parameters).tolist()),
            np.array([np.interp(time_s, times_s, axis_m) for axis_m in axes_m]),
            time_s,
        )
        for time_s, command, parameters in started
    ]
    return ObservedFlight(runs, times_s, speeds_mps, flight.energy_wh)


def furthest_apart_m(original, export):
    """Between the places of each command in two flights; infinite if the commands differ."""
    before, after = original.commands(), export.commands()
    if [run[:2] for run in before] != [run[:2] for run in after]:
        return np.inf
    pairs = zip(before, after, strict=True)
    return max(float(np.linalg.norm(old.position_m - new.position_m)) for old, new in pairs)


def _started_by_px4(simulation, items):
    """From its log, since it reports at most ten items a second."""
    topics = ["navigator_mission_item", "vehicle_command"]
    with tempfile.TemporaryDirectory() as folder:
        simulation.save_log(f"{folder}/flight")
        log = ULog(f"{folder}/flight.ulg", topics)
    goals, sent = (log.get_dataset(topic).data for topic in topics)
    numbered = zip(goals["timestamp"] / 1e6, goals["sequence_current"], strict=True)
    started = [
        (next(steps)[0], items[number].command, items[number][4:8])
        for number, steps in groupby(numbered, lambda step: step[1])
        if number < len(items) and items[number].command in DESTINATION_COMMANDS
    ]
    others = {SINGLE_PHOTO, *(item.command for item in items)} - DESTINATION_COMMANDS
    started += [
        (sent["timestamp"][at] / 1e6, command, [sent[f"param{n}"][at] for n in (1, 2, 3, 4)])
        for at, command in enumerate(sent["command"].tolist())
        if command in others and not sent["from_external"][at]
    ]
    # A return logs item numbers that mean nothing.
    end_s = min(
        (run[0] for run in started if run[1] == MavCommand.RETURN_TO_LAUNCH), default=np.inf
    )
    started = [run for run in started if run[0] <= end_s]
    # A command and the waypoint after it can have the same time.
    return sorted(started, key=lambda run: (run[0], run[1] in DESTINATION_COMMANDS))
