"""The planner's topics, for both ends of each."""

from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistWithCovarianceStamped, Vector3Stamped
from nav_msgs.msg import Odometry, Path
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import BatteryState, PointCloud2
from std_msgs.msg import Int64
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import MarkerArray

from mfrl_planner import msg

RELIABLE = QoSProfile(depth=10)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# On the wire. 20,000 waypoints take about 2 MB, and odometry 0.7 kB.
MAX_MISSION_BYTES, MAX_READING_BYTES = 4_000_000, 64_000
MAX_CLOUD_BYTES = 32_000_000


class Topic(NamedTuple):
    """A topic's message type, name and QoS, in the order that `create_publisher` takes them."""

    kind: type
    name: str
    qos: QoSProfile


WAYPOINTS = Topic(msg.Waypoints, "waypoints", RELIABLE)
WAYPOINT_PATH = Topic(Path, "waypoint_path", RELIABLE)
BATTERY_STATE = Topic(BatteryState, "battery_state", BEST_EFFORT)
WIND = Topic(Vector3Stamped, "wind", NEWEST)
WIND_ESTIMATE = Topic(TwistWithCovarianceStamped, "wind_estimate", NEWEST)
OBSTACLES = Topic(PointCloud2, "obstacles", BEST_EFFORT)
TRAJECTORY = Topic(msg.PolynomialTrajectory, "trajectory", LATCHED)
PREDICTED_SOC = Topic(msg.SocPrediction, "predicted_soc", LATCHED)
PATH = Topic(Path, "path", LATCHED)
ODOM = Topic(Odometry, "odom", NEWEST)
BATTERY_ESTIMATE = Topic(BatteryState, "battery_estimate", LATCHED)
MARKERS = Topic(MarkerArray, "markers", LATCHED)
DIAGNOSTICS = Topic(DiagnosticArray, "/diagnostics", RELIABLE)
SETPOINT = Topic(MultiDOFJointTrajectory, "setpoint", RELIABLE)
FLIGHT_PATH = Topic(Path, "flight_path", LATCHED)
FLIGHT_SOC = Topic(msg.SocPrediction, "flight_soc", LATCHED)
RATE_COMMAND = Topic(msg.RateCommand, "rate_command", RELIABLE)
FLIGHT_EVENTS = Topic(msg.FlightEvent, "flight_events", QoSProfile(depth=100))
AUTOPILOT_STATUS = Topic(msg.AutopilotStatus, "autopilot_status", NEWEST)
AUTOPILOT_CONFIGURATION = Topic(msg.AutopilotConfiguration, "autopilot_configuration", LATCHED)
AUTOPILOT_COMMAND = Topic(msg.AutopilotCommand, "autopilot_command", QoSProfile(depth=100))
GROUND_TRUTH = Topic(Odometry, "ground_truth", RELIABLE)
EXECUTOR_CLAIM = Topic(
    Int64, "executor/_claim", QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
)
RACE_SERVICE = "race"
FLY_ACTION = "fly_mission"
PLAN_SERVICE = "plan"
HOME_FRAME, WGS84_FRAME = "home", "wgs84"

OUTPUTS = (TRAJECTORY, PREDICTED_SOC, PATH, BATTERY_ESTIMATE, MARKERS)
