"""The table of legs."""

import numpy as np

from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.formatting import clock
from mfrl_planner.cli.report.history import History
from mfrl_planner.cli.report.page import Section, Table, TableRow, Text
from mfrl_planner.cli.split import SplitRecord
from mfrl_planner.energy.forecast import EXPECTED, HEAVY


def legs_section(flight: ForecastFlight, history: History, split: SplitRecord | None) -> Section:
    """Return the section with a row of time, charge and energy for each leg."""
    mission, arrivals_s = flight.mission, flight.waypoint_times_s
    lengths_m = np.linalg.norm(np.diff(mission.positions_m, axis=0), axis=1)
    moving_s = np.diff(arrivals_s) - mission.hold_s[:-1]
    # A leg ends when its hold does, so that the legs' energies add up to the flight's.
    ends_s = np.append(0, arrivals_s[1:] + mission.hold_s[1:])
    energies_wh = np.diff(np.interp(ends_s, history.times_s, history.energy_wh))
    expected = 100 * history.soc_at(ends_s[1:], EXPECTED)
    low = np.floor(1000 * history.soc_at(ends_s[1:], HEAVY)) / 10
    energy_decimals = 2 if energies_wh.max() > 0.5 else 4
    packs = [""] * len(lengths_m)
    for number, part in enumerate((split or {}).get("flights", []), 1):
        for leg in range(part["first_waypoint"], part["last_waypoint"]):
            packs[leg] = str(number)
    columns = {
        "Waypoint": [str(number) for number in range(2, len(mission) + 1)],
        "In the file": mission.labels[1:],
        "Arrival (min:s)": [clock(time_s) for time_s in arrivals_s[1:]],
        "Charge (%)": [f"{percent:.1f}" for percent in expected],
        "Low end (%)": [f"{percent:.1f}" for percent in low],
        "Energy (Wh)": [f"{energy_wh:.{energy_decimals}f}" for energy_wh in energies_wh],
        "Length (m)": [f"{length_m:,.1f}" for length_m in lengths_m],
        "Height (m)": [f"{height_m:z,.1f}" for height_m in mission.positions_m[1:, 2]],
        "Mean speed (m/s)": [f"{mps:.1f}" for mps in lengths_m / np.maximum(moving_s, 1e-3)],
        "Hold (s)": [f"{hold_s:g}" if hold_s else "" for hold_s in mission.hold_s[1:]],
        "Flight if split": packs,
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    unsafe = flight.forecast.shortfall_waypoint
    rows = [
        TableRow(cells, "plain" if unsafe is None or waypoint < unsafe else "bad")
        for waypoint, cells in enumerate(zip(*shown.values(), strict=True), 1)
    ]
    text = "Each row is the leg to a waypoint, with any hold there."
    if unsafe is not None:
        text += " The charge is not assured on the red ones."
    worded = (0, 1) if mission.labels else (0,)
    return Section("Legs", [Text(text), Table(list(shown), rows, worded)])
