"""Entries from Python to functions that exist only in compiled code."""

from mfrl_planner.compiled.algebra import vector
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.simulation.physics.attitude import attitude_of
from mfrl_planner.vehicle.residual import residual_wrench


@kernel
def wrench(model, airflow, rotor_rad_per_s):
    force, torque = residual_wrench(model, vector(airflow), rotor_rad_per_s)
    return force.x, force.y, force.z, torque.x, torque.y, torque.z


@kernel
def quaternion_of(forward, up):
    attitude = attitude_of(vector(forward), vector(up))
    return attitude.xyz.x, attitude.xyz.y, attitude.xyz.z, attitude.w
