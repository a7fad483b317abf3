"""`fit` and `fit-battery`, for both `mfrl` and `mfrl-train`.

Each imports the fit only when it runs, so that `mfrl plan` does not wait for it.
"""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from mfrl_planner.cli.output import Status, cause_of, refuse, tell


def fit_command(
    context: typer.Context,
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Flight logs of any kind.")],
    base: Annotated[str, typer.Option(metavar="NAME|FILE", help="The vehicle to start from.")],
    out: Annotated[Path, typer.Option(metavar="VEHICLE.yaml", help="It may be the base itself.")],
    mass: Annotated[
        float | None, typer.Option(metavar="KG", help="With the pack, without the logs' payload.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="By default, VEHICLE.fit.html.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON.")] = False,
) -> None:
    """Fit a vehicle's power, drag, residual and autopilot to its flights."""
    from mfrl_planner.cli.fit.run import run_vehicle_fit

    _run(context, lambda: run_vehicle_fit(logs, base, mass, out, report, as_json), as_json)


def fit_battery_command(
    context: typer.Context,
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Cell tests or flight logs.")],
    base: Annotated[str, typer.Option(metavar="NAME|FILE", help="The vehicle whose pack it is.")],
    out: Annotated[Path, typer.Option(metavar="VEHICLE.yaml", help="It may be the base itself.")],
    cells: Annotated[
        int | None, typer.Option(metavar="N", help="In series, in the logs and in the result.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="By default, VEHICLE.battery.html.")
    ] = None,
) -> None:
    """Fit a vehicle's battery to logs of its voltage and current."""
    from mfrl_planner.cli.fit.run import run_battery_fit

    _run(context, lambda: run_battery_fit(logs, base, cells, out, report))


def _run(context: typer.Context, fit: Callable[[], Status], as_json: bool = False) -> None:
    from mfrl_planner.cli.warm import announcing_compilation

    gc.enable()  # `mfrl` starts with the collector off, and a fit makes much garbage
    try:
        with announcing_compilation():
            status = fit()
    except OSError:  # each program's `main` reports a failed output
        raise
    except Exception as error:
        if as_json:
            refuse([{}], cause_of(error), as_json)
        else:
            tell(cause_of(error), context.find_root().info_name or "mfrl")
        status = Status.REFUSED
    raise typer.Exit(status)
