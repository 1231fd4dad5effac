"""Nothing is lost: results appear whole or not at all, and only our own files are replaced."""

import errno
import os
import signal
from dataclasses import replace
from pathlib import Path

import pytest
from random_models import random_model
from sample_reports import sample_bundle

from nomokit.errors import OutputError
from nomokit.output.folder import check_folder, write_folder
from nomokit.output.writing.files import write_file
from nomokit.output.writing.replacing import replace_results

OLD = {"report.html": "old", "figures/stale.svg": "old", "tables/a.csv": "old"}
NEW = {"report.html": "new", "tables/a.csv": "new", "tables/b.csv": "new"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".nomokit")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def fail_on_call(monkeypatch, name, number, failure):
    real, calls = getattr(os, name), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            failure()
        return real(*arguments)

    monkeypatch.setattr(os, name, failing)


def full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def interrupt():
    raise KeyboardInterrupt


def test_a_file_of_ours_is_replaced_until_the_user_edits_it(tmp_path):
    path = tmp_path / "new folder" / "risks.csv"
    write_file(path, "first")
    write_file(path, "второй\n")
    assert path.read_bytes() == "второй\n".encode()
    path.write_text("edited")
    with pytest.raises(OutputError, match="was changed after nomokit wrote it"):
        write_file(path, "third")
    assert contents(path.parent) == {"risks.csv": "edited"}


def test_a_foreign_file_and_a_folder_are_refused_but_an_empty_file_is_filled(tmp_path):
    (tmp_path / "theirs").write_text("mine")
    (tmp_path / "empty").touch(0o600)
    mode = (tmp_path / "empty").stat().st_mode
    with pytest.raises(OutputError, match="was not written by nomokit"):
        write_file(tmp_path / "theirs", "ours")
    with pytest.raises(OutputError, match="is a folder"):
        write_file(tmp_path, "ours")
    with pytest.raises(OutputError, match="could not be written"):
        write_file(tmp_path / "theirs" / "below", "ours")
    write_file(tmp_path / "empty", "ours")
    assert contents(tmp_path) == {"theirs": "mine", "empty": "ours"}
    assert (tmp_path / "empty").stat().st_mode == mode


NOT_WINDOWS = pytest.mark.skipif(os.name == "nt", reason="a symbolic link needs a privilege there")


@pytest.mark.parametrize(
    "link", [pytest.param(Path.symlink_to, marks=NOT_WINDOWS), Path.hardlink_to]
)
def test_an_input_is_refused_under_any_name_even_if_we_wrote_it(tmp_path, link):
    path = write_file(tmp_path / "model.json", "model")
    link(tmp_path / "alias", path)
    for output, given in ((path, tmp_path / "alias"), (tmp_path / "alias", path)):
        with pytest.raises(OutputError, match="is an input of this run"):
            write_file(output, "other", [given])
    assert path.read_text() == "model"


def test_a_full_disk_leaves_the_earlier_file_and_a_rerun_works(tmp_path, monkeypatch):
    path = write_file(tmp_path / "risks.csv", "first")
    fail_on_call(monkeypatch, "fsync", 1, full_disk)
    with pytest.raises(OutputError, match="No space left on device"):
        write_file(path, "second")
    assert contents(tmp_path) == {"risks.csv": "first"}
    assert write_file(path, "third").read_text() == "third"


def test_a_rerun_removes_stale_results_and_keeps_everything_of_the_users(tmp_path):
    replace_results(tmp_path, OLD | {"figures/edited.svg": "old", "gone/x.csv": "old"})
    theirs = {"notes.txt": "a", "figures/mine.svg": "b", "figures/edited.svg": "c"}
    for name, text in theirs.items():
        (tmp_path / name).write_text(text)
    write_file(tmp_path / "risks.csv", "first")
    replace_results(tmp_path, NEW)
    write_file(tmp_path / "risks.csv", "second")
    assert contents(tmp_path) == NEW | theirs | {"risks.csv": "second"}
    assert not (tmp_path / "gone").exists()


def test_a_moved_folder_is_still_ours(tmp_path):
    replace_results(tmp_path / "deep" / "first", OLD)
    moved = (tmp_path / "deep" / "first").rename(tmp_path / "second")
    replace_results(moved, NEW)
    assert contents(moved) == NEW


@pytest.mark.parametrize("name", ["report.html", "tables/b.csv"])
def test_a_users_file_under_one_of_our_names_stops_the_whole_write(tmp_path, name):
    replace_results(tmp_path, OLD)
    (tmp_path / name).write_text("theirs")
    with pytest.raises(OutputError, match="Move or delete it"):
        replace_results(tmp_path, NEW)
    assert contents(tmp_path) == OLD | {name: "theirs"}


def test_a_damaged_list_of_our_files_makes_them_the_users(tmp_path):
    replace_results(tmp_path, OLD)
    (tmp_path / ".nomokit").write_bytes(b'{"name": 3, "sha256": ""}\n\xff\n[1]\n{"name": "rep')
    with pytest.raises(OutputError, match="was not written by nomokit"):
        replace_results(tmp_path, NEW)


def test_updating_a_model_into_its_own_folder_is_refused_early(tmp_path):
    replace_results(tmp_path, {"model.json": "{}", "tables/performance.csv": "a"})
    for name in ("model.json", "tables/performance.csv"):
        with pytest.raises(OutputError, match="is an input of this run"):
            check_folder(tmp_path, [tmp_path / name])
    with pytest.raises(OutputError, match="is a file, and results go into a folder"):
        check_folder(tmp_path / "model.json")
    (tmp_path / "patients.csv").write_text("a")
    check_folder(tmp_path, [tmp_path / "patients.csv"])


@pytest.mark.parametrize(
    ("failure", "error"), [(full_disk, OutputError), (interrupt, KeyboardInterrupt)]
)
@pytest.mark.parametrize(
    ("call", "number"), [("fsync", 1), ("fsync", 4), *(("rename", n) for n in range(1, 9))]
)
def test_a_failure_at_any_step_leaves_the_earlier_results(
    tmp_path, monkeypatch, call, number, failure, error
):
    replace_results(tmp_path / "out", OLD)
    fail_on_call(monkeypatch, call, number, failure)
    with pytest.raises(error):
        replace_results(tmp_path / "out", NEW)
    assert contents(tmp_path) == {f"out/{name}": text for name, text in OLD.items()}
    replace_results(tmp_path / "out", NEW)
    assert contents(tmp_path / "out") == NEW


def test_earlier_results_survive_even_if_they_cannot_be_put_back(tmp_path, monkeypatch):
    replace_results(tmp_path, OLD)
    fail_on_call(
        monkeypatch,
        "rename",
        3,
        lambda: fail_on_call(monkeypatch, "rename", 1, full_disk) or full_disk(),
    )
    with pytest.raises(OutputError, match="The rest of the earlier results are in"):
        replace_results(tmp_path, NEW)
    assert list(contents(tmp_path).values()) == ["old"] * 3


def test_a_failed_first_run_leaves_nothing(tmp_path, monkeypatch):
    fail_on_call(monkeypatch, "fsync", 2, full_disk)
    with pytest.raises(OutputError):
        replace_results(tmp_path / "a" / "b", NEW)
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_among_the_renames_waits_for_them(tmp_path, monkeypatch):
    replace_results(tmp_path, OLD)
    fail_on_call(monkeypatch, "rename", 3, lambda: signal.raise_signal(signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        replace_results(tmp_path, NEW)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert contents(tmp_path) == NEW


def test_a_results_folder_holds_what_it_should(tmp_path):
    model, _ = random_model(1, terms=("log(psa)", "sex"), lookup=False)
    report = write_folder(replace(sample_bundle(figures=["curve"]), model=model), tmp_path / "out")
    names = {path.name for path in report.parent.rglob("*.*")}
    always = {".nomokit", "report.html", "report.docx", "tables.xlsx", "performance.csv"}
    assert names == always | {"model.json", "calculator.html", "curve.svg"}
    write_folder(sample_bundle(), tmp_path / "out")
    assert {path.name for path in report.parent.rglob("*.*")} == always
