"""Vehicles, setpoint streams and programs for the firmware tests."""

import os
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from mfrl_planner.vehicle import load_vehicle
from mfrl_planner.vehicle.description import AutopilotSection, RotorMount

VARIABLES = {"px4": "MFRL_PX4", "ardupilot": "MFRL_ARDUCOPTER"}
each_firmware = pytest.mark.parametrize("firmware", list(VARIABLES))


def program_of(firmware):
    if not (program := os.environ.get(VARIABLES[firmware])):
        pytest.skip(f"{VARIABLES[firmware]} is not set")
    return program


def vehicle_with(firmware, name="x500", **parameters):
    autopilot = AutopilotSection(firmware=firmware, parameters=parameters)
    return load_vehicle(name).model_copy(update={"autopilot": autopilot})


def with_ring(vehicle, count, first_deg, first_spin="cw"):
    """Rotors on a ring, counter-clockwise from `first_deg` left of the nose."""
    angles = np.radians(first_deg + 360 / count * np.arange(count))
    spins = ["cw", "ccw"] if first_spin == "cw" else ["ccw", "cw"]
    layout = tuple(
        RotorMount(x_m=round(0.3 * np.cos(a), 6), y_m=round(0.3 * np.sin(a), 6), spin=spins[n % 2])
        for n, a in enumerate(angles)
    )
    return vehicle.model_copy(
        update={"rotors": vehicle.rotors.model_copy(update={"layout": layout})}
    )


def stream_through(points, durations_s):
    """Minimum-jerk legs from rest to rest, through points of x, y, z and yaw."""
    legs = []
    for (start, end), duration_s in zip(
        pairwise(np.array(points, float)), durations_s, strict=True
    ):
        shape = np.polynomial.Polynomial(
            [0, 0, 0, 10, -15, 6], domain=[0, duration_s], window=[0, 1]
        )
        times_s = np.arange(0, duration_s, 0.02)[:, None]
        leg = np.stack([shape.deriv(order)(times_s) * (end - start) for order in range(3)], 1)
        leg[:, 0] += start
        legs.append(leg)
    return np.concatenate(legs)


def processes_in(folder):
    """Those whose working folder is, or was, inside `folder`."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if str(link.readlink()).startswith(f"{folder}/"):
                found.append(int(link.parent.name))
        except OSError:
            continue
    return found
