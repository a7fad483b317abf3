"""Changing a firmware's parameter, as a ground station does. The product only reads them."""

import math
import struct

from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.transactions import ParameterTransaction


class ParameterWrite(ParameterTransaction):
    """Reads the parameter for its type, and then sets it until the firmware reports `wanted`."""

    def __init__(self, link, name, wanted):
        super().__init__(link.target, name, bytewise=link.state.firmware == "px4")
        self._target, self._wanted = link.target, wanted

    def receive(self, message):
        super().receive(message)
        if not self.done or math.isclose(self.value, self._wanted, rel_tol=1e-6):
            return
        self.done, field = False, self._wanted
        if self._bytewise and message.param_type == mavlink.MAV_PARAM_TYPE_INT32:
            (field,) = struct.unpack("<f", struct.pack("<i", round(field)))
        if self.outgoing.get_type() == "PARAM_REQUEST_READ":
            setting = self._name.encode(), field, message.param_type
            self._send_next(mavlink.MAVLink_param_set_message(*self._target, *setting))


def set_parameter(link, name, value):
    return link.begin(ParameterWrite(link, name, value))
