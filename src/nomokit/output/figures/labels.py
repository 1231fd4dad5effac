"""Users' labels, fitted to the room that a figure has for them."""

import re

from nomokit.output.figures.fonts import text_inches
from nomokit.wording import NO_BREAK, typeset

_WORD = re.compile(r"[^ _/]*[ _/]*")
"""With what follows it. A column's name may break after an underscore."""


def wrapped(label: str, inches: float, points: float) -> list[str]:
    """Lines that each fit. Only a word that is longer than a line is broken, as Chinese must be."""

    def fits(text: str) -> bool:
        # No character is wider than it is tall, so most labels need no measuring.
        return len(text) * points / 72 <= inches or text_inches(text.rstrip(), points) <= inches

    label = " ".join(typeset(label).replace("\n", " ").replace("\t", " ").split(" ")).strip()
    if fits(label):
        return [label.replace(NO_BREAK, " ")]
    lines = [""]
    for word in _WORD.findall(label):
        for piece in [word] if fits(word) else word:
            if lines[-1] and not fits(lines[-1] + piece):
                lines.append("")
            lines[-1] += piece
    return [line.strip().replace(NO_BREAK, " ") for line in lines if line.strip()]


def folded(label: str, inches: float, points: float, most: int = 4) -> str:
    """The lines as one text. Past `most` the middle gives way, since names differ at their ends."""
    lines = wrapped(label, inches, points)
    if len(lines) > most:
        lines[most - 2 : -1] = ["…"]
    return "\n".join(lines)


def most_lines(texts: list[str]) -> int:
    return max((text.count("\n") + 1 for text in texts), default=0)


def widest(texts: list[str], points: float) -> float:
    """The inches that the longest line takes."""
    lines = {line for text in texts for line in text.split("\n") if line}
    return max((text_inches(line, points) for line in lines), default=0.0)
