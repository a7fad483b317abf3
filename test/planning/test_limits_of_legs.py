"""Speed caps, corridors, climb and descent, and fences: each is kept, and no harder than asked."""

import numpy as np
import pytest

from mfrl_planner import CircleFence, Mission, PolygonFence
from mfrl_planner.errors import InfeasibleError
from support.missions import ZIGZAG

CORNER = [[0, 0, 20], [50, 0, 20], [50, 50, 20]]


def on_leg(plan, leg, order=0):
    return plan.trajectory.sample(np.linspace(*plan.waypoint_times_s[leg : leg + 2], 400), order)


def top_speed(plan, leg):
    return np.linalg.norm(on_leg(plan, leg, 1)[:, :3], axis=1).max()


def test_a_cap_slows_the_leg_that_ends_at_its_waypoint(planned, method):
    plan = planned(Mission(ZIGZAG, speed_mps=[np.nan, np.nan, 3, np.nan, np.nan]), method=method)
    assert top_speed(plan, 1) <= 3 + 1e-6
    assert top_speed(plan, 0) > 3.5


def test_the_lower_of_the_missions_and_the_callers_cap_holds(planned):
    plan = planned(Mission(CORNER, speed_mps=[np.nan, 2, 9]), speed_mps=4)
    assert [top_speed(plan, leg) for leg in (0, 1)] == pytest.approx([2, 4], rel=0.03)


def test_one_slow_leg_does_not_make_the_whole_flight_crawl(planned, method):
    line = [[0, 0, 10], [100, 0, 10], [101, 0, 10], [200, 0, 10]]
    plan = planned(Mission(line, speed_mps=[np.nan, np.nan, 0.1, np.nan]), method=method)
    assert plan.trajectory.duration_s < 60  # 199 m at 7 m/s, and 1 m at 0.1 m/s


def test_each_leg_has_its_own_corridor(planned, method):
    plan = planned(Mission(CORNER, corridor_m=[np.nan, 0.1, 6]), method=method)
    assert np.abs(on_leg(plan, 0)[:, 1]).max() < 0.1
    assert np.abs(on_leg(plan, 1)[:, 0] - 50).max() > 0.2


def test_a_wider_corridor_saves_energy(planned):
    narrow, wide = (planned(ZIGZAG, corridor_m=width).forecast.energy_wh for width in (0.05, 4))
    assert wide < 0.99 * narrow


@pytest.mark.parametrize(
    ("options", "limits_mps"),
    [({}, (2.85, 1.425)), ({"climb_mps": 1, "descent_mps": 9}, (1, 1.425))],
)
def test_climb_and_descent_are_held_to_the_tighter_limit(planned, method, options, limits_mps):
    """The vehicle's are 95 % of PX4's own, which are 3 and 1.5 m/s."""
    plan = planned([[0, 0, 9], [0, 0, 39], [9, 0, 39], [9, 0, 9]], "x500", method=method, **options)
    shares = np.divide(
        [on_leg(plan, 0, 1)[:, 2].max(), -on_leg(plan, 2, 1)[:, 2].min()], limits_mps
    )
    assert 0.9 < shares.max() <= 1 + 1e-6
    assert method != "shaped" or shares.min() > 0.95


@pytest.mark.parametrize("unconstrained", [False, True])
def test_a_plan_keeps_out_of_ground_that_it_would_otherwise_cross(planned, method, unconstrained):
    options = {"method": method, "unconstrained": unconstrained}
    swing_m = -on_leg(planned(CORNER, **options), 0)[:, 1].min()
    edge = -min(swing_m / 2, 1)
    inside = PolygonFence([[-9, edge], [70, edge], [70, 70], [-9, 70]], inclusion=True)
    mast = CircleFence([53.3, 6], 3, inclusion=False)
    fenced = planned(Mission(CORNER, fences=[inside, mast]), **options)
    assert -swing_m < edge < on_leg(fenced, 0)[:, 1].min()


@pytest.mark.parametrize(
    ("fence", "cause"),
    [
        (CircleFence([51, 25], 3, inclusion=False), "waypoint 3 .*enters exclusion fence 1"),
        (CircleFence([0, 0], 60, inclusion=True), "waypoint 3 .*leaves inclusion fence 1"),
        (PolygonFence([[9, -1], [9, 1], [10, 0]], False), "waypoint 2 .*enters exclusion"),
    ],
)
def test_a_leg_across_a_fence_is_named(planned, method, fence, cause):
    with pytest.raises(InfeasibleError, match=cause):
        planned(Mission(CORNER, fences=[fence]), method=method)


@pytest.mark.parametrize("preset", ["reference", "x500", "crazyflie", "racer"])
@pytest.mark.parametrize("height_m", [4, 30])
def test_take_off_and_landing_do_not_drift_near_the_ground(planners, preset, height_m):
    hop = [[0, 0, 0], [0, 0, height_m], [60, 0, height_m], [60, 0, 0]]
    trajectory = planners[preset].plan(hop, wind_mps=(0, 2)).trajectory
    times_s = np.linspace(0, trajectory.duration_s, 4000)
    low = trajectory.sample(times_s)[:, 2] < 1
    assert np.hypot(*trajectory.sample(times_s, 1)[low, :2].T).max() < 0.35
