"""The parameters of the planner and the executor."""

import math
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mfrl_planner.autopilot_override import override_autopilot
from mfrl_planner.battery.estimator import MAX_VOLTAGE_TOLERANCE, VOLTAGE_TOLERANCE
from mfrl_planner.environment.environment import USUAL_OBSTACLE_CLEARANCE_M
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.onboard.soc_monitor import Scale
from mfrl_planner.planning.options import METHODS, YAW_MODES, Options
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.loading import load_vehicle

# What a mission may set for itself, under the same names in the message and in `Options`.
MISSION_NUMBERS = ("payload_kg", "corridor_m", "speed_mps", "climb_mps", "descent_mps")
MIN_SIMILARITY = 0.85  # difflib's ratio, from which a name counts as a misspelling
Model = TypeVar("Model", bound=BaseModel)


def read_once(default: Any, description: str, **bounds: Any) -> Any:
    """Return a frozen pydantic field: a parameter that is read only as its node is set up."""
    return Field(default, description=description, frozen=True, **bounds)


def _limit(description: str) -> Any:
    return Field(0.0, description=f"{description}; 0 leaves it to the vehicle file")


class SensorSettings(BaseModel):
    """How a node reads the vehicle's topics."""

    model_config = ConfigDict(strict=True, extra="forbid")

    frame_id: str = read_once("map", "The east-north-up frame of missions", min_length=1)
    battery_pack: str = read_once("", "The location or frame_id to follow; empty follows all")
    battery_scale: Scale = read_once("auto", "Of percentage: fraction, percent or auto")
    battery_timeout_s: float = read_once(
        5.0, "Age at which a reading no longer counts", gt=0, allow_inf_nan=False
    )
    battery_use_stamp: bool = read_once(True, "Age a reading by its stamp, if it has one")
    battery_voltage_tolerance: float = read_once(
        VOLTAGE_TOLERANCE, "Largest relative error of the voltage", ge=0, le=MAX_VOLTAGE_TOLERANCE
    )

    odom_timeout_s: float = read_once(
        1.0, "Age at which odometry no longer counts", gt=0, allow_inf_nan=False
    )
    odom_use_stamp: bool = read_once(True, "Age odometry by its stamp, if it has one")


def _length(default: float, description: str, **bounds: float) -> Any:
    return read_once(default, description, allow_inf_nan=False, **(bounds or {"ge": 0}))


class MapSettings(BaseModel):
    """The terrain and the obstacles. docs/obstacles_onboard.md describes them."""

    terrain: str = read_once("", "A GeoTIFF or SRTM file, or flat")
    obstacles: str = read_once("", "A PLY, PCD, LAS or LAZ file")
    map_origin: str = read_once("", "LAT,LON or LAT,LON,ALT of frame_id; empty for the autopilot's")
    terrain_range_m: float = _length(5000.0, "How far from the origin to read", gt=0, le=100_000)
    clearance_m: float = _length(0.0, "From obstacles and terrain; 0 keeps 2 m and 5 m")
    ceiling_m: float = _length(0.0, "Over the terrain, or else over home; 0 sets none")
    reroute: bool = read_once(False, "Let a blocked leg go round or over what blocks it")
    sensor_range_m: float = _length(0.0, "Within which each cloud shows all; 0 promises nothing")
    obstacles_timeout_s: float = read_once(1.0, "Age at which a cloud is stale", gt=0, le=60)
    obstacles_memory_s: float = read_once(0.0, "Forget unseen points after this; 0 never", ge=0)
    voxel_m: float = _length(0.2, "The size that clouds are thinned to", ge=0.02, le=10)

    @property
    def uses_map(self) -> bool:
        """Whether the node keeps a map, and listens to the `obstacles` topic."""
        return any(
            (self.terrain, self.obstacles, self.clearance_m, self.reroute, self.sensor_range_m)
        )

    @property
    def has_relief(self) -> bool:
        """Whether the terrain comes from a file."""
        return self.terrain not in ("", "flat")

    @property
    def ceiling_over_home_m(self) -> float:
        """The ceiling, unless it is over the terrain. It is infinite if there is none."""
        return math.inf if self.has_relief else self.ceiling_m or math.inf

    @property
    def obstacle_clearance_m(self) -> float:
        """The least distance from an obstacle."""
        return self.clearance_m or USUAL_OBSTACLE_CLEARANCE_M

    def origin(self) -> Home | None:
        """Return `map_origin`, or None if it is empty. Raises `OptionError` if it is malformed."""
        try:
            return Home(*map(float, self.map_origin.split(","))) if self.map_origin else None
        except (TypeError, ValueError):
            raise OptionError(
                f"map_origin is {self.map_origin!r}, but must be LAT,LON or LAT,LON,ALT"
            ) from None


class PlanningSettings(SensorSettings, MapSettings):
    """What the planner and the executor share."""

    vehicle: str = read_once("", "A preset's name, or a vehicle file; required")
    autopilot: str = read_once("", "px4, ardupilot, ideal, a parameter file or a log")
    models: str = read_once("", "A folder from mfrl-train, in place of the shipped models")
    method: str = read_once(Options.method, f"One of {', '.join(METHODS)}")

    payload_kg: float = Field(Options.payload_kg, description="Mass carried")
    corridor_m: float = _limit("Furthest from each leg")
    speed_mps: float = _limit("Cap on speed")
    climb_mps: float = _limit("Cap on the rate of climb")
    descent_mps: float = _limit("Cap on the rate of descent")
    yaw_mode: str = Field(Options.yaw, description=f"One of {', '.join(YAW_MODES)}")
    budget_ms: float = Field(0.0, description="Compute time for a plan; 0 sets no limit")
    wind_change_mps: float = Field(1.0, gt=0, description="Plan again at this change of wind")

    def loaded_vehicle(self) -> Vehicle:
        """Load the vehicle, with the `autopilot` parameter in place of its own if that is set."""
        return override_autopilot(load_vehicle(self.vehicle), self.autopilot or None)

    def plan_options(self) -> dict[str, Any]:
        """Keywords for `Planner.plan`."""
        numbers = {name: getattr(self, name) for name in (*MISSION_NUMBERS, "budget_ms")}
        chosen = {name: float(value) for name, value in numbers.items() if value != 0}
        return {"method": self.method, "yaw": self.yaw_mode, **chosen}


class PlannerSettings(PlanningSettings):
    """The planner node's parameters. Frozen fields are read only in `configure`."""

    autostart: bool = Field(True, description="Configure and activate with no lifecycle manager")
    use_path_yaw: bool = Field(False, description="Take yaw from the poses on waypoint_path")

    @property
    def uses_map(self) -> bool:
        """Whether the node keeps a map. The planner keeps its ceiling in one."""
        return super().uses_map or bool(self.ceiling_m)


class FlightSettings(PlanningSettings):
    """The executor node's parameters, which are all read once."""

    tracking_limit_m: float = Field(
        0.0, ge=0, description="Furthest from the setpoint; 0 leaves it to the vehicle file"
    )
    standby_setpoints: bool = Field(False, description="Stream the vehicle's own place while idle")
    mavros_setpoint_topic: str = Field(
        "mavros/setpoint_raw/local", description="Where mavros_msgs is installed; empty for none"
    )

    def tracking_limit_for_m(self, vehicle: Vehicle) -> float:
        """Return the greatest allowed tracking error: by default 2.5 corridors, from 1 to 5 m."""
        return self.tracking_limit_m or min(max(2.5 * vehicle.limits.corridor_m, 1.0), 5.0)


def refuse_misspelt(names: Iterable[str], model: type[BaseModel]) -> None:
    """Raise `OptionError` for a name that resembles a field of `model`, but is not one.

    Other unknown names are allowed, because a parameter file may serve several nodes.
    """
    fields = model.model_fields
    spellings = {re.sub("_(m|s|ms|mps|kg)$", "", field): field for field in fields}
    spellings |= {field: field for field in fields}
    for name in set(names) - set(fields):
        for near in get_close_matches(name, spellings, 1, MIN_SIMILARITY):
            raise OptionError(f"{name} is no parameter; {spellings[near]} is")


def checked(model: type[Model], values: Mapping[str, object]) -> Model:
    """Return the model with these values. Raises `OptionError`, which names each bad one."""
    try:
        return model.model_validate(dict(values))
    except ValidationError as error:
        faults = (
            f"{fault['loc'][0]} is {fault['input']!r}: {fault['msg']}" for fault in error.errors()
        )
        raise OptionError("; ".join(faults)) from None


def checked_settings(values: Mapping[str, object]) -> PlannerSettings:
    """Return the planner's settings, checked as planning options too. Raises `OptionError`."""
    settings = checked(PlannerSettings, values)
    Options(**settings.plan_options())
    return settings
