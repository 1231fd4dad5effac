"""Flags, keywords and the study file are three ways to write one study."""

import random
import shutil
from pathlib import Path
from typing import get_type_hints

import pandas as pd
import pytest
import tomlkit
from from_r import PATIENTS

import nomokit as nk
from nomokit.api import keywords
from nomokit.cli.app import run
from nomokit.spec.drawing import NomogramFileOptions
from nomokit.spec.flags import flag_words
from nomokit.spec.reading import InspectOptions, PredictOptions
from nomokit.spec.sizing import SampleSizeOptions
from nomokit.spec.study import ARGUMENTS, keys_of

FROZEN = Path(__file__).with_name("version1.toml")
FORMULA = "Surv(years, died) ~ rcs(age, 3) + stage + marker"
PREPARED = {"derive": "years = months / 12", "where": "age >= 45", "imputations": 3}
STUDIES = {
    "develop": (
        ["own.csv", FORMULA],
        PREPARED | {"horizons": [1, 3], "bootstrap": 5, "holdout": "a > 0.5", "seed": 4},
    ),
    "validate": (["model.json", "other.csv"], PREPARED | {"thresholds": [0.3], "p_values": True}),
    "update": (["model.json", "other.csv"], PREPARED | {"method": "slope", "bootstrap": 5}),
    "pool": (["renal.csv"], {"event_rate": 0.18}),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PATIENTS[:250].to_csv("own.csv", index=False)
    PATIENTS[250:].to_csv("other.csv", index=False)
    nk.example("renal").to_csv("renal.csv", index=False)
    nk.fit("own.csv", FORMULA, horizons=[1, 3], **PREPARED).save("model.json")


def assert_same_tables(first, second):
    assert first.tables.keys() == second.tables.keys()
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True)


@pytest.mark.parametrize("task", STUDIES)
def test_flags_keywords_and_the_replayed_file_agree(task):
    arguments, options = STUDIES[task]
    flags = [word for key, value in options.items() for word in flag_words(key, value)]
    assert run([task, *arguments, *flags, "--out", "flags"]) == 0
    getattr(nk, task)(*arguments, **options).save("keywords")
    assert run(["run", "flags/study.toml", "--out", "replayed"]) == 0
    written = [
        {path.name: path.read_bytes() for path in [*each.glob("tables/*"), each / "study.toml"]}
        for each in map(Path, ("flags", "keywords", "replayed"))
    ]
    assert len(written[0]) > 2
    assert written[0] == written[1] == written[2]


def test_a_study_moves_with_its_data_and_notices_a_change():
    Path("project").mkdir()
    shutil.copy("own.csv", "project")
    first = nk.develop("project/own.csv", "y ~ age", bootstrap=0)
    first.save("project/results")
    Path("project").rename("moved")
    again = nk.run("moved/results")
    assert_same_tables(first, again)
    assert "input-changed" not in {finding.code for finding in again.findings}
    PATIENTS[:240].to_csv("moved/own.csv", index=False)
    (changed,) = (f for f in nk.run("moved/results").findings if f.code == "input-changed")
    assert changed.serious
    assert "own.csv" in changed.message


def test_a_study_on_things_in_memory_saves_the_model_and_no_patient():
    first = nk.validate(nk.fit("own.csv", "y ~ age"), PATIENTS[250:])
    first.save("results")
    with pytest.raises(nk.OptionError) as raised:
        nk.run("results")
    assert raised.value.problem.code == "table-in-memory"
    assert_same_tables(first, nk.run("results", data=PATIENTS[250:]))


def test_a_version_1_file_opens_whole():
    """The file holds every kind of key. Its format is promised, so it is never edited."""
    shutil.copy(FROZEN, "study.toml")
    PATIENTS[250:].rename(columns={"months": "t"}).to_csv("other.csv", index=False)
    study = nk.run("study.toml")
    assert list(study.performance.cohort.unique()) == ["apparent", "corrected", "holdout", "North"]
    assert study.model.horizons == (1, 3)
    assert "sex=woman" in set(study.model.coefficients.term)
    assert "Under 45" in set(study.tables["flow"].reason)
    study.save("results")
    assert_same_tables(study, nk.run("results"))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("version = 2", "study-version"),
        ('task = "paint"', "bad-value"),
        ('task = "develop"\ndata = "own.csv"', "missing-option"),
        ('task = "develop"\nboostrap = 5', "unknown-option"),
        ("task = “develop”", "unreadable-study"),
        ('data = "C:\\Users\\me.csv"', "unreadable-study"),
        ("a = " + "[" * 5000, "unreadable-study"),
        ("#" * 2_000_000, "past-limit"),
    ],
    ids=range(8),
)
def test_a_faulty_file_gets_one_error(text, code):
    Path("study.toml").write_text(text, encoding="utf-8")
    with pytest.raises(nk.NomokitError) as raised:
        nk.run("study.toml")
    assert raised.value.problem.code == code


ODD = [
    *(0, -1, 1, 2, 0.5, 1e308, float("nan"), float("inf"), 10**18, True, False),
    *(
        "",
        " ",
        "age",
        "y",
        "own.csv",
        "model.json",
        ".",
        "\0",
        "a,b",
        "auto",
        "age > 60",
        "5 years",
    ),
    *("column:a", "x = 1", "x" * 300, tomlkit.date("2020-01-01")),
    *([], [[]], [1, "a"], [["a"]], ["own.csv"], [0.2, 0.1], {}, {"a": 1}, {"age": []}, {"age": {}}),
    *({"data": 1}, {"data": "other.csv", "event": {}}, {"data": "other.csv", "name": []}, [{}]),
    *([{"keep": 1}], [{"column": "age", "value": []}], [{"column": "y", "recode": {"0": {}}}]),
]


@pytest.mark.parametrize("task", STUDIES)
def test_fuzzed_files_raise_only_our_own_errors(task):
    rng, outcomes = random.Random(task), set()
    sound = {"task": task} | dict(zip(ARGUMENTS[task], STUDIES[task][0], strict=True))
    sound |= {key: value for key, value in STUDIES[task][1].items() if key != "bootstrap"}
    sound |= {"bootstrap": 0} if "bootstrap" in keys_of(task) else {}
    # A scheduler's address would be called.
    keys = [*(key for key in keys_of(task) if key != "cluster"), "task", "version", "digests"]
    for _ in range(250):
        text = tomlkit.dumps(sound | {rng.choice(keys): rng.choice(ODD)})
        if rng.random() < 0.2:
            cut = rng.randrange(len(text))
            text = text[:cut] + rng.choice(["", '"', "[", "=", "\n", "."]) + text[cut + 1 :]
        Path("study.toml").write_text(text, encoding="utf-8")
        try:
            nk.run("study.toml")
            outcomes.add("ran")
        except nk.NomokitError as error:
            outcomes.add(error.problem.code)
    assert {"ran", "bad-value", "unreadable-study"} <= outcomes


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        *(
            (getattr(keywords, f"{task.title()}Keywords"), keys_of(task).keys() - set(given))
            for task, given in ARGUMENTS.items()
        ),
        (keywords.InspectKeywords, InspectOptions.model_fields),
        (keywords.PredictKeywords, PredictOptions.model_fields),
        (keywords.NomogramKeywords, NomogramFileOptions.model_fields),
        (keywords.SampleSizeKeywords, SampleSizeOptions.model_fields),
    ],
)
def test_editors_are_offered_every_keyword(typed, keys):
    assert set(get_type_hints(typed)) == set(keys)
