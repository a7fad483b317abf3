"""What a command says of one plan, with `--json` and without."""

from typing import Any, NamedTuple


class Simulated(NamedTuple):
    """A plan's flight in closed loop, in words."""

    completed: bool
    verdict: str
    facts: list[tuple[str, str]]


class PlanOutput(NamedTuple):
    """The output for one plan: its JSON record, its text, and whether a later step failed."""

    record: dict[str, Any]
    text: str
    failed: bool = False  # whatever the forecast says
    simulated: Simulated | None = None

    def followed_by(self, more: "PlanOutput") -> "PlanOutput":
        """Combine two outputs. A failure's text goes first, so that no success stands above it."""
        texts = [more.text, self.text] if more.failed else [self.text, more.text]
        text = "\n\n".join(filter(None, texts))
        return PlanOutput(
            self.record | more.record, text, self.failed or more.failed, self.simulated
        )
