"""Recognising longitude and latitude that were given where metres are expected."""

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.errors import MissionError
from mfrl_planner.mission.geodesy import Home

WIDE_DEG, NARROW_DEG = 0.5, 0.05  # spans of a mission: about 50 km and 5 km
NEAR_ORIGIN_DEG = 0.2


def spans_like_degrees(ground_m: Floats) -> bool:
    """Tell whether rows of x, y are far from zero, and yet only centimetres apart."""
    if not _in_range(ground_m):
        return False
    spans_m = np.ptp(ground_m, axis=0)
    # Nobody places a waypoint to under a millimetre, but degrees need such digits.
    is_fine = _exceeds_decimals(ground_m, 3).any(axis=0).all()
    is_narrow = spans_m.min() > 0 and spans_m.max() < NARROW_DEG
    return bool((is_fine and 0 < spans_m.max() < WIDE_DEG) or is_narrow)


def check_not_degrees(ground_m: Floats, subject: str, origin: Home | None = None) -> None:
    """Raise `MissionError` if a message's rows of x, y are degrees, in either order.

    Programs compute most messages, so many digits alone show less here than in a table.
    """
    ground_m = ground_m[ground_m.any(axis=1)]  # a take-off at zero often comes before them
    if not _in_range(ground_m) or np.abs(ground_m).max(axis=0).min() > 90:
        return
    span_m = np.ptp(ground_m, axis=0).max()
    if (
        (origin is not None and _are_near(ground_m, origin))
        or (span_m < NARROW_DEG and spans_like_degrees(ground_m))
        or (span_m < WIDE_DEG and _have_digits_of_degrees(ground_m))
    ):
        x, y = ground_m[0]
        raise MissionError(
            f"{subject}: x = {x:.10g} and y = {y:.10g} look like degrees, but the frame is in "
            "metres. The executor takes x = longitude and y = latitude in the frame 'wgs84'. "
            "If metres are meant, round them to 0.1 m"
        )


def _in_range(ground_m: Floats) -> bool:
    """Within 5 degrees of 0, 0 there is almost only sea, and within 5 m is most indoor flight."""
    return bool(5 < np.abs(ground_m).max(initial=0.0) <= 180)


def _exceeds_decimals(values: Floats, decimals: int) -> Bools:
    return np.abs(values - values.round(decimals)) > 1e-13  # a few roundings of 180


def _are_near(ground_m: Floats, origin: Home) -> bool:
    here = np.array(origin[:2])
    miss = min(np.abs(ground_m - pair).max() for pair in (here, here[::-1]))
    return bool(miss < NEAR_ORIGIN_DEG and _exceeds_decimals(ground_m, 1).any())


def _have_digits_of_degrees(ground_m: Floats) -> bool:
    """Typed degrees have 4 to 8 decimals. Typed metres have fewer, and computed ones more."""
    return bool(
        _exceeds_decimals(ground_m, 3).any()
        and _exceeds_decimals(ground_m, 2).any(axis=0).all()
        and not _exceeds_decimals(ground_m, 8).any()
    )
