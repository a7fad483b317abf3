"""High-fidelity data from the workers of a separately started Dask scheduler"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

from benchmarks.measure import seconds, table
from mfrl_training.config import load_config
from mfrl_training.data.shards import generate
from mfrl_training.run import TrainingRun

FLIGHTS = 600
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask(*words):
    command = [sys.executable, "-m", "dask", *map(str, words), *LOOPBACK]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def run():
    config, rates = load_config("default", shards={"high": 25}), []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        meeting = ("--scheduler-file", Path(folder, "scheduler.json"))
        stack.enter_context(dask("scheduler", "--port", 0, *meeting))
        client = stack.enter_context(Client(scheduler_file=str(meeting[1])))
        for workers in (1, 2):
            stack.enter_context(dask("worker", "--nthreads", 1, "--no-nanny", *meeting))
            client.wait_for_workers(workers, timeout=60)
            data = TrainingRun(config, Path(folder, str(workers))).flights("paper", "high", FLIGHTS)
            client.run(data.make, range(1))  # each worker loads its kernels
            rates.append(FLIGHTS / seconds(lambda data=data: generate(client, [data])))
    rows = [
        [count, f"{rate:.0f}", f"{rate / rates[0]:.2f}x"] for count, rate in enumerate(rates, 1)
    ]
    table(["Workers", "Flights a second", "Over one worker"], rows)
