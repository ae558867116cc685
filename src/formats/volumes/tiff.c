/* The start of an uncompressed TIFF stack. libtiff writes pages only in turn, so the directories
 * are laid out here: all of them come first, and the slices follow at known offsets. */

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tiff.h>

#include "formats/volumes/record.h"

/* Its length is the same for all floats. */
#define DISPLAY_RANGE "min=%+.8e\nmax=%+.8e\n"

enum { MOST_TAGS = 16, PIXEL_ALIGNMENT = 64 };

/* Values too long for their tags lie between the file's header and the first directory. */
enum { RESOLUTIONS_AT = 16, BITS_AT = 32, FORMATS_AT = 40, DESCRIPTION_AT = 48 };

typedef struct {
    unsigned char *data;
    size_t at;
    size_t word;        /* bytes in an offset: 4, or 8 in BigTIFF */
    size_t directories; /* where the first starts */
    int pages;          /* that have a directory */
    int tags;           /* in the current directory so far */
    int samples;        /* in a pixel */
} writer;

static void put(writer *out, uint64_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        out->data[out->at++] = (unsigned char)(value >> 8 * (VXC_BIG_ENDIAN ? bytes - 1 - i : i));
}

/* Starts a tag, and returns where it ends. */
static size_t begin_tag(writer *out, int tag, TIFFDataType type, size_t count) {
    out->tags++;
    put(out, (uint64_t)tag, 2);
    put(out, type, 2);
    put(out, count, out->word);
    return out->at + out->word;
}

static void put_number(writer *out, int tag, size_t bytes, uint64_t value) {
    size_t end =
        begin_tag(out, tag, bytes == 2 ? TIFF_SHORT : (bytes == 4 ? TIFF_LONG : TIFF_LONG8), 1);
    put(out, value, bytes);
    out->at = end;
}

/* A tag whose value is stored at `offset`. One that fits the tag must be given in it. */
static void put_stored(writer *out, int tag, TIFFDataType type, size_t count, size_t offset) {
    size_t end = begin_tag(out, tag, type, count);
    size_t bytes = count * (type == TIFF_RATIONAL ? 8 : type == TIFF_SHORT ? 2 : 1);
    if (bytes <= out->word)
        memcpy(out->data + out->at, out->data + offset, bytes);
    else
        put(out, offset, out->word);
    out->at = end;
}

/* A tag with the same number for each sample. */
static void put_for_each(writer *out, int tag, size_t offset, uint64_t value) {
    writer list = {.data = out->data, .at = offset};
    for (int i = 0; i < out->samples; i++)
        put(&list, value, 2);
    put_stored(out, tag, TIFF_SHORT, (size_t)out->samples, offset);
}

/* The last convergent of the number's continued fraction whose terms fit 31 bits. */
static void put_fraction(writer *out, double number) {
    double top[2] = {0, 1}, bottom[2] = {1, 0}, rest = VXC_CLAMP(number, 1e-9, 1e9);
    for (;;) {
        double whole = floor(rest);
        double next_top = whole * top[1] + top[0], next_bottom = whole * bottom[1] + bottom[0];
        if (next_top > INT32_MAX || next_bottom > INT32_MAX)
            break;
        top[0] = top[1];
        top[1] = next_top;
        bottom[0] = bottom[1];
        bottom[1] = next_bottom;
        rest = 1 / fmax(rest - whole, 1e-12);
    }
    put(out, (uint64_t)top[1], 4);
    put(out, (uint64_t)bottom[1], 4);
}

static size_t count_bytes(size_t word) {
    return word == 8 ? 8 : 2;
}

static size_t directory_bytes(size_t word) {
    return count_bytes(word) + MOST_TAGS * (4 + 2 * word) + word;
}

static size_t pixels_at(const writer *out) {
    return VXC_ROUND_UP(out->directories + out->pages * directory_bytes(out->word),
                        PIXEL_ALIGNMENT);
}

static uint64_t page_bytes(const vxc_volume_header *header) {
    return (uint64_t)header->size[0] * header->size[1] * vxc_type_size(header->type);
}

static void put_directory(writer *out, const vxc_volume_header *header, int page) {
    size_t start = out->directories + page * directory_bytes(out->word);
    size_t description = strlen((const char *)out->data + DESCRIPTION_AT);
    uint64_t bytes = page_bytes(header) * out->samples;
    out->at = start + count_bytes(out->word);
    out->tags = 0;
    put_number(out, TIFFTAG_IMAGEWIDTH, 4, (uint64_t)header->size[0]);
    put_number(out, TIFFTAG_IMAGELENGTH, 4, (uint64_t)header->size[1]);
    put_for_each(out, TIFFTAG_BITSPERSAMPLE, BITS_AT, 8 * vxc_type_size(header->type));
    put_number(out, TIFFTAG_COMPRESSION, 2, COMPRESSION_NONE);
    put_number(out, TIFFTAG_PHOTOMETRIC, 2,
               out->samples > 2 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (description && page == 0)
        put_stored(out, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description + 1, DESCRIPTION_AT);
    put_number(out, TIFFTAG_STRIPOFFSETS, out->word, pixels_at(out) + page * bytes);
    put_number(out, TIFFTAG_SAMPLESPERPIXEL, 2, (uint64_t)out->samples);
    put_number(out, TIFFTAG_ROWSPERSTRIP, 4, (uint64_t)header->size[1]);
    put_number(out, TIFFTAG_STRIPBYTECOUNTS, out->word, bytes);
    put_stored(out, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, RESOLUTIONS_AT);
    put_stored(out, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, RESOLUTIONS_AT + 8);
    put_number(out, TIFFTAG_RESOLUTIONUNIT, 2, RESUNIT_NONE); /* the description names the unit */
    if (out->samples % 2 == 0)
        put_number(out, TIFFTAG_EXTRASAMPLES, 2, EXTRASAMPLE_UNASSALPHA);
    uint64_t integers = header->type >= VXC_INT8 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
    put_for_each(out, TIFFTAG_SAMPLEFORMAT, FORMATS_AT,
                 header->type >= VXC_FLOAT32 ? SAMPLEFORMAT_IEEEFP : integers);
    put(out, page + 1 < out->pages ? start + directory_bytes(out->word) : 0, out->word);
    out->at = start;
    put(out, (uint64_t)out->tags, count_bytes(out->word));
}

/* ImageJ's origin is the index at which a coordinate is 0. */
static void print_description(vxc_buffer *text, const vxc_volume_header *header) {
    char spacing[32];
    vxc_print(text, "ImageJ=1.11a\nimages=%d\nslices=%d\nunit=%s\nspacing=%s\nloop=false\n",
              header->size[2], header->size[2], vxc_header_unit(header),
              vxc_format_numbers(spacing, sizeof spacing, &header->voxel[2], 1));
    if (!header->record)
        return;
    for (int axis = 0; axis < 3; axis++)
        vxc_print(text, "%corigin=%.15g\n", "xyz"[axis],
                  0 - header->origin[axis] / header->voxel[axis]);
    /* Has ImageJ show the values that unsigned integers stand for. It calibrates int16 itself. */
    const vxc_value *slope = vxc_report_find(header->record, "value-slope");
    const vxc_value *intercept = vxc_report_find(header->record, "value-intercept");
    if (slope && intercept && (header->type == VXC_UINT8 || header->type == VXC_UINT16))
        vxc_print(text, "cf=0\nc0=%.15g\nc1=%.15g\nvunit=value\n", intercept->numbers[0],
                  slope->numbers[0]);
    vxc_print_record(text, header, (vxc_record_style){.separator = "="});
}

size_t vxc_tiff_head(vxc_buffer *head, const vxc_volume_header *header, int samples, bool ranged) {
    vxc_buffer_add(head, NULL, DESCRIPTION_AT);
    bool has_scale = header->voxel[0] > 0 && header->voxel[1] > 0 && header->voxel[2] > 0;
    if (has_scale)
        print_description(head, header);
    size_t range_at = has_scale && ranged ? head->bytes : 0;
    if (range_at)
        vxc_print(head, DISPLAY_RANGE, 0.0, 0.0);
    writer out = {.word = 4,
                  .directories = VXC_ROUND_UP(head->bytes + 1, 8),
                  .pages = header->size[2],
                  .samples = samples};
    bool large = pixels_at(&out) + out.pages * page_bytes(header) * samples > UINT32_MAX;
    bool big = large && !header->for_imagej;
    out.word = big ? 8 : 4;
    if (large && header->for_imagej) /* which takes the number of slices from the description */
        out.pages = 1;
    if (!vxc_buffer_add(head, NULL, pixels_at(&out) - head->bytes))
        return 0;
    out.data = (unsigned char *)head->data;

    put(&out, VXC_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN, 2);
    put(&out, big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (big) {
        put(&out, out.word, 2);
        put(&out, 0, 2);
    }
    put(&out, out.directories, out.word);
    out.at = RESOLUTIONS_AT;
    for (int axis = 0; axis < 2; axis++)
        put_fraction(&out, has_scale ? 1 / header->voxel[axis] : 1); /* voxels in a mm */
    for (int page = 0; page < out.pages; page++)
        put_directory(&out, header, page);
    return range_at;
}

static vxc_status require_imagej_slice(const vxc_volume_header *header, const char *path,
                                       vxc_report *report) {
    if (!header->for_imagej || page_bytes(header) <= INT32_MAX)
        return VXC_OK;
    return vxc_refuse(
        report,
        "a slice of %s has %s, and `tiff-layout imagej` takes less than 2 GiB; remove "
        "that option, or choose a smaller `roi` or `output-type`",
        path, VXC_BYTES(page_bytes(header)));
}

vxc_status vxc_tiff_create(vxc_volume_file *volume, const vxc_output *output, vxc_report *report) {
    VXC_TRY(require_imagej_slice(&volume->header, output->path, report));
    volume->range_at = vxc_tiff_head(&volume->head, &volume->header, 1, true);
    /* A partial output of release 0.1 may be shorter, with no room for the range. */
    if (output->state == VXC_OUTPUT_BEGUN &&
        vxc_os_stat(output->partial).bytes < volume->head.bytes + vxc_packed_bytes(volume)) {
        volume->head.bytes = 0;
        volume->range_at = vxc_tiff_head(&volume->head, &volume->header, 1, false);
    }
    VXC_TRY(vxc_create_packed(volume, output, report));
    if (output->partial && volume->offset + vxc_packed_bytes(volume) > UINT32_MAX)
        vxc_report_text(report, "large-tiff", volume->header.for_imagej ? "imagej" : "bigtiff",
                        "derived");
    return VXC_OK;
}

/* The extremes of rows from all over the file, so that it matters neither who wrote the slices nor
 * how many there are. A small volume is read whole. */
static vxc_status find_range(double range[2], const vxc_volume_file *volume, vxc_report *report) {
    enum { MOST_ROWS = 8192 };
    const vxc_volume_header *header = &volume->header;
    uint64_t rows = (uint64_t)header->size[1] * header->size[2], count = VXC_MIN(rows, MOST_ROWS);
    size_t bytes = header->size[0] * vxc_type_size(header->type);
    const vxc_file file = {.path = volume->file.path,
                           .descriptor = volume->file.descriptor,
                           .bytes = volume->offset + vxc_packed_bytes(volume)};
    void *row = malloc(bytes);
    vxc_status status = row ? VXC_OK : vxc_no_memory(report);
    for (uint64_t i = 0; status == VXC_OK && i < count; i++) {
        /* Steps of the golden ratio keep the rows from falling in line from slice to slice. */
        uint64_t index =
            (i * rows + (uint64_t)(fmod((double)i * 0.6180339887498949, 1) * (double)rows)) / count;
        status = vxc_file_read(&file, row, bytes, volume->offset + index * bytes, report);
        for (int x = 0; status == VXC_OK && x < header->size[0]; x++) {
            double value = vxc_element(row, header->type, x);
            range[0] = isfinite(value) && value < range[0] ? value : range[0];
            range[1] = isfinite(value) && value > range[1] ? value : range[1];
        }
    }
    free(row);
    return status;
}

/* Without a range, ImageJ would take the contrast from the first slice, which is often air. */
vxc_status vxc_tiff_finish(vxc_volume_file *volume, vxc_report *report) {
    double range[] = {INFINITY, -INFINITY};
    if (volume->range_at)
        VXC_TRY(find_range(range, volume, report));
    if (range[0] <= range[1]) {
        double shift =
            volume->header.type == VXC_INT16 ? 32768 : 0; /* ImageJ holds them unsigned */
        char text[64];
        vxc_format(text, sizeof text, DISPLAY_RANGE, range[0] + shift, range[1] + shift);
        memcpy(volume->head.data + volume->range_at, text, strlen(text) + 1);
    }
    return vxc_write_at(volume->file.descriptor, volume->head.data, volume->head.bytes, 0,
                        volume->file.path, report);
}

vxc_status vxc_tiff_add_numbered(const vxc_temporary *folder, const char *prefix, int index,
                                 int count, const vxc_volume_header *header, const void *pixels,
                                 vxc_report *report) {
    char name[64];
    int digits = (int)strlen(vxc_format(name, sizeof name, "%04d", count - 1));
    vxc_format(name, sizeof name, "%s%0*d.tif", prefix, digits, index);
    vxc_buffer head = {0};
    vxc_tiff_head(&head, header, 1, false);
    return vxc_temporary_add(folder, name, &head, pixels, page_bytes(header), report);
}

bool vxc_is_numbered(const char *name, const char *prefix, const char *ending) {
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    size_t digits = strspn(name, VXC_DIGITS);
    return digits >= 4 && strcmp(name + digits, ending) == 0;
}
