// tinct render --preview: renders each input into memory, and shows it in the terminal.
#pragma once

#include "options.h"

// Runs one batch, and returns the exit status.
typedef int (*BatchRunner)(const Options *options);

int run_preview(const Options *options, BatchRunner run_batch);
