"""The bootstrap: replay the procedure on each resample, and score the model that it gives."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from threading import Event

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from nomokit.arrays import Floats, Ints
from nomokit.errors import OptionError
from nomokit.evaluation.patients import Stream, generator
from nomokit.evaluation.training import Workspace
from nomokit.fitting.arithmetic import combine
from nomokit.fitting.likelihood import QUICK
from nomokit.fitting.links import risks_of
from nomokit.fitting.recipe import Procedure
from nomokit.fitting.regression import Regression
from nomokit.fitting.samples import Sample
from nomokit.metrics.assessment import Plan
from nomokit.metrics.correction import Method, Resampled
from nomokit.metrics.plan import Grids, Predictions
from nomokit.metrics.roc import youden_cutoff
from nomokit.metrics.scores import Scores, score_sample
from nomokit.metrics.weighting import Horizon
from nomokit.monitor import Monitor, cancellation, reach
from nomokit.spec.analysis import Resampling
from nomokit.spec.section import leave_out

COMPARED = ("c_harrell", "c_uno", "auc", "brier", "net_benefit")


def copies_drawn(patients: int, rng: np.random.Generator) -> Floats:
    return np.bincount(rng.integers(patients, size=patients), minlength=patients).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Replay:
    """One resample's model, and its scores on the patients whom it left out.

    For Harrell's method they are its scores on itself less those on the original patients.
    """

    scores: Scores
    terms: tuple[int, ...]
    needed_penalty: bool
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
    method: Method

    @cached_property
    def _grids(self) -> Sequence[Grids]:
        """Out of bag, no calibration curve is needed: the slope's correction serves for it."""
        if self.method == "optimism":
            return self.plan.grids
        nothing = np.empty(0)
        return [Grids(nothing, nothing, each.thresholds, nothing) for each in self.plan.grids]

    def run(self, indices: range) -> list[Replay]:
        streams = ((index, generator(self.seed, Stream.RESAMPLE, index)) for index in indices)
        return [self.replay(self._draw(rng), rng, index) for index, rng in streams]

    def _draw(self, rng: np.random.Generator) -> Floats:
        """How often each patient is drawn. A draw that could not be a cohort is made again.

        It needs an event by the first horizon, and a patient who is followed to the last.
        """
        patients, horizons = self.space.patients, self.plan.horizons
        sample, gaps = patients.sample, patients.imputation.gaps if patients.imputation else ()
        early = slice(sample.time.searchsorted(horizons[0], "right"))
        late = slice(sample.time.searchsorted(horizons[-1]), None)
        while True:
            weights = copies_drawn(len(sample), rng)
            known = all(weights @ ~each for each in gaps)
            spans = weights[early] @ sample.event[early] > 0 and weights[late].any()
            if known and spans and (sample.timed or weights @ sample.event < len(sample)):
                return weights

    def replay(self, weights: Floats, rng: np.random.Generator, index: int = 0) -> Replay:
        original = self.space.regressions[index % len(self.space.regressions)]
        drawn = self._resample(original, weights, index, rng)
        left = self._left_out(original, weights, index, rng) if self.method == "auto" else None
        # Last to use chance, so that models which are compared share their imputations.
        result = self.procedure.run(drawn, rng, self.start)
        beta, link = result.fit.beta, self.space.patients.cohort.outcome.link
        score, offsets = combine(drawn.z, beta), result.offsets
        if offsets is None:
            offsets = drawn.sample.offsets(score, self.plan.horizons)
        own = on_all = Predictions(score, link, offsets)
        if drawn.z is not original.z:
            on_all = Predictions(combine(original.z, beta), link, offsets)
        cutoffs = self._cutoffs(drawn.sample, own)

        def scored(sample: Sample, predictions: Predictions) -> Scores:
            return score_sample(sample, predictions, self.plan.horizons, self._grids, cutoffs)

        scores: Scores = {}
        if self.method == "optimism":
            trained, tested = scored(drawn.sample, own), scored(original.sample, on_all)
            with np.errstate(invalid="ignore"):
                scores = {key: trained[key] - tested[key] for key in trained}
        elif left:
            rows, sample, z = left
            unseen = on_all.score[rows] if z is None else combine(z, beta)
            scores = scored(sample, Predictions(unseen, link, offsets))
        watched = link.risk(on_all.score[self.watched] + offsets[-1])
        return Replay(scores, result.fit.terms, result.fit.needed_penalty, watched)

    def _left_out(
        self, original: Regression, weights: Floats, index: int, rng: np.random.Generator
    ) -> tuple[Ints, Sample, Floats | None] | None:
        """The rows not drawn, their outcomes, and any imputed columns; None if they are too few."""
        sample = original.sample.take(rows := np.flatnonzero(weights == 0))
        if not sample.can_fit:
            return None
        imputed = self.space.patients.imputed
        return rows, sample, self._imputed(rows, sample, index, rng) if imputed else None

    def _cutoffs(self, sample: Sample, own: Predictions) -> list[Floats]:
        """The plan's cut-offs at each horizon, with Youden's chosen again in this sample."""
        assert own.offsets is not None
        found = []
        for horizon, offset, planned in zip(
            self.plan.horizons, own.offsets, self.plan.cutoffs, strict=True
        ):
            seen, risk = Horizon(sample, horizon), risks_of(own.score, offset, sample.timed)
            best = youden_cutoff(risk, own.order, seen.cases, seen.controls)
            found.append(np.array([best if each.from_data else each.risk for each in planned]))
        return found

    def _resample(
        self, original: Regression, weights: Floats, index: int, rng: np.random.Generator
    ) -> Regression:
        """New weights on the same columns; or, with gaps, the drawn rows imputed afresh."""
        if not self.space.patients.imputed:
            sample = original.sample.weighted(weights)
            return Regression(original.z, original.layout, sample, original.patients, QUICK)
        rows = np.repeat(original.patients, weights.astype(np.int64))
        sample = original.sample.take(rows)
        z = self._imputed(rows, sample, index, rng)
        return Regression(z, original.layout, sample, rows, QUICK)

    def _imputed(self, rows: Ints, sample: Sample, index: int, rng: np.random.Generator) -> Floats:
        """The standard columns of these rows, which no other patient's outcome has informed."""
        space = self.space
        assert space.patients.imputation
        columns = space.patients.imputation.again(rows, sample, index, rng)
        return space.standardiser.apply(space.design.matrix(columns, len(rows)))


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """What the resamples gave. `chosen` is the share of them that kept each term."""

    method: Method
    replays: Sequence[Replay]
    chosen: Floats

    @property
    def resamples(self) -> int:
        return len(self.replays)

    @property
    def empty(self) -> int:
        return sum(not replay.terms for replay in self.replays)

    @property
    def needed_penalty(self) -> int:
        return sum(replay.needed_penalty for replay in self.replays)

    @property
    def watched(self) -> Floats:
        """A row of risks for each resample."""
        return np.array([replay.watched for replay in self.replays])

    def scores_for(self, has_terms: bool) -> Resampled:
        """Out of bag, a resample that selects nothing says little of a model that has terms."""
        return Resampled([self.replays[at].scores for at in self._counted(has_terms)])

    def less(self, other: "Bootstrap", has_terms: bool) -> Resampled:
        """The scores less another model's in the same resamples."""
        pairs = ((self.replays[at], other.replays[at]) for at in self._counted(has_terms))
        shared = ((a.scores, b.scores, a.scores.keys() & b.scores.keys()) for a, b in pairs)
        return Resampled(
            [{k: a[k] - b[k] for k in keys if k[0] in COMPARED} for a, b, keys in shared]
        )

    def _counted(self, has_terms: bool) -> Sequence[int]:
        alike = [at for at, each in enumerate(self.replays) if bool(each.terms) == has_terms]
        return alike if alike and self.method == "auto" else range(len(self.replays))


def bootstrap(resampler: Resampler, options: Resampling, monitor: Monitor) -> Bootstrap:
    """Each resample has its own seed, so the result does not depend on who runs it."""
    total, replays, stop = options.bootstrap, list[Replay](), Event()
    size = 1 if len(resampler.space.patients.sample) > 100_000 else 10
    batches = (range(at, min(at + size, total)) for at in range(0, total, size))
    reach(monitor, "Resampling", 0, total)
    with _workers(options) as parallel:
        # On cancelling, the batches under way finish and no more are handed out.
        wanted = takewhile(lambda _: not stop.is_set(), batches)
        for batch in parallel(delayed(resampler.run)(each) for each in wanted):
            replays += batch
            monitor.progress("Resampling", len(replays), total)
            if monitor.cancelled():
                stop.set()
    if stop.is_set():
        raise cancellation()
    return summarise(replays, len(resampler.space.design.terms), resampler.method)


def summarise(replays: Sequence[Replay], terms: int, method: Method) -> Bootstrap:
    kept = np.array([term for replay in replays for term in replay.terms], np.int64)
    return Bootstrap(method, replays, np.bincount(kept, minlength=terms) / len(replays))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _workers(options: Resampling) -> Iterator[Parallel]:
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
        raise OptionError(
            "--cluster needs Dask. Install it: pip install distributed",
            code="no-dask",
            option="cluster",
            remedies=[leave_out("cluster")],
        ) from None
    except (OSError, ValueError) as error:
        raise OptionError(
            f"--cluster: no Dask scheduler answers at {address!r} ({error}). Check the address.",
            code="no-scheduler",
            option="cluster",
            remedies=[leave_out("cluster")],
        ) from None
    stack.enter_context(parallel_config(backend="dask"))
