"""An Excel workbook with live formulas and no macros: one patient, many patients, and the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from nomokit.model.model import Model
from nomokit.model.predictors import Categorical, Predictor
from nomokit.nomography.points import PointsScale, points_scale
from nomokit.output.description import accepted_values, model_title, provenance
from nomokit.output.exports import algebra, formulas
from nomokit.output.exports.sheets import Sheet, display_width, write_levels

_FIRST_INPUT = 4
_WIDTHS = (40, 22, 38, 18)


@dataclass(frozen=True)
class _Shared:
    """What both scoring sheets refer to.

    The Model sheet lists the intercept, each coefficient and each risk's offset down column B.
    """

    model: Model
    scale: PointsScale | None
    levels: Mapping[str, formulas.Levels]

    def code(self, predictor: Predictor, entry: str) -> str:
        if isinstance(predictor, Categorical):
            return formulas.level_code(predictor, entry, self.levels[predictor.name])
        return formulas.number_code(entry)

    def terms(self, codes: list[str], ready: str) -> list[str]:
        """Each coefficient's contribution, from the cells of the inputs' codes."""
        names = (predictor.name for predictor in self.model.design.inputs)
        dialect = formulas.Spreadsheet(dict(zip(names, codes, strict=True)))
        summands = algebra.linear_predictor(self.model, dialect).summands
        return [
            formulas.term(f"Model!$B${row} * {each.expression}", ready)
            for row, each in enumerate(summands, 3)
        ]

    def total(self, terms: str) -> str:
        size = len(self.model.coefficients)
        added = f"+SUM({terms})" if size else ""
        return f'=IF({formulas.all_numbers(terms, size)},Model!$B$2{added},"")'

    def outputs(self, total: str) -> list[formulas.Output]:
        first = len(self.model.coefficients) + 5
        offsets = [f"Model!$B${first + at}" for at in range(len(self.model.risk_horizons))]
        return formulas.outputs(self.model, self.scale, total, offsets)


def workbook_bytes(model: Model) -> bytes:
    """The .xlsx file. The same model always gives the same bytes."""
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": model_title(model), "created": datetime(2000, 1, 1)})
        one, many, workings, levels = (
            Sheet(book, name) for name in ("Patient", "Many patients", "Model", "Levels")
        )
        shared = _Shared(model, points_scale(model), write_levels(levels, model.design.inputs))
        total = _write_model(workings, shared)
        _write_results(one, shared, total)
        _write_inputs(one, shared)
        _write_many(many, shared)
        for sheet in (one, workings, levels):
            sheet.cells.protect("", {"format_columns": True, "format_rows": True})
    return file.getvalue()


def _write_model(sheet: Sheet, shared: _Shared) -> str:
    """The numbers, with the one patient's workings beside them. Returns the total's cell."""
    model, size = shared.model, len(shared.model.coefficients)
    inputs = len(model.design.inputs)
    codes = [f"Patient!$E${_FIRST_INPUT + at + 1}" for at in range(inputs)]
    terms = shared.terms(
        codes, formulas.all_numbers(f"Patient!{_input_cells('E', inputs)}", inputs)
    )
    total = algebra.linear_predictor(model, _unplaced(model))
    for column, heading in enumerate(("Term", "Coefficient", "For this patient")):
        sheet.text(0, column, heading, "header", align="right" if column else "left")
    sheet.text(1, 0, "Intercept")
    sheet.cells.write_number(1, 1, total.intercept)
    sheet.formula(1, 2, "=B2")
    for row, (summand, term) in enumerate(zip(total.summands, terms, strict=True), 2):
        sheet.text(row, 0, summand.name)
        sheet.cells.write_number(row, 1, summand.coefficient)
        sheet.formula(row, 2, term)
    sheet.text(size + 2, 0, "Linear predictor", bold=True)
    sheet.formula(size + 2, 2, shared.total(f"C3:C{size + 2}"), bold=True)
    for row, horizon in enumerate(model.risk_horizons, size + 4):
        sheet.text(row, 0, f"Baseline offset: {model.outcome.risk_title(horizon)}")
        sheet.cells.write_number(row, 1, model.offset(horizon))
    sheet.cells.set_column(0, 0, 56)
    sheet.cells.set_column(1, 2, 22)
    return f"Model!$C${size + 3}"


def _unplaced(model: Model) -> formulas.Spreadsheet:
    return formulas.Spreadsheet(dict.fromkeys(model.design.by_name, ""))


def _input_cells(column: str, inputs: int) -> str:
    return f"${column}${_FIRST_INPUT + 1}:${column}${_FIRST_INPUT + inputs}"


def _write_inputs(sheet: Sheet, shared: _Shared) -> None:
    _banner(sheet, 0, model_title(shared.model), "title", scale=1.5)
    _banner(sheet, 1, "Fill in every yellow cell. The result appears below them.", "muted")
    for column, heading in enumerate(("Predictor", "Value", "Range or levels", "Check")):
        sheet.text(_FIRST_INPUT - 1, column, heading, "header", **_alignment(column))
        sheet.cells.set_column(column, column, _WIDTHS[column])
    for row, predictor in enumerate(shared.model.design.inputs, _FIRST_INPUT):
        entry, code, accepted = f"B{row + 1}", f"E{row + 1}", accepted_values(predictor)
        sheet.text(row, 0, predictor.title, "label")
        sheet.entries(range(row, row + 1), 1, predictor, shared.levels)
        sheet.text(row, 2, accepted, "muted", **_alignment(2))
        sheet.formula(row, 3, formulas.check(predictor, entry, code), "warning", **_alignment(3))
        sheet.formula(row, 4, shared.code(predictor, entry))
        sheet.mark(range(row, row + 1), 1, f"$D${row + 1}")
        sheet.fit_row(row, (predictor.title, _WIDTHS[0]), (accepted, _WIDTHS[2]))
    sheet.cells.set_column(4, 4, None, None, {"hidden": True})
    sheet.cells.set_row(2, 6)
    sheet.cells.hide_gridlines(2)
    sheet.cells.set_selection(_FIRST_INPUT, 1, _FIRST_INPUT, 1)


def _alignment(column: int) -> dict[str, object]:
    return {"align": "right"} if column == 1 else {"align": "left", "indent": int(column > 1)}


def _write_results(sheet: Sheet, shared: _Shared, total: str) -> None:
    inputs = len(shared.model.design.inputs)
    row = _FIRST_INPUT + inputs + 1
    for output in [*shared.outputs(total), _linear_predictor(f"={total}")]:
        style = "result" if output.name.startswith("risk") else "label"
        sheet.text(row, 0, output.title, style)
        sheet.formula(row, 1, output.formula, style, num_format=output.number_format)
        sheet.fit_row(row, (output.title, _WIDTHS[0] / 1.3), line=18)
        row += 1
    if inputs:
        labels, codes, checks = (_input_cells(column, inputs) for column in "AED")
        _banner(sheet, row, "", "warning")
        sheet.formula(row, 0, f"={formulas.message(labels, codes, checks, total)}", "warning")
    for at, line in enumerate(provenance(shared.model), row + 2):
        _banner(sheet, at, line, "muted")


def _linear_predictor(formula: str) -> formulas.Output:
    return formulas.Output("linear_predictor", "Linear predictor", formula, "0.000")


def _banner(sheet: Sheet, row: int, text: str, style: str, scale: float = 1.0) -> None:
    sheet.cells.merge_range(row, 0, row, len(_WIDTHS) - 1, "", sheet.style(style))
    sheet.text(row, 0, text, style)
    sheet.fit_row(row, (text, sum(_WIDTHS) / scale), line=15 * scale)


def _write_many(sheet: Sheet, shared: _Shared) -> None:
    """One patient a row: an ID, the inputs, the results, a note, then workings in grey."""
    inputs, names = shared.model.design.inputs, shared.model.design.names
    results = [output.name for output in shared.outputs("")]
    headings = ["ID", *(each.title for each in inputs), *results, "linear_predictor", "note"]
    workings = [f"{kind}: {each.name}" for kind in ("code", "check") for each in inputs]
    for column, heading in enumerate([*headings, *workings, *names]):
        colour = {} if column < len(headings) else {"bg_color": "#667085"}
        sheet.text(0, column, heading, "header", align="center", **colour)
        sheet.cells.set_column(column, column, min(max(display_width(heading) + 3, 13), 30))
    note = len(headings) - 1
    sheet.cells.set_column(note, note, 70)
    rows = range(1, 1 + max(1, min(100, 10_000 // (len(headings) + len(workings) + len(names)))))
    for row in rows:
        sheet.cells.write_blank(row, 0, None, sheet.style("entry", num_format="@", align="left"))
        _write_row(sheet, shared, row, note)
    for at, predictor in enumerate(inputs):
        sheet.entries(rows, at + 1, predictor, shared.levels)
        sheet.mark(rows, at + 1, xl_rowcol_to_cell(1, note + 1 + len(inputs) + at, col_abs=True))
    sheet.cells.set_row(0, 34)
    sheet.cells.freeze_panes(1, 1)
    sheet.cells.set_landscape()
    sheet.cells.print_area(0, 0, rows[-1], note)


def _write_row(sheet: Sheet, shared: _Shared, row: int, note: int) -> None:
    inputs = shared.model.design.inputs
    size = len(inputs)
    code, check, term = note + 1, note + 1 + size, note + 1 + 2 * size

    def cell(column: int) -> str:
        return str(xl_rowcol_to_cell(row, column, col_abs=True))

    def span(first: int, amount: int) -> str:
        return f"{cell(first)}:{cell(first + amount - 1)}"

    for at, predictor in enumerate(inputs):
        sheet.formula(row, code + at, shared.code(predictor, cell(1 + at)))
        sheet.formula(row, check + at, formulas.check(predictor, cell(1 + at), cell(code + at)))
    ready = formulas.all_numbers(span(code, size), size)
    terms = shared.terms([cell(code + at) for at in range(size)], ready)
    for column, formula in enumerate(terms, term):
        sheet.formula(row, column, formula)
    total = cell(note - 1)
    outputs = [*shared.outputs(total), _linear_predictor(shared.total(span(term, len(terms))))]
    for column, output in enumerate(outputs, 1 + size):
        sheet.formula(row, column, output.formula, num_format=output.number_format)
    if size:
        labels = f"$B$1:{xl_rowcol_to_cell(0, size, True, True)}"
        message = formulas.message(labels, span(code, size), span(check, size), total)
        unless_unused = f'=IF(COUNTA({span(1, size)})=0,"",{message})'
        sheet.formula(row, note, unless_unused, "warning", indent=1, text_wrap=False)
