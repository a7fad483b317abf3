"""How a reader gets the terrain, for heights above the ground."""

from collections.abc import Callable

from mfrl_planner.arrays import Floats
from mfrl_planner.mission.geodesy import Home

# Gives the ground's z under each row of x, y, z, or NaN. `Environment.ground_m` is one.
GroundHeights = Callable[[Floats], Floats]
# Gives the terrain round a file's home and its rows of x, y, z, whose z is not yet known.
TerrainLoader = Callable[[Home | None, Floats], GroundHeights]

NEEDS_TERRAIN = (
    ", and no terrain is given; add --terrain FILE, or --terrain flat if the ground is level"
)
NO_DATA = "it is where the terrain has no data"
