"""The look that the workbook's sheets share, and safe writing to them."""

import math
from collections.abc import Mapping
from typing import Any

from xlsxwriter.utility import xl_range_abs

from nomokit.limits import Limit
from nomokit.model.predictors import Categorical, Predictor
from nomokit.output.description import accepted_values
from nomokit.output.exports import formulas

_FORMULA = Limit(8_000, "characters", "Excel takes no more; export the model as SQL instead.")
_BOX = {"border": 1, "border_color": "#b8c2cf"}
_STYLES: dict[str, dict[str, object]] = {
    "plain": {},
    "label": {"text_wrap": True},
    "title": {"bold": True, "font_size": 15, "text_wrap": True},
    "header": {"bold": True, "font_color": "#ffffff", "bg_color": "#1f5fa8", "text_wrap": True},
    "entry": {"bg_color": "#fffbe6", "locked": False, "align": "right", **_BOX},
    "result": {"bold": True, "font_size": 13, "bg_color": "#e8f0fa", "text_wrap": True},
    "muted": {"font_color": "#667085", "text_wrap": True},
    "warning": {"font_color": "#b23c0b", "text_wrap": True},
}


class Sheet:
    """A worksheet on which text is always text, and only `formula` writes a formula."""

    def __init__(self, book: Any, name: str) -> None:
        self.book, self.cells = book, book.add_worksheet(name)
        self._styles: dict[object, Any] = {}
        self.cells.fit_to_pages(1, 0)

    def style(self, name: str, **changes: object) -> Any:
        key = (name, *changes.items())
        if key not in self._styles:
            shared = {"valign": "vcenter", "font_color": "#1c2430"}
            self._styles[key] = self.book.add_format(shared | _STYLES[name] | changes)
        return self._styles[key]

    def text(
        self, row: int, column: int, text: str, style: str = "plain", **changes: object
    ) -> None:
        self.cells.write_string(row, column, text, self.style(style, **changes))

    def formula(
        self, row: int, column: int, formula: str, style: str = "plain", **changes: object
    ) -> None:
        """Its stored value is empty, or a viewer that does not calculate would show a risk of 0."""
        _FORMULA.check(len(formula), "A formula of the workbook")
        self.cells.write_formula(row, column, formula, self.style(style, **changes), "")

    def entries(
        self, rows: range, column: int, predictor: Predictor, levels: Mapping[str, formulas.Levels]
    ) -> None:
        """Empty cells for one input: a drop-down list, or a number that is queried if unusual."""
        rule: dict[str, object] | None = None
        style = self.style("entry")
        if isinstance(predictor, Categorical):
            # Formatted as text, or Excel would turn the level 1/2 into a date.
            style = self.style("entry", num_format="@")
            rule = {"validate": "list", "source": f"={levels[predictor.name].names}"}
            rule["error_message"] = "Choose a level from the list."
        elif predictor.range is not None:
            rule = {"validate": "decimal", "criteria": "between", "error_type": "warning"}
            rule["minimum"], rule["maximum"] = predictor.range
            rule["error_message"] = f"The model is meant for {accepted_values(predictor)}."
        for row in rows:
            self.cells.write_blank(row, column, None, style)
        if rule:
            self.cells.data_validation(rows[0], column, rows[-1], column, rule)

    def mark(self, rows: range, column: int, check: str) -> None:
        """Colour entries whose `check`, the cell for the first row, finds fault with them."""
        alert = self.book.add_format({"bg_color": "#fbd9c3", "font_color": "#b23c0b"})
        rule = {"type": "formula", "criteria": f'=AND({check}<>"",{check}<>"{formulas.MISSING}")'}
        self.cells.conditional_format(rows[0], column, rows[-1], column, rule | {"format": alert})

    def fit_row(self, row: int, *texts: tuple[str, float], line: float = 15) -> None:
        """Make room for texts, each wrapped in a width; no program does so for merged cells."""
        lines = max(math.ceil(display_width(text) * 1.1 / width) for text, width in texts)
        self.cells.set_row(row, min(line * max(lines, 1) + 6, 400))


def display_width(text: str) -> int:
    """In Latin letters; a Chinese character takes two."""
    return sum(2 if character >= "\u2e80" else 1 for character in text)


def write_levels(sheet: Sheet, inputs: tuple[Predictor, ...]) -> dict[str, formulas.Levels]:
    """One column for each category, after a column that numbers the levels."""
    categories = [each for each in inputs if isinstance(each, Categorical)]
    sheet.text(0, 0, "Level", "header")
    for row in range(1, max((len(each.levels) for each in categories), default=0) + 1):
        sheet.cells.write_number(row, 0, row, sheet.style("muted", align="left"))
    places = {}
    for column, category in enumerate(categories, 1):
        for row, text in enumerate((category.name, *category.levels)):
            sheet.text(row, column, text, "plain" if row else "header")
        sheet.cells.set_column(column, column, 24)
        last = len(category.levels)
        ranges = (f"{sheet.cells.name}!{xl_range_abs(1, at, last, at)}" for at in (column, 0))
        places[category.name] = formulas.Levels(*ranges)
    return places
