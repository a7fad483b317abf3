"""Asking the autopilot for the messages that the bridge reads."""

import math

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.autopilot.link.transactions import Transaction
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4

STATUS_RATE_HZ = 10.0
REPEAT_S = 3.0
_SHARED_RATES_HZ = {
    "HEARTBEAT": STATUS_RATE_HZ,
    "EXTENDED_SYS_STATE": STATUS_RATE_HZ,
    "BATTERY_STATUS": 5.0,
    "HOME_POSITION": 2.0,
    "GPS_GLOBAL_ORIGIN": 0.5,
}
_OWN_RATES_HZ = {
    PX4: {"WIND_COV": 1.0},
    ARDUPILOT: {"SYS_STATUS": STATUS_RATE_HZ, "WIND": 1.0},  # SYS_STATUS shows a fence breach
}
_ODOMETRY = {PX4: ("ODOMETRY",), ARDUPILOT: ("ATTITUDE", "LOCAL_POSITION_NED")}


class StreamRequests:
    """Requests the message streams one at a time, because an answer does not name its stream."""

    def __init__(self, link: AutopilotLink, odometry_rate_hz: float) -> None:
        self._link, self._odometry_rate_hz = link, odometry_rate_hz
        self._waiting: list[tuple[str, float]] = []
        self._transaction: Transaction | None = None
        self._finished_s = -math.inf

    def poll(self, now_s: float, flowing: bool) -> None:
        """Unless the streams are `flowing`, ask for them again, since a reboot forgets them."""
        link, firmware = self._link, str(self._link.state.firmware)
        if self._transaction:
            if not self._transaction.done:
                return
            if self._transaction.error == "no answer":
                self.restart()
            self._transaction, self._finished_s = None, now_s
        if self._waiting:
            name, rate_hz = self._waiting.pop(0)
            message_id = getattr(mavlink, f"MAVLINK_MSG_ID_{name}")
            self._transaction = link.stream_message(message_id, rate_hz)
        elif now_s > self._finished_s + REPEAT_S:
            if not flowing:
                self.restart()
            elif firmware == PX4 and link.state.origin is None:  # it streams only the changes
                self._transaction = link.request_message(mavlink.MAVLINK_MSG_ID_GPS_GLOBAL_ORIGIN)

    def restart(self) -> None:
        """Ask for every stream."""
        firmware = str(self._link.state.firmware)
        odometry = dict.fromkeys(_ODOMETRY[firmware], self._odometry_rate_hz)
        self._waiting = list((_SHARED_RATES_HZ | odometry | _OWN_RATES_HZ[firmware]).items())
