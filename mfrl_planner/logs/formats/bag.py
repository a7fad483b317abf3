"""A ROS 2 bag's nav_msgs/Odometry and sensor_msgs/BatteryState."""

from array import array
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.no_sensor import UNKNOWN_CURRENTS_A, UNKNOWN_VOLTAGE_V
from mfrl_planner.errors import LogError
from mfrl_planner.logs.assemble import MAX_SAMPLES, assemble, offset_to_unix_s
from mfrl_planner.logs.formats.library import parsing
from mfrl_planner.logs.frames import attitude_from_ned_frd, enu_from_ned, world_from_body
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.packs import Monitor, is_copy, main_battery
from mfrl_planner.logs.series import Series
from mfrl_planner.mission.text import listed

ODOMETRY, BATTERY = "nav_msgs/msg/Odometry", "sensor_msgs/msg/BatteryState"
# Endings of the usual topics, best first: this package's, MAVROS's and ArduPilot's.
_USUAL = {
    ODOMETRY: ("/local_position/odom", "/odometry/filtered", "/odom", "/odometry"),
    BATTERY: ("/battery_state", "/battery"),
}
_NOT_MEASURED = ("estimate", "setpoint", "reference", "desired", "target", "goal")
_MAX_SOURCES = 32
_CHARGING = 1
_SAME_CLOCK_S = 2.0


class _Topic(NamedTuple):
    """Rows begin with the time of arrival and the stamp, and are kept by their frame or pack.

    Where there are none, `name` says why.
    """

    name: str
    rows: dict[str, Floats]


def read_bag(name: str) -> FlightLog:
    """Read a bag's folder, `.db3` or `.mcap`. Raise `LogError` if it is damaged or has no data."""
    from rosbags.rosbag2 import Reader

    path = Path(name)
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise LogError(
            "it is a folder with no metadata.yaml, so not a whole ROS 2 bag; name the logs in it, "
            "or if a recording was truncated, run `ros2 bag reindex`"
        )
    with parsing("a ROS 2 bag"), Reader(path) as bag:
        odometry, battery = _read_topic(bag, ODOMETRY), _read_topic(bag, BATTERY)
    if not (leading := odometry.rows or battery.rows):
        raise LogError(f"{odometry.name}; {battery.name}")
    frame, clock = max(leading.items(), key=lambda entry: len(entry[1]))
    clock[:, 1] = clock[:, 1] if _stamps_run(clock) else clock[:, 0]
    found: dict[str, Series | str] = dict.fromkeys(
        ("position_m", "velocity_mps", "attitude_xyzw"), odometry.name
    )
    if odometry.rows:
        found |= _motion(odometry.name, clock, is_ned="ned" in frame.lower().split("_"))
    monitors = {pack: _monitor(battery.name, rows, clock) for pack, rows in battery.rows.items()}
    found |= main_battery(_without_copies(monitors), battery.name)
    return assemble(name, found, unix_offset_s=offset_to_unix_s(clock[:, 0], clock[:, 1]))


@cache
def _types() -> Any:
    """The two messages are the same in every distribution since Foxy."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)


def _read_topic(bag: Any, kind: str) -> _Topic:
    candidates = [link for link in bag.connections if link.msgtype == kind and link.msgcount]
    if not candidates:
        return _Topic(
            f"it has no {'battery' if kind == BATTERY else 'odometry'} topic ({kind})", {}
        )
    topic, *rivals = best = _best_topics({link.topic for link in candidates}, _USUAL[kind])
    if rivals:
        why = f"{listed(best)} may be of different aircraft; keep one with `ros2 bag convert`"
        return _Topic(why, {})
    links = [link for link in candidates if link.topic == topic]
    if sum(link.msgcount for link in links) > MAX_SAMPLES:
        raise LogError(f"{topic} is past the limit of {MAX_SAMPLES:,} messages")
    numbers: dict[str, array[float]] = defaultdict(lambda: array("d"))
    row: tuple[float, ...] = ()
    for _, arrival_ns, raw in bag.messages(links):
        message = _types().deserialize_cdr(raw, kind)
        stamp = message.header.stamp
        values = _odometry_row(message) if kind == ODOMETRY else _battery_row(message)
        row = (arrival_ns / 1e9, stamp.sec + stamp.nanosec / 1e9, *values)
        numbers[getattr(message, "location", "") or message.header.frame_id].extend(row)
    rows = {key: np.array(flat).reshape(-1, len(row)) for key, flat in numbers.items()}
    if len(rows) > _MAX_SOURCES:
        return _Topic(f"{topic} names over {_MAX_SOURCES} frames or packs", {})
    return _Topic(topic if rows else f"it is truncated: the messages of {topic} are gone", rows)


def _best_topics(topics: set[str], usual: tuple[str, ...]) -> list[str]:
    def rank(topic: str) -> tuple[bool, int, int]:
        place = next((n for n, end in enumerate(usual) if f"/{topic}".endswith(end)), len(usual))
        return any(word in topic for word in _NOT_MEASURED), place, topic.count("/")

    best = min(map(rank, topics))
    return sorted(topic for topic in topics if rank(topic) == best)


def _odometry_row(message: Any) -> tuple[float, ...]:
    p, q, v = message.pose.pose.position, message.pose.pose.orientation, message.twist.twist.linear
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w, v.x, v.y, v.z


def _battery_row(message: Any) -> tuple[float, ...]:
    return message.voltage, message.current, message.temperature, message.power_supply_status


def _stamps_run(rows: Floats) -> bool:
    """Whether the stamps are set, and never jump back as a restarted simulator's do."""
    steps_s = np.diff(rows[:, 1])
    return len(steps_s) > 0 and (steps_s > 0).mean() > 0.5 and steps_s.min() > -_SAME_CLOCK_S


def _motion(topic: str, rows: Floats, is_ned: bool) -> dict[str, Series | str]:
    time_s, position_m, attitude, twist_mps = rows[:, 1], rows[:, 2:5], rows[:, 5:9], rows[:, 9:]
    velocity_mps = world_from_body(attitude, twist_mps)

    def miss_m(candidate_mps: Floats) -> float:
        steps_m = (candidate_mps[1:] + candidate_mps[:-1]) / 2 * np.diff(time_s)[:, None]
        misses_m = np.linalg.norm(np.diff(position_m, axis=0) - steps_m, axis=1)
        return float(np.nansum(misses_m.clip(max=1)))

    # The definition puts the twist in the body frame, but some publishers give the world's.
    if position_m.any() and miss_m(twist_mps) < 0.8 * miss_m(velocity_mps):
        velocity_mps = twist_mps
    if is_ned:
        position_m, velocity_mps = enu_from_ned(position_m), enu_from_ned(velocity_mps)
        attitude = attitude_from_ned_frd(attitude[:, [3, 0, 1, 2]])
    return {
        "position_m": Series(topic, time_s, position_m)
        if position_m.any()
        else f"{topic} has none",
        "attitude_xyzw": Series(topic, time_s, attitude),
        "velocity_mps": (
            Series(topic, time_s, velocity_mps) if twist_mps.any() else f"{topic} has no twist"
        ),
    }


def _without_copies(monitors: dict[str, Monitor]) -> list[Monitor]:
    """MAVROS names its packs id0, id1 and so on, and may repeat the first without a name."""
    named = [monitor for pack, monitor in monitors.items() if pack.startswith("id")]
    return [
        monitor
        for pack, monitor in monitors.items()
        if pack.startswith("id") or not any(is_copy(monitor, original) for original in named)
    ]


def _monitor(topic: str, rows: Floats, clock: Floats) -> Monitor:
    arrival_s, stamp_s, voltage_v, current_a, temperature_c, status = rows.T
    time_s = arrival_s + np.interp(arrival_s, clock[:, 0], clock[:, 1] - clock[:, 0])
    if _stamps_run(rows) and np.median(np.abs(stamp_s - time_s)) < _SAME_CLOCK_S:
        time_s = stamp_s
    voltage_v = np.where(voltage_v == np.float32(UNKNOWN_VOLTAGE_V), np.nan, voltage_v)
    # Discharge is negative by definition, but Gazebo and PX4's bridges send it positive.
    known = np.isfinite(voltage_v + current_a)
    is_flipped = (
        current_a[known].sum() > 0.1 * known.sum()
        and not (status == _CHARGING).all()
        and voltage_v[known][-1] <= voltage_v[known][0]
    )
    monitor = Monitor(
        topic, time_s, voltage_v, current_a if is_flipped else -current_a, temperature_c
    )
    sent_a = current_a[np.isfinite(current_a)]
    unmeasured = np.isclose(sent_a[:, None], UNKNOWN_CURRENTS_A, rtol=1e-6).any(axis=1)
    # A charger may really hold 1 A.
    if len(sent_a) and unmeasured.all() and not (status == _CHARGING).all():
        reason = f"{topic} has no current sensor: it reports {sent_a[-1]:+g} A throughout"
        return monitor._replace(no_current_because=reason)
    return monitor
