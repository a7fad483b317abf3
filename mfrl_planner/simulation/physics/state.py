"""Everything about a simulated aircraft that changes as it flies."""

from typing import Annotated

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import put
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.simulation.physics.attitude import Quaternion
from mfrl_planner.vehicle.description import MAX_ROTORS

PerRotor = Annotated[Floats, (MAX_ROTORS,)]


class Observer(Record):
    """The disturbance observer's last sample, and the accelerations that its model misses."""

    time_s: float
    velocity_mps: Triple
    rates_rad_per_s: Triple
    modelled_mps2: Triple
    modelled_rad_per_s2: Triple
    missed_mps2: Triple
    missed_rad_per_s2: Triple


class Demand(Record):
    """What the outer loops ask of the rate loop, until they next run."""

    thrust_n: float
    rates_rad_per_s: Triple
    angular_acceleration_rad_per_s2: Triple
    other_torque_n_m: Triple  # of the air, to be cancelled


class Aircraft(Record):
    """The state of one aircraft. Angular values are in the body frame, and others in ENU."""

    time_s: float
    position_m: Triple
    attitude_xyzw: Annotated[Floats, (4,)]
    velocity_mps: Triple
    rates_rad_per_s: Triple
    rotor_speeds_rad_per_s: PerRotor
    rotor_commands_rad_per_s: PerRotor
    acceleration_mps2: Triple  # this and the next are means over the last step
    angular_acceleration_rad_per_s2: Triple
    soc: float
    rc_v: float
    slow_v: float
    voltage_v: float
    current_a: float
    energy_j: float
    observer: Observer
    demand: Demand


@inlined
def put_attitude(aircraft: Aircraft, attitude: Quaternion) -> None:
    """Store a quaternion as the aircraft's attitude."""
    put(aircraft.attitude_xyzw, attitude.xyz)
    aircraft.attitude_xyzw[3] = attitude.w


@inlined
def each_times(value: Vec3, factors: Floats) -> Vec3:
    """Return the element-wise product of a vector and three factors."""
    return vec(value.x * factors[0], value.y * factors[1], value.z * factors[2])
