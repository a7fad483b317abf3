"""The entry point of `mfrl`: it sets the process up before anything slow is imported."""

import gc
import os
import signal
import sys
from importlib import import_module

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_UNUSED_BY_KERNELS = ("coverage", "scipy.linalg")


def main() -> None:
    """Run `mfrl` on the process's arguments, and exit with its status."""
    # End as other Unix tools do. Python's own handling prints a traceback from inside the
    # compiler, and gives a closed pipe the status that means "not enough charge".
    for name in {"SIGINT", "SIGPIPE"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.SIG_DFL)
    # The matrices are tiny, so a pool of threads only takes cores from the rest of the aircraft.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    # Recent wheels of onnxruntime otherwise store a device ID and send events to their maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    # The objects of the start-up all stay alive. `batch.py` enables collection after one plan.
    gc.disable()
    _import_numba_lean()

    from mfrl_planner.cli.app import app
    from mfrl_planner.cli.output import Status, tell

    try:
        app(prog_name="mfrl")
    except OSError as error:
        tell(f"cannot write the output: {error.strerror}")
        sys.stdout = None  # or the interpreter tries again as it exits
        sys.exit(Status.REFUSED)
    finally:
        gc.freeze()  # so that the interpreter does not scan those objects at exit


def _import_numba_lean() -> None:
    """numba imports these only to learn if they exist, which takes a sixth of the start-up."""
    hidden = [name for name in _UNUSED_BY_KERNELS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import_module("numba.np.arraymath")
    for name in hidden:
        del sys.modules[name]
