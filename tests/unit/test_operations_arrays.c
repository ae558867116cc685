/* What all four operations promise about their arrays: strides, memory, types and work buffers. */
#include <math.h>
#include <string.h>

#include "mirror.h"

static const struct example {
    creator create;
    vxc_type type;
    shape lengths;
    const char *settings;
} examples[] = {
    {vxc_fft_create, VXC_COMPLEX64, {5, 6, 7}, "rank=2"},
    {vxc_fft_create, VXC_COMPLEX128, {3, 31}, "inverse=yes"},
    {vxc_fft_create, VXC_FLOAT32, {3, 4, 10}, "rank=3"},
    {vxc_fft_create, VXC_COMPLEX128, {4, 5}, "rank=2 inverse=yes real=9"},
    {vxc_blur_create, VXC_FLOAT32, {301}, "sigma=2"},
    {vxc_blur_create, VXC_FLOAT32, {301}, "sigma=0.8 order=1"},
    {vxc_blur_create, VXC_FLOAT32, {520, 19}, "sigma=3 order=2 axis=0 edge=zero"},
    {vxc_blur_create, VXC_UINT8, {9, 13, 4}, "sigma=1"},
    {vxc_resample_create, VXC_FLOAT32, {17, 23}, "matrix=0.8,0.6,-3,-0.6,0.8,5 address=mirror"},
    {vxc_resample_create,
     VXC_UINT8,
     {8, 9, 4},
     "matrix=2,0,1,0,3,0 size=5,7 interpolation=point address=wrap"},
    {vxc_batchnorm_create, VXC_FLOAT32, {13, 3, 5}, "gamma=2 beta=1"},
    {vxc_batchnorm_create, VXC_FLOAT32, {4, 300}, ""},
};

typedef struct {
    vxc_array input, expected; /* from contiguous host arrays, which the other tests judge */
    vxc_operation *operation;
} trial;

static trial begin(const target *on, const struct example *e) {
    bool bytes = e->type == VXC_UINT8;
    trial t = {noise(e->type, e->lengths, bytes ? 0 : -1, bytes ? 255 : 1, 9)};
    t.expected = result_of(on, e->create, &t.input, e->settings);
    t.operation = plan_on(on, e->create, &t.input, e->settings);
    return t;
}

enum { CONTIGUOUS, OFFSET, PADDED, BACKWARDS, TRANSPOSED, LAYOUTS };

static vxc_array storage_for(const vxc_array *array) {
    return blank(array->type, (shape){(int64_t)elements(array) * 8});
}

/* An array like `like`, somewhere in the storage. */
static vxc_array laid_out(const vxc_array *like, const vxc_array *storage, int layout) {
    vxc_array view = *like;
    int64_t step = layout == BACKWARDS ? 2 : 1, first = layout == OFFSET;
    for (int i = 0; i < view.rank && layout > OFFSET; i++) {
        int axis = layout == TRANSPOSED ? i : view.rank - 1 - i;
        bool reversed = layout == BACKWARDS && i != 1;
        view.strides[axis] = reversed ? -step : step;
        first += reversed ? step * (view.shape[axis] - 1) : 0;
        step *= view.shape[axis] + (layout == PADDED);
    }
    view.data = (char *)storage->data + first * (int64_t)vxc_type_size(view.type);
    view.memory = storage->memory;
    return view;
}

static void fill(const vxc_array *to, const vxc_array *from) {
    for (size_t i = 0; i < elements(from); i++)
        set_element(to, i, element(from, i));
}

/* Compares whole storages, so a write between or past the output's elements shows too. */
static void check_layouts(const target *on, const trial *t, const int layouts[2], bool in_place,
                          bool mirrored) {
    vxc_array storages[] = {storage_for(&t->input), storage_for(&t->expected)};
    vxc_array wanted = storage_for(&t->expected);
    vxc_array input = laid_out(&t->input, &storages[0], layouts[0]);
    vxc_array output = laid_out(&t->expected, &wanted, layouts[1]);
    fill(&input, &t->input);
    fill(&output, &t->expected);

    mirror copies[2];
    for (int i = 0; i < 2; i++)
        copies[i] = mirrored ? mirror_open(on, &storages[i]) : (mirror){storages[i], storages[i]};
    input = laid_out(&t->input, &copies[0].view, layouts[0]);
    output = laid_out(&t->expected, &copies[!in_place].view, layouts[1]);
    vxc_run run = VXC_RUN_INIT;
    run.stream = copies[0].stream;
    execute(t->operation, &input, &output, &run);
    for (int i = 0; i < 2; i++)
        mirror_close(&copies[i]);

    const char *what =
        TEXT("layouts %d and %d%s", layouts[0], layouts[1], mirrored ? ", mirrored" : "");
    output = laid_out(&t->expected, &storages[!in_place], layouts[1]);
    /* An FFT library may take another route in place, and round differently. */
    if (in_place && output.type >= VXC_COMPLEX64) {
        assert_close(&output, &t->expected, output.type == VXC_COMPLEX64 ? 1e-6 : 1e-14, what);
        fill(&output, &t->expected);
    }
    assert_same_bits(&storages[!in_place], &wanted, what);
}

static void takes_any_strides(void **state) {
    const target *on = usable_target(state);
    for (int e = 0; e < COUNT(examples); e++) {
        trial t = begin(on, &examples[e]);
        for (int layout = 0; layout < LAYOUTS; layout++) {
            check_layouts(on, &t, (int[]){layout, (layout + 1) % LAYOUTS}, false, false);
            check_layouts(on, &t, (int[]){layout, layout}, false, true);
        }
        vxc_operation_destroy(t.operation);
    }
}

static void works_in_place(void **state) {
    const target *on = usable_target(state);
    for (int e = 0; e < COUNT(examples); e++) {
        trial t = begin(on, &examples[e]);
        bool alike = t.input.type == t.expected.type &&
                     !memcmp(t.input.shape, t.expected.shape, sizeof t.input.shape);
        for (int mirrored = 0; mirrored < 2 && alike; mirrored++) {
            check_layouts(on, &t, (int[]){CONTIGUOUS, CONTIGUOUS}, true, mirrored);
            check_layouts(on, &t, (int[]){BACKWARDS, BACKWARDS}, true, mirrored);
        }
        vxc_operation_destroy(t.operation);
    }
}

/* Each type gives what the same numbers give as floats, rounded if the output is an image's. */
static void takes_every_real_type(void **state) {
    const target *on = usable_target(state);
    static const struct example kinds[] = {
        {vxc_fft_create, VXC_FLOAT64, {7, 10}, "rank=2"},
        {vxc_blur_create, VXC_FLOAT32, {7, 10}, "sigma=1.2"},
        {vxc_blur_create, VXC_FLOAT32, {7, 10}, "sigma=1.2 order=1 axis=0"},
        {vxc_resample_create, VXC_FLOAT32, {7, 10}, "matrix=0.7,0,0.2,0,0.9,0.4"},
        {vxc_batchnorm_create, VXC_FLOAT32, {7, 10}, ""}};
    static const double ranges[][2] = {
        [VXC_UINT8] = {0, 255},   [VXC_UINT16] = {0, 65535},     [VXC_UINT32] = {0, 4e9},
        [VXC_INT8] = {-128, 127}, [VXC_INT16] = {-32768, 32767}, [VXC_INT32] = {-2e9, 2e9},
        [VXC_FLOAT32] = {-1, 1},  [VXC_FLOAT64] = {-1, 1}};
    for (int k = 0; k < COUNT(kinds); k++)
        for (vxc_type type = VXC_UINT8; type <= VXC_FLOAT64; type++) {
            vxc_array x = noise(type, kinds[k].lengths, ranges[type][0], ranges[type][1], 4);
            vxc_array floats = converted(&x, kinds[k].type);
            vxc_array actual = result_of(on, kinds[k].create, &x, kinds[k].settings);
            vxc_array expected = result_of(on, kinds[k].create, &floats, kinds[k].settings);
            const char *what = TEXT("type %d, %s", type, kinds[k].settings);
            if (actual.type < VXC_FLOAT32)
                assert_each_close(&actual, &expected, 0.5, what);
            else
                assert_close(&actual, &expected, 1e-6, what);
        }
}

/* The buffer holds NaN beforehand, and has a margin that must stay so. */
static void check_workspace(const target *on, const trial *t, size_t needed,
                            const struct example *e) {
    enum { MARGIN = 512 };
    vxc_array buffer = blank(VXC_UINT8, (shape){(int64_t)needed + MARGIN});
    vxc_array output = blank_output(t->operation), margin = blank(VXC_UINT8, (shape){MARGIN});
    mirror copy = mirror_open(on, &buffer);
    vxc_run run = VXC_RUN_INIT;
    run.workspace = copy.view.data;
    run.workspace_bytes = needed - 1;
    vxc_report *report = vxc_report_create();
    assert_int_equal(vxc_operation_execute(t->operation, &t->input, &output, &run, report),
                     VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(report), TEXT("%zu", needed)));
    vxc_report_destroy(report);
    assert_blank(&output);

    run.workspace_bytes = needed;
    execute(t->operation, &t->input, &output, &run);
    mirror_close(&copy);
    assert_same_bits(&output, &t->expected, e->settings);
    margin.data = (char *)buffer.data + needed;
    assert_blank(&margin);
    /* An FFT library need not use all that it asks for, but a blur does. */
    if (e->create == vxc_blur_create)
        assert_memory_not_equal(buffer.data, blank(VXC_UINT8, buffer.shape).data, needed);
}

static void uses_the_callers_work_buffer(void **state) {
    const target *on = usable_target(state);
    int tried = 0;
    for (int e = 0; e < COUNT(examples); e++) {
        trial t = begin(on, &examples[e]);
        size_t needed = vxc_operation_workspace(t.operation);
        if (needed)
            check_workspace(on, &t, needed, &examples[e]);
        tried += needed > 0;
        vxc_operation_destroy(t.operation);
    }
    assert_true(tried >= 4);
}

static void verifies_only_a_right_output(void **state) {
    const target *on = usable_target(state);
    vxc_report *report = vxc_report_create();
    for (int e = 0; e < COUNT(examples); e++) {
        trial t = begin(on, &examples[e]);
        assert_done(vxc_operation_verify(t.operation, &t.input, &t.expected, NULL, report), report);
        double limit = vxc_report_find(report, "verify-limit")->numbers[0];
        bool bytes = t.expected.type == VXC_UINT8;
        vxc_array spoilt[] = {converted(&t.expected, t.expected.type),
                              converted(&t.expected, t.expected.type)};
        for (size_t i = 0; i < elements(&t.expected); i++)
            set_element(&spoilt[0], i, element(&t.expected, i) * (bytes ? 0.95 : 1 - 3 * limit));
        size_t last = elements(&t.expected) - 1;
        set_element(&spoilt[1], last, bytes ? (int)element(&t.expected, last) ^ 128 : NAN);
        for (int i = 0; i < 2; i++) {
            assert_int_equal(vxc_operation_verify(t.operation, &t.input, &spoilt[i], NULL, report),
                             VXC_ERROR_DEVICE);
            assert_true(vxc_report_find(report, "verify-error")->numbers[0] > limit);
        }
        vxc_operation_destroy(t.operation);
    }
    vxc_report_destroy(report);
}

static void gives_the_same_bits_on_any_threads(void **state) {
    const target *on = usable_target(state);
    static const struct example large[] = {
        {vxc_fft_create, VXC_FLOAT32, {4001, 25}, "rank=1"},
        {vxc_blur_create, VXC_FLOAT32, {530, 270}, "sigma=4"},
        {vxc_blur_create, VXC_FLOAT32, {150001}, "sigma=40"},
        {vxc_resample_create, VXC_FLOAT32, {150, 300}, "matrix=1,0.1,0,-0.1,1,0"},
        {vxc_batchnorm_create, VXC_FLOAT32, {70001, 3}, "gamma=1"},
        {vxc_batchnorm_create, VXC_FLOAT32, {30, 2001}, "gamma=1"}};
    if (!strstr(on->settings, "backend=cpu"))
        skip();
    for (const struct example *e = large; e < large + COUNT(large); e++) {
        vxc_array x = noise(e->type, e->lengths, -1, 1, 3);
        vxc_array one = result_of(on, e->create, &x, TEXT("threads=1 %s", e->settings));
        vxc_array five = result_of(on, e->create, &x, TEXT("threads=5 %s", e->settings));
        assert_same_bits(&five, &one, e->settings);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {OPERATION_TEST(takes_any_strides),
                                       OPERATION_TEST(works_in_place),
                                       OPERATION_TEST(takes_every_real_type),
                                       OPERATION_TEST(uses_the_callers_work_buffer),
                                       OPERATION_TEST(verifies_only_a_right_output),
                                       OPERATION_TEST(gives_the_same_bits_on_any_threads)};
    return run_on_devices(tests, COUNT(tests));
}
