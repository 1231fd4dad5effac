import pytest
from databases import DATABASES
from programs import require_program

from nomokit.output.calculator.page import calculator_html


@pytest.fixture(scope="session", params=DATABASES)
def database(request):
    with DATABASES[request.param]() as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_context(offline=True)
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a model's calculator. Any request, script error or breach of policy fails the test."""
    page, faults = browser.new_page(), []
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))

    def opened(model):
        file = tmp_path / "calculator.html"
        file.write_text(calculator_html(model), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert faults == []
