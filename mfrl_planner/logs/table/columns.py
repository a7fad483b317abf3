"""What the headings of a log say: each column's quantity and unit."""

import math
from typing import NamedTuple

from mfrl_planner.errors import LogError
from mfrl_planner.mission.table.columns import (
    LENGTH_UNITS,
    SPEED_UNITS,
    TIME_UNITS,
    name_and_unit,
    spellings,
)
from mfrl_planner.mission.text import quoted

MAX_ROTORS = 32

# The headings that are written, by field of FlightLog.
HEADINGS = {
    "position_m": ("x", "y", "z"),
    "velocity_mps": ("vx", "vy", "vz"),
    "attitude_xyzw": ("qx", "qy", "qz", "qw"),
    "airspeed_mps": ("airspeed",),
    "payload_kg": ("payload",),
    "voltage_v": ("voltage",),
    "current_a": ("current",),
    "temperature_c": ("temperature",),
    "discharged_ah": ("discharged_ah",),
    "rotor_speeds_rad_per_s": tuple(f"rotor_{rotor}" for rotor in range(MAX_ROTORS + 1)),
    "landed": ("landed",),
}

_TIME = TIME_UNITS | spellings(
    {
        "utc unix epoch": 1.0,
        "msec millis millisecond milliseconds": 1e-3,
        "us µs μs usec micros microsecond microseconds": 1e-6,
        "ns nsec nanosecond nanoseconds": 1e-9,
        "h hr hour hours": 3600.0,
    }
)
_MASS = spellings({"kg kilograms": 1.0, "g gram grams": 1e-3, "lb lbs": 0.45359237})
_VOLTAGE = spellings({"v volt volts": 1.0, "mv millivolts": 1e-3})
_CURRENT = spellings({"a amp amps ampere amperes": 1.0, "ma milliamps": 1e-3, "ca": 1e-2})
_TEMPERATURE = spellings(
    {
        "c °c degc celsius degreesc k kelvin": 1.0,
        "f °f degf fahrenheit": 5 / 9,
    }
)
_ZERO_C = spellings({"k kelvin": 273.15, "f °f degf fahrenheit": 32.0})
_CHARGE = spellings({"ah": 1.0, "mah": 1e-3})
_TURNING = spellings({"rad/s rads radps radpers": 1.0, "rpm": math.pi / 30, "hz rps": math.tau})

# Each heading's other names, and its units as multiples of the SI one.
_KNOWN: dict[str, tuple[str, dict[str, float]]] = {
    "time": ("time t timestamp datetime elapsed elapsedtime", _TIME),
    **{a: (f"{a} pos{a} position{a}", LENGTH_UNITS) for a in "xyz"},
    **{f"v{a}": (f"v{a} vel{a} velocity{a}", SPEED_UNITS) for a in "xyz"},
    **{f"q{a}": (f"q{a} quat{a} quaternion{a} orientation{a}", {}) for a in "xyzw"},
    "airspeed": ("airspeed", SPEED_UNITS),
    "payload": ("payload payloadmass", _MASS),
    "voltage": ("voltage volt volts batteryvoltage packvoltage", _VOLTAGE),
    "current": ("current curr amps batterycurrent packcurrent", _CURRENT),
    "temperature": ("temperature temp batterytemp batterytemperature", _TEMPERATURE),
    "discharged_ah": ("discharged", _CHARGE),
    "landed": ("landed", {}),
    **{h: (h.replace("_", ""), _TURNING) for h in HEADINGS["rotor_speeds_rad_per_s"]},
}
_HEADING_BY_NAME = {name: h for h, (names, _) in _KNOWN.items() for name in names.split()}


class LogColumn(NamedTuple):
    """In SI, a cell is `(cell - zero) * scale`."""

    place: int
    title: str
    unit: str
    scale: float
    zero: float


def recognise(titles: list[str]) -> dict[str, LogColumn | str]:
    """By heading: its column, or why the columns that look like it cannot be read."""
    usable: dict[str, list[LogColumn]] = {}
    columns: dict[str, LogColumn | str] = {}
    for place, title in enumerate(titles):
        if (named := name_and_unit(title, _HEADING_BY_NAME)) is None:
            continue
        heading, unit = named
        if scale := _KNOWN[heading][1].get(unit) if unit else 1.0:
            zero = _ZERO_C.get(unit, 0.0) if heading == "temperature" else 0.0
            usable.setdefault(heading, []).append(LogColumn(place, title, unit, scale, zero))
        else:
            columns[heading] = (
                f"{quoted(title)} looks like {heading}, but its unit {quoted(unit)} is unknown"
            )
    for heading, found in usable.items():
        # The documented name wins over another name for it, as `time` does over `timestamp`.
        found = [c for c in found if name_and_unit(c.title, {heading: heading})] or found
        columns[heading] = found[0]
        if len(found) > 1:
            first, second = (quoted(column.title) for column in found[:2])
            columns[heading] = f"{first} and {second} both give {heading}; keep one"
    return columns


def columns_of(field: str, columns: dict[str, LogColumn | str]) -> list[LogColumn]:
    """A field's columns in order, or a refusal with the reason for its absence."""
    headings = HEADINGS[field]
    if field == "rotor_speeds_rad_per_s":
        given = [place for place, heading in enumerate(headings) if heading in columns] or [0]
        headings = headings[min(given[0], 1) : given[-1] + 1]
    if missing := [heading for heading in headings if heading not in columns]:
        raise LogError(f"it has no {', '.join(missing)} column{'s' * (len(missing) > 1)}")
    chosen = []
    for heading in headings:
        if isinstance(column := columns[heading], str):
            raise LogError(column)
        chosen.append(column)
    bare, scaled = [c for c in chosen if not c.unit], [c for c in chosen if c.scale != 1]
    if bare and scaled:
        raise LogError(f"{quoted(scaled[0].title)} has a unit and {quoted(bare[0].title)} has none")
    return chosen
