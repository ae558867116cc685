/* The corrected source: its rows, its first pass, and plans that are given other views. */
#include <stdio.h>
#include <stdlib.h>

#include "correct/corrections.h"
#include "harness.h"

enum { VIEWS = 19, ROWS = 150, COLUMNS = 46, BIN = 2, PIXELS = ROWS / BIN * (COLUMNS / BIN) };

typedef struct {
    uint16_t counts[VIEWS][ROWS][COLUMNS];
    vxc_source *views;
    vxc_flat_field levels;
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
    f->levels = (vxc_flat_field){true, 1e-3F, 0.5F};
    f->from = (vxc_correcting){f->views, &f->levels, &f->corrections, .budget = UINT64_MAX};
    assert_done(vxc_pool_create(&f->from.pool, 3, f->report), f->report);
    return 0;
}

/* `outliers` comes first, and so begins the list anew. */
static void add_stage(fixture *f, const vxc_stage_kind *kind, double first, int bin) {
    const vxc_trajectory geometry = {.views = VIEWS,
                                     .poses = &(vxc_pose){.source = {0, -100, 0},
                                                          .principal = {0, 100, 0},
                                                          .right = {1, 0, 0},
                                                          .up = {0, 0, 1}},
                                     .detector = {.columns = COLUMNS / bin,
                                                  .rows = ROWS / bin,
                                                  .pitch = {0.02, 0.03},
                                                  .center = {11, 37}},
                                     .circle = {.sod = 100, .sdd = 200}};
    vxc_option_value options[VXC_STAGE_OPTIONS] = {{.stated = true, .numbers = {first}},
                                                   {.stated = true, .numbers = {20}}};
    if (kind == &vxc_outliers_stage) {
        options[1] = (vxc_option_value){.numbers = {2.5}};
        f->corrections =
            (vxc_corrections){.rows = ROWS / bin, .columns = COLUMNS / bin, .bin = bin};
    }
    if (kind->choice && first != 0)
        snprintf(options->word, sizeof options->word, "%s", kind->choice);
    int before = f->corrections.count;
    assert_done(vxc_corrections_add(&f->corrections, kind, options,
                                    &(vxc_stage_scan){.geometry = &geometry, .bin = bin},
                                    f->report),
                f->report);
    assert_int_equal(f->corrections.count, before + (first != 0));
}

static void choose_stages(fixture *f, bool paganin, bool sort) {
    add_stage(f, &vxc_outliers_stage, 1, BIN);
    add_stage(f, &vxc_paganin_stage, paganin ? 400 : 0, BIN);
    add_stage(f, &vxc_rings_sort_stage, sort, BIN);
    add_stage(f, &vxc_smooth_stage, 1.6, BIN);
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
        choose_stages(f, variant & 1, variant & 2);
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
    add_stage(f, &vxc_outliers_stage, 1, 1);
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

/* Each row is read by itself, as by the thinnest slab. */
static void shadows_are_dense_and_dead_pixels_are_not(void **state) {
    fixture *f = *state;
    static double expected[ROWS][COLUMNS];
    for (int row = 0; row < ROWS; row++)
        for (int x = 0; x < COLUMNS; x++) {
            bool shadow = hypot(x - 19.5, row - 59.5) < 8 || (row > 99 && x > 14 && x < 18);
            bool dead = x == 5 || x == 33 || x == 34 || row == 20 || row == 30 || row == 31;
            f->counts[0][row][x] = shadow || dead ? 0 : 800;
            expected[row][x] = log(1000.0 / (shadow ? 1 : 800));
        }
    f->corrections = (vxc_corrections){.rows = ROWS, .columns = COLUMNS, .bin = 1};
    vxc_source *source = NULL;
    assert_done(vxc_corrected_open(&source, &f->from, (vxc_range){0, ROWS}, NULL, f->report),
                f->report);
    for (int row = 0; row < ROWS; row++) {
        float found[COLUMNS];
        assert_done(source->read(source, 0, (vxc_range){row, 1}, found, f->report), f->report);
        /* The narrow pin's tip could be a cluster of dead pixels. */
        for (int x = 0; row != 100 && x < COLUMNS; x++)
            assert_true(fabs(found[x] - expected[row][x]) < 1e-5);
    }
    vxc_source_destroy(source);
}

static void a_first_pass_names_what_it_lacks(void **state) {
    fixture *f = *state;
    const vxc_range rows = {0, ROWS / BIN};
    vxc_source *source = NULL;
    choose_stages(f, false, true);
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
        cmocka_unit_test_setup_teardown(shadows_are_dense_and_dead_pixels_are_not, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_first_pass_names_what_it_lacks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(other_views_get_their_own_tables, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
