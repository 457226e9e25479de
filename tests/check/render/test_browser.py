"""The page in chromium."""

import shutil

import pytest

from cfm_check.render import files
from tests.check.render.reports import hostile, verification

pytestmark = pytest.mark.browser

BRIGHTNESS = """([selector, property]) => {
    const [r, g, b] = getComputedStyle(document.querySelector(selector))[property].match(/[\\d.]+/g);
    return (+r + +g + +b) / 765;
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("report", [verification, hostile])
@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_the_page_stands_alone_and_fits(browser, tmp_path, report, width, scheme):
    files.write(report(), tmp_path)
    address = (tmp_path / "verification.html").as_uri()
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, offline=True)
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(address)

    assert page.locator("h1").bounding_box()["y"] < 100
    assert page.locator("script").count() == 0
    background, text = (page.evaluate(BRIGHTNESS, ["body", name]) for name in ("backgroundColor", "color"))
    assert (text - background if scheme == "dark" else background - text) > 0.7

    maps = page.locator("#marginal_velocity svg")
    subject, textbook = (picture.bounding_box() for picture in maps.all())
    assert subject["y"] == textbook["y"]
    assert subject["width"] == pytest.approx(textbook["width"], abs=1)
    assert subject["width"] > 150
    colours = maps.last.locator("path").evaluate_all("paths => paths.map(p => getComputedStyle(p).fill)")
    assert len(set(colours)) == len(colours) > 3

    for summary in page.locator("summary").all():
        summary.click()
    assert page.locator("#sigma .regions").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert events == [address]
