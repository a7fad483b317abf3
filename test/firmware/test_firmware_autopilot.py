"""The MAVLink adapter on real firmware, behind the simulator node's interface and without ROS."""

import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink
from scipy.spatial.transform import Rotation

from firmware.firmware_cases import each_firmware, program_of, stream_through, vehicle_with
from mfrl_planner.autopilot.interface import AutopilotCommand, CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.errors import OptionError, SimulatorError
from mfrl_planner.mission.geodesy import east_north_m
from mfrl_planner.onboard.onboard_link import OnboardLink
from mfrl_planner.onboard.scenario import Scenario
from mfrl_planner.simulation.firmware.runner.program import matching_autopilot
from support.set_parameter import set_parameter

PERIOD_S = 0.02


class Operator:
    """Does what the executor does, step by step."""

    def __init__(self, firmware, **truth):
        names = {"vehicle": "x500", "autopilot": firmware, "firmware": program_of(firmware)}
        self.scenario = Scenario(**names, **truth)
        self.autopilot = self.scenario.start()[1]
        self.link = OnboardLink(self.autopilot, self.scenario)
        self.ground_station = self.autopilot.simulation.link
        self.setpoint = None

    @property
    def status(self):
        return self.link.status()

    @property
    def true_m(self):
        return self.link.truth().position_m

    def pose(self):
        estimate = self.link.estimate()
        yaw_rad = Rotation.from_quat(estimate.attitude_xyzw.copy()).as_euler("xyz")[2]
        return np.array([*estimate.position_m, yaw_rad])

    def hold(self):
        self.setpoint = np.vstack([self.pose(), np.zeros((2, 4))])

    def change(self, **values):
        self.scenario = self.scenario.model_copy(update=values)
        self.link.change(self.scenario)

    def ask(self, request, *payload):
        self.link.command(AutopilotCommand(request, *payload))

    def run(self, duration_s):
        for _ in range(round(duration_s / PERIOD_S)):
            if self.setpoint is not None:
                self.link.receive(self.setpoint, self.autopilot.time_s)
            self.autopilot.advance(PERIOD_S)

    def until(self, condition, limit_s):
        began_s = self.autopilot.time_s
        while not condition(self.status):
            assert self.autopilot.time_s < began_s + limit_s, self.status
            self.run(PERIOD_S)
        return self.autopilot.time_s - began_s

    def fly(self, steps, durations_s, share=1.0):
        """The greatest distance of the true position from its setpoint."""
        points = self.pose() + np.cumsum([(0, 0, 0, 0), *steps], axis=0)
        stream, errors_m = stream_through(points, durations_s), []
        for self.setpoint in stream[: round(share * len(stream))]:
            errors_m.append(math.dist(self.true_m, self.setpoint[0, :3]))
            self.run(PERIOD_S)
        return max(errors_m)

    def take_off(self):
        self.hold()
        self.ask(CommandKind.ARM)
        self.ask(CommandKind.TAKE_OFF)
        return self.until(lambda s: s.armed and s.mode is FlightMode.OFFBOARD, 30)

    def resume(self):
        self.hold()
        self.ask(CommandKind.OFFBOARD)
        self.until(lambda status: status.mode is FlightMode.OFFBOARD, 2)

    def answer(self, transaction):
        self.until(lambda _: transaction.done, 6)
        assert transaction.error is None


@pytest.fixture
def start(work_folder):
    started = []

    def start(firmware, **truth):
        started.append(Operator(firmware, **truth))
        return started[-1]

    yield start
    for operator in started:
        operator.autopilot.close()


@each_firmware
def test_it_arms_only_when_asked_takes_off_lands_and_flies_again(start, firmware):
    one = start(firmware, start_east_m=30.0, start_yaw_rad=1.0, ground_up_m=-7.0, self_arming=False)
    assert one.status.home_m == pytest.approx((30, 0, -7), abs=0.7)
    assert one.pose() == pytest.approx((30, 0, -7, 1), abs=0.7)
    one.ask(CommandKind.TAKE_OFF)
    one.fly([(0, 0, 3, 0)], [3])
    assert not one.status.armed
    assert "not armed" in one.status.message
    for east_m in (10, -10):
        ground_m = one.true_m.copy()
        print(
            f"{firmware}: off the ground after {one.take_off():.1f} s, at {one.true_m - ground_m}"
        )
        assert not one.status.landed
        assert one.true_m[2] > ground_m[2] + 0.1
        assert math.dist(one.true_m, ground_m) < 0.8
        one.ask(CommandKind.DISARM)
        assert one.fly([(0, 0, 3, 0), (east_m, 5, 0, 1)], [6, 9]) < 1.0
        one.ask(CommandKind.LAND)
        one.until(lambda status: status.mode is FlightMode.LAND, 1)
        assert not one.status.failsafe
        one.until(lambda status: status.landed and not status.armed, 25)
        assert one.true_m == pytest.approx(ground_m + np.array([east_m, 5, 0]), abs=0.9)
        one.run(1.0)
    one.ask(CommandKind.ARM)
    one.until(lambda status: status.armed, 5)
    one.fly([(0, 0, 3, 0)], [4])
    assert one.true_m[2] == pytest.approx(-7, abs=0.02)
    one.ask(CommandKind.DISARM)
    one.until(lambda status: not status.armed, 1)


@each_firmware
def test_a_pilot_wins_and_the_watchdog_brakes_holds_and_returns(start, firmware):
    one = start(firmware, start_up_m=5.0, wind_east_mps=3.0)
    assert one.status.mode is FlightMode.HOLD
    with pytest.raises(OptionError, match="only setpoints"):
        one.link.receive_rates(np.zeros(4))
    one.resume()
    one.link.switch_mode("hold")
    assert one.until(lambda status: status.mode is FlightMode.HOLD, 1) <= 0.2
    one.ask(CommandKind.LAND)  # sent before the executor has seen the switch
    one.fly([(20, 0, 0, 0)], [4])
    assert (one.status.mode, one.status.failsafe) == (FlightMode.HOLD, False)
    assert one.true_m == pytest.approx((0, 0, 5), abs=1.0)

    one.resume()
    one.fly([(80, 0, 0, 0)], [15], share=0.5)  # it stops at 10 m/s
    one.setpoint, cut_m = None, one.true_m.copy()
    one.run(8.0)
    held_m = one.true_m.copy()
    print(f"{firmware}: at rest {math.dist(held_m, cut_m):.1f} m after the last setpoint")
    one.run(11.0)
    assert math.dist(held_m, cut_m) < 30
    assert one.true_m == pytest.approx(held_m, abs=0.7)
    assert (one.status.mode, one.status.failsafe) == (FlightMode.OFFBOARD, False)
    assert one.fly([(-5, 0, 0, 0)], [5]) < 1.0  # a restarted executor goes on
    one.setpoint = None
    assert one.until(lambda status: status.mode is FlightMode.RETURN, 22) > 20
    assert one.status.failsafe
    one.until(lambda status: status.landed and not status.armed, 120)
    assert one.true_m == pytest.approx((0, 0, 0), abs=1.5)


@each_firmware
def test_it_lands_if_no_stream_follows_a_lost_link(start, firmware):
    one = start(firmware, soc=0.28)
    one.take_off()
    one.fly([(0, 0, 4, 0), (15, 0, 0, 0)], [5, 8])
    one.change(link_up=False)
    one.setpoint = None
    one.run(5.0)
    assert not one.status.connected
    one.change(link_up=True)
    one.run(0.3)
    assert one.status.connected
    one.until(lambda status: status.failsafe, 3)  # at once, since the charge is low
    one.until(lambda status: status.landed and not status.armed, 120)
    # PX4's own failsafe came first. With stock parameters and no radio, it descends in place.
    assert one.true_m == pytest.approx((15 if firmware == "px4" else 0, 0, 0), abs=1.5)


@each_firmware
def test_a_step_of_the_fixes_resets_the_estimator(start, firmware):
    one = start(firmware)
    one.take_off()
    one.fly([(0, 0, 8, 0)], [8])
    assert one.status.reset_count == 0
    one.change(gnss_offset_east_m=30.0)
    took_s = one.until(lambda _: one.pose()[0] - one.true_m[0] > 20, 20)
    print(f"{firmware}: reset after {took_s:.1f} s")
    assert one.status.reset_count == (firmware == "px4")


@each_firmware
def test_parameters_and_fences_are_read_and_payload_commands_arrive(start, firmware):
    one = start(firmware)
    first, station = one.link.configuration(), one.ground_station
    speed, stock = {"px4": ("MPC_XY_VEL_MAX", 12), "ardupilot": ("WPNAV_SPEED", 1000)}[firmware]
    assert (first.parameters[speed], first.fences, first.ceiling_m) == (stock, (), None)

    corners_deg = np.add(one.scenario.origin[:2], [(-1e-3, -1e-3), (-1e-3, 2e-3), (2e-3, 0)])
    items = [(5001, 3, *corner) for corner in corners_deg] + [(5004, 9, *corners_deg[2] - 5e-4)]

    def serve(message, _):
        if message.get_type().startswith("MISSION_REQUEST") and message.mission_type == 1:
            command, size, latitude, longitude = items[message.seq]
            header = *station.target, message.seq, 0, command, 0, 0
            place = round(1e7 * latitude), round(1e7 * longitude), 0
            station.send(
                mavlink.MAVLink_mission_item_int_message(*header, size, 0, 0, 0, *place, 1)
            )

    station.listeners.append(serve)
    station.send(mavlink.MAVLink_mission_count_message(*station.target, len(items), 1))
    one.run(2.0)
    changes = {
        "px4": {"GF_MAX_HOR_DIST": 200, "GF_MAX_VER_DIST": 60},
        "ardupilot": {"FENCE_RADIUS": 200, "FENCE_ALT_MAX": 60, "FENCE_ENABLE": 1},
    }[firmware]
    for name, value in (changes | {speed: stock / 2}).items():
        one.answer(set_parameter(station, name, value))
    one.until(lambda _: one.link.configuration().parameters[speed] == stock / 2, 4)
    one.run(3.0)
    read = one.link.configuration()
    polygon, circle, around_home = read.fences
    assert (read.ceiling_m, read.id > first.id) == (60, True)
    expected_m = east_north_m(one.scenario.origin, corners_deg, "abc")
    assert polygon.vertices_m == pytest.approx(expected_m, abs=0.6)  # the firmware's sphere
    assert (polygon.inclusion, circle.inclusion, circle.radius_m) == (True, False, 9)
    assert (*around_home.centre_m, around_home.radius_m) == pytest.approx((0, 0, 200), abs=1)
    one.run(25.0)
    assert one.status.configuration_id == read.id

    # PX4's DO_SET_ACTUATOR, ArduPilot's DO_SET_SERVO, and a command that each one refuses.
    accepted, refused = {"px4": (187, 183), "ardupilot": (183, 187)}[firmware]
    before = one.status.message
    one.ask(CommandKind.PAYLOAD, accepted, (9.0, 1500.0) if accepted == 183 else (0.5,))
    one.run(2.0)
    assert one.status.message == before
    one.ask(CommandKind.PAYLOAD, refused, (9.0, 1500.0))
    one.run(2.0)
    assert one.status.message == f"payload command {refused}: MAV_RESULT_UNSUPPORTED"


@each_firmware
def test_the_program_chooses_the_autopilot_unless_the_vehicles_fits(firmware):
    program = program_of(firmware)
    assert matching_autopilot(vehicle_with("ideal"), program) == firmware
    assert matching_autopilot(vehicle_with(firmware), program) == ""


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(SimulatorError, match="gone does not exist"):
        Scenario(vehicle="x500", firmware=str(tmp_path / "gone"), publish_clock=True).start()
