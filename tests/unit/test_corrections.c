/* The corrected source: its rows, its first pass, and plans that are given other views. */
#include <stdlib.h>

#include "harness.h"
#include "prepare/corrections.h"

enum { VIEWS = 19, ROWS = 150, COLUMNS = 46, BIN = 2, PIXELS = ROWS / BIN * (COLUMNS / BIN) };

typedef struct {
    uint16_t counts[VIEWS][ROWS][COLUMNS];
    vxc_source *views;
    vxc_levels levels;
    vxc_corrections corrections;
    vxc_correcting from;
    vxc_report *report;
} fixture;

static int set_up(void **state) {
    fixture *f = *state = allocate(1, sizeof *f);
    uint64_t seed = 1;
    for (int view = 0; view < VIEWS; view++)
        for (int row = 0; row < ROWS; row++)
            for (int x = 0; x < COLUMNS; x++) /* whole bins are dead, along a diagonal */
                f->counts[view][row][x] =
                    row / BIN % 23 == x / BIN ? 0 : (uint16_t)(100 + 900 * uniform(&seed));
    f->report = vxc_report_create();
    f->views = NULL;
    vxc_array array = vxc_array_3d(f->counts, VXC_UINT16, VIEWS, ROWS, COLUMNS);
    assert_done(vxc_source_wrap(&f->views, &array, "views", f->report), f->report);
    f->levels = (vxc_levels){true, 1e-3F, 0.5F};
    f->corrections = (vxc_corrections){{[VXC_OUTLIERS] = true, [VXC_SMOOTH] = true},
                                       VIEWS,
                                       ROWS / BIN,
                                       COLUMNS / BIN,
                                       BIN,
                                       .paganin = {30, 40},
                                       .amounts = {[VXC_SMOOTH] = 0.8}};
    f->from = (vxc_correcting){f->views, &f->levels, &f->corrections, .budget = UINT64_MAX};
    assert_done(vxc_pool_create(&f->from.pool, 3, f->report), f->report);
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    vxc_pool_destroy(f->from.pool);
    vxc_source_destroy(f->views);
    vxc_report_destroy(f->report);
    free(f);
    return 0;
}

/* Puts those rows of every view in their places. */
static void read_rows(float *all, const fixture *f, vxc_range rows) {
    vxc_source *source = NULL;
    assert_done(vxc_corrected_open(&source, &f->from, rows, NULL, f->report), f->report);
    for (int view = 0; view < VIEWS; view++) {
        float *place = all + (ptrdiff_t)view * PIXELS + (ptrdiff_t)rows.first * source->columns;
        assert_done(source->read(source, view, rows, place, f->report), f->report);
    }
    assert_int_equal(vxc_corrected_bad_pixels(source), VIEWS * rows.count * BIN * BIN);
    vxc_source_destroy(source);
}

static void rows_depend_on_neither_range_nor_budget(void **state) {
    fixture *f = *state;
    static const vxc_range parts[] = {{0, 1}, {1, 10}, {11, 63}, {74, 1}};
    float *whole = allocate((size_t)VIEWS * PIXELS, sizeof *whole);
    for (int variant = 0; variant < 4; variant++) {
        f->corrections.on[VXC_PAGANIN] = variant & 1;
        f->corrections.on[VXC_RINGS_SORT] = variant & 2;
        f->from.budget = UINT64_MAX;
        read_rows(whole, f, (vxc_range){0, ROWS / BIN});
        for (int tight = 0; tight < 3; tight++) {
            float *pieced = allocate((size_t)VIEWS * PIXELS, sizeof *pieced);
            for (int i = 0; i < COUNT(parts); i++) {
                vxc_corrected_bytes needs =
                    vxc_corrected_needs(&f->corrections, f->views, parts[i]);
                const uint64_t budgets[] = {needs.full_budget, needs.full_budget - 1,
                                            needs.least_budget};
                f->from.budget = budgets[tight];
                read_rows(pieced, f, parts[i]);
            }
            assert_memory_equal(pieced, whole, (size_t)VIEWS * PIXELS * sizeof *whole);
            free(pieced);
        }
    }
    free(whole);
}

static void planted_outliers_go(void **state) {
    fixture *f = *state;
    static float clean[ROWS][COLUMNS], found[ROWS][COLUMNS];
    uint64_t seed = 2;
    for (int row = 0; row < ROWS; row++)
        for (int x = 0; x < COLUMNS; x++) { /* a noisy ball, with 2% of the pixels struck */
            double depth = 1 - pow((x - 22.5) / 20, 2) - pow((row - 75) / 70.0, 2);
            clean[row][x] = (float)(sqrt(fmax(depth, 0)) + 0.02 * uniform(&seed));
            double chance = uniform(&seed), factor = chance < 0.01 ? 0.2 : chance < 0.02 ? 3 : 1;
            f->counts[0][row][x] = (uint16_t)(1000 * factor * expf(-clean[row][x]));
        }
    f->corrections = (vxc_corrections){{[VXC_OUTLIERS] = true}, VIEWS, ROWS, COLUMNS, 1};
    const vxc_range rows = {0, ROWS};
    vxc_source *source = NULL;
    assert_done(vxc_corrected_open(&source, &f->from, rows, NULL, f->report), f->report);
    assert_done(source->read(source, 0, rows, found, f->report), f->report);
    vxc_source_destroy(source);
    int planted = 0, left = 0;
    for (int row = 0; row < ROWS; row++)
        for (int x = 0; x < COLUMNS; x++) {
            planted += fabs(log(f->counts[0][row][x] / 1000.0) + clean[row][x]) > 0.5;
            left += fabsf(found[row][x] - clean[row][x]) > 0.2F;
        }
    print_message("%d of %d are left\n", left, planted);
    assert_true(planted > 100 && 20 * left <= planted);
}

static void a_first_pass_names_what_it_lacks(void **state) {
    fixture *f = *state;
    const vxc_range rows = {0, ROWS / BIN};
    vxc_source *source = NULL;
    f->corrections.on[VXC_RINGS_SORT] = true;
    f->corrections.scratch = "no-such-folder";
    f->from.budget = vxc_corrected_needs(&f->corrections, f->views, rows).least_budget;
    assert_int_equal(vxc_corrected_open(&source, &f->from, rows, NULL, f->report),
                     VXC_ERROR_OUTPUT);
    assert_non_null(strstr(vxc_report_error(f->report), "no-such-folder"));
    f->from.budget--;
    assert_int_equal(vxc_corrected_open(&source, &f->from, rows, NULL, NULL), VXC_ERROR_MEMORY);
    assert_null(source);
}

static void other_views_get_their_own_tables(void **state) {
    fixture *f = *state;
    vxc_options *options = vxc_options_create();
    apply(options, "backend=cpu sod=200 sdd=400 pixel-size=1 arc=360 white-level=1000 size=12 "
                   "rings=mean drift=air");
    const vxc_array own = vxc_array_3d(f->counts[0], VXC_UINT16, 9, ROWS, COLUMNS);
    const vxc_array other = vxc_array_3d(f->counts[9], VXC_UINT16, 9, ROWS, COLUMNS);
    vxc_array expected = reconstruct(&other, options, NULL),
              found = reconstruct(&own, options, NULL);
    size_t bytes = elements(&found) * sizeof(float);
    assert_memory_not_equal(found.data, expected.data, bytes);
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    assert_done(vxc_scan_wrap(&scan, &own, options, f->report), f->report);
    assert_done(vxc_plan_create(&plan, scan, NULL, f->report), f->report);
    assert_done(vxc_plan_execute(plan, &other, &found, NULL, f->report), f->report);
    assert_memory_equal(found.data, expected.data, bytes);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    vxc_options_destroy(options);
    free(found.data);
    free(expected.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(rows_depend_on_neither_range_nor_budget, set_up, tear_down),
        cmocka_unit_test_setup_teardown(planted_outliers_go, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_first_pass_names_what_it_lacks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(other_views_get_their_own_tables, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
