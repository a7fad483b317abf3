"""The packets of a `.tlog`, as arrays: each follows 8 bytes that give its time of arrival.

pymavlink gives each message's layout. Its own file readers choose the protocol's version through
the environment and decode one packet at a time, so the wanted ones are found and checked here.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mfrl_planner.arrays import Bools, Ints
from mfrl_planner.errors import LogError
from mfrl_planner.logs.assemble import MAX_SAMPLES
from mfrl_planner.logs.autopilot.shared import Fields, places_of

_VERSION_1, _VERSION_2 = 0xFE, 0xFD
_STAMP_BYTES, _SIGNATURE_BYTES, _MAX_PACKET_BYTES = 8, 13, 280

Bytes = NDArray[np.uint8]
# By system and component, then by name. Each message gains `place` and `arrival_s`.
Senders = dict[tuple[int, int], dict[str, Fields]]


def read_packets(path: Path, names: Collection[str]) -> tuple[Senders, bool]:
    """The named messages of each sender, and whether the file ends in the middle of a packet."""
    from pymavlink.dialects.v20 import ardupilotmega as dialect

    size = path.stat().st_size
    content = np.zeros(size + _MAX_PACKET_BYTES, np.uint8)
    with path.open("rb") as file:
        file.readinto(content[:size].data)
    starts = np.sort(np.concatenate([_starts(content, v) for v in (_VERSION_1, _VERSION_2)]))
    head = sliding_window_view(content, 10)[starts]
    is_new, lengths = head[:, 0] == _VERSION_2, head[:, 1].astype(np.int32)
    ends = starts + lengths + np.where(is_new, 12 + _SIGNATURE_BYTES * (head[:, 2] & 1), 8)
    ids = np.where(is_new, head[:, 6:].copy().view("<u4")[:, 0] >> 8, head[:, 5])
    kinds = [dialect.mavlink_map[getattr(dialect, f"MAVLINK_MSG_ID_{name}")] for name in names]
    if np.isin(ids, [kind.id for kind in kinds]).sum() > MAX_SAMPLES:
        raise LogError(f"its length is past the limit of {MAX_SAMPLES:,} messages")

    senders: Senders = defaultdict(dict)
    for kind in kinds:
        rows = np.flatnonzero((ids == kind.id) & (ends <= size))
        header_bytes = np.where(is_new[rows], 10, 6)
        # A radio link corrupts some packets.
        valid = _checksums_match(
            content, starts[rows], header_bytes + lengths[rows], kind.crc_extra
        )
        rows, header_bytes = rows[valid], header_bytes[valid]
        fields = _fields(content, starts[rows] + header_bytes, lengths[rows], kind)
        stamps = sliding_window_view(content, _STAMP_BYTES)[starts[rows] - _STAMP_BYTES]
        fields |= {"place": starts[rows], "arrival_s": stamps.view(">u8")[:, 0] / 1e6}
        sources = np.where(is_new[rows, None], head[rows, 5:7], head[rows, 3:5]) @ [256, 1]
        for source in np.unique(sources).tolist():
            own = sources == source
            senders[divmod(source, 256)][kind.msgname] = {k: v[own] for k, v in fields.items()}
    if not senders:
        raise LogError("it is truncated, or is not a telemetry log: it holds no MAVLink telemetry")
    return senders, size not in ends[-300:]


def refuse_several_systems(systems: Collection[int], contents: str) -> None:
    """Raise `LogError` if more than one MAVLink system has sent these `contents`."""
    if len(systems) > 1:
        raise LogError(
            f"it holds the {contents} of systems {', '.join(map(str, sorted(systems)))}; "
            "keep one, as with `mavlogdump.py --source-system N -o OUT.tlog`"
        )


def _starts(content: Bytes, version: int) -> NDArray[np.int32]:
    starts = places_of(content, version).astype(np.int32)
    starts = starts[starts >= _STAMP_BYTES]
    # Any time in microseconds before the year 2100 begins like this.
    return starts[(content[starts - 8] == 0) & (content[starts - 7] < 16)]


def _checksums_match(content: Bytes, starts: Ints, checked_bytes: Ints, extra: int) -> Bools:
    """MAVLink's checksum covers all but the first byte, and then one that stands for the layout."""

    def with_byte(crc: NDArray[np.uint16], byte: Any) -> NDArray[np.uint16]:
        mixed = (crc ^ byte) & 0xFF
        mixed ^= (mixed << 4) & 0xFF
        return np.asarray((crc >> 8) ^ (mixed << 8) ^ (mixed << 3) ^ (mixed >> 4), np.uint16)

    valid = np.zeros(len(starts), bool)
    for count in np.unique(checked_bytes).tolist():
        alike = checked_bytes == count
        packets = sliding_window_view(content, count + 2)[starts[alike]]
        crc = np.full(len(packets), 0xFFFF, np.uint16)
        for byte in (*packets.T[1:count], extra):
            crc = with_byte(crc, byte)
        valid[alike] = crc == packets[:, count:].copy().view("<u2")[:, 0]
    return valid


def _fields(content: Bytes, starts: Ints, lengths: Ints, kind: Any) -> dict[str, Any]:
    """A sender leaves out a payload's last zeros, and the fields that its version lacks."""
    codes = re.findall(r"(\d*)(\w)", kind.unpacker.format)
    layout = np.dtype(
        [
            (name, f"S{count}" if code == "s" else f"({count},)<{code}" if count else f"<{code}")
            for name, (count, code) in zip(kind.ordered_fieldnames, codes, strict=True)
        ]
    )
    payloads = sliding_window_view(content, layout.itemsize)[starts]
    payloads[np.arange(layout.itemsize) >= lengths[:, None]] = 0
    records = payloads.view(layout)[:, 0]
    return {
        name: np.char.decode(records[name], "ascii", "replace")
        if layout[name].kind == "S"
        else records[name].astype(float)
        for name in kind.ordered_fieldnames
    }
