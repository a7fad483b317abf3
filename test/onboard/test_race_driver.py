"""Racing from odometry, with no ROS."""

from dataclasses import replace

import numpy as np
import pytest

from mfrl_planner.errors import MfrlError
from mfrl_planner.onboard.health import HealthLevel
from mfrl_planner.onboard.race_driver import RaceDriver, RaceSettings
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from support.race_stops import RaceRig

FULL = Charge(1.0)
REACH_M = 0.21  # from the aircraft's centre to a rotor's tip


def test_nothing_is_commanded_before_the_start():
    rig = RaceRig()
    assert rig.driver.step(rig.sample()) is None


def assert_hovers(stop):
    assert stop.lowest_m > REACH_M and stop.speed_mps < 0.3 and stop.tilt_deg < 5, stop


@pytest.mark.parametrize(
    ("limit", "late_steps", "payload_kg"), [(2.0, 0, 0.0), (3.3, 1, 0.03), (4.6, 0, 0.0)]
)
def test_a_finish_and_stops_all_along_the_lap_end_in_a_hover(limit, late_steps, payload_kg):
    rig = RaceRig(late_steps, payload_kg, thrust_to_weight=limit, laps=1)
    rig.race()
    race_s, stops = rig.autopilot.time_s, [rig.come_to_rest()]
    assert (
        rig.driver.health.summary.startswith("finished")
        and rig.driver.health.level is HealthLevel.OK
    )
    stops += [rig.stop_after(time_s) for time_s in np.linspace(0.5, race_s - 0.3, 12)]
    for stop in stops:
        assert_hovers(stop)
        assert stop.gate_clearance_m > 0
    for time_s in np.linspace(0.8, race_s - 0.6, 7):
        assert_hovers(rig.stop_after(time_s, HealthLevel.ERROR))


def test_a_missed_gate_ends_in_a_hover():
    rig = RaceRig()
    rig.race(1.0)
    aircraft = rig.autopilot.aircraft
    while rig.driver.racing:  # a drift that is too slow to be a jump, and too fast to correct
        aircraft.position_m[2] += 0.15
        rig.fly(1)
    assert_hovers(rig.come_to_rest())
    assert rig.driver.health.level is HealthLevel.ERROR and "gate" in rig.driver.health.summary


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda sample: None, "no fresh odometry"),
        (lambda sample: Unknown("not a unit quaternion"), "unit quaternion"),
        (lambda sample: replace(sample, time_s=sample.time_s + 0.2), "skipped"),
        (lambda sample: replace(sample, time_s=sample.time_s - 0.1), "skipped"),
        (lambda sample: replace(sample, position_m=(0.0, 0.0, 3.0)), "jumped"),
    ],
)
def test_one_bad_odometry_message_ends_the_race_and_it_brakes(spoil, cause):
    rig = RaceRig()
    rig.race(3.0)
    rig.driver.step(spoil(rig.sample()))
    assert not rig.driver.racing
    with pytest.raises(MfrlError, match="still braking"):
        rig.driver.start(rig.sample(), FULL)
    assert_hovers(rig.come_to_rest())
    assert rig.driver.step(rig.sample()) is None
    assert rig.driver.health.level is HealthLevel.ERROR and cause in rig.driver.health.summary


def test_after_a_long_dropout_the_autopilot_keeps_control():
    rig = RaceRig()
    rig.race(1.0)
    rig.driver.watch(None, rig.sample().time_s + 0.6)
    assert "could not brake" in rig.driver.health.summary
    assert rig.driver.step(rig.sample()) is None


def test_braking_that_has_no_effect_is_given_up():
    rig = RaceRig()
    rig.race(1.0)
    rig.driver.stop("stopped")
    sample = rig.sample()
    for _ in range(350):
        moved_m = np.add(sample.position_m, 0.02 * np.array(sample.velocity_mps))
        sample = replace(sample, time_s=sample.time_s + 0.02, position_m=tuple(moved_m))
        command = rig.driver.step(sample)
    assert command is None and "no hover" in rig.driver.health.summary


def test_a_frozen_pose_with_fresh_stamps_ends_the_race():
    rig = RaceRig()
    rig.driver.start(sample := rig.sample(), FULL)
    commands = [rig.driver.step(replace(sample, time_s=sample.time_s + 0.02 * n)) for n in range(8)]
    assert commands[0] and not commands[-1] and "frozen" in rig.driver.health.summary


def test_a_frozen_position_ends_the_race_though_the_attitude_changes():
    rig = RaceRig()
    rig.driver.start(rig.sample(), FULL)
    rig.fly(20)
    stuck_m, live = rig.sample().position_m, rig.sample
    rig.sample = lambda: replace(live(), position_m=stuck_m)
    rig.fly(8)
    assert not rig.driver.racing and "frozen" in rig.driver.health.summary


@pytest.mark.parametrize(("limit", "late_s", "good_s"), [(3.3, 0.04, 0.02), (4.5, 0.02, 0.005)])
def test_no_race_starts_on_odometry_too_late_to_fly_by(limit, late_s, good_s):
    rig = RaceRig(thrust_to_weight=limit)
    rig.driver.step(sample := rig.sample(), sample.time_s + late_s)
    with pytest.raises(MfrlError, match=f"{late_s:.3f} s after its stamp"):
        rig.driver.start(sample, FULL)
    rig.driver.step(sample, sample.time_s + good_s)
    rig.driver.start(sample, FULL)
    assert rig.driver.racing


@pytest.mark.parametrize(
    ("changes", "charge", "cause"),
    [
        ({"position_m": (-5.0, 4.5, 0.0)}, FULL, "within"),
        ({"yaw_rad": 2.0}, FULL, "within"),
        ({"velocity_mps": (3.0, 0.0, 0.0)}, FULL, "hover"),
        ({"orientation": (1.0, 0.0, 0.0, 0.0)}, FULL, "level"),
        ({}, Charge(0.4), "soc is 0.4"),
        ({}, Unknown("no reading"), "charge is unknown"),
    ],
)
def test_a_start_unlike_those_of_training_is_refused(changes, charge, cause):
    rig = RaceRig()
    with pytest.raises(MfrlError, match=cause):
        rig.driver.start(replace(rig.sample(), **changes), charge)
    assert rig.driver.step(rig.sample()) is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"vehicle": "x500"}, "trained for the vehicle"),
        ({"track": ""}, "track is not set"),
        ({"thrust_to_weight": 6.0}, "trained for 2"),
    ],
)
def test_settings_that_the_policy_cannot_fly_are_refused(changes, cause):
    with pytest.raises(MfrlError, match=cause):
        RaceDriver(RaceSettings(**{"vehicle": "racer", "track": "split_s"} | changes))
