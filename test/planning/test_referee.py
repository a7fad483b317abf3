"""Plans scored by a program that shares no code with the planner."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

REFEREE = Path(__file__).resolve().parents[3] / "shared/referee/referee.py"
pytestmark = pytest.mark.skipif(not REFEREE.exists(), reason="needs ../shared/referee/referee.py")


@pytest.mark.parametrize(
    ("family", "method", "unconstrained", "baseline", "saving_pct"),
    [
        ("paper", "minsnap", True, "min_snap", (-0.3, 0.3)),
        ("paper", "policy", True, "min_snap", (3, 8)),
        ("paper", "shaped", False, "min_snap", (20, 29)),
        ("survey", "shaped", False, "stop_and_go", (8, 29)),
        ("uneven", "shaped", False, "stop_and_go", (12, 29)),
    ],
)
def test_plans_are_valid_and_save_charge(
    planners, tmp_path, family, method, unconstrained, baseline, saving_pct
):
    """Twelve missions leave a mean about a point from that of a whole family."""
    referee = [sys.executable, REFEREE]
    drawn = ["--family", family, "--seed", "1", "--count", "12"]
    subprocess.run([*referee, "missions", tmp_path, *drawn], check=True)
    lines = []
    for path in sorted(tmp_path.glob("*.csv")):
        plan = planners["reference"].plan(path, method=method, unconstrained=unconstrained)
        lines.append(json.dumps({"mission": str(path), **plan.to_dict()}))
    score = [*referee, "score", *["--unconstrained"] * unconstrained]
    figures = json.loads(subprocess.check_output(score, input="\n".join(lines), text=True))
    assert (figures["plans"], figures["invalid"]) == (12, 0)
    assert figures["soc_drop_error_pct"] < 1
    assert saving_pct[0] < figures[f"saving_vs_{baseline}_pct"] < saving_pct[1]
