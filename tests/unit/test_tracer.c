/* The adjoint is the forward projector's, on every back end and by each of its ways. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/backends.h"
#include "harness.h"
#include "job/simulate/simulation.h"

enum { CASES = 30 };

static float *noise(size_t count, uint64_t seed) {
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * uniform(&seed) - 1);
    return values;
}

static double dot(const float *a, const float *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

typedef struct {
    vxc_projecting job;
    size_t voxels, pixels;
    float *volume, *views;
} trial;

/* Gives the volume's projections, and after them the views' adjoint. */
static float *both_ways(const trial *of, const vxc_backend *backend) {
    vxc_report *report = vxc_report_create();
    vxc_operator *tracer = NULL;
    float *results = allocate(of->pixels + of->voxels, sizeof *results);
    assert_done(backend->open_joseph(backend, &tracer, &of->job, report), report);
    const vxc_operator_methods *step = tracer->methods;
    int views = of->job.geometry->views;
    size_t view = vxc_view_floats(&of->job);
    step->begin(tracer, &(vxc_call){.report = report});
    float *volume = tracer->vectors->allocate(tracer, of->voxels),
          *integrals = tracer->vectors->allocate(tracer, of->pixels);
    tracer->vectors->upload(tracer, volume, of->volume, of->voxels);
    step->load(tracer, volume);
    step->forward(tracer, (vxc_subset){.views = {0, views}, .pixels = integrals});
    tracer->vectors->download(tracer, results, integrals, of->pixels);
    tracer->vectors->upload(tracer, integrals, of->views, of->pixels);
    step->load(tracer, NULL);
    step->adjoint(tracer, (vxc_subset){.views = {0, 1}, .pixels = integrals});
    step->adjoint(tracer, (vxc_subset){.views = {1, views - 1}, .pixels = integrals + view});
    step->store(tracer, 0, (vxc_slices[2]){{.voxels = volume}});
    tracer->vectors->download(tracer, results + of->pixels, volume, of->voxels);
    assert_done(step->end(tracer, true), report);
    vxc_operator_destroy(tracer);
    vxc_report_destroy(report);
    return results;
}

static double difference(const float *found, const float *expected, size_t count) {
    double gap = dot(found, found, count) - 2 * dot(found, expected, count);
    return sqrt(fabs(1 + gap / dot(expected, expected, count)));
}

/* One ray at a time, with none of the back ends' ways to be quick. */
static float *plain_projections(const trial *of) {
    const vxc_projecting *job = &of->job;
    const int *size = job->grid->size, columns = job->geometry->detector.columns;
    float *memory = allocate(vxc_ray_volume_floats(job->grid), sizeof *memory);
    float *pixels = allocate(of->pixels, sizeof *pixels);
    const vxc_ray_volume volume = vxc_ray_volume_in(memory, job->grid);
    memset(memory, 0, vxc_ray_volume_floats(job->grid) * sizeof *memory);
    for (int i = 0; i < (int)of->voxels; i++) {
        int x = i % size[VXC_X], y = i / size[VXC_X] % size[VXC_Y],
            z = i / size[VXC_X] / size[VXC_Y];
        if (!job->spans ||
            (x >= job->spans[y].first && x < job->spans[y].first + job->spans[y].count))
            volume.voxels[y * volume.strides[1] + x * volume.strides[0] + z] = of->volume[i];
    }
    for (int i = 0, each = (int)vxc_view_floats(job); i < (int)of->pixels; i++) {
        const vxc_rays rays = vxc_rays_of(job, i / each);
        const vxc_ray ray =
            vxc_ray_of(&volume, vxc_pixel_line(&rays, i % each / columns, i % columns));
        pixels[i] = vxc_ray_sum(&ray, volume.voxels);
    }
    free(memory);
    return pixels;
}

static void check(const target *on, const char *scan, bool upright, bool masked) {
    vxc_options *options = vxc_options_create();
    vxc_simulation *simulation = NULL;
    apply(options, scan);
    apply(options, on->settings);
    assert_int_equal(vxc_simulation_create(&simulation, options, NULL), VXC_OK);
    const vxc_grid *grid = &simulation->grid;
    vxc_range *spans = allocate((size_t)grid->size[VXC_Y], sizeof *spans);
    for (int y = 0; y < grid->size[VXC_Y]; y++)
        spans[y] = (vxc_range){y % 3, grid->size[VXC_X] - 5};
    trial of = {{&simulation->geometry, grid, masked ? spans : NULL,
                 .executor = vxc_integer(options, OPT_EXECUTOR),
                 .isa = vxc_integer(options, OPT_INSTRUCTION_SET), .pool = simulation->pool},
                vxc_volume_bytes(grid) / sizeof(float)};
    of.pixels = vxc_view_floats(&of.job) * (size_t)simulation->geometry.views;
    of.volume = noise(of.voxels, 1);
    of.views = noise(of.pixels, 2);
    if ((vxc_least_row_spacing(&of.job) > 0) != upright)
        fail_msg("%s does not take the way that it is meant to test", scan);

    /* With the views in the direction of the projections, the product is no small remainder. */
    float *first = plain_projections(&of);
    float scale = (float)sqrt((double)of.pixels / dot(first, first, of.pixels));
    for (size_t i = 0; i < of.pixels; i++)
        of.views[i] += scale * first[i];
    float *plain = both_ways(&of, vxc_backend_named("cpu")),
          *found = both_ways(&of, simulation->backend);
    double ratio = dot(found, of.views, of.pixels) / dot(found + of.pixels, of.volume, of.voxels);
    double gaps[] = {difference(found, first, of.pixels),
                     difference(found + of.pixels, plain + of.pixels, of.voxels)};
    if (!(fabs(ratio - 1) < 1e-5 && gaps[0] < 1e-4 && gaps[1] < 1e-4))
        fail_msg("%s: the products are off by %g, and the arrays by %g and %g", scan, ratio - 1,
                 gaps[0], gaps[1]);
    free(first);
    free(plain);
    free(found);
    free(of.volume);
    free(of.views);
    free(spans);
    vxc_simulation_destroy(simulation);
    vxc_options_destroy(options);
}

/* Eight views put rays exactly between two leading axes. */
static void upright_detectors(void **state) {
    const target *on = usable_target(state);
    check(on, "views=8 columns=21 rows=60 sod=60 sdd=120 size=19,22,50", true, false);
    check(on, "views=8 columns=21 rows=50 beam=parallel size=19,22,50", true, true);
    check(on,
          "views=5 columns=40 rows=90 sod=80 sdd=160 size=9,11,49 voxel-size=1.9,1.3,1.4 "
          "center=12.3 center-row=30.7 offset=1,-2,3 axis-shift=2",
          true, true);
    check(on,
          "views=5 columns=9 rows=20 sod=40 sdd=80 size=23,20,135 voxel-size=0.2,0.2,0.1 "
          "start-angle=17",
          true, false);
    check(on, "views=19 columns=60 rows=140 sod=200 sdd=400 size=60,64,140", true, false);
    check(on, "views=8 columns=13 rows=230 sod=300 sdd=600 size=11,14,240", true, true);
    check(on, "views=8 columns=13 rows=420 beam=parallel size=11,14,120 voxel-size=1,1,3", true,
          false);
}

/* The helices are long enough for a GPU to take their views in parts. */
static void curved_detectors_and_helices(void **state) {
    const target *on = usable_target(state);
    check(on, "views=8 columns=41 rows=60 sod=30 sdd=60 size=19,22,50 detector=curved", true, true);
    check(on,
          "views=5 columns=12 rows=20 sod=20 sdd=40 size=23,20,60 voxel-size=0.2,0.2,0.2 "
          "center=4.3 center-row=7.7 axis-shift=0.5 detector=curved",
          true, false);
    check(on, "views=8 columns=15 rows=250 sod=300 sdd=600 size=13,11,200 detector=curved", true,
          false);
    check(on, "views=5 columns=41 rows=30 sod=30 sdd=60 size=19,22,20 tilt=3 detector=curved",
          false, false);
    check(on, "views=150 arc=7000 feed=-7 columns=9 rows=16 sod=14 sdd=28 size=8,7,300", true,
          false);
    check(on, "views=150 arc=7000 feed=7 columns=9 rows=16 beam=parallel size=8,7,150", true,
          false);
}

static void any_other_geometry(void **state) {
    const target *on = usable_target(state);
    check(on, "views=5 columns=21 rows=50 sod=60 sdd=120 size=19,22,50 tilt=3 axis-lean=9", false,
          true);
    check(on, "views=8 columns=33 rows=37 sod=90 sdd=180 size=35,33,40 tilt=-1 flip=rows", false,
          false);
    check(on, "views=5 columns=21 rows=40 sod=14 sdd=28 size=19,22,12 axis-lean=30 tilt=12", false,
          false);
    check(on, "views=5 columns=21 rows=70 beam=parallel size=9,11,30 voxel-size=2.2 tilt=2", false,
          true);
    check(on, "views=5 columns=20 sod=12 sdd=24 size=13,13,90 voxel-size=0.8,0.8,0.1", false,
          false);
    check(on, "views=5 columns=21 rows=20 sod=60 sdd=120 size=19,22,9 axis-lean=-70", false, false);
    check(on, "views=6 columns=31 rows=40 sod=90 sdd=180 size=75,68,7 axis-lean=58 tilt=4", false,
          false);
    check(on, "views=7 columns=33 rows=1 beam=parallel size=30,30,1", true, false);
}

static double between(uint64_t *seed, double low, double high) {
    return low * pow(high / low, uniform(seed));
}

static double either_way(uint64_t *seed, double low, double high) {
    double size = between(seed, low, high);
    return uniform(seed) < 0.5 ? size : -size;
}

/* Rays lie from far closer than the voxels to far apart, a slight tilt leaves the leading axis of a
 * diagonal view to rounding, and the source may be within the volume's box. */
static void seeded_skewed_fans(void **state) {
    const target *on = usable_target(state);
    const char *kinds[] = {"", "flip=rows", "detector=curved", "beam=parallel", "feed=9"};
    for (int i = 0; i < CASES; i++) {
        uint64_t seed = 1000 + (uint64_t)i;
        double tilt = either_way(&seed, 2e-3, 14), lean = i % 3 ? 0 : either_way(&seed, 1, 45);
        double sod = between(&seed, 22, 400), tall = between(&seed, 14, i % 8 ? 60 : 330);
        double voxel = between(&seed, 0.3, 1.5), height = between(&seed, 0.2, 5);
        double rows = fmin(fmax(tall * height * between(&seed, 0.5, 2), 12), 330);
        double up = either_way(&seed, 0.1, 0.3 * rows), aside = either_way(&seed, 0.1, 5);
        const char *kind = kinds[i % COUNT(kinds)];
        char scan[400], distances[64] = "";
        if (!strstr(kind, "parallel"))
            snprintf(distances, sizeof distances, "sod=%g sdd=%g", sod, 2 * sod);
        snprintf(scan, sizeof scan,
                 "views=8 columns=19 rows=%d pixel-size=%d %s %s tilt=%g axis-lean=%g "
                 "size=21,18,%d voxel-size=%g,%g,%g offset=%g,0,%g start-angle=%d",
                 (int)rows, *distances ? 2 : 1, distances, kind, tilt, lean, (int)tall, voxel,
                 i % 2 ? voxel : 1.3 * voxel, height, aside, up, i % 4 == 1 ? 0 : i);
        check(on, scan, false, i % 7 == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(upright_detectors), cmocka_unit_test(curved_detectors_and_helices),
        cmocka_unit_test(any_other_geometry), cmocka_unit_test(seeded_skewed_fans)};
    return run_on_targets(tests, COUNT(tests));
}
