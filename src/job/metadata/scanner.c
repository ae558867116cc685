/* Finding a scanner's file, and laying it under the other options. */

#include <string.h>

#include "formats/listing.h"
#include "job/metadata/metadata.h"

static const vxc_option_id from_metadata[] = {OPT_CENTER, OPT_CENTER_ROW, OPT_TILT};

static bool is_scanner_file(const char *path) {
    return vxc_recognise(path, VXC_USE_SCANNER);
}

/* Leaves `path` alone if the folder has none. Of several for one scan, the shortest name wins. */
static vxc_status find_in_folder(char path[VXC_PATH_SIZE], const char *folder, vxc_report *report) {
    vxc_inputs files = {0};
    vxc_status status = vxc_list_files(&files, folder, is_scanner_file, report);
    for (size_t i = 0; status == VXC_OK && i < files.count; i++) {
        const char *file = files.paths[i];
        const vxc_file_format *format = vxc_format_of(file, VXC_USE_SCANNER);
        if (i && !(format == vxc_format_of(path, VXC_USE_SCANNER) && format->same_scan &&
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

vxc_status vxc_scanner_parts_below(vxc_inputs *parts, const char *folder, vxc_report *report) {
    char pattern[VXC_PATH_SIZE];
    vxc_inputs files = {0};
    VXC_TRY(vxc_path_join(pattern, folder, "*/*", report));
    vxc_status status = vxc_list_files(&files, pattern, is_scanner_file, report);
    const vxc_file_format *format =
        files.count ? vxc_format_of(files.paths[0], VXC_USE_SCANNER) : NULL;
    if (status == VXC_OK && format && format->list_parts)
        status = format->list_parts(parts, files.paths[0], report);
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
        center->numbers[0] =
            vxc_number(options, axis ? OPT_ROWS : OPT_COLUMNS) - 1 - center->numbers[0];
    if (options->at[OPT_TILT].level)
        options->at[OPT_TILT].numbers[0] *= -1;
    if (axis && options->at[OPT_AXIS_LEAN].level)
        options->at[OPT_AXIS_LEAN].numbers[0] *= -1;
}

/* The file describes the stored image, and options describe it after `rotate` and `flip`. */
static vxc_status orient(const vxc_reading *reading, vxc_options *options,
                         const vxc_options *above) {
    int turns = vxc_integer(above, OPT_ROTATE), flip = vxc_integer(above, OPT_FLIP);
    if (turns % 2 && vxc_stated(options, OPT_AXIS_LEAN) && !vxc_stated(above, OPT_AXIS_LEAN) &&
        !vxc_stated(above, OPT_VECTORS))
        return vxc_refuse(reading->report,
                          "%s gives an axis-lean of %g for the top of the stored image, which "
                          "`rotate %d` turns to the side; give `axis-lean`",
                          reading->path, vxc_number(options, OPT_AXIS_LEAN), 90 * turns);
    if (turns % 2) {
        /* A clockwise quarter turn is a transposition, which is a reflection too, and then a
         * mirror. */
        double *pitch = options->at[OPT_PIXEL_SIZE].numbers, column_pitch = pitch[0];
        pitch[0] = pitch[1];
        pitch[1] = column_pitch;
        double *shifts = options->at[OPT_SHIFTS].list; /* whose signs are yet to be found */
        for (size_t i = 0; i < options->at[OPT_SHIFTS].list_count; i += 2)
            memcpy(shifts + i, (double[]){shifts[i + 1], shifts[i]}, 2 * sizeof *shifts);
        swap(&options->at[OPT_COLUMNS], &options->at[OPT_ROWS]);
        swap(&options->at[OPT_CENTER], &options->at[OPT_CENTER_ROW]);
        if (options->at[OPT_TILT].level)
            options->at[OPT_TILT].numbers[0] *= -1;
        mirror(options, 0);
    }
    if (turns >= 2) {
        mirror(options, 0);
        mirror(options, 1);
    }
    if (flip != VXC_FLIP_NONE)
        mirror(options, flip == VXC_FLIP_ROWS);
    return VXC_OK;
}

/* Reads into the fresh `options`, and lays `above` over them. */
static vxc_status read_under(vxc_reading *reading, const vxc_file_format *format,
                             vxc_options *options, vxc_options *above) {
    vxc_field file = vxc_field_of(reading->path, "the file");
    vxc_reading_set_text(reading, "metadata", file, reading->path);
    vxc_reading_set_text(reading, "projections", file, reading->folder);
    format->describe(reading);
    VXC_TRY(reading->status);
    vxc_setting *row = &options->at[OPT_CENTER_ROW];
    row->or_mirrored = reading->either_edge && row->level && !above->at[OPT_CENTER_ROW].is_metadata;
    vxc_take_mounting(above, reading, VXC_LEVEL_SCANNER);
    VXC_TRY(orient(reading, options, above));
    vxc_format(options->at[OPT_METADATA].origin, sizeof options->at->origin, "%s", format->name);

    for (int i = 0; i < VXC_COUNT(from_metadata); i++)
        if (above->at[from_metadata[i]].is_metadata ||
            (above->at[from_metadata[i]].is_auto && from_metadata[i] != OPT_CENTER_ROW))
            vxc_options_clear(above, from_metadata[i]);
    /* What the file says of the images holds wherever they are. */
    static const vxc_option_id ids[] = {OPT_VIEWS, OPT_COLUMNS, OPT_ROWS};
    const vxc_setting extents[] = {options->at[ids[0]], options->at[ids[1]], options->at[ids[2]]};
    VXC_TRY(vxc_options_overlay(options, above, reading->report));
    for (int i = 0; i < VXC_COUNT(extents); i++)
        if (!vxc_stated(options, ids[i]))
            options->at[ids[i]] = extents[i];
    return VXC_OK;
}

vxc_status vxc_scanner_read(vxc_scanner *scanner, vxc_options *options, const char *input,
                            bool *described, vxc_inputs *inputs, vxc_report *report) {
    const char *named = options->at[OPT_METADATA].path;
    bool folder = vxc_is_folder(input), is_input = !folder && vxc_format_of(input, VXC_USE_SCANNER);
    if (named && vxc_is_folder(named))
        VXC_TRY(find_in_folder(scanner->path, named, report));
    else if (named || is_input)
        vxc_format(scanner->path, sizeof scanner->path, "%s", named ? named : input);
    else if (folder && !*described)
        VXC_TRY(find_in_folder(scanner->path, input, report));
    if (!named && !*scanner->path)
        return vxc_scanner_absent(options, report);
    scanner->format = vxc_format_of(scanner->path, VXC_USE_SCANNER);
    if (!scanner->format)
        return vxc_refuse(
            report, "metadata %s is not a scanner file; name a %s file, or a folder that holds one",
            named, vxc_format_endings((char[256]){0}, VXC_USE_SCANNER, " or "));
    VXC_TRY(vxc_inputs_add(inputs, scanner->path, report));
    if (!*described && (is_input || !named) && options->at[OPT_PROJECTIONS].level == VXC_LEVEL_SCAN)
        vxc_options_clear(options, OPT_PROJECTIONS); /* INPUT stood for the file, not for images */
    *described = true;

    vxc_options *own = vxc_options_create();
    if (!own)
        return vxc_no_memory(report);
    vxc_facts facts;
    vxc_reading *reading =
        vxc_facts_begin(&facts, scanner->path, own, VXC_LEVEL_SCANNER, inputs, report);
    reading->needs_images =
        !vxc_stated(options, OPT_PROJECTIONS) && !vxc_integer(options, OPT_WATCH);
    facts.above = options;
    reading->as_stored = vxc_own_orientation(options, reading->mounting) != OPT_COUNT;
    scanner->trusted[0] = options->at[OPT_CENTER].is_metadata;
    scanner->trusted[1] = options->at[OPT_TILT].is_metadata;
    vxc_status status = read_under(reading, scanner->format, own, options);
    scanner->overcounts = reading->overcounts;
    scanner->stacking = reading->stacking;
    for (vxc_option_id id = 0; status == VXC_OK && id < OPT_COUNT; id++)
        swap(&options->at[id], &own->at[id]);
    vxc_options_destroy(own);
    return status;
}
