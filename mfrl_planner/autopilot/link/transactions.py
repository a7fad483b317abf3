"""Requests that the autopilot must answer: commands, parameters, missions and fences."""

import math
import struct
from collections.abc import Sequence

from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.telemetry import Message
from mfrl_planner.mission.mavlink.items import Item

RETRY_S = 1.0
MAX_ATTEMPTS = 5
NO_COORDINATE = 2**31 - 1
_FENCE = mavlink.MAV_MISSION_TYPE_FENCE
Address = tuple[int, int]  # system and component


class Transaction:
    """The link sends `outgoing` until it is answered. Once `done`, `error` is None or the cause."""

    retry_s, max_attempts = RETRY_S, MAX_ATTEMPTS

    def __init__(self, outgoing: Message) -> None:
        self.done = False
        self.error: str | None = None
        self.outgoing, self._sent_s, self._attempts = outgoing, -math.inf, 0

    def due(self, now_s: float) -> Message | None:
        """The message to send now, if any."""
        if self.done or now_s < self._sent_s + self.retry_s:
            return None
        if self._attempts == self.max_attempts:
            self._finish("no answer")
            return None
        self._sent_s, self._attempts = now_s, self._attempts + 1
        return self.outgoing

    def receive(self, message: Message) -> None:
        """Take in one of the autopilot's messages, which may be about something else."""
        raise NotImplementedError

    def cancel(self) -> None:
        """Send it no more."""
        if not self.done:
            self._finish("cancelled")

    def _send_next(self, outgoing: Message) -> None:
        self.outgoing, self._sent_s, self._attempts = outgoing, -math.inf, 0

    def _finish(self, error: str | None = None) -> None:
        self.done, self.error = True, error


class CommandTransaction(Transaction):
    """Sends a `MAV_CMD` until it is acknowledged. Missing parameters are sent as 0."""

    def __init__(self, target: Address, command: int, parameters: Sequence[float]) -> None:
        padded = [*parameters, *[0.0] * (7 - len(parameters))]
        super().__init__(mavlink.MAVLink_command_long_message(*target, command, 0, *padded))

    def receive(self, message: Message) -> None:
        """Finish on the command's acknowledgement, unless that says it is still in progress."""
        if message.get_type() != "COMMAND_ACK" or message.command != self.outgoing.command:
            return
        if message.result == mavlink.MAV_RESULT_IN_PROGRESS:
            self._attempts = 0
        else:
            self._finish(_refusal("MAV_RESULT", message.result))


class ParameterTransaction(Transaction):
    """Reads a parameter into `value`.

    PX4 carries an integer's bytes in the float field (`bytewise`), and
    ArduPilot its value.
    """

    def __init__(self, target: Address, name: str, bytewise: bool) -> None:
        super().__init__(mavlink.MAVLink_param_request_read_message(*target, name.encode(), -1))
        self.value = math.nan
        self._name, self._bytewise = name, bytewise

    def receive(self, message: Message) -> None:
        """Take the parameter's value."""
        if message.get_type() != "PARAM_VALUE" or message.param_id != self._name:
            return
        self.value = message.param_value
        if self._bytewise and message.param_type == mavlink.MAV_PARAM_TYPE_INT32:
            (self.value,) = struct.unpack("<i", struct.pack("<f", self.value))
        self._finish()


class MissionUpload(Transaction):
    """Item n is sent with sequence number n. `item` is the last that the autopilot asked for."""

    def __init__(self, target: Address, items: Sequence[Item]) -> None:
        super().__init__(mavlink.MAVLink_mission_count_message(*target, len(items)))
        self.item: Item | None = None
        self._target, self._items = target, items

    def receive(self, message: Message) -> None:
        """Send the item that the autopilot asks for, and finish on its acknowledgement."""
        kind = message.get_type()
        if getattr(message, "mission_type", None) != mavlink.MAV_MISSION_TYPE_MISSION:
            return
        if kind in ("MISSION_REQUEST", "MISSION_REQUEST_INT") and message.seq < len(self._items):
            self.item = self._items[message.seq]
            self._send_next(_item_message(self._target, message.seq, self.item))
        # An item that was sent twice draws this answer, and the upload goes on.
        elif kind == "MISSION_ACK" and message.type != mavlink.MAV_MISSION_INVALID_SEQUENCE:
            self._finish(_refusal("MAV_MISSION_RESULT", message.type))


class FenceDownload(Transaction):
    """Reads the fence into `items`. The caller then sends `receipt`, which ends the transfer."""

    def __init__(self, target: Address) -> None:
        super().__init__(mavlink.MAVLink_mission_request_list_message(*target, _FENCE))
        self.items: list[Message] = []
        self.receipt = mavlink.MAVLink_mission_ack_message(*target, 0, _FENCE)
        self._target, self._count = target, -1

    def receive(self, message: Message) -> None:
        """Store the count or the next item, and ask for the one after it."""
        kind = message.get_type()
        if getattr(message, "mission_type", None) != _FENCE:
            return
        if kind == "MISSION_COUNT" and self._count < 0:
            self._count = message.count
        elif kind == "MISSION_ITEM_INT" and message.seq == len(self.items) < self._count:
            self.items.append(message)
        else:
            if kind == "MISSION_ACK" and message.type != mavlink.MAV_MISSION_ACCEPTED:
                self._finish(_refusal("MAV_MISSION_RESULT", message.type))
            return
        if len(self.items) == self._count:
            self._finish()
        else:
            wanted = *self._target, len(self.items), _FENCE
            self._send_next(mavlink.MAVLink_mission_request_int_message(*wanted))


def _item_message(target: Address, sequence: int, item: Item) -> Message:
    scale = 1 if item.frame == mavlink.MAV_FRAME_MISSION else 1e7
    coordinates = [
        round(value * scale) if abs(value * scale) < NO_COORDINATE else NO_COORDINATE
        for value in (item.latitude_deg, item.longitude_deg)
    ]
    header = sequence, item.frame, item.command, int(sequence == 0), int(item.autocontinue)
    parameters = item.param1, item.param2, item.param3, item.param4
    return mavlink.MAVLink_mission_item_int_message(
        *target, *header, *parameters, *coordinates, item.altitude_m
    )


def _refusal(enum: str, result: int) -> str | None:
    """Zero means accepted in both of MAVLink's tables."""
    entry = mavlink.enums[enum].get(result)
    return None if result == 0 else entry.name if entry else f"result {result}"
