// Car paint: a reflection combined with the Gouraud-lit color by a hard-light blend, plus a specular
// highlight. By default the view direction is constant, so the normal alone indexes a sphere map.
#include "studio.h"

#include <math.h>

typedef enum Reflection { SPHERE_MAP, ENVIRONMENT } Reflection;

constexpr int HIGHLIGHT_STEP_COUNT = 128;

typedef struct Metallic {
    TinctMap map;
    int reflection;
    float reflectivity, roughness;
    float specular, shininess;

    const TinctTexture *sphere_map;
    // pow(cosine, shininess) for cosines from `cutoff_cosine` to 1. A gather reads four entries.
    float highlight_table[HIGHLIGHT_STEP_COUNT + 4];
    float cutoff_cosine;
} Metallic;

static const TinctParam params[] = {
    {TINCT_PARAM(Metallic, map, DATA_MAP), .help = "Sphere map that replaces the generated studio"},
    {TINCT_PARAM(Metallic, reflection, CHOICE), .initial = "map", .choices = "map environment",
     .help = "Reflect the sphere map, or the scene's environment map"},
    {TINCT_PARAM(Metallic, reflectivity, FLOAT), .initial = "1", .max = 1, .live = true,
     .help = "Strength of the reflection"},
    {TINCT_PARAM(Metallic, roughness, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "Blur of the reflection"},
    {TINCT_PARAM(Metallic, specular, FLOAT), .initial = "0.6", .max = 10, .live = true,
     .help = "Intensity of the specular highlight"},
    {TINCT_PARAM(Metallic, shininess, FLOAT), .initial = "200", .min = 1, .max = 1000,
     .help = "Blinn-Phong exponent; higher gives a smaller highlight"},
    {},
};

static bool create_instance(void *state, const TinctHost *host) {
    Metallic *metallic = state;
    // `highlight_table` omits values below 1e-4, and its element 0 is 0.
    metallic->cutoff_cosine = powf(1e-4F, 1 / metallic->shininess);
    for (int step = 1; step <= HIGHLIGHT_STEP_COUNT; step++) {
        const float cosine = 1 - (1 - metallic->cutoff_cosine) * (1 - (float)step / HIGHLIGHT_STEP_COUNT);
        metallic->highlight_table[step] = powf(cosine, metallic->shininess);
    }
    if (metallic->reflection == ENVIRONMENT)
        return true;
    metallic->sphere_map =
        metallic->map.texture ? metallic->map.texture : host->get_shared_data(host, build_studio_texture);
    return metallic->sphere_map != nullptr;
}

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    plan->needs_environment = ((const Metallic *)state)->reflection == ENVIRONMENT;
    plan->vertex_inputs = TINCT_IN_LIGHTING;
    plan->fragment_inputs = TINCT_IN_LIGHTING | TINCT_IN_COLOR;
    // Shadow edges fall between vertices, so with shadows, lighting is computed per fragment.
    plan->varying_count = frame->shadows ? 0 : 3;
}

static void compute_lighting(TinctBatch *batch, TinctRow *normals, TinctRow *lighting) {
    TINCT_FOR_LANES(i, batch) {
        store3(lighting, i, diffuse_light(batch->view, load3(batch->position, i), load3(normals, i)));
    }
}

static void shade_vertices(const void *, TinctBatch *batch) {
    compute_lighting(batch, batch->normal, batch->varying);
}

// Multiplies `base_value` where `map_value` is below 128/255, and applies the screen blend where `map_value`
// is above.
TINCT_INLINE vfloat apply_hard_light(vfloat base_value, vfloat map_value, float strength) {
    const vfloat multiplier = vmin(vmad(map_value, strength * (255.0F / 128), 1 - strength), 1.0F);
    const vfloat screen_weight =
        vmax(vmad(map_value, strength * (255.0F / 127), strength * (-128.0F / 127)), 0.0F);
    return vmad(screen_weight, vmax(1.0F - base_value, 0.0F), base_value * multiplier);
}

// Writes `channel` of batch->result. The blend is defined on sRGB values; in linear light, a square root
// approximates the encoding.
TINCT_INLINE void blend_reflection(TinctBatch *batch, int channel, const float *lighting,
                                   const float *map_row, float strength, bool is_linear) {
    TINCT_FOR_LANES(i, batch) {
        const vfloat diffuse_value = load(batch->color[channel], i) * load(lighting, i);
        const vfloat blended_value = apply_hard_light(
            is_linear ? vsqrt(vmax(diffuse_value, 0.0F)) : diffuse_value, load(map_row, i), strength);
        store(batch->result[channel], i, is_linear ? blended_value * blended_value : blended_value);
    }
}

// Schlick's Fresnel approximation: the reflection has the metal's color, and is white at grazing angles.
TINCT_INLINE vec3 compute_environment_reflection(const Metallic *metallic, TinctBatch *batch, vec3 color,
                                                 vec3 normal, vec3 view_direction) {
    const vec3 radiance =
        environment_reflection(batch->view->environment, reflect3(scale3(view_direction, -1.0F), normal),
                               splat(metallic->roughness));
    const vfloat grazing_factor = 1.0F - vsaturate(dot3(normal, view_direction));
    const vfloat fresnel_factor = grazing_factor * grazing_factor * grazing_factor * grazing_factor *
                                  grazing_factor * (1 - metallic->roughness);
    return mul3(batch->frame->linear ? radiance : srgb_encode3(radiance),
                mix3(color, grey3(1.0F), fresnel_factor));
}

// In the following functions, `normals` have unit length, and `lighting` is the diffuse light.

// `rows` contains the coordinates for texture_rows, and receives the texels. The base level of an 8-bit map,
// which is the default, needs neither wrapping nor a level of detail.
static void sample_sphere_map(const TinctTexture *map, float roughness, TinctBatch *batch, TinctRow *rows) {
    if (roughness == 0 && map->format == TINCT_TEXEL_U8 && map->level_start[0] >= 0 &&
        !map->sampler.nearest) {
        tinct_sample_uniform_level(map, TINCT_TEXEL_U8, 0, 1, batch->count / TINCT_LANES, rows);
        return;
    }
    TINCT_FOR_LANES(i, batch) {
        store(rows[2], i, splat(roughness * (float)(map->level_count - 3)));
    }
    texture_rows(map, batch, rows);
}

static void reflect_sphere_map(const Metallic *metallic, TinctBatch *batch, TinctRow *normals,
                               TinctRow *lighting) {
    // The clamp excludes the outer half texel, where a repeating map would blend with its opposite side.
    const float max_x = 1 - 1 / (float)metallic->sphere_map->width;
    const float max_y = 1 - 1 / (float)metallic->sphere_map->height;
    TinctRow map_rows[4];
    TINCT_FOR_LANES(i, batch) {
        store2(map_rows, i,
               make2(vmad(vclamp(load(normals[0], i), -max_x, max_x), 0.5F, 0.5F),
                     vmad(vclamp(load(normals[1], i), -max_y, max_y), -0.5F, 0.5F)));
    }
    sample_sphere_map(metallic->sphere_map, metallic->roughness, batch, map_rows);
    for (int channel = 0; channel < 3; channel++) {
        if (batch->frame->linear)
            blend_reflection(batch, channel, lighting[channel], map_rows[channel], metallic->reflectivity,
                             true);
        else
            blend_reflection(batch, channel, lighting[channel], map_rows[channel], metallic->reflectivity,
                             false);
    }
}

static void reflect_environment(const Metallic *metallic, TinctBatch *batch, TinctRow *normals,
                                TinctRow *lighting) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 reflected_color =
            compute_environment_reflection(metallic, batch, load3(batch->color, i), load3(normals, i),
                                           to_eye(batch->view, load3(batch->position, i)));
        store3(
            batch->result, i,
            mix3(mul3(load3(batch->color, i), load3(lighting, i)), reflected_color, metallic->reflectivity));
    }
}

TINCT_INLINE vfloat sample_highlight_table(const Metallic *metallic, vfloat cosine) {
    const float steps_per_cosine = HIGHLIGHT_STEP_COUNT / (1 - metallic->cutoff_cosine);
    const vfloat table_position =
        vclamp((cosine - metallic->cutoff_cosine) * steps_per_cosine, 0.0F, (float)HIGHLIGHT_STEP_COUNT);
    const vec4 table_values = gather4(metallic->highlight_table, to_int(table_position), sizeof(float));
    return vmix(table_values.x, table_values.y, vfract(table_position));
}

// Adds the highlight of `incident_light` to the fragments at `i`.
TINCT_INLINE void accumulate_highlight(const Metallic *metallic, TinctBatch *batch, int i, vec3 normal,
                                       TinctIncoming incident_light, vec3 half_vector) {
    const vfloat highlight = sample_highlight_table(metallic, dot3(normal, half_vector));
    const vfloat horizon_fade = vsaturate(8.0F * dot3(normal, incident_light.direction));
    store3(
        batch->result, i,
        mad3(incident_light.color, metallic->specular * horizon_fade * highlight, load3(batch->result, i)));
}

static void add_highlight(const Metallic *metallic, TinctBatch *batch, TinctRow *normals,
                          const TinctLight *light) {
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->position, i);
        const TinctIncoming incident_light = incoming_light(light, position, load3(normals, i));
        const vec3 view_direction =
            metallic->reflection == SPHERE_MAP ? make3(0.0F, 0.0F, 1.0F) : to_eye(batch->view, position);
        accumulate_highlight(metallic, batch, i, load3(normals, i), incident_light,
                             normalize3(add3(incident_light.direction, view_direction)));
    }
}

// A directional light with a constant view direction has one half vector, so a short loop can collect the few
// SIMD vectors that intersect the highlight.
static void add_directional_highlight(const Metallic *metallic, TinctBatch *batch, TinctRow *normals,
                                      const TinctLight *light) {
    const vec3 half_vector = normalize3(sub3(make3(0.0F, 0.0F, 1.0F), splat3(light->direction)));
    const float cutoff_cosine = metallic->cutoff_cosine;
    int lit_vector_offsets[TINCT_BATCH / TINCT_LANES];
    int lit_vector_count = 0;
    TINCT_FOR_LANES(i, batch) {
        lit_vector_offsets[lit_vector_count] = i;
        lit_vector_count += any(dot3(load3(normals, i), half_vector) > cutoff_cosine);
    }
    for (int k = 0; k < lit_vector_count; k++) {
        const int i = lit_vector_offsets[k];
        accumulate_highlight(metallic, batch, i, load3(normals, i),
                             incoming_light(light, load3(batch->position, i), load3(normals, i)),
                             half_vector);
    }
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Metallic *metallic = state;
    TinctRow normals[3];
    TINCT_FOR_LANES(i, batch) {
        store3(normals, i, normalize3(load3(batch->normal, i)));
        store(batch->result[3], i, load(batch->color[3], i));
    }
    TinctRow *lighting = batch->frame->shadows ? batch->result : batch->varying;
    if (batch->frame->shadows)
        compute_lighting(batch, normals, lighting);
    if (metallic->reflection == ENVIRONMENT)
        reflect_environment(metallic, batch, normals, lighting);
    else
        reflect_sphere_map(metallic, batch, normals, lighting);
    for (int k = 0; k < batch->view->light_count; k++) {
        const TinctLight *light = &batch->view->lights[k];
        if (metallic->reflection == SPHERE_MAP && !light->positional)
            add_directional_highlight(metallic, batch, normals, light);
        else
            add_highlight(metallic, batch, normals, light);
    }
}

TINCT_PLUGIN(.name = "metallic", .help = "Car paint: diffuse light, a reflection and a highlight",
             .params = params, .state_size = sizeof(Metallic), .create = create_instance, .plan = plan_draw,
             .shade_vertices = shade_vertices, .shade_fragments = shade_fragments);
