"""What a fit has to tell besides its numbers."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Remarks:
    cautions: list[str] = field(default_factory=list)  # the user has something to put right
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # each a cause that starts with a log's name
