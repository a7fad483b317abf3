"""The racer node: the neural controller, run from odometry. See docs/racing.md."""

from geometry_msgs.msg import Vector3
from rclpy.node import Node
from std_srvs.srv import SetBool

from mfrl_planner.errors import MfrlError
from mfrl_planner.msg import RateCommand
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.clock import header_now, now_s, steady_timer
from mfrl_planner.nodes.conversions.motion_messages import BODY_FRAME
from mfrl_planner.nodes.diagnostics import publish_diagnostics
from mfrl_planner.nodes.faults import exiting_on_error
from mfrl_planner.nodes.parameters import declare_settings, read_settings
from mfrl_planner.nodes.process import freeze_heap
from mfrl_planner.nodes.rclpy_internals import parameter_override_names
from mfrl_planner.nodes.sensors import BatteryListener, OdometryListener
from mfrl_planner.onboard.health import Health, HealthLevel, battery_health, odometry_health
from mfrl_planner.onboard.race_driver import RaceDriver, RaceSettings
from mfrl_planner.onboard.settings import refuse_misspelt

WATCH_PERIOD_S = 0.1


class RacerNode(Node):
    """The `racer` node. It exits with status 2 if a parameter is wrong."""

    def __init__(self) -> None:
        super().__init__("racer")
        declare_settings(self, RaceSettings, read_only=True)
        with exiting_on_error(self):
            refuse_misspelt(parameter_override_names(self), RaceSettings)
            settings = read_settings(self, RaceSettings)
            self._driver = RaceDriver(settings)
        self._last_reported = self._driver.health
        self._commands = self.create_publisher(*topics.RATE_COMMAND)
        self._battery, self._odometry = BatteryListener(self), OdometryListener(self, self._steer)
        self._battery.configure(self._driver.vehicle.battery, settings)
        self._odometry.configure(settings)
        freeze_heap()
        steady_timer(self, WATCH_PERIOD_S, self._watch)
        publish_diagnostics(self, self._diagnose)
        self.create_service(SetBool, topics.RACE_SERVICE, self._on_race)
        self.get_logger().info(f"ready to race {settings.track} in frame {settings.frame_id}")

    def _steer(self) -> None:
        if command := self._driver.step(self._odometry.latest(), now_s(self)):
            x, y, z = command.rates_rad_per_s
            message = RateCommand(header=header_now(self, BODY_FRAME))
            message.thrust_mps2 = command.thrust_mps2
            message.rates_rad_per_s = Vector3(x=x, y=y, z=z)
            self._commands.publish(message)

    def _watch(self) -> None:
        self._battery.charge()  # takes in the readings that wait
        self._driver.watch(self._odometry.latest(), now_s(self))
        if (health := self._driver.health) is not self._last_reported:
            self._last_reported = health
            if health.level is HealthLevel.OK:
                self.get_logger().info(health.summary)
            else:
                self.get_logger().error(f"the race is over: {health.summary}")

    def _on_race(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        try:
            if request.data:
                self._driver.start(self._odometry.latest(), self._battery.charge())
            else:
                self._driver.stop("stopped on request", HealthLevel.OK)
        except MfrlError as error:
            response.success, response.message = False, str(error)
        else:
            response.success, response.message = True, self._driver.health.summary
        return response

    def _diagnose(self) -> dict[str, Health]:
        return {
            "race": self._driver.health,
            "battery": battery_health(self._battery.charge(), self._driver.vehicle.battery),
            "odometry": odometry_health(self._odometry.latest()),
        }
