"""Entries from Python to functions that exist only in compiled code."""

from mfrl_planner.compiled.algebra import vector, zero
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.vectors import scratch
from mfrl_planner.simulation.attitude import attitude_of
from mfrl_planner.trajectory.flatness import flight_power
from mfrl_planner.trajectory.polynomial import TERMS, load_piece, piece_at
from mfrl_planner.trajectory.residual_flatness import follow_with_residual
from mfrl_planner.vehicle.residual import residual_wrench


@kernel
def wrench(model, airflow, rotor_rad_per_s):
    force, torque = residual_wrench(model, vector(airflow), rotor_rad_per_s)
    return force.x, force.y, force.z, torque.x, torque.y, torque.z


@kernel
def mean_power_w(physics, residual, breaks_s, pieces):
    position, yaw, total_w = scratch(TERMS, zero()), scratch(TERMS, 0.0), 0.0
    for sample in range(2000):
        time_s = (sample + 0.5) / 2000 * breaks_s[-1]
        piece = piece_at(breaks_s, time_s)
        load_piece(pieces, piece, position, yaw)
        flight = follow_with_residual(physics, residual, position, yaw, time_s - breaks_s[piece])
        total_w += flight_power(physics, flight)
    return total_w / 2000


@kernel
def quaternion_of(forward, up):
    attitude = attitude_of(vector(forward), vector(up))
    return attitude.xyz.x, attitude.xyz.y, attitude.xyz.z, attitude.w
