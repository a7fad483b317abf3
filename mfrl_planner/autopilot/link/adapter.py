"""The autopilot interface over MAVLink. See docs/autopilot_bridges.md."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.interface import (
    AutopilotCommand,
    AutopilotConfiguration,
    AutopilotStatus,
    CommandKind,
)
from mfrl_planner.autopilot.link.configuration import ConfigurationReader
from mfrl_planner.autopilot.link.connection import AutopilotLink, Transport
from mfrl_planner.autopilot.link.measurements import Measurements
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.autopilot.link.payload import PayloadQueue
from mfrl_planner.autopilot.link.sequencer import CommandSequencer
from mfrl_planner.autopilot.link.settings import LinkSettings
from mfrl_planner.autopilot.link.streams import StreamRequests
from mfrl_planner.autopilot.link.telemetry import Message
from mfrl_planner.autopilot.link.watchdog import STREAM_TIMEOUT_S, StreamWatchdog
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.mission import MAX_COORDINATE_M

STALE_S = 3.0  # for a message that comes at least once a second
TAKEOVER_GUARD_S = 0.5  # a command this soon after a pilot's switch was sent before it was known


class MavlinkAutopilot:
    """An `AutopilotInterface` for PX4 or ArduPilot. Call `poll` at 10 Hz, and 50 Hz while armed.

    `measurements` has the newest odometry, battery and wind. With `self_arming`, which is only
    for simulators, `TAKE_OFF` also arms.
    """

    def __init__(
        self, transport: Transport, settings: LinkSettings | None = None, self_arming: bool = False
    ) -> None:
        self._settings = settings = settings or LinkSettings.model_validate({})
        address = settings.source_system, settings.source_component
        self._link = link = AutopilotLink(transport, address, target_system=settings.target_system)
        self._state, self._self_arming = link.state, self_arming
        self.measurements = Measurements(link.state, settings.battery_id)
        link.listeners += [self.measurements.receive, self._receive]
        self._streams = StreamRequests(link, settings.odom_rate_hz)
        self._reader = ConfigurationReader(link)
        self._sequencer = CommandSequencer(link, lambda: self.measurements.odometry, self._report)
        self._payload = PayloadQueue(link, self._report)
        self._watchdog = StreamWatchdog(settings.watchdog_grace_s, settings.watchdog_min_soc)

        self._now_s, self._message, self._connected = 0.0, "", False
        self._heard_s = self._heard_since_s = self._takeover_s = self._asked_s = -math.inf
        self._custom_mode, self._reboots = -1, 0
        self._commanded = False  # the mode is one that was asked for here
        self._in_control = False  # it is in offboard mode, and has flown on our setpoints
        self._watchdog_acted = False
        self._outside_soc = -math.inf, math.nan

    def status(self) -> AutopilotStatus:
        """The state as of the last `poll`."""
        state, configuration = self._state, self._reader.configuration
        mode = state.mode
        if self._sequencer.request is CommandKind.TAKE_OFF:
            mode = FlightMode.TAKEOFF
        elif mode is FlightMode.OFFBOARD and state.landed and not self._in_control:
            mode = FlightMode.HOLD  # it follows no setpoint until it has taken off
        elif mode is FlightMode.TAKEOFF:
            mode = FlightMode.OTHER  # PX4's own take-off mode, which only a pilot chooses
        alarmed = (state.critical or state.fence_breached) and not self._commanded
        return AutopilotStatus(
            connected=self._connected,
            firmware=state.firmware or "",
            uptime_s=self.measurements.uptime_s,
            armed=state.armed,
            self_arming=self._self_arming,
            mode=mode,
            failsafe=state.armed and (alarmed or (self._watchdog_acted and not self._in_control)),
            landed=state.landed,
            home_m=state.home_m,
            origin=state.origin,
            reset_count=self.measurements.reset_count,
            configuration_id=configuration.id if configuration else 0,
            ready=configuration is not None,
            message=(configuration is None and self._reader.problem) or self._message,
        )

    def configuration(self) -> AutopilotConfiguration | None:
        """None until the parameters and fences have been read."""
        return self._reader.configuration

    def command(self, command: AutopilotCommand) -> None:
        """Begin to carry out a command. A refusal shows in the status's message."""
        request = command.request
        if not self._connected:
            self._report(f"{request.name} refused: the autopilot is not connected")
        elif request is CommandKind.PAYLOAD:
            self._payload.add(command.mav_command, command.parameters)
        elif self._now_s < self._takeover_s + TAKEOVER_GUARD_S:
            self._report(f"{request.name} refused: a pilot or a failsafe has just changed the mode")
        else:
            self._message, self._watchdog_acted, self._asked_s = "", False, self._now_s
            if request is CommandKind.TAKE_OFF and self._self_arming and not self._state.armed:
                self._sequencer.start(CommandKind.ARM)
            self._sequencer.start(request)

    def send_setpoint(self, setpoint: Floats) -> None:
        """Rows of position, velocity and acceleration, each x, y, z, yaw in the estimator's ENU.

        It is passed on only in offboard mode, or while that is being entered in the air.
        """
        if not (np.abs(setpoint) <= MAX_COORDINATE_M).all():
            raise OptionError(f"its values must be finite numbers within {MAX_COORDINATE_M:g}")
        self._watchdog.feed(self._now_s)
        state, request = self._state, self._sequencer.request
        if not (self._connected and state.armed) or request is CommandKind.TAKE_OFF:
            return
        self._in_control |= state.mode is FlightMode.OFFBOARD and not state.landed
        if self._in_control or request is CommandKind.OFFBOARD:
            self._link.send_setpoint(setpoint)

    def report_charge(self, soc: float) -> None:
        """Give the watchdog a state of charge that goes before the autopilot's own."""
        self._outside_soc = self._now_s, soc

    def poll(self, now_s: float) -> None:
        """Read what has arrived, and send what is due. Time must not go back."""
        self._now_s, state = now_s, self._state
        self._link.poll(now_s)
        heard = now_s - self._heard_s < self._settings.link_timeout_s
        # The mode and the landed state must both be newer than the last silence.
        oldest_s = min(state.heartbeat_time_s, state.landed_time_s)
        connected = heard and oldest_s >= max(self._heard_since_s, now_s - STALE_S)
        rebooted = self._reboots != self.measurements.reboots
        if rebooted:
            self._reboots, state.origin, state.home_m = self.measurements.reboots, None, None
        if rebooted or (self._connected and not connected):
            self._interrupt(rebooted)
        self._connected = connected
        if now_s - state.heartbeat_time_s < STALE_S:
            clock_flows = now_s - self.measurements.clock_heard_s < STALE_S
            self._streams.poll(now_s, flowing=connected and clock_flows)
        if connected:
            self._reader.poll(now_s)
            self._payload.poll()
            taking_off = self._sequencer.request is CommandKind.TAKE_OFF
            self._sequencer.poll(now_s)
            self._in_control |= taking_off and not state.landed
            self._in_control &= state.armed and state.mode is FlightMode.OFFBOARD
            self._watch()

    def _receive(self, message: Message, now_s: float) -> None:
        state, kind = self._state, message.get_type()
        if now_s - self._heard_s >= self._settings.link_timeout_s:
            self._heard_since_s = now_s
        self._heard_s = now_s
        if kind == "STATUSTEXT" and state.warnings and state.warnings[-1][0] == now_s:
            self._report(state.warnings[-1][1].strip())
        if kind != "HEARTBEAT" or state.custom_mode == self._custom_mode:
            return
        self._custom_mode, offboard = state.custom_mode, state.mode is FlightMode.OFFBOARD
        self._commanded = state.mode is self._sequencer.asked_mode
        self._in_control = self._commanded and offboard and not state.landed
        if not self._commanded:
            self._sequencer.cancel()
            self._payload.cancel()
            self._watchdog_acted = False
            self._takeover_s = now_s if state.armed and self._connected else -math.inf

    def _interrupt(self, rebooted: bool) -> None:
        """Nothing that starts a flight may happen late, when the link returns."""
        if rebooted or self._sequencer.request not in (CommandKind.LAND, CommandKind.RETURN):
            self._in_control |= self._sequencer.request is CommandKind.TAKE_OFF
            self._sequencer.cancel()
        self._payload.cancel()
        self._watchdog.release()
        self._reader.restart(forget=rebooted)
        self._streams.restart()

    def _watch(self) -> None:
        """Take over from a stream that has stopped."""
        now_s, watchdog, sequencer = self._now_s, self._watchdog, self._sequencer
        taking_off, odometry = sequencer.request is CommandKind.TAKE_OFF, self.measurements.odometry
        if not ((self._in_control or taking_off) and watchdog.timed_out(now_s)):
            watchdog.release()
            return
        if taking_off or self._state.landed or odometry is None:
            settled_s = max(self._asked_s, self._heard_since_s) + 2 * STREAM_TIMEOUT_S
            if now_s > settled_s and sequencer.request in (None, CommandKind.TAKE_OFF):
                self._give_up(CommandKind.LAND)
            return
        if not watchdog.holding:
            self._report("the setpoints have stopped; holding position")
        self._link.send_setpoint(watchdog.hold(now_s, odometry, self.measurements.reset_count))
        if watchdog.expired(now_s, self._soc()) and sequencer.request is None:
            self._give_up(CommandKind.RETURN)

    def _give_up(self, request: CommandKind) -> None:
        self._report(f"the setpoints have stopped; commanding {request.name}")
        self._watchdog_acted = True
        self._sequencer.start(request, CommandKind.LAND if request is CommandKind.RETURN else None)

    def _soc(self) -> float:
        battery = self.measurements.battery
        readings = [self._outside_soc, *([(battery.time_s, battery.soc)] if battery else [])]
        return next((soc for time_s, soc in readings if self._now_s - time_s < STALE_S), math.nan)

    def _report(self, text: str) -> None:
        self._message = text
