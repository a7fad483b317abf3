"""The simulator's messages. They hold no numpy scalars, which rclpy serialises incorrectly."""

import math

from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState

from mfrl_planner.battery.description import Battery
from mfrl_planner.nodes.conversions.motion_messages import fill_odometry
from mfrl_planner.simulation.physics.state import Aircraft


def fill_aircraft(message: Odometry, aircraft: Aircraft) -> None:
    """Overwrite the message's pose and twist."""
    motion = aircraft.position_m, aircraft.velocity_mps, aircraft.attitude_xyzw
    fill_odometry(message, *(values.tolist() for values in (*motion, aircraft.rates_rad_per_s)))


def battery_message(aircraft: Aircraft, declared: Battery, temperature_c: float) -> BatteryState:
    """Return a battery reading. Its `percentage` is exact, and its capacity the declared one."""
    voltage_v, soc = float(aircraft.voltage_v), max(float(aircraft.soc), 0.0)
    return BatteryState(
        voltage=voltage_v,
        temperature=float(temperature_c),
        current=-float(aircraft.current_a),
        charge=soc * declared.capacity_ah,
        capacity=math.nan,
        design_capacity=float(declared.capacity_ah),
        percentage=soc,
        power_supply_status=BatteryState.POWER_SUPPLY_STATUS_DISCHARGING,
        power_supply_health=(
            BatteryState.POWER_SUPPLY_HEALTH_GOOD if soc else BatteryState.POWER_SUPPLY_HEALTH_DEAD
        ),
        present=True,
        cell_voltage=[voltage_v / declared.cells] * declared.cells,
    )
