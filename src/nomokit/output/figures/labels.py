"""Users' labels, fitted to the room that a figure has for them."""

import textwrap

from nomokit.output.figures.fonts import text_inches


def wrapped(label: str, inches: float, points: float) -> list[str]:
    """Lines that each fit, however wide the script's characters are."""
    characters = max(len(label), 1)
    while True:
        parts = textwrap.wrap(label, characters) or [""]
        widest = max(text_inches(part, points) for part in parts)
        if widest <= inches:
            return parts
        characters = max(1, min(characters - 1, int(characters * inches / widest)))


def shortened(label: str, inches: float, points: float) -> str:
    """One line that fits. The middle gives way, since names often differ only at their ends."""
    text, kept = label, len(label)
    # No character is wider than it is tall, so most labels need no measuring.
    while len(text) * points / 72 > inches and (width := text_inches(text, points)) > inches:
        kept = min(kept - 1, int(kept * inches / width))
        text = f"{label[: kept - kept // 2]}…{label[len(label) - kept // 2 :]}"
    return text


def folded(label: str, inches: float, points: float, most: int = 2) -> str:
    """At most this many lines that fit. What would overflow is shortened into the last."""
    lines = wrapped(label, inches, points)
    if len(lines) > most:
        lines[most - 1 :] = [shortened(" ".join(lines[most - 1 :]), inches, points)]
    return "\n".join(lines)
