"""Running scipy's MATLAB reader in a child process.

scipy sets no limit on what it unpacks, and a corrupt type code crashes it with a segmentation
fault. In a forked child with limited memory, both become a `LogError`.
"""

import faulthandler
import io
import multiprocessing
import pickle
import resource
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io.matlab import loadmat, matfile_version

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.logs.formats.library import parsing

MAX_UNPACKED_BYTES = 256_000_000


def load_arrays(content: bytes) -> dict[str, Floats]:
    """Return the numeric arrays of a MATLAB file by name, with a struct's as "struct.field".

    Raises:
        LogError: The file is damaged, too large, or of version 7.3.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_send, args=(content, sender))
    with sender:
        child.start()
    try:
        result: dict[str, Floats] | LogError = pickle.loads(receiver.recv_bytes())
    except EOFError:
        result = LogError("it is truncated or corrupt: it crashed the MATLAB reader")
    finally:
        child.kill()
        child.join()
    if isinstance(result, LogError):
        raise result
    return result


def _send(content: bytes, sender: Connection) -> None:
    faulthandler.disable()  # the parent reports a crash
    warnings.simplefilter("error")  # scipy only warns of a variable that it cannot read
    with suppress(OSError, ValueError):  # no /proc, or a lower limit is set already
        used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        # The variables, scipy's buffer and the pickled copy exist at the same time.
        resource.setrlimit(resource.RLIMIT_AS, (used_bytes + 4 * MAX_UNPACKED_BYTES,) * 2)
    try:
        sender.send_bytes(_pickled_variables(io.BytesIO(content)))
    except LogError as error:
        sender.send(error)


def _pickled_variables(file: io.BytesIO) -> bytes:
    with parsing("a MATLAB file"), suppress(MemoryError):
        if matfile_version(file)[0] == 2:
            raise LogError("it is a MATLAB 7.3 file; save it with the option -v7")
        if len(pickled := pickle.dumps(_numeric_arrays(loadmat(file)))) <= MAX_UNPACKED_BYTES:
            return pickled
    raise LogError(f"it is corrupt, or unpacks past the limit of {MAX_UNPACKED_BYTES // 10**6} MB")


def _numeric_arrays(variables: dict[str, Any]) -> dict[str, Floats]:
    arrays = {name: value for name, value in variables.items() if isinstance(value, np.ndarray)}
    for name, value in list(arrays.items()):
        if value.size == 1 and value.dtype.names:
            arrays |= {f"{name}.{key}": np.asarray(value[key].item()) for key in value.dtype.names}
    return {name: np.asarray(a, float) for name, a in arrays.items() if a.dtype.kind in "fiu"}
