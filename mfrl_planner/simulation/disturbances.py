"""What a simulated flight meets that neither the planner nor the autopilot is told."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.errors import OptionError
from mfrl_planner.vehicle.description import Vehicle

GUST_TIME_S = 3.0  # the correlation time
GUST_SHAPE = np.array([1.0, 1.0, 0.5])  # east, north, up
_RANGES = {
    "gust_mps": (0.0, 20.0),
    "mass_factor": (0.2, 5.0),
    "drag_factor": (0.0, 10.0),
    "delay_s": (0.0, 2.0),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True, kw_only=True)
class Disturbances:
    """The default is none, apart from the sensor noise that `seed` draws."""

    gust_mps: float = 0.0  # the standard deviation of each horizontal part of the wind
    mass_factor: float = 1.0  # true over declared
    drag_factor: float = 1.0  # the same, for body and rotor drag
    delay_s: float = 0.0  # of each setpoint on its way to the autopilot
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
        """Rows of east, north, up, to add to the wind. A longer series begins with a shorter."""
        random = np.random.default_rng([self.seed, 0])
        return self.gust_mps * GUST_SHAPE * gauss_markov(random, count, period_s / GUST_TIME_S)


def gauss_markov(random: np.random.Generator, count: int, step_share: float) -> Floats:
    """Three first-order processes of unit variance. `step_share` is step / correlation time."""
    return _low_pass(random.standard_normal((count, 3)), math.exp(-step_share))


@kernel
def _low_pass(noise: Floats, decay: float) -> Floats:
    for row in range(1, len(noise)):
        for axis in range(3):
            fresh = math.sqrt(1 - decay**2) * noise[row, axis]
            noise[row, axis] = decay * noise[row - 1, axis] + fresh
    return noise
