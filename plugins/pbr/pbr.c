// glTF's metallic-roughness material, with image-based lighting and punctual lights.
//
// Each step is a separate loop over the batch: a single loop would spill registers, and a separate step that
// the material does not use is skipped.
#include "layers.h"

#include <string.h>
#include <tinct/lanes/tone_mapping.h>

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    Pbr *pbr = state;
    plan->fragment_inputs = TINCT_IN_COLOR;
    if (pbr->unlit)
        return;
    plan->needs_environment = true;
    plan->merges_textured_samples = true;
    pbr->filters_roughness = frame->uses_specular_antialiasing &&
                             (pbr->roughness < MAX_FILTERED_ROUGHNESS || pbr->metallic_roughness_map.texture);
    if (pbr->filters_roughness)
        plan->fragment_inputs |= TINCT_IN_NORMAL_GRADIENT;
    plan->fragment_inputs |= TINCT_IN_LIGHTING | TINCT_IN_MATERIAL | map_input(&pbr->metallic_roughness_map) |
                             map_input(&pbr->occlusion_map) | map_input(&pbr->emissive_map);
    if (pbr->normal_map.texture)
        plan->fragment_inputs |= map_input(&pbr->normal_map) | TINCT_IN_TANGENT;
    pbr->has_extensions = has_extensions(pbr);
    if (pbr->has_extensions)
        plan_extensions(pbr, plan);
}

// Converts the radiance in batch->result to a display color in the frame's color space.
static void write_display_color(const Pbr *pbr, TinctBatch *batch) {
    if (pbr->tone_mapping == TONE_MAPPING_NEUTRAL) {
        tone_map_result(batch);
        return;
    }
    TINCT_FOR_LANES(i, batch) {
        const vec3 clamped_radiance = clamp3(load3(batch->result, i), 0.0F, 1e20F);
        store3(batch->result, i, batch->frame->linear ? clamped_radiance : srgb_encode3(clamped_radiance));
    }
}

static void shade_faces(const void *, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        store(batch->face_value[THICKNESS_SCALE_ROW], i, compute_thickness_scale(batch, i));
    }
}

static void shade_core_material(const Pbr *pbr, TinctBatch *batch, MaterialInputs *material) {
    LightSums light_sums;
    gather_lights(batch, material, &light_sums);
    add_emission(pbr, batch, material, &light_sums);
    combine_lobes(pbr, batch, material, &light_sums, get_flare(pbr, batch));
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Pbr *pbr = state;
    if (pbr->unlit) {
        for (int channel = 0; channel < 4; channel++)
            memcpy(batch->result[channel], batch->color[channel], (size_t)batch->count * sizeof(float));
        return;
    }
    MaterialInputs material;
    compute_material_inputs(pbr, batch, &material);
    if (pbr->has_extensions)
        shade_layers(pbr, batch, &material);
    else
        shade_core_material(pbr, batch, &material);
    write_display_color(pbr, batch);
}

static void cover_fragments(const void *state, TinctBatch *batch) {
    const Pbr *pbr = state;
    if (has_transmission(pbr) && !pbr->unlit)
        cover_transmissive_fragments(pbr, batch);
    else
        memcpy(batch->result[3], batch->color[3], (size_t)batch->count * sizeof(float));
}

TINCT_PLUGIN(.name = "pbr", .help = "glTF's physically based material, with image-based lighting",
             .params = params, .state_size = sizeof(Pbr), .plan = plan_draw, .shade_faces = shade_faces,
             .shade_fragments = shade_fragments, .cover_fragments = cover_fragments,
             .supports_virtual_textures = true);
