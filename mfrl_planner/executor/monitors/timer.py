"""How long a condition has held."""


class ConditionTimer:
    """`elapsed_s` is the time since the condition was last false."""

    def __init__(self) -> None:
        self.elapsed_s = 0.0

    def update(self, condition: object, step_s: float) -> float:
        """Let `step_s` pass, and return `elapsed_s`."""
        self.elapsed_s = self.elapsed_s + step_s if condition else 0.0
        return self.elapsed_s

    def reset(self) -> None:
        """Start counting again from 0."""
        self.elapsed_s = 0.0
