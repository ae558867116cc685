"""Zeiss files give the volume that their views give with the geometry typed in."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import olefile
import pytest
import tifffile

from headers import Streams, floats, integer, write_ole, write_sparse_ole, zeiss_streams
from measure import difference
from motions import project_moved
from phantoms import PHANTOM
from program import Program
from projector import Array, Geometry, turn
from samples import SMALL, WHITE, counts, measured, views_of

BOX = {"size": (28, 28, 12), "voxel_size": 1.5, "mask": "none", "precision": "exact"}
AXIS = {"center": SMALL.center, "tilt": 0}
FLAT = np.random.default_rng(2).uniform(40000, 50000, (SMALL.rows, SMALL.columns)).astype("f4")


def streams_of(geometry: Geometry = SMALL, dtype: str = "uint16") -> Streams:
    return zeiss_streams(counts(views_of(geometry), FLAT, dtype), geometry, flat=FLAT)


def check(voxcone: Program, scan: object, geometry: Geometry = SMALL, **options: object) -> dict:
    found = voxcone.volume(scan, **BOX, **{**AXIS, **options})
    assert (
        difference(found.data, voxcone.volume_of(views_of(geometry), geometry, **BOX).data) < 3e-4
    )
    return found.warnings


def test_a_folder_needs_nothing_typed(voxcone: Program) -> None:
    """The scan has two folders of images inside, and the usual company beside it."""
    geometry = Geometry(angles=turn(120, start=-180), column_shift=2.25)
    shifts = np.random.default_rng(0).uniform(-3, 3, (120, 2))
    views = counts(project_moved(PHANTOM, geometry, shifts))
    streams = zeiss_streams(views, geometry, shifts, np.full(views[0].shape, WHITE, np.uint16))
    streams["AutoRecon/CenterShift"] = floats(-2.25)
    write_ole(voxcone.folder / "é scan/tomo-A.txrm", streams)
    write_ole(voxcone.folder / "é scan/tomo-A_Drift.txrm", streams_of())
    for name in ("snap1.tif", "snap2.tif"):
        tifffile.imwrite(voxcone.folder / "é scan" / name, views[0])
    volume = voxcone.volume("é scan")
    volume.check()
    assert not volume.warnings
    assert volume.report["center"] == pytest.approx(geometry.center, abs=0.1)
    assert volume.report["scanner-center-shift"] == "-2.25"


@pytest.mark.parametrize("geometry", [SMALL, replace(SMALL, parallel=True, pitch=(1.5, 1.5))])
def test_floats_in_any_case_with_longer_lists(voxcone: Program, geometry: Geometry) -> None:
    streams = streams_of(geometry, "float32")
    for name in ("ImageInfo/Angles", "Alignment/X-Shifts", "ImageInfo/StoRADistance"):
        streams[name] += floats([7] * 5)
    write_ole(voxcone.folder / "a.TXRM", {name.lower(): data for name, data in streams.items()})
    check(voxcone, "a.TXRM", geometry)


def test_several_references_are_averaged(voxcone: Program) -> None:
    streams = zeiss_streams(counts(views_of(SMALL), FLAT), SMALL)
    streams["MultiReferenceData/DataType"] = integer(10)
    for i, change in enumerate([-900, 200, 700]):
        streams[f"MultiReferenceData/Image{i + 1}"] = floats(FLAT + change)
    check(voxcone, write_ole(voxcone.folder / "a.txrm", streams))


def test_corrected_views_are_not_divided_again(voxcone: Program) -> None:
    streams = zeiss_streams(counts(views_of(SMALL), 100, "float32"), SMALL, flat=FLAT)
    streams["ImageInfo/OriginalDataRefCorrected"] = integer(1)
    check(voxcone, write_ole(voxcone.folder / "a.txrm", streams))


@pytest.mark.parametrize("own_file", [False, True])
def test_a_series_of_xrm(voxcone: Program, own_file: bool) -> None:
    """A flat in a file of its own beats the references inside, its own too."""
    folder, inside = voxcone.folder / "scan", FLAT[::-1] if own_file else FLAT
    for i, view in enumerate(counts(views_of(SMALL), FLAT)):
        one = replace(SMALL, angles=SMALL.angles[i : i + 1])
        write_ole(folder / f"view_{i}.xrm", zeiss_streams(view[None], one, flat=inside))
    if own_file:
        write_ole(folder / "ref_0.xrm", zeiss_streams(FLAT[None], one, flat=inside))
    check(voxcone, "scan")
    voxcone.run("info", "scan", write_ini="saved.ini").succeeded()
    check(voxcone, "saved.ini")


@pytest.mark.parametrize(
    ("options", "store"),
    [
        ({"flip": "rows"}, lambda image: image[..., ::-1, :]),
        ({"rotate": 90}, lambda image: np.rot90(image, 1, (-2, -1))),
        ({"rotate": 270, "flip": "columns"}, lambda image: np.rot90(image[..., ::-1], 3, (-2, -1))),
    ],
)
def test_shifts_follow_rotate_and_flip(voxcone: Program, options: dict, store: object) -> None:
    """Whole pixels are rolled in the stored images, whose margins hold only air."""
    geometry = replace(SMALL, rows=32)
    body = tuple(part._replace(radii=tuple(min(r, 14) for r in part.radii)) for part in PHANTOM)
    views = counts(views_of(geometry, body))
    shifts = np.random.default_rng(1).integers(-2, 3, (len(views), 2))
    moved = np.array([np.roll(v, s, (1, 0)) for v, s in zip(store(views), shifts, strict=True)])
    write_ole(voxcone.folder / "a.txrm", zeiss_streams(moved, geometry, shifts))
    found = voxcone.volume("a.txrm", **BOX, **AXIS, white_level=WHITE, **options)
    expected = voxcone.volume_of(views, geometry, **BOX, white_level=WHITE)
    assert difference(found.data, expected.data, found.radius() < 18) < 2e-3


def test_options_beat_the_file(voxcone: Program) -> None:
    wrong = replace(SMALL, angles=turn(24, 200), sod=100, sdd=150)
    streams = zeiss_streams(counts(views_of(SMALL)), wrong, 2, FLAT)
    np.savetxt(voxcone.folder / "still.txt", np.zeros((24, 2)))
    typed = {"arc": 360, "direction": "normal", "shifts": "still.txt", "white_level": WHITE}
    check(voxcone, write_ole(voxcone.folder / "a.txrm", streams), **typed, **SMALL.options())


def test_a_beam_that_the_file_does_not_state(voxcone: Program) -> None:
    streams = streams_of()
    del streams["ImageInfo/XrayGeometry"]
    path = write_ole(voxcone.folder / "a.txrm", streams)
    voxcone.refuses(path, "a.txrm", "beam cone")
    check(voxcone, path, beam="cone")


def test_views_of_another_pitch_are_not_mixed_in(voxcone: Program) -> None:
    for i, view in enumerate(counts(views_of(SMALL))[:2]):
        one = replace(SMALL, angles=SMALL.angles[i : i + 1], pitch=(3 + i, 3 + i))
        write_ole(voxcone.folder / f"scan/view_{i}.xrm", zeiss_streams(view[None], one))
    voxcone.refuses("scan", "pixel-size changes")


def test_a_stopped_scan(voxcone: Program) -> None:
    streams = streams_of() | {"ImageInfo/NoOfImages": integer(30)}
    warnings = check(voxcone, write_ole(voxcone.folder / "a.txrm", streams))
    assert "24 of the 30" in warnings["metadata-inconsistent"]


def test_past_4_gib(voxcone: Program) -> None:
    geometry = Geometry(columns=64, rows=32, angles=turn(24), pitch=(1.5, 1.5))
    views = counts(views_of(geometry))
    path = write_sparse_ole(voxcone.folder / "a.txrm", zeiss_streams(views, geometry), 4 << 30)
    with olefile.OleFileIO(str(path)) as file:
        place = file.direntries[file._find("ImageData1/Image24")].isectStart
        assert place * 4096 > 1 << 32
        assert file.openstream("ImageData1/Image24").read() == views[-1].tobytes()
    check(voxcone, path, geometry, center=geometry.center, white_level=WHITE, memory="64M")


FAULTS = {
    "ImageData1/Image7": (None, "ImageData1/Image7"),
    "ImageData1/Image9": (b"12", "ImageData1/Image9"),
    "ReferenceData/Image": (b"1234", "`flat`"),
    "ImageInfo/DataType": (integer(3), "DataType 3"),
    "ImageInfo/ImageWidth": (integer(65537), "limits"),
    "ImageInfo/ImageHeight": (integer(60000), "cut off"),
    "ImageInfo/Angles": (floats([1, 2]), "ImageInfo/Angles"),
    "ImageInfo/StoRADistance": (floats(np.linspace(200, 210, 24)), "sod changes"),
    "Alignment/Y-Shifts": (floats([0] * 23 + [np.nan]), "view 23"),
}


@pytest.mark.parametrize("stream", FAULTS)
def test_faults_are_named(voxcone: Program, stream: str) -> None:
    data, cause = FAULTS[stream]
    streams = {name: own for name, own in (streams_of() | {stream: data}).items() if own}
    voxcone.refuses(write_ole(voxcone.folder / "a.txrm", streams), "a.txrm", cause)


def test_other_files_are_refused(voxcone: Program) -> None:
    whole = write_ole(voxcone.folder / "a1.txrm", streams_of()).read_bytes()
    (voxcone.folder / "a2.txrm").write_bytes(whole[: len(whole) // 2])
    (voxcone.folder / "text.xrm").write_text("not a compound file")
    voxcone.refuses("a2.txrm", "a2.txrm", "cut off")
    voxcone.refuses("text.xrm", "text.xrm", "not a Zeiss file")
    voxcone.refuses("a1.txrm", "a1.txrm", "no dark", dark="a1.txrm")
    for both in (".", "a*.txrm"):
        voxcone.refuses(both, "a1.txrm", "a2.txrm", "name the one")


def real_stream(path: Path, name: str, dtype: str) -> Array:
    with olefile.OleFileIO(str(path)) as file:
        return np.frombuffer(file.openstream(name).read(), dtype)


def test_a_real_file_reads_as_olefile_reads_it(voxcone: Program) -> None:
    path = measured("vendor-zeiss/txrm_test_chip_tomo.txrm")
    views = np.array([real_stream(path, f"ImageData1/Image{i}", "<u2") for i in range(1, 8)])
    assert views[0].sum() == 4280467
    shifts = [-real_stream(path, f"Alignment/{axis}-Shifts", "<f4") for axis in "XY"]
    np.savetxt(voxcone.folder / "shifts.txt", np.transpose(shifts))
    angles = tuple(-real_stream(path, "ImageInfo/Angles", "<f4").astype(float))
    geometry = Geometry(256, 256, angles, pitch=(0.15578948e-3,) * 2, parallel=True)
    options = {"white_level": 150, "bin": 4, "center": 127.5, "tilt": 0, "precision": "exact"}
    expected = voxcone.volume_of(
        views.reshape(7, 256, 256), geometry, shifts="shifts.txt", **options
    )
    assert difference(voxcone.volume(path.parent, **options).data, expected.data) < 1e-5
