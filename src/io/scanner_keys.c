#include "io/scanner_keys.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_KEYS = 100000 };

struct vxc_key {
    const char *section, *name, *value;
    int line;
};

void vxc_keys_open(vxc_keys *keys, vxc_reading *reading, const char *path) {
    *keys = (vxc_keys){reading, {path}};
    if (reading->status != VXC_OK ||
        !vxc_reading_try(reading, vxc_lines_open(&keys->lines, path, reading->report)))
        return;
    size_t length = strlen(keys->lines.next); /* a key takes at least a byte */
    keys->keys = malloc(VXC_MIN(length + 1, MOST_KEYS) * sizeof *keys->keys);
    if (!keys->keys) {
        reading->status = vxc_no_memory(reading->report);
        return;
    }
    bool ended = !length || strchr("\r\n \t", keys->lines.next[length - 1]);
    const char *section = "";
    for (char *line; (line = vxc_lines_next(&keys->lines));) {
        char *equals = strchr(line, '=');
        if (*line == '[') {
            line[strcspn(line, "]")] = '\0';
            section = vxc_trim(line + 1);
        } else if (equals && keys->count == MOST_KEYS) {
            vxc_reading_refuse(reading, "%s has more keys than the limit, %d", path, MOST_KEYS);
            return;
        } else if (equals) {
            *equals = '\0';
            keys->keys[keys->count++] =
                (struct vxc_key){section, vxc_trim(line), vxc_trim(equals + 1), keys->lines.number};
        }
    }
    keys->open_line = ended ? 0 : keys->lines.number;
}

void vxc_keys_close(vxc_keys *keys) {
    vxc_lines_close(&keys->lines);
    free(keys->keys);
}

vxc_field vxc_keys_text(const vxc_keys *keys, const char *section, const char *key) {
    vxc_field field = {keys->lines.path, key};
    for (size_t i = 0; i < keys->count; i++) {
        const struct vxc_key *at = &keys->keys[i];
        if (strcasecmp(at->name, key) != 0 || strcasecmp(at->section, section) != 0 || !*at->value)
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

double vxc_keys_take(const vxc_keys *keys, vxc_option_id id, const char *section, const char *key) {
    vxc_field field = vxc_keys_need(keys, section, key);
    vxc_reading_set(keys->reading, id, field, field.number);
    return field.number;
}
