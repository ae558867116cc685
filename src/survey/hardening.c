/* Reconstruction is linear, so the slice of a polynomial is that blend of the slices of p, p^2 and
 * p^3. The blend is fitted to be even in the main material, and 0 in the air. */
#include "base/text.h"
#include "prepare/stage.h"
#include "survey/quantile.h"
#include "survey/tables.h"

enum { POWERS = 3, CLEARANCE = 2, FEWEST_VOXELS = 50, TURNS = 6, PROBED_VIEWS = 8 };
enum { OTHER, AIR, MATERIAL };

typedef struct {
    vxc_coarse_volume volumes[POWERS];
    const float *slices[POWERS];
    int side;
    size_t count;
    char *kinds;   /* of each voxel, and then again with the borders left out */
    float *values; /* for quantiles */
} fitting;

/* One slice through the detector's middle, as wide as any field of view, whatever was asked for. */
static vxc_job slice_job(const vxc_job *asked) {
    vxc_job job = *asked;
    const vxc_geometry *geometry = &job.geometry;
    const vxc_detector *detector = &geometry->detector;
    double shrink = geometry->sod / geometry->sdd;
    double voxel = detector->pitch[VXC_COLUMN] * shrink * job.bin;
    double reach =
        fmax(detector->center[VXC_COLUMN], detector->columns - 1 - detector->center[VXC_COLUMN]);
    int side = (int)VXC_CLAMP(2 * reach / job.bin, 1, VXC_MAX_SIDE);
    double z = geometry->height + (detector->center[VXC_ROW] - (detector->rows - 1) / 2.0) *
                                      detector->pitch[VXC_ROW] * shrink;
    double first = -(side - 1) / 2.0;
    job.grid = (vxc_grid){{side, side, 1}, {voxel, voxel, voxel}, {0, 0, z}, {first, first, 0}};
    job.mask = true;
    job.exact = job.may_merge = false;
    job.window = VXC_HANN;
    job.cutoff = 1;
    return job;
}

static vxc_status make_slices(fitting *fit, const vxc_coarse_survey *survey, const vxc_run *run,
                              vxc_report *report) {
    const vxc_job job = slice_job(survey->job);
    vxc_corrections power = vxc_corrections_before(survey->from.corrections, VXC_HARDENING + 1);
    vxc_coarse_survey slice = *survey;
    slice.job = &job;
    slice.from.corrections = &power;
    for (int k = 0; k < POWERS; k++) {
        for (int term = 0; term < VXC_MOST_TERMS; term++)
            power.found.hardening[term] = term == k;
        VXC_TRY(vxc_coarse_reconstruct(&fit->volumes[k], &slice, "beam-hardening", run, report));
        const vxc_grid *grid = &fit->volumes[k].grid;
        fit->side = grid->size[VXC_X];
        fit->count = vxc_slice_voxels(grid);
        fit->slices[k] = fit->volumes[k].voxels + (size_t)(grid->size[VXC_Z] / 2) * fit->count;
    }
    fit->kinds = calloc(2, fit->count);
    fit->values = calloc(fit->count, sizeof *fit->values);
    return fit->kinds && fit->values ? VXC_OK : vxc_no_memory(report);
}

/* The highest line integral that three neighbours reach, in a few views. */
static vxc_status find_thickest(float *thickest, const vxc_correcting *from, vxc_report *report) {
    vxc_corrections early = vxc_corrections_before(from->corrections, VXC_RINGS_SORT);
    vxc_correcting probe = *from;
    probe.corrections = &early;
    vxc_source *views = NULL;
    VXC_TRY(vxc_corrected_open(&views, &probe, (vxc_range){0, early.rows}, NULL, report));
    size_t count = vxc_view_pixels(&early);
    float *image = malloc(count * sizeof *image);
    vxc_status status = image ? VXC_OK : vxc_no_memory(report);
    for (int k = 0; status == VXC_OK && k < PROBED_VIEWS; k++) {
        status = vxc_source_read_floats(views, k * views->views / PROBED_VIEWS, image, report);
        for (size_t i = 2; status == VXC_OK && i < count; i++)
            *thickest = fmaxf(*thickest, fminf(image[i], fminf(image[i - 1], image[i - 2])));
    }
    free(image);
    vxc_source_destroy(views);
    return status;
}

/* The value below which half of the slice's positive mass lies. */
static float main_value(const fitting *fit) {
    float *sorted = memcpy(fit->values, fit->slices[0], fit->count * sizeof(float));
    vxc_quantile(sorted, fit->count, 0);
    double total = 0, sum = 0;
    for (size_t i = 0; i < fit->count; i++)
        total += sorted[i];
    size_t at = fit->count - 1;
    for (; at > 0 && sum + sorted[at] < total / 2; at--)
        sum += sorted[at];
    return sorted[at];
}

/* Returns how many voxels lie well inside the material. */
static int classify(const fitting *fit, float material) {
    int side = fit->side, found = 0;
    char *inner = fit->kinds + fit->count;
    for (size_t i = 0; i < fit->count; i++) {
        float share = fit->slices[0][i] / material; /* 0 where it is masked */
        fit->kinds[i] = (char)(share > 0.65F && share < 1.5F        ? MATERIAL
                               : share != 0 && fabsf(share) < 0.25F ? AIR
                                                                    : OTHER);
    }
    for (int y = CLEARANCE; y < side - CLEARANCE; y++)
        for (int x = CLEARANCE; x < side - CLEARANCE; x++) {
            char kind = fit->kinds[y * side + x];
            for (int v = y - CLEARANCE; v <= y + CLEARANCE; v++)
                for (int u = x - CLEARANCE; u <= x + CLEARANCE; u++)
                    kind = (char)(fit->kinds[v * side + u] == kind ? kind : OTHER);
            inner[y * side + x] = kind;
            found += kind == MATERIAL;
        }
    return found;
}

static double miss_at(const fitting *fit, const double blend[POWERS], size_t i) {
    double value = 0;
    for (int k = 0; k < POWERS; k++)
        value += blend[k] * fit->slices[k][i];
    return value - (fit->kinds[fit->count + i] == MATERIAL);
}

/* One turn of least squares. Voxels that are far from the last blend, such as those of another
 * material, count less. */
static void refine(double blend[POWERS], const fitting *fit, int powers) {
    const char *inner = fit->kinds + fit->count;
    size_t used = 0;
    for (size_t i = 0; i < fit->count; i++)
        if (inner[i] == MATERIAL)
            fit->values[used++] = (float)fabs(miss_at(fit, blend, i));
    double scale = 3 * vxc_quantile(fit->values, used, 0.5) + 1e-3;
    double system[POWERS][POWERS + 1] = {0};
    for (size_t i = 0; i < fit->count; i++) {
        double weight = inner[i] == OTHER ? 0 : 1 / (1 + pow(miss_at(fit, blend, i) / scale, 2));
        for (int j = 0; j < powers; j++) {
            for (int k = 0; k < powers; k++)
                system[j][k] += weight * fit->slices[j][i] * fit->slices[k][i];
            system[j][POWERS] += weight * fit->slices[j][i] * (inner[i] == MATERIAL);
        }
    }
    for (int pivot = 0; pivot < powers; pivot++)
        for (int j = 0; j < powers; j++) {
            double factor = j == pivot ? 0 : system[j][pivot] / system[pivot][pivot];
            for (int k = 0; k <= POWERS; k++)
                system[j][k] -= factor * system[pivot][k];
        }
    for (int k = 0; k < powers; k++)
        blend[k] = system[k][POWERS] / system[k][k];
}

/* Hardening only ever lowers thick parts, so the cure's slope cannot fall below its first. */
static bool solve(double terms[VXC_MOST_TERMS], const fitting *fit, float material, int powers,
                  double thickest) {
    double blend[POWERS] = {1 / material};
    for (int turn = 0; turn < TURNS; turn++)
        refine(blend, fit, powers);
    double square = blend[1] / blend[0], cube = blend[2] / blend[0];
    if (!(blend[0] > 0 && square >= 0 && square < 1e3 && fabs(cube) < 1e3 &&
          2 * square + 3 * cube * thickest >= 0))
        return false;
    for (int k = 1; k < powers; k++) {
        char digits[32];
        const char *text = vxc_format(digits, sizeof digits, "%.4g", blend[k] / blend[0]);
        vxc_scan_number(&text, &terms[k]);
    }
    return true;
}

vxc_status vxc_measure_hardening(double terms[VXC_MOST_TERMS], const vxc_coarse_survey *survey,
                                 const vxc_run *run, vxc_report *report) {
    fitting fit = {0};
    float thickest = 0;
    vxc_status status = make_slices(&fit, survey, run, report);
    if (status == VXC_OK)
        status = find_thickest(&thickest, &survey->from, report);
    for (int k = 0; k < VXC_MOST_TERMS; k++)
        terms[k] = k == 0;
    if (status == VXC_OK) {
        float material = main_value(&fit);
        if (!(material > 0) || classify(&fit, material) < FEWEST_VOXELS)
            vxc_warn(report, "hardening-unknown",
                     "the middle slice shows no even material for `beam-hardening auto` to go by, "
                     "so nothing is corrected; give the coefficients");
        else if (!solve(terms, &fit, material, POWERS, thickest))
            solve(terms, &fit, material, POWERS - 1, thickest);
    }
    for (int k = 0; k < POWERS; k++)
        free(fit.volumes[k].voxels);
    free(fit.kinds);
    free(fit.values);
    return status;
}
