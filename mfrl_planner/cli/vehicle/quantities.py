"""Numbers typed with their unit, as they stand on a propeller or a pack."""

import re

from mfrl_planner.errors import OptionError

# Each unit in the program's own. "" allows a bare number, where only one unit is likely.
MASS_KG = {"": 1.0, "kg": 1.0, "g": 1e-3, "lb": 0.45359237}
LENGTH_M = {"in": 0.0254, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
CAPACITY_AH = {"mAh": 1e-3, "Ah": 1.0}
TIME_S = {"min": 60.0, "s": 1.0}
CURRENT_A = {"": 1.0, "A": 1.0}
SHARE = {"": 1.0, "%": 1e-2}
PLAIN = {"": 1.0}


def quantity(text: str, flag: str, units: dict[str, float]) -> float:
    """Parse a value such as "900g" with the factors in `units`, or raise `OptionError`."""
    factors = {unit.lower(): factor for unit, factor in units.items()}
    typed = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(\D*)", text.strip().lower())
    if typed is None or typed[2] not in factors:
        named = ", ".join(filter(None, units))
        unit = f"{'with or without' if '' in units else 'with'} its unit ({named})"
        raise OptionError(
            f"{flag} is {text!r}, but must be a positive number {unit if named else 'alone'}"
        )
    return float(f"{float(typed[1]) * factors[typed[2]]:.12g}")  # so that 900 g is 0.9 kg exactly
