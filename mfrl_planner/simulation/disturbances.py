"""Disturbances of a simulated flight, which neither the planner nor the autopilot knows."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.environment.wind import GUST_SHAPE
from mfrl_planner.errors import OptionError
from mfrl_planner.vehicle.description import Vehicle

GUST_TIME_S = 3.0  # the correlation time
_RANGES = {
    "gust_mps": (0.0, 20.0),
    "mass_factor": (0.2, 5.0),
    "drag_factor": (0.0, 10.0),
    "delay_s": (0.0, 2.0),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True, kw_only=True)
class Disturbances:
    """Gusts, model errors and link delay. By default there is only the sensor noise.

    Attributes:
        gust_mps: The standard deviation of each horizontal component of the wind.
        mass_factor: The true mass over the declared mass.
        drag_factor: The true body and rotor drag over the declared drag.
        delay_s: The delay of each setpoint on its way to the autopilot.
        seed: The seed of the gusts and of the sensor noise.

    Raises:
        OptionError: If a value is out of range.
    """

    gust_mps: float = 0.0
    mass_factor: float = 1.0
    drag_factor: float = 1.0
    delay_s: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not (isinstance(value, Real) and low <= float(value) <= high):
                raise OptionError(f"{name} is {value!r}, but must be from {low:g} to {high:g}")
        if self.seed != int(self.seed):
            raise OptionError(f"seed is {self.seed!r}, but must be a whole number")
        object.__setattr__(self, "seed", int(self.seed))

    def true_vehicle(self, declared: Vehicle) -> Vehicle:
        """Return the declared vehicle with its mass and drag multiplied by these factors."""
        airframe, rotors = declared.airframe, declared.rotors
        true_airframe = {
            "mass_kg": self.mass_factor * airframe.mass_kg,
            "body_drag_n_s2_per_m2": self.drag_factor * airframe.body_drag_n_s2_per_m2,
        }
        true_rotors = {"drag_n_s2_per_rad_m": self.drag_factor * rotors.drag_n_s2_per_rad_m}
        return declared.model_copy(
            update={
                "airframe": airframe.model_copy(update=true_airframe),
                "rotors": rotors.model_copy(update=true_rotors),
            }
        )

    def gusts_mps(self, count: int, period_s: float) -> Floats:
        """Return `count` gusts, `period_s` apart, as rows of east, north, up to add to the wind.

        The first rows do not depend on `count`.
        """
        random = np.random.default_rng([self.seed, 0])
        return self.gust_mps * GUST_SHAPE * gauss_markov(random, count, period_s / GUST_TIME_S)


def gauss_markov(random: np.random.Generator, count: int, step_share: float) -> Floats:
    """Return `count` rows of three first-order Gauss-Markov processes of unit variance.

    `step_share` is the time step over the correlation time.
    """
    return _low_pass(random.standard_normal((count, 3)), math.exp(-step_share))


@kernel
def _low_pass(noise: Floats, decay: float) -> Floats:
    for row in range(1, len(noise)):
        for axis in range(3):
            fresh = math.sqrt(1 - decay**2) * noise[row, axis]
            noise[row, axis] = decay * noise[row - 1, axis] + fresh
    return noise
