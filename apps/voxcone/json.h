/* The one object that --json prints. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "job.h"

/* JSON is UTF-8 and paths need not be, so stray bytes become U+FFFD. NULL becomes null. */
json_t *to_json_text(const char *text);

/* Whole numbers become integers, and those that are not finite null. */
json_t *to_json_number(double number);

void result_text(cli_job *job, const char *name, const char *text);
void result_number(cli_job *job, const char *name, double number);

void print_json(const cli_job *job, vxc_status status);

#endif
