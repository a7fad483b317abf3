"""The columns that a log table may have, and the choice among them."""

from mfrl_planner.errors import LogError
from mfrl_planner.tables import units
from mfrl_planner.tables.headings import KnownHeadings, TableColumn, mixed_units_fault, only_column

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

# Each heading's names and units.
_KNOWN: dict[str, tuple[str, units.Units]] = {
    "time": ("time t timestamp datetime elapsed elapsedtime", units.TIMESTAMP),
    **{a: (f"{a} pos{a} position{a}", units.LENGTH) for a in "xyz"},
    **{f"v{a}": (f"v{a} vel{a} velocity{a}", units.SPEED) for a in "xyz"},
    **{f"q{a}": (f"q{a} quat{a} quaternion{a} orientation{a}", {}) for a in "xyzw"},
    "airspeed": ("airspeed", units.SPEED),
    "payload": ("payload payloadmass", units.MASS),
    "voltage": ("voltage volt volts batteryvoltage packvoltage", units.VOLTAGE),
    "current": ("current curr amps batterycurrent packcurrent", units.CURRENT),
    "temperature": ("temperature temp batterytemp batterytemperature", units.TEMPERATURE_C),
    "discharged_ah": ("discharged", units.CHARGE_AH),
    "landed": ("landed", {}),
    **{h: (h.replace("_", ""), units.ROTOR_SPEED) for h in HEADINGS["rotor_speeds_rad_per_s"]},
}
LOG_HEADINGS = KnownHeadings(_KNOWN)
_DOCUMENTED_HEADINGS = KnownHeadings({heading: (heading, {}) for heading in _KNOWN})


def choose_columns(titles: list[str]) -> dict[str, TableColumn | str]:
    """Return the column of each quantity in a header, or the reason why it cannot be read."""
    candidates: dict[str, list[TableColumn]] = {}
    for column in LOG_HEADINGS.columns(titles):
        candidates.setdefault(column.quantity, []).append(column)
    # The documented name is preferred to a synonym, as `time` is to `timestamp`.
    return {
        quantity: only_column(
            [c for c in found if c.scale and _DOCUMENTED_HEADINGS.recognise(c.title)] or found
        )
        for quantity, found in candidates.items()
    }


def columns_of(field: str, columns: dict[str, TableColumn | str]) -> list[TableColumn]:
    """Return the columns of a `FlightLog` field in order. Raise `LogError` if one is unusable."""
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
    if fault := mixed_units_fault(chosen):
        raise LogError(fault)
    return chosen
