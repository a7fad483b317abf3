"""Rejections, item order and exports, checked on the programs in MFRL_PX4 and MFRL_ARDUCOPTER."""

import json
from itertools import product

import pytest

from export.jump_cases import MISPLACED, items_of
from firmware.firmware_cases import each_firmware, program_of, vehicle_with
from mfrl_planner import Options, load_vehicle
from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES
from mfrl_planner.export import export_mission
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.mavlink.commands import JUMP_COMMANDS, PASSIVE_COMMANDS, ROUTE_COMMANDS
from mfrl_planner.mission.mavlink.feasibility import rejection, repaired
from mfrl_planner.mission.mavlink.sequencing import Sequencing, stages
from mfrl_planner.mission.mavlink.wpl_file import parse_wpl
from mfrl_planner.simulation.firmware.site import FlightSite
from mission.mission_files import HOME, NAN, at, command, land, plan, takeoff, waypoint, wpl
from support.export_flights import furthest_apart_m, observed_flight, uploader

pytestmark = pytest.mark.usefixtures("work_folder")
TAKE_OFF, END = takeoff(10, at(0, 0)), waypoint(60, 0, 10)


def files_of_every_command():
    """Each command in three frames, with NaN in turn in each field, and before the take-off."""
    for number in sorted((ROUTE_COMMANDS | PASSIVE_COMMANDS.keys()) - JUMP_COMMANDS):
        for frame in (1, 2, 3):
            yield [TAKE_OFF, command(number, 0, 0, 0, 0, *at(9, 0), 10, frame=frame), END]
        for frame in (2, 3):
            yield [command(number, 0, 0, 0, 0, *at(9, 0), 10, frame=frame), TAKE_OFF, END]
        if number in ROUTE_COMMANDS or number in (195, 206, 2000):
            for place in (2, 3, 4, 6):
                values = [NAN if at == place else 1 for at in range(7)]
                yield [TAKE_OFF, command(number, *values, frame=3), END]
    for mode, frame in product(range(5), (2, 3)):
        yield [TAKE_OFF, command(201, mode, frame=frame), END]
    for frame in (0, 2):
        yield [TAKE_OFF, END, command(177, 2, 1, frame=frame)]
    for altitude_m in (HOME[2] - 9, HOME[2] + 9):
        yield [takeoff(altitude_m, at(0, 0), frame=0), END]
    yield [land(at(0, 0)), END]


@each_firmware
def test_the_firmware_rejects_what_is_foretold_and_nothing_else(firmware):
    name, site, wrong = FIRMWARE_NAMES[firmware], FlightSite(home=Home(*HOME)), []
    with uploader(vehicle_with(firmware), program_of(firmware), site) as refusal:
        for rows in files_of_every_command():
            file = parse_wpl(wpl(rows))
            corrected = repaired(file, name)
            for tried in [file] if corrected.items == file.items else [file, corrected]:
                foretold, answer = rejection(tried, name), refusal(tried.items)
                if (foretold is None) != (answer is None):
                    wrong.append(f"{[row[:2] for row in rows]}: {foretold}, but {answer}")
    assert not wrong, "\n".join(wrong)


def test_ardupilot_starts_the_items_that_the_model_says(tmp_path):
    path = tmp_path / "jumps.waypoints"
    path.write_text(wpl(MISPLACED))
    flight = observed_flight(vehicle_with("ardupilot"), program_of("ardupilot"), path)
    expected = []
    for stage in stages(items_of(MISPLACED), Sequencing.ARDUPILOT_4_6)[:-1]:
        expected += [*stage.started[:1], stage.goal, *stage.started[1:]]
    assert [run[:2] for run in flight.runs] == [(item.command, item[4:8]) for item in expected]


@each_firmware
def test_an_export_runs_its_commands_in_place_and_keeps_to_its_cap(firmware, tmp_path):
    rows = [
        TAKE_OFF,
        *(waypoint(x_m, 0, 10, heading=0) for x_m in (20, 220)),
        command(177, 2, 1),
        command(206, 50),
        waypoint(420, 0, 10, heading=0),
        command(178, 1, 3, -1),
        waypoint(490, 0, 10, heading=0),
    ]
    paths = [tmp_path / f"{name}.{'plan' if firmware == 'px4' else 'txt'}" for name in "ab"]
    paths[0].write_text(json.dumps(plan(rows)) if firmware == "px4" else wpl(rows))
    export = export_mission(*paths, load_vehicle("x500"), Options(wind_mps=(4, 0)))
    assert export.added_speeds_mps
    vehicle, program = vehicle_with(firmware), program_of(firmware)
    old, new = (observed_flight(vehicle, program, path, wind_mps=(4, 0)) for path in paths)
    assert furthest_apart_m(old, new) < 3
    assert new.above_cap_m(3) < old.above_cap_m(3) + 2
    assert new.energy_wh < old.energy_wh
