"""The final descent, which continues until it meets the ground. It needs no planner."""

import math

import numpy as np

from mfrl_planner.autopilot.interface import AutopilotStatus, CommandKind
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.autopilot.parameters import ARDUPILOT, autopilots_of, parameter_values
from mfrl_planner.executor.monitors.inputs import InputMonitor
from mfrl_planner.executor.monitors.timer import ConditionTimer
from mfrl_planner.executor.outbox import Outbox
from mfrl_planner.executor.take_off import mode_change
from mfrl_planner.planning.problem.via_points import VERTICAL_SPEED_MPS
from mfrl_planner.trajectory.polynomial import YAW, State
from mfrl_planner.vehicle.description import Vehicle

HAND_OVER_HEIGHT_M = 0.4  # above the end of a plan, at which its descent becomes a landing
# Seconds of hover that cost as much as the spool-up, the slow final descent and landing detection.
AUTOPILOT_GROUND_S, IDEAL_GROUND_S = 4.0, 0.5
ACCELERATION_MPS2 = 2.0
MAX_LEAD_M = 0.5  # how far the setpoint may be below the vehicle, to limit the push on landing
# With plain topics, a stalled descent means ground contact. An autopilot needs to see the
# descent commanded for some seconds more before it stops its motors.
STALL_M, STALLED_S, IDLE_STALLED_S, NO_ODOMETRY_MARGIN_S = 0.2, 8.0, 1.0, 30.0
RETRY_S, DISARM_AFTER_S, GIVE_UP_AFTER_S = 2.0, 4.0, 15.0


def landing_speed_mps(vehicle: Vehicle) -> float:
    """The rate of descent near the ground."""
    speeds_mps = [VERTICAL_SPEED_MPS, vehicle.limits.descent_m_per_s or math.inf]
    for section in autopilots_of(vehicle):
        values = parameter_values(section)
        is_ardupilot = section.firmware == ARDUPILOT
        speeds_mps.append(values["LAND_SPEED"] / 100 if is_ardupilot else values["MPC_LAND_SPEED"])
    return min(speeds_mps)


def landing_duration_s(vehicle: Vehicle, height_m: float) -> float:
    """Return the hover time that uses as much energy as a landing from that height."""
    ground_s = AUTOPILOT_GROUND_S if autopilots_of(vehicle) else IDEAL_GROUND_S
    return ground_s + (height_m / landing_speed_mps(vehicle) if height_m > 0 else 0.0)


class Landing:
    """Commands the autopilot's landing, and streams a descent for as long as that is followed.

    `setpoint` is None once the autopilot has taken over.
    """

    def __init__(self, start: State, vehicle: Vehicle, outbox: Outbox) -> None:
        self.setpoint: State | None = None
        self._outbox, self._yaw_rad = outbox, start.yaw_rad
        self._position_m, self._velocity_mps = start.derivatives()[:2, :YAW]
        self._descent_mps = np.array([0.0, 0.0, -landing_speed_mps(vehicle)])
        self._expected_s = landing_duration_s(vehicle, self._position_m[2])
        self._lowest_m, self._stalled = math.inf, ConditionTimer()
        self._on_ground = ConditionTimer()
        self._sent_s, self._accepted = -math.inf, False

    def step(self, inputs: InputMonitor) -> bool:
        """Advance, and return whether the landing is over. Raises `GoalError` on a takeover."""
        self.setpoint = self._descend(inputs)
        if inputs.status:
            return self._under_autopilot(inputs, inputs.status)
        if not inputs.sample:
            return inputs.no_odometry.elapsed_s > self._expected_s + NO_ODOMETRY_MARGIN_S
        height_m = inputs.sample.position_m[2]
        if not self._stalled.update(height_m > self._lowest_m - STALL_M, inputs.step_s):
            self._lowest_m = min(self._lowest_m, height_m)
        return self._stalled.elapsed_s > (IDLE_STALLED_S if inputs.landed else STALLED_S)

    def _under_autopilot(self, inputs: InputMonitor, status: AutopilotStatus) -> bool:
        self._accepted |= status.mode is FlightMode.LAND
        expected = (
            (FlightMode.LAND,) if self._accepted else (FlightMode.OFFBOARD, FlightMode.TAKEOFF)
        )
        if not status.landed and status.mode not in expected:
            raise mode_change(status)
        if self._accepted or status.landed:
            self.setpoint = None
        on_ground_s = self._on_ground.update(status.landed, inputs.step_s)
        # The first LAND is sent even to a disarmed vehicle, to cancel an ARM or a TAKE_OFF.
        if inputs.time_s >= self._sent_s + RETRY_S:
            self._sent_s = inputs.time_s
            if on_ground_s > DISARM_AFTER_S:
                self._outbox.request(CommandKind.DISARM)
            elif not self._accepted:
                self._outbox.request(CommandKind.LAND)
        if on_ground_s > GIVE_UP_AFTER_S:
            self._outbox.warn("the vehicle has landed, but the autopilot does not disarm")
        return (status.landed and not status.armed) or on_ground_s > GIVE_UP_AFTER_S

    def _descend(self, inputs: InputMonitor) -> State:
        """One step of braking to a vertical descent."""
        change_mps = self._descent_mps - self._velocity_mps
        share = min(ACCELERATION_MPS2 * inputs.step_s / max(math.hypot(*change_mps), 1e-9), 1.0)
        mean_mps = self._velocity_mps + share * change_mps / 2
        self._position_m = self._position_m + inputs.step_s * mean_mps
        self._velocity_mps = self._velocity_mps + share * change_mps
        if inputs.sample:
            lowest_m = inputs.sample.position_m[2] - MAX_LEAD_M
            self._position_m[2] = max(self._position_m[2], lowest_m)
        acceleration_mps2 = share * change_mps / max(inputs.step_s, 1e-9)
        return State(self._position_m, self._velocity_mps, acceleration_mps2, yaw_rad=self._yaw_rad)
