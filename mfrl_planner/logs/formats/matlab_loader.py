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

from scipy.io.matlab import loadmat, matfile_version

from mfrl_planner.errors import LogError
from mfrl_planner.logs.formats.library import parsing

MAX_UNPACKED_BYTES = 256_000_000


def load_variables(content: bytes) -> dict[str, Any]:
    """Return the variables of a MATLAB file. Raise `LogError` if it is damaged or too large."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_send, args=(content, sender))
    with sender:
        child.start()
    try:
        result: dict[str, Any] | LogError = pickle.loads(receiver.recv_bytes())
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
        if len(pickled := pickle.dumps(loadmat(file))) <= MAX_UNPACKED_BYTES:
            return pickled
    raise LogError(f"it is corrupt, or unpacks past the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
