/* The requests that only look. */
#include "view/session.h"

view_answer view_about(view_task *task) {
    static const char *const kinds[] = {"scan", "volume", "live"};
    const cli_job *job = task->session->job;
    json_t *rows = json_array(), *settings = json_object(), *inputs = json_array();
    for (size_t i = 0; i < job->input_count; i++)
        json_array_append_new(inputs, to_json_text(job->inputs[i].path));
    const vxc_option *row;
    for (size_t i = 0; (row = vxc_option_at(i)); i++) {
        if (!view_may_set(row))
            continue;
        json_array_append_new(rows, json_pack("{s:s, s:s, s:s?, s:s, s:s, s:b}", "name", row->name,
                                              "argument", row->argument ? row->argument : "yes|no",
                                              "fallback", row->fallback, "help", row->help, "group",
                                              row->group, "seen", view_is_seen(row)));
        if (job_flag(job, row->name))
            json_object_set_new(settings, row->name, to_json_text(job_flag(job, row->name)));
    }
    return (view_answer){HTTP_OK, json_pack("{s:o, s:s, s:o, s:o, s:o, s:o}", "inputs", inputs,
                                            "kind", kinds[task->session->kind], "noScan",
                                            to_json_text(task->session->no_scan), "output",
                                            to_json_text(job_flag(job, "output")), "options", rows,
                                            "settings", settings)};
}

view_answer view_state(view_task *task) {
    view_answer answer = {HTTP_OK};
    const view_look *look = view_look_for(&answer, task);
    if (!look)
        return answer;
    answer.json = json_deep_copy(look->state);
    const char *output = json_string_value(json_object_get(task->request, "output"));
    if (output && vxc_explorer_command(look->explorer, output, task->report) == VXC_OK) {
        const vxc_value *command = vxc_report_find(task->report, "command");
        json_object_set_new(answer.json, "command", to_json_text(command ? command->text : ""));
    }
    return answer;
}

view_answer view_locate(view_task *task) {
    view_answer answer = {HTTP_OK};
    const view_look *look = view_look_for(&answer, task);
    if (!look)
        return answer;
    int32_t point[3];
    vxc_status status = vxc_explorer_locate(look->explorer, point, &task->run, task->report);
    return status == VXC_OK
               ? (view_answer){HTTP_OK, json_pack("[iii]", point[0], point[1], point[2])}
               : view_failure(task, status);
}

static view_answer picture_of(const vxc_array *values, vxc_status status, const view_task *task) {
    if (status != VXC_OK)
        return view_failure(task, status);
    const vxc_value *step = vxc_report_find(task->report, "preview-step");
    view_answer answer = {HTTP_OK, NULL, values->data, element_count(values) * sizeof(float)};
    snprintf(answer.picture, sizeof answer.picture, "%d,%d,%s", (int)values->shape[1],
             (int)values->shape[0], step ? step->text : "1");
    return answer;
}

view_answer view_section(view_task *task) {
    vxc_section cut;
    if (json_unpack((json_t *)task->request, "{s:i, s:i, s:[ii], s:[ii], s:i}", "normal",
                    &cut.normal, "index", &cut.index, "first", &cut.first[0], &cut.first[1],
                    "count", &cut.count[0], &cut.count[1], "step", &cut.step))
        return view_error(HTTP_BAD_REQUEST, "a section needs normal, index, first, count and step");
    view_answer failure;
    view_look *look = view_look_for(&failure, task);
    if (!look)
        return failure;
    look->drawn = true;
    vxc_array values;
    return picture_of(&values,
                      vxc_explorer_section(look->explorer, &cut, &values, &task->run, task->report),
                      task);
}

view_answer view_image(view_task *task) {
    int sinogram, index, corrected;
    if (json_unpack((json_t *)task->request, "{s:b, s:i, s:b}", "sinogram", &sinogram, "index",
                    &index, "corrected", &corrected))
        return view_error(HTTP_BAD_REQUEST, "an image needs sinogram, index and corrected");
    view_answer failure;
    view_look *look = view_look_for(&failure, task);
    if (!look)
        return failure;
    look->drawn = true;
    vxc_array values;
    return picture_of(&values,
                      vxc_explorer_image(look->explorer,
                                         sinogram ? VXC_IMAGE_SINOGRAM : VXC_IMAGE_VIEW, index,
                                         corrected, &values, &task->run, task->report),
                      task);
}
