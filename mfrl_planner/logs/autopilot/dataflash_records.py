"""The records of an ArduPilot `.bin`, as arrays.

pymavlink gives each record's layout, but the records are found here: on a corrupt one, its fast
indexer ends the process, and its slow one stops without a word.
"""

import struct
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mfrl_planner.errors import LogError
from mfrl_planner.logs.autopilot.shared import Fields, places_of
from mfrl_planner.logs.formats.library import parsing

_HEAD = b"\xa3\x95"
_FORMAT_TYPE = 0x80
_FORMAT = struct.Struct("<3xBB4s16s64s")
_MAX_FORMATS = 10_000


def read_records(path: Path, names: Collection[str]) -> tuple[dict[str, Fields], bool]:
    """The named messages that the log holds, and whether it ends in the middle of a record."""
    content = np.fromfile(path, np.uint8)
    starts = places_of(content[:-2], _HEAD[0]).astype(np.int32)
    starts = starts[content[starts + 1] == _HEAD[1]]
    types = content[starts + 2]
    layouts = _layouts(content, starts[types == _FORMAT_TYPE])
    lengths = np.zeros(256, np.int32)
    lengths[list(layouts)] = [length for length, *_ in layouts.values()]
    starts, types = starts[lengths[types] > 3], types[lengths[types] > 3]
    ends = starts + lengths[types]
    # The two header bytes also occur inside records. A true record adjoins two other records.
    bounds = np.append(starts, np.int32(len(content)))
    following = np.searchsorted(starts, ends).astype(np.int32)
    whole = bounds[following] == ends
    is_led_to = np.zeros(len(bounds), bool)
    is_led_to[following[whole]] = True
    whole &= is_led_to[:-1]
    messages = {}
    with parsing("an ArduPilot log"):
        for number, (length, name, *layout) in layouts.items():
            if name in names and len(found := starts[whole & (types == number)]):
                rows = sliding_window_view(content, length - 3)[found + 3]
                messages[name] = _fields(rows, number, name, *layout)
    return messages, len(content) not in ends[whole][-1:]


def _layouts(content: NDArray[np.uint8], starts: NDArray[np.int32]) -> dict[int, tuple[Any, ...]]:
    """By type: a record's length, its name, its fields' types and their names."""
    layouts: dict[int, tuple[Any, ...]] = {}
    for start in starts[:_MAX_FORMATS]:
        record = content[start : start + _FORMAT.size + 2].tobytes()
        if record[_FORMAT.size :] == _HEAD:
            number, length, *texts = _FORMAT.unpack_from(record)
            words = (text.split(b"\0")[0].decode("ascii", "replace") for text in texts)
            layouts.setdefault(number, (length, *words))
    if not layouts:
        raise LogError("it is truncated, or is not an ArduPilot log: it defines no messages")
    return layouts | {_FORMAT_TYPE: (_FORMAT.size, "FMT", "", "")}


def _fields(rows: NDArray[np.uint8], number: int, name: str, types: str, titles: str) -> Fields:
    from pymavlink.DFReader import FORMAT_TO_STRUCT, DFFormat

    layout = DFFormat(number, name, rows.shape[1] + 3, types, titles)
    codes = [FORMAT_TO_STRUCT[letter][0] for letter in layout.msg_fmts]
    kinds = [f"S{code[:-1]}" if code.endswith("s") else f"<{code}" for code in codes]
    records = rows.view(np.dtype(",".join(kinds) + ","))[:, 0]
    return {
        title: records[key]
        if records[key].dtype.kind == "S"
        else records[key].astype(float) * (scale or 1)
        for title, key, scale in zip(
            layout.columns, records.dtype.names or (), layout.msg_mults, strict=False
        )
    }
