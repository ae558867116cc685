/* Every option but those that the stages declare. The order is that of the help, and means nothing
 * else. The columns are those of vxc_option_row. */
// clang-format off
OPTION(OPT_PROJECTIONS, {"projections", "PATH", "the images beside scan.ini",
    "The views: a pattern, a folder or a stack. Files sort by number", "Images", READ}, VXC_PATH,
    .changes = VXC_OF_IMAGES)
OPTION(OPT_LAYOUT, {"layout", "views|sinograms", "views",
    "What each image is. A sinogram has a row for each view; the top one comes first", "Images",
    READ}, VXC_CHOICE, .initial = "views", .changes = VXC_OF_IMAGES)
OPTION(OPT_VIEWS, {"views", "N", "as found; 360 in a simulation",
    "The number of views. A scan that has another number is refused", "Images", BOTH},
    VXC_INTEGERS(1, 1, VXC_MAX_VIEWS), .changes = VXC_OF_IMAGES)
OPTION(OPT_COLUMNS, {"columns", "N", "as found; 256 in a simulation",
    "Columns of a view, after rotate and before bin", "Images", BOTH},
    VXC_INTEGERS(1, 1, VXC_MAX_SIDE), .changes = VXC_OF_IMAGES)
OPTION(OPT_ROWS, {"rows", "N", "as found; as many as columns in a simulation",
    "Rows of a view, after rotate and before bin", "Images", BOTH},
    VXC_INTEGERS(1, 1, VXC_MAX_SIDE), .changes = VXC_OF_IMAGES)
OPTION(OPT_CLOSING_FRAME, {"closing-frame", "keep|drop",
    "drop if a scanner file states one view fewer",
    "drop leaves out the last image, which repeats the first", "Images", READ}, VXC_CHOICE,
    .initial = "keep", .changes = VXC_OF_IMAGES)
OPTION(OPT_USE_VIEWS, {"use-views", "A:B[:STEP]", "all",
    "Use only these views, counted from 0 as stored; B is left out. Each keeps its angle", "Images",
    READ}, VXC_TYPED(VXC_KIND_VIEWS, 0, 0, 0), .changes = VXC_OF_IMAGES)
OPTION(OPT_SKIP_VIEWS, {"skip-views", "I,J,A:B", NULL,
    "Leave these views out, and give their weight to their neighbours", "Images", READ},
    VXC_TYPED(VXC_KIND_VIEWS, 0, 0, 0), .changes = VXC_OF_IMAGES)
OPTION(OPT_ROTATE, {"rotate", "0|90|180|270", "0",
    "Turn every image clockwise first, for a bench with a horizontal axis", "Images", BOTH},
    VXC_CHOICE, .initial = "0", .changes = VXC_OF_IMAGES)
OPTION(OPT_FLIP, {"flip", VXC_FLIP_NAMES, "none",
    "Reverse the columns or the rows of every image, after rotate", "Images", BOTH}, VXC_CHOICE,
    .initial = "none", .changes = VXC_OF_IMAGES)
OPTION(OPT_FLAT, {"flat", "PATH", NULL,
    "Open-beam images: an image, a pattern or a stack. Several are averaged", "Images", READ},
    VXC_PATH, .flags = VXC_TAKES_ARRAY, .changes = VXC_OF_FLAT_FIELD)
OPTION(OPT_FLAT_AFTER, {"flat-after", "PATH", NULL,
    "Open-beam images from after the views; each view gets its own blend of flat and these",
    "Images", READ}, VXC_PATH, .flags = VXC_TAKES_ARRAY, .changes = VXC_OF_IMAGES)
OPTION(OPT_DARK, {"dark", "PATH", NULL, "Images taken with the beam off, given in the same way",
    "Images", READ}, VXC_PATH, .flags = VXC_TAKES_ARRAY, .changes = VXC_OF_FLAT_FIELD)
OPTION(OPT_WHITE_LEVEL, {"white-level", "COUNTS|auto", "auto",
    "The open-beam value, where there is no flat; auto measures it in the air", "Images", READ},
    VXC_NUMBERS(1, 0, 1e30), .flags = VXC_TAKES_AUTO | VXC_ABOVE_LOW, .changes = VXC_OF_FLAT_FIELD,
    .depends = VXC_OF_IMAGES | VXC_OF_FLAT_FIELD)
OPTION(OPT_INPUT_KIND, {"input-kind", "counts|attenuation", "counts",
    "What the pixels hold. Float views with no flat or white level must say", "Images", READ},
    VXC_CHOICE, .initial = "counts", .changes = VXC_OF_IMAGES)
OPTION(OPT_BIN, {"bin", "N", "1", "Average N x N pixels", "Images", BOTH}, VXC_INTEGERS(1, 1, 64),
    .initial = "1", .changes = VXC_OF_INTEGRALS)

OPTION(OPT_RAW_SHAPE, {"raw-shape", "COLUMNS,ROWS", NULL,
    "Read files of bare pixels, with images of this size", "Raw files", READ},
    VXC_INTEGERS(2, 1, VXC_MAX_SIDE), .changes = VXC_OF_IMAGES)
OPTION(OPT_RAW_TYPE, {"raw-type", "uint8|uint16|uint32|int8|int16|int32|float32|float64", NULL,
    "The type of their pixels", "Raw files", READ}, VXC_CHOICE, .changes = VXC_OF_IMAGES)
OPTION(OPT_RAW_ORDER, {"raw-order", "little|big", "little", "Their byte order", "Raw files", READ},
    VXC_CHOICE, .changes = VXC_OF_IMAGES)
OPTION(OPT_RAW_HEADER, {"raw-header", "BYTES", "0", "The bytes to skip at the start of each file",
    "Raw files", READ}, VXC_INTEGERS(1, 0, 1e12), .changes = VXC_OF_IMAGES)

OPTION(OPT_METADATA, {"metadata", "PATH", "INPUT, or the one in that folder",
    "A scanner's own file, whose values yield to all others", "Geometry", READ}, VXC_PATH,
    .changes = VXC_OF_IMAGES | VXC_OF_GEOMETRY)
OPTION(OPT_BEAM, {"beam", "cone|parallel", "cone; parallel for HDF5 without distances",
    "The shape of the beam. A parallel one needs no distances", "Geometry", BOTH}, VXC_CHOICE,
    .initial = "cone", .changes = VXC_OF_GEOMETRY)
OPTION(OPT_SOD, {"sod", "MM", NULL, "Distance from the source to the axis", "Geometry", BOTH},
    VXC_LENGTHS(1, 1e-9), .changes = VXC_OF_GEOMETRY)
OPTION(OPT_SDD, {"sdd", "MM|auto[:MM]", NULL, "Distance from the source to the detector",
    "Geometry", BOTH}, VXC_LENGTHS(1, 1e-9), .flags = VXC_TAKES_AUTO | VXC_TAKES_START,
    .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_PIXEL_SIZE, {"pixel-size", "MM[,MM]", NULL,
    "Pitch of the stored images at the detector: one value, or COLUMN,ROW", "Geometry", BOTH},
    VXC_LENGTHS(2, 1e-9), .flags = VXC_ONE_FOR_ALL, .changes = VXC_OF_GEOMETRY)
OPTION(OPT_CENTER, {"center", "COLUMN|auto|metadata", "auto for files, else the middle",
    "The column that the central ray meets, counted from 0", "Geometry", BOTH},
    VXC_NUMBERS(1, -1e6, 1e6), .flags = VXC_TAKES_AUTO | VXC_TAKES_METADATA,
    .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_CENTER_ROW, {"center-row", "ROW|auto[:ROW]|metadata", "the middle",
    "The row that the central ray meets, counted from 0 at the top", "Geometry", BOTH},
    VXC_NUMBERS(1, -1e6, 1e6), .flags = VXC_TAKES_AUTO | VXC_TAKES_START | VXC_TAKES_METADATA,
    .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_TILT, {"tilt", "DEGREES|auto|metadata", "auto for files, else 0",
    "Roll of the detector; positive if the axis leans right at the top", "Geometry", BOTH},
    VXC_NUMBERS(1, -45, 45), .flags = VXC_TAKES_AUTO | VXC_TAKES_METADATA, .initial = "0",
    .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_AXIS_SHIFT, {"axis-shift", "MM", "0",
    "A stage moved sideways: from the central ray to the axis, along the columns", "Geometry",
    BOTH}, VXC_LENGTHS(1, -1e9), .initial = "0", .changes = VXC_OF_GEOMETRY)
OPTION(OPT_AXIS_LEAN, {"axis-lean", "DEGREES|auto[:DEGREES]", "0",
    "How far the top of the axis leans toward the source; for laminography, up to 75", "Geometry",
    BOTH}, VXC_NUMBERS(1, -75, 75), .flags = VXC_TAKES_AUTO | VXC_TAKES_START, .initial = "0",
    .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_FEED, {"feed", "MM|auto[:MM]", "0",
    "For a helix: how far the source and the detector rise as the angle grows by 360 degrees",
    "Geometry", BOTH}, VXC_LENGTHS(1, -1e9), .flags = VXC_TAKES_AUTO | VXC_TAKES_START,
    .initial = "0", .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_DETECTOR, {"detector", "flat|curved", "flat",
    "A curved one is a cylinder about the source, whose column pitch is measured along the arc",
    "Geometry", BOTH}, VXC_CHOICE, .initial = "flat", .changes = VXC_OF_GEOMETRY)
OPTION(OPT_VECTORS, {"vectors", "PATH", NULL,
    "Each view's own geometry, in place of distances and angles: a text file with ASTRA's twelve "
    "cone_vec or parallel3d_vec numbers on each line, in mm", "Geometry", READ}, VXC_PATH,
    .flags = VXC_TAKES_LIST, .changes = VXC_OF_IMAGES | VXC_OF_GEOMETRY)

OPTION(OPT_SHIFTS, {"shifts", "PATH", NULL,
    "A line for each view: the pixels by which its picture has moved right and down, after rotate "
    "and flip and before bin", "Motion", READ}, VXC_PATH, .flags = VXC_TAKES_LIST,
    .changes = VXC_OF_GEOMETRY)
OPTION(OPT_ROLLS, {"rolls", "PATH", NULL, "A line for each view: degrees to add to tilt", "Motion",
    READ}, VXC_PATH, .flags = VXC_TAKES_LIST, .changes = VXC_OF_GEOMETRY)
OPTION(OPT_ANGLE_ERRORS, {"angle-errors", "PATH", NULL,
    "A line for each view: degrees to add to its angle, after direction", "Motion", READ}, VXC_PATH,
    .flags = VXC_TAKES_LIST, .changes = VXC_OF_GEOMETRY)
OPTION(OPT_ALIGN, {"align", "none|shifts|poses", "none",
    "Measure each view's shifts from the scan; poses adds its roll and its error in angle",
    "Motion", READ}, VXC_CHOICE, .initial = "none", .changes = VXC_OF_GEOMETRY,
    .depends = VXC_OF_IMAGES | VXC_OF_GEOMETRY | VXC_OF_ANGLES)
OPTION(OPT_ALIGN_WIDTH, {"align-width", "PIXELS", "an eighth of the columns, from 96 to 256",
    "The width of the reduced views that align ends on. Twice as many take 16 times as long",
    "Motion", READ}, VXC_INTEGERS(1, 24, 1024), .changes = VXC_OF_GEOMETRY)

OPTION(OPT_ARC, {"arc", "DEGREES|auto[:DEGREES]", "360",
    "The angle that the scan covers; negative turns the other way", "Angles", BOTH},
    VXC_NUMBERS(1, -1e6, 1e6), .flags = VXC_TAKES_AUTO | VXC_TAKES_START, .changes = VXC_OF_ANGLES,
    .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_ANGLE_STEP, {"angle-step", "DEGREES", "arc / views",
    "The angle from one view to the next",
    "Angles", BOTH}, VXC_NUMBERS(1, -360, 360), .changes = VXC_OF_ANGLES)
OPTION(OPT_START_ANGLE, {"start-angle", "DEGREES", "0",
    "The angle of the first view, with arc or angle-step", "Angles", BOTH},
    VXC_NUMBERS(1, -1e6, 1e6), .initial = "0", .changes = VXC_OF_ANGLES)
OPTION(OPT_ENDPOINT, {"endpoint", "yes|no", "no",
    "The last view is at the end of the arc, not one step before it", "Angles", BOTH}, VXC_BOOLEAN,
    .initial = "no", .changes = VXC_OF_ANGLES)
OPTION(OPT_ANGLES, {"angles", "PATH", NULL, "A text or NPY file with one angle for each view",
    "Angles", BOTH}, VXC_PATH, .flags = VXC_TAKES_LIST, .changes = VXC_OF_ANGLES)
OPTION(OPT_ANGLE_UNIT, {"angle-unit", "deg|rad", "deg",
    "The unit of angles; needed if they span less than 7", "Angles", BOTH}, VXC_CHOICE,
    .initial = "deg", .changes = VXC_OF_ANGLES)
OPTION(OPT_DIRECTION, {"direction", "normal|reversed", "normal", "reversed negates the angles",
    "Angles", BOTH}, VXC_CHOICE, .initial = "normal", .changes = VXC_OF_ANGLES)

OPTION(OPT_HEIGHTS, {"heights", "H1,H2,...|auto|metadata", "auto for several inputs",
    "Join the inputs into one volume. Each one's source and detector are so many mm up. auto "
    "measures that in the overlaps; metadata finds a SkyScan's or a Waygate's parts and steps",
    "Stacked scans", READ}, VXC_LENGTHS(VXC_MAX_SCANS, -1e9),
    .flags = VXC_IS_LIST | VXC_TAKES_AUTO | VXC_TAKES_METADATA, .changes = VXC_OF_GEOMETRY,
    .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_STACK_SHIFTS, {"stack-shifts", "X1,Y1,X2,Y2,...|auto", "auto",
    "Where each one's axis stands in the volume, in mm; 0 for all at the origin", "Stacked scans",
    READ}, VXC_LENGTHS(2 * VXC_MAX_SCANS, -1e9), .flags = VXC_IS_LIST | VXC_TAKES_AUTO,
    .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)
OPTION(OPT_STACK_TURNS, {"stack-turns", "A1,A2,...|auto", "auto",
    "Degrees to add to each one's angles; 0 for none", "Stacked scans", READ},
    VXC_NUMBERS(VXC_MAX_SCANS, -360, 360), .flags = VXC_IS_LIST | VXC_TAKES_AUTO,
    .changes = VXC_OF_GEOMETRY, .depends = VXC_OF_IMAGES | VXC_OF_ANGLES)

OPTION(OPT_VOXEL_SIZE, {"voxel-size", "MM[,MM,MM]", "a binned pixel, as seen at the axis",
    "Edge of a voxel: one value, or X,Y,Z", "Volume", BOTH}, VXC_LENGTHS(3, 1e-9),
    .flags = VXC_ONE_FOR_ALL, .changes = VXC_OF_VOLUME)
OPTION(OPT_SIZE, {"size", "NX,NY,NZ", "the detector, as seen at the axis",
    "Voxels along x, y and z; one value gives a cube. For resample, the output's W,H, which are "
    "by default the input's", "Volume", BOTH | VXC_FOR_RESAMPLE}, VXC_INTEGERS(3, 1, VXC_MAX_SIDE),
    .flags = VXC_ONE_FOR_ALL | VXC_TAKES_TWO, .changes = VXC_OF_VOLUME)
OPTION(OPT_OFFSET, {"offset", "X,Y,Z", "0 with size; without, level with the detector's middle",
    "The centre of the volume, in mm", "Volume", BOTH}, VXC_LENGTHS(3, -1e9),
    .changes = VXC_OF_VOLUME)
OPTION(OPT_THICKNESS, {"thickness", "MM", NULL,
    "Of a flat sample that lies across the axis, about offset. The box and the mask fit the part "
    "of it that every view sees", "Volume", BOTH}, VXC_LENGTHS(1, 1e-9), .changes = VXC_OF_VOLUME)
OPTION(OPT_ROI, {"roi", "X0:X1,Y0:Y1,Z0:Z1", NULL,
    "Make only this crop of the volume; the ends are left out", "Volume", READ}, RANGES(3),
    .changes = VXC_OF_VOLUME)
OPTION(OPT_SLICES, {"slices", "Z0:Z1", NULL, "Make only these slices", "Volume", READ}, RANGES(1),
    .changes = VXC_OF_VOLUME)
OPTION(OPT_MASK, {"mask", "fov|none", "fov",
    "fov sets voxels outside the measured cylinder to zero",
    "Volume", READ}, VXC_CHOICE, .initial = "fov", .changes = VXC_OF_VOLUME)

STAGE_OPTIONS
OPTION(OPT_SAMPLE_DIAMETER, {"sample-diameter", "MM|auto", "0",
    "The width of a sample that is wider than the view; each row is continued to its rim",
    "Corrections", READ}, VXC_LENGTHS(1, 0), .flags = VXC_TAKES_AUTO, .changes = VXC_OF_INTEGRALS)
OPTION(OPT_SAMPLE_X, {"sample-x", "MM|auto", "auto",
    "Where the middle of that sample is along x", "Corrections", READ}, VXC_LENGTHS(1, -1e9),
    .flags = VXC_TAKES_AUTO, .changes = VXC_OF_INTEGRALS)
OPTION(OPT_SAMPLE_Y, {"sample-y", "MM|auto", "auto", "And along y", "Corrections", READ},
    VXC_LENGTHS(1, -1e9), .flags = VXC_TAKES_AUTO, .changes = VXC_OF_INTEGRALS)

OPTION(OPT_FILTER, {"filter", VXC_WINDOW_NAMES, "ram-lak",
    "The window on the ramp, from the sharpest to the smoothest", "Filter", READ}, VXC_CHOICE,
    .initial = "ram-lak")
OPTION(OPT_CUTOFF, {"cutoff", "FRACTION", "1",
    "The highest frequency kept, as a fraction of Nyquist",
    "Filter", READ}, VXC_NUMBERS(1, 0, 1), .flags = VXC_ABOVE_LOW, .initial = "1")

OPTION(OPT_METHOD, {"method", "fdk|sirt|cgls|tv|mbir", "fdk",
    "Filtered backprojection, or an iterative method; mbir suits few or noisy views", "Method", READ},
    VXC_CHOICE, .initial = "fdk", .changes = VXC_OF_METHOD)
OPTION(OPT_ITERATIONS, {"iterations", "N", "by the method and the columns",
    "Each projects and backprojects every view. mbir stops sooner once it has converged", "Method",
    READ}, VXC_INTEGERS(1, 1, 1e6), .changes = VXC_OF_METHOD)
OPTION(OPT_TV_WEIGHT, {"tv-weight", "NUMBER", "1",
    "How strongly tv flattens the volume. It has no unit", "Method", READ},
    VXC_NUMBERS(1, 1e-6, 1e6), .changes = VXC_OF_METHOD)
OPTION(OPT_MBIR_WEIGHT, {"mbir-weight", "NUMBER", "1",
    "Multiplies the strength that mbir's prior takes from the scan's noise", "Method", READ},
    VXC_NUMBERS(1, 1e-6, 1e6), .changes = VXC_OF_METHOD)
OPTION(OPT_TOLERANCE, {"tolerance", "SHARE", "0.004",
    "mbir has converged when an iteration changes the volume by less than this", "Method", READ},
    VXC_NUMBERS(1, 0, 1), .changes = VXC_OF_METHOD)
OPTION(OPT_START_FROM, {"start-from", "fdk|zero", "fdk for tv and mbir, else zero",
    "The volume that the iterations start from", "Method", READ}, VXC_CHOICE,
    .changes = VXC_OF_METHOD)

OPTION(OPT_VALUE_MAP, {"value-map", "MU1:V1,MU2:V2", "values in 1/mm",
    "Map values along the line through two points; 0:-1000,0.02:0 gives Hounsfield units", "Output",
    READ}, VXC_TYPED(VXC_KIND_MAP, 4, -1e30, 1e30), .changes = VXC_OF_OUTPUT)
OPTION(OPT_OUTPUT_TYPE, {"output-type", "float32|uint16|int16|uint8", "float32",
    "The type of the stored voxels; for DICOM the default is int16. Those that it cannot hold are "
    "clipped, and counted", "Output", READ}, VXC_CHOICE,
    .initial = "float32", .changes = VXC_OF_OUTPUT)
OPTION(OPT_OUTPUT_RANGE, {"output-range", "LO,HI|auto",
    "with value-map, values are rounded; without, auto",
    "The values to spread over the integers, after value-map; auto finds them in a coarse pass",
    "Output", READ}, VXC_NUMBERS(2, -1e30, 1e30), .flags = VXC_TAKES_AUTO,
    .changes = VXC_OF_OUTPUT)
OPTION(OPT_COMPRESSION, {"compression", VXC_COMPRESSION_NAMES, "none",
    "Compress a .zarr or .h5 volume, without loss. A .nii.gz is fast, unless this is small",
    "Output", READ}, VXC_CHOICE, .initial = "none", .changes = VXC_OF_OUTPUT)
OPTION(OPT_TIFF_LAYOUT, {"tiff-layout", "standard|imagej", "standard",
    "A TIFF stack past 4 GiB is BigTIFF, or with imagej in the form that ImageJ itself opens",
    "Output", READ}, VXC_CHOICE, .initial = "standard", .changes = VXC_OF_OUTPUT)
OPTION(OPT_REPORT, {"report", "FILE", NULL,
    "Write an HTML page about the run, which needs no other file", "Output", READ}, VXC_PATH,
    .flags = VXC_NOT_IN_FILES | VXC_CHANGES_NO_VOXEL, .changes = VXC_OF_OUTPUT)

OPTION(OPT_PHANTOM, {"phantom", "PATH", "the 3D Shepp-Logan phantom", "A text file of ellipsoids",
    "Simulation", MAKE}, VXC_PATH)
OPTION(OPT_VOLUME, {"volume", "PATH", NULL,
    "A volume in 1/mm to project, in place of a phantom: a stack, or a folder of slices",
    "Simulation", MAKE}, VXC_PATH)
OPTION(OPT_PROJECTOR, {"projector", "exact|voxels", "exact; voxels for a volume",
    "voxels turns the phantom into a volume, and projects that on the back end", "Simulation",
    MAKE}, VXC_CHOICE)
OPTION(OPT_NOISE, {"noise", "SIGMA", "0",
    "Photon noise: the deviation of a line integral in the open beam", "Simulation", MAKE},
    VXC_NUMBERS(1, 0, 1), .initial = "0")
OPTION(OPT_SEED, {"seed", "N", "1", "Seed of the noise", "Simulation", MAKE},
    VXC_INTEGERS(1, 0, 4294967295.0), .initial = "1")

OPTION(OPT_RANK, {"rank", "1|2|3", "1", "Transform this many of the last axes", "FFT", VXC_FOR_FFT},
    VXC_INTEGERS(1, 1, 3), .flags = VXC_NOT_IN_FILES, .initial = "1")
OPTION(OPT_INVERSE, {"inverse", NULL, NULL, "Transform back, and divide by the length", "FFT",
    VXC_FOR_FFT}, VXC_BOOLEAN, .flags = VXC_NOT_IN_FILES, .initial = "no")
OPTION(OPT_REAL, {"real", "N", NULL,
    "With inverse: take a half spectrum, and give real output of this length", "FFT", VXC_FOR_FFT},
    VXC_INTEGERS(1, 1, 2147483647), .flags = VXC_NOT_IN_FILES)

OPTION(OPT_SIGMA, {"sigma", "PIXELS", "10", "The Gaussian's standard deviation", "Blur",
    VXC_FOR_BLUR},
    VXC_NUMBERS(1, 0, 10000), .flags = VXC_NOT_IN_FILES, .initial = "10")
OPTION(OPT_ORDER, {"order", "0|1|2", "0",
    "The derivative to take along axis; the other axes are smoothed", "Blur", VXC_FOR_BLUR},
    VXC_CHOICE, .flags = VXC_NOT_IN_FILES, .initial = "0")
OPTION(OPT_AXIS, {"axis", "A", NULL,
    "The derivative's axis, counted as in NumPy; needed if there are several", "Blur",
    VXC_FOR_BLUR}, VXC_INTEGERS(1, -VXC_MAX_RANK, VXC_MAX_RANK), .flags = VXC_NOT_IN_FILES)
OPTION(OPT_EDGE, {"edge", "clamp|zero", "clamp", "What lies beyond the array", "Blur",
    VXC_FOR_BLUR},
    VXC_CHOICE, .flags = VXC_NOT_IN_FILES, .initial = "clamp")

OPTION(OPT_MATRIX, {"matrix", "A,B,C,D,E,F", "1,0,0,0,1,0",
    "Output pixel (x, y) reads the input at (Ax + By + C, Dx + Ey + F)", "Resampling",
    VXC_FOR_RESAMPLE}, VXC_NUMBERS(6, -1e9, 1e9), .flags = VXC_NOT_IN_FILES,
    .initial = "1,0,0,0,1,0")
OPTION(OPT_INTERPOLATION, {"interpolation", "point|linear", "linear",
    "The nearest pixel, or a blend of four", "Resampling", VXC_FOR_RESAMPLE}, VXC_CHOICE,
    .flags = VXC_NOT_IN_FILES, .initial = "linear")
OPTION(OPT_ADDRESS, {"address", VXC_ADDRESS_NAMES, "clamp",
    "What lies beyond the image; the border is 0", "Resampling", VXC_FOR_RESAMPLE}, VXC_CHOICE,
    .flags = VXC_NOT_IN_FILES, .initial = "clamp")

OPTION(OPT_COLOR, {"color", "yes|no",
    "yes for a colour image, and for uint8 [rows][columns][3 or 4]",
    "The last axis holds colours, which are kept apart", "Colour", VXC_FOR_BLUR | VXC_FOR_RESAMPLE},
    VXC_BOOLEAN, .flags = VXC_NOT_IN_FILES)

OPTION(OPT_GAMMA, {"gamma", "NUMBER|FILE", "1",
    "The scale: one number, or an array with one for each position", "Batch normalisation",
    VXC_FOR_BATCHNORM}, VXC_NUMBERS(1, -1e30, 1e30), .flags = VXC_TAKES_ARRAY | VXC_NOT_IN_FILES,
    .initial = "1")
OPTION(OPT_BETA, {"beta", "NUMBER|FILE", "0", "The shift, given in the same way",
    "Batch normalisation", VXC_FOR_BATCHNORM}, VXC_NUMBERS(1, -1e30, 1e30),
    .flags = VXC_TAKES_ARRAY | VXC_NOT_IN_FILES, .initial = "0")
OPTION(OPT_EPSILON, {"epsilon", "NUMBER", "1e-6", "Added to the variance", "Batch normalisation",
    VXC_FOR_BATCHNORM}, VXC_NUMBERS(1, 0, 1e30), .flags = VXC_NOT_IN_FILES, .initial = "1e-6")

OPTION(OPT_BACKEND, {"backend", "auto|cpu|cuda|hip", "auto",
    "Where to compute. A named back end that cannot run is an error", "Computing", BOTH | ARRAYS},
    VXC_CHOICE, .flags = VXC_CHANGES_ROUNDING, .initial = "auto", .changes = VXC_OF_BACKEND)
OPTION(OPT_DEVICES, {"devices", "0,1,...|all", "0",
    "The back end's devices, which take slabs as they come free", "Computing", READ},
    VXC_TYPED(VXC_KIND_INDICES, VXC_MAX_DEVICES, 0, VXC_MAX_DEVICES - 1),
    .flags = VXC_CHANGES_NO_VOXEL, .changes = VXC_OF_BACKEND)
OPTION(OPT_PRECISION, {"precision", "fast|exact|draft", "fast",
    "exact computes in float32 throughout, with no textures, and never resamples a scan. draft "
    "lets FDK on a GPU merge neighbouring views, which changes the noise; elsewhere it is fast",
    "Computing", READ | VXC_FOR_RESAMPLE}, VXC_CHOICE, .initial = "fast",
    .changes = VXC_OF_BACKEND)
OPTION(OPT_THREADS, {"threads", "N|auto", "auto", "CPU threads; auto uses every core", "Computing",
    BOTH | ARRAYS}, VXC_INTEGERS(1, 1, 1024), .flags = VXC_TAKES_AUTO | VXC_CHANGES_NO_VOXEL,
    .initial = "auto", .changes = VXC_OF_BACKEND)
OPTION(OPT_INSTRUCTION_SET, {"instruction-set", VXC_ISA_CHOICES, "auto",
    "The CPU code to use; auto takes the best that the processor has", "Computing",
    READ | (ARRAYS & ~VXC_FOR_FFT)}, VXC_CHOICE, .flags = VXC_CHANGES_ROUNDING, .initial = "auto",
    .changes = VXC_OF_BACKEND)
OPTION(OPT_EXECUTOR, {"executor", VXC_EXECUTOR_NAMES, "graph on CUDA, streams on HIP",
    "How a GPU is given its work; all give the same bits", "Computing", READ}, VXC_CHOICE,
    .flags = VXC_CHANGES_NO_VOXEL, .initial = "auto", .changes = VXC_OF_BACKEND)
OPTION(OPT_LANES, {"lanes", "N|auto", "the device's asynchronous engines",
    "Batches that a GPU works on at once", "Computing", READ}, VXC_INTEGERS(1, 1, 16),
    .flags = VXC_TAKES_AUTO | VXC_CHANGES_NO_VOXEL, .initial = "auto", .changes = VXC_OF_BACKEND)
OPTION(OPT_BATCH, {"batch", "N|auto", "auto", "Views in each of a GPU's batches", "Computing",
    READ},
    VXC_INTEGERS(1, 1, 1024), .flags = VXC_TAKES_AUTO | VXC_CHANGES_ROUNDING, .initial = "auto",
    .changes = VXC_OF_BACKEND)
OPTION(OPT_DOT, {"dot", "FILE", NULL,
    "Write the pipeline, as a GPU runs it, for Graphviz. This needs no GPU", "Computing", READ},
    VXC_PATH, .flags = VXC_NOT_IN_FILES | VXC_CHANGES_NO_VOXEL, .changes = VXC_OF_OUTPUT)

OPTION(OPT_MEMORY, {"memory", "BYTES", "80% of what is free, within any cgroup limit",
    "A cap on host memory, such as 512M or 8G. A GPU driver's own comes on top", "Large scans",
    READ}, BYTES, .flags = VXC_CHANGES_NO_VOXEL)
OPTION(OPT_GPU_MEMORY, {"gpu-memory", "BYTES", "90% of what is free",
    "A cap on the memory of each GPU", "Large scans", READ}, BYTES, .flags = VXC_CHANGES_NO_VOXEL)
OPTION(OPT_SLAB_SLICES, {"slab-slices", "N|auto", "auto",
    "The most slices to make at a time. Each finished slab is kept if the run fails", "Large scans",
    READ}, VXC_INTEGERS(1, 1, VXC_MAX_SIDE), .flags = VXC_TAKES_AUTO | VXC_CHANGES_NO_VOXEL,
    .initial = "auto")
OPTION(OPT_SCRATCH, {"scratch", "FOLDER", "TMPDIR, or /tmp",
    "Where to keep temporary data that do not fit in memory", "Large scans", READ}, VXC_PATH,
    .flags = VXC_CHANGES_NO_VOXEL)
OPTION(OPT_CHECKPOINT, {"checkpoint", "SECONDS|auto|none", "auto",
    "How often an iterative method saves its iterations beside the output, for `resume`",
    "Large scans", READ}, VXC_NUMBERS(1, 0, 1e9),
    .flags = VXC_TAKES_AUTO | VXC_TAKES_NONE | VXC_CHANGES_NO_VOXEL, .initial = "auto")
OPTION(OPT_RESUME, {"resume", NULL, NULL, "Keep the slices and iterations that an interrupted run has finished",
    "Large scans", READ}, VXC_BOOLEAN, .flags = VXC_NOT_IN_FILES | VXC_CHANGES_NO_VOXEL,
    .initial = "no")
OPTION(OPT_PART, {"part", "K/N", NULL,
    "Make share K of N, counted from 1. The last to finish completes the output", "Large scans",
    READ}, VXC_TYPED(VXC_KIND_SHARE, 2, 1, VXC_MAX_PARTS),
    .flags = VXC_NOT_IN_FILES | VXC_CHANGES_NO_VOXEL)

OPTION(OPT_WATCH, {"watch", NULL, NULL,
    "Reconstruct while the views are being written into the folder. This needs center", "Live",
    READ}, VXC_BOOLEAN, .flags = VXC_CHANGES_NO_VOXEL, .initial = "no")
OPTION(OPT_EXPECT_VIEWS, {"expect-views", "N", "views, if that is stated",
    "The number of images to watch for, without flats and darks", "Live", READ},
    VXC_INTEGERS(1, 1, VXC_MAX_VIEWS), .flags = VXC_CHANGES_NO_VOXEL)
OPTION(OPT_QUIET_TIME, {"quiet-time", "SECONDS", "60",
    "Stop watching, and name the missing views, when no image has changed for this long", "Live",
    READ}, VXC_NUMBERS(1, 0, 1e7), .flags = VXC_ABOVE_LOW | VXC_CHANGES_NO_VOXEL)
OPTION(OPT_WATCH_PREVIEW, {"watch-preview", "FILE", "OUTPUT.preview.png",
    "The PNG file that shows the volume so far", "Live", READ}, VXC_PATH,
    .flags = VXC_NOT_IN_FILES | VXC_CHANGES_NO_VOXEL)

OPTION(OPT_CONFIG, {"config", "PATH", NULL,
    "An INI file of options, which beat scan.ini and yield to flags", "General", BOTH}, VXC_PATH,
    .flags = VXC_NOT_IN_FILES, .changes = VXC_OF_IMAGES)
OPTION(OPT_FORCE, {"force", NULL, NULL, "Replace an existing output", "General", BOTH | ARRAYS},
    VXC_BOOLEAN, .flags = VXC_NOT_IN_FILES | VXC_CHANGES_NO_VOXEL, .initial = "no")
OPTION(OPT_STRICT, {"strict", NULL, NULL, "Make any warning a failure", "General", BOTH | ARRAYS},
    VXC_BOOLEAN, .flags = VXC_CHANGES_NO_VOXEL, .initial = "no", .changes = VXC_OF_OUTPUT)
OPTION(OPT_ALLOW, {"allow", "CODE,...", NULL, "Warnings that strict lets pass", "General",
    BOTH | ARRAYS}, VXC_TYPED(VXC_KIND_CODES, 0, 0, 0), .flags = VXC_CHANGES_NO_VOXEL,
    .changes = VXC_OF_OUTPUT)
