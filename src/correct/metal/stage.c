/* Mends the rays that cross metal. Down to the size of the prior's voxels they are taken from the
 * prior, so all views agree and leave no streaks. Finer detail stays as it was measured, with its
 * hardening undone, unless the ray is starved. That is the frequency split of E. Meyer and others,
 * Med. Phys. 39(4), 2012, made in the views and not in the volume. */
#include <stdlib.h>

#include "correct/metal/survey.h"

/* Coarse rows that a pixel depends on, each way: one for each of three smoothings, and of two
 * interpolations. */
enum { REACH = 5 };

/* How far the metal's line integrals may be from the prior's, by the cube of the highest. */
#define MISFIT 0.04F

/* Coarse images. The first three are the shadow, whose guide is where the excess will be. */
enum { METAL, SOFT, BODY, TRACE, TRUST, EXCESS, SURPLUS, IMAGES };

typedef struct {
    const vxc_stage_rows *band;
    const vxc_metal_prior *prior;
    const float *from;
    vxc_coarse_rows images[IMAGES];
    float *blend;         /* a coarse row */
    float *lines[IMAGES]; /* a fine row of each image */
    float *block;         /* the fine rows of a coarse one */
} mending;

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    stage->on = options->is_auto || options->numbers[0] > 0;
    if (!stage->on)
        return VXC_OK;
    if (vxc_is_laminography(scan->geometry))
        return vxc_refuse(report,
                          "metal%s needs the depth of each part, which laminography does not show; "
                          "remove it",
                          options->where);
    const vxc_metal_frame frame = vxc_metal_frame_of(scan->geometry);
    size_t coarse = (size_t)frame.geometry.detector.columns, down = (size_t)frame.factor[VXC_ROW];
    stage->parameters[VXC_METAL_IN_PIXELS] = scan->in_pixels;
    stage->needs = (vxc_stage_needs){
        .halo = (REACH + 1) * (int)down,
        .spare_floats = coarse * (IMAGES * (size_t)frame.geometry.detector.rows + 1) +
                        (IMAGES + down) * (size_t)stage->columns,
        .table_floats = vxc_metal_table_floats(&frame),
        .estimate_bytes = vxc_metal_survey_bytes(&frame),
        .trials = true};
    return VXC_OK;
}

static vxc_status open_prior(void **state, const vxc_stage *stage, vxc_report *report) {
    vxc_metal_prior *prior = *state = malloc(sizeof *prior);
    if (!prior)
        return vxc_no_memory(report);
    *prior = vxc_metal_prior_in(stage->table, &stage->geometry);
    return VXC_OK;
}

static const float *fine_row(const mending *self, int row) {
    return self->from + (ptrdiff_t)(row - self->band->have.first) * self->band->stage->columns;
}

/* Takes all the coarse rows whose pixels the band has. */
static mending begin(const vxc_stage_rows *band, const float *from) {
    mending self = {band, band->state, from};
    const vxc_metal_frame *frame = &self.prior->frame;
    int down = frame->factor[VXC_ROW], first = VXC_DIVIDE_UP(band->have.first, down);
    vxc_coarse_rows image = {{first, (band->have.first + band->have.count) / down - first},
                             frame->geometry.detector.columns,
                             band->spare};
    for (int i = 0; i < IMAGES; i++, image.values += (ptrdiff_t)image.rows.count * image.columns)
        self.images[i] = image;
    self.blend = image.values;
    for (ptrdiff_t i = 0; i < IMAGES; i++)
        self.lines[i] = self.blend + image.columns + i * band->stage->columns;
    self.block = self.lines[IMAGES - 1] + band->stage->columns;
    for (int row = first; row < first + image.rows.count; row++)
        vxc_metal_bin_row(vxc_coarse_row(&self.images[BODY], row), fine_row(&self, row * down),
                          band->stage->columns, frame);
    return self;
}

/* A fine row of a coarse image, by linear interpolation. */
VXC_VECTORISED static const float *enlarge(const mending *self, int index, int row) {
    const vxc_coarse_rows *image = &self->images[index];
    int across = self->prior->frame.factor[VXC_COLUMN], down = self->prior->frame.factor[VXC_ROW];
    double place = (row + 0.5) / down - 0.5;
    int upper = (int)floor(place), last = image->columns - 1;
    const float *above = vxc_coarse_row(image, upper), *below = vxc_coarse_row(image, upper + 1);
    float *restrict blend = self->blend, *restrict line = self->lines[index];
    for (int x = 0; x <= last; x++)
        blend[x] = above[x] + (float)(place - upper) * (below[x] - above[x]);
    int first = across / 2, end = first + last * across; /* between the outermost middles */
    for (int x = 0; x < first; x++)
        line[x] = blend[0];
    for (ptrdiff_t phase = 0; phase < across; phase++) {
        float share = ((float)(first + phase) + 0.5F) / (float)across - 0.5F;
        for (ptrdiff_t x = 0; x < last; x++)
            line[first + phase + x * across] = blend[x] + share * (blend[x + 1] - blend[x]);
    }
    for (int x = end; x < self->band->stage->columns; x++)
        line[x] = blend[last];
    return line;
}

/* What the fine rows have beyond the prior's metal, once they are unhardened. The first smoothing
 * stands for the blur that a trial and its projection have given that metal. */
VXC_VECTORISED static void find_surplus(const mending *self) {
    const vxc_metal_frame *frame = &self->prior->frame;
    const vxc_metal_response response = *self->prior->response;
    const vxc_coarse_rows *images = self->images;
    vxc_range rows = images->rows;
    int down = frame->factor[VXC_ROW], columns = self->band->stage->columns;
    for (int row = rows.first; row < rows.first + rows.count; row++) {
        for (int i = 0; i < down; i++) {
            const float *body = enlarge(self, BODY, row * down + i);
            const float *measured = fine_row(self, row * down + i);
            float *restrict excess = self->block + (ptrdiff_t)i * columns;
            for (int x = 0; x < columns; x++)
                excess[x] = vxc_unharden(&response, measured[x] - body[x], body[x]);
        }
        vxc_metal_bin_row(vxc_coarse_row(&images[SURPLUS], row), self->block, columns, frame);
    }
    vxc_coarse_smooth(&images[EXCESS], &images[SURPLUS], 1 / 6.F);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)rows.count * images->columns; i++)
        images[EXCESS].values[i] =
            images[TRACE].values[i] * (images[EXCESS].values[i] - images[METAL].values[i]);
    vxc_coarse_smooth(&images[SURPLUS], &images[EXCESS], 0.25F);
}

/* A surplus that is too large to come from the metal is of the body, which the prior lacks there.
 * That much is kept. A prior that is as fine as the scan leaves no other detail to keep. */
static void weigh_surplus(const mending *self) {
    const vxc_metal_response *response = self->prior->response;
    const vxc_coarse_rows *images = self->images;
    float *surplus = images[SURPLUS].values, *trust = images[TRUST].values;
    bool has_detail = vxc_is_coarse(&self->prior->frame);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)images->rows.count * images->columns; i++) {
        float highest = VXC_MAX(response->highest, images[SOFT].values[i]);
        float limit = MISFIT * highest * highest * highest;
        float misfit = VXC_CLAMP(surplus[i], -limit, limit);
        trust[i] = vxc_metal_trust(response, trust[i]);
        if (!has_detail) {
            images[SOFT].values[i] += trust[i] * (surplus[i] - misfit);
            trust[i] = 0;
        }
        surplus[i] = misfit;
    }
}

VXC_VECTORISED static void mend_row(const mending *self, int row, float *restrict to) {
    const vxc_metal_response response = *self->prior->response;
    const float *measured = fine_row(self, row), *trace = enlarge(self, TRACE, row);
    const float *body = enlarge(self, BODY, row), *soft = enlarge(self, SOFT, row);
    const float *trust = enlarge(self, TRUST, row), *surplus = enlarge(self, SURPLUS, row);
    for (int x = 0, columns = self->band->stage->columns; x < columns; x++) {
        float excess = measured[x] - body[x];
        float own = trace[x] * vxc_unharden(&response, excess, body[x]) - surplus[x];
        to[x] =
            measured[x] - trace[x] * excess + trust[x] * own + (1 - trust[x]) * trace[x] * soft[x];
    }
}

/* Rows near the ends of the coarse images come out wrong, but no wanted row depends on them. */
static void apply(const vxc_stage_rows *band, const float *restrict from, float *restrict to) {
    const mending self = begin(band, from);
    const vxc_coarse_rows *images = self.images;
    size_t count = (size_t)images->rows.count * (size_t)images->columns;
    memcpy(images[TRUST].values, images[BODY].values, count * sizeof(float));
    const vxc_metal_shadow shadow = {images[METAL], images[SOFT], images[BODY], images[EXCESS]};
    if (!self.prior->box.size[VXC_X] || !vxc_cast_shadow(&shadow, self.prior, band->view)) {
        memcpy(to, fine_row(&self, band->want.first), vxc_wanted_pixels(band) * sizeof *to);
        return;
    }
    for (size_t i = 0; i < count; i++)
        images[TRACE].values[i] = vxc_in_trace(images[SOFT].values[i]);
    find_surplus(&self);
    weigh_surplus(&self);
    for (int i = 0; i < band->want.count; i++)
        mend_row(&self, band->want.first + i, to + (ptrdiff_t)i * band->stage->columns);
}

const vxc_stage_kind vxc_metal_stage = {
    .options = {{VXC_STAGE_OPTION("metal", "none|auto|MU", "none",
                                  "Reduce the streaks and bands from parts that are denser than MU "
                                  "per mm"),
                 VXC_NUMBERS(1, 0, 1e9), .flags = VXC_TAKES_AUTO | VXC_TAKES_NONE,
                 .initial = "none"}},
    .passes = 1,
    .configure = configure,
    .estimate = vxc_survey_metal,
    .open = open_prior,
    .close = free,
    .apply = apply,
};
