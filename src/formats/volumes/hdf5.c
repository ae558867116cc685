/* An HDF5 file with one dataset, contiguous or in compressed chunks. The library lays the file out
 * and closes it; the slices then go straight into it, from any thread. */
#include "formats/hdf5/items.h"
#include "formats/volumes/hdf5_chunks.h"
#include "formats/volumes/record.h"

#ifdef VXC_HAS_HDF5
enum { STRUCTURE_BYTES = 16 << 10 }; /* more than the library adds to the voxels and the record */

/* Closes `space`. Here and below, a call that is given a failed handle fails in turn. */
static bool add_attribute(hid_t dataset, const char *name, hid_t type, hid_t space,
                          const void *data) {
    hid_t attribute = H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool done = H5Awrite(attribute, type, data) >= 0;
    done &= H5Aclose(attribute) >= 0;
    H5Sclose(space);
    return done;
}

/* Stores lengths in the order of the array's axes. */
static bool add_lengths(hid_t dataset, const char *name, const double mm[3], double factor) {
    const double lengths[] = {mm[2] * factor, mm[1] * factor, mm[0] * factor};
    return add_attribute(dataset, name, H5T_NATIVE_DOUBLE, H5Screate_simple(1, &(hsize_t){3}, NULL),
                         lengths);
}

static bool add_text(hid_t dataset, const char *name, const char *text) {
    hid_t type = H5Tcopy(H5T_C_S1);
    bool done = H5Tset_size(type, H5T_VARIABLE) >= 0 &&
                add_attribute(dataset, name, type, H5Screate(H5S_SCALAR), &text);
    H5Tclose(type);
    return done;
}

/* Every HDF5 library has these two filters. A contiguous dataset's room is taken at once. */
static bool set_layout(hid_t creation, const vxc_volume_header *header) {
    const hsize_t chunk[] = {1, vxc_hdf5_chunk_side(header, 1), vxc_hdf5_chunk_side(header, 0)};
    if (header->compression)
        return H5Pset_chunk(creation, 3, chunk) >= 0 && H5Pset_shuffle(creation) >= 0 &&
               H5Pset_deflate(creation, (unsigned)vxc_deflate_level(header)) >= 0;
    return H5Pset_layout(creation, H5D_CONTIGUOUS) >= 0 &&
           H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) >= 0;
}

/* It is not filled, and gets no dates. */
static hid_t create_dataset(hid_t file, const vxc_volume_header *header) {
    const hsize_t shape[] = {header->size[2], header->size[1], header->size[0]};
    hid_t space = H5Screate_simple(3, shape, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t dataset = H5I_INVALID_HID;
    if (set_layout(creation, header) && H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) >= 0 &&
        H5Pset_obj_track_times(creation, false) >= 0)
        dataset = H5Dcreate2(file, "volume", vxc_hdf5_type(header->type), space, H5P_DEFAULT,
                             creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

static hid_t file_access(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    vxc_hdf5_take_no_locks(access);
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    return access;
}

static vxc_status find_voxels(vxc_volume_file *self, vxc_report *report) {
    hid_t access = file_access(), file = H5Fopen(self->file.hidden, H5F_ACC_RDONLY, access);
    hid_t dataset = H5Dopen2(file, "volume", H5P_DEFAULT);
    self->offset = H5Dget_offset(dataset);
    H5Dclose(dataset);
    H5Fclose(file);
    H5Pclose(access);
    if (self->offset == HADDR_UNDEF)
        return vxc_refuse(report, "the partial output %s is damaged; remove it to start afresh",
                          self->file.hidden);
    return VXC_OK;
}

static vxc_status lay_out(vxc_volume_file *self, const char *record, vxc_report *report) {
    const vxc_volume_header *header = &self->header;
    hid_t access = file_access();
    /* Truncating keeps the file, so the temporary's descriptor still leads to it. */
    hid_t file = H5Fcreate(self->file.hidden, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    char cause[256];
    vxc_hdf5_cause(cause, sizeof cause);
    hid_t dataset = create_dataset(file, header);
    if (!header->compression)
        self->offset = H5Dget_offset(dataset);
    bool done =
        self->offset != HADDR_UNDEF && add_text(dataset, "axes", "zyx") &&
        add_text(dataset, "length_unit", vxc_header_unit(header)) &&
        add_lengths(dataset, "voxel_size", header->voxel, 1) &&
        add_lengths(dataset, "origin", header->origin, 1) &&
        (header->in_pixels || add_lengths(dataset, "element_size_um", header->voxel, 1000)) &&
        add_text(dataset, "voxcone", record);
    done &= H5Dclose(dataset) >= 0;
    done &= H5Fclose(file) >= 0;
    if (file >= 0)
        vxc_hdf5_cause(cause, sizeof cause);
    H5Pclose(access);
    return done ? VXC_OK
                : vxc_fail(report, VXC_ERROR_OUTPUT,
                           "the HDF5 library cannot write %s: %s; choose another place or format",
                           self->file.path, cause);
}

static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    vxc_buffer record = {0};
    vxc_print_json(&record, vxc_record_json(&self->header), VXC_JSON_FLAGS);
    self->state = record.data;
    if (record.failed)
        return vxc_no_memory(report);
    bool compressed = self->header.compression;
    self->offset =
        record.bytes + STRUCTURE_BYTES; /* unless the library says where the voxels lie */
    uint64_t bytes = self->offset + vxc_packed_bytes(self) +
                     (compressed ? vxc_hdf5_index_bytes(&self->header) : 0);
    VXC_TRY(vxc_temporary_file(&self->file, output, bytes, report));
    if (output->state == VXC_OUTPUT_WHOLE)
        return VXC_OK;
    if (output->state == VXC_OUTPUT_BEGUN && compressed)
        return vxc_hdf5_chunks_check(self, report);
    vxc_hdf5_lock();
    vxc_status status = output->state == VXC_OUTPUT_NEW ? lay_out(self, record.data, report)
                                                        : find_voxels(self, report);
    vxc_hdf5_unlock();
    return status == VXC_OK && compressed ? vxc_hdf5_chunks_begin(self, report) : status;
}
#else
static vxc_status create(vxc_volume_file *self, const vxc_output *output, vxc_report *report) {
    return vxc_hdf5_missing(output->path, report);
}
#endif

static vxc_status write_slice(const vxc_volume_file *self, int slice, const void *voxels,
                              vxc_report *report) {
    return self->header.compression ? vxc_hdf5_chunks_write(self, slice, voxels, report)
                                    : vxc_write_packed(self, slice, voxels, report);
}

static vxc_status finish(vxc_volume_file *self, vxc_report *report) {
    return self->header.compression ? vxc_hdf5_chunks_finish(self, report) : VXC_OK;
}

const vxc_file_format vxc_hdf5_volume_format = {.endings = ".h5|.hdf5",
                                                .create = create,
                                                .write = write_slice,
                                                .finish = finish,
                                                .compresses = true};
