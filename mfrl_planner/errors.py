"""Every refusal is one of these, and its message names the cause."""


class MfrlError(Exception):
    """Base of every error that the planner raises on purpose."""


class MissionError(MfrlError):
    """A mission or its file is malformed, or asks for something that cannot be flown as meant."""


class VehicleError(MfrlError):
    """A vehicle description is malformed, or describes an aircraft that cannot fly."""


class ModelError(MfrlError):
    """A model file is missing, corrupt or of another kind."""


class LogError(MfrlError):
    """A flight log is malformed, cut short, or lacks what is asked of it."""


class OptionError(MfrlError):
    """A planning option is out of range or contradicts another."""


class SimulatorError(MfrlError):
    """Gazebo or an autopilot's firmware is missing, or cannot fly the aircraft."""


class ExportError(MfrlError):
    """A plan cannot be written as asked, or a stored plan cannot be opened."""


class InfeasibleError(MfrlError):
    """The input is well formed, but no trajectory was found that satisfies every limit."""


class ClearanceError(InfeasibleError):
    """The autopilot's own flight would break the clearance, the ceiling or a fence."""


class DeadlineError(InfeasibleError):
    """No plan arrives by the deadline."""

    def __init__(self, message: str, earliest_s: float) -> None:
        super().__init__(message)
        self.earliest_s = earliest_s


def quoted(text: str) -> str:
    """Return a piece of the input, quoted, escaped and shortened for an error message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
