"""Writing one file: whole or not at all, and never over an input or somebody else's file."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nomokit.errors import OutputError
from nomokit.output.writing.receipts import (
    RECEIPTS,
    PathName,
    read_receipts,
    receipt_for,
    refuse_foreign,
    refuse_input,
)

_SHARING_VIOLATION = 32
"""Windows' number for a file that another program holds."""


def write_file(path: PathName, content: bytes | str, inputs: Sequence[PathName] = ()) -> Path:
    """Write bytes, or text as UTF-8, making any missing folders.

    Each write adds the file's name and SHA-256 to a hidden list, `.nomokit`, in its folder. An
    existing file is replaced only if it is empty or still matches that list, and is none of
    `inputs`. So a rerun works, while a file that the user made or edited is refused.
    """
    check_file(path, inputs)
    target, data = real_path(path), as_bytes(content)
    with explained(path), staging(target.parent) as stage:
        (stage / "new").write_bytes(data)
        flush(stage / "new")
        if target.exists():
            shutil.copymode(target, stage / "new")
        target.parent.mkdir(parents=True, exist_ok=True)
        # The receipt comes first, so that whichever version an interrupt leaves is known as ours.
        with (target.parent / RECEIPTS).open("ab") as receipts:
            receipts.write(receipt_for(target.name, data).line)
        (stage / "new").replace(target)
    return Path(path).expanduser()


def check_file(path: PathName, inputs: Sequence[PathName] = ()) -> None:
    """Refuse now what `write_file` would refuse after the work is done."""
    with explained(path):
        target = real_path(path)
        if target.is_dir():
            raise OutputError(
                f"{path} is a folder. Give the name of a file.",
                code="output-is-folder",
                option="out",
            )
        refuse_input(target, inputs)
        refuse_open(target)
        if not (target.is_file() and target.stat().st_size == 0):
            refuse_foreign(target.parent, target.name, read_receipts(target.parent))


def refuse_open(path: Path) -> None:
    """Stop if Word or Excel holds the file. Windows then refuses even a rename to the same name."""
    try:
        os.replace(path, path)
    except OSError as error:
        if getattr(error, "winerror", None) == _SHARING_VIOLATION:
            raise OutputError(
                f"{path} is open in another program, such as Word or Excel. Close it and run "
                "again, or choose another place for the output. Earlier results are as they were.",
                code="output-open",
                option="out",
            ) from error


def real_path(path: PathName) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def as_bytes(content: bytes | str) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def flush(path: Path) -> None:
    """Reach the disk before a rename. Network drives report a full disk only here."""
    with path.open("ab") as file:
        os.fsync(file.fileno())


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden scratch folder on the same disk as `folder`, which need not exist yet."""
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    stage = hidden_folder(nearest, "new")
    try:
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def hidden_folder(parent: Path, purpose: str) -> Path:
    """A new folder that inherits its parent's permissions.

    On Windows, files moved out of a folder of `tempfile`'s stay readable by their author alone,
    and `tempfile` retries for hours where it may not write.
    """
    folder = parent / f"{RECEIPTS}-{purpose}-{secrets.token_hex(6)}"
    folder.mkdir()
    return folder


@contextmanager
def explained(path: PathName) -> Iterator[None]:
    """Turn the system's refusal into our own error."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{path} could not be written: {error.strerror or error}. Earlier results are as they "
            "were. Check that the place is a folder you can write to, that the disk has room, "
            "and that no other program has the files open.",
            code="output-not-written",
            option="out",
        ) from error
