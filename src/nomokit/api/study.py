"""What the results of develop, validate and update have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from nomokit.api.result import Result
from nomokit.problems import Problem

if TYPE_CHECKING:
    from pandas import DataFrame

    from nomokit.output.sections.summary import Summary


class Study(Result):
    """`findings` holds what the run noticed, each with a `message` and whether it is `serious`."""

    def __init__(self, findings: Sequence[Problem], command: str, inputs: Sequence[str]) -> None:
        self.findings = tuple(dict.fromkeys(findings))
        self._command, self._inputs = command, inputs

    @cached_property
    @abstractmethod
    def summary(self) -> "Summary":
        """The verdict and the main figures, as the command line prints them."""

    @property
    def performance(self) -> "DataFrame":
        """One row for each cohort, horizon and metric, with its estimate and 95% limits."""
        from nomokit.output.sections.frames import performance_frame

        return performance_frame(self.summary.series, self.summary.outcome)

    def __repr__(self) -> str:
        warnings = [f"Warning: {finding.message}" for finding in self.findings if finding.serious]
        return "\n".join([self.summary.title, *warnings, *self.summary.verdict])
