"""The charge of each step, through resets and gaps."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mfrl_planner.identification.battery.coulomb_counting import steps_of
from mfrl_planner.logs import FlightLog
from support.cell_logs import KNOWN, pulse_test

PULSES = pulse_test(KNOWN, None)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, len(PULSES) - 1), max_size=3), st.floats(-5, 5))
def test_resets_of_the_count_lose_no_charge(rows, offset_ah):
    count_ah = PULSES.discharged_ah + offset_ah
    for row in sorted(rows):
        count_ah[row:] -= count_ah[row]
    steps = steps_of(replace(PULSES, discharged_ah=count_ah), KNOWN.capacity_ah)
    assert steps.drawn_ah.sum() == pytest.approx(KNOWN.capacity_ah, abs=0.04 * len(rows) + 1e-9)
    assert not steps.broken.any()


@pytest.mark.parametrize(
    ("current_a", "voltage_v", "drawn_ah"),
    [
        ([0, 0, 0, 0], [4, 4, 4.005, 4.005], 0.0),  # a rest
        ([0, 0, 0, 0], [4, 4, 3.8, 3.8], None),  # which hides a discharge
        ([9, 9, 9, 9], [4, 4, 3.8, 3.8], None),  # a flight, which may have paused
        ([0, 0, 2, 0], [4, 4, 3.9, 3.91], 0.2),  # a tester's load, logged only as it ends
    ],
)
def test_a_gap_with_no_count_is_bridged_only_where_its_charge_is_known(
    current_a, voltage_v, drawn_ah
):
    time_s, volts, amps = np.array([[0, 1, 361, 362], voltage_v, current_a], float)
    steps = steps_of(FlightLog("gap", time_s, voltage_v=volts, current_a=amps), 5.0)
    assert (None if steps.broken[1] else steps.drawn_ah[1]) == pytest.approx(drawn_ah)
