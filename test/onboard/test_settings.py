import math
from pathlib import Path

import pytest
import yaml

from mfrl_planner import Options
from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.settings import FlightSettings, Settings, checked_settings

ROOT = Path(__file__).parents[2]


def test_the_defaults_are_the_planners_own():
    assert Options(**Settings().plan_options()) == Options()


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
    assert checked_settings(shared | planner) == Settings()
    assert FlightSettings(**shared, **executor) == FlightSettings()


def test_the_manual_lists_every_parameter():
    manual = (ROOT / "docs" / "ros.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in manual] == []
    manual += (ROOT / "docs" / "flying.md").read_text()
    assert [name for name in FlightSettings.model_fields if f"`{name}`" not in manual] == []
