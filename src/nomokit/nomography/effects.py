"""A model's terms, gathered into effects that add up and can each be read off one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from nomokit.arrays import Columns, Floats
from nomokit.limits import Limit
from nomokit.model.model import Model
from nomokit.nomography.domains import Domain, Span, Steps, domain_of

CELLS = Limit(100_000_000, "values to work out", "Use the calculator for this model.")
CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Effect:
    """The sum of some terms, as a function of the `running` predictor.

    In an interaction it has one axis for each combination of the `given` predictors' stated
    values. `terms` are positions in the model's design.
    """

    model: Model
    terms: tuple[int, ...]
    running: Domain
    given: tuple[Domain, ...]

    @property
    def domains(self) -> tuple[Domain, ...]:
        return self.running, *self.given

    @property
    def title(self) -> str:
        return " × ".join(domain.predictor.title for domain in self.domains)

    @property
    def axis_count(self) -> int:
        return prod(len(domain.stated) for domain in self.given)

    @cached_property
    def conditions(self) -> list[tuple[float, ...]]:
        """The given predictors' values on each axis; the last varies fastest."""
        return list(product(*(domain.stated.tolist() for domain in self.given)))

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The lowest and highest value on any of its axes."""
        grids = [self.running.outline, *(_extremes(domain) for domain in self.given)]
        sizes = [len(grid) for grid in grids]
        width = sum(self.model.design.terms[position].width for position in self.terms)
        CELLS.check(prod(sizes) * width, f"The interaction {self.title}")
        heights = []
        for start in range(0, prod(sizes), CHUNK):
            places = np.unravel_index(np.arange(start, min(start + CHUNK, prod(sizes))), sizes)
            crossed = zip(self.domains, grids, places, strict=True)
            heights.append(self.value({d.predictor.name: grid[at] for d, grid, at in crossed}))
        return float(min(map(np.min, heights))), float(max(map(np.max, heights)))

    def value(self, columns: Columns) -> Floats:
        """Its share of each patient's linear predictor. `columns` must hold derived ones."""
        model, total = self.model, np.zeros(len(columns[self.running.predictor.name]))
        for position in self.terms:
            place = model.design.slices[position]
            matrix = model.design.terms[position].expand(columns)
            total += model.coefficients[place] @ (matrix - np.array(model.centre[place])[:, None])
        return total

    def along(self, values: Floats, condition: Sequence[float]) -> Floats:
        """Its value along one axis."""
        held = zip(self.given, condition, strict=True)
        columns = {domain.predictor.name: np.full(len(values), value) for domain, value in held}
        return self.value({**columns, self.running.predictor.name: values})

    def condition_text(self, condition: Sequence[float]) -> str:
        """As in "sex: male; age: 60"; empty outside an interaction."""
        held = zip(self.given, condition, strict=True)
        return "; ".join(f"{d.predictor.title}: {d.text(value)}" for d, value in held)

    def weights(self, columns: Columns) -> Floats:
        """How much each axis (rows) counts for each patient (columns).

        A patient between two stated values is read between their axes.
        """
        weights = np.ones((1, len(columns[self.running.predictor.name])))
        for domain in self.given:
            own = domain.weights(columns[domain.predictor.name])
            weights = (weights[:, None, :] * own).reshape(-1, weights.shape[1])
        return weights


def effects_of(model: Model) -> tuple[Effect, ...]:
    """One effect for each predictor or interaction that is no part of a larger interaction.

    So `arm * (age + stage)` needs axes by arm for age and for stage, but none for all three.
    """
    sets = [frozenset(term.predictors) for term in model.design.terms]
    interactions = [names for names in sets if len(names) > 1]
    largest = [a for a in interactions if not any(a < b for b in interactions)]
    gathered: dict[frozenset[str], list[int]] = {}
    for position, names in enumerate(sets):
        home = next((whole for whole in largest if names <= whole), names)
        gathered.setdefault(home, []).append(position)
    return tuple(_effect(model, positions) for positions in gathered.values())


def _effect(model: Model, positions: Sequence[int]) -> Effect:
    terms = [model.design.terms[position] for position in positions]
    bases = [basis for term in terms for basis in term.bases]
    squared = {n for term in terms for n in term.predictors if term.predictors.count(n) > 1}
    domains = [
        domain_of(name, [b for b in bases if b.predictor == name], model.design, name in squared)
        for name in dict.fromkeys(basis.predictor for basis in bases)
    ]
    running = max(domains, key=_detail)
    return Effect(model, tuple(positions), running, tuple(d for d in domains if d is not running))


def _extremes(given: Domain) -> Floats:
    """The stated values at which an effect can be extreme; for a straight one, only the ends."""
    return given.outline if isinstance(given, Span) and given.straight else given.stated


def _detail(domain: Domain) -> tuple[int, int]:
    """The predictor that would need most axes is the one to run along them."""
    if isinstance(domain, Steps):
        return 1, len(domain.labels)
    return (1, len(domain.stated)) if domain.few else (2, not domain.straight)
