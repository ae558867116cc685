#include "job/settings.h"

#include <math.h>

#include "core/array.h"
#include "core/text.h"

vxc_type vxc_stored_type(const vxc_options *options) {
    vxc_type type = 0;
    while (!vxc_chosen(options, OPT_OUTPUT_TYPE, vxc_type_name(type)))
        type++;
    return type;
}

static void set_range(vxc_values *values, double low, double high) {
    double limits[2];
    vxc_type_limits(values->type, limits);
    values->has_range = true;
    values->range[0] = low;
    values->range[1] = high;
    values->spread = vxc_line_through(low, limits[0], high, limits[1]);
}

/* Whether both the line and the way back along it can be computed. */
static bool is_usable(vxc_line line) {
    return fabs(line.slope) > 1e-30 && fabs(line.slope) < 1e30 && fabs(line.intercept) < 1e30;
}

static vxc_status resolve_range(vxc_values *values, vxc_options *options, vxc_report *report) {
    vxc_setting *range = &options->at[OPT_OUTPUT_RANGE];
    bool stated = vxc_stated(options, OPT_OUTPUT_RANGE);
    if (values->type == VXC_FLOAT32) {
        if (stated && range->level >= options->at[OPT_OUTPUT_TYPE].level)
            return vxc_refuse(report,
                              "output-range%s is for integers, but output-type is float32; choose "
                              "uint16, int16 or uint8, or remove the range",
                              VXC_WHERE(options, OPT_OUTPUT_RANGE));
        vxc_options_clear(options, OPT_OUTPUT_RANGE);
        return VXC_OK;
    }
    /* Values in 1/mm would nearly all round to 0. */
    if (!stated && !vxc_stated(options, OPT_VALUE_MAP))
        *range = (vxc_setting){VXC_LEVEL_DEFAULT, "default", .is_auto = true};
    if (!stated || range->is_auto)
        return VXC_OK;
    set_range(values, range->numbers[0], range->numbers[1]);
    if (range->numbers[0] >= range->numbers[1] || !is_usable(values->spread))
        return vxc_refuse(
            report, "output-range %g,%g%s is empty; give LO,HI with LO below HI, or auto",
            range->numbers[0], range->numbers[1], VXC_WHERE(options, OPT_OUTPUT_RANGE));
    return VXC_OK;
}

vxc_status vxc_values_resolve(vxc_values *values, vxc_options *options, vxc_report *report) {
    *values = (vxc_values){.type = vxc_stored_type(options), .map = {1, 0}, .spread = {1, 0}};
    const double *points = options->at[OPT_VALUE_MAP].numbers;
    if (vxc_stated(options, OPT_VALUE_MAP))
        values->map = vxc_line_through(points[0], points[1], points[2], points[3]);
    if (!is_usable(values->map))
        return vxc_refuse(report,
                          "value-map %g:%g,%g:%g%s gives no usable line; give two points that "
                          "differ both in 1/mm and in their values, such as 0:-1000,0.02:0",
                          points[0], points[1], points[2], points[3],
                          VXC_WHERE(options, OPT_VALUE_MAP));
    return resolve_range(values, options, report);
}

/* The ends are rounded outward to a few digits, so that typing them gives the same volume. */
void vxc_values_cover(vxc_values *values, const double ends[2]) {
    double a = vxc_line_at(values->map, ends[0]), b = vxc_line_at(values->map, ends[1]);
    double span = fmax(fabs(b - a), 1e-9 * fabs(a)), step = pow(10, floor(log10(span)) - 2);
    char text[2][32];
    const char *low = vxc_format(text[0], 32, "%.13g", floor(fmin(a, b) / step) * step);
    const char *high = vxc_format(text[1], 32, "%.13g", (floor(fmax(a, b) / step) + 1) * step);
    vxc_scan_number(&low, &a);
    vxc_scan_number(&high, &b);
    set_range(values, a, b);
}

vxc_line vxc_values_line(const vxc_values *values) {
    return (vxc_line){values->spread.slope * values->map.slope,
                      vxc_line_at(values->spread, values->map.intercept)};
}

bool vxc_values_are_plain(const vxc_values *values) {
    return values->type == VXC_FLOAT32 && values->map.slope == 1 && values->map.intercept == 0;
}

static void publish_inverse(vxc_line line, const char *slope, const char *intercept,
                            vxc_report *report) {
    vxc_report_number(report, slope, 1 / line.slope, "derived");
    vxc_report_number(report, intercept, 0 - line.intercept / line.slope, "derived");
}

void vxc_values_publish(const vxc_values *values, const vxc_options *options, vxc_report *report) {
    if (options->at[OPT_OUTPUT_RANGE].is_auto)
        vxc_report_put(report, (vxc_value){vxc_name(OPT_OUTPUT_RANGE), NULL, "measured",
                                           VXC_VALUE_NUMBERS, 2, values->range});
    publish_inverse(values->spread, "value-slope", "value-intercept", report);
    publish_inverse(vxc_values_line(values), "mu-slope", "mu-intercept", report);
}
