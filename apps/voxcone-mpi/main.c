/* voxcone-mpi: `voxcone reconstruct`, with each rank as one part. Rank 0 surveys, and speaks. */
#include <stdlib.h>
#include <string.h>

#include "../voxcone/arguments.h"
#include "../voxcone/commands.h"
#include "../voxcone/console.h"
#include "../voxcone/json.h"
#include "../voxcone/program.h"
#include "ranks.h"

static cli_command command;
static vxc_part part;
static int64_t slices;

const char program_name[] = "voxcone-mpi";
const cli_command *const commands[] = {&command, NULL};

static vxc_status survey(cli_job *job, vxc_scan *scan, const char *output, size_t *size) {
    TRY(vxc_scan_check_output(scan, output, job->report));
    TRY(vxc_scan_survey(scan, &job->run, job->report));
    return vxc_scan_export_survey(scan, NULL, size, job->report);
}

static vxc_status share_survey(cli_job *job, vxc_scan *scan, void *bytes, size_t size) {
    vxc_status status = bytes ? VXC_OK : job_no_memory(job);
    if (status == VXC_OK && part.index == 0)
        status = vxc_scan_export_survey(scan, bytes, &size, job->report);
    TRY(ranks_agree(job, status));
    ranks_broadcast(bytes, size);
    return part.index == 0 ? VXC_OK : vxc_scan_import_survey(scan, bytes, size, job->report);
}

/* The scan becomes a part only afterwards, so the survey has the whole machine, and the check
 * heeds an earlier run's record only with `resume`. */
static vxc_status check_together(cli_job *job, vxc_scan *scan, const char *output) {
    size_t size = 0;
    TRY(ranks_agree(job, VXC_OK));
    TRY(ranks_agree(job, part.index == 0 ? survey(job, scan, output, &size) : VXC_OK));
    ranks_broadcast(&size, sizeof size);
    void *bytes = malloc(size);
    vxc_status status = share_survey(job, scan, bytes, size);
    free(bytes);
    TRY(status);
    int64_t shape[3];
    vxc_scan_volume_shape(scan, shape);
    slices = shape[0];
    return vxc_scan_take_part(scan, &part, job->report);
}

static void add_up(cli_job *job, const char *name) {
    job_set_total(job, name, ranks_sum((int64_t)job_number(job, name)));
}

/* Earlier work is dropped only once every rank has its plan. */
static vxc_status claim_together(cli_job *job, vxc_plan *plan, const char *output) {
    bool discards = part.index == 0 && !job_number(job, "resume");
    TRY(ranks_agree(job, VXC_OK));
    TRY(ranks_agree(job, discards ? vxc_output_discard(output, job->report) : VXC_OK));
    TRY(ranks_agree(job, vxc_plan_claim(plan, output, job->report)));
    add_up(job, "resumed-slices");
    return VXC_OK;
}

static int show_or_stop(void *user, const char *stage, int64_t done, int64_t total) {
    const cli_job *job = user;
    return job->run.progress(job->run.user, stage, done, total) || ranks_are_stopping();
}

static vxc_status write_together(cli_job *job, vxc_plan *plan, const char *output) {
    const vxc_run run = {sizeof run, show_or_stop, job};
    vxc_status status = vxc_plan_write(plan, output, &run, job->report);
    ranks_end_work(status != VXC_OK);
    add_up(job, "bad-pixels");
    add_up(job, "clipped-voxels");
    if (ranks_most(job_number(job, "resumed-iterations") > 0))
        add_up(job, "resumed-iterations");

    /* Each rank saw the record as it left, so the last saw the most. */
    bool counted = vxc_report_find(job->report, "missing-slices") != NULL;
    int64_t seen = counted ? slices - (int64_t)job_number(job, "missing-slices")
                           : (int64_t)job_number(job, "finished-slices");
    int64_t finished = ranks_most(seen);
    bool appeared = ranks_most(counted && seen == slices);
    job_set_total(job, "missing-slices", slices - finished);
    if (!appeared) {
        job_set_total(job, "finished-slices", finished);
        job_set_total(job, "checkpoints", ranks_most((int64_t)job_number(job, "checkpoints")));
    }
    TRY(ranks_agree(job, status));
    return appeared ? VXC_OK
                    : job_fail(job, VXC_ERROR_OUTPUT,
                               "the ranks do not all see the same %s; write it to a file system "
                               "that they share",
                               output);
}

static bool is_for_every_rank(const vxc_option *row) {
    return strcmp(row->name, "report") != 0 && strcmp(row->name, "dot") != 0;
}

static vxc_status run(cli_job *job) {
    result_number(job, "ranks", part.count);
    if (part.index != 0) {
        vxc_options_destroy(job->options);
        job->options = vxc_options_create();
        TRY(job->options ? apply_flags(job, job->options, is_for_every_rank) : job_no_memory(job));
    }
    return reconstruct_command.run(job);
}

static void define_command(void) {
    static const char *const refuses[] = {"part",       "watch",         "expect-views",
                                          "quiet-time", "watch-preview", NULL};
    command = reconstruct_command;
    command.summary = "Turn a scan into a volume, with a share for each MPI rank";
    command.details =
        "This is voxcone reconstruct for mpirun or srun, without part and watch. Every rank must "
        "see the same INPUT and OUTPUT. The ranks on a machine share its GPUs, cores and free "
        "memory; a stated threads, memory or gpu-memory is for each rank.";
    command.examples = "  mpirun -n 4 voxcone-mpi reconstruct scan.ini -o volume.zarr\n"
                       "  mpirun -n 2 voxcone-mpi reconstruct scan.ini -o volume.zarr --resume\n";
    command.refuses = refuses;
    command.run = run;
}

int main(int argc, char **argv) {
    cli_job job = program_begin();
    job.steps = (cli_steps){check_together, claim_together, write_together, ranks_add_up};
    part = ranks_join(&argc, &argv);
    if (part.index != 0)
        console_mute();
    define_command();
    vxc_status status = ranks_agree(&job, parse_arguments(&job, argc, argv));
    if (status == VXC_OK)
        status = ranks_agree(&job, program_run(&job));
    int code = program_end(&job, status);
    ranks_leave();
    return part.index == 0 ? code : 0; /* a launcher gives the job the status that is not 0 */
}
