"""The active node, seen from another process."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import TwistWithCovarianceStamped
from sensor_msgs.msg import BatteryState

from mfrl_planner import Options, Planner
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.from_messages import trajectory_from
from nodes.running import NAMESPACE, POINTS_M, battery, path, waypoints, wind
from support.planner_client import PlannerClient


@pytest.fixture
def node(configured):
    return configured(vehicle="reference", battery_timeout_s=3600)


def test_both_inputs_give_the_librarys_plan(node):
    for build, points_m in ((waypoints, POINTS_M), (path, POINTS_M[2:]), (path, POINTS_M[::-1])):
        expected = Planner("reference").plan(points_m).trajectory
        times_s = np.linspace(0, expected.duration_s + 1, 200)
        answer = node.client.plan(build(points_m))
        assert all(segment.header == answer.header for segment in answer.segments)
        assert (answer.header.frame_id, answer.method) == ("map", Options.method)
        flown = trajectory_from(answer)
        np.testing.assert_allclose(flown.sample(times_s), expected.sample(times_s), atol=1e-6)
        drawn = node.client.receive(topics.PATH, lambda got, to=answer: got.header == to.header)
        assert drawn.poses[-1].pose.position.y == pytest.approx(points_m[-1][1], abs=1e-6)


def test_the_forecast_is_unknown_without_a_usable_reading(node):
    answer = node.client.plan(waypoints())
    unread = node.prediction_for(answer)
    assert not (unread.known or unread.enough_charge)
    assert np.isnan([unread.soc_start, unread.soc_end, unread.soc_end_low]).all()

    expected = Planner("reference").plan(POINTS_M, soc=0.75).forecast
    full = Planner("reference").plan(POINTS_M).forecast
    assert unread.energy_wh == pytest.approx(full.energy_wh)
    for unusable in (BatteryState(), battery(math.nan), battery(-0.01)):
        known = node.client.report(battery(0.75), lambda got: got.known)
        assert (known.trajectory_id, known.enough_charge) == (answer.id, True)
        assert known.soc_end == pytest.approx(expected.soc_end)
        assert not node.client.report(unusable, lambda got: not got.known).enough_charge

    low = node.client.report(battery(21.0), lambda got: got.known)
    assert (low.soc_start, low.enough_charge, low.shortfall) == (0.21, False, low.RESERVE)
    assert node.logs("not enough charge")


def test_a_battery_topic_that_stops_makes_the_forecast_unknown(configured):
    client = configured(vehicle="reference", battery_timeout_s=2).client
    assert client.state() == "active"
    client.plan(waypoints())
    client.report(battery(0.9), lambda got: got.known)
    assert "stale" in client.receive(topics.PREDICTED_SOC, lambda got: not got.known).unknown_reason


def test_bad_missions_are_logged_and_the_last_plan_stays_latched(node):
    good = node.client.plan(waypoints())
    elsewhere = waypoints()
    elsewhere.header.frame_id, huge = "base_link", waypoints(yaw_mode="x" * 4_000_000)
    for mission, cause in [
        (waypoints([]), "the mission has no waypoints"),
        (path([(0.0, 0.0, 5.0), (math.nan, 0.0, 5.0)]), "waypoint 2: x is nan"),
        (elsewhere, "the mission is in frame 'base_link'"),
        (huge, "a message of 4,000,"),
        (waypoints(deadline_s=1.0), "no plan meets the deadline"),
        (waypoints(payload_kg=50.0), "reference cannot lift"),
    ]:
        node.client.send(mission)
        assert node.logs(f"mission refused: {cause}")
    with PlannerClient(NAMESPACE) as late:
        assert late.receive(topics.TRAJECTORY, bool) == good
    assert node.client.report(battery(0.9), lambda got: got.known).trajectory_id == good.id
    assert node.client.plan(waypoints(POINTS_M[:2])).id > good.id


def test_the_plan_follows_the_wind(start):
    node = start(vehicle="reference", battery_timeout_s=3600)
    assert node.client.state() == "active"
    calm = node.client.plan(waypoints())
    node.client.report(battery(0.9), lambda got: got.known)
    windy = node.client.report(wind(4.0), lambda got: got.wind_mps.x == 4.0)
    expected = Planner("reference").plan(POINTS_M, wind_mps=(4.0, 0.0)).forecast
    assert windy.energy_wh == pytest.approx(expected.energy_wh)
    again = node.client.receive(topics.TRAJECTORY, lambda got: got.id == windy.trajectory_id)
    assert again.id > calm.id and again.mission_stamp == calm.mission_stamp

    gale = node.client.report(wind(60.0), lambda got: not got.known)
    assert gale.trajectory_id == again.id and "cannot beat a wind" in gale.unknown_reason
    node.client.send(wind(math.nan))
    assert node.logs("wind ignored")

    estimate = TwistWithCovarianceStamped()
    estimate.twist.twist.linear.y, estimate.twist.covariance[0] = 3.0, -1.0
    assert node.client.report(estimate, lambda got: got.wind_mps.y == 3.0).known
