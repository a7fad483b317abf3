"""A firmware and the physics in lock-step, advanced from outside 20 ms at a time."""

import math
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import numpy as np

from mfrl_planner.autopilot.parameters import ARDUPILOT, FIRMWARE_NAMES, PX4
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.environment import Environment
from mfrl_planner.errors import OptionError, SimulatorError
from mfrl_planner.files import replacing
from mfrl_planner.planning.options import Options
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.bridges.ardupilot import ArduPilotBridge
from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S, FirmwareBridge
from mfrl_planner.simulation.firmware.bridges.frame_parameters import (
    frame_parameters,
    listed_parameters,
)
from mfrl_planner.simulation.firmware.bridges.px4 import Px4Bridge
from mfrl_planner.simulation.firmware.gazebo_physics import GazeboPhysics
from mfrl_planner.simulation.firmware.gnss import GNSS_PERIOD_S, GnssReceiver
from mfrl_planner.simulation.firmware.physics import BuiltinPhysics
from mfrl_planner.simulation.firmware.runner.affinity import on_one_core
from mfrl_planner.simulation.firmware.runner.process import FirmwareProcess
from mfrl_planner.simulation.firmware.runner.program import PathLike, autopilot_of, checked_program
from mfrl_planner.simulation.firmware.site import FlightSite
from mfrl_planner.simulation.physics.plant import plant_of
from mfrl_planner.simulation.setting import setting_of
from mfrl_planner.simulation.streamed import CRASH_SPEED_MPS
from mfrl_planner.vehicle.description import Vehicle

CRASH_TILT_DEG = 60.0
CONTACT_M = 0.02  # the clearance below which the aircraft is on the ground
BRIDGES: dict[str, Callable[..., FirmwareBridge]] = {PX4: Px4Bridge, ARDUPILOT: ArduPilotBridge}
SIMULATORS = {"builtin": BuiltinPhysics, "gazebo": GazeboPhysics}
_GNSS_STRIDE = round(GNSS_PERIOD_S / PERIOD_S)


class FirmwareSimulation(AbstractContextManager["FirmwareSimulation"]):
    """Starts the firmware, with the aircraft standing disarmed. Close it, or use it in `with`.

    `aircraft` is the true state and the pack, in the mission's frame. `link` commands the
    autopilot through `transport`, from the start of the next `advance`, and holds its estimate.
    `step_s` is the physics step. Until `close`, the creating thread is pinned to one core.
    `true_pack` is flown in place of the pack that the vehicle declares. The wind of
    `environment` blows at the aircraft's true height, and `gust_mps` is added to the mean wind.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        program: PathLike,
        site: FlightSite = FlightSite(),  # noqa: B008
        *,
        soc: float = 1.0,
        wind_mps: tuple[float, float] = (0.0, 0.0),
        environment: Environment | None = None,
        payload_kg: float = 0.0,
        battery_temperature_c: float | None = None,
        disturbances: Disturbances = Disturbances(),  # noqa: B008
        simulator: str = "builtin",
        logging: bool = False,
        true_pack: Pack | None = None,
    ) -> None:
        section = autopilot_of(vehicle)
        self.firmware: str = section.firmware
        path = checked_program(program, self.firmware)
        if simulator not in SIMULATORS:
            raise OptionError(f"simulator is {simulator!r}, but must be builtin or gazebo")
        Options(soc=soc)  # refuses a charge that is out of range
        plant, pack, _ = setting_of(
            vehicle, wind_mps, payload_kg, battery_temperature_c, disturbances=disturbances
        )
        declared = plant_of(vehicle, payload_kg)
        self.parameters = frame_parameters(self.firmware, vehicle, declared, pack, float(soc))
        self.parameters |= listed_parameters(section)
        self.site, self.wind_mps = site, plant.physics.wind_mps.copy()
        self._environment, self.gust_mps = environment, np.zeros(3)
        self.on_ground, self.crashed = True, False
        self._cells, self._periods, seed = vehicle.battery.cells, 0, int(disturbances.seed)
        self.receiver = GnssReceiver(site.home, seed)

        with ExitStack() as stack:
            self.process = FirmwareProcess(FIRMWARE_NAMES[self.firmware], path)
            stack.callback(self.process.close)
            self._bridge = BRIDGES[self.firmware](self.process, vehicle, plant, site.home, seed)
            stack.enter_context(on_one_core())
            pack = pack if true_pack is None else true_pack
            self.physics = SIMULATORS[simulator](plant, pack, soc, site, self._bridge.step_s)
            stack.callback(self.physics.close)
            self.aircraft = self.physics.aircraft
            self._bridge.start(self.parameters, logging, self.aircraft)
            self._resources = stack.pop_all()
        self.link, self.transport = self._bridge.link, self._bridge.transport
        self.step_s = self._bridge.step_s

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def time_s(self) -> float:
        """Simulated time since the firmware started, which is also the link's time."""
        return self._bridge.steps * self._bridge.step_s

    def advance(self) -> None:
        """Let `PERIOD_S` pass. Raises `SimulatorError` if the firmware hangs or dies."""
        bridge, aircraft = self._bridge, self.aircraft
        if self._periods % _GNSS_STRIDE == 0 and (fix := self.receiver.sample(aircraft)):
            bridge.send_fix(fix)
            bridge.send_battery(self._cells)
        if self._environment and self._environment.wind:
            mean_mps = self._environment.wind_mps(aircraft.position_m)[0]
            self.physics.set_wind(mean_mps + self.gust_mps)
        bridge.synchronise()
        speed_mps = math.hypot(*aircraft.velocity_mps.tolist())
        steps = round(PERIOD_S / bridge.step_s)
        self.physics.run(steps, bridge.curve, bridge.outputs, bridge.exchange)
        self._periods += 1
        bridge.link.poll(self.time_s)
        self._check_contact(speed_mps)

    def save_log(self, stem: PathLike) -> None:
        """Close the autopilot's log, which takes simulated time, and copy it beside `stem`."""
        for _ in self._bridge.close_log():
            self.advance()
        if (source := self._bridge.log_file()) is None:
            raise self.process.failure("wrote no log")
        path = Path(f"{stem}{source.suffix.lower()}")
        try:
            with replacing(path) as scratch:
                shutil.copyfile(source, scratch)
        except OSError as error:
            raise SimulatorError(f"{path} cannot be written: {error.strerror}") from None

    def close(self) -> None:
        """Kill the firmware, and remove its files."""
        self._resources.close()

    def _check_contact(self, speed_before_mps: float) -> None:
        x_m, y_m, z_m = self.aircraft.position_m.tolist()
        was_on_ground = self.on_ground
        self.on_ground = not z_m > self.site.ground_m(x_m, y_m) + CONTACT_M  # NaN too
        if self.on_ground:
            x, y, _, _ = self.aircraft.attitude_xyzw.tolist()
            upright = 1 - 2 * (x * x + y * y) > math.cos(math.radians(CRASH_TILT_DEG))
            self.crashed |= not upright or (
                not was_on_ground and speed_before_mps > CRASH_SPEED_MPS
            )
