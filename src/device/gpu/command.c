#include "device/gpu/command.h"

#include <stdlib.h>
#include <string.h>

enum { COMMANDS, STARTS, BEFORE, ANCESTORS };

void vxc_commands_free(vxc_commands *list) {
    free(list->at);
    free(list->starts);
    free(list->before);
    free(list->ancestors);
    *list = (vxc_commands){0};
}

/* Returns the array, with room for `bytes` unless the list has failed. */
static void *grown(vxc_commands *list, int which, void *array, size_t bytes) {
    if (bytes <= list->sizes[which])
        return array;
    void *larger = realloc(array, 2 * bytes);
    list->failed |= !larger;
    list->sizes[which] = larger ? 2 * bytes : list->sizes[which];
    return larger ? larger : array;
}

vxc_command *vxc_commands_add(vxc_commands *list, vxc_command_kind kind, int lane,
                              const char *label) {
    list->at = grown(list, COMMANDS, list->at, ((size_t)list->count + 1) * sizeof *list->at);
    vxc_command *command = list->failed ? &list->spare : &list->at[list->count++];
    memset(command, 0, sizeof *command);
    command->kind = kind;
    command->lane = lane;
    command->label = label;
    return command;
}

void vxc_commands_move(vxc_commands *list, vxc_command_kind kind, int lane, const char *label,
                       void *to, const void *from, size_t bytes) {
    vxc_command *command = vxc_commands_add(list, kind, lane, label);
    command->reads[0] = (vxc_extent){from, from ? bytes : 0};
    command->writes[0] = (vxc_extent){to, bytes};
}

void vxc_command_aim(vxc_command *command, void *function, const int64_t threads[3],
                     const int block[3], const void *arguments, size_t bytes) {
    command->kernel.function = function;
    for (int axis = 0; axis < 3; axis++) {
        command->kernel.block[axis] = (unsigned)block[axis];
        command->kernel.grid[axis] =
            (unsigned)VXC_MAX(VXC_DIVIDE_UP(threads[axis], block[axis]), 1);
    }
    memcpy(command->kernel.arguments, arguments, bytes);
}

vxc_command *vxc_commands_launch(vxc_commands *list, int lane, const char *label, void *function,
                                 const int64_t threads[3], const int block[3],
                                 const void *arguments, size_t bytes) {
    vxc_command *command = vxc_commands_add(list, VXC_KERNEL, lane, label);
    vxc_command_aim(command, function, threads, block, arguments, bytes);
    return command;
}

static bool overlap(const vxc_extent a[VXC_EXTENTS], const vxc_extent b[VXC_EXTENTS]) {
    for (int i = 0; i < VXC_EXTENTS; i++)
        for (int j = 0; a[i].bytes && j < VXC_EXTENTS; j++) {
            uintptr_t x = (uintptr_t)a[i].start, y = (uintptr_t)b[j].start;
            if (b[j].bytes && x < y + b[j].bytes && y < x + a[i].bytes)
                return true;
        }
    return false;
}

static bool conflict(const vxc_command *a, const vxc_command *b) {
    return overlap(a->writes, b->reads) || overlap(a->writes, b->writes) ||
           overlap(b->writes, a->reads);
}

void vxc_commands_link(vxc_commands *list) {
    size_t count = (size_t)list->count, words = count / 64 + 1;
    list->starts = grown(list, STARTS, list->starts, (count + 1) * sizeof(int));
    list->before = grown(list, BEFORE, list->before, sizeof(int));
    list->ancestors = grown(list, ANCESTORS, list->ancestors, (count + 1) * words * 8);
    if (list->failed)
        return;
    memset(list->ancestors, 0, count * words * 8);
    int edges = list->starts[0] = 0;
    for (size_t i = 0; i < count; list->starts[++i] = edges) {
        uint64_t *known = list->ancestors + i * words;
        for (size_t j = i; j-- > 0;) {
            if (known[j / 64] >> j % 64 & 1 || !conflict(&list->at[j], &list->at[i]))
                continue;
            list->before = grown(list, BEFORE, list->before, ((size_t)edges + 1) * sizeof(int));
            if (list->failed)
                return;
            list->before[edges++] = (int)j;
            known[j / 64] |= (uint64_t)1 << j % 64;
            for (size_t word = 0; word < words; word++)
                known[word] |= list->ancestors[j * words + word];
        }
    }
}

void vxc_commands_copy(vxc_commands *to, const vxc_commands *from) {
    size_t count = (size_t)from->count, edges = (size_t)from->starts[count];
    to->failed = false;
    to->at = grown(to, COMMANDS, to->at, count * sizeof *to->at);
    to->starts = grown(to, STARTS, to->starts, (count + 1) * sizeof(int));
    to->before = grown(to, BEFORE, to->before, (edges + 1) * sizeof(int));
    to->count = to->failed ? 0 : from->count;
    if (!to->count)
        return;
    memcpy(to->at, from->at, count * sizeof *to->at);
    memcpy(to->starts, from->starts, (count + 1) * sizeof(int));
    memcpy(to->before, from->before, edges * sizeof(int));
}

/* Commands start as zeros, so their padding compares equal too. */
bool vxc_command_equal(const vxc_command *a, const vxc_command *b) {
    return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

bool vxc_commands_alike(const vxc_commands *a, const vxc_commands *b) {
    if (a->count != b->count)
        return false;
    for (int i = 0; i < a->count; i++)
        if (a->at[i].kind != b->at[i].kind || a->at[i].lane != b->at[i].lane ||
            a->starts[i + 1] != b->starts[i + 1])
            return false;
    return memcmp(a->before, b->before, (size_t)a->starts[a->count] * sizeof(int)) == 0;
}
