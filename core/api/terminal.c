// Implements tinct/terminal.h.
#include "api/api.h"
#include "output/terminal_image.h"

#include <tinct/terminal.h>

TinctTerminal *tinct_terminal_create(int descriptor, TinctError *error) {
    return terminal_create(descriptor, error);
}

void tinct_terminal_destroy(TinctTerminal *terminal) {
    terminal_destroy(terminal);
}

bool tinct_terminal_show_image(TinctTerminal *terminal, const void *encoded_image, size_t byte_count,
                               TinctError *error) {
    if (!check_argument(terminal, error) || !check_argument(encoded_image, error))
        return false;
    Image *image = image_decode((Bytes){encoded_image, byte_count}, __func__, error);
    const bool has_succeeded =
        image &&
        (!image->is_hdr ||
         set_error(error, TINCT_ERROR_UNSUPPORTED,
                   "%s: encoded_image is an HDR image; pass an image with 8-bit channels", __func__)) &&
        terminal_write_image(terminal, image, error);
    image_destroy(image);
    return has_succeeded;
}
