#include "formats/hdf5/items.h"

#ifdef VXC_HAS_HDF5
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "os/thread.h"

static vxc_mutex lock = VXC_MUTEX_INIT;
static H5E_auto2_t host_handler;
static void *host_context;
static bool lockless; /* a file system without locks has been met */

#if H5_VERSION_GE(1, 10, 7) && (H5_VERS_MINOR != 12 || H5_VERS_RELEASE > 0)
static hbool_t host_locking[2];

void vxc_hdf5_take_no_locks(hid_t access) {
    H5Pset_file_locking(access, false, true);
}

/* The library opens linked files with its default properties, and if that fails for the part of a
 * virtual dataset, it gives fill values. So the default changes too, while the lock is held. */
static void suspend_default_locks(void) {
    H5Pget_file_locking(H5P_FILE_ACCESS_DEFAULT, &host_locking[0], &host_locking[1]);
    vxc_hdf5_take_no_locks(H5P_FILE_ACCESS_DEFAULT);
}

static void restore_default_locks(void) {
    H5Pset_file_locking(H5P_FILE_ACCESS_DEFAULT, host_locking[0], host_locking[1]);
}
#else
void vxc_hdf5_take_no_locks(hid_t access) {}
static void suspend_default_locks(void) {}
static void restore_default_locks(void) {}
#endif

void vxc_hdf5_lock(void) {
    vxc_lock(&lock);
    H5Eget_auto2(H5E_DEFAULT, &host_handler, &host_context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (lockless)
        suspend_default_locks();
}

void vxc_hdf5_unlock(void) {
    if (lockless)
        restore_default_locks();
    /* Errors left on a thread's stack would keep the library from closing at exit. */
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, host_handler, host_context);
    vxc_unlock(&lock);
}

static herr_t keep_deepest(unsigned depth, const H5E_error2_t *error, void *cause) {
    if (depth == 0 && error->desc)
        *(const char **)cause = error->desc;
    return 0;
}

char *vxc_hdf5_cause(char *text, size_t size) {
    const char *cause = "no cause is given";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, &cause);
    return vxc_format(text, size, "%s", cause);
}

hid_t vxc_hdf5_type(vxc_type type) {
    return type == VXC_UINT8    ? H5T_NATIVE_UINT8
           : type == VXC_UINT16 ? H5T_NATIVE_UINT16
           : type == VXC_INT16  ? H5T_NATIVE_INT16
                                : H5T_NATIVE_FLOAT;
}

/* Whether a lock failed because another program holds one. The library gives errno only as text. */
static bool is_held(const char *cause) {
    return strstr(cause, vxc_format((char[48]){0}, 48, "unable to lock file, errno = %d,", EAGAIN));
}

vxc_status vxc_hdf5_damaged(const char *path, vxc_report *report) {
    char cause[256];
    if (is_held(vxc_hdf5_cause(cause, sizeof cause)))
        return vxc_refuse(report, "%s is locked; close it in the program that is writing it", path);
    return vxc_refuse(report, "%s is cut off, damaged or not an HDF5 file (%s); copy it again",
                      path, cause);
}

vxc_status vxc_hdf5_open(vxc_hdf5 *file, const char *path, vxc_report *report) {
    vxc_file ordinary;
    VXC_TRY(vxc_file_open(&ordinary, path, report));
    vxc_file_close(&ordinary);
    /* Without a sieve, a short run of values costs no longer read. */
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_sieve_buf_size(access, 0);
    if (lockless)
        vxc_hdf5_take_no_locks(access);
    *file = (vxc_hdf5){.id = H5Fopen(path, H5F_ACC_RDONLY, access), .path = path};
    char cause[256];
    if (file->id < 0 && !lockless &&
        strstr(vxc_hdf5_cause(cause, sizeof cause), "unable to lock") && !is_held(cause)) {
        lockless = true;
        suspend_default_locks();
        vxc_hdf5_take_no_locks(access);
        file->id = H5Fopen(path, H5F_ACC_RDONLY, access);
    }
    vxc_status status = file->id < 0 ? vxc_hdf5_damaged(path, report) : VXC_OK;
    H5Pclose(access);
    return status;
}

bool vxc_hdf5_has(const vxc_hdf5 *file, const char *name) {
    return H5Lexists(file->id, name, H5P_DEFAULT) > 0;
}

/* A group's later members are passed over, since each costs more than the one before. */
bool vxc_hdf5_member(char name[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *group, int index) {
    enum { MOST_MEMBERS = 256 };
    char own[VXC_HDF5_NAME];
    if (index >= MOST_MEMBERS ||
        H5Lget_name_by_idx(file->id, *group ? group : "/", H5_INDEX_NAME, H5_ITER_INC,
                           (hsize_t)index, own, sizeof own, H5P_DEFAULT) < 0)
        return false;
    return vxc_format(name, VXC_HDF5_NAME, "%s/%s", group, own);
}

vxc_status vxc_hdf5_dataset(hid_t *dataset, const vxc_hdf5 *file, const char *name, hid_t access,
                            vxc_report *report) {
    *dataset = H5Dopen2(file->id, name, access);
    if (*dataset >= 0)
        return VXC_OK;
    char cause[256], link[VXC_PATH_SIZE] = "";
    vxc_hdf5_cause(cause, sizeof cause);
    H5L_info_t about;
    const char *other, *inside;
    if (H5Lget_info(file->id, name, &about, H5P_DEFAULT) >= 0 && about.type == H5L_TYPE_EXTERNAL &&
        about.u.val_size < sizeof link &&
        H5Lget_val(file->id, name, link, sizeof link, H5P_DEFAULT) >= 0 &&
        H5Lunpack_elink_val(link, about.u.val_size, NULL, &other, &inside) >= 0)
        return vxc_refuse(report,
                          "%s keeps %s in %s, as %s, which is missing or damaged; copy that file "
                          "along with it",
                          file->path, name, other, inside);
    return vxc_refuse(report, "%s: %s cannot be opened (%s); copy it again, with its linked files",
                      file->path, name, cause);
}

int vxc_hdf5_shape(hsize_t shape[H5S_MAX_RANK], const vxc_hdf5 *file, const char *name) {
    hid_t dataset = H5Dopen2(file->id, name, H5P_DEFAULT);
    if (dataset < 0)
        return -1;
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    H5Dclose(dataset);
    return rank;
}

static herr_t read_dataset(hid_t id, hid_t type, void *data) {
    return H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
}

/* Reads a dataset or an attribute that holds one string, of fixed or variable length, into zeroed
 * memory. Closes `stored`, which is its type, and `space`. */
static char *read_text(char text[VXC_HDF5_NAME], hid_t id, hid_t stored, hid_t space,
                       herr_t (*read)(hid_t id, hid_t type, void *data)) {
    hid_t type = H5Tcopy(stored); /* which is read-only */
    char *held = NULL;
    if (H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1) {
        if (H5Tis_variable_str(type) <= 0) {
            if (H5Tset_size(type, VXC_HDF5_NAME - 1) >= 0 &&
                H5Tset_strpad(type, H5T_STR_NULLTERM) >= 0)
                read(id, type, text);
        } else if (read(id, type, &held) >= 0 && held) {
            vxc_format(text, VXC_HDF5_NAME, "%s", held);
            H5free_memory(held);
        }
    }
    H5Sclose(space);
    H5Tclose(type);
    H5Tclose(stored);
    return vxc_trim(text);
}

char *vxc_hdf5_attribute(char text[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *name,
                         const char *attribute) {
    memset(text, 0, VXC_HDF5_NAME);
    hid_t id = H5Aopen_by_name(file->id, name, attribute, H5P_DEFAULT, H5P_DEFAULT);
    if (id < 0)
        return text;
    text = read_text(text, id, H5Aget_type(id), H5Aget_space(id), H5Aread);
    H5Aclose(id);
    return text;
}

char *vxc_hdf5_text(char text[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *name) {
    memset(text, 0, VXC_HDF5_NAME);
    hid_t id = H5Dopen2(file->id, name, H5P_DEFAULT);
    if (id < 0)
        return text;
    text = read_text(text, id, H5Dget_type(id), H5Dget_space(id), read_dataset);
    H5Dclose(id);
    return text;
}

double vxc_hdf5_angle_unit(const char *units) {
    if (vxc_list_index("deg|degree|degrees|\xC2\xB0", units) >= 0)
        return 1;
    return vxc_list_index("rad|radian|radians", units) >= 0 ? 1 / VXC_DEGREE : 0;
}

static vxc_status read_numbers(vxc_table *table, hid_t dataset, const vxc_hdf5 *file,
                               const char *name, vxc_report *report) {
    hid_t space = H5Dget_space(dataset);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    if (count < 1 || count > VXC_MAX_VIEWS)
        return vxc_refuse(report, "%s: %s holds %lld numbers; the limits are 1 to %d", file->path,
                          name, (long long)count, VXC_MAX_VIEWS);
    *table = (vxc_table){.numbers = calloc((size_t)count, sizeof(double)), .rows = (size_t)count};
    if (!table->numbers)
        return vxc_no_memory(report);
    char cause[256];
    if (read_dataset(dataset, H5T_NATIVE_DOUBLE, table->numbers) < 0)
        return vxc_refuse(report, "%s: %s cannot be read as numbers (%s); write it again",
                          file->path, name, vxc_hdf5_cause(cause, sizeof cause));
    return VXC_OK;
}

vxc_status vxc_hdf5_numbers(vxc_table *table, const vxc_hdf5 *file, const char *name,
                            vxc_report *report) {
    hid_t dataset;
    *table = (vxc_table){0};
    VXC_TRY(vxc_hdf5_dataset(&dataset, file, name, H5P_DEFAULT, report));
    vxc_status status = read_numbers(table, dataset, file, name, report);
    H5Dclose(dataset);
    return status;
}

double vxc_hdf5_number(const vxc_hdf5 *file, const char *name) {
    vxc_table values = {0};
    double number = NAN;
    char text[VXC_HDF5_NAME];
    const char *cursor = vxc_hdf5_text(text, file, name);
    if (vxc_scan_number(&cursor, &number) && *cursor)
        number = NAN;
    bool listed = vxc_hdf5_numbers(&values, file, name, NULL) == VXC_OK;
    if (listed)
        number = values.numbers[0];
    for (size_t i = 0; listed && i < values.rows; i++)
        if (!(fabs(values.numbers[i] - number) <= 1e-5 * fabs(number)))
            number = NAN;
    free(values.numbers);
    return number;
}

/* A dataset whose storage is being checked. */
typedef struct {
    hid_t id, layout, space;
    char path[VXC_PATH_SIZE]; /* of the file that holds it, which a link may have led to */
    const char *name;
    int depth;
    vxc_hdf5_storage *found;
} storage;

static bool is_written(const storage *self) {
    hsize_t shape[H5S_MAX_RANK], chunk[H5S_MAX_RANK], written = 0;
    if (H5Pget_layout(self->layout) != H5D_CHUNKED)
        return H5Dget_storage_size(self->id) > 0;
    int rank = H5Sget_simple_extent_dims(self->space, shape, NULL);
    if (H5Pget_chunk(self->layout, H5S_MAX_RANK, chunk) != rank ||
        H5Dget_num_chunks(self->id, self->space, &written) < 0)
        return false;
    double needed = 1;
    for (int axis = 0; axis < rank; axis++) {
        hsize_t along = VXC_DIVIDE_UP(shape[axis], VXC_MAX(chunk[axis], 1));
        needed *= (double)along;
    }
    return (double)written >= needed;
}

/* The library looks for a virtual dataset's part where it is said to be, and then beside it. */
static vxc_status require_part(const storage *self, const char *other, const char *inside,
                               vxc_report *report) {
    char folder[VXC_PATH_SIZE], path[VXC_PATH_SIZE];
    vxc_folder_of(folder, self->path);
    if (strcmp(other, ".") == 0)
        other = vxc_base_name(self->path);
    else if (other[0] == '/' && !vxc_os_allows(other, 0))
        other = vxc_base_name(other);
    VXC_TRY(vxc_path_join(path, folder, other, report));
    if (!vxc_os_allows(path, 0))
        return vxc_refuse(
            report, "%s keeps part of %s in %s, which is missing; copy that file along with it",
            self->path, self->name, path);
    vxc_hdf5 file;
    VXC_TRY(vxc_hdf5_open(&file, path, report));
    file.depth = self->depth + 1;
    vxc_status status = vxc_hdf5_require_values(&file, inside, self->found, report);
    H5Fclose(file.id);
    return status;
}

/* Takes what one mapping fills out of the selection `left`. */
static void strike_out(hid_t left, hid_t mapped) {
    hsize_t shape[H5S_MAX_RANK], start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK],
        block[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(left, shape, NULL);
    if (H5Sget_select_type(mapped) == H5S_SEL_ALL) {
        H5Sselect_none(left);
    } else if (H5Sis_regular_hyperslab(mapped) <= 0) {
        H5Smodify_select(left, H5S_SELECT_NOTB, mapped);
    } else if (H5Sget_regular_hyperslab(mapped, start, stride, count, block) >= 0) {
        for (int axis = 0; axis < rank; axis++) {
            if (count[axis] == H5S_UNLIMITED)
                count[axis] = shape[axis] / VXC_MAX(stride[axis], 1) + 1;
            if (block[axis] == H5S_UNLIMITED)
                block[axis] = shape[axis];
        }
        H5Sselect_hyperslab(left, H5S_SELECT_NOTB, start, stride, count, block);
    }
}

static vxc_status require_parts(const storage *self, vxc_report *report) {
    enum { DEEPEST = 3 };
    size_t count = 0;
    H5Pget_virtual_count(self->layout, &count);
    if (!count || self->depth == DEEPEST)
        return vxc_refuse(report, "%s: the virtual dataset %s leads to no values; write it again",
                          self->path, self->name);
    char other[2][VXC_PATH_SIZE] = {"", ""}, inside[2][VXC_HDF5_NAME] = {"", ""};
    for (size_t i = 0; i < count; i++) {
        H5Pget_virtual_filename(self->layout, i, other[i % 2], VXC_PATH_SIZE - 1);
        H5Pget_virtual_dsetname(self->layout, i, inside[i % 2], VXC_HDF5_NAME - 1);
        bool repeated = strcmp(other[0], other[1]) == 0 && strcmp(inside[0], inside[1]) == 0;
        /* With a pattern for its parts, a dataset is as long as the parts that are there. */
        if (!repeated && !strstr(other[i % 2], "%b") && !strstr(inside[i % 2], "%b"))
            VXC_TRY(require_part(self, other[i % 2], inside[i % 2], report));
    }
    /* The library gives a fill value for whatever no mapping covers. */
    hsize_t shape[H5S_MAX_RANK], start[H5S_MAX_RANK] = {0};
    hid_t left = H5Scopy(self->space);
    if (H5Sget_simple_extent_dims(left, shape, NULL) > 0)
        H5Sselect_hyperslab(left, H5S_SELECT_SET, start, NULL, shape, NULL);
    for (size_t i = 0; i < count && H5Sget_select_npoints(left) > 0; i++) {
        hid_t mapped = H5Pget_virtual_vspace(self->layout, i);
        strike_out(left, mapped);
        H5Sclose(mapped);
    }
    hssize_t unmapped = H5Sget_select_npoints(left);
    H5Sclose(left);
    if (!unmapped)
        return VXC_OK;
    return vxc_refuse(report,
                      "%s: %lld values of the virtual dataset %s are not mapped to any file; map "
                      "all of it, or make it as small as its parts",
                      self->path, (long long)unmapped, self->name);
}

static vxc_status check_storage(const storage *self, vxc_report *report) {
    VXC_TRY(vxc_inputs_add(self->found->inputs, self->path, report));
    if (H5Pget_layout(self->layout) == H5D_VIRTUAL)
        return require_parts(self, report);
    if (H5Pget_external_count(self->layout) > 0)
        return vxc_refuse(report,
                          "%s keeps %s in raw files; name those as `projections`, with `raw-shape`",
                          self->path, self->name);
    if (!is_written(self))
        return vxc_refuse(report,
                          "%s is unfinished: part of %s was never written; copy it again once the "
                          "scan has ended",
                          self->path, self->name);
    hsize_t chunk[H5S_MAX_RANK];
    int rank = H5Pget_chunk(self->layout, H5S_MAX_RANK, chunk);
    for (int i = 1; i <= VXC_MIN(rank, 3); i++)
        self->found->chunk[3 - i] = VXC_MAX(self->found->chunk[3 - i], chunk[rank - i]);
    self->found->filtered |= H5Pget_nfilters(self->layout) > 0;
    self->found->parts++;
    for (int i = 0; i < H5Pget_nfilters(self->layout); i++) {
        char label[32] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(self->layout, (unsigned)i, NULL, NULL, NULL, sizeof label, label, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return vxc_refuse(report,
                              "%s: %s is compressed with filter %d (%s), which this HDF5 lacks; "
                              "set HDF5_PLUGIN_PATH to the folder of its plugin",
                              self->path, self->name, filter, label);
    }
    return VXC_OK;
}

vxc_status vxc_hdf5_require_values(const vxc_hdf5 *file, const char *name, vxc_hdf5_storage *found,
                                   vxc_report *report) {
    storage self = {.name = name, .depth = file->depth, .found = found};
    VXC_TRY(vxc_hdf5_dataset(&self.id, file, name, H5P_DEFAULT, report));
    H5Fget_name(self.id, self.path, sizeof self.path - 1);
    self.layout = H5Dget_create_plist(self.id);
    self.space = H5Dget_space(self.id);
    vxc_status status = check_storage(&self, report);
    H5Sclose(self.space);
    H5Pclose(self.layout);
    H5Dclose(self.id);
    return status;
}
#endif
