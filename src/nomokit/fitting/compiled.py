"""How loops are compiled, and where the compiled code is kept."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
YES, NO = cast(bool, np.True_), cast(bool, np.False_)
ZERO, ONE = cast(int, np.int64(0)), cast(int, np.int64(1))
"""For values passed between kernels: numba would compile the callee again for a literal."""
_PACKAGE = Path(__file__).parent.parent


@cache
def _cache_folder() -> str:
    """A folder of the user's, named after the source of all the kernels.

    numba notices a change in a kernel's own file only, so it would run a stale copy of a kernel
    that another one calls. The package's own folder may also be read-only.
    """
    paths = [*_PACKAGE.glob("fitting/*.py"), *_PACKAGE.glob("metrics/*.py")]
    sources = (path.read_bytes() for path in sorted([*paths, _PACKAGE / "model" / "terms.py"]))
    digest = hashlib.sha256(b"".join(sources)).hexdigest()[:16]
    return str(Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("nomokit"), digest))


def _compile(function: Function, **settings: object) -> Function:
    settings |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    folder = _cache_folder()
    users_own, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cast(Function, numba.njit(function, cache=True, **settings))
    except RuntimeError:  # nowhere to write
        return cast(Function, numba.njit(function, **settings))
    finally:
        numba.config.CACHE_DIR = users_own


@contextmanager
def on_first_compile(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` once if anything has to be compiled, as on the first run after installing."""
    once = cache(tell)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def kernel(function: Function) -> Function:
    """Compile with arithmetic in the order written, so that equal inputs give equal bits."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Function) -> Function:
    """Compile with leave to reorder sums, which lets them use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def elementary(function: Function) -> Function:
    """Compile a small scalar function into each loop that calls it."""
    return _compile(function, fastmath={"contract"}, forceinline=True)
