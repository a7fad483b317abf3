"""Reading the autopilot's parameters and fences, and noticing when they change."""

import math
import time
from collections.abc import Generator

from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.autopilot.interface import AutopilotConfiguration
from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.autopilot.link.fences import FENCE_PARAMETERS, enabled_fences, fence_settings
from mfrl_planner.autopilot.link.telemetry import Message
from mfrl_planner.autopilot.link.transactions import FenceDownload, ParameterTransaction
from mfrl_planner.autopilot.parameters import PARAMETERS
from mfrl_planner.errors import MissionError

WINDOW = 4  # reads that are open at once; ArduPilot queues only five answers
# ArduPilot does not announce a new fence, so everything is read again at these intervals.
GROUND_PERIOD_S, AIR_PERIOD_S, RETRY_S = 10.0, 30.0, 1.0
HOME_TOLERANCE_M = 0.5  # home follows the estimate's noise until take-off


class ConfigurationReader:
    """Reads the parameters and fences into `configuration`. `problem` says why a read failed."""

    def __init__(self, link: AutopilotLink) -> None:
        self.configuration: AutopilotConfiguration | None = None
        self.problem = ""
        self._link, self._state = link, link.state
        self._reading: Generator[None, None, None] | None = None
        self._values: dict[str, float] = {}
        self._last_heard: dict[str, float] = {}  # as in the message, whatever the type
        self._asked: set[str] = set()
        self._absent: set[str] = set()
        self._stale, self._read_s = True, -math.inf
        self._watched: object = None
        self._content: object = None
        self._home_m = (math.inf, math.inf)
        self._fence_id, self._id = 0, time.time_ns() // 1000
        link.listeners.append(self._receive)

    def restart(self, forget: bool = False) -> None:
        """Drop a reading that the link interrupted. After a reboot, `forget` the last one too."""
        self._reading, self._stale = None, True
        if forget:
            self.configuration, self._content, self._absent = None, None, set()

    def poll(self, now_s: float) -> None:
        """Start or continue a reading if one is due. Call it while the autopilot is connected."""
        state = self._state
        watched = state.armed, state.origin, state.fence_enabled, self._fence_id, not state.home_m
        self._stale |= watched != self._watched
        self._watched = watched
        period_s = RETRY_S if self._stale else GROUND_PERIOD_S if state.landed else AIR_PERIOD_S
        if self._reading is None and now_s > self._read_s + period_s:
            self._reading, self._stale = self._read(), False
        if self._reading is not None and next(self._reading, True):
            self._reading, self._read_s = None, now_s

    def _receive(self, message: Message, _: float) -> None:
        """Both firmwares announce a changed parameter, and PX4 a changed fence."""
        kind = message.get_type()
        if kind == "PARAM_VALUE" and message.param_id in self._asked:
            name, value = message.param_id, message.param_value
            self._stale |= value != self._last_heard.get(name, value)
            self._last_heard[name] = value
        elif kind == "MISSION_CURRENT":
            self._fence_id = getattr(message, "fence_id", 0)

    def _read(self) -> Generator[None, None, None]:
        firmware = str(self._state.firmware)
        names = [*PARAMETERS[firmware], *FENCE_PARAMETERS[firmware]]
        values = yield from self._read_parameters([n for n in names if n not in self._absent])
        if values is None:
            return self._fail("the autopilot does not answer for its parameters")
        self._values, items = values, []
        if (settings := fence_settings(self._state, values)).uses_items:
            download = self._link.begin(FenceDownload(self._link.target))
            while not download.done:
                yield
            if download.error:
                return self._fail(f"the autopilot's fence cannot be read: {download.error}")
            self._link.send(download.receipt)
            items = download.items
        try:
            fences = enabled_fences(self._state, settings, items)
        except MissionError as error:
            self.configuration = self._content = None  # the last one may allow too much
            return self._fail(f"the autopilot's fence cannot be used: {error}")
        home_m = self._state.home_m
        if settings.home_radius_m > 0 and home_m:
            moved = math.dist(home_m[:2], self._home_m) > HOME_TOLERANCE_M
            self._home_m = home_m[:2] if moved else self._home_m
        shapes = [(item.command, item.param1, item.x, item.y) for item in items]
        content = values, settings, shapes, self._state.origin if items else None, self._home_m
        self.problem = ""
        if content != self._content:
            self._content, self._id = content, self._id + 1
            shaping = {n: v for n, v in values.items() if n not in FENCE_PARAMETERS[firmware]}
            ceiling_m = settings.ceiling_m if settings.ceiling_m > 0 else None
            self.configuration = AutopilotConfiguration(
                self._id, firmware, shaping, fences, ceiling_m
            )
        return None

    def _read_parameters(self, names: list[str]) -> Generator[None, None, dict[str, float] | None]:
        """Each under whichever of its names the firmware has. None if the answers are too few.

        A firmware does not answer for a name that it lacks.
        """
        values: dict[str, float] = {}
        unanswered: set[str] = set()
        waiting = list(names)
        reads: dict[str, dict[str, ParameterTransaction]] = {}
        while waiting or reads:
            while waiting and len(reads) < WINDOW:
                name = waiting.pop()
                spellings = [name, *(new for new, (old, _) in RENAMED.items() if old == name)]
                known = [one for one in spellings if one in self._values and self.configuration]
                self._asked.update(spellings)
                reads[name] = {one: self._link.parameter(one) for one in known or spellings}
            yield
            for name, group in list(reads.items()):
                found = {n: read.value for n, read in group.items() if read.done and not read.error}
                if found or all(read.done for read in group.values()):
                    for read in reads.pop(name).values():
                        read.cancel()
                    values |= {n: float(f"{value:.6g}") for n, value in list(found.items())[:1]}
                    unanswered |= set() if found else {name}
        if len(unanswered) > len(names) / 2 or (unanswered and self.configuration):
            return None
        self._absent |= unanswered
        return values

    def _fail(self, problem: str) -> None:
        self.problem, self._stale = problem, True
