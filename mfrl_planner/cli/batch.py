"""Planning each mission of a command line, so that one refusal does not stop the others."""

import gc
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from mfrl_planner.autopilot.parameters import stated_firmware
from mfrl_planner.cli.flags import PlanningFlags, SimulationFlags
from mfrl_planner.cli.flights import (
    ForecastFlight,
    is_ground_station_file,
    own_flight,
    planned_flight,
)
from mfrl_planner.cli.output import Status, cause_of, json_line, refuse, refusing, show, tell
from mfrl_planner.cli.split import split_record
from mfrl_planner.cli.summary import summary_text
from mfrl_planner.cli.verdict import Assessment, Simulated, judged_flight, unplanned_text
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.compiled.clock import excluding_load_time
from mfrl_planner.errors import ClearanceError, InfeasibleError, MissionError, OptionError
from mfrl_planner.mission import Mission, read_mission
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.vehicle import Vehicle

if TYPE_CHECKING:
    from mfrl_planner.cli.export import Exporter
    from mfrl_planner.cli.maps import Maps
    from mfrl_planner.cli.report.reports import Reports

Simulate = Callable[[str, Vehicle, Plan, ForecastFlight], Simulated]
_PLANS_ANYWAY = "--onboard plans it anyway, for a computer on board"


def answer_each(
    paths: Sequence[str],
    flags: PlanningFlags,
    as_json: bool,
    simulate: Simulate | None = None,
    check_own_flags: Callable[[Vehicle], None] = lambda _: None,
) -> Status:
    """Plan each mission file, print its verdict, and return the exit status.

    `check_own_flags` may raise to refuse the whole command. Any exception, even from a bug, is
    reported as a refusal, because Python's own exit status of 1 would mean "planned".
    """
    with announcing_compilation():
        with refusing([{"mission": path} for path in paths], as_json):
            options, vehicle = flags.options(), flags.checked_vehicle()
            check_own_flags(vehicle)
            maps, height_m = _maps(flags), flags.height_m()
            exporter, reports = _exporter(flags, paths), _reports(flags, paths)
        # Built for the first readable mission, so that a refusal compiles nothing.
        get_planner = cache(partial(Planner, vehicle, flags.models))
        status = Status.DONE
        for path in paths:
            try:
                mission = read_mission(
                    path,
                    return_height_m=vehicle.limits.return_height_m,
                    heights_above_home=flags.heights_above_home,
                    firmware=None if flags.onboard else stated_firmware(vehicle),
                    terrain=maps.ground_around if maps and flags.terrain else None,
                    height_m=height_m,
                )
                placed = maps.around(path, mission, options) if maps else (mission, options)
                planner = get_planner()
                assessment = _assess(path, planner, *placed, flags, exporter, simulate)
                page = reports and reports.add(path, planner, assessment)
                if as_json:
                    record = {"mission": path, **assessment.record()}
                    record |= {"map_ms": maps.files.map_ms} if maps else {}
                    text = json_line(record | ({"report": page} if page else {}))
                else:
                    text = summary_text(assessment)
                    text += f"\n\nWrote the report to {page}." if page else ""
                    text = f"{path}\n{text}\n" if len(paths) > 1 else text
            except Exception as error:
                cause = cause_of(error).replace(", or reroute", ", or add --reroute")
                named = isinstance(error, MissionError) and cause.startswith(f"{path}: ")
                status = refuse(
                    [{"mission": path}], cause if named else f"{path}: {cause}", as_json
                )
                if reports:
                    reports.add_refusal(path, cause)
                continue
            show(text)
            status = max(status, assessment.status)
        try:
            if reports:
                reports.finish()
        except OptionError as error:
            tell(str(error))
            return Status.REFUSED
        return status


def _assess(
    path: str,
    planner: Planner,
    mission: Mission,
    options: Options,
    flags: PlanningFlags,
    exporter: "Exporter | None",
    simulate: Simulate | None,
) -> Assessment:
    """Forecast, simulate and export one mission, and choose the flight that is judged."""
    vehicle, as_file = planner.vehicle, isinstance(flags, SimulationFlags) and flags.as_file
    by_autopilot = not flags.onboard and (as_file or is_ground_station_file(mission))
    rewritten = bool(exporter and exporter.writes_mission)
    rejection = mission.orders and mission.orders.rejection
    if rejection and by_autopilot and not rewritten:
        raise MissionError(f"{rejection.rstrip('.')}; {_PLANS_ANYWAY}")

    own, grounded = None, None
    try:
        if mission.orders or as_file:
            own = own_flight(vehicle, mission, options, options.speed_mps if as_file else None)
    except ClearanceError as error:
        if as_file or (by_autopilot and not (options.reroute and rewritten)):
            raise ClearanceError(f"{error}. {_blocked_advice(options, as_file)}") from error
    except InfeasibleError as error:
        grounded = error
    try:
        plan = _plan(planner, mission, options)
    except InfeasibleError as error:
        if own and by_autopilot and not rejection:
            raise InfeasibleError(f"{error}. {unplanned_text(own)}") from error
        raise
    if grounded and (by_autopilot or as_file):  # an unconstrained plan can beat more wind
        raise InfeasibleError(f"the autopilot alone cannot fly it: {grounded}; {_PLANS_ANYWAY}")

    planned = planned_flight(plan)
    simulated = simulate and simulate(path, vehicle, plan, own if own and as_file else planned)
    exported = exporter.export(path, planner, plan) if exporter else None
    uploaded = own or (exported.flight if exported else None)
    judged = judged_flight(planned, uploaded if by_autopilot else None, exported, simulated)
    if exported and judged is exported.flight:
        split = exported.record["split"]
    else:
        split = split_record(planner, judged)
    return Assessment(plan, judged, own, split, exported, simulated)


def _blocked_advice(options: Options, as_file: bool) -> str:
    if as_file:
        return "--as-file uploads it unchanged; mfrl plan --reroute --export writes a clear file"
    flags = "--export FILE.plan or FILE.waypoints"
    return (
        f"The autopilot flies the file as it is: add {'' if options.reroute else '--reroute and '}"
        f"{flags} for one that keeps clear, or --onboard if a computer on board flies the plan"
    )


def _plan(planner: Planner, mission: Mission, options: Options) -> Plan:
    try:
        with excluding_load_time():
            return planner.plan(mission, **vars(options))
    finally:
        if not gc.isenabled():  # `main` turned it off for the start-up
            gc.freeze()  # scanning the objects of the start-up would pause a later plan
            gc.enable()


def _maps(flags: PlanningFlags) -> "Maps | None":
    if not flags.has_environment:
        return None
    from mfrl_planner.cli.maps import Maps

    return Maps(flags)


def _exporter(flags: PlanningFlags, paths: Sequence[str]) -> "Exporter | None":
    if flags.export is not None:
        from mfrl_planner.cli.export import Exporter

        return Exporter(flags.export, flags, paths)
    if flags.export_format is not None or flags.export_rate is not None:
        raise OptionError("--export-format and --export-rate need --export FILE")
    return None


def _reports(flags: PlanningFlags, paths: Sequence[str]) -> "Reports | None":
    if flags.report is None:
        return None
    from mfrl_planner.cli.report.reports import Reports

    return Reports(flags.report, paths)
