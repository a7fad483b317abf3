"""The autopilot's flight, against kinematics worked by hand and against the planner's physics."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfrl_planner import Mission, Options, load_vehicle
from mfrl_planner.energy.forecast import power_profile
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.vehicle.physics import physics_of
from mission.mission_files import ARDUPILOT, PX4, command, land, plan, read, takeoff, waypoint

X500 = load_vehicle("x500")


def ramp_s(speed_mps, acceleration_mps2=3.0, jerk_mps3=4.0):
    return speed_mps / acceleration_mps2 + acceleration_mps2 / jerk_mps3


def test_a_leg_in_wind_takes_what_the_same_motion_takes_as_polynomials():
    """The S-curve, as seven cubic pieces, goes through the planner's own forecast."""
    options, speed_mps = Options(wind_mps=(-3, 2), payload_kg=0.3), 8.0
    ramp = [(0.75, 4.0), (speed_mps / 3 - 0.75, 0.0), (0.75, -4.0)]
    phases = [*ramp, (300 / speed_mps - ramp_s(speed_mps), 0.0), *((t, -j) for t, j in ramp)]
    coefficients, motion = np.zeros((7, 4, 8)), np.polynomial.Polynomial([0.0])
    for piece, (_, jerk_mps3) in enumerate(phases):
        terms = [motion.deriv(n)(phases[piece - 1][0]) / math.factorial(n) for n in range(3)]
        motion = np.polynomial.Polynomial([*terms, jerk_mps3 / 6])
        coefficients[piece, 0, :4] = motion.coef
    assert motion(0.75) == pytest.approx(300)
    durations_s = np.array(phases)[:, 0].copy()
    expected = power_profile(physics_of(X500, 0.3, (-3, 2)), durations_s, coefficients)

    flight = fly_as_autopilot(X500, Mission([(0, 0, 20), (300, 0, 20)]), options, speed_mps)
    assert flight.duration_s == pytest.approx(durations_s.sum())
    assert flight.forecast.energy_wh == pytest.approx(expected.energy_wh, rel=0.005)


def test_the_sharper_a_corner_the_longer_it_takes():
    def duration_s(turn_deg, hold_s=0.0):
        east, north = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
        points = [(-200, 0, 20), (0, 0, 20), (200 * east, 200 * north, 20)]
        return fly_as_autopilot(X500, Mission(points, hold_s=[0, hold_s, 0]), None, 10).duration_s

    times_s = [duration_s(turn_deg) for turn_deg in (0, 20, 90, 150)]
    assert (np.diff(times_s) > 0.1).all()
    assert times_s[0] == pytest.approx(40 + ramp_s(10))
    assert duration_s(0, hold_s=7) == pytest.approx(47 + 2 * ramp_s(10))


@pytest.mark.parametrize(
    ("firmware", "climb_s", "landing_s"),
    [
        (PX4, 60 / 3 + ramp_s(3), 52.5 / 1.5 + 2 * math.sqrt(1.5 / 4) + 7.5 / 0.7),
        (ARDUPILOT, 60 / 2.5 + ramp_s(2.5, 1, 1), 50 / 1.5 + ramp_s(1.5, 1, 1) + 10 / 0.5),
    ],
)
def test_a_files_own_speeds_and_its_firmwares_limits(tmp_path, firmware, climb_s, landing_s):
    rows = [takeoff(60), waypoint(300, 0, 60), command(178, 1, 0.9), waypoint(300, 9, 60), land()]
    flight = fly_as_autopilot(X500, read(tmp_path, plan(rows, firmware)))
    assert flight.speeds_mps[1:3].tolist() == [5, 0.9]
    assert np.diff(flight.waypoint_times_s)[[0, -1]] == pytest.approx([climb_s, landing_s])


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    points=st.lists(
        st.tuples(*[st.sampled_from([0, 0.4, 3, 25, 200])] * 3), min_size=2, max_size=9
    ),
    speed_mps=st.floats(0.5, 30),
    hold_s=st.sampled_from([0, 3]),
)
def test_the_speeds_cover_the_route_within_the_limits(points, speed_mps, hold_s):
    flight = fly_as_autopilot(X500, Mission(points, hold_s=hold_s), None, speed_mps)
    chords_m = np.diff(np.array(points, float), axis=0)
    lengths_m = np.linalg.norm(chords_m, axis=1)
    assert flight.power.steps_s @ flight.step_speeds_mps == pytest.approx(lengths_m.sum(), abs=1e-4)
    assert flight.power.steps_s.sum() == pytest.approx(flight.duration_s)
    moving_s = np.diff(flight.waypoint_times_s) - hold_s + 1e-6
    assert (moving_s >= np.hypot(*chords_m[:, :2].T) / min(speed_mps, 12)).all()
    assert (moving_s >= np.maximum(chords_m[:, 2] / 3, -chords_m[:, 2] / 1.5)).all()


@pytest.mark.parametrize("speeds_mps", [[5, 5], 0, math.nan])
def test_speeds_that_make_no_sense_are_refused(speeds_mps):
    with pytest.raises(OptionError, match="speeds_mps"):
        fly_as_autopilot(X500, Mission([(0, 0, 9), (9, 0, 9)]), None, speeds_mps)
