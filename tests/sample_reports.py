"""A small report with every kind of block, for the tests of its renderers."""

import pandas as pd

from nomokit.output.document.structure import (
    Bullets,
    Bundle,
    Callout,
    Code,
    Paragraph,
    Picture,
    Report,
    Section,
    Table,
)
from nomokit.output.figures.style import panels

AWKWARD = "<b>&amp;</b> ≤65 $5 to $10 =1+1 {{ 7*7 }} --> Возраст \"'"


def line_figure(label="Risk"):
    figure, (axes,) = panels()
    axes.plot([0, 1, 2], [0, 1, 4], label=label)
    axes.set(xlabel=label, ylabel="Observed", title="A curve")
    axes.legend(loc="upper left")
    return figure


def sample_report(text="Age", figures=("curve",)):
    table = Table(text, [text, "AUC"], [["Women"], [text, "0.750"], ["Stage", "0.700"]], note=text)
    pictures = [Picture(name, text, lambda: line_figure(text)) for name in figures]
    opening = [Callout(text, [text], "warning"), Paragraph(text), Bullets([text, "Two"]), table]
    closing = [Code(text), table, *pictures]
    return Report(text, text, [Section(text, opening), Section("Methods", closing)])


def sample_bundle(text="Age", figures=(), inputs=()):
    tables = {"performance": pd.DataFrame({"cohort": [text], "estimate": [0.75]})}
    return Bundle(sample_report(text, figures), tables, inputs=inputs)
