// Helper functions for the tests of the image decoders.
#pragma once

#include "support/support.h"

#include "image/image.h"

// The bytes of the string literal `text`, without its terminator.
#define LITERAL_BYTES(text) ((Bytes){(const uint8_t *)(text), sizeof(text) - 1})

// The results of these three functions are valid until the process exits. Each function fails the test on an
// error.
Bytes read_file_bytes(const char *path);
Bytes concatenate_bytes(Bytes head, Bytes tail);
const Image *decode_valid_image(Bytes bytes);

void assert_decode_fails(Bytes bytes, TinctErrorCode expected_code, const char *expected_message);

// Compares all pixels of the 8-bit image that `bytes` encode with the RGBA bytes in `expected_pixels`.
void assert_decodes_to(Bytes bytes, int expected_width, Bytes expected_pixels);

// Checks that image_read_size agrees with image_decode, that each prefix of `bytes` fails or decodes to the
// same pixels, and that each allocation failure is reported.
void run_failure_sweeps(Bytes bytes);
