#include "inspect/references.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/quantile.h"
#include "core/text.h"
#include "device/pixel.h"

enum { SIDE = 6, PATCHES = SIDE * SIDE, MOST_ROWS = 96 };

/* How far a flat may be from the median of all, as a ratio, and a patch of it after that ratio. */
#define MOST_RATIO 1.4F
#define MOST_SHADE 0.08F
#define MOST_SHARED 0.25F /* the same, for a pattern that many flats have */
#define MOST_GLOW 0.03F   /* of a dark, as a share of the open beam */

typedef struct {
    const vxc_source *images;
    float (*patches)[PATCHES];
    vxc_report *report;
} measuring;

static void add_patches(double sums[SIDE][2], const vxc_source *images, const void *row) {
    const vxc_preparation p = {.pixel_bytes = (int)vxc_type_size(vxc_pixel_type(images->stored))};
    for (int i = 0; i < SIDE; i++) {
        int left = i * images->columns / SIDE;
        for (int x = left; x < VXC_MAX((i + 1) * images->columns / SIDE, left + 1); x++) {
            float reading = vxc_stored(&p, row, (size_t)x);
            sums[i][0] += isfinite(reading) ? reading : 0;
            sums[i][1] += isfinite(reading) != 0;
        }
    }
}

static vxc_status measure(void *context, int64_t index, int worker) {
    const measuring *job = context;
    const vxc_source *images = job->images;
    int rows = images->rows, held = images->piecemeal ? 1 : rows;
    char *pixels = malloc((size_t)held * vxc_source_row_bytes(images));
    vxc_status status = pixels ? VXC_OK : vxc_no_memory(job->report);
    for (int band = 0; status == VXC_OK && band < SIDE; band++) {
        int top = band * rows / SIDE, bottom = VXC_MAX((band + 1) * rows / SIDE, top + 1);
        double sums[SIDE][2] = {{0}};
        for (int y = top; status == VXC_OK && y < bottom; y += VXC_DIVIDE_UP(rows, MOST_ROWS)) {
            if (y % held == 0)
                status =
                    images->read(images, (int)index, (vxc_range){y, held}, pixels, job->report);
            if (status == VXC_OK)
                add_patches(sums, images,
                            pixels + (size_t)(y % held) * vxc_source_row_bytes(images));
        }
        for (int i = 0; i < SIDE; i++)
            job->patches[index][band * SIDE + i] = (float)(sums[i][0] / fmax(sums[i][1], 1));
    }
    free(pixels);
    return status;
}

/* How far an image is from the usual one: overall, as a share of what is allowed, and in its worst
 * patch once its exposure is allowed for. */
static void compare(float *overall, float *worst, const float *own, const float *usual,
                    float beam) {
    float changes[PATCHES], brightest = 0;
    size_t count = 0;
    for (int i = 0; i < PATCHES; i++)
        brightest = fmaxf(brightest, usual[i]);
    for (int i = 0; i < PATCHES; i++)
        if (beam > 0)
            changes[count++] = (own[i] - usual[i]) / beam;
        else if (usual[i] >= 0.25F * brightest && usual[i] > 0) /* else it is behind a slit */
            changes[count++] = logf(fmaxf(own[i] / usual[i], 1e-6F));
    float middle = count ? vxc_quantile(changes, count, 0.5) : 0;
    *overall = fabsf(middle) / (beam > 0 ? MOST_GLOW : logf(MOST_RATIO));
    *worst = count ? fmaxf(middle - changes[0], changes[count - 1] - middle) : 0;
}

/* Of two images that disagree, the brighter flat and the darker dark are taken to be right.
 * Patterns that many share, as flats from after the scan may, are no fault unless they are as deep
 * as a sample's shadow. `spare` holds 3 for each image. */
static int choose(int *kept, char list[256], float (*patches)[PATCHES], int count, float beam,
                  float *spare) {
    float usual[PATCHES], *overall = spare + count, *worst = overall + count;
    for (int patch = 0; patch < PATCHES; patch++) {
        for (int i = 0; i < count; i++)
            spare[i] = patches[i][patch];
        vxc_quantile(spare, (size_t)count, 0);
        usual[patch] = spare[(count - (beam > 0)) / 2];
    }
    for (int i = 0; i < count; i++)
        compare(&overall[i], &worst[i], patches[i], usual, beam);
    memcpy(spare, worst, (size_t)count * sizeof *spare);
    vxc_quantile(spare, (size_t)count, 0);
    float limit = fmaxf(beam > 0 ? MOST_GLOW : MOST_SHADE,
                        4 * spare[count - 1 - (count > 2 ? VXC_MAX(count / 4, 1) : 0)]);
    int middle = (count - 1) / 2; /* still a good one, if half are */
    limit = fminf(limit, fmaxf(MOST_SHARED, 4 * spare[middle]));
    vxc_quantile(memcpy(spare, overall, (size_t)count * sizeof *spare), (size_t)count, 0);
    float farthest = count > 2 ? fmaxf(1, 4 * spare[middle]) : 2;
    int good = 0;
    for (int i = 0; i < count; i++)
        if (overall[i] <= farthest && worst[i] <= limit)
            kept[good++] = i;
        else if (strlen(list) < 200)
            vxc_append(list, 256, ", ", "%d", i);
    return good;
}

vxc_status vxc_drop_strays(vxc_source **kept, const vxc_source *images, const char *name, bool dark,
                           double *beam, vxc_pool *pool, vxc_report *report) {
    int count = images ? images->views : 0;
    if (!count)
        return VXC_OK;
    float *memory = malloc((size_t)count * (PATCHES + 3) * sizeof *memory);
    int *indices = malloc((size_t)count * sizeof *indices);
    measuring job = {.images = images, .patches = (float(*)[PATCHES])memory, .report = report};
    vxc_status status =
        memory && indices ? vxc_pool_run(pool, count, measure, &job) : vxc_no_memory(report);
    char list[256] = "";
    int good = status == VXC_OK ? choose(indices, list, job.patches, count, dark ? (float)*beam : 0,
                                         memory + (size_t)count * PATCHES)
                                : count;
    if (status == VXC_OK && good && !dark)
        *beam = vxc_quantile(job.patches[indices[0]], PATCHES, 0.9);
    if (good && good < count) {
        vxc_warn(report, "stray-reference",
                 "of the %d images in `%s`, counted from 0, these are far from their fellows and "
                 "left out: %s; name only the right ones",
                 count, name, list);
        status = vxc_source_select(kept, images, indices, good, report);
    }
    free(indices);
    free(memory);
    return status;
}
