/* Fitting the scene and the views' moves together, at one level. */
#pragma once

#include "align/misfit.h"

/* Whether a freedom of the views keeps its start, changes alike in all, or in each by itself. */
typedef enum { VXC_HELD, VXC_SHARED, VXC_FREE } vxc_leeway;

typedef struct vxc_fitting {
    const vxc_reduced *level;
    vxc_scene *scene; /* is changed, as are the moves */
    vxc_move *moves;  /* of all the scan's views */
    const vxc_move *starts;
    vxc_leeway leeway[VXC_FREEDOMS];
    int steps;
    bool fresh; /* the scene is empty */
    const vxc_run *run;
    int done, total; /* steps before this fit and in all, for the progress */
} vxc_fitting;

/* What a fit leaves. The sums are over a view, and are means of the views that were fitted. */
typedef struct vxc_fit {
    int count, *views; /* which are enough for the scene, and spread over the scan */
    float *pattern;    /* that is fixed to the detector, as it shows in each difference */
    double misfit;
    double stiffness[VXC_FREEDOMS]; /* the misfit of a move by one unit */

    /* The same for the two shifts, of the views themselves and of their differences. */
    double detail[2], noise[2];
} vxc_fit;

/* Free the fit, also after a failure. */
vxc_status vxc_fit_make(vxc_fit *fit, const vxc_fitting *fitting);
void vxc_fit_free(vxc_fit *fit);

/* The floats that it takes meanwhile, with the scene's. */
uint64_t vxc_fit_floats(const vxc_fitting *fitting);

/* The freedoms up to the last that is not held; at least the shifts. */
int vxc_freedoms_followed(const vxc_leeway leeway[VXC_FREEDOMS]);

/* For vxc_newton_step: it holds what is not free, and views that show next to nothing. */
void vxc_damping_of(double damping[VXC_FREEDOMS], const vxc_fit *fit, const vxc_fitting *fitting);

/* Of a view's misfit, by its move. `weighed` is C times its difference. */
vxc_move vxc_gradient_of(const vxc_fit *fit, const vxc_fitting *fitting, int view,
                         const float *weighed, const float *derivatives);

/* The view's move, if its shifts had changed by the median of those about it. */
vxc_move vxc_guess_for(const vxc_fitting *fitting, int view);

/* Matches each view that the fit left out, or that has gone astray, to the scene. */
vxc_status vxc_match_others(const vxc_fit *fit, const vxc_fitting *fitting);
