"""Pool validation studies."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nomokit.api.options import build_options
from nomokit.api.result import Result
from nomokit.errors import DataError
from nomokit.output.document.structure import Bundle
from nomokit.output.sections.provenance import command_line
from nomokit.problems import Problem
from nomokit.spec.pooling import PoolOptions
from nomokit.wording import count

if TYPE_CHECKING:
    from pandas import DataFrame

    from nomokit.studies.pool import Pooling
    from nomokit.tables.reading import Source


@dataclass(frozen=True, repr=False)
class MetaAnalysis(Result):
    """Validation studies, pooled by model, outcome, metric and horizon."""

    value: "Pooling"
    command: str

    @property
    def pooled(self) -> "DataFrame":
        """One row for each pooled result, with its heterogeneity and tests."""
        return self.tables["pooled"]

    @property
    def studies(self) -> "DataFrame":
        """One row for each study's result: its weight, or the reason that it was left out."""
        return self.tables["studies"]

    @property
    def differences(self) -> "DataFrame":
        """One row for each pair of models that were pooled for the same outcome."""
        return self.tables["differences"]

    @property
    def leave_one_out(self) -> "DataFrame":
        """Each pooled result again, without each of its studies in turn."""
        return self.tables["leave_one_out"]

    @property
    def findings(self) -> tuple[Problem, ...]:
        return self.value.findings

    def __repr__(self) -> str:
        results = count(sum(bool(each.pooled) for each in self.value.syntheses), "pooled result")
        return f"<Meta-analysis of {count(self.value.cohorts, 'cohort')}: {results}>"

    def _bundle(self) -> Bundle:
        from nomokit.output.sections.pool.report import pool_bundle

        return pool_bundle(self.value, self.command)


def pool(*studies: "Source | Result | list[Source | Result]", **options: Any) -> MetaAnalysis:
    """Pool tables of studies, results folders from `validate`, or its results themselves.

    A table has the columns study and auc, and any of model, outcome, n, events, se, lower and
    upper. The options are `method`, `effects`, `outcome`, `event_rate` and those for reading.
    """
    from nomokit.studies.pool import pool_studies

    chosen = build_options(PoolOptions, options)
    given = [
        one for each in studies for one in (each if isinstance(each, list | tuple) else [each])
    ]
    sources = [_source(each) for each in given]
    return MetaAnalysis(pool_studies(sources, chosen), command_line("pool", sources, chosen))


def _source(given: "Source | Result") -> "Source":
    if isinstance(given, Result):
        if "performance" not in given.tables:
            raise DataError(f"{given!r} holds no validation. Give the result of `validate`.")
        return given.tables["performance"]
    return Path(given) if isinstance(given, str) else given
