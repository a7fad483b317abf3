"""The density of the air, from the International Standard Atmosphere."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.environment.ranges import check_ranges
from mfrl_planner.mission.geodesy import MAX_HOME_ALTITUDE_M

SEA_LEVEL_KG_PER_M3, SEA_LEVEL_K, FREEZING_K = 1.225, 288.15, 273.15
LAPSE_K_PER_M = 0.0065
PRESSURE_EXPONENT = 5.25588  # gravity / (the gas constant of dry air x the lapse rate)
MAX_HEIGHT_M = 15_000.0  # keeps the temperature positive; no multirotor flies so high
# Differences from a vehicle file's density: the first is ignored, and the second counts in full.
IGNORED_SHARE, COUNTED_SHARE = 0.07, 0.10
_RANGES = {"altitude_m": (-500.0, MAX_HOME_ALTITUDE_M), "temperature_c": (-70.0, 60.0)}


@dataclass(frozen=True, kw_only=True)
class Air:
    """The air at home, where z = 0. It cools by 6.5 deg C for each 1,000 m above there.

    Attributes:
        altitude_m: Home's altitude above sea level. With None it is the mission's. If that is
            unknown too, home has the pressure of the air that the vehicle file describes.
        temperature_c: The temperature at home. With None it is the standard atmosphere's.
        assumed: The user stated neither. A density within 7 % of the vehicle file's is then taken
            as that one, because few vehicle files know their own air more closely.

    Raises:
        OptionError: A value is out of range.
    """

    altitude_m: float | None = None
    temperature_c: float | None = None
    assumed: bool = False

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)

    def filled_from(self, other: "Air | None") -> "Air":
        """Return this air, with the other's altitude if it has none of its own."""
        if self.altitude_m is None and other is not None:
            return replace(self, altitude_m=other.altitude_m)
        return self

    def densities_kg_per_m3(
        self, z_m: ArrayLike, vehicle_kg_per_m3: float = SEA_LEVEL_KG_PER_M3
    ) -> Floats:
        """Return the density at each z, for a vehicle whose file states the second argument."""
        if self.altitude_m is None:
            share = vehicle_kg_per_m3 / SEA_LEVEL_KG_PER_M3
            standard_k = SEA_LEVEL_K * share ** (1 / (PRESSURE_EXPONENT - 1))
        else:
            standard_k = SEA_LEVEL_K - LAPSE_K_PER_M * self.altitude_m
        home_k = standard_k if self.temperature_c is None else FREEZING_K + self.temperature_c
        pressure_share = (standard_k / SEA_LEVEL_K) ** PRESSURE_EXPONENT
        at_home = SEA_LEVEL_KG_PER_M3 * pressure_share * SEA_LEVEL_K / home_k
        within_m = np.clip(np.asarray(z_m, np.float64), -MAX_HEIGHT_M, MAX_HEIGHT_M)
        densities = at_home * (1 - LAPSE_K_PER_M * within_m / home_k) ** (PRESSURE_EXPONENT - 1)
        if not self.assumed:
            return densities
        change = densities / vehicle_kg_per_m3 - 1
        counted = np.interp(np.abs(change), (IGNORED_SHARE, COUNTED_SHARE), (0.0, 1.0))
        return vehicle_kg_per_m3 * (1 + counted * change)


def assumed_air(altitude_m: float) -> Air:
    """Return the air for an altitude from a file. One out of range is taken as the nearest."""
    return Air(altitude_m=float(np.clip(altitude_m, *_RANGES["altitude_m"])), assumed=True)
