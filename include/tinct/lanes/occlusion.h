// Ambient occlusion, from a world-space grid of visibility probes that the host computes for the whole scene.
#ifndef TINCT_LANES_OCCLUSION_H
#define TINCT_LANES_OCCLUSION_H

#include "texture.h"

// The byte values of 1 in the channels of a probe.
#define TINCT_PROBE_MOMENT_SCALE 240.0F
#define TINCT_PROBE_MEAN_SCALE 252.0F

// A probe stores the first two spherical harmonic bands of the occlusion o(d) over all directions d, in four
// bytes: twice the mean of o(d) * d, offset by 128, and the mean of o(d).
struct TinctOcclusion {
    // x varies fastest, then y. Each probe is followed by its neighbor along +y.
    const uint32_t *probe_pairs;
    int32_t probe_counts[3];        // along each axis, at least 2
    float grid_from_view[3][4];     // the grid has the axes of world space, and probes at integer coordinates
    float view_from_channels[3][4]; // decodes the moment from the first three bytes, each times 256
    float normal_offset;            // from a surface to the point that is sampled for it, in view space
};

typedef struct TinctAmbientVisibility {
    vfloat fraction; // the unoccluded, cosine-weighted fraction of the hemisphere
    vec3 moment;     // points toward the occluders, including the surface itself
} TinctAmbientVisibility;

// A cell between eight probes.
typedef struct TinctProbeCell {
    TinctIndices corner_indices;
    vec3 t;        // the interpolation weights of the higher coordinates
    vfloat weight; // falls from 1 to 0 outside the grid
} TinctProbeCell;

TINCT_INLINE vfloat tinct_transform_row(const float row[4], vec3 point) {
    return vmad(point.x, row[0], vmad(point.y, row[1], vmad(point.z, row[2], row[3])));
}

TINCT_INLINE vec3 tinct_transform_rows(const float rows[3][4], vec3 point) {
    return make3(tinct_transform_row(rows[0], point), tinct_transform_row(rows[1], point),
                 tinct_transform_row(rows[2], point));
}

TINCT_INLINE void tinct_find_probe_cell(const TinctOcclusion *occlusion, vec3 position, vec3 normal,
                                        TinctProbeCell *cell) {
    const vec3 grid_size = make3((float)occlusion->probe_counts[0], (float)occlusion->probe_counts[1],
                                 (float)occlusion->probe_counts[2]);
    const vec3 grid_point =
        tinct_transform_rows(occlusion->grid_from_view, mad3(normal, occlusion->normal_offset, position));
    const vec3 clamped_point = min3(max3(grid_point, grey3(0.0F)), sub3(grid_size, grey3(1.001F)));
    const vec3 cell_origin = make3(to_float(to_int(clamped_point.x)), to_float(to_int(clamped_point.y)),
                                   to_float(to_int(clamped_point.z)));
    spill_indices(&cell->corner_indices,
                  to_int(vmad(vmad(cell_origin.z, grid_size.y, cell_origin.y), grid_size.x, cell_origin.x)));
    cell->t = sub3(clamped_point, cell_origin);
    const vec3 outside_offset = sub3(grid_point, clamped_point);
    cell->weight = vmax(vmad(dot3(outside_offset, outside_offset), -0.01F, 1.0F), 0.0F);
}

// Interpolates the bytes of `lower_probe` and `upper_probe` to 16 bits. Each half of `weight` is from 0 to
// 256.
TINCT_INLINE TinctPacked tinct_mix_probes(vfloat lower_probe, vfloat upper_probe, TinctHalves weight) {
    const TinctPacked mixed_probe = {
        ((TinctHalves)lower_probe << 8) +
            (((TinctHalves)upper_probe & 255) - ((TinctHalves)lower_probe & 255)) * weight,
        ((TinctHalves)lower_probe & 0xff00) +
            (((TinctHalves)upper_probe >> 8) - ((TinctHalves)lower_probe >> 8)) * weight};
    return mixed_probe;
}

TINCT_INLINE TinctPacked tinct_filter_probe_square(const uint32_t *probe_pairs, const TinctProbeCell *cell) {
    const vec4 corners = gather4_at(probe_pairs, cell->corner_indices.lanes, 8);
    const TinctHalves y_weight = tinct_repeat_low_half(to_int(vmad(cell->t.y, 256.0F, 0.5F)));
    return tinct_mix_packed(tinct_mix_probes(corners.x, corners.y, y_weight),
                            tinct_mix_probes(corners.z, corners.w, y_weight), tinct_pack_weight(cell->t.x));
}

TINCT_INLINE TinctPacked tinct_filter_probes(const TinctOcclusion *occlusion, const TinctProbeCell *cell) {
    const uint32_t *next_slice_pairs =
        occlusion->probe_pairs + 2 * occlusion->probe_counts[0] * occlusion->probe_counts[1];
    return tinct_mix_packed(tinct_filter_probe_square(occlusion->probe_pairs, cell),
                            tinct_filter_probe_square(next_slice_pairs, cell), tinct_pack_weight(cell->t.z));
}

// The clamped cosine around a normal n projects onto the two bands as 1 + 2 n.d.
TINCT_INLINE TinctAmbientVisibility tinct_decode_probe(const TinctOcclusion *occlusion, TinctPacked probe,
                                                       vfloat weight, vec3 normal) {
    const vec3 channels = make3(to_float((vint)probe.first & 65535), to_float((vint)probe.second & 65535),
                                to_float((vint)((vuint)probe.first >> 16)));
    const vec3 moment = tinct_transform_rows(occlusion->view_from_channels, channels);
    const vfloat occluded_fraction = vmad(to_float((vint)((vuint)probe.second >> 16)),
                                          1 / (256 * TINCT_PROBE_MEAN_SCALE), dot3(moment, normal));
    // The dead zone removes the error of the discrete directions from unoccluded surfaces.
    const TinctAmbientVisibility visibility = {
        vmad(vsaturate(vmad(occluded_fraction, 1.03F, -0.03F)), -weight, 1.0F), moment};
    return visibility;
}

// `view->occlusion` must not be NULL, and `normal` must have unit length.
TINCT_INLINE TinctAmbientVisibility tinct_sample_occlusion(const TinctView *view, vec3 position,
                                                           vec3 normal) {
    TinctProbeCell cell;
    tinct_find_probe_cell(view->occlusion, position, normal, &cell);
    return tinct_decode_probe(view->occlusion, tinct_filter_probes(view->occlusion, &cell), cell.weight,
                              normal);
}

// tinct_sample_occlusion for the positions of a whole batch and the three rows `normals`; faster, because its
// loads overlap. Writes the moment to the first three of `rows`, and the fraction to the fourth.
static inline void tinct_sample_occlusion_rows(TinctBatch *batch, TinctRow *normals, TinctRow *rows) {
    const TinctOcclusion occlusion = *batch->view->occlusion;
    TinctProbeCell cells[TINCT_BATCH / TINCT_LANES];
    TinctPacked probes[TINCT_BATCH / TINCT_LANES];
    TINCT_FOR_LANES(i, batch) {
        tinct_find_probe_cell(&occlusion, load3(batch->position, i), load3(normals, i),
                              &cells[i / TINCT_LANES]);
    }
    TINCT_FOR_LANES(i, batch) {
        probes[i / TINCT_LANES] = tinct_filter_probes(&occlusion, &cells[i / TINCT_LANES]);
    }
    TINCT_FOR_LANES(i, batch) {
        const TinctAmbientVisibility visibility = tinct_decode_probe(
            &occlusion, probes[i / TINCT_LANES], cells[i / TINCT_LANES].weight, load3(normals, i));
        store4(rows, i, make4(visibility.moment, visibility.fraction));
    }
}

// The fraction of the ambient light that arrives by interreflection, if the occluders have the linear color
// `albedo`: the sum of a geometric series of bounces.
TINCT_INLINE vec3 tinct_compute_interreflection(vfloat visibility, vec3 albedo) {
    // Occluders have a higher visibility than the occluded point, so a closed cavity is not black.
    const vfloat occluder_visibility = vmix(visibility, 1.0F, 0.1F);
    const vec3 reflectance = clamp3(albedo, 0.0F, 0.9F);
    return div3(scale3(reflectance, occluder_visibility * (1.0F - visibility)),
                mad3(reflectance, occluder_visibility - 1.0F, grey3(1.0F)));
}

#endif
