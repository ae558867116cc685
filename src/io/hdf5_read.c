/* The frames of an HDF5 file as a source. */
#include "io/hdf5_read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/hdf5_layout.h"

bool vxc_is_nexus(const char *path) {
    return vxc_ends_with(path, ".nxs") || vxc_ends_with(path, ".nx");
}

bool vxc_is_hdf5(const char *path) {
    return vxc_ends_with(path, ".h5") || vxc_ends_with(path, ".hdf5") ||
           vxc_ends_with(path, ".hdf") || vxc_is_nexus(path);
}

#ifdef VXC_HAS_HDF5
enum { MOST_CACHED = 512 << 20, CACHE_SLOTS = 10007 };

typedef struct {
    vxc_source source;
    vxc_hdf5_frames frames;
    size_t cache_bytes;
    hid_t dataset; /* open from the first read, since that keeps its decoded chunks */
    char name[VXC_HDF5_NAME];
    char path[];
} hdf5_source;

static vxc_status open_dataset(hdf5_source *self, vxc_report *report) {
    vxc_hdf5 file;
    VXC_TRY(vxc_hdf5_open(&file, self->path, report));
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, self->cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
    vxc_status status = vxc_hdf5_dataset(&self->dataset, &file, self->name, access, report);
    H5Pclose(access);
    H5Fclose(file.id);
    return status;
}

static void close_dataset(hdf5_source *self) {
    if (self->dataset >= 0)
        H5Dclose(self->dataset);
    self->dataset = H5I_INVALID_HID;
}

static vxc_status read_slab(const hdf5_source *self, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const vxc_hdf5_frames *frames = &self->frames;
    hsize_t start[3] = {0}, count[3] = {1, 1, (hsize_t)frames->columns};
    start[frames->frame_axis] = (hsize_t)frames->indices[view];
    start[!frames->frame_axis] = (hsize_t)rows.first;
    count[!frames->frame_axis] = (hsize_t)rows.count;
    vxc_type type = vxc_pixel_type(self->source.stored);
    hid_t native = type == VXC_UINT8    ? H5T_NATIVE_UINT8
                   : type == VXC_UINT16 ? H5T_NATIVE_UINT16
                                        : H5T_NATIVE_FLOAT;
    int unused = 3 - frames->rank;
    hid_t stored = H5Dget_space(self->dataset);
    hid_t packed = H5Screate_simple(frames->rank, count + unused, NULL);
    bool done = H5Sget_simple_extent_ndims(stored) == frames->rank &&
                H5Sselect_hyperslab(stored, H5S_SELECT_SET, start + unused, NULL, count + unused,
                                    NULL) >= 0 &&
                H5Dread(self->dataset, native, packed, stored, H5P_DEFAULT, pixels) >= 0;
    vxc_status status = done ? VXC_OK : vxc_hdf5_damaged(self->path, report);
    H5Sclose(packed);
    H5Sclose(stored);
    return status;
}

static vxc_status read_hdf5(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    hdf5_source *self = (hdf5_source *)source; /* which changes only under the lock */
    vxc_hdf5_lock();
    vxc_status status = self->dataset < 0 ? open_dataset(self, report) : VXC_OK;
    if (status == VXC_OK)
        status = read_slab(self, view, rows, pixels, report);
    if (source->views == 1) /* a series of such files would use up the descriptors */
        close_dataset(self);
    vxc_hdf5_unlock();
    return status;
}

static void destroy_hdf5(vxc_source *source) {
    hdf5_source *self = (hdf5_source *)source;
    vxc_hdf5_lock();
    close_dataset(self);
    vxc_hdf5_unlock();
    free(self->frames.indices);
    free(self);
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

/* Filtered chunks are decoded whole, so those that one frame crosses are kept for the next. */
static size_t cache_bytes(hid_t dataset, const vxc_hdf5_frames *frames, size_t element) {
    hsize_t chunk[3] = {1, 1, 1};
    hid_t layout = H5Dget_create_plist(dataset);
    bool kept = H5Pget_layout(layout) == H5D_VIRTUAL ||
                (H5Pget_nfilters(layout) > 0 && H5Pget_chunk(layout, 3, chunk) == 3);
    H5Pclose(layout);
    double bytes = 2.0 * (double)element * (double)chunk[frames->frame_axis] *
                   (double)(frames->rows + chunk[!frames->frame_axis]) *
                   (double)(frames->columns + chunk[2]);
    return kept ? (size_t)fmin(bytes, MOST_CACHED) : 0;
}

static vxc_status inspect(hdf5_source *self, const vxc_hdf5 *file, vxc_report *report) {
    hid_t dataset;
    VXC_TRY(vxc_hdf5_dataset(&dataset, file, self->name, H5P_DEFAULT, report));
    hid_t type = H5Dget_type(dataset);
    self->source.stored = type_of(type);
    self->cache_bytes = cache_bytes(dataset, &self->frames, H5Tget_size(type));
    H5Tclose(type);
    H5Dclose(dataset);
    if (!self->source.stored)
        return vxc_refuse(report, "%s: %s holds no plain numbers; store it as integers or floats",
                          self->path, self->name);
    VXC_TRY(vxc_source_set_shape(&self->source, self->path, self->frames.count, self->frames.rows,
                                 self->frames.columns, report));
    return vxc_hdf5_require_values(file, self->name, NULL, report);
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

static vxc_status choose_frames(hdf5_source *self, const vxc_hdf5 *file, vxc_role role,
                                vxc_report *report) {
    static const char *const roles[] = {"views", "flats", "darks"};
    vxc_hdf5_layout layout;
    VXC_TRY(vxc_hdf5_find(&layout, file, report));
    VXC_TRY(vxc_hdf5_select(&self->frames, file, &layout, role, report));
    vxc_role held = role;
    if (!self->frames.count && role != VXC_ROLE_VIEWS && !is_scan(file, &layout)) {
        free(self->frames.indices);
        held = VXC_ROLE_VIEWS;
        VXC_TRY(vxc_hdf5_select(&self->frames, file, &layout, held, report));
    }
    if (!self->frames.count)
        return vxc_refuse(report, "%s holds no %s; name the file that does", self->path,
                          roles[role]);
    memcpy(self->name, layout.frames[held], sizeof self->name);
    self->source.late = (vxc_range){self->frames.count - self->frames.late, self->frames.late};
    return inspect(self, file, report);
}

vxc_status vxc_hdf5_frames_open(vxc_source **source, const char *path, vxc_role role,
                                vxc_report *report) {
    size_t path_bytes = strlen(path) + 1;
    hdf5_source *self = malloc(sizeof *self + path_bytes);
    if (!self)
        return vxc_no_memory(report);
    *self = (hdf5_source){{.read = read_hdf5, .destroy = destroy_hdf5}, .dataset = H5I_INVALID_HID};
    memcpy(self->path, path, path_bytes);

    vxc_hdf5 file;
    vxc_hdf5_lock();
    vxc_status status = vxc_hdf5_open(&file, path, report);
    if (status == VXC_OK) {
        status = choose_frames(self, &file, role, report);
        H5Fclose(file.id);
    }
    vxc_hdf5_unlock();
    if (status == VXC_OK)
        *source = &self->source;
    else
        destroy_hdf5(&self->source);
    return status;
}
#else
vxc_status vxc_hdf5_frames_open(vxc_source **source, const char *path, vxc_role role,
                                vxc_report *report) {
    return vxc_hdf5_missing(path, report);
}
#endif
