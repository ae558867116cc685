#include "help.h"

#include <string.h>

#include "arguments.h"
#include "commands.h"

enum { WIDTH = 100, HELP_COLUMN = 32 };

static const vxc_option common_flags[] = {
    {"json", NULL, NULL, "Print one JSON object on standard output, also on failure"},
    {"help", NULL, NULL, "Print this help"},
    {"version", NULL, NULL, "Print the version"},
    {NULL},
};

/* Finishes a line that has reached column `indent`, and continues under it. */
static void print_wrapped(const char *text, int indent) {
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_option(const vxc_option *option) {
    int column =
        printf("  %s--%s", strcmp(option->name, "output") == 0 ? "-o, " : "", option->name);
    if (option->argument)
        column += printf(" %s", option->argument);
    if (column + 2 > HELP_COLUMN)
        printf("\n%*s", HELP_COLUMN, "");
    else
        printf("%*s", HELP_COLUMN - column, "");

    char text[1024];
    if (option->fallback)
        snprintf(text, sizeof text, "%s (default: %s)", option->help, option->fallback);
    print_wrapped(option->fallback ? text : option->help, HELP_COLUMN);
}

static void print_flags(const vxc_option *flags) {
    for (; flags && flags->name; flags++)
        print_option(flags);
}

static void print_command(const cli_command *command) {
    printf("Usage: %s %s %s%s[OPTIONS]\n\n%s.\n\n", program_name, command->name, command->operands,
           command->operands[0] ? " " : "", command->summary);
    print_wrapped(command->details, 0);
    printf("\nExamples:\n%s\nOptions:\n", command->examples);
    print_flags(command->flags);
    print_flags(common_flags);

    const char *group = "";
    const vxc_option *row;
    for (size_t i = 0; (row = vxc_option_at(i)); i++) {
        if (!command_takes(command, row))
            continue;
        if (strcmp(group, row->group) != 0)
            printf("\n%s:\n", row->group);
        group = row->group;
        print_option(row);
    }
}

static void print_program(void) {
    printf("Usage: %s COMMAND [OPTIONS]\n\n"
           "Reconstructs cone-beam CT scans, on a GPU or on the CPU.\n\nCommands:\n",
           program_name);
    for (const cli_command *const *command = commands; *command; command++)
        printf("  %-13s %s\n", (*command)->name, (*command)->summary);
    puts("\nOptions:");
    print_flags(common_flags);
    puts("\nStart with `voxcone demo`. `voxcone COMMAND --help` lists a command's options.\n"
         "Lengths are in mm, angles in degrees and the volume's values in 1/mm.\n"
         "Exit status: 0 done, 2 bad usage or input, 1 any other failure.");
}

static json_t *describe_option(const vxc_option *option, json_t *takers) {
    return json_pack("{s:s, s:s?, s:s?, s:s, s:s?, s:o*}", "name", option->name, "argument",
                     option->argument, "default", option->fallback, "help", option->help, "group",
                     option->group, "commands", takers);
}

static json_t *describe_table(const cli_command *only) {
    json_t *options = json_array();
    const vxc_option *row;
    for (size_t i = 0; (row = vxc_option_at(i)); i++) {
        if (only && !command_takes(only, row))
            continue;
        json_t *takers = json_array();
        for (const cli_command *const *command = commands; *command; command++)
            if (command_takes(*command, row))
                json_array_append_new(takers, json_string((*command)->name));
        json_array_append_new(options, describe_option(row, takers));
    }
    return options;
}

static json_t *describe_commands(const cli_command *only) {
    json_t *list = json_array();
    for (const cli_command *const *command = commands; *command; command++) {
        if (only && *command != only)
            continue;
        json_t *flags = json_array();
        for (const vxc_option *flag = (*command)->flags; flag && flag->name; flag++)
            json_array_append_new(flags, describe_option(flag, NULL));
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:s, s:s, s:o}", "name", (*command)->name, "operands",
                            (*command)->operands, "summary", (*command)->summary, "details",
                            (*command)->details, "examples", (*command)->examples, "flags", flags));
    }
    return list;
}

void show_help(cli_job *job) {
    if (job->json) {
        json_object_set_new(job->results, "commands", describe_commands(job->command));
        json_object_set_new(job->results, "options", describe_table(job->command));
    } else if (job->command) {
        print_command(job->command);
    } else {
        print_program();
    }
}
