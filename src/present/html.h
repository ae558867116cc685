/* A page that is a fixed template around one JSON object. */
#pragma once

#include "formats/volumes/record.h"

/* NULL if memory is exhausted. */
json_t *vxc_json_base64(const void *data, size_t bytes);

/* Writes the template with the data in place of its @DATA@, which must lie in a script element.
 * No string of the data can end that element. */
vxc_status vxc_html_write(const vxc_output *output, const char *template, const json_t *data,
                          vxc_report *report);
