#include "formats/dicom/file.h"

#include <math.h>

#include "os/library.h"
#include "os/thread.h"

static const vxc_dicom_module *module;
static char problem[512]; /* why there is none */

static void load_module(void) {
    void *library = vxc_module_open("voxcone-dicom-" VXC_VERSION ".so");
    module = library ? vxc_library_symbol(library, "vxc_dicom_calls") : NULL;
    if (!module)
        vxc_format(problem, sizeof problem, "%s", vxc_library_error());
}

static vxc_status parse(vxc_dicom *self) {
    static vxc_once once = VXC_ONCE_INIT;
    char why[VXC_DICOM_TEXT];
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, self->path, self->report));
    vxc_file_close(&file);
    vxc_call_once(&once, load_module);
    if (!module)
        return vxc_refuse(self->report,
                          "%s is a DICOM file, but the module that reads those is missing (%s); "
                          "install DCMTK (libdcmtk-dev on Debian), and build Voxcone again",
                          self->path, problem);
    self->tags = module->open(self->path, &self->pixels, why);
    if (!self->tags)
        return vxc_refuse(self->report,
                          "%s is cut off, damaged or not a DICOM file (%s); copy it again",
                          self->path, why);
    return VXC_OK;
}

static vxc_status require_frames(vxc_dicom *self) {
    if (!self->pixels.present)
        return vxc_refuse(self->report,
                          "%s holds no image of integers, or is cut off before it; copy it again, "
                          "or give a pattern that leaves it out",
                          self->path);
    if (!self->pixels.can_decode)
        return vxc_refuse(self->report,
                          "%s is stored as `%s`, which cannot be read; decompress it, as with "
                          "`gdcmconv --raw`",
                          self->path, self->pixels.syntax);
    double frames = vxc_dicom_number(self, 0, DICOM_FRAMES, 0, 1);
    VXC_TRY(self->status);
    if (frames < 1 || frames > VXC_MAX_VIEWS || frames != floor(frames))
        return vxc_refuse(self->report,
                          "%s claims %.10g frames, and the limit is 1 to %d; copy it again",
                          self->path, frames, VXC_MAX_VIEWS);
    self->frames = (int)frames;
    if (frames > (double)(self->pixels.fragments ? self->pixels.fragments : self->pixels.bytes))
        return vxc_refuse(self->report, "%s claims %d frames, and holds fewer; copy it again",
                          self->path, self->frames);
    return VXC_OK;
}

vxc_status vxc_dicom_parse(vxc_dicom *self, const char *path, vxc_report *report) {
    *self = (vxc_dicom){.path = path, .report = report};
    return self->status = parse(self);
}

vxc_status vxc_dicom_open(vxc_dicom *self, const char *path, vxc_report *report) {
    VXC_TRY(vxc_dicom_parse(self, path, report));
    return self->status = require_frames(self);
}

vxc_status vxc_dicom_close(vxc_dicom *self) {
    if (self->tags)
        module->close(self->tags);
    self->tags = NULL;
    return self->status;
}

int vxc_dicom_count(const vxc_dicom *self, int frame, vxc_dicom_tag tag) {
    return module->value(self->tags, frame, tag, 0, (char[VXC_DICOM_TEXT]){0});
}

const char *vxc_dicom_text(char text[VXC_DICOM_TEXT], const vxc_dicom *self, int frame,
                           vxc_dicom_tag tag, int index) {
    module->value(self->tags, frame, tag, index, text);
    return text;
}

double vxc_dicom_number(vxc_dicom *self, int frame, vxc_dicom_tag tag, int index, double absent) {
    const char *text = VXC_DICOM_WORD(self, frame, tag, index), *cursor = text;
    double number;
    if (*text && vxc_scan_number(&cursor, &number) && !*cursor)
        return number;
    if (*text && self->status == VXC_OK)
        self->status = vxc_refuse(self->report,
                                  "%s: the tag (%04X,%04X) is `%.40s`, which is not a number; "
                                  "correct it, or copy the file again",
                                  self->path, (unsigned)tag >> 16, (unsigned)tag & 0xFFFF, text);
    return absent;
}

vxc_status vxc_dicom_decode(const vxc_dicom *self, int frame, void *pixels, size_t bytes) {
    char why[VXC_DICOM_TEXT];
    if (module->decode(self->tags, frame, pixels, bytes, why))
        return VXC_OK;
    return vxc_refuse(self->report, "frame %d of %s is damaged (%s); copy it again", frame,
                      self->path, why);
}
