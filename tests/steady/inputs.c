#include "inputs.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef VXC_HAS_HDF5
#include <hdf5.h>
#endif

#include "operations.h"

vxc_array counts;
static uint16_t pixels[VIEWS][ROWS][COLUMNS];
static char scratch[64];

static void save_image(const char *path, void *image) {
    const vxc_array array = {image, VXC_UINT16, 2, {ROWS, COLUMNS}};
    assert_int_equal(vxc_array_save(&array, path, NULL, NULL), VXC_OK);
}

static void save_level(const char *path, uint16_t level) {
    uint16_t image[ROWS * COLUMNS];
    for (int i = 0; i < COUNT(image); i++)
        image[i] = level;
    save_image(path, image);
}

static void save_series(const char *folder) {
    assert_int_equal(mkdir(folder, 0777), 0);
    for (int view = 0; view < VIEWS; view++)
        save_image(TEXT("%s/p%d.png", folder, view), pixels[view]);
    save_level(TEXT("%s/flat.png", folder), 4000);
    save_level(TEXT("%s/dark.png", folder), 10);
}

static void damage(const char *path) {
    FILE *file = fopen(path, "r+b");
    assert_int_equal(fseek(file, -40, SEEK_END), 0);
    fputs("not pixels", file);
    assert_int_equal(fclose(file), 0);
}

/* Compressed, so that the pixels pass through the HDF5 library. */
static void save_hdf5(const char *path) {
#ifdef VXC_HAS_HDF5
    hid_t file = H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    hid_t group = H5Gcreate2(file, "exchange", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(3, (hsize_t[]){VIEWS, ROWS, COLUMNS}, NULL);
    hid_t storage = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(storage, 3, (hsize_t[]){4, ROWS, COLUMNS});
    H5Pset_deflate(storage, 1);
    hid_t data = H5Dcreate2(group, "data", H5T_STD_U16LE, space, H5P_DEFAULT, storage, H5P_DEFAULT);
    assert_true(H5Dwrite(data, H5T_NATIVE_UINT16, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels) >= 0);
    H5Dclose(data);
    H5Pclose(storage);
    H5Sclose(space);
    H5Gclose(group);
    H5Fclose(file);
#endif
}

int make_inputs(void **state) {
    /* Thousands of outputs are synced, which costs nothing in memory. */
    const char *place = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    snprintf(scratch, sizeof scratch, "%s/voxcone-steady-XXXXXX", place);
    if (!mkdtemp(scratch) || chdir(scratch))
        return 1;
    FILE *phantom = fopen("phantom.txt", "w");
    fputs("0.1 0.5 0 0 3.5 3 20 0\n0.2 1.5 1 0 1 1 20 0\n", phantom);
    fclose(phantom);
    vxc_report *report = vxc_report_create();
    vxc_options *options = vxc_options_create();
    vxc_simulation *simulation = NULL;
    apply(options,
          TEXT(GEOMETRY " phantom=phantom.txt views=%d rows=%d columns=%d", VIEWS, ROWS, COLUMNS));
    counts = vxc_array_3d(pixels, VXC_UINT16, VIEWS, ROWS, COLUMNS);
    assert_done(vxc_simulation_create(&simulation, options, report), report);
    assert_done(vxc_simulation_project(simulation, &counts, NULL, report), report);
    assert_done(vxc_simulation_write(simulation, "tiff", NULL, report), report);
    assert_done(vxc_array_save(&counts, "views.npy", NULL, report), report);
    save_series("png");
    save_series("damaged");
    damage("damaged/p11.png");
    save_hdf5("scan.h5");
    vxc_simulation_destroy(simulation);
    vxc_options_destroy(options);
    vxc_report_destroy(report);
    return 0;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    return remove(path);
}

void remove_tree(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int remove_inputs(void **state) {
    remove_tree(scratch);
    return chdir("/");
}
