"""The vehicle file: the aircraft's parameters, and the limits that its plans must satisfy."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from mfrl_planner.battery.description import Battery
from mfrl_planner.schema import Fraction, NonNegative, Number, Positive, StrictModel, VehicleSection

FORMAT_VERSION = 1
MAX_ROTORS = 8
MAX_STORED_FLIGHTS = 400


class Airframe(VehicleSection):
    """The mass with the pack, the principal moments of inertia, and the quadratic body drag."""

    mass_kg: Positive
    inertia_kg_m2: tuple[Positive, Positive, Positive]
    body_drag_n_s2_per_m2: NonNegative


class RotorMount(StrictModel):
    """A rotor's position from the centre of gravity (x forward, y left) and its spin."""

    x_m: Number
    y_m: Number
    spin: Literal["cw", "ccw"]


class Rotors(VehicleSection):
    """The rotors' layout, aerodynamic coefficients, speed limit and time constants."""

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
        """The maximum thrust of one rotor."""
        at_top_speed_n = self.thrust_n_s2_per_rad2 * self.max_speed_rad_per_s**2
        return min(at_top_speed_n, self.max_thrust_n or at_top_speed_n)


class Power(VehicleSection):
    """The parameters of the power model, whose formula is in docs/vehicles.md."""

    eta_w_per_n1_5: Positive
    induced_share: Fraction = 0.0
    climb_factor: NonNegative = 1.0
    profile_w_s2_per_m2_n0_5: NonNegative = 0.0
    axial_w_s2_per_m2_n0_5: NonNegative = 0.0
    avionics_w: NonNegative = 0.0
    air_density_kg_per_m3: Positive = 1.225
    relative_std: Annotated[Number, Field(ge=0, le=0.5)] = 0.15


class FlightLimits(VehicleSection):
    """The limits of every plan. A speed of `None` is limited only by the rotors."""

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


MISSION_FEATURES = ("leg_m", "speed_m_per_s", "turn_rad", "slope")
MotionRatio = Annotated[Number, Field(ge=0.2, le=5)]


class LoggedMissions(StrictModel):
    """How logged missions were flown, against the autopilot's model. See docs/fitting.md."""

    cruise_is_known: bool  # whether the logs show the speed of a mission that commands none
    take_off_delay_s: Annotated[Number, Field(ge=0, le=600)]
    corner_wait_s: Annotated[Number, Field(ge=0, le=600)]
    mission_std: Annotated[Number, Field(ge=1e-4, le=2)]
    route_std: Annotated[Number, Field(ge=0, le=2)]
    length_scale: Positive
    # Columns, with a value for each mission.
    leg_m: tuple[Positive, ...]
    speed_m_per_s: tuple[Positive, ...]
    turn_rad: tuple[NonNegative, ...]
    slope: tuple[NonNegative, ...]
    power_ratio: tuple[MotionRatio, ...]
    time_ratio: Annotated[
        tuple[MotionRatio, ...], Field(min_length=1, max_length=MAX_STORED_FLIGHTS)
    ]

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        _require_one_each(self, (*MISSION_FEATURES, "power_ratio"), "time_ratio")
        return self


def _require_one_each(section: StrictModel, columns: tuple[str, ...], of: str) -> None:
    for column in columns:
        if len(getattr(section, column)) != len(getattr(section, of)):
            raise ValueError(f"{column} needs one value for each of {of}")


class AutopilotSection(VehicleSection):
    """The firmware that flies the plans. Parameters that are not listed have stock values."""

    firmware: Annotated[Literal["px4", "ardupilot", "ideal"], BeforeValidator(_lower_case)]
    parameters: dict[str, Number] = Field(default={})
    position_error_m: Annotated[Number, Field(ge=0, le=20)] | None = None  # at its greatest
    assumed: bool = False  # a guess; unless it has `missions`, a mission file's format goes first
    motion_relative_std: Annotated[Number, Field(ge=0, le=1)] | None = None  # in mission mode
    missions: LoggedMissions | None = None

    @property
    def is_unchecked(self) -> bool:
        """Whether it is a guess that no logged mission has corrected."""
        return self.assumed and self.missions is None


# Products of the airspeeds along the body's axes; `ww` is the mean rotor speed squared.
_AIR_TERMS = ("x", "y", "z", "xx", "yy", "zz", "xy", "xz", "yz", "x|x|", "y|y|", "z|z|")
RESIDUAL_TERMS = ("1", *_AIR_TERMS, "ww", *(f"{term}ww" for term in _AIR_TERMS))
PerAxis = tuple[Number, Number, Number]


class Residual(VehicleSection):
    """What the rotor and drag models leave out, as polynomials in the body's frame."""

    lowest_airspeed_m_per_s: PerAxis
    highest_airspeed_m_per_s: PerAxis
    rotor_speed_range_rad_per_s: tuple[NonNegative, NonNegative]
    force_n: dict[str, PerAxis] = Field(default={})
    torque_n_m: dict[str, PerAxis] = Field(default={})

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        for term in sorted({*self.force_n, *self.torque_n_m} - {*RESIDUAL_TERMS}):
            raise ValueError(f"{term!r} is not one of the terms {', '.join(RESIDUAL_TERMS)}")
        ends = zip(self.lowest_airspeed_m_per_s, self.highest_airspeed_m_per_s, strict=True)
        if any(low > high for low, high in (*ends, self.rotor_speed_range_rad_per_s)):
            raise ValueError("the low end of a range is above its high end")
        return self


FLIGHT_FEATURES = ("payload_share", "wind_m_per_s", "speed_m_per_s", "power_over_hover")
RelativeStd = Annotated[Number, Field(ge=0, le=2)]


class Flights(VehicleSection):
    """Logged flights' energy over the model's, and the GP on them. See docs/fitting.md."""

    level_rad: tuple[Number, Number] | None = None
    ground_w: NonNegative
    take_off_wh: NonNegative
    spin_up_w: NonNegative | None = None
    usual_wind_m_per_s: Annotated[Number, Field(ge=0, le=50)]
    fitted_relative_std: RelativeStd
    flight_std: Annotated[RelativeStd, Field(ge=1e-4)]
    outing_std: RelativeStd
    outing_days: Positive
    season_std: RelativeStd
    season_days: Positive
    trend_std: RelativeStd
    local_std: RelativeStd
    payload_std: NonNegative = 0.0
    widening: Positive = 1.0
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
        _require_one_each(self, ("unix_day", *FLIGHT_FEATURES), "energy_ratio")
        return self


class Vehicle(StrictModel):
    """An aircraft, as a vehicle file describes it. It is immutable; `load_vehicle` reads one."""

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
        """Return a copy with another autopilot: a section, or "px4", "ardupilot" or "ideal".

        Raises `ValueError` for any other name.
        """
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
        """One rotor's maximum thrust at the cut-off voltage, which is all that a plan may use."""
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
