"""What an operator does around a mission: the pre-flight, the take-off and the landing."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.link.local_frame import EstimatorFrame
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.autopilot.link.transactions import Transaction
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4
from mfrl_planner.energy.speed_profile import rest_to_rest
from mfrl_planner.errors import SimulatorError
from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S, STATUS_RATE_HZ
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation

READY_TIMEOUT_S, TIMEOUT_S = 90.0, 30.0  # all times here are simulated
ALIGNMENT_S = 3.0  # on the ground with a position, for the estimator to average its first fixes
RETRY_S = 1.0
LIFT_OFF_M, LIFT_OFF_MPS = 0.3, 0.3
TRANSIT_MPS, TRANSIT_MPS2 = 2.4, 1.0
MIN_SETTLING_S, MAX_SETTLING_S, STEADY_S = 6.0, 30.0, 2.0
SETTLED_M, SETTLED_MPS, ARRIVED_M = 0.2, 0.15, 1.0
SLOWEST_MPS = 0.1
_ARDUPILOT_RATES_HZ = {
    mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED: 1 / PERIOD_S,
    mavlink.MAVLINK_MSG_ID_HEARTBEAT: STATUS_RATE_HZ,
    mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: STATUS_RATE_HZ,
    mavlink.MAVLINK_MSG_ID_MISSION_CURRENT: 2,
}


class FlightProcedures:
    """Each method advances the simulation until it is done, or raises `SimulatorError`.

    While `setpoint` is not None, it is sent in every period. It is in the estimator's frame.
    """

    frame: EstimatorFrame  # from `prepare`

    def __init__(self, simulation: FirmwareSimulation) -> None:
        self.simulation, self.link, self.state = simulation, simulation.link, simulation.link.state
        self.setpoint: Floats | None = None
        self.held_soc: float | None = float(simulation.aircraft.soc)  # None lets the pack drain

    def advance(self) -> None:
        """Let one period pass."""
        if self.setpoint is not None:
            self.link.send_setpoint(self.setpoint)
        self.simulation.advance()
        if self.held_soc is not None:
            aircraft = self.simulation.aircraft
            aircraft.soc, aircraft.rc_v, aircraft.slow_v = self.held_soc, 0.0, 0.0

    def wait(self, condition: Callable[[], object], what: str, limit_s: float = TIMEOUT_S) -> None:
        """Advance until `condition()` holds. On a timeout, the error says "did not `what`"."""
        start_s = self.simulation.time_s
        while not condition():
            if self.simulation.crashed:
                raise self.refusal(f"crashed, and did not {what}", start_s)
            if self.simulation.time_s > start_s + limit_s:
                raise self.refusal(f"did not {what} within {limit_s:.0f} s", start_s)
            self.advance()

    def pause(self, duration_s: float) -> None:
        """Let time pass."""
        for _ in range(round(duration_s / PERIOD_S)):
            self.advance()

    def retry_until_accepted(
        self, request: Callable[[], Transaction], what: str, limit_s: float = TIMEOUT_S
    ) -> None:
        """Repeat a request until it is accepted, since an autopilot refuses until it is ready."""
        transaction, sent_s = request(), self.simulation.time_s

        def accepted() -> bool:
            nonlocal transaction, sent_s
            if transaction.error and self.simulation.time_s > sent_s + RETRY_S:
                transaction, sent_s = request(), self.simulation.time_s
            return transaction.done and not transaction.error

        self.wait(accepted, what, limit_s)

    def refusal(self, what: str, since_s: float) -> SimulatorError:
        """An error with the autopilot's latest warnings, or else with its output."""
        process = self.simulation.process
        if warnings := process.printed_warnings() or self.state.warnings_since(since_s):
            return SimulatorError(f"{process.name} {what}. It says: {'; '.join(warnings[-5:])}")
        return process.failure(what)

    def prepare(self) -> None:
        """Wait for a position, and find the estimator's frame."""
        link, state, site = self.link, self.state, self.simulation.site
        self.wait(lambda: state.firmware, "send a heartbeat")
        if state.firmware == ARDUPILOT:
            for message_id, rate_hz in _ARDUPILOT_RATES_HZ.items():
                request = partial(link.stream_message, message_id, rate_hz)
                self.retry_until_accepted(request, "start its telemetry")
        self.wait(
            lambda: state.origin and state.home and math.isfinite(state.position_time_s),
            "find its position",
            READY_TIMEOUT_S,
        )
        self.pause(ALIGNMENT_S)
        assert state.origin is not None
        # PX4's height follows GNSS. ArduPilot's follows the barometer, from zero where it started.
        height_m = state.origin.altitude_m - site.home.altitude_m
        if state.firmware == ARDUPILOT:
            height_m = site.start_m[2] - state.position_m[2]
        self.frame = EstimatorFrame(self.simulation.firmware, site.home, state.origin, height_m)

    def arm(self, mode: FlightMode) -> None:
        """Enter a mode, and arm in it."""
        self.retry_until_accepted(
            lambda: self.link.set_mode(mode), f"enter {mode.value} mode", READY_TIMEOUT_S
        )
        self.retry_until_accepted(self.link.arm, "arm", READY_TIMEOUT_S)

    def lift_off(self) -> None:
        """Return at the instant that the aircraft leaves the ground, following setpoints."""
        if self.state.firmware == PX4:
            self.setpoint = np.zeros((3, 4))
            self.setpoint[0] = *self.state.position_m, self.simulation.site.yaw_rad
            self.setpoint[:2, 2] += LIFT_OFF_M, LIFT_OFF_MPS
        self.arm(FlightMode.OFFBOARD)
        if self.state.firmware == ARDUPILOT:  # it ignores setpoints while it is landed
            self.retry_until_accepted(lambda: self.link.take_off(1.0), "accept the take-off")
        self.wait(
            lambda: not (self.simulation.on_ground or self.state.landed) and self.state.armed,
            "lift off",
        )

    def fly_to(self, hold: Floats) -> None:
        """From lift-off, climb, fly across to the setpoint `hold`, and settle there."""
        start_m, goal_m = np.array(self.state.position_m), hold[0, :3]
        above_m = np.array([*start_m[:2], goal_m[2]])
        if math.dist(above_m, goal_m) > ARRIVED_M:
            above_m[2] = max(goal_m[2], start_m[2] + 2 * ARRIVED_M)
            self._follow_line(start_m, above_m, hold)
            start_m = above_m
        self._follow_line(start_m, goal_m, hold)
        self.setpoint = hold
        self.wait(
            lambda: math.dist(self.state.position_m, goal_m) < ARRIVED_M,
            "reach the mission's first point",
            TIMEOUT_S + math.dist(self.state.position_m, goal_m),
        )
        steady_s = 0.0
        for period in range(round(MAX_SETTLING_S / PERIOD_S)):
            near = math.dist(self.state.position_m, goal_m) < SETTLED_M
            slow = math.hypot(*self.state.velocity_mps) < SETTLED_MPS
            steady_s = steady_s + PERIOD_S if near and slow else 0.0
            if steady_s >= STEADY_S and period * PERIOD_S >= MIN_SETTLING_S:
                break
            self.advance()

    def land(self) -> None:
        """Command the landing, and return when the autopilot has disarmed, crashed or given up."""
        simulation = self.simulation
        if self.state.armed:
            self.link.set_mode(FlightMode.LAND)
        self.setpoint = None
        height_m = simulation.aircraft.position_m[2] - simulation.site.floor_m
        end_s = simulation.time_s + TIMEOUT_S + height_m / SLOWEST_MPS
        while self.state.armed and not simulation.crashed and simulation.time_s < end_s:
            self.advance()

    def _follow_line(self, start_m: Floats, end_m: Floats, hold: Floats) -> None:
        """A trapezoidal speed profile, from rest to rest."""
        if math.dist(start_m, end_m) < 1e-6:
            return
        line = rest_to_rest(start_m, end_m, TRANSIT_MPS, TRANSIT_MPS2)
        for state in line.states(np.arange(PERIOD_S, line.duration_s, PERIOD_S)):
            if self.simulation.crashed:
                break
            self.setpoint = hold.copy()
            self.setpoint[:2, :3] = state[:2, :3]
            self.advance()
