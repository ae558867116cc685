#include <inttypes.h>

#include "commands.h"
#include "console.h"

static vxc_status run(cli_job *job) {
    const char *folder = job_flag(job, "output");
    vxc_simulation *simulation = NULL;
    TRY(vxc_simulation_create(&simulation, job->options, job->report));
    job_show_warnings(job);
    int64_t views[3], volume[3];
    vxc_simulation_shapes(simulation, views, volume);
    vxc_status status = vxc_simulation_write(simulation, folder, &job->run, job->report);
    vxc_simulation_destroy(simulation);
    TRY(status);

    result_text(job, "output", folder);
    job_show_warnings(job);
    console_line(stderr,
                 "Wrote %" PRId64 " views of %" PRId64 " x %" PRId64
                 ", truth.tif and scan.ini into %s",
                 views[0], views[2], views[1], folder);
    job_show_times(job);
    return VXC_OK;
}

const cli_command simulate_command = {
    .name = "simulate",
    .operands = "-o DIR",
    .summary = "Write a scan of a phantom, and the true volume",
    .details = "The views are exact projections of ellipsoids, stored as 12-bit counts in "
               "view_0000.tif onward. truth.tif holds the phantom, and scan.ini all that "
               "reconstruct needs. Every option has a default here, the distances included.",
    .examples = "  voxcone simulate -o scan\n"
                "  voxcone simulate -o scan --columns 512 --views 720 --tilt -0.8 --noise 0.01\n",
    .needs_output = true,
    .flags = (const vxc_option[]){{"output", "DIR", NULL, "The folder to write"}, {NULL}},
    .uses = VXC_FOR_SIMULATE,
    .run = run,
};
