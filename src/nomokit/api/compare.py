"""Compare two versions of one model."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from nomokit.api.result import Result
from nomokit.output.document.structure import Bundle
from nomokit.problems import Problem
from nomokit.studies.loading import ModelLike, as_value, model_files

if TYPE_CHECKING:
    from pandas import DataFrame

    from nomokit.studies.compare import Comparison as Value


class Comparison(Result):
    """Where two versions of a model disagree, after one scale factor."""

    def __init__(self, value: "Value", versions: tuple[ModelLike, ModelLike]) -> None:
        self.value = value
        self._inputs = [str(path) for each in versions for path in model_files(each)]
        self._arguments = [
            Path(each).name if isinstance(each, str | PathLike) else letter
            for each, letter in zip(versions, "AB", strict=True)
        ]

    @property
    def scale(self) -> float:
        """B's effects are typically this many times A's."""
        return self.value.scale

    @property
    def table(self) -> "DataFrame":
        """One row for each term, the widest gap first."""
        return self.tables["comparison"]

    @property
    def findings(self) -> tuple[Problem, ...]:
        return self.value.findings

    def _bundle(self) -> Bundle:
        from nomokit.output.sections.compare import comparison_report, gaps_frame

        report = comparison_report(self.value, self._arguments)
        return Bundle(report, {"comparison": gaps_frame(self.value)}, inputs=self._inputs)

    def __repr__(self) -> str:
        from nomokit.output.sections.compare import conclusions

        warnings = (finding.message for finding in self.findings)
        return "\n".join([*warnings, *conclusions(self.value)])


def compare(a: ModelLike, b: ModelLike) -> Comparison:
    """Fit one scale factor from A to B, and rank the terms by how far they still disagree.

    Each is a model, a model file or a built-in model's name: for instance, one typed from a
    paper's table and one from its drawing. No patients are needed, and nothing is written.
    """
    from nomokit.studies.compare import compare_models

    return Comparison(compare_models(as_value(a), as_value(b)), (a, b))
