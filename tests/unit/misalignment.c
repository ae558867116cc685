#include "misalignment.h"

#include "harness.h"
#include "vec3.h"

static double up_to(double most, uint64_t *seed) {
    return most * (2 * uniform(seed) - 1);
}

static void turn_detector(reference_pose *pose, vec3 axis, double degrees) {
    pose->column = turned(pose->column, unit(axis), degrees);
    pose->row = turned(pose->row, unit(axis), degrees);
}

reference_pose *misaligned(const reference_scan *circle, const misalignment *faults) {
    const vec3 axes[] = {{.x = 1}, {.y = 1}, {.z = 1}};
    reference_pose *poses = allocate((size_t)circle->views, sizeof *poses);
    uint64_t seed = 11;
    for (int view = 0; view < circle->views; view++) {
        reference_pose pose = reference_pose_of(circle, view);
        pose.middle = moved(pose.middle, up_to(faults->jump, &seed), pose.column);
        pose.middle = moved(pose.middle, up_to(faults->jump, &seed), pose.row);
        turn_detector(&pose, cross(pose.column, pose.row), up_to(faults->roll, &seed));
        turn_detector(&pose, pose.row, faults->yaw);
        turn_detector(&pose, pose.column, faults->pitch);
        for (int i = 0; i < COUNT(axes); i++) {
            double angle = up_to(faults->wobble, &seed), step = up_to(faults->runout, &seed);
            turn_detector(&pose, axes[i], angle);
            pose.middle = moved(turned(pose.middle, axes[i], angle), step, axes[i]);
            pose.source =
                moved(turned(pose.source, axes[i], angle), circle->parallel ? 0 : step, axes[i]);
        }
        poses[view] = pose;
    }
    return poses;
}
