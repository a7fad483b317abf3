"""Aircraft that no preset describes."""

import math

from mfrl_planner import Vehicle, load_vehicle


def altered(preset, **sections):
    """A preset with some keys of some sections changed."""
    content = load_vehicle(preset).model_dump()
    for section, changes in sections.items():
        content[section] |= changes
    return Vehicle.model_validate(content)


def physics_alone(preset):
    """Without the correction by real flights, which no simulator or integral has."""
    return load_vehicle(preset).model_copy(update={"flights": None})


def ideal(vehicle):
    return vehicle.with_autopilot("ideal")


def ring(count, arm_m, shift_m=0.0):
    """A rotor layout, its centre ahead of the centre of gravity by `shift_m`."""
    angles = [2 * math.pi * (rotor + 0.5) / count for rotor in range(count)]
    return [
        {
            "x_m": round(arm_m * math.cos(angle) + shift_m, 6),
            "y_m": round(arm_m * math.sin(angle), 6),
            "spin": "cw" if rotor % 2 else "ccw",
        }
        for rotor, angle in enumerate(angles)
    ]


def hexarotor():
    return altered("x500", airframe={"mass_kg": 3.0}, rotors={"layout": ring(6, 0.3)})


def heavy_lifter():
    """25 kg on eight slow 24-inch rotors."""
    return altered(
        "x500",
        airframe={"mass_kg": 25, "inertia_kg_m2": (2.5, 2.5, 4.5), "body_drag_n_s2_per_m2": 0.2},
        rotors={
            "layout": ring(8, 0.85),
            "radius_m": 0.305,
            "thrust_n_s2_per_rad2": 2.4e-4,
            "torque_n_m_s2_per_rad2": 7e-6,
            "drag_n_s2_per_rad_m": 4e-4,
            "max_speed_rad_per_s": 480,
            "spin_up_s": 0.15,
            "spin_down_s": 0.25,
        },
        power={"eta_w_per_n1_5": 2.2, "avionics_w": 60},
        battery={"cells": 12, "capacity_ah": 44, "cell_resistance_ohm": (0.001,) * 12},
        limits={"tilt_deg": 25, "body_rate_deg_per_s": 60, "yaw_rate_deg_per_s": 30},
    )
