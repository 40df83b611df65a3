// `tinct plugin check` and `tinct plugin list`, on the shipped plugins and on a plugin with injected faults.
#include "base/memory.h"
#include "support/support.h"

#include <glob.h>
#include <string.h>

#define FAULTY_PLUGIN_DIR BUILD_DIR "/tests/conformance/kit"

static CommandResult run_plugin_check(const char *fault_name) {
    const bool is_timeout_expected = strcmp(fault_name, "hang") == 0 || strcmp(fault_name, "sleep") == 0;
    return run_command("TINCT_ISA=baseline FAULT='%s' tinct plugin check %s '%s/faulty.so'", fault_name,
                       is_timeout_expected ? "--timeout 0.2" : "", FAULTY_PLUGIN_DIR);
}

static void test_check_accepts_shipped_plugins(void **) {
    glob_t plugin_directories;
    assert_int_equal(glob(SOURCE_DIR "/plugins/*", GLOB_ONLYDIR, nullptr, &plugin_directories), 0);
    for (size_t i = 0; i < plugin_directories.gl_pathc; i++) {
        const CommandResult command_result =
            run_command("tinct plugin check --timeout 30 '%s/plugins%s.so'", BUILD_DIR,
                        strrchr(plugin_directories.gl_pathv[i], '/'));
        assert_string_equal(command_result.standard_error, "");
        assert_int_equal(command_result.exit_status, 0);
        assert_contains(command_result.standard_output, "baseline");
        assert_contains(command_result.standard_output, " ns per ");
    }
    globfree(&plugin_directories);
}

static void test_check_accepts_permitted_behavior(void **) {
    const char *const permitted_faults[] = {"", "reject some", "larger descriptor", "curves", "pattern"};
    for (size_t i = 0; i < COUNT_OF(permitted_faults); i++)
        assert_contains(run_plugin_check(permitted_faults[i]).standard_output, "faulty.so: passed");
    assert_contains(run_command("cd '%s' && tinct plugin check faulty.so", FAULTY_PLUGIN_DIR).standard_output,
                    "passed");
}

static void test_check_reports_each_fault_of_effect(void **) {
    static const char *const test_cases[][2] = {
        {"crash", "in shade_pixels with the defaults"},
        {"input", "shade_pixels reads an image that is not among its inputs (TINCT_EFFECT_IN_NORMAL)"},
        {"radius", "shade_pixels reads beyond the plan's radius of 0"},
        {"infinity", "shade_pixels writes a non-finite color"},
        {"state", "shade_pixels writes to the state"},
        {"plan", "invalid plan: radius must be from 0 to 256, not -1"}};
    const char *command = "tinct plugin check '" FAULTY_PLUGIN_DIR "/faulty_effect.so'";
    assert_contains(run_command("FAULT= %s", command).standard_output, "passed");
    for (size_t i = 0; i < COUNT_OF(test_cases); i++) {
        const CommandResult command_result = run_command("FAULT=%s %s", test_cases[i][0], command);
        assert_contains(command_result.standard_error, test_cases[i][1]);
        assert_int_equal(command_result.exit_status, 1);
    }
}

static void test_render_attributes_crash_to_effect_stage(void **) {
    write_temporary_text("cube.ini", "[node]\nmesh = cube\n");
    const CommandResult command_result =
        run_command("FAULT=crash tinct render cube.ini --size 32x32 --effect faulty_effect --plugin-dir "
                    "'" FAULTY_PLUGIN_DIR "'");
    assert_int_equal(command_result.exit_status, 1);
    assert_contains(command_result.standard_error, "faulty_effect");
    assert_contains(command_result.standard_error, "shade_pixels");
}

static void test_check_reports_each_fault(void **) {
    static const char *const test_cases[][2] = {
        {"crash", "crashed (Segmentation fault) in shade_fragments with the defaults"},
        {"crash on load", "crashed (Illegal instruction) during loading"},
        {"abort in create", "crashed (Aborted) in create"},
        {"padding", "in shade_fragments, on padding"},
        {"exit", "exited with status 0 in shade_fragments"},
        {"hang", "hangs"},
        {"sleep", "hangs"},
        {"nan", "shade_fragments leaves result non-finite"},
        {"no alpha", "shade_fragments leaves result non-finite"},
        {"nan at an extreme", "non-finite (NaN, infinite or never written) with gain = 0"},
        {"attribute nan", "prepare leaves an attribute non-finite"},
        {"overrun", "writes past the rows of the batch"},
        {"count overrun", "writes past batch->count in result"},
        {"input", "writes past its output rows, into a row of uv[1]"},
        {"attribute overrun", "prepare writes past the attributes"},
        {"state", "writes to the state"},
        {"counter", "different results for the same batch"},
        {"neighbor", "different results when the batch is in another order"},
        {"thread", "different results on other threads"},
        {"undeclared", "reads color, but the plan does not request TINCT_IN_COLOR"},
        {"fragment flag", "vertex_inputs has TINCT_IN_COLOR, which a vertex stage cannot have"},
        {"vertex flag", "fragment_inputs has TINCT_IN_REST_POSITION, which a fragment stage cannot have"},
        {"deformer flag", "vertex_inputs has TINCT_IN_COLOR, which a deformer cannot have"},
        {"deformer color", "deform reads color, which is not an input of this stage (load_vertex_color"},
        {"pattern input",
         "shade_material reads model_normal, but the plan does not request TINCT_IN_MODEL_NORMAL"},
        {"pattern output", "writes roughness, but the plan's pattern_outputs lacks TINCT_OUT_ROUGHNESS"},
        {"pattern unwritten", "shade_material leaves metallic non-finite"},
        {"reach", "by 1 bounding radii, beyond the plan's reach of 0.1, with displacement = 1"},
        {"curve reach", "emit_curves emits a point 0.5 bounding radii from its root"},
        {"curve input", "emit_curves reads uv[0], but the plan does not request TINCT_IN_UV0"},
        {"curve nan", "emit_curves leaves curve_point non-finite"},
        {"curve radius", "emit_curves writes the negative radius -0.2"},
        {"curve points", "curve_point_count must be from 2 to 65, not 1"},
        {"not live", "marked .live, but create or prepare reads it, with gain = 0"},
        {"plan", "varying_count is 1, but the descriptor has no .shade_vertices"},
        {"cull distance", "displace leaves cull_distance non-finite"},
        {"corner values", "corner_value_count is 1, but the descriptor has no .shade_faces"},
        {"reject all", "rejects every parameter setting: faulty: parameters rejected"},
        {"version", "has ABI version 2, but this Tinct has version 1"},
        {"truncated descriptor", "invalid .size of 16 bytes"},
        {"isa", "needs avx512, but the instruction set in use is baseline"},
        {"state size", "set .state_size"},
        {"two kinds", ".shade_pixels, and has 2"},
        {"default", "invalid default for gain: '3' is out of range"},
        {"no default", "'gain' has no default"},
        {"no range", "'gain' has no range"},
        {"type mismatch", "'gain' and 'displacement' overlap"},
        {"duplicate name", "'gain' is declared twice"},
        {"uppercase", "'Displacement' needs a name of lower-case letters"},
    };
    for (size_t i = 0; i < COUNT_OF(test_cases); i++) {
        const CommandResult command_result = run_plugin_check(test_cases[i][0]);
        assert_contains(command_result.standard_error, test_cases[i][1]);
        assert_contains(command_result.standard_error, "faulty.so: ");
        assert_string_equal(command_result.standard_output, "");
        assert_int_equal(command_result.exit_status, 1);
    }
}

static void test_check_rejects_non_plugin_files(void **) {
    write_temporary_text("text.so", "not a library");
    assert_contains(run_command("tinct plugin check '%s/core/libtinct.so'", BUILD_DIR).standard_error,
                    "has no symbol tinct_plugin");
    assert_contains(run_command("tinct plugin check text.so").standard_error, "cannot be loaded as a plugin");
    assert_contains(run_command("tinct plugin check absent.so").standard_error,
                    "absent.so: cannot open the file");
}

static void test_list_shows_parameters_and_continues_after_error(void **) {
    const CommandResult single_plugin_listing =
        run_command("tinct plugin list FAULTY --plugin-dir '%s' | tr -s ' '", FAULTY_PLUGIN_DIR);
    assert_contains(single_plugin_listing.standard_output, "faulty (surface): Injects faults");
    assert_contains(single_plugin_listing.standard_output, "gain number 1 0 to 2 Brightness");
    assert_null(strstr(single_plugin_listing.standard_output, "gouraud"));
    assert_contains(run_command("tinct plugin list gourad").standard_error, "did you mean 'gouraud'?");

    // With an empty TINCT_PLUGIN_PATH, the plugins next to the library are found.
    const CommandResult full_listing = run_command(
        "FAULT=version TINCT_PLUGIN_PATH= tinct plugin list --plugin-dir '%s'", FAULTY_PLUGIN_DIR);
    assert_contains(full_listing.standard_error, "faulty.so: has ABI version 2");
    assert_contains(full_listing.standard_output, "gouraud (surface)");
    assert_int_equal(full_listing.exit_status, 1);
}

static void test_render_reports_incompatible_plugin_and_writes_no_output(void **) {
    write_temporary_text("incompatible.ini",
                         "[material m]\nshader = faulty\n[node n]\nmesh = cube\nmaterial = m\n");
    const CommandResult command_result =
        run_command("FAULT=version tinct render incompatible.ini --plugin-dir '%s'", FAULTY_PLUGIN_DIR);
    assert_contains(command_result.standard_error, "incompatible.ini:2: ");
    assert_contains(command_result.standard_error, "has ABI version 2");
    assert_int_equal(command_result.exit_status, 1);
    assert_int_equal(run_command("test -e incompatible.png").exit_status, 1);
}

static void test_render_ignores_flag_that_check_rejects(void **) {
    write_temporary_text("flags.ini", "[material m]\nshader = faulty\n[node n]\nmesh = cube\nmaterial = m\n");
    assert_int_equal(
        run_command("for fault in '' 'fragment flag' 'vertex flag'; do FAULT=$fault tinct render flags.ini "
                    "--size 32x32 --plugin-dir '%s' -o \"$fault-flags.rgba\" || exit; "
                    "cmp -- -flags.rgba \"$fault-flags.rgba\" || exit; done",
                    FAULTY_PLUGIN_DIR)
            .exit_status,
        0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_check_accepts_shipped_plugins),
        cmocka_unit_test(test_check_accepts_permitted_behavior),
        cmocka_unit_test(test_check_reports_each_fault),
        cmocka_unit_test(test_check_reports_each_fault_of_effect),
        cmocka_unit_test(test_render_attributes_crash_to_effect_stage),
        cmocka_unit_test(test_check_rejects_non_plugin_files),
        cmocka_unit_test(test_list_shows_parameters_and_continues_after_error),
        cmocka_unit_test(test_render_reports_incompatible_plugin_and_writes_no_output),
        cmocka_unit_test(test_render_ignores_flag_that_check_rejects),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
