"""Calling `mfrl`, in this process where that shows the same, and else as a program."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from typer.testing import CliRunner

from mfrl_planner.cli.app import app

ROOT = Path(__file__).resolve().parents[2]
CORNER = "x,y,z\n0,0,10\n40,0,10\n40,30,15\n"


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self) -> list[dict[str, Any]]:
        return [json.loads(line, parse_constant=_not_json) for line in self.out.splitlines()]


def _not_json(constant: str) -> None:
    raise AssertionError(f"{constant} is not JSON")


def written(path: Path, text: str = CORNER) -> str:
    path.write_text(text, encoding="utf-8")
    return str(path)


def mfrl(*arguments: str) -> Run:
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    return Run(result.exit_code, result.stdout, result.stderr)


def plan_json(*arguments: str) -> Run:
    """For the `reference` vehicle, unless the arguments name another."""
    return mfrl("plan", "--vehicle", "reference", "--json", *arguments)


def start(
    *arguments: str, stdout: Any = subprocess.PIPE, **variables: str
) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", "mfrl_planner.cli", *arguments],
        cwd=ROOT,
        env=os.environ | variables,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process: subprocess.Popen[str]) -> Run:
    out, err = process.communicate()
    return Run(process.returncode, out, err)
