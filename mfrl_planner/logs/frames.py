"""Converting vectors and attitudes to the east-north-up world and the forward-left-up body."""

import numpy as np

from mfrl_planner.arrays import Floats


def enu_from_ned(vectors: Floats) -> Floats:
    """Convert rows of north, east, down to rows of east, north, up."""
    return vectors[:, [1, 0, 2]] * [1.0, 1.0, -1.0]


def attitude_from_ned_frd(wxyz: Floats) -> Floats:
    """Convert NED-from-FRD quaternions (w, x, y, z) to ENU-from-FLU ones (x, y, z, w)."""
    w, x, y, z = wxyz.T
    return np.column_stack([x + y, x - y, w - z, w + z]) * np.sqrt(0.5)


def attitude_from_ned_angles(roll_pitch_yaw: Floats) -> Floats:
    """Convert an autopilot's Z-Y-X Euler angles (rad) to ENU-from-FLU quaternions (x, y, z, w)."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(roll_pitch_yaw.T / 2), np.sin(roll_pitch_yaw.T / 2)
    w, x = cr * cp * cy + sr * sp * sy, sr * cp * cy - cr * sp * sy
    y, z = cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy
    return attitude_from_ned_frd(np.column_stack([w, x, y, z]))


def world_from_body(attitude_xyzw: Floats, vectors: Floats) -> Floats:
    """Rotate body vectors into the world frame. A NaN attitude gives NaN, where scipy raises."""
    unit = attitude_xyzw / np.linalg.norm(attitude_xyzw, axis=1, keepdims=True)
    twice = 2 * np.cross(unit[:, :3], vectors)
    return vectors + unit[:, 3:] * twice + np.cross(unit[:, :3], twice)


def without_sign_flips(attitude_xyzw: Floats) -> Floats:
    """Return the same attitudes with continuous signs (q equals -q), ready to interpolate."""
    flips = np.einsum("ij,ij->i", attitude_xyzw[1:], attitude_xyzw[:-1]) < 0
    return attitude_xyzw * np.append(1.0, np.where(flips, -1.0, 1.0).cumprod())[:, None]
