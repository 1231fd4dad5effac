"""How a run reports its progress, and learns that it should stop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from nomokit.errors import CancelledError

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""


@runtime_checkable
class Monitor(Protocol):
    """Both are called from the thread that runs the study."""

    def progress(self, stage: str, done: int, total: int) -> None: ...

    def cancelled(self) -> bool: ...


@dataclass(frozen=True)
class Watching:
    """A monitor that never cancels, and passes progress to a function if it has one."""

    tell: Progress | None = None

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.tell:
            self.tell(stage, done, total)

    def cancelled(self) -> bool:
        return False


def reach(monitor: Monitor, stage: str, done: int = 0, total: int = 1) -> None:
    """Report a step, and stop here if the run has been cancelled."""
    monitor.progress(stage, done, total)
    if monitor.cancelled():
        raise cancellation()


def cancellation() -> CancelledError:
    return CancelledError("The study was cancelled. Nothing was written.", code="cancelled")
