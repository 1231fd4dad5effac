"""How nomokit knows its own files: a hidden list of their names and digests, beside them."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from nomokit.errors import OutputError

PathName: TypeAlias = str | PathLike[str]
RECEIPTS = ".nomokit"


@dataclass(frozen=True)
class Receipt:
    """A file as we wrote it. `in_results` marks one that a rerun into its folder replaces."""

    name: str
    sha256: str
    in_results: bool = False

    @property
    def line(self) -> bytes:
        return json.dumps(asdict(self)).encode() + b"\n"


def receipt_for(name: str, content: bytes, in_results: bool = False) -> Receipt:
    return Receipt(name, hashlib.sha256(content).hexdigest(), in_results)


def read_receipts(folder: Path) -> list[Receipt]:
    """A damaged line is no receipt, so its file counts as the user's."""
    if not (folder / RECEIPTS).is_file():
        return []
    receipts = []
    for line in (folder / RECEIPTS).read_bytes().splitlines():
        try:
            receipt = Receipt(**json.loads(line))
            name = Path(receipt.name)
        except (ValueError, TypeError):
            continue
        if not name.anchor and ".." not in name.parts:
            receipts.append(receipt)
    return receipts


def is_ours(folder: Path, name: str, receipts: Iterable[Receipt]) -> bool:
    """Whether the file is still byte for byte what we wrote."""
    digests = [receipt.sha256 for receipt in receipts if receipt.name == name]
    path = folder / name
    if not digests or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() in digests


def refuse_input(path: Path, inputs: Iterable[PathName]) -> None:
    """Stop if the path is an input, under any of its names."""
    if path.exists() and any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise OutputError(
            f"{path} is an input of this run, and the output would replace it. "
            "Choose another place for the output.",
            code="output-is-input",
            option="out",
        )


def refuse_foreign(folder: Path, name: str, receipts: Iterable[Receipt]) -> None:
    """Stop if something that is not ours has this name."""
    mine = [receipt for receipt in receipts if receipt.name == name]
    if os.path.lexists(folder / name) and not is_ours(folder, name, mine):
        finding = "was changed after nomokit wrote it" if mine else "was not written by nomokit"
        raise OutputError(
            f"{folder / name} already exists and {finding}, so it is not replaced. "
            "Move or delete it, or choose another place for the output.",
            code="output-not-ours",
            option="out",
        )
