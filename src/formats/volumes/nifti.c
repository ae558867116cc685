/* NIfTI-1 in one file, plain or gzipped. The record is an extension of the kind for comments. */
#include <math.h>
#include <nifti1.h>
#include <string.h>

#include "formats/volumes/gunzip.h"
#include "formats/volumes/gzip.h"
#include "formats/volumes/record.h"

enum { COMMENT_CODE = 6, EXTENSION_ALIGNMENT = 16 };

static const short type_codes[] = {
    [VXC_UINT8] = DT_UINT8,     [VXC_UINT16] = DT_UINT16,  [VXC_UINT32] = DT_UINT32,
    [VXC_INT8] = DT_INT8,       [VXC_INT16] = DT_INT16,    [VXC_INT32] = DT_INT32,
    [VXC_FLOAT32] = DT_FLOAT32, [VXC_FLOAT64] = DT_FLOAT64};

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
                            .datatype = type_codes[header->type],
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

/* The header's own size tells its byte order. Only the fields that are used are turned round. */
static vxc_status read_head(nifti_1_header *nifti, vxc_image_file *image, vxc_report *report) {
    VXC_TRY(vxc_fetch(image, nifti, sizeof *nifti, 0, report));
    image->swapped = nifti->sizeof_hdr != sizeof *nifti;
    if (image->swapped) {
        vxc_swap_bytes(&nifti->sizeof_hdr, sizeof nifti->sizeof_hdr, 1);
        vxc_swap_bytes(nifti->dim, sizeof *nifti->dim, VXC_COUNT(nifti->dim));
        vxc_swap_bytes(&nifti->datatype, sizeof nifti->datatype, 1);
        vxc_swap_bytes(nifti->pixdim, sizeof *nifti->pixdim, VXC_COUNT(nifti->pixdim));
        vxc_swap_bytes(&nifti->vox_offset, sizeof nifti->vox_offset, 1);
    }
    if (nifti->sizeof_hdr != sizeof *nifti || memcmp(nifti->magic, "n+1", 4) != 0 ||
        !(nifti->vox_offset >= (float)sizeof *nifti && nifti->vox_offset < 1e9F))
        return vxc_refuse(report,
                          "%s has no header of NIfTI-1; save it as that, with the ending .nii.gz "
                          "if it is gzipped",
                          image->path);
    return VXC_OK;
}

static vxc_status take_head(vxc_image_file *image, vxc_report *report) {
    vxc_source *source = &image->source;
    nifti_1_header nifti;
    VXC_TRY(read_head(&nifti, image, report));
    bool is_volume = nifti.dim[0] >= 3 && nifti.dim[0] < VXC_COUNT(nifti.dim);
    for (int axis = 4; is_volume && axis <= nifti.dim[0]; axis++)
        is_volume = nifti.dim[axis] == 1;
    if (!is_volume)
        return vxc_refuse(report, "%s has %d axes; save one volume of 3", image->path,
                          nifti.dim[0]);
    for (vxc_type type = VXC_UINT8; type <= VXC_FLOAT64; type++)
        if (type_codes[type] == nifti.datatype)
            source->stored = type;
    if (!source->stored)
        return vxc_refuse(report,
                          "%s has the datatype %d; save it as floats, or integers of up to 32 bits",
                          image->path, nifti.datatype);
    static const char units[8][3] = {
        [NIFTI_UNITS_METER] = "m", [NIFTI_UNITS_MM] = "mm", [NIFTI_UNITS_MICRON] = "um"};
    for (int axis = 0; axis < 3; axis++)
        vxc_set_voxel(source, axis, fabsf(nifti.pixdim[1 + axis]),
                      units[XYZT_TO_SPACE(nifti.xyzt_units)]);
    image->offset = (uint64_t)nifti.vox_offset;
    return vxc_source_set_shape(source, image->path, nifti.dim[3], nifti.dim[2], nifti.dim[1],
                                report);
}

static vxc_status reopen(vxc_image_file *image, vxc_report *report) {
    VXC_TRY(take_head(image, report));
    return vxc_require_packed(image, report);
}

static vxc_status reopen_gzipped(vxc_image_file *image, vxc_report *report) {
    VXC_TRY(vxc_gunzip_open(image, 0, report));
    return take_head(image, report);
}

const vxc_file_format vxc_nifti_format = {
    .name = "NIfTI", .endings = ".nii", .create = create, .reopen = reopen};
const vxc_file_format vxc_nifti_gzip_format = {.name = "NIfTI",
                                               .endings = ".nii.gz",
                                               .close = vxc_gunzip_close,
                                               .create = create,
                                               .write = vxc_gzip_write,
                                               .finish = vxc_gzip_finish,
                                               .reopen = reopen_gzipped,
                                               .compresses = true,
                                               .usual_compression = VXC_COMPRESS_FAST};
