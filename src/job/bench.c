#include "job/bench.h"

#include <stdlib.h>

#include "calibrate/axis.h"
#include "core/text.h"
#include "job/resolve/motion.h"
#include "job/steadied.h"

/* To the digit after the error's first, so that typing the value in gives the same volume. */
static double round_for(double value, double error) {
    double scale = pow(10, VXC_CLAMP(1 - floor(log10(error)), 0, 12));
    return round(value * scale) / scale + 0;
}

/* The pencils find a centre only from nearby, so opposite rays give the start. */
static vxc_status fit_from_axis(vxc_bench_number *numbers, const vxc_steadied *scan) {
    vxc_bench_number *center = &numbers[VXC_BENCH_CENTER];
    vxc_axis axis = {0};
    if (center->wanted)
        VXC_TRY(vxc_find_axis(&axis, scan->design, true, &scan->reader));
    if (axis.found)
        center->start = axis.guess.center;
    return vxc_fit_bench(numbers, &scan->design->job.geometry, &scan->reader);
}

/* Moves that are known are undone first. */
static vxc_status fit(vxc_bench_number *numbers, const vxc_job *job, const vxc_reader *reader) {
    bool known = vxc_has_motion(job->options) && !vxc_has_scanner_shifts(job->options);
    vxc_move *moves = vxc_moves_of(job->options, &job->dataset->scan);
    if (!moves)
        return vxc_no_memory(reader->report);
    vxc_steadied scan;
    vxc_status status = vxc_steadied_open(&scan, job->settings, known ? moves : NULL, reader);
    if (status == VXC_OK)
        status = fit_from_axis(numbers, &scan);
    vxc_steadied_close(&scan);
    free(moves);
    return status;
}

static void warn_undetermined(const vxc_bench_number *numbers, const bool *assumed,
                              vxc_report *report) {
    static const char *const reasons[] = {[VXC_TOO_WEAK] = "it changes these views too little",
                                          [VXC_ENTANGLED] = "the views show it only together with ",
                                          [VXC_NO_MOTION] = "nothing is seen to turn",
                                          [VXC_NO_PLANES] = "too few rows have air on both sides",
                                          [VXC_NO_AGREEMENT] =
                                              "the views share too little detail along the axis"};
    char text[VXC_MESSAGE_SIZE] = "";
    bool entangled = false;
    for (int i = 0; i < VXC_BENCH_OPTIONS; i++) {
        if (!assumed[i])
            continue;
        bool paired = numbers[i].verdict == VXC_ENTANGLED;
        size_t used = strlen(text);
        vxc_format(text + used, sizeof text - used, "%s keeps its start of %g, since %s%s; ",
                   vxc_name(vxc_bench_options[i]), numbers[i].start, reasons[numbers[i].verdict],
                   paired ? vxc_name(vxc_bench_options[numbers[i].partner]) : "");
        entangled |= paired;
    }
    if (*text)
        vxc_warn(
            report, "undetermined", "%s%s", text,
            entangled
                ? "state one of the pair"
                : "give a number, or a nearer start as auto:VALUE, or calibrate on a few beads");
}

/* Returns the error of the value that the option is given. A start that the views bear out stays,
 * as it does within `slack`: a level axis and a circle are quicker to reconstruct. */
static double conclude(vxc_options *options, vxc_option_id id, const vxc_bench_number *number,
                       double slack) {
    bool found = number->verdict == VXC_DETERMINED;
    double change = fabs(number->value - number->start);
    bool stays = !found || change <= fmax(number->error, slack);
    double error = stays ? fmax(number->error, change) : number->error;
    double value = stays ? number->start : round_for(number->value, error);
    vxc_options_derive(options, id, found ? "measured" : "assumed", &value);
    return fmax(round_for(error, error), 1e-12);
}

/* What moves no ray by much: a lean from 0 by a tenth of a pixel, or a feed from 0 by one pixel in
 * a turn, which is a drift rather than a helix. */
static double slack_of(int which, const vxc_bench_number *number, const vxc_trajectory *geometry) {
    const vxc_detector *detector = &geometry->detector;
    if (number->start != 0)
        return 0;
    return which == VXC_BENCH_FEED   ? vxc_at_axis(&geometry->circle, detector->pitch[VXC_ROW])
           : which == VXC_BENCH_LEAN ? 0.2 / detector->columns / VXC_DEGREE
                                     : 0;
}

/* The views must be near one reading, and far from the other. */
static vxc_edge choose_edge(vxc_options *options, const vxc_bench_number *fitted, int rows) {
    double row = vxc_number(options, OPT_CENTER_ROW), other = rows - 1 - row;
    double near = fmin(fabs(fitted->value - row), fabs(fitted->value - other));
    double far = fmax(fabs(fitted->value - row), fabs(fitted->value - other));
    bool told = fitted->wanted && fitted->verdict == VXC_DETERMINED && far > 3 * near &&
                far - near > 5 * fitted->error;
    bool turns = told && fabs(fitted->value - other) == near;
    vxc_options_put(options, OPT_CENTER_ROW, &(vxc_setting){0});
    vxc_options_derive(options, OPT_CENTER_ROW, told ? "measured" : "assumed",
                       turns ? &other : &row);
    return turns ? VXC_EDGE_BOTTOM : told ? VXC_EDGE_TOP : VXC_EDGE_UNDECIDED;
}

vxc_status vxc_measure_bench(vxc_bench *bench, vxc_options *options, const vxc_job *job,
                             bool doubts_axis, const vxc_reader *reader) {
    const vxc_trajectory *geometry = &job->settings->still;
    vxc_bench_number numbers[VXC_BENCH_NUMBERS];
    for (int i = 0; i < VXC_BENCH_NUMBERS; i++) {
        vxc_option_id id = vxc_bench_options[i];
        bool doubted = doubts_axis && i >= VXC_BENCH_OPTIONS && !vxc_stated(options, id);
        numbers[i] =
            (vxc_bench_number){options->at[id].is_auto || doubted, vxc_number(options, id)};
    }
    numbers[VXC_BENCH_SDD].start = geometry->circle.sdd;
    if (vxc_stated(options, OPT_ANGLES))
        numbers[VXC_BENCH_ARC].start = 360; /* any will do, since it is held */
    bool either_edge = options->at[OPT_CENTER_ROW].or_mirrored;
    if (either_edge && !numbers[VXC_BENCH_LEAN].wanted)
        numbers[VXC_BENCH_ROW] = (vxc_bench_number){true, (geometry->detector.rows - 1) / 2.0};
    VXC_TRY(fit(numbers, job, reader));

    if (either_edge)
        bench->edge = choose_edge(options, &numbers[VXC_BENCH_ROW], geometry->detector.rows);
    bool assumed[VXC_BENCH_NUMBERS];
    for (int i = 0; i < VXC_BENCH_NUMBERS; i++) {
        vxc_option_id id = vxc_bench_options[i];
        assumed[i] = options->at[id].is_auto && numbers[i].verdict != VXC_DETERMINED;
        if (!options->at[id].is_auto)
            continue;
        if (i < VXC_BENCH_OPTIONS)
            bench->errors[i] =
                conclude(options, id, &numbers[i], slack_of(i, &numbers[i], geometry));
        else if (numbers[i].verdict == VXC_DETERMINED &&
                 !job->dataset->scanner.starts[i - VXC_BENCH_OPTIONS])
            options->at[id].numbers[0] = round_for(numbers[i].value, numbers[i].error);
    }
    warn_undetermined(numbers, assumed, reader->report);
    return VXC_OK;
}

void vxc_publish_bench(const vxc_bench *bench, vxc_report *report) {
    static const char *const edges[] = {
        [VXC_EDGE_UNDECIDED] = "undecided", [VXC_EDGE_TOP] = "top", [VXC_EDGE_BOTTOM] = "bottom"};
    for (int i = 0; i < VXC_BENCH_OPTIONS; i++)
        if (bench->errors[i] > 0)
            vxc_report_number(
                report, vxc_format((char[32]){0}, 32, "%s-error", vxc_name(vxc_bench_options[i])),
                bench->errors[i], "measured");
    if (bench->edge != VXC_EDGE_UNASKED)
        vxc_report_text(report, "optical-axis-edge", edges[bench->edge], "measured");
}
