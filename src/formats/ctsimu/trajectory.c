/* Where a scenario puts the source and the detector in each view, as the stage sees them. As in the
 * CTSimU toolbox, a part is first turned by the scan, then deviates, and then its centre drifts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ctsimu/scenario.h"
#include "geometry/vectors.h"

enum { MOST_DEVIATIONS = 32 };
enum { U, V, W };

/* A part's own frame, in the world's. */
typedef struct {
    double center[3], axes[3][3];
} frame;

typedef struct {
    double axis[3], pivot[3], amount;
} deviation;

#define STEP_OF(type) (sizeof(type) / sizeof(double))

/* Sets a number for each view to the parameter's value with its drifts. */
static void read_course(vxc_scenario *file, const json_t *json, const char *path,
                        vxc_quantity quantity, double *numbers, size_t step) {
    double value = vxc_scenario_number(file, json, path, quantity, NAN);
    for (int view = 0; view < file->views; view++)
        numbers[view * step] = value;
    vxc_scenario_add_drifts(file, json, path, quantity, numbers, step);
}

/* The same for a vector, or an axis that is named by its letter. Returns whether it is in the
 * part's own frame. */
static bool read_vector(vxc_scenario *file, const json_t *json, const char *path,
                        vxc_quantity quantity, double *numbers, size_t step) {
    static const char letters[] = "xyzuvwrst";
    char member[128];
    int named = vxc_list_index("x|y|z|u|v|w|r|s|t", vxc_scenario_text(json, path)), first = 6;
    while (first && !vxc_scenario_find(
                        json, vxc_format(member, sizeof member, "%s/%c", path, letters[first])))
        first -= 3;
    for (int i = 0; i < 3; i++) {
        vxc_format(member, sizeof member, "%s/%c", path, letters[first + i]);
        if (named < 0)
            read_course(file, json, member, quantity, numbers + i, step);
        for (int view = 0; named >= 0 && view < file->views; view++)
            numbers[view * step + i] = i == named % 3;
    }
    return (named < 0 ? first : named) >= 3;
}

static bool normalise(double vector[3]) {
    double length = sqrt(vxc_dot(vector, vector));
    for (int i = 0; i < 3; i++)
        vector[i] /= length;
    return length > 0 && isfinite(length);
}

static void to_world(double vector[3], const frame *part) {
    const double local[] = {vector[U], vector[V], vector[W]};
    for (int i = 0; i < 3; i++)
        vector[i] =
            local[U] * part->axes[U][i] + local[V] * part->axes[V][i] + local[W] * part->axes[W][i];
}

static void rotate(frame *part, const deviation *by) {
    double arm[3];
    for (int i = 0; i < 3; i++) {
        vxc_turn_about(part->axes[i], by->axis, by->amount);
        arm[i] = part->center[i] - by->pivot[i];
    }
    vxc_turn_about(arm, by->axis, by->amount);
    for (int i = 0; i < 3; i++)
        part->center[i] = by->pivot[i] + arm[i];
}

/* `each` is room for the deviation in every view. */
static void deviate(vxc_scenario *file, const json_t *json, const char *name, frame *frames,
                    deviation *each) {
    int kind = vxc_list_index("translation|rotation", vxc_scenario_text(json, "type"));
    if (kind < 0) {
        vxc_reading_refuse(file->reading,
                           "%s: a deviation of the %s has the type `%.40s`; only translation and "
                           "rotation are known",
                           file->path, name, vxc_scenario_text(json, "type"));
        return;
    }
    const size_t step = STEP_OF(deviation);
    memset(each, 0, (size_t)file->views * sizeof *each);
    read_course(file, json, "amount", kind ? VXC_SCENARIO_ANGLE : VXC_SCENARIO_LENGTH,
                &each->amount, step);
    bool own_axis = read_vector(file, json, "axis", VXC_SCENARIO_PLAIN, each->axis, step);
    bool own_pivot = !kind || !vxc_scenario_find(json, "pivot") ||
                     read_vector(file, json, "pivot", VXC_SCENARIO_LENGTH, each->pivot, step);
    for (int view = 0; view < file->views && file->reading->status == VXC_OK; view++) {
        frame *part = &frames[view];
        deviation *by = &each[view];
        if (own_axis)
            to_world(by->axis, part);
        if (own_pivot)
            to_world(by->pivot, part);
        if (!normalise(by->axis))
            vxc_reading_refuse(file->reading,
                               "%s: a deviation of the %s has an axis of no length; correct it",
                               file->path, name);
        for (int i = 0; i < 3; i++) {
            by->pivot[i] += own_pivot ? part->center[i] : 0;
            part->center[i] += kind ? 0 : by->amount * by->axis[i];
        }
        if (kind)
            rotate(part, by);
    }
}

/* Whether a `deviation`, as versions before 1.0 had it, moves anything. */
static bool moves(json_t *json) {
    const char *key;
    json_t *member;
    bool found = json_number_value(json) != 0 || json_array_size(json);
    json_object_foreach(json, key, member) found |=
        strcmp(key, "uncertainty") != 0 && moves(member);
    return found;
}

static void deviate_all(vxc_scenario *file, const json_t *part, const char *name, frame *frames) {
    vxc_reading *reading = file->reading;
    json_t *list = vxc_scenario_find(part, "deviations"),
           *old = vxc_scenario_find(part, "deviation");
    size_t count = json_is_array(list) ? json_array_size(list) : list != NULL;
    bool is_old = moves(old), is_known = vxc_scenario_flag(old, "known_to_reconstruction", true);
    file->unknown += is_old && !is_known;
    if (count > MOST_DEVIATIONS || (is_old && is_known))
        vxc_reading_refuse(reading,
                           "%s: the %s has a `deviation` of an early version, or over %d "
                           "`deviations`; write it as version 1.2 does",
                           file->path, name, MOST_DEVIATIONS);
    deviation *each = malloc((size_t)file->views * sizeof *each);
    if (!each)
        vxc_reading_try(reading, vxc_no_memory(reading->report));
    for (size_t i = 0; each && i < count && reading->status == VXC_OK; i++) {
        const json_t *json = json_is_array(list) ? json_array_get(list, i) : list;
        if (vxc_scenario_flag(json, "known_to_reconstruction", true))
            deviate(file, json, name, frames, each);
        else
            file->unknown++;
    }
    free(each);
}

/* The part turns about its w, from the angle `start` on, by `step` for each view. */
static void place(vxc_scenario *file, const char *name, double start, double step, frame *frames) {
    const json_t *root = file->root;
    char path[64], centers[3][64];
    double center[3];
    for (int i = 0; i < 3; i++) {
        vxc_format(centers[i], sizeof centers[i], "geometry/%s/center/%c", name, "xyz"[i]);
        center[i] = vxc_scenario_number(file, root, centers[i], VXC_SCENARIO_LENGTH, NAN);
    }
    bool own = false;
    for (int axis = U; axis <= W; axis += W - U)
        own |= read_vector(
            file, root, vxc_format(path, sizeof path, "geometry/%s/vector_%c", name, "uvw"[axis]),
            VXC_SCENARIO_PLAIN, frames->axes[axis], STEP_OF(frame));
    for (int view = 0; view < file->views && file->reading->status == VXC_OK; view++) {
        double(*axes)[3] = frames[view].axes;
        memcpy(frames[view].center, center, sizeof center);
        if (own || !normalise(axes[U]) || !normalise(axes[W]) ||
            fabs(vxc_dot(axes[U], axes[W])) > 1e-3)
            vxc_reading_refuse(
                file->reading,
                "%s, view %d: the %s's vector_u and vector_w are not at right angles "
                "in x, y and z; correct them",
                file->path, view, name);
        vxc_turn_about(axes[U], axes[W], start + view * step);
        vxc_cross(axes[V], axes[W], axes[U]);
        normalise(axes[V]);
        vxc_cross(axes[U], axes[V], axes[W]);
    }
    deviate_all(file, vxc_scenario_find(root, vxc_format(path, sizeof path, "geometry/%s", name)),
                name, frames);
    for (int i = 0; i < 3; i++)
        vxc_scenario_add_drifts(file, root, centers[i], VXC_SCENARIO_LENGTH, frames->center + i,
                                STEP_OF(frame));
}

static void place_stage(vxc_scenario *file, frame *frames) {
    const json_t *root = file->root;
    double start =
        vxc_scenario_number(file, root, "acquisition/start_angle", VXC_SCENARIO_ANGLE, 0);
    double stop =
        vxc_scenario_number(file, root, "acquisition/stop_angle", VXC_SCENARIO_ANGLE, NAN);
    const char *direction = vxc_scenario_text(root, "acquisition/direction");
    if (stop < start || (*direction && vxc_list_index("CCW|CW", direction) < 0))
        vxc_reading_refuse(file->reading,
                           "%s: start_angle may not be past stop_angle, and direction must be CCW "
                           "or CW; correct them",
                           file->path);
    double sense = vxc_compare_words(direction, "CW") == 0 ? -1 : 1;
    int steps = file->views - vxc_scenario_flag(root, "acquisition/include_final_angle", false);
    place(file, "stage", sense * start, sense * (stop - start) / VXC_MAX(steps, 1), frames);
}

/* A direction times `scale`, or with a `scale` of 0 a point, as the stage sees it. */
static void to_stage(double seen[3], const double world[3], double scale, const frame *stage) {
    for (int i = 0; i < 3; i++)
        seen[i] = scale != 0
                      ? scale * vxc_dot(world, stage->axes[i])
                      : vxc_dot(world, stage->axes[i]) - vxc_dot(stage->center, stage->axes[i]);
}

static void fill(vxc_scenario *file, vxc_vectors *vectors, frame *stage, frame *part,
                 const double binning[2], bool parallel) {
    place_stage(file, stage);
    place(file, "source", 0, 0, part);
    for (int view = 0; view < file->views; view++)
        to_stage(vectors[view].source, parallel ? part[view].axes[W] : part[view].center, parallel,
                 &stage[view]);
    place(file, "detector", 0, 0, part);
    read_course(file, file->root, "detector/pixel_pitch/u", VXC_SCENARIO_LENGTH, vectors->column,
                STEP_OF(vxc_vectors));
    read_course(file, file->root, "detector/pixel_pitch/v", VXC_SCENARIO_LENGTH, vectors->row,
                STEP_OF(vxc_vectors));
    for (int view = 0; view < file->views && file->reading->status == VXC_OK; view++) {
        vxc_vectors *each = &vectors[view];
        if (!(each->column[0] > 0 && each->row[0] > 0))
            vxc_reading_refuse(file->reading, "%s, view %d: pixel_pitch is not above 0; correct it",
                               file->path, view);
        to_stage(each->middle, part[view].center, 0, &stage[view]);
        to_stage(each->column, part[view].axes[U], binning[0] * each->column[0], &stage[view]);
        to_stage(each->row, part[view].axes[V], binning[1] * each->row[0], &stage[view]);
    }
}

void vxc_scenario_trajectory(vxc_scenario *file, const double binning[2], bool parallel) {
    size_t views = (size_t)file->views;
    vxc_buffer list = {0};
    vxc_vectors *vectors = vxc_buffer_add(&list, NULL, views * sizeof *vectors);
    frame *frames = calloc(2 * views, sizeof *frames);
    if (vectors && frames)
        fill(file, vectors, frames, frames + views, binning, parallel);
    else
        vxc_reading_try(file->reading, vxc_no_memory(file->reading->report));
    free(frames);
    vxc_reading_set_list(file->reading, "vectors", file->path, list);
}
