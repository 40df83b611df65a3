// Convolves with the GGX lobe as in Karis, "Real Shading in Unreal Engine 4", but by summing over a quadtree
// of cells, coarse far from the lobe and fine near it. Monte Carlo sampling would leave noise around a sun.
#include "render/lighting/environment_kernels.h"

#include "base/memory.h"
#include "render/lighting/environment_source.h"

#include <tinct/lanes.h>

constexpr int BLOCK_VECTOR_COUNT = BLOCK_SIZE * BLOCK_SIZE / TINCT_LANES;

// The square root of the area of the unit sphere.
constexpr float SQRT_SPHERE_AREA = 3.545F;

// The point of the octahedron at (`u`, `v`) in [-1, 1]: the inverse of tinct_octahedral.
TINCT_INLINE vec3 decode_octahedral(vfloat u, vfloat v) {
    const vfloat z = 1.0F - vabs(u) - vabs(v);
    const vfloat fold_offset = vmax(-z, 0.0F);
    return make3(u - tinct_flip_sign(fold_offset, (vuint)u), v - tinct_flip_sign(fold_offset, (vuint)v), z);
}

static void integrate_cell_vector(const PrefilterContext *prefilter, int column, int row) {
    // The studio is smooth, but an image may contain a sun of one pixel.
    const int subdivision_count = prefilter->texture ? 4 : 1;
    const int cells_per_row = 1 << prefilter->depth;
    const float sample_spacing = 2.0F / (float)(cells_per_row * subdivision_count);
    vec3 flux = grey3(0.0F);
    vec3 centroid = grey3(0.0F);
    vfloat solid_angle = vzero();
    for (int k = 0; k < subdivision_count * subdivision_count; k++) {
        const vint x = (lane_index() + column) * subdivision_count + k % subdivision_count;
        const int y = row * subdivision_count + k / subdivision_count;
        const vec3 point = decode_octahedral((to_float(x) + 0.5F) * sample_spacing - 1.0F,
                                             splat(((float)y + 0.5F) * sample_spacing - 1));
        const vfloat inverse_length = vinversesqrt(dot3(point, point));
        const vfloat sample_solid_angle =
            inverse_length * inverse_length * inverse_length * (sample_spacing * sample_spacing);
        const vec3 direction = scale3(point, inverse_length);
        const vec3 sample_flux = scale3(
            sample_environment_source(prefilter->texture, direction, cells_per_row * subdivision_count),
            sample_solid_angle);
        flux = add3(flux, sample_flux);
        centroid = mad3(direction, sample_flux.x + sample_flux.y + sample_flux.z + 1e-15F, centroid);
        solid_angle += sample_solid_angle;
    }
    centroid = normalize3(centroid);
    LightCell *cells = &prefilter->cells[prefilter->depth][row * cells_per_row + column];
    for (int i = 0; i < TINCT_LANES; i++)
        cells[i] = (LightCell){
            {centroid.x[i], centroid.y[i], centroid.z[i]}, solid_angle[i], {flux.x[i], flux.y[i], flux.z[i]}};
}

static void integrate_cells(void *context, size_t begin, size_t end, int) {
    const PrefilterContext *prefilter = context;
    for (size_t row = begin; row < end; row++)
        for (int column = 0; column < 1 << prefilter->depth; column += TINCT_LANES)
            integrate_cell_vector(prefilter, column, (int)row);
}

typedef struct TexelBlock {
    vec3 directions[BLOCK_VECTOR_COUNT];
    vec4 flux_sums[BLOCK_VECTOR_COUNT]; // flux in xyz and solid angle in w, weighted by the lobe
    float center[3];
    float alpha; // the GGX roughness parameter
    // By depth: a cell is subdivided if the cosine of its angle to `center` exceeds this value.
    float split_cosines[MAX_CELL_DEPTH + 1];
} TexelBlock;

TINCT_INLINE void accumulate_cell(TexelBlock *block, const LightCell *cell) {
    const float alpha_squared = block->alpha * block->alpha;
    const vec3 to_light = splat3(cell->direction);
    const vec4 flux = make4(splat3(cell->flux), cell->solid_angle);
    for (int i = 0; i < BLOCK_VECTOR_COUNT; i++) {
        const vfloat cosine = dot3(block->directions[i], to_light);
        const vfloat denominator = vmad(cosine, alpha_squared - 1, alpha_squared + 1);
        // The weight has zero slope at the horizon; otherwise a sun would produce a hard, aliased terminator.
        const vfloat clamped_cosine = vmax(cosine, 0.0F);
        const vfloat weight =
            clamped_cosine * clamped_cosine / (denominator * denominator * (clamped_cosine + 0.2F));
        vec4 *flux_sum = &block->flux_sums[i];
        *flux_sum = make4(mad3(xyz(flux), weight, xyz(*flux_sum)), vmad(flux.w, weight, flux_sum->w));
    }
}

// Accumulates into `block` the `row_count` by `row_count` cells at `depth`, starting at (`left`, `top`).
static void traverse_cells(TexelBlock *block, const PrefilterContext *prefilter, int depth, int left, int top,
                           int row_count) {
    for (int y = top; y < top + row_count; y++) {
        for (int x = left; x < left + row_count; x++) {
            const LightCell *cell = &prefilter->cells[depth][(y << depth) + x];
            const float cosine = cell->direction[0] * block->center[0] +
                                 cell->direction[1] * block->center[1] +
                                 cell->direction[2] * block->center[2];
            if (cosine > block->split_cosines[depth])
                traverse_cells(block, prefilter, depth + 1, 2 * x, 2 * y, 2);
            else
                accumulate_cell(block, cell);
        }
    }
}

// A cell is treated as a directional light if it is small relative to the lobe, or to its distance from the
// block.
static void compute_split_cosines(TexelBlock *block, int max_depth) {
    float block_radius = 0;
    for (int i = 0; i < BLOCK_VECTOR_COUNT; i++) {
        const vfloat distance = distance3(block->directions[i], splat3(block->center));
        for (int lane = 0; lane < TINCT_LANES; lane++)
            block_radius = MAX(block_radius, distance[lane]);
    }
    const float lobe_width = MIN(1.5F * block->alpha, 0.5F);
    for (int depth = MIN_CELL_DEPTH; depth <= max_depth; depth++) {
        const float min_distance = 2 * SQRT_SPHERE_AREA / (float)(1 << depth);
        const float chord_length = block_radius + min_distance;
        block->split_cosines[depth] =
            depth == max_depth || min_distance < lobe_width ? 2 : 1 - chord_length * chord_length / 2;
    }
}

static void convolve_block(TexelBlock *block, const PrefilterContext *prefilter) {
    const vec3 *directions = block->directions;
    const vec3 first_direction = directions[0];
    const vec3 last_direction = directions[BLOCK_VECTOR_COUNT - 1];
    const int last_lane = TINCT_LANES - 1;
    const vec3 center = normalize3(make3(first_direction.x[0] + last_direction.x[last_lane],
                                         first_direction.y[0] + last_direction.y[last_lane],
                                         first_direction.z[0] + last_direction.z[last_lane]));
    block->center[0] = center.x[0];
    block->center[1] = center.y[0];
    block->center[2] = center.z[0];
    block->alpha = prefilter->roughness * prefilter->roughness;
    compute_split_cosines(block, prefilter->depth);
    for (int i = 0; i < BLOCK_VECTOR_COUNT; i++)
        block->flux_sums[i] = make4(grey3(0.0F), 0.0F);
    traverse_cells(block, prefilter, MIN_CELL_DEPTH, 0, 0, 1 << MIN_CELL_DEPTH);
}

TINCT_INLINE vint encode_texels(vec3 color) {
    color = clamp3(color, 0.0F, 0x1p39F);
    // `peak_channel` is slightly above the maximum, so that no mantissa rounds up to 512.
    const vfloat peak_channel = vmax(vmax(color.x, color.y), vmax(color.z, 256.0F)) * 1.002F;
    const vint exponent = ((vint)peak_channel >> 23) - (127 + 8);
    color = mad3(color, (vfloat)((127 - exponent) << 23), grey3(0.5F));
    return to_int(color.x) | to_int(color.y) << 9 | to_int(color.z) << 18 | (vint)((vuint)exponent << 27);
}

static void fill_block(const PrefilterContext *prefilter, int left, int top) {
    const int level_size = prefilter->level_size;
    const float texel_spacing = 2.0F / (float)(level_size - 1);
    TexelBlock block;
    for (int i = 0; i < BLOCK_VECTOR_COUNT; i++) {
        const vint texel_index = lane_index() + i * TINCT_LANES;
        block.directions[i] =
            normalize3(decode_octahedral(to_float(texel_index % BLOCK_SIZE + left) * texel_spacing - 1.0F,
                                         to_float(texel_index / BLOCK_SIZE + top) * texel_spacing - 1.0F));
    }
    if (prefilter->roughness > 0)
        convolve_block(&block, prefilter);
    for (int i = 0; i < BLOCK_VECTOR_COUNT; i++) {
        const vec3 radiance =
            prefilter->roughness > 0
                ? scale3(xyz(block.flux_sums[i]), 1.0F / block.flux_sums[i].w)
                : sample_environment_source(prefilter->texture, block.directions[i], level_size);
        const vint texels = encode_texels(scale3(radiance, prefilter->radiance_scale));
        for (int lane = 0; lane < TINCT_LANES; lane++) {
            const unsigned texel_index = (unsigned)(i * TINCT_LANES + lane);
            const int y = top + (int)(texel_index / BLOCK_SIZE);
            const int x = left + (int)(texel_index % BLOCK_SIZE);
            if (x == level_size || y == level_size)
                continue;
            uint32_t *texel_pair = &prefilter->texels[2 * (y * level_size + x)];
            texel_pair[0] = (uint32_t)texels[lane];
            if (y > 0)
                texel_pair[1 - 2 * level_size] = texel_pair[0];
        }
    }
}

static void fill_blocks(void *context, size_t begin, size_t end, int) {
    const PrefilterContext *prefilter = context;
    const int blocks_per_row = prefilter->level_size / BLOCK_SIZE + 1;
    for (int block_index = (int)begin; block_index < (int)end; block_index++)
        fill_block(prefilter, block_index % blocks_per_row * BLOCK_SIZE,
                   block_index / blocks_per_row * BLOCK_SIZE);
}

const EnvironmentKernels TINCT_ISA_NAME(environment_kernels) = {integrate_cells, fill_blocks};
