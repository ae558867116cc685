#include "formats/format.h"

/* Each line names a constant that the format's own file defines. The first match wins, and messages
 * list the formats in this order. */
#define FORMATS(FORMAT)             \
    FORMAT(vxc_tiff_format)         \
    FORMAT(vxc_png_format)          \
    FORMAT(vxc_bmp_format)          \
    FORMAT(vxc_nrrd_format)         \
    FORMAT(vxc_mha_format)          \
    FORMAT(vxc_npy_format)          \
    FORMAT(vxc_metaimage_format)    \
    FORMAT(vxc_hdf5_format)         \
    FORMAT(vxc_fits_format)         \
    FORMAT(vxc_edf_format)          \
    FORMAT(vxc_zeiss_format)        \
    FORMAT(vxc_xim_format)          \
    FORMAT(vxc_hdf5_volume_format)  \
    FORMAT(vxc_zarr_format)         \
    FORMAT(vxc_vgi_format)          \
    FORMAT(vxc_nifti_format)        \
    FORMAT(vxc_nifti_gzip_format)   \
    FORMAT(vxc_dicom_series_format) \
    FORMAT(vxc_dicom_format)        \
    FORMAT(vxc_nikon_format)        \
    FORMAT(vxc_skyscan_format)      \
    FORMAT(vxc_waygate_format)      \
    FORMAT(vxc_rx_solutions_format) \
    FORMAT(vxc_rtk_format)          \
    FORMAT(vxc_ctsimu_format)       \
    FORMAT(vxc_slices_format) /* stays last, since it takes any folder */

#define DECLARE(name) extern const vxc_file_format name;
#define ADDRESS(name) &(name),
FORMATS(DECLARE)
static const vxc_file_format *const formats[] = {FORMATS(ADDRESS)};

const vxc_file_format *vxc_next_format(int *cursor, vxc_format_use use) {
    while (*cursor < VXC_COUNT(formats)) {
        const vxc_file_format *format = formats[(*cursor)++];
        const bool serves[] = {[VXC_USE_IMAGES] = format->open != NULL,
                               [VXC_USE_ARRAY] = format->load && format->encode,
                               [VXC_USE_VOLUME] = format->create != NULL,
                               [VXC_USE_FINISHED] = format->reopen != NULL,
                               [VXC_USE_SCANNER] = format->describe && !format->open};
        if (serves[use])
            return format;
    }
    return NULL;
}

static const vxc_file_format *find_by_signature(const char *path, vxc_format_use use) {
    const vxc_file_format *format;
    for (int cursor = 0; (format = vxc_next_format(&cursor, use));) {
        char start[VXC_SIGNATURE_BYTES];
        if (format->signature && vxc_read_at(path, start, sizeof start, 0, NULL) == VXC_OK &&
            format->signature(start))
            break;
    }
    return format;
}

static const vxc_file_format *find(const char *path, vxc_format_use use, bool named) {
    const vxc_file_format *format, *by_ending = NULL;
    for (int cursor = 0; (format = vxc_next_format(&cursor, use));) {
        if (!vxc_ends_with(path, format->endings))
            continue;
        if (!format->recognise)
            return format;
        char start[(16 << 10) + 1] = {0};
        size_t bytes = VXC_MIN(vxc_os_stat(path).bytes, sizeof start - 1);
        if (vxc_read_at(path, start, bytes, 0, NULL) == VXC_OK && format->recognise(start))
            return format;
        by_ending = format;
    }
    return !by_ending ? find_by_signature(path, use) : named ? by_ending : NULL;
}

const vxc_file_format *vxc_recognise(const char *path, vxc_format_use use) {
    return find(path, use, false);
}

const vxc_file_format *vxc_format_of(const char *path, vxc_format_use use) {
    return find(path, use, true);
}

const vxc_file_format *vxc_container_of(const char *path) {
    const vxc_file_format *format = find(path, VXC_USE_IMAGES, true);
    return format && format->describe ? format : NULL;
}

char *vxc_format_endings(char text[256], vxc_format_use use, const char *last) {
    char list[256] = "", ending[32];
    const vxc_file_format *format;
    int count = 0, most = use == VXC_USE_IMAGES ? INT32_MAX : 1;
    for (int cursor = 0; (format = vxc_next_format(&cursor, use));)
        for (int i = 0; i < most && *vxc_list_item(ending, sizeof ending, format->endings, i); i++)
            if (vxc_list_index(list, ending) < 0) {
                vxc_append(list, sizeof list, "|", "%s", ending);
                count++;
            }
    text[0] = '\0';
    for (int i = 0; i < count; i++)
        vxc_append(text, 256, i + 1 < count ? ", " : last, "%s",
                   vxc_list_item(ending, sizeof ending, list, i));
    return text;
}
