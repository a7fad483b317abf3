"""Running a fit from log files to a vehicle file, a summary and a report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mfrl_planner.cli.destinations import refuse_overwriting
from mfrl_planner.cli.fit import battery_summary, vehicle_summary
from mfrl_planner.cli.fit.autopilot_summary import (
    autopilot_fit_text,
    autopilot_record,
    autopilot_report,
)
from mfrl_planner.cli.fit.battery_page import battery_page
from mfrl_planner.cli.fit.vehicle_page import fit_page
from mfrl_planner.cli.output import Status, json_line, show, tell
from mfrl_planner.cli.report.page import Bullets, Page, Section, Tile, write_page
from mfrl_planner.errors import LogError, OptionError
from mfrl_planner.files import same_file
from mfrl_planner.identification.autopilot.fit import fit_autopilot
from mfrl_planner.identification.battery.fit import (
    identify_battery,
    read_battery_logs,
    with_predictions,
)
from mfrl_planner.identification.editing import changed, fitted_to
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.held_out import compare_with_base
from mfrl_planner.identification.vehicle.logged_flight import read_flights
from mfrl_planner.identification.vehicle.power import MASS
from mfrl_planner.vehicle import Vehicle, load_vehicle
from mfrl_planner.vehicle.saving import save_vehicle


def run_vehicle_fit(
    paths: Sequence[str],
    base: str,
    mass_kg: float | None,
    out: Path,
    report: Path | None,
    as_json: bool = False,
) -> Status:
    """Fit the vehicle `base` to the logs, write `out` and `report`, and return the exit status.

    Raises `MfrlError` for a bad option, if no log can be used, or if the fit is worse than `base`.
    """
    outputs = _Outputs(out, report or out.with_suffix(".fit.html"), paths, base)
    vehicle = original = load_vehicle(base)
    if mass_kg is not None:
        if not 0.001 <= mass_kg <= 1000:
            raise OptionError(f"--mass is {mass_kg:g}, but must be in kg, from 0.001 to 1000")
        vehicle = changed(vehicle, {MASS: mass_kg}, "given for the fit")
    logs, refusals = read_flights(paths)
    _require_logs(len(logs), refusals)
    fit = fit_vehicle(vehicle, logs, mass_is_known=mass_kg is not None)
    refusals += fit.messages.left_out
    comparison = compare_with_base(original, fit.energies)
    if comparison and comparison.fit_is_worse:
        left_out = [f"left out {cause}" for cause in refusals]
        raise LogError("\n".join([*left_out, vehicle_summary.worse_text(comparison, base)]))
    summary = f"From {vehicle.name}, {fitted_to(len(logs) - len(fit.messages.left_out))}."
    autopilot = fit_autopilot(fit.vehicle, fit.powered or logs)
    record = vehicle_summary.fit_record(fit, comparison) if as_json else None
    record = record and record | {"autopilot": autopilot_record(autopilot)}
    update = {"name": out.stem, "summary": summary, "autopilot": autopilot.section}
    page = fit_page(fit, out.stem, autopilot_report(autopilot))
    text = f"{vehicle_summary.summary_text(fit)}\n\n{autopilot_fit_text(autopilot)}"
    return outputs.write(fit.vehicle.model_copy(update=update), page, text, refusals, record)


def run_battery_fit(
    paths: Sequence[str], base: str, cells: int | None, out: Path, report: Path | None
) -> Status:
    """Do as `run_vehicle_fit` does, for the battery alone. `cells` is the count in series."""
    outputs = _Outputs(out, report or out.with_suffix(".battery.html"), paths, base)
    vehicle = load_vehicle(base)
    logs, refusals = read_battery_logs(paths, vehicle.battery)
    _require_logs(len(logs), refusals)
    fit = with_predictions(identify_battery(vehicle, logs, cells))
    battery_summary.refuse_if_worse(fit)
    page = battery_page(fit, out.stem)
    return outputs.write(fit.vehicle, page, battery_summary.summary_text(fit), refusals)


class _Outputs:
    """The output paths, checked before the fit. Only `out` may replace an input: the base."""

    def __init__(self, out: Path, report: Path, logs: Sequence[str], base: str) -> None:
        refuse_overwriting("--out", [str(out)], logs)
        refuse_overwriting("--report", [str(report)], [*logs, base])
        if report.resolve() == out.resolve() or same_file(str(report), str(out)):
            raise OptionError("--report and --out name the same file")
        self._out, self._report = out, report

    def write(
        self,
        vehicle: Vehicle,
        page: Page,
        summary: str,
        refusals: Sequence[str],
        record: dict[str, Any] | None = None,
    ) -> Status:
        """Write both files, print the summary or else `record`, and return the exit status."""
        save_vehicle(vehicle, self._out, overwrite=True)
        write_page(_with_left_out(page, refusals), self._report)
        if record is None:
            show(f"{summary}\n\nWrote {self._out} and {self._report}")
        else:
            files = {"vehicle": str(self._out), "report": str(self._report)}
            show(json_line(files | record | {"left_out": list(refusals)}))
        for cause in refusals:
            tell(f"left out {cause}")
        return Status.REFUSED if refusals else Status.DONE


def _with_left_out(page: Page, refusals: Sequence[str]) -> Page:
    """Add the logs that were left out to a report. With any, its verdict is at best a caution."""
    tiles = [*page.verdict.tiles, Tile("Logs left out", str(len(refusals)))]
    tone = "caution" if refusals and page.verdict.tone == "good" else page.verdict.tone
    sections = [*page.sections, *[Section("Left out", [Bullets(refusals)])] * bool(refusals)]
    return replace(page, verdict=replace(page.verdict, tone=tone, tiles=tiles), sections=sections)


def _require_logs(usable: int, refusals: Sequence[str]) -> None:
    if not usable:
        raise LogError("\n".join([*refusals, "no log can be used, so nothing was written"]))
