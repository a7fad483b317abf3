"""Validation refuses a curve that satisfies every limit but misses a requested yaw or hold."""

from dataclasses import replace

import numpy as np
import pytest

from mfrl_planner import Mission, Planner, State
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.solver import Solution
from mfrl_planner.planning.validation import validate
from mfrl_planner.trajectory.curve import Curve

START = State((0, 0, 9), yaw_rad=0.5, yaw_rate_rad_per_s=0.1, yaw_acceleration_rad_per_s2=0.2)
POINTS_M = [(20, 0, 9), (20, 20, 9), (0, 20, 9)]


@pytest.fixture(scope="module")
def plan():
    mission = Mission(POINTS_M, yaw_rad=[3, np.nan, -3], hold_s=[0, 2, 0])
    return Planner("reference").plan(mission, start=START)


def validated(plan, start=START, **changes):
    coefficients = plan.trajectory.coefficients.copy()
    coefficients[:, :3, 0] -= plan.route.origin_m
    curve = Curve(plan.trajectory.durations_s, coefficients, plan.leg_of_piece)
    return validate(
        replace(plan.route, **changes), Solution(curve, np.zeros(1), plan.outcome, 0), start
    )


def test_whole_turns_make_no_difference(plan):
    again = validated(plan, yaw_rad=plan.route.yaw_rad + 2 * np.pi * np.arange(5))
    assert again.duration_s == plan.trajectory.duration_s


@pytest.mark.parametrize("field", ["yaw_rad", "yaw_rate_rad_per_s", "yaw_acceleration_rad_per_s2"])
def test_a_jump_from_the_start_yaw_is_refused(plan, field):
    with pytest.raises(InfeasibleError, match="start state"):
        validated(plan, replace(START, **{field: getattr(START, field) + 1e-3}))


@pytest.mark.parametrize(("point", "waypoint"), [(0, 1), (1, 1), (4, 3)])
def test_a_missed_yaw_is_refused(plan, point, waypoint):
    with pytest.raises(InfeasibleError, match=f"waypoint {waypoint}, a waypoint's yaw"):
        validated(plan, yaw_rad=plan.route.yaw_rad + 1e-4 * np.eye(5)[point])


def test_a_short_hold_is_refused(plan):
    legs = plan.route.legs.copy()
    legs[2].min_duration_s = np.diff(plan.trajectory.breaks_s)[plan.leg_of_piece == 2].sum() + 1e-3
    with pytest.raises(InfeasibleError, match="pause at waypoint 2, the hold is too short"):
        validated(plan, legs=legs)


@pytest.mark.parametrize("left_s", [1.0, 0.002])
def test_a_replan_in_a_hold_keeps_what_is_left_of_it(plan, left_s):
    leaves_s = plan.trajectory.breaks_s[plan.leg_of_piece.searchsorted(3)]
    rest = Planner("reference").replan(plan, leaves_s - left_s, soc=0.9).trajectory
    np.testing.assert_allclose(rest.sample(left_s)[:3], POINTS_M[1], atol=1e-6)
