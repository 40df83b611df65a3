// Showing an image in a text terminal, as `tinct render --preview` does. Requires the chafa library, which
// is loaded on demand.
#ifndef TINCT_TERMINAL_H
#define TINCT_TERMINAL_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TinctTerminal TinctTerminal;

// Queries the terminal on `descriptor` for its size and for kitty graphics or sixel support, which consumes
// pending keyboard input and takes up to two seconds if there is no reply. If `descriptor` is not a terminal,
// the output is half-block characters for 80 x 24 cells. `descriptor` must remain open until
// tinct_terminal_destroy.
// Fails with TINCT_ERROR_UNSUPPORTED if chafa is not installed.
TINCT_EXPORT TinctTerminal *tinct_terminal_create(int descriptor, TinctError *error);
TINCT_EXPORT void tinct_terminal_destroy(TinctTerminal *terminal);

// Writes `encoded_image` at the cursor, scaled to fit `terminal`. `encoded_image` is the `byte_count` bytes
// of an image file with 8-bit channels, such as a PNG.
TINCT_EXPORT bool tinct_terminal_show_image(TinctTerminal *terminal, const void *encoded_image,
                                            size_t byte_count, TinctError *error);

#ifdef __cplusplus
}
#endif

#endif
