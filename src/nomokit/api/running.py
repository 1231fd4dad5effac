"""What the verbs that analyse patients share: progress, warnings and their inputs' names."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from nomokit.problems import Problem

if TYPE_CHECKING:
    from nomokit.evaluation.bootstrap import Progress

log = logging.getLogger("nomokit")


def warn(findings: Iterable[Problem]) -> None:
    """Serious findings reach standard error even if the caller never looks at the report."""
    for message in dict.fromkeys(finding.message for finding in findings if finding.serious):
        log.warning("nomokit: %s", message)


@contextmanager
def working(bar: bool = False) -> Iterator["Progress"]:
    """Say when code is being compiled, and give the function that draws a progress bar."""
    from rich.console import Console

    from nomokit.fitting.compiled import on_first_compile

    console = Console(stderr=True)
    notice = (
        "First run: compiling for this computer, which takes some seconds. Later runs skip this."
    )
    with ExitStack() as stack:
        stack.enter_context(
            on_first_compile(lambda: console.print(notice, style="dim", soft_wrap=True))
        )
        if not (bar and (console.is_terminal or console.is_jupyter)):
            yield lambda stage, done, total: None
            return
        from rich.progress import Progress as Bars

        bars = stack.enter_context(Bars(console=console, transient=True))
        task = bars.add_task("Reading and fitting", total=None)
        yield lambda stage, done, total: bars.update(
            task, description=stage, completed=done, total=total
        )


def paths_among(sources: Iterable[object]) -> list[str]:
    """The sources that are files, which no result may overwrite."""
    return [str(source) for source in sources if isinstance(source, str | PathLike)]


def as_arguments(sources: Sequence[object]) -> list[object]:
    """Sources as a report's command shows them: a file by its name alone."""
    return [Path(source) if isinstance(source, str | PathLike) else None for source in sources]
