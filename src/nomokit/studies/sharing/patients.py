"""Masks for the counts that say who the patients were."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from nomokit.arrays import Bools, Floats
from nomokit.evaluation.case_mix import Shift
from nomokit.evaluation.describing import Characteristic, Description, Flow
from nomokit.evaluation.effects import Contrast
from nomokit.evaluation.testing import Validation
from nomokit.model.predictors import Categorical, Numeric, Predictor, as_levels
from nomokit.studies.sharing.mask import HIDDEN, Mask
from nomokit.studies.sharing.model import has_small_level, without_shares

Rare: TypeAlias = Mapping[str, frozenset[str | None]]
"""By described column, the levels that every table must hide. None stands for its gaps."""


def masked_flow(flow: Flow, mask: Mask) -> Flow:
    """The rows read, less those analysed, would give back a small exclusion."""
    sizes = np.array([each.patients for each in flow.exclusions])
    hidden = mask.covering(sizes)
    exclusions = tuple(
        replace(
            each,
            patients=HIDDEN if hide else each.patients,
            events=HIDDEN
            if each.events is not None and (hide or mask.splits_small(each.patients, each.events))
            else each.events,
        )
        for each, hide in zip(flow.exclusions, hidden, strict=True)
    )
    few_imputed = mask.splits_small(flow.used.patients, flow.imputed)
    return replace(
        flow,
        read=HIDDEN if mask.any_small(sizes[hidden].sum()) else flow.read,
        exclusions=exclusions,
        imputed=HIDDEN if few_imputed else flow.imputed,
    )


def rare_levels(columns: Iterable[tuple[Description, int]], mask: Mask) -> Rare:
    """From whole cohorts' columns. One choice serves every table, lest one undo another."""
    found: dict[str, frozenset[str | None]] = {}
    pairs = [(row, at) for described, at in columns for row in described.rows]
    # Twice, so that a level hidden for a later cohort is covered in the earlier ones too.
    for row, at in pairs * 2:
        had = found.get(row.predictor.name, frozenset())
        found[row.predictor.name] = _to_hide(row, [at], mask, had)
    return found


def masked_description(described: Description, mask: Mask, rare: Rare) -> Description | None:
    """Where a group is itself small, only the column of all patients is left, if there is one."""
    if any(mask.splits_small(each.patients, each.events) for each in described.groups):
        if not described.has_all:
            return None
        rows = tuple(
            Characteristic(r.predictor, r.summaries[:1], r.known[:1], r.missing[:1], np.nan, np.nan)
            for r in described.rows
        )
        described = Description(described.groups[:1], rows, False)
    rows = tuple(_masked_row(row, described.has_all, mask, rare) for row in described.rows)
    return replace(described, rows=rows)


def _masked_row(row: Characteristic, has_all: bool, mask: Mask, rare: Rare) -> Characteristic:
    """A level is hidden in all the groups or in none, so its row's total gives nothing back."""
    everywhere, places = rare.get(row.predictor.name, frozenset()), range(len(row.summaries))
    hidden = everywhere | _to_hide(row, places, mask, everywhere)
    if not hidden:
        return row
    own = [everywhere if has_all and not at else hidden for at in places]
    summaries = tuple(
        _hiding(each, levels) for each, levels in zip(as_levels(row.summaries), own, strict=True)
    )
    known, missing = (
        tuple(HIDDEN if None in levels else n for n, levels in zip(sizes, own, strict=True))
        for sizes in (row.known, row.missing)
    )
    row = replace(row, summaries=summaries, known=known, missing=missing)
    return replace(row, smd=np.nan, p=np.nan) if hidden - {None} else row


def _to_hide(
    row: Characteristic, places: Iterable[int], mask: Mask, already: frozenset[str | None]
) -> frozenset[str | None]:
    hidden, summaries = set(already), as_levels(row.summaries)
    for at in [*places] * 2:
        if mask.any_small(row.missing[at], row.known[at]):
            hidden.add(None)
        if isinstance(summary := summaries[at], Categorical):
            counts: Floats = np.multiply(summary.shares, row.known[at])
            chosen: Bools = np.array([level in hidden for level in summary.levels])
            hidden |= {summary.levels[i] for i in np.flatnonzero(mask.covering(counts, chosen))}
    return frozenset(hidden)


def _hiding(summary: Predictor | None, levels: frozenset[str | None]) -> Predictor | None:
    if not isinstance(summary, Categorical):
        return summary
    pairs = zip(summary.levels, summary.shares, strict=True)
    return replace(summary, shares=tuple(HIDDEN if x in levels else share for x, share in pairs))


def masked_contrasts(found: Sequence[Contrast], mask: Mask, rare: Rare) -> tuple[Contrast, ...]:
    """Levels may be merged or cut otherwise here, so a predictor keeps all its counts or none."""
    few = {c.predictor for c in found if mask.any_small(c.level.patients, c.reference.patients)}
    return tuple(
        replace(
            each,
            level=replace(each.level, patients=HIDDEN),
            reference=replace(each.reference, patients=HIDDEN),
        )
        if each.predictor in few or rare.get(each.predictor)
        else each
        for each in found
    )


def masked_shifts(test: Validation, mask: Mask, rare: Rare) -> tuple[Shift, ...]:
    developed_on = (test.model.origin.patients if test.model else None) or 0

    def masked(shift: Shift) -> Shift:
        known, listed = len(test.cohort) - shift.missing, rare.get(shift.local.name)
        if mask.any_small(shift.outside * known):
            shift = replace(shift, outside=HIDDEN)
        if listed or mask.any_small(shift.missing):
            shift = replace(shift, missing=HIDDEN)
        if isinstance(shift.developed, Numeric) and not shift.developed.two_levels:
            return shift
        sides = (shift.local, known), (shift.developed, developed_on)
        if not (listed or any(has_small_level(each, size, mask) for each, size in sides)):
            return shift
        there, here = without_shares(shift.developed), without_shares(shift.local)
        return replace(shift, developed=there, local=here, smd=np.nan)

    return tuple(map(masked, test.shifts))
