// Generates KTX2 files for tests.
#pragma once

#include "decode_support.h"

constexpr int KTX2_MAX_TEST_LEVEL_COUNT = 4;
constexpr int UASTC_MODE_COUNT = 19;

typedef struct Ktx2File {
    uint32_t vk_format, width, height, supercompression;
    uint8_t color_model, flags;
    bool is_srgb;
    uint8_t channel_ids[2];  // a second sample is written if its id is not 0
    const char *key, *value; // an optional metadata entry
    Bytes global_data;
    Bytes levels[KTX2_MAX_TEST_LEVEL_COUNT]; // up to the first empty level
} Ktx2File;

// Serializes `file`, and compresses its levels if `file.supercompression` is 2 (Zstandard) or 3 (zlib). The
// results of all functions here are valid until the process exits.
Bytes write_ktx2(Ktx2File file);

// Returns a file with one level of `width` x `height` texels, in pseudorandom valid blocks of mode
// `mode_index`.
Ktx2File generate_uastc_file(int mode_index, uint32_t width, uint32_t height);

typedef struct Etc1sOptions {
    uint32_t width, height;
    int level_count;
    bool has_alpha, is_grayscale, has_raw_selectors;
} Etc1sOptions;

// Returns a file as `options` specifies, with pseudorandom codebooks. Its slices contain all predictors,
// selector history references, predictor runs and selector runs.
Ktx2File generate_etc1s_file(Etc1sOptions options);
