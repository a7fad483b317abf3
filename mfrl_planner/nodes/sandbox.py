"""A private ROS network for the demo and the tests: nothing sent in it can reach an aircraft."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ament_index_python import get_package_prefix, get_package_share_path

PACKAGE = "mfrl_planner"
DOMAIN_IDS = range(61, 102)  # higher ones use ports that Linux hands out to other programs
EXIT_TIMEOUT_S = 20.0


@contextmanager
def private_network() -> Iterator[None]:
    """Nodes and processes started inside this talk on loopback alone, in a domain of their own."""
    profile = get_package_share_path(PACKAGE) / "config" / "fastdds_loopback.xml"
    with socket.socket(socket.AF_UNIX) as claim, patch.dict(os.environ):
        os.environ.update(
            ROS_DOMAIN_ID=str(_claim_domain(claim)),
            RMW_IMPLEMENTATION="rmw_fastrtps_cpp",  # the one that reads the profile
            # Strict, because without the file Fast DDS would use every interface.
            FASTRTPS_DEFAULT_PROFILES_FILE=str(profile.resolve(strict=True)),
            ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",  # any other overrides the profile
        )
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY"):
            os.environ.pop(name, None)
        yield


@contextmanager
def node_process(executable: str, *ros_args: str, **popen: Any) -> Iterator[subprocess.Popen[Any]]:
    """Start one of the package's installed nodes, and stop it afterwards as Ctrl-C would."""
    program = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, executable)
    with subprocess.Popen([sys.executable, program, "--ros-args", *ros_args], **popen) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(EXIT_TIMEOUT_S)
            process.kill()


def _claim_domain(claim: socket.socket) -> int:
    """An abstract socket's name is a lock that ends with its process."""
    for domain_id in DOMAIN_IDS:
        if str(domain_id) != os.environ.get("ROS_DOMAIN_ID"):
            with suppress(OSError):
                claim.bind(f"\0{PACKAGE}/domain/{domain_id}")
                return domain_id
    raise RuntimeError("every private ROS domain is in use by another demo or test run")
