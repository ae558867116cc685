/* A calibration as bytes, for another process with the same dataset. */
#include "job/calibration.h"

#include <stdlib.h>

#include "job/resolve/motion.h"
#include "job/run/record.h"

#define FORMAT "voxcone-survey " VXC_VERSION

enum { DARK = VXC_STAGES, GAIN, TABLES }; /* after those of the stages */

/* The moves that were sought follow it, and then the tables, in their order. */
typedef struct {
    char format[48];
    uint64_t head_bytes, digest; /* of all that follows this member */
    uint64_t dataset;
    uint64_t floats[TABLES];
    int32_t counts[OPT_COUNT]; /* of each option's numbers; 0 if it has none to give */
    double numbers[OPT_COUNT][VXC_OPTION_NUMBERS];
    float uniform_gain, least_count;
    bool has_axis;
    vxc_axis axis;
    vxc_bench bench;
} head;

/* Of the head alone, whose numbers steer the code; the tables hold only pixel values. */
static uint64_t digest_head(const head *self) {
    return vxc_hash(0, &self->dataset, sizeof *self - offsetof(head, dataset));
}

/* What was measured decides the stages, and the sizes of their tables. */
static size_t table_floats(const vxc_dataset *dataset, const vxc_settings *measured, int table) {
    const vxc_corrections *corrections = &measured->corrections;
    const vxc_acquisition *scan = &dataset->scan;
    if (table < VXC_STAGES)
        return table < corrections->count ? corrections->stages[table].needs.table_floats : 0;
    return scan->counts && (scan->flats || scan->darks)
               ? (size_t)scan->views->rows * (size_t)scan->views->columns
               : 0;
}

static float **table_of(vxc_calibration *calibration, int table) {
    return table == DARK   ? &calibration->flat_field.dark
           : table == GAIN ? &calibration->flat_field.gain
                           : &calibration->settings.corrections.stages[table].table;
}

static int motion_tables(const vxc_dataset *dataset) {
    return vxc_tables_sought(dataset->settings.options);
}

static size_t motion_count(const vxc_dataset *dataset, int table) {
    return (size_t)dataset->scan.stored_views * (size_t)vxc_motion_tables[table].width;
}

static size_t total_bytes(const vxc_dataset *dataset, const head *self) {
    size_t bytes = sizeof(head);
    for (int table = 0; table < motion_tables(dataset); table++)
        bytes += motion_count(dataset, table) * sizeof(double);
    for (int table = 0; table < TABLES; table++)
        bytes += self->floats[table] * sizeof(float);
    return bytes;
}

static void describe(head *self, const vxc_job *job) {
    const vxc_values *values = &job->settings->values;
    memset(self, 0, sizeof *self);
    memcpy(self->format, FORMAT, sizeof FORMAT);
    self->head_bytes = sizeof *self;
    self->dataset = vxc_identity_digest(job->dataset);
    for (int table = 0; table < TABLES; table++)
        self->floats[table] = table_floats(job->dataset, job->settings, table);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_setting *setting = &job->options->at[id];
        const vxc_option_row *row = vxc_row(id);
        if (!(row->flags & VXC_TAKES_AUTO) || row->flags & VXC_CHANGES_NO_VOXEL ||
            setting->level == VXC_LEVEL_NONE || setting->is_auto)
            continue;
        self->counts[id] = row->count;
        memcpy(self->numbers[id], setting->numbers, sizeof setting->numbers);
    }
    if (values->has_range) {
        self->counts[OPT_OUTPUT_RANGE] = 2;
        memcpy(self->numbers[OPT_OUTPUT_RANGE], values->range, sizeof values->range);
    }
    self->uniform_gain = job->calibration->flat_field.uniform_gain;
    self->least_count = job->calibration->flat_field.least_count;
    self->has_axis = job->calibration->has_axis;
    self->axis = job->calibration->axis;
    self->bench = job->calibration->bench;
    self->digest = digest_head(self);
}

vxc_status vxc_calibration_export(const vxc_job *job, void *bytes, size_t *size,
                                  vxc_report *report) {
    size_t room = *size;
    head self;
    describe(&self, job);
    *size = total_bytes(job->dataset, &self);
    if (!bytes)
        return VXC_OK;
    if (room < *size)
        return vxc_refuse(report, "the survey takes %zu bytes, but there is room for only %zu",
                          *size, room);
    char *cursor = mempcpy(bytes, &self, sizeof self);
    for (int table = 0; table < motion_tables(job->dataset); table++)
        cursor = mempcpy(cursor, job->options->at[vxc_motion_tables[table].id].list,
                         motion_count(job->dataset, table) * sizeof(double));
    for (int table = 0; table < TABLES; table++)
        if (self.floats[table])
            cursor = mempcpy(cursor, *table_of((vxc_calibration *)job->calibration, table),
                             self.floats[table] * sizeof(float));
    return VXC_OK;
}

static vxc_status refuse_other_scan(vxc_report *report) {
    return vxc_refuse(report, "the survey is of a scan with other images or options; give all "
                              "processes the same");
}

static vxc_status read_head(head *self, const vxc_dataset *dataset, const void *bytes, size_t size,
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
    if (self->dataset != vxc_identity_digest(dataset))
        return refuse_other_scan(report);
    if (size != total_bytes(dataset, self))
        return vxc_refuse(report, "the survey has %zu bytes, and should have %zu", size,
                          total_bytes(dataset, self));
    return VXC_OK;
}

vxc_status vxc_calibration_import(vxc_calibration *made, const vxc_dataset *dataset,
                                  const void *bytes, size_t size, vxc_report *report) {
    head self;
    VXC_TRY(read_head(&self, dataset, bytes, size, report));
    *made = (vxc_calibration){.flat_field = {.counts = dataset->scan.counts,
                                             .uniform_gain = self.uniform_gain,
                                             .least_count = self.least_count},
                              .owns_flat_field = true,
                              .has_axis = self.has_axis,
                              .axis = self.axis,
                              .bench = self.bench};
    VXC_TRY(vxc_settings_begin(&made->settings, &dataset->settings, report));
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (self.counts[id])
            VXC_TRY(vxc_option_adopt(made->settings.options, id, self.numbers[id], self.counts[id],
                                     report));
    const char *cursor = (const char *)bytes + sizeof self;
    for (int table = 0; table < motion_tables(dataset); table++) {
        size_t count = motion_count(dataset, table);
        VXC_TRY(vxc_table_adopt(made->settings.options, vxc_motion_tables[table].id, cursor, count,
                                report));
        cursor += count * sizeof(double);
    }
    VXC_TRY(vxc_motion_read(made->settings.options, dataset->scan.stored_views, NULL, report));
    VXC_TRY(vxc_settings_resolve(&made->settings, &dataset->scan, report));
    if (vxc_awaits_geometry(&dataset->settings))
        VXC_TRY(vxc_settings_check(&made->settings, report));
    for (int table = 0; table < TABLES; table++) {
        size_t length = self.floats[table] * sizeof(float);
        if (self.floats[table] != table_floats(dataset, &made->settings, table))
            return refuse_other_scan(report);
        if (!length)
            continue;
        float *floats = *table_of(made, table) = malloc(length);
        if (!floats)
            return vxc_no_memory(report);
        memcpy(floats, cursor, length);
        cursor += length;
    }
    return VXC_OK;
}
