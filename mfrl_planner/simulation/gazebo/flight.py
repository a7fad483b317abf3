"""Flying a whole trajectory in Gazebo."""

from typing import Any

import numpy as np

from mfrl_planner.simulation.flight import (
    CAUSES,
    EMPTY_PACK,
    FLYING,
    FlightResult,
    mishap_of,
    pieces_of,
)
from mfrl_planner.simulation.gazebo.fleet import GAZEBO_STEP_S, GazeboFleet
from mfrl_planner.simulation.plant import whole_steps
from mfrl_planner.simulation.setting import setting_of
from mfrl_planner.trajectory.polynomial import STATE_ORDERS, Trajectory
from mfrl_planner.vehicle.description import Vehicle

SETPOINT_PERIOD_S = 0.02


def simulate_in_gazebo(
    vehicle: Vehicle,
    trajectory: Trajectory,
    *,
    soc: float = 1.0,
    step_s: float = GAZEBO_STEP_S,
    record: bool = False,
    **conditions: Any,
) -> FlightResult:
    """As `simulate`, with a setpoint, and a look at the aircraft, every 20 ms."""
    setting = setting_of(vehicle, **conditions)
    pieces_of(trajectory)  # refuses a malformed one
    steps, _ = whole_steps(trajectory.duration_s, step_s)
    marks = [*range(0, steps, round(SETPOINT_PERIOD_S / step_s)), steps]
    times_s = step_s * np.array(marks)
    setpoints = np.stack([trajectory.sample(times_s, order) for order in range(STATE_ORDERS)], 1)

    cause, failure_time_s, squares_m2, volts, history = FLYING, 0.0, [], [], []
    with GazeboFleet(setting, setpoints[0], soc=soc, step_s=step_s) as fleet:
        aircraft = fleet.aircraft[0]
        for row, setpoint in enumerate(setpoints):
            error_m = aircraft.position_m - setpoint[0, :3]
            squares_m2.append(error_m @ error_m)
            volts.append(aircraft.voltage_v)
            if record:
                history.append(fleet.aircraft.copy())
            mishap = mishap_of(aircraft, setpoint[0, 2], squares_m2[-1])
            if cause == FLYING:
                cause, failure_time_s = mishap, float(times_s[row])
            if marks[row] == steps or mishap > EMPTY_PACK:
                break
            fleet.follow(setpoint, step_s * (marks[row + 1] - marks[row]))
    return FlightResult(
        energy_wh=float(aircraft.energy_j) / 3600,
        soc_end=max(float(aircraft.soc), 0.0),
        soc_needed=soc - float(aircraft.soc),
        lowest_voltage_v=float(min(volts)),
        tracking_rms_m=float(np.sqrt(np.mean(squares_m2))),
        tracking_max_m=float(np.sqrt(np.max(squares_m2))),
        steps=marks[row],
        duration_s=float(times_s[row]),
        cause=CAUSES[cause],
        failure_time_s=None if cause == FLYING else failure_time_s,
        history=np.concatenate(history) if record else None,
    )
