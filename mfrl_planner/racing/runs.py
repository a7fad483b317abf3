"""Racing a policy from perturbed starts, and scoring the runs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.errors import OptionError
from mfrl_planner.racing.geometry import geometry_of, initial_progress
from mfrl_planner.racing.observations import PERIOD_S, viewing_offsets_rad
from mfrl_planner.racing.policy import RacePolicy
from mfrl_planner.racing.progress import FAULTS, NONE, update_progress
from mfrl_planner.racing.starts import start_setpoints
from mfrl_planner.simulation.fleet import Fleet
from mfrl_planner.simulation.gazebo.fleet import GazeboFleet
from mfrl_planner.simulation.physics.plant import STEP_S
from mfrl_planner.simulation.setting import Setting, setting_of
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

LAPS = 3
MAX_RUNS = 1000
_MOTION = ("time_s", "position_m", "velocity_mps", "attitude_xyzw", "rotor_speeds_rad_per_s")
_TRACED = (*_MOTION, "energy_j", "soc", "voltage_v")


@dataclass(frozen=True)
class RaceOptions:
    """The thrust limit, camera offset and charge of every run, their number, and the seed."""

    thrust_to_weight: float = 3.3
    camera_offset_deg: float = 0.0
    soc: float = 1.0
    runs: int = 1
    seed: int = 0


@dataclass(frozen=True)
class RaceRun:
    """The result of one run. `trace` has a row for each command, and one for the end."""

    fault: str | None
    gate_times_s: Floats
    lap_ends_s: Floats  # the first gate's passes: the first begins the timed laps
    clearance_m: float
    trace: dict[str, Floats]

    @property
    def lap_times_s(self) -> Floats:
        """The duration of each completed lap."""
        return np.diff(self.lap_ends_s)

    @property
    def lap_energies_wh(self) -> Floats:
        """The energy of each completed lap, at the battery's terminals."""
        used_j = np.interp(self.lap_ends_s, self.trace["time_s"], self.trace["energy_j"])
        return np.diff(used_j) / 3600

    def within(self, first_lap: int, last_lap: int) -> Bools:
        """Return a mask of the trace's rows in these laps, which are counted from 0."""
        times_s = self.trace["time_s"]
        return (times_s >= self.lap_ends_s[first_lap]) & (times_s <= self.lap_ends_s[last_lap + 1])


def race(
    policy: RacePolicy,
    options: RaceOptions,
    gazebo: bool = False,
    truth: Setting | None = None,
    step_s: float = STEP_S,
) -> list[RaceRun]:
    """Race a policy on its track, from perturbed starts.

    Args:
        policy: The policy that flies.
        options: The conditions and number of the runs.
        gazebo: Whether to use Gazebo in place of the built-in physics.
        truth: The aircraft that flies, if not the one that the policy was trained on.
        step_s: The physics step.

    Returns:
        The result of each run.

    Raises:
        OptionError: If an option is outside its range, or the range of the training.
    """
    policy.check_within(
        thrust_to_weight=options.thrust_to_weight,
        camera_offset_deg=options.camera_offset_deg,
        soc=options.soc,
    )
    if not 1 <= options.runs <= MAX_RUNS:
        raise OptionError(f"runs is {options.runs}, but must be from 1 to {MAX_RUNS}")
    setting = truth or setting_of(policy.domain.vehicle)
    starts = start_setpoints(policy.domain.track, options.runs, np.random.default_rng(options.seed))
    if not gazebo:
        return fly(policy, options, Fleet(setting, starts, soc=options.soc, step_s=step_s))
    runs = []
    for start in starts:
        with GazeboFleet(setting, start, soc=options.soc, step_s=step_s) as fleet:
            runs += fly(policy, options, fleet)
    return runs


def fly(policy: RacePolicy, options: RaceOptions, fleet: Fleet) -> list[RaceRun]:
    """Fly the fleet to the first gate and then for `LAPS` laps, and return each run's result."""
    geometry, aircraft = geometry_of(policy.domain.track, policy.domain.vehicle), fleet.aircraft
    progress = initial_progress(
        aircraft, options.thrust_to_weight, math.radians(options.camera_offset_deg)
    )
    passes = LAPS * geometry.gate_count + 1
    rows, racing = [], np.ones(len(aircraft), bool)
    lengths, endings = np.zeros(len(aircraft), int), progress.copy()
    while True:
        commands = policy.commands(geometry, aircraft, progress)
        commands[~racing] = 0.0
        rows.append(
            {name: aircraft[name].copy() for name in _TRACED}
            | {
                "thrust_to_weight": commands[:, 0] / GRAVITY_MPS2,
                "viewing_offset_rad": viewing_offsets_rad(geometry, aircraft, progress),
                "passed_s": progress["passed_s"].copy(),
            }
        )
        ending = racing & ((progress["fault"] != NONE) | (progress["gates_passed"] >= passes))
        lengths[ending], endings[ending] = len(rows), progress[ending]
        racing &= ~ending
        if not racing.any():
            break
        fleet.hold_rates(commands[:, 0], commands[:, 1:], PERIOD_S)
        update_progress(geometry, aircraft, progress)
    columns = {name: np.stack([row[name] for row in rows], axis=1) for name in rows[0]}
    runs = []
    for index, (length, end) in enumerate(zip(lengths, endings, strict=True)):
        trace = {name: column[index, :length] for name, column in columns.items()}
        gate_times_s = np.unique(trace.pop("passed_s"))[1:]
        lap_ends_s = gate_times_s[:: geometry.gate_count]
        runs.append(
            RaceRun(FAULTS[end.fault] or None, gate_times_s, lap_ends_s, end.clearance_m, trace)
        )
    return runs


def scores_of(runs: list[RaceRun]) -> dict[str, Any]:
    """Return the figures of `mfrl race`. Those of laps cover completed runs, or are None."""
    done = [run for run in runs if run.fault is None]
    faults = [run.fault for run in runs if run.fault]

    def of_laps(name: str) -> Floats:
        return np.concatenate([run.trace[name][run.within(0, LAPS - 1)] for run in done])

    figures = {
        "lap_time_s": lambda: np.mean([run.lap_times_s for run in done]),
        "slowest_lap_s": lambda: np.max([run.lap_times_s for run in done]),
        "lap_energy_wh": lambda: np.mean([run.lap_energies_wh for run in done]),
        "top_speed_mps": lambda: np.linalg.norm(of_laps("velocity_mps"), axis=1).max(),
        "viewing_offset_deg": lambda: np.angle(
            np.exp(1j * of_laps("viewing_offset_rad")).mean(), deg=True
        ),
        "least_clearance_m": lambda: min(run.clearance_m for run in done),
        "lowest_voltage_v": lambda: of_laps("voltage_v").min(),
        "soc_end": lambda: np.mean([run.trace["soc"][-1] for run in done]),
    }
    return {
        "runs": len(runs),
        "completed": len(done),
        "faults": {fault: faults.count(fault) for fault in sorted(set(faults))},
        **{name: float(figure()) if done else None for name, figure in figures.items()},
        "peak_thrust_to_weight": float(max(run.trace["thrust_to_weight"].max() for run in runs)),
    }
