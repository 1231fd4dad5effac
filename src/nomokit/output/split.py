"""Saving a split. It names patients, so it stays out of results, which are shared."""

from collections.abc import Sequence
from pathlib import Path

from pandas import DataFrame

from nomokit.errors import OptionError, OutputError
from nomokit.output.writing.files import check_file, real_path, write_file
from nomokit.output.writing.receipts import PathName, read_receipts
from nomokit.output.writing.tables import csv_text
from nomokit.spec.study import StudySpec


def check_split_file(
    path: PathName, spec: StudySpec, inputs: Sequence[PathName], results: PathName | None = None
) -> None:
    """Refuse now what cannot be saved. `results` is the folder that is about to be written."""
    if not spec.testing.holds_out or spec.cohort.id is None:
        raise OptionError(
            "Saving a split needs --holdout, and --id to name the patients. Add what it lacks.",
            code="idle-option",
            option="save_split",
        )
    if Path(path).suffix.lower() != ".csv":
        raise OptionError(
            f"A split is saved as CSV. End the name {str(path)!r} in .csv.",
            code="wrong-file-ending",
            option="save_split",
        )
    coming = None if results is None else real_path(results)
    for folder in real_path(path).parents:
        if folder == coming or any(each.in_results for each in read_receipts(folder)):
            raise OutputError(
                f"A split names patients, and {path} is inside a results folder, which is made "
                "to be shared. Save it elsewhere.",
                code="split-in-results",
                option="save_split",
            )
    check_file(path, inputs)


def write_split(path: PathName, split: DataFrame) -> Path:
    content, target = csv_text(split).encode(), real_path(path)
    if target.is_file() and target.read_bytes() not in (b"", content):
        raise OutputError(
            f"{path} holds another split, on which a study may rest. Choose another name.",
            code="output-exists",
            option="save_split",
        )
    return write_file(path, content)
