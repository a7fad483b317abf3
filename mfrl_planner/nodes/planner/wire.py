"""A trajectory as the bytes that go on the wire.

Filling and converting a hundred segment objects costs half as much as planning them. So ROS
serialises a message with the first segment alone, and the others are spliced in as one array.
In CDR, a field is aligned to its own size, counted from the end of a four-byte preamble.
"""

import numpy as np
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from mfrl_planner.nodes.conversions.to_messages import trajectory_message
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.plan_manager import PlanResponse
from mfrl_planner.trajectory.polynomial import AXES, TERMS

PREAMBLE = 4
WORD = 4  # bytes; the unit of every offset below
AXIS_WORDS = 2 + 2 * TERMS  # an array's length, padding, and its doubles


def trajectory_bytes(answer: PlanResponse, header: Header) -> bytes:
    durations_ns, coefficients, _ = answer.pieces
    first = serialize_message(trajectory_message(answer, header, max_segments=1))
    header_words = 3 + len(header.frame_id.encode()) // WORD + 1  # stamp, length, text and a zero
    words = np.frombuffer(first, np.uint32, header_words, PREAMBLE)

    # Header, num_coeffs, two words of duration and the length of x; then x, on an even word.
    x_at = _even(header_words + 4)
    rows = np.full((len(durations_ns) - 1, x_at - 2 + AXES * AXIS_WORDS), TERMS, np.uint32)
    rows[:, :header_words] = words
    rows[:, header_words + 1], rows[:, header_words + 2] = np.divmod(durations_ns[1:], NS_PER_S)
    for axis in range(AXES):
        at = x_at + axis * AXIS_WORDS
        rows[:, at : at + 2 * TERMS] = coefficients[1:, axis].view(np.uint32)

    count_at = PREAMBLE + WORD * header_words
    end_at = PREAMBLE + WORD * (_even(2 * header_words + 5) - 2 + AXES * AXIS_WORDS)
    count = np.uint32(len(durations_ns)).tobytes()
    parts = first[:count_at], count, first[count_at + WORD : end_at], rows.tobytes(), first[end_at:]
    return b"".join(parts)


def _even(words: int) -> int:
    return words + words % 2
