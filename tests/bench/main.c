// tinct-bench: runs the benchmark suites, and prints their tables as Markdown.
#include "bench/bench.h"

#include "base/cpu.h"
#include "base/file.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

static const char USAGE_TEXT[] =
    "usage: ./dev bench [SUITE...] [OPTION...]\n"
    "\n"
    "Suites (default: frames; 'all' selects every suite):\n"
    "  frames     17 scenes at 1920x1080, against llvmpipe\n"
    "  release    the same scenes and some whole commands, against the last release\n"
    "  scaling    two threads against one, the serial fraction, and 100,000 nodes against 10,000\n"
    "  effects    the cost of each effect at 1920x1080, relative to the default look\n"
    "  memory     peak memory of large frames\n"
    "  processes  whole commands, against f3d\n"
    "  stress     small inputs with a high rendering cost, and a rerun with --skip-existing\n"
    "  viewer     the viewer's frame rate and hot reload latency, and the plugin template\n"
    "  survey     every loader, encoder, plugin and command, on a small and a large input\n"
    "\n"
    "Options:\n"
    "  --only REGEX     run only the scenes or rows whose names match\n"
    "  --samples N      1 or 4; default: both\n"
    "  --threads N      thread count of Tinct and its peers; default: all cores\n"
    "  --rounds N       measurements of each renderer; default: 5\n"
    "  --alone          skip llvmpipe and f3d; frames then prints the time of each phase\n"
    "  --mesh FILE      replaces Spot and the bunny, in frames and release\n"
    "  --mesa PREFIX    a second Mesa (or TINCT_BENCH_MESA); each scene reports the faster Mesa\n"
    "  --release DIR    the build directory that release compares with; ./dev supplies it\n"
    "  --pictures DIR   saves both images of each scene, and their difference\n"
    "  --chart FILE     writes the ratios of frames as SVG\n"
    "  --page FILE      writes each suite's tables between <!-- SUITE --> and <!-- end --> in a Markdown "
    "file\n"
    "\n"
    "TINCT_ISA caps Tinct's instruction set, but not llvmpipe's.\n";

typedef struct BenchSuite {
    const char *name;
    void (*run)(const BenchOptions *options, FILE *output);
} BenchSuite;

static const BenchSuite BENCH_SUITES[] = {
    {"frames", run_frames_suite}, {"release", run_release_suite},     {"scaling", run_scaling_suite},
    {"memory", run_memory_suite}, {"processes", run_processes_suite}, {"stress", run_stress_suite},
    {"viewer", run_viewer_suite}, {"survey", run_survey_suite},       {"effects", run_effects_suite}};

[[noreturn]] static void exit_with_usage(const char *message) {
    fprintf(stderr, "%s\n\n%s", message, USAGE_TEXT);
    exit(2);
}

static int parse_count(const char *option_name, const char *text) {
    char *number_end = nullptr;
    const long parsed_count = strtol(text, &number_end, 10);
    if (*number_end || parsed_count < 1 || parsed_count > 1000)
        exit_with_usage(format_string("%s must be an integer from 1 to 1000, not '%s'", option_name, text));
    return (int)parsed_count;
}

static int parse_sample_count(const char *text) {
    if (strcmp(text, "1") != 0 && strcmp(text, "4") != 0)
        exit_with_usage(format_string("--samples must be 1 or 4, not '%s'", text));
    return text[0] - '0';
}

static const char *resolve_path(const char *path) {
    char *resolved_path = realpath(path, nullptr);
    if (!resolved_path)
        exit_with_error("%s: cannot resolve the path: %s", path, strerror(errno));
    path = format_string("%s", resolved_path);
    free(resolved_path);
    return path;
}

static void apply_option(BenchOptions *options, int option_code) {
    switch (option_code) {
    case 'o':
        options->filter = optarg;
        break;
    case 's':
        options->sample_count = parse_sample_count(optarg);
        break;
    case 't':
        options->thread_count = parse_count("--threads", optarg);
        break;
    case 'r':
        options->round_count = parse_count("--rounds", optarg);
        break;
    case 'a':
        options->skip_peers = true;
        break;
    case 'm':
        options->mesh_path = resolve_path(optarg);
        break;
    case 'M':
        options->mesa_prefix = optarg;
        break;
    case 'R':
        options->release_directory = resolve_path(optarg);
        break;
    case 'p':
        options->image_directory = optarg;
        break;
    case 'c':
        options->chart_path = optarg;
        break;
    case 'P':
        options->page_path = resolve_path(optarg);
        break;
    case 'h':
        fputs(USAGE_TEXT, stdout);
        exit(0);
    default:
        exit_with_usage("invalid option");
    }
}

static BenchOptions parse_options(int argc, char **argv) {
    static const struct option LONG_OPTIONS[] = {
        {"only", required_argument, nullptr, 'o'},
        {"samples", required_argument, nullptr, 's'},
        {"threads", required_argument, nullptr, 't'},
        {"rounds", required_argument, nullptr, 'r'},
        {"alone", no_argument, nullptr, 'a'},
        {"mesh", required_argument, nullptr, 'm'},
        {"mesa", required_argument, nullptr, 'M'},
        {"pictures", required_argument, nullptr, 'p'},
        {"chart", required_argument, nullptr, 'c'},
        {"page", required_argument, nullptr, 'P'},
        {"release", required_argument, nullptr, 'R'},
        {"help", no_argument, nullptr, 'h'},
        {},
    };
    BenchOptions options = {
        .thread_count = cpu_get_core_count(), .round_count = 5, .mesa_prefix = getenv("TINCT_BENCH_MESA")};
    for (int option_code; (option_code = getopt_long(argc, argv, "h", LONG_OPTIONS, nullptr)) != -1;)
        apply_option(&options, option_code);
    options.mesa_prefix =
        options.mesa_prefix && *options.mesa_prefix ? resolve_path(options.mesa_prefix) : nullptr;
    TinctError error;
    require_success(cpu_select_isa(&options.isa, &error), error);
    return options;
}

static void update_page(const char *path, const char *suite_name, const char *tables) {
    const char *page_text = read_text_file(path);
    const char *marker = format_string("<!-- %s -->\n", suite_name);
    const char *section_begin = strstr(page_text, marker);
    const char *section_end = section_begin ? strstr(section_begin, "<!-- end -->") : nullptr;
    if (!section_end)
        exit_with_error("%s has no <!-- %s --> followed by <!-- end -->", path, suite_name);
    const char *temporary_path = format_string("%s.new", path);
    FILE *file = create_file_or_exit(temporary_path);
    fprintf(file, "%.*s%s%s\n%s", (int)(section_begin - page_text), page_text, marker, tables, section_end);
    close_or_exit(file);
    if (rename(temporary_path, path) != 0)
        exit_with_error("cannot replace %s: %s", path, strerror(errno));
}

// Prints each row as it is measured, and records it for --page.
static ssize_t write_to_stdout_and_file(void *table_file, const char *text, size_t size) {
    write_or_exit(stdout, text, size);
    fflush(stdout);
    write_or_exit(table_file, text, size);
    return (ssize_t)size;
}

static void run_suite(const BenchSuite *suite, const BenchOptions *options) {
    const char *path = get_temporary_path("tables.md");
    FILE *table_file = create_file_or_exit(path);
    FILE *output = fopencookie(table_file, "w", (cookie_io_functions_t){.write = write_to_stdout_and_file});
    if (!output || setvbuf(output, nullptr, _IOLBF, BUFSIZ) != 0)
        exit_with_error("cannot create the output stream of the suite %s", suite->name);
    const CommandResult cpu_model =
        run_command("sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo | tr -d '\\n'");
    fprintf(output, "%s, %s, threads: %d.\n\n", cpu_model.standard_output, cpu_get_isa_name(options->isa),
            options->thread_count);
    suite->run(options, output);
    close_or_exit(output);
    close_or_exit(table_file);
    putchar('\n');
    if (options->page_path)
        update_page(options->page_path, suite->name, read_text_file(path));
}

int main(int argc, char **argv) {
    const BenchOptions options = parse_options(argc, argv);
    unsigned selected_mask = optind == argc;
    for (int argument_index = optind; argument_index < argc; argument_index++) {
        unsigned argument_mask = 0;
        for (size_t i = 0; i < COUNT_OF(BENCH_SUITES); i++)
            if (strcmp(argv[argument_index], BENCH_SUITES[i].name) == 0 ||
                strcmp(argv[argument_index], "all") == 0)
                argument_mask |= 1U << i;
        if (!argument_mask)
            exit_with_usage(format_string("unknown suite '%s'", argv[argument_index]));
        selected_mask |= argument_mask;
    }
    for (size_t i = 0; i < COUNT_OF(BENCH_SUITES); i++)
        if (selected_mask >> i & 1)
            run_suite(&BENCH_SUITES[i], &options);
    return 0;
}
