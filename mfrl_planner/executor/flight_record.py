"""What an executor must remember if it is restarted: home, the fences, and what it was doing."""

import math
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from mfrl_planner.executor.geofence import fence_numbers_m, fence_of
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.states import Phase
from mfrl_planner.mission import Fence
from mfrl_planner.onboard.odometry import Triple
from mfrl_planner.vehicle.physics import physics_of

SAME_BOOT_S = 2.0
StoredFence = tuple[bool, list[float]]  # whether it is an inclusion, and its numbers


class AircraftSession(NamedTuple):
    """Identifies one power-on of the aircraft, since stored positions are valid only within it."""

    odometry_publishers: tuple[str, ...]
    uptime_s: float = 0.0  # of the autopilot, where that is known
    boot_time_s: float | None = None  # on the wall clock

    def continues_in(self, later: "AircraftSession") -> bool:
        """Whether the odometry has the same source, or the autopilot has not booted since."""
        if set(self.odometry_publishers) & set(later.odometry_publishers):
            return later.uptime_s >= self.uptime_s
        if self.boot_time_s is None or later.boot_time_s is None:
            return False
        return abs(self.boot_time_s - later.boot_time_s) < SAME_BOOT_S


class FlightRecord(BaseModel):
    """What is stored for a restart. Positions are in the flight frame, at `offset_m`."""

    format_version: Literal[1] = 1
    session: AircraftSession
    phase: Literal[*Phase.__members__]  # type: ignore[valid-type]
    new_flight: bool
    offset_m: Triple
    chosen_home_m: Triple | None
    trail_m: list[Triple]
    highest_m: float
    clearance_m: float
    options: dict[str, Any]
    goal_fences: list[StoredFence]
    operator_fences: list[StoredFence]
    ceiling_m: float | None  # of `set_fences`; the parameter may differ after a restart
    landing_route_m: list[Triple] | None = None
    own_landing: bool = False
    map_placement_m: tuple[Triple, Triple] | None = None  # the take-off point, and the map's shift


def record_key(executor: MissionExecutor) -> tuple[object, ...]:
    """Return a cheap value that changes whenever the record needs to be written again."""
    controller, chosen_m = executor.controller, executor.area.chosen_home_m
    offset_m, mission = tuple(executor.inputs.frame.offset_m), controller.trajectories.mission
    return controller.phase, controller.new_flight, mission, offset_m, chosen_m is None


def record_of(executor: MissionExecutor, session: AircraftSession) -> FlightRecord:
    """The executor's present record. It copies references only, so it is quick."""
    controller, mission = executor.controller, executor.controller.trajectories.mission
    geofence, chosen_m = mission.geofence, executor.area.chosen_home_m
    ceiling_m, route_m = geofence.operator_ceiling_m, mission.landing_route_m
    if route_m is not None and not geofence.fences:
        route_m = route_m[[int(route_m[:, 2].argmax()), -1]]
    placement = controller.mapping and controller.mapping.world.placement
    return FlightRecord.model_construct(
        session=session,
        phase=controller.phase.name,
        new_flight=controller.new_flight,
        offset_m=tuple(executor.inputs.frame.offset_m.tolist()),
        chosen_home_m=None if chosen_m is None else tuple(chosen_m.tolist()),
        # Without fences, the return path is straight and needs no trail.
        trail_m=list(map(tuple, mission.trail_m[: None if geofence.fences else 1].tolist())),
        highest_m=float(mission.trail_m[:, 2].max()),
        clearance_m=mission.clearance_m,
        options=mission.options,
        goal_fences=_stored(geofence.from_goals),
        operator_fences=_stored(geofence.from_operator),
        ceiling_m=None
        if ceiling_m in (executor.settings.ceiling_over_home_m, math.inf)
        else ceiling_m,
        landing_route_m=None if route_m is None else list(map(tuple, route_m.tolist())),
        own_landing=controller.own_landing,
        map_placement_m=placement
        and (tuple(placement.ground_m.tolist()), tuple(placement.shift_m.tolist())),
    )


def restore(executor: MissionExecutor, record: FlightRecord) -> None:
    """Load the record into an idle executor that has odometry. Raises `MfrlError` if damaged."""
    controller, trajectories = executor.controller, executor.controller.trajectories
    geofence = replace(
        trajectories.mission.geofence,
        from_goals=tuple(fence_of(numbers, inclusion) for inclusion, numbers in record.goal_fences),
        from_operator=tuple(
            fence_of(numbers, inclusion) for inclusion, numbers in record.operator_fences
        ),
        operator_ceiling_m=record.ceiling_m or trajectories.mission.geofence.operator_ceiling_m,
    )
    trajectories.mission = replace(
        trajectories.mission,
        options=record.options,
        physics=physics_of(controller.vehicle, record.options.get("payload_kg", 0.0)),
        geofence=geofence,
        trail_m=np.array(record.trail_m),
        landing_route_m=np.array(record.landing_route_m) if record.landing_route_m else None,
        clearance_m=record.clearance_m,
    )
    controller.own_landing = record.own_landing
    trajectories.highest_m, controller.new_flight = record.highest_m, record.new_flight
    executor.area.move_frame(np.array(record.offset_m))
    if record.chosen_home_m is not None:
        executor.area.chosen_home_m = np.array(record.chosen_home_m)
    if controller.mapping:
        home_m, shift_m = (*record.trail_m[0][:2], 0.0), np.negative(record.offset_m)
        controller.mapping.place(*np.array(record.map_placement_m or (home_m, shift_m)))
    executor.resume_after_restart(Phase[record.phase])


def _stored(fences: tuple[Fence, ...]) -> list[StoredFence]:
    return [(fence.inclusion, fence_numbers_m(fence)) for fence in fences]
