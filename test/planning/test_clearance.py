"""Take-offs and landings, the room left for the tracking error, and the vehicle's own jerk."""

import numpy as np
import pytest

from mfrl_planner import CircleFence, Mission, Planner, State, load_vehicle
from mfrl_planner.errors import InfeasibleError
from support.aircraft import altered
from support.missions import ZIGZAG
from support.recheck import faults_of

X500 = load_vehicle("x500")


def motion(plan, order=0):
    return plan.trajectory.sample(np.linspace(0, plan.trajectory.duration_s, 6000), order)[:, :3]


@pytest.mark.parametrize("preset", ["reference", "x500", "m100"])
@pytest.mark.parametrize(("aside_m", "vertical_m"), [(0, 2.95), (4, 2.5), (90, 0.8)])
def test_a_plan_leaves_and_meets_the_ground_slowly_and_vertically(
    planned, method, preset, aside_m, vertical_m
):
    points = [(0, 0, 0), (aside_m, 0, 20), (aside_m, 50, 20), (0, 50, 0)]
    plan = planned(points, preset, method=method)
    positions_m, velocities_mps = motion(plan), motion(plan, 1)
    low = positions_m[:, 2] < vertical_m
    from_pads_m = np.hypot(positions_m[low, 0], 25 - abs(positions_m[low, 1] - 25))
    assert from_pads_m.max() < 0.101
    assert np.linalg.norm(velocities_mps[low], axis=1).max() < 1.001
    landing_mps = {"reference": 1.0, "x500": 0.7, "m100": 0.5}[preset]
    assert velocities_mps[low, 2].min() > -1.001 * landing_mps
    assert plan.waypoints_m.tolist() == [list(point) for point in points]


def test_so_does_a_touch_down_in_mid_mission_and_a_plan_from_a_start(planned):
    mission = Mission([(30, 0, 10), (60, 0, 0), (90, 0, 10)], hold_s=[0, 3, 0])
    plan = planned(mission, "x500", start=State((0, 0, 0.05)))
    low = motion(plan)[:, 2] < 0.8
    assert np.linalg.norm(motion(plan, 1)[low], axis=1).max() < 1.001
    assert (np.abs(motion(plan)[low, 0, None] - [0, 60]).min(axis=1) < 0.101).all()


def test_a_replan_in_another_wind_keeps_the_vertical_landing(planners):
    planner = planners["x500"]
    plan = planner.plan([(0, 0, 0), (0, 0, 20), (200, 0, 20), (260, 0, 0)])
    again = planner.replan(plan, 16.0, soc=0.9, wind_mps=(0, 3))
    assert faults_of(again, planner.vehicle, plan.trajectory.state_at(16.0)) == []
    positions_m = motion(again)
    assert np.abs(positions_m[positions_m[:, 2] < 0.8, 0] - 260).max() < 0.101


def test_the_papers_setting_has_no_such_rule(planned):
    plan = planned([(0, 0, 0), (0, 0, 20)], unconstrained=True)
    assert motion(plan, 1)[motion(plan)[:, 2] < 3, 2].max() > 2


def test_the_tracking_error_comes_out_of_the_corridor_and_the_floor(planners):
    def furthest_m(planner, **options):
        plan = planner.plan([(0, 0, 9), (80, 0, 9), (80, 80, 9)], **options)
        x_m, y_m, _ = motion(plan).T
        return np.minimum(abs(y_m), abs(x_m - 80)).max()

    calm_m, windy_m = (furthest_m(planners["x500"], wind_mps=(wind, 0)) for wind in (0, 8))
    assert 0.3 < windy_m < calm_m < 1.1 < 1.7 < furthest_m(Planner(X500.with_autopilot("ideal")))
    dip = [(0, 0, 9), (15, 0, 1), (60, 0, 1), (75, 0, 9)]
    assert motion(planners["x500"].plan(dip))[:, 2].min() > 0.5 + 0.43


def test_a_narrow_leg_is_flown_slowly_and_so_is_only_the_end_of_the_leg_before(planned):
    mission = Mission([(0, 0, 20), (400, 0, 20), (400, 60, 20)], corridor_m=[2, 2, 0.7])
    plan = planned(mission, "x500")
    x_m, speeds_mps = motion(plan)[:, 0], np.linalg.norm(motion(plan, 1), axis=1)
    assert speeds_mps[x_m > 385].max() < 6 < 11 < speeds_mps[(x_m > 60) & (x_m < 330)].min()


@pytest.mark.parametrize(
    ("mission", "cause"),
    [
        (Mission(ZIGZAG, corridor_m=0.3), "waypoint 2 has a corridor of 0.30 m.* 0.45 m from"),
        (Mission(ZIGZAG, fences=[CircleFence((30, -5.3), 5, False)]), "passes 0.30 m from fence 1"),
        (Mission([(0, 0, 0), (80, 0, 0)]), "waypoint 2 moves sideways 0.00 m above the ground"),
        (Mission([(0, 0, 5), (40, 0, 0.3), (80, 0, 5)]), "moves sideways 0.30 m above the ground"),
    ],
)
def test_a_leg_with_no_room_for_the_error_is_refused_unless_the_position_is_precise(
    planned, mission, cause
):
    with pytest.raises(InfeasibleError, match=cause):
        planned(mission, "x500")
    if mission.positions_m[:, 2].any():
        precise = altered("x500", autopilot={"position_error_m": 0.03})
        assert faults_of(Planner(precise).plan(mission), precise) == []


def test_an_aircraft_that_is_too_near_a_fence_may_leave(planned):
    fences = [CircleFence((0, -5.2), 5, False)]
    plan = planned(Mission([(0, 40, 20)], fences=fences), "x500", start=State((0, 0, 20)))
    assert motion(plan)[:, 1].min() > -0.02


@pytest.mark.parametrize(
    ("key", "order", "limit"), [("acceleration_m_per_s2", 2, 1.5), ("jerk_m_per_s3", 3, 2)]
)
def test_the_files_own_limits_on_acceleration_and_jerk_are_kept_and_used(method, key, order, limit):
    vehicle = altered("reference", limits={key: limit})
    plan = Planner(vehicle).plan(ZIGZAG, method=method)
    assert faults_of(plan, vehicle) == []
    share = np.linalg.norm(motion(plan, order), axis=1).max() / limit
    assert (0.9 if method == "shaped" else 0.4) < share < 1.0001
