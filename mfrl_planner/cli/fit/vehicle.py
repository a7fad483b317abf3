"""`mfrl-train fit`."""

import math
from collections.abc import Sequence
from pathlib import Path

from mfrl_planner.cli.fit.outputs import FitOutputs, require_logs
from mfrl_planner.cli.fit.vehicle_page import fit_page
from mfrl_planner.cli.fit.vehicle_summary import summary_text
from mfrl_planner.cli.output import Status
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.errors import LogError, OptionError
from mfrl_planner.identification.editing import changed, fitted_to
from mfrl_planner.identification.vehicle.fit import fit_vehicle
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight, flown_of
from mfrl_planner.identification.vehicle.power import MASS
from mfrl_planner.logs import read_log
from mfrl_planner.vehicle import Vehicle, load_vehicle

MASS_RANGE_KG = 0.001, 1000.0


def fit_command(
    paths: Sequence[str], base: str, mass_kg: float | None, out: Path, report: Path | None
) -> Status:
    outputs = FitOutputs(out, report or out.with_suffix(".fit.html"), paths, base)
    vehicle = weighed(load_vehicle(base), mass_kg)
    with announcing_compilation():
        logs, refusals = read_flown(paths)
        require_logs(len(logs), refusals)
        fit = fit_vehicle(vehicle, logs, mass_is_known=mass_kg is not None)
        refusals += fit.remarks.left_out
        summary = f"From {vehicle.name}, {fitted_to(len(logs) - len(fit.remarks.left_out))}."
        named = fit.vehicle.model_copy(update={"name": out.stem, "summary": summary})
        page = fit_page(fit, out.stem, refusals)
    return outputs.write(named, page, summary_text(fit), refusals)


def weighed(base: Vehicle, mass_kg: float | None) -> Vehicle:
    if mass_kg is None:
        return base
    if not (math.isfinite(mass_kg) and MASS_RANGE_KG[0] <= mass_kg <= MASS_RANGE_KG[1]):
        raise OptionError(f"--mass is {mass_kg:g}, but must be in kg, from 0.001 to 1000")
    return changed(base, {MASS: mass_kg}, "given for the fit")


def read_flown(paths: Sequence[str]) -> tuple[list[LoggedFlight], list[str]]:
    """The usable logs, and why each other one is not. A copy would be its own held-out log."""
    logs: dict[bytes, LoggedFlight] = {}
    refusals = []
    for path in paths:
        try:
            log = flown_of(read_log(path))
        except LogError as error:
            refusals.append(str(error))
            continue
        first = logs.setdefault(log.fingerprint, log)
        if first is not log:
            refusals.append(f"{path}: it is the same flight as {first.name}")
    return list(logs.values()), refusals
