"""Kinds of mission that crash other planners, blow them up or send them the wrong way."""

import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mfrl_planner import Mission, Outcome, read_mission
from mfrl_planner.errors import MissionError

SHARED = Path(__file__).resolve().parents[3] / "shared/hard_missions"
TYPED = {
    "closed_square": "x,y,z 2,2,8 2,9,8 9,9,8 9,2,8 2,2,8",
    "collinear": "x,y,z 0,0,9 9,12,9 15,20,9 27,36,9",
    "far_from_origin": "x,y,z 690000,9100000,45 690025,9099970,41 689990,9099950,47",
    "holds": "x,y,z,hold 0,0,7,2 0,30,7,0 18,30,9,11 18,5,7,4",
    "long_then_short": "x,y,z 0,0,60 0,2200,60 1.5,2200,60 1.5,2198,59",
    "low_pass": "x,y,z 0,0,0 0,0,22 0,18,0.6 0,50,0.6 0,50,0",
    "millimetre_leg": "x,y,z 0,0,15 0,35,15 0.001,35,15 0.001,80,15 40,80,15",
    "one_leg": "x,y,z 5,5,0 5,5,0.7",
    "out_and_back": "x,y,z 0,0,12 30,45,12 0,0,12",
    "refuse_nan": "x,y,z 0,0,6 9,3,nan 20,0,6",
    "refuse_one_point": "x,y,z 1,1,6",
    "repeated_point": "x,y,z 0,0,14 0,22,14 0,22,14 -35,22,14",
    "yaw_across_pi": "x,y,z,yaw_deg 0,0,9,172 0,25,9,-168 6,45,9,177",
}


@pytest.fixture(params=["typed", "shared"])
def hard(request, tmp_path):
    def read(kind):
        if request.param == "typed":
            path = tmp_path / f"{kind}.csv"
            path.write_text(TYPED[kind].replace(" ", "\n"))
        elif not (path := SHARED / f"{kind}.csv").exists():
            pytest.skip(f"needs ../shared/hard_missions/{kind}.csv")
        return read_mission(path)

    return read


def sampled(plan, order=0):
    return plan.trajectory.sample(np.linspace(0, plan.trajectory.duration_s, 2001), order)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/hard_missions")
def test_every_shared_kind_is_covered():
    assert {path.stem for path in SHARED.glob("*.csv")} == TYPED.keys()


@pytest.mark.parametrize("kind", [kind for kind in TYPED if not kind.startswith("refuse")])
def test_each_gets_a_valid_plan_with_no_last_resort(hard, planned, method, kind):
    assert planned(hard(kind), method=method).outcome == Outcome.OPTIMISED


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("refuse_nan", "(?i)line 3.*nan"), ("refuse_one_point", "only one waypoint")],
)
def test_a_refusal_names_its_cause(hard, planned, method, kind, cause):
    with pytest.raises(MissionError, match=cause):
        planned(hard(kind), method=method)


@pytest.mark.parametrize("kind", ["repeated_point", "millimetre_leg"])
def test_an_extra_point_costs_nothing(hard, planned, method, kind):
    points = hard(kind).positions_m
    extra, plain = (planned(p, method=method).forecast for p in (points, np.delete(points, 2, 0)))
    assert extra.energy_wh == pytest.approx(plain.energy_wh, rel=0.01)


def test_collinear_points_are_flown_straight_through(hard, planned, method):
    plan = planned(hard("collinear"), method=method)
    first, last = plan.waypoints_m[[0, -1]]
    along = (last - first) / math.dist(first, last)
    offsets = np.cross(sampled(plan)[:, :3] - first, along)
    assert np.abs(offsets[:, 2]).max() < 1e-3
    assert np.abs(offsets).max() < 0.5
    assert (plan.trajectory.sample(plan.waypoint_times_s[1:-1], 1)[:, :3] @ along).min() > 4


def test_a_reversal_turns_round_within_the_corridor(hard, planned, method):
    plan = planned(hard("out_and_back"), method=method)
    home, far = plan.waypoints_m[:2]
    assert np.linalg.norm(sampled(plan)[:, :3] - home, axis=1).max() < math.dist(home, far) + 2


def test_a_long_leg_before_short_ones_is_cruised_at_the_best_speed(hard, planned):
    plan = planned(hard("long_then_short"))
    # (weight^2 + drag^2)^0.75 / speed is least where drag^2 is half of weight^2.
    best_mps = math.sqrt(0.771 * 9.81 / math.sqrt(2) / 0.1)
    times_s = plan.waypoint_times_s[1] * np.linspace(0.05, 0.95, 200)
    velocities = plan.trajectory.sample(times_s, 1)[:, :3]
    assert_allclose(np.linalg.norm(velocities, axis=1), best_mps, rtol=0.02)
    assert np.ptp(velocities, axis=0).max() < 0.15


def test_yaw_goes_the_short_way_across_pi(hard, planned, method):
    plan = planned(hard("yaw_across_pi"), method=method)
    turns_deg = np.degrees(np.diff(plan.trajectory.sample(plan.waypoint_times_s)[:, 3]))
    assert_allclose(turns_deg, [20, -15], atol=1e-6)
    assert np.degrees(np.abs(np.diff(sampled(plan)[:, 3])).sum()) < 36


def test_a_low_pass_never_touches_the_ground(hard, planned, method):
    plan = planned(hard("low_pass"), method=method)
    low = plan.trajectory.sample(np.linspace(*plan.waypoint_times_s[[1, 3]], 2001))
    assert sampled(plan)[:, 2].min() > -1e-6
    assert low[:, 2].min() > plan.waypoints_m[2, 2] / 2 - 1e-6


def test_far_from_the_origin_the_plan_is_the_same(hard, planned, method):
    points = hard("far_from_origin").positions_m
    shift = points[0] * [1, 1, 0]
    far, near = (planned(p, method=method) for p in (points, points - shift))
    assert_allclose(sampled(far)[:, :3] - shift, sampled(near)[:, :3], atol=1e-6)
    assert far.forecast == near.forecast


def test_a_hold_is_spent_at_rest_and_its_energy_is_counted(hard, planned, method):
    mission = hard("holds")
    held = planned(mission, method=method)
    longer = planned(Mission(mission.positions_m, hold_s=3 * mission.hold_s), method=method)
    for arrival_s, hold_s in zip(held.waypoint_times_s, mission.hold_s, strict=True):
        if hold_s:
            motion = held.trajectory.sample(arrival_s + np.linspace(0, hold_s, 9), 1)
            assert np.abs(motion).max() < 1e-6
    hover_w = 4 * 14.6 * (0.771 * 9.81 / 4) ** 1.5
    extra_wh = longer.power.energy_wh - held.power.energy_wh
    assert extra_wh == pytest.approx(hover_w * 2 * mission.hold_s.sum() / 3600)
