#include "device/slabs.h"

/* Level l is the slices l below and l above the fold, as far as the volume has them. */
static int below(int fold, int level) {
    return fold / 2 - level;
}

static int above(int fold, int level) {
    return fold - below(fold, level);
}

static int level_count(int slices, int fold) {
    return VXC_MAX(below(fold, 0) + 1, slices - above(fold, 0));
}

static vxc_range clipped(int first, int last, int slices) {
    first = VXC_MAX(first, 0);
    last = VXC_MIN(last, slices - 1);
    return last < first ? (vxc_range){0} : (vxc_range){first, last - first + 1};
}

static vxc_slab slab_of_levels(int slices, int fold, int first, int end) {
    if (first >= end)
        return (vxc_slab){0};
    if (first == 0)
        return (vxc_slab){{clipped(below(fold, end - 1), above(fold, end - 1), slices)}};
    vxc_range low = clipped(below(fold, end - 1), below(fold, first), slices);
    vxc_range high = clipped(above(fold, first), above(fold, end - 1), slices);
    return low.count ? (vxc_slab){{low, high}} : (vxc_slab){{high}};
}

vxc_slab vxc_share(int slices, int fold, int part, int parts) {
    fold = level_count(slices, fold) < parts ? VXC_NO_FOLD : fold;
    int64_t total = fold == VXC_NO_FOLD ? slices : level_count(slices, fold);
    int first = (int)(total * part / parts), end = (int)(total * (part + 1) / parts);
    return fold == VXC_NO_FOLD ? (vxc_slab){{{first, end - first}}}
                               : slab_of_levels(slices, fold, first, end);
}

typedef struct {
    const bool *wanted;
    int slices, fold;
} choice;

static bool is_in_the_way(const choice *of, int slice) {
    return slice >= 0 && slice < of->slices && of->wanted && !of->wanted[slice];
}

/* Whether a slice, which may lie beyond the volume, can be made with its image. */
static bool is_paired(const choice *of, int slice) {
    return of->fold != VXC_NO_FOLD && !is_in_the_way(of, slice) &&
           !is_in_the_way(of, of->fold - slice);
}

int vxc_cut_slabs(vxc_slab *slabs, const bool *wanted, int slices, int fold, int thickness) {
    const choice of = {wanted, slices, thickness > 1 ? fold : VXC_NO_FOLD};
    int count = 0, levels = of.fold == VXC_NO_FOLD ? 0 : level_count(slices, fold);
    for (int first = 0, end = 0; first < levels; first = end = VXC_MAX(end, first + 1)) {
        while (end < levels && 2 * (end + 1 - first) <= thickness &&
               is_paired(&of, above(fold, end)))
            end++;
        vxc_slab slab = slab_of_levels(slices, fold, first, end);
        if (slab.runs[0].count)
            slabs[count++] = slab;
    }
    for (int first = 0, end = 0; first < slices; first = end = VXC_MAX(end, first + 1)) {
        while (end < slices && end - first < thickness && !is_in_the_way(&of, end) &&
               !is_paired(&of, end))
            end++;
        if (end > first)
            slabs[count++] = (vxc_slab){{{first, end - first}}};
    }
    return count;
}
