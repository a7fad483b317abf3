"""Take-off, following, holding and landing, from a stream of setpoints."""

import numpy as np
import pytest

from mfrl_planner.errors import OptionError
from mfrl_planner.onboard.scenario import Scenario
from mfrl_planner.simulation.live.setpoint_buffer import SETPOINT_TIMEOUT_S
from support.missions import PRESETS
from support.streams import SIMULATORS, TICK_S, hop, stream


def started(vehicle="reference", **truth):
    return Scenario(vehicle=vehicle, **truth).start()[1]


def wait(autopilot, duration_s):
    for _ in range(round(duration_s / TICK_S)):
        autopilot.advance(TICK_S)


@pytest.mark.parametrize("simulator", SIMULATORS)
@pytest.mark.parametrize("vehicle", PRESETS)
def test_it_rests_in_wind_then_takes_off_follows_and_lands(vehicle, simulator):
    autopilot = started(vehicle, simulator=simulator, wind_east_mps=3.0)
    aircraft = autopilot.aircraft
    wait(autopilot, 1.0)
    assert not autopilot.motors_on
    assert aircraft.position_m == pytest.approx(0, abs=1e-3)
    errors_m = stream(autopilot, hop, 8.0)
    # The stream has no feed-forward for drag or lag, which only the ideal controller can spare.
    slack_m = 0.15 if vehicle in ("x500", "m100") else 0.0
    assert max(errors_m) < 0.1 + slack_m
    wait(autopilot, 2.0)
    assert not autopilot.motors_on
    assert aircraft.position_m == pytest.approx(hop(8.0)[0, :3], abs=0.05 + slack_m)
    assert aircraft.position_m[2] == pytest.approx(0, abs=1e-3)
    assert aircraft.rotor_speeds_rad_per_s.max() < 1


def test_it_holds_position_when_the_setpoints_stop():
    autopilot = started()
    stream(autopilot, hop, 4.0)
    wait(autopilot, SETPOINT_TIMEOUT_S + TICK_S)
    stopped_at_m = autopilot.aircraft.position_m.copy()
    wait(autopilot, 5.0)
    assert autopilot.motors_on
    assert autopilot.aircraft.position_m == pytest.approx(stopped_at_m, abs=0.05)


@pytest.mark.parametrize(("every", "late_s"), [(1, 0.04), (5, 0.0)])
def test_a_late_or_slow_stream_is_followed_on_time(every, late_s):
    assert max(stream(started(), hop, 8.0, every, late_s)) < 0.05


def test_a_stamp_on_another_clock_counts_as_now():
    autopilot = started()
    for _ in range(250):
        autopilot.receive(np.array([[1.0, 0, 2, 0], [0] * 4, [0] * 4]), 1.7e9)
        autopilot.advance(TICK_S)
    assert autopilot.aircraft.position_m == pytest.approx([1, 0, 2], abs=0.02)


def test_a_setpoint_with_nan_is_refused_and_changes_nothing():
    autopilot = started(start_up_m=5.0)
    with pytest.raises(OptionError, match="finite"):
        autopilot.receive(np.full((3, 4), np.nan), 0.0)
    wait(autopilot, 1.0)
    assert autopilot.aircraft.position_m == pytest.approx([0, 0, 5], abs=1e-3)


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_it_falls_when_the_pack_is_empty(simulator):
    autopilot = started(simulator=simulator, start_up_m=5.0, soc=0.002)
    wait(autopilot, 5.0)
    assert not autopilot.motors_on
    assert autopilot.aircraft.position_m[2] == pytest.approx(0, abs=0.05)


def test_each_hidden_truth_has_its_effect_on_a_hover():
    def hover(**truth):
        autopilot = started(start_up_m=5.0, **truth)
        wait(autopilot, 4.0)
        assert autopilot.aircraft.position_m == pytest.approx([0, 0, 5], abs=0.01)
        return autopilot.aircraft

    plain = hover()
    assert 1 - hover(capacity_factor=0.5).soc == pytest.approx(2 * (1 - plain.soc), rel=0.01)
    assert hover(payload_kg=0.771 / 2).energy_j == pytest.approx(1.5**1.5 * plain.energy_j, 0.01)
    assert hover(wind_north_mps=6.0).energy_j > 1.1 * plain.energy_j
    cold, worn = hover(battery_temperature_c=0.0), hover(resistance_factor=2.5)
    assert cold.voltage_v == pytest.approx(worn.voltage_v)
    assert cold.voltage_v < plain.voltage_v - 0.2
