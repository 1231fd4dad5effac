"""Printed commands survive the shell, and the command survives its output streams."""

import json
import os
import subprocess
import sys

import pytest

from nomokit.shell import command_text, windows_command

NOMOKIT = [sys.executable, "-m", "nomokit"]
PLAIN = ["age>60", "a|b&c", "y~(a+b)^2", "3,5", "--codes=-9", "it's", "@a", "5%", "C:\\a b\\c.csv"]
AWKWARD = ['"n/k, ask",x>1', "`a b` = $c", "", "a b\\", 'a\\"b', "“a”"]


@pytest.mark.parametrize(
    ("words", "line"),
    [
        (["run", "C:\\données\\a.toml", "--out", "."], "run C:\\données\\a.toml --out ."),
        (["--where", "age>60", "--horizons", "3,5"], '--where "age>60" --horizons "3,5"'),
    ],
)
def test_a_line_for_windows(words, line):
    assert windows_command(["nomokit", *words]) == f"nomokit {line}"


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("`a b` = 1", '"`a b` = 1"'),
        ('"a, b",c', '"""a, b"",c"'),
        ("a b\\", '"a b\\\\"'),
        ("", '""'),
    ],
)
def test_a_word_that_powershell_would_change_gets_a_line_for_each_shell(word, quoted):
    lines = windows_command(["nomokit", word]).splitlines()
    assert lines == [
        "In cmd:",
        f"nomokit {quoted}",
        "In PowerShell:",
        f"cmd /c --% nomokit {quoted}",
    ]


@pytest.mark.parametrize("words", [PLAIN, PLAIN + AWKWARD])
def test_this_systems_shell_hands_on_every_word(words, tmp_path):
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    text = command_text([sys.executable, "echo.py", *words])
    line = text.removeprefix("In cmd:\n").splitlines()[0]
    assert json.loads(subprocess.check_output(line, shell=True, cwd=tmp_path)) == words


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp932"])
def test_help_prints_in_any_code_page(encoding):
    script = "from nomokit.cli import app, streams; streams.guard_streams(); print('≤ 𝑥')\n"
    script += "for verb in app.VERBS: app.run([verb.replace('_', '-'), '--help'])"
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    text = subprocess.check_output([sys.executable, "-c", script], env=environment).decode(encoding)
    assert text.startswith("<= ?")
    assert "nomokit inspect" in text


@pytest.mark.parametrize("words", [["--help"], ["models"]])
def test_a_closed_pipe_is_no_error(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*NOMOKIT, *words], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a device that is always full")
@pytest.mark.parametrize("words", [["--help"], ["predict", "kattan-2001", "new.csv"]])
def test_a_full_disk_gets_one_message(words, tmp_path):
    (tmp_path / "new.csv").write_text("symptoms,histology,size,stage\nlocal,papillary,6,P1\n")
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*NOMOKIT, *words], stdout=full, stderr=subprocess.PIPE, cwd=tmp_path)
    (message,) = done.stderr.decode().splitlines()
    assert message.startswith("nomokit: Standard output could not be written (No space left")
    assert done.returncode == 2
