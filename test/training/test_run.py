"""`mfrl-train` from end to end."""

import json
import shutil
import subprocess
import sys
from fractions import Fraction

import pytest
import torch

from mfrl_planner import Planner
from mfrl_training import checkpoints
from mfrl_training.config import load_config
from mfrl_training.errors import TrainingError
from mfrl_training.run import TrainingRun
from mfrl_training.stages import Stages
from support.missions import ZIGZAG
from support.recheck import faults_of
from support.training import mfrl_train


def fork(quick, folder, *parts, **changes):
    """A run that starts with some of what `quick` made."""
    for part in parts:
        shutil.copytree(quick.run.folder / part, folder / part)
    return Stages(TrainingRun(load_config("quick", **changes), folder, workers=1), "")


def test_the_planner_flies_the_result(quick):
    planner = Planner("reference", quick.run.folder)
    plan = planner.plan(ZIGZAG)
    assert faults_of(plan, planner.vehicle) == []
    assert plan.forecast.forecast_model == "surrogate"
    assert list((quick.run.folder / "tensorboard" / "ppo").glob("events.*"))


def test_evaluate_repeats_the_cards_scores_only_for_their_seed(quick):
    def scores(*more):
        words = "evaluate", "--models", quick.run.folder, "--flights", 40, "--json"
        return json.loads(mfrl_train(*words, *more))

    same, fresh = scores("--seed", 0), scores()
    for model in ("surrogate", "policy"):
        card = json.loads((quick.run.folder / f"{model}.json").read_text())
        assert card["command"] == "mfrl-train all --config quick --out DIR"
        assert card["scores"] == pytest.approx({key: same[key] for key in card["scores"]}, abs=1e-3)
    assert same["surrogate_mape_pct"] != fresh["surrogate_mape_pct"]
    assert fresh["high_fidelity_samples"] == 80


def test_a_run_that_is_stopped_again_and_again_gives_the_same_models(quick, tmp_path, monkeypatch):
    """It is stopped in the middle of each loop, after that step's work and before its save."""
    log, calls, stops = checkpoints.TrainingLoop.log, {}, 0

    def log_or_stop(loop, **scalars):
        calls[loop._name] = calls.get(loop._name, 0) + 1
        if calls[loop._name] == 2:
            raise KeyboardInterrupt
        log(loop, **scalars)

    monkeypatch.setattr(checkpoints, "SAVE_EVERY_S", 0)
    monkeypatch.setattr(checkpoints.TrainingLoop, "log", log_or_stop)
    fork(quick, tmp_path, "data")
    while not (tmp_path / "surrogate.json").exists():
        stages = fork(quick, tmp_path, score_flights=10)
        try:
            stages.write_policy()
            stages.write_surrogate()
        except KeyboardInterrupt:
            stops += 1
    assert stops == 6 and calls["ppo"] == quick.run.config.ppo.steps + 1
    for model in ("surrogate.onnx", "policy.onnx"):
        assert (tmp_path / model).read_bytes() == (quick.run.folder / model).read_bytes()


def test_a_checkpoint_of_other_settings_is_refused(quick, tmp_path):
    with pytest.raises(TrainingError, match=r"pretrain.pt: made with pretrain.epochs = 10"):
        fork(quick, tmp_path, "data", "checkpoints", pretrain={"epochs": 3}).write_pretrained()


@pytest.mark.parametrize("fault", ["truncated", "holds an object"])
def test_a_bad_checkpoint_is_named(quick, tmp_path, fault):
    stages, path = (
        fork(quick, tmp_path, "data", "checkpoints"),
        tmp_path / "checkpoints/pretrain.pt",
    )
    if fault == "truncated":
        path.write_bytes(path.read_bytes()[:999])
    else:
        torch.save(torch.load(path) | {"more": Fraction(1)}, path)
    with pytest.raises(TrainingError, match=r"pretrain.pt: not a readable checkpoint"):
        stages.write_pretrained()


@pytest.mark.parametrize(
    ("stage", "write"), [("pretrain", "pretrained"), ("surrogate", "surrogate")]
)
def test_training_that_diverges_says_so(quick, tmp_path, stage, write):
    stages = fork(quick, tmp_path, "data", **{stage: {"learning_rate": 1e30}})
    with pytest.raises(TrainingError, match="diverged; lower its learning_rate"):
        getattr(stages, f"write_{write}")()


def test_a_surrogate_for_another_vehicle_serves_that_one_alone(tmp_path):
    (tmp_path / "small.yaml").write_text(
        "format_version: 1\nshards: {low: 20, high: 10}\nscore_flights: 10\n"
        "missions: {space_m: [20, 20, 2]}\n"
        "surrogate: {low_samples: 40, high_samples: 40, low_steps: 25, joint_steps: 25}"
    )
    words = "--config", tmp_path / "small.yaml", "--vehicle", "racer", "--workers", 1
    mfrl_train("surrogate", *words, "--out", tmp_path)
    mission = [[0, 0, 50], [15, 0, 50], [15, 12, 51], [0, 9, 50], [8, 2, 50]]
    forecasts = [Planner(name, tmp_path).plan(mission).forecast for name in ("racer", "reference")]
    assert [forecast.forecast_model for forecast in forecasts] == ["surrogate", "physics"]


def test_a_refusal_is_one_line_and_status_2(tmp_path):
    words = [sys.executable, "-m", "mfrl_training", "all", "--out", tmp_path, "--vehicle", "kite"]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("mfrl-train: vehicle 'kite'") and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("ending", "status", "said"),
    [("1 / 0", 2, "mfrl-train: a fault in mfrl"), ("cli.signal.raise_signal(2)", -2, "")],
)
def test_a_fault_or_an_interrupt_prints_no_traceback(ending, status, said):
    script = f"from mfrl_training import cli; cli.app = lambda **_: {ending}; cli.main()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (status, bool(said))
    assert result.stderr.startswith(said)
