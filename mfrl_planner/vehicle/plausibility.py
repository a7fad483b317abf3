"""Whether a vehicle's numbers can belong to one aircraft. Most that cannot are in a wrong unit.

Each range is far wider than real multirotors need, and far narrower than a factor of 1000.
"""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

MAX_PACK_WH_PER_KG = 600.0  # at full voltage, of the whole aircraft; the best cells hold less
FULL_CELL_V = (1.2, 4.6)  # from NiMH to the highest lithium cell


class _Range(NamedTuple):
    """A quantity that follows from some keys, and where it must lie."""

    keys: str
    quantity: str
    value: float
    unit: str
    low: float
    high: float
    advice: str


def implausibility(vehicle: Vehicle) -> str | None:
    """Return a message for the first implausible quantity, or None if there is none.

    Only the first is reported, because one wrong number puts several quantities out of range.
    """
    ranges = chain(_airframe_ranges(vehicle), _battery_ranges(vehicle), _power_ranges(vehicle))
    for keys, quantity, value, unit, low, high, advice in ranges:
        if not low <= value <= high:
            bound = f"at least {low:g}" if value < low else f"at most {high:g}"
            return f"{keys}: {quantity} is {value:.4g}{unit}, but must be {bound}{unit}; {advice}"
    return None


def _airframe_ranges(vehicle: Vehicle) -> Iterator[_Range]:
    airframe, rotors = vehicle.airframe, vehicle.rotors
    mass_kg, radius_m = airframe.mass_kg, rotors.radius_m
    arm_m = max(math.hypot(hub.x_m, hub.y_m) for hub in rotors.layout)
    metres = "lengths are in metres"
    yield _Range("rotors.radius_m", "the radius", radius_m, " m", 0.005, 3, metres)
    yield _Range("rotors.layout", "the longest arm", arm_m / radius_m, " radii", 0.3, 30, metres)
    yield _Range(
        "airframe.mass_kg and rotors",
        "the top thrust",
        len(rotors.layout) * rotors.top_thrust_n / (mass_kg * GRAVITY_MPS2),
        " times the weight",
        *(0.5, 50),
        "the mass is in kilograms, and rotor speeds are in rad/s",
    )
    for inertia_kg_m2 in airframe.inertia_kg_m2:
        yield _Range(
            "airframe.inertia_kg_m2",
            "the radius of gyration",
            math.sqrt(inertia_kg_m2 / mass_kg) / arm_m,
            " arms",
            *(0.03, 5),
            "the inertia is in kg m2",
        )
    for key, lag_s in (("spin_up_s", rotors.spin_up_s), ("spin_down_s", rotors.spin_down_s)):
        yield _Range(f"rotors.{key}", "the time constant", lag_s, " s", 0, 3, "it is in seconds")


def _battery_ranges(vehicle: Vehicle) -> Iterator[_Range]:
    battery = vehicle.battery
    full_v, one_cell = battery.cell_open_circuit_v[-1], "give the voltage of one cell, in volts"
    yield _Range(
        "battery.cell_open_circuit_v", "a full cell's voltage", full_v, " V", *FULL_CELL_V, one_cell
    )
    yield _Range(
        "battery.capacity_ah and airframe.mass_kg",
        "the pack's energy over the aircraft's mass",
        battery.cells * full_v * battery.capacity_ah / vehicle.airframe.mass_kg,
        " Wh/kg",
        *(0.5, MAX_PACK_WH_PER_KG),
        "the capacity is in Ah, and the mass is in kilograms and includes the pack",
    )
    branches_ohm = battery.cell_rc_resistance_ohm + battery.cell_slow_resistance_ohm
    yield _Range(
        "battery.cell_resistance_ohm, cell_rc_resistance_ohm and cell_slow_resistance_ohm",
        "a full cell's sag at a current of 1C",
        battery.capacity_ah * (battery.cell_resistance_ohm[-1] + branches_ohm),
        " V",
        *(0, 2),
        "resistances are in ohms",
    )
    for point_c in battery.temperature_points_c:
        yield _Range(
            "battery.temperature_points_c", "a point", point_c, " deg C", -100, 150, "not kelvin"
        )


def _power_ranges(vehicle: Vehicle) -> Iterator[_Range]:
    power = vehicle.power
    density = power.air_density_kg_per_m3
    yield _Range(
        "power.air_density_kg_per_m3", "the density", density, "", 0.01, 10, "sea level has 1.225"
    )
    ideal_eta = 1 / math.sqrt(2 * density * math.pi * vehicle.rotors.radius_m**2)
    yield _Range(
        "power.eta_w_per_n1_5 and rotors.radius_m",
        "the hover power",
        power.eta_w_per_n1_5 / ideal_eta,
        " times that of ideal rotors",
        *(0.5, 100),
        "it is in watts, for one rotor's thrust in newtons",
    )
