/* Outputs, read back with libtiff and libpng, and what they may replace. */
#include <dirent.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <tiffio.h>
#include <unistd.h>

#include "core/text.h"
#include "job/metadata/metadata.h"
#include "job/metadata/scan_folder.h"
#include "scratch.h"
#include "store/outputs.h"

#define UNWRITABLE(call, words) expect(call, VXC_ERROR_OUTPUT, words)

static const vxc_volume_header small = {{5, 3, 4}, {0.25, 0.0123, 1.5}};

/* Hidden ones too. */
static int entries(const char *path) {
    DIR *folder = opendir(path);
    assert_non_null(folder);
    int count = -2;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void touch(const char *path) {
    fclose(fopen(path, "w"));
}

/* Voxel i of the array holds i. */
static vxc_status write_volume(vxc_output output, vxc_volume_header header, bool finish) {
    vxc_sink *sink;
    VXC_TRY(vxc_sink_create(&sink, &output, &header, report));
    for (int slice = header.size[2] - 1; slice >= 0; slice--) {
        float voxels[15];
        for (int i = 0; i < 15; i++)
            voxels[i] = (float)(slice * 15 + i);
        OK(sink->write(sink, slice, voxels, report));
    }
    vxc_status status = finish ? sink->finish(sink, report) : VXC_OK;
    vxc_sink_destroy(sink);
    return status;
}

static void check_page(TIFF *tiff, int slice) {
    float voxels[15], x = 0, y = 0;
    uint16_t format = 0;
    assert_int_equal(TIFFScanlineSize(tiff), 5 * sizeof(float));
    assert_int_equal(TIFFReadEncodedStrip(tiff, 0, voxels, -1), sizeof voxels);
    for (int i = 0; i < 15; i++)
        assert_true(voxels[i] == (float)(slice * 15 + i));
    TIFFGetField(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
    assert_int_equal(format, SAMPLEFORMAT_IEEEFP);
    assert_float_equal(1 / x, 0.25, 1e-7);
    assert_float_equal(1 / y, 0.0123, 1e-8);
}

static void tiff_stack(void **state) {
    OK(write_volume((vxc_output){"v.tif"}, small, true));
    assert_int_equal(entries("."), 1);
    TIFF *tiff = TIFFOpen("v.tif", "r");
    const char *description = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    assert_non_null(strstr(description, "images=4\nslices=4\nunit=mm\nspacing=1.5\n"));
    assert_false(TIFFIsBigTIFF(tiff));
    for (int slice = 0; slice < 4; slice++) {
        check_page(tiff, slice);
        assert_int_equal(TIFFReadDirectory(tiff), slice < 3);
    }
    TIFFClose(tiff);

    vxc_source *source;
    struct stat about;
    assert_true(stat("v.tif", &about) == 0 && truncate("v.tif", about.st_size - 1) == 0);
    REFUSED(vxc_images_open(&source, "v.tif", VXC_IMAGES_VIEWS, NULL, report), "cut off");
}

/* Only the last slice is written, so the file stays sparse. */
static void bigtiff_past_four_gigabytes(void **state) {
    enum { SIDE = 512, SLICES = 4100 };
    static float voxels[SIDE * SIDE];
    vxc_sink *sink;
    vxc_volume_header header = {{SIDE, SIDE, SLICES}, {0.25, 1, 1}};
    if (vxc_sink_create(&sink, &(vxc_output){"v.tif"}, &header, report) != VXC_OK) {
        UNWRITABLE(VXC_ERROR_OUTPUT, "no room");
        skip();
    }
    voxels[SIDE * SIDE - 1] = 7;
    OK(sink->write(sink, SLICES - 1, voxels, report));
    OK(sink->finish(sink, report));
    vxc_sink_destroy(sink);

    float row[SIDE], resolution = 0;
    TIFF *tiff = TIFFOpen("v.tif", "r");
    assert_true(TIFFIsBigTIFF(tiff) && TIFFSetDirectory(tiff, SLICES - 1));
    assert_true(TIFFLastDirectory(tiff));
    assert_true(TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &resolution) && resolution == 4);
    assert_true(TIFFReadScanline(tiff, row, SIDE - 1, 0) == 1 && row[SIDE - 1] == 7);
    TIFFClose(tiff);

    vxc_source *source;
    row[SIDE - 1] = 0;
    OK(vxc_images_open(&source, "v.tif", VXC_IMAGES_VIEWS, NULL, report));
    OK(source->read(source, SLICES - 1, (vxc_range){SIDE - 1, 1}, row, report));
    assert_true(row[SIDE - 1] == 7);
    vxc_source_destroy(source);
}

static void npy_volume(void **state) {
    static const char start[] =
        "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (4, 3, 5), }  ";
    OK(write_volume((vxc_output){"v.npy"}, small, true));
    float data[128];
    FILE *file = fopen("v.npy", "rb");
    assert_int_equal(fread(data, 1, sizeof data, file), 128 + 60 * sizeof(float));
    fclose(file);
    assert_memory_equal(data, start, sizeof start - 1);
    assert_int_equal(((char *)data)[127], '\n');
    for (int i = 0; i < 60; i++)
        assert_true(data[32 + i] == (float)i);
}

static void folder_of_slices(void **state) {
    mkdir("empty", 0777);
    OK(write_volume((vxc_output){"empty/"}, small, true));
    OK(write_volume((vxc_output){"v/"}, small, true));
    TIFF *tiff = TIFFOpen("v/slice_0003.tif", "r");
    check_page(tiff, 3);
    TIFFClose(tiff);

    touch("v/photo.tif");
    vxc_volume_header fewer = small;
    fewer.size[2] = 2;
    REFUSED(write_volume((vxc_output){"v/"}, fewer, true), "--force");
    OK(write_volume((vxc_output){"v/", true}, fewer, false));
    assert_int_equal(entries("v"), 5);
    OK(write_volume((vxc_output){"v/", true}, fewer, true));
    assert_int_equal(entries("v"), 3);
    assert_int_equal(access("v/photo.tif", F_OK), 0);
}

static void unfinished_outputs_leave_nothing(void **state) {
    OK(write_volume((vxc_output){"v.tif"}, small, false));
    OK(write_volume((vxc_output){"v/"}, small, false));
    assert_int_equal(entries("."), 0);
}

static void existing_outputs_and_inputs_are_kept(void **state) {
    touch("v.tif");
    REFUSED(write_volume((vxc_output){"v.tif"}, small, true), "--force");
    REFUSED(write_volume((vxc_output){"v.tif/", true}, small, true), "not a folder");
    OK(write_volume((vxc_output){"v.tif", true}, small, true));
    mkdir("d.tif", 0777);
    REFUSED(write_volume((vxc_output){"d.tif", true}, small, true), "not an ordinary file");

    vxc_inputs inputs = {0};
    mkdir("a", 0777);
    mkdir("a/b", 0777);
    touch("a/b/in.tif");
    assert_true(link("a/b/in.tif", "hard.tif") == 0 && symlink("a", "soft") == 0);
    OK(vxc_inputs_add(&inputs, "a/b/in.tif", report));
    REFUSED(write_volume((vxc_output){"hard.tif", true, &inputs}, small, true), "is the input");
    REFUSED(write_volume((vxc_output){"soft/", true, &inputs}, small, true), "contains the input");
    OK(write_volume((vxc_output){"a/b/out.tif", false, &inputs}, small, true));
    vxc_inputs_free(&inputs);
}

static void hopeless_outputs_fail_at_once(void **state) {
    vxc_volume_header huge = {{65536, 65536, 65536}, {1, 1, 1}};
    REFUSED(write_volume((vxc_output){"v.png"}, small, true), ".tif, .nrrd, .mha, .npy");
    UNWRITABLE(write_volume((vxc_output){"none/v.tif"}, small, true), "does not exist");
    UNWRITABLE(write_volume((vxc_output){"v.npy"}, huge, true), "no room");
    UNWRITABLE(write_volume((vxc_output){"v/"}, huge, true), "no room");

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    vxc_status status = write_volume((vxc_output){"v.tif"}, small, true);
    setrlimit(RLIMIT_FSIZE, &limit);
    UNWRITABLE(status, "ulimit");
    assert_int_equal(entries("."), 0);
}

static void picture(void **state) {
    uint8_t pixels[6] = {0, 1, 2, 100, 200, 255}, back[6];
    const vxc_array array = vxc_array_3d(pixels, VXC_UINT8, 1, 2, 3);
    vxc_options *grey = vxc_options_create();
    OK(vxc_options_set(grey, "color", "no", report));
    OK(vxc_array_save(&array, "p.png", grey, report));
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, "p.png"));
    assert_true(image.width == 3 && image.height == 2 && image.format == PNG_FORMAT_GRAY);
    assert_true(png_image_finish_read(&image, NULL, back, 0, NULL));
    assert_memory_equal(back, pixels, sizeof pixels);
    REFUSED(vxc_array_save(&array, "p.png", grey, report), "--force");
    vxc_options_destroy(grey);
}

static void strided_array(void **state) {
    int16_t numbers[6] = {1, 2, 3, 4, 5, 6};
    const int16_t wanted[6] = {3, 6, 2, 5, 1, 4};
    const vxc_array turned = {numbers + 2, VXC_INT16, 2, {3, 2}, {-1, 3}};
    const char *const paths[] = {"a.npy", "a.tif"};
    for (int i = 0; i < VXC_COUNT(paths); i++) {
        vxc_array back;
        OK(vxc_array_save(&turned, paths[i], NULL, report));
        OK(vxc_array_load(&back, paths[i], NULL, report));
        assert_true(back.type == VXC_INT16 && back.rank == 2 && back.shape[0] == 3);
        assert_memory_equal(back.data, wanted, sizeof wanted);
        vxc_array_free(&back);
    }
}

static void expect_text(const char *path, const char *wanted) {
    char text[256] = "";
    FILE *file = fopen(path, "r");
    assert_true(fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    assert_string_equal(text, wanted);
}

static void scan_folder(void **state) {
    vxc_options *options = vxc_options_create();
    OK(vxc_options_set(options, "pixel-size", "1, 2", report));
    OK(vxc_options_set(options, "force", "yes", report));
    OK(vxc_options_set_numbers(options, "angles", (double[]){0, 90.1}, 2, report));
    vxc_scan_folder folder;
    vxc_sink *truth;
    uint16_t pixels[2][2] = {{1, 2}, {3, 4095}}, back[2];
    OK(vxc_scan_folder_create(&folder, &(vxc_output){"s"}, 2, 1000, report));
    for (int view = 0; view < 2; view++)
        OK(vxc_scan_folder_view(&folder, view, pixels[view], 1, 2, report));
    OK(vxc_scan_folder_truth(&folder, &truth, &small, report));
    OK(truth->finish(truth, report));
    vxc_sink_destroy(truth);
    assert_int_not_equal(access("s", F_OK), 0);
    OK(vxc_scan_folder_finish(&folder, options, report));
    vxc_temporary_discard(&folder.file);

    assert_int_equal(entries("s"), 5);
    expect_text("s/scan.ini",
                "[scan]\nprojections = view_*.tif\npixel-size = 1, 2\nangles = angles.txt\n");
    expect_text("s/angles.txt", "0\n90.1\n");
    OK(vxc_ini_read(options, "s/scan.ini", VXC_LEVEL_SCAN, report));
    vxc_options_destroy(options);
    TIFF *tiff = TIFFOpen("s/view_0001.tif", "r");
    assert_int_equal(TIFFReadScanline(tiff, back, 0, 0), 1);
    assert_memory_equal(back, pixels[1], sizeof back);
    TIFFClose(tiff);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(tiff_stack),
        TEST(bigtiff_past_four_gigabytes),
        TEST(npy_volume),
        TEST(folder_of_slices),
        TEST(unfinished_outputs_leave_nothing),
        TEST(existing_outputs_and_inputs_are_kept),
        TEST(hopeless_outputs_fail_at_once),
        TEST(picture),
        TEST(strided_array),
        TEST(scan_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
