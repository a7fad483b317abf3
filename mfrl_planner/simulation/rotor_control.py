"""The inner loops: from collective thrust and body rates to rotor commands."""

from mfrl_planner.compiled.algebra import vector
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import Mat3, Vec3, scratch, vec
from mfrl_planner.simulation.attitude import axes_of, quaternion
from mfrl_planner.simulation.controller import Controller
from mfrl_planner.simulation.plant import (
    Loads,
    accelerations,
    gyroscopic_torque,
    loads_on,
    top_speed,
)
from mfrl_planner.simulation.state import Aircraft, PerRotor, each_times, put
from mfrl_planner.vehicle.description import MAX_ROTORS
from mfrl_planner.vehicle.physics import Physics, rotor_speed, rotor_thrust


@inlined
def observe(controller: Controller, step_s: float, aircraft: Aircraft, axes: Mat3) -> Loads:
    """The model's loads, corrected by the motion that it has failed to predict.

    This takes the place of integral terms. It works from the rotors' true speeds, so saturation
    cannot wind it up.
    """
    model, memory = controller.model, aircraft.observer
    velocity, rates = vector(aircraft.velocity_mps), vector(aircraft.rates_rad_per_s)
    loads = loads_on(model, axes, velocity, rates, aircraft.rotor_speeds_rad_per_s)
    linear, angular = accelerations(model, loads, axes.z, rates)
    missed_linear = vector(memory.missed_mps2) + controller.force_observer_gain * (
        velocity - vector(memory.velocity_mps)
    )
    missed_angular = vector(memory.missed_rad_per_s2) + controller.torque_observer_gain * (
        rates - vector(memory.rates_rad_per_s)
    )
    put(memory.missed_mps2, missed_linear)
    put(memory.missed_rad_per_s2, missed_angular)
    put(memory.velocity_mps, velocity + step_s * (linear + missed_linear))
    put(memory.rates_rad_per_s, rates + step_s * (angular + missed_angular))
    return Loads(
        loads.thrust_n,
        loads.rotor_torque,
        loads.other_force + model.physics.mass_kg * missed_linear,
        loads.other_torque + each_times(missed_angular, model.physics.inertia_kg_m2),
    )


@inner
def _ration(physics: Physics, top_n: float, thrust_n: float, torque: Vec3, out: PerRotor) -> None:
    """Where the rotors cannot give it all: roll and pitch come first, then thrust, then yaw."""
    tilting, shares = vec(torque.x, torque.y, 0.0), physics.allocation
    least_n, most_n = 0.0, physics.rotor_count * top_n
    for rotor in range(physics.rotor_count):
        tilting_n = rotor_thrust(physics, rotor, 0.0, tilting)
        least_n = max(least_n, -tilting_n / shares[rotor, 0])
        most_n = min(most_n, (top_n - tilting_n) / shares[rotor, 0])
    thrust_n = min(max(thrust_n, least_n), most_n) if least_n < most_n else (least_n + most_n) / 2
    yaw_share = 1.0
    for rotor in range(physics.rotor_count):
        out[rotor] = min(max(rotor_thrust(physics, rotor, thrust_n, tilting), 0.0), top_n)
        yawing_n = shares[rotor, 3] * torque.z
        room_n = top_n - out[rotor] if yawing_n > 0 else out[rotor]
        if abs(yawing_n) * yaw_share > room_n:
            yaw_share = room_n / abs(yawing_n)
    for rotor in range(physics.rotor_count):
        out[rotor] += yaw_share * shares[rotor, 3] * torque.z


@inlined
def _command_rotors(
    controller: Controller, aircraft: Aircraft, thrust_n: float, torque: Vec3
) -> None:
    physics, top = controller.model.physics, top_speed(controller.model, aircraft.voltage_v)
    top_n, forces_n, fits = physics.thrust_coefficient * top * top, scratch(MAX_ROTORS, 0.0), True
    for rotor in range(physics.rotor_count):
        forces_n[rotor] = rotor_thrust(physics, rotor, thrust_n, torque)
        fits &= (forces_n[rotor] >= 0) & (forces_n[rotor] <= top_n)
    if not fits:
        _ration(physics, top_n, thrust_n, torque, forces_n)
    for rotor in range(physics.rotor_count):
        speed = aircraft.rotor_speeds_rad_per_s[rotor]
        gap = rotor_speed(physics, forces_n[rotor]) - speed
        lead = controller.spin_up_lead if gap > 0 else controller.spin_down_lead
        aircraft.rotor_commands_rad_per_s[rotor] = min(max(speed + lead * gap, 0.0), top)


@inlined
def steer(
    controller: Controller, aircraft: Aircraft, thrust_n: float, rates: Vec3, forward_torque: Vec3
) -> None:
    """Command the rotors. `forward_torque` is what would be needed with no error in the rates."""
    turning = each_times(rates - vector(aircraft.rates_rad_per_s), controller.rate_gains)
    torque = forward_torque + each_times(turning, controller.model.physics.inertia_kg_m2)
    _command_rotors(controller, aircraft, thrust_n, torque)


@inlined
def hold_rates(
    controller: Controller, step_s: float, aircraft: Aircraft, thrust_mps2: float, rates: Vec3
) -> None:
    """Command the rotors for a collective thrust, over the model's mass, and body rates."""
    model = controller.model
    loads = observe(controller, step_s, aircraft, axes_of(quaternion(aircraft.attitude_xyzw)))
    torque = gyroscopic_torque(model, vector(aircraft.rates_rad_per_s)) - loads.other_torque
    steer(controller, aircraft, model.physics.mass_kg * thrust_mps2, rates, torque)
