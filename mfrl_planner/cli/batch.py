"""Planning each mission of a command line, so that one refusal does not stop the others."""

import gc
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from mfrl_planner.cli.flags import PlanningFlags
from mfrl_planner.cli.output import Status, cause_of, json_line, refuse, refusing, show, tell
from mfrl_planner.cli.own_flight import with_own_flight
from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.compiled.clock import excluding_load_time
from mfrl_planner.errors import MissionError, OptionError
from mfrl_planner.mission import Mission, read_mission
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.vehicle import Vehicle

if TYPE_CHECKING:
    from mfrl_planner.cli.report.reports import Reports


def answer_each(
    paths: Sequence[str],
    flags: PlanningFlags,
    as_json: bool,
    answer: Callable[[str, Planner, Plan], PlanOutput],
    check_own_flags: Callable[[Vehicle], None] = lambda _: None,
) -> Status:
    """Plan each mission file, print what `answer` makes of its plan, and return the exit status.

    `check_own_flags` may raise to refuse the whole command. Any exception, even from a bug, is
    reported as a refusal, because Python's own exit status of 1 would mean "planned".
    """
    with announcing_compilation():
        with refusing([{"mission": path} for path in paths], as_json):
            options, vehicle = flags.options(), flags.checked_vehicle()
            check_own_flags(vehicle)
            export, reports = _export_step(flags, paths), _reports(flags, paths)
        # Built for the first readable mission, so that a refusal compiles nothing.
        get_planner = cache(partial(Planner, vehicle, flags.models))
        status = Status.DONE
        for path in paths:
            try:
                mission = read_mission(
                    path,
                    return_height_m=vehicle.limits.return_height_m,
                    heights_above_home=flags.heights_above_home,
                )
                planner = get_planner()
                plan = _plan(planner, mission, options)
                said = (
                    answer(path, planner, plan)
                    .followed_by(_split_advice(planner, plan))
                    .followed_by(export(path, planner, plan))
                )
                if reports:
                    said = said.followed_by(reports.add(path, planner, plan, said))
                if plan.mission.orders:
                    said = with_own_flight(said, plan, vehicle, flags.onboard)
                text = said.text
                if as_json:
                    text = json_line({"mission": path, **said.record})
                elif len(paths) > 1:
                    text = f"{path}\n{text}\n"
            except Exception as error:
                cause = cause_of(error)
                named = isinstance(error, MissionError) and cause.startswith(f"{path}: ")
                status = refuse(
                    [{"mission": path}], cause if named else f"{path}: {cause}", as_json
                )
                if reports:
                    reports.add_refusal(path, cause)
                continue
            show(text)
            if said.failed or not plan.forecast.enough_charge:
                status = max(status, Status.NOT_ENOUGH_CHARGE)
        try:
            if reports:
                reports.finish()
        except OptionError as error:
            tell(str(error))
            return Status.REFUSED
        return status


def _plan(planner: Planner, mission: Mission, options: Options) -> Plan:
    try:
        with excluding_load_time():
            return planner.plan(mission, **vars(options))
    finally:
        if not gc.isenabled():  # `main` turned it off for the start-up
            gc.freeze()  # scanning the objects of the start-up would pause a later plan
            gc.enable()


def _split_advice(planner: Planner, plan: Plan) -> PlanOutput:
    if plan.forecast.enough_charge:
        return PlanOutput({"split": None}, "")
    from mfrl_planner.cli.split import split_answer  # here, so that other plans need not wait
    from mfrl_planner.planning.split import split_plan

    return split_answer(plan.mission, partial(split_plan, planner, plan), "The plan")


def _export_step(
    flags: PlanningFlags, paths: Sequence[str]
) -> Callable[[str, Planner, Plan], PlanOutput]:
    if flags.export is not None:
        from mfrl_planner.cli.export import Exporter

        return Exporter(flags.export, flags, paths).export
    if flags.export_format is not None or flags.export_rate is not None:
        raise OptionError("--export-format and --export-rate need --export FILE")
    return lambda *_: PlanOutput({}, "")


def _reports(flags: PlanningFlags, paths: Sequence[str]) -> "Reports | None":
    if flags.report is None:
        return None
    from mfrl_planner.cli.report.reports import Reports

    return Reports(flags.report, paths)
