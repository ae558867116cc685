/* How one view differs from the scene's picture of it, and how that changes with its move.
 *
 * The picture is moved, never the view, so that noise and what is fixed to the detector stay in
 * their pixels. The misfit of a difference r is r'Cr. C is the ramp filter along the rows, under
 * which projecting keeps lengths, so the scene is found in few steps. It ignores an even level,
 * since the source's strength may vary. */
#pragma once

#include "align/scene.h"
#include "align/spline.h"

typedef struct vxc_matching {
    const vxc_reduced *level;
    const vxc_scene *scene;
    int freedoms;  /* the first so many are followed */
    float *even;   /* C of an even row, before that is ignored */
    double weight; /* and the misfit of an even image */
} vxc_matching;

/* Free `even`, also after a failure. */
vxc_status vxc_matching_make(vxc_matching *matching, const vxc_reduced *level,
                             const vxc_scene *scene, int freedoms);

vxc_lookup vxc_lookup_of(const vxc_matching *matching, vxc_move move);

/* The turn by which the derivative of a picture is taken. */
double vxc_nudge(const vxc_scene *scene);

/* Fills 1 + `freedoms` images: the moved picture less the view, and the derivatives of that. If the
 * turn is followed, `nudged` is the picture at a slightly greater angle. */
void vxc_compare(float *images, const vxc_matching *matching, int view, vxc_move move,
                 const float *picture, const float *nudged);

/* Sets `weighed` to C r, and returns r'Cr. */
double vxc_weigh(float *weighed, const float *image, const vxc_matching *matching);

double vxc_inner(const float *a, const float *b, size_t count);
void vxc_add_scaled(float *to, double scale, const float *from, size_t count);

/* J'CJ, for the derivatives J of one view. */
typedef struct vxc_stiffness {
    double of[VXC_FREEDOMS][VXC_FREEDOMS];
} vxc_stiffness;

/* `spare` is an image. */
vxc_stiffness vxc_stiffness_of(const float *derivatives, float *spare,
                               const vxc_matching *matching);

/* Newton's step against that gradient. `damping` is added to the diagonal; where it is infinite,
 * the step is 0. */
vxc_move vxc_newton_step(vxc_stiffness stiffness, const double damping[VXC_FREEDOMS],
                         vxc_move gradient);
