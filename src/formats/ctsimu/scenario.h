/* CTSimU scenarios: JSON files that place a source, a stage and a detector for each view. */
#pragma once

#include <jansson.h>

#include "formats/scanners/reading.h"

/* A JSON file that is being read. Failures go to `reading`. */
typedef struct vxc_scenario {
    vxc_reading *reading;
    char path[VXC_PATH_SIZE];
    json_t *root;
    int views;
    int unknown; /* the drifts and deviations so far that the reconstruction is not to know */
} vxc_scenario;

/* Release `root`, also after a failure. */
bool vxc_scenario_load(vxc_scenario *file, vxc_reading *reading, const char *path);

/* What lies at a path such as "geometry/source/type"; NULL if that is missing or null. */
json_t *vxc_scenario_find(const json_t *json, const char *path);

/* These take a parameter that is bare, or has its `value` in an object. Missing text is "". */
const char *vxc_scenario_text(const json_t *json, const char *path);
bool vxc_scenario_flag(const json_t *json, const char *path, bool otherwise);

/* In mm or radians. If `otherwise` is NAN, the parameter must be there. */
typedef enum { VXC_SCENARIO_PLAIN, VXC_SCENARIO_LENGTH, VXC_SCENARIO_ANGLE } vxc_quantity;
double vxc_scenario_number(vxc_scenario *file, const json_t *json, const char *path,
                           vxc_quantity quantity, double otherwise);

/* Adds the parameter's known drifts to a number for each view. Those lie `step` numbers apart. */
void vxc_scenario_add_drifts(vxc_scenario *file, const json_t *json, const char *path,
                             vxc_quantity quantity, double *numbers, size_t step);

/* Finds a file that this one names, as vxc_find_folder finds a folder. */
bool vxc_scenario_locate(char path[VXC_PATH_SIZE], const vxc_scenario *file, const char *named);

/* Sets `vectors`, in the stage's frame, for pixels of so many columns and rows of the detector. */
void vxc_scenario_trajectory(vxc_scenario *file, const double binning[2], bool parallel);
