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
    Text,
    value_option,
    with_planning_flags,
)
from mfrl_planner.cli.plan_output import PlanOutput
from mfrl_planner.cli.summary import summary_text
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

    Exit status: 0 done; 1 planned, but the charge will not last; 2 something was refused.
    """
    status = answer_each(
        missions,
        flags,
        as_json,
        lambda _path, _planner, plan: PlanOutput(plan.to_dict(), summary_text(plan)),
    )
    raise typer.Exit(status)


@app.command("simulate")
@with_planning_flags
def _simulate(
    missions: Missions,
    flags: PlanningFlags,
    simulator: Annotated[
        str, typer.Option("--simulator", metavar="builtin|gazebo", help="What flies the plan.")
    ] = "builtin",
    firmware: Annotated[
        Text,
        value_option(
            "--firmware", "PROGRAM", "Your PX4 or ArduCopter SITL, in place of its model."
        ),
    ] = None,
    as_file: Annotated[
        bool, typer.Option("--as-file", help="Upload the mission, and fly it in mission mode.")
    ] = False,
    keep: Annotated[
        Text, value_option("--keep", "DIR", "Save the true track, and the firmware's own log.")
    ] = None,
    gusts: Annotated[
        Text, value_option("--gusts", "M/S", "Their standard deviation, on top of --wind.")
    ] = None,
    mass_factor: Annotated[
        Text, value_option("--mass-factor", "X", "The true mass over the declared one.")
    ] = None,
    drag_factor: Annotated[
        Text, value_option("--drag-factor", "X", "The true drag over the declared one.")
    ] = None,
    delay: Annotated[Text, value_option("--delay", "S", "Of the setpoints, on the link.")] = None,
    seed: Annotated[Text, value_option("--seed", "N", "Of the sensor noise and the gusts.")] = None,
    as_json: AsJson = False,
) -> None:
    """Plan each mission, and fly the plan in closed loop.

    Exit status: 0 done; 1 the charge will not last, or the flight failed; 2 something was refused.
    """
    from mfrl_planner.cli.commands.simulate import (
        SimulationFlags,
        flown_answer,
    )  # `plan` need not wait

    own = SimulationFlags(
        missions=missions,
        planning=flags,
        simulator=simulator,
        firmware=firmware,
        as_file=as_file,
        keep=keep,
        disturbed={
            "gust_mps": gusts,
            "mass_factor": mass_factor,
            "drag_factor": drag_factor,
            "delay_s": delay,
            "seed": seed,
        },
    )
    raise typer.Exit(answer_each(missions, flags, as_json, partial(flown_answer, own), own.check))


@app.command("advise")
def _advise(
    missions: Missions,
    vehicle: Annotated[Text, value_option("--vehicle", "NAME|FILE", "Required.")] = None,
    autopilot: Annotated[Text, AUTOPILOT_OPTION] = None,
    wind: Annotated[Text, value_option("--wind", "EAST,NORTH", "Velocity of the air, m/s.")] = None,
    payload: Annotated[Text, value_option("--payload", "KG", "Mass added.")] = None,
    onboard: Annotated[
        bool, typer.Option("--onboard", help="For streamed plans, as for a table.")
    ] = False,
    as_file: Annotated[
        bool, typer.Option("--as-file", help="For mission mode, as for a ground station's file.")
    ] = False,
    out: Annotated[
        Text,
        value_option("--out", "FILE", "Write the changes: .params for PX4, .param for ArduPilot."),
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
    raise typer.Exit(print_advice(missions, flags, as_file, out, as_json))


@app.command("predict")
def _predict(
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Flight logs of any kind.")],
    vehicle: Annotated[str, typer.Option(metavar="NAME|FILE", help="The aircraft that flew.")],
    payload: Annotated[
        float | None, typer.Option(metavar="KG", help="Replaces the logs' own, or none.")
    ] = None,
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
    vehicle: Annotated[str, typer.Option(metavar="NAME|FILE", help="Whose pack it is.")],
    soc: Annotated[
        float | None, typer.Option(metavar="F", help="The charge at the start, if known.")
    ] = None,
) -> None:
    """Replay a log through the onboard estimator, and print CSV: time,soc,soc_std."""
    from mfrl_planner.cli.commands.soc import print_soc

    raise typer.Exit(print_soc(log, vehicle, soc))
