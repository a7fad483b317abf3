"""The equivalent circuit against an ODE solver and Ohm's law."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mfrl_planner import load_vehicle
from mfrl_planner.battery.circuit import load_for_power, pack_of, rc_voltage_after, source_at
from mfrl_planner.energy.forecast import EXPECTED, HEAVY, LIGHT, discharge
from support.missions import PRESETS
from support.power import drained

X500 = load_vehicle("x500").battery
SLOW = X500.model_copy(update={"cell_slow_resistance_ohm": 0.005, "slow_time_constant_s": 70.0})


@pytest.mark.parametrize("temperature_c", [None, 5.0])
@pytest.mark.parametrize("battery", [*(load_vehicle(name).battery for name in PRESETS), SLOW])
def test_discharge_follows_the_differential_equations(battery, temperature_c):
    times_s = np.linspace(0, 240, 12_001)
    mean_w = 3 * battery.capacity_ah * 3.7 * battery.cells
    power_w = mean_w * (1 + 0.4 * np.sin(times_s / 3))
    pack, steps_w = pack_of(battery, temperature_c), (power_w[1:] + power_w[:-1]) / 2
    socs, volts = discharge(pack, np.diff(times_s), steps_w, 0.9, 1.2)
    for case, scale in ((EXPECTED, 1), (HEAVY, 1.2), (LIGHT, 1 / 1.2)):
        charge, terminal_v = drained(battery, times_s, scale * power_w, 0.9, temperature_c)
        assert_allclose(socs[:, case], charge[1:], atol=2e-5)
        assert_allclose(volts[:, case], terminal_v[1:], rtol=1e-3)


def test_a_forecast_starts_from_the_polarisation_that_is_there():
    pack, load = pack_of(SLOW), (np.ones(400), np.full(400, 200.0), 0.9, 1.0)
    socs, volts = discharge(pack, *load)
    sagged = pack._replace(slow_start_v=pack.slow_resistance_ohm * 200 / volts[299, EXPECTED])
    later = discharge(sagged, np.ones(100), np.full(100, 200.0), socs[299, EXPECTED], 1.0)
    assert_allclose(later.voltage_v[20:, EXPECTED], volts[320:, EXPECTED], atol=0.01)


@pytest.mark.parametrize(("temperature_c", "shift_v"), [(23, 0), (3, -0.02), (-50, -0.033)])
def test_the_resting_voltage_moves_with_temperature_within_its_table(temperature_c, shift_v):
    drifting = X500.model_copy(update={"cell_warming_v_per_c": (0.001,) * len(X500.soc_points)})
    expected_v = X500.cells * (np.array(X500.cell_open_circuit_v) + shift_v)
    assert_allclose(pack_of(drifting, temperature_c).open_circuit_v, expected_v)


@given(st.floats(-0.5, 1.5))
def test_the_tables_are_interpolated_and_hold_beyond_their_ends(soc):
    expected = [
        X500.cells * np.interp(soc, X500.soc_points, column)
        for column in (X500.cell_open_circuit_v, X500.cell_resistance_ohm)
    ]
    assert_allclose(source_at(pack_of(X500), soc), expected)


@given(st.floats(3, 50), st.floats(0.001, 0.5), st.floats(0, 0.999))
def test_a_load_obeys_ohms_law_on_the_stable_branch(source_v, ohms, share_of_most):
    power_w = share_of_most * source_v**2 / (4 * ohms)
    amps, volts = load_for_power(source_v, ohms, power_w)
    assert amps * volts == pytest.approx(power_w)
    assert volts == pytest.approx(source_v - ohms * amps)
    assert volts > source_v / 2


def test_an_overloaded_pack_collapses_to_half_its_voltage():
    assert load_for_power(16.0, 0.1, 10_000.0).terminal_v == 8.0


def test_the_rc_branch_is_exact_for_a_long_step():
    pack = pack_of(X500)
    settled_v = 10 * X500.cells * X500.cell_rc_resistance_ohm
    after_v = rc_voltage_after(pack, 0.0, 10.0, X500.rc_time_constant_s)
    assert after_v == pytest.approx(settled_v * (1 - 1 / np.e))
    assert rc_voltage_after(pack, 5.0, 10.0, 1e4) == pytest.approx(settled_v)
