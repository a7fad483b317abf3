"""The simulated aircraft's messages. rclpy garbles a numpy scalar, so none is passed on."""

import math
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState
from trajectory_msgs.msg import MultiDOFJointTrajectory

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.odometry import yaw_of
from mfrl_planner.simulation.state import Aircraft
from mfrl_planner.vehicle.description import Battery


def setpoint_from(message: MultiDOFJointTrajectory, frame_id: str) -> Floats:
    """Rows of x, y, z, yaw, from position to acceleration, of the first point."""
    if message.header.frame_id not in ("", frame_id):
        raise OptionError(f"its frame is {message.header.frame_id!r}, and not {frame_id!r}")
    if not (message.points and message.points[0].transforms):
        raise OptionError("it has no point with a transform")
    point, rows = message.points[0], np.zeros((3, 4))
    place, turn = point.transforms[0].translation, point.transforms[0].rotation
    rows[0] = place.x, place.y, place.z, yaw_of((turn.x, turn.y, turn.z, turn.w))
    for order, twists in enumerate((point.velocities, point.accelerations), 1):
        if twists:
            linear = twists[0].linear
            rows[order] = linear.x, linear.y, linear.z, twists[0].angular.z
    return rows


def fill_odometry(message: Odometry, aircraft: Aircraft) -> None:
    """Overwriting one message is several times quicker than making a new one."""
    pose, twist = message.pose.pose, message.twist.twist
    turn = pose.orientation
    turn.x, turn.y, turn.z, turn.w = x, y, z, w = aircraft.attitude_xyzw.tolist()
    across = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    swept = 2 * across @ aircraft.velocity_mps
    _fill(pose.position, aircraft.position_m)
    _fill(twist.linear, aircraft.velocity_mps - w * swept + across @ swept)
    _fill(twist.angular, aircraft.rates_rad_per_s)


def battery_message(aircraft: Aircraft, declared: Battery, temperature_c: float) -> BatteryState:
    """`percentage` is the truth. The true capacity is left out, as a real power module must."""
    voltage_v, soc = float(aircraft.voltage_v), max(float(aircraft.soc), 0.0)
    return BatteryState(
        voltage=voltage_v,
        temperature=float(temperature_c),
        current=-float(aircraft.current_a),
        charge=math.nan,
        capacity=math.nan,
        design_capacity=float(declared.capacity_ah),
        percentage=soc,
        power_supply_status=BatteryState.POWER_SUPPLY_STATUS_DISCHARGING,
        power_supply_health=(
            BatteryState.POWER_SUPPLY_HEALTH_GOOD if soc else BatteryState.POWER_SUPPLY_HEALTH_DEAD
        ),
        present=True,
        cell_voltage=[voltage_v / declared.cells] * declared.cells,
    )


def _fill(vector: Any, values: Floats) -> None:
    vector.x, vector.y, vector.z = values.tolist()
