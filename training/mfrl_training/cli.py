"""`mfrl-train`."""

from pathlib import Path
from typing import Annotated

import torch
import typer
from rich.progress import track

from mfrl_planner.planning.policy import POLICY_FILE
from mfrl_training.config import Config
from mfrl_training.export import export_policy
from mfrl_training.policy.examples import by_length, example
from mfrl_training.policy.network import PolicyNetwork
from mfrl_training.policy.pretrain import pretrain

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def commands() -> None:
    """Train the models that the planner runs."""


@app.command()
def policy(out: Annotated[Path, typer.Option(help="Folder for the model.")]) -> None:
    """Label random missions, train the policy on them, and export it."""
    config = Config()
    torch.manual_seed(config.seed)
    torch.set_num_threads(1)
    indices = track(range(config.pretrain.missions), "Labelling")
    groups = by_length(example(config.seed, index) for index in indices)
    network = PolicyNetwork(config.network)
    for epoch, loss in enumerate(pretrain(network, groups, config.pretrain), 1):
        print(f"epoch {epoch}: loss {loss:.4f}", flush=True)
    export_policy(network, out / POLICY_FILE)


def main() -> None:
    app(prog_name="mfrl-train")
