"""The error that training raises for bad input."""

from mfrl_planner.errors import MfrlError


class TrainingError(MfrlError):
    """A configuration, a run's folder or a cluster cannot be used."""
