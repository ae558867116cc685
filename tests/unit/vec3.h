/* Arithmetic on points and directions, for the float64 reference and the tests of geometry. */
#pragma once

#include <math.h>

#include "reference.h"

#define RADIANS(degrees) ((degrees)*M_PI / 180)

static inline vec3 scaled(double factor, vec3 a) {
    return (vec3){.x = factor * a.x, .y = factor * a.y, .z = factor * a.z};
}

/* a + factor * b */
static inline vec3 moved(vec3 a, double factor, vec3 b) {
    return (vec3){.x = a.x + factor * b.x, .y = a.y + factor * b.y, .z = a.z + factor * b.z};
}

static inline vec3 minus(vec3 a, vec3 b) {
    return moved(a, -1, b);
}

static inline double dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 cross(vec3 a, vec3 b) {
    return (vec3){
        .x = a.y * b.z - a.z * b.y, .y = a.z * b.x - a.x * b.z, .z = a.x * b.y - a.y * b.x};
}

static inline double norm(vec3 a) {
    return sqrt(dot(a, a));
}

static inline vec3 unit(vec3 a) {
    return scaled(1 / norm(a), a);
}

/* As seen from above: without its part along z. */
static inline vec3 from_above(vec3 a) {
    return (vec3){.x = a.x, .y = a.y};
}

/* Turned counter-clockwise about a unit vector, by Rodrigues' formula. */
static inline vec3 turned(vec3 a, vec3 axis, double degrees) {
    double c = cos(RADIANS(degrees)), s = sin(RADIANS(degrees));
    return moved(moved(scaled(c, a), s, cross(axis, a)), (1 - c) * dot(axis, a), axis);
}
