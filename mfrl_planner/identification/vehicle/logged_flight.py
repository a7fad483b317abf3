"""What the fit keeps of each log."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import cumulative_trapezoid

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.battery import top_voltage_v
from mfrl_planner.logs.motion import Motion, MotionSamples, motion_of

MIN_FLIGHT_S = 4.0
MIN_SPEED_MPS = 1.5
MIN_FLYING_W = 0.5  # far under the smallest multirotor's


@dataclass(frozen=True)
class Drawn:
    """At the battery's terminals."""

    power_w: Floats  # through each sample of the motion
    energy_wh: float  # over the whole log
    ground_w: float  # the median outside the flight
    highest_v: float


@dataclass(frozen=True)
class LoggedFlight:
    name: str
    motion: Motion
    drawn: Drawn | None
    wind_mps: Floats | None = None  # for each sample, once the drag is known

    @property
    def samples(self) -> MotionSamples:
        return self.motion.samples

    @property
    def fingerprint(self) -> bytes:
        """Equal for copies of one log."""
        energy_wh = self.drawn and self.drawn.energy_wh
        when = repr((self.motion.start_unix_s, energy_wh)).encode()
        return hashlib.sha256(self.samples.velocity_mps.tobytes() + when).digest()

    def with_samples(self, samples: MotionSamples) -> "LoggedFlight":
        return replace(self, motion=self.motion._replace(samples=samples))

    @property
    def rotor_count(self) -> int:
        """Of logged speeds that can be used."""
        return self.samples.rotor_speeds_rad_per_s.shape[1] if self.motion.has_attitude else 0

    @property
    def power(self) -> Drawn:
        assert self.drawn is not None
        return self.drawn


def flown_of(log: FlightLog) -> LoggedFlight:
    """A log teaches by its power, or by its rotor speeds and attitude if it is fast enough."""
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
    return LoggedFlight(log.name, motion, _drawn(log, motion.samples) if has_power else None)


def _refuse_without_power(log: FlightLog) -> None:
    log.require("voltage_v", "current_a", purpose="fitting")


def _drawn(log: FlightLog, samples: MotionSamples) -> Drawn:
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
    return Drawn(flying_w, log.energy_wh, ground_w, top_voltage_v(voltage_v))
