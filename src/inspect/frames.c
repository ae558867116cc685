/* Judging each view, and standing in for the bad ones. */
#include "inspect/frames.h"

#include <stdlib.h>

#include "core/quantile.h"
#include "inspect/watch.h"

static void note(watch *self, int view, const void *band) {
    frame made = vxc_describe_frame(self, band), *to = &self->frames[view];
    vxc_lock(&self->lock);
    if (to->state == UNREAD) {
        memcpy(to, &made, offsetof(frame, state));
        to->state = UNJUDGED;
    }
    vxc_unlock(&self->lock);
}

static vxc_status probe(watch *self, int view, vxc_report *report) {
    if (self->frames[view].state != UNREAD)
        return VXC_OK;
    void *band = malloc((size_t)self->band.count * vxc_source_row_bytes(self->views));
    vxc_status status = band ? self->views->read(self->views, view, self->band, band, report)
                             : vxc_no_memory(report);
    if (status == VXC_OK)
        note(self, view, band);
    free(band);
    return status;
}

/* Views without a beam are never the usual ones, even if they are the most. Unlike those of a
 * dense sample that fills the view, they all have one level. */
static void learn(watch *self, const float *levels, size_t count) {
    float sorted[USUAL_VIEWS];
    vxc_quantile(memcpy(sorted, levels, count * sizeof *levels), count, 0);
    for (size_t lit = 1; lit < count; lit++)
        if (sorted[lit] == BLACK ||
            (self->counts && 5 * lit >= count && sorted[lit] - sorted[lit - 1] > BEAM_OFF &&
             sorted[count - 1] - sorted[lit] < LEAST_JUMP))
            count = lit;
    self->usual = vxc_quantile(sorted, count, 0.5);
    for (size_t i = 0; i < count; i++)
        sorted[i] = fabsf(sorted[i] - self->usual);
    self->limit = fmaxf(LEAST_JUMP, DEVIATIONS * 1.48F * vxc_quantile(sorted, count, 0.5));
}

static int longest_run(const watch *self) {
    return VXC_CLAMP(self->source.views / 10, 1, LONGEST_RUN);
}

/* The strips at one side that no beam reaches. */
static int shade_of(const watch *self, const frame *own, int side) {
    int count = 0;
    while (count < self->strips &&
           own->strips[side ? self->strips - 1 - count : count] > self->usual + UNLIT)
        count++;
    return count;
}

static bool is_shaded(const watch *self, int view) {
    bool shaded = false;
    for (int side = 0; self->steady && side < 2; side++)
        shaded |= shade_of(self, &self->frames[view], side) >= self->shades[side] + TORN_STRIPS;
    return shaded && !vxc_is_suspect(self, view);
}

/* Whether a side goes black at once. A dense part creeps in by a strip or two in a step. */
static bool tears(const watch *self, const frame *good, const frame *next) {
    int lost = 0;
    for (int side = 0; side < 2; side++)
        for (int i = shade_of(self, next, side) - 1; i >= 0; i--) {
            int strip = side ? self->strips - 1 - i : i;
            lost += good->strips[strip] < fminf(self->usual + UNLIT, next->strips[strip] - 2) &&
                    good->strips[strip] < self->usual + BEAM_OFF;
        }
    return lost >= TORN_STRIPS;
}

/* A way for a frame to be bad: what makes it suspect, and what confirms that beside a good one. */
typedef struct {
    bool (*suspects)(const watch *self, int view);
    bool (*confirms)(const watch *self, const frame *good, const frame *next);
    verdict if_long;
} flaw;

/* A run of suspect views is left out if it is short, and the flaw is confirmed at its ends. */
static vxc_status try_flaw(verdict *found, int ends[2], watch *self, int view, const flaw *kind,
                           vxc_report *report) {
    int views = self->source.views;
    ends[0] = ends[1] = view;
    *found = kind->suspects(self, view) ? LEFT_OUT : GOOD;
    for (int side = 0; *found != GOOD && side < 2; side++) {
        int step = side ? 1 : -1, *at = &ends[side];
        for (*at += step; *at >= 0 && *at < views && abs(*at - view) <= longest_run(self);
             *at += step) {
            VXC_TRY(probe(self, *at, report));
            if (!kind->suspects(self, *at))
                break;
        }
        bool met = *at >= 0 && *at < views && abs(*at - view) <= longest_run(self);
        if (met && !kind->confirms(self, &self->frames[*at], &self->frames[*at - step]))
            *found = GOOD;
    }
    if (*found != GOOD &&
        (ends[1] - ends[0] - 1 > longest_run(self) || (ends[0] < 0 && ends[1] == views)))
        *found = kind->if_long;
    return VXC_OK;
}

static vxc_status judge(watch *self, int view, vxc_report *report) {
    static const flaw flaws[] = {{vxc_is_suspect, vxc_beam_jumps, DOUBTED},
                                 {is_shaded, tears, GOOD}};
    VXC_TRY(probe(self, view, report));
    frame *own = &self->frames[view];
    if (own->state != UNJUDGED)
        return VXC_OK;
    int ends[2];
    verdict found = GOOD;
    for (int i = 0; found == GOOD && i < VXC_COUNT(flaws); i++)
        VXC_TRY(try_flaw(&found, ends, self, view, &flaws[i], report));
    vxc_lock(&self->lock);
    if (own->state == UNJUDGED) {
        own->stand_ins[0] = ends[ends[0] < 0];
        own->stand_ins[1] = ends[ends[1] < self->source.views];
        own->state = found;
    }
    vxc_unlock(&self->lock);
    return VXC_OK;
}

static vxc_status blend(const watch *self, int view, vxc_range rows, void *pixels,
                        vxc_report *report) {
    const int *from = self->frames[view].stand_ins;
    size_t count = (size_t)rows.count * (size_t)self->source.columns;
    vxc_preparation p = {.pixel_bytes = (int)vxc_type_size(vxc_pixel_type(self->source.stored))};
    VXC_TRY(self->views->read(self->views, from[0], rows, pixels, report));
    if (from[0] == from[1])
        return VXC_OK;
    void *later = malloc(count * (size_t)p.pixel_bytes);
    vxc_status status = later ? self->views->read(self->views, from[1], rows, later, report)
                              : vxc_no_memory(report);
    float share = (float)(view - from[0]) / (float)(from[1] - from[0]);
    for (size_t i = 0; status == VXC_OK && i < count; i++) {
        float a = vxc_stored(&p, pixels, i), b = vxc_stored(&p, later, i);
        /* It is the line integrals that are blended. */
        float value = self->counts && a > 0 && b > 0 ? a * powf(b / a, share) : a + share * (b - a);
        if (p.pixel_bytes == 1)
            ((uint8_t *)pixels)[i] = (uint8_t)lrintf(value);
        else if (p.pixel_bytes == 2)
            ((uint16_t *)pixels)[i] = (uint16_t)lrintf(value);
        else
            ((float *)pixels)[i] = value;
    }
    free(later);
    return status;
}

static vxc_status read_frame(const vxc_source *source, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    watch *self = (watch *)source; /* which only learns of its views, under the lock */
    const frame *own = &self->frames[view];
    if (self->live || own->state != LEFT_OUT) {
        VXC_TRY(self->views->read(self->views, view, rows, pixels, report));
        vxc_note_lines(self, view, rows, pixels);
    }
    if (self->live)
        return VXC_OK;
    int above = self->band.first - rows.first;
    if (own->state == UNREAD && above >= 0 && above + self->band.count <= rows.count)
        note(self, view, (const char *)pixels + (size_t)above * vxc_source_row_bytes(source));
    VXC_TRY(judge(self, view, report));
    return own->state == LEFT_OUT ? blend(self, view, rows, pixels, report) : VXC_OK;
}

static void destroy(vxc_source *source) {
    vxc_mutex_destroy(&((watch *)source)->lock);
    free(source);
}

static bool is_steady(const vxc_trajectory *geometry) {
    double turned = 0;
    for (int view = 1; view < geometry->views; view++)
        turned += fabs(remainder(geometry->angles[view] - geometry->angles[view - 1], 2 * VXC_PI));
    return vxc_keeps_to_circle(geometry) && turned < SMALL_TURN * (geometry->views - 1);
}

vxc_status vxc_frames_await(vxc_source **frames, vxc_watched scan, vxc_report *report) {
    const vxc_source *views = scan.views;
    watch *self = calloc(1, sizeof *self + (size_t)views->views * sizeof(frame));
    if (!self)
        return vxc_no_memory(report);
    int rows = VXC_MIN(views->rows, BAND_ROWS);
    *self = (watch){.source = *views,
                    .views = views,
                    .numbers = scan.numbers,
                    .counts = scan.counts,
                    .steady = is_steady(scan.geometry),
                    .live = true,
                    .band = {(views->rows - rows) / 2, rows},
                    .strips = VXC_MIN(views->columns, STRIPS),
                    .lock = VXC_MUTEX_INIT};
    vxc_note_dark(self, scan.dark);
    self->source.read = read_frame;
    self->source.destroy = destroy;
    *frames = &self->source;
    return VXC_OK;
}

vxc_status vxc_frames_admit(bool *good, vxc_source *frames, int view, vxc_report *report) {
    watch *self = (watch *)frames;
    frame *own = &self->frames[view];
    own->state = UNREAD; /* a push that has failed may be made again */
    VXC_TRY(probe(self, view, report));
    if (self->admitted)
        learn(self, self->recent, (size_t)VXC_MIN(self->admitted, USUAL_VIEWS));
    const frame *latest = &self->frames[self->latest];
    bool early = self->admitted < USUAL_VIEWS / 4; /* too few to tell how much the beam flickers */
    if (early)
        self->limit = fmaxf(self->limit, 4 * LEAST_JUMP);
    /* If the scan began before the beam was on, its first views must not stand in for the rest. */
    bool lights_up = own->level < latest->level && (early || latest->level == BLACK);
    bool off = !lights_up && vxc_is_suspect(self, view) && vxc_beam_jumps(self, latest, own);
    bool torn = self->steady && abs(view - self->latest) <= self->rejected + 1 &&
                !vxc_is_suspect(self, view) && tears(self, latest, own);
    *good = !self->admitted || !(off || torn) || self->rejected >= longest_run(self);
    own->state = *good ? UNJUDGED : LEFT_OUT;
    self->rejected = *good ? 0 : self->rejected + 1;
    if (*good) {
        self->recent[self->admitted++ % USUAL_VIEWS] = own->level;
        self->latest = view;
    }
    return VXC_OK;
}

typedef struct {
    watch *self;
    int first, count; /* of the views to judge; or with a count, so many are probed at even steps */
    vxc_report *report;
} probing;

static int spread(const watch *self, int64_t index, int count) {
    return (int)((2 * index + 1) * self->source.views / (2 * (int64_t)count));
}

static vxc_status probe_task(void *context, int64_t index, int worker) {
    const probing *job = context;
    return job->count ? probe(job->self, spread(job->self, index, job->count), job->report)
                      : judge(job->self, job->first + (int)index, job->report);
}

vxc_status vxc_frames_read_all(const vxc_source *frames, vxc_pool *pool, const vxc_run *run,
                               vxc_report *report) {
    int turn = 64 * vxc_pool_size(pool);
    for (int first = 0; first < frames->views; first += turn) {
        int count = VXC_MIN(turn, frames->views - first);
        VXC_TRY(
            vxc_pool_run(pool, count, probe_task,
                         &(probing){.self = (watch *)frames, .first = first, .report = report}));
        VXC_TRY(vxc_tick(run, "inspect", first + count, frames->views, report));
    }
    return VXC_OK;
}

vxc_status vxc_frames_open(vxc_source **frames, vxc_watched scan, vxc_pool *pool,
                           vxc_report *report) {
    const vxc_source *views = scan.views;
    VXC_TRY(vxc_frames_await(frames, scan, report));
    watch *self = (watch *)*frames;
    self->live = false;
    int count = VXC_MIN(views->views, USUAL_VIEWS);
    VXC_TRY(vxc_pool_run(pool, count, probe_task,
                         &(probing){.self = self, .count = count, .report = report}));
    for (int i = 0; i < count; i++)
        self->recent[i] = self->frames[spread(self, i, count)].level;
    learn(self, self->recent, (size_t)count);
    for (int side = 0; side < 2; side++) {
        float shades[USUAL_VIEWS];
        for (int i = 0; i < count; i++)
            shades[i] = (float)shade_of(self, &self->frames[spread(self, i, count)], side);
        self->shades[side] = (int)vxc_quantile(shades, (size_t)count, 0.5);
    }
    if (!views->resident.data)
        return VXC_OK;
    /* A device takes its views without reading them here, which it may only if all are good. */
    VXC_TRY(vxc_frames_read_all(*frames, pool, NULL, report));
    for (int view = 0; view < views->views; view++)
        if (vxc_is_left_out(*frames, view))
            self->source.resident = (vxc_stack){0};
    return VXC_OK;
}

bool vxc_is_left_out(const vxc_source *frames, int view) {
    return ((const watch *)frames)->frames[view].state == LEFT_OUT;
}
