/* The public projector: Joseph's operator, on the caller's arrays. */
#include <stdlib.h>

#include <voxcone/projector.h>

#include "geometry/constructors.h"
#include "job/dataset.h"
#include "job/resolve/resolve.h"

struct vxc_projector {
    vxc_dataset *dataset;    /* whose views are never read */
    vxc_trajectory geometry; /* of the views as they are stored */
    vxc_pool *pool;
    vxc_operator *op;
    vxc_memory memory; /* where it works */
    int device;
    char name[128];
};

enum { VECTOR_NUMBERS = 12 };

static bool is_honoured(const vxc_options *options, vxc_option_id id) {
    const vxc_option_row *row = vxc_row(id);
    if (options->at[id].is_auto && row->changes & (VXC_OF_GEOMETRY | VXC_OF_ANGLES))
        return false;
    if (id == OPT_ALIGN)
        return vxc_chosen(options, id, "none");
    if (id == OPT_INPUT_KIND)
        return vxc_chosen(options, id, "attenuation");
    bool simulated = row->about.uses & VXC_FOR_SIMULATE && row->about.uses & VXC_FOR_RECONSTRUCT;
    return simulated || row->changes & (VXC_OF_GEOMETRY | VXC_OF_VOLUME | VXC_OF_BACKEND);
}

static vxc_status count_views(size_t *views, const vxc_options *options, vxc_report *report) {
    const vxc_setting *vectors = &options->at[OPT_VECTORS];
    vxc_inputs inputs = {0};
    vxc_table table = {NULL, VXC_DIVIDE_UP(vectors->list_count, VECTOR_NUMBERS)};
    vxc_status status = VXC_OK;
    if (vxc_stated(options, OPT_VIEWS))
        table.rows = (size_t)vxc_integer(options, OPT_VIEWS);
    else if (vectors->path)
        status = vxc_table_read(&table, vectors->path, VECTOR_NUMBERS,
                                "the twelve cone_vec numbers of a view", report);
    else if (!table.rows)
        status = vxc_listed_angles(&table, options, &inputs, report);
    *views = table.rows;
    free(table.numbers);
    vxc_inputs_free(&inputs);
    return status;
}

static void presume(vxc_options *options, vxc_option_id id, const char *word) {
    if (!vxc_stated(options, id))
        options->at[id] =
            (vxc_setting){VXC_LEVEL_CALLER, "default", .numbers = {vxc_choice_index(id, word)}};
}

static vxc_status open_dataset(vxc_dataset **dataset, vxc_options *options, vxc_report *report) {
    vxc_options_clear(options, OPT_CONFIG); /* it has been read */
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_stated(options, id) && !is_honoured(options, id))
            return vxc_refuse(report, "a projector cannot honour `%s %s`%s; remove it",
                              vxc_name(id), vxc_setting_text((char[256]){0}, 256, options, id),
                              VXC_WHERE(options, id));
    size_t views = 0;
    VXC_TRY(count_views(&views, options, report));
    if (!views || !vxc_stated(options, OPT_COLUMNS) || !vxc_stated(options, OPT_ROWS))
        return vxc_refuse(report, "a projector needs `columns`, `rows`, and one of `views`, "
                                  "`angles` and `vectors`");
    presume(options, OPT_INPUT_KIND, "attenuation");
    presume(options, OPT_MASK, "none");
    presume(options, OPT_PRECISION, "exact");
    static float unread;
    const vxc_source stored =
        vxc_stated_views(options, (int)VXC_MIN(views, INT32_MAX), VXC_FLOAT32);
    const vxc_array shape =
        vxc_array_3d(&unread, VXC_FLOAT32, stored.views, stored.rows, stored.columns);
    return vxc_dataset_open(dataset, VXC_TO_PROJECT, NULL, &shape, options, report);
}

static vxc_status try_backend(void *context, const vxc_backend *backend, vxc_report *report) {
    vxc_projector *self = context;
    const vxc_settings *settings = &self->dataset->settings;
    vxc_device_entry entry;
    VXC_TRY(
        vxc_lone_device(&self->device, &entry, settings->options, backend, "a projector", report));
    const vxc_projecting job = {.geometry = &self->geometry,
                                .grid = &settings->problem.grid,
                                .spans = settings->design.spans,
                                .device = self->device,
                                .executor = settings->tuning.executor,
                                .isa = settings->tuning.isa,
                                .pool = self->pool};
    vxc_status status = backend->open_joseph(backend, &self->op, &job, report);
    if (status != VXC_OK) {
        vxc_operator_destroy(self->op);
        self->op = NULL;
        return status;
    }
    self->memory = backend->memory;
    vxc_format(self->name, sizeof self->name, "%s", entry.name);
    return VXC_OK;
}

static vxc_status make(vxc_projector *self, const vxc_options *given, vxc_report *report) {
    vxc_options *options = vxc_options_create();
    vxc_inputs inputs = {0};
    vxc_status status =
        options ? vxc_options_layer(options, given, &inputs, report) : vxc_no_memory(report);
    if (status == VXC_OK)
        status = open_dataset(&self->dataset, options, report);
    vxc_inputs_free(&inputs);
    vxc_options_destroy(options);
    VXC_TRY(status);
    VXC_TRY(vxc_trajectory_unorient(&self->geometry, &self->dataset->settings.problem.geometry,
                                    self->dataset->scan.orientation, report));
    const vxc_settings *settings = &self->dataset->settings;
    VXC_TRY(vxc_pool_create(&self->pool, settings->tuning.threads, report));
    VXC_TRY(vxc_backend_choose(vxc_backend_asked(settings->options), try_backend, self, report));
    vxc_report_text(report, "device", self->name, "derived");
    vxc_report_number(report, vxc_name(OPT_DEVICES), self->device, "derived");
    return vxc_check_strict(settings->options, report);
}

void vxc_projector_destroy(vxc_projector *self) {
    if (!self)
        return;
    vxc_operator_destroy(self->op);
    vxc_pool_destroy(self->pool);
    vxc_trajectory_free(&self->geometry);
    vxc_dataset_destroy(self->dataset);
    free(self);
}

vxc_status vxc_projector_create(vxc_projector **projector, const vxc_options *options,
                                vxc_report *report) {
    vxc_report_begin(report);
    *projector = calloc(1, sizeof **projector);
    vxc_status status = *projector ? make(*projector, options, report) : vxc_no_memory(report);
    if (status != VXC_OK) {
        vxc_projector_destroy(*projector);
        *projector = NULL;
    }
    return status;
}

void vxc_projector_shapes(const vxc_projector *self, int64_t views[3], int64_t volume[3]) {
    views[0] = self->geometry.views;
    views[1] = self->geometry.detector.rows;
    views[2] = self->geometry.detector.columns;
    vxc_volume_shape(&self->dataset->settings, volume);
}

static vxc_status check_array(const vxc_projector *self, const vxc_array *array, const char *what,
                              const int64_t shape[3], vxc_report *report) {
    VXC_TRY(vxc_array_check_shape(array, what, report));
    if (array->memory && (array->memory != self->memory || array->device != self->device))
        return vxc_refuse(report,
                          "%s: the array is on another device than the projector; choose that one "
                          "with `backend` and `devices`",
                          what);
    vxc_array as_host = *array;
    as_host.memory = VXC_MEMORY_HOST;
    VXC_TRY(vxc_array_require(&as_host, what, VXC_FLOAT32, shape, report));
    if ((uintptr_t)array->data % sizeof(float))
        return vxc_refuse(report, "%s: the data must be aligned to 4 bytes", what);
    return VXC_OK;
}

static vxc_status apply(const vxc_projector *self, bool adjoint, const vxc_array *volume,
                        const vxc_array *views, const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    int64_t shapes[2][3];
    vxc_projector_shapes(self, shapes[0], shapes[1]);
    VXC_TRY(check_array(self, views, "views", shapes[0], report));
    VXC_TRY(check_array(self, volume, "volume", shapes[1], report));
    return vxc_apply(self->op, adjoint, volume, views, run, report);
}

vxc_status vxc_projector_forward(vxc_projector *self, const vxc_array *volume,
                                 const vxc_array *views, const vxc_run *run, vxc_report *report) {
    return apply(self, false, volume, views, run, report);
}

vxc_status vxc_projector_adjoint(vxc_projector *self, const vxc_array *views,
                                 const vxc_array *volume, const vxc_run *run, vxc_report *report) {
    return apply(self, true, volume, views, run, report);
}
