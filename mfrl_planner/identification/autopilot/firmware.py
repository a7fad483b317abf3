"""Which firmware flew the logged routes, and with which parameters, judged by the motion alone."""

from collections.abc import Sequence
from typing import NamedTuple

from mfrl_planner.autopilot.parameters import FIRMWARE_NAMES, PX4
from mfrl_planner.identification.autopilot.routes import LoggedRoute
from mfrl_planner.identification.autopilot.speeds import px4_caps, speed_estimates
from mfrl_planner.identification.autopilot.turning import fit_turning
from mfrl_planner.identification.estimates import Estimates
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import AutopilotSection

MAX_ERROR_S = 0.25  # beyond this, the model does not reproduce the motion
MIN_COST_MARGIN = 5.0  # by which the other firmware must be less probable, in natural logs
CHANGED_STDS, CHANGED_SHARE = 2.0, 0.03  # a smaller difference from stock is not written


class FirmwareFit(NamedTuple):
    """One firmware, with the parameters that bring its model closest to the routes."""

    section: AutopilotSection
    estimates: Estimates
    error_s: float
    cost: float


def fit_firmware(vehicle: Vehicle, firmware: str, routes: Sequence[LoggedRoute]) -> FirmwareFit:
    """Fit a firmware's parameters. Raise `InfeasibleError` if the vehicle cannot fly the routes."""
    speeds = speed_estimates(firmware, routes)
    parameters = _changed(speeds)
    if firmware == PX4:
        parameters |= px4_caps(parameters, routes)
    section = AutopilotSection.model_validate({"firmware": firmware, "parameters": parameters})
    turning, error_s, cost = fit_turning(vehicle.with_autopilot(section), routes)
    section = section.model_copy(update={"parameters": parameters | _changed(turning)})
    return FirmwareFit(section, speeds | turning, error_s, cost)


def identified_firmware(fits: dict[str, FirmwareFit]) -> str | None:
    """Return the firmware that reproduces the motion, if the other one clearly does so less well."""
    best, other = sorted(FIRMWARE_NAMES, key=lambda firmware: fits[firmware].cost)
    is_clear = fits[other].cost - fits[best].cost > MIN_COST_MARGIN
    return best if is_clear and fits[best].error_s < MAX_ERROR_S else None


def _changed(estimates: Estimates) -> dict[str, float]:
    return {
        name: value
        for name, (stock, value, std, identified) in estimates.items()
        if identified and abs(value - stock) > max(CHANGED_STDS * std, CHANGED_SHARE * stock)
    }
