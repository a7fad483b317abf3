"""Forecasts before take-off, against real PX4 and ArduCopter in mission mode"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.autopilots import NAMES, RETUNED, VARIABLES, X500
from benchmarks.measure import SEED, table
from mfrl_planner import Options, read_mission
from mfrl_planner.export import export_mission
from mfrl_planner.planning.autopilot import fly_as_autopilot
from mfrl_planner.simulation.on_firmware import simulate_mission_mode
from mfrl_planner.vehicle.description import AutopilotSection
from mission.mission_files import ARDUPILOT, PX4, plan
from support.mission_kinds import ARDUPILOT_KINDS, KINDS, mission_rows
from support.recorded_missions import RECORDED

CHANGED = {
    "px4": {
        "MPC_XY_CRUISE": 9,
        "MPC_ACC_HOR": 2,
        "MPC_JERK_AUTO": 8,
        "NAV_ACC_RAD": 5,
        "MPC_Z_V_AUTO_UP": 2,
        "MPC_LAND_SPEED": 1,
        "RTL_RETURN_ALT": 45,
    },
    "ardupilot": RETUNED | {"WPNAV_RADIUS": 600, "RTL_ALT": 4500, "LAND_SPEED_HIGH": 250},
}
MAX_WIND_MPS = 6.0
EACH = 1  # missions of each kind, with stock parameters and with changed ones


def _errors_pct(vehicle, path, flight, options):
    """The forecast's errors of time and energy. The flight runs from lift-off to touch-down."""
    program = os.environ[VARIABLES[vehicle.autopilot.firmware]]
    flown = simulate_mission_mode(
        vehicle, read_mission(path), program, file=path, wind_mps=options.wind_mps
    )
    assert flown.completed, flown.failure
    ratios = flight.duration_s / flown.duration_s, flight.forecast.energy_wh / flown.energy_wh
    return 100 * (np.array(ratios) - 1)


def cases(firmware, seed=SEED, each=EACH):
    """Yield each mission's kind, vehicle, file contents and conditions."""
    for number, kind in enumerate(KINDS if firmware == "px4" else ARDUPILOT_KINDS):
        for draw in range(2 * each):
            rng = np.random.default_rng([seed, firmware == "px4", number, draw])
            parameters = CHANGED[firmware] if draw % 2 else {}
            vehicle = X500.with_autopilot(
                AutopilotSection(firmware=firmware, parameters=parameters)
            )
            wind = MAX_WIND_MPS * rng.random() * np.exp(6.3j * rng.random())
            file = plan(mission_rows(kind, rng), PX4 if firmware == "px4" else ARDUPILOT)
            yield kind, vehicle, json.dumps(file), Options(wind_mps=(wind.real, wind.imag))


def _row(name, what, errors_pct):
    sizes = np.abs(errors_pct)
    figures = (f"{sizes[:, at].mean():.1f}, {sizes[:, at].max():.1f}" for at in (0, 1))
    return [name, what, len(sizes), *figures]


def new_missions(firmware):
    """Every mission is flown as it is, and every stock one again as its export."""
    own, exported = [], []
    with tempfile.TemporaryDirectory() as folder:
        path, export_path = Path(folder, "own.plan"), Path(folder, "export.plan")
        for _, vehicle, text, options in cases(firmware):
            path.write_text(text)
            flight = fly_as_autopilot(vehicle, read_mission(path), options)
            own.append(_errors_pct(vehicle, path, flight, options))
            if not vehicle.autopilot.parameters:
                flight = export_mission(path, export_path, vehicle, options).flight
                exported.append(_errors_pct(vehicle, export_path, flight, options))
    name = NAMES[firmware]
    return [_row(name, "new missions", own), _row(name, "their exports", exported)]


def recorded(firmware):
    flights = [(one, one.forecast()) for one in RECORDED if one.name.startswith(firmware)]
    ratios = [
        (flight.duration_s / one.airborne_s, flight.forecast.energy_wh / one.airborne_wh)
        for one, flight in flights
    ]
    return _row(NAMES[firmware], "recorded", 100 * (np.array(ratios) - 1))


def run():
    rows = []
    for firmware, variable in VARIABLES.items():
        rows.append(recorded(firmware))
        if variable in os.environ:
            rows += new_missions(firmware)
        else:
            print(f"New missions on {NAMES[firmware]} are skipped: set {variable}.\n")
    header = ["Firmware", "Missions", "Flights", "Time error: mean, worst, %"]
    table([*header, "Energy error: mean, worst, %"], rows)
