/* scan.ini, tables and lists of angles. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "job/metadata/metadata.h"
#include "scratch.h"

static const char *write_bytes(const char *path, const char *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    fwrite(bytes, 1, count, file);
    fclose(file);
    return path;
}

static const char *write_text(const char *path, const char *text) {
    return write_bytes(path, text, strlen(text));
}

static vxc_status try_ini(const char *path) {
    vxc_options *options = vxc_options_create();
    vxc_status status = vxc_ini_read(options, path, VXC_LEVEL_SCAN, report);
    vxc_options_destroy(options);
    return status;
}

static void ini_as_people_write_it(void **state) {
    mkdir("scan", 0777);
    write_text(
        "scan/my.ini",
        "\xEF\xBB\xBF; a comment\r\n[ Scan ]\r\n  SOD = 120.5 ; mm\r\n\tsdd: 300  # mm\r\n\r\n"
        "Pixel_Size = \"1, 2\"\r\nflat = 'a #1.tif' # quoted\r\ndark=/d.tif\r\nsod = 120.50\r\n"
        "[notes]\r\nanything = 1");
    vxc_options *options = vxc_options_create();
    OK(vxc_ini_read(options, "scan/my.ini", VXC_LEVEL_CONFIG, report));
    assert_true(vxc_number(options, OPT_SOD) == 120.5 && vxc_number(options, OPT_SDD) == 300);
    assert_true(options->at[OPT_PIXEL_SIZE].numbers[1] == 2);
    assert_string_equal(options->at[OPT_FLAT].path, "scan/a #1.tif");
    assert_string_equal(options->at[OPT_DARK].path, "/d.tif");
    assert_string_equal(options->at[OPT_SDD].origin, "my.ini line 4");
    assert_int_equal(options->at[OPT_SDD].level, VXC_LEVEL_CONFIG);
    vxc_options_destroy(options);
    OK(try_ini(write_text("a.ini", "[scan]")));
}

static void micrometres_in_utf8_and_latin1(void **state) {
    static const char *const files[] = {"[scan]\n; \xC2\xB5\npixel-size = 50 \xC2\xB5m\n",
                                        "[scan]\n; \xB5\npixel-size = 50 \xB5m\n"};
    for (int i = 0; i < VXC_COUNT(files); i++) {
        vxc_options *options = vxc_options_create();
        OK(vxc_ini_read(options, write_text("a.ini", files[i]), VXC_LEVEL_SCAN, report));
        assert_true(vxc_number(options, OPT_PIXEL_SIZE) == 0.05);
        vxc_options_destroy(options);
    }
}

static void ini_mistakes_name_their_line(void **state) {
    static const char *const cases[][2] = {
        {"[scan]\nsod = 1\nsod = 2\n", "a.ini line 3: sod is `2` here but `1` on line 2"},
        {"[scan]\nflat = a\nflat = b\n", "a.ini line 3: flat"},
        {"[scan]\n\npixelsize = 1\n", "line 3: unknown option `pixelsize`; did you mean"},
        {"[scan]\nforce = yes\n", "line 2: a file cannot set `force`"},
        {"[scan]\nsod = 0,2\n", "decimal comma"},
        {"[scan]\nflat =\n", "line 2: flat has no value"},
        {"[scan]\nsod 12\n", "line 2 is not understood"},
        {"sod = 1\n", "line 1: `sod` is in no [scan] section"},
        {"[other]\nsod = 1\n", "no [scan] section"},
        {"", "no [scan] section"},
    };
    for (int i = 0; i < VXC_COUNT(cases); i++)
        REFUSED(try_ini(write_text("a.ini", cases[i][0])), cases[i][1]);
    REFUSED(try_ini(write_bytes("a.ini", "\xFF\xFE[\0s\0", 6)), "UTF-16");
    assert_int_equal(truncate("a.ini", VXC_MAX_TEXT_BYTES + 1), 0);
    REFUSED(try_ini("a.ini"), "too large");
}

static void long_lines_are_never_cut(void **state) {
    char text[12000];
    OK(try_ini(write_text("a.ini", vxc_format(text, sizeof text, "[scan]\n; %09000d\n", 0))));
    write_text("a.ini", vxc_format(text, sizeof text, "[scan]\nflat = %09000d\n", 0));
    REFUSED(try_ini("a.ini"), "line 2 is longer");

    write_text("a.ini", vxc_format(text, sizeof text, "[scan]\nflat = %03000d\n", 0));
    vxc_options *options = vxc_options_create();
    OK(vxc_ini_read(options, "a.ini", VXC_LEVEL_SCAN, report));
    assert_int_equal(strlen(options->at[OPT_FLAT].path), 3000);
    vxc_options_destroy(options);
}

static vxc_status find_projections(const char *input, const char *projections, bool wanted) {
    vxc_options *options = vxc_options_create();
    vxc_inputs inputs = {0};
    bool described;
    vxc_status status = vxc_input_read(options, input, &inputs, &described, report);
    if (status == VXC_OK) {
        assert_string_equal(options->at[OPT_PROJECTIONS].path, projections);
        assert_int_equal(described, wanted);
        assert_int_equal(inputs.count, wanted);
    }
    vxc_inputs_free(&inputs);
    vxc_options_destroy(options);
    return status;
}

static void input_names_the_projections(void **state) {
    mkdir("s", 0777);
    OK(find_projections("s", "s", false));
    OK(find_projections("s/*.png", "s/*.png", false));
    write_text("s/a.ini", "[scan]\n");
    OK(find_projections("s/", "s", true));
    OK(find_projections("s/a.ini", "s", true));
    write_text("s/b.ini", "[scan]\n");
    REFUSED(find_projections("s", "", true), "several INI files");
    write_text("s/scan.ini", "[scan]\nprojections = v*.tif\n");
    OK(find_projections("s", "s/v*.tif", true));
    REFUSED(find_projections("none.ini", "", true), "none.ini does not exist");
}

static void expect_numbers(vxc_table table, size_t rows, const double numbers[3]) {
    assert_int_equal(table.rows, rows);
    assert_memory_equal(table.numbers, numbers, 3 * sizeof *numbers);
    free(table.numbers);
}

static void angles_in_text(void **state) {
    static const char *const good[] = {"0\n-1.5\n2e1",
                                       "\xEF\xBB\xBF"
                                       "angle (deg)\r\n\r\n0\r\n -1.5 \r\n20\r\n\r\n",
                                       "# angles\r0,\r-1.5 # here\r20\r"};
    static const char *const bad[][2] = {{"0\n0,5\n", "decimal comma"}, {"0\n1 2\n", "line 2"},
                                         {"0\nten\n", "line 2"},        {"nan\n1\n", "line 1"},
                                         {"1.2.3\n", "line 1"},         {"angle\n", "no numbers"}};
    vxc_table table;
    for (int i = 0; i < VXC_COUNT(good); i++) {
        OK(vxc_angles_read(&table, write_text("a.txt", good[i]), report));
        expect_numbers(table, 3, (double[]){0, -1.5, 20});
    }
    for (int i = 0; i < VXC_COUNT(bad); i++)
        REFUSED(vxc_angles_read(&table, write_text("a.txt", bad[i][0]), report), bad[i][1]);
}

static void angles_in_npy(void **state) {
    static const char bytes[] =
        "\x93NUMPY\1\0\x38\0{'descr': '>i8', 'fortran_order': False, 'shape': (3,)}\n"
        "\0\0\0\0\0\0\0\0"
        "\0\0\0\0\0\0\0\5"
        "\0\0\0\0\0\0\1\0";
    vxc_table table;
    OK(vxc_angles_read(&table, write_bytes("a.npy", bytes, sizeof bytes - 1), report));
    expect_numbers(table, 3, (double[]){0, 5, 256});
    REFUSED(vxc_angles_read(&table, write_bytes("a.npy", bytes, sizeof bytes - 2), report),
            "cut off");
}

static void tables_take_any_separator(void **state) {
    static const char *const good[] = {"x y z\n1 2.5\t3", "1,2.5,3", "1, 2.5, 3", "1;2.5;3"};
    vxc_table table;
    for (int i = 0; i < VXC_COUNT(good); i++) {
        OK(vxc_table_read(&table, write_text("a.txt", good[i]), 3, "x y z", report));
        expect_numbers(table, 1, (double[]){1, 2.5, 3});
    }
    REFUSED(vxc_table_read(&table, write_text("a.txt", "1 2,5"), 3, "x y z", report),
            "decimal comma");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ini_as_people_write_it),
        TEST(micrometres_in_utf8_and_latin1),
        TEST(ini_mistakes_name_their_line),
        TEST(long_lines_are_never_cut),
        TEST(input_names_the_projections),
        TEST(angles_in_text),
        TEST(angles_in_npy),
        TEST(tables_take_any_separator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
