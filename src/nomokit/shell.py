"""Commands written so that they can be pasted into the user's shell."""

import os
import re
import shlex
from collections.abc import Sequence

_BARE = re.compile(r"--[a-z-]+|[\w.][\w.:/\\-]*")
# Inside double quotes PowerShell acts on these, and version 5 drops an empty word.
_CHANGED_BY_POWERSHELL = re.compile(r'[$`"“”„]|\\\Z|\A\Z')


def command_text(words: Sequence[str]) -> str:
    """A program and its arguments, quoted for the shells of this system."""
    return windows_command(words) if os.name == "nt" else shlex.join(words)


def windows_command(words: Sequence[str]) -> str:
    """One line for both cmd and PowerShell, or else a labelled line for each.

    `subprocess.list2cmdline` serves neither: it leaves `age>60` bare, which would write a file.
    """
    line = " ".join(map(_quoted, words))
    if not any(_CHANGED_BY_POWERSHELL.search(word) for word in words if not _BARE.fullmatch(word)):
        return line
    # PowerShell 5 and 7 pass quotes to a program differently, but to cmd after --% alike.
    return f"In cmd:\n{line}\nIn PowerShell:\ncmd /c --% {line}"


def _quoted(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    # Backslashes count double before a quote. A quote is doubled, as cmd takes \" for the end.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
