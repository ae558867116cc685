/* The header of a NRRD file with attached, raw data. */
#include "base/array.h"
#include "io/record.h"
#include "io/writers.h"

/* The space is ITK's own, so that 3D Slicer and ITK-SNAP keep our coordinates. Like ours it is
 * right-handed. */
static vxc_status describe(vxc_preamble *preamble, const vxc_volume_header *header, vxc_type type,
                           vxc_report *report) {
    const int *size = header->size;
    const double *voxel = header->voxel, *origin = header->origin;
    const char *unit = vxc_header_unit(header);
    vxc_header_text text;
    vxc_header_open(&text);
    vxc_header_print(&text,
                     "NRRD0004\n"
                     "type: %s\n"
                     "dimension: 3\n"
                     "space: left-posterior-superior\n"
                     "sizes: %d %d %d\n"
                     "space directions: (%.15g,0,0) (0,%.15g,0) (0,0,%.15g)\n"
                     "space origin: (%.15g,%.15g,%.15g)\n"
                     "space units: \"%s\" \"%s\" \"%s\"\n"
                     "kinds: domain domain domain\n"
                     "endian: %s\n"
                     "encoding: raw\n",
                     type == VXC_FLOAT32 ? "float" : vxc_type_name(type), size[0], size[1], size[2],
                     voxel[0], voxel[1], voxel[2], origin[0], origin[1], origin[2], unit, unit,
                     unit, VXC_BIG_ENDIAN ? "big" : "little");
    vxc_header_record(&text, header, (vxc_record_style){":=", .doubles_backslashes = true});
    vxc_header_print(&text, "\n");
    return vxc_header_close(&text, preamble, report);
}

vxc_status vxc_begin_nrrd(vxc_file_sink *self, const vxc_output *output, vxc_report *report) {
    return vxc_begin_packed(self, output, describe, report);
}
