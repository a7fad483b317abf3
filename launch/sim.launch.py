"""The onboard nodes, flying a simulated aircraft."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchContext, LaunchDescription
from mfrl_planner.errors import MfrlError
from mfrl_planner.onboard.scenario import (
    DEFAULT_FIRMWARE_VEHICLE,
    DEFAULT_VEHICLE,
    Scenario,
)
from mfrl_planner.simulation.firmware.runner.program import matching_autopilot
from mfrl_planner.vehicle import load_vehicle

DEFAULTS = Scenario.model_construct(simulator="gazebo").model_dump(exclude={"publish_clock"})
VEHICLE_HELP = f"A preset or a file; {DEFAULT_VEHICLE}, or {DEFAULT_FIRMWARE_VEHICLE} with firmware"
DISCOVERY = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("mfrl_planner"), "config", "onboard.yaml"])
    arguments = [
        DeclareLaunchArgument("namespace", default_value="", description="For nodes and topics"),
        DeclareLaunchArgument("params_file", default_value=defaults, description="Node parameters"),
        DeclareLaunchArgument("respawn", default_value="false", description="Restart the executor"),
    ]
    for name, default in DEFAULTS.items():
        text, meaning = (
            "" if default is None else str(default),
            VEHICLE_HELP if name == "vehicle" else Scenario.model_fields[name].description,
        )
        arguments.append(DeclareLaunchArgument(name, default_value=text, description=meaning))
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in DEFAULTS}
    firmware = given.pop("firmware")
    vehicle = given.pop("vehicle") or (DEFAULT_FIRMWARE_VEHICLE if firmware else DEFAULT_VEHICLE)
    autopilot = given.pop("autopilot") or _autopilot_in(
        context.launch_configurations["params_file"]
    )
    if firmware and not autopilot:
        with suppress(MfrlError):  # the nodes report a bad vehicle
            autopilot = matching_autopilot(load_vehicle(vehicle), firmware)
    truth = {name: yaml.safe_load(text) for name, text in given.items() if text}
    names = {"vehicle": vehicle, "autopilot": autopilot, "frame_id": given["frame_id"]}
    onboard = [LaunchConfiguration("params_file"), names | {"use_sim_time": True}]
    # No simulated setpoint may reach a real aircraft, through MAVROS or over the network.
    own_parameters = {
        "planner": onboard,
        "executor": [*onboard, {"mavros_setpoint_topic": ""}],
        "simulator": [truth | names | {"firmware": firmware, "publish_clock": True}],
    }
    if port := truth.get("mavlink_port"):
        # The simulator gives the true pack, which ArduPilot cannot be told of.
        bridge = {"connection": f"udpout:127.0.0.1:{port}", "publish_battery": False}
        common = {"frame_id": given["frame_id"], "use_sim_time": True}
        own_parameters["mavlink_bridge"] = [LaunchConfiguration("params_file"), bridge | common]
    by_profile = os.environ.get(DISCOVERY) == "SYSTEM_DEFAULT"  # the user's own DDS settings
    # On SIGTERM, `ros2 launch` exits without stopping its nodes, so the kernel has to.
    prefix = "setpriv --pdeathsig TERM" if shutil.which("setpriv") else None
    return [
        Node(
            package="mfrl_planner",
            executable=name,
            name=name,
            namespace=LaunchConfiguration("namespace"),
            parameters=parameters,
            additional_env={} if by_profile else {DISCOVERY: "LOCALHOST"},
            output="screen",
            prefix=prefix,
            exec_name=name,  # the label in the log, which would otherwise be the prefix
            on_exit=Shutdown() if name == "simulator" else None,
            respawn=name == "executor"
            and IfCondition(LaunchConfiguration("respawn")).evaluate(context),
        )
        for name, parameters in own_parameters.items()
    ]


def _autopilot_in(params_file: str) -> str:
    """The one that the file gives all nodes, which the simulator must then fly too."""
    nodes = yaml.safe_load(Path(params_file).read_text()) or {}
    return str(nodes.get("/**", {}).get("ros__parameters", {}).get("autopilot", ""))
