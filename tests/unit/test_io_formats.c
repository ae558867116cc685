/* Reading each image format, from files that libtiff, libpng or the test has written. */
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tiffio.h>
#include <unistd.h>

#include "core/pool.h"
#include "core/text.h"
#include "formats/images.h"
#include "scratch.h"

enum { ROWS = 37, COLUMNS = 21 };

typedef struct {
    int bits, format, compression, tile, samples, pages;
    const char *mode;
    bool palette, colour;
    const char *description;
} recipe;

static int stored_value(recipe how, int page, int row, int column) {
    int value = (page * 7919 + row * 613 + column * 29) % (1 << VXC_MIN(how.bits, 16));
    return how.format == SAMPLEFORMAT_INT ? value - (1 << (VXC_MIN(how.bits, 16) - 1)) : value;
}

static void put_sample(void *row, recipe how, int index, int value) {
    if (how.bits == 64)
        ((double *)row)[index] = value;
    else if (how.format == SAMPLEFORMAT_IEEEFP)
        ((float *)row)[index] = (float)value;
    else if (how.bits == 32)
        ((int32_t *)row)[index] = value;
    else if (how.bits == 16)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        for (int bit = 0, at = index * how.bits; bit < how.bits; bit++, at++)
            ((uint8_t *)row)[at / 8] |= ((unsigned)value >> (how.bits - 1 - bit) & 1)
                                        << (7 - at % 8);
}

static void fill_row(void *to, recipe how, int page, int row, int left, int count) {
    int samples = VXC_MAX(how.samples, 1);
    for (int i = 0; i < count * samples; i++)
        put_sample(to, how, i,
                   stored_value(how, page, row, left + i / samples) ^
                       (how.colour && i % samples == 2));
}

static void write_page(TIFF *tiff, recipe how, int page) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, COLUMNS);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, ROWS);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, how.bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, VXC_MAX(how.format, SAMPLEFORMAT_UINT));
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, VXC_MAX(how.compression, COMPRESSION_NONE));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, VXC_MAX(how.samples, 1));
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    int photometric = how.samples == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK;
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, how.palette ? PHOTOMETRIC_PALETTE : photometric);
    if (how.description)
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, how.description);
    uint16_t grey[256], black[256] = {0};
    for (int i = 0; i < 256; i++)
        grey[i] = (uint16_t)((255 - i) * 257);
    if (how.palette)
        TIFFSetField(tiff, TIFFTAG_COLORMAP, grey, grey, how.colour ? black : grey);
    TIFFSetField(tiff, how.tile ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                 how.tile ? how.tile : 5);
    if (how.tile)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, how.tile);

    for (int row = 0; !how.tile && row < ROWS; row++) {
        double line[COLUMNS] = {0};
        fill_row(line, how, page, row, 0, COLUMNS);
        assert_int_equal(TIFFWriteScanline(tiff, line, row, 0), 1);
    }
    for (int top = 0; how.tile && top < ROWS; top += how.tile)
        for (int left = 0; left < COLUMNS; left += how.tile) {
            double tile[16 * 16] = {0};
            for (int row = 0; row < how.tile; row++)
                fill_row((char *)tile + row * TIFFTileRowSize(tiff), how, page, top + row, left,
                         how.tile);
            assert_true(TIFFWriteTile(tiff, tile, left, top, 0, 0) > 0);
        }
    assert_true(TIFFWriteDirectory(tiff));
}

static void write_tiff(const char *path, recipe how) {
    TIFF *tiff = TIFFOpen(path, how.mode ? how.mode : "w");
    for (int page = 0; page < VXC_MAX(how.pages, 1); page++)
        write_page(tiff, how, page);
    TIFFClose(tiff);
}

static void write_png(const char *path, recipe how, int interlace) {
    FILE *file = fopen(path, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    int kinds[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                   PNG_COLOR_TYPE_RGBA};
    png_set_IHDR(png, info, COLUMNS, ROWS, how.bits,
                 how.palette ? PNG_COLOR_TYPE_PALETTE : kinds[how.samples], interlace, 0, 0);
    png_color palette[256];
    for (int i = 0; i < 256; i++)
        palette[i] = (png_color){255 - i, 255 - i, how.colour ? 0 : 255 - i};
    if (how.palette)
        png_set_PLTE(png, info, palette, 1 << how.bits);
    png_set_gAMA(png, info, 0.45);
    png_write_info(png, info);
    png_set_swap(png);
    for (int passes = png_set_interlace_handling(png), i = 0; i < passes * ROWS; i++) {
        double line[COLUMNS] = {0};
        fill_row(line, how, 0, i % ROWS, 0, COLUMNS);
        png_write_row(png, (png_bytep)line);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

static void append_pages(FILE *file, recipe how, int first, bool swapped) {
    for (int row = first * ROWS, size = how.bits / 8; row < how.pages * ROWS; row++) {
        double line[COLUMNS] = {0};
        fill_row(line, how, row / ROWS, row % ROWS, 0, COLUMNS);
        for (int i = 0; i < COLUMNS * size; i++)
            fputc(((uint8_t *)line)[swapped ? i ^ (size - 1) : i], file);
    }
}

static void write_npy(const char *dtype, const char *fortran, const char *shape, recipe how) {
    char text[118];
    FILE *file = fopen("a.npy", "wb");
    fwrite("\x93NUMPY\1\0\x76\0", 1, 10, file);
    fprintf(file, "%-117s\n",
            vxc_format(text, sizeof text, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }",
                       dtype, fortran, shape));
    append_pages(file, how, 0, dtype[0] == '>');
    fclose(file);
}

typedef struct {
    vxc_source *source;
    recipe how;
} reading;

static vxc_status compare_rows(void *context, int64_t index, int worker) {
    static const vxc_range ranges[] = {{0, ROWS}, {7, 11}, {ROWS - 1, 1}};
    const reading *job = context;
    const vxc_source *source = job->source;
    vxc_range rows = ranges[index % 3];
    int page = (int)index / 3;
    void *pixels = malloc(rows.count * vxc_source_row_bytes(source));
    vxc_status status = source->read(source, page, rows, pixels, report);
    for (int i = 0; status == VXC_OK && i < rows.count * COLUMNS; i++) {
        int value = stored_value(job->how, page, rows.first + i / COLUMNS, i % COLUMNS);
        if (vxc_element(pixels, vxc_pixel_type(source->stored), i) !=
            (job->how.palette ? 255 - value : value))
            status = vxc_refuse(report, "pixel %d differs, of %d bits", i, job->how.bits);
    }
    free(pixels);
    return status;
}

/* Reads whole and partial views on several threads. */
static vxc_status compare(const char *path, recipe how) {
    reading job = {NULL, how};
    VXC_TRY(vxc_images_open(&job.source, path, VXC_IMAGES_VIEWS, NULL, report));
    assert_int_equal(job.source->views, VXC_MAX(how.pages, 1));
    assert_int_equal(job.source->rows, ROWS);
    assert_int_equal(job.source->columns, COLUMNS);
    vxc_pool *pool;
    OK(vxc_pool_create(&pool, 3, report));
    vxc_status status = vxc_pool_run(pool, 3 * (int64_t)job.source->views, compare_rows, &job);
    vxc_pool_destroy(pool);
    vxc_source_destroy(job.source);
    return status;
}

static void cut_everywhere(const char *path) {
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    for (off_t bytes = about.st_size - 13; bytes >= 0; bytes -= 61) {
        vxc_source *source;
        assert_int_equal(truncate(path, bytes), 0);
        REFUSED(vxc_images_open(&source, path, VXC_IMAGES_VIEWS, NULL, report), path);
    }
}

static void tiff_of_every_kind(void **state) {
    static const recipe types[] = {{4},
                                   {8},
                                   {12},
                                   {16},
                                   {32},
                                   {8, SAMPLEFORMAT_INT},
                                   {16, SAMPLEFORMAT_INT},
                                   {32, SAMPLEFORMAT_INT},
                                   {32, SAMPLEFORMAT_IEEEFP},
                                   {64, SAMPLEFORMAT_IEEEFP},
                                   {8, .palette = true},
                                   {8, .samples = 3},
                                   {16, .samples = 3}};
    for (int i = 0; i < VXC_COUNT(types); i++)
        for (int variant = 0; variant < 12; variant++) {
            recipe how = types[i];
            how.compression = variant & 1 ? COMPRESSION_LZW : COMPRESSION_NONE;
            how.tile = variant & 2 ? 16 : 0;
            how.mode = (const char *[]){"wl", "wb", "w8"}[variant / 4];
            how.pages = 3;
            write_tiff("a.tif", how);
            OK(compare("a.tif", how));
        }
}

static void imagej_stack_with_one_directory(void **state) {
    recipe how = {16, .description = "ImageJ=1.53\nimages=4\n", .pages = 4};
    TIFF *tiff = TIFFOpen("a.tif", "wb");
    write_page(tiff, how, 0);
    TIFFClose(tiff);
    REFUSED(compare("a.tif", how), "a.tif is cut off");

    /* Puts all four images after the directory, and points the strips at the first. */
    tiff = TIFFOpen("a.tif", "r");
    uint32_t directory = (uint32_t)TIFFCurrentDirOffset(tiff), strips = TIFFNumberOfStrips(tiff);
    TIFFClose(tiff);
    FILE *file = fopen("a.tif", "r+b");
    fseek(file, 4096, SEEK_SET);
    append_pages(file, how, 0, true);
    uint8_t tag[12] = {0};
    fseek(file, directory + 2, SEEK_SET);
    while (png_get_uint_16(tag) != TIFFTAG_STRIPOFFSETS)
        assert_int_equal(fread(tag, sizeof tag, 1, file), 1);
    fseek(file, png_get_uint_32(tag + 8), SEEK_SET);
    for (uint32_t strip = 0; strip < strips; strip++) {
        png_save_uint_32(tag, 4096 + strip * 5 * COLUMNS * 2);
        fwrite(tag, 4, 1, file);
    }
    fclose(file);
    OK(compare("a.tif", how));
}

static void pages_must_be_alike(void **state) {
    write_tiff("a.tif", (recipe){16, .pages = 2});
    write_tiff("a.tif", (recipe){8, .mode = "a"});
    REFUSED(compare("a.tif", (recipe){16}), "page 2 of a.tif has 21 x 37 pixels of uint8");
}

static void png_of_every_kind(void **state) {
    static const recipe kinds[] = {{4},
                                   {8},
                                   {16},
                                   {4, .palette = true},
                                   {8, .palette = true},
                                   {8, .samples = 2},
                                   {8, .samples = 3},
                                   {16, .samples = 3},
                                   {16, .samples = 4}};
    for (int i = 0; i < 2 * VXC_COUNT(kinds); i++) {
        write_png("a.PNG", kinds[i / 2], i % 2);
        OK(compare("a.PNG", kinds[i / 2]));
    }
}

static void colour_is_refused(void **state) {
    static const recipe kinds[] = {{8, .samples = 3, .colour = true},
                                   {8, .palette = true, .colour = true}};
    for (int i = 0; i < VXC_COUNT(kinds); i++) {
        write_png("a.png", kinds[i], 0);
        REFUSED(compare("a.png", kinds[i]), "a.png is a colour image");
        write_tiff("a.tif", kinds[i]);
        REFUSED(compare("a.tif", kinds[i]), "a.tif is a colour image");
    }
}

static void npy_of_every_kind(void **state) {
    for (int order = 0; order < 2; order++)
        for (int i = 0; i < 8; i++) {
            char dtype[] = {"<>"[order], "uuuiiiff"[i], "12412448"[i], '\0'};
            recipe how = {8 * (dtype[2] - '0'), 1 + i / 3, .pages = 1 + order};
            write_npy(dtype, "False", order ? "(2, 37, 21)" : "(37, 21)", how);
            OK(compare("a.npy", how));
        }
    recipe how = {16, .pages = 1};
    write_npy("<c8", "False", "(37, 21)", how);
    REFUSED(compare("a.npy", how), "dtype `<c8`");
    write_npy("<u2", "False", "(1, 1, 37, 21)", how);
    REFUSED(compare("a.npy", how), "4 axes");
    write_npy("<u2", "False", "(4294967297, 37, 21)", how);
    REFUSED(compare("a.npy", how), "limits");
}

static void cut_files_are_refused_on_opening(void **state) {
    recipe how = {16, .pages = 2};
    write_tiff("a.tif", how);
    cut_everywhere("a.tif");
    write_png("a.png", how, 0);
    cut_everywhere("a.png");
    write_npy("<u2", "False", "(2, 37, 21)", how);
    cut_everywhere("a.npy");
}

static void damaged_pixels_are_refused(void **state) {
    recipe how = {16, .compression = COMPRESSION_ADOBE_DEFLATE};
    write_png("a.png", how, 0);
    write_tiff("a.tif", how);
    for (int i = 0; i < 2; i++) {
        const char *path = i ? "a.tif" : "a.png";
        FILE *file = fopen(path, "r+b");
        fseek(file, i ? 8 : 70, SEEK_SET);
        fputs("damage", file);
        fclose(file);
        REFUSED(compare(path, how), "damaged");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(tiff_of_every_kind),
        TEST(imagej_stack_with_one_directory),
        TEST(pages_must_be_alike),
        TEST(png_of_every_kind),
        TEST(colour_is_refused),
        TEST(npy_of_every_kind),
        TEST(cut_files_are_refused_on_opening),
        TEST(damaged_pixels_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
