"""How develop, validate and update run on the command line."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nomokit.api.study import Study


def run_study(work: Callable[[], "Study"], out: str, inputs: Sequence[object]) -> None:
    """Refuse an unsafe folder before any work, then work, save and print the summary."""
    from nomokit.api.running import log, paths_among
    from nomokit.cli.summary import print_summary
    from nomokit.output.folder import check_folder

    check_folder(out, paths_among(inputs))
    level = log.level
    log.setLevel(logging.ERROR)  # The summary leads with the same warnings.
    try:
        study = work()
    finally:
        log.setLevel(level)
    report, summary = study.save(out), study.summary
    print_summary(summary.title, study.findings, summary.verdict, summary.table, report)
