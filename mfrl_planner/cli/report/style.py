"""The colours of plots, and the kinds of trace that they share."""

from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats, Ints

BLUE, PALE_BLUE, RED, PALE_RED = "#1459b3", "#cfe0f7", "#c62b21", "rgba(198, 43, 33, 0.14)"
GREEN, ORANGE, GREY, INK = "#17803d", "#d97706", "#7b8794", "#1c2530"
BUCKETS = 1000  # about one a pixel

Trace = dict[str, Any]


def line(name: str, x: Floats, y: Floats, colour: str, dash: str = "solid") -> Trace:
    """Return a line trace, decimated with every peak and dip kept. `x` must be ascending."""
    kept = extremes(x, y)
    style = {"color": colour, "dash": dash, "width": 2 if len(kept) < BUCKETS else 1.2}
    return {"name": name, "x": x[kept], "y": y[kept], "mode": "lines", "line": style}


def band(name: str, x: Floats, low: Floats, high: Floats) -> Trace:
    """Return a trace that fills the area between `low` and `high`."""
    under, over = extremes(x, low), extremes(x, high)[::-1]
    return {
        "name": name,
        "x": np.append(x[under], x[over]),
        "y": np.append(low[under], high[over]),
        "mode": "none",
        "fill": "toself",
        "fillcolor": PALE_BLUE,
        "hoverinfo": "skip",
    }


def limit(name: str, end_x: float, y: float) -> Trace:
    """Return a dashed red line at the height `y`, from x = 0 to `end_x`."""
    return line(name, np.array([0, end_x]), np.array([y, y]), RED, "dash") | {"hoverinfo": "skip"}


def vertical_line(x: float, colour: str, width: float) -> Trace:
    """Return a plotly shape: a dotted line across the plot at `x`."""
    style = {"color": colour, "dash": "dot", "width": width}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": style}


def map_axes() -> dict[str, Any]:
    """Return the layout of a plot from above, with one scale for east and north."""
    return axes("East (m)", "") | {"yaxis": {"title": {"text": "North (m)"}, "scaleanchor": "x"}}


def axes(x_title: str, y_title: str) -> dict[str, Any]:
    """Return a plot's layout with these axis titles."""
    return {"xaxis": {"title": {"text": x_title}}, "yaxis": {"title": {"text": y_title}}}


def extremes(x: Floats, y: Floats) -> Ints:
    """The two ends, and the lowest and highest sample in each of `BUCKETS` spans of `x`."""
    bucket = np.linspace(x[0], x[-1], BUCKETS, endpoint=False).searchsorted(x, "right")
    order = np.lexsort((y, bucket))
    firsts = np.flatnonzero(np.diff(bucket, prepend=-1))
    return np.unique(np.concatenate([[0, len(x) - 1], order[firsts], order[firsts - 1]]))
