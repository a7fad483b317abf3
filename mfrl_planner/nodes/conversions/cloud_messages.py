"""The points of a `sensor_msgs/PointCloud2`, in any layout of its fields."""

import numpy as np
from sensor_msgs.msg import PointCloud2

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import OptionError

_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))  # by `datatype`


def points_from(message: PointCloud2) -> Floats:
    """Return rows of x, y, z, without those that stand for no return: NaN, infinite or all zero.

    Raises:
        OptionError: A coordinate has no field, or the sizes do not fit the data.
    """
    rows, columns, step = message.height, message.width, message.point_step
    if not rows * columns:
        if len(message.data):
            raise OptionError("the cloud has data, but its width or height is 0")
        return np.zeros((0, 3))
    row_step = message.row_step if rows > 1 else columns * step
    if row_step < columns * step or len(message.data) < (rows - 1) * row_step + columns * step:
        raise OptionError(
            f"the cloud's {len(message.data):,} bytes do not hold {rows} rows of {columns} points, "
            f"with a point_step of {step} and a row_step of {message.row_step}"
        )
    fields, axes = {field.name.lower(): field for field in message.fields}, []
    for name in "xyz":
        if (field := fields.get(name)) is None or field.datatype not in _TYPES:
            raise OptionError(f"the cloud has no field {name} of a known type")
        kind = np.dtype((">" if message.is_bigendian else "<") + _TYPES[field.datatype])
        if field.offset + kind.itemsize > step:
            raise OptionError(f"the cloud's field {name} ends after its point_step of {step}")
        axes.append(np.ndarray((rows, columns), kind, message.data, field.offset, (row_step, step)))
    with np.errstate(invalid="ignore"):  # a signalling NaN
        points_m = np.stack(axes, axis=-1, dtype=np.float64).reshape(-1, 3)
    return points_m[np.isfinite(points_m).all(axis=1) & points_m.any(axis=1)]
