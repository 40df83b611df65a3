// The process launcher under nondefault descriptor and signal states of the host.
#include "support/support.h"

#include "base/descriptor.h"
#include "base/memory.h"
#include "base/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <tinct/process.h>
#include <unistd.h>

constexpr int TIMEOUT_MILLISECONDS = 60000;
constexpr StandardStreams NULL_STREAMS = {SUBPROCESS_DEV_NULL, SUBPROCESS_DEV_NULL, SUBPROCESS_DEV_NULL};

// Returns the wait status of `script`, or -1 if the shell cannot start.
// run_script has no assertion, because forked children call it.
static int run_script(const char *script, StandardStreams streams) {
    Subprocess process;
    if (!subprocess_start_program(&process, (const char *[]){"sh", "-c", script, nullptr}, streams, nullptr))
        return -1;
    return subprocess_wait(&process);
}

static int run_function(SubprocessFunction function, void *context) {
    Subprocess process;
    TinctError error;
    assert_ok(subprocess_start_function(&process, function, context, INHERITED_STREAMS, &error), error);
    return subprocess_wait(&process);
}

static int return_exit_status_7(void *) {
    return 7;
}

static void reap_any_child(int) {
    waitpid(-1, nullptr, WNOHANG);
}

static void test_wait_status_is_independent_of_sigchld_disposition(void **) {
    const sighandler_t dispositions[] = {SIG_IGN, reap_any_child, SIG_DFL};
    for (size_t i = 0; i < COUNT_OF(dispositions); i++) {
        signal(SIGCHLD, dispositions[i]);
        assert_int_equal(run_script("exit 0", NULL_STREAMS), 0);
        assert_int_equal(run_script("exit 3", NULL_STREAMS), W_EXITCODE(3, 0));
        assert_int_equal(run_script("kill -TERM $$", NULL_STREAMS), W_EXITCODE(0, SIGTERM));
        assert_int_equal(run_function(return_exit_status_7, nullptr), W_EXITCODE(7, 0));
        assert_true(signal(SIGCHLD, SIG_DFL) == dispositions[i]);
    }
    assert_int_equal(waitpid(-1, nullptr, WNOHANG), -1); // no zombie remains
}

static void test_missing_program_is_not_found_error(void **) {
    Subprocess process;
    TinctError error;
    assert_false(subprocess_start_program(&process, (const char *[]){"tinct-missing-program", nullptr},
                                          NULL_STREAMS, &error));
    assert_int_equal(error.code, TINCT_ERROR_NOT_FOUND);
    assert_contains(error.message, "cannot start tinct-missing-program");
    assert_int_equal(subprocess_kill(&process), 0);
}

// Opens `paths` on descriptors 0 to 2 in an order that differs from the child's.
static int run_script_with_permuted_descriptors(void *paths) {
    for (int descriptor = 0; descriptor < 3; descriptor++)
        close(descriptor);
    StandardStreams streams;
    streams.error = open(((const char **)paths)[2], O_WRONLY | O_CLOEXEC);
    streams.input = open(((const char **)paths)[0], O_RDONLY | O_CLOEXEC);
    streams.output = open(((const char **)paths)[1], O_WRONLY | O_CLOEXEC);
    const bool has_succeeded = run_script("cat; echo diagnostic >&2", streams) == 0;
    // Descriptor 2 is the output file here, and must not be inherited as standard error.
    return has_succeeded && run_script("echo unexpected >&2", INHERITED_STREAMS) > 0 ? 0 : 1;
}

static void test_streams_are_redirected_from_reused_standard_descriptors(void **) {
    const char *paths[] = {write_temporary_text("input", "data"), write_temporary_text("output", ""),
                           write_temporary_text("error", "")};
    assert_int_equal(run_function(run_script_with_permuted_descriptors, (void *)paths), 0);
    assert_string_equal(read_text_file(paths[1]), "data");
    assert_string_equal(read_text_file(paths[2]), "diagnostic\n");
}

static int check_signal_state(void *) {
    sigset_t signal_mask;
    sigprocmask(SIG_SETMASK, nullptr, &signal_mask);
    const bool is_signal_state_expected =
        sigisemptyset(&signal_mask) && signal(SIGPIPE, SIG_DFL) == SIG_DFL &&
        signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGHUP, SIG_DFL) == SIG_IGN;
    return is_signal_state_expected ? 0 : 1;
}

static int launch_child_with_modified_signals(void *) {
    sigset_t signal_mask;
    sigfillset(&signal_mask);
    sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGUSR1, reap_any_child);
    signal(SIGHUP, SIG_IGN);
    Subprocess process;
    return !subprocess_start_function(&process, check_signal_state, nullptr, NULL_STREAMS, nullptr) ||
           subprocess_wait(&process) != 0;
}

static void test_child_signals_are_reset_except_under_nohup(void **) {
    assert_int_equal(run_function(launch_child_with_modified_signals, nullptr), 0);
}

static int start_child_and_raise_sigkill(void *output_descriptor) {
    Subprocess process;
    const StandardStreams streams = {SUBPROCESS_DEV_NULL, *(int *)output_descriptor, SUBPROCESS_DEV_NULL};
    if (subprocess_start_program(&process, (const char *[]){"sleep", "100", nullptr}, streams, nullptr))
        raise(SIGKILL);
    return 1;
}

static void test_child_is_killed_when_host_terminates(void **) {
    int descriptors[2];
    assert_true(descriptor_create_pipe(descriptors));
    assert_int_equal(run_function(start_child_and_raise_sigkill, &descriptors[1]), W_EXITCODE(0, SIGKILL));
    close(descriptors[1]);
    // The pipe reaches end of file when `sleep`, its last writer, has terminated.
    assert_int_equal(poll(&(struct pollfd){.fd = descriptors[0], .events = POLLIN}, 1, TIMEOUT_MILLISECONDS),
                     1);
    close(descriptors[0]);
}

typedef struct ThreadLaunch {
    Subprocess process;
    StandardStreams streams;
} ThreadLaunch;

static void *start_cat_process(void *context) {
    ThreadLaunch *launch = context;
    const char *arguments[] = {"cat", nullptr};
    return subprocess_start_program(&launch->process, arguments, launch->streams, nullptr) ? launch : nullptr;
}

static void test_child_continues_after_starting_thread_exits(void **) {
    int descriptors[2];
    assert_true(descriptor_create_pipe(descriptors));
    ThreadLaunch launch = {.streams = {descriptors[0], SUBPROCESS_DEV_NULL, SUBPROCESS_DEV_NULL}};
    pthread_t thread;
    void *thread_result = nullptr;
    assert_int_equal(pthread_create(&thread, nullptr, start_cat_process, &launch), 0);
    pthread_join(thread, &thread_result);
    assert_non_null(thread_result);
    assert_int_equal(poll(&(struct pollfd){.fd = launch.process.status_socket, .events = POLLIN}, 1, 100), 0);
    close(descriptors[0]);
    close(descriptors[1]);
    assert_int_equal(subprocess_wait(&launch.process), 0);
}

constexpr size_t ALLOCATION_SIZE = 64 << 20;

static int allocate_memory_and_pause(void *ready_descriptor) {
    char *memory = allocate_aligned(ALLOCATION_SIZE, 1);
    memset(memory, 1, ALLOCATION_SIZE);
    if (descriptor_write_all(*(int *)ready_descriptor, memory, 1))
        pause();
    free(memory);
    return 1;
}

static int run_allocating_child(void *ready_descriptor) {
    Subprocess process;
    return subprocess_start_function(&process, allocate_memory_and_pause, ready_descriptor, NULL_STREAMS,
                                     nullptr)
               ? subprocess_wait(&process)
               : 1;
}

static void test_resident_bytes_include_descendants(void **) {
    int descriptors[2];
    assert_true(descriptor_create_pipe(descriptors));
    Subprocess process;
    TinctError error;
    assert_ok(
        subprocess_start_function(&process, run_allocating_child, &descriptors[1], NULL_STREAMS, &error),
        error);
    close(descriptors[1]);
    char byte = 0;
    assert_int_equal(read(descriptors[0], &byte, 1), 1);
    assert_true(subprocess_get_resident_bytes(&process) >= ALLOCATION_SIZE);
    assert_int_equal(subprocess_kill(&process), W_EXITCODE(0, SIGKILL));
    assert_int_equal(read(descriptors[0], &byte, 1), 0); // the grandchild has terminated too
    close(descriptors[0]);
}

// Makes ALLOCATION_SIZE bytes resident, and launches programs in a loop.
static int launch_programs_repeatedly(void *) {
    char *memory = allocate_aligned(ALLOCATION_SIZE, 1);
    memset(memory, 1, ALLOCATION_SIZE);
    int wait_status = 0;
    for (int i = 0; i < 20 && wait_status == 0; i++)
        wait_status = run_script("exit 0", NULL_STREAMS);
    free(memory);
    return wait_status != 0;
}

static void test_resident_bytes_exclude_forked_copies(void **) {
    Subprocess process;
    TinctError error;
    assert_ok(subprocess_start_function(&process, launch_programs_repeatedly, nullptr, NULL_STREAMS, &error),
              error);
    size_t peak_resident_bytes = 0;
    while (poll(&(struct pollfd){.fd = process.status_socket, .events = POLLIN}, 1, 0) == 0) {
        const size_t resident_bytes = subprocess_get_resident_bytes(&process);
        peak_resident_bytes = MAX(peak_resident_bytes, resident_bytes);
    }
    assert_int_equal(subprocess_wait(&process), 0);
    assert_in_range(peak_resident_bytes, 0, 2 * ALLOCATION_SIZE);
}

static void append_line(void *context, const char *line) {
    const char **line_log = context;
    *line_log = format_string("%s[%.8s %zu]", *line_log, line, strlen(line));
}

static void test_run_program_reports_lines_and_exit_status(void **) {
    const char *arguments[] = {"sh", "-c", "echo first; echo >&2; printf %05000d 0; exit 5", nullptr};
    const char *line_log = "";
    int exit_status = 0;
    TinctError error;
    assert_ok(tinct_run_program(arguments, append_line, (void *)&line_log, &exit_status, &error), error);
    assert_string_equal(line_log, "[first 5][ 0][00000000 4095][00000000 905]");
    assert_int_equal(exit_status, 5);
    arguments[2] = "echo ignored; kill -TERM $$";
    assert_ok(tinct_run_program(arguments, nullptr, nullptr, &exit_status, &error), error);
    assert_int_equal(exit_status, 128 + SIGTERM);
    assert_false(tinct_run_program(arguments, nullptr, nullptr, nullptr, &error));
    assert_false(tinct_run_program((const char *[]){nullptr}, nullptr, nullptr, &exit_status, &error));
    assert_false(tinct_run_program(nullptr, nullptr, nullptr, &exit_status, &error));
    assert_int_equal(error.code, TINCT_ERROR_INVALID_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_wait_status_is_independent_of_sigchld_disposition),
        cmocka_unit_test(test_missing_program_is_not_found_error),
        cmocka_unit_test(test_streams_are_redirected_from_reused_standard_descriptors),
        cmocka_unit_test(test_child_signals_are_reset_except_under_nohup),
        cmocka_unit_test(test_child_is_killed_when_host_terminates),
        cmocka_unit_test(test_child_continues_after_starting_thread_exits),
        cmocka_unit_test(test_resident_bytes_include_descendants),
        cmocka_unit_test(test_resident_bytes_exclude_forked_copies),
        cmocka_unit_test(test_run_program_reports_lines_and_exit_status),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
