/* Finding a scanner's file, and laying it under the other options. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/listing.h"
#include "io/scanner_format.h"

#define ROW(name) &(name),
static const vxc_scanner_format *const formats[] = {VXC_SCANNER_FORMATS(ROW)};

static const vxc_option_id from_metadata[] = {OPT_CENTER, OPT_CENTER_ROW, OPT_TILT};

static bool has_mark(const char *path, const char *mark) {
    char start[16384];
    vxc_file file;
    if (vxc_file_open(&file, path, NULL) != VXC_OK)
        return false;
    size_t bytes = VXC_MIN(file.bytes, sizeof start - 1);
    start[vxc_file_read(&file, start, bytes, 0, NULL) == VXC_OK ? bytes : 0] = '\0';
    close(file.descriptor);
    return strcasestr(start, mark);
}

/* A file that was named need not have a mark: its reader then says what is wrong with it. */
static const vxc_scanner_format *format_of(const char *path, bool named) {
    const vxc_scanner_format *by_ending = NULL;
    for (int i = 0; i < VXC_COUNT(formats); i++) {
        if (!vxc_ends_with(path, formats[i]->ending))
            continue;
        if (!formats[i]->mark || has_mark(path, formats[i]->mark))
            return formats[i];
        by_ending = formats[i];
    }
    return named ? by_ending : NULL;
}

static bool is_scanner_file(const char *path) {
    return format_of(path, false) != NULL;
}

/* Leaves `path` alone if the folder has none. Of several for one scan, the shortest name wins. */
static vxc_status find_in_folder(char path[VXC_PATH_SIZE], const char *folder, vxc_report *report) {
    vxc_inputs files = {0};
    vxc_status status = vxc_list_files(&files, folder, is_scanner_file, report);
    for (size_t i = 0; status == VXC_OK && i < files.count; i++) {
        const char *file = files.paths[i];
        const vxc_scanner_format *format = format_of(file, true);
        if (i && !(format == format_of(path, true) && format->same_scan &&
                   format->same_scan(path, file)))
            status = vxc_refuse(report,
                                "%s holds several scanner files, such as %s and %s; name the one",
                                folder, vxc_base_name(path), vxc_base_name(file));
        if (!i || strlen(file) < strlen(path))
            vxc_format(path, VXC_PATH_SIZE, "%s", file);
    }
    vxc_inputs_free(&files);
    return status;
}

vxc_status vxc_scanner_absent(const vxc_options *options, vxc_report *report) {
    if (vxc_stated(options, OPT_METADATA))
        return vxc_refuse(report, "`metadata` is for views in files; give the geometry as options");
    for (int i = 0; i < VXC_COUNT(from_metadata); i++)
        if (options->at[from_metadata[i]].is_metadata)
            return vxc_refuse(report,
                              "%s is `metadata`, but there is no scanner file; name one with "
                              "`metadata`, or give a number",
                              vxc_name(from_metadata[i]));
    return VXC_OK;
}

static void swap(vxc_setting *a, vxc_setting *b) {
    vxc_setting kept = *a;
    *a = *b;
    *b = kept;
}

/* Reverses the columns (axis 0) or the rows (axis 1) of the image that the options describe. */
static void mirror(vxc_options *options, int axis) {
    vxc_setting *center = &options->at[axis ? OPT_CENTER_ROW : OPT_CENTER];
    if (center->level)
        center->numbers[0] = vxc_number(options, OPT_COLUMNS + axis) - 1 - center->numbers[0];
    if (options->at[OPT_TILT].level)
        options->at[OPT_TILT].numbers[0] *= -1;
    if (axis && options->at[OPT_AXIS_LEAN].level)
        options->at[OPT_AXIS_LEAN].numbers[0] *= -1;
}

/* A clockwise quarter turn is a transposition, which is a reflection too, and then a mirror. */
static void turn(vxc_options *options) {
    double *pitch = options->at[OPT_PIXEL_SIZE].numbers, column_pitch = pitch[0];
    pitch[0] = pitch[1];
    pitch[1] = column_pitch;
    swap(&options->at[OPT_COLUMNS], &options->at[OPT_ROWS]);
    swap(&options->at[OPT_CENTER], &options->at[OPT_CENTER_ROW]);
    if (options->at[OPT_TILT].level)
        options->at[OPT_TILT].numbers[0] *= -1;
    mirror(options, 0);
}

/* The file describes the stored image, and options describe it after `rotate` and `flip`. */
static vxc_status orient(const vxc_reading *reading, const vxc_options *above) {
    vxc_options *options = reading->options;
    int turns = vxc_integer(above, OPT_ROTATE), flip = vxc_integer(above, OPT_FLIP);
    if (turns % 2 && vxc_stated(options, OPT_AXIS_LEAN) && !vxc_stated(above, OPT_AXIS_LEAN) &&
        !vxc_stated(above, OPT_VECTORS))
        return vxc_refuse(reading->report,
                          "%s gives an axis-lean of %g for the top of the stored image, which "
                          "`rotate %d` turns to the side; give `axis-lean`",
                          reading->path, vxc_number(options, OPT_AXIS_LEAN), 90 * turns);
    if (turns % 2)
        turn(options);
    if (turns >= 2) {
        mirror(options, 0);
        mirror(options, 1);
    }
    if (flip != VXC_FLIP_NONE)
        mirror(options, flip == VXC_FLIP_ROWS);
    return VXC_OK;
}

/* Reads into the fresh `reading->options`, and lays `above` over them. */
static vxc_status read_under(vxc_reading *reading, const vxc_scanner_format *format,
                             vxc_options *above) {
    vxc_options *options = reading->options;
    vxc_field file = {reading->path, "the file", reading->path};
    vxc_reading_set_text(reading, OPT_METADATA, file, reading->path);
    vxc_reading_set_text(reading, OPT_PROJECTIONS, file, reading->folder);
    format->read(reading);
    VXC_TRY(reading->status);
    VXC_TRY(orient(reading, above));
    vxc_format(options->at[OPT_METADATA].origin, sizeof options->at->origin, "%s", format->name);

    for (int i = 0; i < VXC_COUNT(from_metadata); i++)
        if (above->at[from_metadata[i]].is_metadata || above->at[from_metadata[i]].is_auto)
            vxc_options_clear(above, from_metadata[i]);
    /* What the file says of the images holds wherever they are. */
    const vxc_setting extents[] = {options->at[OPT_VIEWS], options->at[OPT_COLUMNS],
                                   options->at[OPT_ROWS]};
    VXC_TRY(vxc_options_overlay(options, above, reading->report));
    for (int i = 0; i < VXC_COUNT(extents); i++)
        if (!vxc_stated(options, OPT_VIEWS + i))
            options->at[OPT_VIEWS + i] = extents[i];
    return VXC_OK;
}

vxc_status vxc_scanner_read(vxc_scanner *scanner, vxc_options *options, const char *input,
                            bool *described, vxc_inputs *inputs, vxc_report *report) {
    const char *named = options->at[OPT_METADATA].path;
    bool folder = vxc_is_folder(input), is_input = !folder && format_of(input, true);
    if (named && vxc_is_folder(named))
        VXC_TRY(find_in_folder(scanner->path, named, report));
    else if (named || is_input)
        vxc_format(scanner->path, sizeof scanner->path, "%s", named ? named : input);
    else if (folder && !*described)
        VXC_TRY(find_in_folder(scanner->path, input, report));
    if (!named && !*scanner->path)
        return vxc_scanner_absent(options, report);
    scanner->format = format_of(scanner->path, true);
    if (!scanner->format)
        return vxc_refuse(report,
                          "metadata %s is not a scanner file; name a .xtekct, .log, .pca or .xml "
                          "file, or a folder that holds one",
                          named);
    VXC_TRY(vxc_inputs_add(inputs, scanner->path, report));
    if (!*described && (is_input || !named) && options->at[OPT_PROJECTIONS].level == VXC_LEVEL_SCAN)
        vxc_options_clear(options, OPT_PROJECTIONS); /* INPUT stood for the file, not for images */
    *described = true;

    vxc_reading reading = {scanner->path, .options = vxc_options_create(),
                           .needs_images = !vxc_stated(options, OPT_PROJECTIONS) &&
                                           !vxc_integer(options, OPT_WATCH),
                           .inputs = inputs, .report = report};
    if (!reading.options)
        return vxc_no_memory(report);
    vxc_folder_of(reading.folder, scanner->path);
    scanner->trusted[0] = options->at[OPT_CENTER].is_metadata;
    scanner->trusted[1] = options->at[OPT_TILT].is_metadata;
    vxc_status status = read_under(&reading, scanner->format, options);
    for (vxc_option_id id = 0; status == VXC_OK && id < OPT_COUNT; id++)
        swap(&options->at[id], &reading.options->at[id]);
    vxc_options_destroy(reading.options);
    return status;
}
