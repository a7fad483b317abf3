"""Seeded flights near the limit of their range, on a day that is worse than declared."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from mfrl_planner import Mission, Planner
from mfrl_planner.battery.circuit import pack_of, with_resistance
from mfrl_planner.mission import CircleFence
from mfrl_planner.onboard.soc_monitor import Charge
from mfrl_planner.vehicle import load_vehicle
from support.battery_sensors import miscalibrated
from support.flights import CALIBRATED, Rig

HARDSHIPS = ("weak pack", "payload", "reported wind", "unreported wind")
ALL_AT_ONCE = "weak pack, payload and unreported wind"
SHAPES = ("out and back", "loop", "survey", "round a fence")
STRONGEST_WIND_MPS = {
    "reference": 5.0,
    "x500": 9.0,
}  # about three quarters of the speed that each cruises at
HEAVIEST_PAYLOAD_KG = {"reference": 0.45, "x500": 0.8}
AIRCRAFT = (("x500", "px4"), ("x500", "ardupilot"), ("reference", None))
MIN_START_SOC, MAX_VOLTAGE_ERROR, MAX_CURRENT_ERROR = 0.3, 0.03, 0.1
MIN_M = 20.0
FITTED_STD = 0.03  # a vehicle file that is surer of itself admits longer missions
HEIGHT_M, WIND_PERIOD_S, STEP_S = 20.0, 2.0, 0.08


class Landing(NamedTuple):
    hardship: str
    code: str
    spare_soc: float  # the true charge over the reserve
    from_home_m: float
    unguarded_spare_soc: float  # had it not turned
    reserve_soc: float


@cache
def _planner(preset, fitted, autopilot=None):
    vehicle = load_vehicle(preset)
    vehicle = vehicle.with_autopilot(autopilot) if autopilot else vehicle
    power = vehicle.power.model_copy(update={"relative_std": FITTED_STD} if fitted else {})
    return Planner(vehicle.model_copy(update={"power": power}))


def _mission(shape, size_m, bearing_rad):
    corners = {
        "out and back": [(1, 0)],
        "loop": [(0.5, -0.4), (1, -0.2), (1, 0.3), (0.4, 0.4)],
        "survey": [(0.4, 0.2), (0.4, -0.2), (0.7, -0.2), (0.7, 0.2), (1, 0.2), (1, -0.2)],
        "round a fence": [(0.5, -0.3), (1, -0.3), (1, 0.3), (0.5, 0.3)],
    }[shape]
    turn = size_m * np.exp(1j * bearing_rad)
    ground = [turn * complex(*corner) for corner in [(0, 0), *corners, (0, 0)]]
    points = [(0, 0, 0), *((at.real, at.imag, HEIGHT_M) for at in ground), (0, 0, 0)]
    fence = CircleFence((0.6 * turn.real, 0.6 * turn.imag), 0.22 * size_m, inclusion=False)
    return Mission(points, fences=[fence] if shape == "round a fence" else [])


def _longest_admitted_m(planner, shape, bearing_rad, charge):
    low_m, high_m = MIN_M, 20_000.0
    for _ in range(11):
        size_m = math.sqrt(low_m * high_m)
        plan = planner.plan(_mission(shape, size_m, bearing_rad))
        lasts = planner.forecast(plan, charge).enough_charge
        low_m, high_m = (size_m, high_m) if lasts else (low_m, size_m)
    return low_m


def _is_admitted(rig, mission):
    goal = rig.fly(mission)
    rig.run(1.0)
    return not goal.result


def range_m(preset, autopilot, fitted, settings=None):
    """How far out a healthy full pack gets, on the longest out-and-back flight that is admitted."""
    planner = _planner(preset, fitted, autopilot)
    rig = Rig(planner, STEP_S, settings=settings)
    size_m = 0.995 * _longest_admitted_m(planner, "out and back", 0.0, rig.executor.inputs.charge)
    while not _is_admitted(
        Rig(planner, STEP_S, settings=settings), _mission("out and back", size_m, 0.0)
    ):
        size_m *= 0.995
    rig.finish(rig.fly(_mission("out and back", size_m, 0.0)))
    return max(east_m for east_m, _, _ in rig.positions_m)


def land(seed, index, hardship=None, wrong_sensors=False):
    """The missions are 92 to 99.5 % of the longest that the executor would start.

    `wrong_sensors` adds errors of gain, a part-used pack that is reported as full, and a named
    autopilot. The result is then None if no mission at all is admitted. Without it, the voltage
    sensor is right, and is declared to be.
    """
    random = np.random.default_rng([seed, index])
    hardship, shape = hardship or HARDSHIPS[index % len(HARDSHIPS)], str(random.choice(SHAPES))
    preset, fitted = str(random.choice(list(STRONGEST_WIND_MPS))), bool(random.random() < 0.75)
    preset, autopilot = AIRCRAFT[index % len(AIRCRAFT)] if wrong_sensors else (preset, None)
    planner, bearing_rad = _planner(preset, fitted, autopilot), random.uniform(0, math.tau)
    severity = math.sqrt(random.random())  # more often bad than mild
    truth = {"soc": random.uniform(0.8, 1.0)}
    if "weak pack" in hardship:
        truth |= {"capacity_factor": 1 - 0.25 * severity, "resistance_factor": 1 + 0.5 * severity}
    if "payload" in hardship:
        truth["payload_kg"] = severity * HEAVIEST_PAYLOAD_KG[preset]
    # Three times in four it opposes the way home, which is the side that strands an aircraft.
    blowing_rad = bearing_rad + random.normal(0, 0.3) + math.pi * (random.random() < 0.25)
    wind = severity * STRONGEST_WIND_MPS[preset] * np.exp(1j * blowing_rad)
    begins, rises = random.uniform(0, 0.3), random.uniform(0.3, 0.7)  # shares of the flight
    sensor = None
    if wrong_sensors:
        truth["soc"] = random.uniform(MIN_START_SOC, 1.0)
        gains = 1 + random.uniform(-1, 1, 2) * (MAX_VOLTAGE_ERROR, MAX_CURRENT_ERROR)
        sensor = miscalibrated(*gains.tolist(), percentage=1.0)

    def new_rig():
        return Rig(
            planner,
            STEP_S,
            [seed, index],
            None if wrong_sensors else CALIBRATED,
            sensor=sensor,
            **truth,
        )

    longest_m = _longest_admitted_m(planner, shape, bearing_rad, new_rig().executor.inputs.charge)
    size_m = random.uniform(0.92, 0.995) * longest_m
    # The executor adds a margin of its own, which counts where little charge is to spare.
    while not _is_admitted(new_rig(), _mission(shape, size_m, bearing_rad)):
        size_m *= 0.9 if wrong_sensors else 0.99
        if size_m < MIN_M:
            return None
    mission = _mission(shape, size_m, bearing_rad)
    reserve_soc = planner.vehicle.battery.reserve_soc
    planned_s = planner.plan(mission).trajectory.duration_s

    def flown(rig):
        goal = rig.fly(mission)
        while not (goal.result and rig.phase == "IDLE"):  # a goal may end in a hold
            if "wind" in hardship:
                now = wind * np.clip((rig.autopilot.time_s / planned_s - begins) / rises, 0, 1)
                rig.blow(now.real, now.imag, "unreported" not in hardship)
            rig.run(WIND_PERIOD_S, lambda: goal.result and rig.phase == "IDLE")
        spare_soc = float(rig.aircraft.soc) - reserve_soc
        return goal.result.code.name, spare_soc, math.hypot(*rig.aircraft.position_m)

    code, spare_soc, from_home_m = flown(new_rig())
    unguarded = math.nan if wrong_sensors else spare_soc
    if (
        code != "NONE" and not wrong_sensors
    ):  # the same flight, with an executor that is told of a pack without end
        rig, pack = new_rig(), pack_of(planner.vehicle.battery)
        endless = with_resistance(pack, 0.0)._replace(capacity_as=1e9)
        rig.false_charge = Charge(1.0, pack=endless)
        unguarded = flown(rig)[1]
    return Landing(hardship, code, spare_soc, from_home_m, unguarded, reserve_soc)
