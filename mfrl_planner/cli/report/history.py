"""A flight's power, charge and voltage over time, as its forecast counts them."""

from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.cli.flights import ForecastFlight
from mfrl_planner.energy.forecast import corrected_discharge
from mfrl_planner.vehicle import Vehicle


class History(NamedTuple):
    """`soc` and `voltage_v` have the columns of a `Discharge`."""

    times_s: Floats  # from 0 to the end, one more than there are steps
    energy_wh: Floats  # used by each time
    soc: Floats  # at each time; below 0 once the pack is empty
    middles_s: Floats
    power_w: Floats  # through each step
    voltage_v: Floats

    def soc_at(self, times_s: Floats, column: int) -> Floats:
        """Interpolate one column of the state of charge at these times, clipped to 0 to 1."""
        return np.interp(times_s, self.times_s, self.soc[:, column]).clip(0, 1)


def history_of(vehicle: Vehicle, flight: ForecastFlight) -> History:
    """Return the power, charge and voltage at each step of a flight's power profile."""
    options, power, forecast = flight.options, flight.source.power, flight.forecast
    pack = pack_of(vehicle.battery, options.battery_temperature_c)
    correction = forecast.correction_of(power)
    drawn = corrected_discharge(vehicle, pack, power, forecast.soc_start, correction)
    times_s, power_w = np.append(0, power.steps_s.cumsum()), correction.ratio * power.power_w
    return History(
        times_s=times_s,
        energy_wh=np.append(0, (power.steps_s * power_w).cumsum() / 3600),
        soc=np.vstack([np.full(3, forecast.soc_start), drawn.soc]),
        middles_s=times_s[1:] - power.steps_s / 2,
        power_w=power_w,
        voltage_v=drawn.voltage_v,
    )
