"""What an aircraft can do in given conditions: its limits, its agility and its best speeds."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.stream_limits import controllers_of, stream_limits
from mfrl_planner.autopilot.tracking_error import TrackingError, tracking_error_of
from mfrl_planner.compiled.algebra import norm, zero
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, load
from mfrl_planner.constraints.bounds import Agility, Limits
from mfrl_planner.constraints.limits.drag_reserve import DRAG_FACTOR, demand_mps2
from mfrl_planner.constraints.registry import VALUE_FUNCTIONS, limits_of
from mfrl_planner.energy.forecast import hover_power
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.trajectory.flatness import sample_flight
from mfrl_planner.trajectory.polynomial import AXES, TERMS, Trajectory
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics, air_velocity, axis_force, physics_of
from mfrl_planner.vehicle.power import steady_power

MIN_THRUST_SHARE = 0.03  # of hover: a rotor that stops no longer steers
MIN_THRUST_SHARE_WITH_RESIDUAL = 0.1  # its loads have corners, which samples can miss
TORQUE_RESERVE = 0.25  # of the thrust above hover, left to turn the body with
CRUISE_SHARE = 0.94  # of the tilt and thrust that a steady flight may use
HOVER_SHARE = 0.88  # the same, for holding still in the wind
MIN_CRUISE_LOAD = 0.4  # of the weight; a faster fall leaves no thrust to steer with
RESIDUAL_WIND_SHARE = 0.75  # of the top airspeed, so that some is left to move with
TRIED_AIRSPEEDS_MPS = np.geomspace(1, 50, 50)
MAX_TILT_RAD = math.radians(70)
# The optimiser's constants were tuned for a body that turns at these; others scale from them.
TUNED_ANGULAR_ACCELERATION = 22.0  # rad/s^2
TUNED_BODY_RATE = 3.8  # rad/s
TUNED_MOTOR_LAG_S = 0.05
JERK_RATE_FACTOR = 2.0


class Envelope(NamedTuple):
    """A vehicle's physics, limits and top speeds for one payload and one wind."""

    physics: Physics
    limits: Limits
    agility: Agility
    speed_mps: float
    landing_mps: float
    tracking: TrackingError | None  # None where the plan is followed exactly


def envelope_of(
    vehicle: Vehicle,
    payload_kg: float = 0.0,
    wind_mps: tuple[float, float] = (0.0, 0.0),
    unconstrained: bool = False,
    climb_mps: float | None = None,
    descent_mps: float | None = None,
    gust_excess_mps: float | None = None,
) -> Envelope:
    """Return the envelope for plans that are streamed to the vehicle's autopilot.

    The arguments after `vehicle` are those of `Options`, and last how far a stated gust exceeds
    the wind.

    Raises:
        InfeasibleError: The vehicle cannot lift the payload, or hold its place in the wind.
    """
    physics = physics_of(vehicle, payload_kg, wind_mps)
    weight_n = physics.mass_kg * GRAVITY_MPS2
    top_n = physics.top_rotor_thrust_n / physics.allocation[:, 0].max()
    if top_n < 1.05 * weight_n:
        raise InfeasibleError(
            f"{vehicle.name} cannot lift {physics.mass_kg:g} kg and steer: "
            f"its rotors give {top_n / GRAVITY_MPS2:.3g} kg of thrust"
        )
    controllers = [] if unconstrained else controllers_of(vehicle)
    wind_speed_mps = math.hypot(*wind_mps)
    streamed = stream_limits(
        controllers, top_n / weight_n, wind_speed_mps, gust_excess_mps
    )._asdict()
    streamed_mps, landing_mps = streamed.pop("speed_mps"), streamed.pop("landing_mps")
    declared = {} if unconstrained else _declared_limits(vehicle, climb_mps, descent_mps)
    tighter = {name: min(value, declared.get(name, math.inf)) for name, value in streamed.items()}
    min_share = MIN_THRUST_SHARE_WITH_RESIDUAL if vehicle.residual else MIN_THRUST_SHARE
    min_n = min_share * weight_n / physics.rotor_count
    limits = limits_of(min_rotor_thrust_n=min_n, **declared | tighter)

    top_speed_mps = _speed_at_drag(physics, math.sqrt(top_n**2 - weight_n**2))
    max_wind_mps = math.inf
    if vehicle.residual:
        airspeed_mps = _top_airspeed(physics_of(vehicle, payload_kg), limits)
        max_wind_mps = RESIDUAL_WIND_SHARE * airspeed_mps
        top_speed_mps = min(top_speed_mps, airspeed_mps - wind_speed_mps)
    agility = _agility(vehicle, physics, limits, top_n / weight_n, max_wind_mps)
    if gust_excess_mps:
        _refuse_gust(vehicle, physics, limits, agility, wind_speed_mps + gust_excess_mps)
    speed_mps = min(vehicle.limits.speed_m_per_s or math.inf, top_speed_mps, streamed_mps)
    tracking = None
    if controllers:
        sustained_mps = _speed_at_drag(physics, physics.mass_kg * limits.demand_mps2 / DRAG_FACTOR)
        speed_mps = min(speed_mps, sustained_mps + wind_speed_mps)
        tracking = tracking_error_of(vehicle, controllers, physics, speed_mps, gust_excess_mps)
    return Envelope(physics, limits, agility, speed_mps, landing_mps, tracking)


def _declared_limits(
    vehicle: Vehicle, climb_mps: float | None, descent_mps: float | None
) -> dict[str, float]:
    """Return each limit's value for this vehicle, lowered to the caller's caps."""
    caps = {"climb_mps": climb_mps, "descent_mps": descent_mps}
    return {
        name: min(value(vehicle), caps.get(name) or math.inf) for name, value in VALUE_FUNCTIONS
    }


def _refuse_gust(
    vehicle: Vehicle, physics: Physics, limits: Limits, agility: Agility, gust_mps: float
) -> None:
    """A gust is short, so holding still in it may take all the tilt and thrust of a plan."""
    tangent = min(agility.tilt_tangent, math.sqrt(min(agility.load, limits.load) ** 2 - 1))
    max_mps = _speed_at_drag(physics, tangent * physics.mass_kg * GRAVITY_MPS2)
    if gust_mps > max_mps:
        raise InfeasibleError(
            f"{vehicle.name} cannot beat gusts of {gust_mps:.1f} m/s: within its tilt and thrust "
            f"it holds its place in gusts of at most {math.floor(10 * max_mps) / 10} m/s"
        )


def _speed_at_drag(physics: Physics, drag_n: float) -> float:
    linear, quadratic = physics.rotor_drag, physics.body_drag
    return 2 * drag_n / max(linear + math.sqrt(linear**2 + 4 * quadratic * drag_n), drag_n / 50)


def _top_airspeed(still_air: Physics, limits: Limits) -> float:
    """Return the highest airspeed in m/s that leaves a margin of tilt and thrust on any heading.

    The methods ignore the residual model, so they must stay where its effect is within that margin.
    """
    headings = np.exp(2j * np.pi * np.arange(8) / 8)
    velocities_mps = np.outer(TRIED_AIRSPEEDS_MPS, headings).ravel()
    coefficients = np.zeros((len(velocities_mps), AXES, TERMS))
    coefficients[:, 0, 1], coefficients[:, 1, 1] = velocities_mps.real, velocities_mps.imag
    steady = Trajectory(np.ones(len(coefficients)), coefficients)
    flight = sample_flight(still_air, steady, np.arange(len(coefficients)) + 0.5)
    thrusts_n = still_air.thrust_coefficient * flight.rotor_speeds_rad_per_s**2
    hover_n = still_air.mass_kg * GRAVITY_MPS2 / still_air.rotor_count
    spare_n = (1 - TORQUE_RESERVE) * (still_air.top_rotor_thrust_n - hover_n)
    holds = (
        (flight.up_axis[:, 2] > math.cos(CRUISE_SHARE * min(limits.tilt_rad, MAX_TILT_RAD)))
        & (thrusts_n.min(axis=1) > MIN_CRUISE_LOAD * hover_n)
        & (thrusts_n.max(axis=1) < hover_n + spare_n)
    )
    held = np.logical_and.accumulate(holds.reshape(-1, len(headings)).all(axis=1))
    return float(TRIED_AIRSPEEDS_MPS[max(held.sum() - 1, 0)])


def _agility(
    vehicle: Vehicle, physics: Physics, limits: Limits, top_load: float, max_wind_mps: float
) -> Agility:
    weight_n = physics.mass_kg * GRAVITY_MPS2
    load_factor = top_load - TORQUE_RESERVE * (top_load - 1)
    tilt_tangent = math.tan(min(limits.tilt_rad, MAX_TILT_RAD))
    level_tangent = min(tilt_tangent, math.sqrt(load_factor**2 - 1))

    airspeed_mps = math.hypot(*physics.wind_mps)
    wind_tangent = (physics.body_drag * airspeed_mps + physics.rotor_drag) * airspeed_mps / weight_n
    steady_tangent = min(level_tangent, limits.demand_mps2 / (DRAG_FACTOR * GRAVITY_MPS2))
    if wind_tangent > HOVER_SHARE * steady_tangent or airspeed_mps > max_wind_mps:
        max_mps = min(
            _speed_at_drag(physics, HOVER_SHARE * steady_tangent * weight_n), max_wind_mps
        )
        raise InfeasibleError(
            f"{vehicle.name} cannot beat a wind of {airspeed_mps:.1f} m/s: within its tilt and "
            f"thrust it holds its place in at most {math.floor(10 * max_mps) / 10} m/s"
        )

    # Rotor thrust for each rad/s^2. Holding a heading while tilted also takes yaw torque.
    roll_n, pitch_n, yaw_n = np.abs(physics.allocation[:, 1:]).max(axis=0) * physics.inertia_kg_m2
    headroom_n = min(1.0, top_load - 1) * weight_n / physics.rotor_count
    turning = headroom_n / (math.hypot(roll_n, pitch_n) + 0.5 * level_tangent * yaw_n)
    jerk_rate_rad_per_s = JERK_RATE_FACTOR * limits.jerk_mps3 / GRAVITY_MPS2
    body_rate_rad_per_s = min(limits.body_rate_rad_per_s, jerk_rate_rad_per_s)
    sluggishness = max(
        math.sqrt(TUNED_ANGULAR_ACCELERATION / turning),
        TUNED_BODY_RATE * math.atan(level_tangent) / (math.pi / 4) / body_rate_rad_per_s,
        math.sqrt(max(vehicle.rotors.spin_up_s, vehicle.rotors.spin_down_s) / TUNED_MOTOR_LAG_S),
    )
    spare_tangent = min(level_tangent - 0.6 * wind_tangent, 1.2)
    return Agility.of(
        sluggishness=sluggishness,
        tilt_tangent=tilt_tangent,
        load=load_factor,
        body_rate_rad_per_s=min(0.99 * limits.body_rate_rad_per_s, TUNED_BODY_RATE / sluggishness),
        acceleration_mps2=min(0.41 * GRAVITY_MPS2 * spare_tangent, 0.6 * limits.acceleration_mps2),
        yaw_rate_rad_per_s=min(
            math.radians(vehicle.limits.yaw_rate_deg_per_s),
            limits.yaw_rate_rad_per_s,
            0.5 * limits.body_rate_rad_per_s,
        ),
        yaw_acceleration_rad_per_s2=min(0.25 * headroom_n / yaw_n, 6.0),
        hover_w=hover_power(physics),
    )


@inlined
def _can_sustain(physics: Physics, limits: Limits, agility: Agility, velocity: Vec3) -> bool:
    weight_n = physics.mass_kg * GRAVITY_MPS2
    airflow = air_velocity(physics, velocity)
    load_factor = axis_force(physics, airflow, zero()) * (1 / weight_n)
    leaning = math.sqrt(load_factor.x**2 + load_factor.y**2)
    return (
        leaning <= CRUISE_SHARE * agility.tilt_tangent * load_factor.z
        and demand_mps2(physics, airflow, zero()) <= CRUISE_SHARE * limits.demand_mps2
        and MIN_CRUISE_LOAD
        <= norm(load_factor)
        <= 1 + CRUISE_SHARE * (min(agility.load, limits.load) - 1)
    )


@inner
def _fastest(
    physics: Physics, limits: Limits, agility: Agility, direction: Vec3, cap_mps: float
) -> float:
    vertical_mps = limits.climb_mps if direction.z > 0 else limits.descent_mps
    low, high = 0.0, min(cap_mps, vertical_mps / abs(direction.z))
    if _can_sustain(physics, limits, agility, direction * high):
        return high
    for _ in range(12):
        middle = (low + high) / 2
        sustainable = _can_sustain(physics, limits, agility, direction * middle)
        low, high = (middle, high) if sustainable else (low, middle)
    return max(low, high / 2)


@kernel
def cruise_speeds(
    physics: Physics, limits: Limits, agility: Agility, points: Floats, legs: Table, price_w: float
) -> Floats:
    """Return each leg's steady ground speed in m/s that minimises energy + `price_w` x time."""
    speeds_mps = np.empty(len(legs))
    for i in range(len(legs)):
        chord = load(points, i + 1) - load(points, i)
        direction = chord * (1 / norm(chord))
        low, high = 0.0, _fastest(physics, limits, agility, direction, legs[i].speed_mps)
        for _ in range(10):
            speed = (low + high) / 2
            here_w = steady_power(physics, direction * speed) + price_w
            faster_w = steady_power(physics, direction * (1.001 * speed)) + price_w
            low, high = (speed, high) if faster_w < 1.001 * here_w else (low, speed)
        speeds_mps[i] = high
    return speeds_mps
