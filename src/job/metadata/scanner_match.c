/* Holding what a scanner file says against its images. */
#include <stdlib.h>
#include <string.h>

#include "formats/scanners/reading.h"
#include "job/metadata/metadata.h"

enum { DROP = 1 }; /* the index of that choice */

static bool from_scanner(const vxc_options *options, vxc_option_id id) {
    return options->at[id].level == VXC_LEVEL_SCANNER;
}

static void drop_closing_frame(const vxc_options *options, vxc_source *views) {
    if (views && views->views > 1 && vxc_integer(options, OPT_CLOSING_FRAME) == DROP)
        views->views--;
}

static void match_count(vxc_scanner *scanner, vxc_options *options, vxc_source *views,
                        vxc_report *report) {
    int stated = vxc_integer(options, OPT_VIEWS);
    bool expected = from_scanner(options, OPT_VIEWS), one_more = views->views == stated + 1;
    bool has_angle = vxc_integer(options, OPT_ENDPOINT) ||
                     options->at[OPT_ANGLES].level > VXC_LEVEL_SCANNER ||
                     options->at[OPT_VECTORS].level > VXC_LEVEL_SCANNER;
    if (expected && one_more && !has_angle && !vxc_stated(options, OPT_CLOSING_FRAME))
        options->at[OPT_CLOSING_FRAME] =
            (vxc_setting){.level = VXC_LEVEL_SCANNER,
                          .origin = "one image more than the scanner's views",
                          .numbers = {DROP}};
    drop_closing_frame(options, views);
    if (!expected || views->views == stated)
        return;
    if (!one_more && !(scanner->overcounts && views->views == stated - 1)) {
        vxc_format(scanner->miscount, sizeof scanner->miscount,
                   "%s states %d views, but %s has %d; look for missing or extra files, or say "
                   "`views %d` to reconstruct these",
                   scanner->path, stated, options->at[OPT_PROJECTIONS].path, views->views,
                   views->views);
        vxc_warn(report, "metadata-mismatch", "%s", scanner->miscount);
    }
    vxc_options_clear(options, OPT_VIEWS);
}

/* With a closing frame, a series that has lost its first image still has the stated count. */
static void match_first(vxc_scanner *scanner, const vxc_source *views, const char *first,
                        vxc_report *report) {
    char stem[VXC_PATH_SIZE];
    const char *name = vxc_base_name(first);
    /* The prefix may end in digits too, so only the last four are taken as the number. */
    int length = (int)strlen(vxc_stem(stem, first)), before = (int)vxc_number_start(stem);
    int start = VXC_MAX(before, length - 4), digits = length - start;
    int expected = scanner->format->first_number;
    if (!digits || strtol(stem + start, NULL, 10) == expected)
        return;
    vxc_format(scanner->miscount, sizeof scanner->miscount,
               "the images of %s should start at %.*s%0*d%s, but start at %s; look for missing or "
               "extra files, or say `views %d`, with the `start-angle` of the first, to "
               "reconstruct these",
               scanner->path, start, name, digits, expected, name + start + digits, name,
               views->views);
    vxc_warn(report, "metadata-mismatch", "%s", scanner->miscount);
}

static void match_size(const vxc_scanner *scanner, vxc_options *options, const vxc_source *views,
                       vxc_report *report) {
    bool turned = vxc_integer(options, OPT_ROTATE) % 2;
    const int found[] = {turned ? views->rows : views->columns,
                         turned ? views->columns : views->rows};
    for (int i = 0; i < VXC_COUNT(found); i++) {
        vxc_option_id id = i ? OPT_ROWS : OPT_COLUMNS, center = i ? OPT_CENTER_ROW : OPT_CENTER;
        int stated = vxc_integer(options, id);
        if (!from_scanner(options, id))
            continue;
        if (stated != found[i])
            vxc_warn(
                report, "metadata-mismatch",
                "%s gives %d %s, but the images have %d; if they were binned or cropped, check "
                "pixel-size and %s",
                scanner->path, stated, vxc_name(i != turned ? OPT_ROWS : OPT_COLUMNS), found[i],
                vxc_name(center));
        if (from_scanner(options, center))
            options->at[center].numbers[0] += (found[i] - stated) / 2.0;
        if (stated != found[i])
            vxc_options_clear(options, id);
    }
}

/* Vectors take the place of the circle that the file describes. With no images to derive its
 * values from, they stay to be shown. */
static void yield_to_vectors(vxc_options *options, bool has_images) {
    static const vxc_option_id circle[] = {
        OPT_SOD,       OPT_SDD, OPT_PIXEL_SIZE, OPT_CENTER,      OPT_CENTER_ROW, OPT_TILT,
        OPT_AXIS_LEAN, OPT_ARC, OPT_ANGLE_STEP, OPT_START_ANGLE, OPT_ANGLES,     OPT_ANGLE_UNIT};
    for (int i = 0; i < VXC_COUNT(circle); i++) {
        if (!from_scanner(options, circle[i]))
            continue;
        if (has_images)
            vxc_options_clear(options, circle[i]);
        else
            options->at[circle[i]].level = VXC_LEVEL_DEFAULT;
    }
}

vxc_status vxc_scanner_match(vxc_scanner *scanner, vxc_options *options, vxc_source *views,
                             const char *first, vxc_report *report) {
    if (!scanner->format) {
        drop_closing_frame(options, views);
        return VXC_OK;
    }
    if (views) {
        bool own_series =
            from_scanner(options, OPT_VIEWS) && from_scanner(options, OPT_PROJECTIONS);
        match_count(scanner, options, views, report);
        if (own_series && scanner->format->numbered && !*scanner->miscount)
            match_first(scanner, views, first, report);
        match_size(scanner, options, views, report);
    }
    vxc_facts facts;
    vxc_reading *reading =
        vxc_facts_begin(&facts, scanner->path, options, VXC_LEVEL_SCANNER, NULL, report);
    if (from_scanner(options, OPT_VECTORS) && scanner->format->fit)
        scanner->format->fit(reading, views, first);
    if (vxc_stated(options, OPT_VECTORS))
        yield_to_vectors(options, views != NULL);
    if (!views && from_scanner(options, OPT_VECTORS)) /* their steps are not known yet */
        options->at[OPT_VECTORS].level = VXC_LEVEL_DEFAULT;
    /* The file's centre and tilt are often stale, so unless asked for they only start a search. */
    for (int i = 0; i < 2; i++) {
        vxc_setting *setting = &options->at[i ? OPT_TILT : OPT_CENTER];
        if (setting->level != VXC_LEVEL_SCANNER || scanner->trusted[i])
            continue;
        vxc_setting start = {
            .level = VXC_LEVEL_DEFAULT, .is_auto = true, .numbers = {setting->numbers[0]}};
        vxc_format(start.origin, sizeof start.origin, "default; starts at %g, from %s",
                   start.numbers[0], setting->origin);
        *setting = start;
        scanner->starts[i] = true;
    }
    static const vxc_option_id unverified[] = {OPT_CENTER, OPT_CENTER_ROW, OPT_TILT, OPT_AXIS_LEAN};
    for (int i = 0; i < VXC_COUNT(unverified); i++) {
        vxc_option_id id = unverified[i];
        if (from_scanner(options, id))
            vxc_warn(report, "sign-unverified",
                     "%s %g is the scanner's (%s), and the sign of that value is unverified; if "
                     "edges are doubled or blurred, give %s%s",
                     vxc_name(id), vxc_number(options, id), options->at[id].origin, vxc_name(id),
                     options->at[id].or_mirrored
                         ? ". It is counted from the other edge if the views show that"
                         : "");
    }
    return reading->status;
}
