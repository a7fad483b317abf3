"""The controller's model of the aircraft, and the gains that follow from it."""

import math

import numpy as np

from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.simulation.physics.plant import MAX_STEP_S, Plant, plant_of
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

OUTER_PERIOD_S = 0.01  # of the position and attitude loops; the rate loop runs at every step
MAX_MOTOR_LEAD = 6.0  # the factor by which lead compensation shortens a motor's time constant
# Each loop is this many times slower than the one inside it, which keeps all well damped.
RATES_TO_MOTORS, ATTITUDE_TO_RATES, VELOCITY_TO_ATTITUDE, POSITION_TO_VELOCITY = 2.5, 3.0, 2.5, 3.0
MIN_HEADROOM = 0.1  # of hover thrust; an overloaded aircraft still needs gains
MAX_CORRECTION_MPS2 = 0.6 * GRAVITY_MPS2


class Controller(Record):
    """The ideal controller's model of the aircraft, its gains (1/s) and its limits."""

    model: Plant
    position_gain: float
    velocity_gain: float
    attitude_gains: Triple
    rate_gains: Triple
    force_observer_gain: float
    torque_observer_gain: float
    spin_up_lead: float
    spin_down_lead: float
    max_correction_mps: float
    max_correction_mps2: float


def controller_of(
    vehicle: Vehicle, payload_kg: float = 0.0, wind_mps: tuple[float, float] = (0.0, 0.0)
) -> Controller:
    """Return the ideal controller for the conditions that it is told, true or not.

    Args:
        vehicle: The aircraft in the controller's model.
        payload_kg: The payload in its model.
        wind_mps: The velocity of the air in its model, east and north.
    """
    return controller_for(plant_of(vehicle, payload_kg, wind_mps))


def controller_for(model: Plant) -> Controller:
    """Return a controller whose gains follow from this plant's motor lag and spare torque."""
    physics = model.physics
    lag_s = max(max(model.spin_up_s, model.spin_down_s) / MAX_MOTOR_LEAD, MAX_STEP_S)
    hover_n = physics.mass_kg * GRAVITY_MPS2 / physics.rotor_count
    headroom = min(max(physics.top_rotor_thrust_n / hover_n - 1, MIN_HEADROOM), 1.0)
    rotor_n_per_rad_s2 = np.abs(physics.allocation[:, 1:]).max(axis=0) * physics.inertia_kg_m2
    # A turn that is commanded faster than the rotors can brake it overshoots.
    attitude_gains = np.minimum(
        1 / (lag_s * RATES_TO_MOTORS * ATTITUDE_TO_RATES),
        np.sqrt(headroom * hover_n / rotor_n_per_rad_s2),
    )
    tilt_gain = attitude_gains[:2].min()
    velocity_gain = tilt_gain / VELOCITY_TO_ATTITUDE
    position_gain = velocity_gain / POSITION_TO_VELOCITY
    correction_mps2 = MAX_CORRECTION_MPS2 * math.sqrt(headroom)
    return Controller.of(
        model=model,
        position_gain=position_gain,
        velocity_gain=velocity_gain,
        attitude_gains=attitude_gains,
        rate_gains=attitude_gains * ATTITUDE_TO_RATES,
        force_observer_gain=2 * tilt_gain,
        torque_observer_gain=tilt_gain,
        spin_up_lead=max(model.spin_up_s / lag_s, 1.0),
        spin_down_lead=max(model.spin_down_s / lag_s, 1.0),
        max_correction_mps=correction_mps2 / position_gain,
        max_correction_mps2=correction_mps2,
    )


@inlined
def outer_stride(step_s: float) -> int:
    """Return the number of steps between runs of the outer loops."""
    return max(int(OUTER_PERIOD_S / step_s + 0.5), 1)
