"""The kernels' vectors, matrices and records agree with numpy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from mfrl_planner.compiled.records import Record, Triple
from support.kernels import copy_row, matrix_results, vector_results

NUMBERS = st.floats(-100, 100)
ROWS = arrays(float, (2, 3), elements=NUMBERS, unique=True)


@given(ROWS, NUMBERS)
def test_vector_algebra(rows, factor):
    a, b = rows
    scalars = [a @ b, np.linalg.norm(a), b[2]]
    expected = [a + b, a - b, a * factor, 3 * b, np.cross(a, b), 2 * a, scalars]
    assert_allclose(vector_results(rows, factor), expected, atol=1e-10)


@given(arrays(float, (2, 3, 4), elements=NUMBERS, unique=True), ROWS)
def test_matrix_algebra_ignores_the_padding(blocks, rows):
    (m, n), (a, b) = blocks[:, :, :3], rows
    blocks[:, :, 3] = np.nan
    matrices, product = matrix_results(blocks, rows)
    assert_allclose(
        matrices, [m @ n, m + n, m - 2 * n, m.T, np.outer(a, b), np.diag(a)], atol=1e-10
    )
    assert_allclose(product, a @ m, atol=1e-10)


def test_nan_is_not_optimised_away():
    results = vector_results(np.array([[np.nan, 1, 2], [0, 0, 0]]), 0.0)
    assert np.isnan([results[2, 0], results[6, 0], results[6, 1]]).all()


def test_a_store_writes_three_numbers_and_no_fourth():
    source, target = np.arange(9.0).reshape(3, 3), np.full((3, 3), -1.0)
    copy_row(source, target, 1)
    assert_array_equal(target, [[-1, -1, -1], [3, 4, 5], [-1, -1, -1]])


def test_a_record_takes_its_fields_by_name():
    class Sample(Record):
        count: int
        place: Triple
        mass: float

    sample = Sample.of(mass=2.5, place=(1, 2, 3), count=4)
    assert (sample.count, sample.place.tolist(), sample.mass) == (4, [1, 2, 3], 2.5)
