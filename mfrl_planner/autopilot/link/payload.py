"""Passing camera, gimbal, servo, relay and gripper commands to the autopilot."""

import math
from collections import deque
from collections.abc import Callable, Sequence

from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.autopilot.link.transactions import CommandTransaction
from mfrl_planner.autopilot.parameters import PX4
from mfrl_planner.mission.payload import PAYLOAD_COMMANDS

# PX4 leaves these to a MAVLink camera, as in its own missions. ArduPilot handles them itself.
_CAMERA_PROTOCOL = {529, 530, 531, 532, 534, 2000, 2001, 2500, 2501, 2502, 2503}
_WITH_LOCATION = {195, 201}
_SENT_ONCE = {182, 184, 203, 531, 532, 2000, 42600}  # a repeat would act a second time
RETRY_S, MAX_ATTEMPTS, MAX_QUEUED = 0.3, 3, 100


class PayloadQueue:
    """Commands of one kind go in order, one at a time. `report` is told of each failure."""

    def __init__(self, link: AutopilotLink, report: Callable[[str], None]) -> None:
        self._link, self._report = link, report
        self._waiting: deque[CommandTransaction] = deque()
        self._open: dict[int, CommandTransaction] = {}

    def add(self, command: int, parameters: Sequence[float]) -> None:
        """Queue a `MAV_CMD`. A location is its last three parameters: deg, deg, m above home."""
        if command not in PAYLOAD_COMMANDS:
            return self._report(f"command {command} is not a payload command, and was not sent")
        if len(parameters) > 7 or any(abs(value) > 3e38 for value in parameters):
            return self._report(f"payload command {command} needs at most 7 finite parameters")
        if len(self._waiting) >= MAX_QUEUED:
            return self._report(f"payload command {command} was dropped: {MAX_QUEUED} are waiting")
        state, target = self._link.state, self._link.target
        if state.firmware == PX4 and command in _CAMERA_PROTOCOL:
            target = target[0], mavlink.MAV_COMP_ID_CAMERA
        transaction = CommandTransaction(target, command, parameters)
        long = transaction.outgoing
        if command in _WITH_LOCATION and len(parameters) == 7:
            latitude_deg, longitude_deg, height_m = parameters[4:]
            if not (abs(latitude_deg) <= 90 and abs(longitude_deg) <= 180):
                return self._report(f"payload command {command} has no valid location")
            frame = mavlink.MAV_FRAME_GLOBAL_RELATIVE_ALT
            if state.firmware == PX4:  # it reads every height as above sea level
                frame = mavlink.MAV_FRAME_GLOBAL
                height_m += state.home.altitude_m if state.home else math.nan
            # The floats of COMMAND_LONG would move the place by up to a metre.
            place = round(1e7 * latitude_deg), round(1e7 * longitude_deg), height_m
            transaction.outgoing = mavlink.MAVLink_command_int_message(
                *target, frame, long.command, 0, 0, *parameters[:4], *place
            )
        transaction.retry_s = RETRY_S
        transaction.max_attempts = 1 if command in _SENT_ONCE else MAX_ATTEMPTS
        self._waiting.append(transaction)
        return self.poll()

    def poll(self) -> None:
        """Send each command whose predecessor has ended."""
        for command, transaction in list(self._open.items()):
            if transaction.done:
                del self._open[command]
                if transaction.error:
                    self._report(f"payload command {command}: {transaction.error}")
        for transaction in list(self._waiting):
            if (command := transaction.outgoing.command) not in self._open:
                self._waiting.remove(transaction)
                self._open[command] = self._link.begin(transaction)

    def cancel(self) -> None:
        """Drop all that are waiting or unanswered."""
        for transaction in self._open.values():
            transaction.cancel()
        self._waiting.clear()
        self._open.clear()
