"""What cannot be planned is refused, and the message names the cause."""

import math
import re

import pytest

from mfrl_planner import Planner, State
from mfrl_planner.errors import InfeasibleError, MissionError, OptionError
from support.aircraft import altered
from support.missions import PRESETS, ZIGZAG


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "best"),
        ("yaw", "north"),
        ("soc", 80),
        ("soc", None),
        ("soc", True),
        ("soc", math.nan),
        ("payload_kg", -1),
        ("corridor_m", 0),
        ("speed_mps", "5"),
        ("deadline_s", -1),
        ("battery_temperature_c", 296),
        ("wind_mps", 5),
        ("wind_mps", "12"),
        ("wind_mps", (1, 2, 3)),
        ("wind_mps", (math.nan, 0)),
        ("unconstrained", "no"),
        ("fastest", "false"),
        ("start", [0, 0, 9]),
        ("start", State([0, 9])),
        ("start", State([0, 0, 9], [math.nan, 0, 0])),
        ("wind", (1, 2)),
    ],
)
def test_a_bad_option_is_named(planned, name, value):
    with pytest.raises(OptionError, match=f"^{name} "):
        planned(ZIGZAG, **{name: value})


def test_a_limit_cannot_be_both_set_and_lifted(planned):
    with pytest.raises(OptionError, match=r"corridor_m.*unconstrained"):
        planned(ZIGZAG, unconstrained=True, corridor_m=3)


def test_waypoints_that_are_all_in_one_place_are_no_mission(planned):
    with pytest.raises(MissionError, match="two waypoints that are apart"):
        planned([[1, 2, 3]] * 3)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_strongest_wind_in_the_refusal_can_be_flown_in(planned, preset):
    with pytest.raises(InfeasibleError, match=r"cannot beat a wind of 70\.0 m/s") as refusal:
        planned(ZIGZAG, preset, wind_mps=(-70, 0))
    max_mps = float(re.findall(r"at most ([\d.]+) m/s", str(refusal.value))[0])
    planned(ZIGZAG, preset, wind_mps=(-max_mps, 0), corridor_m=9)
    with pytest.raises(InfeasibleError, match="cannot beat"):
        planned(ZIGZAG, preset, wind_mps=(-max_mps - 0.1, 0))


def test_too_much_weight_is_refused_with_the_thrust_there_is(planned):
    with pytest.raises(InfeasibleError, match=r"cannot lift 4\.064 kg.* 3\.49 kg of thrust"):
        planned(ZIGZAG, "x500", payload_kg=2)
    with pytest.raises(InfeasibleError, match="cannot lift 9 kg"):
        Planner(altered("x500", airframe={"mass_kg": 9}))
