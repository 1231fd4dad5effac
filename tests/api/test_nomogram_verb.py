from xml.etree import ElementTree

import pytest
from awkward_models import two_lines
from PIL import Image
from random_models import random_model

import nomokit as nk
from nomokit.cli.app import run


def texts_of(figure):
    return [text.get_text() for text in figure.axes[0].texts]


@pytest.mark.parametrize(
    ("name", "options", "dpi"), [("n.png", {}, 300), ("n.TIF", {"dpi": 600}, 600)]
)
def test_pictures_have_the_resolution_asked_for(tmp_path, name, options, dpi):
    nk.nomogram(two_lines(), tmp_path / name, width="single", **options)
    with Image.open(tmp_path / name) as picture:
        assert picture.info["dpi"][0] == pytest.approx(dpi, abs=0.01)
        assert picture.width == pytest.approx(89 / 25.4 * dpi, abs=1)


def test_the_command_draws_a_published_model(tmp_path):
    patient = "symptoms=incidental,histology=conventional,size=5,stage=P1"
    options = [
        "--patient",
        patient,
        "--risk-groups",
        "0.1,0.3",
        "--survival-axes",
        "--width",
        "120",
    ]
    assert run(["nomogram", "kattan-2001", "--out", str(tmp_path / "n.svg"), *options]) == 0
    assert ElementTree.parse(tmp_path / "n.svg").getroot().tag.endswith("svg")
    assert run(["nomogram", "kattan-2001", "--out", str(tmp_path / "n.pdf")]) == 0
    assert (tmp_path / "n.pdf").read_bytes().startswith(b"%PDF")
    # The calculator from which this model was taken gives him 0.9105.
    assert "91.0%" in texts_of(nk.nomogram("kattan-2001", patient=patient, survival_axes=True))


def test_a_typed_model_does_not_call_its_example_typical():
    assert "● Worked patient. Age (years): 60; PSA: 25." in texts_of(
        nk.nomogram(two_lines(), patient="typical")
    )


def test_labels_come_from_a_file_or_a_mapping(tmp_path):
    model, _ = random_model(1, terms=["age", "I(volume / cores)"], lookup=False)
    file = tmp_path / "labels.csv"
    rows = "name,label,unit\nAGE,Возраст,лет\nvolume,Объём,\ndied,death,\nunused,Other,\n"
    file.write_text(rows, encoding="utf-8")
    expected = {"Возраст (лет)", "Объём / cores", "Risk of death (%)"}
    assert expected <= set(texts_of(nk.nomogram(model, labels=file)))
    labels = {"age": "Age at biopsy (years)", "outcome": "death"}
    assert "Age at biopsy (years)" in texts_of(nk.nomogram(two_lines(), labels=labels))
    with pytest.raises(nk.OptionError, match=r"'agee', which the model lacks\. Did you mean 'age'"):
        nk.nomogram(model, labels={"agee": "Age", "volume": "Volume"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "n.jpg"], "End it in .svg, .pdf, .png or .tiff"),
        (["--out", "n.svg", "--dpi", "600"], "--dpi applies only"),
        (["--out", "n.svg", "--patient", "size=5"], "gives no value for 'symptoms'"),
        (["--out", "n.svg", "--risk-groups", "10,30"], "between 0 and 1"),
    ],
)
def test_mistakes_stop_with_one_message_and_no_file(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    assert run(["nomogram", "kattan-2001", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_misspelt_option_stops():
    with pytest.raises(nk.OptionError, match="Did you mean 'greyscale'"):
        nk.nomogram(two_lines(), grayscale=True)
