"""What a stored file was made from, so that a run never resumes from another run's work."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from mfrl_training.errors import TrainingError

STORAGE_VERSION = 1


def recipe_of(**inputs: Any) -> str:
    """Return the inputs that a stored file depends on as JSON, with the format version."""
    return to_json({"format_version": STORAGE_VERSION, **inputs}).decode()


def check_recipe(path: Path, stored: str, wanted: str) -> None:
    """Raise `TrainingError`, naming the first key that differs, unless the recipes are equal."""
    found, expected = (dict(_leaves(json.loads(text), "")) for text in (stored, wanted))
    version = found.get("format_version")
    if version != STORAGE_VERSION:
        raise TrainingError(f"{path}: format version {version} needs a newer mfrl_planner")
    for key in sorted(found.keys() | expected.keys()):
        if found.get(key) != expected.get(key):
            raise TrainingError(
                f"{path}: made with {key} = {found.get(key)}, but this run has "
                f"{expected.get(key)}; delete it, or use another folder"
            )


def _leaves(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield key, value
        return
    for name, inner in value.items():
        yield from _leaves(inner, f"{key}.{name}" if key else name)
