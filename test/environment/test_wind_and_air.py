"""Forecasts' spellings, the laws of the wind, and the atmosphere, against published values."""

import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfrl_planner import Environment, Options
from mfrl_planner.environment import Air, Terrain, WindProfile
from mfrl_planner.environment.wind_text import read_wind
from mfrl_planner.errors import OptionError

KT, KMH = 0.514444, 0.277778


@pytest.mark.parametrize(
    ("text", "from_deg", "speed_mps", "gust_mps"),
    [
        ("270@15kt", 270, 15 * KT, None),
        ("090 @ 15 knots", 90, 15 * KT, None),
        ("270/15KT", 270, 15 * KT, None),
        ("270° 15 kts", 270, 15 * KT, None),
        ("270°T 15kn", 270, 15 * KT, None),
        ("Wind 270 degrees at 5.5 m/s", 270, 5.5, None),
        ("from 270 at 20 km/h", 270, 20 * KMH, None),
        ("NW 8 m/s", 315, 8, None),
        ("nnw8mps", 337.5, 8, None),
        ("S 10 mph", 180, 4.4704, None),
        ("south-westerly 20 kph", 225, 20 * KMH, None),
        ("from the north north east at 3 m/s", 22.5, 3, None),
        ("west wind 4 m/s", 270, 4, None),
        ("8 m/s NW", 315, 8, None),
        ("20 km/h from the east, gusting to 36 km/h", 90, 20 * KMH, 10),
        ("15 kt gusting 25 from 45", 45, 15 * KT, 25 * KT),
        ("27015KT", 270, 15 * KT, None),
        ("27015G25KT", 270, 15 * KT, 25 * KT),
        ("04005MPS", 40, 5, None),
        ("360100G120KMH", 360, 100 * KMH, 120 * KMH),
        ("270@15G25kt", 270, 15 * KT, 25 * KT),
        ("W 5 m/s, gusts up to 20 kt", 270, 5, 20 * KT),
        ("00000KT", 0, 0, None),
        ("calm", 0, 0, None),
    ],
)
def test_a_forecast_is_read(text, from_deg, speed_mps, gust_mps):
    wind = read_wind(text)
    expected = pytest.approx((from_deg, speed_mps, gust_mps), rel=1e-5)
    assert (wind.from_deg, wind.speed_mps, wind.gust_mps) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("270@15", "no unit"),
        ("NW 8", "no unit"),
        ("27015G25", "no unit"),
        ("15 kt", "a direction"),
        ("2701KT", "a direction"),
        ("15 270 kt", "speed in m/s"),
        ("VRB05KT", "varies"),
        ("27015KT 240V300", "varies"),
        ("to 90 at 5 m/s", "where it goes"),
        ("5 m/s towards NW", "where it goes"),
        ("eastward 5 m/s", "where it goes"),
        ("W 10-15 kt", "range"),
        ("W 10 to 15 mph", "range"),
        ("270M 15kt", "magnetic"),
        ("SW force 4", "Beaufort"),
        ("270,15kt", "comma"),
        ("W 8,5 m/s", "comma"),
        ("400@5kt", "direction is 400"),
        ("NS 5 kt", "not a point"),
        ("27015G10KT", "below the mean"),
    ],
)
def test_an_ambiguous_forecast_is_refused_by_name(text, cause):
    with pytest.raises(OptionError, match=cause):
        read_wind(text)


@given(
    st.lists(st.sampled_from([*"0123456789@/.,-° gnw", "270", "kt", "m/s", "from "]), max_size=9)
)
def test_any_text_is_read_or_refused(parts):
    with suppress(OptionError):
        assert 0 <= read_wind("".join(parts)).speed_mps <= 100


def test_the_wind_blows_away_from_its_direction_and_grows_with_height():
    def at(z_m, **law):
        wind = WindProfile(speed_mps=5, from_deg=270, **law)
        return Environment(wind=wind).wind_mps([0, 0, z_m])[0]

    assert at(10) == pytest.approx([5, 0, 0])
    assert at(100)[0] == pytest.approx(6.9475, abs=1e-4)
    assert at(100, exponent=0)[0] == 5
    assert at(100, roughness_m=0.1)[0] == pytest.approx(7.5)
    assert at(2000)[0] == at(300)[0]
    assert at(0, roughness_m=2)[0] == 0
    assert read_wind("NE 2 m/s").direction == pytest.approx([-math.sqrt(0.5)] * 2 + [0])


def test_the_wind_follows_the_height_over_the_terrain():
    slope = Terrain(0, 0, 1000, np.array([[0.0, 200], [0, 200]]))
    environment = Environment(terrain=slope, wind=read_wind("W 5 m/s"))
    assert environment.wind_mps([[0, 1, 10], [500, 1, 110]])[:, 0] == pytest.approx([5, 5])


@pytest.mark.parametrize(("altitude_m", "density"), [(0, 1.225), (2000, 1.0065), (4000, 0.8191)])
def test_the_air_is_the_standard_atmosphere(altitude_m, density):
    for home_m in (0, altitude_m):
        environment = Environment(air=Air(altitude_m=home_m))
        found = environment.air_density_kg_per_m3([0, 0, altitude_m - home_m])
        assert found == pytest.approx(density, abs=1e-4)


def test_hot_air_follows_the_gas_law():
    hot = Air(altitude_m=4000, temperature_c=30)
    assert hot.densities_kg_per_m3(0) == pytest.approx(61_640 / (287.053 * 303.15), rel=1e-4)


def test_assumed_air_is_the_files_up_to_700_m_and_exact_from_1100_m():
    z_m = np.arange(0.0, 3000)
    assumed, exact = (Air(altitude_m=0, assumed=a).densities_kg_per_m3(z_m) for a in (True, False))
    assert (assumed[:700] == 1.225).all()
    assert assumed[1100:] == pytest.approx(exact[1100:])
    assert -1e-3 < np.diff(assumed).min() <= np.diff(assumed).max() <= 0


def test_two_winds_are_refused():
    with pytest.raises(OptionError, match="give one"):
        Options(wind_mps=(1, 0), environment=Environment(wind=read_wind("W 5 m/s")))
