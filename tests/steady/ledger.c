#include "ledger.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <glob.h>
#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../simulator/control.h"
#include "harness.h"
#include "os/common.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long requests, doomed, held;
static bool lasts, surveys, was_new[1 << 16];
static const char *refused;
static _Atomic long threads;
static _Thread_local bool spared;

/* Addresses are inverted, or LeakSanitizer would take them for references. */
static uintptr_t blocks[1 << 16];

/* Notes the chain of calls that has led here, and says whether it is the first time. */
static bool is_new_chain(void) {
    static uint64_t known[1 << 13];
    static int count;
    void *frames[7];
    uint64_t chain = vxc_hash(0, frames, (size_t)backtrace(frames, COUNT(frames)) * sizeof *frames);
    for (int i = 0; i < count; i++)
        if (known[i] == chain)
            return false;
    if (count == COUNT(known))
        abort();
    known[count++] = chain;
    return true;
}

static bool refuses(const char *call) {
    if (spared)
        return false;
    pthread_mutex_lock(&lock);
    bool first = ++requests == doomed, result = first || (refused && lasts);
    if (surveys && requests < COUNT(was_new))
        was_new[requests] = is_new_chain();
    refused = first ? call : refused;
    pthread_mutex_unlock(&lock);
    if (result)
        errno = ENOMEM;
    return result;
}

static void *enter(void *block) {
    pthread_mutex_lock(&lock);
    if (held == COUNT(blocks))
        abort();
    if (block)
        blocks[held++] = ~(uintptr_t)block;
    pthread_mutex_unlock(&lock);
    return block;
}

/* A block that the C library made for us, as a memory stream does, was never entered. */
static void *strike(void *block) {
    pthread_mutex_lock(&lock);
    long at = block ? held - 1 : -1;
    while (at >= 0 && blocks[at] != ~(uintptr_t)block)
        at--;
    if (at >= 0)
        blocks[at] = blocks[--held];
    pthread_mutex_unlock(&lock);
    return block;
}

/* CMakeLists.txt finds the names by these two macros, at the start of a line. */
#define WRAP(name, type, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

/* For a function that returns NULL if it lacks memory. `note` receives what it has made. */
#define TAKES(name, note, arguments, ...)                             \
    WRAP(name, void *, __VA_ARGS__) {                                 \
        return refuses(#name) ? NULL : note(__real_##name arguments); \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
// clang-format off
TAKES(malloc, enter, (bytes), size_t bytes)
TAKES(calloc, enter, (count, bytes), size_t count, size_t bytes)
TAKES(aligned_alloc, enter, (alignment, bytes), size_t alignment, size_t bytes)
TAKES(realloc, enter, (strike(block), bytes), void *block, size_t bytes)
TAKES(reallocarray, enter, (strike(block), count, bytes), void *block, size_t count, size_t bytes)
TAKES(strdup, enter, (text), const char *text)
TAKES(strndup, enter, (text, length), const char *text, size_t length)
TAKES(open_memstream, , (data, bytes), char **data, size_t *bytes)
TAKES(fopen64, , (path, mode), const char *path, const char *mode)
TAKES(opendir, , (path), const char *path)
TAKES(fdopendir, , (descriptor), int descriptor)
TAKES(TIFFOpenOptionsAlloc, , (), void)
TAKES(png_create_read_struct, , (a, b, c, d), void *a, void *b, void *c, void *d)
TAKES(png_create_write_struct, , (a, b, c, d), void *a, void *b, void *c, void *d)
TAKES(png_create_info_struct, , (png), void *png)
// clang-format on

WRAP(free, void, void *block) {
    __real_free(strike(block));
}

WRAP(posix_memalign, int, void **block, size_t alignment, size_t bytes) {
    int error = refuses("posix_memalign") ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
    enter(error ? NULL : *block);
    return error;
}

WRAP(mmap64, void *, void *at, size_t bytes, int rights, int flags, int file, off_t offset) {
    void *block =
        refuses("mmap") ? MAP_FAILED : __real_mmap64(at, bytes, rights, flags, file, offset);
    return block == MAP_FAILED ? block : enter(block);
}

WRAP(munmap, int, void *block, size_t bytes) {
    return __real_munmap(strike(block), bytes);
}

WRAP(asprintf, int, char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = refuses("asprintf") ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    enter(length < 0 ? NULL : *text);
    return length;
}

WRAP(realpath, char *, const char *path, char *room) {
    return room                  ? __real_realpath(path, room)
           : refuses("realpath") ? NULL
                                 : enter(__real_realpath(path, NULL));
}

WRAP(glob64, int, const char *pattern, int flags, void *on_error, glob_t *found) {
    return refuses("glob") ? GLOB_NOSPACE : __real_glob64(pattern, flags, on_error, found);
}

WRAP(pthread_create, int, pthread_t *thread, void *attributes, void *(*start)(void *), void *with) {
    int error =
        refuses("pthread_create") ? EAGAIN : __real_pthread_create(thread, attributes, start, with);
    threads += !error;
    return error;
}

WRAP(pthread_join, int, pthread_t thread, void **result) {
    threads--;
    return __real_pthread_join(thread, result);
}

/* Jansson 2.14's parser can overrun a buffer that it has failed to grow, so it is refused whole. */
WRAP(json_loadb, json_t *, const char *text, size_t bytes, size_t flags, json_error_t *error) {
    if (refuses("json_loadb"))
        return NULL;
    spared = true;
    json_t *json = __real_json_loadb(text, bytes, flags, error);
    spared = false;
    return json;
}

__attribute__((constructor)) static void watch_jansson(void) {
    json_set_alloc_funcs(__wrap_malloc, __wrap_free);
}
// NOLINTEND(bugprone-reserved-identifier)

void ledger_refuse(long request, bool lasting) {
    requests = 0;
    doomed = request;
    surveys = false;
    lasts = lasting;
    refused = NULL;
}

const char *ledger_relent(void) {
    const char *call = refused;
    ledger_refuse(0, false);
    return call;
}

void ledger_survey(void) {
    ledger_refuse(0, false);
    surveys = true;
}

long ledger_requests(void) {
    return requests;
}

bool ledger_was_new(long request) {
    assert_true(request < COUNT(was_new));
    return was_new[request];
}

long count_entries(const char *path) {
    long count = -2;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static long driver_objects(void) {
    static void *driver;
    driver = driver ? driver : dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(sim_count) *count = driver ? dlsym(driver, "sim_count") : NULL;
    sim_counts counts = {0};
    if (count)
        count(&counts);
    return counts.live;
}

ledger ledger_read(void) {
    return (ledger){held, threads, count_entries("/proc/self/fd"), driver_objects()};
}

void assert_balanced(ledger before, const char *what) {
    ledger now = ledger_read();
    if (memcmp(&now, &before, sizeof now) != 0)
        fail_msg("%s leaves %ld blocks, %ld threads, %ld files and %ld objects of the driver", what,
                 now.blocks - before.blocks, now.threads - before.threads, now.files - before.files,
                 now.driver - before.driver);
}
