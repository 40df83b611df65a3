// The --report option.
#include "fixtures.h"

#include "base/memory.h"

#include <stdlib.h>

constexpr int MODEL_COUNT = 24;

static int write_fixtures(void **) {
    write_stl_fixture("part.stl");
    for (int i = 0; i < MODEL_COUNT; i++)
        write_stl_fixture(format_string("library/%d.stl", i));
    return 0;
}

static long count_lines(const char *path) {
    return strtol(run_command("wc -l <'%s'", path).standard_output, nullptr, 10);
}

static void test_report_replaces_only_earlier_report(void **) {
    assert_run(1, "part.stl: exists and is not a report",
               "tinct render --report part.stl library/0.stl --overwrite");
    assert_contains(read_text_file(get_temporary_path("part.stl")), "solid wedge");
    const char *const contents[] = {"{\"input\": \"a\"}\n", "{\"input\": \"a\"",
                                    "{\"input\": \"a\", \"output\": \"b\", \"status\": \"ok\"}\nnotes\n"};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        write_temporary_text("data.jsonl", contents[i]);
        assert_run(1, "is not a report", "tinct render part.stl --report data.jsonl");
        assert_file_content("data.jsonl", contents[i]);
    }
    assert_run(0, "", "tinct render library" SMALL_SIZE "-o out/ --report rerun.jsonl");
    assert_run(0, "",
               "truncate -s -9 rerun.jsonl && tinct render part.stl" SMALL_SIZE "--report rerun.jsonl");
    assert_int_equal(count_lines("rerun.jsonl"), 1);
}

static void test_report_never_replaces_reference_or_output(void **) {
    write_textured_obj_fixture("model", "a", "wood.png");
    assert_run(1, "an input references", ": >model/a.mtl && tinct render model/a.obj --report model/a.mtl");
    assert_file_content("model/a.mtl", "");
    assert_run(1, "is also an output", "tinct render library -o new/ --report ./new/7.png");
    assert_run(1, "is also an output", "tinct render part.stl -o - --report -");
    assert_run(1, "0001.png", "tinct render part.stl --frames 2 -o 'f/{frame}.png' --report f/0001.png");
    assert_string_equal(get_report_field("f/0001.png", "part.stl", "status"), "failed");
}

static void test_shards_share_report_without_losing_records(void **) {
    const char *command = "tinct render library" SMALL_SIZE "-o sharded/ --threads 1 --report shards.jsonl";
    const char *const separators[] = {"&", "&",
                                      ";"}; // concurrent, again over the first report, and in sequence
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        assert_run(0, "", "for k in 1 2 3 4; do %s --shard $k/4 %s done; wait", command, separators[i]);
        assert_int_equal(count_lines("shards.jsonl"), MODEL_COUNT);
        for (int model_index = 0; model_index < MODEL_COUNT; model_index++)
            assert_string_equal(
                get_report_field("shards.jsonl", format_string("library/%d.stl", model_index), "status"),
                "ok");
    }
    assert_run(0, "", "%s --shard 1/2", command);
    assert_int_equal(count_lines("shards.jsonl"), MODEL_COUNT / 2);
}

static void test_report_in_use_by_unrelated_run_is_rejected(void **) {
    write_scene_fixture("busy/slow.ini", "shader = fault_injection\nhang_time = 0");
    assert_run(
        0, "",
        "cd busy && tinct render slow.ini" FAULT_PLUGIN_DIR "--shard 1/2 --report r.jsonl | (read state; "
        "for k in 1/1 1/2 2/3; do tinct render ../part.stl --shard $k --report r.jsonl; done 2>errors; "
        "touch resume; cat)");
    assert_string_equal(run_command("grep -c 'in use by another run' busy/errors").standard_output, "3\n");
    assert_string_equal(get_report_field("busy/r.jsonl", "slow.ini", "status"), "ok");
}

static void test_distinct_names_have_distinct_records(void **) {
    const char *const name_and_escaped_pairs[][2] = {
        {"a\xe9", "a\\xe9"},     {"a\xe8", "a\\xe8"},        {"a\\xe9", "a\\x5cxe9"},       {"a\\b", "a\\b"},
        {"a\\\xe9", "a\\\\xe9"}, {"a\xc3\xa9", "a\xc3\xa9"}, {"a\n\xc2\x9b", "a\n\xc2\x9b"}};
    for (size_t i = 0; i < COUNT_OF(name_and_escaped_pairs); i++)
        write_stl_fixture(format_string("names/%s.stl", name_and_escaped_pairs[i][0]));
    assert_run(0, "", "tinct render names" SMALL_SIZE "-o named/ --report names.jsonl");
    for (size_t i = 0; i < COUNT_OF(name_and_escaped_pairs); i++)
        assert_string_equal(get_report_field("names.jsonl",
                                             format_string("names/%s.stl", name_and_escaped_pairs[i][1]),
                                             "output"),
                            format_string("named/%s.png", name_and_escaped_pairs[i][1]));
}

static void test_report_lists_load_and_render_warnings(void **) {
    write_textured_obj_fixture("warnings", "a", "wood.png");
    write_temporary_text("warnings/scene.ini",
                         "[node a]\nmesh = a.obj\n[camera]\nposition = 0 0 5\ntarget = 0 0 9\n");
    const CommandResult result =
        run_command("rm warnings/wood.png && tinct render warnings/scene.ini" SMALL_SIZE
                    "--report warnings.jsonl 2>&1 | sed 's/^warning: //'");
    const char *warnings = get_report_field("warnings.jsonl", "warnings/scene.ini", "warnings");
    assert_string_equal(warnings, result.standard_output);
    assert_contains(warnings, "wood.png");
    assert_contains(warnings, "nothing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_report_replaces_only_earlier_report),
        cmocka_unit_test(test_report_never_replaces_reference_or_output),
        cmocka_unit_test(test_shards_share_report_without_losing_records),
        cmocka_unit_test(test_report_in_use_by_unrelated_run_is_rejected),
        cmocka_unit_test(test_distinct_names_have_distinct_records),
        cmocka_unit_test(test_report_lists_load_and_render_warnings),
    };
    return cmocka_run_group_tests(tests, write_fixtures, nullptr);
}
