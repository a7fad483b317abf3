"""A ground station's `.tlog` of MAVLink telemetry, from ArduPilot or PX4."""

from pathlib import Path

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.logs.assemble import offset_to_unix_s
from mfrl_planner.logs.autopilot.shared import (
    Fields,
    columns,
    conclude,
    is_derived_monitor,
    rotor_speeds,
)
from mfrl_planner.logs.autopilot.telemetry_records import (
    Senders,
    read_packets,
    refuse_several_systems,
)
from mfrl_planner.logs.frames import attitude_from_ned_angles, enu_from_ned
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.packs import Monitor, main_battery
from mfrl_planner.logs.series import Series

_TIMED = ("GLOBAL_POSITION_INT", "LOCAL_POSITION_NED", "ATTITUDE", "SYSTEM_TIME")
_ESCS = ("ESC_TELEMETRY_1_TO_4", "ESC_TELEMETRY_5_TO_8", "ESC_TELEMETRY_9_TO_12")
_STATES = ("HEARTBEAT", "EXTENDED_SYS_STATE", "SYS_STATUS", "BATTERY_STATUS", "PARAM_VALUE")
MESSAGES = (*_TIMED, *_ESCS, *_STATES)
_MAX_LINK_DELAY_S = 2.0
_UNKNOWN_MV, _UNKNOWN_CDEG = 65_535, 32_767
_ARMED_BIT, _STANDBY, _ON_GROUND = 128, 3, 1

Messages = dict[str, Fields]


def read_telemetry(name: str) -> FlightLog:
    """Read a `.tlog`. Raise `LogError` if it is damaged, or holds several aircraft's flights."""
    senders, is_cut = read_packets(Path(name), MESSAGES)
    messages = _with_times(_aircraft(senders))
    escs = [
        (messages[kind]["time_s"], rpm)
        for kind in _ESCS
        if kind in messages
        for rpm in messages[kind]["rpm"].T.astype(float)
    ]
    found = _motion(messages) | _battery(messages)
    found["landed"] = _landed(messages)
    found["rotor_speeds_rad_per_s"] = rotor_speeds("ESC_TELEMETRY messages", escs)
    return conclude(name, found, _unix_offset_s(messages), is_cut)


def _aircraft(senders: Senders) -> Messages:
    """Return the aircraft's messages among all senders, preferring the one that was armed."""

    def telemetry_count(messages: Messages) -> int:
        return sum(len(messages[n]["place"]) for n in (*_TIMED[:3], "SYS_STATUS") if n in messages)

    ranked = sorted(senders, key=lambda sender: -telemetry_count(senders[sender]))
    armed = [
        sender
        for sender in ranked
        if senders[sender].keys() & _TIMED[:2]
        and np.any(senders[sender].get("HEARTBEAT", {}).get("base_mode", 0) >= _ARMED_BIT)
    ]
    refuse_several_systems({system for system, _ in armed}, "flights")
    return senders[(armed or ranked)[0]]


def _with_times(messages: Messages) -> Messages:
    """Add `time_s` from the aircraft's clock, free of link jitter and continuous over reboots."""
    timed = [
        columns(messages[n], "place", "arrival_s", "time_boot_ms") for n in _TIMED if n in messages
    ]
    if not timed:
        return {name: {**f, "time_s": f["arrival_s"]} for name, f in messages.items()}
    ticks = np.concatenate(timed)
    place, arrival_s, boot_ms = ticks[np.argsort(ticks[:, 0])].T
    own_s, waited_s = np.diff(boot_ms) / 1e3, np.diff(arrival_s)
    # A ground station's clock jumps too, when it is set.
    trusted = (np.abs(own_s - waited_s) < _MAX_LINK_DELAY_S) | ((own_s >= 0) & (own_s < 1))
    clock_s = np.append(0, np.cumsum(np.where(trusted, own_s, waited_s.clip(0))))
    result: Messages = {}
    for name, fields in messages.items():
        tick = (np.searchsorted(place, fields["place"], side="right") - 1).clip(0)
        time_s = clock_s[tick] + fields["arrival_s"] - arrival_s[tick]
        next_s = np.append(clock_s[1:], np.inf)[tick].clip(clock_s[tick])
        result[name] = {**fields, "time_s": np.minimum(time_s, next_s)}
    return result


def _motion(messages: Messages) -> dict[str, Series | str]:
    found: dict[str, Series | str] = dict.fromkeys(
        ("position_m", "velocity_mps"), "it has no GLOBAL_POSITION_INT or LOCAL_POSITION_NED"
    )
    on_globe, local = messages.get("GLOBAL_POSITION_INT"), messages.get("LOCAL_POSITION_NED")
    if on_globe and on_globe["lat"].any():
        found |= _global_motion(on_globe)
    elif local:
        for field, names in (("position_m", ("x", "y", "z")), ("velocity_mps", ("vx", "vy", "vz"))):
            enu = enu_from_ned(columns(local, *names))
            found[field] = Series("LOCAL_POSITION_NED", local["time_s"], enu)
    found["attitude_xyzw"] = "it has no ATTITUDE messages"
    if angles := messages.get("ATTITUDE"):
        attitude = attitude_from_ned_angles(columns(angles, "roll", "pitch", "yaw"))
        found["attitude_xyzw"] = Series("ATTITUDE", angles["time_s"], attitude)
    return found


def _global_motion(fields: Fields) -> dict[str, Series]:
    from pymap3d import geodetic2enu

    time_s, height_m = fields["time_s"], fields["relative_alt"] / 1e3
    latitude, longitude = columns(fields, "lat", "lon").T / 1e7
    fixed = np.flatnonzero(latitude)
    # Samples before the first GPS fix take the position of that fix.
    latest = fixed[(np.searchsorted(fixed, np.arange(len(time_s)), side="right") - 1).clip(0)]
    latitude, longitude = latitude[latest].clip(-90, 90), longitude[latest]
    east_m, north_m, _ = geodetic2enu(latitude, longitude, 0.0, latitude[0], longitude[0], 0.0)
    velocity_mps = enu_from_ned(columns(fields, "vx", "vy", "vz") / 100)
    # Copter 3.3 and earlier send vz positive up, against the definition.
    if np.diff(height_m).clip(-1, 1) @ velocity_mps[1:, 2] < 0:
        velocity_mps[:, 2] *= -1
    source = "GLOBAL_POSITION_INT"
    return {
        "position_m": Series(source, time_s, np.column_stack([east_m, north_m, height_m])),
        "velocity_mps": Series(source, time_s, velocity_mps),
    }


def _landed(messages: Messages) -> Series | str:
    if (state := messages.get("EXTENDED_SYS_STATE")) and state["landed_state"].all():
        landed = state["landed_state"] == _ON_GROUND
        if "HEARTBEAT" not in messages or len(landed) > len(messages["HEARTBEAT"]["place"]) / 2:
            return Series("EXTENDED_SYS_STATE", state["time_s"], landed.astype(float))
    if not (beats := messages.get("HEARTBEAT")):
        return "it has no HEARTBEAT messages"
    landed = (beats["base_mode"] < _ARMED_BIT) | (beats["system_status"] == _STANDBY)
    return Series("HEARTBEAT", beats["time_s"], landed.astype(float))


def _battery(messages: Messages) -> dict[str, Series | str]:
    """BATTERY_STATUS has every pack. SYS_STATUS has only the first, but may be all that is sent."""
    packs, status = _packs(messages), messages.get("SYS_STATUS")
    found = main_battery(packs, "it has no battery messages (SYS_STATUS or BATTERY_STATUS)")
    if status is None:
        return found
    voltage, time_s = found["voltage_v"], status["time_s"]
    if isinstance(voltage, Series) and len(voltage.time_s) >= len(time_s) / (4 * len(packs)):
        return found
    voltage_v = _known(status["voltage_battery"], _UNKNOWN_MV) / 1e3
    current_a = _amperes(status)
    return main_battery([Monitor("SYS_STATUS", time_s, voltage_v, current_a, time_s * np.nan)], "")


def _packs(messages: Messages) -> list[Monitor]:
    if not (fields := messages.get("BATTERY_STATUS")):
        return []
    sent = messages.get("PARAM_VALUE", {})
    parameters = dict(zip(sent.get("param_id", []), sent.get("param_value", []), strict=True))
    cells_mv = _known(np.hstack([fields["voltages"], fields["voltages_ext"]]), _UNKNOWN_MV)
    table = np.column_stack(
        [
            fields["time_s"],
            np.nansum(cells_mv, axis=1) / 1e3,
            _amperes(fields),
            _known(fields["temperature"], _UNKNOWN_CDEG) / 100,
        ]
    )
    return [
        Monitor("BATTERY_STATUS", *table[fields["id"] == pack].T)._replace(
            is_derived=is_derived_monitor(parameters, int(pack))
        )
        for pack in np.unique(fields["id"])
    ]


def _amperes(fields: Fields) -> Floats:
    """Return the current in amperes, and -1 where it is unknown."""
    return np.where(fields["current_battery"] == -1, -1.0, fields["current_battery"] / 100)


def _known(values: Floats, unknown: int) -> Floats:
    return np.where(values == unknown, np.nan, values)


def _unix_offset_s(messages: Messages) -> float | None:
    """From the aircraft's GPS, or failing that from the ground station's clock."""
    if clock := messages.get("SYSTEM_TIME"):
        offset_s = offset_to_unix_s(clock["time_unix_usec"] / 1e6, clock["time_s"])
        if offset_s is not None:
            return offset_s
    fields = next(iter(messages.values()))
    return offset_to_unix_s(fields["arrival_s"], fields["time_s"])
