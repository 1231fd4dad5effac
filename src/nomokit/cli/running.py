"""How a study runs on the command line."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from nomokit.problems import Problem

if TYPE_CHECKING:
    from nomokit.api.studies import Replayable
    from nomokit.spec.study import StudySpec, Task

Findings: TypeAlias = Sequence[Problem]
"""What a command returns, so that the remedies can be printed after its summary."""


def run_task(task: "Task", out: str, **keys: Any) -> Findings:
    from nomokit.spec.study import StudySpec

    return run_study(StudySpec.of(task, **keys), out, {})


def run_study(spec: "StudySpec", out: str, digests: Mapping[str, str]) -> Findings:
    """Refuse an unsafe folder before any work, then work, save and print the summary."""
    from nomokit.api.run import finished
    from nomokit.output.folder import check_folder
    from nomokit.studies.run import files_read

    check_folder(out, list(files_read(spec)))
    result = finished(spec, True, digests)
    _print(result, str(result.save(out)))
    return result.findings


def _print(result: "Replayable", report: str) -> None:
    from nomokit.api.studies import Study
    from nomokit.cli.summary import print_summary

    if isinstance(result, Study):
        summary = result.summary
        print_summary(summary.title, result.findings, summary.verdict, summary.table, report)
        return
    from nomokit.output.sections.pool.report import TITLE, overview
    from nomokit.output.sections.pool.tables import pooled_table

    lines, table = [overview(result.value)], pooled_table(result.value)
    print_summary(TITLE, result.findings, lines, table, report)
