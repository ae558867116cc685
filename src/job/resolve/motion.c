#include "job/resolve/motion.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "formats/text/table.h"

const vxc_motion_table vxc_motion_tables[] = {
    {OPT_SHIFTS, "view-shifts", VXC_RIGHT, 2, 1, "a view's two shifts, right and down"},
    {OPT_ROLLS, "view-rolls", VXC_ROLL, 1, VXC_DEGREE, "a view's roll"},
    {OPT_ANGLE_ERRORS, "view-angle-errors", VXC_TURN, 1, VXC_DEGREE, "a view's error in angle"}};

static const vxc_motion_table *const tables_end = vxc_motion_tables + VXC_MOTION_TABLES;

#define MOST_DEGREES 45.0
#define GRAIN 1e4 /* measured numbers keep four decimals */

static vxc_status read_table(vxc_setting *setting, const vxc_motion_table *table, int views,
                             vxc_inputs *inputs, vxc_report *report) {
    size_t width = (size_t)table->width;
    if (setting->path && !setting->list) {
        vxc_table read = {0};
        VXC_TRY(vxc_inputs_add(inputs, setting->path, report));
        VXC_TRY(vxc_table_read(&read, setting->path, table->width, table->line, report));
        setting->list = read.numbers;
        setting->list_count = read.rows * width;
    }
    const char *name = setting->path ? setting->path : vxc_name(table->id);
    if (setting->list_count != (size_t)views * width)
        return vxc_refuse(report,
                          "%s has %zu numbers, but %d views need %zu; give a line for each stored "
                          "view, even one that is skipped, with %s",
                          name, setting->list_count, views, (size_t)views * width, table->line);
    double most = table->id == OPT_SHIFTS ? VXC_MAX_SIDE : MOST_DEGREES;
    for (size_t i = 0; i < setting->list_count; i++)
        if (!(fabs(setting->list[i]) <= most))
            return vxc_refuse(report, "%s, view %zu: %g is past the limit of %g; give %s, in %s",
                              name, i / width, setting->list[i], most, table->line,
                              table->id == OPT_SHIFTS ? "pixels" : "degrees");
    return VXC_OK;
}

vxc_status vxc_motion_read(vxc_options *options, int views, vxc_inputs *inputs,
                           vxc_report *report) {
    vxc_setting *shifts = &options->at[OPT_SHIFTS];
    if (vxc_has_scanner_shifts(options) && shifts->list_count >= 2 * (size_t)views) {
        shifts->list_count = 2 * (size_t)views; /* without any for a closing frame */
    } else if (vxc_has_scanner_shifts(options)) {
        vxc_warn(report, "shifts-unused",
                 "the shifts in %s are not applied, since they are for %zu views and there are %d; "
                 "`align shifts` measures them",
                 shifts->origin, shifts->list_count / 2, views);
        vxc_options_clear(options, OPT_SHIFTS);
    }
    for (const vxc_motion_table *table = vxc_motion_tables; table < tables_end; table++) {
        if (vxc_stated(options, table->id))
            VXC_TRY(read_table(&options->at[table->id], table, views, inputs, report));
    }
    return VXC_OK;
}

bool vxc_has_motion(const vxc_options *options) {
    return options->at[OPT_SHIFTS].list || options->at[OPT_ROLLS].list ||
           options->at[OPT_ANGLE_ERRORS].list;
}

bool vxc_motion_was_found(const vxc_options *options, vxc_option_id id) {
    return vxc_row(id)->flags & VXC_TAKES_LIST && strcmp(options->at[id].origin, "measured") == 0;
}

static vxc_move stored_move(const vxc_options *options, int view) {
    vxc_move move = {0};
    for (const vxc_motion_table *table = vxc_motion_tables; table < tables_end; table++) {
        const double *list = options->at[table->id].list;
        for (int i = 0; list && i < table->width; i++)
            move.by[table->first + i] = list[view * table->width + i] * table->unit;
    }
    return move;
}

vxc_move *vxc_moves_of(const vxc_options *options, const vxc_acquisition *scan) {
    vxc_move *moves = malloc((size_t)scan->trajectory.views * sizeof *moves);
    for (int view = 0; moves && view < scan->trajectory.views; view++)
        moves[view] =
            vxc_move_orient(stored_move(options, scan->numbers[view]), scan->fitted, false);
    return moves;
}

vxc_status vxc_table_adopt(vxc_options *options, vxc_option_id id, const void *numbers,
                           size_t count, vxc_report *report) {
    const vxc_setting found = {VXC_MAX(options->at[id].level, VXC_LEVEL_DEFAULT), "measured",
                               .list = calloc(count, sizeof(double)), .list_count = count};
    if (!found.list)
        return vxc_no_memory(report);
    if (numbers)
        memcpy(found.list, numbers, count * sizeof(double));
    vxc_options_put(options, id, &found);
    return VXC_OK;
}

vxc_status vxc_moves_put(vxc_options *options, const vxc_acquisition *scan, const vxc_move *moves,
                         vxc_report *report) {
    for (int k = 0; k < vxc_tables_sought(options); k++) {
        const vxc_motion_table *table = &vxc_motion_tables[k];
        const vxc_setting *setting = &options->at[table->id];
        VXC_TRY(vxc_table_adopt(options, table->id, setting->list,
                                (size_t)scan->stored_views * (size_t)table->width, report));
        for (int view = 0; view < scan->trajectory.views; view++) {
            const vxc_move move = vxc_move_orient(moves[view], scan->fitted, true);
            for (int i = 0; i < table->width; i++)
                setting->list[scan->numbers[view] * table->width + i] =
                    round(move.by[table->first + i] / table->unit * GRAIN) / GRAIN + 0;
        }
    }
    return VXC_OK;
}

const char *vxc_motion_key(char key[64], const vxc_motion_table *table, int member) {
    return member ? vxc_format(key, 64, "%s-%d", table->key, member) : table->key;
}

void vxc_motion_publish(const vxc_options *options, int member, vxc_report *report) {
    for (const vxc_motion_table *table = vxc_motion_tables; table < tables_end; table++) {
        const vxc_setting *setting = &options->at[table->id];
        if (vxc_motion_was_found(options, table->id))
            vxc_report_put(report,
                           (vxc_value){vxc_motion_key((char[64]){0}, table, member), "(an array)",
                                       "measured",
                                       table->width == 2 ? VXC_VALUE_PAIRS : VXC_VALUE_NUMBERS,
                                       (int)setting->list_count, setting->list});
    }
}

vxc_status vxc_motion_adopt(vxc_options *options, const vxc_acquisition *scan,
                            const vxc_report *record, vxc_report *report) {
    for (int k = 0; k < vxc_tables_sought(options); k++) {
        const vxc_motion_table *table = &vxc_motion_tables[k];
        const vxc_value *value = vxc_report_find(record, table->key);
        if (value && value->count == scan->stored_views * table->width)
            VXC_TRY(
                vxc_table_adopt(options, table->id, value->numbers, (size_t)value->count, report));
    }
    return vxc_is_aligned(options) ? vxc_motion_read(options, scan->stored_views, NULL, report)
                                   : VXC_OK;
}
