"""The same aircraft in air of another density. docs/wind_and_air.md derives the factors."""

import math
from typing import TypeVar

from mfrl_planner.schema import VehicleSection
from mfrl_planner.vehicle.description import Residual, Vehicle

Section = TypeVar("Section", bound=VehicleSection)


def in_air(vehicle: Vehicle, density_kg_per_m3: float) -> Vehicle:
    """Return the vehicle as its file would describe it in air of this density."""
    share = density_kg_per_m3 / vehicle.power.air_density_kg_per_m3
    if share == 1:
        return vehicle
    root = math.sqrt(share)  # for the same thrust, the rotors turn faster by 1 / root
    sections = {
        "airframe": _scaled(vehicle.airframe, body_drag_n_s2_per_m2=share),
        "rotors": _scaled(
            vehicle.rotors,
            thrust_n_s2_per_rad2=share,
            torque_n_m_s2_per_rad2=share,
            drag_n_s2_per_rad_m=share,
            max_thrust_n=min(share, 1.0),  # a measured limit is not raised
        ),
        "power": _scaled(
            vehicle.power,
            eta_w_per_n1_5=1 / root,
            profile_w_s2_per_m2_n0_5=root,
            axial_w_s2_per_m2_n0_5=root,
            air_density_kg_per_m3=share,
        ),
        "residual": vehicle.residual and _residual_in_air(vehicle.residual, share),
    }
    return vehicle.model_copy(update=sections)


def _scaled(section: Section, **factors: float) -> Section:
    values = {name: getattr(section, name) for name in factors}
    scaled = {name: value and value * factors[name] for name, value in values.items()}
    return section.model_copy(update=scaled)


def _residual_in_air(residual: Residual, share: float) -> Residual:
    """Every term but the constant one is a load from the air."""
    update: dict[str, object] = {
        name: {
            term: tuple(value * (1.0 if term == "1" else share) for value in values)
            for term, values in getattr(residual, name).items()
        }
        for name in ("force_n", "torque_n_m")
    }
    speeds = tuple(end / math.sqrt(share) for end in residual.rotor_speed_range_rad_per_s)
    return residual.model_copy(update=update | {"rotor_speed_range_rad_per_s": speeds})
