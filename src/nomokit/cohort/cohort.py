"""Checked patients, ready for arithmetic."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from nomokit.arrays import EVENT, Bools, Columns, Floats, Ints, Statuses
from nomokit.model.outcome import Outcome
from nomokit.model.predictors import Categorical, Predictor
from nomokit.problems import Problem


class Cause(Enum):
    """Why rows were left out: a filter was false or unknown, or a value was missing."""

    FILTER = auto()
    UNDECIDED = auto()
    NO_OUTCOME = auto()
    NO_PREDICTOR = auto()


@dataclass(frozen=True)
class Exclusion:
    """Rows left out for one reason. `events` is None if none of them has a readable outcome."""

    reason: str
    patients: int
    events: int | None
    cause: Cause = Cause.FILTER


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every patient here has a known outcome. Predictors may still be missing, as NaN.

    `predictors` describes `columns`, which holds inputs only, never ratios. `groupings` describes
    `groups`, the centre and subgroup columns. `rows` gives each patient's row as the user would
    find it in their file. `time` is in the unit of `outcome`, and None for a binary one.
    `auxiliaries` describes `auxiliary_columns`, which only help to impute. `sources` names the
    table's column behind each of a model's inputs. `filtered` is what preparation left out.
    `conditions` has 1, 0 or NaN for each patient, under each condition's text.
    """

    name: str
    outcome: Outcome
    predictors: tuple[Predictor, ...]
    columns: Columns
    status: Statuses
    time: Floats | None
    rows: Ints
    rows_read: int
    without_outcome: int = 0
    groupings: tuple[Categorical, ...] = ()
    groups: Columns = field(default_factory=dict)
    auxiliaries: tuple[Predictor, ...] = ()
    auxiliary_columns: Columns = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Problem, ...] = ()
    filtered: tuple[Exclusion, ...] = ()
    events_without_time: int | None = None
    conditions: Columns = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.status)

    @property
    def events(self) -> int:
        return int(np.count_nonzero(self.status == EVENT))

    @property
    def incomplete(self) -> Bools:
        """Which patients lack a predictor."""
        lacking = np.zeros(len(self), np.bool_)
        for values in self.columns.values():
            lacking |= np.isnan(values)
        return lacking

    def take(self, patients: Ints | Bools) -> "Cohort":
        """These patients, in this order. Levels and the counts of rows read stay as they are."""
        return replace(
            self,
            columns={name: values[patients] for name, values in self.columns.items()},
            groups={name: values[patients] for name, values in self.groups.items()},
            auxiliary_columns={n: values[patients] for n, values in self.auxiliary_columns.items()},
            conditions={text: values[patients] for text, values in self.conditions.items()},
            status=self.status[patients],
            time=None if self.time is None else self.time[patients],
            rows=self.rows[patients],
        )

    def without_empty_levels(self) -> "Cohort":
        """The cohort with only those levels that some patient has."""
        predictors, columns = list(self.predictors), dict(self.columns)
        for place, predictor in enumerate(predictors):
            if isinstance(predictor, Categorical):
                codes = columns[predictor.name]
                used = np.flatnonzero(predictor.counts(codes))
                if len(used) < len(predictor.levels):
                    levels = tuple(predictor.levels[code] for code in used)
                    predictors[place] = replace(predictor, levels=levels)
                    columns[predictor.name] = np.searchsorted(used, codes) + 0 * codes
        return replace(self, predictors=tuple(predictors), columns=columns)


@dataclass(frozen=True, eq=False)
class NewPatients:
    """Every row of a table, in order, coded for one model.

    A value that is missing or unusable is NaN. `notes` has one text a row, empty where there is
    nothing to say. `rows` gives each patient's row as the user would find it in their file.
    `left_out` has the places of those that preparation took away, who get no risk from any model.
    """

    columns: Columns
    notes: tuple[str, ...]
    findings: tuple[Problem, ...] = ()
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    left_out: Ints = field(default_factory=lambda: np.empty(0, np.int64))
