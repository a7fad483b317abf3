"""The inner loops: from collective thrust and body rates to rotor commands."""

from mfrl_planner.compiled.algebra import put, vector
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import Vec3, scratch, vec
from mfrl_planner.simulation.control.controller import Controller
from mfrl_planner.simulation.physics.plant import gyroscopic_torque, top_speed
from mfrl_planner.simulation.physics.state import Aircraft, PerRotor, each_times
from mfrl_planner.vehicle.description import MAX_ROTORS
from mfrl_planner.vehicle.physics import Physics, rotor_speed, rotor_thrust


@inner
def _desaturate(
    physics: Physics, top_n: float, thrust_n: float, torque: Vec3, out: PerRotor
) -> None:
    """Allocate thrust under saturation: roll and pitch come first, then thrust, then yaw."""
    tilting, shares = vec(torque.x, torque.y, 0.0), physics.allocation
    min_n, max_n = 0.0, physics.rotor_count * top_n
    for rotor in range(physics.rotor_count):
        tilting_n = rotor_thrust(physics, rotor, 0.0, tilting)
        min_n = max(min_n, -tilting_n / shares[rotor, 0])
        max_n = min(max_n, (top_n - tilting_n) / shares[rotor, 0])
    thrust_n = min(max(thrust_n, min_n), max_n) if min_n < max_n else (min_n + max_n) / 2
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
        _desaturate(physics, top_n, thrust_n, torque, forces_n)
    for rotor in range(physics.rotor_count):
        speed = aircraft.rotor_speeds_rad_per_s[rotor]
        gap = rotor_speed(physics, forces_n[rotor]) - speed
        lead = controller.spin_up_lead if gap > 0 else controller.spin_down_lead
        aircraft.rotor_commands_rad_per_s[rotor] = min(max(speed + lead * gap, 0.0), top)


@inlined
def steer(controller: Controller, step_s: float, aircraft: Aircraft) -> None:
    """Command the rotors for one step toward the aircraft's demand."""
    model, demand, rates = controller.model, aircraft.demand, vector(aircraft.rates_rad_per_s)
    wanted, feed_forward = (
        vector(demand.rates_rad_per_s),
        vector(demand.angular_acceleration_rad_per_s2),
    )
    angular_acceleration = feed_forward + each_times(wanted - rates, controller.rate_gains)
    torque = each_times(angular_acceleration, model.physics.inertia_kg_m2) + gyroscopic_torque(
        model, rates
    )
    _command_rotors(controller, aircraft, demand.thrust_n, torque - vector(demand.other_torque_n_m))
    put(demand.rates_rad_per_s, wanted + step_s * feed_forward)
