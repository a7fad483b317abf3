"""Decorators for compiled code, with a cache that survives edits and read-only installations."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

from mfrl_planner.compiled.interpreted import interpreted_kernel, use_numpy_math

Function = TypeVar("Function", bound=Callable[..., Any])

# NaN and infinity keep their meaning: the checker depends on it.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "arcp", "nsz"}}
_NUMBA: Any = numba  # its stubs leave out the settings used here
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from mfrl_planner\.([\w.]+) import", re.MULTILINE)
# A file that imports modules by discovery names them in such a comment, as a glob pattern.
_DISCOVERED = re.compile(r"^# kernel-sources: (\S+)$", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code between runs."""
    if _NUMBA.config.DISABLE_JIT:
        return cast(Function, interpreted_kernel(inner(function)))
    folder = _cache_folder(Path(function.__code__.co_filename))
    # numba reads this setting once, as it wraps the function.
    shared_setting, _NUMBA.config.CACHE_DIR = _NUMBA.config.CACHE_DIR, folder
    try:
        wrap = _NUMBA.njit(cache=bool(folder), nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
        return cast(Function, wrap(function))
    finally:
        _NUMBA.config.CACHE_DIR = shared_setting


def inner(function: Function) -> Function:
    """Mark a function that kernels call. It is compiled and cached as part of each."""
    if _NUMBA.config.DISABLE_JIT:
        use_numpy_math(function)
        return function
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Like `inner`, for the small functions of a hot loop."""
    if _NUMBA.config.DISABLE_JIT:
        return inner(function)
    # Compiled apart for each constant argument, so that loops of that length are unrolled.
    options: Any = _OPTIONS | {"forceinline": True}
    overload(function, options, strict=False, prefer_literal=True)(lambda *arguments: function)
    return function


def expanded(function: Function) -> Function:
    """Like `inlined`, but pasted into its caller before compiling, so nesting is cheap."""
    return cast(Function, _NUMBA.njit(inline="always")(function))


def compiled_as(intrinsic: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that replaces a function by a numba intrinsic, unless the JIT is off."""
    return lambda function: function if _NUMBA.config.DISABLE_JIT else intrinsic


@cache
def _cache_folder(source: Path) -> str:
    """Return the cache folder for this file's kernels, or "" where none can be written.

    numba notices an edit only in a kernel's own file, so the name is a digest of every file that
    the kernel could call into.
    """
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(_NUMBA.config.CACHE_DIR or home, "mfrl_planner", _digest(source))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return ""
    return str(folder) if os.access(folder, os.W_OK) else ""


@cache
def _digest(source: Path) -> str:
    """Hash a file and its imports, following them further only through files with kernels.

    An imported file without kernels is hashed too, because kernels freeze its constants.
    """
    text = _text(source)
    imported = [_PACKAGE / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(text)]
    imported += [
        path for glob in _DISCOVERED.findall(text) for path in sorted(source.parent.glob(glob))
    ]
    parts = [_digest(path) if _holds_compiled_code(path) else _text(path) for path in imported]
    return hashlib.sha256("".join([text, *parts]).encode()).hexdigest()[:16]


def _holds_compiled_code(source: Path) -> bool:
    return source.parent.name == "compiled" or "mfrl_planner.compiled" in _text(source)


@cache
def _text(source: Path) -> str:
    return source.read_text(encoding="utf-8") if source.is_file() else ""
