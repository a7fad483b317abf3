"""`--export`: the file that each mission is exported to, and the text that reports it."""

from collections.abc import Sequence
from pathlib import Path

from mfrl_planner.autopilot.feed_forward import FeedForward
from mfrl_planner.cli.destinations import destinations, refuse_overwriting
from mfrl_planner.cli.flags import EXPORT_FORMATS, PlanningFlags, number_of
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.cli.savings import export_saving
from mfrl_planner.cli.split import split_record
from mfrl_planner.cli.verdict import Exported
from mfrl_planner.errors import OptionError
from mfrl_planner.export import export_crazyswarm, export_json, export_mission, export_setpoints
from mfrl_planner.export.autopilot_file import AutopilotExport, check_options
from mfrl_planner.export.setpoints import USUAL_RATE_HZ, check_rate
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner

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
        self.writes_mission = self._format in ("plan", "wpl")
        if self.writes_mission:
            check_options(flags.options())
        self._paths = destinations("--export", name, ending or Path(name).suffix, missions)
        refuse_overwriting("--export", [*self._paths.values()], [*missions, *flags.files()])

    def export(self, mission: str, planner: Planner, plan: Plan) -> Exported:
        """Write and describe the export of the file `mission`, or raise `ExportError`."""
        path, notes, written = self._paths[mission], [], None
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
            written = export_mission(
                mission, path, planner.vehicle, plan.options, as_wpl, self._above_home
            )
            notes = written.notes
        record = {"path": path, "format": self._format, "replaced": replaced, "notes": notes}
        summary = f"{'Replaced' if replaced else 'Wrote'} {path}: {_CONTENTS[self._format]}."
        facts = [("Note", note) for note in notes]
        if written is None:
            return Exported(summary, facts, record, None)
        flight = ForecastFlight("export", written.flight, written.mission, written.options)
        own = ForecastFlight("own_flight", written.own_flight, plan.mission, written.options)
        record |= {
            "firmware": written.flight.firmware,
            "added_speeds_mps": written.added_speeds_mps,
            "added_waypoints": written.added_waypoints,
            "items": written.items,
            "flight": flight.record(),
            "own_flight": own.record(),
            "split": split_record(planner, flight),
        }
        saving = export_saving(flight, own, plan.options)
        facts = [("Speeds", _speeds_text(written)), ("Saving", saving), *facts]
        return Exported(summary, facts, record, flight)


def _speeds_text(export: AutopilotExport) -> str:
    if not (speeds_mps := export.added_speeds_mps):
        return "none added; the file's own are the best allowed"
    span = " to ".join(f"{mps:g}" for mps in sorted({min(speeds_mps), max(speeds_mps)}))
    return f"{len(speeds_mps):,} added, at {span} m/s; {export.items:,} items in all"
