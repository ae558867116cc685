/* The `dot` option: what a GPU is given for this scan, as a file for Graphviz. */
#include <stdlib.h>

#include "api/scan.h"
#include "base/text.h"
#include "gpu/gpu.h"
#include "io/outputs.h"
#include "recon/fdk.h"

static vxc_status draw(vxc_engine *engine, FILE *file, vxc_report *report) {
    fputs("digraph voxcone {\n  fontname=\"sans-serif\";\n"
          "  node [style=filled, fontname=\"sans-serif\", fontsize=11];\n",
          file);
    vxc_fdk_record(engine, false);
    VXC_TRY(vxc_sketch_draw(engine, file, "round",
                            "Each round: filter it, and backproject earlier views", report));
    vxc_fdk_record(engine, true);
    VXC_TRY(vxc_sketch_draw(engine, file, "part",
                            "Then each part of the volume, and the one before", report));
    fputs("}\n", file);
    return VXC_OK;
}

vxc_status vxc_scan_draw(const vxc_scan *scan, const vxc_engine *chosen, vxc_report *report) {
    const vxc_output output = {scan->options->at[OPT_DOT].path,
                               scan->joins || vxc_integer(scan->options, OPT_FORCE), &scan->inputs};
    if (!output.path)
        return VXC_OK;
    if (!vxc_ends_with(output.path, ".dot") && !vxc_ends_with(output.path, ".gv"))
        return vxc_refuse(report, "dot `%s` is a file for Graphviz; end it with .dot or .gv",
                          output.path);
    if (!chosen)
        return vxc_bytes_write(&output, NULL, 0, report);
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = open_memstream(&text, &bytes);
    if (!file)
        return vxc_no_memory(report);
    vxc_engine *engine = NULL;
    vxc_status status = vxc_sketch_open(
        &engine, &scan->design, chosen->works_on_host ? &scan->tuning : &chosen->tuning, report);
    if (status == VXC_OK)
        status = draw(engine, file, report);
    vxc_engine_destroy(engine);
    if (fclose(file) && status == VXC_OK)
        status = vxc_no_memory(report);
    if (status == VXC_OK)
        status = vxc_bytes_write(&output, text, bytes, report);
    free(text);
    return status;
}
