"""The equation of a model typed from a table: its effects, and its intercept or baseline."""

from collections import Counter
from dataclasses import replace

import numpy as np

from nomokit.arrays import Floats
from nomokit.model.file.mistakes import require, require_length
from nomokit.model.file.typed.effects import TypedEffect, read_effects, term_values
from nomokit.model.file.typed.equation import Equation, stated_risks, timed_baseline
from nomokit.model.file.typed.keys import BaselineKeys, TypedFile, by_label, one_number, refuse
from nomokit.model.file.typed.vocabulary import Vocabulary
from nomokit.model.model import Baseline
from nomokit.model.predictors import Numeric
from nomokit.model.terms import Basis, Term
from nomokit.wording import number


def table_equation(file: TypedFile, name: str, vocabulary: Vocabulary) -> Equation:
    """`name` is that of the table: coefficients, odds_ratios or hazard_ratios."""
    drawn = ("risk_axis", "points_per_unit", "more_points_lower_risk")
    refuse(file, drawn, "", f"goes with [points], not with [{name}]. Remove it.")
    suited = "hazard_ratios" if file.outcome.timed else "odds_ratios"
    problem = f"do not suit a {file.outcome.kind} outcome. Use [{suited}], or correct the kind."
    require(name in ("coefficients", suited), name, problem)
    effects = read_effects(getattr(file, name), name, vocabulary, ratios=name == suited)
    if name == "coefficients":
        _refuse_ratios(effects, vocabulary, suited)
    equation = Equation(
        effects={effect.term: effect.coefficients for effect in effects.values()},
        constant=sum(effect.offset for effect in effects.values()),
        baseline=None,
        history=(f"Typed from published {name.replace('_', ' ')}.",),
    )
    if file.baseline is None:
        return equation
    with_baseline = _with_timed_baseline if file.outcome.timed else _with_intercept
    return _centred(with_baseline(equation, file.baseline, file), file.baseline.centre, effects)


def _refuse_ratios(effects: dict[str, TypedEffect], vocabulary: Vocabulary, suited: str) -> None:
    """A ratio near 1 taken for a coefficient gives its predictor an impossible effect."""
    uses = Counter(name for effect in effects.values() for name in effect.term.predictors)
    for text, effect in effects.items():
        predictor, value = vocabulary.predictors[effect.term.predictors[0]], effect.coefficients[0]
        alone = effect.term.bases == (Basis(predictor.name),) and uses[predictor.name] == 1
        if alone and isinstance(predictor, Numeric) and predictor.range and 0.5 < value < 2:
            span = value * (predictor.range[1] - predictor.range[0])
            require(
                span < 25,
                f"coefficients.{text}",
                f"is {number(value)}, which moves the linear predictor by {span:.0f} over the "
                f"range. If the source gives ratios, name the table [{suited}]; if the value is "
                "per 10 units, write { value = ..., per = 10 }; otherwise narrow the range.",
            )


def _with_intercept(equation: Equation, keys: BaselineKeys, _: TypedFile) -> Equation:
    remedy = "Give `intercept`, in log odds, or remove [baseline] if the source has none."
    refuse(keys, ("survival", "risk"), "baseline", f"is not for a binary outcome. {remedy}")
    require(keys.intercept is not None, "baseline.intercept", f"is missing. {remedy}")
    intercept = one_number(keys.intercept, "baseline.intercept")
    return replace(equation, constant=equation.constant + intercept, baseline=Baseline())


def _with_timed_baseline(equation: Equation, keys: BaselineKeys, file: TypedFile) -> Equation:
    problem = "is for a binary outcome. Give `survival` or `risk`, and any constant as `centre`."
    refuse(keys, ("intercept",), "baseline", problem)
    risks = stated_risks(keys, file.outcome, "baseline")
    require(file.horizons, "horizons", "is missing. Add, say, horizons = [5] at the top.")
    require_length(list(risks), len(file.horizons), "baseline", "each of the horizons")
    require(
        keys.centre is not None,
        "baseline.centre",
        "is missing, and every risk depends on it. Write centre = 0 if the baseline is for a "
        "patient with every term zero. If it is for the average patient, give the number that "
        "the source subtracts from the sum of the terms, or each term's mean.",
    )
    offsets = file.outcome.link.score(risks)
    return replace(equation, baseline=timed_baseline(list(file.horizons), offsets, "baseline"))


def _centred(equation: Equation, centre: object, effects: dict[str, TypedEffect]) -> Equation:
    key = "baseline.centre"
    if not isinstance(centre, dict):
        subtracted = 0.0 if centre is None else one_number(centre, key)
        return replace(equation, constant=equation.constant - subtracted)
    means = by_label(centre, effects, key, "a term of the model")
    centres: dict[Term, Floats] = {}
    for text, effect in effects.items():
        problem = f"has no mean for {text!r}. Give one for each term, or 0 if it is not centred."
        require(text in means, key, problem)
        uncentred = type(means[text]) in (int, float) and means[text] == 0
        require(
            uncentred or not effect.offset,
            f"{key}.{text}",
            "needs a reference level of no effect. Give `centre` as one number instead.",
        )
        zeros = np.zeros(effect.term.width)
        centres[effect.term] = (
            zeros if uncentred else term_values(means[text], effect.term, f"{key}.{text}")
        )
    return replace(equation, centres=centres)
