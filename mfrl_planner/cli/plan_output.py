"""What a command says of one plan, with `--json` and without."""

from typing import Any, NamedTuple


class Simulated(NamedTuple):
    """A plan's flight in closed loop, in words."""

    completed: bool
    verdict: str
    facts: list[tuple[str, str]]


class PlanOutput(NamedTuple):
    record: dict[str, Any]
    text: str
    failed: bool = False  # whatever the forecast says
    simulated: Simulated | None = None

    def followed_by(self, more: "PlanOutput") -> "PlanOutput":
        """A failure goes first, so that no good verdict stands above it."""
        texts = [more.text, self.text] if more.failed else [self.text, more.text]
        text = "\n\n".join(filter(None, texts))
        return PlanOutput(
            self.record | more.record, text, self.failed or more.failed, self.simulated
        )
