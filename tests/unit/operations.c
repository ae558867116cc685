#include "operations.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void **made;
static size_t made_count;

const char *formatted(char text[256], const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, 256, format, arguments);
    va_end(arguments);
    return text;
}

size_t bytes_of(const vxc_array *array) {
    return elements(array) * vxc_type_size(array->type);
}

vxc_array blank(vxc_type type, const shape lengths) {
    vxc_array array = {.type = type};
    for (; array.rank < VXC_MAX_RANK && lengths[array.rank]; array.rank++)
        array.shape[array.rank] = lengths[array.rank];
    array.data = memset(allocate(bytes_of(&array), 1), 0xff, bytes_of(&array));
    void **longer = realloc(made, (made_count + 1) * sizeof *made);
    if (!longer)
        abort();
    made = longer;
    made[made_count++] = array.data;
    return array;
}

int release_arrays(void **state) {
    while (made_count)
        free(made[--made_count]);
    free(made);
    made = NULL;
    return 0;
}

void *element_address(const vxc_array *array, size_t index) {
    bool strided = false;
    for (int axis = 0; axis < array->rank; axis++)
        strided |= array->strides[axis] != 0;
    int64_t offset = strided ? 0 : (int64_t)index, rest = (int64_t)index;
    for (int axis = array->rank - 1; strided && axis >= 0; rest /= array->shape[axis--])
        offset += rest % array->shape[axis] * array->strides[axis];
    return (char *)array->data + offset * (int64_t)vxc_type_size(array->type);
}

#define EACH_TYPE(DO)                \
    DO(VXC_UINT8, uint8_t)           \
    DO(VXC_UINT16, uint16_t)         \
    DO(VXC_UINT32, uint32_t)         \
    DO(VXC_INT8, int8_t)             \
    DO(VXC_INT16, int16_t)           \
    DO(VXC_INT32, int32_t)           \
    DO(VXC_FLOAT32, float)           \
    DO(VXC_FLOAT64, double)          \
    DO(VXC_COMPLEX64, float complex) \
    DO(VXC_COMPLEX128, double complex)

double complex element(const vxc_array *array, size_t index) {
    const void *at = element_address(array, index);
#define READ(name, kind)       \
    if (array->type == (name)) \
        return *(const kind *)at;
    EACH_TYPE(READ)
    abort();
}

void set_element(const vxc_array *array, size_t index, double complex value) {
    void *at = element_address(array, index);
    value = array->type < VXC_FLOAT32 ? rint(creal(value)) : value;
#define WRITE(name, kind)      \
    if (array->type == (name)) \
        *(kind *)at = (kind)value;
    EACH_TYPE(WRITE)
}

vxc_array converted(const vxc_array *array, vxc_type type) {
    vxc_array copy = blank(type, array->shape);
    for (size_t i = 0; i < elements(array); i++)
        set_element(&copy, i, element(array, i));
    return copy;
}

vxc_array noise(vxc_type type, const shape lengths, double low, double high, uint64_t seed) {
    vxc_array array = blank(type, lengths);
    for (size_t i = 0; i < elements(&array); i++) {
        double real = low + (high - low) * uniform(&seed);
        set_element(&array, i, real + (low + (high - low) * uniform(&seed)) * I);
    }
    return array;
}

vxc_options *options_on(const target *on, const char *settings) {
    vxc_options *options = vxc_options_create();
    apply(options, on->settings);
    apply(options, settings);
    return options;
}

vxc_operation *plan_on(const target *on, creator create, const vxc_array *input,
                       const char *settings) {
    vxc_options *options = options_on(on, settings);
    vxc_report *report = vxc_report_create();
    vxc_operation *operation = NULL;
    assert_done(create(&operation, input, options, report), report);
    vxc_report_destroy(report);
    vxc_options_destroy(options);
    return operation;
}

vxc_array blank_output(const vxc_operation *operation) {
    vxc_array output = vxc_operation_output(operation);
    return blank(output.type, output.shape);
}

void execute(vxc_operation *operation, const vxc_array *input, const vxc_array *output,
             const vxc_run *run) {
    vxc_report *report = vxc_report_create();
    assert_done(vxc_operation_execute(operation, input, output, run, report), report);
    vxc_report_destroy(report);
}

vxc_array result_of(const target *on, creator create, const vxc_array *input,
                    const char *settings) {
    vxc_operation *operation = plan_on(on, create, input, settings);
    vxc_array before = blank(input->type, input->shape), output = blank_output(operation);
    memcpy(before.data, input->data, bytes_of(input));
    execute(operation, input, &output, NULL);
    vxc_operation_destroy(operation);
    assert_same_bits(input, &before, "the input");
    return output;
}

static void assert_same_shape(const vxc_array *actual, const vxc_array *expected) {
    assert_int_equal(actual->rank, expected->rank);
    assert_memory_equal(actual->shape, expected->shape, actual->rank * sizeof(int64_t));
}

void assert_close(const vxc_array *actual, const vxc_array *expected, double limit,
                  const char *what) {
    assert_same_shape(actual, expected);
    double error = 0, norm = 0;
    for (size_t i = 0; i < elements(actual); i++) {
        double complex wanted = element(expected, i), gap = element(actual, i) - wanted;
        error += creal(gap * conj(gap));
        norm += creal(wanted * conj(wanted));
    }
    if (!(sqrt(error / norm) <= limit))
        fail_msg("%s, %zu elements: off by %g, over %g", what, elements(actual), sqrt(error / norm),
                 limit);
}

void assert_each_close(const vxc_array *actual, const vxc_array *expected, double limit,
                       const char *what) {
    assert_same_shape(actual, expected);
    for (size_t i = 0; i < elements(actual); i++)
        if (!(cabs(element(actual, i) - element(expected, i)) <= limit))
            fail_msg("%s: element %zu of %zu is %.9g, not %.9g", what, i, elements(actual),
                     creal(element(actual, i)), creal(element(expected, i)));
}

void assert_same_bits(const vxc_array *actual, const vxc_array *expected, const char *what) {
    assert_same_shape(actual, expected);
    assert_int_equal(actual->type, expected->type);
    for (size_t i = 0, count = elements(actual); i < count; i++)
        if (memcmp(element_address(actual, i), element_address(expected, i),
                   vxc_type_size(actual->type)) != 0)
            fail_msg("%s: element %zu of %zu is %.9g, not %.9g", what, i, count,
                     creal(element(actual, i)), creal(element(expected, i)));
}

void assert_blank(const vxc_array *array) {
    vxc_array untouched = blank(array->type, array->shape);
    assert_same_bits(array, &untouched, "what should be untouched");
}

static vxc_array combined(const vxc_array *x, const vxc_array *y) {
    vxc_array sum = blank(x->type, x->shape);
    for (size_t i = 0; i < elements(x); i++)
        set_element(&sum, i, 2 * element(x, i) - 3 * element(y, i));
    return sum;
}

void assert_linear(const target *on, creator create, vxc_type type, const shape lengths,
                   const char *settings, double limit) {
    vxc_array in[3] = {noise(type, lengths, -1, 1, 1), noise(type, lengths, -1, 1, 2)}, out[3];
    in[2] = combined(&in[0], &in[1]);
    vxc_operation *operation = plan_on(on, create, &in[0], settings);
    for (int i = 0; i < 3; i++) {
        out[i] = blank_output(operation);
        execute(operation, &in[i], &out[i], NULL);
    }
    vxc_operation_destroy(operation);
    vxc_array expected = combined(&out[0], &out[1]);
    assert_close(&out[2], &expected, limit, settings);
}
