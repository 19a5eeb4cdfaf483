import shutil

import pytest

from viewing import CASES, MAIL, with_odd_names


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = shutil.copytree(CASES, tmp_path / "my project")
    (folder / "mail.rebut").write_text(MAIL)
    (folder / "odd.rebut").write_text(with_odd_names())
    (folder / "broken.rebut").write_text("machine M {\n  initial state a\n  a -> bb\n}\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def tab(browser):
    """Fails the test if the page logs an error, or asks for anything but its own file."""
    complaints = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("request", lambda request: request.url.endswith("/page.html") or complaints.append(request))
        yield page
    assert complaints == []
