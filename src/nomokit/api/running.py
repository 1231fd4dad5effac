"""What the verbs that analyse patients share: progress, warnings and their inputs' names."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from typing import TypeAlias

from nomokit.monitor import Monitor, Progress, Watching
from nomokit.problems import Problem

log = logging.getLogger("nomokit")
Watcher: TypeAlias = bool | Progress | Monitor


def warn(findings: Iterable[Problem]) -> None:
    """Serious findings reach standard error even if the caller never looks at the report."""
    for message in dict.fromkeys(finding.message for finding in findings if finding.serious):
        log.warning("nomokit: %s", message)


@contextmanager
def compiling() -> Iterator[None]:
    """Say when code is being compiled."""
    from nomokit.fitting.compiled import on_first_compile

    def tell() -> None:
        from rich.console import Console

        notice = "First run: compiling for this computer, which takes some seconds. "
        notice += "Later runs skip this."
        Console(stderr=True).print(notice, style="dim", soft_wrap=True)

    with on_first_compile(tell):
        yield


@contextmanager
def watching(watcher: Watcher, compiles: bool = True) -> Iterator[Monitor]:
    """The monitor that a verb's `progress` asks for. True is a bar, where one can be drawn."""
    with ExitStack() as stack:
        if compiles:
            stack.enter_context(compiling())
        if isinstance(watcher, Monitor):
            yield watcher
        elif callable(watcher):
            yield Watching(watcher)
        else:
            yield Watching(_bar(stack) if watcher else None)


def _bar(stack: ExitStack) -> Progress | None:
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return None
    from rich.progress import Progress as Bars

    bars = stack.enter_context(Bars(console=console, transient=True))
    task = bars.add_task("", total=None)
    return lambda stage, done, total: bars.update(
        task, description=stage, completed=done, total=total
    )


def paths_among(sources: Iterable[object]) -> list[str]:
    """The sources that are files, which no result may overwrite."""
    return [str(source) for source in sources if isinstance(source, str | PathLike)]
