/* Turning images upright as their file says, unless the user has seen to that. */
#include "job/metadata/metadata.h"

vxc_option_id vxc_own_orientation(const vxc_options *options, vxc_orientation mounting) {
    static const vxc_option_id ids[] = {OPT_VECTORS, OPT_FLIP, OPT_DIRECTION, OPT_CENTER};
    for (int i = 0; i < VXC_COUNT(ids); i++) {
        const vxc_setting *setting = &options->at[ids[i]];
        if (vxc_stated(options, ids[i]) && !setting->is_auto && !setting->is_metadata)
            return ids[i];
    }
    return mounting.turns && vxc_stated(options, OPT_ROTATE) ? OPT_ROTATE : OPT_COUNT;
}

static void put_choice(vxc_options *options, vxc_option_id id, int choice, const char *path,
                       vxc_level level) {
    vxc_setting setting = {.level = level, .numbers = {choice}};
    vxc_format(setting.origin, sizeof setting.origin, "as %.120s stores images",
               vxc_base_name(path));
    vxc_options_put(options, id, &setting);
}

void vxc_take_mounting(vxc_options *options, const vxc_reading *reading, vxc_level level) {
    vxc_option_id own = vxc_own_orientation(options, reading->mounting);
    if ((!reading->mounting.turns && !reading->mounting.flip) || own == OPT_VECTORS)
        return; /* vectors say where each stored pixel is */
    vxc_orientation wanted = vxc_orientation_then(
        reading->mounting, (vxc_orientation){.turns = vxc_integer(options, OPT_ROTATE)});
    if (own != OPT_COUNT) {
        const char *cure = !wanted.flip                   ? "a further `rotate 180`"
                           : wanted.flip == VXC_FLIP_ROWS ? "`flip rows`"
                                                          : "`flip columns`";
        vxc_warn(reading->report, "orientation-overridden",
                 "the images of %s need %s, but `%s` is set%s, so they are turned and mirrored "
                 "only as the options say, as in release 0.1; remove `%s`, or make sure that they "
                 "say so, and count `center` in the resulting image",
                 reading->path, cure, vxc_name(own), VXC_WHERE(options, own), vxc_name(own));
    } else if (wanted.flip) {
        put_choice(options, OPT_FLIP, (int)wanted.flip, reading->path, level);
    } else {
        put_choice(options, OPT_ROTATE, wanted.turns, reading->path, level);
    }
}
