"""`--export`: the file that each mission is exported to, and the text that reports it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mfrl_planner.autopilot.feed_forward import FeedForward
from mfrl_planner.cli.destinations import destinations, refuse_overwriting
from mfrl_planner.cli.flags import EXPORT_FORMATS, PlanningFlags, number_of
from mfrl_planner.cli.own_flight import flight_record
from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.split import split_answer
from mfrl_planner.cli.summary import charge_text, duration_text, energy_text, fact_lines
from mfrl_planner.errors import OptionError
from mfrl_planner.export import export_crazyswarm, export_json, export_mission, export_setpoints
from mfrl_planner.export.autopilot_file import AutopilotExport, check_options
from mfrl_planner.export.setpoints import USUAL_RATE_HZ, check_rate
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.planning.split import split_autopilot_flight

# The longer ending comes first.
_FORMAT_OF_ENDING = {
    ".setpoints.csv": "setpoints",
    ".csv": "crazyswarm",
    ".json": "json",
    ".plan": "plan",
    ".waypoints": "wpl",
    ".wpl": "wpl",
    ".txt": "wpl",
}
_CONTENTS = {
    "json": "the plan as JSON",
    "crazyswarm": "Crazyswarm polynomials",
    "setpoints": "sampled setpoints",
    "plan": "a QGroundControl plan with the best speeds",
    "wpl": "a QGC WPL file with the best speeds",
}


class Exporter:
    """Writes the exports of one command. Bad flags raise `MfrlError` before anything is written."""

    def __init__(self, name: str, flags: PlanningFlags, missions: Sequence[str]) -> None:
        if not Path(name).name or name.endswith("/") or Path(name).is_dir():
            raise OptionError(f"--export is {name!r}, but must name a file and not a folder")
        ending = next((end for end in _FORMAT_OF_ENDING if name.lower().endswith(end)), None)
        self._format = flags.export_format or _FORMAT_OF_ENDING.get(ending or "", "")
        if self._format not in EXPORT_FORMATS:
            raise OptionError(
                f"--export must end in one of {', '.join(_FORMAT_OF_ENDING)}, "
                f"or --export-format be one of {', '.join(EXPORT_FORMATS)}"
            )
        self._rate_hz, self._above_home = USUAL_RATE_HZ, flags.heights_above_home
        if flags.export_rate is not None:
            if self._format != "setpoints":
                raise OptionError("--export-rate is for setpoints, as in --export a.setpoints.csv")
            self._rate_hz = number_of(flags.export_rate, "--export-rate")
            check_rate(self._rate_hz)
        if self._format in ("plan", "wpl"):
            check_options(flags.options())
        self._paths = destinations("--export", name, ending or Path(name).suffix, missions)
        refuse_overwriting("--export", [*self._paths.values()], [*missions, *flags.files()])

    def export(self, mission: str, planner: Planner, plan: Plan) -> PlanOutput:
        """Write and describe the export of the file `mission`, or raise `ExportError`."""
        path, notes, details = self._paths[mission], [], PlanOutput({}, "")
        replaced = Path(path).exists()
        if self._format == "json":
            export_json(plan, path)
        elif self._format == "crazyswarm":
            notes = export_crazyswarm(plan.trajectory, path)
        elif self._format == "setpoints":
            feed_forward = FeedForward(planner.vehicle, plan.physics)
            export_setpoints(plan.trajectory, path, self._rate_hz, feed_forward)
        else:
            as_wpl = self._format == "wpl"
            export = export_mission(
                mission, path, planner.vehicle, plan.options, as_wpl, self._above_home
            )
            notes, details = export.notes, _forecast_output(planner, export)
        record = {"path": path, "format": self._format, "replaced": replaced, "notes": notes}
        verb = "Replaced" if replaced else "Wrote"
        lines = [f"{verb} {path}: {_CONTENTS[self._format]}.", details.text]
        lines += fact_lines([("Note", note) for note in notes])
        text = "\n".join(filter(None, lines))
        return PlanOutput({"export": record | details.record}, text, details.failed)


def _forecast_output(planner: Planner, export: AutopilotExport) -> PlanOutput:
    flight, own, speeds_mps = export.flight, export.own_flight, export.added_speeds_mps
    forecast = flight.forecast
    if forecast.enough_charge:
        verdict = f"Enough charge for {flight.firmware} to fly this file."
    else:
        verdict = (
            f"NOT ENOUGH CHARGE for {flight.firmware} to fly this file: "
            f"{export.mission.describe(forecast.shortfall_waypoint or 0)} is not safely reached."
        )
    speeds = "none added; the file's own are the best allowed"
    if speeds_mps:
        span = " to ".join(f"{mps:g}" for mps in sorted({min(speeds_mps), max(speeds_mps)}))
        speeds = f"{len(speeds_mps):,} added, at {span} m/s; {export.items:,} items in all"
    change = 100 * (forecast.energy_wh / own.forecast.energy_wh - 1)
    before = f"{energy_text(own.forecast.energy_wh)} at the file's own speeds"
    facts = [
        ("Charge", charge_text(forecast)),
        ("Energy", f"{energy_text(forecast.energy_wh)}, {change:+z.1f} % from {before}"),
        ("Duration", f"{duration_text(flight.duration_s)}, from {duration_text(own.duration_s)}"),
        ("Speeds", speeds),
    ]
    find = partial(split_autopilot_flight, planner.vehicle, export.mission, export.options, flight)
    split = split_answer(export.mission, find, "The file")
    record = {
        "firmware": flight.firmware,
        "added_speeds_mps": speeds_mps,
        "items": export.items,
        "flight": flight_record(flight),
        "own_flight": flight_record(own),
    }
    lines = [verdict, *fact_lines(facts), *filter(None, [split.text])]
    return PlanOutput(record | split.record, "\n".join(lines), not forecast.enough_charge)
