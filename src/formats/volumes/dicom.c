/* A folder with a DICOM file for each slice: the CT Image object of PS3.3 A.3, as a file of PS3.10,
 * in Explicit VR Little Endian. Whatever is not known, such as the patient, stays empty. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/volumes/record.h"

#define PREFIX "slice_"
#define ENDING ".dcm"
#define CT_IMAGE_STORAGE "1.2.840.10008.5.1.4.1.1.2"
#define EXPLICIT_LITTLE_ENDIAN "1.2.840.10008.1.2.1"
#define IMPLEMENTATION "2.25.39327623841274244833805300472184676186" /* this writer's own UID */

enum { PREAMBLE_BYTES = 128, DECIMAL_LENGTH = 16, UID_SIZE = 65 };

/* UIDs are a root that is made of the output's UUID (PS3.5 B.2), and then one of these. */
enum { STUDY = 1, SERIES, FRAME_OF_REFERENCE, FIRST_SLICE };

typedef struct {
    char root[48];
    char record[]; /* as JSON */
} series;

static void put_integer(vxc_buffer *out, uint64_t value, size_t bytes) {
    uint8_t stored[sizeof value];
    vxc_put_little_endian(stored, value, bytes);
    vxc_buffer_add(out, stored, bytes);
}

/* A tag is its group and its element, such as 0x00280010. Tags must come in rising order. */
static void begin(vxc_buffer *out, uint32_t tag, const char *kind, size_t bytes) {
    bool is_long = vxc_list_index("OB|OW|UT", kind) >= 0;
    put_integer(out, tag >> 16, 2);
    put_integer(out, tag, 2);
    vxc_buffer_add(out, kind, 2);
    put_integer(out, 0, is_long ? 2 : 0);
    put_integer(out, bytes, is_long ? 4 : 2);
}

static void put_text(vxc_buffer *out, uint32_t tag, const char *kind, const char *text) {
    size_t length = strlen(text);
    begin(out, tag, kind, length + length % 2);
    vxc_buffer_add(out, text, length);
    vxc_buffer_add(out, strcmp(kind, "UI") == 0 ? "" : " ", length % 2);
}

static void put_short(vxc_buffer *out, uint32_t tag, size_t value) {
    begin(out, tag, "US", 2);
    put_integer(out, value, 2);
}

/* Each has as many digits as fit. */
static void put_decimals(vxc_buffer *out, uint32_t tag, const double *numbers, int count) {
    char list[3 * (DECIMAL_LENGTH + 1)] = "", text[32];
    for (int i = 0; i < count; i++) {
        int digits = 14;
        while (strlen(vxc_format(text, sizeof text, "%.*g", digits, numbers[i])) > DECIMAL_LENGTH)
            digits--;
        vxc_append(list, sizeof list, "\\", "%s", text);
    }
    put_text(out, tag, "DS", list);
}

static void put_uid(vxc_buffer *out, uint32_t tag, const series *about, int number) {
    put_text(out, tag, "UI",
             vxc_format((char[UID_SIZE]){0}, UID_SIZE, "%s.%d", about->root, number));
}

static void put_file_header(vxc_buffer *out, const series *about, int slice) {
    vxc_buffer group = {0};
    begin(&group, 0x00020001, "OB", 2); /* the header's version */
    put_integer(&group, 0x0100, 2);
    put_text(&group, 0x00020002, "UI", CT_IMAGE_STORAGE);
    put_uid(&group, 0x00020003, about, FIRST_SLICE + slice);
    put_text(&group, 0x00020010, "UI", EXPLICIT_LITTLE_ENDIAN);
    put_text(&group, 0x00020012, "UI", IMPLEMENTATION);
    put_text(&group, 0x00020013, "SH", "VOXCONE");

    vxc_buffer_add(out, NULL, PREAMBLE_BYTES);
    vxc_print(out, "DICM");
    begin(out, 0x00020000, "UL", 4); /* the length of the rest */
    put_integer(out, group.bytes, 4);
    vxc_buffer_add(out, group.data, group.bytes);
    out->failed |= group.failed;
    free(group.data);
}

/* A `value-map` that takes no attenuation to -1000 is taken to give Hounsfield units. */
static bool is_hounsfield(const vxc_volume_header *header) {
    const vxc_value *slope = vxc_report_find(header->record, "mu-slope");
    const vxc_value *intercept = vxc_report_find(header->record, "mu-intercept");
    return slope && intercept &&
           fabs(1000 + vxc_line_at(vxc_record_rescaling(header),
                                   -intercept->numbers[0] / slope->numbers[0])) < 0.5;
}

/* The window is `output-range`. Only LINEAR_EXACT allows a width under 1 (PS3.3 C.11.2.1.3). */
static void put_rescaling(vxc_buffer *out, const vxc_volume_header *header) {
    const vxc_line line = vxc_record_rescaling(header);
    const vxc_value *range = vxc_report_find(header->record, "output-range");
    if (range) {
        double low = range->numbers[0], high = range->numbers[1];
        put_decimals(out, 0x00281050, (double[]){(low + high) / 2}, 1); /* Window Center */
        put_decimals(out, 0x00281051, (double[]){high - low}, 1);       /* Window Width */
    }
    put_decimals(out, 0x00281052, &line.intercept, 1);                    /* Rescale Intercept */
    put_decimals(out, 0x00281053, &line.slope, 1);                        /* Rescale Slope */
    put_text(out, 0x00281054, "LO", is_hounsfield(header) ? "HU" : "US"); /* US: unspecified */
    if (range)
        put_text(out, 0x00281056, "CS", "LINEAR_EXACT"); /* VOI LUT Function */
}

/* Our x, y and z are the patient's left, back and head, as in NRRD. */
static void make_head(vxc_buffer *out, const vxc_volume_file *self, int slice) {
    const vxc_volume_header *header = &self->header;
    const series *about = self->state;
    const double *voxel = header->voxel, *origin = header->origin;
    const double position[] = {origin[0], origin[1], origin[2] + slice * voxel[2]};
    char number[16];
    put_file_header(out, about, slice);
    put_text(out, 0x00080008, "CS", "DERIVED\\SECONDARY\\AXIAL"); /* Image Type */
    put_text(out, 0x00080016, "UI", CT_IMAGE_STORAGE);            /* SOP Class UID */
    put_uid(out, 0x00080018, about, FIRST_SLICE + slice);         /* SOP Instance UID */
    put_text(out, 0x00080020, "DA", "");                          /* Study Date */
    put_text(out, 0x00080030, "TM", "");                          /* Study Time */
    put_text(out, 0x00080050, "SH", "");                          /* Accession Number */
    put_text(out, 0x00080060, "CS", "CT");                        /* Modality */
    put_text(out, 0x00080070, "LO", "");                          /* Manufacturer */
    put_text(out, 0x00080090, "PN", "");                          /* Referring Physician's Name */
    put_text(out, 0x0008103E, "LO", "Voxcone reconstruction");    /* Series Description */
    put_text(out, 0x00090010, "LO", "VOXCONE");                   /* owns the private tags */
    put_text(out, 0x00091000, "UT", about->record);
    put_text(out, 0x00100010, "PN", "");                     /* Patient's Name */
    put_text(out, 0x00100020, "LO", "");                     /* Patient ID */
    put_text(out, 0x00100030, "DA", "");                     /* Patient's Birth Date */
    put_text(out, 0x00100040, "CS", "");                     /* Patient's Sex */
    put_decimals(out, 0x00180050, &voxel[2], 1);             /* Slice Thickness */
    put_text(out, 0x00180060, "DS", "");                     /* KVP */
    put_text(out, 0x00181020, "LO", "Voxcone " VXC_VERSION); /* Software Versions */
    put_text(out, 0x00185100, "CS", "");                     /* Patient Position */
    put_uid(out, 0x0020000D, about, STUDY);
    put_uid(out, 0x0020000E, about, SERIES);
    put_text(out, 0x00200010, "SH", "");  /* Study ID */
    put_text(out, 0x00200011, "IS", "1"); /* Series Number */
    put_text(out, 0x00200012, "IS", "");  /* Acquisition Number */
    put_text(out, 0x00200013, "IS", vxc_format(number, sizeof number, "%d", slice + 1));
    put_decimals(out, 0x00200032, position, 3);          /* Image Position */
    put_text(out, 0x00200037, "DS", "1\\0\\0\\0\\1\\0"); /* Image Orientation */
    put_uid(out, 0x00200052, about, FRAME_OF_REFERENCE);
    put_text(out, 0x00200060, "CS", "");                 /* Laterality */
    put_text(out, 0x00201040, "LO", "");                 /* Position Reference Indicator */
    put_decimals(out, 0x00201041, &position[2], 1);      /* Slice Location */
    put_short(out, 0x00280002, 1);                       /* Samples per Pixel */
    put_text(out, 0x00280004, "CS", "MONOCHROME2");      /* Photometric Interpretation */
    put_short(out, 0x00280010, (size_t)header->size[1]); /* Rows */
    put_short(out, 0x00280011, (size_t)header->size[0]); /* Columns */
    put_decimals(out, 0x00280030, (double[]){voxel[1], voxel[0]}, 2); /* Pixel Spacing */
    put_short(out, 0x00280100, 16);                                   /* Bits Allocated */
    put_short(out, 0x00280101, 16);                                   /* Bits Stored */
    put_short(out, 0x00280102, 15);                                   /* High Bit */
    put_short(out, 0x00280103, header->type == VXC_INT16);            /* Pixel Representation */
    put_rescaling(out, header);
    begin(out, 0x7FE00010, "OW", self->slice_bytes); /* Pixel Data */
}

static vxc_status write_slice(const vxc_volume_file *self, int slice, const void *voxels,
                              vxc_report *report) {
    char name[32];
    int digits = (int)strlen(vxc_format(name, sizeof name, "%04d", self->header.size[2] - 1));
    vxc_format(name, sizeof name, PREFIX "%0*d" ENDING, digits, slice);
    vxc_buffer head = {0};
    make_head(&head, self, slice);
    void *swapped = VXC_BIG_ENDIAN ? vxc_buffer_add(&head, voxels, self->slice_bytes) : NULL;
    if (swapped)
        vxc_swap_bytes(swapped, 2, self->slice_bytes / 2);
    return vxc_temporary_add(&self->file, name, &head, voxels, swapped ? 0 : self->slice_bytes,
                             report);
}

static bool is_slice(const char *name) {
    return vxc_is_numbered(name, PREFIX, ENDING);
}

/* "2.25." and the UUID in decimal, by long division. */
static void make_root(series *about, vxc_uuid uuid) {
    char digits[40] = "", *first = digits + sizeof digits - 1;
    uint32_t *words = uuid.words;
    do {
        uint64_t rest = 0;
        for (int i = 0; i < 4; i++) {
            rest = rest << 32 | words[i];
            words[i] = (uint32_t)(rest / 10);
            rest %= 10;
        }
        *--first = (char)('0' + rest);
    } while (words[0] | words[1] | words[2] | words[3]);
    vxc_format(about->root, sizeof about->root, "2.25.%s", first);
}

static vxc_status check(const vxc_volume_file *self, const char *path, vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    if (header->type != VXC_INT16 && header->type != VXC_UINT16)
        return vxc_refuse(report,
                          "%s cannot hold %s, since DICOM's CT images have 16 bits; say "
                          "`output-type int16` or `uint16`",
                          path, vxc_type_name(header->type));
    if (header->in_pixels)
        return vxc_refuse(report,
                          "%s needs lengths in mm, and the size of a pixel is not known; give "
                          "`pixel-size`, or choose another format",
                          path);
    if (self->slice_bytes >= UINT32_MAX || VXC_MAX(header->size[0], header->size[1]) > UINT16_MAX)
        return vxc_refuse(report,
                          "a slice of %d x %d voxels is too large for the DICOM files of %s; make "
                          "parts with `roi`, or choose another format",
                          header->size[0], header->size[1], path);
    return VXC_OK;
}

/* The first slice's head serves to estimate the room for all. */
static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    VXC_TRY(check(self, output->path, report));
    vxc_buffer state = {0};
    vxc_buffer_add(&state, NULL, sizeof(series));
    vxc_print_json(&state, vxc_record_json(&self->header), VXC_JSON_FLAGS);
    self->state = state.data;
    if (state.failed)
        return vxc_no_memory(report);
    make_root(self->state, output->uuid);
    make_head(&self->head, self, 0);
    if (self->head.failed)
        return vxc_no_memory(report);
    uint64_t file_bytes = self->head.bytes + self->slice_bytes;
    VXC_TRY(vxc_require_allowance(output->path, file_bytes, report));
    return vxc_temporary_folder(&self->file, output, self->header.size[2] * file_bytes, is_slice,
                                false, report);
}

const vxc_file_format vxc_dicom_series_format = {
    .endings = ".dcm|.dcm/", .create = create, .write = write_slice, .usual_type = VXC_INT16};
