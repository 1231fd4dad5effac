"""Users' text, made fit for XML and for a terminal."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters become spaces: XML forbids them, and a terminal would obey them."""
    return _UNPRINTABLE.sub(" ", text)
