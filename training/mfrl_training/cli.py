"""`mfrl-train`. Slow libraries are imported by the commands that need them."""

import json
import os
import secrets
import signal
import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mfrl_planner.cli.fit.commands import fit_battery_command, fit_command
from mfrl_planner.cli.output import Status, cause_of, show, tell
from mfrl_training.racing.commands import race_command, transfer_command

if TYPE_CHECKING:
    from mfrl_training.run import TrainingRun
    from mfrl_training.stages import Stages

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    help="Train the models that the planner runs. A stopped run resumes from its folder.",
)
INSTALL_EXTRA = 'pip install ".[training]"'
Stage = Callable[["TrainingRun", str], None]


def _stage(name: str) -> Callable[[Stage], None]:
    """Return a decorator that makes a command, with the options that every stage takes."""

    def register(stage: Stage) -> None:
        @app.command(name, help=stage.__doc__)
        def command(
            out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")],
            config: Annotated[
                str, typer.Option(metavar="NAME|FILE", help="quick, default, paper or a file.")
            ] = "default",
            vehicle: Annotated[
                str | None, typer.Option(metavar="NAME|FILE", help="Replaces the configuration's.")
            ] = None,
            scheduler: Annotated[
                str | None, typer.Option(metavar="ADDRESS", help="A running Dask scheduler.")
            ] = None,
            workers: Annotated[
                int | None, typer.Option(min=1, help="Of the local cluster; one a core by default.")
            ] = None,
        ) -> None:
            from mfrl_training.config import load_config
            from mfrl_training.run import TrainingRun

            if scheduler is not None and workers is not None:
                raise typer.BadParameter("--workers is for a local cluster, not for --scheduler")
            settings = load_config(config, **({} if vehicle is None else {"vehicle": vehicle}))
            words = f"mfrl-train {name} --config {config}"
            words += "" if vehicle is None else f" --vehicle {vehicle}"
            stage(TrainingRun(settings, out, scheduler, workers), f"{words} --out DIR")

    return register


def _stages(run: "TrainingRun", command: str) -> "Stages":
    from mfrl_training.stages import Stages

    return Stages(run, command)


def _make_data(run: "TrainingRun") -> None:
    run.ensure([*chain(*run.surrogate_data(run.config.surrogate)), run.optimal_labels()])


@_stage("all")
def _all(run: "TrainingRun", command: str) -> None:
    """Run data, surrogate, pretrain and policy."""
    stages = _stages(run, command)
    _make_data(run)
    stages.write_policy()
    stages.write_surrogate()  # last, so that it is scored on the plans of this run's policy
    flags = f"--vehicle {run.config.vehicle} --models {run.folder}"
    show(f"Plan with these models: mfrl plan MISSION {flags}")


@_stage("data")
def _data(run: "TrainingRun", command: str) -> None:
    """Label flights at both fidelities, and missions with their best durations."""
    _make_data(run)


@_stage("surrogate")
def _surrogate(run: "TrainingRun", command: str) -> None:
    """Train the multi-fidelity GP, and write surrogate.onnx."""
    _stages(run, command).write_surrogate()


@_stage("pretrain")
def _pretrain(run: "TrainingRun", command: str) -> None:
    """Train the policy on its labels, and write pretrained/policy.onnx."""
    _stages(run, command).write_pretrained()


@_stage("policy")
def _policy(run: "TrainingRun", command: str) -> None:
    """Fine-tune the policy by PPO on the surrogate, and write policy.onnx."""
    _stages(run, command).write_policy()


@_stage("paper")
def _paper(run: "TrainingRun", command: str) -> None:
    """Write the energy paper's Table II and Figures 5 to 8 into paper/."""
    from mfrl_training.paper.reproduction import reproduce

    show(reproduce(_stages(run, command)))


app.command("fit")(fit_command)
app.command("fit-battery")(fit_battery_command)


@app.command("evaluate")
def _evaluate(
    models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default, the shipped models.")
    ] = None,
    flights: Annotated[int, typer.Option(min=10, help="How many to simulate.")] = 1000,
    seed: Annotated[int | None, typer.Option(min=0, help="By default, a new one.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score the models on newly drawn missions."""
    from mfrl_training.evaluation import evaluate

    seed = secrets.randbits(31) if seed is None else seed
    scores = {"seed": seed, **evaluate(models, flights, seed)}
    lines = (f"{name:<26}{round(value, 3)}" for name, value in scores.items())
    show(json.dumps(scores) if as_json else "\n".join(lines))


app.command("race")(race_command)
app.command("race-transfer")(transfer_command)


def _cause(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"{error}. This command needs the training extra: in a clone, {INSTALL_EXTRA}"
    return str(error) if isinstance(error, OSError) else cause_of(error)


def main() -> None:
    """Run `mfrl-train`. Any error is printed without a traceback, with exit status 2."""
    # Python's own handling prints a traceback from whichever library is running.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")  # it tidies up after that
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    try:
        app(prog_name="mfrl-train")
    except Exception as error:
        tell(_cause(error), "mfrl-train")
        sys.stdout = None  # or the interpreter tries a failed output again as it exits
        sys.exit(Status.REFUSED)
