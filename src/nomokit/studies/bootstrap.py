"""Harrell's bootstrap for optimism: replay the procedure on each resample, and score it twice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from nomokit.arrays import Floats, Ints
from nomokit.errors import OptionError
from nomokit.fitting.arithmetic import combine
from nomokit.fitting.likelihood import QUICK
from nomokit.fitting.recipe import Procedure
from nomokit.fitting.regression import Problem
from nomokit.kinds.assessment import Plan
from nomokit.metrics.plan import Predictions
from nomokit.metrics.scores import OVERALL, Scores, score_sample
from nomokit.studies.options import ResamplingOptions
from nomokit.studies.patients import Stream, generator, impute_once
from nomokit.studies.training import Workspace

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""
_STEEPEST = 1e4
"""A slope past this comes from dividing by an effect that is zero but for rounding."""


def silent(stage: str, done: int, total: int) -> None:
    """Report no progress."""


@dataclass(frozen=True, eq=False)
class Replay:
    """One resample: its scores on itself less those on the original patients, and its model."""

    optimism: Scores
    terms: tuple[int, ...]
    helped: bool
    watched: Floats


@dataclass(frozen=True, eq=False)
class Resampler:
    """`watched` are the rows whose risk at the last horizon is followed across resamples."""

    space: Workspace
    procedure: Procedure
    plan: Plan
    start: Floats | None
    watched: Ints
    seed: int

    def run(self, indices: range) -> list[Replay]:
        streams = ((index, generator(self.seed, Stream.RESAMPLE, index)) for index in indices)
        return [self.replay(self._draw(rng), rng, index) for index, rng in streams]

    def _draw(self, rng: np.random.Generator) -> Floats:
        """How often each patient is drawn. A draw that could not be a cohort is made again.

        It needs an event by the first horizon, and a patient who is followed to the last.
        """
        patients, horizons = self.space.patients, self.plan.horizons
        sample, columns = patients.sample, patients.cohort.columns.values()
        rows, early = len(sample), slice(sample.time.searchsorted(horizons[0], "right"))
        late = slice(sample.time.searchsorted(horizons[-1]), None)
        while True:
            weights = np.bincount(rng.integers(rows, size=rows), minlength=rows).astype(np.float64)
            known = not patients.imputed or all(weights @ ~np.isnan(each) for each in columns)
            spans = weights[early] @ sample.event[early] > 0 and weights[late].any()
            if known and spans and sample.weighted(weights).can_fit:
                return weights

    def replay(self, weights: Floats, rng: np.random.Generator, index: int = 0) -> Replay:
        original = self.space.problems[index % len(self.space.problems)]
        drawn = self._resample(weights, rng)
        result = self.procedure.run(drawn, rng, self.start)
        horizons, link = self.plan.horizons, self.space.patients.cohort.outcome.link
        score = combine(drawn.z, result.fit.beta)
        offsets = (
            drawn.sample.offsets(score, horizons) if result.offsets is None else result.offsets
        )
        own = on_all = Predictions(score, link, offsets)
        if drawn.z is not original.z:
            on_all = Predictions(combine(original.z, result.fit.beta), link, offsets)
        trained = score_sample(drawn.sample, own, horizons, self.plan.grids)
        tested = score_sample(original.sample, on_all, horizons, self.plan.grids)
        watched = link.risk(on_all.score[self.watched] + offsets[-1])
        optimism = trained - tested
        if abs(optimism.value("slope", 0)) > _STEEPEST:
            optimism.overall[OVERALL.index("slope")] = np.nan
        return Replay(optimism, result.fit.terms, result.fit.helped, watched)

    def _resample(self, weights: Floats, rng: np.random.Generator) -> Problem:
        """New weights on the same columns; or, with gaps, the drawn rows imputed afresh."""
        space, first = self.space, self.space.problems[0]
        if not space.patients.imputed:
            return Problem(
                first.z, first.layout, first.sample.weighted(weights), first.patients, QUICK
            )
        rows = np.repeat(first.patients, weights.astype(np.int64))
        sample = first.sample.take(rows)
        columns = impute_once(space.patients.cohort.take(rows), sample, rng)
        z = space.standardiser.apply(space.design.matrix(columns, len(rows)))
        return Problem(z, first.layout, sample, rows, QUICK)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """`chosen` is the share of resamples that kept each term. `watched` has a row a resample.

    A resample that selects nothing, or separates perfectly, has no calibration slope and is left
    out of that metric's optimism alone.
    """

    resamples: int
    optimism: Scores
    chosen: Floats
    empty: int
    helped: int
    without_slope: int
    watched: Floats


def bootstrap(resampler: Resampler, options: ResamplingOptions, progress: Progress) -> Bootstrap:
    """Each resample has its own seed, so the result does not depend on who runs it."""
    total, replays = options.bootstrap, list[Replay]()
    size = 1 if len(resampler.space.patients.sample) > 100_000 else 10
    batches = [range(at, min(at + size, total)) for at in range(0, total, size)]
    progress("Resampling", 0, total)
    with _workers(options) as parallel:
        for batch in parallel(delayed(resampler.run)(each) for each in batches):
            replays += batch
            progress("Resampling", len(replays), total)
    return summarise(replays, len(resampler.space.design.terms))


def summarise(replays: Sequence[Replay], terms: int) -> Bootstrap:
    table = np.array([replay.optimism.flat() for replay in replays])
    known = np.isfinite(table)
    mean = np.full(table.shape[1], np.nan)
    np.divide(
        np.where(known, table, 0).sum(axis=0), known.sum(axis=0), mean, where=known.any(axis=0)
    )
    kept = np.array([term for replay in replays for term in replay.terms], np.int64)
    return Bootstrap(
        resamples=len(replays),
        optimism=replays[0].optimism.shaped(mean),
        chosen=np.bincount(kept, minlength=terms) / len(replays),
        empty=sum(not replay.terms for replay in replays),
        helped=sum(replay.helped for replay in replays),
        without_slope=sum(np.isnan(replay.optimism.value("slope", 0)) for replay in replays),
        watched=np.array([replay.watched for replay in replays]),
    )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _workers(options: ResamplingOptions) -> Iterator[Parallel]:
    """Threads, unless a cluster is named or the caller has configured joblib themselves."""
    with ExitStack() as stack:
        # BLAS's own threads would only compete with ours.
        stack.enter_context(_thread_pools().limit(limits=1))
        jobs = options.jobs or min(cpu_count(), 8)
        if options.cluster:
            _connect(options.cluster, stack)
            jobs = options.jobs or -1
        yield Parallel(n_jobs=jobs, prefer="threads", return_as="generator", batch_size=1)


def _connect(address: str, stack: ExitStack) -> None:
    try:
        from distributed import Client

        stack.enter_context(Client(address, timeout=10))
    except ImportError:
        raise OptionError("--cluster needs Dask. Install it: pip install distributed") from None
    except (OSError, ValueError) as error:
        raise OptionError(
            f"--cluster: no Dask scheduler answers at {address!r} ({error}). Check the address."
        ) from None
    stack.enter_context(parallel_config(backend="dask"))
