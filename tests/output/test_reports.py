"""Both renderers and the figures, with text that is easily taken for something else."""

import subprocess
from io import BytesIO
from xml.etree import ElementTree

import docx
import matplotlib as mpl
import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import sync_playwright
from programs import require_cjk_font, require_program
from sample_reports import AWKWARD, line_figure, sample_bundle, sample_report

from nomokit.output.document.html import report_html
from nomokit.output.figures import fonts
from nomokit.output.figures.saving import figure_bytes, render_pictures
from nomokit.output.figures.style import house_style, panels
from nomokit.output.folder import write_folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    bundle = sample_bundle(AWKWARD + "\x00\x0bend", figures=("first", "second"))
    return write_folder(bundle, tmp_path_factory.mktemp("results")).parent


SHOWN = AWKWARD + "  end"


def drawn(label):
    with house_style():
        return line_figure(label)


def test_the_page_shows_text_as_text_asks_for_nothing_and_fits_a_phone(folder):
    chromium = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 360, "height": 700}
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := (folder / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [address]
        for selector in ("h1", "nav a", "aside h3", "aside li", "section > p", "pre", "th", "td"):
            assert page.locator(selector).first.text_content() == SHOWN
        labels = page.locator("figcaption > b").all_text_contents()
        assert labels == ["Table 1.", "Table 2.", "Figure 1.", "Figure 2."]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [1, 1]
        assert page.evaluate("[...document.links].every(a => document.querySelector(a.hash))")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_word_has_real_headings_tables_captions_and_pictures(folder):
    document = docx.Document(folder / "report.docx")
    styled = [(each.style.name, each.text) for each in document.paragraphs]
    assert {("Title", SHOWN), ("Heading 1", "2  Methods"), ("List Bullet", SHOWN)} <= set(styled)
    texts = [text for style, text in styled if style == "Caption"]
    assert texts == [f"{kind} {n}. {SHOWN}" for kind in ("Table", "Figure") for n in (1, 2)]
    rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert rows == [[SHOWN, "AUC"], ["Women", "Women"], [SHOWN, "0.750"], ["Stage", "0.700"]]
    assert [shape.width.inches for shape in document.inline_shapes] == [3.5, 3.5]


def test_libreoffice_opens_the_word_file(folder, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [require_program("soffice"), profile, "--headless", "--convert-to", "txt:Text"]
    subprocess.run([*command, folder / "report.docx"], cwd=tmp_path, check=True, timeout=120)
    assert "Figure 2. <b>&amp;</b>" in (tmp_path / "report.txt").read_text(errors="replace")


def test_a_figure_file_is_well_formed_whatever_its_labels(folder):
    root = ElementTree.parse(folder / "figures" / "first.svg").getroot()
    assert not [each for each in root.iter() if each.tag.endswith("}b")]


@pytest.mark.parametrize("format", ["svg", "pdf", "png", "tiff"])
def test_the_same_figure_is_the_same_file_whatever_the_users_settings(format):
    plain = figure_bytes(drawn("$5 to $10"), format)
    with mpl.rc_context({"savefig.bbox": "tight", "axes.grid": True, "text.usetex": True}):
        assert figure_bytes(drawn("$5 to $10"), format) == plain
        assert mpl.rcParams["axes.grid"]
    if format in ("png", "tiff"):
        assert PIL.Image.open(BytesIO(plain)).size == (1050, 900)


def test_words_picture_matches_the_figure():
    (image,) = render_pictures(sample_report().pictures).values()
    direct = figure_bytes(drawn("Age"), "png", dpi=220)
    ours, theirs = (np.array(PIL.Image.open(BytesIO(x)).convert("L")) for x in (image.png, direct))
    assert ours.shape == theirs.shape
    assert np.abs(ours.astype(int) - theirs).mean() < 0.5


@pytest.mark.parametrize("format", ["svg", "pdf", "png"])
def test_labels_keep_their_fonts_when_the_user_saves_the_figure(format, caplog):
    require_cjk_font()
    with house_style():
        figure, (axes,) = panels()
        axes.bar(["年龄", r"$\5 to $10", "Возраст"], [1, 2, 3])
    figure.savefig(BytesIO(), format=format, bbox_inches="tight")
    assert b"LastResort" not in figure_bytes(figure, "svg")
    assert caplog.messages == []


def test_a_missing_font_is_named_once_in_the_log_and_beside_the_figure(monkeypatch, caplog):
    monkeypatch.setattr(fonts, "FALLBACKS", ())
    fonts.font_families.cache_clear()
    try:
        report = sample_report("年龄 Возраст", figures=("first", "second"))
        page = report_html(report, render_pictures(report.pictures, png=False))
    finally:
        fonts.font_families.cache_clear()
    (message,) = caplog.messages
    assert "'年' and '龄', so they are drawn as boxes. Install Noto Sans CJK" in message
    assert "Install Noto Sans CJK" in page


def test_panels_lie_apart_and_in_reading_order():
    figure, grid = panels(5, columns=3, height=2)
    boxes = [axes.get_position() for axes in grid]
    assert tuple(figure.get_size_inches()) == (7.2, 4)
    assert boxes == sorted(boxes, key=lambda box: (-box.y0, box.x0))
    assert not any(box.count_overlaps(boxes[:at]) for at, box in enumerate(boxes))
