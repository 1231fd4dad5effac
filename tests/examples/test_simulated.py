import numpy as np
import pytest

from nomokit.examples import simulated

GENERATORS = ("colposcopy", "endometrial", "wide", "prostate", "renal_competing")


@pytest.mark.parametrize("name", GENERATORS)
def test_a_seed_fixes_the_table(name):
    generate = getattr(simulated, name)
    table = generate(50, 1)
    assert len(table) == 50
    assert table.notna().all().all()
    assert table.equals(generate(50, 1))
    assert not table.equals(generate(50, 2))


def test_an_external_colposcopy_cohort_can_be_shifted():
    def prevalence(**shift):
        return simulated.colposcopy(20_000, 1, **shift).hsil.mean()

    assert prevalence(logit_shift=-1) + 0.05 < prevalence() < prevalence(case_mix=0.2) - 0.05
    assert prevalence() == pytest.approx(0.218, abs=0.01)
    assert set(simulated.colposcopy(200, 1, hospital=True).hospital) == set("ABCD")


def test_prostate_follows_the_prague_table_and_chuns_model():
    men = simulated.prostate(50_000, 1)
    medians = men[["age", "psa", "fpsa", "volume", "cores"]].median()
    assert medians.tolist() == pytest.approx([64.6, 6.57, 16, 43, 12], rel=0.09)
    log_odds = men.eval("0.05*age + 1.05*dre + 0.08*psa - 0.06*fpsa - 0.17*volume/cores - 3.37")
    assert men.cancer.mean() == pytest.approx(np.mean(1 / (1 + np.exp(-log_odds))), abs=0.006)
    gaps = simulated.prostate(50_000, 1, missing=0.2)
    assert gaps[["fpsa", "volume"]].isna().mean().tolist() == pytest.approx([0.2, 0.2], abs=0.01)
    assert gaps.cancer.equals(men.cancer)


def test_renal_deaths_follow_the_stated_cumulative_incidence():
    patients = simulated.renal_competing(200_000, 1).query(
        "stage == 'T1' and symptoms == 'incidental' and centre == 'A'"
    )
    score = 0.01 * (patients.age - 63) + 0.12 * (patients["size"] - 5)
    expected = 1 - (1 - 0.15 * (1 - np.exp(-1 / 5))) ** np.exp(score)
    # Nobody is censored in the first year.
    observed = (patients.status == 1) & (patients.years <= 1)
    assert observed.mean() == pytest.approx(expected.mean(), abs=0.004)
    assert set(patients.status) == {0, 1, 2}
