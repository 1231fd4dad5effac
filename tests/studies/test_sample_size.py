import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from nomokit.errors import OptionError
from nomokit.spec.sizing import SampleSizeOptions
from nomokit.studies.sample_size import development_adequacy, plan_sample_size
from nomokit.studies.sizing.populations import BinaryPopulation, SurvivalPopulation

REFERENCE = Path(__file__).parents[1] / "reference"
R = json.loads((REFERENCE / "sample_size.json").read_text())
VALIDATION = json.loads((REFERENCE / "validation_size.json").read_text())["cases"]
OUR_NAME = {
    "csrsquared": "cox_snell",
    "nagrsquared": "nagelkerke",
    "cstatistic": "c_statistic",
    "meanfup": "follow_up",
    "timepoint": "horizon",
}
BINARY = {"parameters": 24, "prevalence": 0.174}
SURVIVAL = {"parameters": 25, "rate": 0.065, "horizon": 2, "follow_up": 2.07}
VALIDATE = {"purpose": "validate", "prevalence": 0.2, "c_statistic": 0.8}


def plan(**options):
    return plan_sample_size(SampleSizeOptions(**options))


def sizes(**options):
    return [each.patients for each in plan(**options).criteria]


def translated(case):
    return {OUR_NAME.get(name, name): value for name, value in case["given"].items()}


def test_rileys_published_examples():
    binary, survival = plan(**BINARY, cox_snell=0.288), plan(**SURVIVAL, cox_snell=0.051)
    assert (binary.patients, binary.events) == (662, 116)
    assert (survival.patients, survival.events) == (4286, 577)


def test_binary_sizes_equal_pmsampsizes():
    cases = [case for case in R["binary"] if "csrsquared" in case["given"]]
    assert [sizes(**translated(case)) for case in cases] == [case["criteria"] for case in cases]


def test_survival_sizes_equal_pmsampsizes():
    for case in (case for case in R["survival"] if "csrsquared" in case["given"]):
        shrinkage, optimism, _ = sizes(**translated(case))
        assert shrinkage == case["criteria"][0]
        assert abs(optimism - case["criteria"][1]) <= 1


def test_nagelkerke_differs_from_pmsampsize_only_by_its_rounding_of_r2():
    for case in (case for case in R["binary"] + R["survival"] if "nagrsquared" in case["given"]):
        options = translated(case)
        population = BinaryPopulation(options.get("prevalence"))
        if "rate" in options:
            population = SurvivalPopulation(options["rate"] * options["follow_up"], 1)
        ours, r2 = sizes(**options), options.pop("nagelkerke") * population.max_r2
        assert ours == sizes(**options, cox_snell=r2)
        assert sizes(**options, cox_snell=round(r2, 3))[0] == case["criteria"][0]


def test_the_survival_size_just_keeps_the_overall_risk_within_five_points():
    # pmsampsize prints this interval but never raises its size to narrow it.
    def margin(patients):
        lowest_rate = 0.15 - 1.96 * math.sqrt(0.15 / (patients * 2.07))
        return math.exp(-2 * lowest_rate) - math.exp(-2 * 0.15)

    needed = plan(parameters=2, rate=0.15, follow_up=2.07, horizon=2, cox_snell=0.12).patients
    assert margin(needed) <= 0.05 < margin(needed - 1)


def test_sizes_from_a_c_statistic_are_within_pmsampsizes_simulation_error():
    for case in R["from_c"]:
        assert sizes(**translated(case)) == pytest.approx(case["criteria"], rel=0.015)


@pytest.mark.parametrize("cohort", R["cox"], ids=lambda cohort: f"C {cohort['c']:.2f}")
def test_harrells_c_gives_the_r2_that_coxph_finds_in_a_million_simulated_patients(cohort):
    population = SurvivalPopulation(cohort["event_share"], 1)
    assert population.r2(cohort["c"]) == pytest.approx(cohort["r2"], abs=0.001)


@pytest.mark.parametrize("case", VALIDATION, ids=lambda case: str(case["given"]["prevalence"]))
def test_validation_sizes_are_within_pmvalsampsizes_search_step_and_simulation_error(case):
    ours = sizes(purpose="validate", **case["given"])
    assert ours == pytest.approx(case["criteria"], rel=0.003, abs=1)
    assert ours[2] == case["criteria"][2]


def test_the_slopes_size_from_c_alone_matches_a_simulated_cohort():
    rng = np.random.default_rng(1)
    spread, event = 1.190232, rng.random(400_000) < 0.2  # An AUC of 0.8.
    score = math.log(0.25) + spread * rng.normal(size=len(event)) + (event - 0.5) * spread**2
    design, risk = np.stack([np.ones_like(score), score]), 1 / (1 + np.exp(-score))
    variance = np.linalg.inv(design * risk * (1 - risk) @ design.T / len(event))[1, 1]
    assert sizes(**VALIDATE)[1] == pytest.approx(variance * (1.96 / 0.1) ** 2, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": 5}, "--prevalence for a binary one, or --rate"),
        (BINARY | {"rate": 0.1}, "Describe one outcome"),
        ({"prevalence": 0.2}, "Development needs --parameters"),
        ({"parameters": 5, "rate": 0.1}, "needs --follow-up and --horizon"),
        (BINARY | {"prevalence": 17.4}, "--prevalence is 17.4. Give a number above 0 and below 1"),
        (BINARY | {"c_statistic": 0.5}, "above 0.5 and below 1"),
        (BINARY | {"c_statistic": math.nan}, "--c-statistic is nan"),
        (BINARY | {"c_statistic": 0.5000001}, "a model this weak"),
        (BINARY | {"c_statistic": 0.8, "cox_snell": 0.1}, "Give one"),
        (BINARY | {"cox_snell": 0.7}, "always below 0.603. If yours is Nagelkerke's"),
        (BINARY | {"cox_snell": 0.3, "shrinkage": 0.1}, "must be above the Cox-Snell R²"),
        (BINARY | {"oe_width": 0.3}, "--oe-width applies only with --purpose validate"),
        (SURVIVAL | {"follow_up": 25}, "more than one event a patient"),
        (SURVIVAL | {"c_statistic": 0.99}, "at most 0.95"),
        (VALIDATE | {"parameters": 3}, "--parameters applies only with --purpose develop"),
        (VALIDATE | {"lp_sd": 1}, "needs --lp-mean"),
        ({"purpose": "validate"}, "needs --prevalence and --c-statistic"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(OptionError, match=message):
        plan(**options)


def test_seven_predictors_on_twenty_events_are_too_few():
    verdict = development_adequacy(62, 20, 7, c_statistic=0.75)
    assert not verdict.enough
    assert verdict.needed == plan(parameters=7, prevalence=20 / 62, c_statistic=0.75).patients
    assert verdict.message.startswith("The cohort is too small for 7 candidate parameters")
    assert verdict.message.endswith("true C statistic is the optimism-corrected 0.75.")


@pytest.mark.parametrize("c_statistic", [None, math.nan])
def test_with_no_corrected_c_the_default_r2_is_assumed(c_statistic):
    timing = {"person_time": 20_700, "horizon": 2}
    verdict = development_adequacy(10_000, 1345.5, 25, **timing, c_statistic=c_statistic)
    assert verdict.enough
    assert verdict.needed == plan(**SURVIVAL, nagelkerke=0.15).patients
    assert "15% of the highest possible R²" in verdict.message


@pytest.mark.parametrize(
    ("events", "person_time"),
    [(1, None), (400, None), (999, None), (1, 9e3), (400, 9e3), (1000, 9e3)],
)
def test_the_need_is_finite_and_never_rises_with_c(events, person_time):
    verdicts = [
        development_adequacy(1000, events, 30, person_time=person_time, c_statistic=c)
        for c in (0, 0.5, 0.5001, 0.6, 0.7, 0.8, 0.9, 0.999, 1)
    ]
    needed = [verdict.needed for verdict in verdicts]
    assert needed == sorted(needed, reverse=True)
    assert "0.55, since the optimism-corrected 0.50 is too weak" in verdicts[1].message
    assert "0.95, since the optimism-corrected 1.00 is too close to perfect" in verdicts[-1].message


def test_the_verdict_needs_no_scipy():
    code = "import sys, nomokit.studies.sample_size; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
