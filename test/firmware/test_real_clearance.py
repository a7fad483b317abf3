"""The true tracks of real firmware keep the limits that their models were checked against."""

import pytest

from firmware.firmware_cases import each_firmware, program_of, vehicle_with
from mfrl_planner import Options, read_mission
from mfrl_planner.export import export_mission
from mfrl_planner.planning.autopilot import fly_as_autopilot
from support.blocked_files import away_from, building, out_and_back, ridge, written_plan
from support.terrain_flights import true_flight

pytestmark = pytest.mark.usefixtures("work_folder")


@each_firmware
def test_an_export_goes_round_a_building_and_returns_under_the_ceiling(firmware, tmp_path):
    program, vehicle, world = program_of(firmware), vehicle_with(firmware), building(ceiling_m=25)
    source = written_plan(tmp_path / "a.plan", out_and_back(150), firmware)
    options = Options(environment=world.environment(), reroute=True)
    export_mission(source, tmp_path / "b.plan", vehicle, options)
    path_m, _ = true_flight(vehicle, program, tmp_path / "b.plan", options.environment)
    assert world.worst_margin_m(path_m) > 0


def test_ardupilot_follows_the_terrain_as_modelled(tmp_path):
    program, vehicle, world = program_of("ardupilot"), vehicle_with("ardupilot"), ridge()
    path = written_plan(tmp_path / "a.plan", out_and_back(400, frame=10)[:-1], "ardupilot")
    environment = world.environment()
    mission = read_mission(path, terrain=environment.terrain_loader)
    flight = fly_as_autopilot(vehicle, mission, Options(environment=environment))
    path_m, duration_s = true_flight(vehicle, program, path, environment)
    assert world.worst_margin_m(away_from(path_m)) > 0
    assert flight.duration_s == pytest.approx(duration_s, rel=0.02)
