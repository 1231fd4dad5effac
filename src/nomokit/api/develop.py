"""Develop a model from a patient table."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nomokit.api.model import Model
from nomokit.api.options import build_options
from nomokit.api.running import as_arguments, paths_among, warn, working
from nomokit.api.study import Study
from nomokit.errors import OptionError
from nomokit.output.document.structure import Bundle
from nomokit.spec.options import DevelopOptions, FitOptions

if TYPE_CHECKING:
    from nomokit.output.sections.summary import Summary
    from nomokit.studies.develop import Developed as Value
    from nomokit.tables.reading import Source


class Development(Study):
    """A model, how it was chosen, and how well it does."""

    def __init__(self, value: "Value", command: str, inputs: Sequence[str]) -> None:
        super().__init__(value.findings, command, inputs)
        self.value = value

    @property
    def model(self) -> Model:
        return Model(self.value.model)

    @cached_property
    def summary(self) -> "Summary":
        from nomokit.output.sections.summary import development_summary

        return development_summary(self.value)

    def _bundle(self) -> Bundle:
        from nomokit.output.sections.development import development_bundle

        return development_bundle(self.value, self._command, self._inputs)


def develop(
    data: "Source",
    formula: str,
    *,
    external: "Source | Sequence[Source] | Mapping[str, Source] | None" = None,
    progress: bool = True,
    **options: Any,
) -> Development:
    """Fit a model and validate the whole procedure. Nothing is drawn or written until `save`.

    `data` is a file, or a pandas or Polars frame. `external` is one or more other cohorts to test
    the model on, as a list or by name. `options` are those of `nomokit develop`, such as
    `horizons=[3, 5]`, `select="lasso"` or `bootstrap=0`.
    """
    from nomokit.output.sections.provenance import command_line
    from nomokit.studies.develop import develop as run

    chosen, cohorts = build_options(DevelopOptions, options), _named(external)
    with working(progress) as report:
        value = run(data, formula, chosen, cohorts, report)
    warn(value.findings)
    others = [word for each in as_arguments([*cohorts.values()]) for word in ("--external", each)]
    command = command_line("develop", [*as_arguments([data]), formula, *others], chosen)
    return Development(value, command, paths_among([data, *cohorts.values(), chosen.labels]))


def _named(external: Any) -> dict[str, "Source"]:
    if external is None or isinstance(external, Mapping):
        return {str(name): source for name, source in (external or {}).items()}
    sources, named = external if isinstance(external, list | tuple) else [external], {}
    for place, source in enumerate(sources, 1):
        unnamed = "external" if len(sources) == 1 else f"external-{place}"
        name = Path(source).stem if isinstance(source, str | PathLike) else unnamed
        if name in named:
            raise OptionError(f"Two external cohorts are named {name!r}. Rename one of the files.")
        named[name] = source
    return named


def fit(data: "Source", formula: str, **options: Any) -> Model:
    """The model alone, with no evaluation. It takes the options of `develop` that shape a fit."""
    from nomokit.studies.fit import fit as run

    chosen = build_options(FitOptions, options)
    if chosen.map or chosen.accept_shift:
        raise OptionError(
            "map and accept_shift apply to another cohort, not to a fit. Leave them out."
        )
    with working():
        fitted = run(data, formula, chosen)
    warn(fitted.findings)
    return Model(fitted.model)
