"""The true conditions of a simulated flight, which the planner and controller do not know."""

import atexit
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from mfrl_planner.autopilot.stream_limits import controllers_of
from mfrl_planner.autopilot_override import override_autopilot
from mfrl_planner.battery.circuit import with_resistance
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.onboard.settings import read_once
from mfrl_planner.simulation.control.controller import controller_of
from mfrl_planner.simulation.fleet import Fleet
from mfrl_planner.simulation.gazebo.fleet import GazeboFleet
from mfrl_planner.simulation.ground import GroundedFleet
from mfrl_planner.simulation.live.autopilot_interface import SimulatedAutopilot
from mfrl_planner.simulation.live.builtin_autopilot import BuiltinAutopilot
from mfrl_planner.simulation.setting import Setting, setting_of
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.loading import load_vehicle

# The demo and sim.launch.py fly these when no vehicle is named.
DEFAULT_VEHICLE, DEFAULT_FIRMWARE_VEHICLE = "reference", "x500"
Metres = Annotated[float, Field(ge=-1e6, le=1e6)]


class Scenario(BaseModel):
    """The simulator node's parameters. A frozen field is read once, at the start."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    vehicle: str = read_once("", "A preset's name, or a vehicle file; required")
    autopilot: str = read_once("", "px4, ardupilot, ideal, a parameter file or a log")
    firmware: str = read_once("", "A PX4 or ArduCopter SITL program; empty for the built-in model")
    simulator: Literal["builtin", "gazebo"] = read_once("builtin", "builtin or gazebo")
    window: bool = read_once(False, "Open Gazebo's window")
    frame_id: str = read_once("map", "The east-north-up frame", min_length=1)
    publish_clock: bool = read_once(False, "Publish /clock, for nodes with use_sim_time")
    time_scale: float = Field(
        1.0, description="Speed of time; needs publish_clock", ge=0.01, le=1000
    )
    battery_rate_hz: float = read_once(5.0, "Of battery_state", gt=0, le=50)
    self_arming: bool = read_once(True, "A take-off also arms; false is as on a real aircraft")
    report_status: bool = read_once(True, "False leaves out the autopilot's three topics")
    mavlink_port: int = read_once(
        0, "Offer the firmware's MAVLink on this UDP port, for mavlink_bridge", ge=0, le=65535
    )

    origin_latitude_deg: float = read_once(47.397742, "Of x = y = 0", ge=-85, le=85)
    origin_longitude_deg: float = read_once(8.545594, "Of x = y = 0", ge=-180, le=180)
    ground_altitude_m: float = read_once(0.0, "Of the ground, above sea level", ge=-400, le=5000)
    ground_up_m: float = read_once(0.0, "The odometry's z of the ground", ge=-1e4, le=1e4)

    start_east_m: Metres = read_once(0.0, "Where the aircraft starts")
    start_north_m: Metres = read_once(0.0, "Where the aircraft starts")
    start_up_m: float = read_once(0.0, "Above 0, it starts in a hover", ge=0, le=1e4)
    start_yaw_rad: float = read_once(0.0, "Its heading at the start", ge=-7, le=7)
    payload_kg: float = read_once(0.0, "Mass carried", ge=0, le=1e4)
    wind_east_mps: float = Field(0.0, description="Velocity of the air", ge=-100, le=100)
    wind_north_mps: float = Field(0.0, description="Velocity of the air", ge=-100, le=100)

    soc: float = read_once(1.0, "Charge at the start", ge=0, le=1)
    capacity_factor: float = read_once(1.0, "True capacity over the declared", ge=0.01, le=100)
    resistance_factor: float = read_once(1.0, "True resistance over the declared", ge=0.01, le=100)
    battery_temperature_c: float | None = read_once(
        None, "Unset leaves it to the vehicle file", ge=-60, le=100
    )

    pilot_mode: Literal["", "hold", "land", "return"] = Field(
        "", description="Setting it in flight is a pilot's change of mode"
    )
    link_up: bool = Field(True, description="False cuts the link to the autopilot, both ways")
    gnss_offset_east_m: float = Field(
        0.0, description="An error of the fixes; a change resets the estimator", ge=-1e3, le=1e3
    )

    @property
    def origin(self) -> Home:
        """The place on the ground at x = y = 0."""
        return Home(self.origin_latitude_deg, self.origin_longitude_deg, self.ground_altitude_m)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.vehicle:
            raise OptionError("vehicle is not set; give a file or a preset's name")
        if self.time_scale != 1 and not self.publish_clock:
            raise OptionError("time_scale needs publish_clock, and use_sim_time in the other nodes")
        if self.window and self.simulator != "gazebo":
            raise OptionError("window is Gazebo's, and needs simulator:=gazebo")
        if self.firmware and not self.report_status:
            raise OptionError("firmware needs report_status, since setpoints alone cannot arm it")
        if self.mavlink_port and not self.firmware:
            raise OptionError("mavlink_port needs firmware; the built-in model has no MAVLink")
        if self.mavlink_port and self.ground_up_m:
            raise OptionError("with mavlink_port, the firmware's estimator sets ground_up_m")
        if self.firmware and self.window:
            raise OptionError("window cannot be used with firmware")
        return self

    def setting(self, declared: Vehicle) -> Setting:
        """Return the true aircraft and pack, with a controller that knows only `declared`."""
        wind_mps = self.wind_east_mps, self.wind_north_mps
        plant, pack, controller = setting_of(
            declared, wind_mps, self.payload_kg, self.battery_temperature_c, controller_of(declared)
        )
        pack = pack._replace(capacity_as=self.capacity_factor * pack.capacity_as)
        return Setting(plant, with_resistance(pack, self.resistance_factor), controller)

    def start(self) -> tuple[Vehicle, SimulatedAutopilot]:
        """Return the declared vehicle, and the simulated aircraft, compiled and at time 0."""
        declared = override_autopilot(load_vehicle(self.vehicle), self.autopilot or None)
        setting = self.setting(declared)
        if self.firmware:
            return declared, self._start_firmware(declared, setting)
        place = [[self.start_east_m, self.start_north_m, self.start_up_m, self.start_yaw_rad]]
        fleet: Fleet
        if self.simulator == "gazebo":
            fleet = GazeboFleet(setting, place, soc=self.soc, ground=True, window=self.window)
        else:
            fleet = GroundedFleet(setting, place, soc=self.soc)
        autopilot = BuiltinAutopilot(
            fleet, next(iter(controllers_of(declared)), None), self.self_arming
        )
        autopilot.warm_up()
        return declared, autopilot

    def _start_firmware(self, declared: Vehicle, setting: Setting) -> SimulatedAutopilot:
        # Only real firmware needs pymavlink, which is slow to load.
        from mfrl_planner.simulation.firmware.autopilot import FirmwareAutopilot
        from mfrl_planner.simulation.firmware.site import FlightSite
        from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation

        simulation = FirmwareSimulation(
            declared,
            self.firmware,
            FlightSite(
                (self.start_east_m, self.start_north_m, 0.0), self.start_yaw_rad, home=self.origin
            ),
            soc=self.soc,
            wind_mps=(self.wind_east_mps, self.wind_north_mps),
            payload_kg=self.payload_kg,
            battery_temperature_c=self.battery_temperature_c,
            simulator=self.simulator,
            true_pack=setting.pack,
        )
        atexit.register(simulation.close)
        return FirmwareAutopilot(simulation, self.start_up_m, self.self_arming, self.mavlink_port)
