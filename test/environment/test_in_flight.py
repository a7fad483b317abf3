"""Plans that begin in motion, in an environment that has changed."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from mfrl_planner import Environment, Mission
from mfrl_planner.environment import index_cloud
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.trajectory.polynomial import State
from support.worlds import path_of, wall

MISSION = Mission([(0, 0, 5), (30, 0, 5), (60, 0, 5), (100, 0, 5)], hold_s=[0, 0, 6, 0])


def with_walls(*x_m):
    points_m = np.vstack([wall((x, -4), (x, 4), 14, 0.2) for x in x_m])
    return Environment(obstacles=index_cloud(points_m), clearance_m=1.0)


def least_distance_m(plan):
    tree = cKDTree(plan.options.environment.obstacles.points_m)
    return tree.query(path_of(plan.trajectory))[0].min()


@pytest.fixture(scope="module")
def planner(planners):
    return planners["x500"]


@pytest.fixture(scope="module")
def plan(planner):
    return planner.plan(MISSION, speed_mps=6.0)


def test_a_replan_is_refused_for_a_wall_ahead_but_not_for_one_behind(planner, plan):
    time_s = plan.waypoint_times_s[1] + 0.5
    rest = planner.replan(plan, time_s, soc=1.0, environment=with_walls(15))
    assert rest.passed == 2 and least_distance_m(rest) >= 1.0
    with pytest.raises(InfeasibleError, match=r"waypoint 4 .* obstacle"):
        planner.replan(plan, time_s, soc=1.0, environment=with_walls(80))


def test_reroutes_keep_the_waypoints_their_numbers_and_the_rest_of_a_hold(planner, plan):
    time_s = plan.waypoint_times_s[1] + 0.2
    rest = planner.replan(plan, time_s, soc=1.0, environment=with_walls(48), reroute=True)
    assert rest.passed == 2 and least_distance_m(rest) >= 1.0
    begins, ends = rest.trajectory.state_at(0.0), plan.trajectory.state_at(time_s)
    assert begins.derivatives()[:4, :3] == pytest.approx(ends.derivatives()[:4, :3], abs=1e-6)
    assert rest.trajectory.sample(rest.waypoint_times_s)[:, :3] == pytest.approx(rest.waypoints_m)
    time_s = rest.waypoint_times_s[0]
    for left_s in (4.0, 2.0):
        rest = planner.replan(rest, time_s + 2.0, soc=1.0, environment=with_walls(48, 80))
        held_m, moved_m = rest.trajectory.sample([left_s - 0.01, left_s + 1.5])[:, :3]
        assert held_m == pytest.approx((60, 0, 5)) and moved_m != pytest.approx(held_m, abs=0.1)
        assert rest.passed == 3 and least_distance_m(rest) >= 1.0
        time_s = 0.0


def test_a_stop_keeps_the_clearance_or_is_refused(planner):
    start = State((0.0, 0.0, 5.0), (5.0, 0.0, 0.0))
    assert least_distance_m(planner.stop(start, environment=with_walls(9))) >= 1.0
    with pytest.raises(InfeasibleError, match="no way to stop"):
        planner.stop(start, environment=with_walls(3))
