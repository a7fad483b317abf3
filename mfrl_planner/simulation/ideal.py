"""The energy paper's low-fidelity model: exact tracking, from a pack at its nominal voltage."""

from typing import NamedTuple

from mfrl_planner.energy.forecast import power_profile
from mfrl_planner.planning.options import Options
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import physics_of

NOMINAL_CELL_V = 3.7


class IdealResult(NamedTuple):
    """The energy of an ideal flight, and the fraction of the pack's nominal energy that it is."""

    energy_wh: float
    soc_needed: float


def ideal_flight(
    vehicle: Vehicle,
    trajectory: Trajectory,
    *,
    wind_mps: tuple[float, float] = (0.0, 0.0),
    payload_kg: float = 0.0,
) -> IdealResult:
    """Return the energy of exact tracking, by equations (15) and (17) of the energy paper.

    Rotor limits and the vehicle's residual model are ignored.

    Args:
        vehicle: The aircraft that flies.
        trajectory: The trajectory that it follows exactly.
        wind_mps: The velocity of the air, east and north.
        payload_kg: The mass carried.

    Raises:
        OptionError: If the wind or the payload is out of range.
    """
    checked = Options(wind_mps=wind_mps, payload_kg=payload_kg)
    physics, battery = physics_of(vehicle, payload_kg, checked.wind_mps), vehicle.battery
    physics.residual.present = False
    energy_wh = power_profile(physics, trajectory.durations_s, trajectory.coefficients).energy_wh
    return IdealResult(
        energy_wh, energy_wh / (NOMINAL_CELL_V * battery.cells * battery.capacity_ah)
    )
