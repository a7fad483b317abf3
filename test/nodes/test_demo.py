import subprocess
import sys

from mfrl_planner.nodes.client import START_TIMEOUT_S


def test_the_demo_prints_a_plan_and_its_forecasts_and_saves_a_plot(tmp_path):
    command = [sys.executable, "-m", "mfrl_planner.nodes.demo", "--plot", "flight.png"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=2 * START_TIMEOUT_S
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    for words in ("Plan:", "before any reading: unknown", "): enough", "NOT enough"):
        assert words in done.stdout
    assert (tmp_path / "flight.png").read_bytes().startswith(b"\x89PNG")
