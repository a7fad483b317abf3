"""What the commands print, and the status that they end with."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

from mfrl_planner.errors import MfrlError


class Status(IntEnum):
    """The exit status. With several inputs, the command exits with the highest."""

    DONE = 0
    NOT_ENOUGH_CHARGE = 1
    REFUSED = 2


def json_line(record: dict[str, Any]) -> str:
    """Return a record as one line of strict JSON."""
    return json.dumps(record, allow_nan=False, separators=(",", ":"))


def show(text: str) -> None:
    """Print a result on standard output, and flush it so that a pipe's reader gets it at once."""
    encoding = sys.stdout.encoding
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def tell(message: str, program: str = "mfrl") -> None:
    """Print a message that is not a result on standard error."""
    print(f"{program}: {printable(message)}", file=sys.stderr, flush=True)


def refuse(records: Sequence[dict[str, Any]], cause: str, as_json: bool) -> Status:
    """Print a refusal as each of `records` with an `error` key, or else once on standard error."""
    if as_json:
        for record in records:
            show(json_line(record | {"error": cause}))
    else:
        tell(cause)
    return Status.REFUSED


@contextmanager
def refusing(records: Sequence[dict[str, Any]], as_json: bool) -> Iterator[None]:
    """End the command with a refusal, printed as by `refuse`, if the block raises an error."""
    try:
        yield
    except Exception as error:
        sys.exit(refuse(records, cause_of(error), as_json))


def cause_of(error: Exception) -> str:
    """Return an error's message, marked as a fault of the program unless it is an `MfrlError`."""
    if isinstance(error, MfrlError):
        return str(error)
    return f"a fault in mfrl, not in the input: {type(error).__name__}: {error}"


def printable(text: str) -> str:
    """Escape control characters, with which a name in a file could overwrite the verdict."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
