/* The public interface allocates nothing on a device, so this borrows the library's own driver. */
#include "mirror.h"

#include <stdlib.h>
#include <string.h>

#include "arrayops/operation.h"
#include "device/backends.h"

static void move(mirror *copy, bool up) {
    void *device = copy->view.data, *host = copy->host.data;
    vxc_gpu_move(copy->gpu, copy->stream, up ? VXC_UPLOAD : VXC_DOWNLOAD, up ? device : host,
                 up ? host : device, bytes_of(&copy->host));
    assert_true(VXC_GPU(copy->gpu, stream_finish, copy->stream));
}

mirror mirror_open(const target *on, const vxc_array *host) {
    mirror copy = {*host, *host};
    if (strstr(on->settings, "backend=cpu"))
        return copy;
    copy.view.memory = strstr(on->settings, "backend=hip") ? VXC_MEMORY_HIP : VXC_MEMORY_CUDA;
    copy.gpu = allocate(1, sizeof *copy.gpu);
    const vxc_vendor *vendor = (const vxc_vendor *)vxc_backend_for(copy.view.memory);
    assert_int_equal(vxc_gpu_open(copy.gpu, vendor, 0, NULL), VXC_OK);
    vxc_gpu_enter(copy.gpu, NULL);
    assert_true(VXC_GPU(copy.gpu, stream_create, &copy.stream));
    (void)VXC_GPU(copy.gpu, allocate, &copy.view.data, bytes_of(host));
    move(&copy, true);
    assert_int_equal(vxc_gpu_leave(copy.gpu), VXC_OK);
    return copy;
}

void mirror_close(mirror *copy) {
    if (!copy->gpu)
        return;
    vxc_gpu_enter(copy->gpu, NULL);
    move(copy, false);
    copy->gpu->driver->release(copy->view.data);
    copy->gpu->driver->stream_destroy(copy->stream);
    assert_int_equal(vxc_gpu_leave(copy->gpu), VXC_OK);
    free(copy->gpu);
}
