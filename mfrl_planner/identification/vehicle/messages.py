"""The messages that a fit returns with its estimates."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FitMessages:
    """Lists that the steps of a fit append to."""

    cautions: list[str] = field(default_factory=list)  # what the user must correct
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # each a cause that starts with a log's name
