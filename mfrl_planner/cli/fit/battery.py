"""`mfrl-train fit-battery`."""

from collections.abc import Sequence
from pathlib import Path

from mfrl_planner.cli.fit.battery_page import battery_page
from mfrl_planner.cli.fit.battery_summary import summary_text
from mfrl_planner.cli.fit.outputs import FitOutputs, require_logs
from mfrl_planner.cli.output import Status
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.errors import LogError
from mfrl_planner.identification.battery.fit import PURPOSE, fit_battery
from mfrl_planner.identification.battery.readings import readings_of
from mfrl_planner.logs import FlightLog, read_log
from mfrl_planner.logs.battery import voltage_and_current
from mfrl_planner.vehicle import load_vehicle


def fit_battery_command(
    paths: Sequence[str], base: str, cells: int | None, out: Path, report: Path | None
) -> Status:
    outputs = FitOutputs(out, report or out.with_suffix(".battery.html"), paths, base)
    vehicle = load_vehicle(base)
    logs, refusals = _read(paths, vehicle.battery.capacity_ah)
    require_logs(len(logs), refusals)
    with announcing_compilation():
        fit = fit_battery(vehicle, logs, cells)
    page = battery_page(fit, out.stem, refusals)
    return outputs.write(fit.vehicle, page, summary_text(fit), refusals)


def _read(paths: Sequence[str], capacity_ah: float) -> tuple[list[FlightLog], list[str]]:
    """The usable logs, and why each other one is not."""
    logs: dict[int, FlightLog] = {}
    refusals = []
    for path in paths:
        try:
            log = read_log(path)
            voltage_v, current_a = voltage_and_current(log, PURPOSE)
            readings_of([log], 1, capacity_ah)
            first = logs.setdefault(hash(voltage_v.tobytes() + current_a.tobytes()), log)
            if first is not log:
                raise LogError(f"{path}: it holds the same readings as {first.name}")
        except LogError as error:
            refusals.append(str(error))
    return list(logs.values()), refusals
