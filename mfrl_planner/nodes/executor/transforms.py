"""The latest transforms of tf, at no cost in Python until one is asked for."""

from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from scipy.spatial.transform import Rotation

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError, quoted
from mfrl_planner.nodes.clock import now_s
from mfrl_planner.nodes.from_messages import xyz, xyzw
from mfrl_planner.nodes.topic_reader import TopicReader
from mfrl_planner.nodes.topics import Topic

try:
    import tf2_py
    from tf2_msgs.msg import TFMessage
except ImportError:  # PyPI's ROS wheels have no tf2
    tf2_py = None

MAX_AGE_S = 10.0  # as long as tf2 keeps a transform
MAX_FRAMES = 2_000
# The middleware keeps these messages until they are polled, so a transform must be among them.
DYNAMIC_QOS = QoSProfile(depth=500, reliability=ReliabilityPolicy.BEST_EFFORT)
STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class TransformSource:
    """Listens to `/tf_static`, and polls `/tf` in each lookup. Use it from the node's thread.

    `lookup_at` needs `keeps_history`.
    """

    def __init__(self, node: Node, keeps_history: bool = False) -> None:
        self._node, self._polled_s = node, 0.0
        self._history = tf2_py.BufferCore() if keeps_history and tf2_py else None
        self._latest: dict[str, tuple[Any, float]] = {}  # each child's transform, and its expiry
        if tf2_py is not None:
            static = Topic(TFMessage, "/tf_static", STATIC_QOS)
            TopicReader(node, static, lambda message, _: self._keep(message, np.inf), polled=False)
            dynamic = Topic(TFMessage, "/tf", DYNAMIC_QOS)
            self._dynamic = TopicReader(
                node, dynamic, lambda message, at_s: self._keep(message, at_s + MAX_AGE_S), True
            )

    def lookup(self, target: str, source: str) -> tuple[Rotation, Floats]:
        """Return the rotation and shift from `source` to `target`, or raise `OptionError`."""
        unknown = f"frame {quoted(source)} is not {target!r}, 'home' or 'wgs84', and"
        if tf2_py is None:
            raise OptionError(f"{unknown} tf2, which other frames need, is not installed")
        self._dynamic.poll()
        time_s = now_s(self._node)
        self._latest = {child: kept for child, kept in self._latest.items() if kept[1] >= time_s}
        # All are given as static, so that links with different stamps need no common time.
        buffer = tf2_py.BufferCore()
        for stamped, _ in self._latest.values():
            buffer.set_transform_static(stamped, self._node.get_name())
        try:
            found = buffer.lookup_transform_core(target, source, Time()).transform
        except tf2_py.TransformException:
            raise OptionError(
                f"{unknown} tf has had no transform from it to {target!r} "
                f"in the last {MAX_AGE_S:g} s"
            ) from None
        return _rotation_and_shift(found)

    def lookup_at(self, target: str, source: str, stamp: Any) -> tuple[Rotation, Floats]:
        """Like `lookup`, but at the time of a message's stamp, for a sensor that moves."""
        unknown = f"frame {quoted(source)} is not {target!r}, and"
        if self._history is None:
            raise OptionError(f"{unknown} tf2, which other frames need, is not installed")
        before_s, self._polled_s = self._polled_s, now_s(self._node)
        if self._polled_s < before_s:  # tf2 would ignore all transforms from before the jump
            self._history.clear()
        self._dynamic.poll()
        try:
            found = self._history.lookup_transform_core(target, source, Time.from_msg(stamp))
        except tf2_py.TransformException as error:
            raise OptionError(f"{unknown} tf has no transform at its stamp: {error}") from None
        return _rotation_and_shift(found.transform)

    def _keep(self, message: Any, expiry_s: float) -> None:
        for stamped in message.transforms:
            child = stamped.child_frame_id.lstrip("/")
            if child not in self._latest and len(self._latest) >= MAX_FRAMES:
                raise OptionError(f"tf has more than {MAX_FRAMES:,} frames")
            self._latest[child] = stamped, expiry_s
            if self._history is not None and expiry_s == np.inf:
                self._history.set_transform_static(stamped, self._node.get_name())
            elif self._history is not None:
                self._history.set_transform(stamped, self._node.get_name())


def _rotation_and_shift(transform: Any) -> tuple[Rotation, Floats]:
    return Rotation.from_quat(xyzw(transform.rotation)), np.array(xyz(transform.translation))
