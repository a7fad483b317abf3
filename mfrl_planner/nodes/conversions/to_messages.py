"""Conversions from the core's types to ROS messages.

Every number is converted to a Python type, because rclpy serialises numpy scalars incorrectly.
"""

import math
from array import array

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header

from mfrl_planner import msg
from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.plan_manager import PlanResponse
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.planning.plan import Plan
from mfrl_planner.trajectory.polynomial import AXES, TERMS

PATH_STEP_S = 0.25
MAX_PATH_STEPS = 1000


def trajectory_message(answer: PlanResponse, header: Header) -> msg.PolynomialTrajectory:
    """Return the plan as a message, with one segment for each polynomial piece."""
    plan, pieces = answer.plan, answer.pieces
    values = array("d", pieces.coefficients.tobytes())
    rows = [values[first : first + TERMS] for first in range(0, len(values), TERMS)]
    segments = []
    for piece, duration_ns in enumerate(pieces.durations_ns.tolist()):
        segment = msg.PolynomialSegment(header=header, num_coeffs=TERMS)
        _set_time(segment.segment_time, duration_ns)
        segment.x, segment.y, segment.z, segment.yaw = rows[AXES * piece : AXES * (piece + 1)]
        segments.append(segment)
    message = msg.PolynomialTrajectory(
        header=header,
        segments=segments,
        id=answer.id,
        waypoint_times_s=array("d", pieces.waypoint_times_s.tobytes()),
        method=plan.options.method,
        outcome=getattr(msg.PolynomialTrajectory, plan.outcome.name),
        solve_ms=float(plan.solve_ms),
    )
    _set_time(message.mission_stamp, answer.request.stamp_ns)
    return message


def prediction_message(
    plan: Plan,
    trajectory_id: int,
    forecast: Forecast | Unknown,
    reserve_soc: float,
    header: Header,
    charge: Charge | Unknown | None = None,
) -> msg.SocPrediction:
    """Return the forecast as a message. For an `Unknown` one, the charge fields are NaN."""
    options, made = plan.options, plan.forecast if isinstance(forecast, Unknown) else forecast
    message = msg.SocPrediction(
        header=header,
        trajectory_id=trajectory_id,
        reserve_soc=float(reserve_soc),
        shortfall_time_s=math.nan,
        energy_wh=float(made.energy_wh),
        forecast_model=made.forecast_model,
        payload_kg=float(options.payload_kg),
    )
    message.wind_mps.x, message.wind_mps.y = options.wind_mps
    if isinstance(forecast, Unknown):
        message.unknown_reason = forecast.reason
        message.soc_start = message.soc_end = message.lowest_voltage_v = math.nan
        message.soc_end_low = message.soc_end_high = message.soc_start_std = math.nan
        return message
    message.known, message.enough_charge = True, bool(forecast.enough_charge)
    message.soc_start, message.soc_end = float(forecast.soc_start), float(forecast.soc_end)
    message.soc_start_std = float(charge.soc_std) if isinstance(charge, Charge) else 0.0
    message.soc_end_low, message.soc_end_high = map(float, forecast.soc_end_interval)
    message.lowest_voltage_v = float(forecast.lowest_voltage_v)
    if forecast.shortfall is not None:
        message.shortfall = getattr(msg.SocPrediction, forecast.shortfall.upper())
        message.shortfall_waypoint = int(forecast.shortfall_waypoint or 0)
        message.shortfall_time_s = float(forecast.shortfall_time_s or 0)
    return message


def estimate_message(charge: Charge | Unknown, battery: Battery, header: Header) -> BatteryState:
    """Return the charge estimate as a message. Discharge is negative, and NaN is unknown."""
    message = BatteryState(header=header, design_capacity=float(battery.capacity_ah))
    message.voltage = message.current = message.temperature = math.nan
    message.percentage = message.charge = message.capacity = math.nan
    if isinstance(charge, Unknown):
        return message
    capacity_ah = float(charge.pack.capacity_as / 3600 if charge.pack else battery.capacity_ah)
    message.present, message.percentage = True, float(charge.soc)
    message.capacity, message.charge = capacity_ah, float(charge.soc * capacity_ah)
    if charge.voltage_v is not None:
        message.voltage = float(charge.voltage_v)
        if charge.power_w is not None:
            message.current = float(-charge.power_w / charge.voltage_v)
    if charge.temperature_c is not None:
        message.temperature = float(charge.temperature_c)
    return message


def path_message(plan: Plan, header: Header, offset_m: Floats | float = 0.0) -> Path:
    """Return the plan as poses for display, shifted by `offset_m`. It includes each waypoint."""
    duration_s = plan.trajectory.duration_s
    steps = min(math.ceil(duration_s / PATH_STEP_S), MAX_PATH_STEPS)
    times_s = np.union1d(np.linspace(0, duration_s, steps + 1), plan.waypoint_times_s)
    poses = []
    rows = plan.trajectory.sample(times_s)
    rows[:, :3] += offset_m
    for x, y, z, yaw in rows.tolist():
        stamped = PoseStamped(header=header)
        position, orientation = stamped.pose.position, stamped.pose.orientation
        position.x, position.y, position.z = x, y, z
        orientation.z, orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        poses.append(stamped)
    return Path(header=header, poses=poses)


def _set_time(field: Time | Duration, nanoseconds: int) -> None:
    field.sec, field.nanosec = divmod(nanoseconds, NS_PER_S)
