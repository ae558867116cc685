"""Times the page of `voxcone view` in Chromium: from a move of the centre's slider until a slice at
full resolution has been painted. It needs Debian's chromium-driver and python3-selenium, but for
`--no-browser`, which times only the server's answer. The browser's own share is all but the time
from its first request until that answer begins.
"""

import argparse
import importlib
import json
import signal
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scans import JOBS, Floats, Scan
from workload import Workload

# The second frame after the answer begins when the first has been painted.
MOVE = """
const [value, bytes, done] = arguments, slider = document.getElementById("slider-center");
const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
let first;
new PerformanceObserver(async (list, observer) => {
  first ??= list.getEntries().find(entry => entry.name.endsWith("/section"));
  const answer = list.getEntries().find(entry => entry.decodedBodySize === bytes);
  if (!answer) return;
  observer.disconnect();
  await frame();
  await frame();
  const whole = performance.now() - start, wait = answer.responseStart - first.requestStart;
  done([whole / 1000, (whole - wait) / 1000]);
}).observe({type: "resource"});
slider.value = value;
slider.dispatchEvent(new Event("input"));
"""
LEAF = """
const slider = document.querySelector("#pane-z input");
slider.value = arguments[0];
slider.dispatchEvent(new Event("input"));
"""


def section(address: str, side: int, settings: dict[str, str], index: int) -> Floats:
    cut = {"normal": 2, "index": index, "first": [0, 0], "count": [side, side], "step": 1}
    request = json.dumps({"settings": settings, **cut}).encode()
    with urllib.request.urlopen(address + "section", request) as answer:
        return np.frombuffer(answer.read(), np.float32).reshape(side, side)


def check(address: str, work: Workload, settings: dict[str, str]) -> None:
    side = work.scan.voxels
    volume = np.zeros((side,) * 3, np.float32)
    for index in work.truth.indices:
        volume[index] = section(address, side, settings, index)
    print(f"The sections are {work.truth.check(volume):.1%} from the phantom")


def moves(scan: Scan) -> Iterator[tuple[str, int, list[float]]]:
    """Each slice's name and index, and the centres to try."""
    for turn, (name, eighths) in enumerate([("middle", 4), ("upper", 7)]):
        centers = [scan.center + (move + 5 * turn) / 20 for move in range(1, 6)]
        yield name, scan.voxels * eighths // 8, centers


def show(name: str, times: Sequence[float]) -> None:
    print(f"{name}: {statistics.median(times):.3f} s, at most {max(times):.3f}")


def time_server(address: str, scan: Scan, settings: dict[str, str]) -> None:
    for name, index, centers in moves(scan):
        section(address, scan.voxels, settings, index)
        times = []
        for center in centers:
            start = time.perf_counter()
            section(address, scan.voxels, settings | {"center": str(center)}, index)
            times.append(time.perf_counter() - start)
        show(f"The {name} slice", times)


def time_page(address: str, scan: Scan) -> None:
    webdriver = importlib.import_module("selenium.webdriver")
    service = importlib.import_module("selenium.webdriver.chrome.service").Service
    wait = importlib.import_module("selenium.webdriver.support.ui").WebDriverWait
    options, side = webdriver.ChromeOptions(), scan.voxels
    for flag in "--headless", "--no-sandbox", "--disable-gpu", "--window-size=1400,1000":
        options.add_argument(flag)
    with webdriver.Chrome(service=service("/usr/bin/chromedriver"), options=options) as browser:

        def settle() -> None:
            is_idle = "return document.body.ariaBusy === 'false'"
            wait(browser, 600).until(lambda _: browser.execute_script(is_idle))

        browser.get(address)
        for name, index, centers in moves(scan):
            settle()
            browser.execute_script(LEAF, index)
            times = []
            for center in centers:
                settle()
                times.append(browser.execute_async_script(MOVE, center, 4 * side * side))
            whole, own = zip(*times, strict=True)
            show(f"The {name} slice", whole)
            show("  the browser's own share", own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="voxcone")
    parser.add_argument("--job", choices=JOBS, default="A")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--no-browser", action="store_true")
    parser.add_argument(
        "--light",
        action="store_true",
        help="take a twelfth of the views, and let the browser go first, as if a GPU did the work",
    )
    given = parser.parse_args()
    scan = JOBS[given.job]
    scan = replace(scan, views=scan.views // 12) if given.light else scan
    with tempfile.TemporaryDirectory() as folder:
        work = Workload(scan, Path(folder, "work"))
        settings = {"backend": given.backend, "size": str(work.scan.voxels)}
        command = ["nice", f"-n{19 * given.light}", given.program, "view", work.tiffs, "--no-open"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().strip()
                check(address, work, settings)
                if given.no_browser:
                    time_server(address, work.scan, settings)
                else:
                    time_page(address, work.scan)
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
