/* Choosing, ordering and checking the files of a series. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tiffio.h>
#include <unistd.h>

#include "core/text.h"
#include "formats/images.h"
#include "scratch.h"

/* An image of one row, each pixel of which is `value`. */
static void write_image(const char *path, int columns, int value) {
    uint8_t row[8];
    memset(row, value, sizeof row);
    TIFF *tiff = TIFFOpen(path, "w");
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, columns);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFWriteScanline(tiff, row, 0, 0);
    TIFFClose(tiff);
}

/* Image i is named before, i * stride, after; and holds i. */
static void write_series(const char *before, int digits, const char *after, int count, int stride) {
    char path[128];
    for (int i = 0; i < count; i++)
        write_image(vxc_format(path, sizeof path, "%s%0*d%s", before, digits, i * stride, after), 4,
                    i);
}

/* Checks that the path gives `views` images whose values grow. */
static vxc_status open_series(const char *path, vxc_image_choice choice, int views) {
    vxc_source *source;
    vxc_inputs inputs = {0};
    vxc_status status = vxc_images_open(&source, path, choice, &inputs, report);
    size_t files = inputs.count;
    vxc_inputs_free(&inputs);
    VXC_TRY(status);
    assert_int_equal(source ? source->views : 0, views);
    assert_int_equal(files, views);
    for (int view = 0, previous = -1; view < views; view++) {
        uint8_t row[4];
        OK(source->read(source, view, (vxc_range){0, 1}, row, report));
        assert_true(row[3] > previous);
        previous = row[3];
    }
    vxc_source_destroy(source);
    return VXC_OK;
}

static void expect_warning(const char *code, const char *words) {
    const vxc_warning *warning = vxc_report_warning(report, 0);
    assert_non_null(warning);
    assert_string_equal(warning->code, code);
    assert_non_null(strstr(warning->message, words));
}

static void files_sort_by_number(void **state) {
    mkdir("scan [2]*", 0777);
    write_series("scan [2]*/p", 1, "_cam1.tif", 30, 4);
    rename("scan [2]*/p8_cam1.tif", "scan [2]*/p8_cam1.TIF");
    write_image("scan [2]*/._p0_cam1.tif", 2, 0);
    write_image("scan [2]*/Thumbs.db", 2, 0);
    mkdir("scan [2]*/folder.tif", 0777);
    OK(open_series("scan [2]*", VXC_IMAGES_VIEWS, 30));
    OK(open_series("scan [2]*/p*.tif", VXC_IMAGES_VIEWS, 30));
    OK(open_series("scan [2]*/p?_cam1.tif", VXC_IMAGES_ALL, 3));
    assert_null(vxc_report_warning(report, 0));
}

static void nothing_to_find(void **state) {
    OK(open_series(".", VXC_IMAGES_VIEWS, 0));
    OK(open_series("none/*.tif", VXC_IMAGES_VIEWS, 0));
    REFUSED(open_series("none.tif", VXC_IMAGES_VIEWS, 0), "none.tif does not exist");
    write_image("a.jpg", 4, 0);
    REFUSED(open_series("a.jpg", VXC_IMAGES_VIEWS, 0), ".tif, .tiff, .png, .npy");
    mkfifo("pipe.tif", 0666);
    REFUSED(open_series("pipe.tif", VXC_IMAGES_VIEWS, 0), "not an ordinary file");
}

static void strays_are_passed_over(void **state) {
    write_series("view_", 4, ".tif", 5, 1);
    write_image("truth.tif", 2, 0);
    OK(open_series(".", VXC_IMAGES_VIEWS, 5));
    assert_null(vxc_report_warning(report, 0));
    write_image("dark.tif", 4, 0);
    OK(open_series(".", VXC_IMAGES_VIEWS, 5));
    expect_warning("stray-files", "dark.tif");
    write_series("flat_", 2, ".tif", 9, 1);
    write_series("view_", 4, "_small.tif", 2, 1);
    OK(open_series("*.tif", VXC_IMAGES_VIEWS, 5));
}

static void names_with_several_numbers(void **state) {
    char path[64];
    for (int i = 0; i < 6; i++)
        write_image(vxc_format(path, sizeof path, "t%d_%03d_%.1fdeg.tif", 100 + i * i, i, i * 0.9),
                    4, i);
    OK(open_series("t*", VXC_IMAGES_VIEWS, 6));
    write_series("a1_", 3, ".tif", 3, 1);
    write_series("a2_", 3, ".tif", 7, 1);
    OK(open_series("a*", VXC_IMAGES_VIEWS, 7));
    write_series("a1_", 3, ".tif", 7, 1);
    REFUSED(open_series("a*", VXC_IMAGES_VIEWS, 0), "a1_000.tif and a2_000.tif");
    write_image("a2_4.tif", 4, 0);
    REFUSED(open_series("a2*", VXC_IMAGES_VIEWS, 0), "the same number");
}

static void a_hole_is_named(void **state) {
    write_series("p_", 4, ".tif", 9, 4);
    remove("p_0004.tif");
    REFUSED(open_series(".", VXC_IMAGES_VIEWS, 0), "p_0004.tif is missing");
    OK(open_series(".", VXC_IMAGES_ALL, 8));
    OK(open_series(".", VXC_IMAGES_LISTED_VIEWS, 8));
    expect_warning("numbering-gap", "p_0004.tif");
}

static void the_odd_view_is_named(void **state) {
    for (int odd = 0; odd < 5; odd++) {
        char path[16], words[64];
        write_series("p", 1, ".tif", 5, 1);
        write_image(vxc_format(path, sizeof path, "p%d.tif", odd), 3, 0);
        REFUSED(open_series(".", VXC_IMAGES_VIEWS, 0),
                vxc_format(words, sizeof words, "%s has 3 x 1 pixels of uint8, but", path));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(files_sort_by_number),       TEST(nothing_to_find), TEST(strays_are_passed_over),
        TEST(names_with_several_numbers), TEST(a_hole_is_named), TEST(the_odd_view_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
