#include "bench/command.h"

#include "base/cpu.h"

#include <math.h>
#include <sys/resource.h>

static double get_children_cpu_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// A child's peak memory includes its parent's until exec, so the command is started by the small GNU time.
static ResourceUsage measure_single_run(const char *command) {
    const double initial_cpu_seconds = get_children_cpu_seconds();
    const double start_seconds = get_monotonic_seconds();
    const CommandResult result =
        run_command("TINCT_PLUGIN_PATH='" BUILD_DIR "/plugins' exec time -f %%M -o .peak %s", command);
    const double elapsed_seconds = get_monotonic_seconds() - start_seconds;
    if (result.exit_status != 0)
        exit_with_error("%s: exit status %d\n%s", command, result.exit_status, result.standard_error);
    return (ResourceUsage){.wall_ms = 1000 * elapsed_seconds,
                           .cpu_ms = 1000 * (get_children_cpu_seconds() - initial_cpu_seconds),
                           .peak_mb =
                               strtod(read_text_file(get_temporary_path(".peak")), nullptr) * 1024 / 1e6};
}

ResourceUsage measure_command(int max_run_count, const char *format, ...) {
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    double *wall_times_ms = allocate_or_exit(2 * (size_t)max_run_count, sizeof *wall_times_ms);
    double *cpu_times_ms = wall_times_ms + max_run_count;
    double peak_mb = 0;
    int run_count = 0;
    for (const double deadline_seconds = get_monotonic_seconds() + 2;
         run_count < max_run_count && (run_count == 0 || get_monotonic_seconds() < deadline_seconds);
         run_count++) {
        const ResourceUsage usage = measure_single_run(command);
        wall_times_ms[run_count] = usage.wall_ms;
        cpu_times_ms[run_count] = usage.cpu_ms;
        peak_mb = fmax(peak_mb, usage.peak_mb);
    }
    const ResourceUsage usage = {compute_median(wall_times_ms, run_count),
                                 compute_median(cpu_times_ms, run_count), peak_mb};
    free(wall_times_ms);
    return usage;
}

void print_measurement_heading(FILE *output) {
    fputs("| Measurement | Result |\n|---|--:|\n", output);
}

void print_measurement(FILE *output, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(output, "| %s | ", name);
    vfprintf(output, format, arguments);
    fputs(" |\n", output);
    va_end(arguments);
}
