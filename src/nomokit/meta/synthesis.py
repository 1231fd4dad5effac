"""Everything that is worked out from the studies of one topic."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from nomokit.meta.asymmetry import Asymmetry, begg, egger
from nomokit.meta.entries import Entry
from nomokit.meta.performance import Measure, Pooled, pool_measure
from nomokit.meta.pooling import Estimator
from nomokit.meta.study import Topic
from nomokit.meta.totals import Totals, totals
from nomokit.metrics.estimate import Estimate


@dataclass(frozen=True)
class Synthesis:
    """`pooled` is None for one study. From three, `without` holds the result without each.

    `external` is the result without development cohorts, if there are any and anything is left.
    """

    topic: Topic
    measure: Measure
    entries: tuple[Entry, ...]
    pooled: Pooled | None
    without: tuple[Pooled, ...]
    external: Estimate | None
    begg: Asymmetry
    egger: Asymmetry
    totals: Totals

    @property
    def estimate(self) -> Estimate:
        """The pooled result, or that of the only study."""
        return self.pooled.estimate if self.pooled else self.shown(self.entries[0])

    @property
    def overconfident(self) -> bool:
        """Whether a fixed effect was fitted although Cochran's Q rejects it."""
        pooled = self.pooled
        return bool(pooled and not pooled.fit.estimator.between and pooled.fit.q_p < 0.05)

    def shown(self, entry: Entry) -> Estimate:
        """One study's result, with the interval that its weight rests on."""
        return replace(self.measure.scale.estimate(entry.effect), value=entry.study.reported.value)


def synthesise(entries: Sequence[Entry], measure: Measure, estimator: Estimator) -> Synthesis:
    effects = [entry.effect for entry in entries]
    others = (effects[:at] + effects[at + 1 :] for at in range(len(effects)))
    return Synthesis(
        topic=entries[0].study.topic,
        measure=measure,
        entries=tuple(entries),
        pooled=pool_measure(measure, effects, estimator),
        without=tuple(filter(None, (pool_measure(measure, each, estimator) for each in others))),
        external=_external(entries, measure, estimator),
        begg=begg(effects),
        egger=egger(effects),
        totals=totals([entry.study for entry in entries]),
    )


def by_setting(syntheses: Iterable[Synthesis]) -> dict[Topic, list[Synthesis]]:
    """The models of each metric, outcome and horizon, under a topic that names no model."""
    rivals = defaultdict(list)
    for each in syntheses:
        rivals[replace(each.topic, model="")].append(each)
    return dict(rivals)


def _external(entries: Sequence[Entry], measure: Measure, estimator: Estimator) -> Estimate | None:
    effects = [entry.effect for entry in entries if not entry.study.development]
    if len(effects) in (0, len(entries)):
        return None
    pooled = pool_measure(measure, effects, estimator)
    return pooled.estimate if pooled else measure.scale.estimate(effects[0])
