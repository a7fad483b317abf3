"""Real firmware's true track of a mission file, with terrain served as a ground station does."""

from unittest.mock import patch

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from mfrl_planner import read_mission
from mfrl_planner.mission.geodesy import east_north_m
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.firmware.bridges.ardupilot import SIMULATION_PARAMETERS
from mfrl_planner.simulation.firmware.mission_items import numbered_for, read_items
from mfrl_planner.simulation.firmware.mission_mode import fly_items
from mfrl_planner.simulation.firmware.procedures import FlightProcedures
from mfrl_planner.simulation.firmware.site import FlightSite
from mfrl_planner.simulation.firmware.sitl import FirmwareSimulation
from mfrl_planner.simulation.result import POSITION

BLOCKS_NORTH, BLOCKS_EAST, BLOCK_POINTS = 7, 8, 4
WITH_TERRAIN = {"TERRAIN_ENABLE": 1, "TERRAIN_SPACING": 10, "TERRAIN_OFS_MAX": 0}


def true_flight(vehicle, program, path, environment, **conditions):
    """Return the rows of x, y, z, and the duration. The simulated ground itself is level."""
    mission = read_mission(path, terrain=environment.terrain_loader)
    site = FlightSite(home=mission.home)
    follows = mission.orders.above_ground.any()
    with (
        patch.dict(SIMULATION_PARAMETERS, WITH_TERRAIN if follows else {}),
        FirmwareSimulation(vehicle, program, site, **conditions) as simulation,
    ):
        link, update = simulation.link, simulation.link.state.update

        def serve(message, now_s):
            if message.get_type() == "TERRAIN_REQUEST":
                for block in _terrain_blocks(message, site.home, environment):
                    link.send(block)
            update(message, now_s)

        link.state.update = serve
        if follows:
            stream = mavlink.MAV_DATA_STREAM_EXTRA3  # it asks for terrain in this one
            link.send(mavlink.MAVLink_request_data_stream_message(1, 1, stream, 10, 1))
        items = numbered_for(simulation.firmware, read_items(path).items, site.home)
        flight = fly_items(FlightProcedures(simulation), mission, items, Disturbances())
    assert flight.cause is None, flight.cause
    return flight.track[:, POSITION], flight.duration_s


def _terrain_blocks(request, home, environment):
    corner_m = east_north_m(home, [request.lat / 1e7, request.lon / 1e7], ["a grid"])[0]
    north, east = np.indices((BLOCK_POINTS,) * 2).reshape(2, -1)
    for bit in range(BLOCKS_NORTH * BLOCKS_EAST):
        if request.mask >> bit & 1:
            row, column = BLOCK_POINTS * np.array(divmod(bit, BLOCKS_EAST))
            points_m = corner_m + request.grid_spacing * np.column_stack(
                [east + column, north + row]
            )
            ground_m = np.nan_to_num(environment.ground_m(np.insert(points_m, 2, 0, axis=1)))
            altitudes_m = (home.altitude_m + ground_m).round().astype(int).tolist()
            yield mavlink.MAVLink_terrain_data_message(
                request.lat, request.lon, request.grid_spacing, bit, altitudes_m
            )
