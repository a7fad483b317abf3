"""What an owner knows of an aircraft, before any flight is logged."""

from dataclasses import dataclass

from mfrl_planner.errors import VehicleError

CHEMISTRIES = ("lipo", "li-ion", "graphene")
ROTOR_COUNTS = (4, 6, 8)

# The sizes that the rules of estimation are meant for: name, unit, least and most.
_RANGES = {
    "mass_kg": ("the mass", " kg", 0.01, 200),
    "propeller_m": ("the propeller's diameter", " m", 0.025, 2),
    "cells": ("the number of cells", "", 1, 32),
    "capacity_ah": ("the capacity", " Ah", 0.05, 200),
    "thrust_to_weight": ("the thrust over the weight", "", 1.2, 15),
    "hover_s": ("the hover time", " s", 60, 36_000),
    "hover_end_soc": ("the charge left after the hover", "", 0, 0.8),
    "hover_a": ("the hover current", " A", 0.1, 1000),
}


@dataclass(frozen=True, kw_only=True)
class Specification:
    """The numbers that `estimate_vehicle` starts from.

    Attributes:
        name: The vehicle's name.
        mass_kg: The take-off mass, with the pack.
        propeller_m: The propellers' diameter.
        cells: The number of cells in series.
        capacity_ah: The pack's capacity.
        rotors: 4, 6 or 8.
        chemistry: "lipo", "li-ion" or "graphene".
        thrust_to_weight: The maximum thrust over the weight.
        hover_s: A measured hover time at this mass, from a full pack.
        hover_end_soc: The fraction of the charge that was left after that hover.
        hover_a: A measured hover current, in place of `hover_s`.

    Raises:
        VehicleError: A number is out of range, or both `hover_s` and `hover_a` are given.
    """

    name: str
    mass_kg: float
    propeller_m: float  # diameter
    cells: int
    capacity_ah: float
    rotors: int = 4
    chemistry: str = "lipo"
    thrust_to_weight: float = 2.0
    hover_s: float | None = None
    hover_end_soc: float = 0.0
    hover_a: float | None = None

    def __post_init__(self) -> None:
        for key, (words, unit, low, high) in _RANGES.items():
            value = getattr(self, key)
            if value is not None and not low <= value <= high:
                raise VehicleError(
                    f"{words} is {value:g}{unit}, but must be from {low:g} to {high:g}{unit}"
                )
        if self.rotors not in ROTOR_COUNTS:
            raise VehicleError(f"the number of rotors is {self.rotors}, but must be 4, 6 or 8")
        if self.chemistry not in CHEMISTRIES:
            raise VehicleError(
                f"the chemistry is {self.chemistry!r}, but must be {', '.join(CHEMISTRIES[:-1])} "
                f"or {CHEMISTRIES[-1]}"
            )
        if self.hover_s is not None and self.hover_a is not None:
            raise VehicleError("give the hover time or the hover current, whichever is surer")
        if self.hover_s is None and self.hover_end_soc:
            raise VehicleError("the charge left after the hover needs a hover time")
