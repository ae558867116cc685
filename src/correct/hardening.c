/* Undoes beam hardening with a polynomial of the line integral p, whose coefficients of p, p^2, ...
 * are the parameters. For `auto` this makes the trial slices that hardening_fit.c goes by. */
#include <stdlib.h>

#include "core/quantile.h"
#include "core/text.h"
#include "correct/estimate.h"
#include "correct/hardening_fit.h"

enum { TERMS = VXC_OPTION_NUMBERS };
enum { MOST_SLICES = VXC_FIT_SLICES - 2, PROBED_VIEWS = 24 };

/* The highest line integral that three neighbours reach in a few views, and the median row of each
 * view's highest. Those rays cross the densest part. */
typedef struct {
    float integral;
    double row;
} thickest_rays;

static vxc_status find_thickest(thickest_rays *thickest, const vxc_source *views,
                                vxc_report *report) {
    size_t columns = (size_t)views->columns, count = (size_t)views->rows * columns;
    float *image = malloc(count * sizeof *image), rows[PROBED_VIEWS] = {0};
    vxc_status status = image ? VXC_OK : vxc_no_memory(report);
    for (int k = 0; status == VXC_OK && k < PROBED_VIEWS; k++) {
        status = vxc_source_read_floats(views, k * views->views / PROBED_VIEWS, image, report);
        float highest = 0;
        size_t row = 0;
        for (size_t i = 2; status == VXC_OK && i < count; i++) {
            float least = VXC_MIN(image[i], VXC_MIN(image[i - 1], image[i - 2]));
            if (least > highest) {
                highest = least;
                row = i / columns;
            }
        }
        rows[k] = (float)row;
        thickest->integral = fmaxf(thickest->integral, highest);
    }
    thickest->row = vxc_quantile(rows, PROBED_VIEWS, 0.5);
    free(image);
    return status;
}

/* Slices as wide as any field of view, spread over the detector's height, whatever was asked for.
 * One of them is level with the binned row `through`. */
static vxc_problem slices_job(const vxc_problem *asked, double through) {
    vxc_problem job = *asked;
    const vxc_trajectory *geometry = &job.geometry;
    const vxc_detector binned = vxc_detector_binned(&geometry->detector, job.bin);
    double voxel = vxc_at_axis(&geometry->circle, binned.pitch[VXC_COLUMN]);
    double rise = vxc_at_axis(&geometry->circle, binned.pitch[VXC_ROW]);
    double reach = fmax(binned.center[VXC_COLUMN], binned.columns - 1 - binned.center[VXC_COLUMN]);
    int side = (int)VXC_CLAMP(2 * reach, 1, VXC_MAX_SIDE);
    int step = VXC_DIVIDE_UP(binned.rows, MOST_SLICES), top = (int)through % step;
    int slices = VXC_DIVIDE_UP(binned.rows - top, step);
    double z =
        geometry->circle.height + (binned.center[VXC_ROW] - top - (slices - 1) * step / 2.0) * rise;
    /* A trial joins `factor` voxels along each axis. */
    int factor = VXC_DIVIDE_UP(side, VXC_TRIAL_SIDE), layers = slices * factor;
    double first = -(side - 1) / 2.0;
    job.grid = (vxc_grid){.size = {side, side, layers},
                          .voxel = {voxel, voxel, rise * step / factor},
                          .center = {0, 0, z},
                          .first = {first, first, -(layers - 1) / 2.0}};
    job.mask = true;
    job.exact = job.may_merge = false;
    job.window = VXC_HANN;
    job.cutoff = 1;
    return job;
}

/* Zeroes the voxels that are too high or too low for some views, as the mask does with those that
 * are too far out. */
static void mask_unseen(const vxc_trial_volume *volume, const vxc_trajectory *geometry) {
    const vxc_grid *grid = &volume->grid;
    const vxc_detector *detector = &geometry->detector;
    const vxc_circle *circle = &geometry->circle;
    double rise = vxc_at_axis(circle, detector->pitch[VXC_ROW]);
    float *voxel = volume->voxels;
    for (int z = 0; z < grid->size[VXC_Z]; z++)
        for (int y = 0; y < grid->size[VXC_Y]; y++)
            for (int x = 0; x < grid->size[VXC_X]; x++, voxel++) {
                double radius =
                    hypot(vxc_grid_position(grid, VXC_X, x), vxc_grid_position(grid, VXC_Y, y));
                double nearness = circle->parallel ? 1 : fmax(1 - radius / circle->sod, 1e-3);
                double row = detector->center[VXC_ROW] -
                             (vxc_grid_position(grid, VXC_Z, z) - circle->height) / rise / nearness;
                if (row < -0.01 || row > detector->rows - 0.99)
                    *voxel = 0;
            }
}

/* A stage that works on sinograms is left out: it is slow, and rings hardly move the fit. */
static vxc_status make_slices(vxc_trial_volume volumes[VXC_POWERS], const vxc_stage *stage,
                              double through, const vxc_estimating *with) {
    const vxc_problem job = slices_job(with->trial->job, through);
    vxc_corrections power =
        vxc_corrections_before(with->from.corrections, vxc_sinogram_stage(with->from.corrections));
    vxc_stage *own = &power.stages[power.count++];
    *own = *stage;
    vxc_trial slices = *with->trial;
    slices.job = &job;
    slices.from.corrections = &power;
    for (int k = 0; k < VXC_POWERS; k++) {
        for (int term = 0; term < TERMS; term++)
            own->parameters[term] = term == k;
        VXC_TRY(
            vxc_trial_reconstruct(&volumes[k], &slices, "beam-hardening", with->run, with->report));
    }
    mask_unseen(&volumes[0], &job.geometry);
    return VXC_OK;
}

static void explain(vxc_hardening_verdict verdict, vxc_report *report) {
    if (verdict == VXC_NO_EVEN_MATERIAL)
        vxc_warn(
            report, "hardening-unknown",
            "no slice shows an even material for `beam-hardening auto` to go by, so nothing is "
            "corrected; give the coefficients");
    else if (verdict != VXC_HARDENING_FITTED)
        vxc_warn(report, "hardening-declined",
                 "`beam-hardening auto` corrects nothing, because %s; give coefficients to correct "
                 "the scan anyway",
                 verdict == VXC_WORSE_BANDS
                     ? "what evens out the main material would worsen the bands from denser parts"
                     : "no cure for hardening makes the main material more even");
}

/* The terms get few digits, so that typing them gives the same volume. */
static vxc_status estimate(vxc_stage *stage, const vxc_estimating *with) {
    vxc_trial_volume volumes[VXC_POWERS] = {0};
    vxc_hardening_fit fit = {0};
    thickest_rays thickest = {0};
    vxc_status status = find_thickest(&thickest, with->views, with->report);
    if (status == VXC_OK)
        status = make_slices(volumes, stage, thickest.row, with);
    if (status == VXC_OK)
        status = vxc_fit_hardening(&fit, volumes, thickest.integral, with->report);
    for (int k = 0; k < VXC_POWERS; k++)
        free(volumes[k].voxels);
    VXC_TRY(status);
    explain(fit.verdict, with->report);
    for (int k = 0; k < TERMS; k++) {
        char digits[32];
        const char *text =
            vxc_format(digits, sizeof digits, "%.4g", k < VXC_POWERS ? fit.terms[k] : 0);
        vxc_scan_number(&text, &stage->parameters[k]);
    }
    return VXC_OK;
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    float terms[TERMS];
    for (int k = 0; k < TERMS; k++)
        terms[k] = (float)band->stage->parameters[k];
    for (size_t i = 0, count = vxc_wanted_pixels(band); i < count; i++) {
        float sum = 0;
        for (int k = TERMS - 1; k >= 0; k--)
            sum = (sum + terms[k]) * from[i];
        to[i] = sum;
    }
}

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    if (options->stated && !options->is_auto && options->numbers[0] <= 0)
        return vxc_refuse(report,
                          "beam-hardening%s starts with %g; give C1,C2,... of C1 p + C2 p^2 + ..., "
                          "with C1 above 0 and decimal points, such as 1,0.05",
                          options->where, options->numbers[0]);
    stage->needs.trials = stage->is_auto;
    if (stage->is_auto) { /* the slices of each power, and what fitting them takes */
        uint64_t side = (uint64_t)VXC_MIN(2 * stage->columns, VXC_TRIAL_SIDE) + 2;
        stage->needs.estimate_bytes =
            side * side * (MOST_SLICES + 2) * (VXC_POWERS * sizeof(float) + VXC_FIT_VOXEL_BYTES);
    }
    return VXC_OK;
}

const vxc_stage_kind vxc_hardening_stage = {
    .options = {{VXC_STAGE_OPTION("beam-hardening", "C1,C2,...|auto", "1",
                                  "Turn each line integral p into C1 p + C2 p^2 + ...; auto evens "
                                  "out the main material"),
                 VXC_NUMBERS(TERMS, -1e6, 1e6), .flags = VXC_TAKES_AUTO | VXC_TAKES_FEWER,
                 .depends = VXC_OF_IMAGES | VXC_OF_FLAT_FIELD | VXC_OF_ANGLES | VXC_OF_INTEGRALS}},
    .configure = configure,
    .estimate = estimate,
    .apply = apply,
    .kernel = "harden",
};
