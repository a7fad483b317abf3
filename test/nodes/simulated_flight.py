"""One flight of the whole suite in Gazebo, for pytest and for launch_testing."""

import pytest

from mfrl_planner.nodes.demo.run import fly
from nodes.running import waypoints

VEHICLE, SOC = "x500", 0.7
POINTS_M = [
    (0.0, 0.0, 0.0),
    (0.0, 0.0, 4.0),
    (20.0, 0.0, 5.0),
    (20.0, 15.0, 4.0),
    (20.0, 15.0, 0.0),
]


def check_that_it_flies_as_forecast(client):
    flight = fly(client, waypoints(POINTS_M), time_scale=3.0)
    assert flight.positions[-1, 1:] == pytest.approx(POINTS_M[-1], abs=0.1)
    assert (flight.tracking_m**2).mean() ** 0.5 < 0.3  # the x500 flies on the model of PX4
    assert flight.prediction.soc_start == pytest.approx(SOC, abs=0.03)
    # The readings are 0.2 s apart, and take in a moment on the ground at each end.
    assert flight.energy_wh == pytest.approx(flight.prediction.energy_wh, rel=0.04)
    used = flight.readings[0, 1] - flight.soc_end
    assert used == pytest.approx(flight.prediction.soc_start - flight.prediction.soc_end, rel=0.05)
    assert flight.readings[-1, 2] < 15  # landed: only the avionics draw power
