"""A model knows the cohort that it was fitted to, and is never said to be validated on it."""

import numpy as np
import pytest
from from_r import OUTCOMES, PATIENTS

import nomokit as nk


def cohorts_of(study):
    return set(study.performance.cohort)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_development_cohort_is_known_in_any_order_and_format(kind, tmp_path):
    left, options = OUTCOMES[kind]
    saved = nk.fit(PATIENTS, f"{left} ~ log(psa) + stage + marker", **options).save(
        tmp_path / "m.json"
    )
    shuffled = PATIENTS.sample(frac=1, random_state=1).iloc[:, ::-1].assign(ward="north")
    shuffled.astype({"psa": "float32"}).to_stata(tmp_path / "again.dta", write_index=False)
    for data in (
        PATIENTS,
        shuffled.assign(stage=shuffled.stage.str.lower()),
        tmp_path / "again.dta",
    ):
        study = nk.validate(saved, data)
        assert cohorts_of(study) == {"apparent"}
        assert "with no correction, so too optimistic" in repr(study)
        assert "beats treating" not in repr(study)
    assert cohorts_of(nk.validate(saved, PATIENTS.assign(psa=PATIENTS.psa[::-1].to_numpy()))) == {
        "data"
    }


def test_it_is_known_in_another_unit_of_time():
    model = nk.fit(PATIENTS, "Surv(months, died) ~ age", horizons=36)
    years = PATIENTS.assign(years=PATIENTS.months / 12)
    study = nk.validate(model, years, outcome="Surv(years, died)", time_unit="years")
    assert cohorts_of(study) == {"apparent"}


@pytest.mark.parametrize("options", [{"holdout": 0.3}, {"missing": "drop", "select": "backward"}])
def test_the_whole_file_is_known_when_only_some_of_it_was_fitted(options):
    study = nk.develop(PATIENTS, "y ~ age + stage + marker + b", bootstrap=0, **options)
    assert cohorts_of(nk.validate(study.model, PATIENTS)) == {"apparent"}


def test_only_models_on_other_patients_get_paired_tests():
    local, elsewhere = PATIENTS[:200], PATIENTS[200:]
    models = {
        "own": nk.fit(local, "y ~ a + b + c + age"),
        "stage": nk.fit(elsewhere, "y ~ stage"),
        "psa": nk.fit(elsewhere, "y ~ psa"),
    }
    study = nk.validate(models, local)
    assert set(
        zip(*(study.tables["differences"][each] for each in ("first", "second")), strict=True)
    ) == {("stage", "psa")}
    assert dict(study.performance.groupby("model").cohort.first()) == {
        "own": "apparent",
        "stage": "data",
        "psa": "data",
    }
    assert "differences" not in nk.validate([models["own"], models["stage"]], local).tables


def test_apparent_figures_reach_neither_the_model_file_nor_a_pooling(tmp_path):
    model = nk.fit(PATIENTS, "y ~ age + stage")
    nk.validate(model, PATIENTS).save(tmp_path / "again")
    assert nk.load(tmp_path / "again").value.origin.validation == ()
    with pytest.raises(nk.DataError):
        nk.pool([tmp_path / "again"])


def test_an_updated_model_knows_both_of_its_cohorts():
    first, second = PATIENTS[:200], PATIENTS[200:]
    updated = nk.update(nk.fit(first, "y ~ age + stage"), second, method="slope", bootstrap=0).model
    assert [cohorts_of(nk.validate(updated, each)) for each in (first, second)] == [
        {"apparent"}
    ] * 2


def test_the_development_cohort_cannot_be_its_own_external_one():
    with pytest.raises(nk.DataError, match="'copy' holds the very patients"):
        nk.develop(PATIENTS, "y ~ age + stage", external={"copy": PATIENTS[::-1]})


def test_the_file_holds_one_digest_of_the_whole_and_none_of_a_row():
    digests = [
        nk.fit(each, "y ~ age + psa").value.origin.cohort_digests
        for each in (PATIENTS, PATIENTS[1:])
    ]
    assert [len(each) for each in digests] == [1, 1]
    assert np.mean([a == b for a, b in zip(digests[0][0], digests[1][0], strict=True)]) < 0.3
