/* What the watch for bad frames has to say. */
#include <stdlib.h>

#include "core/text.h"
#include "inspect/frames.h"
#include "inspect/watch.h"

typedef bool question(const watch *self, const vxc_trajectory *geometry, int view);

static bool is_left_out(const watch *self, const vxc_trajectory *geometry, int view) {
    return self->frames[view].state == LEFT_OUT;
}

/* Live views that came early, or in a long run, are known to be suspect only afterwards. */
static bool is_doubted(const watch *self, const vxc_trajectory *geometry, int view) {
    const frame *own = &self->frames[view],
                *next = view + 1 < self->source.views ? own + 1 : own - 1;
    if (!self->live || self->source.views < 2)
        return own->state == DOUBTED;
    if (own->state == UNJUDGED && own->level == BLACK)
        return true;
    return own->state == UNJUDGED && next->state == UNJUDGED &&
           fabsf(own->level - self->usual) > fabsf(next->level - self->usual) &&
           vxc_is_suspect(self, view) && vxc_beam_jumps(self, next, own);
}

static float distance(const watch *self, int a, int b) {
    float sum = 0;
    for (int i = 0; i < self->strips; i++)
        sum += fabsf(self->frames[a].strips[i] - self->frames[b].strips[i]);
    return sum;
}

static float depth_of(const watch *self, int view) {
    const frame *own = &self->frames[view];
    float depth = 0;
    for (int i = 0; i < self->strips; i++)
        depth = fmaxf(depth, fabsf(own->strips[i] - own->level));
    return depth;
}

/* Whether a view has the pixels of the one before, though not its angle. */
static bool is_copy(const watch *self, const vxc_trajectory *geometry, int view) {
    const frame *own = &self->frames[view];
    return view && own->state != UNREAD && own[-1].state != UNREAD && own->hash == own[-1].hash &&
           own->state != LEFT_OUT && own->level != BLACK &&
           geometry->angles[view] != geometry->angles[view - 1];
}

/* Whether a third view has the same pixels as this one and the one before. */
static bool recurs(const watch *self, int view) {
    for (int other = 0; other < self->source.views; other++)
        if (other != view && other != view - 1 && self->frames[other].state != UNREAD &&
            self->frames[other].hash == self->frames[view].hash)
            return true;
    return false;
}

#define ROUNDING 1e-4F /* of a view's depth: what exact views of an unchanging part differ by */

/* Whether the view before a copy and its original, or the one after, all but matches them. */
static bool is_unchanging(const watch *self, int view) {
    for (int other = view - 2; other <= view + 1; other += 3)
        if (other >= 0 && other < self->source.views && self->frames[other].state != UNREAD &&
            distance(self, other, view) < ROUNDING * depth_of(self, view))
            return true;
    return false;
}

/* A symmetric sample looks alike from both sides of its mirror plane, and then the views beyond
 * those two do too. Off a circle, many views may show a part that does not change. */
static bool is_repeated(const watch *self, const vxc_trajectory *geometry, int view) {
    if (!is_copy(self, geometry, view) || depth_of(self, view) == 0) /* air without noise */
        return false;
    int before = view - 2, after = view + 1;
    if (!vxc_keeps_to_circle(geometry) && (recurs(self, view) || is_unchanging(self, view)))
        return false;
    if (before < 0 || after == self->source.views)
        return true;
    return self->frames[before].state != UNREAD && self->frames[after].state != UNREAD &&
           (is_copy(self, geometry, after) ||
            distance(self, before, after) > 0.1F * distance(self, before, view));
}

static bool is_used(const watch *self, int view) {
    const frame *own = &self->frames[view];
    return own->state != UNREAD && own->state != LEFT_OUT && own->level != BLACK;
}

/* Whether a sample that covers a quarter of one view has left only air in the next. No small turn
 * does that. */
static bool vanishes(const watch *self, const vxc_trajectory *geometry, int from, int to) {
    const frame *full = &self->frames[from];
    float left = depth_of(self, to);
    int gone = 0;
    for (int i = 0; i < self->strips; i++)
        gone += full->strips[i] < BLACK && full->strips[i] - full->level > 0.1F + 3 * left;
    double turn = remainder(geometry->angles[to] - geometry->angles[from], 2 * VXC_PI);
    return gone >= STRIPS / 4 && left < 2 * LEAST_JUMP && !vxc_is_suspect(self, to) &&
           fabs(turn) < SMALL_TURN && self->frames[to].level < full->level + LEAST_JUMP;
}

/* Whether a line has no beam in this view, and is lit in the view at an end of its run. */
static bool is_torn(const watch *self, const vxc_trajectory *geometry, int view) {
    const frame *frames = self->frames;
    if (!frames[view].unlit || !is_used(self, view) || vxc_is_suspect(self, view))
        return false;
    unsigned lit = 0;
    for (int side = 0; side < 2; side++) {
        unsigned open = frames[view].unlit;
        for (int at = view;
             open && at >= 0 && at < self->source.views && abs(at - view) <= LONGEST_RUN;
             at += side ? 1 : -1) {
            lit |= open & frames[at].lit;
            open &= frames[at].unlit;
        }
    }
    return lit;
}

static void add_run(char text[256], const watch *self, int first, int end) {
    if (strlen(text) > 200)
        vxc_append(text, 256, ",", "%s", strstr(text, "...") ? "" : "...");
    else
        vxc_append(text, 256, ",", end > first + 1 ? "%d:%d" : "%d", self->numbers[first],
                   self->numbers[end - 1] + 1);
}

/* Lists the runs of views between the sample's vanishing and its return, or an end of the scan. */
static bool list_blanks(char text[256], const watch *self, const vxc_trajectory *geometry) {
    int views = self->source.views, first = 0, last = -1;
    bool gone = false;
    text[0] = '\0';
    for (int view = 0; view < views; view++) {
        if (!is_used(self, view))
            continue;
        if (last >= 0 && vanishes(self, geometry, last, view)) {
            first = view;
            gone = true;
        } else if (last >= 0 && (gone || !*text) && vanishes(self, geometry, view, last)) {
            add_run(text, self, first, last + 1);
            gone = false;
        }
        last = view;
    }
    if (gone)
        add_run(text, self, first, last + 1);
    return *text;
}

/* Lists the stored numbers of such views as `skip-views` takes them, and returns their count. */
static int list(char text[256], const watch *self, const vxc_trajectory *geometry,
                question *chosen) {
    int count = 0, views = self->source.views;
    text[0] = '\0';
    for (int first = 0, end; first < views; first = end + 1) {
        for (end = first; end < views && chosen(self, geometry, end);)
            end++;
        count += end - first;
        if (end > first)
            add_run(text, self, first, end);
    }
    return count;
}

void vxc_frames_publish(const vxc_source *frames, const vxc_trajectory *geometry,
                        vxc_report *report) {
    const watch *self = (const watch *)frames;
    char text[256];
    int count = list(text, self, geometry, is_left_out);
    vxc_report_number(report, "views-used", frames->views - count, "counted");
    if (count)
        vxc_warn(report, "bad-views",
                 "%s %s, counted from 0, %s black, in whole or at one side, or far dimmer or "
                 "brighter than the rest, and "
                 "left out: the neighbours stand in; `skip-views %s` does so without this warning",
                 count > 1 ? "views" : "view", text, count > 1 ? "are" : "is", text);
    if (list(text, self, geometry, is_doubted))
        vxc_warn(report, "dim-views",
                 "views %s, counted from 0, are far dimmer or brighter than the rest, and could "
                 "not be left out; say `drift air` if they show the sample, and else `skip-views`",
                 text);
    if ((count = list(text, self, geometry, is_torn)))
        vxc_warn(
            report, "torn-views",
            "%s %s, counted from 0, %s black in rows that the beam reaches in the views nearby, "
            "so those slices will have streaks; say `skip-views %s`",
            count > 1 ? "views" : "view", text, count > 1 ? "are" : "is", text);
    /* Off a circle, the sample may well pass out of the middle rows. */
    if (vxc_keeps_to_circle(geometry) && list_blanks(text, self, geometry))
        vxc_warn(report, "blank-views",
                 "the sample vanishes from one view to the next, and there is only air in %s, "
                 "counted from 0; if flats lie among the views, or the sample fell, say "
                 "`skip-views %s`",
                 text, text);
    /* Views of a round sample without noise are all alike. */
    if (3 * list(text, self, geometry, is_copy) <= frames->views &&
        (count = list(text, self, geometry, is_repeated)))
        vxc_warn(report, "repeated-views",
                 "%s %s, counted from 0, %s the view before, so a frame was saved twice and later "
                 "ones may have the wrong angles; if they do not, say `skip-views %s`",
                 count > 1 ? "views" : "view", text, count > 1 ? "each repeat" : "repeats", text);
}
