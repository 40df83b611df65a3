// Solid glass for any model: Fresnel reflection of the environment and the lights, over the refracted scene.
#include <tinct/lanes.h>
#include <tinct/lanes/ibl.h>
#include <tinct/lanes/refraction.h>
#include <tinct/lanes/tone_mapping.h>

typedef struct Glass {
    float ior, dispersion, relative_thickness, frosting, tint;
} Glass;

static const TinctParam params[] = {
    {TINCT_PARAM(Glass, ior, FLOAT), .initial = "1.5", .min = 1, .max = 10, .live = true,
     .help = "Index of refraction: 1.33 for water, 2.42 for diamond"},
    {TINCT_PARAM(Glass, dispersion, FLOAT), .initial = "0", .max = 100, .live = true,
     .help = "Separates the colors; 20 divided by the Abbe number"},
    {TINCT_PARAM(Glass, relative_thickness, FLOAT), .initial = "0.3", .max = 10, .live = true,
     .help = "Length of a refracted ray, in bounding radii; 0 for a thin wall"},
    {TINCT_PARAM(Glass, frosting, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "Roughness, which blurs reflection and refraction"},
    {TINCT_PARAM(Glass, tint, FLOAT), .initial = "0.6", .max = 1, .live = true,
     .help = "Strength with which the hue of the base color filters the light"},
    {},
};

static void plan_draw(void *state, const TinctFrame *, TinctPlan *plan) {
    const Glass *glass = state;
    plan->fragment_inputs = TINCT_IN_LIGHTING | TINCT_IN_COLOR | TINCT_IN_PIXEL | TINCT_IN_FACING;
    plan->face_value_count = 1;
    plan->needs_environment = plan->needs_scene_color = true;
    plan->needs_scene_blur = glass->frosting > 0;
    plan->layers[0].cull = TINCT_CULL_NONE; // back faces are visible through front faces
}

static void shade_faces(const void *state, TinctBatch *batch) {
    const float thickness = ((const Glass *)state)->relative_thickness * batch->node->mesh->radius;
    TINCT_FOR_LANES(i, batch) {
        store(batch->face_value[0], i, thickness * compute_thickness_scale(batch, i));
    }
}

// The base color at full brightness, so that a gray or black model becomes clear glass.
TINCT_INLINE vec3 compute_tint(const Glass *glass, TinctBatch *batch, int i) {
    const vec3 base_color = load3(batch->color, i);
    const vec3 color = add3(batch->frame->linear ? base_color : srgb_decode3(base_color), grey3(0.02F));
    return mix3(grey3(1.0F), scale3(color, 1.0F / get_peak_channel(color)), glass->tint);
}

TINCT_INLINE vfloat compute_f0(const Glass *glass) {
    const float reflection_coefficient = (glass->ior - 1) / (glass->ior + 1);
    return splat(reflection_coefficient * reflection_coefficient);
}

TINCT_INLINE TinctAlbedo compute_glass_albedo(const TinctRefraction *refraction, int i) {
    return compute_directional_albedo(
        vsaturate(dot3(load3(refraction->normal, i), load3(refraction->view_direction, i))),
        load(refraction->roughness, i));
}

// Writes the reflected environment and the alpha to batch->result, and the unreflected fraction to
// refraction->transmittance.
static void reflect_environment(const Glass *glass, TinctBatch *batch, TinctRefraction *refraction) {
    TINCT_FOR_LANES(i, batch) {
        store3(batch->result, i,
               compute_dominant_direction(load3(refraction->normal, i), load3(refraction->view_direction, i),
                                          load(refraction->roughness, i)));
    }
    environment_reflection_rows(batch, batch->result, refraction->roughness);
    TINCT_FOR_LANES(i, batch) {
        const vfloat reflectance =
            compute_reflectance(compute_f0(glass), compute_glass_albedo(refraction, i));
        const vec3 radiance = mul3(load3(batch->result, i), splat3(batch->view->environment->share));
        store4(batch->result, i, make4(scale3(radiance, reflectance), load(batch->color[3], i)));
        store3(refraction->transmittance, i, scale3(compute_tint(glass, batch, i), 1.0F - reflectance));
    }
}

static void add_highlight(const Glass *glass, const TinctLight *light, TinctBatch *batch,
                          const TinctRefraction *refraction) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 normal = load3(refraction->normal, i);
        const TinctIncoming incident_light = incoming_light(light, load3(batch->position, i), normal);
        const TinctAlbedo lobe =
            evaluate_specular_lobe(normal, load3(refraction->view_direction, i), incident_light.direction,
                                   load(refraction->roughness, i), vzero());
        store3(batch->result, i,
               mad3(incident_light.color, compute_reflectance(compute_f0(glass), lobe),
                    load3(batch->result, i)));
    }
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Glass *glass = state;
    TinctRow normal[3], view_direction[3], roughness;
    TinctRefraction refraction = {.normal = normal,
                                  .view_direction = view_direction,
                                  .roughness = roughness,
                                  .ior = glass->ior,
                                  .dispersion = glass->dispersion,
                                  .exposure = 1,
                                  .is_tone_mapped = true};
    TINCT_FOR_LANES(i, batch) {
        store3(normal, i, normalize3(load3(batch->normal, i)));
        store3(view_direction, i, to_eye(batch->view, load3(batch->position, i)));
        store(roughness, i, splat(glass->frosting));
        store(refraction.thickness, i, load(batch->face_value[0], i));
    }
    reflect_environment(glass, batch, &refraction);
    for (int k = 0; k < batch->view->light_count; k++)
        if (!batch->view->lights[k].in_environment)
            add_highlight(glass, &batch->view->lights[k], batch, &refraction);
    add_refracted_light(batch, &refraction);
    tone_map_result(batch);
}

static void cover_fragments(const void *state, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        const vfloat opacity =
            1.0F - TINCT_GLASS_SHADOW_TRANSMITTANCE * luminance(compute_tint(state, batch, i));
        store(batch->result[3], i, load(batch->color[3], i) * dither_coverage(batch, i, opacity));
    }
}

TINCT_PLUGIN(.name = "glass", .help = "Solid glass that refracts the scene behind it", .params = params,
             .state_size = sizeof(Glass), .plan = plan_draw, .shade_faces = shade_faces,
             .shade_fragments = shade_fragments, .cover_fragments = cover_fragments);
