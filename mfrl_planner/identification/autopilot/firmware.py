"""Which firmware flew the logged routes, and with which parameters, judged by the motion alone."""

from collections.abc import Sequence
from typing import NamedTuple

from mfrl_planner.autopilot.parameters import PX4
from mfrl_planner.identification.autopilot.routes import LoggedRoute
from mfrl_planner.identification.autopilot.speeds import px4_caps, speed_estimates
from mfrl_planner.identification.autopilot.turning import TurningFit, fit_turning
from mfrl_planner.identification.estimates import Estimates
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import AutopilotSection

MAX_ERROR_S = 0.15  # beyond this, the model does not reproduce the motion
# By how much the other firmware must be less probable, in natural logs: in all, and for each
# measurement. Without the second, enough logs would turn any flaw of a model into certainty.
MIN_MARGIN, MIN_MARGIN_EACH = 5.0, 0.2
# A parameter keeps its stock value unless it differs by so many stds, and by such a share.
CHANGED_STDS, CHANGED_SPEED_SHARE, CHANGED_TURNING_SHARE = 2.0, 0.03, 0.12


class FirmwareFit(NamedTuple):
    """One firmware, with the parameters that bring its model closest to the routes."""

    section: AutopilotSection
    speeds: Estimates
    turning: TurningFit

    @property
    def reproduces(self) -> bool:
        """Whether the model flies as the aircraft did."""
        return self.turning.error_s < MAX_ERROR_S


def fit_firmware(vehicle: Vehicle, firmware: str, routes: Sequence[LoggedRoute]) -> FirmwareFit:
    """Fit a firmware's parameters. Raise `InfeasibleError` if the vehicle cannot fly the routes."""
    speeds = speed_estimates(firmware, routes)
    parameters = _changed(speeds, CHANGED_SPEED_SHARE)
    if firmware == PX4:
        parameters |= px4_caps(parameters, routes)
    section = AutopilotSection.model_validate({"firmware": firmware, "parameters": parameters})
    turning = fit_turning(vehicle.with_autopilot(section), routes)
    parameters |= _changed(turning.estimates, CHANGED_TURNING_SHARE)
    return FirmwareFit(section.model_copy(update={"parameters": parameters}), speeds, turning)


def identified_firmware(fits: dict[str, FirmwareFit]) -> str | None:
    """Return the firmware that reproduces the motion, if the other clearly does so less well."""
    best, other = sorted(fits.values(), key=lambda fit: fit.turning.cost)
    needed = max(MIN_MARGIN, MIN_MARGIN_EACH * best.turning.measurements)
    is_clear = other.turning.cost - best.turning.cost > needed
    fits_well = best.reproduces and best.turning.is_plausible
    return best.section.firmware if is_clear and fits_well else None


def _changed(estimates: Estimates, share: float) -> dict[str, float]:
    return {
        name: value
        for name, (stock, value, std, identified) in estimates.items()
        if identified and abs(value - stock) > max(CHANGED_STDS * std, share * stock)
    }
