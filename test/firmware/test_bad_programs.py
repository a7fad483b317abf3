"""A program that is no working firmware gives a clear error, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from firmware.firmware_cases import each_firmware, processes_in, vehicle_with
from mfrl_planner.errors import OptionError, SimulatorError
from mfrl_planner.simulation.firmware.runner import process
from mfrl_planner.simulation.on_firmware import stream_to_firmware

HOVER = np.tile([[0.0, 0, 5, 0], [0, 0, 0, 0], [0, 0, 0, 0]], (10, 1, 1))
HANGS = "trap '' TERM INT; setsid sleep 600 & echo waiting for ever; : > running; sleep 600"
OWNER = """
import socket, sys, time
from pathlib import Path
from mfrl_planner.simulation.firmware.runner.process import FirmwareProcess
firmware = FirmwareProcess("PX4", Path(sys.argv[1]))
try:
    firmware.start([], [(socket.SOCK_STREAM, 4560)])
    time.sleep(600)
finally:
    firmware.close()
"""

pytestmark = pytest.mark.usefixtures("work_folder")


@pytest.fixture
def script(tmp_path):
    def write(text, heading="#!/bin/sh\n"):
        path = tmp_path / "program"
        path.write_text(heading + text)
        path.chmod(0o755)
        return path

    return write


def fly(program, firmware="px4"):
    return stream_to_firmware(vehicle_with(firmware), program, HOVER)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_file_that_cannot_run_is_named(tmp_path, script):
    with pytest.raises(SimulatorError, match="absent does not exist"):
        fly(tmp_path / "absent")
    with pytest.raises(SimulatorError, match="is a folder"):
        fly(tmp_path)
    with pytest.raises(SimulatorError, match="cannot be run: Exec format error"):
        fly(program := script("some notes", heading=""))
    program.chmod(0o644)
    with pytest.raises(SimulatorError, match="is not executable"):
        fly(program)


def test_the_vehicle_must_name_the_programs_firmware(script):
    program = script("# ArduCopter V4.6.2")
    with pytest.raises(SimulatorError, match="is ArduPilot, but the vehicle's autopilot is PX4"):
        fly(program)
    with pytest.raises(SimulatorError, match="has the ideal autopilot"):
        fly(program, "ideal")
    unnamed = vehicle_with("px4").model_copy(update={"autopilot": None})
    with pytest.raises(SimulatorError, match="names no autopilot"):
        stream_to_firmware(unnamed, program, HOVER)


@pytest.mark.parametrize("setpoints", [HOVER[:0], HOVER[:, :2], HOVER * np.nan])
def test_malformed_setpoints_are_refused(script, setpoints):
    with pytest.raises(OptionError, match="setpoints must"):
        stream_to_firmware(vehicle_with("px4"), script("exit 0"), setpoints)


@each_firmware
@pytest.mark.parametrize(
    ("ending", "words"), [("exit 3", "exited with status 3"), ("kill -KILL $$", "died: Killed")]
)
def test_a_program_that_ends_is_reported_with_its_output(script, firmware, ending, words):
    with pytest.raises(SimulatorError, match=f"{words}. Its last output:\n  no such board"):
        fly(script(f"sleep 600 & echo no such board >&2; {ending}"), firmware)


@each_firmware
def test_a_program_that_hangs_is_ended(script, firmware, monkeypatch):
    monkeypatch.setattr(process, "SILENCE_LIMIT_S", 1.0)
    cores = os.sched_getaffinity(0)
    with pytest.raises(SimulatorError, match=r"(?s)did not connect.*waiting for ever"):
        fly(script(HANGS), firmware)
    assert os.sched_getaffinity(0) == cores


def test_the_program_has_a_network_of_its_own(script, tmp_path):
    with pytest.raises(SimulatorError, match="exited"):
        fly(script(f"readlink /proc/self/ns/net > {tmp_path}/namespace"))
    inside = (tmp_path / "namespace").read_text().strip()
    assert inside.startswith("net:")
    assert inside != os.readlink("/proc/self/ns/net")  # noqa: PTH115


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_its_owner(script, work_folder, number):
    environment = os.environ | {"TMPDIR": str(work_folder)}
    with subprocess.Popen([sys.executable, "-c", OWNER, script(HANGS)], env=environment) as owner:
        try:
            eventually(lambda: list(work_folder.glob("*/running")))
            assert len(processes_in(work_folder)) >= 4
        finally:
            owner.send_signal(number)
    eventually(lambda: not processes_in(work_folder))
