"""The page in headless Chromium."""

import json
from pathlib import Path

import pytest

from viewing import ODD


@pytest.fixture
def opened(rebut, tab, project):
    def open_page(*arguments):
        rebut(*arguments, "--html", "page.html")
        tab.goto((project / "page.html").as_uri())
        return tab

    return open_page


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def moment(page):
    return texts(page, "output")[0], texts(page, ".box.lit text"), texts(page, ".values span")


def test_the_keyboard_steps_through_the_machine(opened):
    page = opened("check", "work_run.rebut")
    assert moment(page) == ("Step 6 of 6", ["charged"], ["attempts = 2", "charges = 2"])
    for key in ("ArrowRight", "ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    assert moment(page) == ("Step 4 of 6", ["queued"], ["attempts = 1", "charges = 1"])
    assert texts(page, ".arrow.lit text") == ["step 4", "redeliver on crash"]
    page.locator(".player").press("Home")
    assert moment(page) == ("At the start", ["idle"], ["attempts = 0", "charges = 0"])


def test_a_lasso_goes_round(opened):
    page = opened("check", "liveness.rebut", "--machine", "Retry")
    page.keyboard.press("ArrowRight")
    assert moment(page)[:2] == ("Step 1 of 2", ["waiting"])


def test_several_machines_get_a_sequence_diagram_that_steps_too(opened):
    page = opened("check", "mail.rebut")
    assert texts(page, ".lane text") == ["Producer", "jobs", "Consumer"]
    page.locator(".band[data-step='2']").dispatch_event("click")
    assert moment(page)[:2] == ("Step 2 of 5", ["sent", "busy"])
    assert texts(page, ".band.current .why") == ["fault jobs.duplication"]


def test_the_missing_edge_is_dashed_and_the_path_is_not(opened):
    page = opened("propose", "chat.rebut", "--patch", "chat_token.patch.json")
    assert texts(page, ".box.witness title") == [
        "POST /realtime/token",
        "handleRealtimeToken",
        "emit realtime_connect",
    ]
    assert texts(page, ".arrow.missing text") == ["missing: forRoom"]
    dashes = "paths => paths.map(path => getComputedStyle(path).strokeDasharray)"
    assert page.locator(".arrow.missing path, .arrow.witness path").evaluate_all(dashes) == [
        "none",
        "none",
        "6px, 4px",
    ]


def test_a_review_begins_with_what_is_weakened(opened, rebut):
    patch = json.loads(Path("work_loosen.patch.json").read_text())
    Path("p.json").write_text(json.dumps(patch | {"justifications": {"WorkRun.ONCE": ODD}}))
    plan = rebut("propose", "work_run.rebut", "--patch", "p.json").report["plan"]["id"]
    for arguments in (["review", plan], ["review"]):
        page = opened(*arguments)
        assert texts(page, "h2")[:3] == ["Weakens WorkRun.ONCE", "The change", "What is established"]
        assert texts(page, "q") == [ODD]
        assert "charges <= 3" in texts(page, ".added")[-1]


def test_names_stay_text(opened):
    page = opened("check", "odd.rebut")
    assert (page.locator("img").count(), page.locator("figure > svg").count()) == (0, 3)
    assert ODD in texts(page, ".lane title")
    assert ODD in texts(page, ".box.witness title")


def test_light_and_dark_follow_the_system(opened):
    page = opened("check", "work_run.rebut")
    for scheme, paper in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 23, 28)")):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper
