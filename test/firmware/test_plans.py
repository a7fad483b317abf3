"""The planner's promises, through the command line, on real firmware."""

import numpy as np
import pytest

from cli.command import mfrl
from firmware.firmware_cases import each_firmware, program_of
from support.firmware_missions import missions_of


def flown(folder, points, firmware, *words):
    path = folder / "mission.csv"
    np.savetxt(path, points, delimiter=",")
    flags = "--vehicle", "x500", "--autopilot", firmware, "--json"
    [record] = mfrl("simulate", str(path), *flags, *map(str, words)).records
    assert record["completed"]
    return record


@each_firmware
def test_a_plan_keeps_its_corridor_and_beats_mission_mode(tmp_path, firmware):
    real, [points] = ("--firmware", program_of(firmware)), missions_of("paper", 1, seed=3)
    plan = flown(tmp_path, points, firmware, *real, "--keep", tmp_path)
    assert plan["off_route_max_m"] < 2 and plan["waypoint_miss_max_m"] < 1
    assert plan["flown_energy_wh"] == pytest.approx(plan["energy_wh"], rel=0.02)
    assert (tmp_path / f"mission.{'ulg' if firmware == 'px4' else 'bin'}").stat().st_size > 10_000
    model = flown(tmp_path, points, firmware)
    assert model["tracking_max_m"] == pytest.approx(plan["tracking_max_m"], rel=0.3)
    own = flown(tmp_path, points, firmware, *real, "--as-file", "--speed", 12)
    assert plan["flown_energy_wh"] < 0.87 * own["flown_energy_wh"]


@each_firmware
@pytest.mark.parametrize("aside_m", [0, 40])
def test_a_plan_from_the_ground_to_the_ground_ends_disarmed(tmp_path, firmware, aside_m):
    points = [(0, 0, 0), (aside_m, 0, 10), (aside_m, 60, 10), (0, 60, 0)]
    record = flown(tmp_path, points, firmware, "--firmware", program_of(firmware))
    assert record["disarmed"] and record["off_route_max_m"] < 2
    assert record["flown_energy_wh"] == pytest.approx(record["energy_wh"], rel=0.02)
