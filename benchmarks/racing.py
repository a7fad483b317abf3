"""The shipped racing policy: its laps, its camera, and the speed of training and inference"""

import numpy as np

from benchmarks.measure import SEED, duration, median_seconds, seconds, table
from mfrl_planner.onboard.health import HealthLevel
from mfrl_planner.racing.observations import observe
from mfrl_planner.racing.policy import RacePolicy
from mfrl_planner.racing.runs import RaceOptions, race, scores_of
from mfrl_training.racing.environment import RaceEnv
from support.race_stops import RaceRig

RUNS, GAZEBO_RUNS, AIRCRAFT, STOPS = 1000, 20, 1024, 26
COLUMNS = {
    "Finished": "{completed} of {runs}",
    "Lap, s": "{lap_time_s:.2f}",
    "Top speed, m/s": "{top_speed_mps:.1f}",
    "Wh a lap": "{lap_energy_wh:.2f}",
    "Peak command": "{peak_thrust_to_weight:.2f}",
    "Least clearance, m": "{least_clearance_m:.2f}",
    "Camera, deg": "{viewing_offset_deg:+z.1f}",
}


def row(policy, limit, offset_deg=0, gazebo=False):
    heat = RaceOptions(limit, offset_deg, runs=GAZEBO_RUNS if gazebo else RUNS, seed=SEED)
    scores = scores_of(race(policy, heat, gazebo))
    figures = [text.format(**scores) for text in COLUMNS.values()]
    return ["Gazebo" if gazebo else "Built-in", limit, offset_deg, *figures]


def steps_per_s(policy):
    """While the policy flies, so that gates are passed and episodes end as in training."""
    env, spent_s, rng = RaceEnv(policy.domain, AIRCRAFT), [], np.random.default_rng(SEED)
    seen, _ = env.reset(seed=SEED)
    for _ in range(1000):
        actions = policy.model.run(seen) + rng.normal(0, 0.3, env.action_space.shape)
        spent_s.append(seconds(lambda actions=actions: env.step(actions)))
        seen = observe(env.course, env.fleet.aircraft, env.progress)
    return AIRCRAFT / np.median(spent_s), env


def stop_rows(limit):
    rig = RaceRig(thrust_to_weight=limit, laps=1)
    rig.race()
    times_s = np.linspace(0.2, rig.autopilot.time_s, STOPS)
    rig.come_to_rest()
    for cause, level in (("Request or finish", HealthLevel.OK), ("Fault", HealthLevel.ERROR)):
        lowest_m, clearance_m, commanded_s, *_ = np.transpose(
            [rig.stop_after(time_s, level) for time_s in times_s]
        )
        hits = f"{(clearance_m <= 0).sum()} of {STOPS}"
        yield [limit, cause, f"{lowest_m.min():.2f}", hits, f"{commanded_s.max():.1f}"]


def stops():
    header = ["Thrust-to-weight", "Stopped by", "Lowest height, m", "Hit a gate", "Longest stop, s"]
    table(header, [row for limit in (2.0, 3.3, 4.6) for row in stop_rows(limit)])


def run():
    policy = RacePolicy()
    rows = [row(policy, limit) for limit in (2.3, 3.3, 4.5)]
    rows += [row(policy, 3.3, offset_deg) for offset_deg in (-45, -20, 20, 45)]
    rows.append(row(policy, 3.3, gazebo=True))
    table(["Simulator", "Thrust-to-weight", "Offset, deg", *COLUMNS], rows)
    stops()
    rate, env = steps_per_s(policy)
    one = env.course, env.fleet.aircraft[:1], env.progress[:1]
    table(
        ["Environment, policy steps/s", "From a state to a command"],
        [[f"{rate:,.0f}", duration(median_seconds(lambda: policy.commands(*one)))]],
    )
