"""Reading hand-written YAML into a checked description, with errors that name the line."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mfrl_planner.errors import MfrlError

MAX_FILE_BYTES = 200_000
MAX_VALUES = 10_000
MAX_FAULTS_NAMED = 8
_NULLS = ("null", "Null", "NULL", "~")
_NUMBER_HINT = "must be a plain number, with a decimal point and no unit"
_LAYOUT_HINT = (
    "; on this line and the one above, check the indentation (do not mix tabs and spaces), "
    "put a space after the key's colon, and quote text that holds a colon"
)
_PLAIN_WORDS = {
    "extra_forbidden": "unknown key",
    "missing": "missing",
    "float_parsing": _NUMBER_HINT,
    "float_type": _NUMBER_HINT,
    "model_type": "must be a mapping of keys to values",
    "tuple_type": "must be a list",
}

Place = tuple[str | int, ...]  # keys and indices, from the top of the file
Content = TypeVar("Content", bound=BaseModel)


@dataclass(frozen=True)
class YamlFormat(Generic[Content]):
    """One kind of file, with the presets that ship for it."""

    noun: str
    model: type[Content]
    version: int
    error: type[MfrlError]
    presets: Path

    def preset_names(self) -> list[str]:
        """Return the names of the shipped files, sorted."""
        return sorted(path.stem for path in self.presets.glob("*.yaml"))

    def load(self, name_or_path: str | Path) -> Content:
        """Load a preset or a file. Raises `self.error`, naming the line, if it is invalid."""
        if isinstance(name_or_path, str) and name_or_path.lower() in self.preset_names():
            return _preset(self, name_or_path.lower())
        return self.read(Path(name_or_path))

    def read(self, path: Path, amend: Callable[[dict[str, Any]], Any] = dict) -> Content:
        """Load a file, passing its unvalidated keys and text values through `amend` first."""
        lines: dict[Place, int] = {}
        content = _parse(self, path, lines)
        if not isinstance(content, dict):
            raise self.error(
                f"{path}: not a {self.noun} file; it must be a YAML mapping of sections"
            )
        version = content.get("format_version")
        if isinstance(version, str) and version.isdecimal() and len(version) < 10:
            content["format_version"] = int(version)
            if int(version) > self.version:
                raise self.error(f"{path}: format_version {version} needs a newer mfrl_planner")
        try:
            return self.model.model_validate(amend(content))
        except ValidationError as error:
            faults = error.errors(include_input=False)
            # A list with a bad item is also reported as too short.
            holders = {fault["loc"][:end] for fault in faults for end in range(len(fault["loc"]))}
            causes = [_cause(fault, lines) for fault in faults if fault["loc"] not in holders]
            raise self.error(f"{path}: " + "; ".join(causes[:MAX_FAULTS_NAMED])) from None


@cache
def _preset(kind: YamlFormat[Content], name: str) -> Content:
    return kind.read(kind.presets / f"{name}.yaml")


def _cause(fault: ErrorDetails, lines: dict[Place, int]) -> str:
    place = fault["loc"]
    line = lines.get(place) or lines.get(place[:-1])  # a missing key has only its section's
    words = _PLAIN_WORDS.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return (f"line {line}: " if line else "") + f"{'.'.join(map(str, place))}: {words}"


def _parse(kind: YamlFormat[Content], path: Path, lines: dict[Place, int]) -> object:
    try:
        if not path.is_file():
            raise kind.error(
                f"{kind.noun} {str(path)!r} is neither a file nor a preset "
                f"({', '.join(kind.preset_names())})"
            )
        if path.stat().st_size > MAX_FILE_BYTES:
            raise kind.error(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        # Editors insert tabs and web pages no-break spaces, but YAML parts values by spaces only.
        spaced = re.sub(rb"\t|\xc2\xa0", b" ", path.read_bytes())
        root = yaml.compose(spaced, yaml.BaseLoader)
        if root is None:
            raise kind.error(f"{path}: it is empty")
        return _content(root, (), lines)
    except RecursionError:
        raise kind.error(f"{path}: nested too deeply to be a {kind.noun} file") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        hint = _LAYOUT_HINT if "block" in cause or "mapping values" in cause else ""
        raise kind.error(f"{path}: {line}{cause}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise kind.error(f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise kind.error(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from None


def _content(node: yaml.Node, place: Place, lines: dict[Place, int]) -> object:
    """Lists, dictionaries and text, noting the line of each value in `lines`.

    Numbers are left to the description's types. YAML's own rules read 010 as 8, 1:30 as 90, and a
    forgotten value as `null`, which lifts a limit.
    """
    if len(lines) > MAX_VALUES:
        raise _fault(node, f"more than {MAX_VALUES:,} values once aliases are expanded")
    if isinstance(node, yaml.ScalarNode):
        return None if node.style is None and node.value in _NULLS else node.value

    def child(name: str | int, start: yaml.Node, value: yaml.Node) -> object:
        if (*place, name) in lines:  # letting the last win would hide an edit to the first
            raise _fault(start, f"{name} is given twice")
        lines[*place, name] = start.start_mark.line + 1
        return _content(value, (*place, name), lines)

    if isinstance(node, yaml.SequenceNode):
        return [child(index, item, item) for index, item in enumerate(node.value)]
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
            raise _fault(key, "keys must be plain names")
    return {key.value: child(key.value, key, value) for key, value in node.value}


def _fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
