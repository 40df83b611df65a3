// This program and its copy of module.c are compiled with `appended_entry` added to the end of TinctPlugin,
// like a future host. See meson.build.
#include "plugin/module.h"
#include "probe.h"
#include "support/support.h"

static void test_host_with_appended_entry_loads_released_plugin(void **) {
    for (TinctIsa isa = TINCT_ISA_BASELINE; isa <= TINCT_ISA_AVX2; isa++) {
        TinctError error;
        PluginModule *module = module_open(PROBE_DIR "/released.so", isa, &error);
        assert_ok(module, error);
        assert_true(module->plugin.size < sizeof(TinctPlugin));
        assert_string_equal(module->plugin.help, isa == TINCT_ISA_AVX2 ? "avx2" : "baseline");
        assert_true(module->plugin.cover_fragments == module->plugin.shade_fragments);
        assert_true(module->plugin.appended_entry == nullptr);
        module_close(module);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_host_with_appended_entry_loads_released_plugin)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
