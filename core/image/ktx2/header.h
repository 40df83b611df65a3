// The header, data format descriptor and metadata of a KTX 2.0 file.
#pragma once

#include "image/postprocess.h"

typedef enum Ktx2Encoding {
    KTX2_UNCOMPRESSED,
    KTX2_ETC1S,
    KTX2_UASTC,
} Ktx2Encoding;

typedef enum Ktx2Supercompression : uint32_t {
    KTX2_SUPERCOMPRESSION_NONE,
    KTX2_SUPERCOMPRESSION_BASIS_LZ,
    KTX2_SUPERCOMPRESSION_ZSTANDARD,
    KTX2_SUPERCOMPRESSION_ZLIB,
} Ktx2Supercompression;

constexpr int KTX2_MAX_LEVEL_COUNT = 32;

// A swizzle is a string of four of these characters, each the source of one RGBA channel.
constexpr char KTX2_SWIZZLE_SOURCES[] = "rgba01";

typedef struct Ktx2Header {
    uint32_t width, height;
    int level_count;
    Ktx2Encoding encoding;
    Ktx2Supercompression supercompression;
    size_t channel_count; // of KTX2_UNCOMPRESSED
    bool is_srgb, is_premultiplied;
    const char *format_swizzle;   // from the decoded channels to the format's RGBA
    const char *metadata_swizzle; // KTXswizzle, applied second
    Orientation orientation;
    Bytes global_data;
    Bytes levels[KTX2_MAX_LEVEL_COUNT];
} Ktx2Header;

// Fails for a texture that is not two-dimensional, and for an unsupported format.
[[nodiscard]] bool ktx2_read_header(const Decoder *decoder, Ktx2Header *header);
