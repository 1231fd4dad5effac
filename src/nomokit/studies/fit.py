"""From a table and a formula to a model, with no evaluation. Development starts the same way."""

from dataclasses import dataclass

from nomokit.cohort.cohort import Cohort
from nomokit.cohort.development import development_cohort
from nomokit.cohort.reading import Source
from nomokit.findings import Finding, flag
from nomokit.fitting.recipe import Recipe
from nomokit.kinds.kind import kind_of
from nomokit.model.formula import Formula
from nomokit.model.learning import learn_design
from nomokit.model.model import Model, Origin
from nomokit.model.parser import parse_formula
from nomokit.studies.checks import separation_findings, usable_terms
from nomokit.studies.horizons import choose_horizons
from nomokit.studies.options import FitOptions
from nomokit.studies.patients import complete, decide_on_gaps
from nomokit.studies.training import (
    Trained,
    Workspace,
    model_from,
    origin_for,
    prepare,
    recipe_for,
    train,
)
from nomokit.wording import count, listing


@dataclass(frozen=True, eq=False)
class Setup:
    """All that is fixed before a recipe first runs."""

    space: Workspace
    recipe: Recipe
    horizons: tuple[float, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    trained: Trained
    findings: tuple[Finding, ...]


def fit(source: Source, formula: str, options: FitOptions) -> Fitted:
    read = development_cohort(source, parse_formula(formula), options)
    sorting = decide_on_gaps(read.cohort, options, flat="lasso" in options.select)
    setup = set_up(sorting.kept, read.formula, options)
    fitted = run_recipe(setup, setup.recipe, options)
    findings = (*read.cohort.findings, *sorting.findings, *setup.findings, *fitted.findings)
    return Fitted(fitted.model, fitted.trained, findings)


def set_up(cohort: Cohort, formula: Formula, options: FitOptions) -> Setup:
    patients = complete(cohort.without_empty_levels(), options)
    cohort = patients.cohort
    horizons, on_horizons = choose_horizons(cohort, options.times)
    learned = learn_design(formula, cohort.predictors, cohort.columns)
    space = prepare(patients, learned.design)
    candidates, on_terms = usable_terms(space, options)
    recipe = recipe_for(options, learned.design, candidates)
    return Setup(space, recipe, horizons, (*on_horizons, *learned.findings, *on_terms))


def run_recipe(setup: Setup, recipe: Recipe, options: FitOptions) -> Fitted:
    space = setup.space
    trained = train(space, recipe, options.seed)
    findings = separation_findings(space, trained.separated)
    if not trained.result.fit.terms:
        said = (
            "Selection kept no predictor, so the model gives every patient the same risk. "
            "These data do not show that any candidate predicts the outcome."
        )
        findings += (flag(said),)
    origin = Origin(
        "developed",
        history=_history(space, recipe, trained),
        limits=tuple(finding.message for finding in findings),
        no_interval=_no_interval(recipe),
    )
    model = model_from(space, trained.fits, setup.horizons, origin_for(space.patients, origin))
    return Fitted(model, trained, findings)


def _history(space: Workspace, recipe: Recipe, trained: Trained) -> tuple[str, ...]:
    cohort = space.patients.cohort
    kind = kind_of(cohort.outcome)
    size = f"{count(len(cohort), 'patient')} with {count(cohort.events, 'event')}"
    history = [f"Developed on {size}, by {kind.regression}."]
    if space.patients.imputed:
        history.append(f"Missing predictors were imputed {len(space.problems)} times.")
    if recipe.selects:
        ignored = "" if recipe.penalises else " Its intervals ignore that selection."
        history.append(
            f"Its terms were chosen from {count(len(recipe.terms), 'candidate')} by "
            f"{selection_words(recipe)}.{ignored}"
        )
    if trained.separated:
        history.append(f"Because of separation, the fit is penalised: {kind.penalty}.")
    if recipe.shrinkage != 1:
        history.append(f"Every effect was shrunk by the factor {recipe.shrinkage:.3f}.")
    return tuple(history)


def selection_words(recipe: Recipe) -> str:
    """As in "the LASSO at λ.1se, an unpenalised refit and backward selection by p < 0.05"."""
    stages = [f"univariable screening at p < {recipe.screen:g}"] if recipe.screen else []
    if "lasso" in recipe.select:
        tuned = isinstance(recipe.penalty, str)
        at = f"λ.{recipe.penalty} of 10-fold cross-validation" if tuned else f"λ = {recipe.penalty}"
        stages += [f"the LASSO at {at}"] + ["an unpenalised refit"] * (not recipe.penalises)
    if recipe.select.endswith("ward"):
        rule = f"p < {recipe.alpha:g}" if recipe.criterion == "p" else recipe.criterion.upper()
        stages.append(f"{recipe.select.removeprefix('lasso-')} selection by {rule}")
    return listing(stages)


def _no_interval(recipe: Recipe) -> str:
    if recipe.penalises:
        return "The LASSO's coefficients are biased on purpose, so they have no valid intervals."
    return "Shrunk coefficients have no valid intervals." if recipe.shrinkage != 1 else ""
