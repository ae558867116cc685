/* From the inputs and the pattern of the output to each scan's files. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "batch.h"

#define PLACEHOLDER "{name}"

/* Takes the slashes off the end of a path, and returns its last part. */
static char *last_part(char *path) {
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A link keeps its own name. Only `.` and `..` are looked up. */
static char *folder_name(char folder[PATH_MAX]) {
    const char *part = last_part(folder);
    char real[PATH_MAX];
    if ((!*part || strcmp(part, ".") == 0 || strcmp(part, "..") == 0) &&
        realpath(*folder ? folder : ".", real))
        part = last_part(real);
    return strdup(part);
}

static char *name_of(const char *input) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", input);
    struct stat info;
    bool exists = stat(path, &info) == 0;
    char *wildcard = exists ? NULL : strpbrk(path, "*?[");
    if (wildcard) {
        while (wildcard > path && wildcard[-1] != '/')
            wildcard--;
        *wildcard = '\0';
        return folder_name(path);
    }
    if (exists ? S_ISDIR(info.st_mode) : *path && path[strlen(path) - 1] == '/')
        return folder_name(path);
    char *file = last_part(path), *dot = strrchr(file, '.');
    if (strcasecmp(file, "scan.ini") == 0) {
        *file = '\0';
        return folder_name(path);
    }
    return strndup(file, dot && dot > file ? (size_t)(dot - file) : strlen(file));
}

static char *fill_in(const char *pattern, const char *name) {
    char *text = NULL;
    FILE *stream = open_memstream(&text, &(size_t){0});
    if (!stream)
        return NULL;
    for (const char *mark; (mark = strstr(pattern, PLACEHOLDER));
         pattern = mark + strlen(PLACEHOLDER))
        fprintf(stream, "%.*s%s", (int)(mark - pattern), pattern, name);
    fputs(pattern, stream);
    fclose(stream);
    return text;
}

static char *hidden_beside(const char *output, const char *ending) {
    char path[PATH_MAX], *hidden;
    snprintf(path, sizeof path, "%s", output);
    const char *name = last_part(path);
    return asprintf(&hidden, "%.*s.%s.batch.%s", (int)(name - path), path, name, ending) < 0
               ? NULL
               : hidden;
}

/* The absolute path, with links followed as far as it exists, and a slash at its end. */
static char *place_of(const char *path) {
    char start[PATH_MAX], real[PATH_MAX] = "", *place;
    snprintf(start, sizeof start, "%s", path);
    size_t length = strlen(start);
    while (!realpath(length ? start : ".", real) && length) {
        length = (size_t)(last_part(start) - start);
        start[length] = '\0';
    }
    const char *rest = path + length;
    size_t rest_length = strlen(rest);
    while (rest_length && rest[rest_length - 1] == '/')
        rest_length--;
    return asprintf(&place, "%s/%.*s%s", real[1] ? real : "", (int)rest_length, rest,
                    rest_length ? "/" : "") < 0
               ? NULL
               : place;
}

static bool holds(const char *outer, const char *inner) {
    return strncmp(outer, inner, strlen(outer)) == 0;
}

/* `places` has each scan's input, and then its output. */
static vxc_status keep_apart(const batch_list *list, char *const (*places)[2]) {
    const batch_scan *scans = list->scans;
    bool named = strstr(job_flag(list->job, "output"), PLACEHOLDER);
    for (size_t i = 0; i < list->count; i++)
        for (size_t k = 0; k < list->count; k++) {
            if (k > i && strcmp(places[i][1], places[k][1]) == 0)
                return job_fail(list->job, VXC_ERROR_INPUT,
                                "%s and %s would both be written to %s; %s", scans[i].input,
                                scans[k].input, scans[i].output,
                                named ? "rename one, or give it a batch with another output"
                                      : "put " PLACEHOLDER " into the output, as in "
                                        "-o 'volumes/" PLACEHOLDER ".tif'");
            if (holds(places[i][1], places[k][0]))
                return job_fail(list->job, VXC_ERROR_INPUT,
                                "the output %s is, or holds, the input %s; leave that input out, "
                                "or choose another output",
                                scans[i].output, scans[k].input);
        }
    return VXC_OK;
}

static vxc_status name_scan(batch_scan *scan, cli_job *job) {
    const char *pattern = job_flag(job, "output");
    if (strlen(scan->input) >= PATH_MAX)
        return job_fail(job, VXC_ERROR_INPUT, "the path %.200s... is too long", scan->input);
    if (!(scan->name = name_of(scan->input)) || !(scan->output = fill_in(pattern, scan->name)))
        return job_no_memory(job);
    if (!*scan->input || !*scan->name)
        return job_fail(job, VXC_ERROR_INPUT,
                        "the input '%s' has no name for its output; name a folder or a file",
                        scan->input);
    if (strlen(scan->output) >= PATH_MAX)
        return job_fail(job, VXC_ERROR_INPUT, "the path %.200s... is too long", scan->output);
    scan->receipt = hidden_beside(scan->output, "json");
    scan->picture = hidden_beside(scan->output, "png");
    return scan->receipt && scan->picture ? VXC_OK : job_no_memory(job);
}

static vxc_status check_places(const batch_list *list) {
    char *(*places)[2] = calloc(list->count, sizeof *places);
    bool whole = places;
    for (size_t i = 0; whole && i < list->count; i++) {
        places[i][0] = place_of(list->scans[i].input);
        places[i][1] = place_of(list->scans[i].output);
        whole = places[i][0] && places[i][1];
    }
    vxc_status status =
        whole ? keep_apart(list, (char *const(*)[2])places) : job_no_memory(list->job);
    for (size_t i = 0; places && i < list->count; i++) {
        free(places[i][0]);
        free(places[i][1]);
    }
    free(places);
    return status;
}

vxc_status batch_name(batch_list *list) {
    cli_job *job = list->job;
    if (!(list->scans = calloc(job->input_count, sizeof *list->scans)))
        return job_no_memory(job);
    list->count = job->input_count;
    for (size_t i = 0; i < list->count; i++) {
        list->scans[i].input = job->inputs[i].path;
        TRY(name_scan(&list->scans[i], job));
    }
    return check_places(list);
}

void batch_free(batch_list *list) {
    for (batch_scan *scan = list->scans; scan && scan < list->scans + list->count; scan++) {
        free(scan->name);
        free(scan->output);
        free(scan->receipt);
        free(scan->picture);
        free(scan->report);
    }
    free(list->scans);
}
