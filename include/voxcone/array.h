/* Arrays in memory, and whole arrays in files. */
#ifndef VOXCONE_ARRAY_H
#define VOXCONE_ARRAY_H

#include <voxcone/core.h>

typedef enum vxc_type {
    VXC_UINT8 = 1,
    VXC_UINT16 = 2,
    VXC_UINT32 = 3,
    VXC_INT8 = 4,
    VXC_INT16 = 5,
    VXC_INT32 = 6,
    VXC_FLOAT32 = 7,
    VXC_FLOAT64 = 8,
    VXC_COMPLEX64 = 9, /* a real and an imaginary float32 */
    VXC_COMPLEX128 = 10
} vxc_type;

/* Where an array's data lie. A function takes arrays on a device only if its header says so. */
typedef enum vxc_memory { VXC_MEMORY_HOST = 0, VXC_MEMORY_CUDA = 1, VXC_MEMORY_HIP = 2 } vxc_memory;

#define VXC_MAX_RANK 8

/* A view of memory that the caller owns. The last axis is the fastest, as in C and NumPy. */
typedef struct vxc_array {
    void *data;
    vxc_type type;
    int32_t rank;
    int64_t shape[VXC_MAX_RANK];
    int64_t strides[VXC_MAX_RANK]; /* in elements; all zero means contiguous */
    vxc_memory memory;
    int32_t device; /* which device holds the data, if not the host */
} vxc_array;

/* A contiguous host array of three axes, such as [view][row][column] or [z][y][x]. */
VXC_API vxc_array vxc_array_3d(void *data, vxc_type type, int64_t n0, int64_t n1, int64_t n2);

/* The bytes of one element; 0 for a value that is not a type. */
VXC_API size_t vxc_type_size(vxc_type type);

/* Reads an NPY, TIFF, PNG or BMP file into a contiguous host array of the stored type and shape. An
 * image is [row][column], with [page] before that if there are several, and [colour] after it
 * unless it is grey. Reading an image sets `color` in `options`, which may be NULL, to say which;
 * a value that the caller has set is kept. Free the result with vxc_array_free. */
VXC_API vxc_status vxc_array_load(vxc_array *array, const char *path, vxc_options *options,
                                  vxc_report *report);
VXC_API void vxc_array_free(vxc_array *array);

/* Writes a host array in the format that the path's ending names. Values are never converted: an
 * array that the format cannot hold is refused. The file appears only when it is whole. Of
 * `options`, which may be NULL, this uses `color`, `voxel-size` and `force`. */
VXC_API vxc_status vxc_array_save(const vxc_array *array, const char *path,
                                  const vxc_options *options, vxc_report *report);

/* Fails as saving an array of this type and shape would, before there are data, and leaves no file.
 * It also refuses a path that leads to one of `inputs`, a list that ends with NULL, or is NULL. */
VXC_API vxc_status vxc_array_can_save(const vxc_array *array, const char *path,
                                      const char *const *inputs, const vxc_options *options,
                                      vxc_report *report);

#endif
