"""The nodes that run on the aircraft."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from launch import LaunchContext, LaunchDescription

RESPAWN_DELAY_S = 1.0


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("mfrl_planner"), "config", "onboard.yaml"])
    arguments = [
        DeclareLaunchArgument("vehicle", description="A preset's name, or a vehicle file"),
        DeclareLaunchArgument(
            "autopilot",
            default_value="",
            description="px4, ardupilot, ideal, a parameter file or a log",
        ),
        DeclareLaunchArgument(
            "connection",
            default_value="",
            description="Starts mavlink_bridge: /dev/ttyACM0,921600, udpin:HOST:PORT and so on",
        ),
        DeclareLaunchArgument("mavros", default_value="false", description="Starts mavros_bridge"),
        DeclareLaunchArgument("namespace", default_value="", description="For nodes and topics"),
        DeclareLaunchArgument("params_file", default_value=defaults, description="Node parameters"),
        DeclareLaunchArgument("use_sim_time", default_value="false", description="Follow /clock"),
        DeclareLaunchArgument("odom_topic", default_value="odom", description="Of odometry"),
        DeclareLaunchArgument(
            "battery_topic", default_value="battery_state", description="Of packs"
        ),
        DeclareLaunchArgument(
            "wind_estimate_topic", default_value="wind_estimate", description="As MAVROS gives it"
        ),
        DeclareLaunchArgument(
            "obstacles_topic", default_value="obstacles", description="Of clouds"
        ),
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    clock = {"use_sim_time": ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)}
    from_arguments = clock | {
        "vehicle": ParameterValue(LaunchConfiguration("vehicle"), value_type=str)
    }
    if context.launch_configurations["autopilot"]:  # otherwise the parameter file's stands
        from_arguments["autopilot"] = ParameterValue(
            LaunchConfiguration("autopilot"), value_type=str
        )
    nodes = {"planner": from_arguments, "executor": from_arguments}
    if context.launch_configurations["connection"]:
        connection = ParameterValue(LaunchConfiguration("connection"), value_type=str)
        nodes["mavlink_bridge"] = clock | {"connection": connection}
    if IfCondition(LaunchConfiguration("mavros")).evaluate(context):
        if "mavlink_bridge" in nodes:
            raise ValueError("give either connection or mavros:=true, and not both")
        nodes["mavros_bridge"] = clock
    return [
        Node(
            package="mfrl_planner",
            executable=name,
            name=name,
            namespace=LaunchConfiguration("namespace"),
            parameters=[LaunchConfiguration("params_file"), parameters],
            remappings=[
                ("odom", LaunchConfiguration("odom_topic")),
                ("battery_state", LaunchConfiguration("battery_topic")),
                ("wind_estimate", LaunchConfiguration("wind_estimate_topic")),
                ("obstacles", LaunchConfiguration("obstacles_topic")),
            ],
            output="screen",
            respawn=name != "planner",  # the others are needed to end a flight
            respawn_delay=RESPAWN_DELAY_S,
        )
        for name, parameters in nodes.items()
    ]
