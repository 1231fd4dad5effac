"""Results are open to colleagues, a file held by Word is named, and a new font is found."""

import os
import shutil
from pathlib import Path

import matplotlib as mpl
import pytest

from nomokit.errors import OutputError
from nomokit.output.figures import fonts
from nomokit.output.folder import check_folder
from nomokit.output.writing.files import write_file
from nomokit.output.writing.replacing import replace_results


def test_no_folder_on_the_way_is_private(tmp_path, monkeypatch):
    # On Windows, mode 0o700 gives a folder an owner-only list that its files keep when moved.
    real, modes = os.mkdir, set()
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: (modes.add(mode), real(path, mode)))
    for text in ("old", "new"):
        replace_results(tmp_path / "out", {"tables/a.csv": text})
    write_file(tmp_path / "out" / "risks.csv", "a")
    assert modes == {0o777}
    assert sorted(os.listdir(tmp_path / "out")) == [".nomokit", "risks.csv", "tables"]


@pytest.mark.skipif(os.name != "nt", reason="only Windows locks a file that is open")
@pytest.mark.parametrize(
    "write",
    [
        check_folder,
        lambda folder: replace_results(folder, {"report.html": "new", "report.docx": "new"}),
        lambda folder: write_file(folder / "report.docx", "new"),
    ],
)
def test_a_report_that_is_open_is_named_and_nothing_changes(tmp_path, write):
    replace_results(tmp_path, {"report.html": "old", "report.docx": "old"})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with (
        (tmp_path / "report.docx").open("r+b"),
        pytest.raises(OutputError, match=r"report\.docx is open in another program.*Close it"),
    ):
        write(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    write(tmp_path)


def test_a_font_installed_after_the_first_run_is_found(tmp_path, monkeypatch):
    shutil.copy(Path(mpl.get_data_path(), "fonts/ttf/cmr10.ttf"), tmp_path / "new.ttf")
    (tmp_path / "broken.ttf").write_text("no font")
    listed = [font for font in fonts.fontManager.ttflist if font.name != "cmr10"]
    monkeypatch.setattr(fonts.fontManager, "ttflist", listed)
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: list(map(str, tmp_path.iterdir())))
    monkeypatch.setattr(fonts, "FALLBACKS", (("cmr10",),))
    assert fonts.font_families.__wrapped__() == ("DejaVu Sans", "cmr10")
