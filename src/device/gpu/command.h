/* A list of commands for a GPU. Each states the memory that it reads and writes, and their order
 * follows from that alone. */
#pragma once

#include "core/report.h"

typedef enum {
    VXC_UPLOAD,
    VXC_DOWNLOAD,
    VXC_COPY, /* within the device */
    VXC_CLEAR,
    VXC_KERNEL,
    VXC_TRANSFORM,
    VXC_CALLBACK
} vxc_command_kind;

/* Of host or device memory, which share one address space. */
typedef struct vxc_extent {
    const void *start;
    size_t bytes;
} vxc_extent;

enum { VXC_EXTENTS = 4, VXC_ARGUMENT_BYTES = 288, VXC_MAX_LANES = 16 };

typedef struct vxc_command {
    vxc_command_kind kind;
    int lane; /* from 0 to VXC_MAX_LANES. On streams, a lane's commands run in order */
    const char *label;

    /* A copy goes from reads[0] to writes[0], and a clear zeroes writes[0]. A transform goes from
     * reads[0] to writes[0], and works in writes[1]. */
    vxc_extent reads[VXC_EXTENTS], writes[VXC_EXTENTS];
    union {
        struct {
            void *function;
            unsigned grid[3], block[3];
            size_t shared_bytes;
            _Alignas(16) char arguments[VXC_ARGUMENT_BYTES];
        } kernel;
        struct {
            void *plan;
            int type; /* which the driver gave with the plan */
            int inverse;
        } transform;
        struct {
            void (*function)(void *data);
            void *data;
        } callback;
    };
} vxc_command;

/* Starts as zeros. The arrays only grow, so refilling a list allocates nothing. */
typedef struct vxc_commands {
    vxc_command *at;
    int count;
    bool failed; /* to grow */

    /* Command i waits for before[starts[i]] up to before[starts[i + 1] - 1]. */
    int *starts, *before;
    uint64_t *ancestors;
    size_t sizes[4]; /* of the four arrays, in bytes */
    vxc_command spare;
} vxc_commands;

void vxc_commands_free(vxc_commands *list);

/* Returns a zeroed command to fill in, even if the list has failed. */
vxc_command *vxc_commands_add(vxc_commands *list, vxc_command_kind kind, int lane,
                              const char *label);

/* Adds a copy, or with `from` NULL a clear. */
void vxc_commands_move(vxc_commands *list, vxc_command_kind kind, int lane, const char *label,
                       void *to, const void *from, size_t bytes);

/* Gives a kernel's command a grid that covers `threads`, and has at least one block. */
void vxc_command_aim(vxc_command *command, void *function, const int64_t threads[3],
                     const int block[3], const void *arguments, size_t bytes);

/* Adds such a command. */
vxc_command *vxc_commands_launch(vxc_commands *list, int lane, const char *label, void *function,
                                 const int64_t threads[3], const int block[3],
                                 const void *arguments, size_t bytes);

/* Finds what each command must wait for, leaving out whatever follows from the rest. */
void vxc_commands_link(vxc_commands *list);

/* Copies a linked list. */
void vxc_commands_copy(vxc_commands *to, const vxc_commands *from);

bool vxc_command_equal(const vxc_command *a, const vxc_command *b);

/* Whether two linked lists differ at most in their commands' parameters. */
bool vxc_commands_alike(const vxc_commands *a, const vxc_commands *b);
