/* The frames of an HDF5 file as images. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/hdf5/layout.h"

#ifdef VXC_HAS_HDF5
enum { CACHE_SLOTS = 10007 };
enum { FEW_VIEWS = 16, LONG_RUN = 64 << 10 }; /* in a chunk; bytes that repay a look-up of one */

typedef struct {
    vxc_hdf5_frames frames;
    size_t cache_bytes;
    hid_t dataset;            /* open from the first read, since that keeps its decoded chunks */
    char name[VXC_HDF5_NAME]; /* "" for one image, all of whose pixels are `value` */
    float value;
} frame_reader;

static vxc_status open_dataset(frame_reader *self, const char *path, vxc_report *report) {
    vxc_hdf5 file;
    VXC_TRY(vxc_hdf5_open(&file, path, report));
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, self->cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
    vxc_status status = vxc_hdf5_dataset(&self->dataset, &file, self->name, access, report);
    H5Pclose(access);
    H5Fclose(file.id);
    return status;
}

/* One call reads all the frames, so that no chunk is decoded twice. They come in the file's order
 * of axes. */
static vxc_status read_slab(const vxc_image_file *image, const vxc_range box[3], void *pixels,
                            vxc_report *report) {
    const frame_reader *self = image->state;
    const vxc_hdf5_frames *frames = &self->frames;
    int axis = frames->frame_axis, unused = 3 - frames->rank;
    hsize_t start[3] = {0, 0, (hsize_t)box[2].first}, count[3] = {0, 0, (hsize_t)box[2].count};
    start[!axis] = (hsize_t)box[1].first;
    count[!axis] = (hsize_t)box[1].count;
    hid_t stored = H5Dget_space(self->dataset);
    bool done = H5Sget_simple_extent_ndims(stored) == frames->rank;
    const int *indices = frames->indices + box[0].first;
    for (int first = 0, end = 1; done && first < box[0].count; first = end++) {
        while (end < box[0].count && indices[end] == indices[end - 1] + 1)
            end++;
        start[axis] = (hsize_t)indices[first];
        count[axis] = (hsize_t)(end - first);
        done = H5Sselect_hyperslab(stored, first ? H5S_SELECT_OR : H5S_SELECT_SET, start + unused,
                                   NULL, count + unused, NULL) >= 0;
    }
    count[axis] = (hsize_t)box[0].count;
    hid_t packed = H5Screate_simple(frames->rank, count + unused, NULL);
    hid_t native = vxc_hdf5_type(vxc_pixel_type(image->source.stored));
    done = done && H5Dread(self->dataset, native, packed, stored, H5P_DEFAULT, pixels) >= 0;
    vxc_status status = done ? VXC_OK : vxc_hdf5_damaged(image->path, report);
    H5Sclose(packed);
    H5Sclose(stored);
    return status;
}

static vxc_status read_box(const vxc_source *source, const vxc_range box[3], void *pixels,
                           vxc_report *report) {
    const vxc_image_file *image = (const vxc_image_file *)source;
    frame_reader *self = image->state; /* which changes only under the lock */
    size_t views = (size_t)box[0].count, rows = (size_t)box[1].count;
    size_t bytes = box[2].count * vxc_type_size(vxc_pixel_type(source->stored));
    bool by_row = self->frames.frame_axis && views > 1 && rows > 1;
    vxc_hdf5_lock();
    char *stored = by_row ? malloc(views * rows * bytes) : pixels;
    vxc_status status = !stored             ? vxc_no_memory(report)
                        : self->dataset < 0 ? open_dataset(self, image->path, report)
                                            : VXC_OK;
    if (status == VXC_OK)
        status = read_slab(image, box, stored, report);
    for (size_t i = 0; status == VXC_OK && by_row && i < rows * views; i++)
        memcpy((char *)pixels + (i % views * rows + i / views) * bytes, stored + i * bytes, bytes);
    if (by_row)
        free(stored);
    if (source->views == 1 && self->dataset >= 0) { /* a series would use up descriptors */
        H5Dclose(self->dataset);
        self->dataset = H5I_INVALID_HID;
    }
    vxc_hdf5_unlock();
    return status;
}

static vxc_status read_hdf5(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const frame_reader *self = image->state;
    const vxc_range box[] = {{view, 1}, rows, {0, image->source.columns}};
    if (*self->name)
        return read_box(&image->source, box, pixels, report);
    for (size_t i = 0; i < (size_t)rows.count * image->source.columns; i++)
        ((float *)pixels)[i] = self->value;
    return VXC_OK;
}

static void close_hdf5(vxc_image_file *image) {
    frame_reader *self = image->state;
    vxc_hdf5_lock();
    if (self->dataset >= 0)
        H5Dclose(self->dataset);
    vxc_hdf5_unlock();
    free(self->frames.indices);
}

/* The nearest of our types, since the library converts while it reads. 0 if there is none. */
static vxc_type type_of(hid_t type) {
    size_t size = H5Tget_size(type);
    if (H5Tget_class(type) == H5T_FLOAT)
        return size > 4 ? VXC_FLOAT64 : VXC_FLOAT32;
    if (H5Tget_class(type) != H5T_INTEGER)
        return 0;
    if (H5Tget_sign(type) == H5T_SGN_NONE)
        return size == 1 ? VXC_UINT8 : size == 2 ? VXC_UINT16 : VXC_UINT32;
    return size == 1 ? VXC_INT8 : size == 2 ? VXC_INT16 : VXC_INT32;
}

/* A view is read from each chunk that it crosses, and a filtered chunk is decoded whole. The
 * library's cache keeps those for the next view, if they fit, and if they span so few views that
 * reading out of order costs little. Otherwise the frames are read in tiles. */
static void choose_reading(vxc_image_file *image, const vxc_hdf5_storage *storage, size_t element) {
    frame_reader *self = image->state;
    const vxc_hdf5_frames *frames = &self->frames;
    const hsize_t *chunk = storage->chunk;
    int views = (int)VXC_CLAMP(chunk[frames->frame_axis], 1, VXC_MAX_VIEWS);
    int rows = (int)VXC_CLAMP(chunk[!frames->frame_axis], 1, VXC_MAX_SIDE);
    int columns = (int)VXC_CLAMP(chunk[2], 1, VXC_MAX_SIDE);
    uint64_t run = (uint64_t)rows * columns * element;
    uint64_t layer = (uint64_t)views * VXC_ROUND_UP(frames->rows, rows) *
                     VXC_ROUND_UP(frames->columns, columns) * element;
    /* Each part of a virtual dataset has a cache of its own. */
    uint64_t room = image->room.memory / (uint64_t)VXC_MAX(storage->parts, 1);
    bool few = views <= VXC_MAX(FEW_VIEWS, frames->count / FEW_VIEWS);
    if (storage->filtered && views > 1 && frames->count > 1 && few && 2 * layer <= room)
        self->cache_bytes = 2 * layer;
    else if (views > 1 && frames->count > 1 &&
             (storage->filtered || (views > FEW_VIEWS && run < LONG_RUN)))
        image->blocks = (vxc_blocks){.size = {views, rows, columns}, .read = read_box};
    image->source.held = self->cache_bytes * (uint64_t)storage->parts;
    /* Beside a chunk's stored bytes, the buffer for decoding grows to twice its size. */
    if (storage->filtered && views > 1)
        image->source.held += 3 * run * views;
}

/* Whether the file is a scan, and not just frames that may be flats or darks. */
static bool is_scan(const vxc_hdf5 *file, const vxc_hdf5_layout *layout) {
    vxc_table angles = {0};
    bool turns = false;
    if (*layout->angles && vxc_hdf5_numbers(&angles, file, layout->angles, NULL) == VXC_OK)
        for (size_t i = 0; i < angles.rows; i++)
            turns |= fabs(angles.numbers[i] - angles.numbers[0]) > 1;
    free(angles.numbers);
    return turns;
}

/* The attribute is that of ImageJ's and ilastik's readers, in the order z, y, x. */
static void take_voxel(double voxel[3], hid_t dataset) {
    hid_t attribute = H5Aopen(dataset, "element_size_um", H5P_DEFAULT);
    if (attribute < 0)
        return;
    hid_t space = H5Aget_space(attribute);
    double microns[3];
    if (H5Sget_simple_extent_npoints(space) == 3 &&
        H5Aread(attribute, H5T_NATIVE_DOUBLE, microns) >= 0)
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] = microns[2 - axis] / 1000;
    H5Sclose(space);
    H5Aclose(attribute);
}

/* A file of frames alone, with no roles and no turning, has any role. */
static vxc_status choose_frames(vxc_image_file *image, const vxc_hdf5 *file, vxc_report *report) {
    static const char *const roles[] = {"views", "flats", "darks"};
    frame_reader *self = image->state;
    vxc_role role = image->role;
    vxc_hdf5_layout layout;
    VXC_TRY(vxc_hdf5_find(&layout, file, report));
    VXC_TRY(vxc_hdf5_select(&self->frames, file, &layout, role, report));
    vxc_role held = role;
    double dark = *layout.dark_value ? vxc_hdf5_number(file, layout.dark_value) : NAN;
    bool constant = !self->frames.count && role == VXC_ROLE_DARKS && isfinite(dark) &&
                    (dark != 0 || is_scan(file, &layout));
    if (!self->frames.count && role != VXC_ROLE_VIEWS && (constant || !is_scan(file, &layout))) {
        free(self->frames.indices);
        held = VXC_ROLE_VIEWS;
        VXC_TRY(vxc_hdf5_select(&self->frames, file, &layout, held, report));
    }
    if (!self->frames.count)
        return vxc_refuse(report, "%s holds no %s; name the file that does", image->path,
                          roles[role]);
    if (constant) {
        self->value = (float)dark;
        image->source.stored = VXC_FLOAT32;
        return vxc_source_set_shape(&image->source, image->path, 1, self->frames.rows,
                                    self->frames.columns, report);
    }
    memcpy(self->name, layout.frames[held], sizeof self->name);
    image->source.late = (vxc_range){self->frames.count - self->frames.late, self->frames.late};
    hid_t dataset;
    VXC_TRY(vxc_hdf5_dataset(&dataset, file, self->name, H5P_DEFAULT, report));
    hid_t type = H5Dget_type(dataset);
    image->source.stored = type_of(type);
    size_t element = H5Tget_size(type);
    H5Tclose(type);
    if (image->is_volume)
        take_voxel(image->source.voxel, dataset);
    H5Dclose(dataset);
    if (!image->source.stored)
        return vxc_refuse(report, "%s: %s holds no plain numbers; store it as integers or floats",
                          image->path, self->name);
    VXC_TRY(vxc_source_set_shape(&image->source, image->path, self->frames.count, self->frames.rows,
                                 self->frames.columns, report));
    vxc_hdf5_storage storage = {0};
    VXC_TRY(vxc_hdf5_require_values(file, self->name, &storage, report));
    choose_reading(image, &storage, element);
    return VXC_OK;
}

static vxc_status open_hdf5(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    frame_reader *self = image->state = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (frame_reader){.dataset = H5I_INVALID_HID};
    vxc_hdf5 opened;
    vxc_hdf5_lock();
    vxc_status status = vxc_hdf5_open(&opened, file->path, report);
    if (status == VXC_OK) {
        status = choose_frames(image, &opened, report);
        H5Fclose(opened.id);
    }
    vxc_hdf5_unlock();
    return status;
}
#else
static vxc_status open_hdf5(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    return vxc_hdf5_missing(file->path, report);
}
#endif

const vxc_file_format vxc_hdf5_format = {.name = "HDF5",
                                         .endings = ".h5|.hdf5|.hdf|.nxs|.nx",
                                         .open = open_hdf5,
#ifdef VXC_HAS_HDF5
                                         .read = read_hdf5,
                                         .close = close_hdf5,
#endif
                                         .describe = vxc_hdf5_describe,
                                         .master_endings = ".nxs|.nx"};
