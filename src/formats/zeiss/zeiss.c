/* Zeiss (Xradia) files: a .txrm holds a scan, and an .xrm one view. Numbers are little-endian. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/scanners/headers.h"
#include "formats/zeiss/ole.h"
#include "os/thread.h"

enum { UINT16_CODE = 5, FLOAT32_CODE = 10, CONE_BEAM = 1, UNSTATED = -1, VIEWS_IN_A_FOLDER = 100 };
enum { NAME_SIZE = 64 };

typedef enum { VIEWS, ONE_FLAT, SEVERAL_FLATS, NO_FLAT } image_set;
static const char *const infos[] = {"ImageInfo", "ReferenceData", "MultiReferenceData"};

/* Reading the tables of a file takes long, so one of many images stays open, and threads take
 * turns. */
typedef struct {
    image_set set;
    vxc_ole *ole; /* or NULL */
    vxc_mutex mutex;
} reader;

static const char *image_name(char name[NAME_SIZE], image_set set, int index) {
    if (set == VIEWS)
        return vxc_format(name, NAME_SIZE, "ImageData%d/Image%d", index / VIEWS_IN_A_FOLDER + 1,
                          index + 1);
    return set == ONE_FLAT ? "ReferenceData/Image"
                           : vxc_format(name, NAME_SIZE, "MultiReferenceData/Image%d", index + 1);
}

/* Leaves the words alone if the stream is missing. It may hold more than are wanted. */
static vxc_status read_words(vxc_ole *ole, const char *name, void *words, int count,
                             vxc_report *report) {
    if (!vxc_ole_bytes(ole, name))
        return VXC_OK;
    VXC_TRY(vxc_ole_read(ole, name, words, 4 * (size_t)count, 0, report));
    if (VXC_BIG_ENDIAN)
        vxc_swap_bytes(words, 4, (size_t)count);
    return VXC_OK;
}

static image_set flat_of(vxc_ole *ole) {
    char name[NAME_SIZE];
    for (image_set set = ONE_FLAT; set < NO_FLAT; set++)
        if (vxc_ole_bytes(ole, image_name(name, set, 0)))
            return set;
    return NO_FLAT;
}

/* A scan that was stopped has taken fewer views than the `planned`. */
static vxc_status read_shape(vxc_source *shape, int32_t *planned, vxc_ole *ole, image_set set,
                             const char *path, vxc_report *report) {
    char name[NAME_SIZE];
    int32_t columns = 0, rows = 0, taken = 0, type = 0;
    *planned = 1;
    VXC_TRY(read_words(ole, "ImageInfo/ImageWidth", &columns, 1, report));
    VXC_TRY(read_words(ole, "ImageInfo/ImageHeight", &rows, 1, report));
    VXC_TRY(read_words(ole, "ImageInfo/NoOfImages", planned, 1, report));
    VXC_TRY(read_words(ole, "ImageInfo/ImagesTaken", &taken, 1, report));
    VXC_TRY(read_words(ole, "ImageInfo/DataType", &type, 1, report));
    VXC_TRY(read_words(ole, vxc_format(name, sizeof name, "%s/DataType", infos[set]), &type, 1,
                       report));
    int count = set != VIEWS ? 1 : taken > 0 ? VXC_MIN(taken, *planned) : *planned;
    while (set == SEVERAL_FLATS && vxc_ole_bytes(ole, image_name(name, set, count)))
        count++;
    VXC_TRY(vxc_source_set_shape(shape, path, count, rows, columns, report));
    if (type != UINT16_CODE && type != FLOAT32_CODE)
        return vxc_refuse(report,
                          "%s has %s/DataType %d; only 5 (uint16) and 10 (float32) are known, so "
                          "export its images",
                          path, infos[set], type);
    shape->stored = type == UINT16_CODE ? VXC_UINT16 : VXC_FLOAT32;
    return VXC_OK;
}

/* Reads the last pixel of each image, which shows a file that is cut off. */
static vxc_status check_images(const vxc_image_file *image, vxc_report *report) {
    const reader *self = image->state;
    const vxc_source *source = &image->source;
    for (int i = 0; i < source->views; i++) {
        char text[NAME_SIZE], last;
        const char *name = image_name(text, self->set, i);
        uint64_t bytes = vxc_ole_bytes(self->ole, name);
        if (bytes && bytes != vxc_image_bytes(source))
            return vxc_refuse(
                report, "%s: %s has %.0f bytes, which is not %d x %d pixels of %s; %s", image->path,
                name, (double)bytes, source->columns, source->rows, vxc_type_name(source->stored),
                self->set ? "give another `flat`" : "copy it again");
        VXC_TRY(vxc_ole_read(self->ole, name, &last, 1, vxc_image_bytes(source) - 1, report));
    }
    return VXC_OK;
}

/* Of a view or a scan that turns, only the reference can be a flat. Any other file's own images are
 * the flats or the darks. */
static vxc_status choose_set(vxc_image_file *image, vxc_report *report) {
    reader *self = image->state;
    float angles[2] = {0, 0};
    int32_t taken = 0;
    if (image->role == VXC_ROLE_VIEWS)
        return VXC_OK;
    VXC_TRY(read_words(self->ole, "ImageInfo/NoOfImages", &taken, 1, report));
    if (taken > 1)
        VXC_TRY(read_words(self->ole, "ImageInfo/Angles", angles, 2, report));
    if (!image->is_view && !(fabsf(angles[1] - angles[0]) > 0.01F))
        return VXC_OK;
    self->set = image->role == VXC_ROLE_FLATS ? flat_of(self->ole) : NO_FLAT;
    return self->set != NO_FLAT
               ? VXC_OK
               : vxc_refuse(report, "%s holds views, and no %s; name the file that does",
                            image->path, image->role == VXC_ROLE_FLATS ? "flat" : "dark");
}

static vxc_status open_zeiss(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    reader *self = image->state = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (reader){.set = VIEWS, .mutex = VXC_MUTEX_INIT};
    VXC_TRY(vxc_ole_open(&self->ole, image->path, report));
    VXC_TRY(choose_set(image, report));
    VXC_TRY(read_shape(&image->source, &(int32_t){0}, self->ole, self->set, image->path, report));
    VXC_TRY(
        vxc_file_require(file, 0, image->source.views * vxc_image_bytes(&image->source), report));
    VXC_TRY(check_images(image, report));
    /* The library holds four bytes for each sector, of 512 bytes below 2 GiB or else of 4096, and
     * an entry for each stream. */
    uint64_t tables = VXC_MAX(VXC_MIN(file->bytes, 2ULL << 30) / 128, file->bytes / 1024);
    if (image->source.views > 1) {
        image->source.held = tables + 1024 * (uint64_t)image->source.views;
    } else {
        vxc_ole_close(self->ole);
        self->ole = NULL;
    }
    return VXC_OK;
}

static vxc_status read_zeiss(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    reader *self = image->state;
    size_t row_bytes = vxc_source_row_bytes(&image->source), bytes = row_bytes * (size_t)rows.count;
    vxc_ole *own = NULL;
    vxc_status status = self->ole ? VXC_OK : vxc_ole_open(&own, image->path, report);
    vxc_lock(&self->mutex);
    if (status == VXC_OK)
        status =
            vxc_ole_read(own ? own : self->ole, image_name((char[NAME_SIZE]){0}, self->set, view),
                         pixels, bytes, row_bytes * (uint64_t)rows.first, report);
    vxc_unlock(&self->mutex);
    vxc_ole_close(own);
    if (status == VXC_OK && VXC_BIG_ENDIAN)
        vxc_swap_bytes(pixels, vxc_type_size(image->source.stored),
                       (size_t)rows.count * image->source.columns);
    return status;
}

static void close_zeiss(vxc_image_file *image) {
    reader *self = image->state;
    vxc_ole_close(self->ole);
    vxc_mutex_destroy(&self->mutex);
}

/* Other .txrm files, of drift and of warming up, lie beside a scan. */
static bool is_whole_scan(const char *path) {
    return vxc_ends_with(path, ".txrm") && !vxc_ends_with(path, "drift.txrm|warmup.txrm");
}

/* What holds for the whole scan is taken from its first file. */
static vxc_status describe_scan(vxc_reading *reading, vxc_headers *headers, vxc_ole *ole,
                                const vxc_source *shape) {
    vxc_report *report = reading->report;
    int32_t beam = UNSTATED, corrected = 0;
    float center = 0;
    VXC_TRY(read_words(ole, "ImageInfo/XrayGeometry", &beam, 1, report));
    VXC_TRY(read_words(ole, "ImageInfo/OriginalDataRefCorrected", &corrected, 1, report));
    VXC_TRY(read_words(ole, "ReconSettings/CenterShift", &center, 1, report));
    VXC_TRY(read_words(ole, "AutoRecon/CenterShift", &center, 1, report));
    bool is_told = vxc_reading_has(reading, "beam");
    headers->parallel = beam != CONE_BEAM && !(is_told && vxc_reading_is(reading, "beam", "cone"));
    if (beam == UNSTATED && !is_told && !vxc_reading_has(reading, "sod") &&
        !vxc_reading_has(reading, "vectors"))
        return vxc_refuse(
            report,
            "%s lacks ImageInfo/XrayGeometry, so the kind of its beam is unknown; say "
            "`beam cone` or `beam parallel`",
            reading->path);
    headers->size[0] = shape->columns;
    headers->size[1] = shape->rows;
    if (center != 0 && isfinite(center))
        vxc_reading_show(reading, "center-shift",
                         (vxc_field){.path = reading->path,
                                     .text = vxc_format((char[32]){0}, 32, "%g", center)});
    reading->carries_flat = flat_of(ole) != NO_FLAT && corrected != 1;
    if (shape->stored == VXC_FLOAT32)
        vxc_headers_offer(reading, "input-kind", "counts");
    return VXC_OK;
}

static vxc_status describe_views(vxc_reading *reading, vxc_headers *headers, vxc_ole *ole,
                                 int views) {
    static const char *const streams[] = {"ImageInfo/Angles", "ImageInfo/StoRADistance",
                                          "ImageInfo/DtoRADistance", "Alignment/X-Shifts",
                                          "Alignment/Y-Shifts"};
    enum { ANGLE, SOURCE, DETECTOR, X, Y, STREAMS };
    float microns = NAN;
    VXC_TRY(read_words(ole, "ImageInfo/PixelSize", &microns, 1, reading->report));
    float(*values)[views] = malloc(STREAMS * sizeof *values);
    if (!values)
        return vxc_no_memory(reading->report);
    vxc_status status = VXC_OK;
    for (int k = 0; k < STREAMS && status == VXC_OK; k++) {
        for (int i = 0; i < views; i++)
            values[k][i] = k < X ? NAN : 0;
        bool is_distance = k == SOURCE || k == DETECTOR;
        if (is_distance && headers->parallel)
            continue;
        int stated = is_distance && vxc_ole_bytes(ole, streams[k]) == sizeof(float) ? 1 : views;
        status = read_words(ole, streams[k], values[k], stated, reading->report);
        for (int i = stated; i < views; i++)
            values[k][i] = values[k][0];
    }
    for (int i = 0; i < views && status == VXC_OK; i++) {
        double sod = fabsf(values[SOURCE][i]);
        vxc_headers_add(reading, headers,
                        (vxc_view_header){.angle = values[ANGLE][i],
                                          .sod = sod,
                                          .sdd = sod + fabsf(values[DETECTOR][i]),
                                          .pitch = {microns / 1000.0, microns / 1000.0},
                                          .ray = {-values[X][i], -values[Y][i]}});
    }
    free(values);
    return status;
}

static vxc_status describe_file(vxc_reading *reading, vxc_headers *headers, vxc_ole *ole,
                                const char *path) {
    vxc_source shape = {0};
    int32_t planned;
    VXC_TRY(read_shape(&shape, &planned, ole, VIEWS, path, reading->report));
    if (shape.views < planned)
        vxc_reading_doubt(reading,
                          "%s holds only %d of the %d views that were planned, so the scan was "
                          "probably stopped; those are used",
                          path, shape.views, planned);
    if (!headers->views)
        VXC_TRY(describe_scan(reading, headers, ole, &shape));
    return describe_views(reading, headers, ole, shape.views);
}

/* CIL and MBIRJAX agree on the sense of the angles. */
static void describe(vxc_reading *reading, const vxc_inputs *files) {
    vxc_headers headers = {.pitch_is_at_axis = true, .reversed = true};
    if (files->count > 1 && vxc_ends_with(reading->path, ".txrm"))
        vxc_reading_refuse(reading, "%s and %s are a scan each; name the one", reading->path,
                           vxc_base_name(files->paths[1]));
    for (size_t i = 0; i < files->count && reading->status == VXC_OK; i++) {
        vxc_ole *ole;
        if (vxc_reading_try(reading, vxc_ole_open(&ole, files->paths[i], reading->report)))
            vxc_reading_try(reading, describe_file(reading, &headers, ole, files->paths[i]));
        vxc_ole_close(ole);
    }
    vxc_headers_finish(reading, &headers);
}

const vxc_file_format vxc_zeiss_format = {.name = "Zeiss",
                                          .endings = ".txrm|.xrm",
                                          .open = open_zeiss,
                                          .read = read_zeiss,
                                          .close = close_zeiss,
                                          .describe_series = describe,
                                          .is_whole_scan = is_whole_scan};
