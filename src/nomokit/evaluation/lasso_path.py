"""The LASSO's coefficients at each penalty."""

from dataclasses import dataclass

import numpy as np

from nomokit.arrays import Floats
from nomokit.evaluation.training import Workspace
from nomokit.fitting.lasso import Tuning
from nomokit.fitting.recipe import Chosen


@dataclass(frozen=True, eq=False)
class LassoPath:
    """`coefficients` has a row for each penalty, and a column for each parameter that ever enters.

    Those have `names`, `titles` for readers, and the `spreads` of their columns.
    """

    tuning: Tuning
    names: tuple[str, ...]
    titles: tuple[str, ...]
    coefficients: Floats
    spreads: Floats


def lasso_path(space: Workspace, chosen: Chosen) -> LassoPath | None:
    if not (chosen.lasso and (tuning := chosen.lasso.tuning)):
        return None
    layout = space.standardiser.layout
    terms = layout.closure(np.flatnonzero(tuning.sizes.any(axis=0)).tolist())
    standard = tuning.coefficients[:, layout.columns(terms)[layout.intercepts :]]
    design, rows = space.design.keeping(terms), len(space.patients.sample)
    return LassoPath(
        tuning,
        design.names,
        tuple(name for term in design.terms for name in design.labelled(term).names),
        standard @ space.standardiser.to_raw(terms).T,
        design.matrix(space.patients.completed[0], rows).std(axis=1),
    )
