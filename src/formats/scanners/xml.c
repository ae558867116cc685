/* The XML files of scanners, through expat. Nothing that they refer to is opened. */
#include "formats/scanners/reading.h"

#include <expat.h>
#include <string.h>

enum { DEEPEST = 64, LONGEST_TAG = 1 << 20 };

typedef struct {
    vxc_reading *reading;
    const char *root;
    vxc_xml_handlers handlers;
    void *user;
    XML_Parser parser;
    int depth;
    size_t length;
    char text[4096]; /* what does not fit is of no use to any reader */
} document;

/* Whether to go on. Expat may call a few more handlers after it is stopped. */
static bool sound(const document *self) {
    if (self->reading->status != VXC_OK)
        XML_StopParser(self->parser, XML_FALSE);
    return self->reading->status == VXC_OK;
}

static vxc_field take_element(document *self, const char *name) {
    self->text[self->length] = '\0';
    self->length = 0;
    return (vxc_field){.path = self->reading->path,
                       .key = name,
                       .text = vxc_trim(self->text),
                       .line = (int)XML_GetCurrentLineNumber(self->parser)};
}

static void on_begin(void *user, const char *name, const char **attributes) {
    document *self = user;
    vxc_field element = take_element(self, name);
    if (!self->depth && vxc_compare_words(name, self->root) != 0)
        vxc_reading_refuse(self->reading, "%s holds <%.80s>, not <%s>; name the scanner's own file",
                           element.path, name, self->root);
    if (++self->depth > DEEPEST)
        vxc_reading_refuse(self->reading, "%s line %d: elements nest deeper than the limit, %d",
                           element.path, element.line, DEEPEST);
    if (sound(self) && self->handlers.begin)
        self->handlers.begin(self->user, element, attributes);
}

static void on_end(void *user, const char *name) {
    document *self = user;
    self->depth--;
    vxc_field element = take_element(self, name);
    if (sound(self) && self->handlers.end)
        self->handlers.end(self->user, element);
}

static void on_text(void *user, const char *text, int length) {
    document *self = user;
    size_t kept = VXC_MIN((size_t)length, sizeof self->text - 1 - self->length);
    memcpy(self->text + self->length, text, kept);
    self->length += kept;
}

/* Entities are declared there, and may expand without bound. */
static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset) {
    document *self = user;
    if (has_subset)
        vxc_reading_refuse(
            self->reading,
            "%s has declarations in its DOCTYPE, which no scanner writes; remove them",
            self->reading->path);
    sound(self);
}

/* A quick pass, so that a file past the limits takes little time and memory. */
static void check_limits(vxc_reading *reading, const char *text, const char *view) {
    size_t views = 0, letters = view ? strlen(view) : 0;
    for (const char *tag = text; *tag && reading->status == VXC_OK;) {
        size_t length = 1 + strcspn(tag + 1, "<");
        if (length > LONGEST_TAG)
            vxc_reading_refuse(reading, "%s has an element that is longer than the limit, %s",
                               reading->path, VXC_BYTES(LONGEST_TAG));
        if (view && vxc_compare_start(tag + 1, view, letters) == 0 &&
            strchr("/> \t\r\n", tag[1 + letters]))
            vxc_reading_limit(reading, reading->path, ++views);
        tag += length;
    }
}

void vxc_xml_read(vxc_reading *reading, const char *root, vxc_xml_handlers handlers, void *user) {
    vxc_lines file;
    if (!vxc_reading_try(reading, vxc_lines_open(&file, reading->path, reading->report)))
        return;
    /* All that is read is ASCII, and in Latin-1 no other byte is an error. */
    document self = {.reading = reading,
                     .root = root,
                     .handlers = handlers,
                     .user = user,
                     .parser = XML_ParserCreate("ISO-8859-1")};
    if (!self.parser)
        reading->status = vxc_no_memory(reading->report);
    XML_SetUserData(self.parser, &self); /* expat does nothing for a parser that is NULL */
    XML_SetElementHandler(self.parser, on_begin, on_end);
    XML_SetCharacterDataHandler(self.parser, on_text);
    XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
    const char *text = vxc_trim(file.next);
    check_limits(reading, text, handlers.view);
    for (size_t length = LONGEST_TAG; length == LONGEST_TAG && reading->status == VXC_OK;
         text += length) {
        length = strnlen(text, LONGEST_TAG);
        if (XML_Parse(self.parser, text, (int)length, length < LONGEST_TAG) != XML_STATUS_OK)
            vxc_reading_refuse(reading, "%s line %lu is cut off or damaged (%s); copy it again",
                               reading->path, (unsigned long)XML_GetCurrentLineNumber(self.parser),
                               XML_ErrorString(XML_GetErrorCode(self.parser)));
    }
    XML_ParserFree(self.parser);
    vxc_lines_close(&file);
}

vxc_field vxc_xml_attribute(vxc_field element, const char **attributes, const char *name) {
    while (*attributes && vxc_compare_words(*attributes, name) != 0)
        attributes += 2;
    return (vxc_field){.path = element.path,
                       .key = name,
                       .text = *attributes ? attributes[1] : NULL,
                       .line = element.line};
}
