import numpy as np
import pytest
from numpy.polynomial import polynomial

from mfrl_planner import Mission, Planner
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.errors import InfeasibleError, MissionError, OptionError
from mfrl_planner.onboard.plan_manager import PlanManager, PlanRequest
from mfrl_planner.onboard.soc_monitor import Charge, Unknown

CALM, GALE = (0.0, 0.0), (60.0, 0.0)
CHARGE = Charge(0.7)
POINTS_M = np.random.default_rng(1).uniform((0, 0, 10), (100, 100, 20), (14, 3))


@pytest.fixture
def manager():
    manager = PlanManager(Planner("reference"))
    manager.plan(PlanRequest(Mission(POINTS_M), {"yaw": "path"}), CALM, Unknown("no reading"))
    return manager


def test_whole_nanoseconds_keep_the_curve_continuous_and_on_time(manager):
    exact = manager.latest.plan.trajectory
    durations_ns, coefficients, waypoint_times_s = manager.latest.pieces
    assert np.abs(durations_ns.cumsum() - 1e9 * exact.breaks_s[1:]).max() <= 0.5001
    assert waypoint_times_s[-1] == durations_ns.sum() / 1e9

    def jumps(durations_s, terms, order):
        terms = polynomial.polyder(terms.T, order)
        return polynomial.polyval(durations_s, terms, tensor=False)[:, :-1] - terms[0, :, 1:]

    for order in range(2):  # rounding alone would add jumps of about 1e-9
        np.testing.assert_allclose(
            jumps(durations_ns / 1e9, coefficients, order),
            jumps(exact.durations_s, exact.coefficients, order),
            atol=1e-11,
        )


def test_a_refusal_keeps_the_last_plan(manager):
    before = manager.latest
    with pytest.raises(MissionError):
        manager.plan(PlanRequest(Mission([[0, 0, 5]]), {}), CALM, CHARGE)
    assert manager.latest is before


def test_the_forecast_follows_the_charge(manager):
    plan = manager.latest.plan
    assert manager.forecast(plan, Unknown("silent")) == Unknown("silent")
    assert manager.forecast(plan, Charge(0.5, temperature_c=5.0)) == manager.planner.forecast(
        plan, 0.5, 5.0
    )


def test_only_a_large_change_of_wind_plans_again(manager):
    before = manager.latest
    assert manager.follow_wind((0.5, 0.0), 1.0, CHARGE) is None
    after = manager.follow_wind((3.0, 0.0), 1.0, CHARGE)
    assert after.id > before.id
    assert (after.plan.options.wind_mps, after.plan.options.yaw) == ((3.0, 0.0), "path")


def test_a_wind_with_no_plan_voids_the_forecast_until_it_drops(manager):
    plan = manager.latest.plan
    with pytest.raises(InfeasibleError):
        manager.follow_wind(GALE, 1.0, CHARGE)
    assert manager.follow_wind(GALE, 1.0, CHARGE) is None
    assert "cannot beat a wind" in manager.forecast(plan, CHARGE).reason
    assert manager.follow_wind(CALM, 1.0, CHARGE) is None
    assert manager.forecast(plan, CHARGE).soc_start == CHARGE.soc


def test_a_wind_that_comes_with_wild_odometry_is_planned_for_once_that_passes(manager):
    wild, breeze = Unknown("not a finite number"), (3.0, 0.0)
    with pytest.raises(OptionError):
        manager.follow_wind(breeze, 1.0, CHARGE, wild)
    assert manager.follow_wind(breeze, 1.0, CHARGE, wild) is None
    assert "not a finite number" in manager.forecast(manager.latest.plan, CHARGE).reason
    assert manager.follow_wind(breeze, 1.0, CHARGE).plan.options.wind_mps == breeze
    assert manager.forecast(manager.latest.plan, CHARGE).soc_start == CHARGE.soc


def test_the_estimates_std_and_pack_reach_the_verdict(manager):
    plan, pack = manager.latest.plan, pack_of(manager.planner.vehicle.battery)
    soc = 0.22 + 1.5 * plan.forecast.soc_needed
    sure, unsure = (manager.forecast(plan, Charge(soc, soc_std)) for soc_std in (0.0, 0.05))
    assert (sure.enough_charge, unsure.enough_charge) == (True, False)
    assert unsure.soc_end == sure.soc_end and unsure.lowest_voltage_v < sure.lowest_voltage_v
    below = [one.soc_end - one.soc_end_interval[0] for one in (sure, unsure)]
    assert below[1] == pytest.approx(np.hypot(below[0], 1.645 * 0.05), rel=1e-3)

    weak = manager.forecast(
        plan, Charge(soc, pack=pack._replace(capacity_as=pack.capacity_as * 0.7))
    )
    assert weak.soc_needed == pytest.approx(sure.soc_needed / 0.7, rel=0.02)
    assert not weak.enough_charge
