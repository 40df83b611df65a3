// Output marks: every format has a mark, and only unmodified output matches the mark.
#include "frames.h"

#include "base/file.h"
#include "base/memory.h"

#include <string.h>
#include <sys/xattr.h>

static const TinctFileOptions FILE_OPTIONS = {
    .fingerprint = {{0xff, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0x80}}, .can_overwrite = true};

typedef struct MarkCase {
    const char *file_name;
    int frame_count;
    bool is_transparent;
} MarkCase;

static const MarkCase MARK_CASES[] = {
    {"still.png", 1, false},   {"animated.png", 3, true}, {"still.jpg", 1, false},
    {"opaque.webp", 1, false}, {"alpha.webp", 1, true},   {"animated.webp", 3, true},
    {"animated.gif", 3, true}, {"video.mp4", 400, false}, {"video.webm", 3, true},
};

static void write_test_case(const char *file_name, const MarkCase *test_case) {
    const TinctWriterOptions options = {.width = 32, .height = 24, .transparent = test_case->is_transparent};
    TinctError error;
    assert_ok(write_frames_with_options(file_name, options, FILE_OPTIONS, test_case->frame_count,
                                        generate_bands, &error),
              error);
}

static int write_all_cases(void **) {
    for (size_t i = 0; i < COUNT_OF(MARK_CASES); i++)
        write_test_case(MARK_CASES[i].file_name, &MARK_CASES[i]);
    return 0;
}

static Bytes read_temporary_file(const char *file_name) {
    Bytes file_bytes;
    TinctError error;
    assert_ok(file_read(get_temporary_path(file_name), &file_bytes, &error), error);
    return file_bytes;
}

static TinctOutputState inspect_bytes(const uint8_t *content, size_t byte_count) {
    write_temporary_file("copy", content, byte_count);
    return inspect_temporary_file("copy").state;
}

static void test_every_format_stores_fingerprint(void **) {
    for (size_t i = 0; i < COUNT_OF(MARK_CASES); i++) {
        const TinctOutputInfo output_info = inspect_temporary_file(MARK_CASES[i].file_name);
        assert_int_equal(output_info.state, TINCT_OUTPUT_COMPLETE);
        assert_memory_equal(&output_info.fingerprint, &FILE_OPTIONS.fingerprint,
                            sizeof output_info.fingerprint);
    }
}

static void test_marked_bytes_are_independent_of_path(void **) {
    for (size_t i = 0; i < COUNT_OF(MARK_CASES); i++) {
        const char *file_name = format_string("other/renamed-%s", MARK_CASES[i].file_name);
        write_test_case(file_name, &MARK_CASES[i]);
        assert_int_equal(run_command("cmp %s %s", MARK_CASES[i].file_name, file_name).exit_status, 0);
    }
}

static void test_other_programs_read_mark_as_metadata(void **) {
    const char *commands[] = {
        "identify -regard-warnings -format '%[Software]' still.png",
        "identify -regard-warnings -format %c still.jpg",
        "identify -regard-warnings -format %c animated.gif",
        "ffprobe -v warning -show_entries format_tags video.mp4",
        "ffprobe -v warning -show_entries format_tags video.webm",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const CommandResult command_result = run_command("%s", commands[i]);
        assert_string_equal(command_result.standard_error, "");
        assert_contains(command_result.standard_output,
                        "Tinct/1;fingerprint=ff02030405060708090a0b0c0d0e0f80;");
    }
}

static void test_truncated_file_is_recognized(void **) {
    for (size_t i = 0; i < COUNT_OF(MARK_CASES); i++) {
        Bytes file_bytes = read_temporary_file(MARK_CASES[i].file_name);
        const size_t mark_offset =
            (size_t)((uint8_t *)memmem(file_bytes.data, file_bytes.size, "Tinct/", 6) - file_bytes.data);
        const size_t truncated_sizes[] = {file_bytes.size - 1, file_bytes.size / 2, mark_offset + 124,
                                          mark_offset + 20};
        for (size_t k = 0; k < COUNT_OF(truncated_sizes); k++)
            assert_int_equal(inspect_bytes(file_bytes.data, truncated_sizes[k]), TINCT_OUTPUT_TRUNCATED);
        assert_int_equal(inspect_bytes(file_bytes.data, 5), TINCT_OUTPUT_UNMARKED);
        file_release(&file_bytes);
    }
}

static void test_modified_bytes_invalidate_mark(void **) {
    for (size_t i = 0; i < COUNT_OF(MARK_CASES); i++) {
        Bytes file_bytes = read_temporary_file(MARK_CASES[i].file_name);
        uint8_t *content = (uint8_t *)file_bytes.data;
        assert_int_equal(inspect_bytes(content, file_bytes.size), TINCT_OUTPUT_COMPLETE);
        assert_int_equal(inspect_bytes(content, file_bytes.size + 1),
                         TINCT_OUTPUT_UNMARKED); // a byte of padding
        const size_t modified_offsets[] = {15, file_bytes.size / 2, file_bytes.size - 1};
        for (size_t k = 0; k < COUNT_OF(modified_offsets); k++) {
            content[modified_offsets[k]] ^= 1;
            assert_int_equal(inspect_bytes(content, file_bytes.size), TINCT_OUTPUT_UNMARKED);
            content[modified_offsets[k]] ^= 1;
        }
        file_release(&file_bytes);
    }
}

// Each command preserves the mark and makes the file smaller, which must not be mistaken for truncation.
static void test_file_saved_by_editor_is_unmarked(void **) {
    const char *commands[][2] = {
        {"convert still.png -fill red -colorize 100", "edited.png"},
        {"convert still.jpg -fill red -colorize 100", "edited.jpg"},
        {"convert animated.gif -fill red -colorize 100", "edited.gif"},
        {"ffmpeg -v error -i video.mp4 -frames:v 1 -c copy -movflags +faststart", "edited.mp4"},
        {"ffmpeg -v error -i video.webm -frames:v 1 -c copy", "edited.webm"},
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *file_name = commands[i][1];
        assert_int_equal(
            run_command("%s %s && grep -q Tinct/1 %s", commands[i][0], file_name, file_name).exit_status, 0);
        assert_int_equal(inspect_temporary_file(file_name).state, TINCT_OUTPUT_UNMARKED);
    }
}

static void test_files_without_mark_are_classified(void **) {
    run_command("convert rose: photograph.png; : >empty.png; mkfifo pipe.png; ln -s absent dangling.png; "
                "ln -s still.png link.png; mkdir directory.png");
    assert_int_equal(inspect_temporary_file("absent.png").state, TINCT_OUTPUT_MISSING);
    assert_int_equal(inspect_temporary_file("photograph.png").state, TINCT_OUTPUT_UNMARKED);
    assert_int_equal(inspect_temporary_file("empty.png").state, TINCT_OUTPUT_EMPTY);
    assert_int_equal(inspect_temporary_file("pipe.png").state, TINCT_OUTPUT_SPECIAL);
    assert_int_equal(inspect_temporary_file("dangling.png").state, TINCT_OUTPUT_SPECIAL);
    assert_int_equal(inspect_temporary_file("directory.png").state, TINCT_OUTPUT_SPECIAL);
    assert_int_equal(inspect_temporary_file("link.png").state, TINCT_OUTPUT_COMPLETE);
}

static void test_raw_frames_are_marked_in_extended_attribute(void **) {
    if (setxattr(write_temporary_text("probe", ""), "user.probe", "", 0, 0) != 0)
        skip();
    write_test_case("frames.rgba", &(MarkCase){.frame_count = 2});
    const TinctOutputInfo output_info = inspect_temporary_file("frames.rgba");
    assert_int_equal(output_info.state, TINCT_OUTPUT_COMPLETE);
    assert_memory_equal(&output_info.fingerprint, &FILE_OPTIONS.fingerprint, sizeof output_info.fingerprint);
    // Writing in place preserves the attribute.
    assert_int_equal(run_command("printf edit | dd of=frames.rgba conv=notrunc").exit_status, 0);
    assert_int_equal(inspect_temporary_file("frames.rgba").state, TINCT_OUTPUT_UNMARKED);
    write_temporary_text("frames.rgba", "shorter");
    assert_int_equal(inspect_temporary_file("frames.rgba").state, TINCT_OUTPUT_UNMARKED);
}

// A 1x1 image that Tinct wrote. A change to the mark's format or hashes would make all existing output
// unmarked.
static void test_stored_mark_remains_valid(void **) {
    static const char STORED_PNG[] =
        "\211PNG\015\012\032\012\000\000\000\015IHDR\000\000\000\001\000\000\000\001\010\002\000\000\000"
        "\220wS\336\000\000\000\204tEXtSoftware\000Tinct/1;fingerprint=00000000000000000000000000000000;s"
        "ize=00000000000000e5;header=abb0db9035e6e957;content=f8f221eebf05c281\016\031 \302\000\000\000"
        "\001sRGB\000\256\316\034\351\000\000\000\017IDATx\001\001\004\000\373\377\002\030\033\042\000"
        "\254\000Xd\221}\000\000\000\000\000IEND\256B`\202";
    assert_int_equal(inspect_bytes((const uint8_t *)STORED_PNG, sizeof STORED_PNG - 1),
                     TINCT_OUTPUT_COMPLETE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_format_stores_fingerprint),
        cmocka_unit_test(test_marked_bytes_are_independent_of_path),
        cmocka_unit_test(test_other_programs_read_mark_as_metadata),
        cmocka_unit_test(test_truncated_file_is_recognized),
        cmocka_unit_test(test_modified_bytes_invalidate_mark),
        cmocka_unit_test(test_file_saved_by_editor_is_unmarked),
        cmocka_unit_test(test_files_without_mark_are_classified),
        cmocka_unit_test(test_raw_frames_are_marked_in_extended_attribute),
        cmocka_unit_test(test_stored_mark_remains_valid),
    };
    return cmocka_run_group_tests(tests, write_all_cases, nullptr);
}
