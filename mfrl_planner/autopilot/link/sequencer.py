"""Arming, taking off and changing mode: the steps that each firmware needs, and their repeats."""

import math
from collections.abc import Callable, Generator

import numpy as np

from mfrl_planner.autopilot.interface import CommandKind
from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.autopilot.link.measurements import EstimatedState
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.autopilot.link.transactions import RETRY_S, Transaction
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4

ARM_TIMEOUT_S, TAKE_OFF_TIMEOUT_S, MODE_TIMEOUT_S = 25.0, 15.0, 4.0
PRESTREAM_S = 0.2  # PX4 enters offboard mode only while setpoints arrive
LIFT_OFF_M, LIFT_OFF_MPS = 0.3, 0.3
CLIMBING_MPS, ARDUPILOT_TAKE_OFF_M = 0.1, 1.0
# The modes that arm without a radio, and keep the motors idle.
_ARMING_MODES = {PX4: FlightMode.HOLD, ARDUPILOT: FlightMode.OFFBOARD}
Steps = Generator[None, None, None]


class StepTimeoutError(Exception):
    """The autopilot did not do what a step asked for. It never leaves this module."""


class CommandSequencer:
    """Carries out one request at a time. A new one replaces it, but `TAKE_OFF` waits for `ARM`.

    `asked_mode` is the mode that the request in progress has asked the autopilot for.
    """

    def __init__(
        self,
        link: AutopilotLink,
        odometry: Callable[[], EstimatedState | None],
        report: Callable[[str], None],
    ) -> None:
        self.request: CommandKind | None = None
        self.asked_mode: FlightMode | None = None
        self._link, self._state, self._odometry, self._report = link, link.state, odometry, report
        self._steps: Steps | None = None
        self._transaction: Transaction | None = None
        self._next: CommandKind | None = None
        self._fallback: CommandKind | None = None
        self._now_s = 0.0

    def start(self, request: CommandKind, fallback: CommandKind | None = None) -> None:
        """Begin a request. If it fails, `fallback` follows; a take-off falls back to a landing."""
        if self.request is CommandKind.ARM and request is CommandKind.TAKE_OFF:
            self._next = request
            return
        if request is self.request:
            return
        if refusal := self._refusal(request):
            self._report(f"{request.name} refused: {refusal}")
            return
        self.cancel()
        self.request = request
        self._fallback = CommandKind.LAND if request is CommandKind.TAKE_OFF else fallback
        self._steps = self._steps_of(request)

    def cancel(self) -> None:
        """Send nothing more."""
        if self._transaction:
            self._transaction.cancel()
        self.request = self.asked_mode = self._steps = self._transaction = self._next = None

    def poll(self, now_s: float) -> None:
        """Take the next step, if one is due."""
        self._now_s = now_s
        if self._steps is None or self.request is None:
            return
        try:
            next(self._steps)
            return
        except StopIteration:
            following = self._next
        except StepTimeoutError as error:
            self._report(f"{self.request.name} failed: {error}")
            following = self._fallback
        self.cancel()
        if following:
            self.start(following)

    def _refusal(self, request: CommandKind) -> str:
        state = self._state
        if (
            request in (CommandKind.ARM, CommandKind.DISARM, CommandKind.TAKE_OFF)
            and not state.landed
        ):
            return "the aircraft is in the air"
        if request is CommandKind.OFFBOARD and state.landed:
            return "the aircraft is on the ground; use TAKE_OFF"
        if request is CommandKind.TAKE_OFF and not state.armed:
            return "the aircraft is not armed"
        if request is CommandKind.TAKE_OFF and self._odometry() is None:
            return "the autopilot has no position"
        return ""

    def _steps_of(self, request: CommandKind) -> Steps:
        link, state = self._link, self._state
        if request is CommandKind.ARM:
            end_s = self._now_s + ARM_TIMEOUT_S
            if not state.armed:
                yield from self._enter(_ARMING_MODES[str(state.firmware)], end_s)
            yield from self._repeat(link.arm, lambda: state.armed, end_s)
        elif request is CommandKind.DISARM:
            end_s = self._now_s + MODE_TIMEOUT_S
            yield from self._repeat(
                lambda: link.arm(False), lambda: not (state.armed and state.landed), end_s
            )
        elif request is CommandKind.TAKE_OFF:
            yield from self._take_off()
        else:  # a landing is the last resort, so it is never given up
            limit_s = math.inf if request is CommandKind.LAND else MODE_TIMEOUT_S
            yield from self._enter(FlightMode[request.name], self._now_s + limit_s)

    def _take_off(self) -> Steps:
        """PX4 follows a point just above it. ArduPilot ignores setpoints while it is landed."""
        state, start, end_s = self._state, self._odometry(), self._now_s + TAKE_OFF_TIMEOUT_S
        assert start is not None
        ground_m, commands = start.position_m[2], self._take_off_commands(ground_of=start)
        setpoint = np.zeros((3, 4))
        setpoint[0], setpoint[1, 2] = (*start.position_m, start.yaw_rad), LIFT_OFF_MPS
        while (now := self._odometry()) and state.armed and self._now_s < end_s:
            up_m, up_mps = now.position_m[2], now.velocity_mps[2]
            if state.landed:
                ground_m, setpoint[0, :2] = up_m, now.position_m[:2]
            elif state.mode is FlightMode.OFFBOARD and (
                up_m - ground_m > (1 if up_mps > CLIMBING_MPS else 2) * LIFT_OFF_M
            ):
                return
            if state.firmware == PX4:
                setpoint[0, 2] = up_m + LIFT_OFF_M
                self._link.send_setpoint(setpoint)
            next(commands, None)
            yield
        raise StepTimeoutError("the aircraft did not lift off")

    def _take_off_commands(self, ground_of: EstimatedState) -> Steps:
        state, end_s = self._state, self._now_s + TAKE_OFF_TIMEOUT_S / 2
        yield from self._enter(FlightMode.OFFBOARD, end_s)
        if state.firmware == ARDUPILOT:
            above_home_m = ground_of.position_m[2] - state.home_m[2] if state.home_m else 0.0
            height_m = max(above_home_m, 0.0) + ARDUPILOT_TAKE_OFF_M
            yield from self._repeat(
                lambda: self._link.take_off(height_m),
                lambda: self._accepted() or not state.landed,
                end_s,
            )

    def _enter(self, mode: FlightMode, end_s: float) -> Steps:
        link, state, ready_s = self._link, self._state, self._now_s + PRESTREAM_S
        if mode is FlightMode.OFFBOARD and state.firmware == PX4:
            while self._now_s < ready_s:
                yield
        self.asked_mode = mode
        # Sent even in that mode: if a failsafe chose it, PX4 leaves it when the failsafe clears.
        if state.mode is mode and state.critical:
            self._transaction = link.set_mode(mode)
        yield from self._repeat(lambda: link.set_mode(mode), lambda: state.mode is mode, end_s)

    def _repeat(
        self, send: Callable[[], Transaction], done: Callable[[], bool], end_s: float
    ) -> Steps:
        """An autopilot refuses until it is ready, so a refusal is reported and tried again."""
        began_s, sent_s, cause = self._now_s, -math.inf, "no answer"
        while not done():
            if self._now_s > end_s:
                raise StepTimeoutError(cause)
            if self._now_s >= sent_s + RETRY_S:
                if self._transaction and self._transaction.error and self.request:
                    words = self._state.warnings_since(began_s)[-2:]
                    cause = "; ".join([self._transaction.error, *words])
                    self._report(f"{self.request.name}: {cause}")
                self._transaction, sent_s = send(), self._now_s
                self._transaction.max_attempts = 1  # the link must not repeat it after a cancel
            yield
        self._transaction = None

    def _accepted(self) -> bool:
        transaction = self._transaction
        return bool(transaction and transaction.done and not transaction.error)
