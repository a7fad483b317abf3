"""The commands of `mfrl`."""

from functools import partial
from typing import Annotated

import typer

from mfrl_planner import __version__
from mfrl_planner.cli.batch import answer_each
from mfrl_planner.cli.commands.race import race_command
from mfrl_planner.cli.fit.commands import fit_battery_command, fit_command
from mfrl_planner.cli.flags import (
    AUTOPILOT_OPTION,
    PlanningFlags,
    SimulationFlags,
    Text,
    value_option,
    with_planning_flags,
)
from mfrl_planner.cli.vehicle.commands import vehicle_app

Missions = Annotated[
    list[str],  # not paths, which would lose the spelling that the user gave
    typer.Argument(metavar="MISSION...", help="QGroundControl .plan, QGC WPL or table files."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(vehicle_app, name="vehicle")
app.command("race")(race_command)
app.command("fit")(fit_command)
app.command("fit-battery")(fit_battery_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mfrl {__version__}")
        raise typer.Exit


@app.callback()
def _mfrl(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Print the version and exit."),
    ] = False,
) -> None:
    """Energy-aware trajectory planning for multirotors."""


@app.command("plan")
@with_planning_flags
def _plan(missions: Missions, flags: PlanningFlags, as_json: AsJson = False) -> None:
    """Plan each mission and forecast its charge.

    The verdict on a .plan or WPL file is about the autopilot's own flight of it, or of its export.

    Exit status: 0 done; 1 planned, but the charge will not last; 2 something was refused.
    """
    raise typer.Exit(answer_each(missions, flags, as_json))


@app.command("simulate")
@with_planning_flags
def _simulate(missions: Missions, flags: SimulationFlags, as_json: AsJson = False) -> None:
    """Plan each mission, and fly the plan in closed loop.

    Exit status: 0 done; 1 the charge will not last, or the flight failed; 2 something was refused.
    """
    # Imported here, so that `mfrl plan` does not wait for the simulators.
    from mfrl_planner.cli.commands.simulate import check_flags, simulate_mission

    simulate, check = partial(simulate_mission, flags), partial(check_flags, flags, missions)
    raise typer.Exit(answer_each(missions, flags, as_json, simulate, check))


@app.command("advise")
def _advise(
    missions: Missions,
    vehicle: Annotated[Text, value_option("NAME|FILE", "Required.")] = None,
    autopilot: Annotated[Text, AUTOPILOT_OPTION] = None,
    wind: Annotated[Text, value_option("EAST,NORTH", "Velocity of the air, m/s.")] = None,
    payload: Annotated[Text, value_option("KG", "Mass added.")] = None,
    onboard: Annotated[
        bool, typer.Option("--onboard", help="For streamed plans, as for a table.")
    ] = False,
    as_file: Annotated[
        bool, typer.Option("--as-file", help="For mission mode, as for a ground station's file.")
    ] = False,
    out: Annotated[
        Text, value_option("FILE", "Write the changes: .params for PX4, .param for ArduPilot.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find the few autopilot parameters that would save the most energy on these missions.

    Nothing is sent to the aircraft. Exit status: 0 done; 2 something was refused.
    """
    from mfrl_planner.cli.commands.advise import print_advice

    flags = PlanningFlags(
        vehicle=vehicle, autopilot=autopilot, wind=wind, payload=payload, onboard=onboard
    )
    print_advice(missions, flags, as_file, out, as_json)


@app.command("predict")
def _predict(
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Flight logs of any kind.")],
    vehicle: Annotated[str, value_option("NAME|FILE", "The aircraft that flew.")],
    payload: Annotated[float | None, value_option("KG", "Replaces the logs' own, or none.")] = None,
    as_json: AsJson = False,
) -> None:
    """Forecast the energy of logged flights from their motion and payload alone.

    Exit status: 0 done; 2 something was refused.
    """
    from mfrl_planner.cli.commands.predict import predict_each

    raise typer.Exit(predict_each(logs, vehicle, payload, as_json))


@app.command("soc")
def _soc(
    log: Annotated[str, typer.Argument(metavar="LOG", help="With voltage and current.")],
    vehicle: Annotated[str, value_option("NAME|FILE", "Whose pack it is.")],
    soc: Annotated[float | None, value_option("F", "The charge at the start, if known.")] = None,
) -> None:
    """Replay a log through the onboard estimator, and print CSV: time,soc,soc_std."""
    from mfrl_planner.cli.commands.soc import print_soc

    print_soc(log, vehicle, soc)
