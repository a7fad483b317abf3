"""The table of fitted parameters, for the terminal and for the report."""

from collections.abc import Sequence

from mfrl_planner.cli.report.page import Block, Bullets, Section, Table, TableRow
from mfrl_planner.identification.editing import NOT_IDENTIFIED

COLUMNS = ("Key", "Base", "Fitted", "Standard deviation")


def parameter_lines(rows: Sequence[Sequence[str]], header: Sequence[str] = COLUMNS) -> list[str]:
    """Return the header and the rows as aligned lines of text."""
    width = max(len(row[0]) for row in (header, *rows))
    return [f"{key:<{width}}{base:>11}{fit:>11}  {std}" for key, base, fit, std in (header, *rows)]


def parameter_section(rows: Sequence[Sequence[str]], notes: Sequence[str], *more: Block) -> Section:
    """Return the report's section, in which the parameters that were not identified are marked."""
    marked = [TableRow(row, "caution" if NOT_IDENTIFIED in row else "plain") for row in rows]
    return Section("Parameters", [Table(COLUMNS, marked, worded=(0, 3)), Bullets(notes), *more])
