"""The paper's experiments at the smallest size, and the shipped models' scores."""

import json

import numpy as np
import pytest
from matplotlib.image import imread
from numpy.testing import assert_allclose

from mfrl_planner import load_vehicle
from mfrl_planner.planning.methods.allocation import fly_allocation
from mfrl_planner.planning.methods.policy import shipped_policy
from mfrl_planner.planning.methods.policy_features import encode
from mfrl_planner.planning.solver import cost_j
from mfrl_training.data.flights import TrainingFlight
from mfrl_training.data.policy_labels import best_allocation_s
from mfrl_training.evaluation import surrogate_scores
from mfrl_training.missions import paper_points, paper_segment
from mfrl_training.paper.autopilot import stop_and_go_at_best_speed, trapezoids
from support.training import mfrl_train

POINTS = np.array([[0.0, 0, 0], [90, 0, 0], [90, 2, 1], [10, 40, 5]])


def test_one_command_writes_the_table_and_the_figures(quick):
    printed = mfrl_train("paper", "--config", "quick", "--out", quick.run.folder, "--workers", 1)
    folder = quick.run.folder / "paper"
    rows = {
        row["name"]: row for row in json.loads((folder / "results.json").read_text())["table_2"]
    }
    assert all(name in printed for name in rows) and len(rows) == 8
    charge = [rows[name]["charge_change_pct"] for name in ("`shaped`", "Stop-and-go", "MinSnap")]
    assert charge[0] < charge[1] < charge[2] == 0
    start = rows["Pretrained on MinSnap"]
    assert rows["MinTime"]["time_change_pct"] < start["time_change_pct"] - 5
    assert rows["MinEnergy MFGP"]["charge_change_pct"] < start["charge_change_pct"]
    assert all(imread(folder / f"figure_{number}.png").std() > 0.05 for number in range(5, 9))


def test_stop_and_go_stops_at_each_waypoint_and_keeps_its_limits():
    curve = trapezoids(POINTS, 6.0)
    trajectory = TrainingFlight(curve).trajectory
    arrivals_s = trajectory.breaks_s[curve.leg_of_piece.searchsorted(range(4))]
    passed = trajectory.sample(arrivals_s - 1e-9)[:, :3]
    assert_allclose(passed - passed[0], POINTS, atol=1e-6)
    assert_allclose(trajectory.sample(arrivals_s, 1), 0, atol=1e-9)
    times_s, step_s = np.linspace(0, trajectory.duration_s, 4000, retstep=True)
    velocities = np.diff(trajectory.sample(times_s), axis=0) / step_s
    assert np.linalg.norm(velocities, axis=1).max() == pytest.approx(6)
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / step_s == pytest.approx(3)


def test_no_other_speed_makes_stop_and_go_cheaper():
    segment = paper_segment(load_vehicle("reference"), POINTS)
    others_j = [cost_j(segment, trapezoids(POINTS, speed)) for speed in np.arange(2, 20, 0.25)]
    assert cost_j(segment, stop_and_go_at_best_speed(segment)) < 1.0001 * min(others_j)


def test_the_shipped_surrogate_keeps_its_scores():
    """Changing the physics, the simulator or the features without training again fails here."""
    scores = surrogate_scores(None, flights=250, seed=41)
    assert scores["surrogate_mape_pct"] < 0.5 * scores["physics_mape_pct"] < 0.25
    assert 85 <= scores["surrogate_coverage_pct"] <= 95
    assert scores["surrogate_fallback_pct"] < 3 and scores["plans_fallback_pct"] < 10
    assert scores["outside_fallback_pct"] == 100 and scores["outside_coverage_pct"] >= 90


def test_the_shipped_policy_is_near_each_missions_own_optimum():
    rng, excess = np.random.default_rng(41), []
    for count in list(range(5, 15)) * 10:
        segment = paper_segment(load_vehicle("reference"), paper_points(rng, count))
        best = fly_allocation(segment, best_allocation_s(segment, encode(segment)))
        excess.append(
            cost_j(segment, shipped_policy()(segment).curve) / cost_j(segment, best.curve)
        )
    assert np.mean(excess) < 1.003
