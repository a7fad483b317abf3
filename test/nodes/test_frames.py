"""Goals in other frames, and their payload commands."""

import math
import time

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import Point, TransformStamped
from rclpy.executors import SingleThreadedExecutor

from mfrl_planner import msg
from mfrl_planner.autopilot.interface import AutopilotStatus
from mfrl_planner.errors import MfrlError, MissionError, OptionError
from mfrl_planner.mission import Home
from mfrl_planner.nodes import from_messages
from mfrl_planner.nodes.executor import transforms
from mfrl_planner.nodes.executor.frames import FrameConverter
from mfrl_planner.nodes.sandbox import private_network
from mfrl_planner.onboard.settings import PlannerSettings
from mission.mission_files import HOME, at
from nodes.running import path, waypoints

STATUS = AutopilotStatus(origin=Home(*HOME))
HOME_M, VEHICLE_M = (3.0, -4.0, 1.5), (20.0, 30.0, 9.0)


@pytest.fixture(scope="module")
def node():
    with private_network():
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        node = rclpy.create_node("frames", context=context)
        yield node
        node.destroy_node()
        context.shutdown()


@pytest.fixture(scope="module")
def converter(node):
    return FrameConverter(node, "map")


def goal(frame, points, fences=()):
    message = waypoints([tuple(map(float, point)) for point in points])
    message.header.frame_id, message.fences = frame, list(fences)
    return message


def circle(x, y):
    return msg.Fence(kind=msg.Fence.EXCLUSION, centre=Point(x=x, y=y), radius_m=5.0)


def rows(message):
    return np.array([(at.position.x, at.position.y, at.position.z) for at in message.waypoints])


def test_the_own_frame_is_unchanged_and_home_is_a_shift(converter):
    given = goal("home", [(10, 0, 5)], [circle(1.0, 2.0)])
    moved = converter.to_odometry(given, None, HOME_M, None)
    assert (moved.header.frame_id, rows(moved).tolist()) == ("map", [[13, -4, 6.5]])
    assert (moved.fences[0].centre.x, moved.fences[0].centre.y) == (4, -2)
    assert given == goal("home", [(10, 0, 5)], [circle(1.0, 2.0)])
    assert converter.to_odometry(moved, None, None, None) == moved


def test_longitude_and_latitude_become_metres(converter):
    points = [(math.nan, math.nan, 5), (*at(900, -400)[::-1], 20), (0, 0, 30)]
    given = goal("wgs84", points, [circle(*at(50, 60)[::-1])])
    moved = converter.to_odometry(given, STATUS, HOME_M, VEHICLE_M)
    expected_m = [(20, 30, 6.5), (900, -400, 21.5), (3, -4, 31.5)]
    np.testing.assert_allclose(rows(moved), expected_m, atol=1e-3)
    centre = moved.fences[0].centre
    assert (centre.x, centre.y) == pytest.approx((50, 60), abs=1e-3)


@pytest.mark.parametrize(("firmware", "north_m"), [("px4", 1111.949), ("ardupilot", 1113.188)])
def test_each_firmware_has_its_own_sphere(converter, firmware, north_m):
    status = AutopilotStatus(firmware=firmware, origin=Home(*HOME))
    moved = converter.to_odometry(goal("wgs84", [(8.5, 47.41, 0)]), status, HOME_M, None)
    np.testing.assert_allclose(rows(moved), [(0, north_m, 1.5)], atol=2e-3)


@pytest.mark.parametrize(
    ("frame", "point", "status", "home_m", "cause"),
    [
        ("wgs84", (47.4, 8.5, 10), STATUS, HOME_M, "waypoint 1 is .* km .* swapped"),
        ("wgs84", (8.5, 147.4, 10), STATUS, HOME_M, "latitude is 147.4.*swapped"),
        ("wgs84", (8.5, math.nan, 10), STATUS, HOME_M, "latitude is nan"),
        ("wgs84", (math.nan, math.nan, 10), STATUS, HOME_M, "no odometry"),
        ("wgs84", (8.5, 47.4, 10), AutopilotStatus(), HOME_M, "origin"),
        ("wgs84", (8.5, 47.4, 10), STATUS, None, "home is not known"),
        ("home", (1, 2, 10), None, None, "home is not known"),
        ("home", (math.inf, 2, 10), None, HOME_M, "not a finite number"),
        ("home", (8.5456, 47.3977, 10), None, HOME_M, "look like degrees"),
        ("", (47.41, 8.51, 10), STATUS, None, "look like degrees"),
        ("nowhere", (1, 2, 10), None, None, "frame 'nowhere' is not 'map'"),
    ],
)
def test_refusals_name_the_cause(converter, frame, point, status, home_m, cause):
    with pytest.raises(MfrlError, match=cause):
        converter.to_odometry(goal(frame, [point]), status, home_m, None)


def test_a_fence_in_degrees_is_refused_but_a_climb_from_the_odometry_is_not(converter):
    with pytest.raises(MissionError, match=r"fence 1: .* look like degrees"):
        converter.to_odometry(goal("", [], [circle(8.5456, 47.3977)]), None, None, VEHICLE_M)
    climb = goal("map", [(20.0012, 30.0034, 9), (20.0031, 30.0011, 15)])
    assert converter.to_odometry(climb, STATUS, HOME_M, VEHICLE_M) == climb


def test_the_planner_node_refuses_degrees_too():
    points = [(8.5456, 47.3977, 10.0), (8.5466, 47.3987, 10.0)]
    with pytest.raises(MissionError, match="wgs84"):
        from_messages.request_from_typed_waypoints(waypoints(points), PlannerSettings())
    with pytest.raises(MissionError, match="wgs84"):
        from_messages.request_from_path(path(points), PlannerSettings())


def link(parent, child, shift_m=(0.0, 0.0, 0.0), **quaternion):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id = parent
    shift = stamped.transform.translation
    shift.x, shift.y, shift.z = shift_m
    for name, value in quaternion.items():
        setattr(stamped.transform.rotation, name, value)
    return stamped


def test_frames_of_tf(node, converter, monkeypatch):
    pytest.importorskip("tf2_py")
    kind, half = transforms.TFMessage, math.sqrt(0.5)
    statics = [
        link("site", "roof", (10.0, 0.0, 5.0)),
        link("map", "ned", x=half, y=half, w=0.0),
        link("map", "slope", x=math.sin(0.05), w=math.cos(0.05)),
    ]
    node.create_publisher(kind, "/tf_static", transforms.STATIC_QOS).publish(
        kind(transforms=statics)
    )
    dynamic = node.create_publisher(kind, "/tf", 10)
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    give_up_s = time.monotonic() + 20
    given = goal("roof", [(1, 2, 3)], [circle(0.0, 0.0)])
    given.waypoints[0].has_yaw, given.waypoints[0].yaw_rad = True, 0.25
    while True:
        dynamic.publish(kind(transforms=[link("map", "site", (100.0, 0.0, 0.0), z=half, w=half)]))
        executor.spin_once(0.05)
        try:
            moved = converter.to_odometry(given, None, None, None)
            break
        except OptionError:
            assert time.monotonic() < give_up_s
    np.testing.assert_allclose(rows(moved), [(98, 11, 8)])
    assert moved.waypoints[0].yaw_rad == pytest.approx(0.25 + math.pi / 2)
    assert (moved.fences[0].centre.x, moved.fences[0].centre.y) == pytest.approx((100, 10))

    given.header.frame_id = "slope"
    with pytest.raises(OptionError, match=r"tilted by 5\.7 degrees"):
        converter.to_odometry(given, None, None, None)
    given.header.frame_id, given.fences = "ned", []
    moved = converter.to_odometry(given, None, None, None)
    np.testing.assert_allclose(rows(moved), [(2, 1, -3)])
    assert moved.waypoints[0].yaw_rad == pytest.approx(math.pi / 2 - 0.25)

    monkeypatch.setattr(transforms, "now_s", lambda _: time.time() + 11)
    given.header.frame_id = "roof"
    with pytest.raises(OptionError, match="in the last 10 s"):
        converter.to_odometry(given, None, None, None)


def test_a_payload_command_is_read():
    message = msg.PayloadCommand(waypoint=2, delay_s=1.5, mav_command=183, parameters=[9.0] * 7)
    assert from_messages.payload_commands_from([message], 2) == ((2, 183, (9.0,) * 7, 1.5),)
    with pytest.raises(MissionError, match="20,001 commands"):
        from_messages.payload_commands_from([message] * 20_001, 2)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        # Waypoint, land, mode, termination, parachute, motor test, reboot and arm.
        *(({"mav_command": n}, f"MAV_CMD {n} ") for n in (16, 21, 176, 185, 208, 209, 246, 400)),
        ({"waypoint": 3}, "it names waypoint 3"),
        ({"delay_s": math.nan}, "delay_s is nan"),
        ({"delay_s": -1.0}, "delay_s is -1"),
        ({"parameters": [1e39] * 7}, "a parameter is too large"),
    ],
)
def test_other_commands_are_refused(fields, cause):
    message = msg.PayloadCommand(**{"mav_command": 183} | fields)
    with pytest.raises(MissionError, match=f"command 1: {cause}"):
        from_messages.payload_commands_from([message], 2)
