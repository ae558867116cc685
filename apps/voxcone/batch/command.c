#include <errno.h>
#include <string.h>

#include "../commands.h"
#include "../console.h"
#include "batch.h"

static vxc_status write_index(const batch_list *list) {
    return batch_write_index(list) ? VXC_OK
                                   : job_fail(list->job, VXC_ERROR_OUTPUT, "cannot write %s: %s",
                                              job_flag(list->job, "report"), strerror(errno));
}

static void give_results(const batch_list *list) {
    json_t *scans = json_array();
    for (size_t i = 0; list->job->json && i < list->count; i++)
        json_array_append_new(scans, scan_entry(&list->scans[i]));
    json_object_set_new(list->job->results, "scans", scans);
    batch_print_table(list);
}

static vxc_status run_all(batch_list *list) {
    cli_job *job = list->job;
    const char *force = job_flag(job, "force");
    if (job_flag(job, "projections") && job->input_count > 1)
        return job_fail(job, VXC_ERROR_INPUT,
                        "--projections would give every scan the same views; name each scan's in "
                        "its scan.ini, or as its input");
    TRY(batch_name(list));
    TRY(batch_check_index(job, force && strcmp(force, "yes") == 0));
    TRY(write_index(list));
    TRY(batch_run(list));
    vxc_status status = write_index(list);
    give_results(list);
    TRY(status);
    if (batch_count(list, SCAN_WAITING) + batch_count(list, SCAN_STOPPED)) {
        console_line(stderr, "To go on, run this again%s",
                     force ? ", with --update for --force" : "");
        return job_fail(job, VXC_CANCELLED, "cancelled");
    }
    size_t failed = batch_count(list, SCAN_FAILED);
    return failed ? job_fail(job, VXC_ERROR_DATA, "%zu of %zu scans failed", failed, list->count)
                  : VXC_OK;
}

static vxc_status run(cli_job *job) {
    batch_list list = {job};
    vxc_status status = run_all(&list);
    batch_free(&list);
    return status;
}

const cli_command batch_command = {
    .name = "batch",
    .operands = "INPUT... -o 'DIR/{name}.tif'",
    .summary = "Reconstruct many scans with one recipe",
    .details = "Reconstructs each INPUT by itself, as reconstruct would, and ends with a table. "
               "{name} is a folder's name or a file's stem; a scan.ini or a pattern has its "
               "folder's. After a failure it goes on, and in the end exits with 1. Run again, it "
               "keeps what is finished, and resumes what is not; --force makes everything again. "
               "Here --report writes one page, with every scan's sections, values and warnings.",
    .examples =
        "  voxcone batch night/*/ -o 'volumes/{name}.tif' --report volumes/index.html\n"
        "  voxcone batch night/*.h5 -o 'volumes/{name}.zarr' --config recipe.ini --update\n",
    .takes_input = true,
    .takes_stack = true,
    .needs_output = true,
    .flags = (const vxc_option[]){{"output", "OUTPUT", NULL,
                                   "Each volume, as for reconstruct, with {name} for its scan's "
                                   "name. Missing folders are made"},
                                  {"update", NULL, NULL,
                                   "Make again the volumes that a batch has made with other "
                                   "options or input files"},
                                  {NULL}},
    .uses = VXC_FOR_RECONSTRUCT,
    .refuses = (const char *const[]){"dot", "part", "watch", "expect-views", "quiet-time",
                                     "watch-preview", NULL},
    .run = run,
};
