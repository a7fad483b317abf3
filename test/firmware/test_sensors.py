"""The packets that a firmware gets, their noise, and the physics that it drives."""

import json
import math
import re

import numpy as np
import pytest
from pymavlink.dialects.v20 import common as mavlink
from scipy.spatial.transform import Rotation

from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.mission.geodesy import east_north_m
from mfrl_planner.simulation.firmware.bridges import packets
from mfrl_planner.simulation.firmware.bridges.esc import ThrustCurve
from mfrl_planner.simulation.firmware.gnss import GnssReceiver
from mfrl_planner.simulation.firmware.physics import BuiltinPhysics
from mfrl_planner.simulation.firmware.sensors import DRAWS, sensor_model
from mfrl_planner.simulation.firmware.site import DEFAULT_HOME, FlightSite
from mfrl_planner.simulation.physics.plant import plant_of
from mfrl_planner.vehicle import load_vehicle

STEP_S = 0.004
LINEAR = ThrustCurve.of(low=0.0, high=1.0, expo=0.0)


@pytest.fixture
def physics():
    """An x500 that stands facing north, in a strong wind."""
    vehicle, site = load_vehicle("x500"), FlightSite(yaw_rad=math.pi / 2)
    return BuiltinPhysics(
        plant_of(vehicle, 0, (12, 0)), pack_of(vehicle.battery), 1.0, site, STEP_S
    )


@pytest.fixture
def model(physics):
    return sensor_model(physics.plant, DEFAULT_HOME, STEP_S, 0)


def hil_sensor(model, aircraft, draws):
    frame = packets.hil_sensor_frame()
    packets.write_hil_sensor(model, aircraft, draws, 8000, 0.0, True, frame)
    return mavlink.MAVLink(None).decode(bytearray(frame))  # this checks the CRC


def test_px4_gets_forward_right_down(physics, model):
    physics.aircraft.position_m[2] = 100
    physics.aircraft.acceleration_mps2[:] = 2, 1, 0
    physics.aircraft.rates_rad_per_s[:] = 0.1, 0.2, 0.3
    message = hil_sensor(model, physics.aircraft, np.zeros(DRAWS))
    assert message.time_usec == 8000
    assert [message.xacc, message.yacc, message.zacc] == pytest.approx([1, 2, -9.81], abs=0.1)
    assert [message.xgyro, message.ygyro, message.zgyro] == pytest.approx(
        [0.1, -0.2, -0.3], abs=0.01
    )
    assert [message.xmag, message.ymag, message.zmag] == pytest.approx([0.22, 0.01, 0.43], abs=0.01)
    assert message.abs_pressure == pytest.approx(1001.29, abs=0.01)


def test_ardupilot_gets_north_east_down(physics, model):
    aircraft, frame = physics.aircraft, packets.json_frame()
    aircraft.position_m[:], aircraft.velocity_mps[:] = (12345.5, -2, 30), (1, 2, 3)
    aircraft.attitude_xyzw[:] = Rotation.from_euler("ZYX", [30, 10, 20], degrees=True).as_quat()
    packets.write_json(model, aircraft, np.zeros(DRAWS), 1.25, np.array([0, 0, 10.0]), frame)
    # The numbers have signs and leading zeros, which ArduPilot reads and `json` does not.
    text = frame.tobytes().decode()
    state = json.loads(re.sub(r"[-+][\d.]+", lambda number: str(float(number[0])), text))
    assert state["timestamp"] == 1.25
    assert (state["position"], state["velocity"]) == ([-2, 12345.5, -20], [2, 1, -3])
    angles_deg = Rotation.from_quat(np.roll(state["quaternion"], -1)).as_euler("ZYX", degrees=True)
    assert angles_deg == pytest.approx([60, -10, 20])


def test_the_imu_shakes_in_flight(physics, model):
    def deviations():
        draws = np.random.default_rng(0).standard_normal((500, DRAWS))
        messages = [hil_sensor(model, physics.aircraft, row) for row in draws]
        return np.std([(each.xacc, each.xgyro, each.pressure_alt) for each in messages], axis=0)

    assert deviations() == pytest.approx([0.032, 0.0016, 0.1], rel=0.1)
    physics.aircraft.rotor_speeds_rad_per_s[:4] = 769.5  # hover
    assert deviations() == pytest.approx([0.32, 0.0096, 0.1], rel=0.1)


def test_a_knock_is_spread_out_and_not_lost(physics, model):
    readings_mps2 = []
    for knock_mps2 in (200, 0, 0, 0):
        physics.aircraft.acceleration_mps2[2] = knock_mps2
        readings_mps2.append(-hil_sensor(model, physics.aircraft, np.zeros(DRAWS)).zacc - 9.81)
    assert readings_mps2 == pytest.approx([80, 80, 40, 0], abs=0.1)


def test_gnss_is_late_noisy_and_seeded(physics):
    def fixes(seed):
        receiver = GnssReceiver(DEFAULT_HOME, seed)
        assert receiver.sample(physics.aircraft) is None
        return np.array([receiver.sample(physics.aircraft) for _ in range(3000)])

    rows = fixes(1)
    errors = np.column_stack([east_north_m(DEFAULT_HOME, rows[:, :2], []), rows[:, 2:]])
    white = np.diff(errors, axis=0).std(axis=0) / math.sqrt(2)
    assert white == pytest.approx([0.2, 0.2, 0.4, 0.05, 0.05, 0.1], rel=0.06)
    assert (rows == fixes(1)).all() and (rows != fixes(2)).any()


def test_the_aircraft_stands_in_wind_until_its_thrust_lifts_it(physics):
    physics.run(500, LINEAR, np.full(4, 0.55), lambda: None)
    assert physics.aircraft.position_m == pytest.approx([0, 0, 0], abs=0.01)
    physics.run(250, LINEAR, np.full(4, 0.7), lambda: None)
    assert (physics.aircraft.position_m[[0, 2]] > 0.5).all()


def test_the_legs_stop_a_fall_and_level_the_body(physics):
    aircraft = physics.aircraft
    aircraft.position_m[2] = 0.1
    aircraft.attitude_xyzw[:] = Rotation.from_euler("ZYX", [90, 10, -8], degrees=True).as_quat()
    physics.run(250, LINEAR, np.zeros(4), lambda: None)
    assert aircraft.position_m[2] == pytest.approx(0, abs=1e-3)
    assert aircraft.attitude_xyzw[:2] == pytest.approx([0, 0], abs=1e-3)


def test_the_esc_follows_the_declared_curve(physics):
    curve = ThrustCurve.of(low=1150.0, high=1950.0, expo=0.65)
    physics.run(2, curve, np.array([1000.0, 1550, 1950, 2000]), lambda: None)
    shares = (physics.aircraft.rotor_commands_rad_per_s[:4] / 1000) ** 2
    assert shares == pytest.approx([0, 0.35 / 2 + 0.65 / 4, 1, 1])
