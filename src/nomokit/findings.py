"""What a run noticed but did not stop for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A sentence or two for the reader. Serious ones lead the summary and the report."""

    message: str
    serious: bool = False


def flag(message: str) -> Finding:
    """Something that may make the results misleading."""
    return Finding(message, serious=True)


def note(message: str) -> Finding:
    """Something that was done for the user, and that they should know of."""
    return Finding(message)
