/* What ImageJ, OME-TIFF and tifffile say in a description, of a stack's axes and of its values. */
#include <math.h>
#include <string.h>

#include "formats/images/tiff_page.h"

/* The length of each axis but rows and columns. */
typedef struct {
    double channels, others[6];
} axes;

static double number_after(const char *description, const char *key, double absent) {
    const char *cursor = strstr(description, key);
    if (cursor) {
        cursor += strlen(key);
        vxc_scan_number(&cursor, &absent);
    }
    return absent;
}

/* tifffile gives a shape such as [90, 2, 16, 64], and perhaps names its axes. */
static axes axes_of_shape(const char *description, const vxc_source *source) {
    axes found = {.channels = 1};
    const char *cursor = strstr(description, "\"shape\": ["),
               *names = strstr(description, "\"axes\": \"");
    cursor = cursor ? strchr(cursor, '[') : "";
    names = names ? names + strlen("\"axes\": \"") : "";
    double images = 1, length;
    for (int i = 0; i < VXC_COUNT(found.others) && images < source->views && *cursor; i++) {
        cursor++;
        if (!vxc_scan_number(&cursor, &length))
            break;
        images *= length;
        *((size_t)i < strcspn(names, "\"") && names[i] == 'C' ? &found.channels
                                                              : &found.others[i]) = length;
    }
    return images == source->views ? found : (axes){.channels = 1};
}

static axes axes_of(const char *text, const vxc_source *source) {
    if (strncmp(text, "ImageJ=", 7) == 0)
        return (axes){number_after(text, "\nchannels=", 1),
                      {number_after(text, "\nslices=", 1), number_after(text, "\nframes=", 1)}};
    if (!strstr(text, "<OME"))
        return axes_of_shape(text, source);
    axes found = {number_after(text, " SizeC=\"", 1) / number_after(text, " SamplesPerPixel=\"", 1),
                  {number_after(text, " SizeZ=\"", 1), number_after(text, " SizeT=\"", 1)}};
    /* The images of one OME dataset may lie in many files. */
    return source->views > 1 ? found : (axes){.channels = 1};
}

vxc_status vxc_tiff_check_meaning(const vxc_image_file *image, const char *description,
                                  vxc_report *report) {
    enum { MOST_CHANNELS = 4 }; /* more are a plain stack, which tifffile labels as channels */
    axes found = axes_of(description, &image->source);
    int long_axes = 0;
    for (int i = 0; i < VXC_COUNT(found.others); i++)
        long_axes += found.others[i] > 1;
    if (found.channels > 1 && long_axes)
        return vxc_refuse(report,
                          "%s has %g channels for each image; save one of them as a stack of its "
                          "own (in ImageJ, with Split Channels)",
                          image->path, found.channels);

    /* The warnings name the folder, so that a series gives each of them once. */
    char folder[VXC_PATH_SIZE];
    vxc_folder_of(folder, image->path);
    bool channels = found.channels > 1 && found.channels <= MOST_CHANNELS;
    if (image->role == VXC_ROLE_VIEWS && (long_axes > 1 || channels))
        vxc_warn(report, "tiff-axes",
                 "a TIFF stack in %s arranges its %d images %s, but all are read as one series; "
                 "if they are not, save the wanted ones as a stack of their own",
                 folder, image->source.views, channels ? "as channels" : "along several axes");

    double function = number_after(description, "\ncf=", NAN);
    double intercept = number_after(description, "\nc0=", 0),
           slope = number_after(description, "\nc1=", 1);
    if (!isnan(function) && !(function == 0 && intercept == 0 && slope == 1))
        vxc_warn(report, "tiff-calibration",
                 "TIFF images in %s carry a calibration from ImageJ (cf=%g, c0=%g, c1=%g), but "
                 "their values are read as stored; to apply it, save them from ImageJ as 32-bit",
                 folder, function, intercept, slope);
    return VXC_OK;
}
