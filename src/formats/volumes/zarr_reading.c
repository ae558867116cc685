/* Reading the finest level of an OME-Zarr 0.4 image: a Zarr 2 array, plain or packed by Blosc. */
#include <blosc.h>
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "formats/volumes/zarr.h"

typedef struct {
    char folder[VXC_PATH_SIZE]; /* of the array */
    char lead[8];               /* the start of a chunk's name, for the axes of time and colour */
    char separator;
    int chunk[3]; /* x, y, z */
    size_t chunk_bytes;
    bool compressed;
    bool sparse; /* a chunk of zeros may have been left out */
} store;

/* Blosc expands only the blocks that hold the bytes that are wanted. */
static vxc_status expand(const vxc_image_file *image, const vxc_file *file, void *data,
                         size_t bytes, size_t offset, vxc_report *report) {
    const store *self = image->state;
    size_t most = self->chunk_bytes + BLOSC_MAX_OVERHEAD, whole = 0, item = 0;
    char *packed = NULL;
    int flags;
    vxc_status status = vxc_file_load(&packed, file, most, report);
    if (status == VXC_OK && file->bytes <= most &&
        blosc_cbuffer_validate(packed, file->bytes, &whole) == 0)
        blosc_cbuffer_metainfo(packed, &item, &flags);
    if (status == VXC_OK &&
        (whole != self->chunk_bytes || !item || vxc_type_size(image->source.stored) % item ||
         blosc_getitem(packed, (int)(offset / item), (int)(bytes / item), data) != (int)bytes))
        status = vxc_refuse(report, "the chunk %s is damaged; copy it again", file->path);
    free(packed);
    return status;
}

static vxc_status read_chunk(const vxc_image_file *image, const int place[3], void *data,
                             size_t bytes, size_t offset, vxc_report *report) {
    const store *self = image->state;
    char path[VXC_PATH_SIZE + 64];
    vxc_format(path, sizeof path, "%s/%s%d%c%d%c%d", self->folder, self->lead, place[2],
               self->separator, place[1], self->separator, place[0]);
    if (!vxc_os_stat(path).kind && errno == ENOENT) {
        memset(data, 0, bytes);
        return self->sparse ? VXC_OK
                            : vxc_refuse(report,
                                         "the chunk %s is missing; copy it again, or save the "
                                         "volume with all its chunks",
                                         path);
    }
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = self->compressed ? expand(image, &file, data, bytes, offset, report)
                                         : vxc_file_read(&file, data, bytes, offset, report);
    vxc_file_close(&file);
    return status;
}

/* The bytes are whole rows of one slice. */
static vxc_status fetch(const vxc_image_file *image, void *data, size_t bytes, uint64_t offset,
                        vxc_report *report) {
    const vxc_source *source = &image->source;
    const int *chunk = ((const store *)image->state)->chunk;
    size_t element = vxc_type_size(source->stored);
    size_t slice_row = source->columns * element, chunk_row = chunk[0] * element;
    int z = (int)(offset / slice_row / source->rows),
        top = (int)(offset / slice_row % source->rows);
    int end = top + (int)(bytes / slice_row);
    char *tile = malloc(VXC_MIN(chunk[1], end - top) * chunk_row);
    vxc_status status = tile ? VXC_OK : vxc_no_memory(report);
    for (int y = top, rows; y < end; y += rows) {
        rows = VXC_MIN(chunk[1] - y % chunk[1], end - y);
        size_t start = ((size_t)(z % chunk[2]) * chunk[1] + y % chunk[1]) * chunk_row;
        for (int x = 0; status == VXC_OK && x < source->columns; x += chunk[0]) {
            status = read_chunk(image, (int[]){x / chunk[0], y / chunk[1], z / chunk[2]}, tile,
                                rows * chunk_row, start, report);
            for (int row = 0; status == VXC_OK && row < rows; row++)
                memcpy((char *)data + (y - top + row) * slice_row + x * element,
                       tile + row * chunk_row, VXC_MIN(chunk[0], source->columns - x) * element);
        }
    }
    free(tile);
    return status;
}

static const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Item 0 is the last of the list, and so belongs to x. */
static json_t *from_the_end(const json_t *object, const char *key, size_t item) {
    const json_t *list = json_object_get(object, key);
    return json_array_get(list, json_array_size(list) - 1 - item);
}

static vxc_status refuse_key(const vxc_image_file *image, const json_t *array, const char *key,
                             const char *remedy, vxc_report *report) {
    char value[128];
    char *text = json_dumps(json_object_get(array, key), JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    vxc_format(value, sizeof value, "%s", text ? text : "missing");
    free(text);
    return vxc_refuse(report, "%s/.zarray: `%s` is %s; save it %s",
                      ((const store *)image->state)->folder, key, value, remedy);
}

static vxc_status take_shape(vxc_image_file *image, const json_t *array, vxc_report *report) {
    store *self = image->state;
    size_t rank = json_array_size(json_object_get(array, "shape"));
    if (rank < 3 || rank > 5)
        return refuse_key(image, array, "shape", "as one volume, with one time and one channel",
                          report);
    json_int_t size[3];
    double bytes = (double)vxc_type_size(image->source.stored);
    for (size_t axis = 0; axis < rank; axis++) {
        json_int_t side = json_integer_value(from_the_end(array, "shape", axis));
        json_int_t chunk = json_integer_value(from_the_end(array, "chunks", axis));
        bytes *= (double)chunk;
        if (axis >= 3 && side != 1)
            return refuse_key(image, array, "shape", "as one volume, with one time and one channel",
                              report);
        if (chunk < 1 || bytes > BLOSC_MAX_BUFFERSIZE)
            return refuse_key(image, array, "chunks", "in chunks of under 2 GiB", report);
        if (axis < 3) {
            size[axis] = side;
            self->chunk[axis] = (int)chunk;
        } else {
            vxc_append(self->lead, sizeof self->lead, "", "0%c", self->separator);
        }
    }
    self->chunk_bytes = (size_t)bytes;
    return vxc_source_set_shape(&image->source, image->path, size[2], size[1], size[0], report);
}

static vxc_status take_array(vxc_image_file *image, const json_t *array, vxc_report *report) {
    store *self = image->state;
    const char *type = text_in(array, "dtype");
    int known = *type ? vxc_list_index("u1|u2|u4|i1|i2|i4|f4|f8", type + 1) : -1;
    if (known < 0)
        return refuse_key(image, array, "dtype",
                          "as floats of 32 or 64 bits, or integers of up to 32", report);
    image->source.stored = (vxc_type)(VXC_UINT8 + known);
    image->swapped = (*type == '>') != VXC_BIG_ENDIAN;
    const json_t *compressor = json_object_get(array, "compressor");
    self->compressed = json_is_object(compressor);
    if (self->compressed && strcmp(text_in(compressor, "id"), "blosc") != 0)
        return refuse_key(image, array, "compressor", "plain, or with Blosc", report);
    if (json_array_size(json_object_get(array, "filters")))
        return refuse_key(image, array, "filters", "without any", report);
    if (strcmp(text_in(array, "order"), "C") != 0)
        return refuse_key(image, array, "order", "in C order", report);
    const json_t *fill = json_object_get(array, "fill_value");
    self->sparse &= json_is_number(fill) && json_number_value(fill) == 0;
    self->separator = *text_in(array, "dimension_separator") == '/' ? '/' : '.';
    return take_shape(image, array, report);
}

static vxc_status load(json_t **json, const char *folder, const char *name, vxc_report *report) {
    char path[VXC_PATH_SIZE];
    VXC_TRY(vxc_path_join(path, folder, name, report));
    *json = vxc_is_file(path) ? json_load_file(path, 0, NULL) : NULL;
    return *json ? VXC_OK
                 : vxc_refuse(report,
                              "%s is missing or damaged; copy it again, or save the volume as "
                              "OME-Zarr 0.4",
                              path);
}

static vxc_status take_image(vxc_image_file *image, const json_t *attributes, vxc_report *report) {
    store *self = image->state;
    const json_t *pyramid = json_array_get(json_object_get(attributes, "multiscales"), 0);
    const json_t *finest = json_array_get(json_object_get(pyramid, "datasets"), 0);
    const char *name = text_in(finest, "path");
    if (!*name || *name == '/' || strstr(name, ".."))
        return vxc_refuse(report,
                          "%s names no array of its own under `multiscales` in its .zattrs; save "
                          "the volume as OME-Zarr 0.4",
                          image->path);
    VXC_TRY(vxc_path_join(self->folder, image->path, name, report));

    /* The level has a scale, and the whole pyramid may have another. */
    const json_t *own = json_array_get(json_object_get(finest, "coordinateTransformations"), 0);
    const json_t *all = json_array_get(json_object_get(pyramid, "coordinateTransformations"), 0);
    for (int axis = 0; axis < 3; axis++) {
        const json_t *about = from_the_end(pyramid, "axes", axis);
        if (vxc_list_index("c|t", text_in(about, "name")) >= 0)
            return vxc_refuse(report, "%s has the axis `%s` in place of z, so it is no volume",
                              image->path, text_in(about, "name"));
        double scale = json_number_value(from_the_end(own, "scale", axis)) *
                       (all ? json_number_value(from_the_end(all, "scale", axis)) : 1);
        vxc_set_voxel(&image->source, axis, scale, text_in(about, "unit"));
    }

    /* Voxcone writes every chunk, so one that is missing from its stores has been lost. */
    self->sparse = !json_object_get(attributes, "voxcone");
    json_t *array = NULL;
    VXC_TRY(load(&array, self->folder, ".zarray", report));
    vxc_status status = take_array(image, array, report);
    json_decref(array);
    return status;
}

vxc_status vxc_zarr_reopen(vxc_image_file *image, vxc_report *report) {
    if (!vxc_os_stat(image->path).kind)
        return vxc_cannot_read(image->path, report);
    if (!(image->state = calloc(1, sizeof(store))))
        return vxc_no_memory(report);
    image->fetch = fetch;
    json_t *attributes = NULL;
    VXC_TRY(load(&attributes, image->path, ".zattrs", report));
    vxc_status status = take_image(image, attributes, report);
    json_decref(attributes);
    return status;
}
