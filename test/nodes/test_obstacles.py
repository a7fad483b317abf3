"""Clouds in any layout, and the executor's process flying round one."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from sensor_msgs.msg import PointCloud2, PointField

from mfrl_planner.errors import OptionError
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.conversions.cloud_messages import points_from
from nodes.flying import Result, running_suite
from support.worlds import wall

DATATYPES = {"i2": PointField.INT16, "f4": PointField.FLOAT32, "f8": PointField.FLOAT64}


def cloud(points_m, kind="<f4", rows=1):
    """With the fields out of order, and padding in each point and after each row."""
    offsets = {"z": 3, "x": 19, "y": 11}
    layout = {"names": [*offsets], "formats": 3 * [kind], "offsets": [*offsets.values()]}
    table = np.zeros(len(points_m), layout | {"itemsize": 30})
    table["x"], table["y"], table["z"] = np.transpose(points_m)
    data = np.pad(table.view(np.uint8).reshape(rows, -1), ((0, 0), (0, 5)))
    return PointCloud2(
        height=rows,
        width=len(points_m) // rows,
        fields=[
            PointField(name=name, offset=offset, datatype=DATATYPES[kind[1:]], count=1)
            for name, offset in offsets.items()
        ],
        is_bigendian=kind[0] == ">",
        point_step=30,
        row_step=data.shape[1],
        data=data.tobytes(),
    )


@pytest.mark.parametrize("kind", ["<f4", ">f4", "<f8", ">i2"])
def test_any_layout_is_read_and_points_with_no_return_are_dropped(kind):
    missing = 0 if kind == ">i2" else np.nan
    points_m = np.array([(1, -2, 3), (0, 0, 0), (missing, 0, 0), (40, 5, -6)])
    assert points_from(cloud(points_m, kind, rows=2)).tolist() == points_m[[0, 3]].tolist()


@pytest.mark.parametrize(
    ("change", "text"),
    [({"width": 3}, "do not hold"), ({"fields": []}, "no field x"), ({"point_step": 20}, "ends")],
)
def test_a_malformed_cloud_is_named(change, text):
    message = cloud(np.ones((2, 3)))
    for name, value in change.items():
        setattr(message, name, value)
    with pytest.raises(OptionError, match=text):
        points_from(message)


def test_the_executor_goes_round_a_wall_that_appears_in_flight(tmp_path):
    vehicle, wall_m = {"vehicle": "reference"}, wall((60, -4), (60, 4), 12, 0.2)
    executor = {**vehicle, "use_sim_time": True, "clearance_m": 1.5, "reroute": True}
    simulator = {**vehicle, "publish_clock": True, "time_scale": 3.0}
    with running_suite(tmp_path, executor=executor, simulator=simulator) as (flying, _):
        publisher = flying.client.node.create_publisher(*topics.OBSTACLES)
        flying.client.wait_for(publisher.get_subscription_count)
        handle = flying.start([(0.0, 0.0, 5.0), (80.0, 0.0, 5.0)])
        flying.client.node.create_timer(0.1, lambda: publisher.publish(cloud(wall_m)))
        assert flying.result(handle).error_code == Result.NONE
        path_m = np.array(flying.setpoints)[:, 0, :3]
        assert cKDTree(wall_m).query(path_m)[0].min() >= 1.5 and path_m[-1, 0] > 79
