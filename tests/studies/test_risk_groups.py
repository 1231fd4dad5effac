"""Risk groups: their tests against R, and their life from one study to the next."""

import json

import numpy as np
import pytest
from from_r import FOLDER, PATIENTS
from scipy import stats

import nomokit as nk
from nomokit.metrics.hazards import Test as ChiSquare
from nomokit.nomography.points import required_scale

R = json.loads((FOLDER / "papers.json").read_text())["groups"]
GROUPED = PATIENTS.assign(
    risk=np.array([0.1, 0.3, 0.5])[np.searchsorted([5.4, 6.6], PATIENTS.a + PATIENTS.age / 10)],
    exact=PATIENTS.months + np.arange(1, 401) / 1000,
)
COMPETING = {"horizons": 36, "event": 1, "competing": 2}
BREAST = "Surv(years, event) ~ rcs(age, 3) + size + rcs(nodes, 3) + grade"


def groups_of(outcome, **options):
    study = nk.validate("column:risk", GROUPED, outcome=outcome, risk_groups=[0.2, 0.4], **options)
    return study.tables["risk_groups"]


@pytest.mark.parametrize(
    ("name", "outcome", "options"),
    [
        ("pearson", "y", {}),
        ("logrank", "Surv(months, died)", {"horizons": 36}),
        ("gray_tied", "Surv(months, status)", COMPETING),
        ("gray", "Surv(exact, status)", COMPETING),
    ],
)
def test_the_test_between_groups_matches_r(name, outcome, options):
    found = groups_of(outcome, **options)
    assert (found.chi_square[0], found.df[0]) == pytest.approx((R[name], 2), abs=1e-9)


def test_medians_and_ratios_match_r():
    found = groups_of("Surv(months, died)", horizons=36, censoring_weights="km")
    np.testing.assert_allclose(found[["median", "median_lower", "median_upper"]], R["medians"])
    np.testing.assert_allclose(
        found[["ratio", "ratio_lower", "ratio_upper"]][1:], R["ratios"], 1e-6
    )


def test_groups_within_a_stage_are_those_of_its_patients_alone():
    options = {"outcome": "Surv(months, died)", "horizons": 36, "risk_groups": [0.2, 0.4]}
    within = nk.validate("column:risk", GROUPED, subgroups="stage", **options).tables[
        "risk_groups_within"
    ]
    alone = nk.validate("column:risk", GROUPED.query("stage == 'II'"), **options).tables[
        "risk_groups"
    ]
    numbers = ["n", "events", "observed", "chi_square"]
    np.testing.assert_allclose(within.query("level == 'II'")[numbers], alone[numbers])


def test_imputed_sets_that_disagree_weaken_a_test():
    assert ChiSquare.of_sets([ChiSquare(9.0, 2)] * 5) == ChiSquare(9.0, 2)
    mixed = ChiSquare.of_sets([ChiSquare(value, 2) for value in (4.0, 6.0, 9.0, 12.0, 14.0)])
    excess = 1.2 * np.sqrt([4, 6, 9, 12, 14]).var(ddof=1)
    statistic = (4.5 - 1.5 * excess) / (1 + excess)
    assert mixed.p == pytest.approx(stats.f.sf(statistic, 2, 2**-0.6 * 4 * (1 + 1 / excess) ** 2))


@pytest.fixture(scope="module")
def breast():
    return nk.develop(nk.example("rotterdam"), BREAST, horizons=5, bootstrap=0)


def test_validate_tests_the_groups_that_the_model_file_holds(breast, tmp_path):
    path, gbsg = breast.model.save(tmp_path / "model.json"), nk.example("gbsg")
    own, tested = breast.tables["risk_groups"], nk.validate(path, gbsg).tables["risk_groups"]
    assert own.group.tolist() == tested.group.tolist() == ["Low", "Intermediate", "High"]
    assert (
        own.points_to[:2].tolist()
        == tested.points_to[:2].tolist()
        == own.points_to[:2].round().tolist()
    )
    np.testing.assert_allclose(own.n / own.n.sum(), 1 / 3, atol=0.01)
    counted = nk.predict(path, gbsg).prognostic_group.value_counts()
    assert tested.n.tolist() == counted[tested.group].tolist()


def test_stated_points_and_names_cut_the_nomograms_own_totals():
    table = nk.example("rotterdam")
    study = nk.develop(table, BREAST, horizons=5, bootstrap=0, risk_points=100, risk_names="A,B")
    found = study.model.predict(table)
    totals = required_scale(study.model.value).total(found.linear_predictor.to_numpy())
    assert (found.prognostic_group == np.where(totals <= 100, "A", "B")).all()


@pytest.mark.parametrize("method", ["intercept", "slope"])
@pytest.mark.parametrize("formula", [BREAST, "event ~ size + nodes"])
def test_an_update_that_keeps_the_points_keeps_each_patients_group(method, formula):
    model, gbsg = (
        nk.develop(nk.example("rotterdam"), formula, bootstrap=0).model,
        nk.example("gbsg"),
    )
    updated = nk.update(model, gbsg, method=method, bootstrap=0).model
    assert updated.predict(gbsg).prognostic_group.equals(model.predict(gbsg).prognostic_group)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"risk_points": 900}, "totals end at"),
        ({"risk_points": [50, 90], "risk_names": "A,B"}, "2 names for 3 risk groups"),
        ({"risk_points": 50, "risk_groups": 0.2}, "not --risk-groups"),
        ({"risk_names": "A,a"}, "that differ"),
        ({"median_axis": True}, "no follow-up time"),
        ({"extras": "nri"}, "--versus"),
        ({"extras": "dca"}, "any of nri"),
    ],
)
def test_groups_and_drawings_that_cannot_be_made_stop(options, message):
    with pytest.raises(nk.OptionError, match=message):
        nk.develop(PATIENTS, "y ~ age + stage", bootstrap=0, **options)


def test_a_refit_keeps_the_groups_names_and_sizes():
    asked, gbsg = {"risk_groups": 0.35, "risk_names": ["Watch", "Treat"]}, nk.example("gbsg")
    model = nk.develop(nk.example("rotterdam"), BREAST, horizons=5, bootstrap=0, **asked).model
    refitted = nk.update(model, gbsg, method="refit", bootstrap=0).model
    before, after = (m.predict(gbsg).prognostic_group.value_counts() for m in (model, refitted))
    np.testing.assert_allclose(after[["Watch", "Treat"]], before[["Watch", "Treat"]], atol=7)


@pytest.mark.parametrize("cut", [0.2, 0.8])
def test_two_tied_scores_make_two_groups_whichever_is_commoner(cut):
    table = PATIENTS.assign(high=(PATIENTS.psa > PATIENTS.psa.quantile(cut)) * 1)
    study = nk.develop(table, "y ~ high", risk_names=["Low", "High"], bootstrap=0)
    assert sorted(study.tables["risk_groups"].n) == sorted(table.high.value_counts())
