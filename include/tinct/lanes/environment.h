// Image-based lighting from an environment map or the generated studio. A plan requests the environment
// with needs_environment. Directions are in view space, and results are in linear light in either color
// space.
#ifndef TINCT_LANES_ENVIRONMENT_H
#define TINCT_LANES_ENVIRONMENT_H

#include "vectors.h"

enum { TINCT_ENVIRONMENT_LEVELS = 8 };

// Level k is an octahedral map of level_size[k] cells per side, prefiltered for a roughness of k / 7, with a
// texel at each cell corner. Texels are RGB9E5, and each is followed in memory by its lower neighbor, so
// that one load fetches all four corners of a cell.
struct TinctEnvironment {
    const uint32_t *texels;
    float level_size[TINCT_ENVIRONMENT_LEVELS];
    float level_start[TINCT_ENVIRONMENT_LEVELS]; // in pairs of texels
    float unit;                                  // half the radiance of a stored value of 1
    float map_from_view[3][3];
    float irradiance[9][3]; // spherical harmonics, as coefficients of x, y, z, xx, yy, zz, xy, yz and zx

    // The environment's weight, for a plugin that combines it with direct lights. `share` scales the studio
    // to the ambient level if the scene defines lights.
    float share[3];
    // The irradiance contributed by a light marked in_environment, to be subtracted in its shadow.
    float key_light[3];
    // NULL unless the environment is achromatic. The layout is that of `texels`, in multiples of `unit`.
    const float *gray_texels;
    // Achromatic radiance that a shader may add to a dark color before the neutral tone mapping; see
    // tinct_add_flare.
    float flare;
};

// The octahedral coordinates, in 0..1, of `direction`, which may have any length. +z maps to the center.
TINCT_INLINE vec2 tinct_octahedral(vec3 direction) {
    const vfloat scale = 0.5F / (vabs(direction.x) + vabs(direction.y) + vabs(direction.z));
    const vint fold_offset_bits = (vint)vmax(direction.z * -scale, 0.0F);
    const vfloat u =
        vmad(direction.x, scale, 0.5F) + (vfloat)(fold_offset_bits | ((vint)direction.x & INT32_MIN));
    const vfloat v =
        vmad(direction.y, scale, 0.5F) + (vfloat)(fold_offset_bits | ((vint)direction.y & INT32_MIN));
    return make2(vclamp(u, 0.0F, 0.999999F), vclamp(v, 0.0F, 0.999999F));
}

// Gathers `table[level]` for each lane.
TINCT_INLINE vfloat tinct_of_level(const float table[TINCT_ENVIRONMENT_LEVELS], vint level) {
#if TINCT_LANES == 16
    return _mm512_permutexvar_ps((__m512i)level, _mm512_broadcast_f32x8(_mm256_loadu_ps(table)));
#elif TINCT_LANES == 8
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)level);
#else
    const vfloat level_values = {table[level[0]], table[level[1]], table[level[2]], table[level[3]]};
    return level_values;
#endif
}

// Adds the RGB9E5 `texel` times `weight` to `radiance_sum`. Green and blue remain scaled by 2^9 and 2^18, and
// all three channels by 2.
TINCT_INLINE vec3 tinct_add_texel(vec3 radiance_sum, vfloat texel, vfloat weight) {
    const vint bits = (vint)texel;
    const vfloat exponent_scale = (vfloat)(((vuint)bits >> 4 & 31U << 23) | 128U << 23);
    const vec3 color = make3(to_float(bits & 511), to_float(bits & 511 << 9), to_float(bits & 511 << 18));
    return mad3(color, exponent_scale * weight, radiance_sum);
}

// A cell of one level, and the weights of its corners.
typedef struct TinctEnvironmentCell {
    TinctIndices corner;
    vfloat left, right, down; // interpolation weights of the two columns, and of the lower row
} TinctEnvironmentCell;

TINCT_INLINE void tinct_find_cell(const TinctEnvironment *environment, vec2 uv, vint level, vfloat weight,
                                  TinctEnvironmentCell *cell) {
    const vfloat level_size = tinct_of_level(environment->level_size, level);
    const vec2 position = make2(uv.x * level_size, uv.y * level_size);
    const vec2 cell_origin = make2(to_float(to_int(position.x)), to_float(to_int(position.y)));
    const vfloat level_start = tinct_of_level(environment->level_start, level);
    spill_indices(&cell->corner, to_int(vmad(cell_origin.y, level_size + 1.0F, cell_origin.x + level_start)));
    cell->right = (position.x - cell_origin.x) * weight;
    cell->left = weight - cell->right;
    cell->down = position.y - cell_origin.y;
}

// Writes to `cells` the cell of `direction` in each of the two levels that bracket `roughness`.
TINCT_INLINE void tinct_find_cells(const TinctEnvironment *environment, vec3 direction, vfloat roughness,
                                   TinctEnvironmentCell cells[2]) {
    const vec2 uv = tinct_octahedral(rotate3(environment->map_from_view, direction));
    const vfloat lod = vclamp(roughness, 0.0F, 0.99999F) * (float)(TINCT_ENVIRONMENT_LEVELS - 1);
    const vint level = to_int(lod);
    const vfloat level_fraction = lod - to_float(level);
    tinct_find_cell(environment, uv, level, 1.0F - level_fraction, &cells[0]);
    tinct_find_cell(environment, uv, level + 1, level_fraction, &cells[1]);
}

TINCT_INLINE vec3 tinct_add_cell(vec3 radiance_sum, const TinctEnvironment *environment,
                                 const TinctEnvironmentCell *cell) {
    const vec4 corners = gather4_at(environment->texels, cell->corner.lanes, 8);
    radiance_sum = tinct_add_texel(radiance_sum, corners.x, cell->left - cell->left * cell->down);
    radiance_sum = tinct_add_texel(radiance_sum, corners.y, cell->left * cell->down);
    radiance_sum = tinct_add_texel(radiance_sum, corners.z, cell->right - cell->right * cell->down);
    return tinct_add_texel(radiance_sum, corners.w, cell->right * cell->down);
}

TINCT_INLINE vfloat tinct_read_gray_cell(const float *gray_texels, const TinctEnvironmentCell *cell) {
    const vec4 corners = gather4_at(gray_texels, cell->corner.lanes, 8);
    return vmad(vmix(corners.x, corners.y, cell->down), cell->left,
                vmix(corners.z, corners.w, cell->down) * cell->right);
}

TINCT_INLINE vec3 tinct_read_cells(const TinctEnvironment *environment, const TinctEnvironmentCell cells[2]) {
    if (environment->gray_texels) {
        const vfloat radiance = (tinct_read_gray_cell(environment->gray_texels, &cells[0]) +
                                 tinct_read_gray_cell(environment->gray_texels, &cells[1])) *
                                environment->unit;
        return make3(radiance, radiance, radiance);
    }
    vec3 radiance_sum = tinct_add_cell(make3(0.0F, 0.0F, 0.0F), environment, &cells[0]);
    if (any(cells[1].left + cells[1].right > 0.0F))
        radiance_sum = tinct_add_cell(radiance_sum, environment, &cells[1]);
    const float unit = environment->unit;
    return make3(radiance_sum.x * unit, radiance_sum.y * (unit * 0x1p-9F),
                 radiance_sum.z * (unit * 0x1p-18F));
}

// The prefiltered radiance from `direction`, which need not have unit length. `roughness` is glTF's
// perceptual roughness, from 0 to 1.
TINCT_INLINE vec3 environment_reflection(const TinctEnvironment *environment, vec3 direction,
                                         vfloat roughness) {
    TinctEnvironmentCell cells[2];
    tinct_find_cells(environment, direction, roughness, cells);
    return tinct_read_cells(environment, cells);
}

// environment_reflection for a whole batch; faster, because all addresses are computed before any load. The
// result replaces the three direction rows in `rows`.
TINCT_INLINE void environment_reflection_rows(const TinctBatch *batch, TinctRow *rows,
                                              const float *roughness) {
    const TinctEnvironment *environment = batch->view->environment;
    const int fragment_count = batch->count;
    TinctEnvironmentCell cells[TINCT_BATCH / TINCT_LANES][2];
    for (int i = 0; i < fragment_count; i += TINCT_LANES)
        tinct_find_cells(environment, load3(rows, i), load(roughness, i), cells[i / TINCT_LANES]);
    for (int i = 0; i < fragment_count; i += TINCT_LANES)
        store3(rows, i, tinct_read_cells(environment, cells[i / TINCT_LANES]));
}

// The radiance of a white Lambertian surface with the unit normal `normal`.
TINCT_INLINE vec3 environment_irradiance(const TinctEnvironment *environment, vec3 normal) {
    const float (*coefficients)[3] = environment->irradiance;
    const vec3 x_terms = mad3(splat3(coefficients[6]), normal.y,
                              mad3(splat3(coefficients[3]), normal.x, splat3(coefficients[0])));
    const vec3 y_terms = mad3(splat3(coefficients[7]), normal.z,
                              mad3(splat3(coefficients[4]), normal.y, splat3(coefficients[1])));
    const vec3 z_terms = mad3(splat3(coefficients[8]), normal.x,
                              mad3(splat3(coefficients[5]), normal.z, splat3(coefficients[2])));
    const vec3 radiance_sum = mad3(x_terms, normal.x, mad3(y_terms, normal.y, scale3(z_terms, normal.z)));
    const vfloat red = vmax(radiance_sum.x, 0.0F);
    return environment->gray_texels ? make3(red, red, red)
                                    : make3(red, vmax(radiance_sum.y, 0.0F), vmax(radiance_sum.z, 0.0F));
}

#endif
