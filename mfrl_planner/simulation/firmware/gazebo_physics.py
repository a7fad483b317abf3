"""Gazebo as a firmware drives it. The ground contact is Gazebo's own."""

import math
from typing import Any

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.simulation.firmware.bridges.esc import Outputs, ThrustCurve, apply_outputs
from mfrl_planner.simulation.firmware.physics import BuiltinPhysics, Exchange
from mfrl_planner.simulation.firmware.site import PAD_WIDTH_M, FlightSite
from mfrl_planner.simulation.gazebo.airframe import GazeboAirframe
from mfrl_planner.simulation.gazebo.sdf import GROUND_SIZE_M, Slab, world_sdf
from mfrl_planner.simulation.gazebo.server import Server
from mfrl_planner.simulation.physics.plant import Plant

PLACING_S = 0.1


class GazeboPhysics(BuiltinPhysics):
    """Gazebo takes one step for each of the firmware's."""

    def __init__(
        self, plant: Plant, pack: Pack, soc: float, site: FlightSite, step_s: float
    ) -> None:
        super().__init__(plant, pack, soc, site, step_s)
        slabs = [Slab(*site.start_m[:2], site.floor_m, GROUND_SIZE_M)]
        slabs += [Slab(*pad_m, PAD_WIDTH_M) for pad_m in site.pads_m]
        self.server = Server(world_sdf(plant, step_s, slabs, False, site.start_m))
        self._airframe = airframe = GazeboAirframe(self.server, plant)
        airframe.command(self.aircraft.rotor_commands_rad_per_s)
        self.server.run(2, lambda manager: airframe.pin(manager, self.aircraft, step_s))
        steps = math.ceil(PLACING_S / step_s)
        self.server.run(
            steps, lambda manager: airframe.after_step(manager, pack, self.aircraft, 0.0)
        )

    def set_wind(self, wind_mps: Floats) -> None:
        """Set the wind: east, north and up."""
        if (wind_mps != self._airframe.air.physics.wind_mps).any():
            self._airframe.air.physics.wind_mps[:] = wind_mps
            self._airframe.set_wind(wind_mps)

    def run(self, steps: int, curve: ThrustCurve, outputs: Outputs, exchange: Exchange) -> None:
        """Do as `BuiltinPhysics.run`, with Gazebo moving the aircraft."""
        errors: list[BaseException] = []

        def after_step(manager: Any) -> None:
            if errors:
                return
            try:
                self._airframe.after_step(manager, self.pack, self.aircraft, self.step_s)
                exchange()
                apply_outputs(self.plant, curve, outputs, self.aircraft)
                self._airframe.command(self.aircraft.rotor_commands_rad_per_s)
            except BaseException as error:  # it must not unwind through Gazebo
                errors.append(error)

        self.server.run(steps, after_step)
        if errors:
            raise errors[0]

    def close(self) -> None:
        """Release the Gazebo server."""
        self.server.close()
