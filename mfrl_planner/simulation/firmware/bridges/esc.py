"""The speed controllers, which follow the thrust curve that the firmware's parameters declare."""

import math
from typing import Any

from numpy.typing import NDArray

from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.records import Record
from mfrl_planner.simulation.physics.plant import Plant, top_speed
from mfrl_planner.simulation.physics.state import Aircraft

Outputs = NDArray[Any]  # the firmware's signal for each rotor, in the vehicle file's order


class ThrustCurve(Record):
    """Thrust / top thrust = (1 - expo) u + expo u^2, as u goes from 0 at `low` to 1 at `high`."""

    low: float
    high: float
    expo: float


@kernel
def apply_outputs(plant: Plant, curve: ThrustCurve, outputs: Outputs, aircraft: Aircraft) -> None:
    """Set the rotor commands from the firmware's outputs, at the pack's present voltage."""
    top_rad_per_s = top_speed(plant, aircraft.voltage_v)
    for rotor in range(plant.physics.rotor_count):
        throttle = (outputs[rotor] - curve.low) / (curve.high - curve.low)
        throttle = min(throttle, 1.0) if throttle > 0 else 0.0  # NaN stops the motor
        share = throttle * (1 - curve.expo + curve.expo * throttle)
        aircraft.rotor_commands_rad_per_s[rotor] = top_rad_per_s * math.sqrt(share)
