"""The constants of a simulation: the true aircraft and pack, and the controller."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack, pack_of
from mfrl_planner.compiled.records import Table
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.options import Options
from mfrl_planner.simulation.control.controller import Controller, controller_for
from mfrl_planner.simulation.control.trim import trim
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.physics.plant import Plant, plant_of
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.vehicle.description import Vehicle


class Setting(NamedTuple):
    """The true aircraft and pack, and a controller that has its own model of the aircraft."""

    plant: Plant
    pack: Pack
    controller: Controller

    def launch(self, pieces: Floats, soc: float) -> Table:
        """Return an `Aircraft` record in trim at the start of each polynomial piece."""
        Options(soc=soc)
        fleet = np.zeros(len(pieces), Aircraft.dtype)
        fleet["soc"] = soc
        trim(*self, fleet, pieces)
        return fleet


def setting_of(
    vehicle: Vehicle,
    wind_mps: tuple[float, float] = (0.0, 0.0),
    payload_kg: float = 0.0,
    battery_temperature_c: float | None = None,
    controller: Controller | None = None,
    disturbances: Disturbances | None = None,
) -> Setting:
    """Return the `Setting` that a `Fleet` needs.

    Args:
        vehicle: The aircraft that flies.
        wind_mps: The true velocity of the air, east and north.
        payload_kg: The true mass carried.
        battery_temperature_c: The pack's temperature, or None for the vehicle file's.
        controller: From `controller_of`. By default it knows the true wind and payload.
        disturbances: Its mass and drag factors change the aircraft, but not the controller.

    Raises:
        OptionError: If a value is out of range, or the controller is for other rotors.
    """
    checked = Options(
        wind_mps=wind_mps, payload_kg=payload_kg, battery_temperature_c=battery_temperature_c
    )
    plant = plant_of(vehicle, payload_kg, checked.wind_mps)
    if controller is None:
        controller = controller_for(plant)
    elif (count := controller.model.physics.rotor_count) != plant.physics.rotor_count:
        raise OptionError(
            f"controller is for {count} rotors, but {vehicle.name} has {plant.physics.rotor_count}"
        )
    if disturbances and (disturbances.mass_factor, disturbances.drag_factor) != (1, 1):
        plant = plant_of(disturbances.true_vehicle(vehicle), payload_kg, checked.wind_mps)
    return Setting(plant, pack_of(vehicle.battery, battery_temperature_c), controller)
