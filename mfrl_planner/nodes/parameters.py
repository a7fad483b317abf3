"""A settings model as a node's ROS parameters."""

from pydantic import BaseModel
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from mfrl_planner.errors import OptionError
from mfrl_planner.nodes.rclpy_internals import parameter_override_names
from mfrl_planner.onboard.settings import Model, PlannerSettings, checked, checked_settings


def declare_settings(
    node: Node,
    model: type[BaseModel] = PlannerSettings,
    read_only: bool = False,
    shared: bool = False,
) -> None:
    """Declare a parameter for each field of `model`, and warn of any other that was given.

    With `shared`, the planner's parameters cause no warning, since one file may serve all nodes.
    """
    for name, field in model.model_fields.items():
        # With a fixed type, `corridor_m:=3` would end the process because it is an integer.
        descriptor = ParameterDescriptor(
            description=field.description,
            additional_constraints="Read once, as the node is set up" if field.frozen else "",
            dynamic_typing=True,
            read_only=read_only,
        )
        node.declare_parameter(name, field.default, descriptor)
    # ROS silently ignores a misspelt name, so the limit that it was meant to set would be lost.
    for name in parameter_override_names(node):
        if not (node.has_parameter(name) or (shared and name in PlannerSettings.model_fields)):
            node.get_logger().warning(f"{name} is no parameter of this node, and is ignored")


def read_settings(node: Node, model: type[Model]) -> Model:
    """Return the node's parameters as that model. Raises `OptionError` for a bad value."""
    return checked(model, {name: node.get_parameter(name).value for name in model.model_fields})


def read_planner_settings(node: Node) -> PlannerSettings:
    """Return the planner's parameters, checked as planning options too. Raises `OptionError`."""
    return checked_settings(dict(read_settings(node, PlannerSettings)))


def validate_changes(
    changes: list[Parameter], in_use: PlannerSettings | None
) -> SetParametersResult:
    """Accept or refuse new parameter values. `in_use` is None while the node is unconfigured.

    Only the new values are checked, so that several bad ones can be corrected one by one.
    """
    values = {
        change.name: change.value
        for change in changes
        if change.name in PlannerSettings.model_fields
    }
    try:
        checked_settings(values)
    except OptionError as error:
        return SetParametersResult(successful=False, reason=str(error))
    for name, value in values.items():
        if in_use and PlannerSettings.model_fields[name].frozen and value != getattr(in_use, name):
            reason = f"{name} is read in configure: deactivate and clean up the node first"
            return SetParametersResult(successful=False, reason=reason)
    return SetParametersResult(successful=True)
