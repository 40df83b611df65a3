// tinct render with several inputs.
#include "fixtures.h"
#include "support/archive.h"

#include <string.h>

static void test_batch_continues_after_invalid_input(void **) {
    write_stl_fixture("tree/a.stl");
    write_stl_fixture("tree/deep/er/say \"b\".STL");
    write_stl_fixture("tree/caf\xe9.stl");
    write_textured_obj_fixture("tree/deep", "c", "missing.png");
    write_temporary_text("tree/invalid.stl", "solid x\nfacet normal");
    write_temporary_text("tree/._a.stl", "not a model");
    write_temporary_text("tree/.cache/d.stl", "not a model");
    write_temporary_text("tree/notes.txt", "not a model");
    run_command("rm tree/deep/missing.png; ln -s .. tree/deep/loop");
    assert_run(1, "4 rendered, 0 skipped, 1 failed",
               "tinct render tree/" SMALL_SIZE "-o 'mirror/{folder}/{name}.png' --report tree.jsonl");
    assert_string_equal(list_files("mirror"), "a.png caf\xe9.png deep/c.png deep/er/say \"b\".png");
    assert_string_equal(get_report_field("tree.jsonl", "tree/deep/er/say \"b\".STL", "output"),
                        "mirror/deep/er/say \"b\".png");
    assert_string_equal(get_report_field("tree.jsonl", "tree/caf\\xe9.stl", "status"), "ok");
    assert_string_equal(get_report_field("tree.jsonl", "tree/invalid.stl", "status"), "failed");
    assert_contains(get_report_field("tree.jsonl", "tree/invalid.stl", "error"), "tree/invalid.stl");
    assert_contains(get_report_field("tree.jsonl", "tree/deep/c.obj", "warnings"), "missing.png");
    assert_run(0, "", "tinct render tree/a.stl" SMALL_SIZE "-o - | cmp - mirror/a.png");
    assert_run(1, "no model in this directory", "tinct render mirror");
    assert_run(1, "/dev/full: cannot write the report",
               "tinct render tree/a.stl" SMALL_SIZE "--report /dev/full");
}

static void test_colliding_names_are_extended(void **) {
    write_obj_fixture("duplicates/a.obj");
    write_stl_fixture("duplicates/a.stl");
    write_stl_fixture("duplicates/a.stl.stl");
    write_stl_fixture("duplicates/left/model.stl");
    write_stl_fixture("duplicates/right/model.stl");
    write_stl_fixture("duplicates/B.stl");
    write_stl_fixture("duplicates/b.stl");
    write_stl_fixture("duplicates/only.stl");
    assert_run(0, "duplicates/a.obj: shares its name",
               "tinct render duplicates duplicates/only.stl" SMALL_SIZE "-o unsharded/");
    assert_string_equal(list_files("unsharded"),
                        "a.obj.png a.stl.stl.png duplicates_B.stl-1.png duplicates_a.stl.png "
                        "duplicates_b.stl-5.png left_model.stl.png only.png right_model.stl.png");
    assert_run(0, "3 rendered", "tinct render duplicates" SMALL_SIZE "-o shards/ --shard 2/3");
    assert_run(0, "",
               "for k in 1 3; do tinct render duplicates" SMALL_SIZE
               "-o shards/ --shard $k/3; done; diff -r unsharded shards");
    assert_run(0, "0 rendered", "tinct render duplicates" SMALL_SIZE "-o shards/ --shard 9/9");
}

// Each entry has `text` as its content.
static void write_archive_fixture(const char *path, const char *first_entry_name,
                                  const char *second_entry_name, const char *text) {
    const Bytes content = {(const uint8_t *)text, strlen(text)};
    Bytes archive =
        make_archive((ArchivePart[]){{first_entry_name, content}, {second_entry_name, content}}, 2, true);
    write_temporary_file(path, archive.data, archive.size);
    file_release(&archive);
}

static void test_directory_renders_only_archives_with_one_model(void **) {
    const char *triangle_obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    write_stl_fixture("downloads/crate.stl");
    write_archive_fixture("downloads/crate.zip", "crate.obj", "LICENSE", triangle_obj);
    write_archive_fixture("downloads/manual.zip", "a.pdf", "b.pdf", triangle_obj);
    write_archive_fixture("downloads/parts.zip", "a.obj", "b.obj", triangle_obj);
    write_temporary_text("downloads/truncated.zip", "PK");
    const char *command = "tinct render downloads" SMALL_SIZE "-o unpacked/";
    assert_run(0, "2 rendered, 2 skipped, 0 failed", "%s --report downloads.jsonl", command);
    assert_string_equal(list_files("unpacked"), "crate.png crate.zip.png");
    assert_contains(get_report_field("downloads.jsonl", "downloads/parts.zip", "warnings"),
                    "'a.obj', 'b.obj'");
    assert_run(1, "2 rendered, 0 skipped, 2 failed", "%s --strict", command);
    write_archive_fixture("downloads/invalid.zip", "a.obj", "LICENSE", "f 1 2 3\n");
    assert_run(1, "2 rendered, 2 skipped, 1 failed", "%s", command);
    assert_run(1, "the archive has no model", "tinct render downloads/manual.zip");
    assert_run(1, "the archive has 2 models", "tinct render downloads/parts.zip");
    assert_run(0, "",
               "tinct render downloads/parts.zip --set node.entry=b.obj" SMALL_SIZE
               "-o part.png && test -s part.png");
}

static void test_output_never_replaces_texture_of_other_input(void **) {
    write_stl_fixture("furniture/ash.stl");
    write_textured_obj_fixture("furniture", "table", "ash.png");
    const char *command = "tinct render furniture" SMALL_SIZE "-o 'furniture/{name}.png'";
    assert_run(1, "furniture/ash.png: is an input or a texture",
               "cp furniture/ash.png texture && %s --threads 1", command);
    assert_run(1, "furniture/ash.png: is an input or a texture", "%s --shard 1/2", command);
    // The output of an earlier run is replaced, since no input references it.
    assert_run(1, "1 rendered, 0 skipped, 1 failed", "%s", command);
    assert_run(0, "", "cmp texture furniture/ash.png");
}

static void test_skip_existing_keeps_unmarked_file(void **) {
    write_stl_fixture("partial/a.stl");
    write_stl_fixture("partial/b.stl");
    write_temporary_text("results/a.png", "foreign");
    assert_run(0, "1 rendered, 1 skipped, 0 failed",
               "tinct render partial" SMALL_SIZE "-o results --skip-existing --report - >partial.jsonl");
    assert_string_equal(list_files("results"), "a.png b.png");
    assert_string_equal(read_text_file(get_temporary_path("results/a.png")), "foreign");
    assert_string_equal(get_report_field("partial.jsonl", "partial/a.stl", "status"), "skipped");
}

static void test_crash_or_memory_limit_fails_one_input(void **) {
    write_scene_fixture("1.ini", "shader = fault_injection\ncrash_time = 0.05");
    write_scene_fixture("2.ini", "shader = fault_injection");
    write_scene_fixture("3.ini", "shader = fault_injection\nhang_time = 0\nallocation_megabytes = 400");
    write_scene_fixture("4.ini", "shader = fault_injection");
    assert_run(1, "2 rendered, 0 skipped, 2 failed",
               "ulimit -c 0; tinct render ?.ini" FAULT_PLUGIN_DIR
               "--frames 4 --threads 1 --max-memory 0.25G -o completed/ --report new/faults.jsonl");
    assert_string_equal(list_files("completed"), "2.png 4.png");
    assert_contains(get_report_field("new/faults.jsonl", "1.ini", "error"),
                    "crashed in shade_fragments: Aborted");
    assert_contains(get_report_field("new/faults.jsonl", "3.ini", "error"), "more than 256 MB");
}

static void test_timeout_kills_blocked_job(void **) {
    write_scene_fixture("blocked.ini", "shader = fault_injection\nhang_time = 0.05");
    assert_run(1, "blocked.ini: took more than 0.2 s",
               "tinct render blocked.ini" FAULT_PLUGIN_DIR "--frames 4 --timeout 0.2 -o timeout/");
    assert_string_equal(list_files("timeout"), "");
    assert_run(0, "",
               "tinct render blocked.ini" FAULT_PLUGIN_DIR
               "--set material.hang_time=-1 --timeout 100s -o timeout/");
    assert_string_equal(list_files("timeout"), "blocked.png");
}

static void test_names_that_differ_in_non_ascii_case_are_extended(void **) {
    write_stl_fixture("accents/left/\xc3\xa9.stl");
    write_stl_fixture("accents/right/\xc3\x89.stl");
    assert_run(0, "2 rendered", "tinct render accents" SMALL_SIZE "-o folded/");
    assert_string_equal(list_files("folded"), "left_\xc3\xa9.stl.png right_\xc3\x89.stl.png");
}

static void test_outputs_that_alias_one_file_get_distinct_names(void **) {
    write_stl_fixture("linked/left/part.stl");
    write_obj_fixture("linked/right/part.obj");
    assert_run(0, "2 rendered",
               "mkdir -p merged/left && ln -s left merged/right && tinct render linked" SMALL_SIZE
               "-o 'merged/{folder}/{name}.png'");
    assert_string_equal(list_files("merged"), "left/part.obj.png left/part.stl.png");
    assert_run(2, "2 inputs would all be written to", "tinct render linked -o 'new/{name}/../image.png'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_batch_continues_after_invalid_input),
        cmocka_unit_test(test_colliding_names_are_extended),
        cmocka_unit_test(test_directory_renders_only_archives_with_one_model),
        cmocka_unit_test(test_output_never_replaces_texture_of_other_input),
        cmocka_unit_test(test_skip_existing_keeps_unmarked_file),
        cmocka_unit_test(test_crash_or_memory_limit_fails_one_input),
        cmocka_unit_test(test_timeout_kills_blocked_job),
        cmocka_unit_test(test_names_that_differ_in_non_ascii_case_are_extended),
        cmocka_unit_test(test_outputs_that_alias_one_file_get_distinct_names),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
