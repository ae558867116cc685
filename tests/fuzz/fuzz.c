/* libFuzzer's targets, one for each parser. FUZZ_TARGET names the one to run.
 *
 * The parsers take paths, so each input is written to a file in the working folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images.h"
#include "job/metadata/metadata.h"

enum { MOST_PIXELS = 1 << 20 }; /* larger images only slow the search */

static vxc_report *report;

/* A failure must come with its reason. */
static bool passed(vxc_status status) {
    if (status != VXC_OK && !*vxc_report_error(report))
        abort();
    vxc_report_begin(report);
    return status == VXC_OK;
}

static void read_rows(const vxc_source *source, int view, vxc_range rows) {
    void *pixels = malloc(vxc_source_row_bytes(source) * (size_t)rows.count);
    passed(source->read(source, view, rows, pixels, report));
    free(pixels);
}

static void as_images(const char *path, vxc_image_choice choice) {
    vxc_source *source = NULL;
    if (passed(vxc_images_open(&source, path, choice, NULL, report)) && source &&
        (int64_t)source->rows * source->columns <= MOST_PIXELS) {
        read_rows(source, 0, (vxc_range){0, source->rows});
        read_rows(source, source->views - 1, (vxc_range){source->rows / 2, 1});
    }
    vxc_source_destroy(source);
}

static void as_views(const char *path) {
    as_images(path, VXC_IMAGES_VIEWS);
}

static void as_volume(const char *path) {
    as_images(path, VXC_IMAGES_SLICES);
}

static void as_array(const char *path) {
    vxc_array array;
    vxc_colour colour;
    if (passed(vxc_whole_read(&array, &colour, path, report)))
        free(array.data);
}

static void as_angles(const char *path) {
    vxc_table table = {0};
    if (passed(vxc_angles_read(&table, path, report)))
        free(table.numbers);
}

static void as_vectors(const char *path) {
    vxc_table table = {0};
    if (passed(vxc_table_read(&table, path, 12, "twelve numbers", report)))
        free(table.numbers);
}

static void as_metadata(const char *path) {
    vxc_options *options = vxc_options_create();
    vxc_inputs inputs = {0};
    bool described;
    if (passed(vxc_input_read(options, path, &inputs, &described, report)))
        vxc_options_publish(options, VXC_FOR_RECONSTRUCT, report);
    vxc_inputs_free(&inputs);
    vxc_options_destroy(options);
}

/* The geometry in a file of views, and the flat that it may carry. */
static void as_headers(const char *path) {
    vxc_options *options = vxc_options_create();
    bool described;
    if (passed(vxc_input_read(options, path, NULL, &described, report)) &&
        passed(vxc_discover(options, path, NULL, report)))
        vxc_options_publish(options, VXC_FOR_RECONSTRUCT, report);
    vxc_options_destroy(options);
    vxc_source *flat = NULL;
    const vxc_image_request request = {VXC_IMAGES_ALL, VXC_ROLE_FLATS, .is_view = true};
    passed(vxc_image_file_open(&flat, path, &request, NULL, report));
    vxc_source_destroy(flat);
}

/* Once without images, and once with views of the seeds' shape and a closing frame. */
static void as_scanner(const char *path) {
    vxc_source views = {.views = 4, .rows = 20, .columns = 32, .stored = VXC_FLOAT32};
    for (int i = 0; i < 2; i++) {
        vxc_options *options = vxc_options_create();
        vxc_scanner scanner = {0};
        bool described = false;
        if (passed(vxc_scanner_read(&scanner, options, path, &described, NULL, report)) &&
            passed(vxc_scanner_match(&scanner, options, i ? &views : NULL, "part.mha", report)))
            vxc_options_publish(options, VXC_FOR_RECONSTRUCT, report);
        vxc_options_destroy(options);
    }
}

typedef struct {
    const char *name; /* also of its folder of seeds */
    const char *file; /* which gets the input */
    void (*readers[3])(const char *path);
    const char *opened; /* the file that leads to `file`, if that is not opened itself */
} target;

static const target targets[] = {
    {"ini", "scan.ini", {as_metadata}},
    {"table", "table.txt", {as_angles, as_vectors}},
    {"npy", "array.npy", {as_views, as_array, as_angles}},
    {"tiff", "image.tif", {as_views, as_array}},
    {"png", "image.png", {as_views, as_array}},
    {"bmp", "image.bmp", {as_array}},
    {"metaimage", "image.mha", {as_views}},
    {"edf", "image.edf", {as_views}},
    {"fits", "image.fits", {as_views}},
    {"xim", "image.xim", {as_views, as_headers}},
    {"zeiss", "scan.txrm", {as_views, as_headers}},
    {"nrrd", "volume.nrrd", {as_volume}},
    {"nifti", "volume.nii", {as_volume}},
    {"vgi", "volume.vgi", {as_volume}},
    {"zarr", "volume.zarr/0/.zarray", {as_volume}, "volume.zarr"},
    {"ctsimu", "scan.json", {as_scanner}},
    {"nikon", "part.xtekct", {as_scanner}},
    {"nikon-angles", "part.ang", {as_scanner}, "part.xtekct"},
    {"skyscan", "part.log", {as_scanner}},
    {"waygate", "part.pca", {as_scanner}},
    {"rx", "unireconstruction.xml", {as_scanner}},
    {"rx-views", "geom.csv", {as_scanner}, "unireconstruction.xml"},
    {"rtk", "geometry.xml", {as_scanner}},
};

static const target *chosen_target(void) {
    const char *name = getenv("FUZZ_TARGET");
    for (int i = 0; name && i < VXC_COUNT(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return &targets[i];
    fputs("Set FUZZ_TARGET to the name of a folder of seeds.\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const target *chosen = chosen_target();
    remove(chosen->file); /* some file systems flush a file that is written over */
    FILE *file = fopen(chosen->file, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) {
        perror(chosen->file);
        exit(2);
    }
    report = vxc_report_create();
    for (int i = 0; i < VXC_COUNT(chosen->readers) && chosen->readers[i]; i++)
        chosen->readers[i](chosen->opened ? chosen->opened : chosen->file);
    vxc_report_destroy(report);
    return 0;
}
