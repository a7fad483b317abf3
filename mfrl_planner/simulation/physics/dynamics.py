"""One step of the motors, the rigid body and the battery: equation (1) of the dynamics paper."""

import math
from typing import NamedTuple

from mfrl_planner.battery.circuit import Pack, draw_power
from mfrl_planner.compiled.algebra import put, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Vec3, scratch
from mfrl_planner.simulation.physics.attitude import axes_of, quaternion, rotated
from mfrl_planner.simulation.physics.plant import Plant, accelerations, loads_on, top_speed
from mfrl_planner.simulation.physics.state import Aircraft, PerRotor, put_attitude
from mfrl_planner.vehicle.description import MAX_ROTORS
from mfrl_planner.vehicle.physics import Physics, air_velocity
from mfrl_planner.vehicle.power import power_draw, shared_power


class Lag(NamedTuple):
    """The share of a motor's gap to its command that is left at a step's end, and on average."""

    end: float
    mean: float


class IntegrationStep(NamedTuple):
    """A time step, with the motors' response over it as they speed up and slow down."""

    length_s: float
    rising: Lag
    falling: Lag


@inlined
def _lag(time_constants: float) -> Lag:
    return Lag(math.exp(-time_constants), -math.expm1(-time_constants) / time_constants)


@inlined
def step_of(plant: Plant, step_s: float) -> IntegrationStep:
    """Return the step of this length, with the plant's motor response precomputed."""
    return IntegrationStep(step_s, _lag(step_s / plant.spin_up_s), _lag(step_s / plant.spin_down_s))


@inlined
def spin_motors(
    plant: Plant, step: IntegrationStep, aircraft: Aircraft, mean_speeds: PerRotor
) -> None:
    """Advance the rotor speeds by a step, and write their means over it to `mean_speeds`.

    The solution is exact for a held command, so a time constant may be shorter than the step.
    """
    top, speeds = top_speed(plant, aircraft.voltage_v), aircraft.rotor_speeds_rad_per_s
    for rotor in range(plant.physics.rotor_count):
        command = min(max(aircraft.rotor_commands_rad_per_s[rotor], 0.0), top)
        gap = speeds[rotor] - command
        lag = step.rising if gap < 0 else step.falling
        mean_speeds[rotor], speeds[rotor] = command + gap * lag.mean, command + gap * lag.end


@inlined
def move_body(
    plant: Plant, step_s: float, aircraft: Aircraft, speeds: PerRotor
) -> tuple[Vec3, Vec3]:
    """A leapfrog step. Gives the up axis and the velocity at its middle, where the loads act.

    The last step's accelerations predict the middle, so one evaluation gives second order.
    """
    half_s = 0.5 * step_s
    velocity, rates = vector(aircraft.velocity_mps), vector(aircraft.rates_rad_per_s)
    attitude = rotated(quaternion(aircraft.attitude_xyzw), half_s * rates)
    axes = axes_of(attitude)
    mid_velocity = velocity + half_s * vector(aircraft.acceleration_mps2)
    mid_rates = rates + half_s * vector(aircraft.angular_acceleration_rad_per_s2)
    loads = loads_on(plant, axes, mid_velocity, mid_rates, speeds)
    linear, angular = accelerations(plant, loads, axes.z, mid_rates)

    rates += step_s * angular
    put(aircraft.position_m, vector(aircraft.position_m) + step_s * (velocity + half_s * linear))
    put(aircraft.velocity_mps, velocity + step_s * linear)
    put_attitude(aircraft, rotated(attitude, half_s * rates))
    put(aircraft.rates_rad_per_s, rates)
    put(aircraft.acceleration_mps2, linear)
    put(aircraft.angular_acceleration_rad_per_s2, angular)
    return axes.z, mid_velocity


@inlined
def rotor_power(physics: Physics, speeds: PerRotor, up: Vec3, velocity: Vec3) -> float:
    """Return the power at the battery's terminals, in W, from the rotor speeds in rad/s."""
    count, thrust_n, still_air_w = physics.rotor_count, 0.0, 0.0
    for rotor in range(count):
        force_n = physics.thrust_coefficient * speeds[rotor] * speeds[rotor]
        thrust_n += force_n
        still_air_w += shared_power(physics, count * force_n)
    airflow = air_velocity(physics, velocity)
    return power_draw(physics, still_air_w / count, thrust_n, up, airflow).watts


@inlined
def drain_pack(pack: Pack, step_s: float, aircraft: Aircraft, power_w: float) -> None:
    """Update the aircraft's charge, voltage, current and energy for `power_w` over one step."""
    aircraft.soc, aircraft.rc_v, aircraft.slow_v, aircraft.voltage_v = draw_power(
        pack, aircraft.soc, aircraft.rc_v, aircraft.slow_v, power_w, step_s
    )
    aircraft.current_a = power_w / aircraft.voltage_v
    aircraft.energy_j += power_w * step_s


@inlined
def advance(plant: Plant, pack: Pack, step: IntegrationStep, aircraft: Aircraft) -> None:
    """Advance the motors, the body and the battery by one step under the rotor commands."""
    speeds = scratch(MAX_ROTORS, 0.0)
    spin_motors(plant, step, aircraft, speeds)
    up, velocity = move_body(plant, step.length_s, aircraft, speeds)
    drain_pack(pack, step.length_s, aircraft, rotor_power(plant.physics, speeds, up, velocity))
    aircraft.time_s += step.length_s
