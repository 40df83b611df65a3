// Intersects a view ray with the strands in one shell's slab. Each cell of a 2D grid contains one tapered
// strand, jittered by a hash, and all lengths are in cells. Traversing the whole slab joins the
// cross-sections of successive shells into continuous strands, also at the silhouette.
//
// Each step is a short loop over the batch, which has more instruction-level parallelism than one long loop.
#pragma once

#include "tufts.h"

constexpr float PATTERN_SIZE = 64.0F;        // cells per tile of the pattern texture
constexpr float LENGTH_RANGE = 0.4F;         // strand lengths range from 1 - LENGTH_RANGE to 1
constexpr float STRAND_OPTICAL_DEPTH = 1.4F; // optical depth across one strand
constexpr float BRIGHTNESS_RANGE = 0.5F;     // between the darkest strand and the brightest
// The range of pixel sizes over which strands fade to their mean.
constexpr float BLUR_START_PIXEL_SIZE = 0.5F;
constexpr float BLUR_END_PIXEL_SIZE = 7.0F / 6;

constexpr int MAX_TRAVERSAL_STEPS = 16;

// Before resolve_sample, `alpha` counts intersections, and `brightness` is weighted by `alpha`.
typedef struct HairSample {
    vfloat alpha;
    vfloat brightness; // scales the light; 1 on average
} HairSample;

// Adding ROUNDING_BIAS rounds a float to an integer, which is then in the low bits of the mantissa.
constexpr float ROUNDING_BIAS = 0x1.8p23F;
constexpr uint32_t ROUNDING_BIAS_BITS = 0x4b400000;

// Returns byte `byte_index` of `hash`, in units of HASH_SCALE.
TINCT_INLINE vfloat extract_random_byte(vuint hash, int byte_index) {
    return to_float((vint)(hash << 8 * byte_index));
}

// The 2D DDA of a ray segment, which spans -half_length..half_length around `origin`, and its running sums.
typedef struct GridTraversal {
    vec2 origin; // the slab's root, in a grid whose cell centers are at integers
    vec2 direction;
    vfloat half_length;
    vfloat segment_overlap; // with the segments of adjacent slabs, which leave gaps on curved or bent fur
    vec2 inverse_direction;
    vec2 center_t_step;    // from the center of a cell into the next column and the next row
    vfloat t, t_end;       // the current and the final ray parameter
    vfloat mean_width;     // of a strand at t = 0; negative above the mean length
    vfloat width_slope;    // per unit of t; 0 unless the slab is merged
    vfloat filter_radius;  // the pixel footprint
    vec2 light_direction;  // set only for the bump term
    HairSample sample_sum; // in units of CHORD_SCALE
} GridTraversal;

// Normalizes the parabolic profile of a strand.
constexpr float CHORD_SCALE = 0.375F;

// The cell that a traversal visits.
typedef struct GridCell {
    vuint hash;
    vec2 offset;       // from the cell's center to the traversal's origin
    vint active_lanes; // the lanes whose traversal has not ended
} GridCell;

typedef struct Strand {
    vfloat width, radius;
    vfloat parallel_distance, perpendicular_distance; // from the strand to the traversal's origin
} Strand;

// Writes the current cell to `cell`, and advances `traversal`. Returns whether any lane has another cell.
TINCT_INLINE bool advance_traversal(GridTraversal *traversal, GridCell *cell) {
    const vec2 ray_offset = scale2(traversal->direction, traversal->t);
    const vec2 position = add2(traversal->origin, ray_offset);
    const vfloat biased_row = position.y + ROUNDING_BIAS;
    const vfloat row = biased_row - ROUNDING_BIAS;
    const vfloat row_position = vmad(row, 0.382F, position.x); // staggered, to hide the columns
    const vfloat biased_column = row_position + ROUNDING_BIAS;
    const vec2 cell_offset = make2(row_position - (biased_column - ROUNDING_BIAS), position.y - row);
    cell->hash = hash1((vuint)biased_column * TINCT_HASH_X + (vuint)biased_row * TINCT_HASH_Y +
                       (TINCT_HASH_SEED - ROUNDING_BIAS_BITS * (TINCT_HASH_X + TINCT_HASH_Y)));
    cell->offset = sub2(cell_offset, ray_offset);
    cell->active_lanes = traversal->t <= traversal->t_end;
    traversal->t += vmin(traversal->center_t_step.x - cell_offset.x * traversal->inverse_direction.x,
                         traversal->center_t_step.y - cell_offset.y * traversal->inverse_direction.y);
    return any(traversal->t <= traversal->t_end);
}

// The cross-section is widened by the pixel footprint, and its integral is preserved.
TINCT_INLINE Strand generate_strand(float thickness, const GridTraversal *traversal, const GridCell *cell) {
    const vfloat mean_width =
        vmad(dot2(cell->offset, traversal->direction), traversal->width_slope, traversal->mean_width);
    const vfloat width = vmax(
        vmad(extract_random_byte(cell->hash, 0), HASH_SCALE * LENGTH_RANGE * thickness, mean_width), 0.0F);
    const vfloat radius = vmad(width, 0.5F, traversal->filter_radius);
    // The jitter grows as the strand tapers, so that the strand remains inside its cell.
    const vfloat jitter_range = vmax(vmad(radius, -1.6F * HASH_SCALE, 0.9F * HASH_SCALE), 0.0F);
    const vec2 offset = make2(vmad(extract_random_byte(cell->hash, 1), jitter_range, cell->offset.x),
                              vmad(extract_random_byte(cell->hash, 2), jitter_range, cell->offset.y));
    return (Strand){width, radius, dot2(offset, traversal->direction),
                    compute_cross_product(offset, traversal->direction)};
}

// Returns the brightness factor at the point of the ray segment that is nearest to the strand.
TINCT_INLINE vfloat compute_bump_factor(float bump, const GridTraversal *traversal, const Strand *strand) {
    const vec2 direction = traversal->direction;
    const vfloat distance_past_segment =
        strand->parallel_distance -
        vclamp(strand->parallel_distance, -traversal->half_length, traversal->half_length);
    const vec2 nearest_offset =
        add2(scale2(direction, distance_past_segment),
             scale2(make2(direction.y, -direction.x), strand->perpendicular_distance));
    return vmax(1.0F + 2 * bump * dot2(nearest_offset, traversal->light_direction) / strand->radius, 0.0F);
}

TINCT_INLINE void intersect_strand(float bump, GridTraversal *traversal, const GridCell *cell,
                                   const Strand *strand) {
    const vfloat extended_radius = strand->radius + traversal->segment_overlap;
    const vfloat inverse_radius_product = 1.0F / (strand->radius * extended_radius);
    const vfloat scaled_distance = strand->perpendicular_distance * extended_radius * inverse_radius_product;
    const vfloat half_chord = extended_radius - extended_radius * scaled_distance * scaled_distance;
    const vfloat overlap_length = vmin(half_chord - strand->parallel_distance, traversal->half_length) +
                                  vmin(half_chord + strand->parallel_distance, traversal->half_length);
    const vfloat alpha = vselect(cell->active_lanes,
                                 vmax(overlap_length, 0.0F) * (strand->width * inverse_radius_product), 0.0F);
    vfloat brightness = vmad(extract_random_byte(cell->hash, 3), HASH_SCALE * BRIGHTNESS_RANGE, 1.0F);
    if (bump > 0)
        brightness *= compute_bump_factor(bump, traversal, strand);
    traversal->sample_sum = (HairSample){traversal->sample_sum.alpha + alpha,
                                         vmad(alpha, brightness, traversal->sample_sum.brightness)};
}

// Advances `traversals` in lockstep, so that no branch depends on a traversal's length.
TINCT_INLINE void traverse_cells(float thickness, float bump, GridTraversal **traversals,
                                 size_t traversal_count) {
    for (int step = 0; step < MAX_TRAVERSAL_STEPS && traversal_count > 0; step++) {
        GridCell cells[MAX_VECTOR_COUNT];
        Strand cell_strands[MAX_VECTOR_COUNT];
        bool has_next_cell[MAX_VECTOR_COUNT];
        for (size_t k = 0; k < traversal_count; k++)
            has_next_cell[k] = advance_traversal(traversals[k], &cells[k]);
        for (size_t k = 0; k < traversal_count; k++)
            cell_strands[k] = generate_strand(thickness, traversals[k], &cells[k]);
        size_t active_traversal_count = 0;
        for (size_t k = 0; k < traversal_count; k++) {
            intersect_strand(bump, traversals[k], &cells[k], &cell_strands[k]);
            traversals[active_traversal_count] = traversals[k];
            active_traversal_count += has_next_cell[k];
        }
        traversal_count = active_traversal_count;
    }
}

// The pattern texture is a height field of strand lengths; its gradient toward the light gives the bump term.
TINCT_INLINE HairSample march_pattern_ray(const StrandParameters *strand_parameters, const Slab *slab,
                                          const GridTraversal *traversal) {
    const TinctTexture *pattern = strand_parameters->pattern.texture;
    const vfloat lod = vlog2(slab->pixel_size * ((float)pattern->width / PATTERN_SIZE));
    const vfloat step_count = vclamp(vceil(6.0F * traversal->half_length), 1.0F, (float)MAX_TRAVERSAL_STEPS);
    const vfloat step_length = 2.0F * traversal->half_length / step_count;
    HairSample sample_sum = {vzero(), vzero()};
    for (int step = 0; any((float)step < step_count); step++) {
        const vfloat t = vmad(step_length, (float)step + 0.5F, -traversal->half_length);
        const vec2 uv = scale2(add2(slab->root, scale2(traversal->direction, t)), 1 / PATTERN_SIZE);
        const vfloat strand_length = texture_lod(pattern, uv, lod).x;
        const vfloat alpha =
            vselect((float)step < step_count,
                    2.0F * step_length * vsaturate(8.0F * (strand_length - slab->height)), 0.0F);
        vfloat brightness = splat(1.0F);
        if (strand_parameters->bump > 0) {
            const vec2 offset_uv = add2(uv, scale2(slab->light_direction, 0.25F / PATTERN_SIZE));
            brightness = vmax(1.0F + 2 * strand_parameters->bump *
                                         (strand_length - texture_lod(pattern, offset_uv, lod).x),
                              0.0F);
        }
        sample_sum = (HairSample){sample_sum.alpha + alpha, vmad(alpha, brightness, sample_sum.brightness)};
    }
    return sample_sum;
}

// The mean of generate_strand's width over all cells.
TINCT_INLINE vfloat compute_mean_width(const StrandParameters *strand_parameters, vfloat height) {
    const vfloat distance_to_max_length = vmax(1.0F - height, 0.0F);
    const vfloat distance_in_length_range = vmin(distance_to_max_length, LENGTH_RANGE);
    return strand_parameters->thickness * vmad(distance_in_length_range * distance_in_length_range,
                                               0.5F / LENGTH_RANGE,
                                               distance_to_max_length - distance_in_length_range);
}

// Strands fade to their mean as their spacing approaches one pixel, which prevents aliasing.
TINCT_INLINE void intersect_procedural_strands(const StrandParameters *strand_parameters, const Slab *slabs,
                                               GridTraversal *traversals, size_t vector_count,
                                               HairSample *samples) {
    GridTraversal *resolved_traversals[MAX_VECTOR_COUNT];
    size_t resolved_traversal_count = 0;
    vint blurred_lanes = splat_int(0);
    for (size_t k = 0; k < vector_count; k++) {
        resolved_traversals[resolved_traversal_count] = &traversals[k];
        resolved_traversal_count +=
            any((slabs[k].pixel_size < BLUR_END_PIXEL_SIZE) & (slabs[k].height < 1.0F));
        blurred_lanes |= slabs[k].pixel_size > BLUR_START_PIXEL_SIZE;
    }
    if (strand_parameters->bump > 0)
        traverse_cells(strand_parameters->thickness, strand_parameters->bump, resolved_traversals,
                       resolved_traversal_count);
    else
        traverse_cells(strand_parameters->thickness, 0, resolved_traversals, resolved_traversal_count);
    for (size_t k = 0; k < vector_count; k++)
        samples[k] = (HairSample){traversals[k].sample_sum.alpha * CHORD_SCALE,
                                  traversals[k].sample_sum.brightness * CHORD_SCALE};
    for (size_t k = 0; any(blurred_lanes) && k < vector_count; k++) {
        const vfloat blur_weight = vsaturate((slabs[k].pixel_size - BLUR_START_PIXEL_SIZE) *
                                             (1 / (BLUR_END_PIXEL_SIZE - BLUR_START_PIXEL_SIZE)));
        const vfloat mean_alpha =
            2.0F * traversals[k].half_length * compute_mean_width(strand_parameters, slabs[k].height);
        samples[k] = (HairSample){vmix(samples[k].alpha, mean_alpha, blur_weight),
                                  vmix(samples[k].brightness, mean_alpha, blur_weight)};
    }
}

// Sets the extent of the ray segment from its `segment_length`. A merged slab has the optical depth of its
// `slab_count` single slabs, so its opacity is rescaled.
TINCT_INLINE void set_segment_extent(const StrandParameters *strand_parameters, Slab *slab,
                                     vfloat segment_length, GridTraversal *traversal) {
    const vfloat length_per_slab = segment_length / slab->slab_count;
    // A minimum length models the curvature of strands for rays parallel to them.
    const vfloat single_slab_half_length =
        0.5F * vmax(length_per_slab, MIN_RAY_DISPLACEMENT * strand_parameters->slab_thickness);
    const vfloat slab_overlap = vmax(single_slab_half_length - 0.2F, 0.0F);
    // In a merged slab, `center_offset` is the distance from the root to the first and the last slab center.
    const vfloat center_offset = 0.5F * (segment_length - length_per_slab);
    traversal->half_length = single_slab_half_length + center_offset;
    traversal->segment_overlap = vmad(center_offset, 0.5F, slab_overlap);
    traversal->t_end = vmad(slab_overlap, 2.0F, center_offset * 1.3F);
    traversal->t = -traversal->t_end;
    const vfloat inverse_half_length = 1.0F / traversal->half_length;
    slab->opacity *= slab->slab_count * single_slab_half_length * inverse_half_length;
    traversal->width_slope = strand_parameters->thickness * strand_parameters->half_slab_height *
                             (slab->slab_count - 1.0F) * vmin(inverse_half_length, 2.0F);
}

TINCT_INLINE void begin_traversal(const StrandParameters *strand_parameters, Slab *slab,
                                  GridTraversal *traversal) {
    // The offsets avoid zero components.
    const vec2 ray_displacement =
        make2(slab->ray_displacement.x + tinct_flip_sign(splat(1e-6F), (vuint)slab->ray_displacement.x),
              slab->ray_displacement.y + tinct_flip_sign(splat(1e-9F), (vuint)slab->ray_displacement.y));
    const vfloat squared_length = dot2(ray_displacement, ray_displacement);
    const vfloat inverse_length = vinversesqrt(squared_length);
    const vfloat segment_length = squared_length * inverse_length;
    const vec2 inverse_direction = scale2(make2(ray_displacement.y, ray_displacement.x),
                                          segment_length / (ray_displacement.x * ray_displacement.y));
    traversal->origin = sub2(slab->root, make2(0.5F, 0.5F));
    traversal->direction = scale2(ray_displacement, inverse_length);
    traversal->inverse_direction = inverse_direction;
    // The additional step skips cells that the ray barely enters.
    traversal->center_t_step =
        make2(vmad(vabs(inverse_direction.x), 0.5F, 0.1F), vmad(vabs(inverse_direction.y), 0.5F, 0.1F));
    traversal->mean_width = strand_parameters->thickness * (1 - LENGTH_RANGE / 2 - slab->height);
    traversal->filter_radius = 0.6F * slab->pixel_size;
    if (strand_parameters->bump > 0)
        traversal->light_direction = slab->light_direction;
    traversal->sample_sum = (HairSample){};
    set_segment_extent(strand_parameters, slab, segment_length, traversal);
}

// A grazing ray may miss the next shell, which would show strands as dotted lines. The returned opacity
// factor fades those strands.
TINCT_INLINE vfloat compute_grazing_fade(const StrandParameters *strand_parameters, vec2 ray_displacement) {
    return vmin(7 * strand_parameters->slab_thickness * strand_parameters->slab_thickness /
                    dot2(ray_displacement, ray_displacement),
                1.0F);
}

TINCT_INLINE HairSample resolve_sample(const Slab *slab, HairSample sample) {
    const vfloat optical_depth = STRAND_OPTICAL_DEPTH * sample.alpha * slab->opacity;
    // optical_depth / alpha_denominator approximates 1 - exp(-optical_depth).
    const vfloat alpha_denominator = vmad(optical_depth, 0.5F, 1.0F);
    const vfloat sample_weight = sample.alpha + 1e-4F;
    const vfloat inverse_denominator = 1.0F / (alpha_denominator * sample_weight);
    return (HairSample){vmin(optical_depth * sample_weight * inverse_denominator, 1.0F),
                        slab->brightness * (sample.brightness + 1e-4F) * alpha_denominator *
                            inverse_denominator};
}

// Writes one element of `samples` for each of `slabs`. The caller passes each sample to resolve_sample.
TINCT_INLINE void intersect_slabs(const StrandParameters *strand_parameters, Slab *slabs, size_t vector_count,
                                  HairSample *samples) {
    GridTraversal traversals[MAX_VECTOR_COUNT];
    apply_tufts(strand_parameters, slabs, vector_count);
    for (size_t k = 0; k < vector_count; k++)
        begin_traversal(strand_parameters, &slabs[k], &traversals[k]);
    if (!strand_parameters->pattern.texture)
        intersect_procedural_strands(strand_parameters, slabs, traversals, vector_count, samples);
    else
        for (size_t k = 0; k < vector_count; k++)
            samples[k] = march_pattern_ray(strand_parameters, &slabs[k], &traversals[k]);
}
