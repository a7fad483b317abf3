"""ArduPilot's onboard log, with the message names of Copter 3.2 to 4.x."""

from pathlib import Path

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.logs.assemble import offset_to_unix_s
from mfrl_planner.logs.autopilot.dataflash_records import read_records
from mfrl_planner.logs.autopilot.shared import (
    Fields,
    columns,
    conclude,
    is_derived_monitor,
    rotor_speeds,
)
from mfrl_planner.logs.formats.library import parsing
from mfrl_planner.logs.frames import attitude_from_ned_angles, enu_from_ned
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.packs import Monitor, main_battery
from mfrl_planner.logs.series import Series

# By AHRS_EKF_TYPE, since a log may hold a filter that ran without flying the aircraft.
_FILTERS = {3: "XKF1", 2: "NKF1", 1: "EKF1"}
# Before messages had an instance field, each instance had a name.
_BATTERIES = {"BAT": 0, "CURR": 0, "CUR2": 1} | {f"BAT{n + 1}": n for n in range(1, 9)}
_ESCS = {"ESC": 0} | {f"ESC{n + 1}": n for n in range(8)}
MESSAGES = {*_FILTERS.values(), *_BATTERIES, *_ESCS, "ATT", "GPS", "EV", "PARM", "ARSP"}
_INSTANCE_FIELDS = ("Instance", "Inst", "I", "C")
_ARMED, _DISARMED, _LAND_COMPLETE, _NOT_LANDED = 10, 11, 18, 28
_GPS_EPOCH_UNIX_S = 315_964_800 - 18  # less the leap seconds since 1980
_WEEK_S = 7 * 86_400
_3D_FIX = 3

Messages = dict[str, Fields]


def read_dataflash(name: str) -> FlightLog:
    """Read an ArduPilot `.bin`. Raise `LogError` if it is damaged or holds no usable data."""
    messages, is_cut = read_records(Path(name), MESSAGES)
    with parsing("an ArduPilot log"):
        parameters = last_parameters(messages)
        messages = {name: m for name, m in messages.items() if m.keys() & {"TimeUS", "TimeMS"}}
        found = _motion(messages, parameters) | _battery(messages, parameters) | _extras(messages)
        unix_offset_s = _unix_offset_s(messages)
    return conclude(name, found, unix_offset_s, is_cut)


def _seconds(fields: Fields) -> Floats:
    if "TimeUS" in fields:
        return fields["TimeUS"] / 1e6
    # In an old GPS message, TimeMS is the time of the week and T the time since boot.
    return fields["T" if "Week" in fields else "TimeMS"] / 1e3


def _instances(messages: Messages, first_instances: dict[str, int]) -> dict[int, Fields]:
    instances = {}
    for name in filter(messages.__contains__, first_instances):
        fields = messages[name]
        key = next((key for key in _INSTANCE_FIELDS if key in fields), None)
        numbers = fields[key] if key else np.full(len(_seconds(fields)), first_instances[name])
        for number in np.unique(numbers)[:32]:
            instances[int(number)] = {k: values[numbers == number] for k, values in fields.items()}
    return dict(sorted(instances.items()))


def _first(messages: Messages, name: str) -> Fields | None:
    return next(iter(_instances(messages, {name: 0}).values()), None)


def last_parameters(messages: Messages) -> dict[str, float]:
    """The value that each parameter had when the log ended."""
    if "PARM" not in messages:
        return {}
    names = (name.decode("ascii", "replace") for name in messages["PARM"]["Name"].tolist())
    return dict(zip(names, messages["PARM"]["Value"].tolist(), strict=True))


def _motion(messages: Messages, parameters: dict[str, float]) -> dict[str, Series | str]:
    found: dict[str, Series | str] = dict.fromkeys(
        ("position_m", "velocity_mps"), "it has no EKF messages (XKF1, NKF1 or EKF1) and no GPS fix"
    )
    in_use = parameters.get("AHRS_EKF_TYPE")
    names = [_FILTERS[kind] for kind in sorted(_FILTERS, key=lambda kind: kind != in_use)]
    name = next((name for name in names if name in messages), "")
    if ekf := _first(messages, name):
        for field, prefix in (("position_m", "P"), ("velocity_mps", "V")):
            ned = columns(ekf, *(prefix + axis for axis in "NED"))
            found[field] = Series(name, _seconds(ekf), enu_from_ned(ned))
    elif gps := _first(messages, "GPS"):
        speed_mps = np.where(gps["Status"] >= _3D_FIX, gps["Spd"], np.nan)
        course = np.radians(gps["GCrs"])
        enu = np.column_stack([speed_mps * np.sin(course), speed_mps * np.cos(course), -gps["VZ"]])
        found["velocity_mps"] = Series("GPS with a fix", _seconds(gps), enu)
    found["attitude_xyzw"] = "it has no ATT messages"
    if angles := messages.get("ATT") or ekf:
        attitude = attitude_from_ned_angles(np.radians(columns(angles, "Roll", "Pitch", "Yaw")))
        found["attitude_xyzw"] = Series("ATT", _seconds(angles), attitude)
    return found | {"landed": _landed(messages.get("EV", {}))}


def _landed(events: Fields) -> Series | str:
    if not events or _NOT_LANDED not in events["Id"]:
        return "it has no timed take-off event"
    kept = np.isin(events["Id"], (_ARMED, _DISARMED, _LAND_COMPLETE, _NOT_LANDED))
    time_s, ids = _seconds(events)[kept], events["Id"][kept]
    # Events mark changes, so the first tells what went before it.
    landed = np.append(ids[0] != _LAND_COMPLETE, ids != _NOT_LANDED)
    return Series("EV", np.append(time_s[0] - 1, time_s), landed.astype(float))


def _battery(messages: Messages, parameters: dict[str, float]) -> dict[str, Series | str]:
    monitors = []
    for instance, fields in _instances(messages, _BATTERIES).items():
        time_s = _seconds(fields)
        # Old versions log centivolts and centiamperes, and declare no scale.
        scale = 0.01 if "Vcc" in fields else 1.0
        monitors.append(
            Monitor(
                "its battery messages",
                time_s,
                fields["Volt"] * scale,
                fields["Curr"] * scale,
                fields.get("Temp", time_s * np.nan),
                is_derived_monitor(parameters, instance),
            )
        )
    return main_battery(monitors, "it has no battery messages (BAT or CURR)")


def _extras(messages: Messages) -> dict[str, Series | str]:
    # Before CTot was added, RPM had no fixed scale.
    reports = [e for e in _instances(messages, _ESCS).values() if e.keys() & {"Instance", "CTot"}]
    escs = [(_seconds(esc), esc["RPM"]) for esc in reports]
    pitot = _first(messages, "ARSP")
    return {
        "rotor_speeds_rad_per_s": rotor_speeds("ESC messages", escs),
        "airspeed_mps": (
            Series("ARSP", _seconds(pitot), pitot["Airspeed"])
            if pitot
            else "it has no ARSP messages"
        ),
    }


def _unix_offset_s(messages: Messages) -> float | None:
    if not (gps := _first(messages, "GPS")):
        return None
    week, ms = columns(gps, *(("GWk", "GMS") if "GWk" in gps else ("Week", "TimeMS"))).T
    return offset_to_unix_s(_GPS_EPOCH_UNIX_S + week * _WEEK_S + ms / 1e3, _seconds(gps))
