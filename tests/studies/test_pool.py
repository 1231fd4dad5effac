"""Pooling as a user meets it: tables, results folders, mistakes and the report."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from random_models import random_model

import nomokit as nk
from nomokit.cli.app import run
from nomokit.examples.simulated import colposcopy
from nomokit.model.file import model_json
from nomokit.output.sections.pool.characteristics import characteristics_table
from nomokit.output.sections.pool.report import overview


def studies(**columns):
    given = {"study": ["A", "B", "C"], "auc": [0.7, 0.75, 0.8], "se": [0.02, 0.03, 0.04]}
    return pd.DataFrame({key: each for key, each in (given | columns).items() if each is not None})


def said(result, serious=True):
    return " ".join(each.message for each in result.findings if each.serious == serious)


def validation(folder, shift=0.0, cohorts=("patients",), model="Ours"):
    metrics = [("auc", 3, 0.8), ("auc", 5, 0.7), ("oe_ratio", 5, 1.1), ("brier", 5, 0.2)]
    metrics += [("c_harrell", None, 0.68), ("slope", None, 0.9)]
    rows = [
        {"cohort": cohort, "horizon": horizon, "metric": metric, "estimate": value + shift}
        for cohort in cohorts
        for metric, horizon, value in metrics
    ]
    table = pd.DataFrame(rows).assign(lower=None, upper=None, se=0.02, model=model, outcome="died")
    (folder / "tables").mkdir(parents=True)
    table.assign(n=round(500 + 1000 * shift), events=90).to_csv(
        folder / "tables" / "performance.csv", index=False
    )
    return folder


def test_a_standard_error_comes_before_an_interval_and_an_interval_before_counts():
    table = studies(se=[0.02, None, None], lower=[0.6, 0.7, None], upper=[0.8, 0.8, None])
    found = nk.pool(table.assign(n=[200, 300, 400], events=50)).studies
    assert list(found.se_source) == ["reported", "interval", "counts"]
    from_interval = (math.log(0.8 / 0.2) - math.log(0.7 / 0.3)) / (2 * 1.959964)
    assert list(found.effect_se[:2]) == pytest.approx([0.02 / 0.21, from_interval])


def test_a_study_with_no_precision_is_named_unless_an_event_rate_is_assumed():
    table = studies(se=[0.02, 0.03, None], n=[200, 300, 400])
    result = nk.pool(table)
    assert result.pooled.studies[0] == 2
    assert "number of events is given (--event-rate assumes one): 'C'" in said(result)
    assumed = nk.pool(table, event_rate=0.25)
    assert "An event rate of 25% was assumed for 'C'" in said(assumed)
    assert assumed.pooled.estimate[0] == nk.pool(table.assign(events=100)).pooled.estimate[0]
    assert math.isnan(assumed.pooled.event_free[0])


@pytest.mark.parametrize("method", ["logit", "walter"])
def test_areas_at_and_below_a_half_are_pooled_as_given(method):
    result = nk.pool(studies(auc=[0.4, 0.5, 0.6], se=0.03), method=method)
    assert result.pooled.estimate[0] == pytest.approx(0.5)
    assert "worse than chance, in 'A'" in said(result)


@pytest.mark.parametrize("method", ["logit", "walter"])
def test_an_area_of_one_is_named_and_left_out(method):
    result = nk.pool(studies(auc=[0.7, 0.75, 1]), method=method)
    assert "an AUC of exactly 1 is infinite" in said(result)
    assert "scale: 'C'" in said(result)
    assert result.pooled.studies[0] == 2
    assert math.isnan(result.pooled.prediction_lower[0])


def test_walter_keeps_a_fixed_effect_unless_q_rejects_it():
    assert nk.pool(studies(se=0.06), method="walter").pooled.effects[0] == "fixed effect"
    assert "DerSimonian" in nk.pool(studies(se=0.02), method="walter").pooled.effects[0]
    assert "interval is too narrow" in said(nk.pool(studies(se=0.01), effects="fixed"))


def test_every_figure_in_a_row_of_totals_covers_the_same_studies():
    result = nk.pool(studies(n=[100, 200, 300], events=[10, 50, None], follow_up=[12, 24, 60]))
    columns = ["studies", "patients", "events", "event_free", "follow_up"]
    every = [3, 600, math.nan, math.nan, np.median(np.repeat([12, 24, 60], [100, 200, 300]))]
    np.testing.assert_array_equal(result.pooled[columns], [every])
    np.testing.assert_array_equal(result.tables["totals"][columns], [every, [2, 300, 60, 0.8, 24]])


def test_a_total_of_patients_says_when_it_leaves_studies_out():
    result = nk.pool(studies(n=[100, 200, None]))
    assert math.isnan(result.pooled.patients[0])
    assert overview(result.value) == "3 cohorts; 300 patients in the 2 reporting it"


def test_described_columns_are_shown_once_a_cohort(tmp_path):
    table = studies(
        study=["A", "B", "A", "B", "C"],
        outcome=["OS", "OS", "DFS", "DFS", "DFS"],
        auc=[0.7, 0.75, 0.8, 0.72, None],
        se=0.03,
        n=[1200, 300, 1200, 300, 50],
        events=[100, 30, 180, None, 5],
        Country=["Peru", "Chad", None, "Chad", "Fiji"],
        first_year=[2001, None, 2001, None, 1999],
    )
    result = nk.pool(table, describe="country,first_year")
    shown = characteristics_table(result.value)
    assert shown.header == ["Study", "Country", "First year", "Outcome", "Patients", "Events"]
    assert shown.rows == [
        ["A", "Peru", "2001", "OS; DFS", "1,200", "100 (OS); 180 (DFS)"],
        ["B", "Chad", "–", "OS; DFS", "300", "30 (OS)"],
        ["C†", "Fiji", "1999", "DFS", "50", "5"],
    ]
    assert list(result.tables["characteristics"].country) == ["Peru", "Chad", "Fiji"]
    assert "not used" not in said(result, serious=False)


def test_describing_a_misnamed_outcome_does_not_hide_that_outcomes_are_mixed():
    result = nk.pool(studies(Outcomes=["OS", "OS", "DFS"]), describe="Outcomes")
    assert "'Outcomes' of table 1 is only described. If it is 'outcome'" in said(result)


def test_calibration_is_pooled_too():
    table = studies(
        oe_ratio=[0.5, 1, 2], n=500, events=[100] * 3, slope=[0.8, 0.9, 1], slope_se=0.1
    )
    result = nk.pool(table)
    assert list(result.pooled.metric) == ["auc", "oe_ratio", "slope"]
    assert list(result.pooled.estimate[1:]) == pytest.approx([1, 0.9])
    assert result.studies.effect_se[3] == pytest.approx(math.sqrt(0.8 / 100))
    assert result.figures["forest-oe_ratio"].axes[0].get_xscale() == "log"


def test_spellings_of_one_model_are_merged_and_a_lone_study_is_not_pooled():
    result = nk.pool(studies(model=["Kattan", "kattan ", "Other"]))
    assert list(result.pooled.model) == ["Kattan"]
    assert "Only one study gives AUC (Other)" in said(result, serious=False)


def test_outcomes_are_pooled_together_only_when_the_user_says_so():
    table = studies(outcome=["died", "death", "death"])
    assert list(nk.pool(table).pooled.studies) == [2]
    result = nk.pool(table, outcome="Death")
    assert result.pooled.loc[0, ["outcome", "studies"]].tolist() == ["Death", 3]
    assert "'died' and 'death' were pooled as one" in said(result, serious=False)


def test_a_repeated_study_and_a_misnamed_column_are_flagged():
    result = nk.pool(studies(study=["A", "B", "a"], Outcomes=["OS", "OS", "DFS"]))
    assert "Study 'A' is counted more than once" in said(result)
    assert "Column 'Outcomes' of table 1 was not used. If it is 'outcome'" in said(result)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (studies(auc=[70, 75, 80]), "'A' .* AUC 70, which looks like a percentage"),
        (studies(auc=[0.7, -0.1, 0.8]), "'B' .* impossible"),
        (studies(auc=["0.7", "good", "0.8"]), "'auc' should hold numbers"),
        (studies(se=[0.02, 3, 0.04]), "'B' .* standard error of 3"),
        (studies(lower=[0.6, 0.8, 0.7], upper=0.9), "'B' .* interval 0.8 to 0.9"),
        (studies(n=100, events=[10, 120, 30]), "'B' .* 120 events among 100 patients"),
        (studies(n=100, events=[0.2, 0.3, 0.1]), "'A' .* events = 0.2. Give a count"),
        (studies(model=["Kattan", None, None]), "'model' is empty in row .* unmerge"),
        (studies(study=["A", "B", "Total"]), "looks like a summary"),
        (studies(development=["yes", "partly", None]), "'partly' in row .* Write yes"),
        (studies(auc=None), "has no column 'auc'"),
        (studies(se=None), "none can be used. Left out because no standard error"),
        (studies().head(1), "at least two studies .* only 'A' for AUC"),
        (studies(study="A", auc=0.7, se=0.1, model=range(101)), "101 models; the limit is 100"),
        (studies().head(0), "at least two studies"),
        (studies(horizon=[1, 3, 5]), "same model, outcome and horizon"),
        (pd.concat([studies()] * 400), "1,200 rows of results; the limit is 1,000"),
    ],
)
def test_a_table_that_cannot_be_right_stops(table, message):
    with pytest.raises(nk.NomokitError, match=message):
        nk.pool(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event_rate": 20}, "Give a fraction"),
        ({"event_rate": 0.2}, "--event-rate applies only"),
        ({"effect": "fixed"}, "Did you mean 'effects'"),
        ({"describe": "country"}, "no table of studies has that column"),
        ({"describe": "n"}, "always shown"),
        ({"describe": "se,SE"}, "Name each column once"),
        ({"method": "reml"}, "Use logit or walter"),
    ],
)
def test_a_wrong_or_idle_option_stops(options, message):
    with pytest.raises(nk.OptionError, match=message):
        nk.pool(studies(), **options)


def test_results_folders_are_pooled_by_metric_and_horizon(tmp_path):
    folders = [validation(tmp_path / name / "results", 0.01 * at) for at, name in enumerate("ab")]
    result = nk.pool(folders)
    pooled = result.pooled.fillna({"horizon": 0})
    assert list(zip(pooled.metric, pooled.horizon, pooled.estimate.round(3), strict=True)) == [
        ("auc", 3, 0.805),
        ("auc", 5, 0.705),
        ("c_harrell", 0, 0.685),
        ("oe_ratio", 5, 1.105),
        ("slope", 0, 0.905),
    ]
    assert set(result.studies.study) == {"patients (a/results)", "patients (b/results)"}
    assert said(result) == ""


def test_development_results_are_never_taken_for_validations(tmp_path):
    own = validation(tmp_path / "own", cohorts=("apparent", "corrected", "holdout", "gbsg"))
    result = nk.pool(own, validation(tmp_path / "other", 0.02))
    assert set(result.studies.study) == {"gbsg", "patients"}
    assert "'apparent', 'corrected' and 'holdout' results of own" in said(result, serious=False)


def test_models_are_told_apart_by_their_files_and_not_by_their_names(tmp_path):
    folders = []
    for at, (name, seed) in enumerate([("model", 1), ("renamed", 1), ("model", 2), ("model", 2)]):
        folders.append(validation(tmp_path / f"h{at}", at / 100, (f"cohort {at}",), name))
        (folders[-1] / "model.json").write_text(model_json(random_model(seed, terms=("sex",))[0]))
    result = nk.pool(folders)
    found = result.studies.query("metric == 'slope'")
    assert list(found.model) == ["model", "model", "model (h2)", "model (h2)"]
    assert "The model in h2 is not the model of that name in h0" in said(result)
    (folders[2] / "model.json").unlink()
    assert "matched by name alone" in said(nk.pool(folders[0], folders[2]), serious=False)


def test_real_validations_are_pooled():
    patients = colposcopy(1800, 1)
    model = nk.fit(patients[:600], "hsil ~ age + hpv + cytology")
    results = [nk.validate(model, part) for part in (patients[600:1200], patients[1200:])]
    pooled = nk.pool(results).pooled.set_index("metric").estimate
    assert list(pooled.index) == ["auc", "oe_ratio", "slope", "citl"]
    low, high = sorted(
        each.performance.query("metric == 'auc'").estimate.item() for each in results
    )
    assert low < pooled["auc"] < high


def test_a_folder_given_twice_or_without_results_stops(tmp_path):
    folder = validation(tmp_path / "a")
    with pytest.raises(nk.DataError, match="is given twice"):
        nk.pool(folder, folder / "tables" / "performance.csv")
    with pytest.raises(nk.DataError, match=r"has no tables/performance\.csv"):
        nk.pool(tmp_path)


def test_no_text_of_a_forest_plot_overlaps_or_leaves_the_page():
    names = ["A very long name for a study that was run in many hospitals " * 2, "Б" * 60, "C"]
    table = studies(study=names, model="A model with a long name " * 8, n=1_250_000, events=300_000)
    figure = nk.pool(table).figures["forest-auc"]
    figure.draw_without_rendering()
    boxes = [each.get_window_extent().shrunk(1, 0.9) for each in figure.texts]
    assert all(figure.bbox.contains(box.x0, box.y0) and box.x1 <= figure.bbox.x1 for box in boxes)
    assert not any(box.count_overlaps(boxes[:at]) for at, box in enumerate(boxes))


@pytest.mark.parametrize(("models", "outcomes"), [(1, 1), (4, 1), (4, 3), (20, 2)])
def test_a_funnel_has_a_panel_an_outcome_a_mark_a_model_and_no_text_that_collides(models, outcomes):
    rows = [
        (study, f"The {m} postoperative nomogram of many hospitals", f"Long-term outcome {o} " * 3)
        for o in range(outcomes)
        for m in range(models)
        for study in "ABC"
    ]
    table = pd.DataFrame(rows, columns=["study", "model", "outcome"])
    rng = np.random.default_rng(1)
    table = table.assign(
        auc=rng.uniform(0.6, 0.9, len(rows)), se=rng.uniform(0.01, 0.05, len(rows))
    )
    figure = nk.pool(table).figures["funnel"]
    figure.draw_without_rendering()
    assert len(figure.axes) == outcomes
    marks = {(x.get_marker(), x.get_mfc(), x.get_mec()) for x in figure.axes[0].lines[1:]}
    assert len(marks) == models
    assert [" ".join(x.get_text().split()) for x in figure.texts] == list(table.model.unique())
    boxes = [each.get_window_extent() for each in figure.texts]
    boxes += [each.get_tightbbox() for each in figure.axes]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(box.count_overlaps(boxes[:at]) for at, box in enumerate(boxes))


@pytest.mark.parametrize(
    ("metric", "values", "null"),
    [
        ("auc", [0.6, 0.75, 0.95], "0.5"),
        ("citl", [-300, 10, 200], "0"),
        ("oe_ratio", [0.95, 1, 1.1], "1"),
        ("oe_ratio", [0.02, 1, 30], "1"),
    ],
)
def test_a_narrow_forest_has_ticks_apart_and_one_at_the_null(metric, values, null):
    table = studies(study=[f"{x} long name of a study " * 3 for x in "ABC"], n=1_250_000)
    errors = {} if metric == "auc" else {f"{metric}_se": np.abs(values) / 20}
    table = table.assign(events=300_000, **{metric: values}, **errors)
    figure = nk.pool(table).figures[f"forest-{metric}"]
    figure.draw_without_rendering()
    labels = figure.axes[0].get_xticklabels()
    boxes = [each.get_window_extent().padded(2) for each in labels]
    assert null in [each.get_text() for each in labels]
    assert len(boxes) >= 3
    assert not any(box.count_overlaps(boxes[:at]) for at, box in enumerate(boxes))


def test_long_names_do_not_make_a_forest_taller_than_a_page():
    names = [f"Study {at} of the International Collaborative Renal Consortium" for at in range(40)]
    figures = nk.pool(studies(study=names, auc=np.linspace(0.6, 0.8, 40), se=0.03)).figures
    assert max(figures[name].get_figheight() for name in figures) < 10.5


def test_a_long_forest_plot_continues_on_another_page():
    names = [f"Study {at}" for at in range(60)]
    figures = nk.pool(studies(study=names, auc=np.linspace(0.6, 0.8, 60), se=0.03)).figures
    first, second = (
        [each.get_text() for each in figures[name].findobj(Text)]
        for name in ("forest-auc", "forest-auc-2")
    )
    assert [text for text in first + second if text in names] == names
    assert ["Pooled, random effects" in page for page in (first, second)] == [False, True]


def test_a_result_shows_in_a_notebook_and_passes_between_processes():
    result = nk.pool(studies())
    assert list(result.figures) == ["forest-auc", "funnel"]
    assert result.figures["funnel"] is result.figures["funnel"]
    with pytest.raises(KeyError, match="The figures are 'forest-auc' and 'funnel'"):
        result.figures["forest"]
    page = result._repr_html_()
    assert (page.count("<img"), "<table" in page, "<html" in page) == (2, True, False)
    assert pickle.loads(pickle.dumps(result)).pooled.equals(result.pooled)


def test_the_command(tmp_path, capsys):
    studies().to_csv(table := tmp_path / "my studies.csv", index=False)
    assert run(["pool", str(table), "--out", str(tmp_path / "out"), "--method", "walter"]) == 0
    printed = capsys.readouterr().out
    assert printed.endswith("report.html\n")
    assert "\n".join(nk.pool(table, method="walter").verdict) in printed
    pooled = (tmp_path / "out" / "tables" / "pooled.csv").read_text()
    assert pooled.startswith("model,outcome,studies,estimate,lower,upper,i2,")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "nomokit pool &#39;my studies.csv&#39; --method walter" in page
    assert str(tmp_path) not in page
