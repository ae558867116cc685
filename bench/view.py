"""Times the page of `voxcone view` in Chromium: from a move of the centre's slider until a slice at
full resolution has been painted. It needs Debian's chromium-driver and python3-selenium.
"""

import argparse
import json
import signal
import statistics
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import numpy as np
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import WebDriverWait

from scans import JOBS
from workload import Workload

# The second frame after the answer begins when the first has been painted.
MOVE = """
const [value, bytes, done] = arguments, slider = document.getElementById("slider-center");
const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
new PerformanceObserver(async (list, observer) => {
  if (!list.getEntries().some(entry => entry.decodedBodySize === bytes)) return;
  observer.disconnect();
  await frame();
  await frame();
  done((performance.now() - start) / 1000);
}).observe({type: "resource"});
slider.value = value;
slider.dispatchEvent(new Event("input"));
"""
LEAF = """
const slider = document.querySelector("#pane-z input");
slider.value = arguments[0];
slider.dispatchEvent(new Event("input"));
"""


def check(address: str, work: Workload, settings: dict[str, str]) -> None:
    side = work.scan.voxels
    volume = np.zeros((side,) * 3, np.float32)
    for index in work.truth.indices:
        cut = {"normal": 2, "index": index, "first": [0, 0], "count": [side, side], "step": 1}
        request = json.dumps({"settings": settings, **cut}).encode()
        with urllib.request.urlopen(address + "section", request) as answer:
            volume[index] = np.frombuffer(answer.read(), np.float32).reshape(side, side)
    print(f"The sections are {work.truth.check(volume):.1%} from the phantom")


def time_page(address: str, work: Workload) -> None:
    options, side = webdriver.ChromeOptions(), work.scan.voxels
    for flag in "--headless", "--no-sandbox", "--disable-gpu", "--window-size=1400,1000":
        options.add_argument(flag)
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:

        def settle() -> None:
            is_idle = "return document.body.ariaBusy === 'false'"
            WebDriverWait(browser, 600).until(lambda _: browser.execute_script(is_idle))

        browser.get(address)
        for turn, (name, index) in enumerate([("middle", side // 2), ("upper", side * 7 // 8)]):
            settle()
            browser.execute_script(LEAF, index)
            times = []
            for move in range(1, 6):
                settle()
                center = work.scan.center + (move + 5 * turn) / 20
                times.append(browser.execute_async_script(MOVE, center, 4 * side * side))
            print(f"The {name} slice: {statistics.median(times):.3f} s, at most {max(times):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="voxcone")
    parser.add_argument("--job", choices=JOBS, default="A")
    parser.add_argument("--backend", default="cpu")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Workload(JOBS[given.job], Path(folder, "work"))
        settings = {"backend": given.backend, "size": str(work.scan.voxels)}
        command = [given.program, "view", work.tiffs, "--no-open"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().strip()
                check(address, work, settings)
                time_page(address, work)
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
