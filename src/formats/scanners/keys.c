/* The keys of a scanner's INI file, to be looked up by name. */
#include "formats/scanners/reading.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KEYS = 100000 };

struct vxc_key {
    const char *section, *name, *value;
    int line;
};

void vxc_keys_open(vxc_keys *keys, vxc_reading *reading, const char *path) {
    *keys = (vxc_keys){.reading = reading, .lines = {.path = path}};
    if (reading->status != VXC_OK ||
        !vxc_reading_try(reading, vxc_lines_open(&keys->lines, path, reading->report)))
        return;
    size_t length = strlen(keys->lines.next);
    bool ended = !length || strchr("\r\n \t", keys->lines.next[length - 1]);
    vxc_ini ini = {.lines = keys->lines, .section = ""};
    while (reading->status == VXC_OK && vxc_ini_next(&ini)) {
        struct vxc_key key = {
            .section = ini.section, .name = ini.key, .value = ini.value, .line = ini.lines.number};
        if (ini.key && keys->keys.bytes == MOST_KEYS * sizeof key)
            vxc_reading_refuse(reading, "%s has more keys than the limit, %d", path, MOST_KEYS);
        else if (ini.key && !vxc_buffer_add(&keys->keys, &key, sizeof key))
            reading->status = vxc_no_memory(reading->report);
    }
    keys->open_line = ended ? 0 : ini.lines.number;
}

void vxc_keys_close(vxc_keys *keys) {
    vxc_lines_close(&keys->lines);
    free(keys->keys.data);
}

void vxc_keys_read(vxc_reading *reading, void (*use)(const vxc_keys *keys)) {
    vxc_keys keys;
    vxc_keys_open(&keys, reading, reading->path);
    use(&keys);
    vxc_keys_close(&keys);
}

vxc_field vxc_keys_text(const vxc_keys *keys, const char *section, const char *key) {
    vxc_field field = {.path = keys->lines.path, .key = key};
    for (size_t i = 0; i < keys->keys.bytes / sizeof(struct vxc_key); i++) {
        const struct vxc_key *at = (const struct vxc_key *)keys->keys.data + i;
        if (vxc_compare_words(at->name, key) != 0 || vxc_compare_words(at->section, section) != 0 ||
            !*at->value)
            continue;
        if (!field.text) {
            field.text = at->value;
            field.line = at->line;
        } else if (strcmp(field.text, at->value) != 0) {
            vxc_reading_doubt(keys->reading,
                              "%s: %s is `%.80s` on line %d, which is used, but `%.80s` on line %d",
                              field.path, key, field.text, field.line, at->value, at->line);
            break;
        }
    }
    return field;
}

vxc_field vxc_keys_number(const vxc_keys *keys, const char *section, const char *key) {
    vxc_field field = vxc_field_number(keys->reading, vxc_keys_text(keys, section, key));
    if (field.text && field.line == keys->open_line)
        vxc_reading_doubt(
            keys->reading,
            "%s ends with %s=%.80s and no line break, so it may be cut off; check that value",
            field.path, key, field.text);
    return field;
}

vxc_field vxc_keys_need(const vxc_keys *keys, const char *section, const char *key) {
    vxc_field field = vxc_keys_number(keys, section, key);
    if (!field.text)
        vxc_reading_refuse(keys->reading,
                           "%s has no `%s` in [%s], so it is cut off or of another kind; copy it "
                           "again, or add that line",
                           field.path, key, section);
    return field;
}

double vxc_keys_take(const vxc_keys *keys, const char *option, const char *section,
                     const char *key) {
    vxc_field field = vxc_keys_need(keys, section, key);
    vxc_reading_set(keys->reading, option, field, field.number);
    return field.number;
}

void vxc_keys_take_nonzero(const vxc_keys *keys, const char *option, const char *section,
                           const char *key, double factor) {
    vxc_field field = vxc_keys_number(keys, section, key);
    if (field.number)
        vxc_reading_set(keys->reading, option, field, factor * field.number);
}
