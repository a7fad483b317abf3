"""Every experiment of the paper, written as Markdown, JSON and images."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mfrl_planner.energy.surrogate import SURROGATE_FILE
from mfrl_planner.files import write_atomically
from mfrl_planner.planning.methods.policy import POLICY_FILE
from mfrl_training.errors import TrainingError
from mfrl_training.paper import figures
from mfrl_training.paper.efficiency import (
    LOW_ONLY,
    ScoredSurrogate,
    held_out_flights,
    scored_surrogates,
)
from mfrl_training.paper.policies import paper_policies
from mfrl_training.paper.table import PaperRow, table_two
from mfrl_training.provenance import markdown_table, write_report
from mfrl_training.stages import Stages
from mfrl_training.surrogate.samples import stored


def reproduce(stages: Stages) -> str:
    """Run every experiment into the run's `paper/` folder, and return the tables as Markdown."""
    run, folder = stages.run, stages.run.folder / "paper"
    if run.config.comparison.surrogate.inputs != "paper":
        raise TrainingError("comparison.surrogate.inputs: must be paper, for Figures 5 to 7")
    if not (run.folder / SURROGATE_FILE).exists():
        stages.write_surrogate()
    if not (run.folder / POLICY_FILE).exists():
        stages.write_policy()
    trained, models = list(paper_policies(stages)), scored_surrogates(stages)
    rows, test = table_two(run, trained), stored(held_out_flights(run), "physical")
    physics_pct = 100 * float((test.divisors / test.soc_needed - 1).abs().mean())

    figures.save(figures.sample_efficiency(models, physics_pct), folder / "figure_5.png")
    figures.save(figures.error_histograms(models), folder / "figure_6.png")
    figures.save(figures.time_scaling(run, models), folder / "figure_7.png")
    figures.save(figures.case_study(run, trained), folder / "figure_8.png")
    write_report(
        folder / "results.json",
        config=run.config,
        table_2=[row._asdict() for row in rows],
        physics_mape_pct=physics_pct,
        surrogates=[
            {
                **{key: getattr(each, key) for key in ("inputs", "kind", "high_samples", "seed")},
                "mape_pct": float(each.errors_pct.mean()),
                "coverage_pct": each.coverage_pct,
            }
            for each in models
        ],
    )
    text = f"{_policy_table(rows)}\n\n{_surrogate_table(models)}\n\n"
    text += f"The physics, uncorrected: MAPE {physics_pct:.3g} %\n"
    write_atomically(folder / "tables.md", text)
    return text


def _policy_table(rows: Sequence[PaperRow]) -> str:
    return markdown_table(
        ["", "Charge", "Time", "Dynamics feasible", "Energy feasible", "Tracked", "Simulations"],
        (
            [
                row.name,
                f"{row.charge_change_pct:+.2f} ± {row.charge_change_error_pct:.2f} %",
                f"{row.time_change_pct:+.1f} %",
                f"{row.dynamics_feasible_pct:.1f} %",
                f"{row.energy_feasible_pct:.1f} %",
                f"{row.tracked_pct:.1f} %",
                "" if row.simulations is None else f"{row.simulations:,}",
            ]
            for row in rows
        ),
    )


def _surrogate_table(models: Sequence[ScoredSurrogate]) -> str:
    seeds = defaultdict(list)
    for each in models:
        seeds[each.inputs, each.kind, each.high_samples].append(each)
    rows = []
    for (inputs, kind, count), group in sorted(seeds.items()):
        mapes = [each.errors_pct.mean() for each in group]
        coverages = ", ".join(f"{each.coverage_pct:.0f}" for each in group)
        error = f"{np.mean(mapes):.3g} % ({min(mapes):.3g} to {max(mapes):.3g})"
        rows.append(
            [inputs, kind, f"{count:,}", error, "" if kind == LOW_ONLY else f"{coverages} %"]
        )
    return markdown_table(["Inputs", "Model", "High-fidelity samples", "MAPE", "Coverage"], rows)
