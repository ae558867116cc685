#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "progress.h"
#include "text.h"
#include "trial.h"

#define DEFAULT_FOLDER "voxcone-demo"

static const trial_size demo_size = {"demo", 256, 360, 256, 0.5};

static vxc_status save(const trial *demo, cli_job *job, const char *volume_path,
                       const char *picture_path) {
    /* The default folder is the demo's own. One that the user names may hold real volumes. */
    if (!job_flag(job, "output"))
        TRY(vxc_options_set(demo->options, "force", "yes", job->report));
    TRY(progress_check(job));
    TRY(vxc_array_save(&demo->volume, volume_path, demo->options, job->report));
    return vxc_preview_volume(&demo->volume, demo->options, picture_path, job->report);
}

static vxc_status demonstrate(trial *demo, cli_job *job, const char *folder) {
    char volume_path[PATH_MAX], picture_path[PATH_MAX];
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    snprintf(volume_path, sizeof volume_path, "%s%svolume.tif", folder, slash);
    if (snprintf(picture_path, sizeof picture_path, "%s%ssections.png", folder, slash) >= PATH_MAX)
        return job_fail(job, VXC_ERROR_INPUT, "the folder's name is too long");

    double seconds;
    trial_error error;
    TRY(trial_create(demo, job, &demo_size, VXC_UINT16));
    TRY(trial_reconstruct(demo, job, &job->run, &seconds));
    TRY(trial_compare(demo, job, &error));
    TRY(save(demo, job, volume_path, picture_path));

    result_text(job, "output", volume_path);
    result_text(job, "picture", picture_path);
    result_number(job, "gups", trial_gups(demo, seconds));
    job_show_warnings(job);
    job_show_times(job);
    trial_describe(demo, job);
    job_say(job, "Speed         %s to reconstruct: %.1f GUPS (billions of voxel updates a second)",
            format_duration(seconds).text, trial_gups(demo, seconds));
    job_say(job,
            "Error         %+.2f%% in the middle slice's mean; %.1f%% relative L2, mostly at edges",
            100 * error.mean, 100 * error.relative);
    job_say(job, "Wrote         %s and %s", volume_path, picture_path);
    job_say(job,
            "Next          voxcone simulate -o scan && voxcone reconstruct scan -o volume.tif");
    return VXC_OK;
}

static vxc_status run(cli_job *job) {
    const char *folder = job_flag(job, "output") ? job_flag(job, "output") : DEFAULT_FOLDER;
    bool made = mkdir(folder, 0777) == 0;
    if (!made && errno != EEXIST)
        return job_fail(job, VXC_ERROR_OUTPUT, "cannot create %s: %s", folder, strerror(errno));
    trial demo = {0};
    vxc_status status = demonstrate(&demo, job, folder);
    trial_destroy(&demo);
    if (status != VXC_OK && made)
        rmdir(folder);
    return status;
}

const cli_command demo_command = {
    .name = "demo",
    .operands = "[-o DIR]",
    .summary = "Simulate a scan, reconstruct it, and show the error, the speed and a picture",
    .details = "Scans the 3D Shepp-Logan phantom in memory, reconstructs it, and writes volume.tif "
               "and sections.png. Unless flags say otherwise it has 360 views of 256 x 256 pixels "
               "and 256^3 voxels of 0.5 mm, whatever the defaults below. The options below vary "
               "the scan and the reconstruction alike.",
    .examples = "  voxcone demo\n"
                "  voxcone demo -o noisy --noise 0.02 --filter hann\n",
    .flags = (const vxc_option[]){{"output", "DIR", DEFAULT_FOLDER ", replaced without --force",
                                   "The folder for the volume and the picture"},
                                  {NULL}},
    .uses = VXC_FOR_RECONSTRUCT | VXC_FOR_SIMULATE,
    .refuses = (const char *const[]){TRIAL_REFUSES, NULL},
    .run = run,
};
