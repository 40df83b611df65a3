#include "preview.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <tinct/terminal.h>
#include <unistd.h>

static int print_buffering_error(void) {
    print_message("--preview: cannot buffer the image: %s", strerror(errno));
    return EXIT_FAILURE;
}

static int check_options(const Options *options) {
    if (options->output && (strcmp(options->output, "-") == 0 || strcmp(options->output, "/dev/stdout") == 0))
        return print_usage_error(
            COMMAND_RENDER, "--preview and -o %s both write to standard output; omit one", options->output);
    if (!options->output &&
        (options->format || options->report_path || options->skip_existing || options->shard.count > 0))
        return print_usage_error(
            COMMAND_RENDER,
            "--preview writes no file, so --format, --report, --shard and --skip-existing require -o");
    if (options->output && options->input_extension)
        return print_usage_error(COMMAND_RENDER,
                                 "--preview with -o loads the input twice, so it cannot be standard input");
    for (int i = 0; i < options->operand_count; i++)
        if (is_directory(options->operands[i]))
            return print_usage_error(
                COMMAND_RENDER,
                "--preview takes files, and '%s' is a directory; name its files with a wildcard",
                options->operands[i]);
    return EXIT_SUCCESS;
}

// The options for one still of `*operands`, as a PNG on standard output.
static Options get_still_options(const Options *options, char **operands) {
    Options still_options = *options;
    still_options.operands = operands;
    still_options.operand_count = 1;
    still_options.output = "-";
    still_options.format = tinct_format_find("png", nullptr);
    still_options.variant =
        options->variant && strcasecmp(options->variant, "all") == 0 ? nullptr : options->variant;
    still_options.still_frame.is_set = !options->still_time.is_set;
    still_options.report_path = nullptr;
    still_options.shard = (ShardOption){};
    still_options.skip_existing = false;
    still_options.show_stats &= !options->output;
    still_options.is_quiet = true;
    return still_options;
}

// The batch's worker process inherits `buffer_descriptor` as its standard output.
static int render_to_buffer(const Options *options, BatchRunner run_batch, int buffer_descriptor) {
    const int original_output_descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (original_output_descriptor < 0)
        return print_buffering_error();
    const int exit_status =
        dup2(buffer_descriptor, STDOUT_FILENO) < 0 ? print_buffering_error() : run_batch(options);
    dup2(original_output_descriptor, STDOUT_FILENO);
    close(original_output_descriptor);
    return exit_status;
}

static int show_buffer(TinctTerminal *terminal, int buffer_descriptor) {
    const size_t png_size = (size_t)lseek(buffer_descriptor, 0, SEEK_END);
    void *png_data = mmap(nullptr, png_size, PROT_READ, MAP_PRIVATE, buffer_descriptor, 0);
    if (png_data == MAP_FAILED)
        return print_buffering_error();
    TinctError error;
    const bool succeeded = tinct_terminal_show_image(terminal, png_data, png_size, &error);
    if (!succeeded)
        print_message("%s", error.message);
    munmap(png_data, png_size);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int preview_input(TinctTerminal *terminal, const Options *options, char *input_path,
                         BatchRunner run_batch) {
    if (options->operand_count > 1)
        print_output_line("%s", input_path);
    fflush(stdout);
    const int buffer_descriptor = memfd_create("preview", MFD_CLOEXEC);
    if (buffer_descriptor < 0)
        return print_buffering_error();
    char *operands[] = {input_path, nullptr};
    const Options still_options = get_still_options(options, operands);
    int exit_status = render_to_buffer(&still_options, run_batch, buffer_descriptor);
    if (exit_status == EXIT_SUCCESS)
        exit_status = show_buffer(terminal, buffer_descriptor);
    close(buffer_descriptor);
    return exit_status;
}

// As in a batch, a failed input does not stop the remaining inputs.
static int preview_inputs(TinctTerminal *terminal, const Options *options, BatchRunner run_batch) {
    int exit_status = EXIT_SUCCESS;
    for (int i = 0; i < options->operand_count && exit_status != EXIT_USAGE; i++) {
        const int input_status = preview_input(terminal, options, options->operands[i], run_batch);
        exit_status = input_status == EXIT_SUCCESS ? exit_status : input_status;
    }
    return exit_status;
}

int run_preview(const Options *options, BatchRunner run_batch) {
    int exit_status = check_options(options);
    if (exit_status != EXIT_SUCCESS)
        return exit_status;
    TinctError error;
    TinctTerminal *terminal = tinct_terminal_create(STDOUT_FILENO, &error);
    if (!terminal) {
        print_message("--preview: %s", error.message);
        return EXIT_FAILURE;
    }
    if (options->output)
        exit_status = run_batch(options);
    if (exit_status == EXIT_SUCCESS)
        exit_status = preview_inputs(terminal, options, run_batch);
    tinct_terminal_destroy(terminal);
    return exit_status;
}
