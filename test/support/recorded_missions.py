"""Missions as PX4 1.16.1 and ArduCopter 4.6.2 flew them on the `x500` preset's physics."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mfrl_planner import Options, load_vehicle, read_mission
from mfrl_planner.planning.autopilot import fly_as_autopilot

FOLDER = Path(__file__).parents[1] / "autopilot" / "flown"
AIRBORNE_M = 0.02


class Recorded(NamedTuple):
    """The time and energy are from lift-off to touch-down."""

    name: str
    wind_mps: tuple[float, float]
    airborne_s: float
    airborne_wh: float

    def forecast(self):
        mission = read_mission(FOLDER / f"{self.name}.plan")
        return fly_as_autopilot(load_vehicle("x500"), mission, Options(wind_mps=self.wind_mps))

    def track(self):
        """Rows of time, position and velocity, from lift-off."""
        rows = np.loadtxt(FOLDER / f"{self.name}.csv.gz", delimiter=",", skiprows=1)
        first, last = np.flatnonzero(rows[:, 3] > AIRBORNE_M)[[0, -1]]
        rows[:, 0] -= rows[first, 0]
        return rows[first : last + 1]


RECORDED = [
    Recorded(Path(name).stem, (float(east), float(north)), float(seconds), float(wh))
    for name, east, north, seconds, wh in csv.reader(
        (FOLDER / "index.csv").read_text().splitlines()[1:]
    )
]
