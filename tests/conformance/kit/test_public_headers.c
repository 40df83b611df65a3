// The public headers are valid C11 and C++17, and a plugin compiled as C++ exports its descriptor. CC and CXX
// select the compilers.
#include "support/support.h"

#include <glob.h>

#define INCLUDE_FLAGS " -I'" SOURCE_DIR "/include' -Wall -Wextra -Werror "

static const char CXX_PLUGIN_SOURCE[] =
    "#include <tinct/lanes.h>\n"
    "namespace {\n"
    "struct State { float gain; };\n"
    "const TinctParam params[] = {{TINCT_PARAM(State, gain, FLOAT), .initial = \"1\", .help = \"Gain\", .max "
    "= 2}, {}};\n"
    "void shade_fragments(const void *state, TinctBatch *batch) {\n"
    "    const float gain = static_cast<const State *>(state)->gain;\n"
    "    TINCT_FOR_LANES(i, batch) store4(batch->result, i, make4(grey3(gain), 1.0F));\n"
    "}\n"
    "}\n"
    "TINCT_PLUGIN(.name = \"cxx\", .help = \"Constant color\", .params = params, .state_size = "
    "sizeof(State),\n"
    "             .shade_fragments = shade_fragments);\n";

static const char *run_checked_command(const char *command) {
    const CommandResult command_result = run_command("%s", command);
    if (command_result.exit_status != 0)
        fail_msg("%s\n%s", command, command_result.standard_error);
    return command_result.standard_output;
}

static void test_each_header_compiles_as_c11_and_cxx17(void **) {
    glob_t header_paths;
    assert_int_equal(glob(SOURCE_DIR "/include/tinct/*.h", 0, nullptr, &header_paths), 0);
    assert_int_equal(glob(SOURCE_DIR "/include/tinct/*/*.h", GLOB_APPEND, nullptr, &header_paths), 0);
    for (size_t i = 0; i < header_paths.gl_pathc; i++) {
        write_temporary_text("header.c", format_string("#include \"%s\"\n", header_paths.gl_pathv[i]));
        run_checked_command("${CC:-cc} -std=c11 -pedantic -fsyntax-only" INCLUDE_FLAGS "header.c");
        run_checked_command("${CXX:-c++} -std=c++17 -pedantic -fsyntax-only" INCLUDE_FLAGS "-x c++ header.c");
    }
    globfree(&header_paths);
}

static void test_cxx_plugin_exports_descriptor_and_variants(void **) {
    // Designated initializers are a GNU extension in C++17.
    const char *compile_command = "${CXX:-c++} -std=c++17 -fPIC -fvisibility=hidden" INCLUDE_FLAGS
                                  "-Wno-missing-field-initializers cxx.cpp";
    write_temporary_text("cxx.cpp", CXX_PLUGIN_SOURCE);
    run_checked_command(format_string("%s -shared -o cxx.so", compile_command));
    assert_contains(run_checked_command("tinct plugin check cxx.so"), "cxx.so: passed");
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2"))
        return;
    run_checked_command(format_string("%s -mavx2 -mfma -DTINCT_VARIANT -c -o avx2.o", compile_command));
    run_checked_command(format_string("%s avx2.o -shared -o cxx.so", compile_command));
    assert_contains(run_checked_command("TINCT_ISA=avx2 tinct plugin check cxx.so"), "avx2");
#endif
}

static void test_glsl_functions_match_c_library(void **) {
    const char *const compilers[] = {"${CC:-cc} -std=c11 -x c", "${CXX:-c++} -std=c++17 -x c++"};
    for (size_t i = 0; i < sizeof compilers / sizeof *compilers; i++) {
        run_checked_command(
            format_string("%s -Wshadow %s '%s/tests/conformance/kit/glsl_program.c.in' -o glsl -lm",
                          compilers[i], INCLUDE_FLAGS, SOURCE_DIR));
        const CommandResult command_result = run_command("./glsl");
        assert_string_equal(command_result.standard_output, "");
        assert_int_equal(command_result.exit_status, 0);
    }
}

static void test_glsl_size_mismatch_is_compile_error(void **) {
    const char *const expressions[] = {"add(vec2(1), vec3(1))", "vec3(vec2(1))", "vec4(vec3(1), 1, 2)"};
    for (size_t i = 0; i < sizeof expressions / sizeof *expressions; i++) {
        write_temporary_text("sizes.c", format_string("#include <tinct/lanes/glsl.h>\nvoid f(void) { %s; }\n",
                                                      expressions[i]));
        assert_contains(run_command("${CC:-cc} -fsyntax-only" INCLUDE_FLAGS "sizes.c").standard_error,
                        "the vector sizes of the arguments do not match");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_header_compiles_as_c11_and_cxx17),
        cmocka_unit_test(test_cxx_plugin_exports_descriptor_and_variants),
        cmocka_unit_test(test_glsl_functions_match_c_library),
        cmocka_unit_test(test_glsl_size_mismatch_is_compile_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
