/* What a format's `describe` has to work with. It gives its facts under the names of options, as
 * text or as lists of numbers; the job checks them as if a person had typed them. */
#pragma once

#include "formats/format.h"
#include "formats/text/lines.h"

/* The value of one option. */
typedef struct vxc_fact {
    const char *text; /* as one would type it */
    double *list;     /* or else a list of `count` numbers */
    size_t count;
    const char *origin;
    bool is_estimate; /* numbers[0] counts only if the option has no value yet */

    double numbers[2]; /* the first two that the text holds */
    bool stated;       /* a person or a file has said so, as opposed to a default */
    bool by_user;      /* it comes from neither a default nor a scanner's file */
} vxc_fact;

/* What a scanner's file says of the stack that its scan is in. Lengths are in mm. */
typedef struct vxc_stacking {
    bool is_part, has_position;
    double position; /* of the stage */
    double step;     /* from each scan to the next, or 0 */
} vxc_stacking;

/* A file that is being read. The first failure stays in `status`, and the calls below then do
 * nothing, so a reader need not test each one. */
struct vxc_reading {
    const char *path;
    char folder[VXC_PATH_SIZE];
    bool needs_images; /* nothing else names the projections */
    vxc_inputs *inputs;
    vxc_report *report;
    vxc_status status;

    /* `describe` sets what turns the stored images upright. The job does not apply it if the user
     * has set an option that depends on how they lie, which `as_stored` tells beforehand. */
    vxc_orientation mounting;
    bool as_stored;
    bool overcounts;       /* `describe` sets it if `views` may be one more than there are images */
    bool either_edge;      /* and this if `center-row` may count from the bottom instead */
    vxc_stacking stacking; /* `describe` may set it */
    bool carries_flat;     /* `describe_series` sets it if the first view's file holds the flat */

    /* The job supplies these. `put` takes over a list, and an empty fact withdraws the option;
     * `where` starts the message of a failure. The text from `get` lasts until the next call. */
    vxc_status (*put)(vxc_reading *reading, const char *option, vxc_fact fact, const char *where);
    vxc_fact (*get)(vxc_reading *reading, const char *option);
};

#define vxc_reading_has(reading, option) ((reading)->get(reading, option).stated)
#define vxc_reading_user_has(reading, option) ((reading)->get(reading, option).by_user)
#define vxc_reading_number(reading, option) ((reading)->get(reading, option).numbers[0])

/* Whether the option is one of the words in a list such as "90|270". */
#define vxc_reading_is(reading, option, words) \
    (vxc_list_index(words, (reading)->get(reading, option).text) >= 0)

/* A value of a file. `text` is NULL, and `number` 0, if the file lacks it. */
typedef struct vxc_field {
    const char *path, *key, *text;
    int line;
    double number;
} vxc_field;

#define vxc_reading_refuse(reading, ...)   \
    ((void)((reading)->status == VXC_OK && \
            ((reading)->status = vxc_refuse((reading)->report, __VA_ARGS__))))

/* Warns that a file contradicts itself. */
#define vxc_reading_doubt(reading, ...)                                      \
    ((reading)->status == VXC_OK                                             \
         ? vxc_warn((reading)->report, "metadata-inconsistent", __VA_ARGS__) \
         : (void)0)

/* A field for a value that stands on no one line of a file. `what` names it in messages. */
#define vxc_field_of(file, what) ((vxc_field){.path = (file), .key = (what), .text = ""})

/* Keeps the first failure, and tells whether there has been none. */
bool vxc_reading_try(vxc_reading *reading, vxc_status status);

/* Whether a switch is there and set, however the file spells that. */
#define vxc_field_is_on(field) \
    ((field).text && vxc_list_index("1|-1|true|yes|on", (field).text) >= 0)

/* Reads the field's text as a number, with a decimal point or comma. */
vxc_field vxc_field_number(vxc_reading *reading, vxc_field field);

/* Sets an option, with the checks of a typed value and the field as its origin. A field that the
 * file lacks sets nothing. */
void vxc_reading_set(vxc_reading *reading, const char *option, vxc_field from, double number);
void vxc_reading_set_text(vxc_reading *reading, const char *option, vxc_field from,
                          const char *text);
void vxc_reading_set_pitch(vxc_reading *reading, vxc_field from, double column, double row);

/* Sets `center` or `center-row` to so many pixels past the middle, unless that is 0. */
void vxc_reading_set_shift(vxc_reading *reading, const char *option, vxc_field from, double pixels);

/* Sets an option to the numbers in `list`, which it takes over, also after a failure. */
void vxc_reading_set_list(vxc_reading *reading, const char *option, const char *path,
                          vxc_buffer list);

/* Reports, as `scanner-NAME`, a setting of the vendor's software that is not applied. */
void vxc_reading_show(vxc_reading *reading, const char *name, vxc_field field);

/* Refuses a file that has so many views, if they are past the limit. */
void vxc_reading_limit(vxc_reading *reading, const char *path, size_t views);

/* Makes room in a list for one more view of `width` numbers. Returns that view, or NULL. */
double *vxc_reading_append(vxc_reading *reading, const char *path, vxc_buffer *list, size_t *views,
                           size_t width);

/* Opens a text file that belongs to the one that is being read, and adds it to the inputs. */
bool vxc_reading_lines(vxc_reading *reading, vxc_lines *lines, const char *path);

/* From a frame whose axis is y, with the source on z at angle 0, to ours. Works in place. */
static inline void vxc_stand_upright(double vector[3]) {
    double up = vector[1];
    vector[1] = -vector[2];
    vector[2] = up;
}

/* Whether an entry of a folder has that name, as Windows would see it: in any letter case. Copying
 * may have turned a name in Latin-1 into an entry in UTF-8. */
bool vxc_is_named(const char *entry, const char *name);
bool vxc_find_entry(char path[VXC_PATH_SIZE], const char *folder, const char *name);

/* The folder that a file in `base` means by a path of the scanner's computer, or else `base`. Of an
 * absolute or network path only the last part is used, and is looked for in `base`. */
void vxc_find_folder(char folder[VXC_PATH_SIZE], const char *base, const char *named);

/* Sets `projections` to the images in that folder that are called `prefix` and a number, of so many
 * digits if there are such. Returns false if there are none, and the pattern matches nothing. */
bool vxc_find_views(vxc_reading *reading, vxc_field from, const char *folder, const char *prefix,
                    int digits);

/* Whether a folder holds images that are called `prefix` and a number. */
bool vxc_has_views(const char *folder, const char *prefix);

/* Sets `shifts` from the file that a SkyScan has left in that folder, or warns why it does not. */
void vxc_skyscan_shifts(vxc_reading *reading, const char *folder, const char *prefix);

/* Where the digits that end a stem begin; at its end if there are none. */
size_t vxc_number_start(const char *stem);

/* `element.key` is the element's name. Strings last only for the call. Any member may be NULL. */
typedef struct vxc_xml_handlers {
    void (*begin)(void *user, vxc_field element, const char **attributes);
    void (*end)(void *user, vxc_field element); /* with the text since the last tag */
    const char *view; /* the element that comes once a view, if any; it is counted beforehand */
} vxc_xml_handlers;

/* Reads an XML file, whose outermost element must be `root`, up to the first failure. */
void vxc_xml_read(vxc_reading *reading, const char *root, vxc_xml_handlers handlers, void *user);

/* An attribute of the element, in any letter case. */
vxc_field vxc_xml_attribute(vxc_field element, const char **attributes, const char *name);

/* The keys of a scanner's INI file. */
typedef struct vxc_keys {
    vxc_reading *reading;
    vxc_lines lines;
    vxc_buffer keys;
    int open_line; /* the last line, if nothing ends it; else 0 */
} vxc_keys;

/* Close it also after a failure. Fields live until then. */
void vxc_keys_open(vxc_keys *keys, vxc_reading *reading, const char *path);
void vxc_keys_close(vxc_keys *keys);

/* Opens the file that is being read, calls `use` with its keys, and closes it. */
void vxc_keys_read(vxc_reading *reading, void (*use)(const vxc_keys *keys));

/* Sections and keys match in any letter case. An empty value counts as none. */
vxc_field vxc_keys_text(const vxc_keys *keys, const char *section, const char *key);
vxc_field vxc_keys_number(const vxc_keys *keys, const char *section, const char *key);

/* A number that the file must have. */
vxc_field vxc_keys_need(const vxc_keys *keys, const char *section, const char *key);

/* Sets an option to such a number, and returns the number. */
double vxc_keys_take(const vxc_keys *keys, const char *option, const char *section,
                     const char *key);

/* The same for a number that may be missing, or 0 for unknown. It is scaled by `factor`. */
void vxc_keys_take_nonzero(const vxc_keys *keys, const char *option, const char *section,
                           const char *key, double factor);
