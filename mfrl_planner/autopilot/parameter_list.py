"""From all the parameters in a file or log to the vehicle's autopilot section."""

import math
from typing import NamedTuple

from mfrl_planner.autopilot.ardupilot_names import RENAMED
from mfrl_planner.autopilot.other_names import ADDED_LATER, FIRMWARE_OF, OLD_NAMES, OVERRIDES
from mfrl_planner.autopilot.parameters import ARDUPILOT, PARAMETERS, PX4, parameter_values
from mfrl_planner.autopilot.vehicle_type import require_multirotor
from mfrl_planner.errors import VehicleError
from mfrl_planner.mission.text import listed
from mfrl_planner.vehicle.description import AutopilotSection

_LOG_ADVICE = "save the parameters to a file from the ground station, and use that"


class ParameterEntry(NamedTuple):
    """One parameter as its source gives it. A binary log has no lines."""

    name: str
    value: float
    line: int | None = None

    def __str__(self) -> str:
        return (f"line {self.line}: " if self.line else "") + f"{self.name} is {self.value:g}"


class ParameterList(NamedTuple):
    """What a source holds. A file may leave parameters at stock, but a log lists them all."""

    entries: list[ParameterEntry]
    is_log: bool = False
    shortfall: str = ""  # how a log is known to be incomplete


class _Kept(NamedTuple):
    name: str
    value: float
    origin: ParameterEntry


def autopilot_section(found: ParameterList, source: str) -> AutopilotSection:
    """The firmware and the parameters that we use, checked. `source` says where they are from."""
    require_multirotor({entry.name: entry.value for entry in found.entries})
    used = [entry for entry in found.entries if entry.name in FIRMWARE_OF]
    if not used and found.is_log:
        cause = found.shortfall or "it holds no PX4 or ArduCopter parameter that is used"
        raise VehicleError(f"{cause}; {_LOG_ADVICE}")
    firmware, kept = _firmware(used), _with_overrides(_distinct(used))
    missing = (
        PARAMETERS[firmware].keys() - kept.keys() - (set() if found.shortfall else ADDED_LATER)
    )
    if found.is_log and missing:
        cause = found.shortfall or "it is truncated, or is from an unsupported firmware version"
        raise VehicleError(f"{cause}: it lacks {listed(sorted(missing), 3)}; {_LOG_ADVICE}")
    ordered = [kept[name] for name in PARAMETERS[firmware] if name in kept]
    return AutopilotSection.model_validate(
        {
            "firmware": firmware,
            "parameters": {one.name: _checked(firmware, one) for one in ordered},
            "sources": {"parameters": source},
        }
    )


def _firmware(used: list[ParameterEntry]) -> str:
    first = {FIRMWARE_OF[entry.name]: entry for entry in reversed(used)}
    if not first:
        raise VehicleError(
            "it holds no PX4 or ArduCopter parameter that is used, such as MPC_XY_VEL_MAX or "
            "WPNAV_SPEED; for stock parameters, give px4 or ardupilot instead of a file"
        )
    if len(first) > 1:
        raise VehicleError(
            f"it mixes parameters of PX4 ({first[PX4]}) and of ArduPilot ({first[ARDUPILOT]})"
        )
    return next(iter(first))


def _distinct(used: list[ParameterEntry]) -> dict[str, _Kept]:
    """By the name in `PARAMETERS`. A repeat must agree, whichever version's name it has."""
    kept: dict[str, _Kept] = {}
    first_values: dict[str, float] = {}
    for entry in used:
        if not math.isfinite(entry.value):
            raise VehicleError(f"{entry}, but must be a finite number")
        name, convert = OLD_NAMES.get(entry.name, (entry.name, float))
        key, factor = RENAMED.get(name, (name, 1.0))
        value = convert(entry.value)
        earlier = first_values.setdefault(key, value * factor)
        if not math.isclose(earlier, value * factor, rel_tol=1e-5):
            raise VehicleError(f"{entry}, which contradicts {kept[key].origin}; keep only one")
        kept[key] = _Kept(name, value, entry)
    return kept


def _with_overrides(kept: dict[str, _Kept]) -> dict[str, _Kept]:
    return kept | {
        name: _Kept(name, value, one.origin)
        for one in kept.values()
        if one.name in OVERRIDES and one.value >= 0
        for name, value in OVERRIDES[one.name](one.value).items()
    }


def _checked(firmware: str, one: _Kept) -> float:
    """Rounded to the six digits that a float32 holds, and within its range."""
    value = round(float(f"{one.value:.6g}"), 9)
    alone = AutopilotSection.model_construct(firmware=firmware, parameters={one.name: value})
    try:
        parameter_values(alone)
    except VehicleError as error:
        cause = str(error).removeprefix("autopilot.parameters: ")
        if one.name != one.origin.name:
            raise VehicleError(f"{one.origin}, so {cause}") from None
        raise VehicleError(
            f"line {one.origin.line}: {cause}" if one.origin.line else cause
        ) from None
    return value
