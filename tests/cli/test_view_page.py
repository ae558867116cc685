"""The page of `voxcone view` in Chromium, used with the mouse and the keyboard.

With VOXCONE_SCREENSHOTS set to a folder, the tests leave pictures there.
"""

import io
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pytest
from PIL import Image

from phantoms import MU
from program import HANG, Program
from projector import Array, turn
from samples import BASE, WHITE, counts, describe, views_of, write_series
from viewer import viewing

webdriver = pytest.importorskip("selenium.webdriver")
from selenium.webdriver.chrome.service import Service  # noqa: E402
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin  # noqa: E402
from selenium.webdriver.support.expected_conditions import alert_is_present  # noqa: E402
from selenium.webdriver.support.ui import Select, WebDriverWait  # noqa: E402

Keys = webdriver.Keys
GEOMETRY = replace(BASE, angles=turn(120))


class Page:
    def __init__(self, browser: Any, address: str) -> None:
        self.browser = browser
        browser.get(address)
        self.settle()

    def __getitem__(self, selector: str) -> Any:
        return self.browser.find_element("css selector", selector)

    def until(self, condition: Any) -> None:
        WebDriverWait(self.browser, HANG, 0.02).until(lambda _: condition())

    def settle(self) -> None:
        self.until(lambda: self["body"].get_attribute("aria-busy") == "false")

    def click(self, selector: str) -> None:
        self[selector].click()
        self.settle()

    def type(self, selector: str, *keys: str) -> None:
        self[selector].send_keys(*keys)
        self.settle()

    def retype(self, selector: str, text: str) -> None:
        self.type(selector, Keys.CONTROL + "a" + Keys.NULL, text, Keys.ENTER)

    def mouse(self, selector: str, at: tuple[int, int]) -> Any:
        """Pixels count from the element's middle."""
        return webdriver.ActionChains(self.browser, 0).move_to_element_with_offset(
            self[selector], *at
        )

    def drag(self, selector: str, start: tuple[int, int], by: tuple[int, int]) -> None:
        self.mouse(selector, start).click_and_hold().move_by_offset(*by).release().perform()
        self.settle()

    def grey(self, selector: str) -> Array:
        picture = Image.open(io.BytesIO(self[selector].screenshot_as_png))
        return np.asarray(picture.convert("L"), float)

    def keep(self, name: str) -> None:
        if folder := os.environ.get("VOXCONE_SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{name}.png")


@pytest.fixture
def browser() -> Iterator[Any]:
    if not shutil.which("chromedriver"):
        pytest.skip("chromium-driver is not installed")
    options = webdriver.ChromeOptions()
    offline = ["--disable-background-networking", "--no-proxy-server"]
    offline += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in "--headless", "--no-sandbox", "--disable-gpu", "--window-size=1300,950", *offline:
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as opened:
        yield opened
        faults = [each for each in opened.get_log("browser") if each["source"] != "network"]
        assert not faults


Z = "#pane-z canvas"


def look_around(page: Page) -> None:
    side = min(page[Z].size.values())  # pixels across the 48 mm of the box
    page.mouse(Z, (0, 0)).perform()
    assert float(page["#value"].text.split()[-2]) == pytest.approx(MU, rel=0.03)

    page.mouse(Z, (round(8.1 / 48 * side), round(-3.2 / 48 * side))).click().perform()
    page.settle()
    assert (page["#pane-x b"].text, page["#pane-y b"].text) == ("x = 64", "y = 54")
    page.type(Z, Keys.SHIFT + Keys.PAGE_UP + Keys.NULL, Keys.LEFT)
    assert (page["#pane-x b"].text, page["#pane-z b"].text) == ("x = 63", "z = 42")
    page.type(Z, Keys.RIGHT)
    assert float(page["#value"].text.split()[-2]) == pytest.approx(MU + 0.04, rel=0.05)
    for key, value in (Keys.PAGE_DOWN, MU), (Keys.PAGE_UP, MU + 0.04):
        page.type(Z, Keys.SHIFT + key + Keys.NULL)
        assert float(page["#value"].text.split()[-2]) == pytest.approx(value, rel=0.05)

    page.click("[value=ruler]")
    page.drag(Z, (-side // 4, 0), (side // 2, 0))
    assert float(page["#length"].text.removesuffix(" mm")) == pytest.approx(24, abs=0.2)
    assert page.grey("#profile").max() > 150

    webdriver.ActionChains(page.browser).scroll_from_origin(
        ScrollOrigin.from_element(page[Z]), 0, -120
    ).perform()
    page.drag(Z, (-side // 4, 0), (side // 2, 0))
    assert float(page["#length"].text.removesuffix(" mm")) < 20
    page.click("#fit")
    page.click("[value=pan]")
    still = page.grey(Z)
    page.drag(Z, (0, 0), (40, 0))
    assert np.abs(page.grey(Z)[50:-50, 140:-10] - still[50:-50, 100:-50]).max() < 3
    page.click("#fit")

    white = float(page["#white"].get_attribute("value"))
    page.drag("#histogram", (page["#histogram"].size["width"] // 2 - 3, 0), (-1, 0))
    assert float(page["#white"].get_attribute("value")) > white
    assert page.grey(Z).mean() < still.mean()


def turn_knobs(page: Page) -> None:
    assert "air-mismatch" in page["#warnings"].text
    page.keep("warning")
    page.browser.find_element("xpath", "//button[.='Use drift air']").click()
    page.settle()
    assert not page["#findings"].is_displayed()

    page.click("#keep")
    sharp = page.grey(Z)
    page.drag("#slider-center", (0, 0), (30, 0))
    assert float(page["#option-center"].get_attribute("value")) > GEOMETRY.center + 2
    changes = np.abs(page.grey(Z) - sharp).mean(axis=0)
    assert changes[: len(changes) // 2].max() == 0 < changes[len(changes) // 2 :].mean() - 1
    page.keep("compared")
    page.click("#forget")

    page.retype("#option-center", "<b>")
    assert "<b>" in page["#error"].text
    assert not page["#command"].text
    page.retype("#option-center", "47.6")
    assert not page["#error"].text
    Select(page["#option-filter"]).select_by_value("hann")

    page.click("[value=views]")
    page.type("#pane-image input", Keys.RIGHT, Keys.RIGHT)
    page.mouse("#pane-image canvas", (0, 0)).perform()
    assert page["#pane-image b"].text == "View 2"
    assert float(page["#value"].text.split()[-1]) == pytest.approx(
        WHITE * np.exp(-36 * MU), rel=0.02
    )
    page.type("#pane-image input", Keys.END)
    assert page["#pane-image b"].text == "View 119"  # though one is skipped
    page.click("[value=sinograms]")
    page.click("#corrected")
    page.mouse("#pane-image canvas", (0, 0)).perform()
    assert 35 * MU < float(page["#value"].text.split()[-1]) < 41 * MU
    assert "mm" not in page["#length"].text  # the ruler lies in a section
    page.keep("sinogram")
    page.click("[value=sections]")


def crop_and_run(page: Page, voxcone: Program) -> None:
    side = min(page[Z].size.values())
    page.click("[value=region]")
    page.drag(Z, (-side // 4 + 2, side // 8 - 2), (side // 2 - 4, -side // 4 + 4))
    page.type("#pane-x canvas", Keys.ENTER, *[Keys.DOWN] * 7, *[Keys.LEFT] * 19, Keys.ENTER)
    assert page["#size"].text == "Output: 48 × 20 × 8 voxels, 30 KiB"  # noqa: RUF001
    page.retype("#output", "page.npy")
    shown = [page[each].text for each in ("#command", "#pane-z b")]
    page.browser.refresh()
    page.settle()
    assert [page[each].text for each in ("#command", "#pane-z b")] == shown
    page.click("#start")
    page.until(lambda: page["#outcome"].text == "Wrote page.npy, with the warnings bad-views")
    page.keep("cropped")
    page.retype("#output", "shell.npy")
    assert voxcone.plain(*shlex.split(page["#command"].text)[1:]).returncode == 0
    assert re.search("--center 47.6 .*--drift air .*--filter hann", page["#command"].text)
    volume = np.load(voxcone.folder / "page.npy")
    assert volume.shape == (8, 20, 48)
    assert np.array_equal(volume, np.load(voxcone.folder / "shell.npy"))

    (voxcone.folder / "settings.ini").write_text("mine")
    for agreed in False, True:
        assert (voxcone.folder / "settings.ini").read_text() == "mine"
        page["#save"].click()
        page.until(lambda: alert_is_present()(page.browser))
        (page.browser.switch_to.alert.accept if agreed else page.browser.switch_to.alert.dismiss)()
        said = "Wrote settings.ini" if agreed else "settings.ini exists"
        page.until(lambda said=said: page["#outcome"].text == said)
    assert np.array_equal(voxcone.volume("settings.ini").data, volume)

    page.browser.find_element("xpath", "//summary[.='Volume']").click()
    for voxel, size in ("0.25", "96 × 40 × 16"), ("1", "24 × 10 × 4"), ("0.5", "48 × 20 × 8"):  # noqa: RUF001
        page.retype("#option-voxel-size", voxel)
        assert size in page["#size"].text

    page.browser.find_element("xpath", "//button[.='Use skip-views 7']").click()
    page.settle()
    assert page["#option-skip-views"].get_attribute("value") == "50,7"
    assert not page["#findings"].is_displayed()


def test_a_scan_is_explored_tuned_and_reconstructed(voxcone: Program, browser: Any) -> None:
    folder = voxcone.folder / "<img src=x>"
    views = counts(views_of(GEOMETRY))
    views[7] = 0
    write_series(folder, views)
    options = {**GEOMETRY.options(), "white_level": 1.14 * WHITE, "skip_views": 50}
    describe(folder / "scan.ini", "view_*.tif", **options)
    with viewing(voxcone.folder, folder.name, drift="air") as viewer:
        page = Page(browser, viewer.address)
        assert page["#input"].text == folder.name
        look_around(page)
        Select(page["#option-drift"]).select_by_value("")
        page.settle()
        turn_knobs(page)
        crop_and_run(page, voxcone)

    wide = np.zeros((3, 2100, 2500), np.uint8)
    wide[:, ::2] = 200
    np.save(voxcone.folder / "wide.npy", wide)
    with viewing(voxcone.folder, "wide.npy") as viewer:
        page = Page(browser, viewer.address)
        assert not page["aside"].is_displayed()
        assert page["#pane-z .note"].text in ("1 : 2", "1 : 4")
        page.type(Z, "+" * 12)
        assert not page["#pane-z .note"].text
        readings = set()
        for _ in range(2):
            page.type(Z, Keys.UP)
            readings.add(page["#value"].text.split()[-1])
        assert readings == {"0", "200"}
        page.keep("volume")
