"""The two ends of a ULog, whose records each give their size and then their type."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

END_BYTES = 2_000_000  # room for the definitions, and for seconds of any log
_HEADER_BYTES = 16
_TYPES = b"ABCDFILMOPQRS"
_SURE_CHAIN = 20  # records that lead one to the next
_MAX_RECORD_BYTES = 65_538


def is_cut(path: Path) -> bool:
    """Return whether the file ends inside a record: no chain of records ends with the file."""
    tail = np.fromfile(path, np.uint8, offset=max(path.stat().st_size - 200_000, 0))
    starts = np.flatnonzero(np.isin(tail[2:], list(_TYPES)))
    ends = starts + 3 + tail[starts] + 256 * tail[starts + 1].astype(int)
    reached = np.array([len(tail)])
    for _ in range(4):
        reached = starts[np.isin(ends, reached)]
    return len(reached) == 0


def without_middle(path: Path) -> bytes | None:
    """Return the definitions and the last records as a ULog, or `None` if small or corrupt."""
    if path.stat().st_size < 2 * END_BYTES:
        return None
    with path.open("rb") as file:
        head = file.read(END_BYTES)
        file.seek(-END_BYTES, 2)
        tail = file.read()
    opening = (head[record] for record in _records(head, _HEADER_BYTES))
    definitions = b"".join(record for record in opening if record[2:3] != b"D")
    for start in range(_MAX_RECORD_BYTES):
        if len(list(islice(_records(tail, start), _SURE_CHAIN))) == _SURE_CHAIN:
            return head[:_HEADER_BYTES] + definitions + tail[start:]
    return None


def _records(content: bytes, start: int) -> Iterator[slice]:
    while start + 3 <= len(content) and content[start + 2] in _TYPES:
        end = start + 3 + int.from_bytes(content[start : start + 2], "little")
        if end > len(content):
            return
        yield slice(start, end)
        start = end
