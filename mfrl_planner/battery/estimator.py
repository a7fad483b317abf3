"""Charge, capacity and resistance of one pack, from its voltage and whatever shows its load."""

import math

import numpy as np

from mfrl_planner.battery import kalman
from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.battery.filter_bank import (
    FilterBank,
    advance_bank,
    correct_bank,
    covering_std,
    median_row,
)
from mfrl_planner.battery.first_belief import first_belief, first_log_weights, weigh_report
from mfrl_planner.battery.kalman import (
    CREEP,
    DRAIN,
    SAG,
    SLOW_V,
    SOC,
    UNSEEN,
    Belief,
)
from mfrl_planner.errors import OptionError
from mfrl_planner.vehicle.description import Battery

VOLTAGE_TOLERANCE, MAX_VOLTAGE_TOLERANCE = 0.03, 0.1  # the default is an uncalibrated divider's
VOLTAGE_GAIN_STEP = 0.005  # about twice the error of the open-circuit table
NOMINAL_GAIN_ODDS = 50.0  # against each other gain, for the estimate and not for its interval
WRONG_CELLS_LOG_WEIGHT = -6.0
START_SOC_STD = 0.015
TABLE_SOC_STD = 0.01  # of where the table puts the knee, which no voltage can show
SURPRISE, START_SURPRISE = 6.0, 3.0  # standard deviations
MISSED_STEP_DOUBT = 0.25  # shrinks both, so that a cold pack then reads as an emptier one
HINT_RELATIVE_STD, HINT_TIME_S = 0.15, 5.0  # the part of a hint's error that comes and goes
BLIND_C_RATE = 10.0  # how far an unmeasured load may move between readings, in capacities an hour
MAX_GAP_S = 30.0  # after it, this may be another pack
MAX_SURPRISES, MAX_SURPRISED_S = 3, 0.5


class Estimator:
    """Feed it readings in order of time, at 1 Hz or more. Current is positive in discharge."""

    def __init__(
        self,
        battery: Battery,
        start_soc: float | None = None,
        voltage_tolerance: float = VOLTAGE_TOLERANCE,
    ) -> None:
        """`start_soc` is the charge at the first reading, unless that reading rules it out.

        `voltage_tolerance` is the largest relative error of the voltage sensor's gain.
        """
        if not 0 <= voltage_tolerance <= MAX_VOLTAGE_TOLERANCE:
            raise OptionError(
                f"the voltage tolerance is {voltage_tolerance:g}, "
                f"but must be from 0 to {MAX_VOLTAGE_TOLERANCE:g}"
            )
        steps = math.ceil(voltage_tolerance / VOLTAGE_GAIN_STEP)
        gains = 1 + voltage_tolerance * np.arange(-steps, steps + 1) / max(steps, 1)
        # Fewer cells than declared read as an emptier pack, which is safe. More need filters.
        more_cells = 1 + np.arange(1, 2 + battery.cells // 6) / battery.cells
        self._scales = np.concatenate([gains, more_cells])
        self._gain_priors = np.where(gains == 1, NOMINAL_GAIN_ODDS, 1.0)
        self.start_soc = start_soc  # None from then on, if it did
        self._battery, self._pack = battery, pack_of(battery)
        self._temperature_c: float | None = None
        self._bank: FilterBank | None = None
        self._time_s = self._explained_s = self._given_a = self._voltage_v = self._smooth_v = 0.0
        self._power_w: float | None = None
        self._surprises = 0

    def update(
        self,
        time_s: float,
        voltage_v: float,
        current_a: float | None = None,
        *,
        expected_power_w: float | None = None,
        temperature_c: float | None = None,
        reported_soc: float | None = None,
    ) -> None:
        """`expected_power_w` stands in for a missing current. `reported_soc` is only a prior."""
        if temperature_c is not None and temperature_c != self._temperature_c:
            self._temperature_c, self._pack = temperature_c, pack_of(self._battery, temperature_c)
        step_s = max(float(time_s - self._time_s), 0.0)  # a clock can jump back
        # Smoothed, or each dip of the voltage would come with a rise of the hinted current.
        kept = math.exp(-step_s / HINT_TIME_S) if self._bank else 0.0
        self._smooth_v = kept * self._smooth_v + (1 - kept) * (self._voltage_v or voltage_v)
        given_a = float(
            (expected_power_w or 0.0) / self._smooth_v if current_a is None else current_a
        )
        bank, explained = self._bank, False
        if bank is not None and step_s <= MAX_GAP_S:
            advance_bank(bank, self._pack, (given_a + self._given_a) / 2, step_s)
            self._loosen_load(bank.beliefs, current_a, expected_power_w, given_a, step_s)
            change_a = given_a - self._given_a
            explained = correct_bank(
                bank, self._pack, float(voltage_v), given_a, change_a, step_s, SURPRISE
            )
            self._surprises += 1
            # One wild reading is a glitch. A run of them is another pack.
            lasting = abs(time_s - self._explained_s) >= MAX_SURPRISED_S
            lost = not explained and self._surprises >= MAX_SURPRISES and lasting
        else:
            lost = True
        if lost:
            # Without a current sensor, only the step at take-off can show the resistance.
            missed_step = current_a is None and given_a > self._battery.capacity_ah
            doubt = MISSED_STEP_DOUBT if missed_step else 1.0
            self._bank = self._first_bank(float(voltage_v), given_a, reported_soc, doubt)
        if lost or explained:
            self._surprises, self._explained_s = 0, time_s
        self._time_s, self._given_a, self._voltage_v = time_s, given_a, voltage_v
        self._power_w = None if current_a is None else voltage_v * current_a

    def soc(self) -> tuple[float, float]:
        """The charge and its standard deviation, which covers every credible voltage gain."""
        bank, row = self._central()
        soc = float(bank.beliefs.mean[row, SOC])
        std = covering_std(bank, len(self._gain_priors), SOC, soc)
        return min(max(soc, 0.0), 1.0), math.hypot(std, TABLE_SOC_STD)

    def charge(self) -> Charge:
        """The pack is in terms of the given current, so it absorbs that current's error."""
        (soc, soc_std), (bank, row) = self.soc(), self._central()
        mean, scale = bank.beliefs.mean[row].tolist(), float(bank.voltage_scales[row])
        pack = self._pack._replace(
            resistance_ohm=max(mean[SAG] + mean[CREEP], 0.1) * self._pack.resistance_ohm,
            rc_resistance_ohm=mean[SAG] * self._pack.rc_resistance_ohm,
            capacity_as=self._pack.capacity_as / mean[DRAIN],
            slow_resistance_ohm=mean[SAG] * self._pack.slow_resistance_ohm,
            slow_start_v=mean[SAG] * float(bank.beliefs.lagged[row, SLOW_V]),
        )
        drain_std = covering_std(bank, len(self._gain_priors), DRAIN, mean[DRAIN])
        return Charge(
            soc=soc,
            soc_std=soc_std,
            pack=pack,
            capacity_relative_std=drain_std / mean[DRAIN],
            power_w=None if self._power_w is None else self._power_w / scale,
            voltage_v=self._voltage_v,
            temperature_c=self._temperature_c,
        )

    def cells(self) -> int:
        """The declared count, unless the discharge so far is clearly that of a larger one."""
        bank, _ = self._central()
        if bank.log_weights[: len(self._gain_priors)].max() > WRONG_CELLS_LOG_WEIGHT:
            return self._battery.cells
        return round(self._battery.cells * float(bank.voltage_scales[bank.log_weights.argmax()]))

    def _central(self) -> tuple[FilterBank, int]:
        if self._bank is None:
            raise ValueError("the estimator has had no reading")
        # A cold cell that sags early looks like a fuller one behind a sensor that reads low.
        # So the estimate never rests on a gain under 1, though its interval covers those.
        nominal_row = len(self._gain_priors) // 2
        return self._bank, max(median_row(self._bank.log_weights, self._gain_priors), nominal_row)

    def _loosen_load(
        self,
        beliefs: Belief,
        current_a: float | None,
        expected_power_w: float | None,
        given_a: float,
        step_s: float,
    ) -> None:
        """With neither a current nor a hint, the load is whatever explains the sag."""
        kept, fresh_a = 0.0, 0.0
        if current_a is None and expected_power_w is None:
            beliefs.mean[:, UNSEEN] += self._given_a
            kept, fresh_a = 1.0, BLIND_C_RATE * self._battery.capacity_ah
        elif current_a is None:
            kept = math.exp(-step_s / HINT_TIME_S)
            fresh_a = HINT_RELATIVE_STD * given_a * math.sqrt(1 - kept**2)
        elif not beliefs.covariance[0, UNSEEN, UNSEEN]:
            return
        beliefs.mean[:, UNSEEN] *= kept
        beliefs.covariance[:, UNSEEN] *= kept
        beliefs.covariance[:, :, UNSEEN] *= kept
        beliefs.covariance[:, UNSEEN, UNSEEN] += fresh_a**2

    def _first_bank(
        self, voltage_v: float, given_a: float, reported_soc: float | None, doubt: float
    ) -> FilterBank:
        starts = [
            first_belief(self._battery, self._pack, voltage_v / scale, given_a, doubt)
            for scale in self._scales
        ]

        def stacked() -> FilterBank:
            beliefs = Belief._make(np.array(parts) for parts in zip(*starts, strict=True))
            log_weights = first_log_weights(self._pack, beliefs, len(self._gain_priors), given_a)
            return FilterBank(beliefs, self._scales, log_weights)

        reading = self._pack, voltage_v, given_a, 0.0, kalman.NOISE_TIME_S
        if self._bank is None and self.start_soc is not None:
            # A charge that is given and agrees with the voltage shows that the sensor is right.
            told = stacked()
            told.log_weights[:] = np.where(self._scales == 1, 0.0, -math.inf)
            told.beliefs.mean[:, SOC] = self.start_soc
            told.beliefs.covariance[:, SOC, SOC] = START_SOC_STD**2
            if correct_bank(told, *reading, START_SURPRISE):
                return told
            self.start_soc = None
        bank = stacked()
        correct_bank(bank, *reading, SURPRISE)
        if reported_soc is not None:
            for mean, covariance in zip(bank.beliefs.mean, bank.beliefs.covariance, strict=True):
                weigh_report(mean, covariance, reported_soc)
        return bank
