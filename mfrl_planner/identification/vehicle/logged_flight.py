"""The motion and the measured power of each log, as the fit uses them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.integrate import cumulative_trapezoid

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.identification.reading import read_distinct
from mfrl_planner.identification.vehicle.screening.symptoms import (
    WALKING_MPS,
    constant_shares,
    crash_in,
    unpowered,
)
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.battery import top_voltage_v
from mfrl_planner.logs.motion import Motion, MotionSamples, motion_of

MIN_FLIGHT_S = 4.0
MIN_SPEED_MPS = 1.5
MIN_FLYING_W = 0.5  # far under the smallest multirotor's
MAX_UNPOWERED_FAST_S = 3.0


@dataclass(frozen=True)
class MeasuredPower:
    """What a log measured at the battery's terminals."""

    power_w: Floats  # through each sample of the motion
    energy_wh: float  # over the whole log
    ground_w: float  # the median outside the flight
    highest_v: float


@dataclass(frozen=True)
class LoggedFlight:
    """One log, prepared for fitting. `measured` is None without voltage and current."""

    name: str
    motion: Motion
    measured: MeasuredPower | None
    wind_mps: Floats | None = None  # for each sample, once the drag is known
    fault: str | None = None  # why no fit may use it
    constant_shares: Mapping[str, float] = field(default_factory=dict)  # by sensor

    @property
    def samples(self) -> MotionSamples:
        """The motion in the air."""
        return self.motion.samples

    def with_samples(self, samples: MotionSamples) -> "LoggedFlight":
        """Return a copy with other samples of motion."""
        return replace(self, motion=self.motion._replace(samples=samples))

    @property
    def rotor_count(self) -> int:
        """The number of logged rotor speeds, or 0 if there is no attitude to use them with."""
        return self.samples.rotor_speeds_rad_per_s.shape[1] if self.motion.has_attitude else 0

    @property
    def power(self) -> MeasuredPower:
        """The measured power, of a log that is known to have it."""
        assert self.measured is not None
        return self.measured


def logged_flight_of(log: FlightLog) -> LoggedFlight:
    """Prepare a log for fitting.

    Raises `LogError` if the flight is too short, or if the log has neither voltage and current nor
    rotor speeds and attitude at speed.
    """
    velocity_mps = log.velocity_mps
    is_slow = velocity_mps is None or np.linalg.norm(velocity_mps, axis=1).max() < MIN_SPEED_MPS
    if is_slow or log.rotor_speeds_rad_per_s is None or log.attitude_xyzw is None:
        _refuse_without_power(log)
    motion = motion_of(log)
    usable_s = float(motion.samples.step_s @ motion.samples.trusted)
    if usable_s < MIN_FLIGHT_S:
        raise LogError(
            f"{log.name}: fitting needs {MIN_FLIGHT_S:g} s of flight, clear of the ground and "
            f"of gaps, but it has {usable_s:.1f} s"
        )
    if not motion.has_attitude:
        _refuse_without_power(log)
    if log.voltage_v is None or log.current_a is None:
        fault = crash_in(motion, np.zeros(len(motion.samples.time_s), bool))
        return LoggedFlight(
            log.name, motion, None, None, fault, constant_shares(log, motion.samples)
        )
    return _powered_part(log, motion, _measured_power(log, motion.samples))


def _powered_part(log: FlightLog, motion: Motion, measured: MeasuredPower) -> LoggedFlight:
    """An aircraft that is carried with its motors off moves as if it flew, but is on the ground."""
    samples = motion.samples
    is_off = unpowered(samples, measured.power_w)
    fault = crash_in(motion, is_off)
    is_fast = np.linalg.norm(samples.velocity_mps, axis=1) > WALKING_MPS
    if not fault and (fast_s := samples.step_s @ (is_off & is_fast)) > MAX_UNPOWERED_FAST_S:
        fault = f"it draws almost no current for {fast_s:.0f} s at speed; check its current sensor"
    if not fault and samples.step_s @ (samples.trusted & ~is_off) < MIN_FLIGHT_S:
        fault = f"fitting needs {MIN_FLIGHT_S:g} s of flight with the motors running"
    ground_s = motion.ground_s + float(samples.step_s @ is_off)
    motion = motion._replace(samples=samples.take(~is_off), ground_s=ground_s)
    measured = replace(measured, power_w=measured.power_w[~is_off])
    return LoggedFlight(
        log.name, motion, measured, None, fault, constant_shares(log, motion.samples)
    )


def read_flights(paths: Sequence[str]) -> tuple[list[LoggedFlight], list[str]]:
    """Read log files, and return the usable flights and a message for each other file."""
    return read_distinct(paths, _with_fingerprint, "it is the same flight as")


def _with_fingerprint(log: FlightLog) -> tuple[Hashable, LoggedFlight]:
    flight = logged_flight_of(log)
    energy_wh = flight.measured and flight.measured.energy_wh
    return (flight.motion.start_unix_s, energy_wh, flight.samples.velocity_mps.tobytes()), flight


def _refuse_without_power(log: FlightLog) -> None:
    log.require("voltage_v", "current_a", purpose="fitting")


def _measured_power(log: FlightLog, samples: MotionSamples) -> MeasuredPower:
    voltage_v, current_a = log.require("voltage_v", "current_a")
    power_w, half_s = voltage_v * current_a, samples.step_s / 2
    so_far_j = cumulative_trapezoid(power_w, log.time_s, initial=0)
    ends_s = [samples.time_s - half_s, samples.time_s + half_s]
    flying_w = np.diff(np.interp(ends_s, log.time_s, so_far_j), axis=0)[0] / samples.step_s
    if not np.median(flying_w) > MIN_FLYING_W or not so_far_j[-1] > 0:
        raise LogError(
            f"{log.name}: it draws {np.median(flying_w):.3g} W in flight; the current must be "
            "in amperes, and positive in discharge"
        )
    next_sample = np.searchsorted(ends_s[1], log.time_s).clip(max=len(half_s) - 1)
    grounded = np.abs(log.time_s - samples.time_s[next_sample]) > samples.step_s[next_sample]
    ground_w = float(np.median(power_w[grounded])) if grounded.any() else 0.0
    return MeasuredPower(flying_w, log.energy_wh, ground_w, top_voltage_v(voltage_v))
