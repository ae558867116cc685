/* FITS images: a plane or a cube in each of a file's units (HDUs). CFITSIO reads the headers, and
 * decodes Rice tiles. Plain pixels are read here, since some cameras leave out the padding at
 * the end of a file, without which the library refuses the last rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images/pixels.h"

#ifdef VXC_HAS_CFITSIO
#include <fitsio.h>

enum { MOST_AXES = 8, RECORD = 2880, CARD = 80, VALUE_AT = 10 };

typedef struct {
    int number, first_view;
    bool compressed;
    uint64_t offset;
    vxc_type type;      /* in the file */
    double scale, zero; /* the value is zero + scale * the stored number */
    double blank;       /* the stored number of a pixel without a value, or NAN */
} unit;

typedef struct {
    int count;
    unit units[];
} unit_list;

static vxc_status damaged(const char *path, int error, vxc_report *report) {
    char reason[FLEN_STATUS];
    fits_get_errstatus(error, reason);
    fits_clear_errmsg();
    if (error == MEMORY_ALLOCATION)
        return vxc_fail(report, VXC_ERROR_MEMORY, "out of memory for %s, which may be damaged",
                        path);
    return vxc_refuse(report, "%s is damaged, or is not a FITS file (%s); copy it again", path,
                      reason);
}

/* This call takes no name for an address or a filter, and the dot keeps a `~` from being expanded.
 */
static int open_file(fitsfile **fits, const char *path) {
    char plain[VXC_PATH_SIZE + 2];
    int error = 0;
    *fits = NULL;
    return fits_open_diskfile(
        fits, vxc_format(plain, sizeof plain, "%s%s", *path == '/' ? "" : "./", path), READONLY,
        &error);
}

static void close_file(fitsfile *fits) {
    if (fits)
        fits_close_file(fits, &(int){0});
    fits_clear_errmsg();
}

static double number_of(fitsfile *fits, const char *key, double otherwise) {
    double value;
    return fits_read_key_dbl(fits, key, &value, NULL, &(int){0}) ? otherwise : value;
}

static vxc_type type_of(int bits) {
    return bits == BYTE_IMG     ? VXC_UINT8
           : bits == SHORT_IMG  ? VXC_INT16
           : bits == LONG_IMG   ? VXC_INT32
           : bits == FLOAT_IMG  ? VXC_FLOAT32
           : bits == DOUBLE_IMG ? VXC_FLOAT64
                                : 0;
}

/* FITS stores unsigned words as signed ones with an offset. Other scaled integers stay counts. */
static vxc_type value_type(const unit *self) {
    if (self->type == VXC_INT16 && self->scale == 1 && self->zero == 32768)
        return VXC_UINT16;
    if (self->type >= VXC_FLOAT32 || (self->scale == 1 && self->zero == 0))
        return self->type;
    return self->scale == floor(self->scale) && self->zero == floor(self->zero) ? VXC_INT32
                                                                                : VXC_FLOAT32;
}

/* The library keeps a row of tiles, decoded, for each thread that reads. */
static vxc_status check_tiles(fitsfile *fits, const vxc_image_file *image, vxc_report *report) {
    if (number_of(fits, "ZTILE3", 1) == 1 &&
        number_of(fits, "ZTILE1", 1) <= image->source.columns &&
        number_of(fits, "ZTILE2", 1) <= image->source.rows)
        return VXC_OK;
    return vxc_refuse(report, "%s has tiles that are larger than a view; unpack it with funpack",
                      image->path);
}

/* Adds the current unit if it holds images. */
static vxc_status add_unit(vxc_image_file *image, vxc_buffer *list, fitsfile *fits,
                           const vxc_file *file, vxc_report *report) {
    int error = 0, bits = 0, axes = 0, kind = 0;
    LONGLONG sides[MOST_AXES] = {0}, head = 0, start = 0, end = 0;
    fits_get_hdu_type(fits, &kind, &error);
    if (kind == IMAGE_HDU)
        fits_get_img_paramll(fits, MOST_AXES, &bits, &axes, sides, &error);
    if (fits_get_hduaddrll(fits, &head, &start, &end, &error))
        return damaged(file->path, error, report);
    if (axes < 2 || !sides[0] || !sides[1] || (axes > 2 && !sides[2]))
        return VXC_OK;
    vxc_source *source = &image->source, first = *source;
    unit self = {.first_view = first.views,
                 .compressed = fits_is_compressed_image(fits, &error),
                 .offset = (uint64_t)start,
                 .type = type_of(bits),
                 .scale = number_of(fits, "BSCALE", 1),
                 .zero = number_of(fits, "BZERO", 0),
                 .blank = bits > 0 ? number_of(fits, "BLANK", NAN) : NAN};
    fits_get_hdu_num(fits, &self.number);
    bool is_stack = axes <= MOST_AXES;
    for (int axis = 3; is_stack && axis < axes; axis++)
        is_stack = sides[axis] == 1;
    if (!self.type || !is_stack)
        return vxc_refuse(report,
                          "%s has %d axes and BITPIX %d; save it as images or a cube, of floats or "
                          "of integers up to 32 bits",
                          file->path, axes, bits);
    int64_t count = axes > 2 ? VXC_MIN(sides[2], INT32_MAX) : 1;
    VXC_TRY(
        vxc_source_set_shape(source, file->path, first.views + count, sides[1], sides[0], report));
    source->stored = value_type(&self);
    if (first.views && (first.rows != source->rows || first.columns != source->columns ||
                        first.stored != source->stored))
        return vxc_refuse(report,
                          "%s: HDU %d differs from the first image in size or type; save the views "
                          "without it",
                          file->path, self.number);
    uint64_t bytes = (uint64_t)count * source->rows * source->columns * vxc_type_size(self.type);
    if (self.compressed)
        VXC_TRY(check_tiles(fits, image, report));
    VXC_TRY(vxc_file_require(file, self.offset, self.compressed ? (uint64_t)(end - start) : bytes,
                             report));
    char order[FLEN_VALUE] = "";
    fits_read_key_str(fits, "ROWORDER", order, NULL, &(int){0});
    if (!first.views && vxc_compare_words(order, "BOTTOM-UP") == 0)
        image->orientation.flip = VXC_FLIP_ROWS;
    if (!vxc_buffer_add(list, &self, sizeof self))
        return vxc_no_memory(report);
    ((unit_list *)list->data)->count++;
    return VXC_OK;
}

static bool starts(const char *card, const char *word) {
    return vxc_compare_start(card, word, strlen(word)) == 0;
}

/* Looks at the header at `offset` before the library does, which divides by the sizes in it. Its
 * other decoders, which floats need too, crash or never end on damaged tiles. */
static vxc_status check_compression(const vxc_file *file, uint64_t offset, vxc_report *report) {
    bool is_known = true, is_sound = true;
    for (char card[CARD + 1] = ""; !starts(card, "END     "); offset += CARD) {
        VXC_TRY(vxc_file_read(file, card, CARD, offset, report));
        const char *value = card + VALUE_AT;
        double number = 0;
        bool is_positive = vxc_scan_number(&value, &number) && number >= 1 && number <= INT32_MAX;
        if (starts(card, "ZCMPTYPE"))
            is_known &= strstr(card, "'RICE_") != NULL;
        if (starts(card, "ZBITPIX"))
            is_known &= is_positive;
        if (starts(card, "ZTILE") || starts(card, "ZNAXIS") || starts(card, "ZVAL1"))
            is_sound &= is_positive;
        if (card[0] < ' ') /* the header has run into the data */
            return damaged(file->path, NO_END, report);
    }
    if (!is_known)
        return vxc_refuse(
            report, "%s is compressed, and not as integers in Rice tiles; unpack it with funpack",
            file->path);
    return is_sound ? VXC_OK : damaged(file->path, DATA_DECOMPRESSION_ERR, report);
}

/* Sets `more` and moves on if another unit follows. What else follows the last is passed over. */
static vxc_status next_unit(bool *more, fitsfile *fits, const vxc_file *file, vxc_report *report) {
    LONGLONG head, start, end;
    int error = 0, number;
    char word[8] = "";
    if (fits_get_hduaddrll(fits, &head, &start, &end, &error) || end < start)
        return damaged(file->path, error ? error : BAD_NAXES, report);
    if ((uint64_t)end < file->bytes)
        VXC_TRY(vxc_file_read(file, word, (size_t)VXC_MIN(sizeof word, file->bytes - (uint64_t)end),
                              (uint64_t)end, report));
    *more = memcmp(word, "XTENSION", sizeof word) == 0;
    if (*more && fits_get_hdu_num(fits, &number) > VXC_MAX_VIEWS)
        return vxc_refuse(report, "%s has more HDUs than the limit, %d", file->path, VXC_MAX_VIEWS);
    if (*more)
        VXC_TRY(check_compression(file, (uint64_t)end, report));
    return *more && fits_movrel_hdu(fits, 1, NULL, &error) ? damaged(file->path, error, report)
                                                           : VXC_OK;
}

static vxc_status open_fits(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    /* The library would unpack a gzipped file, whole, into memory. */
    char start[9];
    VXC_TRY(vxc_file_read(file, start, sizeof start, 0, report));
    if (memcmp(start, "SIMPLE  =", sizeof start) != 0)
        return vxc_refuse(report, "%s is not a FITS file; if it is gzipped, unpack it", file->path);
    VXC_TRY(vxc_file_require(file, 0, RECORD, report));
    vxc_buffer list = {0};
    if (!vxc_buffer_add(&list, NULL, sizeof(unit_list)))
        return vxc_no_memory(report);
    fitsfile *fits;
    int error = open_file(&fits, file->path);
    vxc_status status = error ? damaged(file->path, error, report) : VXC_OK;
    for (bool more = true; status == VXC_OK && more;) {
        status = add_unit(image, &list, fits, file, report);
        if (status == VXC_OK)
            status = next_unit(&more, fits, file, report);
    }
    close_file(fits);
    image->state = list.data;
    if (status == VXC_OK && !image->source.views)
        return vxc_refuse(report, "%s holds no image; name the views", file->path);
    return status;
}

static vxc_status read_compressed(const vxc_image_file *image, const unit *self, LONGLONG first,
                                  size_t count, void *pixels, vxc_report *report) {
    vxc_type type = vxc_pixel_type(image->source.stored);
    fitsfile *fits;
    int error = open_file(&fits, image->path);
    if (!error && !fits_movabs_hdu(fits, self->number, NULL, &error))
        fits_read_img(fits,
                      type == VXC_UINT8    ? TBYTE
                      : type == VXC_UINT16 ? TUSHORT
                                           : TFLOAT,
                      first + 1, (LONGLONG)count, type == VXC_FLOAT32 ? &(float){NAN} : NULL,
                      pixels, &(int){0}, &error);
    close_file(fits);
    return error ? damaged(image->path, error, report) : VXC_OK;
}

/* A blank becomes a bad pixel: NAN among floats, and else no counts. */
static void convert(void *pixels, vxc_type type, const void *stored, const unit *self,
                    size_t count) {
    if (type == VXC_UINT16) {
        int blank = fabs(self->blank) <= 32768 ? (int)self->blank : INT32_MAX;
        for (size_t i = 0; i < count; i++) {
            int16_t word = ((const int16_t *)stored)[i];
            ((uint16_t *)pixels)[i] = word == blank ? 0 : (uint16_t)(word + 32768);
        }
        return;
    }
    if (self->scale == 1 && self->zero == 0 && isnan(self->blank)) {
        vxc_copy_pixels(pixels, stored, self->type, 1, (int64_t)count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double number = vxc_element(stored, self->type, (int64_t)i);
        if (type == VXC_UINT8)
            ((uint8_t *)pixels)[i] = number == self->blank ? 0 : (uint8_t)number;
        else
            ((float *)pixels)[i] =
                number == self->blank ? NAN : (float)(self->zero + self->scale * number);
    }
}

static vxc_status read_fits(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const unit_list *list = image->state;
    const vxc_source *source = &image->source;
    const unit *self = &list->units[VXC_MIN(view, list->count - 1)];
    while (self->first_view > view)
        self--;
    int64_t first =
        ((int64_t)(view - self->first_view) * source->rows + rows.first) * source->columns;
    size_t count = (size_t)rows.count * source->columns, size = vxc_type_size(self->type);
    if (self->compressed)
        return read_compressed(image, self, first, count, pixels, report);
    void *stored = malloc(count * size);
    if (!stored)
        return vxc_no_memory(report);
    vxc_status status = vxc_read_at(image->path, stored, count * size,
                                    self->offset + (uint64_t)first * size, report);
    if (status == VXC_OK && !VXC_BIG_ENDIAN)
        vxc_swap_bytes(stored, size, count);
    if (status == VXC_OK)
        convert(pixels, vxc_pixel_type(source->stored), stored, self, count);
    free(stored);
    return status;
}
#else
static vxc_status open_fits(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    return vxc_refuse(report,
                      "%s is a FITS file, and this build cannot read those; install "
                      "libcfitsio-dev, and build again",
                      file->path);
}
#endif

const vxc_file_format vxc_fits_format = {.name = "FITS",
                                         .endings = ".fits|.fit|.fts|.fz",
#ifdef VXC_HAS_CFITSIO
                                         .read = read_fits,
#endif
                                         .open = open_fits};
