/* The page about a batch. It has no script and loads nothing, and all text goes through `put`. */
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "batch.h"
#include "files.h"

/* A page that starts so is an earlier run's, and may be replaced. */
#define MARK "<!DOCTYPE html>\n<!-- Written by voxcone batch -->\n"

static const char head[] = MARK
    "<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<title>Voxcone batch</title>\n<style>\n"
    ":root { color-scheme: light dark; --page: #f3f4f6; --card: #fff; --ink: #1b2028;\n"
    "  --faint: #667080; --line: #dfe3e8; --accent: #1769c2; --alert: #a15c00; --bad: #c22 }\n"
    "@media (prefers-color-scheme: dark) { :root { --page: #12151a; --card: #1c2027;\n"
    "  --ink: #e6e9ee; --faint: #97a1b0; --line: #313742; --accent: #6cb0f7; --alert: #f0b354;\n"
    "  --bad: #f77 } }\n"
    "body { max-width: 1320px; margin: 0 auto; padding: 28px 20px; background: var(--page);\n"
    "  color: var(--ink); font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }\n"
    "h1 { margin: 0; font-size: 24px } h2 { margin: 0; font-size: 17px } p { margin: 6px 0 }\n"
    "section { margin-top: 16px; padding: 16px 18px; border: 1px solid var(--line);\n"
    "  border-radius: 8px; background: var(--card) }\n"
    "table { width: 100%; border-collapse: collapse } a { color: var(--accent) }\n"
    "th, td { padding: 4px 16px 4px 0; text-align: left; vertical-align: top }\n"
    "td { border-top: 1px solid var(--line) } th, td.short { white-space: nowrap }\n"
    "dl { display: flex; flex-wrap: wrap; gap: 8px 32px } dd { margin: 0 }\n"
    "th, dt, .note { color: var(--faint); font-size: 13px; font-weight: normal }\n"
    "td:first-child { min-width: 12em } .measured dd { color: var(--accent) }\n"
    "code { color: var(--alert) } .failed, .stopped { color: var(--bad) }\n"
    ".warning { padding-left: 10px; border-left: 3px solid var(--alert) }\n"
    "img { display: block; max-width: 100%; max-height: 460px; border-radius: 4px }\n"
    "</style>\n";

/* Prints markup, in which each $ stands for the next of the texts. */
static void put(FILE *file, const char *markup, const char *const *texts) {
    for (; *markup; markup++) {
        if (*markup != '$') {
            fputc(*markup, file);
            continue;
        }
        for (const char *text = *texts++; text && *text; text++) {
            unsigned char byte = (unsigned char)*text;
            if (byte < 0x20 || byte == 0x7F)
                fprintf(file, "\\x%02x", byte);
            else if (strchr("<>&\"'", byte))
                fprintf(file, "&#%d;", byte);
            else
                fputc(byte, file);
        }
    }
}

#define PUT(file, markup, ...) put(file, markup, (const char *[]){__VA_ARGS__})

static const char *text_in(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

static void put_picture(FILE *file, const char *path) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    FILE *picture = fopen(path, "rbe");
    if (!picture)
        return;
    fputs("<img alt=\"The three middle sections\" src=\"data:image/png;base64,", file);
    for (size_t count = 3; count == 3;) {
        unsigned char bytes[3] = {0};
        count = fread(bytes, 1, 3, picture);
        unsigned group = (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
        for (size_t i = 0; count && i < 4; i++)
            putc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', file);
    }
    fputs("\">\n", file);
    fclose(picture);
}

static void put_row(FILE *file, const batch_scan *scan, const json_t *entry, size_t index) {
    const json_t *warnings = json_object_get(entry, "warnings");
    const char *outcome = outcome_names[scan->outcome];
    fprintf(file, "<tr><td><a href=\"#scan-%zu\">", index + 1);
    PUT(file, "<bdi>$</bdi></a><td class=\"short $\">$", text_in(entry, "name"), outcome, outcome);
    static const char *const columns[] = {"shape", "center", "tilt", "seconds"};
    for (size_t i = 0; i < COUNT(columns); i++) {
        const short_text value = entry_text(scan_is_done(scan) ? entry : NULL, columns[i]);
        PUT(file, "<td class=\"short\">$", value.text);
    }
    PUT(file, "<td>$ ", scan->outcome == SCAN_FAILED ? text_in(entry, "error") : "");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        PUT(file, "<code>$</code> ", text_in(json_array_get(warnings, i), "code"));
    fputc('\n', file);
}

/* A few facts, and then whatever was measured, unless it is a long list. */
static void put_values(FILE *file, const json_t *entry) {
    static const char *const facts[] = {"views",  "columns",     "rows",  "voxel-size",
                                        "method", "output-type", "device"};
    json_t *others = json_copy(json_object_get(entry, "origins")), *origin;
    fputs("<dl>", file);
    for (size_t i = 0; i < COUNT(facts); i++) {
        const short_text value = entry_text(entry, facts[i]);
        if (*value.text)
            PUT(file, "<div><dt>$<dd>$</div>", facts[i], value.text);
        json_object_del(others, facts[i]);
    }
    fputs("</dl>\n<dl class=\"measured\">", file);
    const char *name;
    json_object_foreach(others, name, origin) {
        const char *source = json_string_value(origin);
        const short_text value = entry_text(entry, name);
        if (source && strcmp(source, "measured") == 0 &&
            json_array_size(json_object_get(entry, name)) <= 3)
            PUT(file, "<div><dt>$<dd>$</div>", name, value.text);
    }
    fputs("</dl>\n", file);
    json_decref(others);
}

static void put_section(FILE *file, const batch_scan *scan, const json_t *entry, size_t index) {
    const json_t *warnings = json_object_get(entry, "warnings");
    fprintf(file, "<section id=\"scan-%zu\">", index + 1);
    PUT(file, "<h2>$</h2>\n<p class=\"note\"><bdi>$</bdi> &rarr; <bdi>$</bdi>, $\n",
        text_in(entry, "name"), text_in(entry, "input"), text_in(entry, "output"),
        outcome_names[scan->outcome]);
    if (scan->outcome == SCAN_FAILED)
        PUT(file, "<p class=\"failed\">$\n", text_in(entry, "error"));
    for (size_t i = 0; i < json_array_size(warnings); i++)
        PUT(file, "<p class=\"warning\"><code>$</code> $\n",
            text_in(json_array_get(warnings, i), "code"),
            text_in(json_array_get(warnings, i), "message"));
    if (scan_is_done(scan))
        put_values(file, entry);
    if (scan_is_done(scan) && scan->drawn) {
        put_picture(file, scan->picture);
        if (json_number_value(json_object_get(entry, "resumed-slices")) > 0)
            fputs("<p class=\"note\">Hatched slices are in the volume too; an earlier run made "
                  "them.\n",
                  file);
    }
    fputs("</section>\n", file);
}

static void put_scans(FILE *file, const batch_list *list,
                      void (*put_one)(FILE *, const batch_scan *, const json_t *, size_t)) {
    for (size_t i = 0; i < list->count; i++) {
        json_t *entry = scan_entry(&list->scans[i]);
        put_one(file, &list->scans[i], entry, i);
        json_decref(entry);
    }
}

static bool print_index(FILE *file, const void *context) {
    const batch_list *list = context;
    const short_text tally = batch_tally(list);
    fputs(head, file);
    PUT(file,
        "<p class=\"note\">Voxcone $ batch</p>\n<h1>$</h1>\n<section><table>\n"
        "<tr><th>Scan<th>Outcome<th>Voxels<th>Center<th>Tilt<th>Time<th>Notes\n",
        vxc_version(), tally.text);
    put_scans(file, list, put_row);
    fputs("</table></section>\n", file);
    put_scans(file, list, put_section);
    return fputs("</html>\n", file) != EOF;
}

static bool is_an_index(const char *path) {
    char start[sizeof MARK] = "";
    FILE *file = fopen(path, "rbe");
    bool marked = file && fread(start, sizeof start - 1, 1, file) && strcmp(start, MARK) == 0;
    if (file)
        fclose(file);
    return marked;
}

vxc_status batch_check_index(cli_job *job, bool force) {
    const char *path = job_flag(job, "report");
    if (!path)
        return VXC_OK;
    const char *ending = strrchr(path, '.');
    if (!ending || (strcasecmp(ending, ".html") != 0 && strcasecmp(ending, ".htm") != 0))
        return job_fail(job, VXC_ERROR_INPUT, "report `%s` is a web page; end its name with .html",
                        path);
    if (strstr(path, "{name}"))
        return job_fail(job, VXC_ERROR_INPUT,
                        "report `%s` is one page about all the scans; take {name} out of it", path);
    struct stat info;
    if (stat(path, &info) != 0)
        return VXC_OK;
    if (!S_ISREG(info.st_mode))
        return job_fail(job, VXC_ERROR_INPUT,
                        "%s exists and is not an ordinary file; choose another report", path);
    if (!force && !is_an_index(path))
        return job_fail(job, VXC_ERROR_INPUT,
                        "%s exists already, and no batch wrote it; remove it, or choose another "
                        "report",
                        path);
    return VXC_OK;
}

bool batch_write_index(const batch_list *list) {
    const char *path = job_flag(list->job, "report");
    return !path || (make_folders_for(path) && replace_file(path, print_index, list));
}
