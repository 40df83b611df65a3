// tinct render in unusual process environments, and failures of its subprocesses.
#include "fixtures.h"

#include "base/memory.h"

#include <string.h>

static int write_fixtures(void **) {
    write_textured_obj_fixture("model", "a", "wood.png");
    write_scene_fixture("faults.ini", "shader = fault_injection");
    return run_command("rm model/wood.png").exit_status; // each run then prints a warning
}

static void test_closed_descriptors_do_not_change_outputs(void **) {
    const char *command = "timeout 60 tinct render model/a.obj" SMALL_SIZE "--turntable --frames 3 --stats";
    const char *const extensions[] = {"png", "gif"};
    const char *const redirections[] = {"2>&-", "<&-", "<&- >&- 2>&-"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        assert_run(0, "warning", "%s -o expected.%s", command, extensions[i]);
        for (size_t j = 0; j < COUNT_OF(redirections); j++) {
            assert_run(0, "", "%s -o actual.%s --report closed.jsonl %s", command, extensions[i],
                       redirections[j]);
            assert_run(0, "", "cmp expected.%s actual.%s", extensions[i], extensions[i]);
            assert_string_equal(get_report_field("closed.jsonl", "model/a.obj", "status"), "ok");
        }
    }
}

static void test_write_to_closed_standard_output_fails(void **) {
    assert_run(1, "standard output", "tinct render model/a.obj" SMALL_SIZE "-o - --report stdout.jsonl >&-");
    assert_string_equal(get_report_field("stdout.jsonl", "model/a.obj", "status"), "failed");
    assert_run(1, "standard output", "tinct check model/a.obj >&-");
}

static void test_ignored_sigchld_does_not_mask_failures(void **) {
    write_temporary_text("bin/ffmpeg", "#!/bin/sh\ncat >/dev/null\nexit 1\n");
    write_temporary_text("video.mp4", "earlier video");
    const char *command = "env --ignore-signal=CHLD tinct render faults.ini" FAULT_PLUGIN_DIR;
    assert_run(1, "ffmpeg", "chmod +x bin/ffmpeg && PATH=$PWD/bin:$PATH %s --frames 2 -o video.mp4", command);
    assert_file_content("video.mp4", "earlier video");
    assert_run(1, "Aborted", "ulimit -c 0; %s --set material.crash_time=0", command);
    assert_run(0, "", "%s --frames 2 -o video.mp4", command);
}

static void test_plugin_crash_names_plugin_and_stage(void **) {
    const char *command = "ulimit -c 0; tinct render faults.ini -o crashed/" FAULT_PLUGIN_DIR;
    for (int thread_count = 1; thread_count <= 4; thread_count += 3) {
        assert_run(1, "faults.ini: plugin 'fault_injection' crashed in shade_fragments: Aborted",
                   "%s --set material.crash_time=0 --threads %d", command, thread_count);
        assert_run(1, "faults.ini: plugin 'fault_injection' crashed in plan",
                   "%s --set material.plan_crash_time=0 --threads %d", command, thread_count);
    }
    assert_string_equal(list_files("crashed"), "");
}

// The XML tree of this 12 MB file requires about 200 MB in the helper process, and no memory in the worker.
static void test_memory_limit_includes_assimp_helper(void **) {
    write_temporary_text("probe.dae", "<COLLADA/>");
    if (strstr(run_command("tinct check probe.dae").standard_error, "install libassimp-dev"))
        skip(); // built without assimp
    assert_run(1, "more than 100 MB of memory",
               "{ echo '<COLLADA version=\"1.4.1\">'; yes '<a/>' | head -n 3000000 | tr -d '\\n'; echo "
               "'</COLLADA>'; } "
               ">large.dae && tinct render large.dae --threads 1 --max-memory 100M" SMALL_SIZE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_closed_descriptors_do_not_change_outputs),
        cmocka_unit_test(test_write_to_closed_standard_output_fails),
        cmocka_unit_test(test_ignored_sigchld_does_not_mask_failures),
        cmocka_unit_test(test_plugin_crash_names_plugin_and_stage),
        cmocka_unit_test(test_memory_limit_includes_assimp_helper),
    };
    return cmocka_run_group_tests(tests, write_fixtures, nullptr);
}
