"""Estimating the wind from motion alone, since an aircraft tilts against its drag."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter1d

from mfrl_planner.arrays import Floats
from mfrl_planner.logs.motion import MotionSamples
from mfrl_planner.logs.replay import missed_loads
from mfrl_planner.simulation.physics.plant import Plant
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

STEP_S = 0.5
LEAN_STD_RAD = 0.02  # of the tilt that no steady wind explains, averaged over a second
WIND_STD_MPS, MAX_WIND_MPS = 4.0, 25.0
GUST_SPAN_S = 20.0
PASSES = 4
DIFFERENCE_MPS = 1e-3
SHIFTS_MPS = DIFFERENCE_MPS * np.eye(3)[:2]


def rms_speed(samples: MotionSamples, wind_mps: Floats) -> float:
    """Return the time-weighted root mean square of the wind speed, in m/s."""
    return math.sqrt(samples.mean(np.einsum("ij,ij->i", wind_mps, wind_mps)))


def missed_lean(
    plant: Plant, level_rad: Sequence[float], samples: MotionSamples, wind_mps: Floats
) -> Floats:
    """Return the residual force along the body's x and y axes over the weight, a tilt in rad.

    `level_rad` is the mounting offset of the attitude sensor, which is subtracted.
    """
    weight_n = GRAVITY_MPS2 * (plant.physics.mass_kg + samples.payload_kg)
    return missed_loads(plant, samples, wind_mps).force_n[:, :2] / weight_n[:, None] - np.array(
        level_rad
    )


def likeliest_wind(
    plant: Plant,
    level_rad: Sequence[float],
    samples: MotionSamples,
    pooled: Callable[[Floats], Floats],
) -> Floats:
    """Return the maximum a posteriori wind (m/s) for each sample, by Gauss-Newton on the tilt.

    `pooled` sums each of its rows over the samples that share one wind.
    """
    wind_mps = np.zeros((len(samples.time_s), 3))
    weights = samples.trusted * samples.step_s / LEAN_STD_RAD**2
    lean_in = partial(missed_lean, plant, level_rad, samples)
    for _ in range(PASSES):
        lean = lean_in(wind_mps)
        east, north = ((lean_in(wind_mps + shift) - lean) / DIFFERENCE_MPS for shift in SHIFTS_MPS)
        goal = east * wind_mps[:, :1] + north * wind_mps[:, 1:2] - lean
        products = np.array([east * east, east * north, north * north, east * goal, north * goal])
        ee, en, nn, to_east, to_north = pooled(weights * (products[..., 0] + products[..., 1]))
        ee, nn = ee + WIND_STD_MPS**-2, nn + WIND_STD_MPS**-2
        wind_mps[:, 0] = (nn * to_east - en * to_north) / (ee * nn - en**2)
        wind_mps[:, 1] = (ee * to_north - en * to_east) / (ee * nn - en**2)
    return wind_mps


def wind_along(plant: Plant, level_rad: Sequence[float], samples: MotionSamples) -> Floats | None:
    """Return the wind (m/s) at each sample of a log, or `None` if no wind explains its tilt.

    The estimate follows changes that are slower than `GUST_SPAN_S`.
    """
    few = samples.thinned(STEP_S)
    span = max(round(GUST_SPAN_S / few.step_s[0]), 1) | 1
    boxcar = partial(uniform_filter1d, size=span, mode="constant")
    wind_mps = likeliest_wind(plant, level_rad, few, lambda rows: span * boxcar(boxcar(rows)))
    if not rms_speed(few, wind_mps) < MAX_WIND_MPS:
        return None
    return np.column_stack([np.interp(samples.time_s, few.time_s, axis) for axis in wind_mps.T])
