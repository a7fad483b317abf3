"""What the user should know about an exported mission file."""

from collections.abc import Iterator

from mfrl_planner.export.leg_limits import LONG_OVERRUN_M, above_caps_m, file_caps_mps
from mfrl_planner.export.same_commands import misplaced_commands
from mfrl_planner.mission.mavlink.commands import PASSIVE_COMMANDS, MavCommand
from mfrl_planner.mission.mavlink.heights import CHECK_THE_HEIGHTS
from mfrl_planner.mission.mavlink.interpreter import MissionRun
from mfrl_planner.mission.mavlink.items import MissionFile
from mfrl_planner.mission.mavlink.writer import Additions
from mfrl_planner.mission.text import listed
from mfrl_planner.planning.autopilot import AutopilotFlight


def repair_notes(
    source: MissionFile, as_read: MissionFile, accepted: MissionFile, firmware: str
) -> Iterator[str]:
    """Yield notes on the user's items that the export changes."""
    if as_read.items != source.items:
        yield f"{CHECK_THE_HEIGHTS}: the export marks them as above home, as read."
    changes = [
        pair for pair in zip(as_read.items, accepted.items, strict=True) if pair[0] != pair[1]
    ]
    placed = [old.label for old, new in changes if new.has_position and not old.has_position]
    if placed:
        yield (
            "DO NOT FLY THE ORIGINAL: where a take-off or landing has no position, PX4 flies off "
            f"towards latitude and longitude 0. The export gives each one: {listed(placed)}."
        )
    if labels := [old.label for old, _ in changes if old.label not in placed]:
        yield f"Frames or unset values are corrected, as {firmware} needs: {listed(labels)}."


def detour_notes(original: MissionFile, detours: Additions) -> Iterator[str]:
    """Yield a note on the waypoints that were added to clear blocked legs."""
    places = [
        f"{len(added)} before {original.items[index].label}"
        for index, added in sorted(detours.items())
        if added
    ]
    if places:
        yield (
            "DO NOT FLY THE ORIGINAL: it comes too near the terrain, an obstacle, a fence or the "
            f"ceiling. The export adds waypoints: {listed(places)}."
        )


def firmware_notes(original: MissionRun, exported: MissionRun, firmware: str) -> Iterator[str]:
    """Yield notes on what a firmware does with the file that its user may not expect."""
    yield from misplaced_commands(original.file.items, firmware)
    orders = exported.mission.orders
    if orders is not None and orders.firmware != firmware:
        yield f"The export is still for {firmware}." + (
            f" {orders.rejection}." if orders.rejection else ""
        )


def speed_notes(run: MissionRun, flight: AutopilotFlight, adds_speeds: bool) -> Iterator[str]:
    """Yield notes on the speeds of the export, whose flight is `flight`."""
    kinds = {PASSIVE_COMMANDS.get(item.command) for item in run.file.items}
    if adds_speeds and kinds & {"camera", "gripper, sprayer, winch or light"}:
        yield (
            "Speed changes the blur and spacing of photos, and the dose of a sprayer. "
            "If the payload needs a speed, cap it with --speed or in the file."
        )
    caps_mps = file_caps_mps(run)
    overruns_m = above_caps_m(flight, caps_mps)
    if overruns_m.max(initial=0) > LONG_OVERRUN_M:
        leg = int(overruns_m.argmax())
        yield (
            f"{flight.firmware} slows down late: it flies {overruns_m[leg]:.0f} m of the leg to "
            f"{run.mission.describe(leg + 1)} above its {caps_mps[leg]:g} m/s, and no less in the "
            "original. To prevent that, hold for 1 s at the waypoint before."
        )
    if any(item.command == MavCommand.RETURN_TO_LAUNCH for item in run.file.items):
        yield "The return to launch keeps the autopilot's own speed."
