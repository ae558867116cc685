#include "calibrate/planes.h"

#include <stdlib.h>

#include "core/quantile.h"
#include "core/vectorised.h"

enum {
    LANES = VXC_PLANE_VIEWS, /* all views are summed side by side */
    MOST_SIDE = 160,
    MOST_BORDER = 4 * MOST_SIDE,
    MARGIN = 2,         /* of angles on either side of a half turn, for the spline */
    REACH = 9,          /* of the blur, in steps */
    CLEAR = 7,          /* steps from a whole line to where the sample runs off the view */
    FINE = 5,           /* sums in a step; fewer would beat against the rows of pixels */
    SCRATCH = 5 + FINE, /* rows for each step: cuts, noise, three results and the sums */
    TAPS = REACH * FINE
};

#define STEP 0.5         /* across lines, in blurs */
#define ANGLE_STEP 1.0   /* at the corners, likewise */
#define SAMPLE_SHARE .03 /* of the greatest line integral: more than this is not air */

static void reduce_shape(vxc_planes_seen *self, const vxc_source *views) {
    const int extents[] = {[VXC_COLUMN] = views->columns, [VXC_ROW] = views->rows};
    for (int i = 0; i < 2; i++) {
        self->bin[i] = VXC_DIVIDE_UP(extents[i], MOST_SIDE);
        self->size[i] = extents[i] / self->bin[i];
    }
    self->radius = hypot(self->size[0], self->size[1]) / 2;
}

/* Returns the number of entries. A curved detector's plane is larger than the detector. */
static size_t shape_tables(vxc_planes_seen *self, double blur, double farthest) {
    self->blur = blur;
    self->step = STEP * blur;
    self->angles = (int)ceil(VXC_PI * self->radius / (ANGLE_STEP * blur)) + 2 * MARGIN;
    self->offsets = 2 * ((int)ceil(farthest / self->step) + REACH) + 1;
    return (size_t)self->views * (size_t)self->angles * (size_t)self->offsets;
}

uint64_t vxc_planes_bytes(const vxc_source *views, int threads) {
    vxc_planes_seen self = {.views = LANES};
    reduce_shape(&self, views);
    uint64_t entries = shape_tables(&self, VXC_FINEST_BLUR, 1.2 * self.radius);
    uint64_t pixels = 2 * (uint64_t)self.size[0] * (uint64_t)self.size[1] + MOST_BORDER;
    uint64_t sums = (uint64_t)threads * SCRATCH * (uint64_t)(self.offsets + 2 * REACH);
    return entries * (sizeof *self.slopes + 1) + (pixels + sums) * LANES * sizeof(float);
}

void vxc_planes_release(vxc_planes_seen *self) {
    free(self->pixels);
    free(self->noise);
    free(self->cuts);
    free(self->slopes);
    free(self->whole);
}

static int border_length(const vxc_planes_seen *self) {
    return 2 * (self->size[0] + self->size[1]);
}

/* The index of a pixel on the way round the view. */
static int on_border(const vxc_planes_seen *self, int along) {
    int columns = self->size[VXC_COLUMN], rows = self->size[VXC_ROW], half = columns + rows;
    along = (along + 4 * half) % (2 * half);
    int part = along % half;
    int pixel = part < columns ? part : (part - columns + 1) * columns - 1;
    return along < half ? pixel : columns * rows - 1 - pixel;
}

static float rank_of(float *values, int count, double share) {
    qsort(values, (size_t)count, sizeof *values, vxc_compare_floats);
    return values[(int)(share * count)];
}

/* Marks where the border is not air, and takes the level of the rest out of the view. */
static void find_air(const vxc_planes_seen *self, int view) {
    float *pixels = self->pixels + view, means[MOST_BORDER], sorted[MOST_BORDER], peak = 0;
    float jumps[MOST_BORDER];
    int length = border_length(self), count = self->size[0] * self->size[1], clear = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        peak = fmaxf(peak, pixels[i * LANES]);
    for (int i = 0; i < length; i++) {
        float near[5], sum = 0;
        for (int k = 0; k < 5; k++)
            sum += near[k] = pixels[(ptrdiff_t)on_border(self, i + k - 2) * LANES];
        means[i] = sorted[i] = sum / 5;
        jumps[i] = fabsf(near[1] - 2 * near[2] + near[3]);
    }
    double low = rank_of(sorted, length, 0.1), air = 0;
    double most = low + fmax(SAMPLE_SHARE * (peak - low), 1.5 * rank_of(jumps, length, 0.5));
    for (int i = 0; i < length; i++) {
        bool cut = means[i] > most || low > 0.2 * peak;
        self->cuts[i * LANES + view] = cut;
        air += cut ? 0 : means[i];
        clear += !cut;
    }
    for (ptrdiff_t i = 0; clear && i < count; i++)
        pixels[i * LANES] -= (float)(air / clear);
    for (ptrdiff_t i = 0; i < count; i++)
        self->noise[i * LANES + view] = expf(fminf(fmaxf(pixels[i * LANES], 0), 3));
}

typedef struct {
    vxc_planes_seen *planes;
    const vxc_reader *reader;
    int first; /* view of this round */
    const vxc_detector *detector;
    double sdd;
    float (*places)[3]; /* of each pixel: x and y in reduced pixels, and its weight */
    float taps[TAPS + 1], spread[CLEAR + 1]; /* the latter is like their squares */
} work;

static vxc_status read_view(void *context, int64_t index, int worker) {
    const work *job = context;
    const vxc_planes_seen *self = job->planes;
    const vxc_source *source = job->reader->views;
    const vxc_range all = {0, source->rows};
    int view = job->first + (int)index, across = self->bin[VXC_COLUMN], down = self->bin[VXC_ROW];
    void *stored = malloc((size_t)source->rows * vxc_source_row_bytes(source));
    vxc_status status =
        stored ? source->read(source, self->numbers[view], all, stored, job->reader->report)
               : vxc_no_memory(job->reader->report);
    const vxc_preparation p =
        vxc_preparation_for(job->reader->levels, source->stored, source->columns, 1, all);
    for (int y = 0, bad = 0; status == VXC_OK && y < self->size[VXC_ROW] * down; y++) {
        float *row = self->pixels + (ptrdiff_t)(y / down) * self->size[VXC_COLUMN] * LANES + view;
        for (int x = 0; x < self->size[VXC_COLUMN]; x++) {
            float sum = 0;
            for (int part = 0; part < across; part++) {
                float value = vxc_binned(&p, stored, y, x * across + part, &bad);
                sum += p.counts ? -vxc_log(value) : value;
            }
            row[(ptrdiff_t)x * LANES] += sum / (float)(across * down);
        }
    }
    free(stored);
    if (status == VXC_OK)
        find_air(self, view);
    return status;
}

vxc_status vxc_planes_read(vxc_planes_seen *self, const vxc_reader *reader) {
    reduce_shape(self, reader->views);
    self->pixels = calloc((size_t)self->size[0] * (size_t)self->size[1] * LANES, sizeof(float));
    self->noise = calloc((size_t)self->size[0] * (size_t)self->size[1] * LANES, sizeof(float));
    self->cuts = calloc((size_t)border_length(self) * LANES, sizeof(float));
    if (!self->pixels || !self->noise || !self->cuts)
        return vxc_no_memory(reader->report);
    int round = VXC_MAX(vxc_pool_size(reader->pool), 16);
    for (work job = {self, reader}; job.first < self->views; job.first += round) {
        VXC_TRY(vxc_tick(reader->run, "calibrate", job.first, self->views, reader->report));
        VXC_TRY(
            vxc_pool_run(reader->pool, VXC_MIN(round, self->views - job.first), read_view, &job));
    }
    return VXC_OK;
}

/* The principal point, in reduced pixels. */
static void find_foot(double foot[2], const vxc_planes_seen *self, const vxc_detector *detector) {
    for (int i = 0; i < 2; i++)
        foot[i] = (i == VXC_ROW ? -1 : 1) *
                  ((detector->center[i] + 0.5) / self->bin[i] - self->size[i] / 2.0);
}

void vxc_planes_camera(double camera[3][4], const vxc_planes_seen *self,
                       const vxc_detector *detector, const vxc_pose *pose) {
    const vxc_projection seen = vxc_projection_of(pose);
    double foot[2];
    find_foot(foot, self, detector);
    for (int i = 0; i < 4; i++) {
        camera[0][i] = (seen.u[i] / self->bin[0] + foot[0] * seen.w[i]) / self->radius;
        camera[1][i] = (seen.v[i] / self->bin[1] + foot[1] * seen.w[i]) / self->radius;
        camera[2][i] = seen.w[i];
    }
}

/* A pixel weighs the cosine of its ray, times its area in the detector's plane. Returns the
 * distance of the farthest. */
static double place_pixels(const work *job) {
    const vxc_planes_seen *self = job->planes;
    const double *pitch = job->detector->pitch;
    const double turns[] = {pitch[0] * self->bin[0] / job->sdd, pitch[1] * self->bin[1] / job->sdd};
    const vxc_bend bend = {.turn = job->detector->curved ? turns[0] : 0};
    double foot[2], farthest = 0;
    find_foot(foot, self, job->detector);
    for (int y = 0, i = 0; y < self->size[1]; y++)
        for (int x = 0; x < self->size[0]; x++, i++) {
            double at[] = {x - (self->size[0] - 1) / 2.0 - foot[0],
                           (self->size[1] - 1) / 2.0 - y - foot[1]};
            double nearer = cos(at[0] * bend.turn);
            vxc_flatten(at, &bend);
            double length = sqrt(1 + pow(at[0] * turns[0], 2) + pow(at[1] * turns[1], 2));
            job->places[i][0] = (float)(at[0] + foot[0]);
            job->places[i][1] = (float)(at[1] + foot[1]);
            job->places[i][2] = (float)(1 / (length * nearer * nearer * nearer));
            farthest = fmax(farthest, hypot(at[0] + foot[0], at[1] + foot[1]));
        }
    return farthest;
}

static inline void add_lanes(float *restrict to, const float *restrict from, float weight) {
    for (int lane = 0; lane < LANES; lane++)
        to[lane] += weight * from[lane];
}

static inline void add_difference(float *restrict to, const float *restrict plus,
                                  const float *restrict minus, float weight) {
    for (int lane = 0; lane < LANES; lane++)
        to[lane] += weight * (plus[lane] - minus[lane]);
}

/* Grangeat's factor: the square of the plane's normal, when that is scaled as the line is. */
static double factor_of(const work *job, double c, double s, double offset) {
    const vxc_planes_seen *self = job->planes;
    const double *pitch = job->detector->pitch;
    double foot[2];
    find_foot(foot, self, job->detector);
    double wide = pitch[0] * self->bin[0], high = pitch[1] * self->bin[1];
    return wide * high *
           (pow(c / wide, 2) + pow(s / high, 2) +
            pow((offset - c * foot[0] - s * foot[1]) / job->sdd, 2));
}

/* Sums along the lines of one angle, and takes the slope of a Gaussian across them. */
VXC_VECTORISED static vxc_status tabulate_angle(void *context, int64_t index, int worker) {
    const work *job = context;
    const vxc_planes_seen *self = job->planes;
    ptrdiff_t offsets = self->offsets, middle = offsets / 2, length = offsets + 2L * REACH;
    float(*cuts)[LANES] = calloc((size_t)(SCRATCH * length), sizeof *cuts);
    if (!cuts)
        return vxc_no_memory(job->reader->report);
    float(*noise)[LANES] = cuts + length + REACH, (*sums)[LANES] = cuts + 5 * length + TAPS;
    float(*made)[3][LANES] = (float(*)[3][LANES])(cuts + 2 * length);
    double turn = VXC_PI / (self->angles - 2 * MARGIN), angle = turn * (double)(index - MARGIN);
    double c = cos(angle), s = sin(angle);
    const float along[] = {(float)(c / self->step), (float)(s / self->step)};
    for (ptrdiff_t i = 0; i < (ptrdiff_t)self->size[0] * self->size[1]; i++) {
        const float *place = job->places[i];
        float at = place[0] * along[0] + place[1] * along[1] + (float)middle;
        int below = (int)(FINE * at);
        float part = place[2] * (FINE * at - (float)below);
        add_lanes(sums[below], self->pixels + i * LANES, place[2] - part);
        add_lanes(sums[below + 1], self->pixels + i * LANES, part);

        /* The spline from angle to angle blurs the ends of a line a little more. */
        float swing = (place[1] * along[0] - place[0] * along[1]) * (float)(STEP * turn);
        float weight = place[2] * place[2] / (1 + swing * swing / 2);
        below = (int)at;
        part = weight * (at - (float)below);
        add_lanes(noise[below], self->noise + i * LANES, weight - part);
        add_lanes(noise[below + 1], self->noise + i * LANES, part);
    }
    for (int i = 0; i < border_length(self); i++) {
        const float *place = job->places[on_border(self, i)];
        add_lanes(cuts[lroundf(place[0] * along[0] + place[1] * along[1]) + middle],
                  self->cuts + (ptrdiff_t)i * LANES, 1);
    }
    for (ptrdiff_t at = 0; at < offsets; at++) {
        float *slopes = made[at][0], *variances = made[at][1], *near = made[at][2];
        for (int k = 1; k <= TAPS; k++)
            add_difference(slopes, sums[at * FINE + k], sums[at * FINE - k], job->taps[k]);
        for (int k = -CLEAR; k <= CLEAR; k++)
            add_lanes(variances, noise[at + k], job->spread[abs(k)]);
        for (ptrdiff_t k = VXC_MAX(at - CLEAR, 0); k <= VXC_MIN(at + CLEAR, offsets - 1); k++)
            add_lanes(near, cuts[k], 1);
        float factor = (float)factor_of(job, c, s, (double)(at - middle) * self->step);
        for (int lane = 0; lane < LANES; lane++) {
            slopes[lane] *= factor;
            variances[lane] *= factor * factor;
        }
    }
    for (ptrdiff_t view = 0; view < self->views; view++)
        for (ptrdiff_t at = 0; at < offsets; at++) {
            ptrdiff_t entry = (view * self->angles + index) * offsets + at;
            self->slopes[entry][VXC_SLOPE] = made[at][0][view];
            self->slopes[entry][VXC_VARIANCE] = made[at][1][view];
            self->whole[entry] = made[at][2][view] == 0;
        }
    free(cuts);
    return VXC_OK;
}

vxc_status vxc_planes_tabulate(vxc_planes_seen *self, const vxc_detector *detector, double sdd,
                               double blur, const vxc_reader *reader) {
    work job = {self, reader, .detector = detector, .sdd = sdd};
    job.places = calloc((size_t)self->size[0] * (size_t)self->size[1], sizeof *job.places);
    if (!job.places)
        return vxc_no_memory(reader->report);
    size_t entries = shape_tables(self, blur, place_pixels(&job));
    for (int k = 0; k <= TAPS; k++)
        job.taps[k] = (float)(k * exp(-pow(k * STEP / FINE, 2) / 2) / (FINE * blur * blur));
    for (int k = 0; k <= CLEAR; k++)
        job.spread[k] = (float)(exp(-pow(k * STEP, 2) / 3) / (sqrt(3 * VXC_PI) * blur));
    free(self->slopes);
    free(self->whole);
    self->slopes = malloc(entries * sizeof *self->slopes);
    self->whole = malloc(entries);
    vxc_status status = self->slopes && self->whole
                            ? vxc_pool_run(reader->pool, self->angles, tabulate_angle, &job)
                            : vxc_no_memory(reader->report);
    free(job.places);
    return status;
}

bool vxc_planes_change(const vxc_planes_seen *self) {
    const int lags[] = {1, self->views / 7, self->views / 4};
    ptrdiff_t entries = (ptrdiff_t)self->angles * self->offsets;
    double sums[3] = {0};
    for (ptrdiff_t i = 0; i < (self->views - lags[2]) * entries; i++)
        for (int k = 0; k < 3; k++) {
            double gap =
                self->slopes[i][VXC_SLOPE] - self->slopes[i + lags[k] * entries][VXC_SLOPE];
            sums[k] += gap * gap;
        }
    return fmax(sums[1], sums[2]) > 1.5 * sums[0];
}

/* Where a line is in a table, which has only the normals that point upward. Returns 1, or -1 if the
 * line's points down, or 0 if it is off the table. */
static int locate(double at[2], const vxc_planes_seen *self, const double line[3]) {
    int sign = signbit(line[1]) ? -1 : 1, middle = self->offsets / 2;
    double length = sqrt(line[0] * line[0] + line[1] * line[1]);
    at[1] = middle - sign * line[2] / length * self->radius / self->step;
    if (!(at[1] >= 1 && at[1] < self->offsets - 2))
        return 0;
    double share = atan2(sign * line[1], sign * line[0]) / VXC_PI;
    at[0] = MARGIN + fmin(share, 1 - 1e-12) * (self->angles - 2 * MARGIN);
    return sign;
}

bool vxc_plane_is_whole(const vxc_planes_seen *self, int view, const double line[3]) {
    double at[2];
    if (!locate(at, self, line))
        return false;
    double half = fabs(line[0]) * self->size[0] + fabs(line[1]) * self->size[1];
    return 2 * fabs(line[2]) * self->radius < half &&
           self->whole[((ptrdiff_t)view * self->angles + lround(at[0])) * self->offsets +
                       lround(at[1])];
}

/* The weights of a cubic B-spline, and their derivatives. */
static inline void spline(double weights[2][4], double t) {
    double u = 1 - t;
    weights[0][0] = u * u * u / 6;
    weights[0][1] = 2.0 / 3 - t * t * (1 - t / 2);
    weights[0][2] = 2.0 / 3 - u * u * (1 - u / 2);
    weights[0][3] = t * t * t / 6;
    weights[1][0] = -u * u / 2;
    weights[1][1] = t * (1.5 * t - 2);
    weights[1][2] = u * (2 - 1.5 * u);
    weights[1][3] = t * t / 2;
}

/* The first of the four by four entries about a place. */
static const float *corner_of(const vxc_planes_seen *self, int view, const double at[2]) {
    ptrdiff_t angle = (ptrdiff_t)view * self->angles + (int)at[0] - 1;
    return self->slopes[angle * self->offsets + (int)at[1] - 1];
}

static vxc_slope interpolate(const vxc_planes_seen *self, int view, const double line[3],
                             const double at[2], int sign) {
    double turn[2][4], move[2][4], by_turn[2] = {0}, by_move[2] = {0};
    vxc_slope made = {0};
    spline(turn, at[0] - (int)at[0]);
    spline(move, at[1] - (int)at[1]);
    const float *row = corner_of(self, view, at);
    float levels[8] = {0}, rises[8] = {0};
    for (int i = 0; i < 4; i++, row += 2L * self->offsets)
        for (int k = 0; k < 8; k++) {
            levels[k] += (float)turn[0][i] * row[k];
            rises[k] += (float)turn[1][i] * row[k];
        }
    for (int k = 0; k < 4; k++)
        for (int part = 0; part < 2; part++) {
            made.value[part] += move[0][k] * levels[2 * k + part];
            by_turn[part] += move[0][k] * rises[2 * k + part];
            by_move[part] += move[1][k] * levels[2 * k + part];
        }
    double square = line[0] * line[0] + line[1] * line[1];
    double per_turn = sign * (self->angles - 2 * MARGIN) / (VXC_PI * square);
    double per_move = self->radius / (self->step * sqrt(square));
    made.value[VXC_SLOPE] *= sign;
    for (int part = 0; part < 2; part++) {
        int side = part == VXC_SLOPE ? 1 : sign;
        double turning = side * per_turn * by_turn[part], moving = side * per_move * by_move[part];
        made.gradient[part][0] = moving * line[2] * line[0] / square - turning * line[1];
        made.gradient[part][1] = moving * line[2] * line[1] / square + turning * line[0];
        made.gradient[part][2] = -moving;
    }
    return made;
}

void vxc_plane_slopes(vxc_slope *slopes, const vxc_planes_seen *self, int view,
                      const double (*lines)[3], int count) {
    double at[VXC_LINES_AT_ONCE][2];
    int signs[VXC_LINES_AT_ONCE];
    for (int i = 0; i < count; i++) {
        signs[i] = locate(at[i], self, lines[i]);
        for (ptrdiff_t k = 0; signs[i] && k < 8; k++)
            __builtin_prefetch(corner_of(self, view, at[i]) + k / 2 * 2 * self->offsets +
                               k % 2 * 7);
    }
    for (int i = 0; i < count; i++)
        slopes[i] = signs[i] ? interpolate(self, view, lines[i], at[i], signs[i]) : (vxc_slope){0};
}
