"""The library leaves the process as it found it."""

import ctypes
import logging
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import pytest

import nomokit as nk
from nomokit.cli import app
from nomokit.output.figures.saving import figure_bytes
from nomokit.output.figures.style import house_style, panels


def state():
    log = logging.getLogger("matplotlib.font_manager")
    return dict(dict.items(mpl.rcParams)), list(warnings.filters), log.level, list(log.filters)


def drawn(pause):
    with house_style():
        time.sleep(pause)  # So that, left to themselves, threads would leave out of turn.
        figure, (axes,) = panels()
        axes.plot([0, 1], [1, 0])
    return figure_bytes(figure, "svg")


def test_threads_that_draw_at_once_get_the_house_style_and_leave_the_users():
    alone = drawn(0)
    with mpl.rc_context({"font.size": 30, "axes.grid": True}), ThreadPoolExecutor(4) as threads:
        before = state()
        assert list(threads.map(drawn, [0.02, 0.05, 0.08, 0.11])) == [alone] * 4
        assert state() == before


def test_a_filter_that_another_thread_adds_while_we_draw_stays():
    before = list(warnings.filters)
    with house_style():
        other = threading.Thread(target=warnings.filterwarnings, args=("ignore", "their own"))
        other.start()
        other.join()
    assert warnings.filters[0][1].pattern == "their own"
    assert warnings.filters[1:] == before


@pytest.mark.skipif(sys.platform != "linux", reason="mallopt is glibc's")
def test_only_the_command_line_tunes_the_allocator(monkeypatch):
    nk.auc([0, 1], [1, 2])  # Loads the compiled code, which uses ctypes too.
    calls = []

    class Library:
        def __init__(self, name):
            self.mallopt = lambda *setting: calls.append(setting)

    monkeypatch.setattr(ctypes, "CDLL", Library)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", ""))
    monkeypatch.setattr("gc.set_threshold", lambda *thresholds: None)
    monkeypatch.setattr(sys, "argv", ["nomokit", "--version"])
    nk.auc([0, 1], [1, 2])
    assert not calls
    with pytest.raises(SystemExit):
        app.main()
    assert calls
