#include "files.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fits(int length) {
    errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

bool make_folders_for(const char *path) {
    char folder[PATH_MAX];
    if (!fits(snprintf(folder, sizeof folder, "%s", path)))
        return false;
    for (char *slash = folder; (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];) {
        *slash = '\0';
        if (access(folder, F_OK) != 0 && mkdir(folder, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

bool replace_file(const char *path, bool (*print)(FILE *file, const void *context),
                  const void *context) {
    char folder[PATH_MAX], hidden[PATH_MAX];
    if (!fits(snprintf(folder, sizeof folder, "%s", path)) ||
        !fits(snprintf(hidden, sizeof hidden, "%s/.batch-%d.partial", dirname(folder), gettid())))
        return false;
    remove(hidden); /* a killed process may have had this number */
    FILE *file = fopen(hidden, "wxe");
    if (!file)
        return false;
    bool whole =
        print(file, context) && fflush(file) == 0 && !ferror(file) && fdatasync(fileno(file)) == 0;
    whole = fclose(file) == 0 && whole && rename(hidden, path) == 0;
    int cause = errno;
    if (!whole)
        remove(hidden);
    errno = cause;
    return whole;
}

/* nftw passes no context on. */
static _Thread_local struct { long long files, bytes, latest; } seen;

/* Hidden entries are work in progress, or a file manager's. */
static int see(const char *path, const struct stat *info, int kind, struct FTW *place) {
    if (place->level > 0 && path[place->base] == '.')
        return kind == FTW_D ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
    if (kind == FTW_F) {
        long long changed = info->st_mtim.tv_sec * 1000000LL + info->st_mtim.tv_nsec / 1000;
        seen.files++;
        seen.bytes += info->st_size;
        seen.latest = changed > seen.latest ? changed : seen.latest;
    }
    return FTW_CONTINUE;
}

short_text stamp_of(const char *output) {
    short_text stamp = {""};
    memset(&seen, 0, sizeof seen);
    nftw(output, see, 8, FTW_ACTIONRETVAL);
    char voxels[PATH_MAX];
    if (seen.files && voxels_beside(voxels, output))
        nftw(voxels, see, 8, FTW_ACTIONRETVAL);
    if (seen.files)
        snprintf(stamp.text, sizeof stamp.text, "%lld %lld %lld", seen.files, seen.bytes,
                 seen.latest);
    return stamp;
}
