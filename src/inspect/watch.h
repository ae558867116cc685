/* What the watch for bad frames knows of each view. Only its own files include this. */
#pragma once

#include "data/source.h"
#include "device/pixel.h"
#include "geometry/trajectory.h"
#include "os/thread.h"

enum { BAND_ROWS = 4, STRIPS = 16, AIRY_STRIPS = 6, TORN_STRIPS = 3 };
enum { USUAL_VIEWS = 31, LONGEST_RUN = 64 };
enum { LINES = 16 }; /* rows at even steps, which are looked at if a run happens to read them */

/* A view is suspect if its level is off by this line integral, and this many usual deviations. */
#define LEAST_JUMP 0.25F
#define DEVIATIONS 8.F
#define BLACK 100.F  /* the level of a strip with no good reading */
#define BEAM_OFF 3.F /* counts that are this far below all others show no beam */
#define UNLIT 4.F    /* the same for a part of a view */
#define SMALL_TURN (6.5 * VXC_DEGREE)

typedef enum { UNREAD, UNJUDGED, GOOD, LEFT_OUT, DOUBTED } verdict;

typedef struct {
    float strips[STRIPS]; /* line integrals, but for a constant */
    float level;          /* of the second brightest */
    uint64_t hash;
    int stand_ins[2]; /* of one that is left out; the same twice at an end of the scan */
    _Atomic int state;
    _Atomic unsigned lit, unlit; /* a bit for each line that is plainly so */
} frame;

typedef struct {
    vxc_source source;
    const vxc_source *views;
    const int *numbers;
    bool counts, live;
    bool steady; /* the views go round a circle in small steps, so each is much like the next */
    vxc_range band;
    int strips;
    float dark[LINES + 1][STRIPS];  /* of each line, and then of the band */
    float usual, limit;             /* of the levels, and of how far one may be from that */
    int shades[2];                  /* strips at each side that are usually unlit */
    int admitted, latest, rejected; /* of live views: the good ones, the last, and bad ones since */
    float recent[USUAL_VIEWS];
    vxc_mutex lock;
    frame frames[];
} watch;

/* `image` may be NULL. */
void vxc_note_dark(watch *self, const float *image);
void vxc_note_lines(watch *self, int view, vxc_range rows, const void *pixels);
frame vxc_describe_frame(const watch *self, const void *band);

bool vxc_is_suspect(const watch *self, int view);

/* Whether the whole beam changes from a good view to the next. A sample that comes to fill the view
 * changes its level too, but not most of the strips that were brightest. */
bool vxc_beam_jumps(const watch *self, const frame *good, const frame *next);
