/* NRRD files with attached, raw data. */
#include "formats/volumes/record.h"

/* The space is ITK's own, so that 3D Slicer and ITK-SNAP keep our coordinates. Like ours it is
 * right-handed. */
static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    const int *size = header->size;
    const double *voxel = header->voxel, *origin = header->origin;
    const char *unit = vxc_header_unit(header);
    vxc_print(&self->head,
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
              header->type == VXC_FLOAT32 ? "float" : vxc_type_name(header->type), size[0], size[1],
              size[2], voxel[0], voxel[1], voxel[2], origin[0], origin[1], origin[2], unit, unit,
              unit, VXC_BIG_ENDIAN ? "big" : "little");
    vxc_print_record(&self->head, header,
                     (vxc_record_style){.separator = ":=", .doubles_backslashes = true});
    vxc_print(&self->head, "\n");
    return vxc_create_packed(self, output, report);
}

const vxc_file_format vxc_nrrd_format = {.endings = ".nrrd", .create = create};
