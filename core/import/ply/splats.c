// Gaussian splats (Kerbl et al., "3D Gaussian Splatting for Real-Time Radiance Field Rendering") as opaque
// points, also in PlayCanvas's compressed layout.
#include "import/ply/splats.h"

// The spherical harmonic of degree 0.
static constexpr double SH_CONSTANT_BASIS = 0.28209479177387814;
static constexpr size_t SPLATS_PER_CHUNK = 256;
// Splats of lower opacity are mostly artifacts in empty space, which would occlude the surface if drawn
// opaque.
static constexpr double MIN_SPLAT_OPACITY = 0.25;

bool ply_add_splat_chunk(SplatChunks *chunks, const PlyElement *element, const double *values) {
    SplatChunk chunk = {.max = {1, 1, 1, 1, 1, 1}};
    for (int i = 0; i < SPLAT_CHUNK_COMPONENT_COUNT; i++) {
        if (element->types[ROLE_MIN_X + i] && element->types[ROLE_MAX_X + i]) {
            chunk.min[i] = values[ROLE_MIN_X + i];
            chunk.max[i] = values[ROLE_MAX_X + i];
        }
    }
    return array_push(chunks, chunk);
}

static double decode_unorm(uint32_t bits, int shift, int bit_count) {
    const uint32_t max_value = (1U << bit_count) - 1;
    return (double)(bits >> shift & max_value) / max_value;
}

bool ply_decompress_splat(const SplatChunks *chunks, size_t splat_index, double *values, float color[4]) {
    if (splat_index / SPLATS_PER_CHUNK >= chunks->count)
        return false;
    const SplatChunk *chunk = &chunks->items[splat_index / SPLATS_PER_CHUNK];
    const uint32_t position_bits = ply_convert_to_uint32(values[ROLE_PACKED_POSITION]);
    const uint32_t color_bits = ply_convert_to_uint32(values[ROLE_PACKED_COLOR]);
    const double normalized_components[SPLAT_CHUNK_COMPONENT_COUNT] = {
        decode_unorm(position_bits, 21, 11), decode_unorm(position_bits, 11, 10),
        decode_unorm(position_bits, 0, 11),  decode_unorm(color_bits, 24, 8),
        decode_unorm(color_bits, 16, 8),     decode_unorm(color_bits, 8, 8)};
    for (int i = 0; i < SPLAT_CHUNK_COMPONENT_COUNT; i++) {
        const double component = chunk->min[i] + normalized_components[i] * (chunk->max[i] - chunk->min[i]);
        if (i < 3)
            values[ROLE_X + i] = component;
        else
            color[i - 3] = (float)fmin(component, 1);
    }
    color[3] = (float)decode_unorm(color_bits, 0, 8);
    return true;
}

void ply_decode_splat_color(const PlyElement *element, const double *values, float color[4]) {
    for (int i = 0; i < 3; i++)
        color[i] = (float)fmin(0.5 + SH_CONSTANT_BASIS * values[ROLE_DC_RED + i], 1);
    color[3] = element->types[ROLE_OPACITY] ? (float)(1 / (1 + exp(-values[ROLE_OPACITY]))) : 1;
}

// The threshold is at most half the mean opacity, so that a model of uniformly low opacity is retained.
void ply_discard_transparent_splats(Polygons *polygons) {
    float *colors = polygons->attributes[ATTRIBUTE_COLOR].components.items;
    const size_t splat_count = polygons_get_value_count(polygons, ATTRIBUTE_COLOR);
    double opacity_sum = 0;
    for (size_t i = 0; i < splat_count; i++)
        opacity_sum += fmax(colors[4 * i + 3], 0);
    const double min_opacity = fmin(MIN_SPLAT_OPACITY, opacity_sum / (double)splat_count / 2);
    for (size_t i = 0; i < splat_count; i++) {
        if (colors[4 * i + 3] < min_opacity)
            polygons->positions.items[i].x = NAN;
        colors[4 * i + 3] = 1;
    }
}
