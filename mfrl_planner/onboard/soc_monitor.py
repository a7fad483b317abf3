"""From what battery drivers report to a charge that a forecast may start from."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from mfrl_planner.battery.cell_count import cell_count_fault
from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.battery.description import Battery
from mfrl_planner.battery.estimator import VOLTAGE_TOLERANCE, Estimator
from mfrl_planner.battery.first_belief import REPORTED_SOC_STD
from mfrl_planner.battery.no_sensor import UNKNOWN_CURRENTS_A, UNKNOWN_VOLTAGE_V
from mfrl_planner.energy.forecast import NORMAL_90
from mfrl_planner.onboard.frozen_readings import FreezeDetector

__all__ = ["BatteryReading", "Charge", "Scale", "SocMonitor", "Unknown"]

Scale = Literal["auto", "fraction", "percent"]

MIN_PERCENT_READING = 2.0  # a little over 1 may be a full pack's overshoot
MAX_C_RATE, RESTING_C_RATE = 200.0, 0.1
PLAUSIBLE_TEMPERATURE_C = (-60.0, 100.0)
MAX_CONFIRMING_SOC = 0.9  # above this, a gauge may be counting down from an assumed full pack
UNCHECKED_SOC_STD = 0.05  # of a percentage that no voltage confirms
MAX_PACKS = 16


@dataclass(frozen=True, kw_only=True)
class BatteryReading:
    """A driver's raw reading. `expected_power_w` is added, to stand in for a missing current."""

    time_s: float
    present: bool | None  # None where a false may only be a field left unset
    percentage: float = math.nan
    voltage_v: float = math.nan
    current_a: float = math.nan
    temperature_c: float = math.nan
    cell_voltages_v: tuple[float, ...] = ()
    gauged: bool = False  # whether a fuel gauge gives the percentage, and not the voltage
    charging: bool = False
    failed: bool = False
    location: str = ""
    frame_id: str = ""
    expected_power_w: float | None = None


@dataclass(frozen=True)
class Unknown:
    """Stands in for an unavailable charge, odometry sample or forecast, and gives the reason."""

    reason: str


class SocMonitor:
    """Follows the emptiest pack on a topic. If any pack's charge is unknown, so is the whole."""

    def __init__(
        self,
        battery: Battery,
        timeout_s: float,
        scale: Scale = "auto",
        pack: str = "",
        voltage_tolerance: float = VOLTAGE_TOLERANCE,
    ) -> None:
        self._battery, self._timeout_s, self._scale, self._pack = battery, timeout_s, scale, pack
        self._packs: dict[str, _PackMonitor] = {}
        self._voltage_tolerance = voltage_tolerance
        warm_up = Estimator(battery)  # loads the compiled filter now, and not in flight
        for time_s in (0.0, 1.0):
            warm_up.update(time_s, battery.cells * battery.cell_open_circuit_v[-1])
        warm_up.charge()

    def update(self, reading: BatteryReading) -> None:
        """Take in a reading, unless it is from another pack than the one that is followed."""
        if self._pack and self._pack not in (reading.location, reading.frame_id):
            return
        name = reading.location or reading.frame_id
        if name not in self._packs:
            if len(self._packs) == MAX_PACKS:
                del self._packs[next(iter(self._packs))]
            self._packs[name] = _PackMonitor(self._battery, self._scale, self._voltage_tolerance)
        self._packs[name].update(reading)

    def charge(self, now_s: float) -> Charge | Unknown:
        """Return the emptiest pack's charge, or `Unknown` if any reading is stale or unusable."""
        charges = []
        for name, pack in self._packs.items():
            # The reading is dropped, so that it cannot seem fresh again after a jump of the clock.
            if abs(now_s - pack.time_s) > self._timeout_s:
                pack.state = Unknown(
                    f"the last reading is stale: not within {self._timeout_s:g} s of the clock"
                )
            if isinstance(state := pack.state, Unknown):
                # A driver that is starting, as MAVROS, has no name yet for the pack that follows.
                if not name and any(one.time_s >= pack.time_s for one in self._named_packs()):
                    continue
                return replace(state, reason=f"pack {name!r}: {state.reason}") if name else state
            charges.append(state)
        if not charges:
            return Unknown("no battery reading" + (f" from {self._pack!r}" if self._pack else ""))
        return min(charges, key=lambda charge: charge.soc)

    def _named_packs(self) -> list["_PackMonitor"]:
        return [pack for name, pack in self._packs.items() if name]


class _PackMonitor:
    def __init__(self, battery: Battery, scale: Scale, voltage_tolerance: float) -> None:
        self.time_s = 0.0
        self.state: Charge | Unknown = Unknown("no battery reading")
        self._battery, self._scale = battery, scale
        self._in_percent = scale == "percent"
        self._sets_present = self._sets_percentage = self._has_read = False
        self._voltage_tolerance = voltage_tolerance
        self._estimator = self._new_estimator()
        self._freezes = FreezeDetector(battery)
        self._last_compared: tuple[Charge, float] | None = None  # an estimate, and the report then

    def update(self, reading: BatteryReading) -> None:
        self.time_s, self.state = reading.time_s, self._interpret(reading)

    def _interpret(self, reading: BatteryReading) -> Charge | Unknown:
        self._sets_present |= reading.present is not None
        if self._sets_present and not reading.present:
            return Unknown("the reading's `present` is false")
        if reading.failed:
            return Unknown("the reading's health says that the pack has failed")
        # ArduPilot reports charging for any negative current, which may be a sensor's offset.
        resting = abs(reading.current_a) < RESTING_C_RATE * self._battery.capacity_ah
        if reading.charging and not resting:
            self._estimator, self._last_compared = self._new_estimator(), None
            return Unknown("the pack is being charged")
        reported, temperature_c = self._reported_soc(reading), _measured_c(reading.temperature_c)
        voltage_v, current_a = _measured_v(reading.voltage_v), self._discharge_a(reading.current_a)
        hint_w = reading.expected_power_w
        hint_w = hint_w if hint_w is not None and 0 <= hint_w < math.inf else None
        self._freezes.update(reading.time_s, voltage_v, current_a, reported, hint_w)
        if voltage_v is None:
            if not reported:  # 0 with no voltage is a field left unset
                return Unknown("neither the voltage nor the percentage is a measurement")
            if self._freezes.percentage_frozen:
                return Unknown("the percentage is frozen: it has not changed under load")
            return self._from_report(reported, temperature_c)
        listed_v = reading.cell_voltages_v
        if fault := cell_count_fault(self._battery, voltage_v, listed_v, self._voltage_tolerance):
            return Unknown(fault)
        if self._freezes.voltage_frozen:
            return Unknown("the voltage is frozen: it has not changed under load")
        if reading.gauged and not self._has_read and reported and reported < MAX_CONFIRMING_SOC:
            self._estimator.start_soc = reported  # if the voltage agrees, its sensor is right
        self._has_read = True
        self._estimator.update(
            reading.time_s,
            voltage_v,
            None if self._freezes.current_frozen else current_a,
            expected_power_w=hint_w,
            temperature_c=temperature_c,
            reported_soc=reported,
        )
        if (cells := self._estimator.cells()) != self._battery.cells:
            return Unknown(
                f"the voltage falls as that of {cells} cells does, "
                f"but the vehicle's pack has {self._battery.cells} cells"
            )
        charge = self._estimator.charge()
        self._sets_percentage |= bool(reported)
        if reported is not None and self._sets_percentage:
            charge = _at_most(charge, reported)
            self._last_compared = charge, reported
        return charge

    def _new_estimator(self) -> Estimator:
        return Estimator(self._battery, voltage_tolerance=self._voltage_tolerance)

    def _discharge_a(self, current_a: float) -> float | None:
        """Sources differ in sign, and an aircraft does not charge in flight: any current drains."""
        plausible = abs(current_a) < MAX_C_RATE * self._battery.capacity_ah
        unknown = not plausible or _is_one_of(current_a, *UNKNOWN_CURRENTS_A)
        return None if unknown else abs(current_a)

    def _reported_soc(self, reading: BatteryReading) -> float | None:
        percentage = reading.percentage
        if not 0 <= percentage <= 100:
            return None
        # The scale is remembered, because the last 1 % would otherwise read as a full pack.
        self._in_percent |= self._scale == "auto" and percentage >= MIN_PERCENT_READING
        if self._in_percent:
            return percentage / 100
        return percentage if percentage <= 1 else None

    def _from_report(self, reported: float, temperature_c: float | None) -> Charge:
        """A report that the voltage has shown to be too high stays corrected without it."""
        if self._last_compared is None:
            pack = pack_of(self._battery, temperature_c)
            return Charge(reported, UNCHECKED_SOC_STD, pack, temperature_c=temperature_c)
        estimate, reported_then = self._last_compared
        assert estimate.pack is not None
        drain = max(3600 * self._battery.capacity_ah / estimate.pack.capacity_as, 1.0)
        soc = min(max(estimate.soc - drain * (reported_then - reported), 0.0), reported)
        soc_std = math.hypot(estimate.soc_std, UNCHECKED_SOC_STD)
        return replace(estimate, soc=soc, soc_std=soc_std, power_w=None, voltage_v=None)


def _at_most(charge: Charge, reported_soc: float) -> Charge:
    """Lower the estimate to the reported charge if that is lower, since only that is safe.

    The lower end of the interval is kept, unless the report comes close to it.
    """
    if reported_soc >= charge.soc:
        return charge
    remaining_std = charge.soc_std - (charge.soc - reported_soc) / NORMAL_90
    soc_std = max(remaining_std, min(charge.soc_std, REPORTED_SOC_STD))
    return replace(charge, soc=reported_soc, soc_std=soc_std)


def _measured_v(voltage_v: float) -> float | None:
    measured = 0 < voltage_v < math.inf and not _is_one_of(voltage_v, UNKNOWN_VOLTAGE_V)
    return voltage_v if measured else None


def _is_one_of(value: float, *sentinels: float) -> bool:
    """A message holds single precision."""
    return any(math.isclose(value, sentinel, rel_tol=1e-6) for sentinel in sentinels)


def _measured_c(temperature_c: float) -> float | None:
    """Drivers with no thermometer send NaN, a huge sentinel, or exactly 0."""
    low, high = PLAUSIBLE_TEMPERATURE_C
    return temperature_c if low <= temperature_c <= high and temperature_c != 0 else None
