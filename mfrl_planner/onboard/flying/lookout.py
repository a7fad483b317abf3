"""The watch on the charge: it keeps the forecast corrected, and says when to turn home."""

import math
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from mfrl_planner.onboard.flying.correction import Correction
from mfrl_planner.onboard.flying.goal import Code, Ending, ending_of
from mfrl_planner.onboard.flying.reserve import OUTLOOK_PERIOD_S, Reserve
from mfrl_planner.onboard.flying.senses import Senses
from mfrl_planner.onboard.flying.situation import Outlook, Situation
from mfrl_planner.onboard.gauge import Charge, Unknown
from mfrl_planner.onboard.odometry import Fix
from mfrl_planner.planning.way_home import Homeward
from mfrl_planner.vehicle.description import Vehicle

CORRECTION_PERIOD_S = 1.0


class Turn(NamedTuple):
    cause: Ending
    way: Homeward


class Lookout:
    def __init__(self, reserve: Reserve, worker: Executor, vehicle: Vehicle) -> None:
        self.correction = Correction.before_flight(vehicle, None)
        self.outlook: Outlook | None = None
        self.expected_power_w: float | None = None
        self._reserve, self._worker, self._vehicle = reserve, worker, vehicle
        self._asked: tuple[Situation, Future[Outlook | Homeward | None]] | None = None
        self._asked_s = self._corrected_s = -math.inf

    def look_again(self) -> None:
        """What was being worked out was for another course."""
        self._asked, self._asked_s = None, -math.inf

    def rest(self, forget: bool = False) -> None:
        """Between flights the load may change, so what was learned is then forgotten."""
        if forget:
            self.correction = Correction.before_flight(self._vehicle, self.correction.wind_mps)
        self.look_again()
        self.outlook = self.expected_power_w = None

    def watch(self, now: Situation, senses: Senses) -> Turn | None:
        """Why to turn home and which way, if it is time to."""
        try:
            self._correct(now, senses)
            return self._look(now, senses.ungauged)
        except Exception as error:  # a flight does not go on unwatched
            assert now.sortie is not None
            return Turn(ending_of(error, Code.NO_WAY_HOME), now.sortie.homeward)

    def _look(self, now: Situation, ungauged: bool) -> Turn | None:
        if self._asked is None and now.time_s - self._asked_s >= OUTLOOK_PERIOD_S:
            if isinstance(now.charge, Charge):
                self._ask(now, self._worker.submit(self._reserve.outlook, now))
            elif ungauged:
                self._ask(now, self._worker.submit(self._reserve.nearest_refuge, now))
        if self._asked is None or not self._asked[1].done():
            return None
        (then, future), self._asked = self._asked, None
        answer = future.result()
        if not isinstance(answer, Outlook):
            assert isinstance(then.charge, Unknown)
            self.outlook, reason = None, f"the charge is unknown: {then.charge.reason}"
            return Turn(Ending(Code.RETURNED_CHARGE_UNKNOWN, reason), answer) if answer else None
        self.outlook = answer
        if not answer.turn_to:
            return None
        reason = f"at a charge of {answer.ahead.soc_start:.0%}, the reserve is at stake"
        if answer.finish.shortfall == "voltage":
            reason = (
                f"at a charge of {answer.ahead.soc_start:.0%}, the pack may sag to "
                f"{answer.finish.lowest_voltage_v:.1f} V, under its cut-off; it may be cold or worn"
            )
        return Turn(Ending(Code.RETURNED_ON_RESERVE, reason), answer.turn_to)

    def _ask(self, now: Situation, future: Future[Outlook | Homeward | None]) -> None:
        self._asked, self._asked_s = (now, future), now.time_s

    def _correct(self, now: Situation, senses: Senses) -> None:
        if now.time_s - self._corrected_s < CORRECTION_PERIOD_S:
            return
        assert now.sortie is not None
        self._corrected_s, flight = now.time_s, (now.sortie.physics, now.course, now.time_s)
        reading = np.full(3, np.nan)
        if isinstance(senses.charge, Charge) and senses.charge.power_w is not None:
            reading[0] = senses.charge.power_w
        if isinstance(senses.fix, Fix) and any(senses.fix.lean):  # some sources give yaw alone
            reading[1:] = senses.fix.lean
        self.correction = self.correction.updated(*flight, CORRECTION_PERIOD_S, reading)
        self.expected_power_w = self.correction.power_w(*flight)
