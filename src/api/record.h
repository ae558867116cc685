/* What a volume's file says of it. */
#pragma once

#include "api/scan.h"
#include "base/sink.h"

/* `record` may be NULL. */
vxc_volume_header vxc_header_of(const vxc_grid *grid, vxc_type type, const vxc_report *record);

/* Replaces `auto` in the report by what an engine has chosen; 0 if the hint is not for it. */
void vxc_publish_choice(const vxc_scan *scan, vxc_option_id id, int choice, vxc_report *report);

/* Lists how a surveyed scan's volume is made. The report receives the volume's origin. */
vxc_status vxc_record_make(vxc_report **record, const vxc_scan *scan, const char *backend,
                           vxc_isa isa, vxc_report *report);
