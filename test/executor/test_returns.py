"""Where a return flies, from the setpoints of whole flights."""

import numpy as np

from mfrl_planner import Mission
from mfrl_planner.mission import CircleFence
from support.flights import Rig


def returned(rig, goal):
    """Position and velocity from the moment when the battery topic stops."""
    rig.battery, count = False, len(rig.setpoints)
    assert rig.finish(goal) == "RETURNED_CHARGE_UNKNOWN"
    return np.array(rig.setpoints)[count:, :2, :3].swapaxes(0, 1)


def test_a_return_comes_straight_down(planners):
    rig = Rig(planners["reference"])
    goal = rig.fly([(0, 0, 10), (500, 0, 10)])
    rig.run(5)
    position_m, velocity_mps = returned(rig, goal)
    low = position_m[:, 2] < 1
    assert np.abs(position_m[low, :2]).max() < 0.1 and np.abs(velocity_mps[low, :2]).max() < 0.3


def test_a_shortcut_to_the_landing_is_as_high_as_the_mission_ahead(planners):
    rig = Rig(planners["reference"])
    over_a_hill_m = [(400, 0, 10), (450, 0, 40), (480, 200, 40), (520, 0, 40), (520, 0, 0)]
    goal = rig.fly([(0, 0, 10), *over_a_hill_m])
    rig.run(90, lambda: rig.aircraft.position_m[0] > 320)
    position_m, _ = returned(rig, goal)
    assert position_m[np.abs(position_m[:, 0] - 480) < 20, 2].min() > 38


def test_a_shortcut_to_the_landing_keeps_an_earlier_missions_fence(planners):
    rig, fence = Rig(planners["reference"]), CircleFence((100, 0), 30, inclusion=False)
    rig.finish(rig.fly(Mission([(0, 0, 10), (100, 60, 10), (200, 0, 10)], fences=[fence])))
    goal = rig.fly([(300, 0, 10), (100, 150, 10), (0, 0, 10), (0, 0, 0)])
    rig.run(1)
    position_m, _ = returned(rig, goal)
    assert np.hypot(*(position_m[:, :2] - fence.centre_m).T).min() > fence.radius_m


def test_tracking_that_is_lost_in_a_turn_does_not_slow_the_return(planners):
    rig = Rig(planners["reference"])
    goal = rig.fly([(0, 0, 10), (200, 0, 10), (0, 0, 10)])
    rig.run(60, lambda: rig.aircraft.position_m[0] > 196)
    rig.aircraft.velocity_mps[1] = 25.0
    assert rig.finish(goal) == "TRACKING_LOST"
    cruise_mps, count = np.array(rig.setpoints)[:, 1, 0].max(), len(rig.setpoints)
    rig.executor.return_home()
    rig.run(20)
    assert -np.array(rig.setpoints)[count:, 1, 0].min() > 0.9 * cruise_mps
