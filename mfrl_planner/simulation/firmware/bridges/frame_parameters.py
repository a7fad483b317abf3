"""The parameters that an owner sets for an airframe: geometry, hover throttle and rate gains."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4, parameter_values
from mfrl_planner.battery.circuit import Pack, load_for_power, source_at
from mfrl_planner.compiled.algebra import zero
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.simulation.firmware.bridges.ardupilot_frames import copter_frame
from mfrl_planner.simulation.physics.plant import Plant, top_speed
from mfrl_planner.vehicle.description import AutopilotSection, Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2
from mfrl_planner.vehicle.power import steady_power

Parameters = dict[str, float]
STOCK_AUTHORITY_RANGE = 0.6, 1.5  # of `RateGains.authority`, over which stock gains are kept
STOCK_MOTOR_LAG_S = 0.04  # slower motors need more derivative gain
LOW_HOVER_THROTTLE = 0.3  # below this, ArduPilot's stock vertical gains are too high
PX4_VEHICLE_TYPES = {4: 2, 6: 13, 8: 14}  # MAV_TYPE, by the number of rotors


class RateGains(NamedTuple):
    """A firmware's stock PID gains for one axis of its rate loop."""

    prefix: str
    p: float
    i: float
    d: float
    authority: float  # rad/s^2 for a unit of output, on an airframe that they suit (the x500)


STOCK_GAINS = {
    PX4: (
        RateGains("MC_ROLLRATE_", 0.15, 0.2, 0.003, 194.0),
        RateGains("MC_PITCHRATE_", 0.15, 0.2, 0.003, 194.0),
        RateGains("MC_YAWRATE_", 0.2, 0.1, 0.0, 13.7),
    ),
    ARDUPILOT: (
        RateGains("ATC_RAT_RLL_", 0.135, 0.135, 0.0036, 137.0),
        RateGains("ATC_RAT_PIT_", 0.135, 0.135, 0.0036, 137.0),
        RateGains("ATC_RAT_YAW_", 0.18, 0.018, 0.0, 6.8),
    ),
}


def listed_parameters(section: AutopilotSection) -> Parameters:
    """Return the parameters that the vehicle file lists.

    ArduPilot gets both the old and the new name of a renamed one, and ignores the unknown name.
    """
    values = parameter_values(section)
    renamed = RENAMED if section.firmware == ARDUPILOT else {}
    names = [renamed.get(name.upper(), (name.upper(),))[0] for name in section.parameters]
    newer = {new: values[old] / factor for new, (old, factor) in renamed.items() if old in names}
    return {name: values[name] for name in names} | newer


def frame_parameters(
    firmware: str, vehicle: Vehicle, plant: Plant, pack: Pack, soc: float
) -> Parameters:
    """Return the geometry, hover throttle and rate gains for the declared plant and payload."""
    top_thrust_n = _top_thrust_n(plant, pack, soc)
    hover = float(plant.physics.mass_kg * GRAVITY_MPS2 / (plant.physics.rotor_count * top_thrust_n))
    gains = _rate_gains(firmware, plant, top_thrust_n)
    if firmware == PX4:
        return _px4_geometry(plant) | {"MPC_THR_HOVER": min(max(hover, 0.1), 0.8)} | gains
    frame, _ = copter_frame(vehicle)
    if hover < LOW_HOVER_THROTTLE:  # the rule of ArduPilot's tuning guide, under both names
        gains |= {"PSC_ACCZ_P": hover, "PSC_ACCZ_I": 2 * hover}
        gains |= {"PSC_D_ACC_P": hover / 10, "PSC_D_ACC_I": hover / 5}
    geometry = {"FRAME_CLASS": frame.frame_class, "FRAME_TYPE": frame.frame_type}
    return geometry | {"MOT_THST_HOVER": min(max(hover, 0.125), 0.6875)} | gains


@kernel
def _top_thrust_n(plant: Plant, pack: Pack, soc: float) -> float:
    """Return one rotor's top thrust, at the pack's voltage in hover."""
    open_v, resistance_ohm = source_at(pack, soc)
    hover_w = steady_power(plant.physics, zero())
    voltage_v = load_for_power(open_v, resistance_ohm, hover_w).terminal_v
    return plant.physics.thrust_coefficient * top_speed(plant, voltage_v) ** 2


def _px4_geometry(plant: Plant) -> Parameters:
    count = int(plant.physics.rotor_count)
    parameters: Parameters = {"CA_AIRFRAME": 0, "CA_ROTOR_COUNT": count}
    parameters["MAV_TYPE"] = PX4_VEHICLE_TYPES.get(count, 2)
    for rotor, (roll_m, pitch_m, yaw_m) in enumerate(plant.levers_m[:count].tolist()):
        # PX4's body axes are forward, right and down.
        parameters[f"CA_ROTOR{rotor}_PX"], parameters[f"CA_ROTOR{rotor}_PY"] = -pitch_m, -roll_m
        parameters[f"CA_ROTOR{rotor}_KM"] = -yaw_m
        parameters[f"PWM_MAIN_FUNC{rotor + 1}"] = 101 + rotor
    return parameters


def _rate_gains(firmware: str, plant: Plant, top_thrust_n: float) -> Parameters:
    """Where stock gains do not suit an axis, gains that give it the x500's loop gain."""
    lag_s, parameters = float(plant.spin_up_s + plant.spin_down_s) / 2, {}
    torques_n_m = top_thrust_n * (_mixer_of(firmware, plant) * plant.levers_m).sum(axis=0)
    for stock, authority in zip(
        STOCK_GAINS[firmware], torques_n_m * plant.per_inertia, strict=True
    ):
        ratio = float(authority / stock.authority)
        slow_motors = stock.d > 0 and lag_s > STOCK_MOTOR_LAG_S
        if slow_motors or not STOCK_AUTHORITY_RANGE[0] <= ratio <= STOCK_AUTHORITY_RANGE[1]:
            derivative = max(stock.d, stock.p * lag_s / 2) if slow_motors else stock.d
            for term, gain in zip("PID", (stock.p, stock.i, derivative), strict=True):
                parameters[stock.prefix + term] = gain / ratio
    return parameters


def _mixer_of(firmware: str, plant: Plant) -> Floats:
    """Each rotor's throttle for a unit of roll, pitch and yaw, as the firmware normalises it."""
    shares = plant.physics.allocation[:, 1:]
    mixer = shares / np.abs(shares).max(axis=0)
    if firmware == ARDUPILOT:
        return mixer / 2
    tilting = mixer[:, :2]
    tilting /= np.sqrt(2 * (tilting**2).sum(axis=0) / (np.abs(tilting) > 1e-3).sum(axis=0))
    return mixer
