"""The sensor packet of each firmware, written in compiled code since one goes out every step."""

import math

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import vector
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.simulation.firmware.sensors import SensorModel, sample_sensors
from mfrl_planner.simulation.physics.state import Aircraft

Bytes = NDArray[np.uint8]

_HIL_SENSOR_ID, _HIL_SENSOR_CRC_EXTRA = 107, 108
_HEADER, _PAYLOAD = 10, 64  # bytes
_IMU_FIELDS, _ALL_FIELDS = 0x003F, 0x1BFF  # all but the differential pressure

_DIGITS, _DECIMALS = 16, 9
_NUMBER = "+" + "0" * (_DIGITS - _DECIMALS) + "." + "0" * _DECIMALS
_JSON = (
    '\n{"timestamp":#,"imu":{"gyro":[#,#,#],"accel_body":[#,#,#]},"position":[#,#,#],'
    '"velocity":[#,#,#],"quaternion":[#,#,#,#],"no_time_sync":1}\n'
).replace("#", _NUMBER)
_SLOTS = tuple(place for place, character in enumerate(_JSON) if character == "+")
_PLUS, _MINUS, _ZERO = b"+-0"


def hil_sensor_frame() -> Bytes:
    """A MAVLink 2 frame for `write_hil_sensor` to fill. Its payload is aligned."""
    frame = np.zeros(6 + _HEADER + _PAYLOAD + 2, np.uint8)[6:]
    frame[:_HEADER] = 0xFD, _PAYLOAD, 0, 0, 0, 1, 200, _HIL_SENSOR_ID, 0, 0
    return frame


def json_frame() -> Bytes:
    """A line of ArduPilot's JSON interface, with numbers of fixed width for `write_json`."""
    return np.frombuffer(_JSON.encode(), np.uint8).copy()


@inlined
def _crc_after(crc: int, byte: int) -> int:
    """CRC-16/MCRF4XX, one bit at a time."""
    crc ^= byte
    for _ in range(8):
        crc = (crc >> 1) ^ (0x8408 * (crc & 1))
    return crc


@kernel
def write_hil_sensor(
    model: SensorModel,
    aircraft: Aircraft,
    draws: Floats,
    time_us: int,
    home_altitude_m: float,
    all_sensors: bool,
    frame: Bytes,
) -> None:
    """Fill `frame` with a `HIL_SENSOR`. Without `all_sensors`, only the IMU is marked as new."""
    sample, payload = sample_sensors(model, aircraft, draws), frame[_HEADER : _HEADER + _PAYLOAD]
    payload[:8].view(np.uint64)[0] = time_us
    values = payload[8:60].view(np.float32)
    for row, each in enumerate((sample.accel_mps2, sample.gyro_rad_per_s, sample.field_gauss)):
        values[3 * row], values[3 * row + 1], values[3 * row + 2] = each.x, each.y, each.z
    altitude_m = home_altitude_m + sample.baro_height_m
    kelvin = 288.15 - 0.0065 * altitude_m  # the standard atmosphere
    values[9] = 1013.25 * (kelvin / 288.15) ** 5.25588
    values[11], values[12] = altitude_m, kelvin - 273.15
    payload[60:].view(np.uint32)[0] = _ALL_FIELDS if all_sensors else _IMU_FIELDS
    crc = 0xFFFF
    for byte in frame[1:-2]:
        crc = _crc_after(crc, byte)
    crc = _crc_after(crc, _HIL_SENSOR_CRC_EXTRA)
    frame[-2], frame[-1] = crc & 0xFF, crc >> 8


@inner
def _write_number(frame: Bytes, slot: int, value: float) -> None:
    start = _SLOTS[slot]
    frame[start] = _MINUS if value < 0 else _PLUS
    digits = int(min(abs(value) * 10.0**_DECIMALS + 0.5, 9e15))
    for place in range(_DIGITS + 1, 0, -1):
        if place != _DIGITS + 1 - _DECIMALS:
            frame[start + place] = _ZERO + digits % 10
            digits //= 10


@inlined
def _north_east_down(east_north_up: Vec3) -> Vec3:
    return vec(east_north_up.y, east_north_up.x, -east_north_up.z)


@kernel
def write_json(
    model: SensorModel,
    aircraft: Aircraft,
    draws: Floats,
    time_s: float,
    start_m: Floats,
    frame: Bytes,
) -> None:
    """Fill `frame` with the state, from which ArduPilot derives its barometer and compass."""
    sample = sample_sensors(model, aircraft, draws)
    place_m = vec(aircraft.position_m[0], aircraft.position_m[1], sample.baro_height_m)
    position = _north_east_down(place_m - vector(start_m))
    velocity = _north_east_down(vector(aircraft.velocity_mps))
    _write_number(frame, 0, time_s)
    for row, each in enumerate((sample.gyro_rad_per_s, sample.accel_mps2, position, velocity)):
        for axis, value in enumerate((each.x, each.y, each.z)):
            _write_number(frame, 1 + 3 * row + axis, value)
    x, y, z, w = aircraft.attitude_xyzw
    for part, value in enumerate((w + z, x + y, x - y, w - z)):  # from FLU in ENU to FRD in NED
        _write_number(frame, 13 + part, value * math.sqrt(0.5))
