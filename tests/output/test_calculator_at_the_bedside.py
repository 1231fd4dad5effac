"""The calculator as a clinician meets it: typing, comparing and printing, on several screens."""

import re
import subprocess
from dataclasses import replace

import pytest
from awkward_models import stated_model, two_lines
from axe_playwright_python.sync_playwright import Axe
from browsers import enter, fill, firefox
from programs import require_program
from random_models import random_model

import nomokit as nk
from nomokit.model.model import Origin, RiskGroups
from nomokit.model.predictors import Categorical, Numeric
from nomokit.model.terms import Basis, Levels

PHONE, KEYBOARD_UP = {"width": 360, "height": 640}, {"width": 360, "height": 300}
SHORT, DESKTOP = {"width": 844, "height": 340}, {"width": 1280, "height": 800}
GROUPS = RiskGroups(("Low", "Middling", "High"), (-1.0, 0.0))
ORIGIN = Origin(
    "developed",
    citation="Author and others, 2020",
    population="Women after surgery",
    validation=("It predicted 23% where 38% was observed.",),
    limits=("It has not been tested on patients from elsewhere.",),
)
UNCOVERED = """(element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const at = (y) => document.elementFromPoint((left + right) / 2, y);
    return [top + 2, bottom - 2].every((y) => element.contains(at(y)));
}"""


def long_form():
    terms = ["age", "psa", "size", "nodes", "bmi", "weight", "pulse", "stage", "sex", "dose"]
    model, columns = random_model(3, "survival", terms, lookup=False)
    return replace(model, origin=ORIGIN, risk_groups=GROUPS), columns


def test_it_says_whom_it_is_for_and_how_well_it_has_done(show):
    page = show(two_lines(origin=ORIGIN))
    assert page.locator("header dd").all_inner_texts() == [ORIGIN.population, ORIGIN.citation]
    assert page.inner_text("#result #validation") == ORIGIN.validation[0]
    assert show(two_lines()).locator("header dd").all_inner_texts() == ["Not stated"] * 2


def test_it_gives_its_reader_no_instruction_meant_for_its_author(show):
    rootless = stated_model([Numeric("x", range=(0, 9))], [Basis("x", transform="log")], [1])
    rangeless = stated_model([Numeric("x")], ["x"], [1], baseline=None)
    for model in (rootless, rangeless, nk.load("chun-2007-graphical").value):
        text = show(model).inner_text("body")
        assert not re.search(r"model file|update|Narrow|--\w|`", text)


def test_a_typo_gives_no_risk_and_says_why_beside_the_field(show):
    predictors = [
        Numeric("nodes", range=(0, 34), mean=2.7, sd=4.4, whole=True),
        Numeric("pgr", range=(0, 5000), mean=160, sd=290, whole=True),
        Numeric("age"),
        Numeric("marker"),
    ]
    page = show(stated_model(predictors, [p.name for p in predictors], [0.1, -0.001, 0.01, 0.05]))
    usual = {"nodes": "3", "pgr": "12,5", "age": "64.6", "marker": "30"}
    for name, text, message in [
        ("nodes", "-3", "Too far outside 0 to 34."),
        ("nodes", "4,5", "Enter a whole number."),
        ("pgr", "1.200", "Is that 1200 or 1.2?"),
        ("pgr", "1.234", "Is that 1234 or 1.2340?"),
        ("age", "660", "Too far outside any likely range."),
    ]:
        fill(page, **usual | {name: text})
        assert page.inner_text(".value") == "–"
        assert page.inner_text("[data-state=error] .message").startswith(message)
        assert page.inner_text("#summary") == f"Correct {name} to see the result."
    fill(page, **usual | {"marker": "300"})
    assert page.inner_text("#summary").startswith("These values give no believable result.")
    fill(page, **usual | {"pgr": "1.2340"})
    assert page.inner_text(".value") == "92.0%"


def test_it_names_the_group_shows_each_part_and_compares_two_scenarios(show):
    page = show(two_lines(risk_groups=GROUPS))
    assert page.is_disabled("#compare")
    assert page.inner_text("#summary") == "Enter Age and PSA to see the result."
    fill(page, Age="60", PSA="25")
    spans = ["up to 26.9%", "26.9% to 50%", "over 50%"]
    assert page.locator("#groups span").all_inner_texts() == spans
    assert page.inner_text("[aria-current=true] strong") == "Middling"
    assert page.locator(".part strong").all_inner_texts() == ["25.0", "50.0"]
    page.click("#compare")
    fill(page, PSA="62.5")
    assert page.locator("#comparison tbody tr").all_inner_texts() == [
        "PSA\t25\t62.5",
        "Risk of cancer\t50.0%\t95.3%",
        "Risk group\tMiddling\tHigh",
        "Total points\t75.0\t150.0",
        "⚠ Outside the range\t–\tPSA",
    ]
    page.click("#clear")
    assert page.is_hidden("#comparison")
    assert page.locator("[aria-current=true]").count() == 0


def test_groups_are_stated_in_the_quantity_shown(show):
    model, _ = random_model(2, "survival", ["age"], lookup=False)
    outcome = replace(model.outcome, survival_name="overall survival")
    page = show(replace(model, outcome=outcome, risk_groups=GROUPS))
    # The baseline's cumulative hazard at 5 years is 0.25.
    spans = ["91.2% or more", "77.9% to 91.2%", "under 77.9%"]
    assert page.locator("#groups span").all_inner_texts() == spans
    page = show(two_lines(baseline=None, risk_groups=GROUPS))
    assert page.locator("#groups span").all_inner_texts() == [
        "up to 50.0",
        "50.0 to 75.0",
        "over 75.0",
    ]


def test_no_dot_misstates_a_value_off_its_axis_or_between_two_axes(show):
    predictors = [Numeric("x", range=(0, 10)), Numeric("z", range=(0, 10))]
    page = show(stated_model(predictors, ["x", "z", ("x", "z")], [0.1, 0.1, 0.02]))
    ruler = page.evaluate("view.nomograms[0].points")

    def heights(**values):
        fill(page, **values)
        dots = page.locator(".wide .path circle")
        return dots.evaluate_all("all => all.map((dot) => +dot.getAttribute('cy'))")

    on_axis, *totals = heights(x="5", z="5")
    assert on_axis != ruler
    assert page.inner_text("#undrawn") == ""
    assert heights(x="3", z="3") == [ruler, *totals]
    assert "between two axes" in page.inner_text("#undrawn")
    assert heights(x="11", z="0") == heights(x="0", z="11") == totals
    assert heights(x="20", z="20") == []


def test_levels_are_whole_typeset_and_have_their_unit(show):
    long = tuple(f"Invasion of the renal vein or of its branches, type {n}" for n in range(7))
    sizes = ("<=20", ">20")
    model = stated_model(
        [
            Categorical("size", sizes, unit="mm"),
            Categorical("spread", long),
            Numeric("treated", range=(0, 1), whole=True),
        ],
        [
            Basis("size", Levels(sizes, (0, 1))),
            Basis("spread", Levels(long, tuple(range(7)))),
            "treated",
        ],
        [1, *[0.1] * 6, -1],
    )
    page = show(model)
    page.set_viewport_size(PHONE)
    assert page.inner_text("legend") == "size (mm)"
    assert page.locator(".choices span").all_inner_texts() == ["≤20", ">20", *long, "0", "1"]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for label in (">20", long[0], "1"):
        page.get_by_label(label, exact=True).check()
    assert page.inner_text(".value") == "50.0%"


def test_the_field_its_warning_and_the_risk_are_in_view_together(show):
    model, columns = long_form()
    page = show(model)
    for screen in (PHONE, KEYBOARD_UP, SHORT, DESKTOP):
        page.set_viewport_size(screen)
        enter(page, model, columns, [0])
        for name, scrolled in (("dose", -20), ("psa", 20), ("nodes", 20), ("bmi", -20)):
            field = page.locator(f".field[data-label={name}]")
            field.locator("input").select_text()
            # Half off the screen, or under the summary, as after a careless swipe.
            field.evaluate("(e, by) => { e.scrollIntoView(by > 0); scrollBy(0, 4 * by) }", scrolled)
            page.keyboard.type(str(round(model.design.by_name[name].range[1] + 1)))
            for part in (
                field.locator("input"),
                field.locator(".message"),
                page.locator("#summary"),
            ):
                assert part.evaluate(UNCOVERED), (screen, name)
            assert re.fullmatch(r"⚠ [\d.<>]+%", page.inner_text("#summary strong"))


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_it_prints_on_one_page_with_the_source_the_date_and_a_line_for_the_name(show, paper):
    model, columns = long_form()
    page = show(model)
    enter(page, model, columns, [0])
    page.click("#compare")
    fill(page, age="110")
    page.evaluate("void (Date = class extends Date { constructor() { super(2031, 2, 4); } })")
    command = [require_program("pdftotext"), "-layout", "-", "-"]
    text = subprocess.check_output(command, input=page.pdf(format=paper)).decode()
    assert text.count("\f") == 1
    risk = page.locator(".value").last.inner_text()
    for words in (ORIGIN.citation, "4 March 2031", "Patient’s name", risk, "Outside", "38%"):
        assert words in text


@pytest.mark.parametrize(("screen", "scheme"), [(PHONE, "light"), (DESKTOP, "dark")])
def test_axe_finds_nothing_serious(show, screen, scheme):
    model, columns = random_model(3, "survival", ["age", "stage", "I(volume / cores)"], False)
    page = show(replace(model, origin=ORIGIN, risk_groups=GROUPS))
    page.set_viewport_size(screen)
    page.emulate_media(color_scheme=scheme)

    def serious():
        found = Axe().run(page).response["violations"]
        return [
            (v["id"], v["nodes"][0]["target"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ]

    fill(page, age="-3")
    assert serious() == []
    enter(page, model, columns, [0])
    page.click("#compare")
    fill(page, age="110")
    assert serious() == []


def test_it_works_in_firefox(tmp_path):
    file = nk.export(nk.Model(two_lines(risk_groups=GROUPS)), tmp_path / "calculator.html")
    with firefox(tmp_path / "profile") as ask:

        def element(selector):
            (reference,) = ask("FindElement", using="css selector", value=selector).values()
            return reference

        ask("Navigate", url=file.as_uri())
        ask("ElementSendKeys", id=element("#p0"), text="60")
        ask("ElementSendKeys", id=element("#p1"), text="12,5")
        assert ask("GetElementText", id=element(".value")) == "26.9%"
        assert ask("GetElementText", id=element("[aria-current=true] strong")) == "Low"
        ask("ElementSendKeys", id=element("#p0"), text="0")
        assert ask("GetElementText", id=element("#summary")) == "Correct Age to see the result."
