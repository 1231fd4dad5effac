"""A parsed formula: what the user asked for, before any data has fixed knots or levels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from nomokit.model.terms import Transform


@dataclass(frozen=True)
class Response:
    """The outcome's columns. `start` and `time` are both dates when `start` is set.

    `event` holds the value named in place, as in `Surv(months, status == 2)`.
    """

    status: str
    time: str | None = None
    start: str | None = None
    event: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in (self.start, self.time, self.status) if name is not None)

    def renamed(self, names: Mapping[str, str]) -> "Response":
        return replace(
            self,
            status=names.get(self.status, self.status),
            time=self.time and names.get(self.time, self.time),
            start=self.start and names.get(self.start, self.start),
        )


@dataclass(frozen=True)
class Request:
    """One column, or the ratio of two, and the shape asked for it.

    `size` is a spline's number of knots or a polynomial's degree. `values` are stated knots or
    breaks. `merged` pairs each new label with the levels that it joins.
    """

    column: str
    divisor: str | None = None
    transform: Transform = "none"
    shift: float = 0.0
    shape: Literal["plain", "rcs", "poly", "cut", "factor"] = "plain"
    size: int = 0
    values: tuple[float, ...] = ()
    reference: str | None = None
    merged: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @property
    def predictor(self) -> str:
        """The name of the predictor that it shapes."""
        return self.column if self.divisor is None else f"{self.column} / {self.divisor}"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,) if self.divisor is None else (self.column, self.divisor)

    @property
    def needs_numbers(self) -> bool:
        shaped = self.shape not in ("plain", "factor")
        return shaped or self.transform != "none" or self.divisor is not None

    def renamed(self, names: Mapping[str, str]) -> "Request":
        divisor = self.divisor and names.get(self.divisor, self.divisor)
        return replace(self, column=names.get(self.column, self.column), divisor=divisor)


Product: TypeAlias = tuple[Request, ...]


@dataclass(frozen=True)
class Formula:
    """`rest` is set while a `.` has yet to be expanded; `removed` is what followed a minus."""

    response: Response
    terms: tuple[Product, ...]
    rest: bool = False
    removed: tuple[Product, ...] = ()

    @property
    def requests(self) -> tuple[Request, ...]:
        return tuple(dict.fromkeys(request for term in self.terms for request in term))

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        """The columns that the terms read, in order of first use."""
        return _columns_of(self.terms)

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Every column that the formula spells out, removed ones included."""
        return tuple(dict.fromkeys(self.response.columns + _columns_of(self.terms + self.removed)))

    @property
    def numeric_columns(self) -> frozenset[str]:
        """Columns that must hold numbers."""
        return frozenset(c for r in self.requests if r.needs_numbers for c in r.columns)

    @property
    def factor_columns(self) -> frozenset[str]:
        """Columns to read as categories even if they hold numbers."""
        return frozenset(r.column for r in self.requests if r.shape == "factor")

    def renamed(self, names: Mapping[str, str]) -> "Formula":
        """The formula with columns spelt as the table spells them."""

        def rename(terms: tuple[Product, ...]) -> tuple[Product, ...]:
            return tuple(tuple(request.renamed(names) for request in term) for term in terms)

        response = self.response.renamed(names)
        return Formula(response, rename(self.terms), self.rest, rename(self.removed))

    def expanded(self, available: Iterable[str]) -> "Formula":
        """Replace `.` by those of `available` that are no outcome, own term or removed."""
        if not self.rest:
            return self
        alone = (term for term in self.terms + self.removed if len(term) == 1)
        taken = {*self.response.columns, *(term[0].predictor for term in alone)}
        rest = tuple((Request(name),) for name in available if name not in taken)
        return Formula(self.response, rest + self.terms)


def _columns_of(terms: Iterable[Product]) -> tuple[str, ...]:
    names = (name for term in terms for request in term for name in request.columns)
    return tuple(dict.fromkeys(names))
