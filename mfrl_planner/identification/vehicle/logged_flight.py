"""The motion and the measured power of each log, as the fit uses them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import cumulative_trapezoid

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.identification.reading import read_distinct
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.battery import top_voltage_v
from mfrl_planner.logs.motion import Motion, MotionSamples, motion_of

MIN_FLIGHT_S = 4.0
MIN_SPEED_MPS = 1.5
MIN_FLYING_W = 0.5  # far under the smallest multirotor's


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
    has_power = log.voltage_v is not None and log.current_a is not None
    return LoggedFlight(
        log.name, motion, _measured_power(log, motion.samples) if has_power else None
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
