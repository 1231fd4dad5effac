"""Standard output and error that survive a narrow code page, a closed pipe and a full disk."""

import codecs
import errno
import io
import sys
from typing import Any, TextIO

from nomokit.errors import OutputError

PLAIN_SPELLINGS = str.maketrans({
    "−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">=", "²": "2", "×": "x", "±": "+/-", "·": "-",
    "τ": "tau", "λ": "lambda", "χ": "chi", "∞": "inf", "ö": "o", "’": "'", "…": "...",
})  # fmt: skip
# Windows reports a closed pipe as an invalid argument.
_READER_HAS_LEFT = (errno.EPIPE, errno.EINVAL)


def guard_streams() -> None:
    """Replace this process's streams, so that whatever prints to them is covered."""
    codecs.register_error("plain", _spelt_plainly)
    sys.stdout, sys.stderr = _guarded(sys.stdout, _Output), _guarded(sys.stderr, _Remarks)


def _spelt_plainly(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    spelt = error.object[error.start : error.end].translate(PLAIN_SPELLINGS)
    return spelt.encode("ascii", "replace").decode(), error.end


def _guarded(stream: TextIO, file: type[io.FileIO]) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="plain")
        return stream
    buffer = io.BufferedWriter(file(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "plain", line_buffering=True)


class _Remarks(io.FileIO):
    """A file or pipe that drops everything after a failure, so that Python can exit quietly."""

    failed = False

    def write(self, data: Any, /) -> int:
        if not self.failed:
            try:
                return super().write(data)
            except OSError as error:
                self.failed = True
                self.report(error)
        return len(data)

    def report(self, error: OSError) -> None:
        """When standard error fails there is nowhere to say so."""


class _Output(_Remarks):
    def report(self, error: OSError) -> None:
        """A reader such as `head` may leave early. Any other failure has cut a result short."""
        if error.errno not in _READER_HAS_LEFT:
            raise OutputError(
                f"Standard output could not be written ({error.strerror}), so it is incomplete. "
                "Make room on the disk, or send it to another place.",
                code="output-cut-short",
            ) from error
