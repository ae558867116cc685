/* Options, set by name. One table serves flags, INI files and this interface. */
#ifndef VOXCONE_OPTIONS_H
#define VOXCONE_OPTIONS_H

#include <voxcone/array.h>

/* The jobs that an option applies to. */
enum {
    VXC_FOR_RECONSTRUCT = 1,
    VXC_FOR_SIMULATE = 2,
    VXC_FOR_FFT = 4,
    VXC_FOR_BLUR = 8,
    VXC_FOR_RESAMPLE = 16,
    VXC_FOR_BATCHNORM = 32
};

typedef struct vxc_option {
    const char *name;
    const char *argument; /* such as "MM" or "fov|none"; NULL for a switch */
    const char *fallback; /* the default, in words; may be NULL */
    const char *help;
    const char *group;
    uint32_t uses; /* VXC_FOR_ bits */
} vxc_option;

/* Row `index` of the option table, or NULL past its end. */
VXC_API const vxc_option *vxc_option_at(size_t index);

/* The row of that name. If there is none, the error suggests the nearest one. */
VXC_API vxc_status vxc_option_find(const vxc_option **option, const char *name, vxc_report *report);

/* Returns NULL if memory is exhausted. */
VXC_API vxc_options *vxc_options_create(void);
VXC_API void vxc_options_destroy(vxc_options *options);

/* Sets an option as one would type it. Numbers have a decimal point in every locale. */
VXC_API vxc_status vxc_options_set(vxc_options *options, const char *name, const char *text,
                                   vxc_report *report);

/* Sets a numeric option, `angles` or `vectors`. The numbers are copied. */
VXC_API vxc_status vxc_options_set_numbers(vxc_options *options, const char *name,
                                           const double *numbers, size_t count, vxc_report *report);

/* Sets `flat` or `dark` to an image or a stack, on the host or a device, whose data must outlive
 * the scans that use it; or `gamma` or `beta` to a host array, which is copied when a plan is made.
 */
VXC_API vxc_status vxc_options_set_array(vxc_options *options, const char *name,
                                         const vxc_array *array, vxc_report *report);

/* Gives the options the defaults of the format that an output's name has: `output-type int16` for
 * DICOM, and `compression fast` for .nii.gz. What is set, here or in a scan's files, beats them. */
VXC_API void vxc_options_suit_output(vxc_options *options, const char *output);

#endif
