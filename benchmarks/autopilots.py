"""Plans flown by real PX4 and ArduCopter, against their own mission mode"""

import os
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.measure import SEED, table
from mfrl_planner import Mission, Options, Planner
from mfrl_planner.planning.advice import advise
from mfrl_planner.simulation import simulate
from mfrl_planner.simulation.on_firmware import simulate_mission_mode, simulate_on_firmware
from mfrl_planner.vehicle.description import AutopilotSection
from support.aircraft import physics_alone
from support.firmware_missions import HARDSHIPS, conditions_of, missions_of, new_hexarotor

VARIABLES = {"px4": "MFRL_PX4", "ardupilot": "MFRL_ARDUCOPTER"}
NAMES = {"px4": "PX4", "ardupilot": "ArduPilot"}
FAMILIES = ("paper", "survey")
MISSIONS, RETUNED_MISSIONS, FEW = 20, 10, 1  # of each family
BASELINE_MPS = 12.0
RETUNED = {
    "WPNAV_SPEED": 1200,
    "WPNAV_ACCEL": 400,
    "WPNAV_JERK": 4,
    "WPNAV_ACCEL_Z": 200,
    "WPNAV_SPEED_UP": 300,
}
X500 = physics_alone("x500")
FIGURES = ["Flights", "Trips", "Furthest from the route, m", "Worst waypoint, m"]


class Figures(NamedTuple):
    tripped: bool
    off_route_m: float
    miss_m: float
    energy_wh: float
    forecast_wh: float
    tracking_m: float
    model_tripped: bool
    model_tracking_m: float


def streamed(vehicle, missions, hardship="none", planned_for=None, **more):
    planner, program = (
        Planner(planned_for or vehicle),
        os.environ[VARIABLES[vehicle.autopilot.firmware]],
    )
    rows = []
    for seed, points in enumerate(missions):
        told, conditions = conditions_of(hardship, seed)
        plan = planner.plan(points, **told)
        flight = simulate_on_firmware(
            vehicle, plan.trajectory, program, planned_for=planned_for, **conditions, **more
        )
        model = simulate(vehicle, plan.trajectory, planned_for=planned_for, **conditions)
        route = flight.off_route_max_m(points), flight.waypoint_miss_max_m(points)
        energies = flight.energy_wh, plan.forecast.energy_wh
        modelled = not model.completed, model.tracking_max_m
        rows.append((not flight.completed, *route, *energies, flight.tracking_max_m, *modelled))
    return Figures(*np.array(rows).T)


def own_energies_wh(vehicle, missions, speed_mps=BASELINE_MPS):
    program = os.environ[VARIABLES[vehicle.autopilot.firmware]]
    flights = [
        simulate_mission_mode(vehicle, Mission(points), program, speed_mps=speed_mps)
        for points in missions
    ]
    assert all(flight.completed for flight in flights)
    return np.array([flight.energy_wh for flight in flights])


@cache
def baseline_wh(firmware, family):
    return own_energies_wh(X500.with_autopilot(firmware), missions_of(family, MISSIONS, SEED))


@cache
def stock_flights(firmware, family):
    return streamed(X500.with_autopilot(firmware), missions_of(family, MISSIONS, SEED))


def mixed(count):
    return [points for family in FAMILIES for points in missions_of(family, count, SEED)]


def saved(energies_wh, baselines_wh):
    savings = 100 * (1 - energies_wh / baselines_wh)
    return f"{savings.mean():.1f} ± {savings.std() / len(savings) ** 0.5:.1f} %"


def route_cells(flown):
    return [
        len(flown.tripped),
        int(flown.tripped.sum()),
        f"{flown.off_route_m.max():.2f}",
        f"{flown.miss_m.max():.2f}",
    ]


def tracking_cell(flown):
    real_m, model_m = flown.tracking_m.max(), flown.model_tracking_m.max()
    return f"{real_m:.2f}; {model_m:.2f} ({100 * (model_m / real_m - 1):+.0f} %)"


def savings(firmwares):
    rows = []
    for firmware in firmwares:
        for family in FAMILIES:
            flown = stock_flights(firmware, family)
            error = 100 * np.abs(flown.energy_wh / flown.forecast_wh - 1).max()
            cells = [saved(flown.energy_wh, baseline_wh(firmware, family)), f"{error:.2f} %"]
            rows.append(
                [NAMES[firmware], f"`{family}`", *route_cells(flown), *cells, tracking_cell(flown)]
            )
    extra = ["Energy saved", "Worst forecast", "Worst tracking, m: firmware; model"]
    table(["`x500` on", "Missions", *FIGURES, *extra], rows)


def hardships(firmwares):
    rows = []
    for airframe, missions in (
        (X500, mixed(FEW)),
        (physics_alone("m100"), missions_of("paper", FEW, SEED)),
        (new_hexarotor(), missions_of("paper", FEW, SEED)),
    ):
        for firmware in firmwares:
            for hardship in list(HARDSHIPS)[airframe is X500 :]:
                flown = streamed(airframe.with_autopilot(firmware), missions, hardship)
                rows.append(
                    [
                        f"`{airframe.name}`",
                        NAMES[firmware],
                        hardship,
                        *route_cells(flown),
                        tracking_cell(flown),
                    ]
                )
    table(["Vehicle", "Firmware", "Hardship", *FIGURES, "Worst tracking, m: firmware; model"], rows)


def other_plans(firmwares):
    rows, unnamed = [], X500.model_copy(update={"autopilot": None})
    for firmware in firmwares:
        vehicle = X500.with_autopilot(firmware)
        cases = {
            "Planned for `ideal`": streamed(
                vehicle, mixed(FEW), planned_for=X500.with_autopilot("ideal")
            ),
            "Planned for no named autopilot": streamed(vehicle, mixed(FEW), planned_for=unnamed),
            "In Gazebo": streamed(vehicle, mixed(1)[:1], simulator="gazebo"),
        }
        for case, flown in cases.items():
            rows.append(
                [NAMES[firmware], case, *route_cells(flown), int(flown.model_tripped.sum())]
            )
    table(["`x500` on", "Case", *FIGURES, "The model's trips"], rows)


def advice(firmwares):
    """Each against the same flights on stock parameters. Mission mode has no speed command."""
    rows, missions = [], mixed(FEW)
    for firmware in firmwares:
        stock = X500.with_autopilot(firmware)
        for mission_mode in (False, True):
            found = advise(stock, list(map(Mission, missions)), Options(), mission_mode)
            before_wh, after_wh = (
                own_energies_wh(vehicle, missions, None)
                if mission_mode
                else streamed(vehicle, missions).energy_wh
                for vehicle in (stock, stock.with_autopilot(found.autopilot))
            )
            changes = ", ".join(f"`{change.name}` {change.new:g}" for change in found.changes)
            forecast, flown = (
                1 - found.advised_energy_wh / found.energy_wh,
                1 - after_wh.sum() / before_wh.sum(),
            )
            flights = "Mission mode" if mission_mode else "Streamed"
            rows.append(
                [
                    NAMES[firmware],
                    flights,
                    changes,
                    f"{100 * forecast:.1f} %",
                    f"{100 * flown:.1f} %",
                ]
            )
    table(["`x500` on", "Flights", "Advice", "Forecast saving", "Flown saving"], rows)


def retuned(firmwares):
    if "ardupilot" not in firmwares:
        return
    vehicle = X500.with_autopilot(AutopilotSection(firmware="ardupilot", parameters=RETUNED))
    rows = []
    for family in FAMILIES:
        raised_wh = own_energies_wh(vehicle, missions_of(family, RETUNED_MISSIONS, SEED))
        stock_wh = baseline_wh("ardupilot", family)[:RETUNED_MISSIONS]
        streamed_wh = stock_flights("ardupilot", family).energy_wh[:RETUNED_MISSIONS]
        cells = saved(raised_wh, stock_wh), saved(streamed_wh, stock_wh)
        rows.append([f"`{family}`", RETUNED_MISSIONS, *cells])
    savers = ["Mission mode, five parameters raised", "Streamed plans, stock parameters"]
    table(["Energy saved on ArduPilot", "Missions", *savers], rows)


def run():
    firmwares = [firmware for firmware, variable in VARIABLES.items() if os.environ.get(variable)]
    for firmware in VARIABLES.keys() - firmwares:
        print(f"{NAMES[firmware]} is skipped: {VARIABLES[firmware]} is not set.\n")
    for part in (savings, retuned, hardships, other_plans, advice) if firmwares else ():
        part(firmwares)
