"""The record of a restarted executor, whose odometry arrives before the bridge's status."""

import pytest
import rclpy

from mfrl_planner import Planner
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.executor import flight_record_file
from mfrl_planner.nodes.sandbox import private_network
from support.flights import Rig


@pytest.fixture
def node(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    with private_network():
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        node = rclpy.create_node("executor", context=context)
        node.create_publisher(*topics.ODOM)
        yield node
        node.destroy_node()
        context.shutdown()


def update(rig, record):
    """Run for a second, and return the file's text once it is written."""
    rig.run(1)
    record.update()
    record._writer.submit(int).result()
    return record._path.read_text()


@pytest.mark.parametrize("status_comes", [True, False])
def test_the_record_is_kept_while_the_status_is_awaited(node, monkeypatch, status_comes):
    rig = Rig(Planner("x500"))
    rig.executor.area.set_fences((), 80.0)
    before = update(rig, flight_record_file.FlightRecordFile(node, rig.executor))

    rig.restart()
    rig.plain, record = True, flight_record_file.FlightRecordFile(node, rig.executor)
    monkeypatch.setattr(flight_record_file, "STATUS_WAIT_S", 600.0)
    assert update(rig, record) == before

    rig.plain = not status_comes
    monkeypatch.setattr(flight_record_file, "STATUS_WAIT_S", 0.0)
    assert update(rig, record) != before
    assert (rig.executor.area.geofence.ceiling_m == 80) == status_comes
