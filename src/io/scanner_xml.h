/* The XML files of scanners, through expat. Nothing that they refer to is opened. */
#pragma once

#include "io/scanner_format.h"

/* `element.key` is the element's name. Its strings last only for the call. Any member may be NULL.
 */
typedef struct vxc_xml_handlers {
    void (*begin)(void *user, vxc_field element, const char **attributes);
    void (*end)(void *user, vxc_field element); /* with the text since the last tag */
    const char *view; /* the element that comes once a view, if any; it is counted beforehand */
} vxc_xml_handlers;

/* Reads the file, whose outermost element must be `root`, up to the first failure. */
void vxc_xml_read(vxc_reading *reading, const char *root, vxc_xml_handlers handlers, void *user);

/* An attribute of the element, in any letter case. */
vxc_field vxc_xml_attribute(vxc_field element, const char **attributes, const char *name);
