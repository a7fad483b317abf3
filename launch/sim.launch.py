"""The onboard nodes, flying a simulated aircraft."""

import os

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchContext, LaunchDescription
from mfrl_planner.simulation.scenario import Scenario

DEFAULTS = Scenario(vehicle="reference", simulator="gazebo").model_dump(exclude={"publish_clock"})
DISCOVERY = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("mfrl_planner"), "config", "onboard.yaml"])
    arguments = [
        DeclareLaunchArgument("namespace", default_value="", description="For nodes and topics"),
        DeclareLaunchArgument("params_file", default_value=defaults, description="Node parameters"),
    ]
    for name, default in DEFAULTS.items():
        text, meaning = (
            "" if default is None else str(default),
            Scenario.model_fields[name].description,
        )
        arguments.append(DeclareLaunchArgument(name, default_value=text, description=meaning))
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in DEFAULTS}
    truth = {name: yaml.safe_load(text) for name, text in given.items() if text}
    names = {"vehicle": given["vehicle"], "frame_id": given["frame_id"]}
    onboard = [LaunchConfiguration("params_file"), names | {"use_sim_time": True}]
    # No simulated setpoint may reach a real aircraft, through MAVROS or over the network.
    own_parameters = {
        "planner": onboard,
        "executor": [*onboard, {"mavros_setpoint_topic": ""}],
        "simulator": [truth | names | {"publish_clock": True}],
    }
    by_profile = os.environ.get(DISCOVERY) == "SYSTEM_DEFAULT"  # the user's own DDS settings
    return [
        Node(
            package="mfrl_planner",
            executable=name,
            name=name,
            namespace=LaunchConfiguration("namespace"),
            parameters=parameters,
            additional_env={} if by_profile else {DISCOVERY: "LOCALHOST"},
            output="screen",
        )
        for name, parameters in own_parameters.items()
    ]
