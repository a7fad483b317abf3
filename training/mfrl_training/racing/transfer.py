"""Section V of the dynamics paper, with Gazebo in the place of the real aircraft."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.fit.run import run_vehicle_fit
from mfrl_planner.identification.editing import changed, value_at
from mfrl_planner.identification.vehicle.drag import ROTOR_DRAG
from mfrl_planner.logs import FlightLog, write_log
from mfrl_planner.racing.policy import RacePolicy
from mfrl_planner.racing.runs import RaceOptions, RaceRun, fly, race, scores_of
from mfrl_planner.racing.starts import start_setpoints
from mfrl_planner.simulation import Setting, controller_of, setting_of
from mfrl_planner.simulation.gazebo.fleet import GazeboFleet
from mfrl_planner.vehicle import Vehicle, load_vehicle
from mfrl_planner.vehicle.saving import save_vehicle
from mfrl_training.progress import with_progress
from mfrl_training.provenance import markdown_table, write_report
from mfrl_training.racing.learning import RaceTrainingSettings
from mfrl_training.racing.run import Scores, learn

MORE_ROTOR_DRAG = 1.5
STEP_S = 0.001  # Gazebo integrates to first order, and at 15 m/s a lead of 10 ms is 0.15 m
LOG_PERIOD_S = 0.004
LOGGED_FLIGHTS = 4
LOGGED = ("time_s", "position_m", "velocity_mps", "attitude_xyzw", "rotor_speeds_rad_per_s")
TESTED_SHARES = (0.5, 0.96)  # of the way up the policy's limits: 3.3 and 4.5 for `racer`
COLUMNS = {
    "Trained on": "{model}",
    "Thrust-to-weight": "{thrust_to_weight:g}",
    "Charge": "{soc:g}",
    "Finished in Gazebo": "{gazebo[completed]} of {gazebo[runs]}",
    "Lap built in, s": "{builtin[lap_time_s]:.2f}",
    "Lap in Gazebo, s": "{gazebo[lap_time_s]:.2f}",
    "Apart, m": "{apart_m:.3f}",
    "Gate-matched, m": "{gate_matched_m:.3f}",
}


class LoggingFleet(GazeboFleet):
    """One aircraft in Gazebo, whose state is recorded at a fixed period."""

    def __init__(self, setting: Setting, start: Floats) -> None:
        super().__init__(setting, start, step_s=STEP_S)
        self._rows = [self.aircraft.copy()]

    def hold_rates(
        self, thrusts_mps2: ArrayLike, rates_rad_per_s: ArrayLike, duration_s: float
    ) -> None:
        """Hold a thrust and body rates for `duration_s`, recording the states."""
        for _ in range(round(duration_s / LOG_PERIOD_S)):
            super().hold_rates(thrusts_mps2, rates_rad_per_s, LOG_PERIOD_S)
            self._rows.append(self.aircraft.copy())

    def log(self) -> FlightLog:
        """Return the recorded states as a flight log."""
        columns: dict[str, Any] = {
            name: np.concatenate([row[name] for row in self._rows]) for name in LOGGED
        }
        rotors = self.setting.plant.physics.rotor_count
        columns["rotor_speeds_rad_per_s"] = columns["rotor_speeds_rad_per_s"][:, :rotors]
        return FlightLog(name="gazebo", **columns)


def transfer(path: Path | None, folder: Path, rounds: int, runs: int, seed: int) -> list[Scores]:
    """Run the experiment in `folder`, and return the rows of its table.

    The policy at `path` only flies the logs. A new policy is trained on each model.
    """
    start = RacePolicy(path)
    domain, nominal = start.domain, start.domain.vehicle
    truth = changed(nominal, {ROTOR_DRAG: MORE_ROTOR_DRAG * value_at(nominal, ROTOR_DRAG)})
    in_gazebo = setting_of(truth, controller=controller_of(nominal))
    logs = [str(log) for log in _log_flights(start, in_gazebo, folder, seed)]
    save_vehicle(nominal, folder / "nominal.yaml", overwrite=True)
    run_vehicle_fit(logs, str(folder / "nominal.yaml"), None, folder / "fitted.yaml", None)
    fitted = load_vehicle(folder / "fitted.yaml")

    settings = RaceTrainingSettings(seed=seed, rounds=rounds)
    middle, high = np.interp(TESTED_SHARES, (0, 1), domain.thrust_to_weight).round(1).tolist()
    # Only a drained pack holds the rotors back for long. The starts are not those of the logs.
    asked = (middle, 1.0), (high, 1.0), (high, domain.soc[0])
    cases = [RaceOptions(limit, soc=soc, runs=runs, seed=seed + 1) for limit, soc in asked]
    rows = []
    for name, model in models_of(nominal, fitted).items():
        policy = learn(domain.model_copy(update={"vehicle": model}), settings, folder / name)
        for options in with_progress(cases, f"{name} in Gazebo", len(cases)):
            rows.append({"model": name} | compared(policy, options, in_gazebo))
    drags = {"nominal": nominal, "gazebo": truth, "fitted": fitted}
    rotor_drag = {name: value_at(vehicle, ROTOR_DRAG) for name, vehicle in drags.items()}
    write_report(folder / "transfer.json", settings=settings, rotor_drag=rotor_drag, rows=rows)
    return rows


def compared(policy: RacePolicy, options: RaceOptions, in_gazebo: Setting) -> Scores:
    """Score a policy on the model that it was trained on, and in Gazebo from the same starts."""
    expected, simulated = (
        race(policy, options, step_s=STEP_S),
        race(policy, options, True, in_gazebo, STEP_S),
    )
    gaps_m = np.mean([mean_gaps_m(*pair) for pair in zip(expected, simulated, strict=True)], axis=0)
    return (
        asdict(options)
        | {"builtin": scores_of(expected), "gazebo": scores_of(simulated)}
        | dict(zip(("apart_m", "gate_matched_m"), gaps_m.tolist(), strict=True))
    )


def models_of(nominal: Vehicle, fitted: Vehicle) -> dict[str, Vehicle]:
    """Return the fitted model and its two ablations, by name."""
    battery = fitted.battery
    full_v = battery.cell_open_circuit_v[-1]
    ideal_pack = {  # a full pack's voltage, whatever the charge and the load
        "battery.cell_open_circuit_v": tuple(full_v + 1e-6 * soc for soc in battery.soc_points),
        "battery.cell_resistance_ohm": (1e-9,) * len(battery.soc_points),
        "battery.cell_rc_resistance_ohm": 0.0,
        "battery.cell_slow_resistance_ohm": 0.0,
    }
    return {
        "hybrid": fitted,
        "no_residual": nominal.model_copy(update={"residual": None}),
        "no_battery": changed(fitted, ideal_pack),
    }


def mean_gaps_m(one: RaceRun, other: RaceRun) -> tuple[float, float]:
    """Return two runs' mean distance at equal times, and with clocks aligned at each gate."""
    times_s = one.trace["time_s"]

    def mean_m(own_end_s: float, other_times_s: Floats) -> float:
        axes = other.trace["position_m"].T
        places_m = np.column_stack(
            [np.interp(other_times_s, other.trace["time_s"], x) for x in axes]
        )
        gaps_m = np.linalg.norm(one.trace["position_m"] - places_m, axis=1)
        return float(gaps_m[times_s <= own_end_s].mean())

    both = min(len(one.gate_times_s), len(other.gate_times_s))
    own_s, others_s = (np.append(0, run.gate_times_s[:both]) for run in (one, other))
    return (
        mean_m(other.trace["time_s"][-1], times_s),
        mean_m(own_s[-1], np.interp(times_s, own_s, others_s)),
    )


def transfer_table(rows: list[Scores]) -> str:
    """Return the rows as a Markdown table."""

    def cell(text: str, row: Scores) -> str:
        try:
            return text.format(**row)
        except TypeError:  # no run finished, so there is no lap
            return "none"

    cells = [[cell(text, row) for text in COLUMNS.values()] for row in rows]
    return markdown_table(list(COLUMNS), cells)


def _log_flights(policy: RacePolicy, truth: Setting, folder: Path, seed: int) -> Iterator[Path]:
    """Log flights across the policy's thrust limits. A flight that crashes is logged too."""
    domain = policy.domain
    starts = start_setpoints(domain.track, LOGGED_FLIGHTS, np.random.default_rng(seed))
    limits = np.linspace(*domain.thrust_to_weight, LOGGED_FLIGHTS)
    offsets_deg = np.resize(domain.camera_offset_deg, LOGGED_FLIGHTS) / 2
    for number, (start, *asked) in enumerate(zip(starts, limits, offsets_deg, strict=True), 1):
        path = folder / "logs" / f"flight_{number}.csv"
        with LoggingFleet(truth, start) as fleet:
            fly(policy, RaceOptions(*asked), fleet)
            write_log(fleet.log(), path)
        yield path
