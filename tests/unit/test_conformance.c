/* Every back end, instruction set and executor against the float64 reference. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "misalignment.h"

static const reference_scan base = {.views = 24,
                                    .rows = 36,
                                    .columns = 40,
                                    .sod = 47,
                                    .sdd = 94,
                                    .pitch = {1, 1},
                                    .center = 19.5,
                                    .center_row = 17.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {40, 40, 36},
                                    .voxel = {0.5, 0.5, 0.5},
                                    .mask = true};

/* `fast` resamples all views as it would those of their mean detector. Any other would give as true
 * a volume, but with different noise, so the reference follows the library's choice. */
static reference_scan with_mean_detector(const reference_scan *scan, const vxc_report *report) {
    reference_scan mean = *scan;
    const vxc_value *pitch = vxc_report_find(report, "pixel-size");
    mean.pitch[0] = pitch->numbers[0];
    mean.pitch[1] = pitch->numbers[pitch->count - 1];
    mean.center = vxc_report_find(report, "center")->numbers[0];
    mean.center_row = vxc_report_find(report, "center-row")->numbers[0];
    mean.tilt = vxc_report_find(report, "tilt")->numbers[0];
    return mean;
}

static void compare(const target *on, const reference_scan *scan, const vxc_array *views,
                    const double *integrals, vxc_options *options) {
    for (int fast = 0; fast < 2; fast++) {
        apply(options, fast ? "precision=fast" : "precision=exact");
        vxc_report *report = vxc_report_create();
        vxc_array volume = reconstruct(views, options, report);
        reference_scan resampled = scan->poses ? with_mean_detector(scan, report) : *scan;
        double *expected = reference_fdk(fast ? &resampled : scan, integrals, fast);
        vxc_report_destroy(report);
        double error = relative_error(volume.data, expected, elements(&volume));
        if (!(error < (fast ? on->fast_error : on->exact_error)))
            fail_msg("%s is off by %g: %d views of %d x %d, volume %d x %d x %d, tilt %g",
                     fast ? "fast" : "exact", error, scan->views, scan->columns, scan->rows,
                     scan->size[0], scan->size[1], scan->size[2], scan->tilt);
        free(expected);
        free(volume.data);
    }
    vxc_options_destroy(options);
}

static void conform(const target *on, const reference_scan *scan, const char *settings) {
    vxc_array views = noise_views(scan, 1);
    double *integrals = widened(&views);
    vxc_options *options = options_for(scan, on->settings);
    apply(options, settings);
    compare(on, scan, &views, integrals, options);
    free(integrals);
    free(views.data);
}

static void resize(reference_scan *scan, int x, int y, int z) {
    memcpy(scan->size, (int[]){x, y, z}, sizeof scan->size);
}

/* A GPU has a kernel for each choice of mirrored slices and of partners. */
static void symmetries(void **state) {
    const target *on = usable_target(state);
    for (int broken = 0; broken < 4; broken++)
        for (int odd = 0; odd < 2; odd++) {
            reference_scan scan = base;
            resize(&scan, 40 - odd, 34 + odd, 20 + odd);
            scan.center = 20.3;
            scan.center_row -= 0.5 * odd;
            scan.mask = odd;
            scan.views += broken & 1;
            scan.offset[2] = broken & 2 ? 0.37 : 0;
            conform(on, &scan, "");
        }
}

/* Views with no opposite may have a partner that is reflected in x, or in y. The box need only be
 * centred along that axis. */
static void reflections(void **state) {
    const target *on = usable_target(state);
    const double centers[] = {19.5, 17.25, 21, 20.3, 33.1, 18.6};
    for (int i = 0; i < COUNT(centers); i++) {
        reference_scan scan = base;
        bool in_y = i % 2;
        scan.views = i < 5 ? 11 : 21;
        scan.arc = i < 5 ? 360 : 210;
        scan.start = in_y && i < 5 ? 90 : 0;
        scan.center = centers[i];
        scan.tilt = i < 3 ? 0 : 1.5;
        scan.offset[!in_y] = i % 3 ? 1.3 : 0;
        scan.offset[2] = i == 2 ? 0.37 : 0;
        scan.mask = i != 1;
        resize(&scan, 36 + i / 2, 35 - i / 2, 9);
        conform(on, &scan, "");
    }
}

static void tilted_and_shifted(void **state) {
    const target *on = usable_target(state);
    const double tilts[] = {0, 0.4, -5, 30};
    for (int i = 0; i < COUNT(tilts); i++) {
        reference_scan scan = base;
        scan.tilt = tilts[i];
        scan.center = 18.25;
        scan.center_row = 14.8 + i;
        scan.pitch[1] = i % 2 ? 1.25 : 1;
        scan.views -= i / 2;
        scan.offset[2] = -1;
        conform(on, &scan, "");
    }
}

static void short_scans(void **state) {
    const target *on = usable_target(state);
    const double arcs[] = {210, -220, 270};
    for (int i = 0; i < COUNT(arcs); i++) {
        reference_scan scan = base;
        scan.views = 30;
        scan.arc = arcs[i];
        scan.start = -100;
        scan.tilt = i;
        scan.size[2] = 9;
        conform(on, &scan, "");
    }
}

static void parallel_beams(void **state) {
    const target *on = usable_target(state);
    const double arcs[] = {180, 360, -230, 360};
    for (int i = 0; i < COUNT(arcs); i++) {
        reference_scan scan = base;
        scan.parallel = true;
        scan.views = 12;
        scan.arc = arcs[i];
        scan.center = 20.3;
        scan.pitch[0] = scan.pitch[1] = 0.5;
        scan.tilt = i < 2 ? 0 : 4 * i - 10;
        scan.mask = i != 1;
        resize(&scan, 40, 33, 10);
        conform(on, &scan, "");
    }
}

static void offset_detectors(void **state) {
    const target *on = usable_target(state);
    const double centers[] = {14.9, 37.3, 2.25, 30, 8.5, 33.6};
    for (int i = 0; i < COUNT(centers); i++) {
        reference_scan scan = base;
        scan.parallel = i >= 4;
        scan.views = 10 + i % 2;
        scan.center = centers[i];
        scan.tilt = i / 2 == 1 || i == 5 ? 4 * i - 11 : 0;
        scan.mask = i % 3;
        scan.voxel[0] = scan.voxel[1] = scan.parallel ? 2.5 : 1.25;
        scan.voxel[2] = scan.parallel ? 4 : 2; /* to reach the top and the bottom row */
        resize(&scan, 30, 27, 10);
        conform(on, &scan, "");
    }
}

static void windows(void **state) {
    const target *on = usable_target(state);
    const char *names[] = {"ram-lak", "shepp-logan", "cosine", "hamming", "hann"};
    for (int i = 0; i < COUNT(names); i++) {
        reference_scan scan = base;
        scan.filter = names[i];
        scan.cutoff = i % 2 ? 1 : 0.7;
        scan.size[2] = 2;
        conform(on, &scan, "");
    }
}

/* Vector code changes course with the rows that a voxel spans, and at the ends of a tile. */
static void tall_volumes(void **state) {
    const target *on = usable_target(state);
    const double heights[] = {0.11, 0.46, 0.8, 0.99, 1.5, 1.6, 2.4};
    for (int i = 0; i < COUNT(heights); i++) {
        reference_scan scan = base;
        scan.views = 6;
        scan.rows = 300;
        scan.center_row = 149.5;
        scan.voxel[0] = scan.voxel[1] = 3;
        scan.voxel[2] = heights[i];
        resize(&scan, 7, 5, 275);
        conform(on, &scan, "");
    }
}

/* The CPU's transforms split by 2, 3, 4 and 5, and take long parts one at a time. */
static void row_lengths(void **state) {
    const target *on = usable_target(state);
    const int widths[] = {8, 9, 11, 15, 61, 120, 150, 190, 250, 701};
    for (int i = 0; i < COUNT(widths); i++) {
        reference_scan scan = base;
        scan.views = 4;
        scan.start = 20;
        scan.rows = 3;
        scan.center_row = 1;
        scan.columns = widths[i];
        scan.center = (scan.columns - 1) / 2.0;
        scan.sod = scan.columns;
        scan.sdd = 2 * scan.sod;
        resize(&scan, scan.columns, 9, 3); /* the norm of fewer voxels is a matter of chance */
        conform(on, &scan, "");
    }
}

/* Boxes far from the middle of a tall detector, and across its end, of any number of vectors. */
static void boxes_off_centre(void **state) {
    const target *on = usable_target(state);
    const int slices[] = {15, 33, 113, 130, 257};
    for (int i = 0; i < COUNT(slices); i++) {
        reference_scan scan = base;
        scan.views = 9;
        scan.rows = 700;
        scan.columns = 24;
        scan.center = 11.2;
        scan.center_row = 349.5;
        scan.sod = 400;
        scan.sdd = 800;
        scan.mask = i % 2;
        scan.voxel[2] = 0.4 + 0.15 * i;
        memcpy(scan.offset, (double[]){2.3, -3.1, i % 2 ? 171 : -160}, sizeof scan.offset);
        resize(&scan, 17, 3, slices[i]);
        conform(on, &scan, "");
    }
}

static void tiny_and_odd_sizes(void **state) {
    const target *on = usable_target(state);
    const int shapes[][3] = {{1, 3, 8}, {2, 1, 8}, {31, 1, 7}, {545, 2, 4}, {8, 3, 2049}};
    for (int i = 0; i < COUNT(shapes); i++) {
        reference_scan scan = base;
        scan.columns = shapes[i][0];
        scan.rows = shapes[i][1];
        scan.views = shapes[i][2];
        scan.center = (scan.columns - 1) / 2.0;
        scan.center_row = (scan.rows - 1) / 2.0;
        scan.sod = 2 * scan.columns + 9;
        scan.sdd = 2 * scan.sod;
        resize(&scan, scan.columns, scan.columns < 9 ? scan.columns : 9, scan.rows);
        conform(on, &scan, "");
    }
}

static void batches_and_lanes(void **state) {
    const target *on = usable_target(state);
    const char *settings[] = {"batch=1 lanes=1",    "batch=1 lanes=4", "batch=3 lanes=2 threads=3",
                              "batch=37 threads=1", "batch=39",        "batch=1024"};
    for (int i = 0; i < COUNT(settings); i++) {
        reference_scan scan = base;
        scan.views = 38;
        resize(&scan, 18, 18, 6);
        conform(on, &scan, settings[i]);
    }
}

static void random_geometries(void **state) {
    const target *on = usable_target(state);
    uint64_t seed = 7;
    for (int i = 0; i < 24; i++) {
        reference_scan scan = base;
        scan.views = 8 + (int)(10 * uniform(&seed));
        scan.columns = 12 + (int)(30 * uniform(&seed));
        scan.rows = 6 + (int)(30 * uniform(&seed));
        scan.sdd = 45 + 100 * uniform(&seed);
        scan.sod = scan.sdd / (1.1 + 4 * uniform(&seed));
        scan.pitch[1] = 0.6 + uniform(&seed);
        scan.center = scan.columns * (0.3 + 0.4 * uniform(&seed));
        scan.center_row = scan.rows * (0.3 + 0.4 * uniform(&seed));
        scan.tilt = i % 2 ? 16 * uniform(&seed) - 8 : 0;
        scan.start = 720 * uniform(&seed) - 360;
        scan.arc = i % 3 ? 360 : -360;
        scan.mask = i % 4 < 2;
        for (int axis = 0; axis < 3; axis++) {
            scan.size[axis] = 3 + (int)(30 * uniform(&seed));
            scan.voxel[axis] = scan.sod / scan.sdd * (0.4 + 2.6 * uniform(&seed));
            scan.offset[axis] = i % 5 < 2 ? 0 : scan.voxel[axis] * (3 * uniform(&seed) - 1.5);
        }
        conform(on, &scan, "");
    }
}

/* Counts of each type, with a flat and a dark that vary from pixel to pixel, binned or not. */
static void counts(void **state) {
    const target *on = usable_target(state);
    const vxc_type types[] = {VXC_UINT8, VXC_UINT16, VXC_FLOAT32};
    for (int bin = 1; bin <= 3; bin++) {
        reference_scan scan = base, stored = base;
        scan.views = stored.views = 10;
        scan.size[2] = stored.size[2] = 12;
        stored.columns = scan.columns * bin + bin - 1;
        stored.rows = scan.rows * bin;
        stored.pitch[0] = stored.pitch[1] = 1.0 / bin;
        stored.center = scan.center * bin + (bin - 1) / 2.0;
        stored.center_row = scan.center_row * bin + (bin - 1) / 2.0;
        size_t image = (size_t)stored.rows * stored.columns, total = image * scan.views;
        size_t binned = (size_t)scan.views * scan.rows * scan.columns;
        float *flat = allocate(2 * image, sizeof *flat), *dark = flat + image;
        double *integrals = allocate(binned, sizeof *integrals), scale = bin == 1 ? 1 : 200;
        void *pixels = allocate(total, sizeof(float));
        uint64_t seed = 3;
        for (size_t i = 0; i < image; i++) {
            flat[i] = (float)(scale * (200 + 50 * uniform(&seed)));
            dark[i] = (float)(scale * 9 * uniform(&seed));
        }
        for (size_t i = 0; i < total; i++) {
            double count = floor(scale * (10 + 240 * uniform(&seed)));
            if (bin == 1)
                ((uint8_t *)pixels)[i] = (uint8_t)count;
            else if (bin == 2)
                ((uint16_t *)pixels)[i] = (uint16_t)count;
            else
                ((float *)pixels)[i] = (float)count;
            size_t at = i % image, column = at % stored.columns / bin,
                   row = i / stored.columns / bin;
            if (column < (size_t)scan.columns)
                integrals[row * scan.columns + column] +=
                    (count - dark[at]) / (flat[at] - dark[at]) / (bin * bin);
        }
        for (size_t i = 0; i < binned; i++)
            integrals[i] = -log(integrals[i]);

        vxc_options *options = options_for(&stored, on->settings);
        vxc_array views = vxc_array_3d(pixels, types[bin - 1], 10, stored.rows, stored.columns);
        vxc_array flats = vxc_array_3d(flat, VXC_FLOAT32, 1, stored.rows, stored.columns);
        vxc_array darks = vxc_array_3d(dark, VXC_FLOAT32, 1, stored.rows, stored.columns);
        apply(options, "input-kind=counts");
        vxc_options_set_numbers(options, "bin", &(double){bin}, 1, NULL);
        vxc_options_set_array(options, "flat", &flats, NULL);
        vxc_options_set_array(options, "dark", &darks, NULL);
        compare(on, &scan, &views, integrals, options);
        free(pixels);
        free(integrals);
        free(flat);
    }
}

/* A detector that only moves in its plane keeps the upright kernels, and the rest take those that
 * assume nothing. */
static void poses_view_by_view(void **state) {
    const target *on = usable_target(state);
    const struct {
        misalignment faults;
        double arc, tilt;
    } cases[] = {
        {.faults = {.jump = 2}, .arc = 360},
        {.faults = {.jump = 1, .roll = 2}, .arc = -360, .tilt = 1},
        {.faults = {.wobble = 2, .runout = 0.5}, .arc = 360},
        {.faults = {.yaw = 12, .pitch = 6}, .arc = 360, .tilt = -3},
        {.faults = {.jump = 1, .roll = 1, .wobble = 2, .runout = 0.5, .yaw = -8}, .arc = 230},
        {.faults = {.jump = 2, .runout = 0.5}, .arc = -230}};
    for (int i = 0; i < COUNT(cases); i++) {
        reference_scan scan = base;
        scan.views = 15 + i;
        scan.arc = cases[i].arc;
        scan.tilt = cases[i].tilt;
        scan.mask = false;
        scan.voxel[2] = 1.1; /* to pass the top and the bottom row */
        resize(&scan, 33, 30, 19);
        reference_pose *poses = misaligned(&scan, &cases[i].faults);
        scan.poses = poses;
        conform(on, &scan, "");
        free(poses);
    }
}

static void shifted_and_leaning_axes(void **state) {
    const target *on = usable_target(state);
    const struct {
        double shift, lean, tilt, arc;
    } cases[] = {{.shift = 1, .lean = 7, .arc = 360},
                 {.lean = -4, .tilt = 2, .arc = 360},
                 {.shift = -1.5, .arc = 360},
                 {.shift = 0.7, .tilt = -3, .arc = 220},
                 {.shift = -1, .lean = 12, .tilt = 1.5, .arc = -230}};
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        reference_scan scan = base;
        scan.parallel = i % 2;
        scan.pitch[0] = scan.pitch[1] = scan.parallel ? 0.5 : 1;
        scan.views = 14;
        scan.shift = cases[i / 2].shift;
        scan.lean = cases[i / 2].lean;
        scan.tilt = cases[i / 2].tilt;
        scan.arc = cases[i / 2].arc;
        scan.center = 19.8;
        scan.voxel[2] = 1.1;
        resize(&scan, 40, 37, 19);
        conform(on, &scan, "");
    }
}

/* Half floats have a narrow range, which must follow the data. */
static void extreme_values(void **state) {
    const target *on = usable_target(state);
    const float scales[] = {1e-12F, 1e9F};
    for (int i = 0; i < COUNT(scales); i++) {
        reference_scan scan = base;
        scan.size[2] = 4;
        vxc_array views = noise_views(&scan, 5);
        for (size_t at = 0; at < elements(&views); at++)
            ((float *)views.data)[at] *= scales[i];
        double *integrals = widened(&views);
        compare(on, &scan, &views, integrals, options_for(&scan, on->settings));
        free(integrals);
        free(views.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(symmetries),
                                       cmocka_unit_test(reflections),
                                       cmocka_unit_test(tilted_and_shifted),
                                       cmocka_unit_test(short_scans),
                                       cmocka_unit_test(parallel_beams),
                                       cmocka_unit_test(offset_detectors),
                                       cmocka_unit_test(windows),
                                       cmocka_unit_test(tall_volumes),
                                       cmocka_unit_test(row_lengths),
                                       cmocka_unit_test(boxes_off_centre),
                                       cmocka_unit_test(tiny_and_odd_sizes),
                                       cmocka_unit_test(batches_and_lanes),
                                       cmocka_unit_test(random_geometries),
                                       cmocka_unit_test(counts),
                                       cmocka_unit_test(extreme_values),
                                       cmocka_unit_test(poses_view_by_view),
                                       cmocka_unit_test(shifted_and_leaning_axes)};
    return run_on_targets(tests, COUNT(tests));
}
