"""The real `ros2 launch`, on real firmware."""

import os
import signal
import subprocess
from contextlib import contextmanager

from mfrl_planner.nodes.sandbox import private_network
from support.planner_client import PlannerClient


@contextmanager
def launched(folder, program, *more):
    """The launch process and a client. Its output goes to `launch.log` in the folder."""
    arguments = f"firmware:={program}", "simulator:=builtin", *more
    with (
        private_network(),
        (folder / "launch.log").open("w") as log,
        subprocess.Popen(
            ["ros2", "launch", "-n", "mfrl_planner", "sim.launch.py", *arguments],
            stdout=log,
            stderr=log,
            env=os.environ | {"TMPDIR": str(folder), "ROS_HOME": str(folder)},
            # A test run in the background would hand on an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as launch,
        PlannerClient(alive=lambda: launch.poll() is None) as client,
    ):
        try:
            yield launch, client
        finally:
            launch.terminate()
