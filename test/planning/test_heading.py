"""Yaw given at waypoints, along the path, or free."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mfrl_planner import Mission, State
from support.missions import ZIGZAG


def yaws(plan):
    return plan.trajectory.sample(np.linspace(0, plan.trajectory.duration_s, 1000))[:, 3]


@pytest.mark.parametrize("given", [np.nan, 2.0])
def test_free_yaw_never_turns(planned, method, given):
    mission = Mission(ZIGZAG, yaw_rad=[np.nan, np.nan, given, np.nan, np.nan])
    assert_allclose(yaws(planned(mission, method=method)), np.nan_to_num(given))


def test_free_yaw_keeps_the_heading_of_the_start(planned, method):
    assert_allclose(yaws(planned(ZIGZAG, method=method, start=State([0, 5, 20], yaw_rad=-2))), -2)


def test_angles_a_whole_turn_apart_need_no_turn(planned, method):
    mission = Mission(ZIGZAG, yaw_rad=1 + 2 * np.pi * np.array([0, 1, -1, 5, 0]))
    assert_allclose(yaws(planned(mission, method=method)), 1)


def test_along_the_path_the_nose_follows_each_leg_the_short_way_round(planned, method):
    loop = [[0, 0, 20], [70, 0, 20], [70, 70, 20], [0, 70, 20], [0, 0, 20], [70, 0, 20]]
    plan = planned(loop, method=method, yaw="path")
    middles_s = (plan.waypoint_times_s[1:] + plan.waypoint_times_s[:-1]) / 2
    assert_allclose(plan.trajectory.sample(middles_s)[:, 3], np.arange(5) * np.pi / 2, atol=0.02)


def test_a_vertical_leg_has_no_heading_of_its_own(planned, method):
    plan = planned([[0, 0, 0], [0, 0, 9], [0, 40, 9], [0, 40, 0]], method=method, yaw="path")
    assert_allclose(yaws(plan), np.pi / 2)


@pytest.mark.parametrize("step_m", [0.0, 0.01])
def test_a_turn_with_no_room_takes_the_time_that_the_yaw_rate_needs(planned, method, step_m):
    points = [[0, 0, 9], [20, 0, 9], [20, step_m, 9], [20, 20, 9]]
    plan = planned(Mission(points, yaw_rad=[0, 0, 3, 3]), "x500", method=method)
    assert np.diff(plan.waypoint_times_s)[1] > 3 / np.radians(60)
    assert np.ptp(yaws(plan)) < 3.05
