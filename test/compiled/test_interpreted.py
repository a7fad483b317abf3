"""With NUMBA_DISABLE_JIT=1 the kernels run as plain Python, and give the compiled results."""

import os
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

from cli.command import finish, start

ARITHMETIC = """
import math
from mfrl_planner.compiled.algebra import norm, zero
from mfrl_planner.compiled.jit import kernel

@kernel
def edge_cases(nought, large):
    return (1 / nought, 1 / norm(zero()), math.sqrt(-large), math.log(nought), math.exp(large),
            large**400, large > nought)

print(edge_cases(0.0, 1e3))
"""


@pytest.mark.parametrize("disabled", ["0", "1"])
def test_arithmetic_gives_infinity_and_nan_as_python_scalars(tmp_path, disabled):
    (script := tmp_path / "arithmetic.py").write_text(ARITHMETIC)
    settings = {"NUMBA_DISABLE_JIT": disabled, "NUMBA_CACHE_DIR": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, script], env=os.environ | settings, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == ("(inf, inf, nan, -inf, inf, inf, True)\n", "")


@pytest.mark.parametrize(
    ("vehicle", "method"), [("reference", "shaped"), ("reference", "minsnap"), ("x500", "policy")]
)
def test_plans_and_forecasts_agree_with_the_compiled_ones(tmp_path, vehicle, method):
    (leg := tmp_path / "leg.csv").write_text("0,0,5\n9,0,5\n")
    (corner := tmp_path / "corner.csv").write_text("0,0,5\n6,0,5\n6,5,6\n")
    command = ("plan", str(leg), str(corner), "--vehicle", vehicle, "--method", method, "--json")
    compiled = finish(start(*command))
    interpreted = finish(start(*command, NUMBA_DISABLE_JIT="1"))
    assert (interpreted.status, interpreted.err, len(interpreted.records)) == (0, "", 2)
    for plan, expected in zip(interpreted.records, compiled.records, strict=True):
        for key in ("waypoint_times", "energy_wh", "soc_end", "soc_end_interval"):
            assert_allclose(plan[key], expected[key], rtol=1e-6, err_msg=key)
