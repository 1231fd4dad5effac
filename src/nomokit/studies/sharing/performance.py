"""Masks for the counts behind a model's performance."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.errors import DataError
from nomokit.evaluation.grouping import GroupOutcomes
from nomokit.evaluation.judging import Subgroup
from nomokit.metrics.assessment import Assessment, AtHorizon
from nomokit.metrics.calibration import Calibration
from nomokit.metrics.decisions import Cutoff
from nomokit.metrics.estimate import Band
from nomokit.spec.section import leave_out
from nomokit.studies.sharing.mask import HIDDEN, Mask
from nomokit.studies.sharing.patients import Rare


def refuse_small_totals(judged: Assessment, mask: Mask) -> None:
    """Every figure of a cohort rests on its totals, so these cannot be masked."""
    if mask.splits_small(judged.patients, judged.events):
        raise DataError(
            f"{judged.name!r} has {judged.events:,} with the event and "
            f"{judged.patients - judged.events:,} without, and no report of it could hide a total "
            f"under {mask.limit}. Leave out that cohort, or --mask-below.",
            code="too-few-to-mask",
            option="mask_below",
            remedies=[leave_out("mask_below")],
        )


def masked_subgroups(parts: Sequence[Subgroup], mask: Mask, rare: Rare) -> tuple[Subgroup, ...]:
    """A hidden subgroup loses its figures too, from which its size could be worked out."""
    masked = []
    for name, group in groupby(parts, lambda part: part.grouping):
        own = list(group)
        hidden = _covering_splits([p.patients for p in own], [p.events for p in own], mask)
        for part, hide in zip(own, hidden, strict=True):
            if hide:
                masked.append(
                    Subgroup(name, part.level, HIDDEN, HIDDEN, reason="its counts are masked")
                )
            elif rare.get(name) or (name in rare and hidden.any()):
                # The table of patients may have hidden other levels of this column.
                masked.append(replace(part, patients=HIDDEN, events=HIDDEN))
            else:
                masked.append(part)
    return tuple(masked)


def masked_groups(found: GroupOutcomes, mask: Mask) -> GroupOutcomes:
    """Groups within levels are left out: each of their cells lies in several totals."""
    curves = found.curves
    unsized, hidden = (
        mask.covering(curves.sizes),
        _covering_splits(curves.sizes, curves.events, mask),
    )
    hidden |= unsized
    masked = replace(
        curves,
        sizes=_hiding(curves.sizes, unsized),
        events=_hiding(curves.events, hidden),
        predicted=_hiding(curves.predicted, hidden),
        observed=_hiding_band(curves.observed, hidden),
        at_risk=_hiding(curves.at_risk, mask.small(curves.at_risk) | unsized),
    )
    return replace(found, curves=masked, stages=(), medians=() if hidden.any() else found.medians)


def masked_horizon(at: AtHorizon, mask: Mask) -> AtHorizon:
    """All of a cut-off's figures come from its four counts, so it is left out if one is small."""
    cutoffs = tuple(
        each for each in at.cutoffs if not mask.any_small(*_cells(each), *_cells(each.honest))
    )
    return replace(
        at, cutoffs=cutoffs, calibration=at.calibration and _calibration(at.calibration, mask)
    )


def _cells(cutoff: Cutoff) -> tuple[float, ...]:
    return cutoff.true_positive, cutoff.false_positive, cutoff.false_negative, cutoff.true_negative


def _calibration(found: Calibration, mask: Mask) -> Calibration:
    sizes, corrected = found.group_sizes, found.corrected_groups
    hidden = _covering_splits(sizes, sizes * np.nan_to_num(found.groups.value), mask)
    return replace(
        found,
        # A model of one category predicts each level's observed risk.
        group_risks=_hiding(found.group_risks, hidden),
        groups=_hiding_band(found.groups, hidden),
        group_sizes=_hiding(sizes, mask.covering(sizes)),
        corrected_groups=None if corrected is None else _hiding(corrected, hidden),
    )


def _covering_splits(
    patients: Sequence[float] | Floats, events: Sequence[float] | Floats, mask: Mask
) -> Bools:
    """The groups to hide, where the totals with and without the event are both known."""
    hidden = mask.covering(events, mask.splits_small(patients, events))
    return mask.covering(np.subtract(patients, events), hidden)


def _hiding(values: Floats, hidden: Bools) -> Floats:
    return np.where(hidden, HIDDEN, values)


def _hiding_band(band: Band, hidden: Bools) -> Band:
    value, lower, upper = (_hiding(side, hidden) for side in (band.value, band.lower, band.upper))
    return Band(value, lower, upper, band.bounds)
