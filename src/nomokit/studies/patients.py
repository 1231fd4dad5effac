"""From a checked cohort to the complete, ordered patients that are analysed."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from nomokit.arrays import EVENT, Columns, Ints
from nomokit.cohort.cohort import Cohort
from nomokit.errors import DataError
from nomokit.findings import Finding, flag, note
from nomokit.fitting.imputation import Variable, impute
from nomokit.fitting.samples import Sample
from nomokit.kinds.kind import kind_of
from nomokit.model.predictors import Categorical
from nomokit.studies.options import StudyOptions
from nomokit.wording import count, listing

MOST_DROPPED = 0.05


class Stream(IntEnum):
    """Each use of chance has its own stream, so that none shifts another."""

    SPLIT = 0
    IMPUTATION = 1
    FOLDS = 2
    RESAMPLE = 3


def generator(seed: int, stream: Stream, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, int(stream), index])


@dataclass(frozen=True, eq=False)
class Patients:
    """`cohort` still has its gaps. `completed` has one set of columns for each imputation."""

    cohort: Cohort
    sample: Sample
    completed: tuple[Columns, ...]

    @property
    def imputed(self) -> bool:
        return len(self.completed) > 1

    def take(self, rows: Ints) -> "Patients":
        """These rows, in rising order, with the values already imputed for them."""
        completed = tuple({n: v[rows] for n, v in each.items()} for each in self.completed)
        return Patients(self.cohort.take(rows), self.sample.take(rows), completed)


@dataclass(frozen=True, eq=False)
class Sorting:
    """The patients kept, and those dropped for lacking a predictor."""

    kept: Cohort
    dropped: Cohort
    findings: tuple[Finding, ...]


def decide_on_gaps(cohort: Cohort, options: StudyOptions, reorder: bool = True) -> Sorting:
    """Drop incomplete rows or keep them for imputation: decided once, before any resampling.

    With `reorder`, patients come out in an order that depends on their values alone, so that random
    choices do not depend on the order of the file's rows.
    """
    if reorder or cohort.incomplete.any():
        cohort = cohort.take(_canonical_order(cohort))
    incomplete = cohort.incomplete
    lacking, nobody = int(incomplete.sum()), cohort.take(np.empty(0, np.int64))
    if not lacking:
        return Sorting(cohort, nobody, ())
    gaps = {name: int(np.isnan(values).sum()) for name, values in cohort.columns.items()}
    which = listing(
        f"{name} in {gaps[name]:,}" for name in sorted(gaps, key=lambda n: -gaps[n]) if gaps[name]
    )
    share = lacking / len(cohort)
    said = (
        f"{count(lacking, 'patient')} of {len(cohort):,} ({share:.0%}) lack a predictor: {which}."
    )
    if options.missing == "impute" or (options.missing == "auto" and share > MOST_DROPPED):
        tell = flag if max(gaps.values()) > len(cohort) / 2 else note
        how = "Their values were imputed, which assumes that they are missing at random."
        return Sorting(cohort, nobody, (tell(f"{said} {how}"),))
    if lacking == len(cohort):
        raise DataError(f"{said} That leaves nobody. Leave out the emptiest columns.")
    risk = " Leaving out so many can bias the results." if share > MOST_DROPPED else ""
    finding = Finding(f"{said} They were left out.{risk}", serious=bool(risk))
    return Sorting(cohort.take(~incomplete), cohort.take(incomplete), (finding,))


def _canonical_order(cohort: Cohort) -> Ints:
    timing = [] if cohort.time is None else [cohort.time]
    # The last key leads. Groups only break ties, so asking for subgroups changes no other result.
    keys = [
        *cohort.groups.values(),
        *(cohort.columns[name] for name in sorted(cohort.columns)[:30]),
    ]
    # Small whole numbers sort in linear time.
    keys = [_narrowed(values) for values in keys]
    return np.lexsort([*keys, *map(np.asarray, (cohort.status, cohort.status != EVENT)), *timing])


def _narrowed(values: np.ndarray) -> np.ndarray:
    small = np.clip(np.nan_to_num(values), -30_000, 30_000).astype(np.int16)
    return small if np.array_equal(small, values) else values


def split(cohort: Cohort, share: float | None, seed: int) -> tuple[Cohort, Cohort | None]:
    """Training and held-out patients, with each outcome divided in the same proportion."""
    if not share:
        return cohort, None
    rng, held = generator(seed, Stream.SPLIT), np.zeros(len(cohort), np.bool_)
    for status in np.unique(cohort.status):
        rows = np.flatnonzero(cohort.status == status)
        held[rng.choice(rows, round(share * len(rows)), replace=False)] = True
    return cohort.take(~held), replace(cohort.take(held), name="holdout")


def complete(cohort: Cohort, options: StudyOptions) -> Patients:
    """Order the patients for the likelihood, and impute any gaps from these patients alone."""
    build = kind_of(cohort.outcome).sample
    if not build.in_order(cohort.status, cohort.time):
        cohort = cohort.take(build.ordering(cohort.status, cohort.time))
    sample = build.of(cohort.status, cohort.time)
    if not sample.can_fit:
        raise DataError(
            f"The {count(len(cohort), 'patient')} used from {cohort.name!r} have "
            f"{count(cohort.events, 'event')}. Patients with and without the event are needed; "
            "check the outcome, and any rows that were left out."
        )
    share = float(cohort.incomplete.mean())
    if not share:
        return Patients(cohort, sample, (cohort.columns,))
    for name, values in cohort.columns.items():
        if np.isnan(values).all():
            raise DataError(
                f"Column {name!r} is empty for every patient in {cohort.name!r}, so it cannot be "
                "imputed. Fill it in, or use a model without it."
            )
    # Very large cohorts need few sets, as their estimates hardly vary.
    sets = options.imputations or min(
        max(math.ceil(100 * share), 20), 50, max(2_000_000 // len(cohort), 5)
    )
    streams = (generator(options.seed, Stream.IMPUTATION, index) for index in range(sets))
    return Patients(cohort, sample, tuple(impute_once(cohort, sample, rng) for rng in streams))


def impute_once(cohort: Cohort, sample: Sample, rng: np.random.Generator) -> Columns:
    """Inputs only: splines and ratios are built again from them."""
    variables = [
        Variable(cohort.columns[p.name], len(p.levels) if isinstance(p, Categorical) else 0)
        for p in cohort.predictors
    ]
    filled = impute(variables, sample, rng)
    return {p.name: values for p, values in zip(cohort.predictors, filled, strict=True)}
