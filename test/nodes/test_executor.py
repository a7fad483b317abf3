"""The executor in its own process, flying the simulator in another."""

import math
import signal

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from mfrl_planner.action import FlyMission
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import Parameter, ParameterValue
from rcl_interfaces.srv import SetParameters
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from mfrl_planner import msg
from mfrl_planner.executor.goals.goal import ResultCode
from mfrl_planner.executor.states import Phase
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.executor.action_server import MAX_RESULTS
from mfrl_planner.nodes.from_messages import nanoseconds
from nodes.flying import Feedback, Result, running_suite
from nodes.running import battery, waypoints

VEHICLE = {"vehicle": "reference"}
ON_SIM_TIME = {**VEHICLE, "use_sim_time": True}
SIMULATOR = {**VEHICLE, "publish_clock": True, "time_scale": 4.0}
FAR_M = [(0.0, 0.0, 10.0), (400.0, 0.0, 10.0)]


def assert_smooth(flying):
    """Each step is what the velocities at its two ends give, and those never leap."""
    rows, steps_s = np.array(flying.setpoints)[..., :3], np.diff(flying.stamps_s)[:, None]
    regular = (steps_s[:, 0] > 0) & (steps_s[:, 0] < 0.11)  # a busy computer drops some
    regular &= rows[:-1, 0, 2] > 0.3  # below that, the autopilot lifts off by itself
    assert regular.sum() > 100
    for order, tolerance in ((0, 0.01), (1, 0.1)):
        expected = steps_s * (rows[1:, order + 1] + rows[:-1, order + 1]) / 2
        assert np.abs(np.diff(rows[:, order], axis=0) - expected)[regular].max() < tolerance


def test_a_mission_is_flown_to_its_end_though_the_planner_is_killed(tmp_path):
    nodes = {"executor": ON_SIM_TIME, "simulator": SIMULATOR, "planner": ON_SIM_TIME}
    with running_suite(tmp_path, **nodes) as (flying, processes):
        assert flying.client.state() == "active"
        handle = flying.start([(0.0, 0.0, 5.0), (30.0, 0.0, 5.0), (30.0, 20.0, 8.0)])
        processes["planner"].kill()
        forecast = flying.client.receive(topics.FLIGHT_SOC, lambda got: got.known)
        result = flying.result(handle)
        assert (handle.outcome.result().status, result.error_code) == (
            GoalStatus.STATUS_SUCCEEDED,
            Result.NONE,
        )
        assert result.soc_end == pytest.approx(result.predicted_soc_end, abs=0.01)
        assert forecast.enough_charge and forecast.soc_end < forecast.soc_start
        assert flying.feedback.feedback.waypoints_passed >= 2
        assert flying.feedback.feedback.soc_needed_home > 0

        held = flying.more_setpoints(25)
        assert held[:, 0, :3] == pytest.approx(np.tile([30, 20, 8], (25, 1)), abs=1e-3)
        for at in (
            flying.client.latest["odom"].pose.pose.position,
            flying.client.latest["flight_path"].poses[-1].pose.position,
        ):
            assert math.dist((at.x, at.y, at.z), (30, 20, 8)) < 0.2
        assert_smooth(flying)
        processes["executor"].send_signal(signal.SIGINT)
        assert processes["executor"].wait(20) == 0
    assert "Traceback" not in (tmp_path / "suite.log").read_text()


def test_a_flight_outlasts_a_flood_and_is_then_preempted_and_cancelled(tmp_path):
    nan_yaw = waypoints(FAR_M)
    nan_yaw.waypoints[0].has_yaw, nan_yaw.waypoints[0].yaw_rad = True, math.nan
    other_frame, no_kind = waypoints(FAR_M), waypoints(FAR_M)
    other_frame.header.frame_id, no_kind.fences = "earth", [msg.Fence(radius_m=5.0)]
    refusals = [
        (msg.Waypoints(), Result.INVALID_MISSION),
        (waypoints([(math.nan, 0.0, 5.0)]), Result.INVALID_MISSION),
        (nan_yaw, Result.INVALID_MISSION),
        (other_frame, Result.INVALID_MISSION),
        (no_kind, Result.INVALID_MISSION),
        (waypoints(FAR_M, speed_mps=-1.0), Result.INVALID_MISSION),
        (waypoints(FAR_M, payload_kg=50.0), Result.INFEASIBLE),
        (waypoints([(9000.0, 0.0, 10.0)]), Result.NOT_ENOUGH_CHARGE),
    ]
    simulator = SIMULATOR | {"time_scale": 2.0}
    with running_suite(tmp_path, executor=ON_SIM_TIME, simulator=simulator) as (flying, _):
        first = flying.start(waypoints(FAR_M, speed_mps=3.0))
        flood = [(flying.send(mission), code) for mission, code in 4 * refusals]
        results = [(flying.result(handle), code) for handle, code in flood]
        assert all(got.error_code in (code, Result.BUSY) and got.error_msg for got, code in results)
        assert all(got.error_code == code for got, code in results[: len(refusals)])
        huge = flying.result(flying.send(waypoints([FAR_M[0]] * 20_001)))
        assert "20,001 waypoints is past the limit" in huge.error_msg
        client, no_type = flying.client, Parameter(name="vehicle", value=ParameterValue(type=99))
        setter = client.node.create_client(SetParameters, "executor/set_parameters")
        client.wait_for(setter.service_is_ready)
        setter.call_async(SetParameters.Request(parameters=[no_type]))  # rclpy raises on it
        client.wait_for(lambda: "a callback failed" in (tmp_path / "suite.log").read_text())
        off = Parameter(name="use_sim_time", value=ParameterValue(type=1))
        (answer,) = client.request(SetParameters, setter.srv_name, parameters=[off]).results
        assert not answer.successful
        flying.until_speed(2.0)
        assert not first.outcome.done()

        second = flying.start([(0.0, 300.0, 10.0)])
        assert flying.result(first).error_code == Result.PREEMPTED
        flying.until_speed(5.0)
        second.cancel_goal_async()
        assert flying.result(second).error_code == Result.CANCELLED
        assert second.outcome.result().status == GoalStatus.STATUS_CANCELED
        held = flying.more_setpoints(25)[5:]
        assert not held[:, 1:].any() and 5 < held[-1, 0, 1] < 200
        assert_smooth(flying)

        def is_rejected():
            sent = [flying.action.send_goal_async(FlyMission.Goal()) for _ in range(8)]
            return not all(client.wait_for(one.result).accepted for one in sent)

        still = Parameter(name="time_scale", value=ParameterValue(type=3, double_value=0.1))
        client.request(SetParameters, "simulator/set_parameters", parameters=[still])
        assert any(is_rejected() for _ in range(MAX_RESULTS // 4))
        assert np.array_equal(flying.more_setpoints(1)[0], held[-1])


class Puppet:
    """Stands where the setpoint says, on a /clock that the test sets."""

    def __init__(self, flying):
        self.time_ns, self.odometry, self._flying = 1000 * 10**9, True, flying
        node = flying.client.node
        self._clock = node.create_publisher(Clock, "/clock", 1)
        self._odom = node.create_publisher(*topics.ODOM)
        self._battery = node.create_publisher(*topics.BATTERY_STATE)
        node.create_timer(0.01, self._tick)

    def _tick(self):
        flying = self._flying
        if flying.stamps_s and 0.06 < self.time_ns / 1e9 - flying.stamps_s[-1] < 1:
            self.time_ns -= 19 * 10**6  # time nearly waits for an executor on a busy computer
        self.time_ns += 20 * 10**6
        stamp = Time(nanoseconds=self.time_ns).to_msg()
        self._clock.publish(Clock(clock=stamp))
        self._battery.publish(battery(0.9))
        if self.odometry:
            message = Odometry()
            message.header.stamp, at = stamp, message.pose.pose.position
            if flying.setpoints:
                at.x, at.y, at.z, _ = flying.setpoints[-1][0].tolist()
            self._odom.publish(message)


def test_a_flight_goes_on_when_the_clock_jumps_back_and_stops_without_odometry(tmp_path):
    with running_suite(tmp_path, executor=ON_SIM_TIME) as (flying, _):
        assert flying.result(flying.send(FAR_M)).error_code == Result.NO_ODOMETRY
        puppet = Puppet(flying)
        handle = flying.start(FAR_M[1:])
        flying.until_speed(5.0)
        first = len(flying.setpoints)
        puppet.time_ns -= 600 * 10**9
        east_m = flying.more_setpoints(250)[:, 0, 0]
        assert min(np.diff(flying.stamps_s[first - 1 :])) < -500 and not handle.outcome.done()
        assert np.diff(east_m).min() >= 0 and east_m[-1] - east_m[0] > 15

        puppet.odometry = False
        assert flying.result(handle).error_code == Result.ODOMETRY_LOST
        assert not flying.more_setpoints(25)[5:, 1:].any()
        assert_smooth(flying)


def test_mavros_gets_the_same_setpoints(tmp_path):
    target = pytest.importorskip("mavros_msgs.msg").PositionTarget
    with running_suite(tmp_path, executor=ON_SIM_TIME) as (flying, _):
        heard, mission = [], waypoints([(30.0, 40.0, 10.0)])
        mission.waypoints[0].has_yaw, mission.waypoints[0].yaw_rad = True, 2.0
        flying.client.node.create_subscription(
            target, "mavros/setpoint_raw/local", heard.append, topics.BEST_EFFORT
        )
        Puppet(flying)
        flying.start(mission)
        flying.until_speed(3.0)
        got = flying.client.wait_for(lambda: heard)[-1]
        flying.more_setpoints(5)
    sent = flying.setpoints[flying.stamps_s.index(nanoseconds(got.header.stamp) / 1e9)]
    vectors = got.position, got.velocity, got.acceleration_or_force
    assert [[one.x, one.y, one.z] for one in vectors] == sent[:, :3].tolist()
    assert (got.yaw, got.yaw_rate) == pytest.approx(sent[:2, 3], abs=1e-6) and got.yaw_rate > 0
    assert (got.coordinate_frame, got.type_mask) == (1, 0)


def test_the_action_names_every_code_and_phase():
    assert len({getattr(Result, code.name) for code in ResultCode}) == len(ResultCode)
    assert len({getattr(Feedback, phase.name) for phase in Phase}) == len(Phase)
