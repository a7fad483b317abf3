"""Checking a MATLAB file before scipy reads it.

scipy sets no limit on what it unpacks, and a corrupt type or size can crash its process.
"""

import math
import struct
import zlib
from collections.abc import Iterator

from mfrl_planner.errors import LogError

MAX_UNPACKED_BYTES = 256_000_000
_HEADER_BYTES = 128
_ARRAY, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_NUMERIC_CLASSES = {4, *range(6, 16)}
_SPARSE_CLASS, _OPAQUE_CLASS = 5, 17
_COMPLEX_FLAG = 0x800


def check_matlab(content: bytes) -> None:
    version = content[_HEADER_BYTES - 4 : _HEADER_BYTES]
    if version == b"\0\2IM":
        raise LogError("it is a MATLAB 7.3 file; save it with the option -v7")
    if version != b"\0\1IM" or 0 in content[:4] or len(content) == _HEADER_BYTES:
        raise LogError("it is truncated, or is not a MATLAB file of version 5 to 7")
    room = MAX_UNPACKED_BYTES
    for kind, body in _elements(memoryview(content)[_HEADER_BYTES:]):
        if kind == _COMPRESSED:
            # Its checksum vouches for what is inside.
            unpacker = zlib.decompressobj()
            room -= len(unpacker.decompress(body, room + 1))
            _expect(unpacker.eof or room < 0)
        else:
            _expect(kind == _ARRAY)
            _check_array(body)
            room -= len(body)
        if room < 0:
            raise LogError(f"unpacked, it is past the limit of {MAX_UNPACKED_BYTES // 10**6} MB")


def _expect(holds: bool) -> None:
    if not holds:
        raise LogError("it is truncated or corrupt: a variable is not what its tag says")


def _elements(content: memoryview) -> Iterator[tuple[int, memoryview]]:
    place = 0
    while place < len(content):
        kind, size = struct.unpack_from("<II", content, place)
        if small_size := kind >> 16:
            _expect(small_size <= 4)
            yield kind & 0xFFFF, content[place + 4 : place + 4 + small_size]
            place += 8
        else:
            _expect(place + 8 + size <= len(content))
            yield kind, content[place + 8 : place + 8 + size]
            place += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _check_array(content: memoryview) -> None:
    """Flags, dimensions and a name, then numbers or other arrays."""
    if not (parts := list(_elements(content))):
        return
    flags, _ = struct.unpack("<II", parts[0][1])
    inner = [body for kind, body in parts if kind == _ARRAY]
    _expect(sum(kind in _PLAIN_TYPES for kind, _ in parts) + len(inner) == len(parts))
    array_class, is_complex = flags & 0xFF, bool(flags & _COMPLEX_FLAG)
    if array_class in _NUMERIC_CLASSES or array_class == _SPARSE_CLASS:
        _expect(not inner and len(parts) == (6 if array_class == _SPARSE_CLASS else 4) + is_complex)
    if array_class not in (_SPARSE_CLASS, _OPAQUE_CLASS):
        _expect(0 <= math.prod(parts[1][1].cast("I")) <= len(content))
    for body in inner:
        _check_array(body)
