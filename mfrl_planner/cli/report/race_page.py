"""A race in words, and as a page with plots of one lap."""

from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.report.page import Page, Plot, Section, Tile, Verdict
from mfrl_planner.cli.report.style import (
    BLUE,
    GREY,
    INK,
    Trace,
    limit,
    line,
    map_axes,
    vertical_line,
)
from mfrl_planner.cli.summary import fact_lines
from mfrl_planner.racing.runs import LAPS, RaceRun
from mfrl_planner.racing.track import Track

Scores = dict[str, Any]
SHOWN_LAP = 1


def race_text(scores: Scores) -> str:
    """Return the scores of a race as plain text."""
    facts = [(tile.name, f"{tile.value} {tile.detail}") for tile in _tiles(scores)]
    lines = [f"{_headline(scores)}.", *_faults(scores), *fact_lines(facts)]
    return "\n".join([*lines, f"{scores['track']} {_conditions(scores)}"])


def race_page(scores: Scores, track: Track, runs: list[RaceRun]) -> Page:
    """Plots a lap of the first run that finished, or else all of the first run."""
    number, run = min(enumerate(runs, 1), key=lambda pair: pair[1].fault is not None)
    rows = slice(None) if run.fault else run.within(SHOWN_LAP, SHOWN_LAP)
    title = f"Run {number}, to its end" if run.fault else f"Lap {SHOWN_LAP + 1} of run {number}"
    plots = _plots(scores, track, run, {name: column[rows] for name, column in run.trace.items()})
    verdict = Verdict(
        "bad" if scores["faults"] else "good", _headline(scores), _faults(scores), _tiles(scores)
    )
    return Page(track.name, _conditions(scores), verdict, [Section(title, plots)])


def _headline(scores: Scores) -> str:
    return f"{scores['completed']} of {scores['runs']} runs finished {LAPS} laps"


def _faults(scores: Scores) -> list[str]:
    return [f"{name.replace('_', ' ').capitalize()}: {n}." for name, n in scores["faults"].items()]


def _conditions(scores: Scores) -> str:
    return "flown by {vehicle} in the {simulator} simulator, with seed {seed}.".format(**scores)


def _tiles(scores: Scores) -> list[Tile]:
    tiles = (
        ("Lap", "{lap_time_s:.2f} s", "on average, and {slowest_lap_s:.2f} s at most"),
        ("Speed", "{top_speed_mps:.1f} m/s", "at its highest"),
        ("Energy", "{lap_energy_wh:.2f} Wh", "for each lap"),
        (
            "Thrust",
            "{peak_thrust_to_weight:.2f}",
            "times the weight, of {thrust_to_weight:g} allowed",
        ),
        (
            "Camera",
            "{viewing_offset_deg:+z.0f} deg",
            "left of the gate; {camera_offset_deg:g} asked",
        ),
        ("Gates", "{least_clearance_m:.2f} m", "clear of a frame at the least"),
    )
    shown = tiles if scores["completed"] else ()
    return [Tile(*(text.format(**scores) for text in tile)) for tile in shown]


def _plots(scores: Scores, track: Track, run: RaceRun, lap: dict[str, Floats]) -> list[Plot]:
    places_m, times_s = lap["position_m"], lap["time_s"]
    speeds_mps = np.linalg.norm(lap["velocity_mps"], axis=1)
    along_m = np.append(0, np.linalg.norm(np.diff(places_m, axis=0), axis=1).cumsum())
    gates_m = np.interp(run.gate_times_s, times_s, along_m, -1, -1).tolist()
    marks = [
        _mark(at_m, index % len(track.gates)) for index, at_m in enumerate(gates_m) if at_m >= 0
    ]

    def chart(title: str, unit: str, values: Floats, *more: Trace, tall: bool = False) -> Plot:
        layout = {
            "xaxis": {"title": {"text": "Distance flown (m)"}},
            "yaxis": {"title": {"text": f"{title} ({unit})"}, "rangemode": "tozero"},
            "shapes": marks,
            "showlegend": False,
        }
        traces = [line(title, along_m, values, BLUE), *more]
        return Plot(title, traces, layout, "Dotted lines are gates.", tall, group="distance")

    path = {
        "x": places_m[:, 0].copy(),
        "y": places_m[:, 1].copy(),
        "mode": "markers",
        "marker": {"color": speeds_mps, "colorscale": "Viridis", "size": 6}
        | {"colorbar": {"title": {"text": "m/s"}}},
        "hovertemplate": "%{marker.color:.1f} m/s",
        "name": "",
    }
    from_above = map_axes() | {"showlegend": False}
    allowed = limit("Limit", along_m[-1], scores["thrust_to_weight"])
    return [
        Plot("Speed along the track", [path, *_gates(track)], from_above, "From above.", tall=True),
        chart("Speed", "m/s", speeds_mps, tall=True),
        chart("Energy", "Wh", (lap["energy_j"] - lap["energy_j"][0]) / 3600),
        chart("Commanded thrust", "x weight", lap["thrust_to_weight"], allowed),
        chart("Voltage", "V", lap["voltage_v"]),
        chart("Height", "m", places_m[:, 2]),
    ]


def _mark(at_m: float, gate: int) -> Trace:
    label = {"text": str(gate + 1), "textposition": "start", "textangle": 0, "xanchor": "left"}
    return vertical_line(at_m, GREY, 1) | {"label": label | {"yanchor": "bottom"}}


def _gates(track: Track) -> list[Trace]:
    """Each is numbered at its left post, which keeps the numbers of a stacked pair apart."""
    traces = []
    for number, gate in enumerate(track.gates, 1):
        yaw_rad, posts_m = np.radians(gate.yaw_deg), np.array([1.8, 1, -1]) * track.opening_m / 2
        x_m = gate.position_m[0] - posts_m * np.sin(yaw_rad)
        y_m = gate.position_m[1] + posts_m * np.cos(yaw_rad)
        bar = {"x": x_m[1:], "y": y_m[1:], "mode": "lines", "line": {"color": INK, "width": 4}}
        label = {"x": x_m[:1], "y": y_m[:1], "mode": "text", "text": [str(number)]}
        traces += [trace | {"hoverinfo": "skip"} for trace in (bar, label)]
    return traces
