"""Estimating a pack's charge, capacity and resistance from its voltage and its load."""

import math

import numpy as np

from mfrl_planner.battery import kalman
from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.battery.description import Battery
from mfrl_planner.battery.filter_bank import (
    FilterBank,
    advance_bank,
    correct_bank,
    covering_std,
    median_row,
)
from mfrl_planner.battery.first_belief import first_belief, first_log_weights, weigh_report
from mfrl_planner.battery.kalman import CREEP, DRAIN, SAG, SLOW_V, SOC, UNMEASURED, Belief
from mfrl_planner.errors import OptionError

VOLTAGE_TOLERANCE, MAX_VOLTAGE_TOLERANCE = 0.03, 0.1  # the default is an uncalibrated divider's
VOLTAGE_GAIN_STEP = 0.005  # about twice the error of the open-circuit table
NOMINAL_GAIN_ODDS = 50.0  # against each other gain, for the estimate and not for its interval
WRONG_CELLS_LOG_WEIGHT = -6.0
START_SOC_STD = 0.015
TABLE_SOC_STD = 0.01  # of where the table puts the knee, which no voltage can show
# Slow diffusion brings the knee early, which looks just like a smaller capacity.
KNEE_STD_PER_SHARE, MAX_KNEE_STD = 4.0, 0.05  # per nonlinear drop over the full voltage
GATE_STDS, START_GATE_STDS = 6.0, 3.0  # innovation gates
MISSED_STEP_STD_SCALE = 0.25  # on the resistance's prior, so that a cold pack reads as emptier
EXPECTED_LOAD_STD, EXPECTED_LOAD_TIME_S = 0.15, 5.0  # the expected load's varying error
UNMEASURED_C_RATE = 10.0  # the std of an unmeasured load's change between readings, in C
MAX_GAP_S = 30.0  # after it, this may be another pack
REST_C_RATE, REST_VOLTAGE_SHARE = 0.01, 0.0015  # unless it rests at the same voltage
MAX_OUTLIERS, MIN_OUTLIER_SPAN_S = 3, 0.5


class Estimator:
    """A bank of extended Kalman filters for one pack. Call `update` at 1 Hz or more."""

    def __init__(
        self,
        battery: Battery,
        start_soc: float | None = None,
        voltage_tolerance: float = VOLTAGE_TOLERANCE,
    ) -> None:
        """Make an estimator that has had no reading.

        Args:
            battery: The vehicle's pack.
            start_soc: The charge at the first reading, from 0 to 1, unless the voltage rules it
                out.
            voltage_tolerance: The largest relative error of the voltage sensor's gain.

        Raises:
            OptionError: The tolerance is not from 0 to 0.1.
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
        self.start_soc = start_soc  # becomes None if the first reading rules it out
        self._battery, self._pack = battery, pack_of(battery)
        self._temperature_c: float | None = None
        self._bank: FilterBank | None = None
        self._time_s = self._explained_s = self._given_a = self._voltage_v = self._smooth_v = 0.0
        self._power_w: float | None = None
        self._outliers = 0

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
        """Process one reading. Readings must come in time order.

        Args:
            time_s: The time of the reading, on any clock.
            voltage_v: The voltage of the whole pack.
            current_a: The current, positive in discharge, or None without a sensor.
            expected_power_w: The modelled power, which is used when there is no current.
            temperature_c: The pack's temperature, if it is measured.
            reported_soc: The autopilot's estimate, from 0 to 1. It only refines the first reading.
        """
        if temperature_c is not None and temperature_c != self._temperature_c:
            self._temperature_c, self._pack = temperature_c, pack_of(self._battery, temperature_c)
        step_s = max(float(time_s - self._time_s), 0.0)  # a clock can jump back
        # Smoothed, or each dip of the voltage would come with a rise of the expected current.
        kept = math.exp(-step_s / EXPECTED_LOAD_TIME_S) if self._bank else 0.0
        self._smooth_v = kept * self._smooth_v + (1 - kept) * (self._voltage_v or voltage_v)
        given_a = float(
            (expected_power_w or 0.0) / self._smooth_v if current_a is None else current_a
        )
        bank, explained = self._bank, False
        if bank is not None and (step_s <= MAX_GAP_S or self._has_rested(voltage_v, current_a)):
            advance_bank(bank, self._pack, (given_a + self._given_a) / 2, step_s)
            self._predict_unmeasured_load(
                bank.beliefs, current_a, expected_power_w, given_a, step_s
            )
            change_a = given_a - self._given_a
            explained = correct_bank(
                bank, self._pack, float(voltage_v), given_a, change_a, step_s, GATE_STDS
            )
            self._outliers += 1
            # One outlier is a glitch, but several in a row mean that the pack was changed.
            lasting = abs(time_s - self._explained_s) >= MIN_OUTLIER_SPAN_S
            needs_reset = not explained and self._outliers >= MAX_OUTLIERS and lasting
        else:
            needs_reset = True
        if needs_reset:
            # Without a current sensor, only the step at take-off can show the resistance.
            missed_step = current_a is None and given_a > self._battery.capacity_ah
            std_scale = MISSED_STEP_STD_SCALE if missed_step else 1.0
            self._bank = self._first_bank(float(voltage_v), given_a, reported_soc, std_scale)
        if needs_reset or explained:
            self._outliers, self._explained_s = 0, time_s
        self._time_s, self._given_a, self._voltage_v = time_s, given_a, voltage_v
        self._power_w = None if current_a is None else voltage_v * current_a

    def soc(self) -> tuple[float, float]:
        """Return the charge and a standard deviation that covers every credible voltage gain.

        Raises `ValueError` before the first reading.
        """
        bank, row = self._central()
        soc = float(bank.beliefs.mean[row, SOC])
        std = covering_std(bank, len(self._gain_priors), SOC, soc)
        nonlinear_share = (
            bank.beliefs.residual[row, kalman.NONLINEAR_V] / self._pack.open_circuit_v[-1]
        )
        knee_std = (1 - soc) * min(KNEE_STD_PER_SHARE * nonlinear_share, MAX_KNEE_STD)
        return min(max(soc, 0.0), 1.0), math.hypot(std, TABLE_SOC_STD, knee_std)

    def charge(self) -> Charge:
        """Return the whole estimate. Raises `ValueError` before the first reading.

        Capacity and resistance are in terms of the given current, so they absorb its gain error.
        """
        (soc, soc_std), (bank, row) = self.soc(), self._central()
        mean, scale = bank.beliefs.mean[row].tolist(), float(bank.voltage_scales[row])
        # The nonlinear drop that was found is counted as at 1C, and only where it is a loss.
        nonlinear = max(mean[kalman.ACTIVATION] + mean[kalman.DIFFUSION], 0.0)
        lost_v = nonlinear * float(bank.beliefs.residual[row, kalman.NONLINEAR_V])
        pack = self._pack._replace(
            open_circuit_v=self._pack.open_circuit_v - lost_v,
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
        """Return the declared cell count, unless the discharge clearly shows a larger one."""
        bank, _ = self._central()
        if bank.log_weights[: len(self._gain_priors)].max() > WRONG_CELLS_LOG_WEIGHT:
            return self._battery.cells
        return round(self._battery.cells * float(bank.voltage_scales[bank.log_weights.argmax()]))

    def _has_rested(self, voltage_v: float, current_a: float | None) -> bool:
        """Return whether the pack is at rest as at the last reading. Testers log rests slowly."""
        if current_a is None:
            return False
        is_idle = max(abs(current_a), abs(self._given_a)) < REST_C_RATE * self._battery.capacity_ah
        return is_idle and abs(voltage_v - self._voltage_v) < REST_VOLTAGE_SHARE * voltage_v

    def _central(self) -> tuple[FilterBank, int]:
        if self._bank is None:
            raise ValueError("the estimator has had no reading")
        # A cold cell that sags early looks like a fuller one behind a sensor that reads low.
        # So the estimate never rests on a gain under 1, though its interval covers those.
        nominal_row = len(self._gain_priors) // 2
        return self._bank, max(median_row(self._bank.log_weights, self._gain_priors), nominal_row)

    def _predict_unmeasured_load(
        self,
        beliefs: Belief,
        current_a: float | None,
        expected_power_w: float | None,
        given_a: float,
        step_s: float,
    ) -> None:
        """Predict the unmeasured current; it is a random walk if nothing shows the load."""
        kept, fresh_a = 0.0, 0.0
        if current_a is None and expected_power_w is None:
            beliefs.mean[:, UNMEASURED] += self._given_a
            kept, fresh_a = 1.0, UNMEASURED_C_RATE * self._battery.capacity_ah
        elif current_a is None:
            kept = math.exp(-step_s / EXPECTED_LOAD_TIME_S)
            fresh_a = EXPECTED_LOAD_STD * given_a * math.sqrt(1 - kept**2)
        elif not beliefs.covariance[0, UNMEASURED, UNMEASURED]:
            return
        beliefs.mean[:, UNMEASURED] *= kept
        beliefs.covariance[:, UNMEASURED] *= kept
        beliefs.covariance[:, :, UNMEASURED] *= kept
        beliefs.covariance[:, UNMEASURED, UNMEASURED] += fresh_a**2

    def _first_bank(
        self, voltage_v: float, given_a: float, reported_soc: float | None, std_scale: float
    ) -> FilterBank:
        starts = [
            first_belief(self._battery, self._pack, voltage_v / scale, given_a, std_scale)
            for scale in self._scales
        ]

        def stacked() -> FilterBank:
            beliefs = Belief._make(np.array(parts) for parts in zip(*starts, strict=True))
            log_weights = first_log_weights(self._pack, beliefs, len(self._gain_priors), given_a)
            return FilterBank(beliefs, self._scales, log_weights)

        reading = self._pack, voltage_v, given_a, 0.0, kalman.NOISE_TIME_S
        if self._bank is None and self.start_soc is not None:
            # A charge that is given and agrees with the voltage shows that the sensor is right.
            given = stacked()
            given.log_weights[:] = np.where(self._scales == 1, 0.0, -math.inf)
            given.beliefs.mean[:, SOC] = self.start_soc
            given.beliefs.covariance[:, SOC, SOC] = START_SOC_STD**2
            if correct_bank(given, *reading, START_GATE_STDS):
                return given
            self.start_soc = None
        bank = stacked()
        correct_bank(bank, *reading, GATE_STDS)
        if reported_soc is not None:
            for mean, covariance in zip(bank.beliefs.mean, bank.beliefs.covariance, strict=True):
                weigh_report(mean, covariance, reported_soc)
        return bank
