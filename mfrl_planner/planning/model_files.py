"""Which trained models a planner uses: those in the user's folder, and else the shipped ones."""

from pathlib import Path
from typing import NamedTuple

from mfrl_planner.energy.surrogate import SURROGATE_FILE, Surrogate, shipped_surrogate
from mfrl_planner.errors import ModelError
from mfrl_planner.planning.methods.policy import POLICY_FILE, Policy, shipped_policy


class Models(NamedTuple):
    """The trained models of one planner."""

    policy: Policy
    surrogate: Surrogate


def load_models(folder: str | Path | None) -> Models:
    """Return the models in a folder, and the shipped one for any that it lacks.

    Raises:
        ModelError: The folder has neither model, or a file cannot be used.
    """
    if folder is None:
        return Models(shipped_policy(), shipped_surrogate())
    policy, surrogate = Path(folder, POLICY_FILE), Path(folder, SURROGATE_FILE)
    # A link to nowhere is a model that went missing, not one that was left out.
    has_policy, has_surrogate = (path.exists() or path.is_symlink() for path in (policy, surrogate))
    if not (has_policy or has_surrogate):
        raise ModelError(f"{policy}: no such model file, and no {SURROGATE_FILE} beside it")
    return Models(
        Policy(policy) if has_policy else shipped_policy(),
        Surrogate(surrogate) if has_surrogate else shipped_surrogate(),
    )
