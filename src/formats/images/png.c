/* PNG files, through libpng. Values are taken as stored, whatever gamma a file states. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images/pixels.h"

/* Offsets in the file: the signature is followed at once by the IHDR chunk. */
enum { IHDR_AT = 12, WIDTH_AT = 16, HEIGHT_AT = 20, DEPTH_AT = 24, HEADER_BYTES = 33 };

/* All that changes while libpng runs, kept outside the function that it may jump back to. */
typedef struct {
    vxc_file file;
    vxc_report *report;
    char *bytes; /* the whole file */
    size_t position;
    unsigned char *image; /* for pixels that cannot go straight to the caller */
    png_structp png;
    png_infop info;
    int samples; /* in a pixel of `image` */
    bool palette;
} decoder;

static void on_error(png_structp png, const char *message) {
    const decoder *self = png_get_error_ptr(png);
    vxc_report_set_error(self->report, "%s is damaged (%s); copy it again", self->file.path,
                         message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {}

static void give_bytes(png_structp png, png_bytep data, size_t count) {
    decoder *self = png_get_io_ptr(png);
    if (count > self->file.bytes - self->position)
        png_error(png, "it is cut off");
    memcpy(data, self->bytes + self->position, count);
    self->position += count;
}

/* Decodes every row, wanted or not, because the checksum comes after the last one. Without
 * `pixels`, it leaves all samples in `image`. */
static vxc_status decode(decoder *self, const vxc_source *source, vxc_range rows, void *pixels) {
    png_structp png = self->png;
    if (setjmp(png_jmpbuf(png)))
        return VXC_ERROR_INPUT;
    png_set_read_fn(png, self, give_bytes);
    png_read_info(png, self->info);
    self->palette = png_get_color_type(png, self->info) == PNG_COLOR_TYPE_PALETTE;
    if (self->palette)
        png_set_palette_to_rgb(png);
    png_set_packing(png);
    if (!VXC_BIG_ENDIAN)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, self->info);

    int samples = self->samples = png_get_channels(png, self->info);
    size_t row_bytes = png_get_rowbytes(png, self->info);
    if (png_get_image_height(png, self->info) != (png_uint_32)source->rows ||
        row_bytes != samples * vxc_source_row_bytes(source))
        png_error(png, "it has changed since it was opened");
    bool direct = pixels && samples == 1 && rows.count == source->rows;
    unsigned char *image = direct ? pixels : (self->image = malloc(source->rows * row_bytes));
    if (!image)
        return vxc_no_memory(self->report);
    for (int pass = 0; pass < passes; pass++)
        for (int row = 0; row < source->rows; row++)
            png_read_row(png, image + row * row_bytes, NULL);
    png_read_end(png, NULL);
    if (direct || !pixels)
        return VXC_OK;

    size_t count = (size_t)rows.count * source->columns;
    image += rows.first * row_bytes;
    if (!vxc_is_grey(image, vxc_type_size(source->stored), samples, count))
        return vxc_refuse_colour(self->file.path, self->report);
    vxc_copy_pixels(pixels, image, source->stored, samples, (int64_t)count);
    return VXC_OK;
}

/* The caller frees `image`. */
static vxc_status decode_file(decoder *self, const vxc_source *source, vxc_range rows,
                              void *pixels) {
    self->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, self, on_error, on_warning);
    self->info = png_create_info_struct(self->png);
    vxc_status status = self->info
                            ? vxc_file_load(&self->bytes, &self->file, SIZE_MAX, self->report)
                            : vxc_no_memory(self->report);
    if (status == VXC_OK)
        status = decode(self, source, rows, pixels);
    png_destroy_read_struct(&self->png, &self->info, NULL);
    free(self->bytes);
    return status;
}

static vxc_status read_png(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                           vxc_report *report) {
    decoder self = {.report = report};
    VXC_TRY(vxc_file_open(&self.file, image->path, report));
    vxc_status status = decode_file(&self, &image->source, rows, pixels);
    free(self.image);
    vxc_file_close(&self.file);
    return status;
}

static vxc_status open_png(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    unsigned char header[HEADER_BYTES];
    VXC_TRY(vxc_file_read(file, header, sizeof header, 0, report));
    if (png_sig_cmp(header, 0, 8) != 0 || memcmp(header + IHDR_AT, "IHDR", 4) != 0)
        return vxc_refuse(report, "%s is not a PNG file; give it the ending of its format",
                          file->path);
    /* Some programs pad their files, so the closing chunk need only be near the end. */
    static const char end_chunk[] = "IEND\xAE\x42\x60\x82";
    char tail[4096];
    size_t bytes = VXC_MIN(file->bytes, sizeof tail);
    VXC_TRY(vxc_file_read(file, tail, bytes, file->bytes - bytes, report));
    if (!memmem(tail, bytes, end_chunk, sizeof end_chunk - 1))
        return vxc_refuse(report,
                          "%s is cut off: it ends after %s, with no IEND chunk; copy it again",
                          file->path, VXC_BYTES(file->bytes));
    vxc_source *source = &image->source;
    source->stored = header[DEPTH_AT] == 16 ? VXC_UINT16 : VXC_UINT8;
    VXC_TRY(vxc_source_set_shape(source, file->path, 1, png_get_uint_32(header + HEIGHT_AT),
                                 png_get_uint_32(header + WIDTH_AT), report));
    return vxc_require_room(file, (double)source->rows * source->columns * header[DEPTH_AT] / 8,
                            VXC_DEFLATE_EXPANSION, report);
}

static vxc_status load_png(vxc_stored_array *stored, const vxc_file *file, vxc_report *report) {
    vxc_image_file image = {0};
    VXC_TRY(open_png(&image, file, report));
    const vxc_source *source = &image.source;
    decoder self = {.file = *file, .report = report};
    vxc_status status = decode_file(&self, source, (vxc_range){0, source->rows}, NULL);
    vxc_picture picture = {self.image,   source->stored,  1,
                           source->rows, source->columns, self.samples};
    *stored = vxc_picture_array(&picture, status == VXC_OK && self.palette);
    return status;
}

static void take_bytes(png_structp png, png_bytep data, size_t count) {
    vxc_buffer_add(png_get_io_ptr(png), data, count);
}

static void on_flush(png_structp png) {}

static void on_write_error(png_structp png, const char *message) {
    png_longjmp(png, 1);
}

static bool encode(png_structp png, png_infop info, const vxc_picture *picture) {
    static const int kinds[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    size_t size = vxc_type_size(picture->type);
    png_set_IHDR(png, info, (png_uint_32)picture->columns, (png_uint_32)picture->rows,
                 8 * (int)size, kinds[picture->samples - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (!VXC_BIG_ENDIAN)
        png_set_swap(png);
    for (int row = 0; row < picture->rows; row++)
        png_write_row(png,
                      (png_bytep)picture->data + row * size * picture->columns * picture->samples);
    png_write_end(png, NULL);
    return true;
}

static bool encode_png(vxc_buffer *bytes, const vxc_stored_array *stored) {
    vxc_picture picture;
    bool fits = vxc_array_picture(&picture, stored, VXC_UINT16, false);
    if (!fits || !picture.data)
        return fits;
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_write_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, bytes, take_bytes, on_flush);
    if (!info || !encode(png, info, &picture))
        bytes->failed = true;
    png_destroy_write_struct(&png, &info);
    return true;
}

const vxc_file_format vxc_png_format = {.endings = ".png",
                                        .open = open_png,
                                        .read = read_png,
                                        .load = load_png,
                                        .encode = encode_png,
                                        .holds = "one image of uint8 or uint16"};
