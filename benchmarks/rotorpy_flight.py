"""The same flight in RotorPy and in the built-in simulator."""

import numpy as np
from rotorpy.vehicles.multirotor import Multirotor

from mfrl_planner.simulation import STEP_S, Fleet, setting_of

WIND_MPS = (2.0, -1.0)
_FIELDS = {"x": "position_m", "v": "velocity_mps", "q": "attitude_xyzw", "w": "rates_rad_per_s"}


def _multirotor(vehicle):
    airframe, rotors = vehicle.airframe, vehicle.rotors
    parameters = {
        "mass": airframe.mass_kg,
        **dict(zip(("Ixx", "Iyy", "Izz"), airframe.inertia_kg_m2, strict=True)),
        **dict.fromkeys(("Ixy", "Ixz", "Iyz", "rotor_speed_min"), 0.0),
        **dict.fromkeys(("c_Dx", "c_Dy", "c_Dz"), airframe.body_drag_n_s2_per_m2),
        "num_rotors": len(rotors.layout),
        "rotor_pos": {i: np.array([m.x_m, m.y_m, 0.0]) for i, m in enumerate(rotors.layout)},
        "rotor_directions": np.array([1 if m.spin == "cw" else -1 for m in rotors.layout]),
        "rotor_speed_max": rotors.max_speed_rad_per_s,
        "k_eta": rotors.thrust_n_s2_per_rad2,
        "k_m": rotors.torque_n_m_s2_per_rad2,
        "k_d": rotors.drag_n_s2_per_rad_m,
        "tau_m": rotors.spin_up_s,
    }
    return Multirotor(parameters, integrator_kwargs={"rtol": 1e-9, "atol": 1e-9})


def open_loop_gap_m(vehicle, trajectory, duration_s):
    """The furthest apart that the two get, and the distance flown.

    RotorPy is given the rotor commands of our closed-loop flight, so no feedback hides an error.
    """
    fleet = Fleet(setting_of(vehicle, WIND_MPS), trajectory.state_at(0).derivatives())
    ours, theirs = fleet.aircraft[0], _multirotor(vehicle)
    state = {name: ours[field].copy() for name, field in _FIELDS.items()}
    state |= {"wind": np.array([*WIND_MPS, 0]), "rotor_speeds": ours.rotor_speeds_rad_per_s[:4] + 0}
    gap_m = flown_m = 0.0
    for time_s in np.arange(0, duration_s, STEP_S):
        fleet.follow(trajectory.state_at(time_s).derivatives(), STEP_S)
        state = theirs.step(state, {"cmd_motor_speeds": ours.rotor_commands_rad_per_s[:4]}, STEP_S)
        gap_m = max(gap_m, np.linalg.norm(state["x"] - ours.position_m))
        flown_m += STEP_S * np.linalg.norm(ours.velocity_mps)
    return gap_m, flown_m
