"""Riley's criteria for developing a model (Stat Med 2019, doi 10.1002/sim.7992)."""

import math

from nomokit.errors import OptionError
from nomokit.spec.sizing import SampleSizeOptions
from nomokit.studies.sizing.plan import Criterion, SizePlan, criterion
from nomokit.studies.sizing.populations import BinaryPopulation, Population, SurvivalPopulation
from nomokit.wording import count, number

DEFAULT_NAGELKERKE, DEFAULT_SHRINKAGE = 0.15, 0.9
_OPTIMISM, _RISK_MARGIN = 0.05, 0.05
_LOWEST_R2 = 1e-9


def development_criteria(
    population: Population, parameters: int, r2: float, shrinkage: float = DEFAULT_SHRINKAGE
) -> tuple[Criterion, ...]:
    """The three criteria, for a model whose Cox-Snell R² on new patients is `r2`."""

    def patients(factor: float) -> float:
        return parameters / ((factor - 1) * math.log1p(-r2 / factor))

    return (
        criterion(
            "shrinkage",
            f"Little overfitting: an expected calibration slope of {number(shrinkage)} or more",
            patients(shrinkage),
        ),
        criterion(
            "optimism",
            f"Nagelkerke's R² overstated by at most {_OPTIMISM}",
            patients(r2 / (r2 + _OPTIMISM * population.max_r2)),
        ),
        criterion(
            "overall_risk",
            f"The overall risk known to within ±{_RISK_MARGIN}",
            population.patients_for_risk(_RISK_MARGIN),
        ),
    )


def development_plan(options: SampleSizeOptions) -> SizePlan:
    """The size for developing the model that the options describe."""
    assert options.parameters is not None
    population, outcome = _population(options)
    r2, source = _expected_r2(population, options)
    shrinkage = options.shrinkage or DEFAULT_SHRINKAGE
    if r2 < _LOWEST_R2:
        raise OptionError(
            "No study is large enough for a model this weak. Expect a higher R² or C statistic.",
            code="model-too-weak",
        )
    if r2 >= shrinkage:
        raise OptionError(
            f"--shrinkage is {number(shrinkage)}, but must be above the Cox-Snell R², "
            f"{number(r2, 3)}. The usual target is {DEFAULT_SHRINKAGE}.",
            code="shrinkage-too-low",
            option="shrinkage",
        )
    strength = (
        f"Cox-Snell R² {number(r2, 3)} of a possible {number(population.max_r2, 3)} "
        f"(Nagelkerke {number(r2 / population.max_r2, 3)}), {source}."
    )
    return SizePlan(
        "Sample size for developing a model",
        development_criteria(population, options.parameters, r2, shrinkage),
        population.event_share,
        (f"{count(options.parameters, 'candidate parameter')}.", outcome, strength),
    )


def _population(options: SampleSizeOptions) -> tuple[Population, str]:
    if options.prevalence is not None:
        outcome = f"A binary outcome in {number(100 * options.prevalence)}% of patients."
        return BinaryPopulation(options.prevalence), outcome
    rate, follow_up, horizon = options.rate or 0, options.follow_up or 0, options.horizon or 0
    if rate * follow_up > 1:
        raise OptionError(
            f"--rate {number(rate)} over --follow-up {number(follow_up)} is more than one event "
            "a patient. Use one unit of time for both, and a rate per person, not per 100.",
            code="rate-too-high",
            option="rate",
        )
    outcome = (
        f"An event rate of {number(rate)}, mean follow-up {number(follow_up)}, and an overall "
        f"risk of {number(-100 * math.expm1(-rate * horizon), 3)}% by time {number(horizon)}."
    )
    return SurvivalPopulation(rate * follow_up, rate * horizon), outcome


def _expected_r2(population: Population, options: SampleSizeOptions) -> tuple[float, str]:
    if (c_statistic := options.c_statistic) is not None:
        if c_statistic > population.highest_c:
            raise OptionError(
                f"--c-statistic is {number(c_statistic)}. For a survival outcome, "
                f"give at most {population.highest_c}.",
                code="bad-value",
                option="c_statistic",
            )
        return population.r2(c_statistic), f"from a C statistic of {number(c_statistic)}"
    if options.cox_snell is not None:
        if options.cox_snell >= population.max_r2:
            raise OptionError(
                f"--cox-snell is {number(options.cox_snell)}, but with this outcome it is always "
                f"below {number(population.max_r2, 3)}. "
                "If yours is Nagelkerke's, use --nagelkerke.",
                code="bad-value",
                option="cox_snell",
            )
        return options.cox_snell, "as given"
    if options.nagelkerke is not None:
        return options.nagelkerke * population.max_r2, "as given"
    return DEFAULT_NAGELKERKE * population.max_r2, "Riley's default when no R² or C is known"
