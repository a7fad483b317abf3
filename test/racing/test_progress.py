"""Passes and hits, against geometry worked out another way."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mfrl_planner import load_vehicle
from mfrl_planner.racing.geometry import PATH_MARGIN_M, geometry_of, initial_progress
from mfrl_planner.racing.progress import FAULTS, SEARCH_STEP_M, update_progress
from mfrl_planner.racing.track import load_track
from mfrl_planner.simulation.physics.state import Aircraft

TRACK = load_track("split_s")
COURSE = geometry_of(TRACK, load_vehicle("racer"))
RADIUS_M = np.hypot(0.0775, 0.1) + 0.0648
GATE = 2  # turned, and far from the others


def moved(before, after, next_gate=GATE, duration_s=0.02, soc=1.0):
    """The progress after a move, given in the gate's own axes."""
    gate, fleet = TRACK.gates[GATE], np.zeros(1, Aircraft.dtype)
    turn = Rotation.from_euler("z", gate.yaw_deg, degrees=True)
    fleet["position_m"] = turn.apply(before) + gate.position_m
    progress = initial_progress(fleet, 3.3, 0.0, next_gate)
    fleet["position_m"], fleet["time_s"] = turn.apply(after) + gate.position_m, duration_s
    fleet["soc"] = soc
    update_progress(COURSE, fleet, progress)
    return progress[0]


def gap_to_bars_m(before, after):
    points, gaps = np.linspace(before, after, 3000), []
    for middle in (-0.825, 0.825):
        for centre, half in (((middle, 0), (0.075, 0.9)), ((0, middle), (0.9, 0.075))):
            outside = (np.abs(points - (0, *centre)) - (0.075, *half)).clip(0)
            gaps.append(np.linalg.norm(outside, axis=1).min())
    return min(gaps) - RADIUS_M


points = st.tuples(st.floats(-1, 1), st.floats(-1.5, 1.5), st.floats(-0.9, 1.5))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(points, points)
def test_every_touch_of_a_frame_is_a_hit(before, after):
    gap_m = gap_to_bars_m(before, after)
    assume(not 0 < gap_m < PATH_MARGIN_M + SEARCH_STEP_M)
    assert (FAULTS[moved(before, after).fault] == "hit_gate") == (gap_m <= 0)


def test_a_pass_is_timed_between_the_steps():
    progress = moved((-0.1, 0.2, 0.1), (0.3, 0.2, 0.1))
    assert (progress.fault, progress.gate, progress.gates_passed) == (0, GATE + 1, 1)
    assert progress.passed_s == pytest.approx(0.005)
    assert progress.clearance_m == pytest.approx(0.55 - RADIUS_M - PATH_MARGIN_M)


@pytest.mark.parametrize(
    ("before", "after", "options", "fault"),
    [
        ((0.2, 0, 0), (-0.2, 0, 0), {}, ""),  # backward
        ((-0.2, 0, 0), (0.2, 0, 0), {"next_gate": 1}, ""),  # out of turn
        ((-1, 0.8, 0), (1, 0.8, 0), {"next_gate": 0}, "hit_gate"),  # both ends are clear
        ((-0.2, 1.5, 0), (0.2, 1.5, 0), {}, "missed_gate"),
        ((-2, 0, -0.9), (-2, 0, -1.1), {}, "hit_ground"),
        ((-2, 0, 0), (-2, 0, 9), {}, "left_track"),
        ((-2, 0, 0), (30, 30, 0), {}, "left_track"),
        ((-2, 0, 0), (np.nan, 0, 0), {}, "left_track"),
        ((-2, 0, 0), (-2, 0, 0), {"duration_s": 16}, "stalled"),
        ((-2, 0, 0), (-2, 0, 0), {"soc": 0}, "empty_pack"),
    ],
)
def test_what_is_no_pass(before, after, options, fault):
    progress = moved(before, after, **options)
    assert (FAULTS[progress.fault], progress.gates_passed) == (fault, 0)
