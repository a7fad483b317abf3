"""The manual's links lead somewhere, and the examples in its tutorials run."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

from mfrl_planner import MfrlError, read_mission
from mfrl_planner.mission import reader

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def examples(name: str, language: str) -> list[str]:
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.M | re.S)
    assert blocks
    return blocks


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: lower case, no punctuation, and a hyphen for each space."""
    headings = re.findall(r"^#+ (.+)$", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_reach_their_files_and_headings(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `plan` service\n```\n# comment\n```\n"
        "[a](#the-plan-service) [b](page.md#comment) ![c](gone.png) [d](https://pixi.sh)\n"
    )
    assert broken_links(page) == ["page.md#comment", "gone.png"]


def test_the_python_tutorial_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(examples("tutorial_python.md", "python")), {})
    assert "fence" in capsys.readouterr().out  # the refusal that it promises


def test_the_command_line_tutorial_runs(tmp_path):
    environment = os.environ | {"PATH": f"{ROOT / 'scripts'}{os.pathsep}{os.environ['PATH']}"}
    for block in examples("tutorial_command_line.md", "sh"):
        run = subprocess.run(
            ["bash", "-ec", block], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        status = re.search(r"# exit status (\d)", block)
        assert run.returncode == (int(status[1]) if status else 0), block + run.stdout + run.stderr
        assert "Traceback" not in run.stderr
    assert {"plan.html", "inspection.setpoints.csv"} <= {path.name for path in tmp_path.iterdir()}


def test_the_guide_adds_a_working_mission_format(tmp_path, monkeypatch):
    module, branch = examples("contributing.md", "python")
    names = dict(vars(reader))
    exec(module, names)
    exec("def _parse(text, *_):\n" + textwrap.indent(branch, "    "), names)
    monkeypatch.setattr(reader, "_parse", names["_parse"])
    path = tmp_path / "line.geojson"

    path.write_text(json.dumps({"type": "LineString", "coordinates": [[8, 0, 5], [8.001, 0, 9]]}))
    # A degree of longitude is 111.32 km at the equator.
    assert read_mission(path).positions_m[1] == pytest.approx([111.32, 0, 9], abs=0.01)

    path.write_text(json.dumps({"type": "LineString", "coordinates": [[8, 0], [8.001, 0]]}))
    with pytest.raises(MfrlError, match="needs a longitude, a latitude and a height"):
        read_mission(path)
