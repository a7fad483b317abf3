"""Only nodes/rclpy_internals.py may depend on what rclpy keeps private."""

import ast
from pathlib import Path

from mfrl_planner import nodes

FOLDER = Path(nodes.__file__).parent
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
STANDARD_LIBRARY = {"_asdict", "_fields", "_replace", "_exit"}
UNDOCUMENTED = {"take_message", "take_data", "impl", "implementation_singleton"}


def private_uses(path):
    """The private names that a module uses, unless on `self` and defined by the module itself."""
    parts = list(ast.walk(ast.parse(path.read_text())))
    attributes = [part for part in parts if isinstance(part, ast.Attribute)]
    names = {part.name for part in parts if isinstance(part, FUNCTIONS)}
    own = names | {part.attr for part in attributes if isinstance(part.ctx, ast.Store)}
    foreign = {
        part.attr
        for part in attributes
        if ast.unparse(part.value) != "self" or part.attr not in own
    }
    for part in parts:
        if isinstance(part, ast.ImportFrom) and part.module.startswith("rclpy"):
            foreign |= {*part.module.split("."), *(alias.name for alias in part.names)}
    private = {name for name in foreign if name.startswith("_") and not name.endswith("__")}
    return (private - STANDARD_LIBRARY) | ((names | foreign) & UNDOCUMENTED)


def test_only_one_module_uses_rclpys_internals():
    uses = {str(path.relative_to(FOLDER)): private_uses(path) for path in FOLDER.rglob("*.py")}
    assert uses.pop("rclpy_internals.py") >= {"_goal_handles", "_state_machine", "take_data"}
    assert {name: used for name, used in uses.items() if used} == {}
