"""`mfrl advise`: the parameters that would save energy, as a table and as a file to load."""

from collections.abc import Sequence

from mfrl_planner.autopilot.parameter_file import write_parameters
from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES, PX4, stated_firmware
from mfrl_planner.cli.destinations import refuse_overwriting
from mfrl_planner.cli.flags import PlanningFlags
from mfrl_planner.cli.formatting import energy_text
from mfrl_planner.cli.output import json_line, refusing, show
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.errors import OptionError
from mfrl_planner.mission import Mission, read_mission
from mfrl_planner.planning.advice import Advice, advise

CAUTION = "Nothing was sent to the aircraft. Try the changes in a test flight, with a pilot ready."
STREAM_CAUTION = "Plans for the new values are safe only once the aircraft has them."
PX4_CAUTION = (
    "PX4 overwrites these unless MPC_XY_VEL_ALL, MPC_Z_VEL_ALL and SYS_VEHICLE_RESP are negative."
)


def print_advice(
    paths: Sequence[str], flags: PlanningFlags, as_file: bool, out: str | None, as_json: bool
) -> None:
    """Print the advice for these missions, and write it to `out` if given."""
    with refusing([{"missions": list(paths)}], as_json), announcing_compilation():
        vehicle = flags.checked_vehicle()
        refuse_overwriting("--out", [out] if out else [], [*paths, *flags.files()])
        height_m = vehicle.limits.return_height_m
        firmware = None if flags.onboard else stated_firmware(vehicle)
        missions = [
            read_mission(path, return_height_m=height_m, firmware=firmware) for path in paths
        ]
        mission_mode = _is_mission_mode(missions, as_file, flags.onboard)
        advice = advise(vehicle, missions, flags.options(), mission_mode)
        lines = _lines(vehicle.name, advice, mission_mode)
        if out and advice.changes:
            values = {change.name: change.new for change in advice.changes}
            write_parameters(out, advice.autopilot.firmware, values, lines)
            lines.append(f"Wrote {out}, for the ground station to load.")
    record = {
        "missions": list(paths),
        "firmware": advice.autopilot.firmware,
        "mission_mode": mission_mode,
        "energy_wh": advice.energy_wh,
        "advised_energy_wh": advice.advised_energy_wh,
        "changes": [change._asdict() for change in advice.changes],
        "path": out if advice.changes else None,
    }
    show(json_line(record) if as_json else "\n".join(lines))


def _is_mission_mode(missions: list[Mission], as_file: bool, onboard: bool) -> bool:
    """A ground station's file is flown in mission mode, and a table is streamed."""
    if as_file and onboard:
        raise OptionError("--as-file and --onboard contradict each other; choose one")
    kinds = {mission.orders is not None for mission in missions}
    if len(kinds) > 1 and not (as_file or onboard):
        raise OptionError(
            "tables are streamed, and a ground station's files are flown in mission mode; to "
            "advise on both together, add --onboard or --as-file"
        )
    return as_file or (not onboard and kinds.pop())


def _lines(name: str, advice: Advice, mission_mode: bool) -> list[str]:
    firmware, before_wh = advice.autopilot.firmware, advice.energy_wh
    flights = (
        f"{FIRMWARE_NAMES[firmware]}'s mission mode"
        if mission_mode
        else f"plans streamed to {FIRMWARE_NAMES[firmware]}"
    )
    if not advice.changes:
        return [f"For {flights} on {name}, no change of a limit is forecast to save energy."]
    saving = 100 * (1 - advice.advised_energy_wh / before_wh)
    return [
        f"For {flights} on {name}, these changes are forecast to save {saving:.1f} %: "
        f"{energy_text(advice.advised_energy_wh)} in place of {energy_text(before_wh)}.",
        f"  {'Parameter':<18}{'Now':>8}{'Advised':>9}  Lost without it",
        *(
            f"  {written:<18}{old:>8g}{new:>9g}  {100 * saving_wh / before_wh:.1f} %"
            for written, old, new, saving_wh in advice.changes
        ),
        CAUTION,
        *[STREAM_CAUTION] * (not mission_mode),
        *[PX4_CAUTION] * (firmware == PX4),
    ]
