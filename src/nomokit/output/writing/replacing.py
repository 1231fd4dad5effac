"""Putting a set of files in place of the earlier set, whole or not at all."""

import os
import shutil
import signal
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from nomokit.errors import OutputError
from nomokit.output.writing.files import (
    as_bytes,
    explained,
    flush,
    hidden_folder,
    real_path,
    refuse_open,
    staging,
)
from nomokit.output.writing.receipts import (
    RECEIPTS,
    PathName,
    is_ours,
    read_receipts,
    receipt_for,
    refuse_foreign,
    refuse_input,
)


def check_replaceable(path: PathName, names: Collection[str], inputs: Sequence[PathName]) -> None:
    """Stop unless these names can be written, and the earlier results removed, with no loss."""
    with explained(path):
        folder = real_path(path)
        if folder.exists() and not folder.is_dir():
            raise OutputError(
                f"{path} is a file, and results go into a folder. Name a folder.",
                code="output-is-file",
                option="out",
            )
        receipts = read_receipts(folder)
        for name in (*names, *(each.name for each in receipts if each.in_results)):
            refuse_input(folder / name, inputs)
            refuse_open(folder / name)
        for name in names:
            refuse_foreign(folder, name, receipts)
        with staging(folder):
            pass


def replace_results(
    path: PathName, files: Mapping[str, bytes | str], inputs: Sequence[PathName] = ()
) -> None:
    """Write `files`, by their relative names, and remove the rest of the earlier results.

    All is first written out of sight. A new folder then appears by one rename. An existing one
    stays where it is, with the user's own files: our old files move out and the new ones move in,
    in the order given. The two sets never mix, and a failure moves everything back.
    """
    check_replaceable(path, files, inputs)
    folder = real_path(path)
    with explained(path), staging(folder) as stage:
        receipts = read_receipts(folder)
        earlier = {each.name for each in receipts if each.in_results or each.name in files}
        outgoing = sorted(name for name in earlier if is_ours(folder, name, receipts))
        contents = {name: as_bytes(content) for name, content in files.items()}
        listed = [each for each in receipts if each.name not in earlier]
        listed += [receipt_for(name, data, in_results=True) for name, data in contents.items()]
        contents = {RECEIPTS: b"".join(each.line for each in listed), **contents}
        _write_all(stage / "new", contents)
        if not folder.exists():
            _move(stage / "new", folder)
            return
        outgoing += [RECEIPTS] if (folder / RECEIPTS).is_file() else []
        with _interrupts_held():
            _swap(folder, outgoing, stage / "new", contents)
        for emptied in {(folder / name).parent for name in outgoing} - {folder}:
            with suppress(OSError):
                emptied.rmdir()


def _write_all(folder: Path, contents: Mapping[str, bytes]) -> None:
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    for name in contents:
        flush(folder / name)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    os.rename(source, target)


def _swap(folder: Path, outgoing: Iterable[str], new: Path, incoming: Iterable[str]) -> None:
    """If even the way back fails, the earlier files stay in their holding folder."""
    old = hidden_folder(folder, "earlier")
    moves = [(folder / name, old / name) for name in outgoing]
    moves += [(new / name, folder / name) for name in incoming]
    done = []
    try:
        for source, target in moves:
            _move(source, target)
            done.append((source, target))
    except BaseException:
        try:
            for source, target in reversed(done):
                os.rename(target, source)
        except OSError as error:
            raise OutputError(
                f"{folder} could not be written ({error.strerror}), nor put back as it was. "
                f"The rest of the earlier results are in {old}.",
                code="output-not-restored",
                option="out",
            ) from error
        shutil.rmtree(old, ignore_errors=True)
        raise
    shutil.rmtree(old, ignore_errors=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Let Ctrl-C and a request to terminate wait for the few renames to finish."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _: held.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if held:
            signal.raise_signal(held[0])
