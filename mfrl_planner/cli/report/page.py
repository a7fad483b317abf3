"""One self-contained HTML page: a verdict, then sections of text, tables and plots.

Every string is shown as text, in plots too. Only a `Markup` is passed on as it is.
"""

import base64
import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from mfrl_planner import __version__
from mfrl_planner.cli.output import printable
from mfrl_planner.errors import OptionError
from mfrl_planner.files import replacing

Tone = Literal["good", "caution", "bad", "plain"]
MILLIMETRE_IN_FLOAT32 = 16_000.0  # metres, up to which four bytes resolve a millimetre


class Link(NamedTuple):
    """A table cell that links to a URL."""

    text: str
    url: str


class TableRow(NamedTuple):
    """One row of a table, coloured by its tone."""

    cells: Sequence[str | Link]
    tone: Tone = "plain"


class Tile(NamedTuple):
    """A headline figure beside the verdict."""

    name: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Text:
    """A paragraph, coloured by its tone."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """A list of names, each with its value."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """Columns are aligned as numbers, except those in `worded`."""

    header: Sequence[str]
    rows: Sequence[TableRow]
    worded: Sequence[int] = (0,)
    max_open_rows: int = 100  # a longer table starts folded


@dataclass(frozen=True)
class Plot:
    """plotly.js traces and layout, with numpy arrays as data. Plots of one `group` zoom as one."""

    title: str
    traces: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any]
    caption: str = ""
    tall: bool = False
    group: str = ""


Block = Text | Bullets | Facts | Table | Plot


class Section(NamedTuple):
    """A heading and the blocks under it."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Verdict:
    """The coloured box at the top of a page, with explanatory lines and headline figures."""

    tone: Tone
    headline: str
    lines: Sequence[str] = ()
    tiles: Sequence[Tile] = ()


@dataclass(frozen=True)
class Page:
    """A whole report: its title, its verdict and its sections."""

    title: str
    subtitle: str
    verdict: Verdict
    sections: Sequence[Section] = ()


def write_page(page: Page, path: Path) -> None:
    """Write a page as one HTML file that needs no network.

    Args:
        page: The page's contents.
        path: The file to write or replace.

    Raises:
        OptionError: The file cannot be written.
    """
    text = page_html(page)
    try:
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
    except OSError as error:
        raise OptionError(f"cannot write the report {path}: {error.strerror}") from None


def page_html(page: Page) -> str:
    """Return a page as HTML, with plotly.js embedded if it has plots."""
    has_plots = any(isinstance(block, Plot) for _, blocks in page.sections for block in blocks)
    plotly_js = files("plotly") / "package_data/plotly.min.js"
    return _TEMPLATES.get_template("page.html").render(
        page=page,
        plotly_js=Markup(plotly_js.read_text(encoding="utf-8")) if has_plots else None,
        version=__version__,
        now=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
    )


def _plot_data(value: Any) -> Any:
    """plotly reads tags and entities in every string that it draws."""
    if isinstance(value, Markup):
        return str(value)
    if isinstance(value, str):
        return html.escape(printable(value), quote=False)
    if isinstance(value, np.ndarray):
        return _typed_array(value)
    if isinstance(value, Mapping):
        return {key: _plot_data(item) for key, item in value.items()}
    return [_plot_data(item) for item in value] if isinstance(value, list | tuple) else value


def _typed_array(values: np.ndarray) -> dict[str, str]:
    """plotly's binary form, in which NaN breaks a line."""
    is_small = not (np.abs(values) > MILLIMETRE_IN_FLOAT32).any()
    kind = "i4" if values.dtype.kind == "i" else "f4" if is_small else "f8"
    data = base64.b64encode(values.astype(f"<{kind}").tobytes()).decode()
    shape = {"shape": ",".join(map(str, values.shape))} if values.ndim > 1 else {}
    return {"dtype": kind, "bdata": data, **shape}


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "frame"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: printable(value) if type(value) is str else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"kind": lambda block: type(block).__name__, "plot_data": _plot_data}
