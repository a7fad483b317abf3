"""Reading the logs for a fit, leaving out unusable logs and duplicates."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from mfrl_planner.errors import LogError
from mfrl_planner.logs import FlightLog, read_log

Prepared = TypeVar("Prepared")


def read_distinct(
    paths: Sequence[str], prepare: Callable[[FlightLog], tuple[Hashable, Prepared]], duplicate: str
) -> tuple[list[Prepared], list[str]]:
    """Read each log once. A duplicate would leak into the held-out logs of cross-validation.

    Args:
        paths: The log files.
        prepare: Returns a log's fingerprint and what the fit keeps of it, or raises `LogError`.
        duplicate: The words between the names of a duplicate and its original.

    Returns:
        The prepared logs, and a message for each log that was left out.
    """
    logs: dict[Hashable, tuple[str, Prepared]] = {}
    refusals = []
    for path in paths:
        try:
            log = read_log(path)
            fingerprint, prepared = prepare(log)
            if fingerprint in logs:
                raise LogError(f"{path}: {duplicate} {logs[fingerprint][0]}")
            logs[fingerprint] = log.name, prepared
        except LogError as error:
            refusals.append(str(error))
    return [prepared for _, prepared in logs.values()], refusals
