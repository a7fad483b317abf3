"""Plans that begin in flight."""

import numpy as np
import pytest

from mfrl_planner import CircleFence, Mission, State
from mfrl_planner.errors import InfeasibleError, MissionError, OptionError
from support.missions import PRESETS, ZIGZAG, box
from support.recheck import faults_of

STARTS = {
    "at rest elsewhere": State([-9, 4, 0], yaw_rad=1.0),
    "toward": State([-30, 0, 20], [5, 0, 0]),
    "away": State([-9, 0, 20], [-5, 0, 0]),
    "across, turning": State([-9, 0, 20], [0, 4, 1], [1, 0, 0], yaw_rate_rad_per_s=0.6),
    "on the first waypoint": State(ZIGZAG[0], [3, 0, 0]),
    "drifting": State([-9, 0, 20], [1e-3, -2e-3, 1e-3]),
}


@pytest.fixture
def replanned(planners):
    """Replan, and recheck the new plan and its joint with the old."""

    def replan(plan, time_s, soc=0.9, **changes):
        planner = planners[plan.vehicle_name]
        result = planner.replan(plan, time_s, soc=soc, **changes)
        assert faults_of(result, planner.vehicle, plan.trajectory.state_at(time_s)) == []
        return result

    return replan


@pytest.mark.parametrize("name", STARTS)
def test_a_plan_leaves_any_start_smoothly_and_meets_every_waypoint(planned, method, name):
    plan = planned(ZIGZAG, "x500", method=method, start=STARTS[name])
    assert plan.waypoints_m.tolist() == ZIGZAG.tolist()


def test_a_start_toward_the_first_waypoint_does_not_stop(planned):
    plan = planned(ZIGZAG, start=STARTS["toward"])
    assert plan.trajectory.sample(np.linspace(0, plan.waypoint_times_s[0]), 1)[:, 0].min() > 4


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (State([0, 0, 20], [0, 0, -2]), "descent limit"),
        (State([0, 0, 20], acceleration_mps2=[9, 0, -3]), "tilt limit"),
        (State([0, 0, 0.05], [0, 0, -1.3]), "no way to stop"),
    ],
)
def test_a_start_that_no_plan_can_mend_is_refused(planned, start, cause):
    with pytest.raises(InfeasibleError, match=cause):
        planned(ZIGZAG, "x500", start=start)


def test_a_stop_that_would_enter_a_fence_is_refused(planned):
    mission = Mission(ZIGZAG, fences=[CircleFence([-20, 0], 10, inclusion=False)])
    with pytest.raises(InfeasibleError, match=r"must stop.*exclusion fence 1"):
        planned(mission, start=STARTS["away"])


def test_a_start_in_another_frame_is_refused(planned):
    with pytest.raises(MissionError, match=r"5,000 km from the start.*same frame"):
        planned(np.add(ZIGZAG, [3e6, 4e6, 0]), start=State([0, 0, 0]))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_replan_from_any_moment_joins_the_old_plan(planned, replanned, method, preset):
    mission = Mission(ZIGZAG, yaw_rad=[0, 1, np.nan, -1, 0], hold_s=[0, 0, 3, 0, 0])
    plan = planned(mission, preset, method=method)
    for time_s in (0.0, plan.waypoint_times_s[1] - 0.01, 0.6 * plan.trajectory.duration_s):
        assert replanned(plan, time_s).passed == (plan.waypoint_times_s <= time_s).sum()


def test_a_replan_in_mid_leg_costs_what_was_left(planned, replanned):
    plan = planned(ZIGZAG)
    time_s = plan.waypoint_times_s[1:3].mean()
    spent_j = np.interp(time_s, plan.power.steps_s.cumsum(), np.prod(plan.power, axis=0).cumsum())
    left_wh = plan.forecast.energy_wh - spent_j / 3600
    assert replanned(plan, time_s).forecast.energy_wh == pytest.approx(left_wh, rel=0.02)


def test_a_replan_in_a_hold_waits_out_only_the_rest(planned, replanned):
    plan = planned(Mission(ZIGZAG, hold_s=[0, 10, 0, 0, 0]))
    time_s = plan.waypoint_times_s[1] + 4
    left_s = plan.trajectory.duration_s - time_s
    assert replanned(plan, time_s).trajectory.duration_s == pytest.approx(left_s, abs=0.05)


def test_a_replan_in_the_last_hold_has_no_waypoint_ahead(planned, replanned):
    plan = planned(Mission(ZIGZAG, hold_s=[0, 0, 0, 0, 10]))
    rest = replanned(plan, plan.waypoint_times_s[-1] + 4, soc=0.201)
    assert rest.trajectory.duration_s == pytest.approx(6)
    assert (rest.to_dict()["waypoints"], rest.forecast.shortfall_waypoint) == ([], 4)


def test_replans_follow_one_another_to_the_end(planned, replanned):
    """A new wind in mid-turn may be refused. As the manual says, ask again a moment later."""
    plan, replans = planned(ZIGZAG, "x500", yaw="path", start=STARTS["away"]), 0
    time_s = 1.3
    while plan.trajectory.duration_s > time_s and replans < 60:
        try:
            plan = replanned(plan, time_s, wind_mps=(np.sin(replans), 0))
            replans, time_s = replans + 1, 1.3
        except InfeasibleError:
            time_s += 0.5
            assert time_s < 6
    assert 10 < replans < 40


def test_a_replan_names_a_shortfall_by_the_missions_own_count(planned, replanned):
    plan = planned(ZIGZAG)
    forecast = replanned(plan, plan.waypoint_times_s[2] + 1, soc=0.201).forecast
    assert (forecast.soc_start, forecast.shortfall_waypoint) == (0.201, 3)


def test_a_replan_keeps_the_deadline_on_the_old_clock(planned, replanned):
    deadline_s = 0.95 * planned(ZIGZAG).trajectory.duration_s
    rest = replanned(planned(ZIGZAG, deadline_s=deadline_s), 4.0)
    assert 4.0 + rest.trajectory.duration_s <= deadline_s


@pytest.mark.parametrize(
    ("time_s", "changes", "cause"),
    [
        (-1.0, {}, "time_s"),
        (1e3, {}, "time_s"),
        (np.nan, {}, "time_s"),
        (1.0, {"start": STARTS["away"]}, "starts on the plan"),
        (1.0, {"wind": (1, 0)}, "wind is not an option"),
    ],
)
def test_a_replan_that_makes_no_sense_is_refused(planned, replanned, time_s, changes, cause):
    with pytest.raises(OptionError, match=cause):
        replanned(planned(ZIGZAG), time_s, **changes)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_replan_meets_any_deadline_that_the_old_plan_meets(planners, share):
    planner, points = planners["reference"], box(np.random.default_rng(6), 8)
    deadline_s = planner.plan(points, fastest=True).trajectory.duration_s
    old = planner.plan(points, deadline_s=deadline_s)
    new = planner.replan(old, share * deadline_s, soc=1.0)
    assert new.trajectory.duration_s <= (1 - share) * deadline_s + 1e-6


def test_a_replan_just_before_a_waypoint_costs_no_more_than_the_old_plan(planners):
    planner = planners["reference"]
    old = planner.plan(box(np.random.default_rng(7), 5))
    for arrival_s in old.waypoint_times_s[1:]:
        new = planner.replan(old, arrival_s - 0.07, soc=1.0)
        assert new.trajectory.duration_s < old.trajectory.duration_s - arrival_s + 0.3


@pytest.mark.parametrize("preset", PRESETS)
def test_a_stop_keeps_every_limit_and_a_plan_from_rest_can_follow(planners, preset):
    planner = planners[preset]
    flown = planner.plan(ZIGZAG).trajectory
    for time_s in np.linspace(0.05, 0.95, 7) * flown.duration_s:
        start = flown.state_at(time_s)
        stop = planner.stop(start)
        assert faults_of(stop, planner.vehicle, start) == []
        end = stop.trajectory.state_at(stop.trajectory.duration_s)
        assert np.abs(end.derivatives()[1:]).max() < 1e-5


def test_no_stop_ends_in_a_fence(planners):
    wall = CircleFence((102, 0), 100, inclusion=False)
    with pytest.raises(InfeasibleError, match="no way to stop"):
        planners["reference"].stop(State([0, 0, 20], [7, 0, 0]), [wall])
