// Clumps the strands into tufts, by warping the ray segment of each slab with the gradient of a value noise.
#pragma once

#include "slab.h"

constexpr float TUFT_SIZE = 5.0F;
constexpr float TUFT_TILT = 2.5F; // tip displacement per unit of noise gradient

// Returns the noise value of the cell corner `key`, in units of HASH_SCALE.
TINCT_INLINE vfloat hash_corner(vuint key) {
    return to_float((vint)((key ^ key >> 15) * 0x846ca68bU));
}

// A cell of the value noise that defines the tufts, and a position within it.
typedef struct NoiseCell {
    vec2 local_position;
    vuint key;
    vfloat origin_value, x_delta, y_delta, xy_delta; // bilinear coefficients
} NoiseCell;

// Cells are sheared into rhombi, which have fewer grid artifacts than squares.
TINCT_INLINE void find_noise_cell(vec2 root, NoiseCell *noise_cell) {
    const vec2 position =
        make2(vmad(root.y, 0.577F / TUFT_SIZE, root.x * (1 / TUFT_SIZE)), root.y * (1.155F / TUFT_SIZE));
    const vec2 cell = floor2(position);
    noise_cell->local_position = sub2(position, cell);
    noise_cell->key = (vuint)to_int(cell.x) * TINCT_HASH_X + (vuint)to_int(cell.y) * TINCT_HASH_Y;
}

TINCT_INLINE void hash_cell_corners(NoiseCell *noise_cell) {
    const vfloat origin_corner_value = noise_cell->origin_value = hash_corner(noise_cell->key);
    const vfloat right_corner_value = hash_corner(noise_cell->key + TINCT_HASH_X);
    noise_cell->x_delta = right_corner_value - origin_corner_value;
    noise_cell->y_delta = hash_corner(noise_cell->key + TINCT_HASH_Y) - origin_corner_value;
    noise_cell->xy_delta = hash_corner(noise_cell->key + (TINCT_HASH_X + TINCT_HASH_Y)) - right_corner_value -
                           noise_cell->y_delta;
}

// Returns the gradient in x and y, and the value, from -0.5 to 0.5, in z.
TINCT_INLINE vec3 evaluate_noise(const NoiseCell *noise_cell) {
    const vec2 local_position = noise_cell->local_position;
    const vec2 squared_position =
        make2(local_position.x * local_position.x, local_position.y * local_position.y);
    const vec2 weight = make2(squared_position.x * vmad(local_position.x, -2.0F, 3.0F),
                              squared_position.y * vmad(local_position.y, -2.0F, 3.0F));
    const vfloat x_gradient = vmad(noise_cell->xy_delta, weight.y, noise_cell->x_delta);
    const vfloat y_gradient = vmad(noise_cell->xy_delta, weight.x, noise_cell->y_delta);
    const vec2 slope = make2((local_position.x - squared_position.x) * x_gradient,
                             (local_position.y - squared_position.y) * y_gradient);
    return make3(slope.x * (6 * HASH_SCALE),
                 vmad(slope.x, 6 * 0.577F * HASH_SCALE, slope.y * (6 * 1.155F * HASH_SCALE)),
                 vmad(x_gradient, weight.x, vmad(noise_cell->y_delta, weight.y, noise_cell->origin_value)) *
                     HASH_SCALE);
}

// The fraction of the ray segment at whose ends the noise is sampled. For a merged slab, the ends are near
// the Gauss points, through which a straight line best approximates the warped ray.
TINCT_INLINE vfloat compute_sampled_fraction(const Slab *slab) {
    return vmax(vmad(slab->slab_count, -0.3F, 1.3F), 0.6F);
}

// Strands are longest at a noise maximum, and tilt toward that maximum. The inverse warp is applied to both
// ends of the ray segment, so that the ray is continuous between slabs.
TINCT_INLINE void warp_ray_segment(const StrandParameters *strand_parameters, vec3 upper_noise,
                                   vec3 lower_noise, Slab *slab) {
    const vfloat tuft_strength =
        strand_parameters->tufts * vsaturate(2.0F - slab->pixel_size * (2 / TUFT_SIZE));
    const vfloat sampled_fraction = compute_sampled_fraction(slab);
    const vfloat half_slab_height = strand_parameters->half_slab_height * slab->slab_count * sampled_fraction;
    const vfloat tuft_tilt = tuft_strength * TUFT_TILT;
    const vec2 upper_shift = scale2(xy(upper_noise), tuft_tilt * (slab->height + half_slab_height));
    const vec2 lower_shift = scale2(xy(lower_noise), tuft_tilt * (slab->height - half_slab_height));
    const vfloat mean_noise = 0.5F * (upper_noise.z + lower_noise.z);
    slab->root = sub2(slab->root, scale2(add2(upper_shift, lower_shift), 0.5F));
    slab->ray_displacement =
        add2(slab->ray_displacement, scale2(sub2(lower_shift, upper_shift), 1.0F / sampled_fraction));
    slab->height *= vmad(0.25F - mean_noise, 0.6F * tuft_strength, 1.0F);
    slab->brightness = vmad(mean_noise, 0.4F * tuft_strength, 1.0F);
}

TINCT_INLINE void apply_tufts(const StrandParameters *strand_parameters, Slab *slabs, size_t vector_count) {
    NoiseCell noise_cells[2 * MAX_VECTOR_COUNT]; // at the upper and the lower end of each segment
    vec3 noise_samples[2 * MAX_VECTOR_COUNT];
    for (size_t k = 0; k < vector_count; k++) {
        const vec2 half_displacement =
            scale2(slabs[k].ray_displacement, 0.5F * compute_sampled_fraction(&slabs[k]));
        find_noise_cell(add2(slabs[k].root, half_displacement), &noise_cells[2 * k]);
        find_noise_cell(sub2(slabs[k].root, half_displacement), &noise_cells[2 * k + 1]);
    }
    for (size_t k = 0; k < 2 * vector_count; k++)
        hash_cell_corners(&noise_cells[k]);
    for (size_t k = 0; k < 2 * vector_count; k++)
        noise_samples[k] = evaluate_noise(&noise_cells[k]);
    for (size_t k = 0; k < vector_count; k++)
        warp_ray_segment(strand_parameters, noise_samples[2 * k], noise_samples[2 * k + 1], &slabs[k]);
}
