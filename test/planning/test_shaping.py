"""The optimiser's gradient against finite differences, and its solver against numpy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mfrl_planner import Mission, load_vehicle
from mfrl_planner.planning.methods.shaping.gauss_newton import SCHEDULE, GaussNewton
from mfrl_planner.planning.methods.shaping.problem import FIXED, Window
from mfrl_planner.planning.methods.shaping.setup import set_up
from support.curves import segment_of
from support.missions import PRESETS
from support.shaping_kernels import assembled, direction, merit, system_from

# Legs with a cruise and without, a speed cap, and a floor within the corridor.
MISSION = Mission(
    [[0, 0, 3], [45, 5, 6], [47, 8, 5], [40, 14, 0.5], [10, 20, 2]],
    speed_mps=[np.nan, np.nan, np.nan, 2.5, np.nan],
)
WHOLE = Window(0, 4)


@pytest.mark.parametrize("softness", [SCHEDULE[0], SCHEDULE[-1]], ids=["soft", "stiff"])
@pytest.mark.parametrize("preset", PRESETS)
def test_the_gradient_matches_finite_differences(preset, softness):
    segment = segment_of(load_vehicle(preset), MISSION, price=0.5, wind_mps=(2.5, -1.5))
    physics = segment.envelope.physics
    problem, spline = set_up(segment, segment.guess.durations_s)
    GaussNewton(segment, problem, spline).solve(WHOLE)
    # Away from the optimum, with the waypoints still met: a change of time scale.
    spline.durations_s[:] *= 0.93
    value, numbering, system = assembled(physics, problem, spline, WHOLE, softness)
    assert value == pytest.approx(merit(physics, problem, spline, WHOLE, softness), rel=1e-12)

    def slope(field, change):
        ahead, behind = (
            merit(physics, problem, spline._replace(**{field: moved}), WHOLE, softness)
            for moved in (getattr(spline, field) + 1e-7 * side * change for side in (1, -1))
        )
        return (ahead - behind) / 2e-7

    nudges = np.eye(spline.control.size).reshape(-1, *spline.control.shape)
    by_control = [slope("control", nudge) for nudge in nudges]
    assert_allclose(system.gradient[numbering.of_control].ravel(), by_control, 1e-4, 1e-4)

    assert FIXED not in numbering.of_duration
    owners = problem.spans["owner"]
    by_duration = [slope("durations_s", spline.durations_s * (owners == leg)) for leg in range(4)]
    assert np.abs(by_duration).max() > 0.1
    assert_allclose(system.gradient[numbering.of_duration, 0], by_duration, 1e-3, 1e-4)


def random_system(seed, rows):
    """A positive definite matrix with a ragged skyline, and the same as blocks."""
    rng = np.random.default_rng(seed)
    first = np.maximum(np.arange(rows) - rng.integers(0, 9, rows), 0)
    inside = np.tril(np.arange(rows) >= first[:, None])
    factor = np.tril(rng.normal(size=(3 * rows, 3 * rows)), -1) * np.kron(inside, np.ones((3, 3)))
    factor += 6 * np.eye(3 * rows)
    dense, system = factor @ factor.T, system_from(first)
    for row, column in np.argwhere(inside):
        block = dense.reshape(rows, 3, rows, 3)[row, :, column]
        system.blocks[system.base[row] + column, :, :3] = block
    system.gradient[:] = rng.normal(size=(rows, 3))
    return dense, system


@given(st.integers(0, 9999), st.integers(1, 30))
def test_the_block_solver_matches_numpy(seed, rows):
    dense, system = random_system(seed, rows)
    expected = -np.linalg.solve(dense, system.gradient.ravel())
    step, decreases = direction(system)
    assert_allclose(step.ravel(), expected, atol=1e-12)
    assert decreases.sum() == pytest.approx(-expected @ system.gradient.ravel())


@pytest.mark.parametrize("pivot", [-1.0, np.nan])
def test_the_block_solver_reports_a_matrix_that_is_not_definite(pivot):
    _, system = random_system(0, 6)
    system.blocks[system.base[4] + 4, 1, 1] = pivot
    assert np.isnan(direction(system)[1].sum())
