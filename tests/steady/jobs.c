#include "jobs.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/report.h"
#include "operations.h"
#include "os/common.h"

/* Makes the call unless an earlier one has failed. */
#define THEN(call) (status = status == VXC_OK ? (call) : status)

static vxc_status set(trial *self, const char *settings) {
    char name[64], value[256];
    for (int used = 0; sscanf(settings, " %63[^=]=%255s%n", name, value, &used) == 2;
         settings += used) {
        const char *text = *value == '@' ? TEXT("%s/%s", self->folder, value + 1) : value;
        VXC_TRY(vxc_options_set(self->options, name, text, self->report));
    }
    return VXC_OK;
}

static vxc_array floats(float *data, const int64_t sides[3]) {
    return vxc_array_3d(data, VXC_FLOAT32, sides[0], sides[1], sides[2]);
}

static int stop_midway(void *user, const char *stage, int64_t done, int64_t total) {
    return strcmp(stage, "reconstruct") == 0 && 2 * done >= total;
}

static vxc_status run_plan(trial *self, vxc_scan *scan) {
    const vxc_run run = {sizeof run, self->job->status == VXC_CANCELLED ? stop_midway : NULL};
    vxc_plan *plan = NULL;
    vxc_status status = vxc_plan_create(&plan, scan, NULL, self->report);
    int64_t sides[3];
    vxc_scan_volume_shape(scan, sides);
    const vxc_array volume = floats(self->values, sides);
    THEN(self->job->output ? vxc_plan_write(plan, self->output, &run, self->report)
                           : vxc_plan_execute(plan, NULL, &volume, &run, self->report));
    vxc_plan_destroy(plan);
    return status;
}

vxc_status from_scan(trial *self) {
    if (self->shared)
        return run_plan(self, self->shared);
    const char *input = self->job->input;
    vxc_scan *scan = NULL;
    vxc_status status = input ? vxc_scan_open(&scan, input, self->options, self->report)
                              : vxc_scan_wrap(&scan, &counts, self->options, self->report);
    if (self->job->output)
        THEN(vxc_scan_check_output(scan, self->output, self->report));
    THEN(run_plan(self, scan));
    vxc_scan_destroy(scan);
    return status;
}

/* The second part reads the record that the first has left. */
static vxc_status in_parts(trial *self) {
    VXC_TRY(set(self, "part=1/2"));
    VXC_TRY(from_scan(self));
    VXC_TRY(set(self, "part=2/2"));
    return from_scan(self);
}

static vxc_status push_views(trial *self) {
    vxc_live *live = NULL;
    vxc_status status = vxc_live_create(&live, VXC_UINT16, self->options, NULL, self->report);
    for (int view = 0; view < VIEWS; view++) {
        const vxc_array image = {
            (uint16_t *)counts.data + view * ROWS * COLUMNS, VXC_UINT16, 2, {ROWS, COLUMNS}};
        THEN(vxc_live_push(live, view, &image, NULL, self->report));
    }
    int64_t sides[3] = {0};
    if (status == VXC_OK)
        vxc_live_volume_shape(live, sides);
    const vxc_array volume = floats(self->values, sides);
    THEN(vxc_live_finish(live, &volume, NULL, self->report));
    vxc_live_destroy(live);
    return status;
}

static vxc_status project(trial *self) {
    vxc_projector *projector = NULL;
    VXC_TRY(vxc_projector_create(&projector, self->options, self->report));
    int64_t sides[2][3];
    vxc_projector_shapes(projector, sides[0], sides[1]);
    const vxc_array views = floats(self->values, sides[0]);
    const vxc_array volume = floats(self->values + elements(&views), sides[1]);
    for (size_t i = 0; i < elements(&volume); i++)
        ((float *)volume.data)[i] = (float)(i % 7);
    vxc_status status = vxc_projector_forward(projector, &volume, &views, NULL, self->report);
    THEN(vxc_projector_adjoint(projector, &views, &volume, NULL, self->report));
    vxc_projector_destroy(projector);
    return status;
}

static vxc_status operate(trial *self) {
    static const creator creators[] = {vxc_fft_create, vxc_blur_create, vxc_resample_create,
                                       vxc_batchnorm_create};
    vxc_array image = {0};
    vxc_status status = vxc_array_load(&image, self->job->input, NULL, self->report);
    for (int i = 0; status == VXC_OK && i < COUNT(creators); i++) {
        vxc_operation *operation = NULL;
        THEN(creators[i](&operation, &image, self->options, self->report));
        vxc_array result = operation ? vxc_operation_output(operation) : image;
        result.data = self->values + 2 * i * ROWS * COLUMNS;
        THEN(vxc_operation_execute(operation, &image, &result, NULL, self->report));
        vxc_operation_destroy(operation);
    }
    THEN(vxc_array_save(&image, self->output, NULL, self->report));
    vxc_array_free(&image);
    return status;
}

static vxc_status preview(trial *self) {
    return vxc_preview_sections(self->job->input, self->options, self->output, NULL, self->report);
}

static vxc_status simulate(trial *self) {
    vxc_simulation *simulation = NULL;
    vxc_status status = vxc_simulation_create(&simulation, self->options, self->report);
    THEN(vxc_simulation_write(simulation, self->output, NULL, self->report));
    vxc_simulation_destroy(simulation);
    return status;
}

#define BOX " size=8,8,4 voxel-size=1,1,0.5"
#define KNOWN GEOMETRY BOX " center=11.5 tilt=0"
#define PLAIN KNOWN " white-level=4000"
#define DETECTOR " views=16 rows=6 columns=24"

/* A value that starts with @ names a file in the trial's folder. */
const job good_jobs[] = {
    {"memory", from_scan, PLAIN},
    {"slabs", from_scan, PLAIN " slab-slices=1 devices=0,0 tilt=1 rings=sort paganin=5 energy=20"},
    {"metal", from_scan, PLAIN " metal=0.1 sample-diameter=20"},
    {"solver", from_scan, PLAIN " method=tv iterations=1 bin=2", .scatters = true},
    {"mbir", from_scan, PLAIN " method=mbir iterations=1 bin=2 devices=0,0", .scatters = true},
    {"sirt", from_scan, PLAIN " method=sirt iterations=1 bin=2 slab-slices=2", .scatters = true},
    {"survey", from_scan, BOX " center=auto tilt=auto rings=mean output-type=uint16", "tiff",
     "out.tif"},
    {"folder", from_scan, KNOWN " outliers=yes drift=air smooth=1 slab-slices=2", "png",
     "out.zarr"},
    {"page", from_scan, GEOMETRY BOX " center=11.5 tilt=0 report=@run.html", "views.npy", "out/"},
    {"parts", in_parts, PLAIN, "views.npy", "out.mha"},
#ifdef VXC_HAS_HDF5
    {"hdf5", from_scan, PLAIN, "scan.h5", "out.h5"},
#endif
    /* With `fast`, the last bits depend on when the views came. */
    {"live", push_views, PLAIN DETECTOR " precision=exact"},
    {"projector", project, KNOWN DETECTOR, .scatters = true},
    {"operations", operate, "sigma=2", "tiff/view_0003.tif", "out.png"},
    {"preview", preview, PLAIN, "views.npy", "out.png"},
    {"simulation", simulate, KNOWN " views=2 columns=24 rows=6 phantom=phantom.txt", NULL, "out"},
    {NULL},
};

static const job failing_jobs[] = {
    {"bad options", from_scan, PLAIN " sdd=30", "tiff", NULL, "sdd", VXC_ERROR_INPUT},
    {"cancel", from_scan, PLAIN, NULL, NULL, "cancelled", VXC_CANCELLED},
    {"cancel to a file", from_scan, PLAIN " slab-slices=1", NULL, "out.nrrd", "cancelled",
     VXC_CANCELLED},
    {"bad read", from_scan, KNOWN, "damaged", "out.npy", "p11.png", VXC_ERROR_INPUT},
    {"small cap", from_scan, PLAIN " memory=16K", NULL, NULL, "the least", VXC_ERROR_INPUT},
    {"strict", from_scan, PLAIN " arc=90 strict=yes", NULL, NULL, "strict", VXC_ERROR_WARNING},
    {NULL},
};

int list_jobs(const job *jobs[MOST_JOBS]) {
    int count = 0;
    for (int fails = 0; fails < 2; fails++)
        for (const job *work = fails ? failing_jobs : good_jobs; work->name; work++)
            jobs[count++] = work;
    return count;
}

void run_trial(trial *self) {
    mkdir(self->folder, 0777);
    memset(self->values, 0, sizeof self->values);
    snprintf(self->output, sizeof self->output, "%s/%s", self->folder,
             self->job->output ? self->job->output : "");
    self->report = vxc_report_create();
    self->options = vxc_options_create();
    vxc_status status = self->report && self->options ? VXC_OK : VXC_ERROR_MEMORY;
    const char *error = status == VXC_OK ? vxc_report_error(self->report) : "out of memory";
    THEN(set(self, "threads=2"));
    THEN(set(self, self->on->settings));
    THEN(set(self, self->job->settings));
    THEN(self->job->work(self));
    snprintf(self->error, sizeof self->error, "%s", error);
    vxc_options_destroy(self->options);
    vxc_report_destroy(self->report);
    self->status = status;
}

static uint64_t digest_file(const char *path, uint64_t hash) {
    char block[4096];
    FILE *file = fopen(path, "rb");
    for (size_t bytes; (bytes = fread(block, 1, sizeof block, file));)
        hash = vxc_hash(hash, block, bytes);
    fclose(file);
    return hash;
}

/* Unfinished work is hidden at the top. A page holds times, so it differs from run to run. */
static uint64_t digest_folder(const char *path, bool top) {
    uint64_t sum = 0;
    DIR *folder = opendir(path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name, *inner = TEXT("%s/%s", path, name);
        struct stat about;
        if ((top && *name == '.') || !name[strspn(name, ".")] || strstr(name, ".html"))
            continue;
        uint64_t hash = vxc_hash(0, name, strlen(name));
        sum += stat(inner, &about) == 0 && S_ISDIR(about.st_mode)
                   ? hash + digest_folder(inner, false)
                   : digest_file(inner, hash);
    }
    closedir(folder);
    return sum;
}

void collect_files(trial *self) {
    self->files = digest_folder(self->folder, true);
    remove_tree(self->folder);
}

static double energy(const float *values, const float *less) {
    double sum = 0;
    for (int i = 0; i < MOST_VALUES; i++)
        sum += pow(values[i] - (less ? less[i] : 0), 2);
    return sum;
}

void run_alone(trial *self, const job *work, const target *on) {
    *self = (trial){work, on, "alone"};
    run_trial(self);
    collect_files(self);
    bool right = work->status == VXC_OK ? self->files || energy(self->values, NULL) > 0
                                        : !self->files && strstr(self->error, work->cause);
    if (self->status != work->status || !right)
        fail_msg("the job `%s` goes wrong by itself: %s", work->name, self->error);
}

bool same_results(const trial *found, const trial *expected) {
    if (found->status != expected->status || found->files != expected->files)
        return false;
    if (found->status != VXC_OK)
        return true;
    if (found->job->scatters && !strstr(found->on->settings, "backend=cpu"))
        return sqrt(energy(found->values, expected->values) / energy(expected->values, NULL)) <
               1e-4;
    return vxc_hash(0, found->values, sizeof found->values) ==
           vxc_hash(0, expected->values, sizeof expected->values);
}
