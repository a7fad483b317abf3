"""Reports in a real browser, with no network."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from cli.command import mfrl, written
from cli.report.pages import fenced_mission
from mfrl_planner import Mission, Planner, load_vehicle
from mfrl_planner.cli.flights import planned_flight
from mfrl_planner.cli.report.mission_page import mission_page
from mfrl_planner.cli.report.page import Page, Plot, Section, Verdict, write_page
from mfrl_planner.cli.verdict import Assessment
from support.browser import CHROMIUM, Browser

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

MARKUP = '</script><!--<img src=x onerror="window.ran=1"><b>&amp;</b><a href="a">{{7}}%{x}</a>'


@pytest.fixture(scope="module")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    running = Browser(tmp_path_factory.mktemp("profile"))
    yield running
    running.close()


def test_the_browser_notices_errors_and_requests(browser: Browser, tmp_path: Path) -> None:
    browser.open(Path(written(tmp_path / "a.html", "<img src=a.png><script>nothing()</script>")))
    assert len(browser.errors) == 2
    assert browser.requests[-1].endswith("a.png")


def test_a_report_draws_offline_and_fits_a_phone(browser: Browser, tmp_path: Path) -> None:
    page, flags = tmp_path / "r.html", ("--vehicle", "x500", "--soc", "0.28", "--wind", "3,-2")
    assert mfrl("plan", fenced_mission(tmp_path), *flags, "--report", str(page)).status == 1
    browser.open(page, width=360)
    assert browser.evaluate("document.body.innerText").startswith("Not enough charge")
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    drawn = (
        "[...document.querySelectorAll('.drawn')].map(p => !!p.querySelector('.js-line,canvas'))"
    )
    assert browser.evaluate(drawn) == [True] * 7
    assert browser.evaluate("document.querySelector('.no-webgl')") is None
    zoomed = """(async () => {
      const charts = [...document.querySelectorAll("[data-group=time]")];
      await Plotly.relayout(charts[0], {"xaxis.range": [10, 20]});
      return charts.map((chart) => chart.layout.xaxis.range);
    })()"""
    assert browser.evaluate(zoomed) == [[10, 20]] * 4
    assert (browser.errors, browser.requests) == ([], [page.as_uri()])


def test_markup_in_a_mission_shows_as_text(browser: Browser, tmp_path: Path) -> None:
    planner = Planner(load_vehicle("x500").model_copy(update={"name": f"vehicle {MARKUP}"}))
    points, labels = [[0, 0, 9], [50, 0, 9], [50, 50, 9]], ["", f"label {MARKUP}", ""]
    plan = planner.plan(Mission(points, labels=labels, notes=[f"note {MARKUP}"]))
    page = mission_page(f"file {MARKUP}", planner, Assessment(plan, planned_flight(plan)))
    write_page(page, tmp_path / "r.html")
    browser.open(tmp_path / "r.html")
    text = browser.evaluate("document.body.innerText")
    assert all(f"{source} {MARKUP}" in text for source in ("file", "vehicle", "label", "note"))
    hovered = """(() => {
      const map = document.querySelector(".plot");
      Plotly.Fx.hover(map, {xval: 50, yval: 0});
      return map.querySelector(".hovertext").textContent;
    })()"""
    assert f"label {MARKUP}" in browser.evaluate(hovered)
    assert browser.evaluate("!!(window.ran || document.querySelector('main img'))") is False
    assert (browser.errors, len(browser.requests)) == ([], 1)


def test_markup_in_any_plot_shows_as_text(browser: Browser, tmp_path: Path) -> None:
    trace = {"name": MARKUP, "x": np.arange(2.0), "y": np.arange(2.0)}
    plot = Plot("Any", [trace], {"xaxis": {"title": {"text": MARKUP}}})
    write_page(Page("", "", Verdict("plain", ""), [Section("", [plot])]), tmp_path / "r.html")
    browser.open(tmp_path / "r.html")
    texts = "[...document.querySelectorAll('.legendtext, .xtitle')].map(e => e.textContent)"
    assert (browser.evaluate(texts), browser.errors) == ([MARKUP] * 2, [])
