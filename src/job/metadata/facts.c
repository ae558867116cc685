/* Turning what a file says into options. */
#include "job/metadata/metadata.h"

#include <stdlib.h>

vxc_status vxc_options_parse(vxc_options *options, vxc_option_id id, const char *text,
                             vxc_level level, const char *origin, const char *where,
                             vxc_report *report) {
    vxc_setting setting = {.level = level};
    vxc_format(setting.origin, sizeof setting.origin, "%s", origin);
    VXC_TRY(vxc_setting_parse(&setting, id, text, where, report));
    vxc_options_put(options, id, &setting);
    return VXC_OK;
}

static vxc_status put(vxc_reading *reading, const char *option, vxc_fact fact, const char *where) {
    const vxc_facts *self = (const vxc_facts *)reading;
    vxc_option_id id;
    vxc_status status = vxc_option_lookup(&id, option, where, reading->report);
    if (status != VXC_OK) {
        free(fact.list);
    } else if (fact.text) {
        status = vxc_options_parse(self->options, id, fact.text, self->level, fact.origin, where,
                                   reading->report);
    } else if (fact.list) {
        vxc_setting setting = {.level = self->level, .list = fact.list, .list_count = fact.count};
        vxc_format(setting.origin, sizeof setting.origin, "%s", fact.origin);
        vxc_options_put(self->options, id, &setting);
    } else if (fact.is_estimate) {
        vxc_options_derive(self->options, id, "estimated", fact.numbers);
    } else {
        vxc_options_clear(self->options, id);
    }
    return status;
}

static vxc_fact get(vxc_reading *reading, const char *option) {
    vxc_facts *self = (vxc_facts *)reading;
    vxc_option_id id;
    if (vxc_option_lookup(&id, option, "", reading->report) != VXC_OK) {
        reading->status = VXC_ERROR_INPUT;
        return (vxc_fact){.text = "", .origin = ""};
    }
    const vxc_setting *setting = &self->options->at[id];
    return (vxc_fact){.text = vxc_setting_text(self->text, sizeof self->text, self->options, id),
                      .list = setting->list,
                      .count = setting->list_count,
                      .origin = setting->origin,
                      .numbers = {setting->numbers[0], setting->numbers[1]},
                      .stated = vxc_stated(self->options, id),
                      .by_user = (self->above ? &self->above->at[id] : setting)->level >
                                 VXC_LEVEL_SCANNER};
}

vxc_reading *vxc_facts_begin(vxc_facts *facts, const char *path, vxc_options *options,
                             vxc_level level, vxc_inputs *inputs, vxc_report *report) {
    *facts = (vxc_facts){
        .reading = {.path = path, .inputs = inputs, .report = report, .put = put, .get = get},
        .options = options,
        .level = level};
    vxc_folder_of(facts->reading.folder, path);
    return &facts->reading;
}
