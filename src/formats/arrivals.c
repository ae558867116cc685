#include "formats/arrivals.h"

#include <stdlib.h>
#include <string.h>

#include "formats/listing.h"
#include "os/system.h"

void vxc_arrivals_free(vxc_arrivals *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->files[i].path);
    free(self->files);
    self->files = NULL;
    self->count = 0;
}

/* On an image, vxc_hash would take longer than the reading. */
static uint64_t hash_words(const uint64_t *words, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = ((hash << 23 | hash >> 41) ^ words[i]) * 0x9e3779b97f4a7c15U;
    return hash;
}

uint64_t vxc_file_stamp(const char *path) {
    vxc_os_info info = vxc_os_stat(path);
    if (!info.kind)
        return 0;
    const uint64_t facts[] = {info.serial, info.bytes, (uint64_t)info.modified,
                              (uint64_t)info.changed};
    return hash_words(facts, VXC_COUNT(facts)) | (uint64_t)1 << 63;
}

uint64_t vxc_files_stamp(const vxc_inputs *files) {
    uint64_t sum = 0;
    for (size_t i = 0; i < files->count; i++)
        sum += vxc_file_stamp(files->paths[i]);
    return sum;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Each change of guess costs the work so far, so one that still fits is kept. A series that grows
 * downward is given all the room below it. */
static vxc_status guess_numbering(vxc_arrivals *self, char *const *paths, size_t count,
                                  vxc_report *report) {
    uint64_t low = vxc_series_number(paths[0], self->counter), high = low, step = 0;
    for (size_t i = 1; i < count; i++) {
        high = vxc_series_number(paths[i], self->counter);
        step = common_divisor(high - low, step);
    }
    step = VXC_MAX(step, 1);
    uint64_t last = (uint64_t)self->expected - 1;
    if ((high - low) / step > last || count > last + 1)
        return vxc_refuse(report,
                          "expect-views is %d, but the series from %s to %s has more views, or is "
                          "not numbered in even steps; correct it, or set `projections` to a "
                          "pattern that matches only the views",
                          self->expected, paths[0], vxc_base_name(paths[count - 1]));
    bool known = self->count > 0, below = known && low < self->first;
    bool fits = known && !below && (low - self->first) % step == 0 &&
                (high - self->first) / step <= last && count <= last;
    if (low <= 1 || !fits)
        self->first = low > 1 && below && high / step >= last ? high - last * step : low;
    self->step = step;
    return VXC_OK;
}

vxc_status vxc_arrivals_update(vxc_arrivals *self, vxc_inputs *listed, bool *spoiled,
                               vxc_report *report) {
    size_t count = 0, old = 0, kept = 0, taken = 0;
    VXC_TRY(vxc_choose_growing_series(listed, &count, &self->counter, report));
    if (count)
        VXC_TRY(guess_numbering(self, listed->paths, count, report));
    vxc_arrival *files = calloc(count + 1, sizeof *files);
    if (!files)
        return vxc_no_memory(report);
    for (size_t i = 0; i < self->count; i++)
        taken += self->files[i].taken;
    double now = vxc_now();
    self->digest = 0;
    for (size_t i = 0; i < listed->count; i++) {
        char *path = listed->paths[i];
        uint64_t stamp = vxc_file_stamp(path);
        self->digest += stamp;
        if (i >= count)
            continue;
        uint64_t number = vxc_series_number(path, self->counter);
        while (old < self->count &&
               vxc_series_number(self->files[old].path, self->counter) < number)
            old++;
        if (old < self->count && strcmp(self->files[old].path, path) == 0)
            files[i] = self->files[old];
        int view = (int)((number - self->first) / self->step);
        kept += files[i].taken && files[i].view == view;
        files[i].path = path;
        files[i].view = view;
        files[i].changed = files[i].stamp == stamp ? files[i].changed : now;
        files[i].stamp = stamp;
        listed->paths[i] = NULL;
    }
    *spoiled = kept < taken;
    vxc_arrivals_free(self);
    self->files = files;
    self->count = count;
    return VXC_OK;
}

char *vxc_arrivals_name(char name[VXC_PATH_SIZE], const vxc_arrivals *self, int view) {
    return vxc_series_name(name, VXC_PATH_SIZE, self->files[0].path, self->counter,
                           self->first + (uint64_t)view * self->step);
}

static vxc_status read_pixels(vxc_loaded *loaded, const vxc_source *source, const vxc_arrival *file,
                              vxc_report *report) {
    size_t bytes = (size_t)source->rows * vxc_source_row_bytes(source);
    size_t words = VXC_DIVIDE_UP(bytes, sizeof(uint64_t));
    *loaded = (vxc_loaded){.pixels = calloc(words, sizeof(uint64_t)),
                           .stored = source->stored,
                           .images = source->views,
                           .bytes = bytes};
    if (!loaded->pixels)
        return vxc_no_memory(report);
    VXC_TRY(source->read(source, 0, (vxc_range){0, source->rows}, loaded->pixels, report));
    if (vxc_file_stamp(file->path) != file->stamp)
        return vxc_refuse(report, "%s is still being written", file->path);
    loaded->hash = hash_words(loaded->pixels, words);
    const char *pixels = loaded->pixels;
    while (loaded->blank < bytes && !pixels[bytes - 1 - loaded->blank])
        loaded->blank++;
    const vxc_array array = {.data = loaded->pixels,
                             .type = vxc_pixel_type(source->stored),
                             .rank = 2,
                             .shape = {source->rows, source->columns}};
    return vxc_source_wrap(&loaded->image, &array, file->path, report);
}

vxc_status vxc_arrival_load(vxc_loaded *loaded, const vxc_arrival *file, const vxc_raw_layout *raw,
                            vxc_report *report) {
    *loaded = (vxc_loaded){0};
    vxc_source *source = NULL;
    const vxc_image_request request = {.choice = VXC_IMAGES_VIEWS, .raw = *raw};
    VXC_TRY(vxc_image_file_open(&source, file->path, &request, NULL, report));
    vxc_status status = source ? read_pixels(loaded, source, file, report)
                               : vxc_refuse(report, "%s holds no image", file->path);
    vxc_source_destroy(source);
    return status;
}

void vxc_loaded_free(vxc_loaded *loaded) {
    vxc_source_destroy(loaded->image);
    free(loaded->pixels);
    *loaded = (vxc_loaded){0};
}
