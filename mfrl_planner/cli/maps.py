"""`--terrain`, `--obstacles` and `--home`: the environment of each mission of a command."""

import math
from copy import copy
from dataclasses import replace
from pathlib import Path

from mfrl_planner.arrays import Floats
from mfrl_planner.cli.flags import PlanningFlags
from mfrl_planner.compiled.clock import excluding_load_time
from mfrl_planner.environment import FLAT, Environment
from mfrl_planner.environment.loading import MapFiles
from mfrl_planner.environment.map_files import reading
from mfrl_planner.environment.terrain_reader import read_terrain
from mfrl_planner.errors import MissionError, OptionError
from mfrl_planner.mission import Mission
from mfrl_planner.mission.above_ground import GroundHeights
from mfrl_planner.mission.geodesy import MAX_HOME_ALTITUDE_M, Home, east_north_m
from mfrl_planner.mission.mavlink.heights import CHECK_THE_HEIGHTS, states_sea_level
from mfrl_planner.mission.reader import parse_mavlink
from mfrl_planner.mission.text import read_text
from mfrl_planner.planning.options import Options

SAME_HOME_M = 1.0


class Maps:
    """The maps of one command. Bad flags raise `MfrlError` before any mission is read."""

    def __init__(self, flags: PlanningFlags) -> None:
        limits = flags.limits()
        for name in (None if flags.terrain == "flat" else flags.terrain, flags.obstacles):
            if name is not None:
                with reading(name):
                    pass
        self._home = None if flags.home is None else _home(flags.home)
        self.files = MapFiles(
            terrain=flags.terrain,
            obstacles=flags.obstacles,
            clearance_m=limits.clearance_m,
            ceiling_m=limits.ceiling_m,
        )

    def ground_around(self, home: Home | None, positions_m: Floats) -> GroundHeights:
        """The `terrain` of `read_mission`, for a command that has `--terrain`."""
        path, terrain = self.files.terrain, FLAT
        if path is not None and path != "flat":
            terrain = read_terrain(path, home or self._home, positions_m)
        return Environment(terrain=terrain).ground_m

    def around(self, path: str, mission: Mission, options: Options) -> tuple[Mission, Options]:
        """Return the mission that was read from `path`, and the options with its environment."""
        if self._home:
            mission = _placed(mission, self._home)
        file = parse_mavlink(read_text(Path(path))) if mission.orders else None
        corrected = any(note.startswith(CHECK_THE_HEIGHTS) for note in mission.notes)
        above_home = file is None or corrected or not states_sea_level(file)
        with excluding_load_time():
            mission, environment = self.files.around(mission, above_home)
        if stated := options.environment:  # the flags' wind and air
            air = stated.air.filled_from(environment.air) if stated.air else environment.air
            environment = replace(environment, wind=stated.wind, air=air)
        return mission, replace(options, environment=environment)


def _home(text: str) -> Home:
    try:
        home = Home(*map(float, text.split(",")))
        east_north_m(home, home[:2], ["it"])
    except (TypeError, ValueError, MissionError):
        raise OptionError(
            f"--home is {text!r}, but must be LAT,LON in degrees, such as -35.3633,149.1652, "
            f"or LAT,LON,ALT with ALT within {MAX_HOME_ALTITUDE_M:g} m of sea level"
        ) from None
    return home


def _placed(mission: Mission, home: Home) -> Mission:
    """A mission that has a home keeps it, and takes only an altitude that it lacks."""
    if own := mission.home:
        moved_m = math.hypot(*east_north_m(own, home[:2], ["--home"])[0])
        if moved_m > SAME_HOME_M or abs(own.altitude_m - home.altitude_m) > SAME_HOME_M:
            stated = ",".join(f"{value:.9g}" for value in own if not math.isnan(value))
            raise OptionError(f"it has its own home, {stated}, which --home cannot move")
        home = own._replace(altitude_m=home.altitude_m) if math.isnan(own.altitude_m) else own
    placed = copy(mission)
    placed.home = home
    return placed
