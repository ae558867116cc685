/* NIfTI-1 in one file, plain or gzipped. The record is an extension of the kind for comments. */
#include <nifti1.h>
#include <string.h>

#include "formats/volumes/gzip.h"
#include "formats/volumes/record.h"

enum { COMMENT_CODE = 6, EXTENSION_ALIGNMENT = 16 };

static short type_code(vxc_type type) {
    return type == VXC_UINT8    ? DT_UINT8
           : type == VXC_INT16  ? DT_INT16
           : type == VXC_UINT16 ? DT_UINT16
                                : DT_FLOAT32;
}

/* As in NRRD, our x and y point left and back. NIfTI's point right and forward, so both transforms
 * are half a turn about z. */
static void place(nifti_1_header *nifti, const vxc_volume_header *header) {
    float *rows[] = {nifti->srow_x, nifti->srow_y, nifti->srow_z};
    for (int axis = 0; axis < 3; axis++) {
        double sign = axis < 2 ? -1 : 1;
        nifti->pixdim[1 + axis] = (float)header->voxel[axis];
        rows[axis][axis] = (float)(sign * header->voxel[axis]);
        rows[axis][3] = (float)(sign * header->origin[axis]);
    }
    nifti->pixdim[0] = 1; /* right-handed */
    nifti->quatern_d = 1;
    nifti->qoffset_x = rows[0][3];
    nifti->qoffset_y = rows[1][3];
    nifti->qoffset_z = rows[2][3];
    nifti->qform_code = nifti->sform_code = NIFTI_XFORM_SCANNER_ANAT;
    nifti->xyzt_units = header->in_pixels ? NIFTI_UNITS_UNKNOWN : NIFTI_UNITS_MM;
}

static vxc_status make_head(vxc_volume_file *self, const char *path, vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    const vxc_line line = vxc_record_rescaling(header);
    nifti_1_header nifti = {.sizeof_hdr = sizeof nifti,
                            .dim = {3, 1, 1, 1, 1, 1, 1, 1},
                            .datatype = type_code(header->type),
                            .bitpix = (short)(8 * vxc_type_size(header->type)),
                            .scl_slope = (float)line.slope,
                            .scl_inter = (float)line.intercept,
                            .descrip = "Voxcone " VXC_VERSION,
                            .magic = "n+1"};
    for (int axis = 0; axis < 3; axis++) {
        if (header->size[axis] > INT16_MAX)
            return vxc_refuse(report,
                              "%s would have %d voxels along %c, and NIfTI-1 holds %d; make parts "
                              "with `roi`, or choose another format",
                              path, header->size[axis], "xyz"[axis], INT16_MAX);
        nifti.dim[1 + axis] = (short)header->size[axis];
    }
    place(&nifti, header);

    const nifti1_extender extender = {{1}};
    int32_t extension[] = {0, COMMENT_CODE};
    size_t start = sizeof nifti + sizeof extender;
    vxc_buffer *head = &self->head;
    vxc_buffer_add(head, NULL, start + sizeof extension);
    vxc_print_json(head, vxc_record_json(header), VXC_JSON_FLAGS);
    if (!vxc_buffer_add(head, NULL, EXTENSION_ALIGNMENT - head->bytes % EXTENSION_ALIGNMENT))
        return vxc_no_memory(report);
    nifti.vox_offset = (float)head->bytes;
    extension[0] = (int32_t)(head->bytes - start);
    memcpy(head->data, &nifti, sizeof nifti);
    memcpy(head->data + sizeof nifti, &extender, sizeof extender);
    memcpy(head->data + start, extension, sizeof extension);
    return VXC_OK;
}

static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    VXC_TRY(make_head(self, output->path, report));
    return self->header.compression ? vxc_gzip_create(self, output, report)
                                    : vxc_create_packed(self, output, report);
}

const vxc_file_format vxc_nifti_format = {.endings = ".nii", .create = create};
const vxc_file_format vxc_nifti_gzip_format = {.endings = ".nii.gz",
                                               .create = create,
                                               .write = vxc_gzip_write,
                                               .finish = vxc_gzip_finish,
                                               .compresses = true,
                                               .usual_compression = VXC_COMPRESS_FAST};
