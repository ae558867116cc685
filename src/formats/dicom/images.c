/* DICOM images, of one frame or many. Plain pixels are read from their place in the file, and only
 * the rows that are wanted; DCMTK decodes the others, a frame at a time. */
#include <stdlib.h>
#include <string.h>

#include "formats/dicom/file.h"
#include "formats/images/pixels.h"

/* JPEG-LS can make a whole row of a few bits. */
enum { MOST_EXPANSION = 1 << 16, MODULE_BYTES = 10 << 20 };

typedef struct {
    vxc_type word;    /* as it is stored */
    int shift, bits;  /* where the value lies in it; other bits may hold anything */
    vxc_line lines[]; /* each frame's rescaling */
} layout;

static inline int64_t value_in(uint32_t word, const layout *form, bool is_signed) {
    int64_t value = (int64_t)((uint64_t)word >> form->shift & (((uint64_t)1 << form->bits) - 1));
    return is_signed ? value - (value >> (form->bits - 1) << form->bits) : value;
}

static void unpack(void *pixels, vxc_type type, const void *words, size_t count, const layout *form,
                   vxc_line line) {
    size_t size = vxc_type_size(form->word);
    bool is_signed = form->word >= VXC_INT8;
    for (size_t i = 0; i < count; i++) {
        uint32_t word = size == 1   ? ((const uint8_t *)words)[i]
                        : size == 2 ? ((const uint16_t *)words)[i]
                                    : ((const uint32_t *)words)[i];
        int64_t value = value_in(word, form, is_signed);
        if (type == VXC_UINT8)
            ((uint8_t *)pixels)[i] = (uint8_t)value;
        else if (type == VXC_UINT16)
            ((uint16_t *)pixels)[i] = (uint16_t)value;
        else
            ((float *)pixels)[i] = (float)vxc_line_at(line, (double)value);
    }
}

static vxc_status decode(const vxc_image_file *image, int view, void *words, size_t bytes,
                         vxc_report *report) {
    vxc_dicom file;
    if (vxc_dicom_open(&file, image->path, report) == VXC_OK)
        file.status = vxc_dicom_decode(&file, view, words, bytes);
    return vxc_dicom_close(&file);
}

static vxc_status read_dicom(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    const vxc_source *source = &image->source;
    const layout *form = image->state;
    size_t size = vxc_type_size(form->word), row = size * source->columns;
    size_t frame = row * source->rows, skipped = row * rows.first;
    size_t count = (size_t)rows.count * source->columns;
    size_t bytes = image->offset ? count * size : frame + frame % 2;
    char *words = calloc(bytes, 1);
    if (!words)
        return vxc_no_memory(report);
    vxc_status status = image->offset ? vxc_read_at(image->path, words, bytes,
                                                    image->offset + view * frame + skipped, report)
                                      : decode(image, view, words, bytes, report);
    if (status == VXC_OK && image->swapped)
        vxc_swap_bytes(words, size, count);
    if (status == VXC_OK)
        unpack(pixels, vxc_pixel_type(source->stored), words + (image->offset ? 0 : skipped), count,
               form, form->lines[view]);
    free(words);
    return status;
}

static vxc_status find_word(layout *form, vxc_dicom *file) {
    static const vxc_type types[2][3] = {{VXC_UINT8, VXC_UINT16, VXC_UINT32},
                                         {VXC_INT8, VXC_INT16, VXC_INT32}};
    const char *colours = VXC_DICOM_WORD(file, 0, DICOM_PHOTOMETRIC, 0);
    if (vxc_dicom_number(file, 0, DICOM_SAMPLES, 0, 1) != 1 ||
        (*colours && vxc_list_index("MONOCHROME1|MONOCHROME2", colours) < 0))
        return vxc_refuse_colour(file->path, file->report);
    double width = vxc_dicom_number(file, 0, DICOM_BITS_ALLOCATED, 0, 0);
    double bits = vxc_dicom_number(file, 0, DICOM_BITS_STORED, 0, width);
    double high = vxc_dicom_number(file, 0, DICOM_HIGH_BIT, 0, bits - 1);
    /* The standard is at odds with itself on the order of other words in a big-endian file. */
    bool known = width == 16 || (!file->pixels.big_endian && (width == 8 || width == 32));
    if (!known || bits < 1 || high < bits - 1 || high >= width)
        return vxc_refuse(file->report,
                          "%s has %g bits, up to bit %g, in words of %g; only words of 8, 16 or 32 "
                          "bits are read, and only of 16 if they are big-endian",
                          file->path, bits, high, width);
    form->word = types[vxc_dicom_number(file, 0, DICOM_SIGNED, 0, 0) != 0][(int)width / 16];
    form->bits = (int)bits;
    form->shift = (int)high + 1 - form->bits;
    return VXC_OK;
}

static vxc_status find_rescaling(vxc_image_file *image, vxc_dicom *file) {
    layout *form = image->state;
    bool rescaled = image->as_floats;
    for (int frame = 0; frame < file->frames; frame++) {
        const vxc_line line = {vxc_dicom_number(file, frame, DICOM_SLOPE, 0, 1),
                               vxc_dicom_number(file, frame, DICOM_INTERCEPT, 0, 0)};
        if (line.slope == 0)
            return vxc_refuse(file->report, "%s has a Rescale Slope of 0; correct it", file->path);
        form->lines[frame] = line;
        rescaled |= line.slope != 1 || line.intercept != 0;
    }
    image->source.stored = rescaled ? VXC_FLOAT32 : form->word;
    return file->status;
}

static void warn_of_unused(const vxc_dicom *file) {
    char folder[VXC_PATH_SIZE];
    vxc_folder_of(folder, file->path);
    if (strcmp(VXC_DICOM_WORD(file, 0, DICOM_PHOTOMETRIC, 0), "MONOCHROME1") == 0)
        vxc_warn(file->report, "min-is-white",
                 "DICOM images in %s are marked MONOCHROME1, which is taken to be for display; "
                 "their values are not inverted, so if the open beam is the lowest, do that first",
                 folder);
    if (vxc_dicom_count(file, 0, DICOM_MODALITY_LUT))
        vxc_warn(file->report, "metadata-unused",
                 "DICOM images in %s have a Modality LUT, which is not applied; if their stored "
                 "values are not what `input-kind` says, apply it first",
                 folder);
}

static int64_t extent(vxc_dicom *file, vxc_dicom_tag tag) {
    double number = vxc_dicom_number(file, 0, tag, 0, 0);
    return (int64_t)VXC_CLAMP(number, 0, INT32_MAX);
}

static vxc_status lay_out(vxc_image_file *image, vxc_dicom *file, const vxc_file *whole) {
    vxc_source *source = &image->source;
    const vxc_dicom_pixels *pixels = &file->pixels;
    layout *form = image->state = malloc(sizeof *form + (size_t)file->frames * sizeof(vxc_line));
    if (!form)
        return vxc_no_memory(file->report);
    VXC_TRY(find_word(form, file));
    VXC_TRY(vxc_source_set_shape(source, file->path, file->frames, extent(file, DICOM_ROWS),
                                 extent(file, DICOM_COLUMNS), file->report));
    double frame = (double)source->rows * source->columns * (double)vxc_type_size(form->word);
    double bytes = frame * file->frames, held = (double)pixels->bytes;
    if (pixels->fragments ? bytes > held * MOST_EXPANSION || frame >= UINT32_MAX
                          : bytes > held || bytes + 1 < held)
        return vxc_refuse(file->report,
                          "%s claims %d frames of %d x %d pixels, which are %.0f bytes, but holds "
                          "%.0f bytes of pixels; copy it again",
                          file->path, file->frames, source->columns, source->rows, bytes, held);
    VXC_TRY(vxc_file_require(whole, pixels->offset, pixels->bytes, file->report));
    image->offset = pixels->offset;
    image->swapped = pixels->offset && pixels->big_endian != VXC_BIG_ENDIAN;
    warn_of_unused(file);
    return find_rescaling(image, file);
}

static vxc_status open_dicom(vxc_image_file *image, const vxc_file *whole, vxc_report *report) {
    vxc_dicom file;
    if (vxc_dicom_open(&file, whole->path, report) == VXC_OK)
        file.status = lay_out(image, &file, whole);
    return vxc_dicom_close(&file);
}

/* A DICOMDIR has the mark too, and the class of a directory. */
static bool is_dicom(const char *start) {
    static const char directory[] = "1.2.840.10008.1.3.10";
    return memcmp(start + 128, "DICM", 4) == 0 &&
           !memmem(start, VXC_SIGNATURE_BYTES, directory, sizeof directory - 1);
}

const vxc_file_format vxc_dicom_format = {.endings = ".dcm|.dicom",
                                          .signature = is_dicom,
                                          .open = open_dicom,
                                          .read = read_dicom,
                                          .rescales = true,
                                          .library_bytes = MODULE_BYTES,
                                          .arrange = vxc_dicom_arrange,
                                          .describe_series = vxc_dicom_describe};
