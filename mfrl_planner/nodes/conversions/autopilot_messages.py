"""The autopilot interface's three messages, in both directions."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import Header

from mfrl_planner import msg
from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import (
    AutopilotCommand,
    AutopilotConfiguration,
    AutopilotStatus,
    CommandKind,
)
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.errors import OptionError
from mfrl_planner.mission import CircleFence, Fence
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.nodes.from_messages import fences_from

MAV_PARAMETERS = 7
_MODES = {getattr(msg.AutopilotStatus, mode.name): mode for mode in FlightMode}
_REQUESTS = {getattr(msg.AutopilotCommand, request.name): request for request in CommandKind}
_PLAIN_FIELDS = {field.name for field in fields(AutopilotStatus)} - {"mode", "home_m", "origin"}


def status_message(status: AutopilotStatus, header: Header) -> msg.AutopilotStatus:
    """Return the status as a message. Its numbers must be Python's own, and not numpy's."""
    message = msg.AutopilotStatus(
        header=header,
        mode=getattr(msg.AutopilotStatus, status.mode.name),
        **{name: getattr(status, name) for name in _PLAIN_FIELDS},
    )
    if status.home_m is not None:
        message.has_home = True
        message.home.x, message.home.y, message.home.z = map(float, status.home_m)
    if status.origin is not None:
        message.has_origin = True
        message.origin_latitude_deg, message.origin_longitude_deg = map(float, status.origin[:2])
        message.origin_altitude_m = float(status.origin.altitude_m)
    return message


def status_from(message: msg.AutopilotStatus) -> AutopilotStatus:
    """Return the status in a message. An unknown mode becomes `FlightMode.OTHER`."""
    home = message.home
    origin = message.origin_latitude_deg, message.origin_longitude_deg, message.origin_altitude_m
    return AutopilotStatus(
        mode=_MODES.get(message.mode, FlightMode.OTHER),
        home_m=(home.x, home.y, home.z) if message.has_home else None,
        origin=Home(*origin) if message.has_origin else None,
        **{name: getattr(message, name) for name in _PLAIN_FIELDS},
    )


def command_message(command: AutopilotCommand) -> msg.AutopilotCommand:
    """Return the command as a message. Missing parameters are sent as 0."""
    padding = [0.0] * (MAV_PARAMETERS - len(command.parameters))
    return msg.AutopilotCommand(
        request=getattr(msg.AutopilotCommand, command.request.name),
        mav_command=command.mav_command,
        parameters=[*map(float, command.parameters), *padding],
    )


def command_from(message: msg.AutopilotCommand) -> AutopilotCommand:
    """Return the command in a message. Raises `OptionError` for an unknown request."""
    if message.request not in _REQUESTS:
        raise OptionError(f"request is {message.request}, which AutopilotCommand does not define")
    parameters = tuple(map(float, message.parameters))
    return AutopilotCommand(_REQUESTS[message.request], message.mav_command, parameters)


def configuration_message(
    configuration: AutopilotConfiguration, header: Header
) -> msg.AutopilotConfiguration:
    """Return the configuration as a message. The header names the frame of the fences."""
    return msg.AutopilotConfiguration(
        header=header,
        id=configuration.id,
        firmware=configuration.firmware,
        parameter_names=list(configuration.parameters),
        parameter_values=list(map(float, configuration.parameters.values())),
        fences=list(map(fence_message, configuration.fences)),
        ceiling_m=float(configuration.ceiling_m or 0.0),
    )


def configuration_from(message: msg.AutopilotConfiguration) -> AutopilotConfiguration:
    """Return the configuration in a message. Raises `MfrlError` if it is malformed."""
    if len(message.parameter_names) != len(message.parameter_values):
        raise OptionError("parameter_names and parameter_values differ in length")
    return AutopilotConfiguration(
        message.id,
        message.firmware,
        dict(zip(message.parameter_names, message.parameter_values, strict=True)),
        fences_from(message.fences),
        message.ceiling_m or None,
    )


def fence_message(fence: Fence, convert: Callable[[Floats], Floats] = np.asarray) -> msg.Fence:
    """Return the fence as a message. `convert` maps its rows of x, y into the message's frame."""
    kind = msg.Fence.INCLUSION if fence.inclusion else msg.Fence.EXCLUSION
    if isinstance(fence, CircleFence):
        x, y = convert(fence.centre_m[None])[0].tolist()
        return msg.Fence(kind=kind, centre=Point(x=x, y=y), radius_m=float(fence.radius_m))
    vertices = [Point(x=x, y=y) for x, y in convert(fence.vertices_m).tolist()]
    return msg.Fence(kind=kind, vertices=vertices)
