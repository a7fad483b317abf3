"""The flags of every command that plans, and what they ask of the planner."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, TypeVar

from typer import Option

from mfrl_planner.autopilot_override import override_autopilot
from mfrl_planner.cli.weather.inputs import parsed_wind
from mfrl_planner.environment import Air, Environment, WindProfile
from mfrl_planner.errors import OptionError
from mfrl_planner.planning.model_files import load_models
from mfrl_planner.planning.options import METHODS, YAW_MODES, Options
from mfrl_planner.vehicle import Vehicle, load_vehicle, preset_names

# Values arrive as text and are checked here, so that `--json` can answer a bad one in JSON.
Text = str | None

EXPORT_FORMATS = ("json", "crazyswarm", "setpoints", "plan", "wpl")

_PRESETS = ", ".join(preset_names())
_OPTION_OF_NUMBER = {
    "soc": "soc",
    "payload": "payload_kg",
    "battery_temperature": "battery_temperature_c",
    "corridor": "corridor_m",
    "speed": "speed_mps",
    "climb": "climb_mps",
    "descent": "descent_mps",
    "deadline": "deadline_s",
    "budget_ms": "budget_ms",
}
_WIND_OF_NUMBER = {"wind_exponent": "exponent", "wind_roughness": "roughness_m"}
_AIR_OF_NUMBER = {"altitude": "altitude_m", "temperature": "temperature_c"}

Settings = TypeVar("Settings")


def value_option(metavar: str, text: str) -> Any:
    """Return a typer option that takes a value. Its flag comes from the parameter's name."""
    return Option(metavar=metavar, help=text)


AUTOPILOT_OPTION = value_option(
    "px4|ardupilot|ideal|FILE",
    "Override the vehicle's autopilot with a stock firmware, a parameter file or a flight log.",
)
WIND_OPTION = value_option(
    "EAST,NORTH|FORECAST",
    "Air velocity in m/s: 5,0 blows toward the east. Or the wind at 10 m, by where it comes from: "
    "270@15kt, 'NW 8 m/s' or 27015G25KT.",
)
ALTITUDE_OPTION = value_option("M", "Of home, above sea level, for the air's density.")
TEMPERATURE_OPTION = value_option("DEG_C", "Of the air at home. Default: the standard atmosphere.")


@dataclass(frozen=True, kw_only=True)
class PlanningFlags:
    """The planning flags as the user typed them. `None` selects the default of `Options`."""

    vehicle: Annotated[
        Text, value_option("NAME|FILE", f"Required: a vehicle file, or one of {_PRESETS}.")
    ] = None
    autopilot: Annotated[Text, AUTOPILOT_OPTION] = None
    onboard: Annotated[
        bool, Option("--onboard", help="Judge the planned trajectory, not the file's own flight.")
    ] = False
    method: Annotated[
        Text, value_option("|".join(METHODS), f"How to plan. Default: {Options.method}.")
    ] = None
    soc: Annotated[
        Text, value_option("F", f"Charge at the start, 0 to 1. Default: {Options.soc:g}.")
    ] = None
    wind: Annotated[Text, WIND_OPTION] = None
    wind_exponent: Annotated[
        Text, value_option("A", "A forecast's wind grows as height^A. Default: 1/7.")
    ] = None
    wind_roughness: Annotated[
        Text, value_option("M", "Use the log law in its place, with this roughness length.")
    ] = None
    altitude: Annotated[Text, ALTITUDE_OPTION] = None
    temperature: Annotated[Text, TEMPERATURE_OPTION] = None
    payload: Annotated[Text, value_option("KG", "Mass added to the vehicle's.")] = None
    battery_temperature: Annotated[Text, value_option("DEG_C", "Default: the vehicle's.")] = None
    corridor: Annotated[
        Text, value_option("M", "Allowed distance from a leg. Default: the vehicle's.")
    ] = None
    speed: Annotated[Text, value_option("M/S", "Cap on the ground speed.")] = None
    climb: Annotated[Text, value_option("M/S", "Cap on the rate of climb.")] = None
    descent: Annotated[Text, value_option("M/S", "Cap on the rate of descent.")] = None
    unconstrained: Annotated[
        bool, Option("--unconstrained", help="Keep only the rotors' limits and the top speed.")
    ] = False
    yaw: Annotated[
        Text,
        value_option("|".join(YAW_MODES), f"Yaw where none is given. Default: {Options.yaw}."),
    ] = None
    deadline: Annotated[Text, value_option("S", "Finish within this time.")] = None
    fastest: Annotated[
        bool, Option("--fastest", help="Spend the least time, not the least energy.")
    ] = False
    budget_ms: Annotated[Text, value_option("MS", "Stop optimising a mission after this long.")] = (
        None
    )
    terrain: Annotated[
        Text, value_option("FILE|flat", "The ground: a GeoTIFF or an SRTM tile.")
    ] = None
    obstacles: Annotated[Text, value_option("FILE", "A point cloud: PLY, PCD, LAS or LAZ.")] = None
    clearance: Annotated[
        Text, value_option("M", "Default: 2 from obstacles, and 5 over a terrain file.")
    ] = None
    ceiling: Annotated[
        Text, value_option("M", "The greatest height over the terrain, or over z = 0.")
    ] = None
    reroute: Annotated[
        bool, Option("--reroute", help="Go round or over what blocks a leg, at least energy.")
    ] = False
    home: Annotated[
        Text, value_option("LAT,LON[,ALT]", "Where a table of x, y, z lies on the maps.")
    ] = None
    height: Annotated[
        Text, value_option("M", "Above the ground, for a table that has no heights.")
    ] = None
    heights_above_home: Annotated[
        bool,
        Option("--heights-above-home", help="Read low sea-level altitudes as above home."),
    ] = False
    models: Annotated[
        Text, value_option("DIR", "From mfrl-train. Default: the shipped models.")
    ] = None
    report: Annotated[
        Text, value_option("FILE.html", "Write a page with the verdict, route and plots.")
    ] = None
    export: Annotated[
        Text,
        value_option(
            "FILE",
            "Write the plan as .json, .csv (Crazyswarm) or .setpoints.csv, "
            "or the mission with its best speeds as .plan or .waypoints.",
        ),
    ] = None
    export_format: Annotated[
        Text, value_option("|".join(EXPORT_FORMATS), "Default: by the extension.")
    ] = None
    export_rate: Annotated[Text, value_option("HZ", "Setpoints a second. Default: 50.")] = None

    def checked_vehicle(self) -> Vehicle:
        """Load the vehicle and check the models without compiling. Raise `MfrlError` if bad."""
        if self.vehicle is None:
            raise OptionError(f"--vehicle is required: give a vehicle file, or one of {_PRESETS}")
        vehicle = override_autopilot(load_vehicle(self.vehicle), self.autopilot)
        load_models(self.models)
        return vehicle

    def files(self) -> list[str]:
        """The inputs besides the missions, which no output may overwrite."""
        names = self.vehicle, self.autopilot, self.terrain, self.obstacles
        return [name for name in names if name]

    @property
    def has_environment(self) -> bool:
        """Whether a flag gives a map or a limit in one."""
        given = self.terrain, self.obstacles, self.clearance, self.ceiling
        return any(value is not None for value in given)

    def height_m(self) -> float | None:
        """Return `--height`. Raise `OptionError` if it is not a number."""
        return None if self.height is None else number_of(self.height, "--height")

    def limits(self) -> Environment:
        """Return the clearance and the ceiling, with no map. Raise `OptionError` if bad."""
        if self.clearance is not None and self.terrain is None and self.obstacles is None:
            raise OptionError("--clearance needs --terrain FILE, --terrain flat or --obstacles")
        return self.parsed(Environment, {"clearance": "clearance_m", "ceiling": "ceiling_m"})

    def options(self) -> Options:
        """Return the planning options. Raise `OptionError`, which names the flag at fault."""
        if self.unconstrained and (self.has_environment or self.reroute):
            raise OptionError("--unconstrained cannot keep to a map or a ceiling, nor --reroute")
        if self.home is not None and self.terrain is None and self.obstacles is None:
            raise OptionError("--home places a mission on a map; add --terrain or --obstacles")
        wind = None if self.wind is None else parsed_wind(self.wind)
        return self.parsed(
            Options,
            _OPTION_OF_NUMBER,
            method=self.method,
            yaw=self.yaw,
            unconstrained=self.unconstrained,
            fastest=self.fastest,
            reroute=self.reroute,
            wind_mps=None if isinstance(wind, WindProfile) else wind,
            environment=self._weather(wind if isinstance(wind, WindProfile) else None),
        )

    def _weather(self, wind: WindProfile | None) -> Environment | None:
        if wind:
            wind = self.parsed(WindProfile, _WIND_OF_NUMBER, **vars(wind))
        elif (self.wind_exponent, self.wind_roughness) != (None, None):
            raise OptionError(
                "--wind-exponent and --wind-roughness are for a forecast, such as --wind 270@15kt; "
                "EAST,NORTH is the same at every height"
            )
        air = self.parsed(Air, _AIR_OF_NUMBER)
        stated = None if air == Air() else air
        return Environment(wind=wind, air=stated) if wind or stated else None

    def parsed(self, kind: type[Settings], numbers: dict[str, str], **given: Any) -> Settings:
        """Build `kind` from `given` and from numeric flags, leaving out what is `None`.

        `numbers` maps the name of a flag to its field in `kind`. An `OptionError` names the flag.
        """
        flags = {"method": "--method", "yaw": "--yaw", "wind_mps": "--wind"}
        for name, field in numbers.items():
            flags[field] = "--" + name.replace("_", "-")
            if (text := getattr(self, name)) is not None:
                given[field] = number_of(text, flags[field])
        try:
            return kind(**{field: value for field, value in given.items() if value is not None})
        except OptionError as error:
            field, rest = str(error).split(" ", 1)  # each message opens with the field's name
            raise OptionError(f"{flags.get(field, field)} {rest}") from None


@dataclass(frozen=True, kw_only=True)
class SimulationFlags(PlanningFlags):
    """The flags of `mfrl simulate` as the user typed them."""

    simulator: Annotated[str, value_option("builtin|gazebo", "What flies the plan.")] = "builtin"
    firmware: Annotated[
        Text,
        value_option("PROGRAM", "Your PX4 or ArduCopter SITL, in place of its model."),
    ] = None
    as_file: Annotated[
        bool, Option("--as-file", help="Upload the mission, and fly it in mission mode.")
    ] = False
    keep: Annotated[
        Text, value_option("DIR", "Save the true track, and the firmware's own log.")
    ] = None
    gusts: Annotated[
        Text, value_option("M/S", "Their standard deviation. Default: from --wind's gust.")
    ] = None
    mass_factor: Annotated[Text, value_option("X", "The true mass over the declared one.")] = None
    drag_factor: Annotated[Text, value_option("X", "The true drag over the declared one.")] = None
    delay: Annotated[Text, value_option("S", "Of the setpoints, on the link.")] = None
    seed: Annotated[Text, value_option("N", "Of the sensor noise and the gusts.")] = None


def with_planning_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of a command's parameter `flags` in place of that parameter."""
    kind = command.__annotations__["flags"]
    shared = inspect.signature(kind).parameters
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for parameter in (shared.values() if own.name == "flags" else [own])
    ]

    @wraps(command)
    def gathered(**given: Any) -> None:
        flags = kind(**{name: given.pop(name) for name in shared})
        command(flags=flags, **given)

    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def number_of(text: str, flag: str) -> float:
    """Parse a flag's value as a float. Raise `OptionError` if it is not a number."""
    try:
        return float(text)
    except ValueError:
        raise OptionError(f"{flag} is {text!r}, but must be a plain number, such as 0.5") from None
