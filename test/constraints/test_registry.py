"""A limit is one module: the guide's example is found, and it invalidates the compiled code."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
REPORT = """
import json
from pathlib import Path
from mfrl_planner.compiled.jit import _digest
from mfrl_planner.constraints import registry
users = ("constraints/checker.py", "planning/methods/shaping/newton.py")
print(json.dumps({
    "names": [constraint.name for constraint in registry.CONSTRAINTS],
    "fields": registry.limits_of().dtype.names,
    "digests": [_digest(Path("mfrl_planner", user).resolve()) for user in users],
}))
"""


def report_from(folder):
    command = [sys.executable, "-c", REPORT]
    return json.loads(subprocess.check_output(command, cwd=folder))


def test_the_guides_module_is_all_that_a_new_limit_needs(tmp_path):
    shutil.copytree(ROOT / "mfrl_planner", tmp_path / "mfrl_planner")
    guide = (ROOT / "docs/adding_a_limit.md").read_text(encoding="utf-8")
    path, source = re.search(r"Save this as `(.+?)`.+?```python\n(.+?)```", guide, re.S).groups()
    before = report_from(tmp_path)
    (tmp_path / path).write_text(source)
    added = report_from(tmp_path)
    (tmp_path / path).write_text(source.replace("0.98", "0.9"))
    edited = report_from(tmp_path)

    path_limits = ["corridor", "clearance", "ceiling", "floor"]
    assert added["names"] == [*before["names"][:-4], "horizontal speed limit", *path_limits]
    assert set(added["fields"]) - set(before["fields"]) == {"horizontal_speed_mps"}
    assert len({digest for one in (before, added, edited) for digest in one["digests"]}) == 6
