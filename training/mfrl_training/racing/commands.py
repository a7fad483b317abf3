"""The racing commands of `mfrl-train`. Each imports what it needs."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")]
Seed = Annotated[int, typer.Option(min=0, help="The same one gives the same result.")]


def race_command(
    out: Out,
    track: Annotated[str, typer.Option(metavar="NAME|FILE", help="A track.")] = "split_s",
    vehicle: Annotated[str, typer.Option(metavar="NAME|FILE", help="A vehicle.")] = "racer",
    rounds: Annotated[
        int | None, typer.Option(min=1, help="Of PPO; by default, as for the shipped policy.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train a racing policy by PPO, and write race.onnx."""
    from mfrl_planner.racing.track import load_track
    from mfrl_planner.vehicle import load_vehicle
    from mfrl_training.racing.environment import domain_of
    from mfrl_training.racing.learning import RaceTrainingSettings
    from mfrl_training.racing.run import score_lines, train_racer

    settings = RaceTrainingSettings(seed=seed, rounds=rounds or RaceTrainingSettings().rounds)
    words = f"mfrl-train race --track {track} --vehicle {vehicle} --rounds {settings.rounds}"
    domain = domain_of(load_track(track), load_vehicle(vehicle))
    scores = train_racer(domain, settings, out, f"{words} --seed {seed} --out DIR")
    print(score_lines(scores))
    if any(score["completed"] < 0.9 * score["runs"] for score in scores):
        print(
            "This policy often fails: train for more --rounds in a new folder, or ease the track."
        )
        raise typer.Exit(1)
    print(f"Fly it: mfrl race --policy {out}")


def transfer_command(
    out: Out,
    policy: Annotated[
        Path | None,
        typer.Option(metavar="DIR|FILE", help="Flies the logs; by default, the shipped one."),
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, help="Of PPO, for each model.")] = 450,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="For each row of the table.")] = 20,
    seed: Seed = 0,
) -> None:
    """Fit a model to flights in Gazebo, train on it, and fly the policy in Gazebo."""
    from mfrl_training.racing.transfer import transfer, transfer_table

    print(transfer_table(transfer(policy, out, rounds, runs, seed)))
