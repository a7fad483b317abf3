"""Named numbers that reach a kernel as one pointer."""

from typing import Annotated, Any, Self, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats

Triple = Annotated[Floats, (3,)]
Table = Any  # an array of records; index it for one record, or name a field for a column


class Fields(np.void):  # type: ignore[misc]
    """One record. Unlike `np.record`, it costs nothing extra to hand to a kernel."""

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


class Record:
    """Subclasses declare fields as annotations: float, int, bool or `Annotated[Floats, shape]`.

    Values are numpy records, whose fields read as attributes in Python and in kernels alike.
    """

    dtype: np.dtype

    def __init_subclass__(cls, more_floats: tuple[str, ...] = ()) -> None:
        fields: list[Any] = [
            (name, np.float64, get_args(kind)[1]) if get_origin(kind) else (name, kind)
            for name, kind in cls.__annotations__.items()
        ]
        fields += [(name, float) for name in more_floats]
        cls.dtype = np.dtype((Fields, np.dtype(fields, align=True)))

    @classmethod
    def of(cls, **values: "ArrayLike | Record") -> Self:
        """Return one record, from a value for every field."""
        return np.array([tuple(values[name] for name in cls.__annotations__)], cls.dtype)[0]
