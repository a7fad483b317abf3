"""Records of how a model was trained: inside the surrogate's file, and on a card beside each."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from mfrl_planner.autopilot.parameters import IDEAL
from mfrl_planner.energy.surrogate import Surrogate
from mfrl_planner.errors import ModelError
from mfrl_planner.files import write_atomically
from mfrl_planner.schema import StrictModel
from mfrl_planner.vehicle.description import Vehicle
from mfrl_training.config import MissionSettings

PROVENANCE_KEY = "mfrl_provenance"
REPORT_VERSION = 1


class Provenance(StrictModel):
    """Enough to draw new flights of the kind that the surrogate was trained on."""

    vehicle: Vehicle
    missions: MissionSettings
    low_fidelity_samples: int
    high_fidelity_samples: int


def provenance_of(surrogate: Surrogate) -> Provenance:
    """Return how the surrogate was trained. Raises `ModelError` if its file does not say."""
    try:
        made = Provenance.model_validate_json(surrogate.metadata[PROVENANCE_KEY])
    except (KeyError, ValidationError):
        raise ModelError(f"{surrogate.path}: does not say how it was trained") from None
    if made.vehicle.autopilot is None:  # earlier releases had only the ideal controller
        return made.model_copy(update={"vehicle": made.vehicle.with_autopilot(IDEAL)})
    return made


def write_report(path: Path, **content: Any) -> None:
    """Write a model card or a table of results atomically, as JSON with a format version."""
    report = to_jsonable_python({"format_version": REPORT_VERSION, **content})
    write_atomically(path, json.dumps(report, indent=2) + "\n")


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    """Return the header and the rows as a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
