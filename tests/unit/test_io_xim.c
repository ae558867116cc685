/* The pixels of a real Varian file, which no command shows as they are. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "formats/images.h"

enum { COLUMNS = 1024, ROWS = 768 };

/* The file is an air scan behind a bowtie filter for an offset detector. That filter is thinnest at
 * the central ray, which the properties put at column 924, and a wrong sign would at 99. */
static void air_scan_behind_a_bowtie(void **state) {
    const char *data = getenv("VOXCONE_TEST_DATA");
    if (!data)
        skip();
    char path[VXC_PATH_SIZE];
    static float pixels[ROWS][COLUMNS];
    vxc_source *source;
    vxc_format(path, sizeof path, "%s/vendor-varian/FilterBowtie.xim", data);
    assert_int_equal(vxc_images_open(&source, path, VXC_IMAGES_VIEWS, NULL, NULL), VXC_OK);
    assert_true(source->columns == COLUMNS && source->rows == ROWS);
    assert_int_equal(vxc_source_read_floats(source, 0, *pixels, NULL), VXC_OK);
    vxc_source_destroy(source);

    int64_t sum = 0, highest = 0, sums[COLUMNS] = {0};
    int brightest = 0;
    for (int column = 0; column < COLUMNS; column++) {
        for (int row = 0; row < ROWS; row++) {
            sums[column] += (int64_t)pixels[row][column];
            highest = VXC_MAX(highest, (int64_t)pixels[row][column]);
        }
        sum += sums[column];
        brightest = sums[column] > sums[brightest] ? column : brightest;
    }
    assert_int_equal(sum, 6087751423);
    assert_int_equal(highest, 26122);
    print_message("The brightest column is %d.\n", brightest);
    assert_in_range(brightest, 924 - 60, 924 + 60);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(air_scan_behind_a_bowtie)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
