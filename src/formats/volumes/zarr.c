/* OME-Zarr 0.4: a Zarr 2 group with an array for each level of a pyramid. A slice has a known
 * place in a plain chunk, and a compressed chunk is one slice thick. The finish makes each level
 * from the one before, which it reads back two slices at a time. */
#include "formats/volumes/zarr.h"

#include <blosc.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/volumes/chunks.h"
#include "formats/volumes/record.h"

enum { MOST_LEVELS = 16, COARSEST_SIDE = 32 };

static const int plain_chunk[3] = {128, 128, 64};
static const int compressed_chunk[3] = {VXC_CHUNK_SIDE, VXC_CHUNK_SIDE, 1};

/* Blosc's settings. It first shuffles the bytes, so that noise stays apart from the rest. */
typedef struct {
    const char *name;
    int level;
} codec;

static const codec codecs[] = {
    [VXC_COMPRESS_FAST] = {"lz4", 5}, [VXC_COMPRESS_SMALL] = {"zstd", 5}};

/* In x, y, z order. A voxel is the mean of `factor` of the volume's along each axis. */
typedef struct {
    int size[3], chunk[3], factor[3];
} level;

typedef struct {
    int count;
    level levels[MOST_LEVELS];
    vxc_pool *pool;
    const vxc_run *run;
    int most; /* slices that are made at once */
} pyramid;

static int chunks_along(const level *at, int axis) {
    return VXC_DIVIDE_UP(at->size[axis], at->chunk[axis]);
}

static const level *level_of(const vxc_volume_file *self, int index) {
    return &((const pyramid *)self->state)->levels[index];
}

/* A tile is the part of a slice that lies in one chunk. */
static size_t tile_bytes(const vxc_volume_file *self, const level *at) {
    return (size_t)at->chunk[0] * at->chunk[1] * vxc_type_size(self->header.type);
}

/* Opens a chunk for writing, and makes the folders above it if it is their first. */
static int open_chunk(char *path, size_t root_length, vxc_os_mode mode) {
    int descriptor = vxc_os_open(path, mode);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    for (char *slash = path + root_length; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool made = vxc_os_make_folder(path) || errno == EEXIST;
        *slash = '/';
        if (!made)
            return -1;
    }
    return vxc_os_open(path, mode);
}

static vxc_status store_tile(const vxc_volume_file *self, const level *at, char *path, int z,
                             const char *tile, vxc_report *report) {
    size_t bytes = tile_bytes(self, at);
    int descriptor = open_chunk(path, strlen(self->file.hidden), VXC_OS_WRITE);
    if (descriptor < 0)
        return vxc_cannot_write(self->file.path, report);
    /* A chunk that reaches past the last slice has its full length too. */
    bool done = vxc_os_write(descriptor, tile, bytes, z % at->chunk[2] * bytes) &&
                (z < at->size[2] - 1 || vxc_os_resize(descriptor, at->chunk[2] * bytes));
    return vxc_written(vxc_os_close(descriptor) && done, self->file.path, report);
}

/* For these two, a tile is followed by room for its compressed form. */
static vxc_status compress_tile(const vxc_volume_file *self, char *path, char *tile, size_t bytes,
                                vxc_report *report) {
    const codec *how = &codecs[self->header.compression];
    int length =
        blosc_compress_ctx(how->level, BLOSC_SHUFFLE, vxc_type_size(self->header.type), bytes, tile,
                           tile + bytes, bytes + BLOSC_MAX_OVERHEAD, how->name, 0, 1);
    if (length <= 0)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "Blosc cannot compress %s with %s; choose another `compression`",
                        self->file.path, how->name);
    int descriptor = open_chunk(path, strlen(self->file.hidden), VXC_OS_OVERWRITE);
    if (descriptor < 0)
        return vxc_cannot_write(self->file.path, report);
    bool done = vxc_os_write(descriptor, tile + bytes, (size_t)length, 0);
    return vxc_written(vxc_os_close(descriptor) && done, self->file.path, report);
}

static vxc_status expand_tile(const char *path, char *tile, size_t bytes, vxc_report *report) {
    size_t length = VXC_MIN(vxc_os_stat(path).bytes, bytes + BLOSC_MAX_OVERHEAD), whole;
    VXC_TRY(vxc_read_at(path, tile + bytes, length, 0, report));
    if (blosc_cbuffer_validate(tile + bytes, length, &whole) == 0 &&
        blosc_decompress_ctx(tile + bytes, tile, bytes, 1) == (int)bytes)
        return VXC_OK;
    return vxc_refuse(
        report, "the partial output's chunk %s is damaged; start afresh without `resume`", path);
}

/* Stores slice z of a level from `from`, or if that is NULL loads it into `to`. */
static vxc_status move_slice(const vxc_volume_file *self, int index, int z, const char *from,
                             char *to, vxc_report *report) {
    const level *at = level_of(self, index);
    size_t element = vxc_type_size(self->header.type);
    size_t tile_row = at->chunk[0] * element, slice_row = at->size[0] * element;
    size_t bytes = tile_bytes(self, at);
    bool compressed = self->header.compression;
    char *tile = malloc(compressed ? 2 * bytes + BLOSC_MAX_OVERHEAD : bytes);
    vxc_status status = tile ? VXC_OK : vxc_no_memory(report);
    int across = chunks_along(at, 0);
    for (int i = 0; status == VXC_OK && i < across * chunks_along(at, 1); i++) {
        int x = i % across * at->chunk[0], y = i / across * at->chunk[1];
        int rows = VXC_MIN(at->chunk[1], at->size[1] - y);
        size_t width = VXC_MIN(at->chunk[0], at->size[0] - x) * element;
        size_t corner = y * slice_row + x * element;
        char path[VXC_PATH_SIZE + 64];
        vxc_format(path, sizeof path, "%s/%d/%d/%d/%d", self->file.hidden, index, z / at->chunk[2],
                   i / across, i % across);
        if (from) {
            memset(tile, 0, bytes);
            for (int row = 0; row < rows; row++)
                memcpy(tile + row * tile_row, from + corner + row * slice_row, width);
            status = compressed ? compress_tile(self, path, tile, bytes, report)
                                : store_tile(self, at, path, z, tile, report);
        } else {
            status = compressed ? expand_tile(path, tile, bytes, report)
                                : vxc_read_at(path, tile, bytes, z % at->chunk[2] * bytes, report);
            for (int row = 0; status == VXC_OK && row < rows; row++)
                memcpy(to + corner + row * slice_row, tile + row * tile_row, width);
        }
    }
    free(tile);
    return status;
}

static vxc_status write_slice(const vxc_volume_file *self, int slice, const void *voxels,
                              vxc_report *report) {
    return move_slice(self, 0, slice, voxels, NULL, report);
}

static inline double number_at(const void *data, vxc_type type, size_t i) {
    if (type == VXC_FLOAT32)
        return ((const float *)data)[i];
    if (type == VXC_UINT8)
        return ((const uint8_t *)data)[i];
    return type == VXC_INT16 ? ((const int16_t *)data)[i] : ((const uint16_t *)data)[i];
}

/* Averages two slices of `fine` into one of `coarse`. An axis of one voxel counts it twice. */
static void halve(void *to, const void *pair, vxc_type type, const level *fine,
                  const level *coarse) {
    size_t width = (size_t)fine->size[0], right = fine->size[0] > 1;
    size_t down = fine->size[1] > 1 ? width : 0, up = width * fine->size[1];
    for (size_t y = 0, i = 0; y < (size_t)coarse->size[1]; y++)
        for (size_t x = 0; x < (size_t)coarse->size[0]; x++, i++) {
            size_t first = 2 * (y * width + x);
            const size_t rows[] = {first, first + down, first + up, first + up + down};
            double sum = 0;
            for (int row = 0; row < 4; row++)
                sum += number_at(pair, type, rows[row]) + number_at(pair, type, rows[row] + right);
            if (type == VXC_FLOAT32)
                ((float *)to)[i] = (float)(sum / 8);
            else if (type == VXC_UINT8)
                ((uint8_t *)to)[i] = (uint8_t)lrint(sum / 8);
            else
                ((uint16_t *)to)[i] = (uint16_t)lrint(sum / 8);
        }
}

typedef struct {
    const vxc_volume_file *volume;
    int level, first; /* the level that is being made, and the slice of task 0 */
    vxc_report *report;
} halving;

static vxc_status make_slice(void *context, int64_t task, int worker) {
    const halving *job = context;
    const vxc_volume_file *self = job->volume;
    const level *fine = level_of(self, job->level - 1);
    int z = job->first + (int)task;
    size_t bytes = (size_t)fine->size[0] * fine->size[1] * vxc_type_size(self->header.type);
    char *slices = calloc(3, bytes);
    vxc_status status = slices ? VXC_OK : vxc_no_memory(job->report);
    for (int i = 0; status == VXC_OK && i < 2; i++)
        status = move_slice(self, job->level - 1, VXC_MIN(2 * z + i, fine->size[2] - 1), NULL,
                            slices + i * bytes, job->report);
    if (status == VXC_OK) {
        halve(slices + 2 * bytes, slices, self->header.type, fine, level_of(self, job->level));
        status = move_slice(self, job->level, z, slices + 2 * bytes, NULL, job->report);
    }
    free(slices);
    return status;
}

/* Takes over `json`. */
static vxc_status add_json(const vxc_volume_file *self, const char *name, json_t *json,
                           vxc_report *report) {
    vxc_buffer text = {0};
    vxc_print_json(&text, json, VXC_JSON_FLAGS | JSON_INDENT(2));
    return vxc_temporary_add(&self->file, name, &text, "\n", 1, report);
}

static json_t *describe_codec(vxc_compression compression) {
    const codec *how = &codecs[compression];
    return compression ? json_pack("{s:s, s:s, s:i, s:i, s:i}", "id", "blosc", "cname", how->name,
                                   "clevel", how->level, "shuffle", BLOSC_SHUFFLE, "blocksize", 0)
                       : json_null();
}

static json_t *describe_array(const level *at, const vxc_volume_header *header) {
    vxc_type type = header->type;
    const char *order = type == VXC_UINT8 ? "|" : VXC_BIG_ENDIAN ? ">" : "<";
    char dtype[8];
    vxc_format(dtype, sizeof dtype, "%s%c%zu", order, *vxc_type_name(type), vxc_type_size(type));
    return json_pack("{s:i, s:[iii], s:[iii], s:s, s:o, s:i, s:s, s:n, s:s}", "zarr_format", 2,
                     "shape", at->size[2], at->size[1], at->size[0], "chunks", at->chunk[2],
                     at->chunk[1], at->chunk[0], "dtype", dtype, "compressor",
                     describe_codec(header->compression), "fill_value", 0, "order", "C", "filters",
                     "dimension_separator", "/");
}

/* The translation is the centre of voxel 0, which moves inward as voxels grow. */
static json_t *describe_level(const vxc_volume_file *self, int index) {
    const vxc_volume_header *header = &self->header;
    double scale[3], shift[3];
    for (int axis = 0; axis < 3; axis++) {
        scale[axis] = header->voxel[axis] * level_of(self, index)->factor[axis];
        shift[axis] = header->origin[axis] + (scale[axis] - header->voxel[axis]) / 2;
    }
    return json_pack("{s:o, s:[{s:s, s:[fff]}, {s:s, s:[fff]}]}", "path", json_sprintf("%d", index),
                     "coordinateTransformations", "type", "scale", "scale", scale[2], scale[1],
                     scale[0], "type", "translation", "translation", shift[2], shift[1], shift[0]);
}

/* OME-Zarr has no word for the pixel: an axis without a unit counts them. */
static json_t *describe_axis(const vxc_volume_file *self, const char *name) {
    return json_pack(self->header.in_pixels ? "{s:s, s:s}" : "{s:s, s:s, s:s}", "name", name,
                     "type", "space", "unit", "millimeter");
}

static json_t *describe_image(const vxc_volume_file *self) {
    json_t *datasets = json_array();
    for (int index = 0; index < ((const pyramid *)self->state)->count; index++)
        if (json_array_append_new(datasets, describe_level(self, index)) != 0) {
            json_decref(datasets);
            return NULL;
        }
    return json_pack("{s:[{s:s, s:s, s:[ooo], s:o, s:s}], s:o}", "multiscales", "version", "0.4",
                     "name", "volume", "axes", describe_axis(self, "z"), describe_axis(self, "y"),
                     describe_axis(self, "x"), "datasets", datasets, "type", "mean", "voxcone",
                     vxc_record_json(&self->header));
}

static vxc_status finish(vxc_volume_file *self, vxc_report *report) {
    const pyramid *plan = self->state;
    int done = 0, total = 0, most = plan->most;
    for (int index = 1; index < plan->count; index++)
        total += plan->levels[index].size[2];
    for (halving job = {.volume = self, .level = 1, .report = report}; job.level < plan->count;
         job.level++) {
        int slices = plan->levels[job.level].size[2];
        for (job.first = 0; job.first < slices; job.first += most) {
            int count = VXC_MIN(most, slices - job.first);
            VXC_TRY(plan->pool ? vxc_pool_run(plan->pool, count, make_slice, &job)
                               : make_slice(&job, 0, 0));
            done += count;
            VXC_TRY(vxc_tick(plan->run, "pyramid", done, total, report));
        }
    }
    for (int index = 0; index < plan->count; index++) {
        char name[32];
        VXC_TRY(add_json(self, vxc_format(name, sizeof name, "%d/.zarray", index),
                         describe_array(level_of(self, index), &self->header), report));
    }
    VXC_TRY(add_json(self, ".zattrs", describe_image(self), report));
    return add_json(self, ".zgroup", json_pack("{s:i}", "zarr_format", 2), report);
}

static bool is_zarr_name(const char *name) {
    return !name[strspn(name, VXC_DIGITS)] || strcmp(name, ".zarray") == 0 ||
           strcmp(name, ".zattrs") == 0 || strcmp(name, ".zgroup") == 0;
}

/* Other programs' stores have the same file names as ours, but not our record in .zattrs. */
static vxc_status refuse_foreign_store(const char *store, vxc_report *report) {
    static const char *const marks[] = {".zattrs", ".zgroup", ".zarray", "zarr.json"};
    char path[VXC_PATH_SIZE];
    VXC_TRY(vxc_path_join(path, store, ".zattrs", report));
    json_t *attributes = vxc_is_file(path) ? json_load_file(path, 0, NULL) : NULL;
    bool ours = json_is_object(json_object_get(attributes, "voxcone"));
    json_decref(attributes);
    for (int i = 0; !ours && i < VXC_COUNT(marks); i++) {
        VXC_TRY(vxc_path_join(path, store, marks[i], report));
        if (vxc_is_file(path))
            return vxc_refuse(report,
                              "%s is a Zarr store that Voxcone did not write, so not even `force` "
                              "replaces its %s; name another output, or remove the store",
                              store, marks[i]);
    }
    return VXC_OK;
}

static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    if (output->state != VXC_OUTPUT_WHOLE)
        VXC_TRY(refuse_foreign_store(output->path, report));
    pyramid *plan = self->state = malloc(sizeof *plan);
    if (!plan)
        return vxc_no_memory(report);
    *plan = (pyramid){.pool = output->pool, .run = output->run, .most = 1};
    if (output->pool)
        plan->most = 2 * vxc_pool_size(output->pool);
    if (output->memory)
        plan->most =
            (int)VXC_CLAMP(output->memory / (3 * self->slice_bytes), 1, (size_t)plan->most);
    const int *size = self->header.size;
    const int *largest = self->header.compression ? compressed_chunk : plain_chunk;
    /* Halving drops an odd last voxel, so every voxel lies where its level's transform says. */
    level next = {.size = {size[0], size[1], size[2]}, .factor = {1, 1, 1}};
    for (bool more = true; more;) {
        for (int axis = 0; axis < 3; axis++)
            next.chunk[axis] = vxc_chunk_side(next.size[axis], largest[axis]);
        plan->levels[plan->count++] = next;
        int longest = VXC_MAX(next.size[0], VXC_MAX(next.size[1], next.size[2]));
        more = longest > (plan->count == 1 ? 1 : COARSEST_SIDE);
        for (int axis = 0; axis < 3; axis++)
            if (next.size[axis] > 1) {
                next.size[axis] /= 2;
                next.factor[axis] *= 2;
            }
    }
    uint64_t bytes = 0;
    for (const level *at = plan->levels; at < plan->levels + plan->count; at++) {
        uint64_t chunk = tile_bytes(self, at) * at->chunk[2];
        VXC_TRY(vxc_require_allowance(output->path, chunk, report));
        bytes += chunk * chunks_along(at, 0) * chunks_along(at, 1) * chunks_along(at, 2);
    }
    return vxc_temporary_folder(&self->file, output, bytes, is_zarr_name, true, report);
}

/* A shell completes the name of a store with a slash. */
const vxc_file_format vxc_zarr_format = {.name = "OME-Zarr",
                                         .endings = ".zarr|.zarr/",
                                         .create = create,
                                         .write = write_slice,
                                         .finish = finish,
                                         .reopen = vxc_zarr_reopen,
                                         .compresses = true};
