import tempfile

import pytest

from firmware.firmware_cases import processes_in


@pytest.fixture
def work_folder(tmp_path, monkeypatch):
    """Where runs put their temporary folders. No process or file may be left in it."""
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert processes_in(folder) == []
    assert list(folder.iterdir()) == []
