// Buffer views compressed with EXT_meshopt_compression or KHR_meshopt_compression.
#include "import/gltf/gltf.h"
#include "import/gltf/meshopt_attributes.h"

#include <meshoptimizer.h>

// The header byte of mode ATTRIBUTES is ATTRIBUTES_HEADER plus the bitstream version.
constexpr unsigned ATTRIBUTES_HEADER = 0xa0;
constexpr unsigned MAX_ATTRIBUTES_VERSION = 1;

typedef enum Codec { CODEC_ATTRIBUTES, CODEC_TRIANGLES, CODEC_INDICES } Codec;
typedef enum Filter {
    FILTER_NONE,
    FILTER_OCTAHEDRAL,
    FILTER_QUATERNION,
    FILTER_EXPONENTIAL,
    FILTER_COLOR
} Filter;

// meshoptimizer asserts these preconditions, so the reader checks them before it calls a decoder.
static bool is_valid_codec_input(Codec codec, Filter filter, size_t element_count, size_t stride) {
    if (codec != CODEC_ATTRIBUTES)
        return (stride == 2 || stride == 4) && filter == FILTER_NONE &&
               (codec == CODEC_INDICES || element_count % 3 == 0);
    if (filter != FILTER_NONE && filter != FILTER_EXPONENTIAL)
        return stride == 8 || (stride == 4 && filter != FILTER_QUATERNION);
    return stride > 0 && stride % 4 == 0 && stride <= 256;
}

static const char *describe_codec_preconditions(Codec codec, Filter filter) {
    if (codec != CODEC_ATTRIBUTES)
        return codec == CODEC_INDICES ? "byteStride must be 2 or 4, and filter NONE"
                                      : "byteStride must be 2 or 4, filter NONE, and count a multiple of 3";
    if (filter != FILTER_NONE && filter != FILTER_EXPONENTIAL)
        return filter == FILTER_QUATERNION ? "byteStride must be 8" : "byteStride must be 4 or 8";
    return "byteStride must be a multiple of 4 from 4 to 256";
}

static bool decode_stream(GltfValue compression, Codec codec, Bytes stream, uint8_t *output,
                          size_t element_count, size_t stride) {
    static int (*const decoders[])(void *, size_t, size_t, const unsigned char *, size_t) = {
        meshopt_decodeVertexBuffer, meshopt_decodeIndexBuffer, meshopt_decodeIndexSequence};
    const bool has_version =
        codec == CODEC_ATTRIBUTES && stream.size > 0 && (stream.data[0] & 0xf0U) == ATTRIBUTES_HEADER;
    const unsigned version = has_version ? stream.data[0] - ATTRIBUTES_HEADER : 0;
    if (version > MAX_ATTRIBUTES_VERSION)
        return gltf_set_unsupported_error(
            compression, "the meshopt data has bitstream version %u; the maximum supported is %u", version,
            MAX_ATTRIBUTES_VERSION);
    const bool is_valid = version == 1
                              ? decode_meshopt_attributes_v1(output, element_count, stride, stream)
                              : decoders[codec](output, element_count, stride, stream.data, stream.size) == 0;
    return is_valid || gltf_set_input_error(compression, "the meshopt data is corrupt");
}

bool gltf_decompress_meshopt(GltfValue compression, Bytes stream, Bytes *bytes) {
    static const char *const codec_names[] = {"ATTRIBUTES", "TRIANGLES", "INDICES", nullptr};
    static const char *const filter_names[] = {"NONE",        "OCTAHEDRAL", "QUATERNION",
                                               "EXPONENTIAL", "COLOR",      nullptr};
    static void (*const filter_decoders[])(void *, size_t, size_t) = {
        nullptr, meshopt_decodeFilterOct, meshopt_decodeFilterQuat, meshopt_decodeFilterExp,
        decode_meshopt_color_filter};
    const Codec codec = (Codec)gltf_get_enum(compression, "mode", codec_names, -1);
    const Filter filter = (Filter)gltf_get_enum(compression, "filter", filter_names, FILTER_NONE);
    const size_t element_count = gltf_require_size(compression, "count");
    const size_t stride = gltf_require_size(compression, "byteStride");
    if (!is_valid_codec_input(codec, filter, element_count, stride))
        return gltf_set_input_error(compression,
                                    "count %zu and byteStride %zu are invalid for mode %s and filter %s; %s",
                                    element_count, stride, codec_names[codec], filter_names[filter],
                                    describe_codec_preconditions(codec, filter));
    uint8_t *decoded_bytes = gltf_allocate_scratch(compression, element_count * stride + SIMD_PADDING, 1);
    if (!decoded_bytes || !decode_stream(compression, codec, stream, decoded_bytes, element_count, stride))
        return false;
    if (filter_decoders[filter])
        filter_decoders[filter](decoded_bytes, element_count, stride);
    *bytes = (Bytes){decoded_bytes, element_count * stride};
    return true;
}
