/* The noise is the median size of the product of second differences along rows and columns, which
 * is blind to slopes and to straight edges along either. J. Immerkaer, "Fast noise variance
 * estimation", Comput. Vis. Image Underst. 64(2), 1996. */
#include "methods/traits.h"

#include <stdlib.h>

#include "core/quantile.h"
#include "operators/integrals.h"

enum { SPOTS = 1 << 16, LEAST_VIEWS = 16 };

#define MEDIAN_SIZE 0.6745 /* of a normal variable, in deviations */
#define MOST_EXCESS 2.0   /* of the shadow's variance over what that of the bright pixels implies */
#define CLIPPED_SHARE 0.1 /* of a view; if so many pixels have its least value, it was clipped */

typedef struct {
    float level, roughness, chord;
    float middle, least; /* of its pixels */
    bool clipped;
} spot;

typedef struct {
    const vxc_trajectory *geometry;
    vxc_line_integrals from;
    int views, each; /* that are sampled, and the spots in each */
    spot *spots;
    vxc_report *report;
} sampling;

void vxc_traits_count(vxc_traits *traits, const vxc_trajectory *geometry, const vxc_grid *grid) {
    const double *pitch = geometry->detector.pitch, *voxel = grid->voxel;
    double rows = voxel[VXC_Z] / vxc_at_axis(&geometry->circle, pitch[VXC_ROW]);
    traits->views = VXC_CLAMP(vxc_views_abreast(geometry), 1, geometry->views);
    traits->views_a_turn = vxc_views_a_turn(geometry);
    traits->rays = (geometry->detector.rows > 1 ? fmin(rows, geometry->detector.rows) : 1) *
                   voxel[VXC_Y] / vxc_at_axis(&geometry->circle, pitch[VXC_COLUMN]);
}

/* An axis with under three pixels has no differences taken along it. */
static spot look_at(const float *pixel, ptrdiff_t columns, int rows) {
    int across = columns > 2, down = rows > 2;
    double sum = 0, rough = 0, square = 0;
    float least = *pixel;
    for (int y = -down; y <= down; y++)
        for (int x = -across; x <= across; x++) {
            double tap = (y ? 1 : -2) * (x ? 1 : -2);
            sum += pixel[y * columns + x];
            rough += tap * pixel[y * columns + x];
            square += tap * tap;
            least = VXC_MIN(least, pixel[y * columns + x]);
        }
    return (spot){(float)(sum / (1 + 2 * across) / (1 + 2 * down)),
                  across || down ? (float)(fabs(rough) / sqrt(square)) : 0, .middle = *pixel,
                  .least = least};
}

/* Air that was clipped or set to zero has lost its noise. A few pixels may lie below its value. */
static void mark_clipped(spot *spots, int count, float *spare) {
    for (int i = 0; i < count; i++)
        spare[i] = spots[i].middle;
    float air = vxc_quantile(spare, (size_t)count, CLIPPED_SHARE);
    bool clipped = spare[count / 100] == air;
    for (int i = 0; i < count; i++)
        spots[i].clipped = clipped && spots[i].least <= air;
}

static vxc_status sample_view(void *context, int64_t index, int worker) {
    const sampling *self = context;
    const vxc_line_integrals *from = &self->from;
    const vxc_trajectory *geometry = self->geometry;
    int columns = geometry->detector.columns, rows = from->rows.count;
    float *image = malloc((size_t)rows * (size_t)columns * sizeof *image);
    if (!image)
        return vxc_no_memory(self->report);
    int view = (int)((2 * index + 1) * geometry->views / self->views / 2);
    vxc_status status = vxc_read_integrals(image, from->source, from->flat_field, from->bin, view,
                                           from->rows, self->report);
    double pixel = vxc_at_axis(&geometry->circle, geometry->detector.pitch[VXC_COLUMN]);
    double radius = fmax(vxc_fov_radius(geometry), pixel);
    int left = columns > 2, top = rows > 2;
    int first = from->made_up[0] + left, end = columns - from->made_up[1] - left;
    for (int i = 0; status == VXC_OK && i < self->each; i++) { /* a golden lattice */
        int64_t number = index * self->each + i;
        int row = top + (int)((i + 0.5) / self->each * (rows - 2 * top));
        int column = first + (int)(fmod((double)number * 0.6180339887498949, 1) * (end - first));
        double aside = (column - vxc_axis_column(geometry)) * pixel;
        self->spots[number] = look_at(image + (ptrdiff_t)row * columns + column, columns, rows);
        self->spots[number].chord =
            (float)(2 * sqrt(fmax(radius * radius - aside * aside, pixel * pixel)));
    }
    if (status == VXC_OK)
        mark_clipped(self->spots + index * self->each, self->each, image);
    free(image);
    return status;
}

/* The variance at the mean level of the spots on one side of `border`, or 0 if there are none. */
static double variance_of(double *level, const sampling *self, double border, bool above,
                          float *spare) {
    const spot *end = self->spots + (size_t)self->views * (size_t)self->each;
    size_t count = 0;
    double sum = 0;
    for (const spot *at = self->spots; at < end; at++)
        if (!at->clipped && (at->level > border) == above) {
            sum += at->level;
            spare[count++] = at->roughness;
        }
    *level = count ? sum / (double)count : border;
    return count ? pow(vxc_quantile(spare, count, 0.5) / MEDIAN_SIZE, 2) : 0;
}

/* Photons give a growth of 1, and noise that was added to line integrals gives 0. Fine detail
 * passes for noise, but is rare in the bright pixels, so those set a limit. */
static void conclude(vxc_traits *traits, const sampling *self, float *spare) {
    size_t count = (size_t)self->views * (size_t)self->each;
    double mean = 0, squares = 0, spread = 0, chords = 0, chord_squares = 0;
    for (const spot *at = self->spots; at < self->spots + count; at++) {
        mean += (double)at->level / (double)count;
        squares += (double)at->level * at->level;
        spread += fabs((double)at->level) * at->chord;
        chords += at->chord;
        chord_squares += (double)at->chord * at->chord;
    }
    traits->chord = chord_squares / chords;
    traits->voxel = spread > 0 ? squares / spread : 1;
    double low, bright = variance_of(&low, self, mean, false, spare);
    double dark = variance_of(&traits->level, self, mean, true, spare);
    double rise = traits->level - low;
    if (dark < bright / MOST_EXCESS) { /* starved rays all read one count, and only seem quiet */
        traits->noise = bright;
        traits->growth = 1;
        traits->level = low;
        return;
    }
    traits->growth =
        bright > 0 && dark > bright && rise > 0 ? fmin(log(dark / bright) / rise, 1) : 0;
    traits->noise = bright > 0 ? fmin(dark, MOST_EXCESS * bright * exp(rise)) : dark;
}

vxc_status vxc_traits_measure(vxc_traits *traits, const vxc_trajectory *geometry,
                              vxc_line_integrals from, vxc_pool *pool, vxc_report *report) {
    int64_t pixels = (int64_t)from.rows.count * geometry->detector.columns;
    int views = (int)VXC_MIN(VXC_MAX(SPOTS / pixels, LEAST_VIEWS), geometry->views);
    sampling self = {geometry,
                     from,
                     views,
                     (int)VXC_MIN(SPOTS / views, pixels),
                     malloc(SPOTS * sizeof *self.spots),
                     report};
    float *spare = malloc(SPOTS * sizeof *spare);
    vxc_status status =
        self.spots && spare ? vxc_pool_run(pool, views, sample_view, &self) : vxc_no_memory(report);
    if (status == VXC_OK)
        conclude(traits, &self, spare);
    free(self.spots);
    free(spare);
    return status;
}
