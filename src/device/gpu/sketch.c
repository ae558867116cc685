/* FDK's commands in Graphviz's language. This needs no GPU. */
#include "device/gpu/fdk.h"
#include "device/gpu/gpu.h"

vxc_status vxc_sketch_draw(vxc_fdk *fdk, FILE *file, const char *name, const char *title,
                           vxc_report *report) {
    static const struct {
        const char *shape, *colour;
    } looks[] = {[VXC_UPLOAD] = {"box", "#cfe3f7"},      [VXC_DOWNLOAD] = {"box", "#cfe3f7"},
                 [VXC_COPY] = {"box", "#cfe3f7"},        [VXC_CLEAR] = {"box", "#e4e4e4"},
                 [VXC_KERNEL] = {"ellipse", "#d5efd0"},  [VXC_TRANSFORM] = {"box3d", "#fde9b8"},
                 [VXC_CALLBACK] = {"hexagon", "#f3d4e4"}};
    vxc_commands *list = &((vxc_gpu_fdk *)fdk)->list;
    vxc_commands_link(list);
    if (list->failed)
        return vxc_no_memory(report);
    fprintf(file, "  subgraph cluster_%s {\n    label=\"%s\";\n", name, title);
    for (int i = 0; i < list->count; i++) {
        const vxc_command *command = &list->at[i];
        fprintf(file, "    %s%d [label=\"%s\\nlane %d\", shape=%s, fillcolor=\"%s\"];\n", name, i,
                command->label, command->lane, looks[command->kind].shape,
                looks[command->kind].colour);
        for (int edge = list->starts[i]; edge < list->starts[i + 1]; edge++)
            fprintf(file, "    %s%d -> %s%d;\n", name, list->before[edge], name, i);
    }
    fputs("  }\n", file);
    list->count = 0;
    return VXC_OK;
}
