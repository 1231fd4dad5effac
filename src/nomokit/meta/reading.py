"""Tables of studies and results folders, to one checked list of studies."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nomokit import limits
from nomokit.errors import DataError, OptionError
from nomokit.meta.identity import name_models
from nomokit.meta.rows import Rows, read_rows
from nomokit.meta.study import Study, check_study
from nomokit.problems import Problem, note
from nomokit.spec.pooling import PoolOptions
from nomokit.tables.reading import Source
from nomokit.tables.spelling import name_key, value_key
from nomokit.wording import quoted, suggestion

PERFORMANCE = Path("tables", "performance.csv")


@dataclass(frozen=True)
class ReadStudies:
    studies: tuple[Study, ...]
    findings: tuple[Problem, ...]
    inputs: tuple[str, ...]


def read_studies(sources: Sequence[Source], options: PoolOptions) -> ReadStudies:
    if not sources:
        raise DataError(
            "There is nothing to pool. Give a table of studies, or results folders.",
            code="nothing-to-pool",
        )
    paths = {
        at: Path(os.path.abspath(os.path.expanduser(source)))
        for at, source in enumerate(sources)
        if isinstance(source, str | os.PathLike)
    }
    files = {at: table_file(path) for at, path in paths.items()}
    _refuse_repeats(list(files.values()))
    short = dict(zip(paths, _short_names(list(paths.values())), strict=True))
    labels = [short.get(at, f"table {at + 1}") for at in range(len(sources))]
    tables = [
        read_rows(files.get(at, each), options, labels[at]) for at, each in enumerate(sources)
    ]
    _require_described(tables, options.describe)
    tables = name_models(tables, [paths.get(at) for at in range(len(sources))], labels)
    studies, spellings = _one_spelling(_told_apart(_in_one_unit(tables), labels))
    limits.STUDIES.check(len({study.place for study in studies}), "The input")
    limits.POOLED_MODELS.check(len({study.topic.model for study in studies}), "The input")
    for study in studies:
        check_study(study)
    findings = dict.fromkeys([*(each for table in tables for each in table.findings), *spellings])
    return ReadStudies(tuple(studies), tuple(findings), tuple(map(str, files.values())))


def with_one_outcome(read: ReadStudies, outcome: str) -> ReadStudies:
    """The same studies under one name for their outcome, with a note of the names replaced."""
    renamed = tuple(replace(s, topic=replace(s.topic, outcome=outcome)) for s in read.studies)
    names = dict.fromkeys(study.topic.outcome for study in read.studies if study.topic.outcome)
    said = (
        [
            note(
                f"The outcomes {quoted(names)} were pooled as one.",
                code="outcomes-pooled-as-one",
                option="outcome",
            )
        ]
        if len(names) > 1
        else []
    )
    return replace(read, studies=renamed, findings=(*read.findings, *said))


def table_file(path: Path) -> Path:
    if not os.path.isdir(path):
        return path
    if not (path / PERFORMANCE).is_file():
        raise DataError(
            f"The folder {path} has no {PERFORMANCE.as_posix()}. Give a results folder from "
            "`nomokit validate`, or a table of studies.",
            code="not-a-results-folder",
        )
    return path / PERFORMANCE


def _refuse_repeats(files: Sequence[Path]) -> None:
    real = [os.path.realpath(file) for file in files]
    if twice := [path for path in real if real.count(path) > 1]:
        raise DataError(
            f"{twice[0]} is given twice, so its studies would count twice. Give it once.",
            code="source-repeated",
        )


def _require_described(tables: Sequence[Rows], described: Sequence[str]) -> None:
    """One table with the column is enough: results folders pooled beside it have none."""
    columns = [name for table in tables for name in table.columns]
    for name in described:
        if name_key(name) not in map(name_key, columns):
            raise OptionError(
                f"--describe names {name!r}, but no table of studies has that column."
                f"{suggestion(name, columns)} Add the column, or leave the name out.",
                code="described-column-absent",
                option="describe",
            )


def _short_names(paths: Sequence[Path]) -> list[str]:
    """As few last parts of the paths as tell them apart: each hospital may send "results"."""
    parts = 1
    while len(set(names := ["/".join(path.parts[-parts:]) for path in paths])) < len(paths):
        parts += 1
    return names


def _in_one_unit(tables: Sequence[Rows]) -> list[Rows]:
    """One hospital's 60 months is another's 5 years. The first unit that is named stands."""
    unit = next((s.topic.unit for table in tables for s in table.studies if s.topic.unit), None)
    return [
        replace(table, studies=[replace(s, topic=s.topic.in_unit(unit)) for s in table.studies])
        for table in tables
    ]


def _told_apart(tables: Sequence[Rows], labels: Sequence[str]) -> list[Study]:
    """A validation's cohort is named after its file, and two hospitals may use one file name."""
    sources = defaultdict(set)
    for at, table in enumerate(tables):
        for study in table.studies:
            sources[study.name, study.topic].add(at)
    clashing = {name for (name, _), found in sources.items() if len(found) > 1}
    return [
        replace(study, name=f"{study.name} ({label})")
        if table.from_validation and study.name in clashing
        else study
        for table, label in zip(tables, labels, strict=True)
        for study in table.studies
    ]


def _one_spelling(studies: Sequence[Study]) -> tuple[list[Study], list[Problem]]:
    """'Kattan' and 'kattan' are one model. The first spelling stands for the rest."""
    met: dict[tuple[str, str], list[str]] = defaultdict(list)

    def first(column: str, text: str) -> str:
        spellings = met[column, value_key(text)]
        if text not in spellings:
            spellings.append(text)
        return spellings[0]

    merged = []
    for study in studies:
        model, outcome = first("model", study.topic.model), first("outcome", study.topic.outcome)
        topic = replace(study.topic, model=model, outcome=outcome)
        merged.append(replace(study, name=first("study", study.name), topic=topic))
    return merged, [
        note(
            f"{quoted(spellings)} were taken to be one {column}.",
            code="study-spellings-merged",
            column=column,
        )
        for (column, _), spellings in met.items()
        if len(spellings) > 1
    ]
