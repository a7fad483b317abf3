"""`mfrl predict`: the energy of logged flights, from their motion."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mfrl_planner.cli.output import Status, cause_of, json_line, refuse, refusing, show
from mfrl_planner.cli.warm import announcing_compilation
from mfrl_planner.errors import LogError, OptionError
from mfrl_planner.logs import read_log
from mfrl_planner.logs.prediction import EnergyPredictor
from mfrl_planner.vehicle import load_vehicle


def predict_each(
    paths: Sequence[str], vehicle: str, payload_kg: float | None, as_json: bool
) -> Status:
    """Print the forecast energy of each log, and return the exit status."""
    with announcing_compilation():
        with refusing([{"log": path} for path in paths], as_json):
            if payload_kg is not None and not 0 <= payload_kg < math.inf:
                raise OptionError(f"--payload is {payload_kg:g}, but must be 0 kg or more")
            predictor = EnergyPredictor(load_vehicle(vehicle))
        status = Status.DONE
        for path in paths:
            try:
                record = _record(predictor, path, payload_kg)
                text = json_line(record) if as_json else _sentence(record)
            except Exception as error:
                cause = cause_of(error)
                named = cause if isinstance(error, LogError) else f"{path}: {cause}"
                status = refuse([{"log": path}], named, as_json)
                continue
            show(text)
        return status


def _record(predictor: EnergyPredictor, path: str, payload_kg: float | None) -> dict[str, Any]:
    log = read_log(path)
    if payload_kg is not None:
        log = replace(log, payload_kg=np.full(len(log), payload_kg))
    measured_wh = None if log.voltage_v is None or log.current_a is None else log.energy_wh
    return {"log": path, **predictor.predict(log)._asdict(), "measured_energy_wh": measured_wh}


def _sentence(record: dict[str, Any]) -> str:
    low_wh, high_wh = record["energy_wh_interval"]
    text = f"{record['log']}: {record['energy_wh']:.2f} Wh (90 %: {low_wh:.2f} to {high_wh:.2f})"
    if measured_wh := record["measured_energy_wh"]:
        text += f"; measured {measured_wh:.2f} Wh"
    return text
