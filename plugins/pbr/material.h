// The material inputs of a batch: the parameters times their maps, unless a pattern has computed them.
#pragma once

#include "parameters.h"
#include "specular_antialiasing.h"

#include <tinct/lanes.h>
#include <tinct/lanes/brdf.h>

typedef struct MaterialInputs {
    TinctRow *color; // linear
    TinctRow linear_color[3];
    TinctRow texels[4]; // of the most recently sampled map
    TinctRow *normal;   // `vertex_normal` or `mapped_normal`
    TinctRow vertex_normal[3], mapped_normal[3], view_direction[3];
    TinctRow metallic, roughness, occlusion;
    bool has_occlusion_map; // if false, `occlusion` is 1
} MaterialInputs;

TINCT_INLINE TinctSurfacePoint load_surface_point(MaterialInputs *material, int i) {
    return (TinctSurfacePoint){load3(material->color, i), load(material->metallic, i),
                               load(material->roughness, i), load3(material->normal, i),
                               load3(material->view_direction, i)};
}

static bool is_same_map(const TinctMap *first_map, const TinctMap *second_map) {
    bool is_equal = first_map->texture == second_map->texture && first_map->uv_set == second_map->uv_set;
    for (int k = 0; k < 6; k++)
        is_equal = is_equal && first_map->transform[k / 3][k % 3] == second_map->transform[k / 3][k % 3];
    return is_equal;
}

static void sample_metallic_roughness(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material) {
    const bool has_map = pbr->metallic_roughness_map.texture;
    if (has_map)
        sample_map_rows(&pbr->metallic_roughness_map, batch, material->texels);
    TINCT_FOR_LANES(i, batch) {
        const vec3 texel = has_map ? load3(material->texels, i) : grey3(1.0F);
        store(material->roughness, i, vsaturate(texel.y * pbr->roughness));
        store(material->metallic, i, vsaturate(texel.z * pbr->metallic));
    }
}

// Runs after sample_metallic_roughness, because most models pack all three values into one texture.
static void sample_occlusion(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material) {
    const bool has_map = material->has_occlusion_map = pbr->occlusion_map.texture;
    if (has_map && !is_same_map(&pbr->occlusion_map, &pbr->metallic_roughness_map))
        sample_map_rows(&pbr->occlusion_map, batch, material->texels);
    TINCT_FOR_LANES(i, batch) {
        store(material->occlusion, i,
              has_map ? vmix(1.0F, load(material->texels[0], i), pbr->occlusion_strength) : splat(1.0F));
    }
}

static void copy_saturated_row(const TinctBatch *batch, const float *source, float *destination) {
    TINCT_FOR_LANES(i, batch) {
        store(destination, i, vsaturate(load(source, i)));
    }
}

static void decode_base_color(TinctBatch *batch, MaterialInputs *material) {
    material->color = batch->frame->linear ? batch->color : material->linear_color;
    if (batch->frame->linear)
        return;
    TINCT_FOR_LANES(i, batch) {
        store3(material->color, i, srgb_decode3(load3(batch->color, i)));
    }
}

static void compute_normals_and_view_directions(TinctBatch *batch, MaterialInputs *material) {
    TINCT_FOR_LANES(i, batch) {
        store3(material->view_direction, i, to_eye(batch->view, load3(batch->position, i)));
        store3(material->vertex_normal, i, normalize3(load3(batch->normal, i)));
    }
    material->normal = material->vertex_normal;
}

// Returns the tangent-space `direction` as a unit vector in view space.
TINCT_INLINE vec3 transform_from_tangent_space(vec3 normal, vec4 vertex_tangent, vec3 direction) {
    const vec3 tangent = normalize3(mad3(normal, -dot3(normal, xyz(vertex_tangent)), xyz(vertex_tangent)));
    const vfloat bitangent_weight = tinct_flip_sign(direction.y, (vuint)vertex_tangent.w);
    return normalize3(mad3(tangent, direction.x,
                           mad3(cross3(normal, tangent), bitangent_weight, scale3(normal, direction.z))));
}

static void apply_normal_map(const TinctMap *map, float scale, TinctBatch *batch, MaterialInputs *material) {
    sample_map_rows(map, batch, material->texels);
    TINCT_FOR_LANES(i, batch) {
        const vec3 texel = mad3(load3(material->texels, i), 2.0F, grey3(-1.0F));
        store3(material->mapped_normal, i,
               transform_from_tangent_space(load3(material->vertex_normal, i), load4(batch->tangent, i),
                                            make3(texel.x * scale, texel.y * scale, texel.z)));
    }
    material->normal = material->mapped_normal;
}

static void compute_material_inputs(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material) {
    sample_metallic_roughness(pbr, batch, material);
    sample_occlusion(pbr, batch, material);
    if (batch->pattern_outputs & TINCT_OUT_METALLIC)
        copy_saturated_row(batch, batch->metallic, material->metallic);
    if (batch->pattern_outputs & TINCT_OUT_ROUGHNESS)
        copy_saturated_row(batch, batch->roughness, material->roughness);
    decode_base_color(batch, material);
    compute_normals_and_view_directions(batch, material);
    if (pbr->normal_map.texture)
        apply_normal_map(&pbr->normal_map, pbr->normal_scale, batch, material);
    if (pbr->filters_roughness)
        filter_roughness(batch, pbr->normal_map.texture ? material->texels : nullptr, pbr->normal_scale,
                         material->roughness);
}
