#include "harness.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The errors are two to three times the worst that the conformance suite finds, but for those of
 * `fast` on a GPU, which is near its documented limit. */
static const target targets[] = {
    {.name = "portable",
     .settings = "backend=cpu instruction-set=portable",
     .exact_error = 4e-5,
     .fast_error = 4e-5},
    {.name = "avx2",
     .settings = "backend=cpu instruction-set=avx2",
     .exact_error = 4e-5,
     .fast_error = 2e-3},
    {.name = "avx512",
     .settings = "backend=cpu instruction-set=avx512",
     .exact_error = 4e-5,
     .fast_error = 2e-3},
    {.name = "cuda-streams",
     .settings = "backend=cuda executor=streams",
     .exact_error = 1e-4,
     .fast_error = 5e-3},
    {.name = "cuda-capture",
     .settings = "backend=cuda executor=capture",
     .exact_error = 1e-4,
     .fast_error = 5e-3},
    {.name = "cuda-graph",
     .settings = "backend=cuda executor=graph",
     .exact_error = 1e-4,
     .fast_error = 5e-3},
    {.name = "hip-streams",
     .settings = "backend=hip executor=streams",
     .exact_error = 1e-4,
     .fast_error = 5e-3},
    {.name = "hip-capture",
     .settings = "backend=hip executor=capture",
     .exact_error = 1e-4,
     .fast_error = 5e-3},
    {.name = "hip-graph",
     .settings = "backend=hip executor=graph",
     .exact_error = 1e-4,
     .fast_error = 5e-3},
};

static bool is_wanted(int index, bool every_executor) {
    const char *wanted = getenv("VOXCONE_TARGETS"), *name = targets[index].name;
    for (int t = 0; t < index && !every_executor; t++)
        if (!strncmp(targets[t].name, name, strcspn(name, "-")) && is_wanted(t, true))
            return false;
    return !wanted || strstr(wanted, name);
}

static int run_on(const struct CMUnitTest *tests, int count, bool every_executor) {
    struct CMUnitTest *all = allocate((size_t)count * COUNT(targets), sizeof *all);
    char(*names)[128] = allocate((size_t)count * COUNT(targets), sizeof *names);
    size_t total = 0;
    for (int i = 0; i < count; i++)
        for (int t = 0; t < COUNT(targets); t++)
            if (is_wanted(t, every_executor)) {
                snprintf(names[total], sizeof *names, "%s on %s", tests[i].name, targets[t].name);
                all[total] =
                    (struct CMUnitTest){names[total], tests[i].test_func, tests[i].setup_func,
                                        tests[i].teardown_func, (void *)&targets[t]};
                total++;
            }
    int failures = total ? _cmocka_run_group_tests("targets", all, total, NULL, NULL) : 1;
    free(names);
    free(all);
    return failures;
}

int run_on_targets(const struct CMUnitTest *tests, int count) {
    return run_on(tests, count, true);
}

int run_on_devices(const struct CMUnitTest *tests, int count) {
    return run_on(tests, count, false);
}

const target *usable_target(void **state) {
    const target *wanted = *state;
    vxc_options *options = vxc_options_create();
    apply(options, "sod=10 sdd=20 pixel-size=1 arc=360 white-level=1");
    apply(options, wanted->settings);
    const vxc_array views = vxc_array_3d((uint8_t[8]){0}, VXC_UINT8, 2, 2, 2);
    vxc_report *report = vxc_report_create();
    vxc_scan *scan = NULL;
    assert_done(vxc_scan_wrap(&scan, &views, options, report), report);
    vxc_status status = vxc_scan_describe(scan, report);
    if (status != VXC_OK && (status != VXC_ERROR_DEVICE || getenv("VOXCONE_TARGETS")))
        fail_msg("%s", vxc_report_error(report));
    vxc_scan_destroy(scan);
    vxc_report_destroy(report);
    vxc_options_destroy(options);
    if (status != VXC_OK)
        skip();
    return wanted;
}

void apply(vxc_options *options, const char *settings) {
    vxc_report *report = vxc_report_create();
    char name[64], value[256];
    for (int used = 0; sscanf(settings, " %63[^=]=%255s%n", name, value, &used) == 2;
         settings += used)
        assert_done(vxc_options_set(options, name, value, report), report);
    assert_string_equal(settings, "");
    vxc_report_destroy(report);
}

static void set_numbers(vxc_options *options, const char *name, const double *numbers,
                        size_t count) {
    assert_int_equal(vxc_options_set_numbers(options, name, numbers, count, NULL), VXC_OK);
}

static void set_circle(vxc_options *options, const reference_scan *scan) {
    if (!scan->parallel) {
        set_numbers(options, "sod", &scan->sod, 1);
        set_numbers(options, "sdd", &scan->sdd, 1);
    }
    set_numbers(options, "pixel-size", scan->pitch, 2);
    set_numbers(options, "center", &scan->center, 1);
    set_numbers(options, "center-row", &scan->center_row, 1);
    set_numbers(options, "tilt", &scan->tilt, 1);
    set_numbers(options, "start-angle", &scan->start, 1);
    set_numbers(options, "arc", &scan->arc, 1);
    if (scan->shift)
        set_numbers(options, "axis-shift", &scan->shift, 1);
    if (scan->lean)
        set_numbers(options, "axis-lean", &scan->lean, 1);
}

static void set_vectors(vxc_options *options, const reference_scan *scan) {
    _Static_assert(sizeof *scan->poses == 12 * sizeof(double), "a pose is a line of `vectors`");
    double *numbers = allocate((size_t)scan->views, sizeof *scan->poses);
    memcpy(numbers, scan->poses, (size_t)scan->views * sizeof *scan->poses);
    set_numbers(options, "vectors", numbers, 12 * (size_t)scan->views);
    free(numbers);
}

vxc_options *options_for(const reference_scan *scan, const char *settings) {
    vxc_options *options = vxc_options_create();
    (scan->poses ? set_vectors : set_circle)(options, scan);
    set_numbers(options, "cutoff", &scan->cutoff, 1);
    set_numbers(options, "size", (double[]){scan->size[0], scan->size[1], scan->size[2]}, 3);
    set_numbers(options, "voxel-size", scan->voxel, 3);
    set_numbers(options, "offset", scan->offset, 3);
    if (scan->parallel)
        apply(options, "beam=parallel");
    assert_int_equal(vxc_options_set(options, "filter", scan->filter, NULL), VXC_OK);
    apply(options, scan->mask ? "input-kind=attenuation" : "input-kind=attenuation mask=none");
    apply(options, settings);
    return options;
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

double uniform(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-53;
}

size_t elements(const vxc_array *array) {
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= (size_t)array->shape[axis];
    return count;
}

vxc_array noise_views(const reference_scan *scan, uint64_t seed) {
    vxc_array views = vxc_array_3d(NULL, VXC_FLOAT32, scan->views, scan->rows, scan->columns);
    size_t count = elements(&views);
    float *pixels = views.data = allocate(count, sizeof *pixels);
    for (size_t i = 0; i < count; i++)
        pixels[i] = (float)(2 * uniform(&seed) - 1);
    return views;
}

vxc_array reconstruct(const vxc_array *views, const vxc_options *options, vxc_report *report) {
    vxc_report *own = report ? NULL : vxc_report_create();
    report = report ? report : own;
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    assert_done(vxc_scan_wrap(&scan, views, options, report), report);
    assert_done(vxc_plan_create(&plan, scan, NULL, report), report);
    vxc_array volume = {.type = VXC_FLOAT32, .rank = 3};
    vxc_scan_volume_shape(scan, volume.shape);
    volume.data = allocate(elements(&volume), sizeof(float));
    memset(volume.data, 0xff, elements(&volume) * sizeof(float)); /* NaN, if it is left alone */
    assert_done(vxc_plan_execute(plan, NULL, &volume, NULL, report), report);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    vxc_report_destroy(own);
    return volume;
}

double relative_error(const float *actual, const double *expected, size_t count) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
        norm += expected[i] * expected[i];
    }
    assert_true(norm > 0);
    return sqrt(error / norm);
}

double *widened(const vxc_array *floats) {
    size_t count = elements(floats);
    double *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = ((const float *)floats->data)[i];
    return numbers;
}
