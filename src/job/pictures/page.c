/* This gathers the data; page/page.js lays them out. */

#include <stdlib.h>
#include <string.h>

#include "core/files.h"
#include "formats/volumes/record.h"
#include "job/pictures/pictures.h"
#include "job/resolve/motion.h"
#include "job/stack/members.h"
#include "os/system.h"
#include "present/html.h"
#include "present/views.h"

enum { SECTION_SIDE = 1024, PICTURE_SIDE = 384, VIEW_SIDE = 768, SINOGRAM_VIEWS = 360, BINS = 160 };
enum { PROJECTION = 3, SINOGRAM, BEFORE, AFTER, PLANES }; /* after the three sections */
enum { UNKNOWN = 65535 };                                 /* the 16-bit code for NaN */

extern const unsigned char vxc_page_template[];

static vxc_output output_of(const vxc_page *page) {
    const vxc_options *options = page->job->options;
    return (vxc_output){options->at[OPT_REPORT].path,
                        page->replaces || vxc_integer(options, OPT_FORCE),
                        &page->job->dataset->inputs};
}

/* Only a volume that is a folder can have a page's name. Neither need exist yet. */
static bool is_the_volume(const char *path, const char *volume) {
    char name[VXC_PATH_SIZE], folder[VXC_PATH_SIZE];
    vxc_format(name, sizeof name, "%s", volume);
    for (size_t end = strlen(name); end > 1 && name[end - 1] == '/'; end--)
        name[end - 1] = '\0';
    vxc_os_info parent = vxc_os_stat(vxc_folder_of(folder, name));
    return strcmp(vxc_base_name(name), vxc_base_name(path)) == 0 &&
           vxc_os_same(parent, vxc_os_stat(vxc_folder_of(folder, path)));
}

vxc_status vxc_page_check(const vxc_page *page, vxc_report *report) {
    const vxc_output output = output_of(page);
    if (!output.path)
        return VXC_OK;
    if (page->volume && is_the_volume(output.path, page->volume))
        return vxc_refuse(report, "report `%s` is the volume too; choose another name",
                          output.path);
    if (!vxc_ends_with(output.path, ".html") && !vxc_ends_with(output.path, ".htm"))
        return vxc_refuse(report, "report `%s` is a web page; end its name with .html",
                          output.path);
    return vxc_bytes_write(&output, NULL, 0, report);
}

vxc_status vxc_page_begin(vxc_page *page, vxc_report *report) {
    if (!output_of(page).path && !page->job->sharing->picture)
        return VXC_OK;
    VXC_TRY(vxc_page_check(page, report));
    int corner[3];
    vxc_volume_corner(page->job->settings, corner);
    return vxc_tap_create(&page->tap, page->job->grid, corner,
                          output_of(page).path ? SECTION_SIDE : PICTURE_SIDE, report);
}

/* Takes over both. Like all below, it gives NULL if memory is exhausted. */
static json_t *append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *from_numbers(const double *numbers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = append(array, isfinite(numbers[i]) ? json_real(numbers[i]) : json_null());
    return array;
}

/* Spreads the values over 16 bits, low byte first, and gives their range. */
static json_t *from_values(const vxc_plane *plane, double range[2]) {
    size_t count = vxc_plane_count(plane);
    uint8_t(*codes)[2] = malloc(count * sizeof *codes);
    range[0] = range[1] = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(plane->values[i])) {
            range[0] = fmin(range[0], plane->values[i]);
            range[1] = fmax(range[1], plane->values[i]);
        }
    double gain = range[1] > range[0] ? (UNKNOWN - 1) / (range[1] - range[0]) : 0;
    for (size_t i = 0; codes && i < count; i++) {
        float value = plane->values[i];
        long code = isfinite(value) ? lround((value - range[0]) * gain) : UNKNOWN;
        codes[i][0] = (uint8_t)code;
        codes[i][1] = (uint8_t)(code >> 8);
    }
    json_t *text = codes ? vxc_json_base64(codes, count * sizeof *codes) : NULL;
    free(codes);
    return text;
}

/* Planes that share a window. */
static json_t *from_planes(const vxc_plane *planes, int count) {
    double window[2], range[2];
    if (vxc_planes_window(window, planes, count, NULL) != VXC_OK)
        return NULL;
    json_t *array = json_array();
    for (const vxc_plane *plane = planes; plane < planes + count; plane++) {
        json_t *codes = from_values(plane, range);
        array = append(array, json_pack("{s:s, s:s?, s:[ii], s:o, s:o, s:o, s:o, s:o}", "label",
                                        plane->label, "axes", plane->axes, "size", plane->size[0],
                                        plane->size[1], "pitch", from_numbers(plane->pitch, 2),
                                        "first", from_numbers(plane->first, 2), "step",
                                        from_numbers(plane->step, 2), "range",
                                        from_numbers(range, 2), "codes", codes));
    }
    return json_pack("{s:o, s:o}", "window", from_numbers(window, 2), "planes", array);
}

static json_t *from_histogram(vxc_tap *tap) {
    double shares[BINS], range[2];
    vxc_tap_histogram(tap, shares, BINS, range);
    return json_pack("{s:o, s:o}", "range", from_numbers(range, 2), "shares",
                     from_numbers(shares, BINS));
}

/* The caller's report may be a fresh one, or none, so the scan and the plan are asked first. */
static json_t *from_resolved(const vxc_page *page, const vxc_report *report) {
    vxc_report *all = vxc_report_create();
    if (!all)
        return NULL;
    vxc_options_publish(page->job->options, VXC_FOR_RECONSTRUCT, all);
    vxc_report_add_values(all, page->record);
    vxc_report_add_values(all, report);
    const vxc_value *value;
    json_t *array = vxc_check_whole(all, NULL) == VXC_OK ? json_array() : NULL;
    for (size_t i = 0; (value = vxc_report_value(all, i)); i++) {
        vxc_option_id id;
        bool is_option = vxc_option_lookup(&id, value->name, "", NULL) == VXC_OK;
        array =
            append(array, json_pack("{s:o, s:o, s:o, s:o, s:s?}", "name",
                                    vxc_json_text(value->name), "text", vxc_json_text(value->text),
                                    "origin", vxc_json_text(value->origin), "numbers",
                                    from_numbers(value->numbers, value->count), "group",
                                    is_option ? vxc_row(id)->about.group : NULL));
    }
    vxc_report_destroy(all);
    return array;
}

static json_t *from_warnings(const vxc_report *report) {
    json_t *array = json_array();
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(report, i)); i++)
        array = append(array, json_pack("{s:s, s:o}", "code", warning->code, "message",
                                        vxc_json_text(warning->message)));
    return array;
}

static json_t *from_times(const vxc_report *report) {
    json_t *array = json_array();
    const vxc_timing *timing;
    for (size_t i = 0; (timing = vxc_report_timing(report, i)); i++)
        array = append(array,
                       json_pack("{s:s, s:f}", "stage", timing->stage, "seconds", timing->seconds));
    return array;
}

static json_t *from_command(const vxc_page *page) {
    vxc_buffer line = {0};
    vxc_print_repeat(&line, page->job, page->volume);
    json_t *string = line.failed ? NULL : vxc_json_text(line.data);
    free(line.data);
    return string;
}

/* The job, or the first scan of a stack. */
static vxc_job first_scan(const vxc_job *job, vxc_sharing *sharing) {
    return job->dataset->scans ? vxc_member_job(sharing, job, 0) : *job;
}

/* The tables that there are, by their keys, and the slices that show what they do. */
static json_t *from_motion(const vxc_job *job, const vxc_plane *planes) {
    if (!planes[AFTER].values)
        return json_null();
    const vxc_options *options = first_scan(job, &(vxc_sharing){0}).options;
    json_t *motion = json_pack("{s:o}", "slices", from_planes(&planes[BEFORE], 2));
    for (int i = 0; i < VXC_MOTION_TABLES; i++) {
        const vxc_setting *setting = &options->at[vxc_motion_tables[i].id];
        if (json_object_set_new(motion, vxc_motion_tables[i].key,
                                from_numbers(setting->list, (int)setting->list_count)) != 0) {
            json_decref(motion);
            return NULL;
        }
    }
    return motion;
}

static json_t *from_run(const vxc_page *page, const vxc_plane *planes, const vxc_report *report) {
    const vxc_job *job = page->job;
    const int *size = job->grid->size;
    char folder[VXC_PATH_SIZE];
    const vxc_line map = job->settings->values.map;
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:s, s:o, s:[iii], s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "version", VXC_VERSION, "input", vxc_json_text(job->dataset->request->input), "output",
        vxc_json_text(page->volume ? page->volume : ""), "folder",
        vxc_json_text(vxc_os_working_folder(folder) ? folder : ""), "command", from_command(page),
        "unit", vxc_picture_unit(job->grid), "map",
        from_numbers((double[]){map.slope, map.intercept}, 2), "size", size[VXC_X], size[VXC_Y],
        size[VXC_Z], "seen", (json_int_t)vxc_tap_seen(page->tap), "values",
        from_resolved(page, report), "warnings", from_warnings(report), "times", from_times(report),
        "histogram", from_histogram(page->tap), "sections", from_planes(planes, 3), "projection",
        from_planes(&planes[PROJECTION], 1), "sinogram", from_planes(&planes[SINOGRAM], 1),
        "motion", from_motion(job, planes));
}

static vxc_status write_page(const vxc_page *page, vxc_plane planes[PLANES],
                             const vxc_source *views, const vxc_threads *threads,
                             vxc_report *report) {
    const vxc_job *job = page->job;
    double start = vxc_now();
    vxc_range rows = job->settings->design.stored_rows;
    VXC_TRY(vxc_picture_projection(&planes[PROJECTION], views, &job->calibration->flat_field,
                                   VIEW_SIDE, report));
    memcpy(planes[PROJECTION].pitch, job->settings->problem.geometry.detector.pitch,
           2 * sizeof(double));
    VXC_TRY(vxc_picture_sinogram(&planes[SINOGRAM], views, &job->calibration->flat_field,
                                 rows.first + rows.count / 2, VIEW_SIDE, SINOGRAM_VIEWS,
                                 threads->readers, report));
    vxc_sharing sharing;
    const vxc_job first = first_scan(job, &sharing);
    if (first.settings->moved.views)
        VXC_TRY(vxc_picture_motion(&planes[BEFORE], &first, views, threads, report));
    json_t *run = from_run(page, planes, report);
    if (!run)
        return vxc_no_memory(report);
    const vxc_output output = output_of(page);
    vxc_status status = vxc_html_write(&output, (const char *)vxc_page_template, run, report);
    json_decref(run);
    vxc_report_time(report, "report", vxc_now() - start);
    return status;
}

static vxc_status write_picture(const vxc_job *job, const vxc_plane sections[3],
                                vxc_report *report) {
    const vxc_output output = {job->sharing->picture, true, &job->dataset->inputs};
    const vxc_sheet sheet = {sections, 3, vxc_picture_unit(job->grid), job->settings->values.map};
    return vxc_sheet_write(&output, &sheet, report);
}

vxc_status vxc_page_end(vxc_page *page, vxc_status status, const vxc_source *views,
                        const vxc_threads *threads, vxc_report *report) {
    vxc_plane planes[PLANES] = {0};
    if (status == VXC_OK && page->tap)
        status = vxc_tap_sections(page->tap, planes, report);
    if (status == VXC_OK && page->job->sharing->picture)
        status = write_picture(page->job, planes, report);
    if (status == VXC_OK && output_of(page).path)
        status = write_page(page, planes, views, threads, report);
    vxc_planes_free(planes, PLANES);
    vxc_tap_destroy(page->tap);
    return status;
}
