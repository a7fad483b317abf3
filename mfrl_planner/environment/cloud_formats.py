"""The x, y, z of the points in PLY and PCD files, which are a text header and then a table."""

import io
import os
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment.point_cloud import MAX_POINTS
from mfrl_planner.errors import OptionError

MAX_HEADER_LINES, MAX_LINE_BYTES = 10_000, 10_000
CHUNK_BYTES = 2**24
_PLY_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"float": "f4", "double": "f8"},
}
_PLY_ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


def check_count(count: int) -> None:
    """Raise `OptionError` if a header announces no points, or too many."""
    if count <= 0:
        raise OptionError("it has no points, and an empty cloud is not taken for free space")
    if count > MAX_POINTS:
        raise OptionError(f"{count:,} points is past the limit of {MAX_POINTS:,}; thin or crop it")


def cut_short(count: int) -> OptionError:
    """Return the refusal of a file that does not hold the points that its header announces."""
    return OptionError(f"it is damaged or cut short: its header announces {count:,} points")


def read_ply(file: BinaryIO) -> Floats:
    """Read the vertices of a PLY file. A mesh is refused, since its faces would be left out."""
    counts: dict[str, int] = {}
    fields: list[tuple[str, str]] = []
    try:
        for keyword, *words in _header(file, "end_header"):
            if keyword == "format":
                encoding = words[0]
            elif keyword == "element":
                counts[words[0]] = int(words[1])
            elif keyword == "property" and list(counts)[-1] == "vertex":
                fields.append((words[1], _PLY_TYPES.get(words[0], words[0])))
        row = np.dtype(fields).newbyteorder(_PLY_ORDERS[encoding])
    except (LookupError, NameError, TypeError, ValueError) as error:
        raise OptionError("its PLY header is malformed, or a vertex holds a list") from error
    count, elements = counts.get("vertex", 0), [name for name in counts if counts[name]]
    check_count(count)
    if {"face", "tristrips", "edge"} & {*elements}:
        raise OptionError("it is a mesh, whose faces would count as free; sample points on them")
    if elements[0] != "vertex":
        raise OptionError("its vertices must come before its other elements")
    if encoding == "ascii":
        return _text_table(file, row, count, count if len(elements) > 1 else None)
    return _binary_table(file, row, count)


def read_pcd(file: BinaryIO) -> Floats:
    """Read the points of a PCD file. As in PCL, its viewpoint does not move them."""
    header = {keyword: words for keyword, *words in _header(file, "data")}
    try:
        repeats = header.get("count", ["1"] * len(header["fields"]))
        columns = zip(header["fields"], header["type"], header["size"], repeats, strict=True)
        row = np.dtype(
            [
                (name, f"<{kind}{size}")
                if name in {*"xyz"}
                else (f"{at}", f"<u{size}", int(repeat))
                for at, (name, kind, size, repeat) in enumerate(columns)
            ]
        )
        count, encoding = int(header["points"][0]), header["data"][0]
    except (LookupError, TypeError, ValueError) as error:
        raise OptionError("its PCD header is malformed") from error
    check_count(count)
    if encoding not in ("ascii", "binary", "binary_compressed"):
        raise OptionError("its data is not ascii, binary or binary_compressed")
    if encoding == "binary_compressed":
        return _compressed_table(file, row, count)
    return _text_table(file, row, count) if encoding == "ascii" else _binary_table(file, row, count)


def _header(file: BinaryIO, last: str) -> Iterator[list[str]]:
    for _ in range(MAX_HEADER_LINES):
        if words := file.readline(MAX_LINE_BYTES).decode("utf-8-sig", "replace").lower().split():
            yield words
            if words[0] == last:
                return
    raise OptionError("it is damaged or cut short: its header has no end")


def _axes(row: np.dtype) -> list[int]:
    """Return the places of x, y and z among the fields."""
    if not {*"xyz"} <= {*(row.names or ())}:
        raise OptionError("its points have no x, y and z")
    return [(row.names or ()).index(axis) for axis in "xyz"]


def _text_table(file: BinaryIO, row: np.dtype, count: int, max_rows: int | None = None) -> Floats:
    firsts = np.cumsum([0, *(np.prod(row[name].shape, dtype=int) for name in row.names or ())])
    columns = [*firsts[_axes(row)], firsts[-1] - 1]  # the last one shows a line that is cut short
    try:
        with io.TextIOWrapper(file, "latin-1") as text, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of blank lines
            table = np.loadtxt(text, usecols=columns, max_rows=max_rows, ndmin=2)
    except ValueError as error:
        raise OptionError(f"it is damaged or cut short: {error}") from error
    if len(table) < count:
        raise cut_short(count)
    return np.ascontiguousarray(table[:, :3])


def _binary_table(file: BinaryIO, row: np.dtype, count: int) -> Floats:
    _axes(row)
    if _bytes_left(file) < count * row.itemsize:
        raise cut_short(count)
    points_m, rows = np.empty((count, 3)), CHUNK_BYTES // row.itemsize + 1
    for first in range(0, count, rows):
        chunk = np.frombuffer(file.read(min(rows, count - first) * row.itemsize), row)
        for column, axis in enumerate("xyz"):
            points_m[first : first + rows, column] = chunk[axis]
    return points_m


def _compressed_table(file: BinaryIO, row: np.dtype, count: int) -> Floats:
    """The table is stored field by field, and compressed with LZF."""
    from mfrl_planner.environment.lzf import decompress

    _axes(row)
    packed_bytes, plain_bytes = (int.from_bytes(file.read(4), "little") for _ in range(2))
    if plain_bytes != count * row.itemsize or _bytes_left(file) < packed_bytes:
        raise cut_short(count)
    plain = np.empty(plain_bytes, np.uint8)
    if not decompress(np.frombuffer(file.read(packed_bytes), np.uint8), plain):
        raise cut_short(count)
    points_m = np.empty((count, 3))
    fields: Any = row.fields
    for column, axis in enumerate("xyz"):
        kind, offset, *_ = fields[axis]
        points_m[:, column] = np.frombuffer(plain, kind, count, offset * count)
    return points_m


def _bytes_left(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()
