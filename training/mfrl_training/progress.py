"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")
LINE_EVERY_S = 30.0


def with_progress(items: Iterable[Item], name: str, total: int) -> Iterator[Item]:
    """Yield `items`, showing under `name` how many of `total` are done."""
    if total == 0:
        return
    if sys.stderr.isatty():
        yield from track(items, name, total, console=Console(stderr=True))
        return
    began = told = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if done == total or now - told > LINE_EVERY_S:
            told = now
            print(f"{name}: {done} of {total} in {now - began:.0f} s", file=sys.stderr, flush=True)
