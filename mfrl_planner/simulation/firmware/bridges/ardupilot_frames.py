"""Which of ArduCopter's fixed frames a rotor layout is, and which output drives each rotor."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from mfrl_planner.errors import SimulatorError
from mfrl_planner.vehicle.description import Vehicle

MAX_BEARING_ERROR_DEG = 22.0
QUAD, HEXA, OCTA, OCTAQUAD, Y6 = 1, 2, 3, 4, 5  # FRAME_CLASS


class CopterFrame(NamedTuple):
    """One of ArduCopter's motor layouts, with its `FRAME_CLASS` and `FRAME_TYPE`."""

    frame_class: int
    frame_type: int
    bearings_deg: tuple[float, ...]  # of each motor, clockwise from the nose
    spins: str  # R turns clockwise seen from above, and L counter-clockwise


FRAMES = (
    CopterFrame(QUAD, 1, (45, 225, 315, 135), "LLRR"),  # X
    CopterFrame(QUAD, 3, (45, 225, 315, 135), "RRLL"),  # H
    CopterFrame(QUAD, 0, (90, 270, 0, 180), "LLRR"),  # plus
    CopterFrame(QUAD, 6, (90, 270, 0, 180), "RRLL"),  # plus, reversed
    CopterFrame(HEXA, 1, (90, 270, 330, 150, 30, 210), "RLRLLR"),  # X
    CopterFrame(HEXA, 0, (0, 180, 240, 60, 300, 120), "RLRLLR"),  # plus
    CopterFrame(Y6, 10, (60, 60, 180, 180, 300, 300), "RLRLRL"),  # Y6B
    CopterFrame(OCTA, 1, (22.5, 202.5, 67.5, 157.5, 337.5, 247.5, 292.5, 112.5), "RRLLLLRR"),  # X
    CopterFrame(OCTA, 14, tuple(22.5 + 45 * motor for motor in range(8)), "LRLRLRLR"),  # CW X
    CopterFrame(OCTA, 0, (0, 180, 45, 135, 315, 225, 270, 90), "RRLLLLRR"),  # plus
    CopterFrame(OCTAQUAD, 1, (45, 315, 225, 135, 315, 45, 135, 225), "LRLRLRLR"),  # X
    CopterFrame(OCTAQUAD, 0, (0, 270, 180, 90, 270, 0, 90, 180), "LRLRLRLR"),  # plus
)


def copter_frame(vehicle: Vehicle) -> tuple[CopterFrame, list[int]]:
    """The nearest frame, and the output of each rotor, from 0. Raises `SimulatorError` if none."""
    layout, matches = vehicle.rotors.layout, []
    bearings_deg = np.array([math.degrees(math.atan2(-each.y_m, each.x_m)) for each in layout])
    spins = np.array(["R" if each.spin == "cw" else "L" for each in layout])
    for frame in FRAMES:
        if len(frame.spins) == len(layout):
            errors_deg = np.abs((bearings_deg[:, None] - frame.bearings_deg + 180) % 360 - 180)
            errors_deg[spins[:, None] != list(frame.spins)] = 360
            rotors, outputs = linear_sum_assignment(errors_deg**2)
            matches.append((errors_deg[rotors, outputs].max(), frame, outputs.tolist()))
    if not matches or min(matches)[0] > MAX_BEARING_ERROR_DEG:
        raise SimulatorError(
            f"{vehicle.name}: rotors.layout matches no ArduCopter frame. It must be an X or plus "
            "with 4, 6 or 8 rotors, a Y6 or an X8, with the directions of spin that ArduPilot "
            "documents for it; PX4 takes any layout"
        )
    return min(matches)[1:]
