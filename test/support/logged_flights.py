"""Logs of simulated flights, whose true vehicle and wind are known."""

import numpy as np

from mfrl_planner import Mission, Planner
from mfrl_planner.logs import FlightLog
from mfrl_planner.simulation import simulate

NEW_YEAR_2026_S = 1_767_225_600.0


def varied_mission(rng, reach_m=120.0):
    """Legs at several speeds, with climbs, descents and a hover."""
    points = rng.uniform([0, 0, 15], [reach_m, reach_m, 50], (7, 3))
    return Mission(points, speed_mps=rng.uniform(3, 14, 7), hold_s=[0, 0, 0, 4, 0, 0, 0])


def simulated_log(
    vehicle, seed, payload_kg=0.0, wind=(0.0, 0.0), stride=10, rotors=False, reach_m=120.0
):
    """At 100 Hz over `stride`, with the noise of good sensors. Flights are a week apart."""
    rng, conditions = np.random.default_rng(seed), {"payload_kg": payload_kg, "wind_mps": wind}
    vehicle = vehicle.with_autopilot("ideal")  # a fit needs the whole range of speeds
    plan = Planner(vehicle).plan(varied_mission(rng, reach_m), yaw="path", **conditions)
    flight = simulate(vehicle, plan.trajectory, record=True, **conditions)
    assert flight.completed
    rows = flight.history[1::stride]
    count, speeds = len(rows), rows["rotor_speeds_rad_per_s"][:, : len(vehicle.rotors.layout)]
    attitude = rows["attitude_xyzw"] + rng.normal(0, 1e-4 * stride, (count, 4))
    return FlightLog(
        name=f"flight_{seed}",
        time_s=rows["time_s"] - rows["time_s"][0],
        start_unix_s=NEW_YEAR_2026_S + seed * 7 * 86_400,
        velocity_mps=rows["velocity_mps"] + rng.normal(0, 1e-3 * stride, (count, 3)),
        attitude_xyzw=attitude / np.linalg.norm(attitude, axis=1, keepdims=True),
        payload_kg=np.full(count, payload_kg),
        landed=np.zeros(count, bool),
        voltage_v=rows["voltage_v"].copy(),
        current_a=rows["current_a"] * rng.normal(1, 0.01, count),
        rotor_speeds_rad_per_s=speeds.copy() if rotors else None,
    )


def level_log(speed_mps, duration_s=100.0):
    """Straight and level from end to end, with a velocity and nothing else."""
    time_s = np.linspace(0, duration_s, 501)
    return FlightLog("level", time_s, velocity_mps=np.tile([speed_mps, 0.0, 0.0], (501, 1)))
