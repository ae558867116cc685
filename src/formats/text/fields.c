#include "formats/text/fields.h"

#include <math.h>

#include "formats/scanners/reading.h"

static const char *text_of(const vxc_fields *self, int key) {
    return self->values[key] ? self->values[key] : "";
}

void vxc_fields_take(vxc_fields *self, const vxc_ini *ini) {
    for (int i = 0; ini->key && self->keys[i]; i++)
        if (vxc_list_index(self->keys[i], ini->key) >= 0)
            self->values[i] = ini->value;
}

vxc_status vxc_refuse_field(const vxc_fields *self, int key, const char *remedy) {
    char name[32];
    vxc_list_item(name, sizeof name, self->keys[key], 0);
    if (!self->values[key])
        return vxc_refuse(self->report, "%s has no %s; copy it again, or %s", self->path, name,
                          remedy);
    return vxc_refuse(self->report, "%s: %s is `%.80s`; %s", self->path, name, self->values[key],
                      remedy);
}

int vxc_field_choice(const vxc_fields *self, int key, const char *list) {
    return vxc_list_index(list, text_of(self, key));
}

vxc_status vxc_field_numbers(const vxc_fields *self, int key, double *numbers, int count) {
    const char *cursor = self->values[key];
    bool sound = true;
    for (int i = 0; cursor && i < count; i++)
        sound &= vxc_scan_number(&cursor, &numbers[i]) && fabs(numbers[i]) < 1e15;
    if (cursor && (!sound || *cursor))
        return vxc_refuse_field(self, key, "give a number for each axis, with a decimal point");
    return VXC_OK;
}

vxc_status vxc_field_shape(const vxc_fields *self, int key, vxc_source *source, int rank) {
    double size[] = {1, 1, 1};
    VXC_TRY(vxc_field_numbers(self, key, size, rank));
    for (int i = 0; i < 3; i++)
        if (size[i] != floor(size[i]) || !self->values[key])
            return vxc_refuse_field(self, key, "give a whole number for each axis");
    return vxc_source_set_shape(source, self->path, (int64_t)size[2], (int64_t)size[1],
                                (int64_t)size[0], self->report);
}

vxc_status vxc_field_file(const vxc_fields *self, int key, char path[VXC_PATH_SIZE]) {
    char named[VXC_PATH_SIZE], folder[VXC_PATH_SIZE], parent[VXC_PATH_SIZE], own[VXC_PATH_SIZE];
    vxc_format(named, sizeof named, "%s", text_of(self, key));
    for (char *c = named; *c; c++)
        *c = *c == '\\' ? '/' : *c;
    vxc_find_folder(folder, vxc_folder_of(own, self->path), vxc_folder_of(parent, named));
    if (vxc_find_entry(path, folder, vxc_base_name(named)))
        return VXC_OK;
    return vxc_refuse_field(self, key, "put one file of that name, with all the pixels, beside it");
}
