"""The files that one `--report` writes."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from mfrl_planner.cli.destinations import destinations, refuse_overwriting
from mfrl_planner.cli.report.mission_page import mission_page
from mfrl_planner.cli.report.page import (
    Link,
    Page,
    Section,
    Table,
    TableRow,
    Tone,
    Verdict,
    write_page,
)
from mfrl_planner.cli.verdict import Assessment
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.planner import Planner


class Reports:
    """One mission's page is FILE.html. Several are FILE-MISSION.html, listed in FILE.html."""

    def __init__(self, name: str, missions: Sequence[str]) -> None:
        self._path, self._is_list = Path(name), len(missions) > 1
        if not name.lower().endswith((".html", ".htm")) or self._path.is_dir():
            raise OptionError(f"--report is {name!r}, but must name a file that ends in .html")
        self._pages = destinations("--report", name, self._path.suffix, missions)
        refuse_overwriting("--report", [name, *self._pages.values()], missions)
        self._rows: list[TableRow] = []

    def add(self, mission: str, planner: Planner, assessment: Assessment) -> str:
        """Write a mission's page, and return its path."""
        page, path = mission_page(mission, planner, assessment), Path(self._pages[mission])
        write_page(page, path)
        link = Link(mission, quote(path.name, errors="surrogateescape"))
        self._rows.append(TableRow([link, page.verdict.headline], page.verdict.tone))
        return str(path)

    def add_refusal(self, mission: str, cause: str) -> None:
        """Record a refused mission for the list of missions."""
        self._rows.append(
            TableRow([mission, f"Refused: {cause.removeprefix(f'{mission}: ')}"], "bad")
        )

    def finish(self) -> None:
        """Write the list of missions, if there are several."""
        if not self._is_list:
            return
        tones = [row.tone for row in self._rows]
        tone: Tone = "bad" if "bad" in tones else "caution" if "caution" in tones else "good"
        headline = f"Enough charge for all {len(tones)} missions"
        if tone != "good":
            headline = f"Look again at {len(tones) - tones.count('good')} of {len(tones)} missions"
        missions = Section("Missions", [Table(["Mission", "Verdict"], self._rows, worded=(0, 1))])
        subtitle = "Each mission is judged alone, from the same starting charge."
        write_page(Page(self._path.stem, subtitle, Verdict(tone, headline), [missions]), self._path)
