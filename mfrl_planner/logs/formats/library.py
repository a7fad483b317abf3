"""Calling another project's parser on a file that may be corrupt."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from mfrl_planner.errors import LogError, quoted


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Silence a parser's output, and turn its exceptions into a `LogError` that names `kind`."""
    try:
        with redirect_stdout(io.StringIO()):
            yield
    except (LogError, PermissionError):
        raise
    except Exception as error:
        detail = quoted(str(error) or type(error).__name__)
        raise LogError(f"it is truncated or corrupt, or is not {kind}: {detail}") from error
