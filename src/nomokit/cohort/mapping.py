"""The user's names for a model's columns and levels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from nomokit.cohort.plan import planned, raw_columns
from nomokit.errors import OptionError
from nomokit.expressions.printing import quoted_name
from nomokit.model.predictors import Categorical, Predictor
from nomokit.spec.reading import PatientOptions
from nomokit.spec.steps import Derive
from nomokit.tables.numbers import is_number
from nomokit.tables.spelling import name_key, value_key
from nomokit.wording import quoted, suggestion

Options = TypeVar("Options", bound=PatientOptions)


@dataclass(frozen=True)
class NameMap:
    """By the key of a model's name: the table's column, and the level that each value means."""

    columns: dict[str, str] = field(default_factory=dict)
    levels: dict[str, dict[str, str]] = field(default_factory=dict)

    def column_for(self, name: str) -> str:
        return self.columns.get(name_key(name), name)

    def levels_for(self, name: str) -> dict[str, str]:
        return self.levels.get(name_key(name), {})


def read_map(
    entries: Mapping[str, str] | Sequence[str],
    predictors: Sequence[Predictor],
    other_names: Iterable[str] = (),
    strict: bool = True,
) -> NameMap:
    """Read entries such as psa=PSA_ng and dre:abnormal=pos. If `strict`, a misfit stops."""
    names = [*(predictor.name for predictor in predictors), *other_names]
    found = NameMap()
    if isinstance(entries, Mapping):
        splits = [[(ours, theirs)] for ours, theirs in entries.items()]
    else:
        splits = [_splits(entry, "=") or [(entry, "")] for entry in entries]
    for ways in splits:
        # Names and levels may hold '=' or ':' themselves, so each place to split is tried.
        fits = any(_add(found, ours, theirs, names, predictors) for ours, theirs in ways if theirs)
        if strict and not fits:
            raise _misfit(*ways[-1], names, predictors)
    return found


def _splits(text: str, sign: str) -> list[tuple[str, str]]:
    places = (place for place, letter in enumerate(text) if letter == sign)
    return [(text[:place].strip(), text[place + 1 :].strip()) for place in places]


def _add(
    found: NameMap, ours: str, theirs: str, names: list[str], predictors: Sequence[Predictor]
) -> bool:
    if name_key(ours) in map(name_key, names):
        _set_once(found.columns, name_key(ours), theirs, ours)
        return True
    for name, level in _splits(ours, ":"):
        if any(name_key(p.name) == name_key(name) and _takes(p, level) for p in predictors):
            for value in theirs.split("|"):
                levels = found.levels.setdefault(name_key(name), {})
                _set_once(levels, value_key(value), level, value)
            return True
    return False


def _set_once(entries: dict[str, str], key: str, value: str, subject: str) -> None:
    if entries.setdefault(key, value) != value:
        raise OptionError(
            f"--map pairs {subject!r} with {entries[key]!r} and {value!r}. Keep one.",
            code="map-conflict",
            option="map",
        )


def _takes(predictor: Predictor, level: str) -> bool:
    if isinstance(predictor, Categorical):
        return value_key(level) in map(value_key, predictor.levels)
    return is_number(level)


def _misfit(
    ours: str, theirs: str, names: list[str], predictors: Sequence[Predictor]
) -> OptionError:
    form = "Put the model's name first, as in psa=PSA_ng or dre:abnormal=pos."
    if not theirs:
        return OptionError(
            f"--map has {ours!r}, which is not a pair. {form}", code="map-not-a-pair", option="map"
        )
    name, _, level = ours.partition(":")
    for predictor in predictors:
        if name_key(predictor.name) == name_key(name) and isinstance(predictor, Categorical):
            return OptionError(
                f"--map names the level {level!r}, but the model's {predictor.name!r} has "
                f"{quoted(predictor.levels, 20)}. {form}",
                code="map-level-unknown",
                option="map",
            )
    return OptionError(
        f"--map names {ours!r}, which the model does not use.{suggestion(name, names)} "
        f"It uses {quoted(dict.fromkeys(names), 20)}. {form}",
        code="map-name-unknown",
        option="map",
    )


def mapped_first(
    options: Options, predictors: Sequence[Predictor], other_names: Iterable[str] = ()
) -> tuple[Options, NameMap]:
    """Read the map. A column that stands for a name which steps read takes it before they run."""
    plan = [planned(step) for step in options.prepare]
    names = read_map(options.map, predictors, [*other_names, *raw_columns(plan, ())])
    made = {name_key(each.makes) for each in plan if each.makes}
    renames = {
        name: names.column_for(name)
        for name in raw_columns(plan, ())
        if name_key(names.column_for(name)) not in {name_key(name), *made}
    }
    rest = {k: v for k, v in names.columns.items() if k not in map(name_key, renames)}
    first = (Derive(name, quoted_name(theirs)) for name, theirs in renames.items())
    steps = (*first, *options.prepare)
    return options.model_copy(update={"prepare": steps}), NameMap(rest, names.levels)
