/* What the adapter makes of a device. The other suites pass with either kind of kernel, so they
 * would not notice a probe that always said no. */
#include <stdlib.h>
#include <string.h>

#include "device/gpu/device.h"
#include "device/gpu/gpu.h"
#include "harness.h"

static void open_device(vxc_gpu *gpu, vxc_report *report) {
    assert_done(vxc_gpu_open(gpu, &vxc_hip, 0, report), report);
}

static void textures_are_used_if_they_work(void **state) {
    vxc_report *report = vxc_report_create();
    vxc_gpu gpu;
    open_device(&gpu, report);
    assert_string_equal(gpu.facts.architecture, "gfx90a");
    assert_int_equal(gpu.facts.texture_limits[0] > 0, !getenv("HIP_ON_CUDA_TEXTURES"));
    vxc_report_destroy(report);
}

static void an_unknown_architecture_is_named(void **state) {
    vxc_report *report = vxc_report_create();
    vxc_gpu gpu;
    setenv("HIP_ON_CUDA_ARCHITECTURE", "gfx803", 1);
    open_device(&gpu, report);
    vxc_gpu_enter(&gpu, report);
    assert_null(vxc_gpu_kernel(&gpu, "prepare"));
    assert_int_equal(vxc_gpu_leave(&gpu), VXC_ERROR_DEVICE);
    assert_non_null(strstr(vxc_report_error(report), "gfx803"));
    assert_non_null(strstr(vxc_report_error(report), "gfx90a"));
    unsetenv("HIP_ON_CUDA_ARCHITECTURE");
    vxc_report_destroy(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(textures_are_used_if_they_work),
                                       cmocka_unit_test(an_unknown_architecture_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
