"""Reading a report as a program would, and missions to report on."""

import base64
import json
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import numpy as np

from cli.command import written
from mission.mission_files import RETURN, at, plan, takeoff, waypoint

FENCE_CORNERS_M = [(-40, -30), (200, -20), (210, 160), (-30, 170)]


def fenced_mission(folder: Path) -> str:
    """A ring with a hold, inside one fence and around another."""
    ring = [(60, 20, 30), (160, 20, 45, 10), (170, 120, 45), (40, 140, 25), (-10, 70, 25)]
    content = plan([takeoff(30, at(0, 0)), *(waypoint(*point) for point in ring), RETURN])
    content["geoFence"] = {
        "version": 2,
        "circles": [{"inclusion": False, "circle": {"center": at(90, 75), "radius": 30}}],
        "polygons": [{"inclusion": True, "polygon": [at(*corner) for corner in FENCE_CORNERS_M]}],
    }
    return written(folder / "fenced.plan", json.dumps(content))


def survey_m(count: int, width_m: float = 120.0, spacing_m: float = 5.0) -> np.ndarray:
    index = np.arange(count)
    return np.column_stack([(index + 1) // 2 % 2 * width_m, index // 2 * spacing_m, 40 + 0 * index])


class Report(HTMLParser):
    """`plots` are by title and then by the trace's name; `tables` by section, as rows by header."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.links: list[str] = []
        self.plots: dict[str, dict[str, dict[str, Any]]] = {}
        self.tables: dict[str, list[dict[str, str]]] = {}
        self._open, self._last, self._header, self._cells = ("", {}), {}, [], []
        self.feed(path.read_text(encoding="utf-8"))

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._open = tag, dict(attrs)
        if tag == "a":
            self.links.append(dict(attrs)["href"])
        elif tag == "thead":
            self._header = []
        elif tag == "tr":
            self._cells, self._tone = [], dict(attrs).get("class")
        elif tag == "td":
            self._cells.append("")

    def handle_endtag(self, tag: str) -> None:
        self._open = "", {}
        if tag == "tr" and self._cells:
            row = dict(zip(self._header, self._cells, strict=True), tone=self._tone)
            self.tables.setdefault(self._last["h2"], []).append(row)
            self._cells = []

    def handle_data(self, data: str) -> None:
        tag, attributes = self._open
        self._last[tag] = data
        if attributes.get("type") == "application/json":
            traces = json.loads(data, object_hook=_array)["data"]
            self.plots[self._last["h3"]] = {trace["name"]: trace for trace in traces}
        elif tag not in ("script", "style", "title") and data.strip():
            self.texts.append(data)
            if tag == "th":
                self._header.append(data)
            elif self._cells:
                self._cells[-1] += data


def _array(content: dict[str, Any]) -> Any:
    if "bdata" not in content:
        return content
    return np.frombuffer(base64.b64decode(content["bdata"]), content["dtype"]).astype(float)
