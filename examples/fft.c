/* Transforms 131072 complex doubles in place, with a work buffer that the caller owns.
 *
 *   cc fft.c $(pkg-config --cflags --libs voxcone) -o fft
 *   ./fft [spectrum.npy]
 *
 * The buffer must lie where the plan computes, so this asks for the CPU. For a GPU, take it from
 * cudaMalloc or hipMalloc. */
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#include <voxcone/voxcone.h>

enum { LENGTH = 131072 };

static double complex x[LENGTH];

static vxc_status transform(vxc_operation *plan, const vxc_array *array, vxc_report *report) {
    vxc_run run = VXC_RUN_INIT;
    run.workspace_bytes = vxc_operation_workspace(plan);
    printf("work buffer: %zu bytes\n", run.workspace_bytes);
    if (run.workspace_bytes) { /* a plan may need none */
        run.workspace = malloc(run.workspace_bytes);
        if (!run.workspace)
            return VXC_ERROR_MEMORY;
    }
    vxc_status status = vxc_operation_execute(plan, array, array, &run, report);
    free(run.workspace);
    return status;
}

int main(int argc, char **argv) {
    for (int i = 0; i < LENGTH; i++)
        x[i] = i + i % 3 - i % 7;
    const vxc_array array = {.data = x, .type = VXC_COMPLEX128, .rank = 1, .shape = {LENGTH}};

    vxc_report *report = vxc_report_create();
    vxc_options *options = vxc_options_create();
    vxc_operation *plan = NULL;
    vxc_status status = report && options ? VXC_OK : VXC_ERROR_MEMORY;
    if (status == VXC_OK)
        status = vxc_options_set(options, "backend", "cpu", report);
    if (status == VXC_OK)
        status = vxc_fft_create(&plan, &array, options, report);
    if (status == VXC_OK)
        status = transform(plan, &array, report);
    if (status == VXC_OK && argc > 1)
        status = vxc_array_save(&array, argv[1], NULL, report);

    for (int i = 0; status == VXC_OK && i < 4; i++)
        printf("X[%d] = %.15g %+.15gi\n", i, creal(x[i]), cimag(x[i]));
    const char *error = vxc_report_error(report);
    if (status != VXC_OK)
        fprintf(stderr, "error: %s\n", error[0] ? error : "out of memory");

    vxc_operation_destroy(plan);
    vxc_options_destroy(options);
    vxc_report_destroy(report);
    return status != VXC_OK;
}
