// Hashes and noise. The hashes produce the same bits for every instruction set.
#ifndef TINCT_LANES_NOISE_H
#define TINCT_LANES_NOISE_H

#include "maths.h"

// A 32-bit integer hash with full avalanche. The constants are those of Chris Wellons' lowbias32.
TINCT_INLINE vuint hash1(vuint x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

// Odd multipliers that combine lattice coordinates into a 32-bit key.
#define TINCT_HASH_X 0x9e3779b1U
#define TINCT_HASH_Y 0x6a09e667U
#define TINCT_HASH_Z 0x3c6ef373U
#define TINCT_HASH_SEED 0x510e527fU

TINCT_INLINE vuint hash2(vint x, vint y) {
    return hash1((vuint)x * TINCT_HASH_X + (vuint)y * TINCT_HASH_Y + TINCT_HASH_SEED);
}

TINCT_INLINE vuint hash3(vint x, vint y, vint z) {
    return hash1((vuint)x * TINCT_HASH_X + (vuint)y * TINCT_HASH_Y + (vuint)z * TINCT_HASH_Z +
                 TINCT_HASH_SEED);
}

// The top 24 bits of `hash`, as a number in [0, 1).
TINCT_INLINE vfloat hash_to_unit(vuint hash) {
    return to_float((vint)(hash >> 8)) * 0x1p-24F;
}

// A constant in 0..1 for each cell of the integer lattice.
TINCT_INLINE vfloat cell_noise2(vec2 position) {
    return hash_to_unit(hash2(to_int(vfloor(position.x)), to_int(vfloor(position.y))));
}

TINCT_INLINE vfloat cell_noise3(vec3 position) {
    return hash_to_unit(
        hash3(to_int(vfloor(position.x)), to_int(vfloor(position.y)), to_int(vfloor(position.z))));
}

// The lattice cell that contains a position.
typedef struct TinctCell {
    vuint key;    // hash key of the lowest corner
    vec3 within;  // offset from that corner
    vec3 weights; // interpolation weights of the upper corners
} TinctCell;

// Perlin's quintic interpolant, with zero first and second derivatives at 0 and 1.
TINCT_INLINE vfloat tinct_fade(vfloat t) {
    return t * t * t * vmad(t, vmad(t, 6.0F, -15.0F), 10.0F);
}

TINCT_INLINE TinctCell tinct_cell(vec3 position) {
    const vec3 corner = floor3(position);
    const vec3 offset = sub3(position, corner);
    const TinctCell cell = {(vuint)to_int(corner.x) * TINCT_HASH_X + (vuint)to_int(corner.y) * TINCT_HASH_Y +
                                (vuint)to_int(corner.z) * TINCT_HASH_Z + TINCT_HASH_SEED,
                            offset, make3(tinct_fade(offset.x), tinct_fade(offset.y), tinct_fade(offset.z))};
    return cell;
}

// The contribution of the corner (`x`, `y`, `z`) of `cell`: a random value, or if `is_gradient_noise` the
// offset's dot product with a random gradient.
TINCT_INLINE vfloat tinct_corner(const TinctCell *cell, bool is_gradient_noise, unsigned x, unsigned y,
                                 unsigned z) {
    const vuint hash = hash1(cell->key + (x * TINCT_HASH_X + y * TINCT_HASH_Y + z * TINCT_HASH_Z));
    if (!is_gradient_noise)
        return hash_to_unit(hash);
    const vec3 gradient =
        make3(to_float((vint)hash), to_float((vint)(hash << 10)), to_float((vint)(hash << 20)));
    return dot3(gradient, sub3(cell->within, make3((float)x, (float)y, (float)z))) * 0x1p-31F;
}

// Interpolates the four corners of the face of `cell` at `z`, which is 0 or 1.
TINCT_INLINE vfloat tinct_face_noise(const TinctCell *cell, bool is_gradient_noise, unsigned z) {
    const vfloat x_weight = cell->weights.x;
    return vmix(vmix(tinct_corner(cell, is_gradient_noise, 0, 0, z),
                     tinct_corner(cell, is_gradient_noise, 1, 0, z), x_weight),
                vmix(tinct_corner(cell, is_gradient_noise, 0, 1, z),
                     tinct_corner(cell, is_gradient_noise, 1, 1, z), x_weight),
                cell->weights.y);
}

// Value noise: smooth, in 0..1, and equal to cell noise at lattice points.
TINCT_INLINE vfloat value_noise2(vec2 position) {
    const TinctCell cell = tinct_cell(make3(position.x, position.y, 0.0F));
    return tinct_face_noise(&cell, false, 0);
}

TINCT_INLINE vfloat value_noise3(vec3 position) {
    const TinctCell cell = tinct_cell(position);
    return vmix(tinct_face_noise(&cell, false, 0), tinct_face_noise(&cell, false, 1), cell.weights.z);
}

// Gradient noise: smooth, in -1..1, and 0 at lattice points. It has fewer grid artifacts than value noise.
TINCT_INLINE vfloat noise2(vec2 position) {
    const TinctCell cell = tinct_cell(make3(position.x, position.y, 0.0F));
    return tinct_face_noise(&cell, true, 0);
}

TINCT_INLINE vfloat noise3(vec3 position) {
    const TinctCell cell = tinct_cell(position);
    // The value exceeds 1 only if eight large gradients all point toward the cell's center.
    return vclamp(vmix(tinct_face_noise(&cell, true, 0), tinct_face_noise(&cell, true, 1), cell.weights.z),
                  -1.0F, 1.0F);
}

// Fractional Brownian motion: `octave_count` octaves of noise3, with lacunarity 2 and gain 0.5. In -1..1.
TINCT_INLINE vfloat fractal_noise3(vec3 position, int octave_count) {
    vfloat noise_sum = vzero();
    float amplitude = 0.5F;
    for (int octave = 0; octave < octave_count; octave++) {
        noise_sum = vmad(noise3(position), amplitude, noise_sum);
        position = mad3(position, 2.0F, make3(17.3F, 5.7F, 11.1F)); // the offset decorrelates the octaves
        amplitude *= 0.5F;
    }
    return noise_sum;
}

#endif
