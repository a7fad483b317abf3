"""When the budget runs out or a method fails, the plan is still checked and says what it is."""

import itertools
import time

import numpy as np
import pytest

from mfrl_planner import Outcome, Planner, State
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning import planner as planner_module
from mfrl_planner.planning.methods.minsnap import minsnap
from mfrl_planner.planning.methods.policy import Policy
from mfrl_planner.planning.methods.time_scale import slowed
from mfrl_planner.planning.problem.segment import Attempt
from support.missions import ZIGZAG
from support.recheck import faults_of


def planner_with(monkeypatch, method):
    monkeypatch.setattr(planner_module, "minsnap", method)
    return Planner("reference")


@pytest.mark.parametrize("start", [None, State([0, 0, 20], [-4, 2, 0])])
def test_no_budget_at_all_gives_the_last_resort(planned, method, start):
    plan = planned(ZIGZAG, method=method, budget_ms=0, start=start)
    assert plan.to_dict()["outcome"] == "stop_and_go"


def test_a_budget_may_run_out_at_any_step(planned, monkeypatch, method):
    """Each look at this clock takes a millisecond."""
    best = planned(ZIGZAG, method=method)
    ticks = itertools.count()
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks) / 1000)
    plans = [planned(ZIGZAG, method=method, budget_ms=ms + 0.5) for ms in (*range(9), 999)]
    assert plans[0].outcome == Outcome.STOP_AND_GO
    assert plans[-1].outcome == Outcome.OPTIMISED
    assert plans[-1].forecast == best.forecast
    assert all(p.forecast == best.forecast for p in plans if p.outcome == Outcome.OPTIMISED)
    if method == "shaped":
        assert Outcome.INTERRUPTED in {plan.outcome for plan in plans}
        assert max(plan.forecast.energy_wh for plan in plans) == plans[0].forecast.energy_wh


def test_only_the_leg_that_a_method_fails_on_gets_stops(monkeypatch):
    def failing(segment):
        return Attempt(None, np.array([2])) if len(segment.legs) == 4 else minsnap(segment)

    planner = planner_with(monkeypatch, failing)
    plan = planner.plan(ZIGZAG, method="minsnap")
    speeds = np.linalg.norm(plan.trajectory.sample(plan.waypoint_times_s, 1), axis=1)
    assert (plan.outcome, faults_of(plan, planner.vehicle)) == (Outcome.STOP_AND_GO, [])
    assert (speeds > 0.1).tolist() == [False, True, False, False, False]


def test_a_method_that_fails_on_leg_after_leg_of_a_long_mission_still_ends(monkeypatch):
    planner = planner_with(monkeypatch, lambda segment: Attempt(None, np.array([0])))
    plan = planner.plan([[leg, leg % 2, 9] for leg in range(700)], method="minsnap")
    assert (plan.outcome, len(plan.waypoint_times_s)) == (Outcome.STOP_AND_GO, 700)


@pytest.mark.parametrize(
    ("factor", "shift_m", "cause"),
    [(0.4, 0.0, "satisfies the .* on the leg"), (1.2, 0.01, "missed")],
)
def test_a_bad_curve_that_a_method_calls_good_is_never_returned(
    monkeypatch, factor, shift_m, cause
):
    def careless(segment):
        curve = slowed(minsnap(segment).curve, factor)
        curve.coefficients[:, 2, 0] += shift_m
        return Attempt(curve, usage=segment.usage(curve))

    with pytest.raises(InfeasibleError, match=cause):
        planner_with(monkeypatch, careless).plan(ZIGZAG, method="minsnap")


def test_shaping_does_without_a_network_that_fails(planned, monkeypatch):
    best_wh = planned(ZIGZAG).forecast.energy_wh
    monkeypatch.setattr(Policy, "_outputs", lambda *_: None)
    assert planned(ZIGZAG).forecast.energy_wh == pytest.approx(best_wh, rel=0.01)
