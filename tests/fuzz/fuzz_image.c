// A libFuzzer target for the image decoders: decodes the input and builds its texture.
#include "image/texture.h"

#include <stdlib.h>

// A valid file of a few bytes can have 2^27 pixels, which exceeds libFuzzer's memory limit.
constexpr int MAX_PIXEL_COUNT = 1 << 18;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Bytes bytes = {data, size};
    int width = 0;
    int height = 0;
    if (image_read_size(bytes, "input", &width, &height, nullptr) && width * height > MAX_PIXEL_COUNT)
        return 0;
    TinctError error = {};
    Image *image = image_decode(bytes, "input", &error);
    if (image ? image->width != width || image->height != height : !error.message[0])
        abort();
    if (image)
        free(texture_create_from_image(image, (TinctSampler){}, TEXTURE_SRGB | TEXTURE_ALPHA_IS_COVERAGE,
                                       nullptr, &error));
    image_destroy(image);
    return 0;
}
