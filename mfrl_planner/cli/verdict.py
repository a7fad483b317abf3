"""The one verdict on a mission, which the terminal, the page, the JSON and the status all give."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from mfrl_planner.cli.flights import ForecastFlight, planned_flight
from mfrl_planner.cli.formatting import (
    distance_text,
    duration_text,
    energy_interval_text,
    energy_text,
)
from mfrl_planner.cli.output import Status
from mfrl_planner.cli.split import SplitRecord
from mfrl_planner.mission.ground import is_above_ground
from mfrl_planner.mission.mavlink.feasibility import UPLOAD_AN_EXPORT
from mfrl_planner.mission.mavlink.heights import CHECK_THE_HEIGHTS
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan

_SHORTFALLS = {
    "reserve": "the charge may fall to the reserve",
    "voltage": "the voltage under load may fall to the cut-off",
}
_VERDICT_KEYS = ("enough_charge", "shortfall", "shortfall_time_s", "shortfall_waypoint")
_FLAG_OF_PLAN_OPTION = {
    "speed_mps": "--speed",
    "climb_mps": "--climb",
    "descent_mps": "--descent",
    "corridor_m": "--corridor",
    "deadline_s": "--deadline",
    "fastest": "--fastest",
    "unconstrained": "--unconstrained",
}


class Simulated(NamedTuple):
    """A flight in closed loop."""

    failure: str | None  # its cause and time, in words
    facts: list[tuple[str, str]]
    record: dict[str, Any]
    expected: ForecastFlight

    @property
    def summary(self) -> str:
        """How the flight ended, in a sentence."""
        end = "reached the last waypoint" if self.record["completed"] else "ended early"
        return f"The simulated flight {end}."


class Exported(NamedTuple):
    """A file that `--export` wrote."""

    summary: str
    facts: list[tuple[str, str]]
    record: dict[str, Any]
    flight: ForecastFlight | None  # the autopilot's, or None if the file holds the trajectory


def judged_flight(
    planned: ForecastFlight,
    own: ForecastFlight | None,
    exported: Exported | None,
    simulated: Simulated | None,
) -> ForecastFlight:
    """Return the flight that the user will get. `own` is None if a computer on board flies.

    The command may also export or simulate another flight. If only that one runs short of charge,
    it is judged, so that no success is reported for it.
    """
    if own is None:
        return planned
    used = [exported.flight if exported and exported.flight else own]
    if exported and not exported.flight:
        used.append(planned)
    if simulated:
        used.append(simulated.expected)
    return next((flight for flight in used if not flight.forecast.enough_charge), used[0])


@dataclass(frozen=True)
class Assessment:
    """All that a command found for one mission. `split` is that of the `judged` flight."""

    plan: Plan
    judged: ForecastFlight
    own: ForecastFlight | None = None
    split: SplitRecord | None = None
    exported: Exported | None = None
    simulated: Simulated | None = None

    @property
    def flights(self) -> list[ForecastFlight]:
        """Every flight that was forecast, with the judged one first."""
        every = (self.exported and self.exported.flight, self.own, planned_flight(self.plan))
        return [self.judged, *(each for each in every if each and each.kind != self.judged.kind)]

    @property
    def status(self) -> Status:
        """The exit status for this mission."""
        is_good = self.judged.forecast.enough_charge and not self._failure
        return Status.DONE if is_good else Status.NOT_ENOUGH_CHARGE

    @property
    def caution(self) -> str | None:
        """What to check even if the charge is enough."""
        if self._height_notes:
            return "check the heights"
        if self._export_notes:
            return "upload an export of it"
        if self.judged.is_plan and self.plan.options.unconstrained:
            return "the plan is unconstrained"
        return None

    @property
    def headline(self) -> str:
        """The verdict and its flight in a few words, with no full stop."""
        source = self.judged.source
        if isinstance(source, Plan):
            subject = " for the planned trajectory" if self.plan.mission.orders else ""
        else:
            file = "the export" if self.judged.kind == "export" else "this file"
            subject = f" for {source.firmware} to fly {file}"
        if self._failure:
            return "The simulated flight failed"
        if not self.judged.forecast.enough_charge:
            return f"Not enough charge{subject}"
        return f"Enough charge{subject}" + (f", but {self.caution}" if self.caution else "")

    @property
    def reason(self) -> str:
        """Why the headline holds, as a clause."""
        if not self.judged.forecast.enough_charge:
            return self._failure or _shortfall_text(self.judged)
        return self._failure or "the flight ends above the reserve and stays above the cut-off"

    @property
    def remarks(self) -> list[str]:
        """Sentences that belong with the verdict."""
        remarks, orders = self._height_notes + self._export_notes, self.plan.mission.orders
        if self._failure and not self.judged.forecast.enough_charge:
            remarks.append(f"Not enough charge: {_shortfall_text(self.judged)}.")
        if self.exported and self.judged.kind == "export":
            remarks.append(f"This is about {self.exported.record['path']}, and not the original.")
        if orders and orders.rejection and self.judged.kind != "own_flight":
            remarks.append(f"As for the original: {orders.rejection.rstrip('.')}.")
        if flags := self._unheeded_flags():
            remarks.append(
                f"The autopilot knows nothing of {', '.join(flags)}; --onboard judges the plan."
            )
        return remarks

    def record(self) -> dict[str, Any]:
        """Return the JSON object: the plan's figures, with the judged flight's verdict."""
        judged = self.judged.record()
        record = self.plan.to_dict() | {key: judged[key] for key in _VERDICT_KEYS}
        named = {"flight": self.judged.kind, "headline": self.headline, "status": int(self.status)}
        record |= {"verdict": named | judged, "split": self.split}
        if self.own or self.plan.mission.orders:
            record["own_flight"] = self.own and self.own.record()
            record["planned_flight"] = planned_flight(self.plan).record()
        if self.exported:
            record["export"] = self.exported.record
        return record | (self.simulated.record if self.simulated else {})

    @property
    def _failure(self) -> str | None:
        return self.simulated.failure if self.simulated else None

    @property
    def _height_notes(self) -> list[str]:
        return [note for note in self.plan.mission.notes if note.startswith(CHECK_THE_HEIGHTS)]

    @property
    def _export_notes(self) -> list[str]:
        notes = self.plan.mission.notes if self.judged.kind == "own_flight" else ()
        return [note for note in notes if note.startswith(UPLOAD_AN_EXPORT)]

    def _unheeded_flags(self) -> list[str]:
        """The flags that shape the plan, but not the judged flight."""
        if self.judged.is_plan:
            return []
        is_uploaded = self.simulated is not None and self.simulated.expected is self.judged
        heeds_speed = self.judged.kind == "export" or is_uploaded
        return [
            flag
            for name, flag in _FLAG_OF_PLAN_OPTION.items()
            if getattr(self.plan.options, name) != getattr(Options, name)
            and not (heeds_speed and name == "speed_mps")
        ]


def _shortfall_text(flight: ForecastFlight) -> str:
    forecast = flight.forecast
    cause = _SHORTFALLS[str(forecast.shortfall)]
    waypoint = flight.mission.describe(forecast.shortfall_waypoint or 0)
    return (
        f"{cause} by {waypoint}, {duration_text(forecast.shortfall_time_s or 0.0)} into the flight"
    )


def unplanned_text(own: ForecastFlight) -> str:
    """Give the autopilot's forecast for a mission that the planner refuses."""
    forecast = own.forecast
    end = "the charge lasts" if forecast.enough_charge else _shortfall_text(own)
    return (
        f"Flown by {own.flown_by}, the file takes {energy_text(forecast.energy_wh)} (90 % interval "
        f"{energy_interval_text(forecast)}), and {end}; that forecast checks no fence or corridor"
    )


def not_counted(plan: Plan) -> list[str]:
    """Return warnings if the mission starts or ends in the air, without a take-off or landing."""
    warnings = []
    first_m, last_m = plan.waypoints_m[0], plan.waypoints_m[-1]
    orders = plan.mission.orders
    first_up_m, last_up_m = first_m[2], last_m[2]
    if environment := plan.options.environment_with_limits:
        ends_m = plan.waypoints_m[[0, -1]]
        heights_m = ends_m[:, 2] - environment.ground_m(ends_m)
        first_up_m, last_up_m = heights_m * ~plan.mission.on_ground[[0, -1]]
    if is_above_ground(first_up_m):
        warnings.append(f"It starts {distance_text(first_up_m)} up: no take-off is counted.")
    if is_above_ground(last_up_m) and not (orders and orders.lands[-1]):
        away = distance_text(math.dist(first_m[:2], last_m[:2]))
        warnings.append(
            f"It ends {distance_text(last_up_m)} up and {away} from the start: "
            "no return or landing is counted."
        )
    return warnings
