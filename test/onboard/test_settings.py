import math
from pathlib import Path

import pytest
import yaml

from mfrl_planner import Options
from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.scenario import Scenario
from mfrl_planner.onboard.settings import (
    FlightSettings,
    PlannerSettings,
    checked_settings,
    refuse_misspelt,
)
from mfrl_planner.vehicle import load_vehicle

ROOT = Path(__file__).parents[2]


def test_the_defaults_are_the_planners_own():
    assert Options(**PlannerSettings().plan_options()) == Options()


def test_a_whole_number_serves_as_a_length():
    assert checked_settings({"corridor_m": 3}).plan_options()["corridor_m"] == 3.0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "quickest"),
        ("corridor_m", -1.0),
        ("corridor_m", math.nan),
        ("corridor_m", "wide"),
        ("payload_kg", True),
        ("frame_id", ""),
        ("battery_timeout_s", math.inf),
        ("battery_scale", "volts"),
        ("wind_change_mps", 0.0),
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(OptionError, match=name):
        checked_settings({name: value})


def test_the_parameter_file_holds_the_defaults():
    nodes = yaml.safe_load((ROOT / "config" / "onboard.yaml").read_text())
    shared, planner, executor = (
        nodes[name]["ros__parameters"] for name in ("/**", "/**/planner", "/**/executor")
    )
    assert checked_settings(shared | planner) == PlannerSettings()
    assert FlightSettings(**shared, **executor) == FlightSettings()


def test_the_manual_lists_every_parameter():
    manual = (ROOT / "docs" / "ros.md").read_text()
    assert [name for name in PlannerSettings.model_fields if f"`{name}`" not in manual] == []
    manual += (ROOT / "docs" / "flying.md").read_text()
    assert [name for name in FlightSettings.model_fields if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("name", ["payload", "speed", "speed_ms", "tracking_limit", "coridor_m"])
def test_a_name_that_is_nearly_a_parameter_is_refused(name):
    with pytest.raises(OptionError, match=f"{name} is no parameter"):
        refuse_misspelt(["vehicle", name], FlightSettings)


def test_other_nodes_names_pass():
    others = [
        *PlannerSettings.model_fields,
        *Scenario.model_fields,
        "use_sim_time",
        "child_frame_id",
    ]
    refuse_misspelt(others, FlightSettings)


@pytest.mark.parametrize(
    ("preset", "given_m", "limit_m"), [("x500", 0, 5), ("crazyflie", 0, 1), ("crazyflie", 7, 7)]
)
def test_the_tracking_limit_suits_the_vehicle(preset, given_m, limit_m):
    settings = FlightSettings(tracking_limit_m=given_m)
    assert settings.tracking_limit_for_m(load_vehicle(preset)) == limit_m


def test_autopilot_replaces_the_vehicles_section():
    assert PlannerSettings(vehicle="x500").loaded_vehicle().autopilot.firmware == "px4"
    replaced = FlightSettings(vehicle="x500", autopilot="ardupilot").loaded_vehicle()
    assert replaced.autopilot.firmware == "ardupilot"
