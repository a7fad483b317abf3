"""The subcommands. Each imports what it needs, so that `mfrl plan` does not wait for it."""

from pathlib import Path
from typing import Annotated

import typer

from mfrl_planner.autopilot_override import override_autopilot
from mfrl_planner.cli.flags import (
    ALTITUDE_OPTION,
    AUTOPILOT_OPTION,
    TEMPERATURE_OPTION,
    WIND_OPTION,
    PlanningFlags,
    value_option,
)
from mfrl_planner.cli.output import json_line, refusing, show
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.cli.weather.inputs import at_forecast_height
from mfrl_planner.errors import OptionError
from mfrl_planner.vehicle import load_vehicle, preset_names

vehicle_app = typer.Typer(
    no_args_is_help=True, help="List vehicles, show their endurance and range, or describe yours."
)


@vehicle_app.command("list")
def _list() -> None:
    """List the presets."""
    show("\n".join(f"{name:<11}{load_vehicle(name).summary}" for name in preset_names()))


@vehicle_app.command("show")
def _show(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A preset or a vehicle file.")],
    payload: Annotated[str, value_option("KG", "Mass added to the vehicle's.")] = "0",
    wind: Annotated[str, WIND_OPTION] = "0,0",
    altitude: Annotated[str | None, ALTITUDE_OPTION] = None,
    temperature: Annotated[str | None, TEMPERATURE_OPTION] = None,
    autopilot: Annotated[str | None, AUTOPILOT_OPTION] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print the vehicle file.")] = False,
) -> None:
    """Show a vehicle, with its endurance, range and best speed."""
    from mfrl_planner.cli.vehicle.summary import vehicle_record, vehicle_summary
    from mfrl_planner.vehicle.saving import vehicle_text

    with refusing([{"vehicle": name}], as_json), announcing_compilation():
        vehicle = override_autopilot(load_vehicle(name), autopilot)
        flags = PlanningFlags(
            payload=payload, wind=wind, altitude=altitude, temperature=temperature
        )
        options = flags.options()
        if as_yaml and (
            as_json or options.payload_kg or any(options.wind_mps) or options.environment
        ):
            raise OptionError("--yaml prints the file, so it goes with no flag but --autopilot")
        vehicle, options = at_forecast_height(vehicle, options)
        if as_yaml:
            text = vehicle_text(vehicle).rstrip("\n")
        elif as_json:
            text = json_line(vehicle_record(vehicle, options))
        else:
            text = vehicle_summary(vehicle, options)
    show(text)


@vehicle_app.command("new")
def _new(
    path: Annotated[Path, typer.Argument(metavar="FILE.yaml", help="The file to write.")],
    mass: Annotated[str, value_option("KG", "With the pack, without payload: 0.9 or 900g.")],
    propeller: Annotated[str, value_option("SIZE", "The diameter: 9.4in or 238mm.")],
    cells: Annotated[int, value_option("N", "In series: 4 for a 4S pack.")],
    capacity: Annotated[str, value_option("CHARGE", "All packs together: 5000mAh or 5Ah.")],
    rotors: Annotated[int, value_option("4|6|8", "Side by side, not stacked.")] = 4,
    chemistry: Annotated[
        str, value_option("lipo|li-ion|graphene", "The last is a measured 65C LiPo.")
    ] = "lipo",
    hover_time: Annotated[
        str | None, value_option("TIME", "On a full pack, if known: 25min.")
    ] = None,
    hover_left: Annotated[
        str, value_option("F", "The charge left after that hover: 0.2 or 20%.")
    ] = "0",
    hover_current: Annotated[str | None, value_option("A", "At half charge, if known.")] = None,
    thrust_to_weight: Annotated[
        str, value_option("X", "At full throttle, on a nearly empty pack.")
    ] = "2",
    autopilot: Annotated[str | None, AUTOPILOT_OPTION] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Start a vehicle file from the aircraft's specification."""
    from mfrl_planner.cli.vehicle import quantities as units
    from mfrl_planner.cli.vehicle.summary import vehicle_summary
    from mfrl_planner.vehicle.estimation import estimate_vehicle
    from mfrl_planner.vehicle.saving import save_vehicle
    from mfrl_planner.vehicle.specification import Specification

    def known(text: str | None, flag: str, factors: dict[str, float]) -> float | None:
        return None if text is None else units.quantity(text, flag, factors)

    with refusing([], as_json=False), announcing_compilation():
        if path.suffix.lower() not in (".yaml", ".yml"):  # a bare name could be a preset's
            raise OptionError(f"{path}: a vehicle file's name must end in .yaml")
        if path.exists() and not force:
            raise OptionError(f"{path}: it exists already; add --force to replace it")
        given = Specification(
            name=path.stem,
            mass_kg=units.quantity(mass, "--mass", units.MASS_KG),
            propeller_m=units.quantity(propeller, "--propeller", units.LENGTH_M),
            cells=cells,
            capacity_ah=units.quantity(capacity, "--capacity", units.CAPACITY_AH),
            rotors=rotors,
            chemistry=chemistry.lower(),
            thrust_to_weight=units.quantity(thrust_to_weight, "--thrust-to-weight", units.PLAIN),
            hover_s=known(hover_time, "--hover-time", units.TIME_S),
            hover_end_soc=units.quantity(hover_left, "--hover-left", units.SHARE),
            hover_a=known(hover_current, "--hover-current", units.CURRENT_A),
        )
        vehicle = override_autopilot(estimate_vehicle(given), autopilot)
        summary = vehicle_summary(vehicle, PlanningFlags().options())
        save_vehicle(vehicle, path, overwrite=force)
    show(f"Wrote {path}. Check its limits and its autopilot before you fly by it.\n\n{summary}")
