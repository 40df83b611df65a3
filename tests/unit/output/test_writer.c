// The writer's arguments, and the creation and replacement of files.
#include "frames.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static const TinctWriterOptions SMALL_OPTIONS = {.width = 16, .height = 16};

// The linker redirects the library's calls to the two wrappers below.
static bool is_simulating_nfs; // NFS lacks O_TMPFILE
static const char *observed_path;
static off_t file_size_at_fsync; // of `observed_path`

int __wrap_open64(const char *path, int flags, mode_t mode) {
    if (!is_simulating_nfs || (flags & O_TMPFILE) != O_TMPFILE)
        return openat(AT_FDCWD, path, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}

int __wrap_fsync(int descriptor) {
    struct stat file_status;
    if (observed_path && stat(observed_path, &file_status) == 0)
        file_size_at_fsync = file_status.st_size;
    return fdatasync(descriptor);
}

static TinctWriter *create_writer(const char *format_name) {
    TinctError error;
    TinctWriterOptions options = SMALL_OPTIONS;
    options.format = tinct_format_find(format_name, &error);
    TinctWriter *writer = tinct_writer_create(&options, &error);
    assert_ok(writer, error);
    return writer;
}

static bool submit_and_flush_frame(TinctWriter *writer, TinctError *error) {
    generate_bands(tinct_writer_pixels(writer), &SMALL_OPTIONS, 0);
    return tinct_writer_submit(writer, error) && tinct_writer_flush(writer, error);
}

static void test_write_picture_creates_parent_directories(void **) {
    const TinctWriterOptions options = {.width = 7, .height = 5, .transparent = true};
    uint8_t pixels[7 * 5 * 4];
    generate_bands(pixels, &options, 0);
    TinctError error;
    assert_ok(tinct_write_picture(get_temporary_path("new/directory/one.PNG"), pixels, 7, 5, &error), error);
    assert_decoded_bands("new/directory/one.PNG", &options);
    assert_false(tinct_write_picture("one.tiff", pixels, 7, 5, &error));
    assert_contains(error.message, "one.tiff: unknown output format");
    assert_false(tinct_write_picture("one.png", pixels, 0, 5, &error));
    assert_contains(error.message, "0x5");
}

#define assert_invalid_argument(call, expected_message)             \
    do {                                                            \
        error = (TinctError){};                                     \
        assert_false(call);                                         \
        assert_int_equal(error.code, TINCT_ERROR_INVALID_ARGUMENT); \
        assert_contains(error.message, expected_message);           \
    } while (0)

static void test_null_arguments_are_rejected(void **) {
    TinctError error;
    TinctWriter *writer = create_writer("png");
    assert_invalid_argument(tinct_format_find(nullptr, &error), "name");
    assert_invalid_argument(tinct_write_picture(nullptr, (uint8_t[4]){}, 1, 1, &error), "path");
    assert_invalid_argument(tinct_write_picture("one.png", nullptr, 1, 1, &error), "pixels");
    assert_invalid_argument(tinct_writer_create(nullptr, &error), "options");
    assert_invalid_argument(tinct_writer_open(nullptr, "one.png", 1, &error), "writer");
    assert_invalid_argument(tinct_writer_open(writer, nullptr, 1, &error), "path");
    assert_invalid_argument(tinct_writer_open_file(writer, "one.png", 1, nullptr, &error), "options");
    assert_invalid_argument(tinct_writer_submit(nullptr, &error), "writer");
    assert_invalid_argument(tinct_writer_flush(nullptr, &error), "writer");
    assert_invalid_argument(tinct_inspect_output(nullptr, &(TinctOutputInfo){}, &error), "path");
    assert_invalid_argument(tinct_inspect_output("one.png", nullptr, &error), "info");
    assert_null(tinct_writer_pixels(nullptr));
    assert_true(tinct_writer_seconds(nullptr) == 0);
    tinct_writer_destroy(writer);
}

static void test_invalid_options_are_rejected(void **) {
    TinctError error;
    const TinctFormat *png_format = tinct_format_at(0);
    const TinctFormat copied_format = *png_format;
    const struct {
        TinctWriterOptions options;
        const char *expected_message;
    } cases[] = {
        {{.width = 1, .height = 1}, "format"},
        {{.format = &copied_format, .width = 1, .height = 1}, "format"},
        {{.format = png_format, .width = 1, .height = 16385}, "size=1x16385"},
        {{.format = png_format, .width = 1, .height = 1, .quality = 101}, "quality=101"},
        {{.format = png_format, .width = 1, .height = 1, .fps = INFINITY}, "fps=inf"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_invalid_argument(tinct_writer_create(&cases[i].options, &error), cases[i].expected_message);
    assert_invalid_argument(write_frames("none.png", SMALL_OPTIONS, 0, generate_bands, &error),
                            "frame_count=0");
}

static void test_unfinished_file_preserves_existing_file(void **) {
    const char *file_names[] = {"unfinished/animation.png", "unfinished/animation.gif"};
    for (size_t i = 0; i < COUNT_OF(file_names); i++) {
        const char *path = write_temporary_text(file_names[i], "old");
        TinctError error;
        TinctWriter *writer = create_writer(path);
        assert_false(tinct_writer_submit(writer, &error));
        assert_ok(tinct_writer_open(writer, path, 2, &error), error);
        assert_ok(submit_and_flush_frame(writer, &error), error);
        assert_false(tinct_writer_open(writer, path, 1, &error));
        assert_contains(error.message, "frames not submitted");
        tinct_writer_destroy(writer);
        assert_string_equal(read_text_file(path), "old");
    }
    assert_string_equal(run_command("ls -A unfinished").standard_output, "animation.gif\nanimation.png\n");
}

static void test_named_temporary_file_is_hidden_and_removed(void **) {
    TinctError error;
    TinctWriter *writer = create_writer("png");
    is_simulating_nfs = true;
    // The first call creates the file, and the second replaces it.
    const bool has_succeeded = write_frames("nfs/complete.png", SMALL_OPTIONS, 2, generate_bands, &error) &&
                               write_frames("nfs/complete.png", SMALL_OPTIONS, 1, generate_bands, &error) &&
                               tinct_writer_open(writer, get_temporary_path("nfs/partial.png"), 1, &error);
    is_simulating_nfs = false;
    assert_ok(has_succeeded, error);
    assert_contains(run_command("ls -A nfs").standard_output, ".tinct-");
    tinct_writer_destroy(writer);
    assert_string_equal(run_command("ls -A nfs").standard_output, "complete.png\n");
    assert_decoded_bands("nfs/complete.png", &SMALL_OPTIONS);
}

static void test_replacement_preserves_symlink_and_permissions(void **) {
    run_command("echo old >real.png && chmod 640 real.png && ln -s real.png link.png");
    TinctError error;
    assert_ok(write_frames("link.png", SMALL_OPTIONS, 1, generate_bands, &error), error);
    assert_decoded_bands("real.png", &SMALL_OPTIONS);
    assert_string_equal(run_command("readlink link.png; stat -c %%a real.png").standard_output,
                        "real.png\n640\n");
}

static void test_replacement_is_synced_before_rename(void **) {
    observed_path = write_temporary_text("synced.png", "old");
    TinctError error;
    assert_ok(write_frames("synced.png", SMALL_OPTIONS, 1, generate_bands, &error), error);
    assert_int_equal(file_size_at_fsync, 3);
}

static bool write_frame_without_overwrite(const char *file_name, TinctError *error) {
    return write_frames_with_options(file_name, SMALL_OPTIONS, (TinctFileOptions){}, 1, generate_bands,
                                     error);
}

static void test_only_marked_or_empty_file_is_replaced_without_overwrite(void **) {
    TinctError error;
    write_temporary_text("existing.png", "");
    assert_ok(write_frame_without_overwrite("existing.png", &error), error);
    assert_ok(write_frame_without_overwrite("existing.png", &error), error);
    run_command("truncate -s 300 existing.png");
    assert_ok(write_frame_without_overwrite("existing.png", &error), error);
    assert_decoded_bands("existing.png", &SMALL_OPTIONS);
    const char *path = write_temporary_text("existing.png", "photograph");
    assert_false(write_frame_without_overwrite("existing.png", &error));
    assert_int_equal(error.code, TINCT_ERROR_FILE_EXISTS);
    assert_contains(error.message, "--overwrite");
    assert_string_equal(read_text_file(path), "photograph");
}

static void test_file_created_after_open_is_not_replaced(void **) {
    for (int i = 0; i < 2; i++) {
        const char *file_name = format_string("race-%d/frame.png", i);
        TinctError error;
        TinctWriter *writer = create_writer("png");
        is_simulating_nfs = i == 1;
        const bool is_open =
            tinct_writer_open_file(writer, get_temporary_path(file_name), 1, &(TinctFileOptions){}, &error);
        is_simulating_nfs = false;
        assert_ok(is_open, error);
        const char *path = write_temporary_text(file_name, "photograph");
        assert_false(submit_and_flush_frame(writer, &error));
        assert_int_equal(error.code, TINCT_ERROR_FILE_EXISTS);
        tinct_writer_destroy(writer);
        assert_string_equal(read_text_file(path), "photograph");
        assert_string_equal(run_command("ls -A race-%d", i).standard_output, "frame.png\n");
    }
}

static void test_full_device_is_error_in_every_format(void **) {
    for (size_t i = 0; tinct_format_at(i); i++) {
        const char *file_name = format_string("full.%s", tinct_format_at(i)->name);
        run_command("ln -s /dev/full %s", file_name);
        for (int frame_count = 1; frame_count <= (tinct_format_at(i)->animates ? 2 : 1); frame_count++) {
            TinctError error;
            assert_false(write_frames(file_name, SMALL_OPTIONS, frame_count, generate_bands, &error));
            assert_int_equal(error.code, TINCT_ERROR_IO);
            assert_contains(error.message, file_name);
            assert_contains(error.message, "No space left on device");
        }
    }
}

static bool is_any_standard_descriptor_open;

static void generate_bands_and_check_descriptors(uint8_t *pixels, const TinctWriterOptions *options,
                                                 int frame_index) {
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        is_any_standard_descriptor_open |= frame_index == 0 && fcntl(descriptor, F_GETFD) >= 0;
    generate_bands(pixels, options, frame_index);
}

static bool write_frames_with_closed_standard_descriptors(const char *file_name, TinctError *error) {
    int saved_descriptors[3];
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        saved_descriptors[descriptor] = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(descriptor);
    }
    const bool is_written =
        write_frames(file_name, SMALL_OPTIONS, 2, generate_bands_and_check_descriptors, error);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        dup2(saved_descriptors[descriptor], descriptor);
        close(saved_descriptors[descriptor]);
    }
    return is_written;
}

static void test_closed_standard_descriptors_are_not_reused(void **) {
    const char *file_names[] = {"closed.png", "closed.gif", "closed.mp4"};
    for (size_t i = 0; i < COUNT_OF(file_names); i++) {
        TinctError error;
        assert_ok(write_frames_with_closed_standard_descriptors(file_names[i], &error), error);
        assert_false(is_any_standard_descriptor_open);
        assert_ok(write_frames(format_string("reference-%s", file_names[i]), SMALL_OPTIONS, 2, generate_bands,
                               &error),
                  error);
        assert_int_equal(run_command("cmp %s reference-%s", file_names[i], file_names[i]).exit_status, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_write_picture_creates_parent_directories),
        cmocka_unit_test(test_null_arguments_are_rejected),
        cmocka_unit_test(test_invalid_options_are_rejected),
        cmocka_unit_test(test_unfinished_file_preserves_existing_file),
        cmocka_unit_test(test_named_temporary_file_is_hidden_and_removed),
        cmocka_unit_test(test_replacement_preserves_symlink_and_permissions),
        cmocka_unit_test(test_replacement_is_synced_before_rename),
        cmocka_unit_test(test_only_marked_or_empty_file_is_replaced_without_overwrite),
        cmocka_unit_test(test_file_created_after_open_is_not_replaced),
        cmocka_unit_test(test_full_device_is_error_in_every_format),
        cmocka_unit_test(test_closed_standard_descriptors_are_not_reused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
