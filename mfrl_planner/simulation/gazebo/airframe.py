"""Reading and moving the aircraft's links in Gazebo."""

from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.errors import SimulatorError
from mfrl_planner.simulation.gazebo import sdf
from mfrl_planner.simulation.gazebo.exchange import READING_SIZE, apply_reading, without_rotor_drag
from mfrl_planner.simulation.gazebo.server import Server
from mfrl_planner.simulation.physics.plant import Plant
from mfrl_planner.simulation.physics.state import Aircraft


class GazeboAirframe:
    """The aircraft's model in Gazebo. `manager` is always Gazebo's entity-component manager.

    `air` is the plant whose aerodynamic forces are added to those of Gazebo's rotors.
    """

    def __init__(self, server: Server, plant: Plant) -> None:
        self._gz = gz = server.gz
        self._count, self._slowdown = int(plant.physics.rotor_count), sdf.rotor_slowdown(plant)
        self._motors = server.advertise(f"/{sdf.MODEL}/{sdf.MOTOR_TOPIC}", gz.Actuators)
        self._wind = server.advertise(f"/world/{sdf.WORLD}/wind", gz.Wind)
        self._command = gz.Actuators()
        self.reading, self._wrench = np.zeros(READING_SIZE), np.zeros((2, 3))
        self.air = without_rotor_drag(plant)
        server.run(1, self._find_parts)

    def after_step(self, manager: Any, pack: Pack, aircraft: Aircraft, step_s: float) -> None:
        """Copy Gazebo's state into `aircraft`, and apply the air's forces during the next step."""
        pose = self._body.world_pose(manager)
        place, turn = pose.pos(), pose.rot()
        linear = self._body.world_linear_velocity(manager)
        angular = self._body.world_angular_velocity(manager)
        values = [place.x(), place.y(), place.z(), turn.x(), turn.y(), turn.z(), turn.w()]
        values += linear.x(), linear.y(), linear.z(), angular.x(), angular.y(), angular.z()
        values += [self._slowdown * abs(joint.velocity(manager)[0]) for joint in self._joints]
        self.reading[: len(values)] = values
        self.update(pack, aircraft, step_s)
        vector, (force, torque) = self._gz.math.Vector3d, self._wrench.tolist()
        self._body.add_world_wrench(manager, vector(*force), vector(*torque))

    def update(self, pack: Pack, aircraft: Aircraft, step_s: float) -> None:
        """Move `aircraft` to the last `reading`, and drain its pack for `step_s`."""
        apply_reading(self.air, pack, aircraft, self.reading, step_s, self._wrench)

    def pin(self, manager: Any, aircraft: Aircraft, step_s: float) -> None:
        """Make the next step end at this aircraft's pose and velocity, whatever the forces."""
        math = self._gz.math
        x, y, z, w = aircraft.attitude_xyzw
        turn, before_m = math.Quaterniond(w, x, y, z), aircraft.position_m
        before_m = before_m - step_s * aircraft.velocity_mps
        self._model.set_world_pose_cmd(manager, math.Pose3d(math.Vector3d(*before_m), turn))
        in_body = turn.rotate_vector_reverse(math.Vector3d(*aircraft.velocity_mps))
        self._body.set_linear_velocity(manager, in_body)
        self._body.set_angular_velocity(manager, math.Vector3d(*aircraft.rates_rad_per_s))

    def command(self, speeds_rad_per_s: Floats) -> None:
        """Send a speed command to each motor."""
        self._command.velocity[:] = speeds_rad_per_s[: self._count].tolist()
        self._motors.publish(self._command)

    def set_wind(self, wind_mps: Floats) -> None:
        """Set the wind: east, north and up."""
        east, north, up = wind_mps.tolist()
        velocity = {"x": east, "y": north, "z": up}
        self._wind.publish(self._gz.Wind(linear_velocity=velocity, enable_wind=True))

    def _find_parts(self, manager: Any) -> None:
        sim = self._gz.sim
        entity = sim.World(sim.world_entity(manager)).model_by_name(manager, sdf.MODEL)
        if entity == sim.K_NULL_ENTITY:
            raise SimulatorError("Gazebo refused the aircraft's model; its log above says why")
        self._model = sim.Model(entity)
        self._body = sim.Link(self._model.link_by_name(manager, sdf.BODY))
        self._body.enable_velocity_checks(manager, True)
        self._joints = [
            sim.Joint(self._model.joint_by_name(manager, f"rotor_{rotor}_joint"))
            for rotor in range(self._count)
        ]
