# Written by `make docs` from src/job/options/table.inc. Edit that.

import os
from collections.abc import Callable
from typing import Any, Literal, SupportsFloat, TypedDict, TypeVar

from numpy.typing import DTypeLike

_Function = TypeVar("_Function", bound=Callable[..., Any])

def lists_options(function: _Function) -> _Function: ...

class Options(TypedDict, total=False):
    """The options of a reconstruction. Each also takes the text that its flag takes."""

    projections: object
    """PATH: The views: a pattern, a folder or a stack. Files sort by number (default: the images
    beside scan.ini)."""
    layout: Literal["views", "sinograms"] | str | None
    """views|sinograms: What each image is. A sinogram has a row for each view; the top one comes
    first (default: views)."""
    views: SupportsFloat | str | None
    """N: The number of views. A scan that has another number is refused (default: as found; 360 in
    a simulation)."""
    columns: SupportsFloat | str | None
    """N: Columns of a view, after rotate and before bin (default: as found; 256 in a
    simulation)."""
    rows: SupportsFloat | str | None
    """N: Rows of a view, after rotate and before bin (default: as found; as many as columns in a
    simulation)."""
    closing_frame: Literal["keep", "drop"] | str | None
    """keep|drop: drop leaves out the last image, which repeats the first (default: drop if a
    scanner file states one view fewer)."""
    use_views: object
    """A:B[:STEP]: Use only these views, counted from 0 as stored; B is left out. Each keeps its
    angle (default: all)."""
    skip_views: object
    """I,J,A:B: Leave these views out, and give their weight to their neighbours."""
    rotate: int | str | None
    """0|90|180|270: Turn every image clockwise first, for a bench with a horizontal axis (default:
    0)."""
    flip: Literal["none", "columns", "rows"] | str | None
    """none|columns|rows: Reverse the columns or the rows of every image, after rotate (default:
    none)."""
    flat: object
    """PATH: Open-beam images: an image, a pattern or a stack. Several are averaged."""
    flat_after: object
    """PATH: Open-beam images from after the views; each view gets its own blend of flat and
    these."""
    dark: object
    """PATH: Images taken with the beam off, given in the same way."""
    white_level: SupportsFloat | str | None
    """COUNTS|auto: The open-beam value, where there is no flat; auto measures it in the air
    (default: auto)."""
    input_kind: Literal["counts", "attenuation"] | str | None
    """counts|attenuation: What the pixels hold. Float views with no flat or white level must say
    (default: counts)."""
    bin: SupportsFloat | str | None
    """N: Average N x N pixels (default: 1)."""
    raw_shape: object
    """COLUMNS,ROWS: Read files of bare pixels, with images of this size."""
    raw_type: DTypeLike
    """uint8|uint16|uint32|int8|int16|int32|float32|float64: The type of their pixels."""
    raw_order: Literal["little", "big"] | str | None
    """little|big: Their byte order (default: little)."""
    raw_header: SupportsFloat | str | None
    """BYTES: The bytes to skip at the start of each file (default: 0)."""
    metadata: object
    """PATH: A scanner's own file, whose values yield to all others (default: INPUT, or the one in
    that folder)."""
    beam: Literal["cone", "parallel"] | str | None
    """cone|parallel: The shape of the beam. A parallel one needs no distances (default: cone;
    parallel for HDF5 without distances)."""
    sod: SupportsFloat | str | None
    """MM: Distance from the source to the axis."""
    sdd: SupportsFloat | str | None
    """MM|auto[:MM]: Distance from the source to the detector."""
    pixel_size: object
    """MM[,MM]: Pitch of the stored images at the detector: one value, or COLUMN,ROW."""
    center: SupportsFloat | str | None
    """COLUMN|auto|metadata: The column that the central ray meets, counted from 0 (default: auto
    for files, else the middle)."""
    center_row: SupportsFloat | str | None
    """ROW|auto[:ROW]|metadata: The row that the central ray meets, counted from 0 at the top
    (default: the middle)."""
    tilt: SupportsFloat | str | None
    """DEGREES|auto|metadata: Roll of the detector; positive if the axis leans right at the top
    (default: auto for files, else 0)."""
    axis_shift: SupportsFloat | str | None
    """MM: A stage moved sideways: from the central ray to the axis, along the columns (default:
    0)."""
    axis_lean: SupportsFloat | str | None
    """DEGREES|auto[:DEGREES]: How far the top of the axis leans toward the source; for
    laminography, up to 75 (default: 0)."""
    feed: SupportsFloat | str | None
    """MM|auto[:MM]: For a helix: how far the source and the detector rise as the angle grows by 360
    degrees (default: 0)."""
    detector: Literal["flat", "curved"] | str | None
    """flat|curved: A curved one is a cylinder about the source, whose column pitch is measured
    along the arc (default: flat)."""
    vectors: object
    """PATH: Each view's own geometry, in place of distances and angles: a text file with ASTRA's
    twelve cone_vec or parallel3d_vec numbers on each line, in mm."""
    shifts: object
    """PATH: A line for each view: the pixels by which its picture has moved right and down, after
    rotate and flip and before bin."""
    rolls: object
    """PATH: A line for each view: degrees to add to tilt."""
    angle_errors: object
    """PATH: A line for each view: degrees to add to its angle, after direction."""
    align: Literal["none", "shifts", "poses"] | str | None
    """none|shifts|poses: Measure each view's shifts from the scan; poses adds its roll and its
    error in angle (default: none)."""
    align_width: SupportsFloat | str | None
    """PIXELS: The width of the reduced views that align ends on. Twice as many take 16 times as
    long (default: an eighth of the columns, from 96 to 256)."""
    arc: SupportsFloat | str | None
    """DEGREES|auto[:DEGREES]: The angle that the scan covers; negative turns the other way
    (default: 360)."""
    angle_step: SupportsFloat | str | None
    """DEGREES: The angle from one view to the next (default: arc / views)."""
    start_angle: SupportsFloat | str | None
    """DEGREES: The angle of the first view, with arc or angle-step (default: 0)."""
    endpoint: bool | str | None
    """yes|no: The last view is at the end of the arc, not one step before it (default: no)."""
    angle_unit: Literal["deg", "rad"] | str | None
    """deg|rad: The unit of angles; needed if they span less than 7 (default: deg)."""
    direction: Literal["normal", "reversed"] | str | None
    """normal|reversed: reversed negates the angles (default: normal)."""
    heights: object
    """H1,H2,...|auto|metadata: Join the inputs into one volume. Each one's source and detector are
    so many mm up. auto measures that in the overlaps; metadata finds a SkyScan's or a Waygate's
    parts and steps (default: auto for several inputs)."""
    stack_shifts: object
    """X1,Y1,X2,Y2,...|auto: Where each one's axis stands in the volume, in mm; 0 for all at the
    origin (default: auto)."""
    stack_turns: object
    """A1,A2,...|auto: Degrees to add to each one's angles; 0 for none (default: auto)."""
    voxel_size: object
    """MM[,MM,MM]: Edge of a voxel: one value, or X,Y,Z (default: a binned pixel, as seen at the
    axis)."""
    size: object
    """NX,NY,NZ: Voxels along x, y and z; one value gives a cube. For resample, the output's W,H,
    which are by default the input's (default: the detector, as seen at the axis)."""
    offset: object
    """X,Y,Z: The centre of the volume, in mm (default: 0 with size; without, level with the
    detector's middle)."""
    thickness: SupportsFloat | str | None
    """MM: Of a flat sample that lies across the axis, about offset. The box and the mask fit the
    part of it that every view sees."""
    roi: object
    """X0:X1,Y0:Y1,Z0:Z1: Make only this crop of the volume; the ends are left out."""
    slices: object
    """Z0:Z1: Make only these slices."""
    mask: Literal["fov", "none"] | str | None
    """fov|none: fov sets voxels outside the measured cylinder to zero (default: fov)."""
    outliers: bool | str | None
    """yes|no: Replace hot pixels, dead pixels and zingers by their neighbours (default: no)."""
    outlier_threshold: SupportsFloat | str | None
    """SIGMAS: How far a pixel must stand out from its neighbours for outliers to replace it
    (default: 2.5)."""
    drift: Literal["none", "air", "flats"] | str | None
    """none|air|flats: Follow the beam from view to view: flats blends those from before and after
    the views, and air also measures its brightness beside the sample (default: none)."""
    paganin: SupportsFloat | str | None
    """DELTA/BETA: Single-distance phase retrieval, for a material with this ratio; needs energy
    (default: 0)."""
    energy: SupportsFloat | str | None
    """KEV: The photons' energy, for paganin."""
    propagation_distance: SupportsFloat | str | None
    """MM: From the sample to the detector, for paganin (default: sdd - sod)."""
    rings: Literal["none", "mean", "sort"] | str | None
    """none|mean|sort: Remove rings: mean for stripes that are the same in every view, sort for
    those that vary (default: none)."""
    ring_width: SupportsFloat | str | None
    """PIXELS: The widest stripe that rings removes, in pixels before bin (default: a 50th of the
    columns, within 5 to 10 times bin)."""
    beam_hardening: object
    """C1,C2,...|auto: Turn each line integral p into C1 p + C2 p^2 + ...; auto evens out the main
    material (default: 1)."""
    metal: object
    """none|auto|MU: Reduce the streaks and bands from parts that are denser than MU per mm
    (default: none)."""
    smooth: SupportsFloat | str | None
    """PIXELS: Blur the views with a Gaussian of this sigma, in pixels before bin (default: 0)."""
    sample_diameter: SupportsFloat | str | None
    """MM|auto: The width of a sample that is wider than the view; each row is continued to its rim
    (default: 0)."""
    sample_x: SupportsFloat | str | None
    """MM|auto: Where the middle of that sample is along x (default: auto)."""
    sample_y: SupportsFloat | str | None
    """MM|auto: And along y (default: auto)."""
    filter: Literal["ram-lak", "shepp-logan", "cosine", "hamming", "hann"] | str | None
    """ram-lak|shepp-logan|cosine|hamming|hann: The window on the ramp, from the sharpest to the
    smoothest (default: ram-lak)."""
    cutoff: SupportsFloat | str | None
    """FRACTION: The highest frequency kept, as a fraction of Nyquist (default: 1)."""
    method: Literal["fdk", "sirt", "cgls", "tv", "mbir"] | str | None
    """fdk|sirt|cgls|tv|mbir: Filtered backprojection, or an iterative method; mbir suits few or
    noisy views (default: fdk)."""
    iterations: SupportsFloat | str | None
    """N: Each projects and backprojects every view. mbir stops sooner once it has converged
    (default: by the method and the columns)."""
    tv_weight: SupportsFloat | str | None
    """NUMBER: How strongly tv flattens the volume. It has no unit (default: 1)."""
    mbir_weight: SupportsFloat | str | None
    """NUMBER: Multiplies the strength that mbir's prior takes from the scan's noise (default:
    1)."""
    tolerance: SupportsFloat | str | None
    """SHARE: mbir has converged when an iteration changes the volume by less than this (default:
    0.004)."""
    start_from: Literal["fdk", "zero"] | str | None
    """fdk|zero: The volume that the iterations start from (default: fdk for tv and mbir, else
    zero)."""
    value_map: object
    """MU1:V1,MU2:V2: Map values along the line through two points; 0:-1000,0.02:0 gives Hounsfield
    units (default: values in 1/mm)."""
    output_type: DTypeLike
    """float32|uint16|int16|uint8: The type of the stored voxels; for DICOM the default is int16.
    Those that it cannot hold are clipped, and counted (default: float32)."""
    output_range: object
    """LO,HI|auto: The values to spread over the integers, after value-map; auto finds them in a
    coarse pass (default: with value-map, values are rounded; without, auto)."""
    compression: Literal["none", "fast", "small"] | str | None
    """none|fast|small: Compress a .zarr or .h5 volume, without loss. A .nii.gz is fast, unless this
    is small (default: none)."""
    tiff_layout: Literal["standard", "imagej"] | str | None
    """standard|imagej: A TIFF stack past 4 GiB is BigTIFF, or with imagej in the form that ImageJ
    itself opens (default: standard)."""
    report: str | bytes | os.PathLike[Any] | None
    """FILE: Write an HTML page about the run, which needs no other file."""
    backend: Literal["auto", "cpu", "cuda", "hip"] | str | None
    """auto|cpu|cuda|hip: Where to compute. A named back end that cannot run is an error (default:
    auto)."""
    devices: object
    """0,1,...|all: The back end's devices, which take slabs as they come free (default: 0)."""
    precision: Literal["fast", "exact", "draft"] | str | None
    """fast|exact|draft: exact computes in float32 throughout, with no textures, and never resamples
    a scan. draft lets FDK on a GPU merge neighbouring views, which changes the noise; elsewhere it
    is fast (default: fast)."""
    threads: SupportsFloat | str | None
    """N|auto: CPU threads; auto uses every core (default: auto)."""
    instruction_set: Literal["auto", "avx512", "avx2", "portable"] | str | None
    """auto|avx512|avx2|portable: The CPU code to use; auto takes the best that the processor has
    (default: auto)."""
    executor: Literal["auto", "streams", "capture", "graph"] | str | None
    """auto|streams|capture|graph: How a GPU is given its work; all give the same bits (default:
    graph on CUDA, streams on HIP)."""
    lanes: SupportsFloat | str | None
    """N|auto: Batches that a GPU works on at once (default: the device's asynchronous engines)."""
    batch: SupportsFloat | str | None
    """N|auto: Views in each of a GPU's batches (default: auto)."""
    dot: str | bytes | os.PathLike[Any] | None
    """FILE: Write the pipeline, as a GPU runs it, for Graphviz. This needs no GPU."""
    memory: SupportsFloat | str | None
    """BYTES: A cap on host memory, such as 512M or 8G. A GPU driver's own comes on top (default:
    80% of what is free, within any cgroup limit)."""
    gpu_memory: SupportsFloat | str | None
    """BYTES: A cap on the memory of each GPU (default: 90% of what is free)."""
    slab_slices: SupportsFloat | str | None
    """N|auto: The most slices to make at a time. Each finished slab is kept if the run fails
    (default: auto)."""
    scratch: str | bytes | os.PathLike[Any] | None
    """FOLDER: Where to keep temporary data that do not fit in memory (default: TMPDIR, or /tmp)."""
    checkpoint: SupportsFloat | str | None
    """SECONDS|auto|none: How often an iterative method saves its iterations beside the output, for
    `resume` (default: auto)."""
    resume: bool | str | None
    """Keep the slices and iterations that an interrupted run has finished."""
    part: SupportsFloat | str | None
    """K/N: Make share K of N, counted from 1. The last to finish completes the output."""
    watch: bool | str | None
    """Reconstruct while the views are being written into the folder. This needs center."""
    expect_views: SupportsFloat | str | None
    """N: The number of images to watch for, without flats and darks (default: views, if that is
    stated)."""
    quiet_time: SupportsFloat | str | None
    """SECONDS: Stop watching, and name the missing views, when no image has changed for this long
    (default: 60)."""
    watch_preview: str | bytes | os.PathLike[Any] | None
    """FILE: The PNG file that shows the volume so far (default: OUTPUT.preview.png)."""
    config: object
    """PATH: An INI file of options, which beat scan.ini and yield to flags."""
    force: bool | str | None
    """Replace an existing output."""
    strict: bool | str | None
    """Make any warning a failure."""
    allow: object
    """CODE,...: Warnings that strict lets pass."""
