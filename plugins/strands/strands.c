// Fur as individual curves. groom.h shapes the hairs; this file lights the hairs, after Kajiya and Kay,
// "Rendering Fur with Three Dimensional Textures", and shades the skin.
#include "groom.h"

#include <math.h>

typedef struct Strands {
    Groom groom;
    int segments;
    float thickness, min_spacing;
    float root_darkness, variation, sheen, specular;
    float wind_speed;
    TinctMap mask;
} Strands;

#define GROOM_PARAM(member_name, parameter_type)                \
    .name = #member_name, .type = TINCT_PARAM_##parameter_type, \
    .offset = offsetof(Strands, groom.member_name), .live = true

static const TinctParam params[] = {
    {GROOM_PARAM(length, FLOAT), .initial = "0.07", .max = 2,
     .help = "Maximum hair length, as a fraction of the bounding radius"},
    {GROOM_PARAM(density, FLOAT), .initial = "150", .min = 1, .max = 5000,
     .help = "Hairs per bounding radius"},
    {TINCT_PARAM(Strands, thickness, FLOAT), .initial = "0.28", .max = 1, .live = true,
     .help = "Root diameter, as a fraction of the hair spacing"},
    {TINCT_PARAM(Strands, segments, INT), .initial = "3", .min = 1, .max = TINCT_MAX_CURVE_POINTS - 1,
     .live = true, .help = "Segments per hair; long hair and close-ups need more"},
    {TINCT_PARAM(Strands, min_spacing, FLOAT), .initial = "2", .max = 100, .live = true,
     .help = "Minimum hair spacing in pixels; denser hairs are replaced by fewer, wider hairs"},
    {GROOM_PARAM(tufts, FLOAT), .initial = "0.45", .max = 1, .help = "Strength of the clumping into tufts"},
    {GROOM_PARAM(frizz, FLOAT), .initial = "0.2", .max = 10,
     .help = "Strength of a random force on each hair"},
    {GROOM_PARAM(tousle, FLOAT), .initial = "0.5", .max = 10,
     .help = "Strength of a low-frequency random force"},
    {GROOM_PARAM(gravity, FLOAT), .initial = "0.5", .min = -10, .max = 10, .help = "Downward force"},
    {GROOM_PARAM(wind, VECTOR), .initial = "0 0 0", .min = -10, .max = 10,
     .help = "World-space wind force, modulated by gusts"},
    {TINCT_PARAM(Strands, wind_speed, FLOAT), .initial = "0.5", .max = 100, .live = true,
     .help = "Gust frequency, in Hz"},
    {TINCT_PARAM(Strands, root_darkness, FLOAT), .initial = "0.5", .max = 1, .live = true,
     .help = "Fraction of the light that is occluded at the roots"},
    {TINCT_PARAM(Strands, variation, FLOAT), .initial = "0.3", .max = 1, .live = true,
     .help = "Random variation of the brightness between hairs and between tufts"},
    {TINCT_PARAM(Strands, sheen, FLOAT), .initial = "0.5", .max = 10, .live = true,
     .help = "Brightness of the tips at grazing angles"},
    {TINCT_PARAM(Strands, specular, FLOAT), .initial = "1", .max = 10, .live = true,
     .help = "Strength of the highlights along the hairs"},
    {TINCT_PARAM(Strands, mask, DATA_MAP),
     .help = "UV-mapped length factor: black is no hair, white is full length"},
    {},
};

// The first row of each varying. A hair's point at height t is root + linear term * t + quadratic term * t^2.
enum {
    LINEAR_TERM_ROW = 0,
    QUADRATIC_TERM_ROW = 3,
    NORMAL_ROW = 6,
    ALBEDO_ROW = 9,
    RADIUS_ROW = 12,
    LENGTH_FACTOR_ROW = 13,
    HIGHLIGHT_SHIFT_ROW = 14,
    AMBIENT_FACTOR_ROW = 15,
    VARYING_COUNT = 16
};

// The 32nd power of MIN_HIGHLIGHT_BASE is negligible but not denormal; denormal arithmetic is slow.
constexpr float MIN_HIGHLIGHT_BASE = 0.6F;

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    Strands *strands = state;
    strands->groom.gust_phase = (float)(TINCT_TAU * fmod(frame->time * strands->wind_speed, 1));
    plan->fragment_inputs = TINCT_IN_COLOR | TINCT_IN_LIGHTING | map_input(&strands->mask);
    plan->vertex_inputs =
        TINCT_IN_NORMAL | TINCT_IN_SMOOTH_NORMAL | TINCT_IN_REST_POSITION | map_input(&strands->mask);
    plan->reach = strands->groom.length;
    plan->needs_whole_model = true;
    plan->curve_density = strands->groom.length > 0 ? strands->groom.density : 0;
    plan->curve_min_spacing = strands->min_spacing;
    plan->curve_point_count = strands->segments + 1;
    plan->curve_varying_count = VARYING_COUNT;
}

TINCT_INLINE vfloat sample_length_mask(const Strands *strands, TinctBatch *batch, int i) {
    return strands->mask.texture ? vsaturate(sample_map(&strands->mask, batch, i).x) : splat(1.0F);
}

// ---- Hairs ----

// Ambient occlusion is sampled once per hair, at its root.
static void write_ambient_factors(TinctBatch *batch) {
    const float (*view_from_mesh)[4] = batch->node->view_from_mesh;
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = transform_point(view_from_mesh, load3(batch->position, i));
        const vec3 normal = normalize3(transform_direction(view_from_mesh, load3(batch->normal, i)));
        store(batch->varying[AMBIENT_FACTOR_ROW], i,
              tinct_compute_ambient_factor(batch->view, position, normal));
    }
}

static void shade_roots(const void *state, TinctBatch *batch) {
    const Strands strands = *(const Strands *)state;
    const TinctMesh *mesh = batch->node->mesh;
    write_ambient_factors(batch);
    TINCT_FOR_LANES(i, batch) {
        const vec3 position =
            scale3(sub3(load3(batch->rest_position, i), splat3(mesh->center)), 1 / mesh->radius);
        // Averaging the smooth normal and the vertex normal spreads the hairs over creases.
        const vec3 normal = normalize3(mad3(load3(batch->smooth_normal, i), 2.0F, load3(batch->normal, i)));
        const Hair hair = generate_hair(&strands.groom, batch, i, position, normal);
        const vfloat length_factor = sample_length_mask(&strands, batch, i);
        const vfloat hair_length = length_factor * (strands.groom.length * mesh->radius);
        store3(batch->varying + LINEAR_TERM_ROW, i, scale3(hair.control_point, 2.0F * hair_length));
        store3(batch->varying + QUADRATIC_TERM_ROW, i,
               scale3(mad3(hair.control_point, -2.0F, hair.tip), hair_length));
        // A clump is shaded as a cone.
        const vec3 clump_normal = mad3(hair.clump_offset, 0.7F, normal);
        store3(batch->varying + NORMAL_ROW, i,
               normalize3(transform_direction(batch->node->view_from_mesh, clump_normal)));
        const vfloat brightness =
            1.0F + strands.variation * dot3(hair.random_values, make3(0.6F, 0.25F, 0.15F));
        store3(batch->varying + ALBEDO_ROW, i,
               scale3(load3(batch->color, i), vmix(1.0F, brightness, length_factor)));
        store(batch->varying[RADIUS_ROW], i,
              load(batch->root_spacing, i) * vmin(4.0F * length_factor, 1.0F) * (0.5F * strands.thickness));
        store(batch->varying[LENGTH_FACTOR_ROW], i, length_factor);
        store(batch->varying[HIGHLIGHT_SHIFT_ROW], i, 0.12F * hair.random_values.x);
    }
}

// A point of each hair of a vector, in view space. The directions have unit length.
typedef struct HairPoint {
    vec3 position, tangent, view_direction;
    vec3 side_normal;       // of the hair's side that faces away from the skin
    vec3 diffuse, specular; // sums over the lights
} HairPoint;

// Writes the points at `height`, from 0 at the root to 1 at the tip, and prepares their lighting.
TINCT_INLINE HairPoint write_hair_points(TinctBatch *batch, int i, float height) {
    const vec3 quadratic_term = load3(batch->varying + QUADRATIC_TERM_ROW, i);
    const vec3 secant_slope = mad3(quadratic_term, height, load3(batch->varying + LINEAR_TERM_ROW, i));
    const vec3 mesh_position = mad3(secant_slope, height, load3(batch->position, i));
    const float taper_factor = 1 - height * (0.35F + 0.57F * height);
    store4(batch->curve_point, i, make4(mesh_position, load(batch->varying[RADIUS_ROW], i) * taper_factor));

    const vec3 position = transform_point(batch->node->view_from_mesh, mesh_position);
    const vec3 tangent = normalize3(
        transform_direction(batch->node->view_from_mesh, mad3(quadratic_term, height, secant_slope)));
    const vec3 normal = load3(batch->varying + NORMAL_ROW, i);
    return (HairPoint){position, tangent, to_eye(batch->view, position),
                       normalize3(mad3(tangent, -0.6F * dot3(normal, tangent), normal)),
                       .diffuse =
                           scale3(splat3(batch->view->ambient), load(batch->varying[AMBIENT_FACTOR_ROW], i))};
}

// The sine of the angle between point->tangent and the half vector of `light_direction`, to the power of 64.
TINCT_INLINE vfloat compute_highlight(const HairPoint *point, vec3 light_direction, vfloat cosine_shift) {
    const vec3 half_vector = normalize3(add3(light_direction, point->view_direction));
    const vfloat cosine = dot3(point->tangent, half_vector) + cosine_shift;
    vfloat highlight = vmax(vmad(cosine, -cosine, 1.0F), MIN_HIGHLIGHT_BASE);
#pragma GCC unroll 5
    for (int k = 0; k < 5; k++)
        highlight *= highlight;
    return highlight;
}

// Wrap lighting approximates the scattering between hairs, and increases with `height`.
static void add_light(TinctLight light, TinctBatch *batch, float height, HairPoint *points) {
    const float wrap_factor = 0.2F * height;
    const bool is_ambient = light.in_environment && !light.shadow;
    TINCT_FOR_LANES(i, batch) {
        HairPoint *point = &points[i / TINCT_LANES];
        const TinctIncoming incident_light =
            incoming_light(&light, point->position, load3(batch->varying + NORMAL_ROW, i));
        const vfloat cosine = vmax(
            vmad(dot3(point->side_normal, incident_light.direction), 1 - wrap_factor, wrap_factor), 0.0F);
        const vfloat highlight =
            compute_highlight(point, incident_light.direction, load(batch->varying[HIGHLIGHT_SHIFT_ROW], i));
        const vfloat weight = is_ambient ? cosine * load(batch->varying[AMBIENT_FACTOR_ROW], i) : cosine;
        point->diffuse = mad3(incident_light.color, weight, point->diffuse);
        point->specular = mad3(incident_light.color, weight * highlight, point->specular);
    }
}

static void emit_curves(const void *state, TinctBatch *batch) {
    const Strands strands = *(const Strands *)state;
    const float height = (float)batch->layer_index / (float)strands.segments;
    const float occlusion = strands.root_darkness * (1 - height) * (1 - 0.4F * height);
    HairPoint points[TINCT_BATCH / TINCT_LANES];
    TINCT_FOR_LANES(i, batch) {
        points[i / TINCT_LANES] = write_hair_points(batch, i, height);
    }
    for (int k = 0; k < batch->view->light_count; k++)
        add_light(batch->view->lights[k], batch, height, points);
    TINCT_FOR_LANES(i, batch) {
        const HairPoint *point = &points[i / TINCT_LANES];
        const vec3 albedo = load3(batch->varying + ALBEDO_ROW, i);
        const vfloat grazing_factor =
            1.0F - vabs(dot3(load3(batch->varying + NORMAL_ROW, i), point->view_direction));
        const vfloat sheen_factor = vmad(grazing_factor * grazing_factor, strands.sheen * height, 1.0F);
        // A highlight is mainly transmitted light, which the hair's albedo tints.
        const vec3 specular_color = scale3(add3(albedo, grey3(0.12F)), strands.specular * height);
        const vec3 color =
            mad3(mul3(point->diffuse, albedo), sheen_factor, mul3(point->specular, specular_color));
        const vfloat visibility = 1.0F - occlusion * load(batch->varying[LENGTH_FACTOR_ROW], i);
        store4(batch->result, i, make4(scale3(color, visibility), load(batch->color[3], i)));
    }
}

// ---- Skin ----

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Strands *strands = state;
    const float occlusion = strands->groom.length > 0 ? strands->root_darkness : 0;
    TINCT_FOR_LANES(i, batch) {
        const vec4 color = load4(batch->color, i);
        const vec3 light =
            diffuse_light(batch->view, load3(batch->position, i), normalize3(load3(batch->normal, i)));
        const vfloat visibility = 1.0F - occlusion * sample_length_mask(strands, batch, i);
        store4(batch->result, i, make4(scale3(mul3(xyz(color), light), visibility), color.w));
    }
}

TINCT_PLUGIN(.name = "strands", .help = "Fur, rendered as individual hairs", .params = params,
             .state_size = sizeof(Strands), .plan = plan_draw, .shade_fragments = shade_fragments,
             .shade_roots = shade_roots, .emit_curves = emit_curves);
