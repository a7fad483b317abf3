"""Writing a file so that a failure part-way leaves what was there before."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds.

    As with a plain write, a link is followed, permissions are kept and a read-only file is refused.
    """
    if path.exists() and not path.is_file():  # a rename would put a file in place of /dev/null
        raise OSError(errno.EINVAL, "it is a folder, pipe or device, and not a file", str(path))
    if path.exists() and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only", str(path))
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{os.getpid()}.{path.name}")  # writers go by its ending
    try:
        if target.exists():
            scratch.touch(0o600)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Through links too, and whether or not either exists yet."""
    try:
        return Path(one).samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def write_atomically(path: Path, text: str) -> None:
    """Write text as UTF-8 through `replacing`. Raises `OSError` if it cannot be written."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
