"""From a table and a formula to a model, with no evaluation."""

from nomokit.cohort.development import development_cohort
from nomokit.evaluation.fingerprint import remembering
from nomokit.evaluation.modelling import Fitted, run_recipe, set_up
from nomokit.evaluation.patients import decide_on_gaps
from nomokit.model.parser import parse_formula
from nomokit.spec.options import FitOptions
from nomokit.tables.reading import Source


def fit(source: Source, formula: str, options: FitOptions) -> Fitted:
    read = development_cohort(source, parse_formula(formula), options)
    missing_split = decide_on_gaps(read.cohort, options, reorder="lasso" in options.select)
    setup = set_up(missing_split.kept, read.formula, options)
    fitted = run_recipe(setup, setup.recipe, options)
    findings = (*read.cohort.findings, *missing_split.findings, *setup.findings, *fitted.findings)
    return Fitted(
        remembering(fitted.model, read.cohort, missing_split.kept), fitted.trained, findings
    )
