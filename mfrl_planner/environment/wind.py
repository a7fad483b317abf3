"""A forecast's wind, which grows with the height above the ground."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.environment.ranges import check_ranges
from mfrl_planner.errors import OptionError

FORECAST_HEIGHT_M = 10.0
OPEN_GROUND_EXPONENT = 1 / 7
# The laws hold between these heights. Outside them the wind is that of the nearer one.
MIN_HEIGHT_M, MAX_HEIGHT_M = 1.0, 300.0
GUST_PEAK_FACTOR = 3.0  # a reported gust exceeds the mean by about this many standard deviations
GUST_SHAPE = np.array([1.0, 1.0, 0.5])  # of the standard deviation: east, north, up
_RANGES = {
    "speed_mps": (0.0, 100.0),
    "from_deg": (0.0, 360.0),
    "gust_mps": (0.0, 100.0),
    "exponent": (0.0, 0.6),
    "roughness_m": (1e-5, 3.0),
}


@dataclass(frozen=True, kw_only=True)
class WindProfile:
    """The wind as a forecast gives it: 10 m above the ground, and by where it comes from.

    Attributes:
        speed_mps: The mean speed at 10 m.
        from_deg: The direction that it comes from, clockwise from true north.
        gust_mps: The speed of the strongest gust at 10 m. None leaves it to be assumed.
        exponent: The a of the power law, speed x (height / 10 m)^a. The default is 1/7.
        roughness_m: The ground's roughness length, which selects the logarithmic law.

    Raises:
        OptionError: A value is out of range, or both laws are given.
    """

    speed_mps: float
    from_deg: float
    gust_mps: float | None = None
    exponent: float | None = None
    roughness_m: float | None = None

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES, required=("speed_mps", "from_deg"))
        if self.gust_mps is not None and self.gust_mps < self.speed_mps:
            raise OptionError(
                f"gust_mps is {self.gust_mps:.3g} m/s, which is below the mean wind of "
                f"{self.speed_mps:.3g} m/s; give the gust's whole speed"
            )
        if self.exponent is not None and self.roughness_m is not None:
            raise OptionError("exponent and the roughness select different laws; give one of them")

    @property
    def direction(self) -> Floats:
        """The unit vector along which the air moves: east, north, up."""
        from_rad = math.radians(self.from_deg)
        return np.array([-math.sin(from_rad), -math.cos(from_rad), 0.0])

    @property
    def gust_excess_mps(self) -> float | None:
        """How far the strongest gust exceeds the mean. It is the same at every height."""
        return None if self.gust_mps is None else self.gust_mps - self.speed_mps

    @property
    def gust_std_mps(self) -> float:
        """The standard deviation of each horizontal component, or 0 if no gust is stated."""
        return (self.gust_excess_mps or 0.0) / GUST_PEAK_FACTOR

    def speeds_mps(self, heights_m: ArrayLike) -> Floats:
        """Return the mean speed at each height above the ground."""
        within_m = np.clip(np.asarray(heights_m, np.float64), MIN_HEIGHT_M, MAX_HEIGHT_M)
        if self.roughness_m is None:
            exponent = OPEN_GROUND_EXPONENT if self.exponent is None else self.exponent
            return self.speed_mps * (within_m / FORECAST_HEIGHT_M) ** exponent
        logs = np.maximum(np.log(within_m / self.roughness_m), 0.0)
        return self.speed_mps * logs / math.log(FORECAST_HEIGHT_M / self.roughness_m)
