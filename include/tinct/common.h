// Types shared by programs and plugins.
#ifndef TINCT_COMMON_H
#define TINCT_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TINCT_EXPORT __attribute__((visibility("default")))

typedef enum TinctErrorCode {
    TINCT_ERROR_NONE,
    TINCT_ERROR_INVALID_INPUT,    // a malformed or inconsistent file, key or value
    TINCT_ERROR_INVALID_ARGUMENT, // a null pointer, an unknown id or an invalid call order
    TINCT_ERROR_NOT_FOUND,        // a missing file, plugin or named object
    TINCT_ERROR_UNSUPPORTED,      // valid input that needs a feature which this build lacks
    TINCT_ERROR_LIMIT_EXCEEDED,   // a documented limit, a timeout or a memory limit
    TINCT_ERROR_OUT_OF_MEMORY,
    TINCT_ERROR_IO,             // a failed system call or subprocess
    TINCT_ERROR_PLUGIN,         // a plugin that is invalid, fails or crashes
    TINCT_ERROR_CANCELLED,      // by tinct_engine_cancel, or by a callback
    TINCT_ERROR_FILE_EXISTS,    // an output would replace a protected file
    TINCT_ERROR_STRICT_WARNING, // a warning under the `strict` option
} TinctErrorCode;

// Filled by a call that fails.
typedef struct TinctError {
    char message[1020]; // "file:line: cause; fix" in UTF-8, with control characters and invalid bytes as \xNN
    TinctErrorCode code;
} TinctError;

// The instruction sets that kernels are compiled for. Architectures other than x86-64 have only the baseline.
typedef enum TinctIsa { TINCT_ISA_BASELINE, TINCT_ISA_AVX2, TINCT_ISA_AVX512, TINCT_ISA_COUNT } TinctIsa;

// The wall-clock seconds of each phase of one frame, and its triangle count.
typedef struct TinctStats {
    double pose;        // scene evaluation: animation, transforms, deformers
    double shadows;     // shadow maps
    double bin;         // culling, and binning meshlets into tiles
    double tiles;       // rasterizing, shading, resolving
    double total;       // the whole frame
    double serial;      // the part of `total` outside parallel loops
    uint64_t triangles; // of every node and layer, before culling
} TinctStats;

// A render target, top row first. `depth` and `node_ids` are tightly packed, with one value per pixel.
typedef struct TinctTarget {
    uint8_t *pixels;    // R, G, B, A: sRGB, alpha not premultiplied
    size_t stride;      // bytes from one row to the next; 0 means 4 * width
    float *depth;       // optional: distance along the view axis, infinite on the background
    uint32_t *node_ids; // optional: the id of the visible node, 0 on the background
} TinctTarget;

#endif
