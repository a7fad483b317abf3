"""Battery values that keep coming with fresh stamps, but have stopped following the pack.

A value that repeats proves nothing: a coarse sensor at rest repeats for minutes. It is frozen only
once the load must have moved it by more than the sensor's resolution.
"""

import math

import numpy as np

from mfrl_planner.battery.description import Battery

MIN_HELD_S = 10.0  # a driver may repeat a slow sensor's value
MAX_STEP_S = 5.0  # the load during a longer gap is not known
MISSED_STEPS = 2.0  # of the sensor's resolution
COARSEST_VOLTAGE_V, COARSEST_SOC = 0.1, 0.05  # assumed until a finer step is seen
MIN_DRAWN_SOC, MAX_DRAWN_SOC = 0.005, 0.12
FLYING_C_RATE = 0.5  # a lower current may be the sensor's offset, or come from a bench supply
STUCK_CURRENT_RATIO, STUCK_CURRENT_VOLTAGE_SHARE = 2.0, 0.01


class _HeldValue:
    """One field's last value, and the time and the charge that have passed since it changed."""

    def __init__(self, coarsest: float) -> None:
        self.value, self.resolution = math.nan, coarsest
        self.held_s = self.drawn_soc = 0.0

    def update(self, value: float | None, step_s: float) -> bool:
        """Whether it is a new value. A missing one changes nothing."""
        if value is None:
            return False
        if value == self.value:
            self.held_s += step_s
            return False
        if (change := abs(value - self.value)) < self.resolution:
            self.resolution = change
        self.value, self.held_s, self.drawn_soc = value, 0.0, 0.0
        return True

    def is_overdue(self, change_per_soc: float) -> bool:
        visible_soc = MISSED_STEPS * self.resolution / change_per_soc
        limit_soc = min(max(visible_soc, MIN_DRAWN_SOC), MAX_DRAWN_SOC)
        return self.held_s >= MIN_HELD_S and self.drawn_soc > limit_soc


class FreezeDetector:
    """Watches one pack. Each flag stays set until that value changes."""

    def __init__(self, battery: Battery) -> None:
        self.voltage_frozen = self.current_frozen = self.percentage_frozen = False
        self._capacity_ah = battery.capacity_ah
        open_v = battery.cells * np.array(battery.cell_open_circuit_v)
        self._full_v = float(open_v[-1])
        self._min_v_per_soc = float((np.diff(open_v) / np.diff(battery.soc_points)).min())
        self._min_ohm = battery.cells * min(battery.cell_resistance_ohm)
        self._voltage, self._current = _HeldValue(COARSEST_VOLTAGE_V), _HeldValue(0.0)
        self._percentage = _HeldValue(COARSEST_SOC)
        self._time_s = -math.inf
        # Each as it was when the other last changed.
        self._earlier_load_a, self._earlier_voltage_v = 0.0, math.nan
        self._load_changed_s = 0.0

    def update(
        self,
        time_s: float,
        voltage_v: float | None,
        current_a: float | None,
        reported_soc: float | None,
        expected_power_w: float | None,
    ) -> None:
        """Take in one reading. None is an unmeasured value, and discharge current is positive."""
        step_s, self._time_s = time_s - self._time_s, time_s
        step_s = step_s if 0 <= step_s <= MAX_STEP_S else 0.0
        expected_a = (expected_power_w or 0.0) / (voltage_v or self._full_v)
        self._watch_current(current_a, voltage_v, expected_a, step_s)
        load_a = current_a or 0.0
        if load_a < FLYING_C_RATE * self._capacity_ah:
            # A current that still changes is believed: the motors may not have started.
            is_live = current_a is not None and self._current.held_s < MIN_HELD_S
            load_a = 0.0 if is_live else expected_a
        drawn_soc = load_a * step_s / (3600 * self._capacity_ah)
        self._voltage.drawn_soc += drawn_soc
        self._percentage.drawn_soc += drawn_soc
        self._watch_voltage(voltage_v, load_a, step_s)
        self._percentage.update(reported_soc, step_s)
        self.percentage_frozen = self._percentage.is_overdue(1.0)

    def _watch_current(
        self, current_a: float | None, voltage_v: float | None, expected_a: float, step_s: float
    ) -> None:
        """It is frozen if both the expected load and the voltage say that it has changed."""
        if self._current.update(current_a, step_s):
            self.current_frozen, self._earlier_voltage_v = False, voltage_v or math.nan
        elif current_a is not None and voltage_v is not None:
            moved = abs(voltage_v / self._earlier_voltage_v - 1) > STUCK_CURRENT_VOLTAGE_SHARE
            too_low = expected_a > STUCK_CURRENT_RATIO * current_a
            self.current_frozen |= moved and too_low and self._current.held_s >= MIN_HELD_S

    def _watch_voltage(self, voltage_v: float | None, load_a: float, step_s: float) -> None:
        """It must fall as charge is drawn, and follow a change of load."""
        voltage = self._voltage
        if voltage.update(voltage_v, step_s):
            self.voltage_frozen, self._earlier_load_a, self._load_changed_s = False, load_a, 0.0
            return
        sag_v = (load_a - self._earlier_load_a) * self._min_ohm
        unfollowed = load_a > 2 * self._earlier_load_a and sag_v > MISSED_STEPS * voltage.resolution
        self._load_changed_s = self._load_changed_s + step_s if unfollowed else 0.0
        self.voltage_frozen |= voltage.is_overdue(self._min_v_per_soc)
        self.voltage_frozen |= self._load_changed_s >= MIN_HELD_S
