"""The MAVLink link, on bytes in memory."""

import math

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.autopilot.link.modes import FlightMode


class Wire:
    def __init__(self):
        self.sent, self.incoming = [], b""

    def read(self):
        data, self.incoming = self.incoming[:7], self.incoming[7:]  # in pieces, like a serial port
        return data

    def write(self, data):
        self.sent += mavlink.MAVLink(None).parse_buffer(data)

    def deliver(self, message, system=7):
        self.incoming += message.pack(mavlink.MAVLink(None, system, 1))


@pytest.fixture
def wire():
    return Wire()


@pytest.fixture
def link(wire):
    link = AutopilotLink(wire)
    wire.incoming = b"line noise"
    wire.deliver(
        mavlink.MAVLink_heartbeat_message(6, 8, 0, 0, 0, 3), system=255
    )  # a ground station
    wire.deliver(mavlink.MAVLink_heartbeat_message(2, 12, 129, 4 << 24 | 4 << 16, 4, 3))
    link.poll(0.0)
    return link


def test_only_the_autopilot_sets_the_state(link, wire):
    wire.deliver(mavlink.MAVLink_local_position_ned_message(0, 1, 2, -3, 0, 0, 0))
    wire.deliver(mavlink.MAVLink_local_position_ned_message(0, 9, 9, 9, 0, 0, 0), system=8)
    link.poll(0.1)
    state = link.state
    assert (state.firmware, state.armed, state.mode) == ("px4", True, FlightMode.MISSION)
    assert state.position_m == (2, 1, 3)


def test_a_long_warning_is_joined(link, wire):
    text = b"Mission rejected: Takeoff altitude below home altitude!\t"
    for chunk in range(2):
        wire.deliver(mavlink.MAVLink_statustext_message(2, text[50 * chunk :][:50], 1, chunk))
    link.poll(0.1)
    assert link.state.warnings_since(0) == [text.decode().strip()]


def test_a_setpoint_goes_out_north_east_down(link, wire):
    link.send_setpoint(np.array([[1, 2, 3, 0], [4, 5, 6, 0.5], [7, 8, 9, 0]]))
    sent = wire.sent[-1]
    assert (sent.target_system, sent.type_mask) == (7, 0)
    fields = ("x", "y", "z", "vx", "vy", "vz", "afx", "afy", "afz", "yaw", "yaw_rate")
    expected = [2, 1, -3, 5, 4, -6, 8, 7, -9, math.pi / 2, -0.5]
    assert [getattr(sent, field) for field in fields] == pytest.approx(expected)


def test_a_command_is_repeated_until_it_is_answered_or_given_up(link, wire):
    arming, landing = link.arm(), link.set_mode(FlightMode.LAND)
    link.poll(1.0)
    wire.deliver(mavlink.MAVLink_command_ack_message(400, mavlink.MAV_RESULT_DENIED))
    for now_s in range(2, 9):
        link.poll(now_s)
    commands = [each.command for each in wire.sent if each.get_type() == "COMMAND_LONG"]
    assert (commands.count(400), commands.count(176)) == (2, 5)
    assert (arming.error, landing.error) == ("MAV_RESULT_DENIED", "no answer")
