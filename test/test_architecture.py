"""Imports run one way, and what flies needs neither the training libraries nor ROS."""

import ast
from collections.abc import Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# From the bottom up. A part may import its own layer and those below.
LAYERS = (
    ("arrays", "errors", "files"),
    ("compiled",),
    ("vehicle", "battery", "mission"),
    ("trajectory",),
    ("constraints", "autopilot"),
    ("planning", "shaping", "simulation", "logs", "racing", "autopilot_override"),
    ("onboard", "export"),
    ("executor",),
    ("__init__",),  # the public names
    ("nodes", "cli", "msg", "srv", "action"),
    ("mfrl_training",),
)
LAYER_OF = {part: height for height, parts in enumerate(LAYERS) for part in parts}
OFFLINE_LIBRARIES = {"torch", "gpytorch", "onnx", "tensorboard", "dask", "distributed"}
ROS_INTERFACES = ("mfrl_planner.msg", "mfrl_planner.srv", "mfrl_planner.action")


def part_of(module: str) -> str:
    package, name, *_ = [*module.split("."), "__init__"]
    return name if package == "mfrl_planner" else package


def imports_of(source: Path) -> Iterator[str]:
    """Those inside functions too."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            for alias in node.names:
                is_part = module == "mfrl_planner" and alias.name in LAYER_OF
                yield f"{module}.{alias.name}" if is_part else module


IMPORTS = {
    ".".join(source.relative_to(package.parent).with_suffix("").parts): set(imports_of(source))
    for package in (ROOT / "mfrl_planner", ROOT / "training/mfrl_training")
    for source in package.rglob("*.py")
}
EDGES = sorted((module, imported) for module in IMPORTS for imported in IMPORTS[module])


def test_every_part_has_a_layer() -> None:
    assert "mfrl_planner.planning.planner" in IMPORTS
    assert {part_of(module) for module in IMPORTS} <= LAYER_OF.keys()


def test_imports_are_absolute() -> None:
    """The layers, and the cache of compiled code, follow no others."""
    assert [edge for edge in EDGES if edge[1].startswith(".")] == []


def test_no_import_goes_up() -> None:
    upward = [
        (module, imported)
        for module, imported in EDGES
        if imported.startswith("mfrl_") and LAYER_OF[part_of(imported)] > LAYER_OF[part_of(module)]
    ]
    assert upward == []


@pytest.mark.parametrize("library", sorted(OFFLINE_LIBRARIES))
def test_only_training_imports(library: str) -> None:
    users = {part_of(module) for module, imported in EDGES if part_of(imported) == library}
    assert users <= {"mfrl_training"}


def test_only_the_nodes_import_ros() -> None:
    users = {
        part_of(module)
        for module, imported in EDGES
        if imported.startswith(("rclpy", "mfrl_planner.nodes", *ROS_INTERFACES))
        or part_of(imported).endswith(("_msgs", "_interfaces"))
    }
    assert users <= {"nodes"}
