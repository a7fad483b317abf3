"""How long and how far an aircraft flies level on a full pack, and at what speed."""

import math
from dataclasses import dataclass

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import IDEAL
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.battery.endurance import endurance_s
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.energy.forecast import PowerProfile, forecast, power_profile
from mfrl_planner.planning.problem.envelope import Envelope, cruise_speeds, envelope_of
from mfrl_planner.trajectory.polynomial import AXES, TERMS
from mfrl_planner.vehicle.description import Vehicle

SPEED_STEPS = 200
DISCHARGE_STEPS = 2000
_EAST = np.array([1.0, 0.0, 0.0])
_COURSES_IN_A_WEST_WIND = {
    "range_into_wind": -_EAST,
    "range_across_wind": np.array([0.0, 1.0, 0.0]),
    "range_with_wind": _EAST,
}


@dataclass(frozen=True)
class SteadyFlight:
    """No take-off, turn or landing is counted. The cut-off voltage ends any of the three times."""

    speed_mps: float
    power_w: float
    to_empty_s: float
    to_reserve_s: float
    assured_s: float  # to the reserve at the low end of the 90 % interval, as a verdict counts
    at_speed_limit: bool = False


def performance(
    vehicle: Vehicle, payload_kg: float = 0.0, wind_mps: tuple[float, float] = (0.0, 0.0)
) -> dict[str, SteadyFlight]:
    """`hover`, `endurance`, and `range` or its three kinds in a wind.

    The speed of `endurance` is through the air, so no wind changes it; others are over the ground.
    """
    vehicle = vehicle.with_autopilot(IDEAL)  # these are the airframe's figures, whoever flies it
    wind_speed_mps = math.hypot(*wind_mps)
    windy = envelope_of(vehicle, payload_kg, (wind_speed_mps, 0.0))
    still = envelope_of(vehicle, payload_kg)
    airspeeds_mps = np.linspace(0, _best_speed_mps(still, _EAST), SPEED_STEPS + 1).tolist()
    loiter_mps = min(airspeeds_mps, key=lambda speed_mps: _power_w(still, speed_mps * _EAST))
    flights = {
        "hover": _steady(vehicle, windy, _EAST, 0.0),
        "endurance": _steady(vehicle, still, _EAST, loiter_mps),
    }
    for name, course in (_COURSES_IN_A_WEST_WIND if wind_speed_mps else {"range": _EAST}).items():
        flights[name] = _steady(vehicle, windy, course, _best_speed_mps(windy, course))
    return flights


def _best_speed_mps(envelope: Envelope, course: Floats) -> float:
    physics, limits, agility, top_mps, *_ = envelope
    legs = np.zeros(1, Leg.dtype)
    legs["speed_mps"] = top_mps
    ends_m = np.array([np.zeros(3), course])
    return float(cruise_speeds(physics, limits, agility, ends_m, legs, 0.0)[0])


def _power_w(envelope: Envelope, velocity_mps: Floats) -> float:
    line = np.zeros((1, AXES, TERMS))
    line[0, :3, 1] = velocity_mps
    return float(power_profile(envelope.physics, np.ones(1), line).power_w[0])


def _steady(vehicle: Vehicle, envelope: Envelope, course: Floats, speed_mps: float) -> SteadyFlight:
    battery, power_w = vehicle.battery, _power_w(envelope, speed_mps * course)
    to_reserve_s = endurance_s(battery, power_w, battery.reserve_soc)
    too_long_s = 1.1 * to_reserve_s + 1
    steps = np.ones(DISCHARGE_STEPS)
    profile = PowerProfile(steps * too_long_s / DISCHARGE_STEPS, steps * power_w)
    verdict = forecast(vehicle, pack_of(battery), profile, np.zeros(1), 1.0)
    return SteadyFlight(
        speed_mps=speed_mps,
        power_w=power_w,
        to_empty_s=endurance_s(battery, power_w),
        to_reserve_s=to_reserve_s,
        assured_s=min(verdict.shortfall_time_s or 0.0, to_reserve_s),
        at_speed_limit=speed_mps == vehicle.limits.speed_m_per_s,
    )
