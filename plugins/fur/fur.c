// Shell fur: concentric copies of the mesh, each of which renders one slab of the strands. After Lengyel,
// Praun, Finkelstein and Hoppe, "Real-Time Fur over Arbitrary Surfaces". strands.h intersects the strands,
// merging.h selects the level of detail, and this file displaces and lights the shells.
#include "merging.h"

#define STRAND_PARAM(member_name, parameter_type)               \
    .name = #member_name, .type = TINCT_PARAM_##parameter_type, \
    .offset = offsetof(Fur, strand_parameters.member_name)

static const TinctParam params[] = {
    {TINCT_PARAM(Fur, shells, INT), .initial = "32", .min = 1, .max = TINCT_MAX_LAYERS - 1, .live = true,
     .help = "Number of shells; long or bent fur needs more"},
    {TINCT_PARAM(Fur, merge_shells, BOOL), .initial = "true", .live = true,
     .help = "Merge up to four shells into one, except at silhouettes and creases"},
    {TINCT_PARAM(Fur, length, FLOAT), .initial = "0.07", .max = 2, .live = true,
     .help = "Maximum hair length, as a fraction of the bounding radius"},
    {TINCT_PARAM(Fur, density, FLOAT), .initial = "150", .min = 1, .max = 5000, .live = true,
     .help = "Hairs per bounding radius"},
    {STRAND_PARAM(thickness, FLOAT), .initial = "0.8", .max = 1, .live = true,
     .help = "Root diameter, as a fraction of the hair spacing"},
    {STRAND_PARAM(tufts, FLOAT), .initial = "0.6", .max = 1, .live = true,
     .help = "Strength of the clumping into tufts"},
    {STRAND_PARAM(bump, FLOAT), .initial = "0", .max = 2, .live = true,
     .help = "Strength of the bump shading of each hair"},
    {TINCT_PARAM(Fur, root_darkness, FLOAT), .initial = "0.6", .max = 1, .live = true,
     .help = "Fraction of the light that is occluded at the roots"},
    {TINCT_PARAM(Fur, sheen, FLOAT), .initial = "0.5", .max = 10, .live = true,
     .help = "Brightness of the tips at grazing angles"},
    {TINCT_PARAM(Fur, gravity, FLOAT), .initial = "0.5", .min = -10, .max = 10, .live = true,
     .help = "Downward force; 1 bends the tip of a horizontal hair by 45 degrees"},
    {TINCT_PARAM(Fur, tousle, FLOAT), .initial = "0.5", .max = 10, .live = true,
     .help = "Strength of a low-frequency random force"},
    {TINCT_PARAM(Fur, wind, VECTOR), .initial = "0 0 0", .min = -10, .max = 10, .live = true,
     .help = "World-space wind force, modulated by gusts"},
    {TINCT_PARAM(Fur, wind_speed, FLOAT), .initial = "0.5", .max = 100, .live = true,
     .help = "Gust frequency, in Hz"},
    {TINCT_PARAM(Fur, mask, DATA_MAP),
     .help = "UV-mapped length factor: black is no hair, white is full length"},
    {STRAND_PARAM(pattern, DATA_MAP), .help = "Tiling height field that replaces the generated hairs"},
    {},
};

TINCT_INLINE vec3 gather_vertex_vectors(const float *vectors, const TinctMesh *mesh, uint32_t first_vertex) {
    vec3 vertex_vectors = grey3(0.0F);
    for (uint32_t lane = 0; lane < TINCT_LANES && first_vertex + lane < mesh->vertex_count; lane++) {
        const float *components = vectors + 3 * ((size_t)first_vertex + lane);
        vertex_vectors.x[lane] = components[0];
        vertex_vectors.y[lane] = components[1];
        vertex_vectors.z[lane] = components[2];
    }
    return vertex_vectors;
}

// The tousle force depends only on position, so that shells do not crack at split vertices.
static bool prepare_attributes(const void *, const TinctMesh *mesh, float *attributes, const TinctHost *) {
    for (uint32_t first_vertex = 0; first_vertex < mesh->vertex_count; first_vertex += TINCT_LANES) {
        const vec3 noise_position = scale3(
            normalize_position(mesh, gather_vertex_vectors(mesh->positions, mesh, first_vertex)), 5.0F);
        const vec2 axis_dominance =
            compute_axis_dominance(gather_vertex_vectors(mesh->normals, mesh, first_vertex));
        vfloat attribute_values[ATTRIBUTE_COUNT] = {[REST_DOMINANCE_ROW] = axis_dominance.x,
                                                    axis_dominance.y};
        for (int axis = 0; axis < 3; axis++)
            attribute_values[TOUSLE_ROW + axis] =
                2.0F * noise3(add3(noise_position, grey3(7.37F * (float)(axis + 1))));
        for (uint32_t lane = 0; lane < TINCT_LANES && first_vertex + lane < mesh->vertex_count; lane++)
            for (size_t k = 0; k < ATTRIBUTE_COUNT; k++)
                attributes[((size_t)first_vertex + lane) * ATTRIBUTE_COUNT + k] = attribute_values[k][lane];
    }
    compute_edge_attributes(mesh, attributes);
    return true;
}

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    Fur *fur = state;
    fur->gust_phase = (float)(TINCT_TAU * fmod(frame->time * fur->wind_speed, 1));
    fur->strand_parameters.slab_thickness = fur->length * fur->density / (float)fur->shells;
    fur->strand_parameters.half_slab_height = 0.5F / (float)fur->shells;
    fur->max_slab_count = compute_max_slab_count(fur);
    plan->vertex_inputs = TINCT_IN_NORMAL | TINCT_IN_SMOOTH_NORMAL | TINCT_IN_REST_POSITION;
    plan->fragment_inputs = TINCT_IN_COLOR | map_input(&fur->mask);
    plan->varying_count = VARYING_COUNT;
    plan->face_value_count = fur->strand_parameters.bump > 0 ? FACE_VALUE_COUNT : LIGHT_DIRECTION_ROW;
    plan->has_cull_distances = has_merged_slabs(fur);
    plan->corner_value_count = has_merged_slabs(fur) ? CORNER_VALUE_COUNT : 0;
    plan->needs_whole_model = true;
    plan->reach = fur->length;
    plan->layer_count = fur->length > 0 ? 1 + fur->shells : 1;
    // A shadow map cannot resolve hairs, so only the median shell casts a shadow.
    for (int shell_index = 1; shell_index < plan->layer_count; shell_index++)
        plan->layers[shell_index] = (TinctLayer){.cull = TINCT_CULL_BACK,
                                                 .blend = TINCT_BLEND_SOFT,
                                                 .displaced = true,
                                                 .no_shadow = shell_index != (fur->shells + 1) / 2};
}

// ---- Vertices ----

static void displace_vertices(const void *state, TinctBatch *batch) {
    const Fur fur = *(const Fur *)state;
    if (has_merged_slabs(&fur))
        write_slab_counts(&fur, batch);
    const float height = get_shell_height(&fur, batch);
    const float fur_length = fur.length * batch->node->mesh->radius;
    const Forces forces = compute_forces(&fur, batch->node);
    TINCT_FOR_LANES(i, batch) {
        const vec3 offset = compute_hair_offset(load3(batch->smooth_normal, i),
                                                compute_vertex_force(&fur, &forces, batch, i), height);
        store3(batch->position, i, mad3(offset, fur_length, load3(batch->position, i)));
    }
}

// Wrap lighting approximates scattering in the fur, and increases with `height`.
TINCT_INLINE vec3 compute_wrap_lighting(const TinctView *view, vec3 position, vec3 normal, float height,
                                        vfloat ambient_factor) {
    const float wrap_factor = 0.3F * height;
    vec3 light_sum = scale3(splat3(view->ambient), ambient_factor);
    for (int k = 0; k < view->light_count; k++) {
        const TinctIncoming light = incoming_light(&view->lights[k], position, normal);
        const vfloat cosine = vmax(vmad(dot3(normal, light.direction), 1 - wrap_factor, wrap_factor), 0.0F);
        const bool is_ambient = view->lights[k].in_environment && !view->lights[k].shadow;
        light_sum = mad3(light.color, is_ambient ? cosine * ambient_factor : cosine, light_sum);
    }
    return light_sum;
}

static void light_vertices(const Fur *fur, TinctBatch *batch) {
    const float height = get_shell_height(fur, batch);
    const float fur_length = fur->length * compute_view_space_radius(batch->node);
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->position, i);
        // Averaging the smooth normal and the vertex normal softens creases.
        const vec3 normal =
            normalize3(mad3(load3(batch->smooth_normal, i), load(batch->facing, i), load3(batch->normal, i)));
        const vfloat grazing_factor = 1.0F - vabs(dot3(normal, to_eye(batch->view, position)));
        const vfloat sheen_factor = vmad(grazing_factor * grazing_factor, fur->sheen * height, 1.0F);
        // Ambient occlusion is sampled at the roots, and shadows at the tips, outside the shadow-casting
        // shell.
        const vfloat ambient_factor =
            tinct_compute_ambient_factor(batch->view, mad3(normal, -height * fur_length, position), normal);
        const vec3 light = compute_wrap_lighting(
            batch->view, mad3(normal, (1 - height) * fur_length, position), normal, height, ambient_factor);
        store3(batch->varying + LIGHT_ROW, i, scale3(light, sheen_factor));
    }
}

static void write_slab_varyings(const Fur *fur, TinctBatch *batch) {
    const float slab_center =
        get_shell_height(fur, batch) - fur->strand_parameters.half_slab_height; // negative for the base layer
    // `pixel_size` is in hair spacings, at distance 1.
    const float pixel_size = batch->view->pixel_size * fur->density / compute_view_space_radius(batch->node);
    const bool has_slab_counts = has_merged_slabs(fur) && batch->layer_index > 0;
    TINCT_FOR_LANES(i, batch) {
        store3(batch->varying + ROOT_ROW, i,
               scale3(normalize_position(batch->node->mesh, load3(batch->rest_position, i)), fur->density));
        store2(batch->varying + DOMINANCE_ROW, i, load2(batch->attribute + REST_DOMINANCE_ROW, i));
        store(batch->varying[SLAB_CENTER_ROW], i, splat(slab_center));
        store(batch->varying[SLAB_COUNT_ROW], i,
              has_slab_counts ? load(batch->cull_distance, i) : splat(1.0F));
        store(batch->varying[PIXEL_SIZE_ROW], i,
              batch->view->orthographic ? splat(pixel_size) : -pixel_size * load(batch->position[2], i));
    }
}

static void write_corner_values(const Fur *fur, TinctBatch *batch) {
    const float height = get_shell_height(fur, batch);
    const float shell_spacing = fur->length * batch->node->mesh->radius / (float)fur->shells;
    const Forces forces = compute_forces(fur, batch->node);
    TINCT_FOR_LANES(i, batch) {
        const vec3 normal = transform_to_mesh_space(batch->node, load3(batch->smooth_normal, i));
        const vec3 tangent =
            compute_hair_tangent(normal, compute_vertex_force(fur, &forces, batch, i), height);
        store_corner_values(batch, i,
                            transform_direction(batch->node->view_from_mesh, scale3(tangent, shell_spacing)));
    }
}

static void shade_vertices(const void *state, TinctBatch *batch) {
    const Fur fur = *(const Fur *)state;
    light_vertices(&fur, batch);
    write_slab_varyings(&fur, batch);
    if (has_merged_slabs(&fur))
        write_corner_values(&fur, batch);
}

// ---- Faces ----

// The luminance-weighted sum of the light directions.
TINCT_INLINE vec3 compute_mean_light_direction(const TinctView *view, vec3 position, vec3 normal) {
    vec3 light_sum = grey3(0.0F);
    for (int k = 0; k < view->light_count; k++) {
        const TinctIncoming light = incoming_light(&view->lights[k], position, normal);
        light_sum = mad3(light.direction, luminance(light.color), light_sum);
    }
    return light_sum;
}

// The tangential displacement of `ray_direction` relative to the hairs across a slab of thickness 1.
TINCT_INLINE vec3 compute_ray_displacement(vec3 ray_direction, vec3 surface_normal, vec3 force,
                                           float height) {
    const vec3 hair_tangent = compute_hair_tangent(surface_normal, force, height);
    const vec3 relative_motion =
        sub3(scale3(ray_direction, vmax(dot3(hair_tangent, surface_normal), 0.75F) /
                                       vmax(dot3(ray_direction, surface_normal), 0.1F)),
             hair_tangent);
    return mad3(surface_normal, -dot3(relative_motion, surface_normal), relative_motion);
}

// Computes the tangential displacement of the view ray within the slab, in hair spacings.
static void shade_faces(const void *state, TinctBatch *batch) {
    const Fur *fur = state;
    const TinctView *view = batch->view;
    const float height = get_shell_height(fur, batch);
    // Converts a shell distance to a surface distance, assuming at least the curvature of the bounding
    // sphere.
    const float slab_thickness = fur->strand_parameters.slab_thickness / (1 + 1.2F * fur->length * height);
    const vec3 force = compute_forces(fur, batch->node).total_force;
    TINCT_FOR_LANES(i, batch) {
        const vec3 position = load3(batch->position, i);
        const vec3 normal = load3(batch->normal, i);
        const vec3 ray_direction = transform_to_mesh_space(batch->node, to_eye(view, position));
        const vec3 surface_normal = transform_to_mesh_space(batch->node, normal);
        const vec3 ray_displacement =
            scale3(compute_ray_displacement(ray_direction, surface_normal, force, height), slab_thickness);
        store4(batch->face_value + RAY_DISPLACEMENT_ROW, i,
               has_merged_slabs(fur) ? compute_merged_displacement(fur, batch, i, ray_displacement)
                                     : make4(ray_displacement, 1.0F));
        if (fur->strand_parameters.bump > 0)
            store3(
                batch->face_value + LIGHT_DIRECTION_ROW, i,
                transform_to_mesh_space(batch->node, compute_mean_light_direction(view, position, normal)));
    }
}

// ---- Fragments ----

TINCT_INLINE vfloat sample_length_mask(const Fur *fur, TinctBatch *batch, int i) {
    return fur->mask.texture ? sample_map(&fur->mask, batch, i).x : splat(1.0F);
}

TINCT_INLINE void load_slab(const Fur *fur, TinctBatch *batch, int i, vfloat height, Slab *slab) {
    const Projection projection = select_projection(load2(batch->varying + DOMINANCE_ROW, i));
    slab->root = project_vector(projection, load3(batch->varying + ROOT_ROW, i));
    const vec2 ray_displacement =
        project_vector(projection, load3(batch->face_value + RAY_DISPLACEMENT_ROW, i));
    const vfloat opacity_scale = load(batch->face_value[OPACITY_SCALE_ROW], i);
    const vfloat slab_count = load(batch->varying[SLAB_COUNT_ROW], i);
    slab->slab_count = vclamp(slab_count, 1.0F, MAX_SLAB_COUNT);
    slab->ray_displacement = scale2(ray_displacement, slab->slab_count);
    if (fur->strand_parameters.bump > 0)
        slab->light_direction = project_vector(projection, load3(batch->face_value + LIGHT_DIRECTION_ROW, i));
    slab->pixel_size = vclamp(load(batch->varying[PIXEL_SIZE_ROW], i), 1e-3F, 1e3F);
    slab->height = height;
    slab->opacity = vsaturate(slab_count) * opacity_scale *
                    compute_grazing_fade(&fur->strand_parameters, scale2(ray_displacement, opacity_scale));
}

static void shade_fragments(const void *state, TinctBatch *batch) {
    const Fur fur = *(const Fur *)state;
    Slab slabs[MAX_VECTOR_COUNT];
    HairSample samples[MAX_VECTOR_COUNT];
    vfloat length_factors[MAX_VECTOR_COUNT];
    vfloat root_visibilities[MAX_VECTOR_COUNT];
    TINCT_FOR_LANES(i, batch) {
        const int k = i / TINCT_LANES;
        length_factors[k] = sample_length_mask(&fur, batch, i);
        vfloat height = vmax(load(batch->varying[SLAB_CENTER_ROW], i), 0.0F);
        if (fur.mask.texture)
            height /= vmax(length_factors[k], 1e-6F);
        root_visibilities[k] =
            1.0F - fur.root_darkness * length_factors[k] * vmax(1.0F - 1.5F * height, 0.0F);
        load_slab(&fur, batch, i, height, &slabs[k]);
    }
    intersect_slabs(&fur.strand_parameters, slabs, (size_t)batch->count / TINCT_LANES, samples);
    TINCT_FOR_LANES(i, batch) {
        const int k = i / TINCT_LANES;
        const HairSample hair_sample = resolve_sample(&slabs[k], samples[k]);
        const vec4 color = load4(batch->color, i);
        const vec3 light =
            scale3(load3(batch->varying + LIGHT_ROW, i),
                   root_visibilities[k] * vmix(1.0F, hair_sample.brightness, length_factors[k]));
        const vfloat alpha =
            vselect(load(batch->varying[SLAB_CENTER_ROW], i) > 0.0F, hair_sample.alpha, 1.0F);
        store4(batch->result, i, make4(mul3(xyz(color), light), color.w * alpha));
    }
}

static void cover_fragments(const void *state, TinctBatch *batch) {
    TINCT_FOR_LANES(i, batch) {
        const vfloat length_factor = vselect(load(batch->varying[SLAB_CENTER_ROW], i) > 0.0F,
                                             sample_length_mask(state, batch, i), 1.0F);
        store(batch->result[3], i, load(batch->color[3], i) * length_factor);
    }
}

TINCT_PLUGIN(.name = "fur", .help = "Fur, rendered as shells around the mesh", .params = params,
             .state_size = sizeof(Fur), .attribute_count = ATTRIBUTE_COUNT, .prepare = prepare_attributes,
             .plan = plan_draw, .displace = displace_vertices, .shade_vertices = shade_vertices,
             .shade_faces = shade_faces, .shade_fragments = shade_fragments,
             .cover_fragments = cover_fragments);
