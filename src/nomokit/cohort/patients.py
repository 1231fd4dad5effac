"""New patients to be given a risk. Every row stays, with a note on what is wrong with it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from nomokit.arrays import Bools, Columns, Floats, Ints
from nomokit.cohort.cohort import NewPatients
from nomokit.cohort.dotted import with_dots_doubted
from nomokit.cohort.doubts import settled
from nomokit.cohort.mapping import mapped_first
from nomokit.cohort.matching import Matched, match, match_inputs, without_value
from nomokit.cohort.preparing import Prepared, read_prepared
from nomokit.cohort.replaced import unprepared_inputs
from nomokit.cohort.shift import range_findings, range_text, scale_findings, unit_doubt
from nomokit.errors import DataError, OptionError
from nomokit.model.design import Design
from nomokit.model.model import Origin
from nomokit.model.plausibility import Standing, bounds_of
from nomokit.model.predictors import Categorical, Numeric
from nomokit.problems import Problem, Severity, flag
from nomokit.spec.reading import PatientOptions, ReadOptions
from nomokit.tables.categories import shown_texts
from nomokit.tables.reading import Source, read_table
from nomokit.tables.spelling import name_key
from nomokit.tables.table import rows_named
from nomokit.wording import count, number, quoted, suggestion

_FEWEST_TO_JUDGE_UNITS, _FEWEST_IN_A_COHORT = 5, 20
_Remark = tuple[Bools, str | list[str]]
"""Some rows, and one text for them all or one for each."""


def new_patients(
    source: Source, design: Design, options: PatientOptions, origin: Origin | None = None
) -> NewPatients:
    """Code a table, a dictionary or a list of dictionaries for a model, matching by name."""
    options, names = mapped_first(options, design.inputs)
    wanted = [names.column_for(each.name) for each in design.inputs]
    prepared = read_prepared(source, options, wanted, only_wanted=True, lenient=True)
    table = prepared.table
    matched = [with_dots_doubted(each) for each in match_inputs(table, design.inputs, names)]
    columns = {each.predictor.name: each.values for each in matched}
    remarks = [remark for each in matched for remark in _cell_remarks(each)]
    for subject, name, rows in list(without_value(design, columns)):
        remarks.append((rows, f"{subject} has no value"))
        columns[name] = np.where(rows, np.nan, columns[name])
    findings = [*table.findings, *prepared.findings]
    findings += settled(list(unprepared_inputs(origin, matched)), options.accept) if origin else ()
    findings += [finding for each in matched for finding in each.findings]
    findings += [_unfit_flag(each) for each in matched if each.unfit.any()]
    for predictor, values in _measurements(design, columns):
        standing = bounds_of(predictor).standing(values)
        remarks += _standing_remarks(predictor, standing)
        refused = standing >= Standing.TOO_FAR
        findings += _batch_findings(predictor, values, refused, options)
        if refused.any():
            findings.append(_refusal_flag(predictor, table.rows[refused]))
            name = design.inputs_of(predictor.name)[-1]
            columns[name] = np.where(refused, np.nan, columns[name])
    if prepared.steps:
        return _in_every_row(prepared, columns, remarks, tuple(findings))
    return NewPatients(columns, _notes(remarks, len(table)), tuple(findings), table.rows)


def _in_every_row(
    prepared: Prepared, columns: Columns, remarks: list[_Remark], findings: tuple[Problem, ...]
) -> NewPatients:
    """Put back the rows that preparation took away, with no values and the reason."""
    rows = prepared.raw.rows
    kept = np.isin(rows, prepared.table.rows)

    def spread(values: np.ndarray, elsewhere: float) -> np.ndarray:
        whole = np.full(len(rows), elsewhere)
        whole[kept] = values
        return whole

    own = [(each.table.rows, f"left out: {each.reason}") for each in prepared.removed]
    said: list[_Remark] = [(np.isin(rows, some), text) for some, text in (*own, *prepared.remarks)]
    said += [(spread(chosen, False), texts) for chosen, texts in remarks]
    columns = {name: spread(values, np.nan) for name, values in columns.items()}
    return NewPatients(columns, _notes(said, len(rows)), findings, rows, np.flatnonzero(~kept))


def _batch_findings(
    predictor: Numeric, values: Floats, refused: Bools, options: PatientOptions
) -> tuple[Problem, ...]:
    """A whole cohort in other units stops. A few rows may be unusual on purpose."""
    known = np.count_nonzero(~np.isnan(values))
    doubt = unit_doubt(predictor, values) if known >= _FEWEST_TO_JUDGE_UNITS else None
    if doubt is None:
        return range_findings(predictor, np.where(refused, np.nan, values))
    if known >= _FEWEST_IN_A_COHORT:
        return scale_findings(predictor, values, options.accept_shift)
    return (flag(f"{doubt} Check its unit.", code="units-in-doubt", column=predictor.name),)


def _measurements(design: Design, columns: Columns) -> Iterator[tuple[Numeric, Floats]]:
    """Inputs first, so that nothing is derived from a value that has been refused meanwhile."""
    yield from ((p, columns[p.name]) for p in design.inputs if isinstance(p, Numeric))
    complete = design.with_derived(columns)
    for predictor in design.predictors:
        if isinstance(predictor, Numeric) and predictor.expression:
            yield predictor, complete[predictor.name]


def _standing_remarks(predictor: Numeric, standing: Ints) -> Iterator[_Remark]:
    stated = f" ({range_text(predictor)})" if predictor.range else ""
    for kind, text in (
        (Standing.OUTSIDE, f"outside the model's range{stated}"),
        (Standing.TOO_FAR, f"too far outside the model's range{stated}"),
        (Standing.FRACTION, Standing.FRACTION.words),
    ):
        if (rows := standing == kind).any():
            yield rows, f"{predictor.name} is {text}"


def _refusal_flag(predictor: Numeric, rows: Ints) -> Problem:
    bounds = bounds_of(predictor)
    low, high = (number(end, 12) for end in bounds.possible)
    return flag(
        f"No risk for {count(len(rows), 'row')}. The model takes {predictor.name!r} only as a "
        f"{'whole ' * bounds.count}number from {low} to {high}. Check the value and its unit in "
        f"{rows_named(rows)}.",
        code="value-implausible",
        column=predictor.name,
        rows=rows,
    )


def _cell_remarks(matched: Matched) -> Iterator[_Remark]:
    name = matched.predictor.name
    yield np.isnan(matched.values) & ~matched.unfit, f"{name} is missing"
    if matched.unfit.any():
        cells = matched.column.take(np.flatnonzero(matched.unfit))
        fault = "a level of the model" if matched.numbers is None else "a usable number"
        texts = [f"{name} is {text[:40]!r}, which is not {fault}" for text in shown_texts(cells)]
        yield matched.unfit, [texts[code] for code in cells.distinct.codes.tolist()]


def _unfit_flag(matched: Matched) -> Problem:
    try:
        matched.checked()
    except DataError as error:
        message = f"No risk for {count(matched.unfit.sum(), 'row')}. {error}"
        return replace(error.problem, severity=Severity.WARNING, message=message)
    raise AssertionError("Unfit cells always fail the check.")


def _notes(remarks: list[_Remark], size: int) -> tuple[str, ...]:
    said: defaultdict[int, list[str]] = defaultdict(list)
    for rows, texts in remarks:
        for order, row in enumerate(np.flatnonzero(rows).tolist()):
            said[row].append(texts if isinstance(texts, str) else texts[order])
    notes = [""] * size
    for row, parts in said.items():
        notes[row] = "; ".join(parts)
    return tuple(notes)


def stated_values(given: str | Mapping[str, object], design: Design) -> dict[str, float]:
    """Some of one patient's inputs, from "age=60,stage=IB" or a mapping, coded as columns are."""
    inputs = {name_key(predictor.name): predictor for predictor in design.inputs}
    known = [predictor.name for predictor in design.inputs]
    values: dict[str, float] = {}
    for name, value in _pairs(given, set(inputs)) if isinstance(given, str) else given.items():
        predictor = design.by_name[name] if name in known else inputs.get(name_key(str(name)))
        if predictor is None:
            raise OptionError(
                f"The model has no input {name!r}.{suggestion(str(name), known)} "
                f"Its inputs are {quoted(known, 20)}.",
                code="input-unknown",
                column=str(name),
            )
        if predictor.name in values:
            raise OptionError(
                f"{predictor.name!r} is given twice. Give it once.",
                code="input-repeated",
                column=predictor.name,
            )
        column = read_table({name: [value]}, ReadOptions()).at(0)
        values[predictor.name] = float(match(column, predictor, {}).values[0])
        if np.isnan(values[predictor.name]):
            levels = predictor.levels if isinstance(predictor, Categorical) else ()
            remedy = quoted(levels, 20, "or") or "a plain number, such as 1200 or 1.2"
            raise OptionError(
                f"{predictor.name!r} cannot be {value!r}. Give {remedy}.",
                code="input-unusable",
                column=predictor.name,
            )
    columns = {name: np.array([values.get(name, np.nan)]) for name in known}
    for subject, name, _ in without_value(design, columns):
        raise OptionError(
            f"{subject} has no value for this patient. Give another {name!r}.",
            code="term-without-value",
            column=name,
        )
    return values


def _pairs(text: str, keys: set[str]) -> list[tuple[str, object]]:
    """Split at each comma that a name and '=' follow, so that a value may hold commas too."""
    pairs: list[list[str]] = []
    for separator, part in re.findall(r"([,;]?)([^,;]+)", text):
        name, equals, value = part.partition("=")
        is_new = equals and (
            name_key(name.strip(" `")) in keys or re.fullmatch(r"[\w ]*\w *", name)
        )
        if is_new:
            pairs.append([name.strip().strip("`"), value])
        elif pairs:
            pairs[-1][1] += separator + part
        elif part.strip():
            raise OptionError(
                f"Cannot read {text!r}. Write values as in age=60,stage=IB.",
                code="patient-unreadable",
            )
    return [(name, value.strip()) for name, value in pairs]
