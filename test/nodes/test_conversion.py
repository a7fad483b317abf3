import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import Point, Quaternion, TwistWithCovarianceStamped
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header

from mfrl_planner import MfrlError, Options, Outcome, Planner, msg
from mfrl_planner.mission import CircleFence, Mission, PolygonFence
from mfrl_planner.nodes import from_messages, topics
from mfrl_planner.nodes.conversions import to_messages
from mfrl_planner.nodes.planner.markers import markers_message
from mfrl_planner.onboard.plan_manager import PlanManager
from mfrl_planner.onboard.settings import PlannerSettings
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from nodes.running import POINTS_M, battery, odometry, path, waypoints

NORTH = Quaternion(z=math.sqrt(0.5), w=math.sqrt(0.5))
TRIANGLE = [Point(x=-50.0, y=-50.0), Point(x=200.0, y=-50.0), Point(x=-50.0, y=200.0)]


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def request_of(message, **settings):
    is_path = not isinstance(message, msg.Waypoints)
    read = from_messages.request_from_path if is_path else from_messages.request_from_waypoints
    return read(sent(message), PlannerSettings(**settings))


@pytest.fixture(scope="module")
def manager():
    manager = PlanManager(Planner("reference"))
    manager.plan(request_of(waypoints(yaw_mode="path")), (2.0, -1.0), Unknown("no reading"))
    return manager


@pytest.mark.parametrize("message", [waypoints(), path()])
def test_default_fields_set_nothing(message):
    request = request_of(message)
    mission = request.mission
    np.testing.assert_array_equal(mission.positions_m, POINTS_M)
    assert np.isnan([mission.yaw_rad, mission.speed_mps, mission.corridor_m]).all()
    assert not (mission.hold_s.any() or mission.fences or mission.notes)
    assert Options(**request.options) == Options()


def test_every_field_reaches_the_mission():
    limits = {"corridor_m": 1.0, "speed_mps": 7.0, "climb_mps": 2.0, "descent_mps": 1.5}
    message = waypoints(deadline_s=90.0, fastest=True, yaw_mode="path", **limits)
    message.waypoints[1] = msg.Waypoint(has_yaw=True, hold_s=2.0, speed_mps=3.0, corridor_m=0.5)
    message.fences = [
        msg.Fence(kind=msg.Fence.INCLUSION, vertices=TRIANGLE),
        msg.Fence(kind=msg.Fence.EXCLUSION, centre=Point(x=20.0, y=15.0), radius_m=4.0),
    ]
    request = request_of(message, payload_kg=0.1, corridor_m=5.0)
    mission = request.mission
    columns = mission.yaw_rad, mission.hold_s, mission.speed_mps, mission.corridor_m
    assert [column[1] for column in columns] == [0.0, 2.0, 3.0, 0.5]
    polygon, circle = mission.fences
    assert (polygon.inclusion, polygon.vertices_m[1].tolist()) == (True, [200, -50])
    assert (circle.inclusion, circle.centre_m.tolist(), circle.radius_m) == (False, [20, 15], 4)
    assert Options(**request.options) == Options(
        payload_kg=0.1, deadline_s=90.0, fastest=True, yaw="path", **limits
    )


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (msg.Waypoint(yaw_rad=1.0), "waypoint 5: yaw_rad is 1, but has_yaw is false"),
        (msg.Waypoint(has_yaw=True, yaw_rad=math.nan), "waypoint 5: has_yaw is true"),
        (msg.Waypoint(speed_mps=-1.0), "waypoint 5: speed is -1"),
        (msg.Fence(vertices=TRIANGLE), "fence 1: kind is 0"),
        (msg.Fence(kind=msg.Fence.EXCLUSION), "fence 1: it needs either"),
        (msg.Fence(kind=1, vertices=TRIANGLE, radius_m=1.0), "fence 1: it needs either"),
        (msg.Fence(kind=1, vertices=TRIANGLE[:2]), "fence 1: a polygon fence needs at least 3"),
    ],
)
def test_an_unclear_part_is_refused(part, cause):
    message = waypoints()
    (message.fences if isinstance(part, msg.Fence) else message.waypoints).append(part)
    with pytest.raises(MfrlError, match=cause):
        request_of(message)


def test_a_path_commands_yaw_only_when_asked_to():
    message = path()
    message.poses[1].pose.orientation = NORTH
    message.poses[2].pose.orientation = Quaternion(w=0.0)
    ignored = request_of(message).mission
    assert np.isnan(ignored.yaw_rad).all()
    assert "use_path_yaw" in ignored.notes[0]
    used = request_of(message, use_path_yaw=True).mission
    np.testing.assert_allclose(used.yaw_rad, [0, math.pi / 2, math.nan, 0])
    message.poses[3].pose.orientation = Quaternion(z=1.57)
    with pytest.raises(MfrlError, match="waypoint 4: its orientation is not a unit"):
        request_of(message, use_path_yaw=True)


def test_one_pose_in_another_frame_refuses_the_path():
    message = path()
    message.header.frame_id, message.poses[2].header.frame_id = "/map", "base_link"
    with pytest.raises(MfrlError, match="waypoint 3 is in frame 'base_link'"):
        request_of(message)


@pytest.mark.parametrize(
    ("stamp_s", "use_stamp", "time_s"),
    [(0, True, 90), (20, True, 20), (20, False, 90), (99, True, 90)],
)
def test_a_reading_is_as_old_as_its_stamp(stamp_s, use_stamp, time_s):
    message = battery(0.5)
    message.header.stamp.sec = stamp_s
    assert from_messages.reading_from(message, 90.0, use_stamp).time_s == time_s


def test_the_trajectory_survives_the_wire(manager):
    plan = manager.latest.plan
    message = sent(to_messages.trajectory_message(manager.latest, Header(frame_id="map")))
    times_s = np.linspace(0, plan.trajectory.duration_s, 500)
    received = from_messages.trajectory_from(message)
    np.testing.assert_allclose(received.sample(times_s), plan.trajectory.sample(times_s), atol=1e-9)
    np.testing.assert_allclose(message.waypoint_times_s, plan.waypoint_times_s, atol=1e-9)
    assert all(segment.num_coeffs == len(segment.yaw) for segment in message.segments)
    assert (message.id, message.method) == (manager.latest.id, plan.options.method)
    assert message.outcome == getattr(message, plan.outcome.name)


def test_every_outcome_has_a_code_that_a_blank_message_lacks():
    assert all(getattr(msg.PolynomialTrajectory, outcome.name) for outcome in Outcome)


def test_a_shortfall_survives_the_wire(manager):
    forecast = manager.forecast(manager.latest.plan, Charge(0.21))
    message = sent(to_messages.prediction_message(manager.latest.plan, 7, forecast, 0.2, Header()))
    assert message.forecast_model == forecast.forecast_model == "physics"
    assert message.known and not message.enough_charge
    assert (message.soc_start, message.soc_end) == (0.21, forecast.soc_end)
    assert (message.soc_end_low, message.soc_end_high) == forecast.soc_end_interval
    assert message.shortfall == message.RESERVE
    assert message.shortfall_waypoint == forecast.shortfall_waypoint > 0
    assert message.shortfall_time_s == forecast.shortfall_time_s
    assert message.energy_wh == forecast.energy_wh
    assert (message.wind_mps.x, message.wind_mps.y) == (2.0, -1.0)


def test_the_path_passes_through_each_waypoint_facing_along_the_legs(manager):
    poses = [s.pose for s in sent(to_messages.path_message(manager.latest.plan, Header())).poses]
    drawn_m = np.array([(pose.position.x, pose.position.y, pose.position.z) for pose in poses])
    assert np.linalg.norm(drawn_m[:, None] - POINTS_M, axis=2).min(axis=0).max() < 1e-6
    last_yaw_rad = 2 * math.atan2(poses[-1].orientation.z, poses[-1].orientation.w)
    assert last_yaw_rad == pytest.approx(math.atan2(5, -40))


def test_the_twist_is_in_the_child_frame():
    facing_north = odometry((0.0, 0.0, 5.0), forward_mps=3.0, yaw_rad=math.pi / 2)
    assert from_messages.odometry_from(facing_north, 0.0, "map").velocity_mps == pytest.approx(
        (0, 3, 0)
    )
    facing_north.child_frame_id = "map"
    assert from_messages.odometry_from(facing_north, 0.0, "map").velocity_mps == (3, 0, 0)


def test_markers_show_the_fences_and_where_the_charge_ends(manager):
    fences = [
        CircleFence((0, 0), 90, inclusion=True),
        PolygonFence([(60, 0), (70, 0), (70, 9)], inclusion=False),
    ]
    plan = manager.planner.plan(Mission(POINTS_M, fences=fences))
    short = manager.planner.forecast(plan, 0.2 + plan.forecast.soc_needed)
    _, dots, verdict, circle, polygon = sent(markers_message(plan, short, Header())).markers
    assert [(at.x, at.y, at.z) for at in dots.points] == POINTS_M
    assert [colour.r > colour.g for colour in dots.colors] == [False, False, False, True]
    assert "not enough charge" in verdict.text
    assert [math.hypot(at.x, at.y) for at in circle.points] == pytest.approx([90] * 73)
    assert [(at.x, at.y) for at in polygon.points] == [(60, 0), (70, 0), (70, 9), (60, 0)]


def test_rviz_listens_to_the_nodes_topics_as_they_are_offered():
    text = (Path(__file__).parents[2] / "config" / "planner.rviz").read_text()
    displays = yaml.safe_load(text)["Visualization Manager"]["Displays"]
    shown = {display["Topic"]["Value"]: display for display in displays if "Topic" in display}
    for kind, name, qos in (topics.PATH, topics.MARKERS, topics.ODOM):
        assert shown[name]["Class"] == f"rviz_default_plugins/{kind.__name__}"
        for policy in (qos.reliability, qos.durability):
            assert policy.name.replace("_", " ").title() in shown[name]["Topic"].values()


def test_a_false_present_is_meant_only_with_a_status_or_health():
    fields = ({}, {"present": True}, {"power_supply_status": 3}, {"power_supply_health": 3})
    readings = [from_messages.reading_from(BatteryState(**each), 0.0, True) for each in fields]
    assert [reading.present for reading in readings] == [None, True, False, False]


@pytest.mark.parametrize("variance", [2.1, math.nan])
def test_a_wind_estimate_that_has_not_settled_is_refused(variance):
    estimate = TwistWithCovarianceStamped()
    estimate.twist.covariance[0] = variance
    with pytest.raises(MfrlError, match="variance"):
        from_messages.wind_from_estimate(sent(estimate), "map")


@pytest.mark.parametrize(
    ("count", "corners", "cause"), [(501, 1, "501 fences"), (2, 1667, "10,002 fence vertices")]
)
def test_too_many_fences_are_refused_before_any_is_read(count, corners, cause):
    mission = waypoints()
    mission.fences = count * [msg.Fence(vertices=corners * TRIANGLE)]
    with pytest.raises(MfrlError, match=cause):
        request_of(mission)


def test_a_packs_status_and_health_are_read():
    def read(**fields):
        reading = from_messages.reading_from(BatteryState(**fields), 0.0, True)
        return reading.charging, reading.failed

    assert read(power_supply_status=BatteryState.POWER_SUPPLY_STATUS_CHARGING) == (True, False)
    assert read(power_supply_health=BatteryState.POWER_SUPPLY_HEALTH_DEAD) == (False, True)
    assert read(power_supply_health=BatteryState.POWER_SUPPLY_HEALTH_COLD) == (False, False)
