"""`mfrl` as a program: pipes, signals, locales and its first run."""

import os
import signal
import sys
from pathlib import Path

import pytest

from cli.command import finish, start, written

PLAN = ("plan", "--vehicle", "reference")
SLOW_IMPORT = """
import sys, time
def delay(event, arguments):
    if event == "import" and arguments[0] == "scipy.optimize":
        print("slow import", file=sys.stderr)
        time.sleep(2.1)
sys.addaudithook(delay)
"""


def test_a_warm_run_prints_only_json(corner: str) -> None:
    finish(start(*PLAN, corner))
    run = finish(start(*PLAN, corner, "--json", "--soc", "0.21"))
    assert (run.status, run.err, len(run.records)) == (1, "", 1)


@pytest.mark.parametrize("ending", [signal.SIGPIPE, signal.SIGINT])
def test_a_closed_pipe_or_an_interrupt_ends_it_quietly(corner: str, ending: int) -> None:
    process = start(*PLAN, "--json", *[corner] * 500)  # more than a pipe holds
    assert process.stdout.readline().startswith("{")
    if ending == signal.SIGINT:
        process.send_signal(ending)
    else:
        process.stdout.close()
    run = finish(process)
    assert run.status == -ending
    assert "Traceback" not in run.err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_a_refusal(corner: str) -> None:
    with Path("/dev/full").open("w") as full:
        run = finish(start(*PLAN, corner, stdout=full, PYTHONUNBUFFERED=""))
    assert run.status == 2
    assert run.err.endswith("mfrl: cannot write the output: No space left on device\n")


def test_an_ascii_terminal_gets_escapes(corner: str, tmp_path: Path) -> None:
    run = finish(start(*PLAN, corner, written(tmp_path / "höhe.csv"), PYTHONIOENCODING="ascii"))
    assert run.status == 0
    assert r"h\xf6he.csv" in run.out


@pytest.mark.parametrize(
    ("folder", "advice"),
    [("cache", "later runs reuse"), ("corner.csv/cache", "set NUMBA_CACHE_DIR")],
)
def test_a_first_run_says_once_that_it_compiles(corner: str, folder: str, advice: str) -> None:
    cache = str(Path(corner).parent / folder)
    run = finish(start(*PLAN, "--json", corner, "--payload", "99", NUMBA_CACHE_DIR=cache))
    assert run.err.count("compiling") == 1
    assert advice in run.err
    assert len(run.records) == 1


def test_loading_code_counts_in_neither_solve_ms_nor_the_budget(
    corner: str, tmp_path: Path
) -> None:
    """`minsnap` imports scipy.optimize while it plans. Here that takes longer than the budget."""
    (tmp_path / "sitecustomize.py").write_text(SLOW_IMPORT)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    plan = (*PLAN, corner, "--json", "--method", "minsnap")
    (unhurried,) = finish(start(*plan)).records
    run = finish(start(*plan, "--budget-ms", "2000", PYTHONPATH=path))
    assert run.err == "slow import\n"
    assert run.records[0]["solve_ms"] < 2000
    assert run.records[0]["pieces"] == unhurried["pieces"]


def test_a_refusal_does_not_wait_for_the_compiler(tmp_path: Path) -> None:
    run = finish(start("plan", "missing.csv", "--vehicle", "x500", NUMBA_CACHE_DIR=str(tmp_path)))
    assert run.err == "mfrl: missing.csv: cannot read it: No such file or directory\n"
