from dataclasses import replace
from math import log

import numpy as np
import pytest
from random_models import random_model

import nomokit as nk
from nomokit.cli.app import run
from nomokit.model.file import parse_model

RANGED = "{ range = [10, 90] }"


def typed(effects, table="coefficients", **declared):
    """A model with three plain terms that pin the scale factor at 1, and the given lines."""
    predictors = dict.fromkeys("pqr", RANGED) | declared
    lines = "\n".join(f"{name} = {keys}" for name, keys in predictors.items())
    drawn = table == "points"
    plain = "".join(f"{name} = {'{ per_unit = 0.1 }' if drawn else 0.1}\n" for name in "pqr")
    head = f'outcome = {{ kind = "binary" }}\n{"points_per_unit = 1" * drawn}'
    return parse_model(f"{head}\n[predictors]\n{lines}\n[{table}]\n{plain}{effects}")


def test_chuns_table_and_drawing_disagree_on_dre_and_then_free_psa():
    result = nk.compare("chun-2007", "chun-2007-graphical")
    table = result.table.set_index("term")
    assert list(table.index[:3]) == ["dre", "fpsa", "psa"]
    assert table.gap[:2].tolist() == pytest.approx([0.15, 0.10], abs=0.006)
    # The Prague paper divides the drawing's points by 18.3, and prints these.
    assert 20 * result.scale == pytest.approx(18.3, abs=0.05)
    printed = {"age": 0.05, "dre": 0.89, "psa": 0.08, "fpsa": -0.05, "density": -0.17}
    assert table.effect_b_scaled.round(2).to_dict() == printed
    assert table.contrast["dre"] == "abnormal against normal"
    assert table.effect_a["dre"] == pytest.approx(1.05)
    assert "disagree most on dre (15%), then fpsa (11%)" in repr(result)


def test_swapping_the_versions_inverts_the_scale_and_keeps_the_gaps():
    a, b = random_model(1)[0], random_model(1)[0]
    noise = np.random.default_rng(0).normal(2, 0.3, len(a.coefficients))
    b = replace(b, coefficients=tuple(noise * b.coefficients))
    forth, back = nk.compare(a, b), nk.compare(b, a)
    assert forth.scale * back.scale == pytest.approx(1)
    assert forth.table.gap.tolist() == pytest.approx(back.table.gap.tolist())


@pytest.mark.parametrize(
    ("label", "term"), [("age", "age"), ("stage", "stage"), ("arm:dose", "arm:dose")]
)
def test_one_wrong_term_among_every_kind_is_found_and_leaves_the_scale_alone(label, term):
    model, _ = random_model(2, "survival")
    coefficients = 3 * np.array(model.coefficients)
    coefficients[model.design.slices[[t.label for t in model.design.terms].index(label)]] *= 0.5
    result = nk.compare(model, replace(model, coefficients=tuple(coefficients), constant=7.0))
    assert result.scale == pytest.approx(3)
    assert result.table.term[0] == term
    assert result.table.gap[0] > 0.1
    assert result.table.gap[1:].max() < 1e-9
    assert len(result.figures["effects"].axes) == 12


def test_readings_are_compared_with_a_line_and_with_a_spline():
    spline = typed('"rcs(x, [20, 50, 80])" = [0.1, -0.2]', x=RANGED)
    values = np.linspace(10, 90, 17)
    heights = spline.linear_predictor(dict.fromkeys("pqr", 0 * values) | {"x": values})
    axis = f"x = {{ values = {values.tolist()}, points = {heights.tolist()} }}"
    readings = typed(axis, "points", x="{}")
    assert 0 < nk.compare(spline, readings).table.gap[0] < 0.02
    # A tent against a line of the same mean square: uncorrelated, so the gap is √2.
    tent = typed("x = { values = [10, 50, 90], points = [0, 8, 0] }", "points", x="{}")
    gap = nk.compare(typed("x = 0.1", x=RANGED), tent).table.gap[0]
    assert gap == pytest.approx(2**0.5, abs=0.01)


def test_reference_levels_order_and_spelling_do_not_count():
    a = typed("stage = { II = 1, III = 3 }", stage='{ levels = ["I", "II", "III"] }')
    b = typed("Stage = { i = -3, ii = -2 }", Stage='{ levels = ["iii", "i", "ii"] }')
    assert nk.compare(a, b).table.gap.max() < 1e-9
    words = typed("smoker = { no = -0.7 }", smoker='{ levels = ["yes", "no"] }')
    digits = typed("smoker = 0.7", smoker="{ range = [0, 1] }")
    assert (
        max(nk.compare(*pair).table.gap.max() for pair in [(words, digits), (digits, words)]) < 1e-9
    )


def test_a_contrast_across_a_cut_is_exact():
    a, b = (typed(f'"cut(x, [50])" = {log(ratio)}', x=RANGED) for ratio in (2, 4))
    row = nk.compare(a, b).table.iloc[0]
    assert (row.contrast, row.gap) == ("50.4 against 10", pytest.approx(0.5))
    assert row.largest_difference == pytest.approx(log(2))


def test_what_makes_a_comparison_doubtful_is_flagged():
    a = typed("x = 0.1\nonly = 0.1", x='{ unit = "cm" }', only="{}")
    result = nk.compare(a, typed("x = -0.1", x='{ unit = "mm" }'))
    assert result.table.gap[:2].tolist() == pytest.approx([2, 1])
    assert np.isnan(result.table.largest_difference[0])
    for words in ("is cm in one model and mm", "Only A has 'only'", "'x' opposite directions"):
        assert words in repr(result)
    assert "rests on 'symptoms' and 'size' alone" in repr(nk.compare(*["cindolo-2003"] * 2))


def test_what_cannot_be_compared_stops():
    with pytest.raises(nk.ModelError, match="not versions of one model"):
        nk.compare("chun-2007", "kattan-2001")
    with pytest.raises(nk.ModelError, match=r"'symptoms' has the levels.*Name them alike"):
        nk.compare("cindolo-2003", "kattan-2001")
    with pytest.raises(nk.ModelError, match="Neither model gives a range for 'x'"):
        nk.compare(typed("x = 1", x="{}"), typed('"log(x)" = 1', x="{}"))
    with pytest.raises(nk.ModelError, match="ranges of 'x' do not overlap"):
        nk.compare(typed("x = 0.1", x=RANGED), typed("x = 0.1", x="{ range = [100, 900] }"))


def test_the_command_prints_the_ranking_and_writes_the_report(tmp_path, capsys):
    assert run(["compare", "chun-2007", "chun-2007-graphical", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert printed.index("Digital rectal") < printed.index("Free PSA") < printed.index("Age")
    assert "disagree most on dre" in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "tables" / "comparison.csv").read_text().startswith("term,gap,contrast")
    assert {path.stem for path in (tmp_path / "figures").glob("*.svg")} == {"gaps", "effects"}
