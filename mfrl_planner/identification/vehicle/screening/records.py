"""Leaving out the logs whose faults show before any model is fitted."""

import math
from collections.abc import Sequence

import numpy as np

from mfrl_planner.errors import LogError
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.identification.vehicle.messages import FitMessages
from mfrl_planner.logs.prediction import check_payload
from mfrl_planner.vehicle import Vehicle

MIN_LOGS = 3  # with fewer, there is no majority to compare a log with
STUCK_SHARE, STUCK_RATIO = 0.2, 5.0  # of the flight, and over what is usual in the other logs
OTHER_PACK_SHARE = 0.2  # of the voltage; more than lies between a full and a half-empty pack


def usable_logs(
    base: Vehicle, logs: Sequence[LoggedFlight], messages: FitMessages
) -> list[LoggedFlight]:
    """Return the logs that suit the base and each other, and add the rest to `messages.left_out`.

    Raises `LogError` if none is left.
    """
    count, usable = len(base.rotors.layout), []
    for log in logs:
        try:
            check_payload(log.name, log.samples, base)
        except LogError as error:
            messages.left_out.append(str(error))
            continue
        if cause := log.fault or _stuck_sensor(log, logs) or _other_pack(log, logs):
            messages.left_out.append(f"{log.name}: {cause}")
            continue
        if log.rotor_count not in (0, count):
            cause = f"{log.name}: it has {log.rotor_count} rotors, but the base has {count}"
            if not log.measured:
                messages.left_out.append(cause)
                continue
            messages.notes.append(f"{cause}, so their speeds are not used.")
        usable.append(
            log if log.rotor_count == count else log.with_samples(log.samples.with_rotors([]))
        )
    if not usable:
        raise LogError("; ".join(messages.left_out) or "there is no log to fit")
    return usable


def _stuck_sensor(log: LoggedFlight, logs: Sequence[LoggedFlight]) -> str | None:
    """A coarse sensor also keeps its value for long, but it does so in every log."""
    for sensor, share in log.constant_shares.items():
        shares = [it.constant_shares[sensor] for it in logs if sensor in it.constant_shares]
        if len(shares) >= MIN_LOGS and share > max(STUCK_SHARE, STUCK_RATIO * np.median(shares)):
            return f"its {sensor} is stuck at one value for {100 * share:.0f} % of the flight"
    return None


def _other_pack(log: LoggedFlight, logs: Sequence[LoggedFlight]) -> str | None:
    voltages_v = sorted(it.power.highest_v for it in logs if it.measured)
    if not log.measured or len(voltages_v) < MIN_LOGS:
        return None
    usual_v = voltages_v[len(voltages_v) // 2]
    if abs(math.log(log.power.highest_v / usual_v)) < OTHER_PACK_SHARE:
        return None
    return (
        f"its pack reaches {log.power.highest_v:.1f} V, and those of the other logs "
        f"{usual_v:.1f} V; check its aircraft and voltage sensor"
    )
