// Between fork and exec, and throughout the monitor, only async-signal-safe functions are called.
#include "base/subprocess.h"

#include "base/descriptor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int STREAM_COUNT = 3;
constexpr int MAX_PROCESS_TREE_DEPTH = 16;
static const char MONITOR_NAME[] = "tinct-monitor";

typedef struct LaunchRequest {
    const char *const *arguments; // nullptr to call `function`
    SubprocessFunction function;
    void *context;
    StandardStreams streams;
    pid_t host_pid;
    char thread_name[16]; // of the caller
} LaunchRequest;

// The monitor sends a LaunchResult first, and the child's wait status second.
typedef struct LaunchResult {
    pid_t pid;
    int error_number;
} LaunchResult;

// ---- In the child ----

static void reset_signals(void) {
    for (int signal_number = 1; signal_number < NSIG; signal_number++) {
        const bool is_terminal_signal =
            signal_number == SIGHUP || signal_number == SIGINT || signal_number == SIGQUIT;
        if (signal(signal_number, SIG_DFL) == SIG_IGN && is_terminal_signal)
            signal(signal_number, SIG_IGN);
    }
    sigset_t empty_mask;
    sigemptyset(&empty_mask);
    sigprocmask(SIG_SETMASK, &empty_mask, nullptr);
}

// Returns a descriptor above 2 that is to become the child's descriptor `target_descriptor`, or -1.
static int duplicate_stream(int source_descriptor, int target_descriptor) {
    if (source_descriptor == SUBPROCESS_DEV_NULL)
        return descriptor_move_above_standard(open("/dev/null", O_RDWR | O_CLOEXEC));
    // FD_CLOEXEC on a standard descriptor means that the stream was closed and its number reused. The
    // placeholder has the opposite access mode, so that I/O fails as on a closed stream.
    if (source_descriptor == SUBPROCESS_INHERIT && fcntl(target_descriptor, F_GETFD) != 0)
        return descriptor_move_above_standard(
            open("/dev/null", (target_descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC));
    return fcntl(source_descriptor == SUBPROCESS_INHERIT ? target_descriptor : source_descriptor,
                 F_DUPFD_CLOEXEC, STREAM_COUNT);
}

// All sources are duplicated first, because a source descriptor may also be the target of another stream.
static bool redirect_streams(StandardStreams streams) {
    int descriptors[STREAM_COUNT] = {streams.input, streams.output, streams.error};
    for (int target_descriptor = 0; target_descriptor < STREAM_COUNT; target_descriptor++) {
        descriptors[target_descriptor] = duplicate_stream(descriptors[target_descriptor], target_descriptor);
        if (descriptors[target_descriptor] < 0)
            return false;
    }
    for (int target_descriptor = 0; target_descriptor < STREAM_COUNT; target_descriptor++) {
        if (dup2(descriptors[target_descriptor], target_descriptor) < 0)
            return false;
        close(descriptors[target_descriptor]);
    }
    return true;
}

[[noreturn]] static void exit_with_errno(int error_pipe) {
    const int error_number = errno;
    (void)descriptor_write_all(error_pipe, &error_number, sizeof error_number);
    _exit(127);
}

[[noreturn]] static void execute_program(const char *const arguments[], int error_pipe) {
    if (error_pipe != STREAM_COUNT && dup3(error_pipe, STREAM_COUNT, O_CLOEXEC) < 0)
        exit_with_errno(error_pipe);
    closefrom(STREAM_COUNT + 1);
    execvp(arguments[0], (char *const *)arguments);
    exit_with_errno(STREAM_COUNT);
}

// Writes errno to `error_pipe` if the launch fails, and closes it otherwise.
[[noreturn]] static void run_child(const LaunchRequest *request, pid_t monitor_pid, int error_pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != monitor_pid || !redirect_streams(request->streams))
        exit_with_errno(error_pipe);
    reset_signals();
    if (request->arguments)
        execute_program(request->arguments, error_pipe);
    close(error_pipe);
    prctl(PR_SET_NAME, request->thread_name);
    const int exit_status = request->function(request->context);
    fflush(nullptr);
    _exit(exit_status);
}

// ---- In the monitor, where all signals remain blocked ----

static LaunchResult fork_child(const LaunchRequest *request, int status_socket) {
    int error_pipe[2];
    if (!descriptor_create_pipe(error_pipe))
        return (LaunchResult){.error_number = errno};
    const pid_t monitor_pid = getpid();
    LaunchResult launch_result = {.pid = fork()};
    if (launch_result.pid == 0) {
        close(status_socket);
        close(error_pipe[0]);
        run_child(request, monitor_pid, error_pipe[1]);
    }
    launch_result.error_number = launch_result.pid < 0 ? errno : 0;
    close(error_pipe[1]);
    if (read(error_pipe[0], &launch_result.error_number, sizeof launch_result.error_number) > 0)
        waitpid(launch_result.pid, nullptr, 0);
    return launch_result;
}

// Kills the child when the host ends or shuts down its end of `status_socket`. Returns the wait status.
static int supervise_child(pid_t child_pid, pid_t host_pid, int status_socket) {
    sigset_t signal_mask;
    sigemptyset(&signal_mask);
    sigaddset(&signal_mask, SIGCHLD);
    const int signal_descriptor = signalfd(-1, &signal_mask, SFD_NONBLOCK);
    // The parent-death signal also arrives when only the forking thread exits, hence the comparison with
    // getppid.
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    struct pollfd poll_descriptors[] = {{.fd = status_socket, .events = POLLIN},
                                        {.fd = signal_descriptor, .events = POLLIN}};
    int wait_status = 0;
    while (signal_descriptor >= 0 && !poll_descriptors[0].revents && getppid() == host_pid) {
        if (waitpid(child_pid, &wait_status, WNOHANG) == child_pid)
            return wait_status;
        poll(poll_descriptors, 2, -1);
        struct signalfd_siginfo signal_info;
        while (read(signal_descriptor, &signal_info, sizeof signal_info) > 0)
            continue;
    }
    kill(child_pid, SIGKILL);
    waitpid(child_pid, &wait_status, 0);
    return wait_status;
}

[[noreturn]] static void run_monitor(const LaunchRequest *request, int status_socket) {
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    const LaunchResult launch_result = fork_child(request, status_socket);
    // Inherited descriptors would prevent the host's pipes from reaching end of file.
    dup2(status_socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    send(STDIN_FILENO, &launch_result, sizeof launch_result, MSG_NOSIGNAL);
    if (launch_result.error_number == 0) {
        const int wait_status = supervise_child(launch_result.pid, request->host_pid, STDIN_FILENO);
        send(STDIN_FILENO, &wait_status, sizeof wait_status, MSG_NOSIGNAL);
    }
    _exit(0);
}

// ---- In the host ----

// Signals are blocked across the fork, so that no handler of the host runs in the monitor or the child. The
// monitor inherits MONITOR_NAME, so that memory accounting identifies the monitor from its first instruction.
static pid_t fork_monitor(const LaunchRequest *request, const int sockets[2]) {
    sigset_t full_mask;
    sigset_t previous_mask;
    sigfillset(&full_mask);
    pthread_sigmask(SIG_SETMASK, &full_mask, &previous_mask);
    prctl(PR_SET_NAME, MONITOR_NAME);
    const pid_t pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        run_monitor(request, sockets[1]);
    }
    prctl(PR_SET_NAME, request->thread_name);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    return pid;
}

static void reap_monitor(Subprocess *process) {
    close(process->status_socket);
    if (process->monitor_pid > 0) // fails with ECHILD if the host has reaped the monitor
        (void)TEMP_FAILURE_RETRY(waitpid(process->monitor_pid, nullptr, 0));
    *process = (Subprocess){};
}

// Returns 0 or an errno value.
static int launch_child(Subprocess *process, LaunchRequest request) {
    *process = (Subprocess){};
    int sockets[2];
    if (!descriptor_create_socket_pair(SOCK_SEQPACKET, sockets))
        return errno;
    request.host_pid = getpid();
    prctl(PR_GET_NAME, request.thread_name);
    const pid_t monitor_pid = fork_monitor(&request, sockets);
    LaunchResult launch_result = {.error_number = monitor_pid < 0 ? errno : ECHILD};
    close(sockets[1]);
    if (monitor_pid > 0)
        (void)TEMP_FAILURE_RETRY(recv(sockets[0], &launch_result, sizeof launch_result, 0));
    *process =
        (Subprocess){.pid = launch_result.pid, .monitor_pid = monitor_pid, .status_socket = sockets[0]};
    if (launch_result.error_number != 0)
        reap_monitor(process);
    return launch_result.error_number;
}

bool subprocess_start_program(Subprocess *process, const char *const arguments[], StandardStreams streams,
                              TinctError *error) {
    const int error_number =
        launch_child(process, (LaunchRequest){.arguments = arguments, .streams = streams});
    return error_number == 0 ||
           set_error(error, error_number == ENOENT ? TINCT_ERROR_NOT_FOUND : TINCT_ERROR_IO,
                     "cannot start %s: %s", arguments[0], strerror(error_number));
}

bool subprocess_start_function(Subprocess *process, SubprocessFunction function, void *context,
                               StandardStreams streams, TinctError *error) {
    fflush(nullptr);
    const int error_number =
        launch_child(process, (LaunchRequest){.function = function, .context = context, .streams = streams});
    return error_number == 0 ||
           set_error(error, TINCT_ERROR_IO, "cannot start a process: %s", strerror(error_number));
}

int subprocess_wait(Subprocess *process) {
    if (process->pid == 0)
        return 0;
    int wait_status = W_EXITCODE(0, SIGKILL); // the default, for a killed monitor, whose exit kills the child
    (void)TEMP_FAILURE_RETRY(recv(process->status_socket, &wait_status, sizeof wait_status, 0));
    reap_monitor(process);
    return wait_status;
}

int subprocess_kill(Subprocess *process) {
    if (process->pid != 0)
        shutdown(process->status_socket, SHUT_WR);
    return subprocess_wait(process);
}

// ---- Memory accounting ----

// Reads /proc/`pid`/`file_name`. `text` is empty if the process has ended.
static void read_proc_file(long pid, const char *file_name, char *text, size_t capacity) {
    char path[NAME_MAX + 64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, file_name);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t byte_count = descriptor < 0 ? 0 : read(descriptor, text, capacity - 1);
    text[byte_count > 0 ? byte_count : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

static size_t get_process_resident_bytes(long pid) {
    char text[128];
    read_proc_file(pid, "comm", text, sizeof text);
    if (strncmp(text, MONITOR_NAME, strlen(MONITOR_NAME)) == 0)
        return 0;
    read_proc_file(pid, "statm", text, sizeof text);
    const char *resident_field = strchr(text, ' ');
    return resident_field ? strtoul(resident_field, nullptr, 10) * (size_t)getpagesize() : 0;
}

static size_t get_tree_resident_bytes(long pid, int depth) {
    size_t total_bytes = get_process_resident_bytes(pid);
    char path[NAME_MAX + 32];
    snprintf(path, sizeof path, "/proc/%ld/task", pid);
    DIR *task_directory = depth < MAX_PROCESS_TREE_DEPTH ? opendir(path) : nullptr;
    if (!task_directory)
        return total_bytes;
    for (const struct dirent *task_entry = readdir(task_directory); task_entry;
         task_entry = readdir(task_directory)) {
        char child_pids[512] = "";
        snprintf(path, sizeof path, "task/%s/children", task_entry->d_name);
        if (task_entry->d_name[0] != '.')
            read_proc_file(pid, path, child_pids, sizeof child_pids);
        char *cursor = child_pids;
        for (long child_pid = strtol(cursor, &cursor, 10); child_pid > 0;
             child_pid = strtol(cursor, &cursor, 10))
            total_bytes += get_tree_resident_bytes(child_pid, depth + 1);
    }
    closedir(task_directory);
    return total_bytes;
}

size_t subprocess_get_resident_bytes(const Subprocess *process) {
    return process->pid == 0 ? 0 : get_tree_resident_bytes(process->pid, 0);
}
