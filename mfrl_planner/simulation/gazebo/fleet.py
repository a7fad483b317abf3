"""A `Fleet` of one aircraft, which Gazebo moves."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError, SimulatorError
from mfrl_planner.simulation.control.controller import outer_stride
from mfrl_planner.simulation.control.controller_model import ControllerModel, demand_by_model
from mfrl_planner.simulation.fleet import Fleet
from mfrl_planner.simulation.gazebo import exchange
from mfrl_planner.simulation.gazebo.airframe import GazeboAirframe
from mfrl_planner.simulation.gazebo.sdf import world_sdf
from mfrl_planner.simulation.gazebo.server import Server
from mfrl_planner.simulation.ground import stand_if_on_ground
from mfrl_planner.simulation.physics.plant import top_speed, whole_steps
from mfrl_planner.simulation.setting import Setting
from mfrl_planner.trajectory.polynomial import AXES, TERMS

GAZEBO_STEP_S = 0.005  # a step costs as much as a thousand of the built-in simulator's
SETTLING_TIME_CONSTANTS = 12
AT_REST = 1e-3  # m/s and rad/s


class GazeboFleet(Fleet):
    """A `Fleet` of one aircraft in Gazebo. Use it in a `with` block, which closes the server.

    The step is fixed, so each duration must be a whole number of steps. After a change to
    `aircraft`, call `place`. A new `setting` may change the wind, but not the airframe.
    `ground` adds a ground plane at z = 0, and `window` opens Gazebo's window.

    Raises:
        SimulatorError: If Gazebo is not installed, or fails.
        OptionError: If there is not exactly one setpoint, or the step is out of range.
    """

    def __init__(
        self,
        setting: Setting,
        setpoints: ArrayLike,
        *,
        soc: float = 1.0,
        step_s: float = GAZEBO_STEP_S,
        ground: bool = False,
        window: bool = False,
    ) -> None:
        whole_steps(step_s, step_s)
        super().__init__(setting, setpoints, soc=soc, step_s=step_s)
        if len(self.aircraft) != 1:
            raise OptionError(f"Gazebo flies one aircraft, not {len(self.aircraft)}")
        self._one = self.aircraft[0]
        if ground:
            stand_if_on_ground(self._one)
        self._may_sleep = ground and not window
        self._plant = setting.plant
        self.server = Server(world_sdf(setting.plant, step_s, ground, window))
        self._airframe = GazeboAirframe(self.server, setting.plant)
        self.place()
        if window:
            self.warm_up()  # or the window would show a world that stands still
            self.server.open_window()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.close()

    def place(self) -> None:
        """Put Gazebo's aircraft in the state of `aircraft`, and hold it while its rotors settle."""
        plant, aircraft, airframe = self.setting.plant, self._one, self._airframe
        wanted_rad_per_s = aircraft.rotor_speeds_rad_per_s.copy()
        airframe.command(wanted_rad_per_s)
        lag_s = max(plant.spin_up_s, plant.spin_down_s)
        steps = math.ceil(SETTLING_TIME_CONSTANTS * lag_s / self.step_s)
        self.server.run(steps, lambda manager: airframe.pin(manager, aircraft, self.step_s))
        self.server.run(
            1, lambda manager: airframe.after_step(manager, self.setting.pack, aircraft, 0.0)
        )
        if not np.allclose(aircraft.rotor_speeds_rad_per_s, wanted_rad_per_s, 1e-3, 1.0):
            raise SimulatorError("Gazebo's rotors do not turn as commanded; see its log above")

    def warm_up(self) -> None:
        """Load or compile the controller's code. No simulated time passes."""
        controller, spare = self.setting.controller, self.aircraft.copy()[0]
        exchange.demand_setpoint(controller, spare, np.zeros((1, AXES, TERMS)), 0.0)
        exchange.command_rotors(controller, spare, self.step_s)

    def _fly_pieces(self, pieces: Floats, steps: int, step_s: float) -> None:
        demand = partial(exchange.demand_setpoint, self.setting.controller, self._one, pieces)
        self._steer(steps, step_s, demand)

    def _fly_rates(self, thrusts_mps2: Floats, rates: Floats, steps: int, step_s: float) -> None:
        controller, thrust = self.setting.controller, float(thrusts_mps2[0])
        self._steer(
            steps, step_s, lambda _: exchange.demand_rates(controller, self._one, thrust, rates)
        )

    def _fly_model(
        self, model: ControllerModel, setpoint: Floats, errors: Floats, steps: int, step_s: float
    ) -> None:
        demand = partial(demand_by_model, model, self.setting, self._one, setpoint, errors)
        if steps:
            self._steer(steps, step_s, demand)
        else:  # to load the code
            demand(0.0)

    def _fly_motors(self, steps: int, step_s: float) -> None:
        aircraft, reading = self._one, self._airframe.reading
        commands = aircraft.rotor_commands_rad_per_s
        still = np.abs(reading[exchange.VELOCITY :]).max() < AT_REST and not commands.any()
        if self._may_sleep and still and aircraft.position_m[2] < AT_REST:
            # Standing still takes no physics, which keeps an idle simulator cheap.
            self._follow_setting()
            self._airframe.update(self.setting.pack, aircraft, steps * step_s)
            return

        def command(_: int) -> None:
            self._airframe.command(commands.clip(0, top_speed(self._plant, aircraft.voltage_v)))

        self._run(steps, step_s, command)

    def _steer(self, steps: int, step_s: float, demand: Callable[[float], None]) -> None:
        controller, aircraft, stride = self.setting.controller, self._one, outer_stride(step_s)
        commands = aircraft.rotor_commands_rad_per_s

        def command(done: int) -> None:
            if done % stride == 0:
                demand(done * step_s)
            exchange.command_rotors(controller, aircraft, step_s)
            self._airframe.command(commands)

        self._run(steps, step_s, command)

    def _run(self, steps: int, step_s: float, command: Callable[[int], None]) -> None:
        """`command` is called before each step, with the number done."""
        if not math.isclose(step_s, self.step_s, rel_tol=1e-6):
            raise OptionError(
                f"the duration is {steps * step_s:g} s, which is no whole number of "
                f"Gazebo's {self.step_s:g} s steps"
            )
        done = 0

        def after_step(manager: Any) -> None:
            nonlocal done
            self._airframe.after_step(manager, self.setting.pack, self._one, step_s)
            done += 1
            if done < steps:
                command(done)

        self._follow_setting()
        command(0)
        self.server.run(steps, after_step)

    def _follow_setting(self) -> None:
        plant = self.setting.plant
        if plant is not self._plant:
            if plant.physics.mass_kg != self._plant.physics.mass_kg:
                raise OptionError("Gazebo cannot change the aircraft's mass in flight")
            self._plant, self._airframe.air = plant, exchange.without_rotor_drag(plant)
            self._airframe.set_wind(plant.physics.wind_mps)
