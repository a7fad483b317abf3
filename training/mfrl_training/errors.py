"""The trainer's own refusal."""

from mfrl_planner.errors import MfrlError


class TrainingError(MfrlError):
    """A configuration, a run's folder or a cluster cannot be used."""
