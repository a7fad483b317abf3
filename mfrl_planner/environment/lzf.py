"""LZF decompression, for PCD files."""

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.compiled.jit import kernel


@kernel
def decompress(packed: NDArray[np.uint8], plain: NDArray[np.uint8]) -> bool:
    """Write the decompressed bytes into `plain`, and return whether they fill it exactly."""
    read, written = 0, 0
    while read < len(packed):
        control = int(packed[read])
        length = control >> 5
        if length == 0:  # bytes as they are
            start, length = read + 1, control + 1
            read = start + length
            if read > len(packed) or written + length > len(plain):
                return False
            for index in range(length):
                plain[written + index] = packed[start + index]
        else:  # a copy of earlier bytes, which may overlap the new ones
            read += 3 if length == 7 else 2
            if read > len(packed):
                return False
            length += 2 + (int(packed[read - 2]) if length == 7 else 0)
            start = written - 256 * (control & 31) - int(packed[read - 1]) - 1
            if start < 0 or written + length > len(plain):
                return False
            for index in range(length):
                plain[written + index] = plain[start + index]
        written += length
    return written == len(plain)
