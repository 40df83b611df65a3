// Predicates for the glTF material extensions that a material uses, and the sampling of their parameters.
#pragma once

#include "lobes.h"

static bool has_transmission(const Pbr *pbr) {
    return pbr->transmission > 0;
}

static bool has_volume(const Pbr *pbr) {
    return pbr->volume_thickness > 0 && (has_transmission(pbr) || pbr->diffuse_transmission > 0);
}

static bool has_sheen(const Pbr *pbr) {
    return pbr->sheen_color[0] + pbr->sheen_color[1] + pbr->sheen_color[2] > 0;
}

static bool has_default_fresnel(const Pbr *pbr) {
    bool is_default = pbr->ior == 1.5F && pbr->specular_weight == 1 && pbr->iridescence == 0 &&
                      !pbr->specular_map.texture && !pbr->specular_color_map.texture;
    for (int channel = 0; channel < 3; channel++)
        is_default = is_default && pbr->specular_color[channel] == 1;
    return is_default;
}

static bool has_extensions(const Pbr *pbr) {
    return !has_default_fresnel(pbr) || has_transmission(pbr) || has_sheen(pbr) || pbr->clearcoat > 0 ||
           pbr->anisotropy > 0 || pbr->diffuse_transmission > 0;
}

enum { CHANNEL_RED, CHANNEL_GREEN, CHANNEL_BLUE, CHANNEL_ALPHA };

// Writes `factor` times `channel` of `map`, which may have no texture, to `row`.
[[gnu::noinline]] static void sample_factor(TinctBatch *batch, float factor, const TinctMap *map, int channel,
                                            float *row) {
    TinctRow texels[4];
    if (map->texture)
        sample_map_rows(map, batch, texels);
    TINCT_FOR_LANES(i, batch) {
        store(row, i, map->texture ? load(texels[channel], i) * factor : splat(factor));
    }
}

// Writes `color` times `map`, which may have no texture, to the three `rows`, in linear light.
[[gnu::noinline]] static void sample_color(TinctBatch *batch, const float color[3], const TinctMap *map,
                                           TinctRow *rows) {
    const bool is_linear = batch->frame->linear;
    TinctRow texels[4];
    if (map->texture)
        sample_map_rows(map, batch, texels);
    for (int channel = 0; channel < 3; channel++) {
        const vfloat factor = is_linear ? splat(color[channel]) : vsrgb_decode(splat(color[channel]));
        TINCT_FOR_LANES(i, batch) {
            const vfloat texel = map->texture ? load(texels[channel], i) : splat(1.0F);
            store(rows[channel], i, factor * (is_linear || !map->texture ? texel : vsrgb_decode(texel)));
        }
    }
}

// Multiplies the first `row_count` of `rows` by the row `factor`.
static void scale_rows(const TinctBatch *batch, TinctRow *rows, int row_count, const float *factor) {
    for (int k = 0; k < row_count; k++) {
        TINCT_FOR_LANES(i, batch) {
            store(rows[k], i, load(rows[k], i) * load(factor, i));
        }
    }
}

// The direction and color of a punctual light at each fragment.
typedef struct IncidentLight {
    TinctRow direction[3], color[3];
} IncidentLight;

// The shadow is that of the point at `depth` behind the surface, if `depth` is not nullptr.
[[gnu::noinline]] static void sample_punctual_light(const TinctLight *light, TinctBatch *batch,
                                                    const float *depth, IncidentLight *incident_light) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 normal = scale3(normalize3(load3(batch->normal, i)), depth ? -1.0F : 1.0F);
        const vec3 position = mad3(normal, depth ? load(depth, i) : vzero(), load3(batch->position, i));
        const TinctIncoming incoming_sample = incoming_light(light, position, normal);
        store3(incident_light->direction, i, incoming_sample.direction);
        store3(incident_light->color, i, incoming_sample.color);
    }
}
