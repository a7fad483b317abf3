"""PX4's ULog."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.logs.assemble import offset_to_unix_s
from mfrl_planner.logs.autopilot.shared import Fields, columns, conclude, rotor_speeds
from mfrl_planner.logs.autopilot.ulog_records import is_cut, without_middle
from mfrl_planner.logs.formats.library import parsing
from mfrl_planner.logs.frames import attitude_from_ned_frd, enu_from_ned
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.packs import Monitor, main_battery
from mfrl_planner.logs.series import Series

_LANDED = "vehicle_land_detected"
TOPICS = [
    "vehicle_local_position",
    "vehicle_attitude",
    _LANDED,
    "battery_status",
    "esc_status",
    "airspeed",
    "vehicle_gps_position",
    "sensor_gps",
]
_MAX_STEPS_BACK = 100_000
_FROM_ESCS = 2  # battery_status.source
_NEVER_LIFTED_M = 0.5

Topics = dict[str, list[Fields]]


class _SeekLimitedReader(io.BufferedReader):
    """A file that limits backward seeks, on which pyulog can loop after a corrupt record."""

    steps_back = 0

    def seek(self, offset: int, whence: int = 0, /) -> int:
        self.steps_back += offset < 0
        if self.steps_back > _MAX_STEPS_BACK:
            raise LogError("it is truncated or corrupt: its records cannot be told apart")
        return super().seek(offset, whence)


def parse_ulog(name: str, topics: list[str]) -> Any:
    """pyulog's `ULog`, with the data of the named topics only."""
    from pyulog import ULog

    with parsing("a ULog"), _SeekLimitedReader(io.FileIO(name)) as file:
        return ULog(file, topics)


def read_ulog(name: str) -> FlightLog:
    """Read a PX4 `.ulg`. Raise `LogError` if it is damaged or holds no usable data."""
    ends_mid_record = is_cut(Path(name))
    if ends_mid_record and _ends_in_the_air(Path(name)):
        raise LogError(
            "it is truncated: it ends in the middle of a record, with the aircraft still in the air"
        )
    topics: Topics = {topic: [] for topic in TOPICS}
    ulog = parse_ulog(name, TOPICS)
    with parsing("a ULog"):
        for instance in ulog.data_list:
            topics[instance.name].append(instance.data)
        found = _motion(topics) | _battery(topics) | _extras(topics)
        unix_offset_s = _unix_offset_s(topics)
    # After a corrupt record, pyulog may take the last part of the file for one that is cut.
    ends_mid_record |= not ulog.data_list or ulog.file_corruption
    return conclude(name, found, unix_offset_s, ends_mid_record)


def _ends_in_the_air(path: Path) -> bool:
    """Whether the two ends of a large file already show it. The rest takes seconds to parse."""
    from pyulog import ULog

    if (abridged := without_middle(path)) is None:
        return False
    with suppress(LogError), parsing("a ULog"), _SeekLimitedReader(io.BytesIO(abridged)) as file:
        return any(flag.data["landed"][-1] == 0 for flag in ULog(file, [_LANDED]).data_list)
    return False


def _seconds(fields: Fields) -> Floats:
    return fields["timestamp"] / 1e6


def _series(topics: Topics, topic: str, *names: str) -> Series | str:
    if not topics[topic] or names[0] not in topics[topic][0]:
        return f"it has no {topic} topic"
    values = columns(topics[topic][0], *names)
    return Series(topic, _seconds(topics[topic][0]), values if len(names) > 1 else values[:, 0])


def _motion(topics: Topics) -> dict[str, Series | str]:
    landed = _series(topics, _LANDED, "landed")
    attitude = _series(topics, "vehicle_attitude", "q[0]", "q[1]", "q[2]", "q[3]")
    if isinstance(attitude, Series):
        attitude = attitude._replace(values=attitude_from_ned_frd(attitude.values))
    found = {"landed": landed, "attitude_xyzw": attitude}
    for field, names, flag in (
        ("position_m", ("x", "y", "z"), "xy_valid"),
        ("velocity_mps", ("vx", "vy", "vz"), "v_xy_valid"),
    ):
        found[field] = series = _series(topics, "vehicle_local_position", *names)
        if isinstance(series, Series):
            valid = _is_valid(topics["vehicle_local_position"][0], flag, landed)
            values = np.where(valid[:, None], enu_from_ned(series.values), np.nan)
            found[field] = Series(f"vehicle_local_position with {flag}", series.time_s, values)
    return found


def _is_valid(local: Fields, flag: str, landed: Series | str) -> Floats:
    """On the ground the estimator needs no fix to know that the aircraft stands still."""
    valid = (local[flag] != 0) | (np.ptp(local["z"]) < _NEVER_LIFTED_M)
    if isinstance(landed, Series):
        valid |= np.interp(_seconds(local), landed.time_s, landed.values) == 1
    return valid


def _battery(topics: Topics) -> dict[str, Series | str]:
    monitors = []
    for fields in topics["battery_status"]:
        time_s = _seconds(fields)
        voltage_v, current_a = columns(fields, "voltage_v", "current_a").T
        # Old versions have no temperature and no source.
        temperature_c = np.asarray(fields.get("temperature", time_s * np.nan), float)
        is_derived = bool(np.all(fields.get("source", 0) == _FROM_ESCS))
        monitors.append(
            Monitor("battery_status", time_s, voltage_v, current_a, temperature_c, is_derived)
        )
    return main_battery(monitors, "it has no battery topic (battery_status)")


def _extras(topics: Topics) -> dict[str, Series | str]:
    escs = []
    for fields in topics["esc_status"][:1]:
        slots = [key.removesuffix("esc_rpm") for key in fields if key.endswith(".esc_rpm")]
        # By motor number where the log gives it, since any output may drive any motor.
        slots.sort(key=lambda slot: np.max(fields.get(f"{slot}actuator_function", 0)))
        escs = [(_seconds(fields), fields[f"{slot}esc_rpm"].astype(float)) for slot in slots]
    return {
        "rotor_speeds_rad_per_s": rotor_speeds("esc_status", escs),
        "airspeed_mps": _series(topics, "airspeed", "true_airspeed_m_s"),
    }


def _unix_offset_s(topics: Topics) -> float | None:
    for fields in topics["vehicle_gps_position"] + topics["sensor_gps"]:
        for key in fields:
            if key.endswith("time_utc_usec"):
                return offset_to_unix_s(fields[key] / 1e6, _seconds(fields))
    return None
