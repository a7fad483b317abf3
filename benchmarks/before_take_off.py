"""Forecasts from the mission file alone, against real flights. It needs ../shared/data/flights."""

import csv

import numpy as np

from benchmarks.measure import table
from mfrl_planner import load_vehicle, read_mission
from mfrl_planner.identification.autopilot.fit import fit_autopilot
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.logged_flight import read_flights
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.planning.options import Options
from support.real_flights import FLIGHTS

FOLDER = FLIGHTS / "amovfly"
BASE = "x500"
HEADER = ["Flights", "MAPE", "Linear regression", "Coverage", "Width", "MAPE of the duration"]


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def regressors(rows):
    """The peer knows each mission's measured energy, which the fit never sees."""
    length, speed, payload, climb, waypoints = (
        column(rows, name)
        for name in ("length_m", "speed_mps", "payload_kg", "climb_m", "waypoints")
    )
    time = length / speed
    return np.column_stack(
        [1 + 0 * time, time, time * payload, length, climb, waypoints, waypoints * speed]
    )


def fitted(rows):
    """As `mfrl fit` without `--mass`."""
    flights = [row["log"] for row in rows if row["log"]]
    fit = fit_vehicle(load_vehicle(BASE), flights, validate=False)
    return fit.vehicle.with_autopilot(fit_autopilot(fit.vehicle, fit.powered).section)


def scores(kept, held):
    vehicle = fitted(kept)
    kept, held = ([row for row in rows if row["mission_wh"]] for rows in (kept, held))
    flights = [
        fly_as_autopilot(
            vehicle,
            read_mission(FOLDER / f"missions/{row['flight']}.waypoints"),
            Options(payload_kg=float(row["payload_kg"])),
        )
        for row in held
    ]
    true_wh = column(held, "mission_wh")
    energy_wh = np.array([flight.forecast.energy_wh for flight in flights])
    low_wh, high_wh = np.array([flight.forecast.energy_wh_interval for flight in flights]).T
    weights = np.linalg.lstsq(regressors(kept), column(kept, "mission_wh"), rcond=None)[0]
    shares = (
        np.abs(energy_wh / true_wh - 1),
        np.abs(regressors(held) @ weights / true_wh - 1),
        (low_wh <= true_wh) & (true_wh <= high_wh),
        (high_wh - low_wh) / energy_wh,
        np.abs([flight.duration_s for flight in flights] / column(held, "mission_s") - 1),
    )
    digits = 2, 2, 1, 1, 2
    return [len(held), *(f"{100 * x.mean():.{n}f}" for x, n in zip(shares, digits, strict=True))]


def indexed_flights():
    """The rows of the index, in the order of time, each with its log if that can be fitted."""
    with (FOLDER / "index.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        flights, _ = read_flights([str(FOLDER / f"logs/{row['flight']}.csv.gz")])
        row["log"], row["day"] = next(iter(flights), None), row["start"][:10]
    return rows


def alternate(rows):
    splits = {"1st, 3rd, ...": (rows[::2], rows[1::2]), "2nd, 4th, ...": (rows[1::2], rows[::2])}
    table(["Fitted to, %", *HEADER], [[name, *scores(*split)] for name, split in splits.items()])


def later_days(rows):
    days, results = [row["day"] for row in rows], []
    for count, day in list(enumerate(sorted(set(days))))[2:]:
        cut = days.index(day)
        results.append([count, *scores(rows[:cut], rows[cut:])])
    table(["Fitted to the first days, %", *HEADER], results)


def run():
    if not FOLDER.is_dir():
        print("Skipped: the flights are not there.\n")
        return
    rows = indexed_flights()
    alternate(rows)
    later_days(rows)
