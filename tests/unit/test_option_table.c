/* The option table, with the rows that the stages declare. */
#include <string.h>

#include "harness.h"
#include "job/resolve/resolve.h"

static void names_are_unique(void **state) {
    for (size_t i = 0; vxc_option_at(i); i++)
        for (size_t k = 0; k < i; k++)
            assert_string_not_equal(vxc_option_at(i)->name, vxc_option_at(k)->name);
}

static void stages_name_options_and_words_that_exist(void **state) {
    for (int stage = 0; stage < VXC_STAGES; stage++) {
        const vxc_stage_kind *kind = vxc_stage_kinds[stage];
        assert_non_null(kind->options[0].about.name);
        for (int i = 0; i < VXC_STAGE_OPTIONS && kind->options[i].about.name; i++)
            assert_int_not_equal(vxc_stage_option(kind, i), OPT_COUNT);
        if (kind->choice)
            assert_true(vxc_choice_index(vxc_stage_option(kind, 0), kind->choice) >= 0);
    }
}

/* A first option's default leaves its stage off, so it is never handed on. */
static void stages_are_handed_the_defaults_that_the_help_states(void **state) {
    vxc_options *options = vxc_options_create();
    for (int stage = 0; stage < VXC_STAGES; stage++)
        for (int i = 1; i < VXC_STAGE_OPTIONS; i++) {
            const vxc_option *about = &vxc_stage_kinds[stage]->options[i].about;
            const char *text = about->fallback;
            double stated;
            if (text && vxc_scan_number(&text, &stated) && !*text)
                assert_true(vxc_number(options, vxc_stage_option(vxc_stage_kinds[stage], i)) ==
                            stated);
        }
    vxc_options_destroy(options);
}

/* Or the tables of an imported calibration would belong to other stages. */
static void a_stage_stays_on_when_another_rank_measured_zero(void **state) {
    assert_false(vxc_turns_on(&vxc_smooth_stage, &(vxc_option_value){.stated = true}));
    assert_true(
        vxc_turns_on(&vxc_smooth_stage, &(vxc_option_value){.stated = true, .was_auto = true}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_unique),
        cmocka_unit_test(stages_name_options_and_words_that_exist),
        cmocka_unit_test(stages_are_handed_the_defaults_that_the_help_states),
        cmocka_unit_test(a_stage_stays_on_when_another_rank_measured_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
