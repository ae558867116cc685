#include "calibrate/pencils.h"

#include <stdlib.h>

#include "geometry/constructors.h"

enum { N = VXC_BENCH_NUMBERS };

#define NUDGE 1e-5         /* of a unit, for derivatives */
#define WIDE_FAN 16.0      /* degrees from side to side */
#define LEAST_VARIANCE 4.0 /* that of a line through so many pixels of air */

typedef struct {
    double source[4], camera[3][4];
    double lines[3][4]; /* takes a plane through the source to its line */
} eye;

vxc_detector vxc_bench_detector(const vxc_trajectory *geometry, const double *bench) {
    vxc_detector detector = geometry->detector;
    detector.center[VXC_COLUMN] = bench[VXC_BENCH_CENTER];
    detector.center[VXC_ROW] = bench[VXC_BENCH_ROW];
    detector.tilt = bench[VXC_BENCH_TILT] * VXC_DEGREE;
    return detector;
}

static double dot4(const double a[4], const double b[4]) {
    return vxc_dot(a, b) + a[3] * b[3];
}

static eye eye_of(const vxc_pencils *self, const double *bench, int view) {
    vxc_circle circle = self->geometry->circle;
    circle.sdd = bench[VXC_BENCH_SDD];
    circle.lean = bench[VXC_BENCH_LEAN] * VXC_DEGREE;
    double degrees = self->shares[view] * bench[VXC_BENCH_ARC];
    vxc_pose level = vxc_circle_pose(&circle, degrees * VXC_DEGREE);
    const vxc_trajectory one = {.poses = &level,
                                .detector = vxc_bench_detector(self->geometry, bench)};
    const vxc_pose pose = vxc_view_pose(&one, 0);
    double rise = bench[VXC_BENCH_FEED] * degrees / 360, gram[3][3], inverse[3][3];
    eye made = {.source = {pose.source[0], pose.source[1],
                           pose.source[2] + (pose.parallel ? 0 : rise), !pose.parallel}};
    vxc_planes_camera(made.camera, &self->seen, &one.detector, &pose);
    for (int i = 0; i < 3; i++)
        made.camera[i][3] -= rise * made.camera[i][VXC_Z];
    for (int i = 0; i < 9; i++)
        gram[i / 3][i % 3] = dot4(made.camera[i / 3], made.camera[i % 3]);
    for (int i = 0; i < 3; i++)
        vxc_cross(inverse[i], gram[(i + 1) % 3], gram[(i + 2) % 3]);
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 12; k++)
            made.lines[i][k % 4] +=
                inverse[i][k / 4] * made.camera[k / 4][k % 4] / vxc_dot(inverse[0], gram[0]);
    return made;
}

/* Matrices that take a point of the first view to its plane's line in each view. */
typedef struct {
    double epipole[3], to_line[2][3][3];
} joint;

static joint joint_of(const eye *first, const eye *second) {
    joint made;
    for (int i = 0; i < 3; i++)
        made.epipole[i] = dot4(first->camera[i], second->source);
    for (int k = 0; k < 3; k++) {
        double line[3], plane[4] = {0};
        vxc_cross(line, made.epipole, (double[]){k == 0, k == 1, k == 2});
        for (int i = 0; i < 12; i++)
            plane[i % 4] += line[i / 4] * first->camera[i / 4][i % 4];
        for (int i = 0; i < 3; i++) {
            made.to_line[0][i][k] = line[i];
            made.to_line[1][i][k] = dot4(second->lines[i], plane);
        }
    }
    return made;
}

static void line_of(double line[3], const joint *pair, int end, const float point[3]) {
    for (int i = 0; i < 3; i++)
        line[i] = vxc_dot(pair->to_line[end][i], (double[]){point[0], point[1], point[2]});
}

static bool is_whole(const vxc_pencils *self, const vxc_pencil *pencil, const joint *pair,
                     const float point[3]) {
    for (int end = 0; end < 2; end++) {
        double line[3];
        line_of(line, pair, end, point);
        if (!vxc_plane_is_whole(&self->seen, pencil->views[end], line))
            return false;
    }
    return true;
}

/* The points go round the great circle whose pole is the epipole, so their lines fan out evenly. */
static void add_pencil(vxc_pencils *self, const eye *eyes, int first, int second) {
    const joint pair = joint_of(&eyes[first], &eyes[second]);
    const double *pole = pair.epipole;
    double axes[2][3], turn = atan2(pole[1], pole[0]), length = sqrt(vxc_dot(pole, pole));
    if (length < 1e-3 / self->seen.radius) /* the sources are in one place */
        return;
    memcpy(axes[0], (double[]){-sin(turn), cos(turn), 0}, sizeof axes[0]);
    vxc_cross(axes[1], pole, axes[0]);
    vxc_pencil pencil = {{first, second}, {self->planes, 0}};
    int count = (int)(VXC_PI * self->seen.radius / (1.5 * self->seen.blur)) + 1;
    double phase = fmod(self->count * 0.618034, 1);
    for (int k = 0; k < count && self->planes < VXC_MOST_PLANES; k++) {
        double angle = VXC_PI * (k + phase) / count;
        float *point = self->points[self->planes];
        for (int i = 0; i < 3; i++)
            point[i] = (float)(cos(angle) * axes[0][i] + sin(angle) * axes[1][i] / length);
        self->planes += is_whole(self, &pencil, &pair, point);
    }
    pencil.planes.count = self->planes - pencil.planes.first;
    if (pencil.planes.count)
        self->at[self->count++] = pencil;
}

/* Pairs of near views come together, so that their tables stay in the cache. */
static int by_views(const void *a, const void *b) {
    int keys[2];
    for (int i = 0; i < 2; i++) {
        const int *views = ((const vxc_pencil *)(i ? b : a))->views;
        int low = VXC_MIN(views[0], views[1]), high = VXC_MAX(views[0], views[1]);
        keys[i] = (low / 8 * VXC_PLANE_VIEWS + high) * 8 + low % 8;
    }
    return keys[0] - keys[1];
}

/* Pairs are taken in a scattered order, until there is no more room. Those of a cone that face each
 * other say the most of the angles and the distance, so more of them are taken. In a narrow cone
 * those that all but meet are left out, since their planes swing about at the least change. */
void vxc_pencils_choose(vxc_pencils *self, const double *bench, double apart) {
    enum { SCATTER = 5701, PASSES = 3 }; /* the former is a prime above the number of views */
    eye eyes[VXC_PLANE_VIEWS];
    int views = self->seen.views, pairs = views * views;
    double room = VXC_MOST_PLANES * pow(VXC_FINEST_BLUR / self->seen.blur, 1.5);
    const vxc_detector *detector = &self->geometry->detector;
    double width = detector->columns * detector->pitch[VXC_COLUMN];
    double fan = self->geometry->circle.parallel ? 0 : width / bench[VXC_BENCH_SDD] / VXC_DEGREE;
    double widest = 180 - fmax(WIDE_FAN - fan, 0);
    for (int view = 0; view < views; view++)
        eyes[view] = eye_of(self, bench, view);
    self->count = self->planes = 0;
    for (int i = 0; i < PASSES * pairs && self->count < VXC_MOST_PENCILS && self->planes < room;
         i++) {
        int pair = i % pairs * SCATTER % pairs, first = pair / views, second = pair % views;
        double degrees = fabs((self->shares[first] - self->shares[second]) * bench[VXC_BENCH_ARC]);
        double between = fabs(remainder(degrees, 360));
        int pass = between > 140 ? 0 : i % pairs / 7 % PASSES;
        if (pass == i / pairs && (first < second) == (first + second) % 2 && degrees <= apart &&
            between > 5 && between <= widest)
            add_pencil(self, eyes, first, second);
    }
    qsort(self->at, (size_t)self->count, sizeof *self->at, by_views);
}

void vxc_pencils_prune(vxc_pencils *self, const double *bench) {
    eye eyes[VXC_PLANE_VIEWS];
    for (int view = 0; view < self->seen.views; view++)
        eyes[view] = eye_of(self, bench, view);
    for (vxc_pencil *pencil = self->at; pencil < self->at + self->count; pencil++) {
        const joint pair = joint_of(&eyes[pencil->views[0]], &eyes[pencil->views[1]]);
        float(*points)[3] = self->points + pencil->planes.first;
        int kept = 0;
        for (int i = 0; i < pencil->planes.count; i++)
            if (is_whole(self, pencil, &pair, points[i]))
                memmove(points[kept++], points[i], sizeof *points);
        self->planes -= pencil->planes.count - kept;
        pencil->planes.count = kept;
    }
}

typedef struct {
    vxc_pencils *pencils;
    int count, varied[N];             /* the numbers that have a unit */
    eye eyes[1 + N][VXC_PLANE_VIEWS]; /* as they are, and with each of those nudged */
} comparison;

/* The difference is counted in its own noise. Else the fit would lean toward lines that have less.
 */
static void add_plane(vxc_misfit *sum, const comparison *job, const joint *pairs,
                      const float point[3], const vxc_slope *const ends[2]) {
    double changes[N], says[] = {ends[0]->value[VXC_SLOPE], ends[1]->value[VXC_SLOPE]};
    double variance = LEAST_VARIANCE + ends[0]->value[VXC_VARIANCE] + ends[1]->value[VXC_VARIANCE];
    double weight = 1 / sqrt(variance), difference = (says[0] - says[1]) * weight;
    sum->cost += difference * difference;
    sum->energy += (says[0] * says[0] + says[1] * says[1]) * weight * weight;
    double by_line[2][3] = {0};
    for (int end = 0; job->count && end < 2; end++)
        for (int k = 0; k < 3; k++)
            by_line[end][k] =
                weight * ((end ? -1 : 1) * ends[end]->gradient[VXC_SLOPE][k] -
                          difference * weight * ends[end]->gradient[VXC_VARIANCE][k] / 2);
    for (int i = 0; i < job->count; i++) {
        double moves[2][3];
        for (int end = 0; end < 2; end++)
            line_of(moves[end], &pairs[1 + i], end, point);
        changes[i] = vxc_dot(by_line[0], moves[0]) + vxc_dot(by_line[1], moves[1]);
        sum->score[job->varied[i]] += changes[i] * difference;
        for (int k = 0; k <= i; k++)
            sum->normal[job->varied[i]][job->varied[k]] += changes[i] * changes[k];
    }
}

static vxc_status compare_pencil(void *context, int64_t index, int worker) {
    const comparison *job = context;
    vxc_pencil *pencil = &job->pencils->at[index];
    joint pairs[1 + N] = {0}; /* as it is, and then its derivatives */
    for (int i = 0; i <= job->count; i++) {
        pairs[i] = joint_of(&job->eyes[i][pencil->views[0]], &job->eyes[i][pencil->views[1]]);
        for (int k = 0; i && k < 18; k++) {
            double *entry = &pairs[i].to_line[k / 9][k / 3 % 3][k % 3];
            *entry = (*entry - pairs[0].to_line[k / 9][k / 3 % 3][k % 3]) / NUDGE;
        }
    }
    pencil->misfit = (vxc_misfit){0};
    for (int done = 0; done < pencil->planes.count; done += VXC_LINES_AT_ONCE) {
        float(*points)[3] = job->pencils->points + pencil->planes.first + done;
        int count = VXC_MIN(pencil->planes.count - done, VXC_LINES_AT_ONCE);
        vxc_slope slopes[2][VXC_LINES_AT_ONCE];
        for (int end = 0; end < 2; end++) {
            double lines[VXC_LINES_AT_ONCE][3];
            for (int i = 0; i < count; i++)
                line_of(lines[i], &pairs[0], end, points[i]);
            vxc_plane_slopes(slopes[end], &job->pencils->seen, pencil->views[end], lines, count);
        }
        for (int i = 0; i < count; i++)
            add_plane(&pencil->misfit, job, pairs, points[i],
                      (const vxc_slope *const[]){&slopes[0][i], &slopes[1][i]});
    }
    return VXC_OK;
}

vxc_misfit vxc_pencils_compare(vxc_pencils *self, const double *bench, const double *units) {
    comparison job = {.pencils = self};
    for (int i = 0; units && i < N; i++)
        if (units[i] != 0)
            job.varied[job.count++] = i;
    for (int i = 0; i <= job.count; i++) {
        double nudged[N];
        memcpy(nudged, bench, sizeof nudged);
        if (i)
            nudged[job.varied[i - 1]] += NUDGE * units[job.varied[i - 1]];
        for (int view = 0; view < self->seen.views; view++)
            job.eyes[i][view] = eye_of(self, nudged, view);
    }
    (void)vxc_pool_run(self->pool, self->count, compare_pencil, &job);
    vxc_misfit sum = {0};
    for (const vxc_pencil *pencil = self->at; pencil < self->at + self->count; pencil++) {
        sum.cost += pencil->misfit.cost;
        sum.energy += pencil->misfit.energy;
        for (int i = 0; i < N; i++) {
            sum.score[i] += pencil->misfit.score[i];
            for (int k = 0; k < N; k++)
                sum.normal[i][k] += pencil->misfit.normal[VXC_MAX(i, k)][VXC_MIN(i, k)];
        }
    }
    return sum;
}
