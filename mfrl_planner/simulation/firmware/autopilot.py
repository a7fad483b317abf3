"""Real firmware as a `SimulatedAutopilot`: it is armed and landed as the setpoints imply."""

import math

import numpy as np
from pymavlink.dialects.v20 import common as mavlink
from scipy.spatial.transform import Rotation

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.mission import GROUND_TOLERANCE_M
from mfrl_planner.simulation.firmware.bridge import PERIOD_S
from mfrl_planner.simulation.firmware.procedures import ARRIVED_M, FlightProcedures
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation
from mfrl_planner.simulation.fleet import JERK
from mfrl_planner.simulation.setpoint_buffer import SetpointBuffer
from mfrl_planner.simulation.setting import Setting
from mfrl_planner.simulation.state import Aircraft

TAKE_OFF_MPS = 0.02  # well over the climb that still counts as rest, so the two cannot alternate


class FirmwareAutopilot:
    """Boots the firmware until it is ready, over level ground at z = 0.

    Arming and spooling up take seconds of the firmware's time, within one `advance`. They do not
    count in `time_s`, so a plan that is paced by it waits for the lift-off.
    """

    rates_age_s: float | None = None

    def __init__(self, simulation: FirmwareSimulation, start_up_m: float = 0.0) -> None:
        self.simulation, self.aircraft, self.time_s = simulation, simulation.aircraft, 0.0
        self._procedures = procedures = FlightProcedures(simulation)
        self._link, self._state = simulation.link, simulation.link.state
        self._landing = False
        procedures.prepare()
        procedures.insist(
            lambda: self._link.stream_message(mavlink.MAVLINK_MSG_ID_ATTITUDE, 1 / PERIOD_S),
            "start its telemetry",
        )
        procedures.wait(lambda: math.isfinite(self._state.euler_rad[2]), "report its attitude")
        self._zero_height()
        if start_up_m > GROUND_TOLERANCE_M:
            start_m = np.add(simulation.site.start_m, (0.0, 0.0, start_up_m))
            hover = SetpointBuffer(start_m, simulation.site.yaw_rad)
            procedures.lift_off()
            procedures.fly_to(self._for_firmware(hover.latest))
        procedures.held_soc = None
        self._hold()

    @property
    def motors_on(self) -> bool:
        return bool(self._state.armed and self.aircraft.soc > 0)

    @property
    def streaming(self) -> bool:
        return self._setpoints.streaming

    @property
    def periods_behind(self) -> float:
        return self._setpoints.periods_behind(self.time_s)

    def estimate(self) -> Aircraft:
        state, estimate = self._state, np.zeros(1, Aircraft.dtype)[0]
        estimate.position_m[:], estimate.velocity_mps[:] = self._position_m(), state.velocity_mps
        estimate.attitude_xyzw[:] = Rotation.from_euler("xyz", state.euler_rad).as_quat()
        estimate.rates_rad_per_s[:] = state.rates_rad_per_s
        return estimate

    def receive(self, setpoint: Floats, stamp_s: float) -> None:
        self._setpoints.receive(setpoint, stamp_s, self.time_s)

    def receive_rates(self, command: Floats) -> None:
        raise OptionError("real firmware is sent only setpoints")

    def change_wind(self, setting: Setting) -> None:
        self.simulation.physics.set_wind(setting.plant.physics.wind_mps)

    def advance(self, duration_s: float) -> None:
        for _ in range(round(duration_s / PERIOD_S)):
            if self._setpoints.timed_out(self.time_s):
                self._hold()
            self._command()
            self._procedures.advance()
            self.time_s += PERIOD_S
            if not self._state.armed:
                self._zero_height()
            if self.simulation.crashed and self.aircraft.soc > 0:
                raise self._procedures.refusal("crashed the aircraft", 0.0)

    def _command(self) -> None:
        """Take off or land where the setpoint asks for it, and choose what to send."""
        procedures, setpoints = self._procedures, self._setpoints
        flying = self._state.armed and not self._landing
        if not flying and self._asks_for_take_off():
            procedures.land()  # a landing that has begun is finished first
            procedures.lift_off(self._state.euler_rad[2])
            self._landing, flying = False, True
        elif flying and self._asks_for_landing():
            self._link.land()
            self._landing, flying = True, False
        target = setpoints.extrapolated(self.time_s)
        procedures.setpoint = self._for_firmware(target) if flying else None

    def _asks_for_take_off(self) -> bool:
        up_m, up_mps = self._setpoints.latest[:2, 2]
        rises = up_mps > TAKE_OFF_MPS or (up_m > GROUND_TOLERANCE_M and up_mps >= 0)
        return bool(rises and self.streaming and self.aircraft.soc > 0)

    def _asks_for_landing(self) -> bool:
        """A firmware lands where it is, so the aircraft must first reach the setpoint."""
        if not self._setpoints.rests_below(GROUND_TOLERANCE_M):
            return False
        place_m = [*self._setpoints.latest[0, :2], 0.0]
        return math.dist(self._position_m(), place_m) < ARRIVED_M

    def _position_m(self) -> Floats:
        position_m = self._state.position_at_m(self.simulation.time_s)
        return self._procedures.frame.to_mission(np.array(position_m))

    def _for_firmware(self, setpoint: Floats) -> Floats:
        rows = setpoint[:JERK].copy()
        rows[0, :3] = self._procedures.frame.from_mission(rows[0, :3])
        return rows

    def _zero_height(self) -> None:
        """The estimated height drifts by more than the tolerance for being on the ground."""
        frame = self._procedures.frame
        self._procedures.frame = frame._replace(origin_height_m=-self._state.position_m[2])

    def _hold(self) -> None:
        self._setpoints = SetpointBuffer(self._position_m(), self._state.euler_rad[2])
