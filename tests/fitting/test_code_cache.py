"""A damaged or unwritable cache costs only time, and only our own idle folders are removed."""

import errno
import os
import time
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

from nomokit.fitting import compiled
from nomokit.fitting.code_cache import claim_folder


def double(x):
    return 2 * x


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "SOURCES", [Path(double.__code__.co_filename)])
    monkeypatch.setattr(compiled, "cache_folder", lambda: claim_folder(tmp_path / "cache"))
    return tmp_path / "cache"


def is_loaded_from_cache():
    kernel = compiled.kernel(double)
    assert kernel(21) == 42
    return bool(kernel.stats.cache_hits)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:99], lambda _: b"rubbish"])
def test_a_damaged_entry_is_compiled_again_and_mended(folder, ending, damage):
    assert not is_loaded_from_cache()
    (path,) = folder.rglob(f"*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert [is_loaded_from_cache(), is_loaded_from_cache()] == [False, True]


def test_with_nowhere_to_write_nothing_is_cached(folder):
    folder.write_text("a file in the way")
    assert [is_loaded_from_cache(), is_loaded_from_cache()] == [False, False]


def test_a_disk_that_fills_up_does_not_stop_a_kernel(folder, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert [is_loaded_from_cache(), is_loaded_from_cache()] == [False, False]


def test_a_kernel_outside_the_digest_is_refused():
    with pytest.raises(ValueError, match="Add its file to SOURCES"):
        compiled.kernel(double)


def test_only_our_folders_that_were_idle_for_a_month_are_removed(tmp_path):
    ages = {"a" * 16: 31, "b" * 16: 29, "c" * 16: 31, "d" * 16: 31, "theirs": 400}
    for name in ages:
        claim_folder(tmp_path / name)
    for name, days in ages.items():
        for path in (*(tmp_path / name).iterdir(), tmp_path / name):
            os.utime(path, (time.time() - days * 24 * 3600,) * 2)
    os.utime(tmp_path / ("c" * 16) / "last-used")  # another version has just started
    claim_folder(tmp_path / ("d" * 16))
    assert sorted(os.listdir(tmp_path)) == ["b" * 16, "c" * 16, "d" * 16, "theirs"]
