"""Seeded missions of every kind, rechecked without the checker."""

import numpy as np
import pytest

from mfrl_planner import Mission, Outcome, Planner
from support.aircraft import altered, heavy_lifter, hexarotor, ring
from support.missions import FAMILIES, above_the_ground, points_of, random_case
from support.recheck import faults_of

AIRCRAFT = {
    "hexarotor": hexarotor(),
    "25 kg": heavy_lifter(),
    "off balance": altered("x500", rotors={"layout": ring(4, 0.25, shift_m=0.03)}),
    "underpowered": altered("x500", airframe={"mass_kg": 3.0}),
    "no drag": altered("reference", airframe={"body_drag_n_s2_per_m2": 0}),
}


@pytest.mark.parametrize(
    ("method", "seeds"),
    [
        ("shaped", [*range(400), 54368906, 54376429, 54379428]),
        ("policy", range(400, 440)),
        ("minsnap", range(440, 480)),
    ],
)
def test_no_random_mission_breaks_a_limit(planners, method, seeds):
    faults, last_resorts = {}, []
    for seed in seeds:
        planner, mission, options, kind = random_case(seed, planners)
        plan = planner.plan(mission, method=method, **options)
        if found := faults_of(plan, planner.vehicle, per_piece=21):
            faults[seed, kind] = found
        if plan.outcome == Outcome.STOP_AND_GO:
            last_resorts.append(seed)
    assert faults == {}
    assert method != "shaped" or len(last_resorts) <= 1


@pytest.mark.parametrize("name", AIRCRAFT)
def test_aircraft_that_no_preset_describes_fly_every_family(name, method):
    planner, rng = Planner(AIRCRAFT[name]), np.random.default_rng(0)
    for family in FAMILIES:
        plan = planner.plan(
            above_the_ground(Mission(points_of(family, rng, 5))), method=method, wind_mps=(3, 2)
        )
        assert faults_of(plan, planner.vehicle) == [], family
        assert method != "shaped" or plan.outcome != Outcome.STOP_AND_GO, family


@pytest.mark.parametrize(("method", "count"), [("shaped", 1000), ("policy", 200)])
def test_a_long_mission_is_as_sound_as_a_short_one(planners, method, count):
    points = points_of("box", np.random.default_rng(0), count)
    plan = planners["x500"].plan(points, method=method)
    assert faults_of(plan, planners["x500"].vehicle, per_piece=5) == []
