"""The files that a flag such as `--export` writes, for one mission or several."""

from collections.abc import Sequence
from pathlib import Path

from mfrl_planner.errors import OptionError
from mfrl_planner.files import same_file


def destinations(flag: str, name: str, ending: str, missions: Sequence[str]) -> dict[str, str]:
    """Map each mission to its output file: `name`, or with several, NAME-MISSION and `ending`.

    Raises:
        OptionError: Two missions would be written to the same file.
    """
    stem = name[: len(name) - len(ending)]
    paths = {
        mission: f"{stem}-{Path(mission).stem}{name[len(stem) :]}" if missions[1:] else name
        for mission in missions
    }
    writers: dict[str, str] = {}
    for mission, path in paths.items():
        if (other := writers.setdefault(path.casefold(), mission)) != mission:
            raise OptionError(
                f"{flag} would write both {other} and {mission} to {path}; give them one at a time"
            )
    return paths


def refuse_overwriting(flag: str, paths: Sequence[str], inputs: Sequence[str]) -> None:
    """Raise `OptionError` if one of the output `paths` of `flag` is one of the inputs."""
    for path in paths:
        if Path(path).exists() and any(same_file(path, given) for given in inputs):
            raise OptionError(f"{flag} would overwrite the input {path}; choose another name")
