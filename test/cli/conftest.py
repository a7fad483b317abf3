from pathlib import Path

import pytest

from cli.command import written


@pytest.fixture
def corner(tmp_path: Path) -> str:
    return written(tmp_path / "corner.csv")
