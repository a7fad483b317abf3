"""Where an export is written."""

import os
from collections.abc import Iterable
from pathlib import Path

from mfrl_planner.errors import ExportError
from mfrl_planner.files import replacing

PathLike = str | os.PathLike[str]


def write_text(path: PathLike, parts: Iterable[str]) -> None:
    """Write the parts atomically. Raises `ExportError`, and leaves the old file, on failure."""
    try:
        with replacing(Path(path)) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.writelines(parts)
    except (OSError, ValueError) as error:
        raise ExportError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from error
