"""Starting, correcting and stopping the node's process."""

import signal

import psutil
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState

from mfrl_planner.nodes import topics
from mfrl_planner.nodes.client import START_TIMEOUT_S
from nodes.running import battery, waypoints


def assert_ends_cleanly(node, signals):
    for number in signals:
        node.process.send_signal(number)
    assert node.process.wait(START_TIMEOUT_S) == 0
    assert "Traceback" not in node.log.read_text()


def test_the_node_waits_unconfigured_until_each_fault_is_corrected(start, tmp_path):
    (tmp_path / "policy.onnx").write_text("not a model")
    (tmp_path / "vehicle.yaml").write_text("airframe: [")
    node = start(corridor_m="wide", models=tmp_path, corridor=1)
    assert node.logs("corridor is no parameter")
    for cause, name, value in [
        ("corridor_m is 'wide'", "corridor_m", 3),
        ("vehicle is not set", "vehicle", str(tmp_path / "vehicle.yaml")),
        (f"{tmp_path}/vehicle.yaml", "vehicle", "reference"),
        (f"{tmp_path}/policy.onnx: not a readable ONNX model", "models", ""),
    ]:
        assert node.logs(f"cannot configure: {cause}")
        assert node.client.state() == "unconfigured"
        assert node.set(name, value).successful
    assert node.logs("active:")
    assert node.client.plan(waypoints()).segments
    assert_ends_cleanly(node, 2 * [signal.SIGINT])  # as one Ctrl-C under `ros2 launch` arrives


def test_parameters_are_checked_as_they_change(start):
    node = start(vehicle="reference")
    assert "at least" in node.set("corridor_m", -1.0).reason
    assert "read in configure" in node.set("vehicle", "x500").reason
    assert node.set("payload_kg", 0.2).successful
    assert node.prediction_for(node.client.plan(waypoints())).payload_kg == 0.2
    assert_ends_cleanly(node, [signal.SIGTERM])


def test_a_manager_takes_the_node_through_its_states_on_loopback_alone(start):
    node = start(vehicle="reference", autostart="false")
    assert node.client.state() == "unconfigured"
    addresses = [socket.laddr.ip for socket in psutil.Process(node.process.pid).net_connections()]
    assert set(addresses) == {"127.0.0.1"}
    assert node.transit("configure")
    node.client.send(waypoints())
    assert node.logs("mission refused: the planner is not active")

    by_number = {"transition": Transition(id=Transition.TRANSITION_ACTIVATE)}  # as managers ask
    assert node.client.call(ChangeState, "change_state", **by_number).success
    assert not node.client.call(ChangeState, "change_state", **by_number).success
    first = node.client.plan(waypoints())
    light = node.client.report(battery(0.9), lambda got: got.known)
    assert node.transit("deactivate")
    node.client.receive(topics.PREDICTED_SOC, lambda got: "inactive" in got.unknown_reason)

    assert node.transit("cleanup")
    assert node.set("vehicle", "x500").successful
    assert node.transit("configure", "activate")
    second = node.client.plan(waypoints())
    assert second.id > first.id
    assert node.prediction_for(second).energy_wh > light.energy_wh
    assert node.transit("shutdown")
    assert node.client.state() == "finalized"
    assert_ends_cleanly(node, [signal.SIGINT])


def test_ctrl_c_breaks_into_the_first_compilation(start, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    node = start(vehicle="reference")
    node.logs("warming up")
    node.client.wait_for(lambda: len(list(tmp_path.rglob("*.nbc"))) >= 3)
    assert_ends_cleanly(node, [signal.SIGINT])
    assert "active:" not in node.log.read_text()
