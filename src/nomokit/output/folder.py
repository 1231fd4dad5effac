"""What a results folder holds."""

from collections.abc import Sequence
from pathlib import Path

from nomokit.output.document.structure import Bundle
from nomokit.output.writing.files import real_path
from nomokit.output.writing.receipts import PathName
from nomokit.output.writing.replacing import check_replaceable, replace_results
from nomokit.output.writing.tables import csv_text

FIXED_NAMES = (
    "report.html",
    "report.docx",
    "manuscript.docx",
    "supplement.docx",
    "model.json",
    "calculator.html",
    "study.toml",
    "tables.xlsx",
)


def check_folder(path: PathName, inputs: Sequence[PathName] = ()) -> None:
    """Refuse, before any long work, a folder that the results could not safely go into."""
    check_replaceable(path, FIXED_NAMES, inputs)


def write_folder(bundle: Bundle, path: PathName) -> Path:
    """Write the results, in place of any earlier ones, and return the path of report.html."""
    check_replaceable(path, FIXED_NAMES[:2], bundle.inputs)
    files = _model_files(bundle) | _replay_files(bundle, path) | _report_files(bundle)
    replace_results(path, files, bundle.inputs)
    return Path(path).expanduser() / "report.html"


def _model_files(bundle: Bundle) -> dict[str, bytes | str]:
    if bundle.model is None:
        return {}
    from nomokit.model.file import model_json
    from nomokit.output.calculator.page import calculator_html

    return {
        "model.json": model_json(bundle.model),
        "calculator.html": calculator_html(bundle.model),
    }


def _replay_files(bundle: Bundle, path: PathName) -> dict[str, bytes | str]:
    from nomokit.model.file import model_json

    files = bundle.replay(real_path(path)) if bundle.replay else {}
    return {
        name: each if isinstance(each, str) else model_json(each) for name, each in files.items()
    }


def _report_files(bundle: Bundle) -> dict[str, bytes | str]:
    from nomokit.output.document.html import report_html
    from nomokit.output.document.word import report_docx
    from nomokit.output.figures.saving import render_pictures
    from nomokit.output.writing.workbook import tables_xlsx

    images = render_pictures(bundle.report.pictures, formats=bundle.formats)
    return {
        **{f"tables/{name}.csv": csv_text(table) for name, table in bundle.tables.items()},
        "tables.xlsx": tables_xlsx(bundle.tables),
        **{f"figures/{name}.svg": image.svg for name, image in images.items()},
        **{
            f"figures/{name}.{format}": content
            for name, image in images.items()
            for format, content in image.further.items()
        },
        **{
            f"{each.form}.docx": report_docx(each, images)
            for each in (bundle.report, *bundle.paper)
        },
        "report.html": report_html(bundle.report, images, calculator=bundle.model is not None),
    }
