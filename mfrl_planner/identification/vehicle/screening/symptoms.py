"""What one log shows by itself: a crash, stopped motors and a sensor that does not change."""

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.spatial.transform import Rotation

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.motion import Motion, MotionSamples
from mfrl_planner.logs.stillness import runs
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

WALKING_MPS = 3.0  # no faster than this, the aircraft may be in someone's hands
IDLE_SHARE, MIN_IDLE_S = 0.15, 2.0  # of the usual power; no multirotor stays up on so little
TUMBLE_DEG = 75.0
FALL_MPS, FALL_MPS2 = 5.0, 0.7 * GRAVITY_MPS2
IMPACT_MPS2 = GRAVITY_MPS2  # across the rotors, where only drag acts in flight
CALM_S, CRASH_S, RECOVERED_S = 10.0, 5.0, 3.0
SENSORS = {"current": "current_a", "voltage": "voltage_v", "velocity": "velocity_mps"}


def unpowered(samples: MotionSamples, power_w: Floats) -> Bools:
    """Return the samples in which the power is too low for flight, for seconds on end."""
    idle = power_w < IDLE_SHARE * np.median(power_w)
    for start, end in runs(idle):
        idle[start:end] = samples.step_s[start:end].sum() > MIN_IDLE_S
    return idle


def crash_in(motion: Motion, is_unpowered: Bools) -> str | None:
    """Describe the crash that ends a flight, or return None.

    Aerobatics look the same for a moment. So an upset counts only if it is the log's first, and no
    controlled flight follows it.
    """
    samples = motion.samples
    speed_mps = np.linalg.norm(samples.velocity_mps, axis=1)
    nearby_mps = maximum_filter1d(speed_mps, round(2 / samples.step_s[0]) | 1)
    upsets = {
        "falls": (samples.velocity_mps[:, 2] < -FALL_MPS)
        & (samples.acceleration_mps2[:, 2] < -FALL_MPS2)
    }
    if motion.has_attitude:
        to_body = Rotation.from_quat(samples.attitude_xyzw).inv()
        force_mps2 = to_body.apply(samples.acceleration_mps2 + np.array([0, 0, GRAVITY_MPS2]))
        upsets["turns over"] = to_body.apply([0, 0, 1])[:, 2] < np.cos(np.radians(TUMBLE_DEG))
        upsets["hits something"] = np.hypot(*force_mps2[:, :2].T) > IMPACT_MPS2
    is_upset = np.any(list(upsets.values()), axis=0)
    first = int(np.argmax(is_upset & (nearby_mps > WALKING_MPS)))  # 0 if there is none
    at_s = samples.time_s[first]
    flies_on = (samples.time_s > at_s + CRASH_S) & (speed_mps > WALKING_MPS)
    flies_on &= ~is_upset & ~is_unpowered
    if at_s < samples.time_s[0] + CALM_S or samples.step_s @ flies_on > RECOVERED_S:
        return None
    what = next(name for name, rows in upsets.items() if rows[first])
    return (
        f"it ends in a crash: the aircraft {what} {at_s - samples.time_s[0]:.0f} s after take-off"
    )


def constant_shares(log: FlightLog, samples: MotionSamples) -> dict[str, float]:
    """Return, by sensor, the longest time that it kept one value, over the time in the air."""
    rows = np.searchsorted(log.time_s, samples.time_s).clip(max=len(log) - 1)
    shares = {}
    for sensor, column in SENSORS.items():
        if (values := getattr(log, column)) is not None:
            repeats = ~np.diff(values[rows].reshape(len(rows), -1), axis=0).any(axis=1)
            shares[sensor] = max((end - start for start, end in runs(repeats)), default=0) / len(
                rows
            )
    return shares
