/* Holding an operation's output to its float64 reference. */
#include "arrayops/operation.h"

static double distance(const vxc_reference *expected, const double *found, int64_t count,
                       bool rounded) {
    double error = 0, norm = 0;
    for (int64_t i = 0; i < count; i++) {
        double wanted = expected->numbers[i], gap = fabs(found[i] - wanted);
        gap = rounded && gap <= 0.5 ? 0 : rounded ? gap - 0.5 : gap;
        error += gap * gap;
        norm += wanted * wanted;
    }
    return error == 0 ? 0 : sqrt(error) / fmax(sqrt(norm), expected->least);
}

vxc_status vxc_operation_verify(const vxc_operation *self, const vxc_array *input,
                                const vxc_array *output, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_operand_check(self, VXC_INPUT, input, report));
    VXC_TRY(vxc_operand_check(self, VXC_OUTPUT, output, report));
    if (input->memory != VXC_MEMORY_HOST || output->memory != VXC_MEMORY_HOST)
        return vxc_refuse(report, "only arrays on the host can be verified");
    int64_t parts = self->kind == &vxc_fft_kind ? 2 : 1, outputs = parts * vxc_elements(output);
    size_t room = (size_t)VXC_MAX(parts * vxc_elements(input), outputs);
    vxc_pages memory = {0};
    if (2 * room * sizeof(double) > vxc_memory_available() ||
        !vxc_pages_take(&memory, 2 * room * sizeof(double)))
        return vxc_fail(report, VXC_ERROR_MEMORY,
                        "verifying needs more memory than is free; use a smaller array");
    vxc_type type = parts == 2 ? VXC_COMPLEX128 : VXC_FLOAT64;
    vxc_reference expected = {self->cpu.pool, run, report, memory.data};
    double *found = expected.numbers + room;
    vxc_conversion conversion = vxc_conversion_of(input, expected.numbers, type, true);
    vxc_convert_on_host(self->cpu.pool, &conversion);
    conversion = vxc_conversion_of(output, found, type, true);
    vxc_convert_on_host(self->cpu.pool, &conversion);

    vxc_status status = VXC_OK;
    for (int64_t i = 0; status == VXC_OK && i < parts * vxc_elements(input); i++)
        if (!isfinite(expected.numbers[i]))
            status = vxc_refuse(report, "the input holds %g, so the result cannot be verified",
                                expected.numbers[i]);
    if (status == VXC_OK)
        status = self->kind->expect(self, &expected);
    if (status == VXC_OK) {
        double error = distance(&expected, found, outputs, output->type < VXC_FLOAT32);
        vxc_report_number(report, "verify-error", error < 1e300 ? error : 1e300, "measured");
        vxc_report_number(report, "verify-limit", expected.limit, "derived");
        if (!(error <= expected.limit))
            status = vxc_fail(report, VXC_ERROR_DEVICE,
                              "%s is %.3g from the float64 reference, where %g is allowed",
                              self->kind->name, error, expected.limit);
    }
    vxc_pages_free(&memory);
    return status;
}
