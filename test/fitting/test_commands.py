"""`mfrl fit`, `mfrl-train fit` and `mfrl predict`."""

import re
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from cli.command import mfrl
from mfrl_planner import load_vehicle
from mfrl_planner.logs import write_log
from mfrl_training.cli import app


def fit(*words):
    return CliRunner().invoke(app, ["fit", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def paths(tmp_path, logs):
    files = [tmp_path / name for name in ("a.csv", "<b>.csv", "no_current.csv")]
    for log, path in zip([*logs[:2], replace(logs[2], current_a=None)], files, strict=True):
        write_log(log, path)
    return [str(path) for path in files]


def test_a_fit_writes_a_vehicle_and_a_report_and_names_what_it_left_out(tmp_path, paths, logs):
    out = tmp_path / "mine.yaml"
    run = fit(*paths, paths[0], "--base", "x500", "--mass", 2.1, "--out", out)
    assert run.exit_code == 2
    assert "no_current.csv: fitting needs current" in run.stderr
    assert "a.csv: it is the same flight as" in run.stderr
    assert "2 held-out logs" in run.stdout
    assert (load_vehicle(out).name, load_vehicle(out).airframe.mass_kg) == ("mine", 2.1)
    page = (tmp_path / "mine.fit.html").read_text()
    assert "Measured against predicted" in page
    assert "<b>.csv" not in page

    run = mfrl("predict", paths[0], "missing.csv", paths[2], "--vehicle", str(out), "--json")
    first, missing, third = run.records
    assert (run.status, missing["log"], first["log"]) == (2, "missing.csv", paths[0])
    assert missing["error"].startswith("missing.csv: ")
    assert first["measured_energy_wh"] == pytest.approx(logs[0].energy_wh, rel=1e-4)
    assert third["measured_energy_wh"] is None
    assert third["energy_wh_interval"][0] < logs[2].energy_wh < third["energy_wh_interval"][1]
    heavier = mfrl("predict", paths[0], "--vehicle", str(out), "--payload", "0.5", "--json")
    assert heavier.records[0]["energy_wh"] > 1.2 * first["energy_wh"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["{2}", "--out", "{old}"], "needs current.*\n.*nothing was written"),
        (["{0}", "--out", "{0}"], "--out would overwrite the input"),
        (["{0}", "--out", "{old}", "--report", "{old}"], "name the same file"),
        (["{0}", "--out", "{old}", "--mass", "2064"], "--mass is 2064, but must be in kg"),
        (["{0}", "--out", "{old}", "--mass", "nan"], "--mass is nan"),
    ],
)
def test_a_refused_fit_changes_no_file(tmp_path, paths, words, cause):
    (tmp_path / "old.yaml").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    words = [word.format(*paths, old=tmp_path / "old.yaml") for word in words]
    run = mfrl("fit", *words, "--base", "x500")
    assert run.status == 2 and re.search(cause, run.err)
    assert "fault in mfrl" not in run.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
