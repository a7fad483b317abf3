"""The vehicle file: what an aircraft is, and the limits that its plans keep."""

import re
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

FORMAT_VERSION = 1
MAX_ROTORS = 8
MAX_STORED_FLIGHTS = 400
SMALLEST, LARGEST = 1e-15, 1e9  # far outside any aircraft; their squares do not overflow


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):  # Python would count it as 0 or 1
        raise ValueError("must be a number")
    return value


def _plausible(value: float) -> float:
    if value and not SMALLEST <= abs(value) <= LARGEST:
        raise ValueError(f"must be a finite number, of a size from {SMALLEST:g} to {LARGEST:g}")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean), AfterValidator(_plausible)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
CellCount = Annotated[int, BeforeValidator(_not_boolean), Field(ge=1, le=200)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class VehicleSection(_Strict):
    """A key ends in its unit; `sources` says, by key, where each number comes from."""

    sources: dict[str, str] = {}

    @model_validator(mode="after")
    def _sources_name_keys(self) -> Self:
        for key in self.sources.keys() - type(self).model_fields.keys():
            raise ValueError(f"sources names {key!r}, which is not a key of this section")
        for key, source in self.sources.items():
            if re.fullmatch(r"[-+.\deE]+", source):  # its default would silently take its place
                raise ValueError(f"{key} is indented under sources, where its number has no effect")
        return self


class Airframe(VehicleSection):
    mass_kg: Positive
    inertia_kg_m2: tuple[Positive, Positive, Positive]
    body_drag_n_s2_per_m2: NonNegative


class RotorMount(_Strict):
    x_m: Number
    y_m: Number
    spin: Literal["cw", "ccw"]


class Rotors(VehicleSection):
    layout: Annotated[tuple[RotorMount, ...], Field(min_length=4, max_length=MAX_ROTORS)]
    radius_m: Positive
    thrust_n_s2_per_rad2: Positive
    torque_n_m_s2_per_rad2: Positive
    drag_n_s2_per_rad_m: NonNegative = 0.0
    max_speed_rad_per_s: Positive
    max_speed_cell_v: Positive | None = None
    max_thrust_n: Positive | None = None
    spin_up_s: Positive
    spin_down_s: Positive

    @property
    def top_thrust_n(self) -> float:
        """The most that one rotor gives."""
        at_top_speed_n = self.thrust_n_s2_per_rad2 * self.max_speed_rad_per_s**2
        return min(at_top_speed_n, self.max_thrust_n or at_top_speed_n)


class Power(VehicleSection):
    eta_w_per_n1_5: Positive
    induced_share: Fraction = 0.0
    climb_factor: NonNegative = 1.0
    profile_w_s2_per_m2_n0_5: NonNegative = 0.0
    axial_w_s2_per_m2_n0_5: NonNegative = 0.0
    avionics_w: NonNegative = 0.0
    air_density_kg_per_m3: Positive = 1.225
    relative_std: Annotated[Number, Field(ge=0, le=0.5)] = 0.15


class Battery(VehicleSection):
    cells: CellCount
    capacity_ah: Positive
    capacity_relative_std: Annotated[Number, Field(ge=0, le=0.5)] = 0.05
    soc_points: Annotated[tuple[Fraction, ...], Field(min_length=2, max_length=1001)]
    cell_open_circuit_v: tuple[Positive, ...]
    cell_resistance_ohm: tuple[Positive, ...]
    temperature_points_c: Annotated[tuple[Number, ...], Field(min_length=1, max_length=100)]
    resistance_factor: tuple[Positive, ...]
    cell_warming_v_per_c: tuple[Annotated[Number, Field(ge=-0.01, le=0.01)], ...] | None = None
    cell_rc_resistance_ohm: NonNegative = 0.0
    rc_time_constant_s: Positive = 3.3
    cell_slow_resistance_ohm: NonNegative = 0.0
    slow_time_constant_s: Positive = 100.0
    temperature_c: Annotated[Number, Field(ge=-60, le=100)] = 23.0
    cell_cutoff_v: Positive
    reserve_soc: Annotated[Number, Field(ge=0, lt=1)] = 0.2
    tested_cells: CellCount | None = None  # in the logs that it was fitted to, if not `cells`

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        for axis, column in (
            ("soc_points", "cell_open_circuit_v"),
            ("soc_points", "cell_resistance_ohm"),
            ("soc_points", "cell_warming_v_per_c"),
            ("temperature_points_c", "resistance_factor"),
        ):
            values = getattr(self, column)
            if values is not None and len(getattr(self, axis)) != len(values):
                raise ValueError(f"{column} needs one value for each of {axis}")
        for rising in ("soc_points", "cell_open_circuit_v", "temperature_points_c"):
            if any(a >= b for a, b in pairwise(getattr(self, rising))):
                raise ValueError(f"{rising} must rise from each value to the next")
        if (self.soc_points[0], self.soc_points[-1]) != (0, 1):
            raise ValueError("soc_points must run from 0 to 1")
        if self.cell_cutoff_v >= self.cell_open_circuit_v[-1]:
            raise ValueError(
                "cell_cutoff_v is for one cell, and must be below a full cell's voltage"
            )
        return self


class FlightLimits(VehicleSection):
    """`null` leaves a speed to the rotors."""

    speed_m_per_s: Positive | None
    climb_m_per_s: Positive | None
    descent_m_per_s: Positive | None
    tilt_deg: Annotated[Number, Field(ge=5, le=80)]
    body_rate_deg_per_s: Annotated[Number, Field(ge=10)]
    yaw_rate_deg_per_s: Annotated[Number, Field(ge=5)] = 60.0
    acceleration_m_per_s2: Annotated[Number, Field(ge=0.1)] | None = None
    jerk_m_per_s3: Annotated[Number, Field(ge=0.1)] | None = None
    corridor_m: Annotated[Number, Field(ge=0.01)]
    return_height_m: NonNegative = 30.0


def _lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


class AutopilotSection(VehicleSection):
    """Who flies the plans. A parameter that is not listed has the firmware's stock value."""

    firmware: Annotated[Literal["px4", "ardupilot", "ideal"], BeforeValidator(_lower_case)]
    parameters: dict[str, Number] = {}
    position_error_m: Annotated[Number, Field(ge=0, le=20)] | None = None  # at its greatest


# Products of the airspeeds along the body's axes; `ww` is the mean rotor speed squared.
_AIR_TERMS = ("x", "y", "z", "xx", "yy", "zz", "xy", "xz", "yz", "x|x|", "y|y|", "z|z|")
RESIDUAL_TERMS = ("1", *_AIR_TERMS, "ww", *(f"{term}ww" for term in _AIR_TERMS))
PerAxis = tuple[Number, Number, Number]


class Residual(VehicleSection):
    """What the rotor and drag models leave out, as polynomials in the body's frame."""

    lowest_airspeed_m_per_s: PerAxis
    highest_airspeed_m_per_s: PerAxis
    rotor_speed_range_rad_per_s: tuple[NonNegative, NonNegative]
    force_n: dict[str, PerAxis] = {}
    torque_n_m: dict[str, PerAxis] = {}

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        for term in sorted({*self.force_n, *self.torque_n_m} - {*RESIDUAL_TERMS}):
            raise ValueError(f"{term!r} is not one of the terms {', '.join(RESIDUAL_TERMS)}")
        ends = zip(self.lowest_airspeed_m_per_s, self.highest_airspeed_m_per_s, strict=True)
        if any(low > high for low, high in (*ends, self.rotor_speed_range_rad_per_s)):
            raise ValueError("the low end of a range is above its high end")
        return self


FLIGHT_FEATURES = ("payload_share", "wind_m_per_s", "speed_m_per_s", "power_over_hover")
Doubt = Annotated[Number, Field(ge=0, le=2)]


class Flights(VehicleSection):
    """Real flights against the physics, and the GP through them. docs/fitting.md explains it."""

    level_rad: tuple[Number, Number] | None = None
    ground_w: NonNegative
    take_off_wh: NonNegative
    spin_up_w: NonNegative | None = None
    usual_wind_m_per_s: Annotated[Number, Field(ge=0, le=50)]
    fitted_relative_std: Doubt
    flight_std: Annotated[Doubt, Field(ge=1e-4)]
    outing_std: Doubt
    outing_days: Positive
    season_std: Doubt
    season_days: Positive
    trend_std: Doubt
    local_std: Doubt
    widening: Positive
    # Columns, with a value for each flight.
    unix_day: tuple[Number | None, ...]
    payload_share: tuple[NonNegative, ...]
    wind_m_per_s: tuple[NonNegative, ...]
    speed_m_per_s: tuple[NonNegative, ...]
    power_over_hover: tuple[Positive, ...]
    energy_ratio: Annotated[
        tuple[Annotated[Number, Field(ge=0.1, le=10)], ...],
        Field(min_length=1, max_length=MAX_STORED_FLIGHTS),
    ]

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        for column in ("unix_day", *FLIGHT_FEATURES):
            if len(getattr(self, column)) != len(self.energy_ratio):
                raise ValueError(f"{column} needs one value for each of energy_ratio")
        return self


class Vehicle(_Strict):
    format_version: Literal[1]
    name: str
    summary: str = ""
    airframe: Airframe
    rotors: Rotors
    power: Power
    battery: Battery
    limits: FlightLimits
    autopilot: AutopilotSection | None = None  # unnamed: plans suit both stock autopilots
    residual: Residual | None = None
    flights: Flights | None = None

    def with_autopilot(self, autopilot: AutopilotSection | str) -> "Vehicle":
        """The same aircraft under another autopilot: a section, or a firmware's name."""
        if isinstance(autopilot, str):
            autopilot = AutopilotSection.model_validate({"firmware": autopilot})
        return self.model_copy(update={"autopilot": autopilot})

    @property
    def top_speed_rad_per_s_v(self) -> float:
        """The rotor speed that each volt of the loaded pack allows, up to the rotors' own limit."""
        cell_v = self.rotors.max_speed_cell_v or self.battery.cell_cutoff_v
        return self.rotors.max_speed_rad_per_s / (self.battery.cells * cell_v)

    @property
    def assured_thrust_n(self) -> float:
        """What one rotor still gives at the cut-off voltage, and so all that a plan may use."""
        cutoff_v = self.battery.cell_cutoff_v
        share = min(cutoff_v / (self.rotors.max_speed_cell_v or cutoff_v), 1.0)
        speed = share * self.rotors.max_speed_rad_per_s
        return min(self.rotors.top_thrust_n, self.rotors.thrust_n_s2_per_rad2 * speed**2)

    @model_validator(mode="after")
    def _top_speed_is_reachable(self) -> Self:
        if (self.rotors.max_speed_cell_v or 0) > self.battery.cell_open_circuit_v[-1]:
            raise ValueError(
                "rotors.max_speed_cell_v is for one cell, and cannot exceed a full cell's voltage"
            )
        return self
