// tinct/batch.h. The command-line tests cover the behavior of each option.
#include "support/support.h"

#include "base/memory.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <tinct/batch.h>
#include <unistd.h>

typedef struct EventLog {
    char type_letters[64]; // one letter for each event
    size_t event_count;
    size_t cancel_at_event_count; // 0 disables cancellation
    TinctBatchSummary summary;
} EventLog;

static const char *input_paths[3];

static int write_fixtures(void **) {
    input_paths[0] =
        write_temporary_text("models/a.obj", "mtllib absent.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    input_paths[1] = write_temporary_text("models/b.stl", "solid truncated\nfacet normal");
    return 0;
}

static bool log_event(void *user_data, const TinctBatchEvent *event) {
    static constexpr char EVENT_LETTERS[] = {
        [TINCT_BATCH_WARNING] = 'w',        [TINCT_BATCH_FRAME_RENDERED] = 'f',
        [TINCT_BATCH_INPUT_RENDERED] = 'R', [TINCT_BATCH_INPUT_SKIPPED] = 'S',
        [TINCT_BATCH_INPUT_FAILED] = 'E',   [TINCT_BATCH_INTERRUPTED] = 'i',
        [TINCT_BATCH_FINISHED] = '.'};
    EventLog *log = user_data;
    log->type_letters[log->event_count++] = EVENT_LETTERS[event->type];
    log->summary = *event->summary;
    return log->event_count != log->cancel_at_event_count;
}

static TinctBatchOptions create_batch_options(const char *output_directory, EventLog *log) {
    static const char *const SCENE_OVERRIDES[] = {"render.width=32", "render.height=32", "render.frames=2",
                                                  nullptr};
    return (TinctBatchOptions){.struct_size = sizeof(TinctBatchOptions),
                               .inputs = input_paths,
                               .load_options.overrides = SCENE_OVERRIDES,
                               .thread_count = 1,
                               .output = get_temporary_path(output_directory),
                               .on_event = log ? log_event : nullptr,
                               .user = log};
}

static void test_events_describe_each_input(void **) {
    EventLog log = {};
    TinctBatchOptions options = create_batch_options("events/", &log);
    TinctError error;
    assert_false(tinct_batch_run(&options, &error));
    assert_contains(error.message, "b.stl");
    assert_int_equal(error.code, TINCT_ERROR_INVALID_INPUT);
    assert_string_equal(log.type_letters, "wffRE.");
    assert_int_equal(log.summary.frame_count, 2);
    assert_int_equal(log.summary.pass_count, tinct_get_pass_count());

    log = (EventLog){};
    options.skip_existing = true;
    options.shard_count = 2;
    assert_ok(tinct_batch_run(&options, &error), error);
    assert_string_equal(log.type_letters, "S.");
    assert_int_equal(log.summary.input_count, 1);
}

static void test_callback_cancels_batch_and_leaves_no_process(void **) {
    EventLog log = {.cancel_at_event_count = 1};
    const TinctBatchOptions options = create_batch_options("cancelled/", &log);
    TinctError error;
    assert_false(tinct_batch_run(&options, &error));
    assert_int_equal(error.code, TINCT_ERROR_CANCELLED);
    assert_string_equal(log.type_letters, "w");
    assert_int_equal(waitpid(-1, nullptr, WNOHANG), -1);
}

static void test_batch_keeps_signal_dispositions_of_host(void **) {
    TinctBatchOptions options = create_batch_options("ignored/", nullptr);
    options.shard_count = 2;
    struct sigaction original_action;
    struct sigaction final_action;
    sigaction(SIGSEGV, nullptr, &original_action);
    signal(SIGCHLD, SIG_IGN);
    const bool has_succeeded = tinct_batch_run(&options, nullptr);
    assert_true(signal(SIGCHLD, SIG_DFL) == SIG_IGN);
    sigaction(SIGSEGV, nullptr, &final_action);
    assert_true(has_succeeded);
    assert_true(original_action.sa_handler == final_action.sa_handler);
    assert_int_equal(access(get_temporary_path("ignored/a.png"), F_OK), 0);
}

static void test_invalid_options_are_rejected(void **) {
    TinctBatchOptions invalid_options[9];
    for (size_t i = 0; i < COUNT_OF(invalid_options); i++)
        invalid_options[i] = create_batch_options("rejected/", nullptr);
    invalid_options[0].struct_size = 0;
    invalid_options[1].inputs = nullptr;
    invalid_options[2].inputs = input_paths + 2;
    invalid_options[3].output = "";
    invalid_options[4].thread_count = -1;
    invalid_options[5].quality = 101;
    invalid_options[6].shard_index = 1;
    invalid_options[7].shard_count = -1;
    invalid_options[8].timeout_seconds = NAN;
    for (size_t i = 0; i <= COUNT_OF(invalid_options); i++) {
        TinctError error = {};
        assert_false(tinct_batch_run(i < COUNT_OF(invalid_options) ? &invalid_options[i] : nullptr, &error));
        assert_int_equal(error.code, TINCT_ERROR_INVALID_ARGUMENT);
    }
    assert_int_equal(access(get_temporary_path("rejected"), F_OK), -1);
}

static void test_larger_struct_is_accepted_only_with_default_values(void **) {
    struct {
        TinctBatchOptions options;
        uint64_t future_option;
    } extended_options = {create_batch_options("extended/", nullptr), 0};
    extended_options.options.struct_size = sizeof extended_options;
    extended_options.options.shard_count = 2;
    TinctError error;
    assert_ok(tinct_batch_run(&extended_options.options, &error), error);
    extended_options.future_option = 1;
    assert_false(tinct_batch_run(&extended_options.options, &error));
    assert_int_equal(error.code, TINCT_ERROR_UNSUPPORTED);
}

static void test_escape_text_accepts_null_arguments(void **) {
    char escaped_text[16];
    assert_int_equal(tinct_escape_text("a\033", nullptr, sizeof escaped_text), strlen("a\\x1b"));
    assert_int_equal(tinct_escape_text(nullptr, escaped_text, sizeof escaped_text), 0);
    assert_string_equal(escaped_text, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_events_describe_each_input),
        cmocka_unit_test(test_callback_cancels_batch_and_leaves_no_process),
        cmocka_unit_test(test_batch_keeps_signal_dispositions_of_host),
        cmocka_unit_test(test_invalid_options_are_rejected),
        cmocka_unit_test(test_larger_struct_is_accepted_only_with_default_values),
        cmocka_unit_test(test_escape_text_accepts_null_arguments),
    };
    return cmocka_run_group_tests(tests, write_fixtures, nullptr);
}
