/* What a batch does with files itself. A call that fails sets errno. */
#ifndef CLI_BATCH_FILES_H
#define CLI_BATCH_FILES_H

#include <stdbool.h>
#include <stdio.h>

#include "../text.h"

/* Makes the folders that lead to a file or a folder, but not that itself. */
bool make_folders_for(const char *path);

/* Has `print` write a file, which takes the place of any other only once it is whole. */
bool replace_file(const char *path, bool (*print)(FILE *file, const void *context),
                  const void *context);

/* The count, the bytes and the latest change of the files of an output; "" if it has none. */
short_text stamp_of(const char *output);

#endif
