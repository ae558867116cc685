/* The interface of the module that holds DCMTK. Linking that library would add 5 ms and 5 MiB to
 * the start of every run, so the module is loaded when the first DICOM file is opened. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The tags that are used, with their value representations. The module adds those that DCMTK's
 * dictionary lacks, so that it also works where that file is not installed. */
#define VXC_DICOM_TAGS(TAG)                   \
    TAG(SOURCE_TO_DETECTOR, 0x00181110, DS)   \
    TAG(SOURCE_TO_PATIENT, 0x00181111, DS)    \
    TAG(IMAGER_PIXEL_SPACING, 0x00181164, DS) \
    TAG(PRIMARY_ANGLE, 0x00181510, DS)        \
    TAG(SECONDARY_ANGLE, 0x00181511, DS)      \
    TAG(PRIMARY_INCREMENT, 0x00181520, DS)    \
    TAG(SECONDARY_INCREMENT, 0x00181521, DS)  \
    TAG(SOURCE_TO_ISOCENTER, 0x00189402, FL)  \
    TAG(POSITIONER_GROUP, 0x00189405, SQ)     \
    TAG(GEOMETRY_GROUP, 0x00189476, SQ)       \
    TAG(SERIES_UID, 0x0020000E, UI)           \
    TAG(INSTANCE_NUMBER, 0x00200013, IS)      \
    TAG(PATIENT_ORIENTATION, 0x00200020, CS)  \
    TAG(ORIENTATION_GROUP, 0x00209450, SQ)    \
    TAG(SAMPLES, 0x00280002, US)              \
    TAG(PHOTOMETRIC, 0x00280004, CS)          \
    TAG(FRAMES, 0x00280008, IS)               \
    TAG(ROWS, 0x00280010, US)                 \
    TAG(COLUMNS, 0x00280011, US)              \
    TAG(PIXEL_SPACING, 0x00280030, DS)        \
    TAG(BITS_ALLOCATED, 0x00280100, US)       \
    TAG(BITS_STORED, 0x00280101, US)          \
    TAG(HIGH_BIT, 0x00280102, US)             \
    TAG(SIGNED, 0x00280103, US)               \
    TAG(INTENSITY, 0x00281040, CS)            \
    TAG(INTENSITY_SIGN, 0x00281041, SS)       \
    TAG(INTERCEPT, 0x00281052, DS)            \
    TAG(SLOPE, 0x00281053, DS)                \
    TAG(MODALITY_LUT, 0x00283000, SQ)         \
    TAG(MEASURES_GROUP, 0x00289110, SQ)       \
    TAG(RESCALING_GROUP, 0x00289145, SQ)      \
    TAG(PROPERTIES_GROUP, 0x00289443, SQ)     \
    TAG(RT_PIXEL_SPACING, 0x30020011, DS)     \
    TAG(RT_SOURCE_TO_AXIS, 0x30020022, DS)    \
    TAG(RT_SOURCE_TO_IMAGE, 0x30020026, DS)   \
    TAG(GANTRY_ANGLE, 0x300A011E, DS)         \
    TAG(SHARED_GROUPS, 0x52009229, SQ)        \
    TAG(PER_FRAME_GROUPS, 0x52009230, SQ)     \
    TAG(PIXEL_DATA, 0x7FE00010, ox)

#define VXC_DICOM_CONSTANT(name, tag, kind) DICOM_##name = (tag),
typedef enum { VXC_DICOM_TAGS(VXC_DICOM_CONSTANT) } vxc_dicom_tag;

enum { VXC_DICOM_TEXT = 256 };

/* A file whose tags have been parsed. It serves one thread. */
typedef struct vxc_dicom_tags vxc_dicom_tags;

typedef struct vxc_dicom_pixels {
    bool present;
    bool can_decode; /* they are plain, or compressed in a way that DCMTK knows */
    bool big_endian;
    uint64_t offset;             /* where plain pixels lie in the file; 0 if they must be decoded */
    uint64_t bytes;              /* of plain pixels, or of all compressed fragments */
    uint64_t fragments;          /* 0 if the pixels are plain */
    char syntax[VXC_DICOM_TEXT]; /* the transfer syntax's name */
} vxc_dicom_pixels;

/* A call that fails puts the reason into `why`. */
typedef struct vxc_dicom_module {
    /* Leaves long values, such as the pixels, in the file. NULL after a failure. */
    vxc_dicom_tags *(*open)(const char *path, vxc_dicom_pixels *pixels, char why[VXC_DICOM_TEXT]);
    void (*close)(vxc_dicom_tags *tags);

    /* Returns how many values a tag has, and gives the one at `index` as text, or else "". The
     * frame's own functional groups come first, then the shared ones, and then the file's tags. */
    int (*value)(vxc_dicom_tags *tags, int frame, vxc_dicom_tag tag, int index,
                 char text[VXC_DICOM_TEXT]);

    /* Gives a frame in the host's byte order. `bytes` is its size, rounded up to be even. */
    bool (*decode)(vxc_dicom_tags *tags, int frame, void *pixels, size_t bytes,
                   char why[VXC_DICOM_TEXT]);
} vxc_dicom_module;
