"""The check of a description's numbers."""

from collections.abc import Collection
from numbers import Real

from mfrl_planner.errors import OptionError


def check_ranges(
    owner: object, ranges: dict[str, tuple[float, float]], required: Collection[str] = ()
) -> None:
    """Raise `OptionError` for an attribute outside its range. One not `required` may be None."""
    for name, (low, high) in ranges.items():
        value = getattr(owner, name)
        if value is None and name not in required:
            continue
        if isinstance(value, bool) or not (isinstance(value, Real) and low <= float(value) <= high):
            raise OptionError(f"{name} is {value!r}, but must be from {low:g} to {high:g}")
        object.__setattr__(owner, name, float(value))
