/* The header of a MetaImage file that holds its own data. */
#include "io/record.h"
#include "io/writers.h"

enum { LONGEST_VALUE = 480 }; /* older readers have room for 500 characters */

static const char *element_type(vxc_type type) {
    switch (type) {
    case VXC_UINT8:
        return "MET_UCHAR";
    case VXC_UINT16:
        return "MET_USHORT";
    case VXC_INT16:
        return "MET_SHORT";
    default:
        return "MET_FLOAT";
    }
}

/* MetaIO names the sides that the axes come from, so its RAI is NRRD's left-posterior-superior. */
static vxc_status describe(vxc_preamble *preamble, const vxc_volume_header *header, vxc_type type,
                           vxc_report *report) {
    const int *size = header->size;
    const double *voxel = header->voxel, *origin = header->origin;
    vxc_header_text text;
    vxc_header_open(&text);
    vxc_header_print(&text,
                     "ObjectType = Image\n"
                     "NDims = 3\n"
                     "BinaryData = True\n"
                     "BinaryDataByteOrderMSB = %s\n"
                     "CompressedData = False\n"
                     "TransformMatrix = 1 0 0 0 1 0 0 0 1\n"
                     "Offset = %.15g %.15g %.15g\n"
                     "AnatomicalOrientation = RAI\n"
                     "ElementSpacing = %.15g %.15g %.15g\n"
                     "DimSize = %d %d %d\n"
                     "ElementType = %s\n",
                     VXC_BIG_ENDIAN ? "True" : "False", origin[0], origin[1], origin[2], voxel[0],
                     voxel[1], voxel[2], size[0], size[1], size[2], element_type(type));
    vxc_header_record(&text, header, (vxc_record_style){" = ", .longest = LONGEST_VALUE});
    vxc_header_print(&text, "ElementDataFile = LOCAL\n"); /* which ends the header */
    return vxc_header_close(&text, preamble, report);
}

vxc_status vxc_begin_mha(vxc_file_sink *self, const vxc_output *output, vxc_report *report) {
    return vxc_begin_packed(self, output, describe, report);
}
