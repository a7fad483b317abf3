"""A goal's progress: an event at each waypoint, and its payload commands on time."""

import heapq
import math

from mfrl_planner.autopilot.interface import AutopilotCommand, CommandKind
from mfrl_planner.executor.goals.goal import Goal
from mfrl_planner.executor.outbox import EventKind, Outbox
from mfrl_planner.mission.payload import PayloadCommand

# By MAV_CMD: for a command that starts something, the one that ends it and its parameters.
STOP_COMMANDS: dict[int, tuple[int, tuple[float, ...]]] = {
    206: (206, (0.0,)),  # DO_SET_CAM_TRIGG_DIST
    216: (216, (0.0,)),  # DO_SPRAYER
    2000: (2001, ()),  # IMAGE_START_CAPTURE
}


class GoalProgress:
    """Reports a goal's waypoints and sends its payload commands. The goal has `count` waypoints."""

    def __init__(self, goal: Goal, count: int, outbox: Outbox) -> None:
        self._goal, self._count, self._outbox = goal, count, outbox
        self._commands: dict[int, list[tuple[int, PayloadCommand]]] = {}
        for index, command in enumerate(goal.request.commands):
            self._commands.setdefault(command.waypoint, []).append((index, command))
        self._due: list[tuple[float, int, PayloadCommand]] = []
        self._running: dict[int, PayloadCommand] = {}
        self._suspended: list[PayloadCommand] = []
        outbox.waypoint = 0

    @property
    def has_commands_due(self) -> bool:
        """Whether any command is waiting for its time."""
        return bool(self._due)

    def update(self, passed: int, time_s: float) -> None:
        """Report new waypoints and send due commands. `passed` omits the skipped waypoints."""
        goal, request = self._goal, self._goal.request
        self._schedule(0, time_s)
        while self._suspended:
            self._send(self._suspended.pop())
        while goal.waypoints_passed < min(request.skipped + passed, self._count):
            row = goal.waypoints_passed - request.skipped
            self._outbox.waypoint = goal.waypoints_passed = goal.waypoints_passed + 1
            self._outbox.report(EventKind.WAYPOINT_REACHED, f"waypoint {goal.waypoints_passed}")
            hold_s = float(request.mission.hold_s[row]) if 0 <= row < len(request.mission) else 0.0
            self._schedule(goal.waypoints_passed, time_s + hold_s)
        while self._due and self._due[0][0] <= time_s:
            self._send(heapq.heappop(self._due)[2])

    def finish(self) -> None:
        """The goal has succeeded, so everything that is left is due."""
        self.update(self._count, math.inf)

    def suspend(self) -> None:
        """Stop a camera or a sprayer that is running. The next `update` starts it again."""
        while self._running:
            command = self._running.popitem()[1]
            self._suspended.append(command)
            self._outbox.commands.append(
                AutopilotCommand(CommandKind.PAYLOAD, *STOP_COMMANDS[command.mav_command])
            )

    def _schedule(self, waypoint: int, leaving_s: float) -> None:
        for index, command in self._commands.pop(waypoint, ()):
            heapq.heappush(self._due, (leaving_s + command.delay_s, index, command))

    def _send(self, command: PayloadCommand) -> None:
        number, parameters = command.mav_command, command.parameters
        self._outbox.commands.append(AutopilotCommand(CommandKind.PAYLOAD, number, parameters))
        self._outbox.report(EventKind.PAYLOAD_COMMAND_SENT, f"MAV_CMD {number}")
        for start, (stop, _) in STOP_COMMANDS.items():
            if number == stop:
                self._running.pop(start, None)
        # A capture runs on if it has an interval, and the others if their first parameter is set.
        switch = parameters[1:2] if number == 2000 else parameters[:1]
        if number in STOP_COMMANDS and any(value > 0 for value in switch):
            self._running[number] = command
