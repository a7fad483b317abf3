"""The node beside a vehicle: its battery, odometry and clock, the service and the diagnostics."""

import math
from itertools import count

import numpy as np
import pytest
from mfrl_planner.srv import PlanMission
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState

from mfrl_planner import Planner
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.from_messages import trajectory_from
from mfrl_planner.onboard.health import HealthLevel
from nodes.running import POINTS_M, battery, odometry, path, waypoints
from support.packs import resting_v


def diagnosis(client, part, level, words=""):
    """Wait until the node says this of a part."""
    heard = []
    kind, name, qos = topics.DIAGNOSTICS
    listener = client.node.create_subscription(
        kind, name, lambda got: heard.extend(got.status), qos
    )
    wanted = f"uav1/planner: {part}", bytes([level])
    found = client.wait_for(
        lambda: [one for one in heard if (one.name, one.level) == wanted and words in one.message]
    )
    client.node.destroy_subscription(listener)
    return found[0]


def first_state(answer):
    return trajectory_from(answer).state_at(0.0)


def test_the_voltage_overrules_a_full_percentage_and_sentinels_give_no_estimate(configured):
    client = configured(vehicle="x500", battery_timeout_s=3600).client
    assert client.state() == "active"
    diagnosis(client, "battery", HealthLevel.ERROR, "no battery reading")
    client.plan(waypoints())
    for current_a in (-0.4, 0.4):
        reading = BatteryState(
            present=True, percentage=1.0, voltage=resting_v(0.7), current=current_a
        )
        prediction = client.report(reading, lambda got: got.known)
        assert prediction.soc_start == pytest.approx(0.7, abs=0.01)
        assert prediction.soc_end - prediction.soc_end_low > 1.64 * prediction.soc_start_std > 0
        estimate = client.receive(topics.BATTERY_ESTIMATE, lambda got: got.present)
        assert (estimate.percentage, estimate.current) == pytest.approx((0.7, -0.4), abs=0.01)

        unread = BatteryState(present=True, percentage=-0.01, voltage=65.535, current=0.01)
        client.report(unread, lambda got: not got.known)
        estimate = client.receive(topics.BATTERY_ESTIMATE, lambda got: not got.present)
        assert math.isnan(estimate.percentage)


def test_a_mission_starts_from_fresh_odometry_alone(configured):
    node = configured(vehicle="x500", odom_timeout_s=3)
    client = node.client
    assert client.state() == "active"
    with client.repeating(odometry((5.0, -20.0, 8.0), forward_mps=4.0, yaw_rad=math.pi / 2)):
        diagnosis(client, "odometry", HealthLevel.OK)
        state = first_state(client.plan(waypoints()))
        request = {"mission": waypoints(), "from_first_waypoint": True}
        unmoved = client.call(PlanMission, "plan", **request).trajectory
    np.testing.assert_allclose(state.position_m, (5, -20, 8), atol=1e-9)
    np.testing.assert_allclose(state.velocity_mps, (0, 4, 0), atol=1e-9)
    np.testing.assert_allclose(first_state(unmoved).position_m, POINTS_M[0], atol=1e-9)

    elsewhere = odometry((0.0, 0.0, 0.0))
    elsewhere.header.frame_id = "odom"
    with client.repeating(elsewhere):
        diagnosis(client, "odometry", HealthLevel.ERROR)
        client.send(waypoints())
        assert node.logs("mission refused: the odometry is in frame 'odom'")

    diagnosis(client, "odometry", HealthLevel.WARN, "no fresh odometry")
    np.testing.assert_allclose(first_state(client.plan(path())).position_m, POINTS_M[0], atol=1e-9)


def test_the_service_answers_and_leaves_the_latched_plan(configured):
    node = configured(vehicle="reference")
    client = node.client
    assert client.state() == "active"
    latched = client.plan(waypoints(POINTS_M[:2]))
    assert client.receive(topics.MARKERS, bool).markers[1].header.frame_id == "map"

    unread = client.call(PlanMission, "plan", mission=waypoints())
    assert (unread.error_code, unread.prediction.known) == (unread.NONE, False)
    given = client.call(PlanMission, "plan", mission=waypoints(), has_soc=True, soc=0.6)
    expected = Planner("reference").plan(POINTS_M, soc=0.6)
    assert given.prediction.soc_end == pytest.approx(expected.forecast.soc_end)
    assert given.prediction.trajectory_id == given.trajectory.id
    assert given.trajectory.waypoint_times_s == pytest.approx(expected.waypoint_times_s)
    for request, code, cause in [
        ({"mission": waypoints([])}, given.MALFORMED, "no waypoints"),
        ({"mission": waypoints(), "soc": 0.5}, given.MALFORMED, "has_soc is false"),
        ({"mission": waypoints(), "has_soc": True, "soc": 60.0}, given.MALFORMED, "soc is 60"),
        ({"mission": waypoints(payload_kg=50.0)}, given.INFEASIBLE, "cannot lift"),
    ]:
        refused = client.call(PlanMission, "plan", **request)
        assert refused.error_code == code and cause in refused.error_msg
    assert client.report(battery(0.9), lambda got: got.known).trajectory_id == latched.id

    assert node.transit("deactivate")
    assert client.call(PlanMission, "plan", mission=waypoints()).error_code == given.INACTIVE


def test_a_flood_of_malformed_missions_leaves_the_node_working(configured):
    node = configured(vehicle="reference")
    client = node.client
    assert client.state() == "active"
    good = client.plan(waypoints())
    malformed = [
        waypoints([]),
        waypoints(POINTS_M[:1]),
        waypoints(speed_mps=-1.0),
        waypoints(yaw_mode="%s" * 500),
        path([(0.0, 0.0, 5.0), (math.inf, 0.0, 5.0)]),
        path([(0.0, 0.0, 5.0), (1e7, 0.0, 5.0)]),
    ]
    turn = count()

    def flood():
        for _ in range(20):
            client.send(malformed[next(turn) % len(malformed)])

    flooding = client.node.create_timer(0.01, flood)
    client.wait_for(lambda: node.log.read_text().count("mission refused") > 1000)
    assert client.report(battery(0.9), lambda got: got.known).trajectory_id == good.id
    diagnosis(client, "planning", HealthLevel.WARN, "refused")
    client.node.destroy_timer(flooding)
    assert client.latest[topics.TRAJECTORY.name] == good
    assert client.plan(waypoints(POINTS_M[:2])).id > good.id
    assert "internal error" not in node.log.read_text()


def test_a_simulated_clock_that_jumps_back_voids_the_readings_until_new_ones(start):
    client = start(vehicle="x500", use_sim_time="true").client
    assert client.state() == "active"
    clock, ticking = Clock(), client.node.create_publisher(Clock, "/clock", 1)
    client.node.create_timer(0.02, lambda: ticking.publish(clock))
    first = client.plan(waypoints())

    def report_at(time_s, soc):
        reading = BatteryState(present=True, voltage=resting_v(soc), current=0.4)
        clock.clock.sec = reading.header.stamp.sec = time_s
        return client.report(reading, lambda got: abs(got.soc_start - soc) < 0.02)

    assert report_at(500, 0.6).header.stamp.sec == 500
    clock.clock.sec = 2
    assert "stale" in client.receive(topics.PREDICTED_SOC, lambda got: not got.known).unknown_reason
    assert report_at(2, 0.95).header.stamp.sec == 2
    second = client.plan(waypoints())
    assert (second.header.stamp.sec, second.id > first.id) == (2, True)
