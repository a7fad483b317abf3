"""Making a fitted vehicle's speed limits, top thrust and cell count agree with its logs."""

import math
from collections.abc import Sequence

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.identification.editing import UNKNOWN_CAPACITY_STD, changed, source_at, value_at
from mfrl_planner.identification.estimates import rounded
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.identification.vehicle.messages import FitMessages
from mfrl_planner.logs.battery import possible_cells
from mfrl_planner.logs.motion import MotionSamples, joined
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

STEP_S = 0.1
MIN_SUPPORT_S, MIN_SUPPORT_SHARE = 2.0, 0.005  # of the time in the air
MIN_LIMIT_MPS = 0.5
EFFICIENCY_RANGE = 0.1, 0.95  # of hover, from the pack to the air
FROM_LOGS = "the most that the logs support; forecasts beyond it are extrapolated"


def within_logs(vehicle: Vehicle, logs: Sequence[LoggedFlight], messages: FitMessages) -> Vehicle:
    """Return the vehicle with the speed limits and the top thrust that the logs support.

    A speed limit is only lowered, unless an earlier fit had set it.
    """
    samples = joined([log.samples.take(log.samples.trusted).thinned(STEP_S) for log in logs])
    velocity_mps = samples.velocity_mps
    for key, speeds_mps in (
        ("limits.speed_m_per_s", np.linalg.norm(velocity_mps, axis=1)),
        ("limits.climb_m_per_s", velocity_mps[:, 2]),
        ("limits.descent_m_per_s", -velocity_mps[:, 2]),
    ):
        logged_mps = max(round(_supported(speeds_mps, samples), 1), MIN_LIMIT_MPS)
        if (
            logged_mps < (value_at(vehicle, key) or math.inf)
            or source_at(vehicle, key) == FROM_LOGS
        ):
            vehicle = changed(vehicle, {key: logged_mps}, FROM_LOGS)
            messages.notes.append(f"{key} is {logged_mps:g}, the most that the logs support.")
    return _with_logged_thrust(vehicle, samples, messages)


def _supported(values: Floats, samples: MotionSamples) -> float:
    """Return the largest value that the logs reach or exceed for long enough in total."""
    falling = np.argsort(-values)
    time_s = samples.step_s[falling].cumsum()
    support_s = max(MIN_SUPPORT_S, MIN_SUPPORT_SHARE * time_s[-1])
    return float(np.interp(support_s, time_s, values[falling]))


def _with_logged_thrust(vehicle: Vehicle, samples: MotionSamples, messages: FitMessages) -> Vehicle:
    """Raise the top thrust if the base's rotors could not have flown the logs."""
    rotors, lift_mps2 = vehicle.rotors, samples.acceleration_mps2 + np.array([0, 0, GRAVITY_MPS2])
    thrusts_n = (vehicle.airframe.mass_kg + samples.payload_kg) * np.linalg.norm(lift_mps2, axis=1)
    logged_n = _supported(thrusts_n, samples) / len(rotors.layout)
    if logged_n <= rotors.top_thrust_n:
        return vehicle
    messages.cautions.append(
        f"The base's rotors are too weak for these flights, so each now gives the {logged_n:.3g} N "
        "that the logs show. Put in your aircraft's own top thrust, inertia and rotor layout."
    )
    values = {
        "rotors.max_speed_rad_per_s": rounded(math.sqrt(logged_n / rotors.thrust_n_s2_per_rad2)),
        "rotors.max_speed_cell_v": None,
        "rotors.max_thrust_n": None,
    }
    return changed(vehicle, values, "the thrust that the logs show")


def with_logged_cells(
    vehicle: Vehicle, logs: Sequence[LoggedFlight], messages: FitMessages
) -> Vehicle:
    """Correct the cell count if the logged voltage contradicts it, and warn of that.

    With the wrong pack, a correct energy would give a wrong state of charge.
    """
    top_v = max((log.power.highest_v for log in logs), default=0.0)
    possible = possible_cells(vehicle.battery, top_v)
    if not possible or vehicle.battery.cells in possible:
        return vehicle
    messages.cautions.append(
        f"The logs reach {top_v:.1f} V, so their pack is not the base's. It now has {possible[0]} "
        "cells and an unknown capacity. Put in battery.capacity_ah and capacity_relative_std, "
        "and run `mfrl fit-battery`."
    )
    values = {"battery.cells": possible[0], "battery.capacity_relative_std": UNKNOWN_CAPACITY_STD}
    return changed(vehicle, values, "the logs' voltage shows another pack than the base's")


def check_efficiency(vehicle: Vehicle, messages: FitMessages) -> None:
    """Add a caution if the fitted hover efficiency is physically implausible."""
    disc_m2 = math.pi * vehicle.rotors.radius_m**2
    ideal_eta = 1 / math.sqrt(2 * vehicle.power.air_density_kg_per_m3 * disc_m2)
    efficiency = ideal_eta / vehicle.power.eta_w_per_n1_5
    if not EFFICIENCY_RANGE[0] < efficiency < EFFICIENCY_RANGE[1]:
        messages.cautions.append(
            f"With this mass and rotor radius, hovering would be {100 * efficiency:.0f} % "
            "efficient. Check both, and the current sensor's scale."
        )
