"""numba's arithmetic for kernels that run as plain Python, under `NUMBA_DISABLE_JIT=1`.

Compiled code gives infinity or NaN where Python raises `ZeroDivisionError`, `OverflowError` or a
math domain error. numpy's scalars behave as compiled code does, so kernels compute with those.
"""

import math
from collections.abc import Callable
from functools import wraps
from types import SimpleNamespace
from typing import Any

import numpy as np

_UFUNCS = {name: getattr(np, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan")}
_NUMPY_MATH = SimpleNamespace(**vars(math) | _UFUNCS | {"asin": np.arcsin, "acos": np.arccos})


def use_numpy_math(function: Callable[..., Any]) -> None:
    """Replace `math` in the function's module by one that returns NaN or infinity on error."""
    if function.__globals__.get("math") is math:
        function.__globals__["math"] = _NUMPY_MATH


def interpreted_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a wrapper that passes numpy scalars in and Python scalars out, as numba does."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        named = {name: _converted(value, float, np.float64) for name, value in named.items()}
        with np.errstate(all="ignore"):
            result = function(*_converted(arguments, float, np.float64), **named)
        return _converted(result, np.number | np.bool_, lambda scalar: scalar.item())

    return call


def _converted(value: Any, kind: Any, convert: Callable[[Any], Any]) -> Any:
    """Apply `convert` to every scalar of this kind, also inside tuples and named tuples."""
    if isinstance(value, tuple):
        make = getattr(value, "_make", tuple)
        return make(_converted(item, kind, convert) for item in value)
    return convert(value) if isinstance(value, kind) else value
