"""Commands for a camera, gimbal, servo, relay or gripper, at their places along a mission."""

from typing import NamedTuple


class PayloadCommand(NamedTuple):
    """Sent `delay_s` after the vehicle leaves `waypoint`, counting from 1. 0 is the start."""

    waypoint: int
    mav_command: int
    parameters: tuple[float, ...]
    delay_s: float = 0.0
