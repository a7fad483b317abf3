"""Cached machine code is reused, and is never stale."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mfrl_planner

PACKAGE = Path(mfrl_planner.__file__).parent
HEADER = "from mfrl_planner.compiled.jit import inner, kernel\n"
CHAIN = {
    "low": "from mfrl_planner.plain import SIZE\n@inner\ndef low():\n    return 1 * SIZE\n",
    "middle": "from mfrl_planner.low import low\n@inner\ndef middle():\n    return 10 * low()\n",
    "top": "from mfrl_planner.middle import middle\n@kernel\ndef top():\n    return middle()\n",
}


@pytest.fixture
def package(tmp_path):
    """A package in which a kernel calls through two other files."""
    folder = tmp_path / "mfrl_planner"
    shutil.copytree(PACKAGE / "compiled", folder / "compiled")
    (folder / "__init__.py").touch()
    (folder / "plain.py").write_text("SIZE = 1\n")
    for name, text in CHAIN.items():
        (folder / f"{name}.py").write_text(HEADER + text)
    return folder


def value_and_cache_hits(package, cache):
    script = "from mfrl_planner.top import top; print(top(), len(top.stats.cache_hits))"
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", script],
        cwd=package.parent,
        env=os.environ | {"XDG_CACHE_HOME": str(cache), "NUMBA_CACHE_DIR": ""},
    )
    return tuple(map(int, printed.split()))


def test_an_edit_to_a_callee_or_a_constant_in_another_file_is_noticed(package, tmp_path):
    cache = tmp_path / "cache"
    assert value_and_cache_hits(package, cache) == (10, 0)
    assert value_and_cache_hits(package, cache) == (10, 1)
    (package / "low.py").write_text(HEADER + CHAIN["low"].replace("1", "2"))
    assert value_and_cache_hits(package, cache) == (20, 0)
    (package / "plain.py").write_text("SIZE = 3\n")
    assert value_and_cache_hits(package, cache) == (60, 0)


def test_kernels_run_where_no_cache_can_be_written(package):
    files = set(package.rglob("*"))
    assert value_and_cache_hits(package, package / "low.py" / "cache") == (10, 0)
    assert set(package.rglob("*")) == files


def names_in_compiled_code(tree):
    compiled = [
        node
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
        and {"kernel", "inner", "inlined"} & {ast.unparse(mark) for mark in node.decorator_list}
    ]
    nodes = (node for function in compiled for line in function.body for node in ast.walk(line))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def test_kernels_use_names_only_from_files_that_the_cache_watches():
    """It follows neither a package's re-exports nor imports within mfrl_training."""
    sources = [*PACKAGE.rglob("*.py"), *(Path(__file__).parents[2] / "training").rglob("*.py")]
    homes = set()
    for tree in (ast.parse(source.read_bytes()) for source in sources):
        used = names_in_compiled_code(tree)
        for node in ast.walk(tree):
            ours = isinstance(node, ast.ImportFrom) and node.module.startswith("mfrl_")
            if ours and used & {alias.asname or alias.name for alias in node.names}:
                homes.add(PACKAGE.parent / f"{node.module.replace('.', '/')}.py")
    assert PACKAGE / "vehicle/power.py" in homes
    assert [home for home in homes if not home.is_file()] == []
