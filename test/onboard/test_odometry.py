import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mfrl_planner import Mission, Planner
from mfrl_planner.errors import InfeasibleError, OptionError
from mfrl_planner.onboard.odometry import OdometryMonitor, OdometrySample, odometry_sample
from mfrl_planner.onboard.plan_manager import PlanManager, PlanRequest
from mfrl_planner.onboard.soc_monitor import Charge

AHEAD_M = [(60.0, 0.0, 10.0), (60.0, 40.0, 12.0)]


def planned(manager, points_m, position_m, velocity_mps, yaw_rad=0.0, **options):
    sample = OdometrySample(0.0, tuple(position_m), tuple(velocity_mps), yaw_rad)
    return manager.plan(
        PlanRequest(Mission(points_m), options), (0.0, 0.0), Charge(1.0), sample
    ).plan


def test_the_velocity_is_turned_into_the_world_frame():
    for turn in Rotation.random(50, 1):
        sample = odometry_sample(0.0, (0, 0, 0), tuple(1.005 * turn.as_quat()), (1.0, -2.0, 3.0))
        np.testing.assert_allclose(sample.velocity_mps, turn.apply((1, -2, 3)), atol=1e-12)
        assert sample.yaw_rad == pytest.approx(turn.as_euler("ZYX")[0])


@pytest.mark.parametrize(
    "faulty",
    [
        ((0, 0, math.nan), (0, 0, 0, 1), (0, 0, 0)),
        ((0, 0, 0), (0, 0, 0, 0), (0, 0, 0)),
        ((0, 0, 0), (0, 0, 0, 1), (math.inf, 0, 0)),
    ],
)
def test_faulty_odometry_is_named(faulty):
    with pytest.raises(OptionError, match="odometry"):
        odometry_sample(0.0, *faulty)


@pytest.mark.parametrize("later_s", [101.5, 3.0])
def test_a_fix_that_went_stale_never_returns(later_s):
    monitor, sample = OdometryMonitor(1.0), OdometrySample(100.0, (0, 0, 0), (0, 0, 0), 0.0)
    monitor.update(100.0, sample)
    assert [monitor.latest(now_s) for now_s in (100.5, later_s, 100.5)] == [sample, None, None]


@pytest.mark.parametrize("vehicle", ["reference", "x500", "crazyflie"])
@pytest.mark.parametrize("height_m", [0.0, 10.0])
def test_noise_on_the_ground_or_in_a_hover_is_no_reason_to_refuse(vehicle, height_m):
    manager, random = PlanManager(Planner(vehicle)), np.random.default_rng(3)
    here_m = (0.0, 0.0, height_m)
    for trial in range(48):
        position_m = random.normal(here_m, 10 ** random.uniform(-4, -0.5))
        first_m = ([], [here_m], [here_m, (0.0, 0.0, 12.0)])[trial % 3]
        velocity_mps, yaw_rad = random.normal(0, 0.2, 3), random.uniform(-3, 3)
        yaw = ("free", "path")[trial % 2]
        plan = planned(manager, first_m + AHEAD_M, position_m, velocity_mps, yaw_rad, yaw=yaw)
        np.testing.assert_allclose(plan.trajectory.sample([0.0])[0], (*position_m, yaw_rad))


@pytest.mark.parametrize("velocity_mps", [(12.2, 0, 0), (0, 0, -1.7), (5, 0, 3.2)])
def test_noise_does_not_take_a_vehicle_past_its_limits(velocity_mps):
    plan = planned(PlanManager(Planner("x500")), AHEAD_M, (0, 0, 20), velocity_mps)
    assert math.dist(plan.trajectory.state_at(0.0).velocity_mps, velocity_mps) < 1.2


def test_a_vehicle_well_past_a_limit_is_refused():
    with pytest.raises(InfeasibleError, match="already past the descent limit"):
        planned(PlanManager(Planner("x500")), AHEAD_M, (0, 0, 20), (0, 0, -4))
