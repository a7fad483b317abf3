"""How long and how far an aircraft flies level on a full pack, and at what speed."""

import math
from dataclasses import dataclass

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import IDEAL
from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.endurance import endurance_s
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.energy.flight_profile import EnergyConditions, FlightProfile
from mfrl_planner.energy.forecast import PowerProfile, power_profile
from mfrl_planner.energy.model import EnergyModel
from mfrl_planner.planning.problem.envelope import Envelope, cruise_speeds, envelope_of
from mfrl_planner.trajectory.polynomial import Trajectory, taylor_pieces
from mfrl_planner.vehicle.description import Vehicle

SPEED_STEPS = 200
DISCHARGE_STEPS = 2000
HEIGHT_M = 10.0  # any height above the ground will do, so that no take-off is counted
_EAST = np.array([1.0, 0.0, 0.0])
_COURSES_IN_A_WEST_WIND = {
    "range_into_wind": -_EAST,
    "range_across_wind": np.array([0.0, 1.0, 0.0]),
    "range_with_wind": _EAST,
}


@dataclass(frozen=True)
class SteadyFlight:
    """Level flight at one speed from a full pack, with no take-off, turn or landing.

    Each of the three times ends early if the voltage falls to the cut-off.
    """

    speed_mps: float
    power_w: float
    to_empty_s: float
    to_reserve_s: float
    assured_s: float  # until the low end of the 90 % interval reaches the reserve
    at_speed_limit: bool = False


def performance(
    vehicle: Vehicle, payload_kg: float = 0.0, wind_mps: tuple[float, float] = (0.0, 0.0)
) -> dict[str, SteadyFlight]:
    """Forecast the vehicle's hover time, endurance and range.

    Args:
        vehicle: The aircraft. Its autopilot's limits are ignored.
        payload_kg: The mass that it carries.
        wind_mps: The air's east and north velocity. Only its magnitude matters.

    Returns:
        The flights `hover`, `endurance` and `range`. In a wind, `range` is replaced by
        `range_into_wind`, `range_across_wind` and `range_with_wind`. The speed of `endurance` is an
        airspeed, and the others are ground speeds.

    Raises:
        InfeasibleError: The aircraft cannot fly with this payload or in this wind.
    """
    vehicle = vehicle.with_autopilot(IDEAL)  # these are the airframe's figures, whoever flies it
    model, wind_speed_mps = EnergyModel(vehicle), math.hypot(*wind_mps)
    in_wind = EnergyConditions(payload_kg, (wind_speed_mps, 0.0))
    windy, still = envelope_of(vehicle, *in_wind), envelope_of(vehicle, payload_kg)
    airspeeds_mps = np.linspace(0, _best_speed_mps(still, _EAST), SPEED_STEPS + 1).tolist()
    loiter_mps = min(airspeeds_mps, key=lambda speed_mps: _power_w(still, speed_mps * _EAST))
    flights = {
        "hover": _steady(model, in_wind, windy, _EAST, 0.0),
        "endurance": _steady(model, EnergyConditions(payload_kg), still, _EAST, loiter_mps),
    }
    for name, course in (_COURSES_IN_A_WEST_WIND if wind_speed_mps else {"range": _EAST}).items():
        flights[name] = _steady(model, in_wind, windy, course, _best_speed_mps(windy, course))
    return flights


def _best_speed_mps(envelope: Envelope, course: Floats) -> float:
    physics, limits, agility, top_mps, *_ = envelope
    legs = np.zeros(1, Leg.dtype)
    legs["speed_mps"] = top_mps
    ends_m = np.array([np.zeros(3), course])
    return float(cruise_speeds(physics, limits, agility, ends_m, legs, 0.0)[0])


def _line(velocity_mps: Floats, duration_s: float) -> Trajectory:
    start = np.array([(0.0, 0.0, HEIGHT_M), velocity_mps])
    return Trajectory(np.array([duration_s]), taylor_pieces([start]))


def _power_w(envelope: Envelope, velocity_mps: Floats) -> float:
    line = _line(velocity_mps, 1.0)
    return float(power_profile(envelope.physics, line.durations_s, line.coefficients).power_w[0])


def _steady(
    model: EnergyModel,
    conditions: EnergyConditions,
    envelope: Envelope,
    course: Floats,
    speed_mps: float,
) -> SteadyFlight:
    vehicle, battery = model.vehicle, model.vehicle.battery
    physics_w, ones = _power_w(envelope, speed_mps * course), np.ones(DISCHARGE_STEPS)

    def flight(duration_s: float) -> FlightProfile:
        power = PowerProfile(ones * duration_s / DISCHARGE_STEPS, ones * physics_w)
        return FlightProfile(power, np.zeros(1), _line(speed_mps * course, duration_s), conditions)

    # The correction of a steady flight is the same for any duration, so one second gives it.
    power_w = 3600 * model.predict(flight(1.0), Charge(1.0)).energy_wh
    to_reserve_s = endurance_s(battery, power_w, battery.reserve_soc)
    verdict = model.predict(flight(1.1 * to_reserve_s + 1), Charge(1.0))
    return SteadyFlight(
        speed_mps=speed_mps,
        power_w=power_w,
        to_empty_s=endurance_s(battery, power_w),
        to_reserve_s=to_reserve_s,
        assured_s=min(verdict.shortfall_time_s or 0.0, to_reserve_s),
        at_speed_limit=speed_mps == vehicle.limits.speed_m_per_s,
    )
