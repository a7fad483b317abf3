"""Exports of public missions on real firmware: uploads, and where their commands run."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import table
from firmware.firmware_cases import VARIABLES, vehicle_with
from mfrl_planner import Options, load_vehicle, read_mission
from mfrl_planner.errors import MfrlError
from mfrl_planner.export import export_mission
from mfrl_planner.mission.geodesy import east_north_m
from mfrl_planner.mission.mavlink.commands import (
    DESTINATION_COMMANDS,
    JUMP_COMMANDS,
    PASSIVE_COMMANDS,
    SEA_LEVEL_FRAMES,
    MavCommand,
)
from mfrl_planner.mission.mavlink.feasibility import repaired, with_positions
from mfrl_planner.mission.mavlink.interpreter import interpret
from mfrl_planner.mission.mavlink.writer import with_additions
from mfrl_planner.simulation.firmware.mission_items import read_items
from mission.mission_files import HOME, at, plan, wpl
from mission.test_published_missions import MISMARKED, SHARED
from support.export_flights import furthest_apart_m, observed_flight, uploader

WINDY = Options(wind_mps=(4, 0))
CONDITIONS = [("x500", Options()), ("reference", WINDY)]
MAX_ITEMS, MAX_ROUTE_M = 24, 1500.0  # a larger mission is shortened and scaled for its flights
_WORTH_FLYING = {*PASSIVE_COMMANDS, *JUMP_COMMANDS, MavCommand.DO_CHANGE_SPEED}


def _readable():
    """Each public `.plan` or WPL file that the planner reads, as it runs."""
    for folder in ("data/missions", "cases"):
        for path in sorted((SHARED / folder).rglob("*.*")):
            try:
                run = interpret(read_items(path), 30.0, path.name in MISMARKED)
            except MfrlError:
                continue
            if len(run.mission) > 1:
                yield path, run


def _uploads(firmware, sources, folder):
    written, uploaded, refused, agreed = 0, 0, [], 0
    with uploader(vehicle_with(firmware), os.environ[VARIABLES[firmware]]) as refusal:
        for source, run in sources:
            agreed += (refusal(run.file.items) is None) == (run.mission.orders.rejection is None)
            for vehicle, options in CONDITIONS:
                path, above_home = folder / source.name, source.name in MISMARKED
                try:
                    export_mission(source, path, load_vehicle(vehicle), options, None, above_home)
                except MfrlError as error:
                    refused.append(f"{source.name}: {error}")
                    continue
                written += 1
                uploaded += refusal(read_items(path).items) is None
    print(*dict.fromkeys(refused), sep="\n\n", end="\n\n" * bool(refused))
    return [firmware, len(sources), agreed, written, uploaded, len(refused)]


def _shrunk(firmware, run, path):
    """Write a small copy that the firmware accepts, with the same commands."""
    home, file = run.mission.home, repaired(run.file, run.mission.orders.firmware)
    items = with_additions(with_positions(file, home) if firmware == "px4" else file, {})
    if not JUMP_COMMANDS & {item.command for item in items}:
        items = items[:MAX_ITEMS]

    def write(scale):
        rows = []
        for item in items:
            *place, altitude_m = item[8:11]
            if item.has_position and item.command in (*DESTINATION_COMMANDS, 195, 201):
                place = at(*scale * east_north_m(home, [place], [item.label])[0])
                if item.frame in SEA_LEVEL_FRAMES:
                    altitude_m += HOME[2] - home.altitude_m
            rows.append((item.frame, item.command, *item[4:8], *place, altitude_m))
        path.write_text(json.dumps(plan(rows)) if firmware == "px4" else wpl(rows))
        return np.hypot(*np.diff(read_mission(path).positions_m[:, :2], axis=0).T).sum()

    write(min(MAX_ROUTE_M / write(1.0), 1.0))


def _flights(firmware, sources, folder):
    vehicle, program = vehicle_with(firmware), os.environ[VARIABLES[firmware]]
    suffix = ".plan" if firmware == "px4" else ".waypoints"
    paths = folder / f"original{suffix}", folder / f"export{suffix}"
    for source, run in sources:
        if not _WORTH_FLYING & {item.command for item in run.file.items}:
            continue
        _shrunk(firmware, run, paths[0])
        try:
            export = export_mission(*paths, load_vehicle("x500"), WINDY)
        except MfrlError:
            continue
        if not export.added_speeds_mps:
            yield [source.name, firmware, 0, "", "", ""]
            continue
        old, new = (observed_flight(vehicle, program, path, wind_mps=(4, 0)) for path in paths)
        caps_mps = {at.parameters[1] for at in old.runs if at.command == MavCommand.DO_CHANGE_SPEED}
        overruns_m = [sum(map(flight.above_cap_m, caps_mps)) for flight in (old, new)]
        yield [
            source.name,
            firmware,
            len(export.added_speeds_mps),
            f"{furthest_apart_m(old, new):.1f}",
            "{:.0f}, {:.0f}".format(*overruns_m) if caps_mps else "",
            f"{100 * (1 - new.energy_wh / old.energy_wh):.1f}",
        ]


def run():
    readable = list(_readable())
    sources = {
        firmware: [pair for pair in readable if pair[1].mission.orders.firmware.lower() == firmware]
        for firmware, variable in VARIABLES.items()
        if os.environ.get(variable)
    }
    if not (readable and sources):
        print("Skipped: it needs ../shared, and MFRL_PX4 or MFRL_ARDUCOPTER.\n")
        return
    with tempfile.TemporaryDirectory() as name:
        table(
            ["Firmware", "Files", "Rejection foretold", "Exports", "Uploaded", "Refused"],
            [_uploads(*pair, Path(name)) for pair in sources.items()],
        )
        table(
            ["File", "Firmware", "Speeds", "Apart, m", "Above a cap, m", "Saved, %"],
            [row for pair in sources.items() for row in _flights(*pair, Path(name))],
        )
