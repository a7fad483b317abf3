"""Planning each mission of a command line, so that one refusal does not stop the others."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mfrl_planner.cli.flags import PlanningFlags
from mfrl_planner.cli.output import Status, cause_of, json_line, refuse, show, tell
from mfrl_planner.cli.own_flight import with_own_flight
from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.warm import WarmPlanner, announcing_compilation
from mfrl_planner.errors import MissionError, OptionError
from mfrl_planner.mission import read_mission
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
    """Even a fault of ours is a refusal: Python's own status for one would read as "planned"."""
    with announcing_compilation():
        try:
            warm = WarmPlanner(flags.options(), flags.checked_vehicle(), flags.models)
            check_own_flags(warm.vehicle)
            export, reports = _export_step(flags, paths), _reports(flags, paths)
        except Exception as error:
            return refuse("mission", paths, cause_of(error), as_json)
        status = Status.DONE
        for path in paths:
            try:
                plan = _plan_file(warm, path, flags.heights_above_home)
                said = (
                    answer(path, warm.planner, plan)
                    .followed_by(_split_advice(warm.planner, plan))
                    .followed_by(export(path, warm.planner, plan))
                )
                if reports:
                    said = said.followed_by(reports.add(path, warm.planner, plan, said))
                if plan.mission.orders:
                    said = with_own_flight(said, plan, warm.vehicle, flags.onboard)
                text = said.text
                if as_json:
                    text = json_line({"mission": path, **said.record})
                elif len(paths) > 1:
                    text = f"{path}\n{text}\n"
            except Exception as error:
                cause = cause_of(error)
                named = isinstance(error, MissionError) and cause.startswith(f"{path}: ")
                status = refuse("mission", [path], cause if named else f"{path}: {cause}", as_json)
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


def _plan_file(warm: WarmPlanner, path: str, above_home: bool) -> Plan:
    return_height_m = warm.vehicle.limits.return_height_m
    return warm.plan(
        read_mission(path, return_height_m=return_height_m, heights_above_home=above_home)
    )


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
