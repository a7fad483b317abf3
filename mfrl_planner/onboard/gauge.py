"""From what battery drivers report to a charge that a forecast may start from."""

import math
from dataclasses import dataclass, replace
from typing import Literal

Scale = Literal["auto", "fraction", "percent"]

SURELY_PERCENT = 2.0  # a little over 1 may be a full pack's overshoot
UNKNOWN_VOLTAGE_V = 65.535  # MAVLink's
PLAUSIBLE_TEMPERATURE_C = (-60.0, 100.0)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """As the driver sent it."""

    time_s: float
    percentage: float
    present: bool
    voltage_v: float = math.nan
    temperature_c: float = math.nan
    location: str = ""
    frame_id: str = ""


@dataclass(frozen=True)
class Charge:
    soc: float
    temperature_c: float | None = None


@dataclass(frozen=True)
class Unknown:
    reason: str


class Gauge:
    """Follows the emptiest pack on a topic. If any pack's charge is unknown, so is the whole."""

    def __init__(self, timeout_s: float, scale: Scale = "auto", pack: str = "") -> None:
        self._timeout_s, self._scale, self._pack = timeout_s, scale, pack
        self._latest: dict[str, tuple[float, Charge | Unknown]] = {}
        self._packs_in_percent: set[str] = set()

    def update(self, reading: Reading) -> None:
        if self._pack and self._pack not in (reading.location, reading.frame_id):
            return
        name = reading.location or reading.frame_id
        # A blank message, as a driver sends while it starts, does not stand for another pack.
        if "" in self._latest and isinstance(self._latest[""][1], Unknown):
            del self._latest[""]
        self._latest[name] = reading.time_s, self._interpret(name, reading)

    def charge(self, now_s: float) -> Charge | Unknown:
        charges = []
        for name, (time_s, state) in self._latest.items():
            if abs(now_s - time_s) > self._timeout_s:  # either way: a clock can jump back
                state = Unknown(
                    f"the last reading is stale: not within {self._timeout_s:g} s of the clock"
                )
            if isinstance(state, Unknown):
                return replace(state, reason=f"pack {name!r}: {state.reason}") if name else state
            charges.append(state)
        if not charges:
            return Unknown("no battery reading" + (f" from {self._pack!r}" if self._pack else ""))
        return min(charges, key=lambda charge: charge.soc)

    def _interpret(self, name: str, reading: Reading) -> Charge | Unknown:
        percentage = reading.percentage
        if not reading.present:
            return Unknown("the reading's `present` is false")
        measures_voltage = reading.voltage_v > 0 and not math.isclose(
            reading.voltage_v, UNKNOWN_VOLTAGE_V, rel_tol=1e-6
        )
        if not 0 <= percentage <= 100 or (percentage == 0 and not measures_voltage):
            return Unknown(f"percentage is {percentage:g}, which is no measurement")
        # Remembered, or the last 1 % of such a pack would read as a full one.
        if self._scale == "percent" or (self._scale == "auto" and percentage >= SURELY_PERCENT):
            self._packs_in_percent.add(name)
        if name in self._packs_in_percent:
            return Charge(percentage / 100, _measured_c(reading.temperature_c))
        if percentage > 1:
            return Unknown(f"percentage is {percentage:g}, but a full pack is 1")
        return Charge(percentage, _measured_c(reading.temperature_c))


def _measured_c(temperature_c: float) -> float | None:
    """Drivers with no thermometer send NaN, a huge sentinel, or exactly 0."""
    low, high = PLAUSIBLE_TEMPERATURE_C
    return temperature_c if low <= temperature_c <= high and temperature_c != 0 else None
