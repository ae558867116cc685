/* A survey as bytes, for another process with the same scan. */
#include <stdlib.h>
#include <string.h>

#include "api/scan.h"
#include "io/files.h"
#include "survey/levels.h"

#define FORMAT "voxcone-survey " VXC_VERSION

enum { DARK = VXC_STAGES, GAIN, TABLES }; /* after those of the corrections */

/* The tables follow it, in their order. */
typedef struct {
    char format[48];
    uint64_t head_bytes, digest; /* of all that follows this member */
    uint64_t scan;
    uint64_t floats[TABLES];
    int32_t counts[OPT_COUNT]; /* of each option's numbers; 0 if it has none to give */
    double numbers[OPT_COUNT][6];
    double column_of_axis[2], hardening[VXC_MOST_TERMS];
    float uniform_gain, least_count;
    bool calibrated;
    vxc_axis axis;
} head;

/* Of the extents, and the options that were asked for. Files are compared by an output's record. */
static uint64_t digest_scan(const vxc_scan *scan) {
    const vxc_source *views = scan->views;
    const int facts[] = {
        views->views,        views->rows,         views->columns,          scan->counts,
        scan->flats != NULL, scan->darks != NULL, scan->late_flats != NULL};
    uint64_t hash = vxc_hash(0, facts, sizeof facts);
    const vxc_value *value;
    for (size_t i = 0; (value = vxc_report_value(scan->asked, i)); i++)
        hash = vxc_hash(vxc_hash(hash, value->name, strlen(value->name) + 1), value->text,
                        strlen(value->text) + 1);
    return hash;
}

/* Of the head alone, whose numbers steer the code; the tables hold only pixel values. */
static uint64_t digest_head(const head *self) {
    return vxc_hash(0, &self->scan, sizeof *self - offsetof(head, scan));
}

static size_t table_floats(const vxc_scan *scan, int table) {
    if (table < VXC_STAGES)
        return vxc_table_floats(&scan->corrections, (vxc_stage_id)table);
    return scan->counts && (scan->flats || scan->darks)
               ? (size_t)scan->views->rows * (size_t)scan->views->columns
               : 0;
}

static size_t survey_bytes(const vxc_scan *scan) {
    size_t bytes = sizeof(head);
    for (int table = 0; table < TABLES; table++)
        bytes += table_floats(scan, table) * sizeof(float);
    return bytes;
}

static void describe(head *self, const vxc_scan *scan) {
    memset(self, 0, sizeof *self);
    memcpy(self->format, FORMAT, sizeof FORMAT);
    self->head_bytes = sizeof *self;
    self->scan = digest_scan(scan);
    for (int table = 0; table < TABLES; table++)
        self->floats[table] = table_floats(scan, table);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_setting *setting = &scan->options->at[id];
        const vxc_option_row *row = &vxc_option_table[id];
        if (!(row->flags & VXC_TAKES_AUTO) || row->flags & VXC_CHANGES_NO_VOXEL ||
            setting->level == VXC_LEVEL_NONE || setting->is_auto)
            continue;
        self->counts[id] = row->count;
        memcpy(self->numbers[id], setting->numbers, sizeof setting->numbers);
    }
    if (scan->values.has_range) {
        self->counts[OPT_OUTPUT_RANGE] = 2;
        memcpy(self->numbers[OPT_OUTPUT_RANGE], scan->values.range, sizeof scan->values.range);
    }
    const vxc_findings *found = &scan->corrections.found;
    memcpy(self->column_of_axis, found->axis, sizeof found->axis);
    memcpy(self->hardening, found->hardening, sizeof found->hardening);
    self->uniform_gain = scan->levels.uniform_gain;
    self->least_count = scan->levels.least_count;
    self->calibrated = scan->calibrated;
    self->axis = scan->axis;
    self->digest = digest_head(self);
}

vxc_status vxc_scan_export_survey(const vxc_scan *scan, void *bytes, size_t *size,
                                  vxc_report *report) {
    vxc_report_begin(report);
    if (!scan->surveyed)
        return vxc_refuse(report, "the scan has no survey to export; call vxc_scan_survey first");
    size_t room = *size;
    *size = survey_bytes(scan);
    if (!bytes)
        return VXC_OK;
    if (room < *size)
        return vxc_refuse(report, "the survey takes %zu bytes, but there is room for only %zu",
                          *size, room);
    head self;
    describe(&self, scan);
    char *cursor = mempcpy(bytes, &self, sizeof self);
    for (int table = 0; table < TABLES; table++) {
        const float *floats = table == DARK   ? scan->levels.dark
                              : table == GAIN ? scan->levels.gain
                                              : scan->corrections.found.tables[table];
        if (self.floats[table])
            cursor = mempcpy(cursor, floats, self.floats[table] * sizeof *floats);
    }
    return VXC_OK;
}

static vxc_status read_head(head *self, const vxc_scan *scan, const void *bytes, size_t size,
                            vxc_report *report) {
    memset(self, 0, sizeof *self);
    if (bytes && size >= sizeof *self)
        memcpy(self, bytes, sizeof *self);
    if (memcmp(self->format, FORMAT, sizeof FORMAT) != 0 || self->head_bytes != sizeof *self ||
        self->digest != digest_head(self))
        return vxc_refuse(report,
                          "these %zu bytes are not a survey from Voxcone " VXC_VERSION
                          "; use one build for all processes",
                          size);
    bool same = self->scan == digest_scan(scan);
    for (int table = 0; table < TABLES; table++)
        same &= self->floats[table] == table_floats(scan, table);
    if (!same)
        return vxc_refuse(report, "the survey is of a scan with other images or options; give all "
                                  "processes the same");
    if (size != survey_bytes(scan))
        return vxc_refuse(report, "the survey has %zu bytes, and should have %zu", size,
                          survey_bytes(scan));
    return VXC_OK;
}

static vxc_status adopt_options(vxc_scan *scan, const head *self, vxc_report *report) {
    vxc_report *record = vxc_report_create();
    if (!record)
        return vxc_no_memory(report);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (self->counts[id])
            vxc_report_put(record, (vxc_value){vxc_name(id), "", "", VXC_VALUE_NUMBERS,
                                               self->counts[id], self->numbers[id]});
    vxc_status status = vxc_check_whole(record, report);
    if (status == VXC_OK)
        status = vxc_scan_adopt(scan, record, report);
    vxc_report_destroy(record);
    return status;
}

vxc_status vxc_scan_import_survey(vxc_scan *scan, const void *bytes, size_t size,
                                  vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_scan_require_views(scan, report));
    if (scan->surveyed)
        return vxc_refuse(report, "the scan has been surveyed already; open it again");
    head self;
    VXC_TRY(read_head(&self, scan, bytes, size, report));
    vxc_corrections_free(&scan->corrections);
    VXC_TRY(adopt_options(scan, &self, report));

    vxc_levels_free(&scan->levels);
    scan->has_levels = false;
    scan->levels = (vxc_levels){scan->counts, self.uniform_gain, self.least_count};
    vxc_findings *found = &scan->corrections.found;
    const char *cursor = (const char *)bytes + sizeof self;
    for (int table = 0; table < TABLES; table++) {
        float **floats = table == DARK   ? &scan->levels.dark
                         : table == GAIN ? &scan->levels.gain
                                         : &found->tables[table];
        size_t length = self.floats[table] * sizeof **floats;
        if (!length)
            continue;
        *floats = malloc(length);
        if (!*floats)
            return vxc_no_memory(report);
        memcpy(*floats, cursor, length);
        cursor += length;
    }
    memcpy(found->axis, self.column_of_axis, sizeof found->axis);
    memcpy(found->hardening, self.hardening, sizeof found->hardening);
    scan->calibrated = self.calibrated;
    scan->axis = self.axis;
    scan->surveyed = true;
    return VXC_OK;
}
