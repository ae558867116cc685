"""RTK projects the phantom and writes its own files, which proves the signs that we read."""

from typing import Any

import numpy as np
import pytest

from measure import BLURRED, blur, difference
from phantoms import PHANTOM
from program import Program

itk = pytest.importorskip("itk", reason="itk-rtk is not installed")

if not hasattr(itk, "RTK"):
    pytest.skip("itk-rtk is not installed", allow_module_level=True)

# ITK's bindings warn as they load.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

VIEWS = 180
SIZE = (88, 88, 48)  # along our x, y and z

# In the order of AddProjection: the detector's offsets, its two tilts, and the source's offsets.
BENCHES = {
    "detector offset": (3.3, -2.6, 0, 0, 0, 0),
    "in-plane": (0, 0, 0, 2.0, 0, 0),
    "out-of-plane": (0, 0, 3.0, 0, 0, 0),
    "source offset": (0, 0, 0, 0, 2.5, -3.0),
    "all": (3.3, -2.6, 3.0, 2.0, 2.5, -3.0),
}


def blank(size: tuple[int, ...], spacing: tuple[float, ...], shift: tuple[float, ...]) -> Any:
    image = itk.image_from_array(np.zeros(size[::-1], np.float32))
    image.SetSpacing(spacing)
    image.SetOrigin([at - (n - 1) / 2 * d for n, d, at in zip(size, spacing, shift, strict=True)])
    return image


def project(geometry: Any) -> Any:
    views = blank((112, 96, VIEWS), (1.0, 0.9, 1.0), (-1.2, 0.8, 0))
    for part in PHANTOM:
        (x, y, z), (rx, ry, rz) = part.centre, part.radii
        step = itk.RTK.RayEllipsoidIntersectionImageFilter[type(views), type(views)].New()
        step.SetInput(views)
        step.SetGeometry(geometry)
        step.SetDensity(part.value)
        step.SetCenter([x, z, -y])
        step.SetAxis([rx, rz, ry])
        step.Update()
        views = step.GetOutput()
        views.DisconnectPipeline()
    return views


@pytest.mark.parametrize("bench", BENCHES)
def test_we_agree_with_rtk(voxcone: Program, bench: str) -> None:
    geometry = itk.RTK.ThreeDCircularProjectionGeometry.New()
    for view in range(VIEWS):
        geometry.AddProjection(200.0, 400.0, 10 + 360 * view / VIEWS, *map(float, BENCHES[bench]))
    writer = itk.RTK.ThreeDCircularProjectionGeometryXMLFileWriter.New()
    writer.SetFilename(str(voxcone.folder / "geometry.xml"))
    writer.SetObject(geometry)
    writer.WriteFile()
    views = project(geometry)
    itk.imwrite(views, str(voxcone.folder / "projections.mha"))

    fdk = itk.RTK.FDKConeBeamReconstructionFilter[type(views)].New()
    fdk.SetInput(0, blank((SIZE[0], SIZE[2], SIZE[1]), (0.5,) * 3, (0,) * 3))
    fdk.SetInput(1, views)
    fdk.SetGeometry(geometry)
    fdk.Update()
    expected = itk.array_from_image(fdk.GetOutput()).transpose(1, 0, 2)[:, ::-1]

    volume = voxcone.volume(".", size=SIZE, voxel_size=0.5, mask="none")
    assert not volume.warnings
    volume.check()
    error = difference(blur(volume.data), blur(expected), volume.radius() < 22)
    print(f"{bench}: {error:.3%} from RTK's FDK")
    assert error < BLURRED
