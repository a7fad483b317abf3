"""Reading a column's quantity and unit from its heading, such as "alt (ft)" or "time_ms"."""

import re
from typing import NamedTuple

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import quoted
from mfrl_planner.tables.units import OFFSETS, Units


class TableColumn(NamedTuple):
    """A recognised column. `scale` is its unit's factor to SI, or `None` for an unknown unit."""

    place: int
    title: str
    quantity: str
    unit: str
    scale: float | None

    def to_si(self, values: Floats) -> Floats:
        """Convert the values of a column whose unit is known."""
        return (values - OFFSETS.get(self.unit, 0.0)) * (self.scale or 1.0)


class KnownHeadings:
    """The headings that one kind of table may have.

    Args:
        quantities: For each quantity, its names separated by spaces, and its units. A heading
            without a unit is in SI, unless the units have an entry for "".
    """

    def __init__(self, quantities: dict[str, tuple[str, Units]]) -> None:
        self._by_name = {
            name: (quantity, {"": 1.0} | units)
            for quantity, (names, units) in quantities.items()
            for name in names.split()
        }

    def recognise(self, title: str, place: int = 0) -> TableColumn | None:
        """Split a title into the longest known name and a unit. Return `None` if none is known."""
        words = _words(title)
        for count in (3, 2, 1):
            if known := self._by_name.get("".join(words[:count])):
                unit = "".join(word for word in words[count:] if word != "in").lstrip("/")
                return TableColumn(place, title, known[0], unit, known[1].get(unit))
        return None

    def columns(self, titles: list[str]) -> list[TableColumn]:
        """Return the columns of a header that are recognised, from left to right."""
        return [c for place, title in enumerate(titles) if (c := self.recognise(title, place))]

    def with_unit(self, title: str, unit: str) -> str:
        """Join a title and the cell under it, from a row of units.

        A unit that only repeats the title's is dropped: "alt (m)" over "m" is not in mm.
        """
        column, joined = self.recognise(title), f"{title} {unit}"
        if not plain(unit) or not self.recognise(joined):
            return title
        if column is None or not column.unit:
            return joined
        name = next(n for n, (quantity, _) in self._by_name.items() if quantity == column.quantity)
        below = self.recognise(f"{name} {unit}") or column
        agree = (below.scale, OFFSETS.get(below.unit)) == (column.scale, OFFSETS.get(column.unit))
        return title if agree or column.scale is None else joined


def plain(title: str) -> str:
    """Return a heading in lower case, without spaces and punctuation."""
    return "".join(_words(title))


def only_column(candidates: list[TableColumn]) -> TableColumn | str:
    """Return the one candidate for a quantity whose unit is known, or why there is not one."""
    first, *others = [c for c in candidates if c.scale is not None] or candidates[:1]
    title = quoted(first.title)
    if others:
        return f"{title} and {quoted(others[0].title)} both give {first.quantity}; keep one"
    if first.scale is None:
        return f"{title} looks like {first.quantity}, but its unit {quoted(first.unit)} is unknown"
    return first


def mixed_units_fault(axes: list[TableColumn]) -> str:
    """Return an error message if a unit on one axis may be meant for the others too, or ""."""
    bare, scaled = [c.title for c in axes if not c.unit], [c.title for c in axes if c.scale != 1]
    if not (bare and scaled):
        return ""
    return f"{quoted(scaled[0])} has a unit but {quoted(bare[0])} has none; give each its own"


def _words(title: str) -> list[str]:
    title = re.sub("[(\\[]['\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}][)\\]]", " ft", title)
    return re.findall(r"[^\W_]+|[/°%]", title.lower())
