"""The Dask cluster that makes the data: a local one, or the user's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster

from mfrl_training.errors import TrainingError

LOOPBACK = "127.0.0.1"
CONNECT_TIMEOUT_S = 10
# Dask always opens a port for HTTP. With no routes, it serves nothing there.
_NO_PAGES = {f"distributed.{part}.http.routes": () for part in ("scheduler", "worker")}


@contextmanager
def connected(scheduler: str | None, workers: int | None) -> Iterator[Client]:
    """Yield a client of `scheduler`, or of a new local cluster of `workers` processes.

    Whoever reaches a Dask port can run code, so a local cluster listens on loopback only. Raises
    `TrainingError` if the scheduler does not answer.
    """
    if scheduler is not None:
        try:
            client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TrainingError(f"no Dask scheduler answers at {scheduler}: {error}") from None
        with client:
            yield client
        return
    with (
        dask.config.set(_NO_PAGES),
        LocalCluster(
            n_workers=workers or CPU_COUNT,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
