"""The `report` option: the page's data, and the page in a browser."""

import base64
import html
import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from program import HANG, PROGRAM
from samples import SMALL, views_of

HOSTILE = "</script><img src=x onerror='document.title=1'><!-- $(touch x) \"é"
DATA = re.compile(r'(?<=<script type="application/json" id="run">).*?(?=</script>)')

# Moves the window as a user would, and leaves what it saw in the document.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const greys = () => all("canvas").map((canvas) => [...canvas.getContext("2d")
  .getImageData(0, 0, canvas.width, canvas.height).data].filter((_, i) => i % 4 === 0));
for (const [id, value] of [["black", 0.019], ["white", 0.021]]) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event("input"));
}
const width = (selector) => all(selector)[0].getBoundingClientRect().width;
document.body.dataset.seen = JSON.stringify({
  greys: greys(), title: document.title, text: document.body.innerText, images: all("img").length,
  iterations: all("#curves .curve").map((curve) => curve.points.length),
  curve: all(".curve")[0].points.length, histogram: all(".area")[0].getBBox().height,
  bar: [all(".bar")[0].textContent, width(".bar") / width("canvas")],
});
</script>"""


def data_of(voxcone):
    return json.loads(DATA.search((voxcone.folder / "run.html").read_text())[0])


def values_of(plane):
    codes = np.frombuffer(base64.b64decode(plane["codes"]), "<u2").reshape(plane["size"][::-1])
    return np.interp(codes, (0, 65534), plane["range"])


def test_the_page_holds_the_run(voxcone, scan):
    volume = voxcone.volume(scan, report="run.html", slices="3:18")
    assert np.array_equal(volume.data, voxcone.volume(scan, slices="3:18").data)
    run, voxels = data_of(voxcone), volume.data
    planes = run["sections"]["planes"]
    assert [plane["label"] for plane in planes] == ["z = 10", "y = 16", "x = 16"]
    for plane, wanted in zip(planes, (voxels[7], voxels[:, 16], voxels[:, :, 16]), strict=True):
        assert abs(values_of(plane) - wanted).max() < 1e-5 * np.ptp(wanted)

    views = views_of(SMALL)
    assert abs(values_of(run["projection"]["planes"][0]) - views[0, ::-1]).max() < 1e-4
    sinogram = run["sinogram"]["planes"][0]
    row = int(re.match(r"row (\d+)", sinogram["label"])[1])
    assert abs(values_of(sinogram) - views[:, row]).max() < 1e-4

    shares = run["histogram"]["shares"]
    counted, _ = np.histogram(voxels[voxels != 0], len(shares), run["histogram"]["range"])
    assert abs(np.cumsum(shares) - np.cumsum(counted) / counted.sum()).max() < 0.01
    origins = {value["name"]: value["origin"] for value in run["values"]}
    assert origins["slices"] == "given" and "scan.ini line" in origins["sod"]
    assert {"backproject", "write"} <= {time["stage"] for time in run["times"]}


@pytest.mark.parametrize("name", [HOSTILE, "-caf\udce9\n'\\"])
def test_the_command_repeats_the_run(voxcone, scan, name):
    (voxcone.folder / name).parent.mkdir(exist_ok=True)
    scan.parent.rename(voxcone.folder / name)
    options = {"white_level": "auto", "output_type": "uint16", "tilt": -0.5, "strict": "no"}
    command = [PROGRAM, "reconstruct", "-o", "a b.npy", "--report", "run.html", "--backend", "cpu"]
    command += [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    subprocess.run([*command, "--", name], cwd=voxcone.folder, capture_output=True, check=True)
    before = voxcone.files()
    (voxcone.folder / "a b.npy").unlink()

    line = data_of(voxcone)["command"]
    assert "auto" not in line and "--white-level" in line and "--output-range" in line
    environment = {**os.environ, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    subprocess.run(
        ["bash", "-c", line], cwd=voxcone.folder, env=environment, capture_output=True, check=True
    )
    assert voxcone.files() == before


def test_a_part_shows_a_slice_near_its_inner_end(voxcone, scan):
    """So does a live helix, whose first slices show nothing."""
    options = {"feed": 24, "size": (16, 16, 64), "part": "1/4", "report": "run.html"}
    voxcone.reconstruct(scan, **options).succeeded()
    assert 10 <= int(data_of(voxcone)["sections"]["planes"][0]["label"].split()[-1]) < 16


def test_the_path_is_checked_before_the_run(voxcone, scan):
    voxcone.refuses(scan, ".html", report="run.txt")
    voxcone.refuses(scan, "missing", report="missing/run.html", codes=(1, 2))
    voxcone.refuses(scan, "is the volume", report="out.npy")
    voxcone.refuses(scan, "is the volume", report="./v.html", output="v.html/")
    (voxcone.folder / "run.html").write_text("[scan]\n")
    voxcone.refuses(scan, "--force", report="run.html")
    voxcone.refuses(scan, "is the input", report="run.html", config="run.html", force=True)
    voxcone.reconstruct(scan, report="run.html", force=True).succeeded()
    assert data_of(voxcone)["output"] == "out.npy"


def test_in_a_browser(voxcone, scan):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    (voxcone.folder / HOSTILE).parent.mkdir()
    scan.parent.rename(voxcone.folder / HOSTILE)
    volume = voxcone.volume(HOSTILE, report="run.html", pixel_size="3,3", method="mbir")
    page = (voxcone.folder / "run.html").read_text()
    assert not re.search(r"https?:|\bhref=|url\(", page)

    # A known curve, in place of any that was measured.
    curve = [
        {"name": f"calibration-{name}", "numbers": numbers}
        for name, numbers in (("centers", [14, 15, 16, 17]), ("costs", [3, 1, 1, 3]))
    ]
    curve.append({"name": "tilt-confidence", "numbers": [0]})
    page = page.replace('}],"warnings":', f'}},{json.dumps(curve)[1:]},"warnings":')
    (voxcone.folder / "probed.html").write_text(page + PROBE)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    apart = ["--no-sandbox", "--disable-gpu", f"--user-data-dir={voxcone.folder / 'profile'}"]
    buses = {f"DBUS_{bus}_BUS_ADDRESS": "disabled:" for bus in ("SESSION", "SYSTEM")}
    address = (voxcone.folder / "probed.html").as_uri()
    done = subprocess.run(
        ["chromium", "--headless", *offline, *apart, "--dump-dom", address],
        env={"PATH": os.environ["PATH"], "HOME": str(voxcone.folder), **buses},
        capture_output=True,
        text=True,
        timeout=HANG,
        check=True,
    )
    seen = json.loads(html.unescape(re.search(r'data-seen="([^"]*)"', done.stdout)[1]))

    assert seen["images"] == 0 and seen["title"].startswith(HOSTILE)
    for words in (
        HOSTILE,
        volume.warnings["ambiguous-comma"],
        "backproject",
        "which has converged",
        "voxcone reconstruct",
    ):
        assert words in seen["text"]
    assert "with confidence" not in seen["text"]  # the tilt was stated
    voxels = volume.data
    sections = voxels[10], voxels[:, 16], voxels[:, :, 16]
    for greys, section in zip(seen["greys"][:3], sections, strict=True):
        wanted = np.clip(255 * (section[::-1].ravel() - 0.019) / 0.002, 0, 255)
        assert abs(greys - wanted).max() < 1
    assert [np.ptp(greys) for greys in seen["greys"]] == [255] * 5
    assert seen["bar"] == ["10 mm", pytest.approx(10 / 48, rel=0.01)]
    assert seen["iterations"] == [len(volume.report[name]) for name in ("residuals", "changes")]
    assert seen["curve"] == 4 and seen["histogram"] > 100


def test_the_command_repeats_the_corrections(voxcone, scan):
    options = {"outliers": "yes", "drift": "air", "rings": "sort", "beam_hardening": "auto"}
    volume = voxcone.volume(scan, report="run.html", smooth=0.6, bin=2, **options)
    run = data_of(voxcone)
    middle = volume.data[len(volume.data) // 2]
    assert abs(values_of(run["sections"]["planes"][0]) - middle).max() < 1e-5 * np.ptp(middle)
    assert "auto" not in run["command"]
    assert voxcone.plain(*shlex.split(run["command"])[1:]).returncode == 0
    assert np.array_equal(np.load(voxcone.folder / "out.npy"), volume.data)
