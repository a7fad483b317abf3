"""The firmware's parameters in a flight log, each with the last value that it had."""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from mfrl_planner.autopilot.parameter_list import ParameterEntry, ParameterList
from mfrl_planner.logs.autopilot.dataflash import last_parameters
from mfrl_planner.logs.autopilot.dataflash_records import read_records
from mfrl_planner.logs.autopilot.telemetry_records import read_packets, refuse_several_systems
from mfrl_planner.logs.autopilot.ulog import parse_ulog
from mfrl_planner.logs.formats.library import parsing
from mfrl_planner.logs.reader import check_size

_AUTOPILOTS = (3, 12)  # MAV_AUTOPILOT of ArduPilot and of PX4
# Old versions log no time. The value must be followed by something, or it may be cut short.
_TEXT_RECORD = re.compile(rb"\nPARM, *(?:\d+, *)?([A-Z]\w*), *([^,\r\n]*)(?=[,\r\n])")


def _listed(values: Mapping[str, float], shortfall: str = "") -> ParameterList:
    entries = [ParameterEntry(name, float(value)) for name, value in values.items()]
    return ParameterList(entries, is_log=True, shortfall=shortfall)


def _from_ulog(path: Path) -> ParameterList:
    ulog = parse_ulog(str(path), [])
    changes = {name: value for _, name, value in ulog.changed_parameters}
    with parsing("a ULog"):
        return _listed(ulog.initial_parameters | changes)


def _from_dataflash(path: Path) -> ParameterList:
    messages, _ = read_records(path, {"PARM"})
    with parsing("an ArduPilot log"):
        return _listed(last_parameters(messages))


def _from_dataflash_text(path: Path) -> ParameterList:
    content, entries, line, counted = b"\n" + path.read_bytes(), {}, 0, 0
    for record in _TEXT_RECORD.finditer(content):
        line += content.count(b"\n", counted, record.end())
        counted, name = record.end(), record[1].decode()
        try:
            value = float(record[2])
        except ValueError:
            value = math.nan  # refused later, if the parameter is one that we use
        entries[name] = ParameterEntry(name, value, line)
    return ParameterList(list(entries.values()), is_log=True)


def _from_telemetry(path: Path) -> ParameterList:
    senders, _ = read_packets(path, ("HEARTBEAT", "PARAM_VALUE"))
    # Ground stations, gimbals and cameras share the link, and send parameters too.
    autopilots = {
        system: messages
        for (system, _), messages in sorted(senders.items())
        if "PARAM_VALUE" in messages
        and np.isin(messages.get("HEARTBEAT", {}).get("autopilot", ()), _AUTOPILOTS).any()
    }
    if not autopilots:
        return _listed({}, "it holds no download of an autopilot's parameters")
    refuse_several_systems(autopilots, "parameters")
    (messages,) = autopilots.values()
    sent = messages["PARAM_VALUE"]
    names = (name.partition("\0")[0] for name in sent["param_id"].tolist())
    values = dict(zip(names, sent["param_value"].tolist(), strict=True))
    received, count = len(values.keys() - {"_HASH_CHECK"}), int(sent["param_count"].max())
    # PX4 sends an integer's bytes in place of a float, and ArduPilot has no such parameter.
    values["MAV_TYPE"] = messages["HEARTBEAT"]["type"][-1]
    shortfall = f"it holds only {received:,} of the autopilot's {count:,} parameters"
    return _listed(values, shortfall if received < count else "")


def _read(reader: Callable[[Path], ParameterList], path: Path) -> ParameterList:
    check_size(path.stat().st_size)
    with np.errstate(all="ignore"):  # corrupt records overflow
        return reader(path)


# By suffix, for `read_autopilot`.
LOG_READERS = {
    ".ulg": partial(_read, _from_ulog),
    ".bin": partial(_read, _from_dataflash),
    ".log": partial(_read, _from_dataflash_text),
    ".tlog": partial(_read, _from_telemetry),
}
