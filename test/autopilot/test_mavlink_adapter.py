"""`MavlinkAutopilot` against a scripted mock. test/firmware runs it against real firmware."""

import math

import numpy as np
import pytest

from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.autopilot.interface import AutopilotCommand, CommandKind
from mfrl_planner.autopilot.link.adapter import MavlinkAutopilot
from mfrl_planner.autopilot.link.measurements import ClockOffset
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.errors import OptionError
from support.mock_autopilot import MockAutopilot

TICK_S = 0.1
ARM, SET_MODE, TAKEOFF = 400, 176, 22
SETPOINT = "SET_POSITION_TARGET_LOCAL_NED"


class Bench:
    """The adapter and the mock, joined in memory."""

    def __init__(self, firmware):
        self.arrived, self.up, self.streaming, self.now_s = bytearray(), True, False, 0.0
        self.mock = MockAutopilot(firmware, self.arrived.extend)
        self.adapter = MavlinkAutopilot(self)

    def read(self):
        data = bytes(self.arrived) if self.up else b""
        self.arrived.clear()
        return data

    def write(self, data):
        if self.up:
            self.mock.take(data)

    def run(self, duration_s):
        for _ in range(round(duration_s / TICK_S)):
            self.now_s += TICK_S
            self.mock.stream(TICK_S)
            self.adapter.poll(self.now_s)
            if self.streaming:
                self.adapter.send_setpoint(np.array([[7.0, 8, 9, 0], [0] * 4, [0] * 4]))
        return self.adapter.status()

    def ask(self, *command):
        self.adapter.command(AutopilotCommand(*command))

    def start(self):
        assert self.run(3.0).ready
        self.mock.received.clear()
        return self

    def fly(self):
        self.mock.armed, self.mock.landed, self.mock.mode = True, False, "offboard"
        self.streaming = True
        return self.start()


@pytest.fixture(params=["px4", "ardupilot"])
def bench(request):
    return Bench(request.param)


def test_it_is_not_connected_until_it_knows_whether_the_aircraft_has_landed(bench):
    bench.mock.landed, bench.mock.refused = False, {511}
    assert not bench.run(2.0).connected
    bench.mock.refused = set()
    status = bench.run(8.0)
    assert (status.connected, status.landed, status.home_m) == (True, False, (2, 1, 3))
    assert status.origin == (47, 8, 400)


def test_measurements_are_east_north_up(bench):
    bench.mock.position_m, bench.mock.velocity_mps = [1, 2, -3], [4, 5, -6]
    measured = bench.start().adapter.measurements
    assert measured.odometry[1:3] == ((2, 1, 3), (5, 4, 6))
    assert measured.odometry.attitude_xyzw == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5))  # north
    assert measured.battery[1:] == pytest.approx((16, 12.5, 0.8, math.nan), nan_ok=True)
    assert measured.wind[1:3] == pytest.approx((4, 0), abs=1e-6)


def test_stamps_ignore_jitter_and_follow_a_clock_that_jumps():
    clock, delays_s = ClockOffset(), np.random.default_rng(0).uniform(0, 0.15, 500)
    delays_s[::50] = 0
    errors_s = [clock.local_s(n / 50, 9 + n / 50 + d) - 9 - n / 50 for n, d in enumerate(delays_s)]
    assert np.abs(errors_s).max() < 0.005
    assert [clock.local_s(n / 50, 60 + n / 50) for n in range(500, 600)][-1] == pytest.approx(71.98)


def test_only_a_reset_that_moves_the_position_is_counted():
    bench = Bench("px4").start()
    bench.mock.reset_counter = 1
    assert bench.run(0.1).reset_count == 0
    bench.mock.reset_counter, bench.mock.position_m = 2, [3, 0, 0]
    assert bench.run(0.1).reset_count == 1


def test_nothing_but_arm_arms_and_nothing_disarms_in_the_air(bench):
    bench.start().streaming = True
    for request in set(CommandKind) - {CommandKind.ARM}:
        bench.ask(request, ARM, (1.0,))
        bench.run(0.5)
    assert not bench.mock.got("COMMAND_LONG", ARM) + bench.mock.got(SETPOINT)
    bench.fly().ask(CommandKind.DISARM)
    bench.ask(CommandKind.PAYLOAD, ARM, (0.0, 21196.0))
    assert bench.run(2.0).armed


def test_a_take_off_ignores_the_stream_until_the_aircraft_has_risen(bench):
    mock, bench.streaming = bench.start().mock, True
    bench.ask(CommandKind.ARM)
    assert bench.run(1.0).mode is FlightMode.HOLD
    bench.ask(CommandKind.TAKE_OFF)
    assert bench.run(2.0).mode is FlightMode.TAKEOFF
    mock.landed = False
    assert bench.run(1.0).mode is FlightMode.TAKEOFF
    sent = {(one.x, round(one.z, 3)) for one in mock.got(SETPOINT)}
    assert (sent, len(mock.got("COMMAND_LONG", TAKEOFF))) == {
        "px4": ({(0, -0.3)}, 0),
        "ardupilot": (set(), 1),
    }[mock.firmware]
    mock.position_m[2], mock.velocity_mps[2] = -0.4, -0.5
    assert bench.run(0.1).mode is FlightMode.OFFBOARD
    assert mock.got(SETPOINT)[-1].z == -9


@pytest.mark.parametrize("streaming", [True, False])
def test_a_take_off_that_fails_or_loses_its_stream_lands(bench, streaming):
    bench.start().streaming = streaming
    bench.ask(CommandKind.ARM)
    bench.ask(CommandKind.TAKE_OFF)
    assert bench.run(17.0 if streaming else 2.0).mode is FlightMode.LAND


@pytest.mark.parametrize("cause", ["time", "pilot", "link"])
def test_a_refused_arm_is_reported_and_never_happens_late(bench, cause):
    bench.start().mock.refused = {ARM}
    bench.ask(CommandKind.ARM)
    assert "MAV_RESULT_DENIED" in bench.run(3.0).message
    if cause == "pilot":
        bench.mock.mode = "pilot"
    bench.up = cause != "link"
    bench.run(23.0 if cause == "time" else 0.6)
    bench.up, bench.mock.refused = True, set()
    assert not bench.run(5.0).armed


@pytest.mark.parametrize("failsafe", [False, True])
def test_a_change_of_mode_cancels_commands_and_stops_the_stream(bench, failsafe):
    bench.fly().mock.refused = {"land"}
    bench.ask(CommandKind.LAND)
    bench.run(1.5)
    bench.mock.mode, bench.mock.critical, bench.mock.refused = "hold", failsafe, set()
    bench.mock.received.clear()
    bench.run(0.1)
    bench.ask(CommandKind.LAND)
    bench.streaming = False
    status = bench.run(25.0)
    assert (status.mode, status.failsafe) == (FlightMode.HOLD, failsafe)
    assert not bench.mock.got("COMMAND_LONG", SET_MODE) + bench.mock.got(SETPOINT)
    bench.streaming = True
    bench.ask(CommandKind.OFFBOARD)
    status = bench.run(0.6)
    assert (status.mode, status.failsafe) == (FlightMode.OFFBOARD, False)


def test_the_watchdog_brakes_holds_and_then_returns(bench):
    mock = bench.fly().mock
    mock.velocity_mps, bench.streaming = [8, 0, 0], False
    bench.run(0.8)
    assert (mock.got(SETPOINT)[-1].type_mask, mock.got(SETPOINT)[-1].vx) == (0b111, 0)
    mock.position_m, mock.velocity_mps = [20, 0, -5], [0, 0, 0]
    bench.run(0.1)
    mock.position_m = [21, 0, -5]
    assert bench.run(19.0).mode is FlightMode.OFFBOARD
    assert (mock.got(SETPOINT)[-1].type_mask, mock.got(SETPOINT)[-1].x) == (0, 20)
    status = bench.run(1.5)
    assert (status.mode, status.failsafe) == (FlightMode.RETURN, True)


@pytest.mark.parametrize("remaining", [25, -1])
def test_with_a_low_or_unknown_charge_it_lands_soon_if_it_cannot_return(bench, remaining):
    mock = bench.fly().mock
    mock.remaining, mock.refused, bench.streaming = remaining, {"return"}, False
    status = bench.run(8.0)
    assert (status.mode, status.failsafe) == (FlightMode.LAND, True)


def test_the_watchdog_leaves_alone_a_flight_that_is_not_its_own(bench):
    bench.mock.armed, bench.mock.landed, bench.mock.mode = True, False, "offboard"
    assert bench.run(25.0).mode is FlightMode.OFFBOARD
    assert not bench.mock.got(SETPOINT)


def test_after_a_lost_link_with_no_stream_it_returns(bench):
    bench.fly().up, bench.streaming = False, False
    assert not bench.run(0.5).connected
    bench.run(4.5)
    bench.up = True
    assert bench.run(19.0).mode is FlightMode.OFFBOARD
    assert bench.run(2.0).mode is FlightMode.RETURN


def test_after_a_reboot_it_asks_for_its_streams_and_reads_again(bench):
    first = bench.start().adapter.configuration()
    bench.mock.boot_s, bench.mock.streams = 0.0, set()
    status = bench.run(12.0)
    assert (status.connected, status.uptime_s, status.reset_count) == (True, pytest.approx(12), 1)
    assert status.configuration_id > first.id


def test_parameters_are_read_under_the_names_that_the_firmware_has():
    bench = Bench("ardupilot")
    for new, (old, factor) in RENAMED.items():
        if old in bench.mock.parameters:
            bench.mock.parameters[new] = bench.mock.parameters.pop(old) / factor
    del bench.mock.parameters["PSC_ANGLE_MAX"]
    assert not bench.run(4.0).ready
    first = bench.run(5.0).configuration_id
    read = bench.adapter.configuration().parameters
    assert (read["WP_SPD"], "WPNAV_SPEED" in read, "FENCE_TYPE" in read) == (10, False, False)
    assert bench.run(12.0).configuration_id == first
    bench.mock.parameters["WP_SPD"] = 6
    bench.mock.announce("WP_SPD")
    assert bench.run(2.5).configuration_id > first
    assert bench.adapter.configuration().parameters["WP_SPD"] == 6


def test_only_enabled_fences_count_and_a_malformed_one_stops_the_goals(bench):
    mock = bench.mock
    mock.fence = [(5002, 3, 0, 0), (5002, 3, 9000, 0), (5002, 3, 0, 9000), (5003, 500, 0, 0)]
    assert bench.start().adapter.configuration().fences == ()
    mock.parameters |= {"GF_ACTION": 2, "GF_MAX_HOR_DIST": 300, "GF_MAX_VER_DIST": 100}
    mock.parameters["FENCE_ENABLE"] = 1
    bench.run(14.0)  # the period of 10 s, and a reading
    polygon, circle, around_home = (read := bench.adapter.configuration()).fences
    assert polygon.vertices_m == pytest.approx(np.array([(0, 0), (0, 100), (68.3, 0)]), abs=0.3)
    assert (polygon.inclusion, circle.inclusion, circle.radius_m) == (False, True, 500)
    assert (*around_home.centre_m, around_home.radius_m, read.ceiling_m) == (2, 1, 300, 100)
    del mock.fence[0]
    status = bench.run(12.0)
    assert not status.ready
    assert "fence cannot be used" in status.message


def test_payload_commands_of_one_kind_keep_their_order(bench):
    mock = bench.fly().mock
    for distance_m in (10.0, 0.0, 20.0):
        bench.ask(CommandKind.PAYLOAD, 206, (distance_m,))
    bench.ask(CommandKind.PAYLOAD, 195, (0, 0, 0, 0, 47.1234567, 8.7654321, 5.0))
    bench.ask(CommandKind.PAYLOAD, 2000, (0.0,))
    assert len(mock.got("COMMAND_LONG", 206)) == 1
    bench.run(0.3)
    assert [one.param1 for one in mock.got("COMMAND_LONG", 206)] == [10, 0, 20]
    (region,), (photo,) = mock.got("COMMAND_INT", 195), mock.got("COMMAND_LONG", 2000)
    assert (region.x, region.y) == (471234567, 87654321)
    assert (region.z, photo.target_component) == ((405, 100) if mock.firmware == "px4" else (5, 1))


def test_a_setpoint_that_is_not_finite_is_refused(bench):
    with pytest.raises(OptionError, match="finite"):
        bench.fly().adapter.send_setpoint(np.full((3, 4), math.nan))
