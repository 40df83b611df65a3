// Converts a SourceMesh to a Mesh: omits the slicer's invisible volumes, subdivides, and assigns materials.
#include "import/3mf/subdivision.h"

static constexpr size_t ELEMENTS_PER_TASK = 1 << 14;

typedef struct MeshBuilder {
    ModelReader *model;
    const SourceMesh *source;
    const SlicerObject *settings; // may be nullptr
    uint32_t default_filament;
    Polygons polygons;
    Subdivision subdivision;
    float (*normals)[3]; // per source corner; nullptr if no edge is split
    SurfaceShading surface;
    uint32_t surface_appearance_index; // the appearance index of `surface`, or ABSENT_INDEX
} MeshBuilder;

static bool select_surface(MeshBuilder *builder, uint32_t triangle_index) {
    const uint32_t appearance_index = builder->source->triangles.items[triangle_index].appearance_index;
    if (appearance_index == builder->surface_appearance_index)
        return true;
    builder->surface_appearance_index = appearance_index;
    return surface_initialize(&builder->surface, builder->model,
                              &builder->source->appearances.items[appearance_index].properties);
}

// Without filament colors, a triangle's properties take precedence over its paint.
static bool subdivide_triangle(MeshBuilder *builder, uint32_t triangle_index, bool refines_gradients) {
    const SourceMesh *source = builder->source;
    const TriangleAppearance *appearance =
        &source->appearances.items[source->triangles.items[triangle_index].appearance_index];
    const bool is_painted =
        appearance->paint && (builder->model->slicer.filament_count > 0 || !appearance->properties.group);
    if ((!is_painted && !(refines_gradients && can_have_gradient(&appearance->properties))) ||
        slicer_find_triangle_volume(builder->settings, triangle_index)->is_hidden)
        return true;
    const Subtriangle triangle = subtriangle_create_from_source(source, triangle_index);
    return is_painted ? subdivision_add_paint(&builder->subdivision, &triangle, appearance)
                      : select_surface(builder, triangle_index) &&
                            subdivision_add_gradient(&builder->subdivision, &triangle, &builder->surface);
}

static bool subdivide_mesh(MeshBuilder *builder) {
    Import *import = builder->model->import;
    const bool refines_gradients = model_get_max_gradient_depth(builder->model) > 0;
    for (uint32_t i = 0; i < builder->source->triangles.count; i++)
        if (!import_poll_cancellation(import, i) || !subdivide_triangle(builder, i, refines_gradients))
            return false;
    return builder->subdivision.edges.count == 0 ||
           compute_source_normals(import, builder->source, &builder->normals);
}

// Returns false if allocation fails.
static bool add_corner_normal(MeshBuilder *builder, const Subtriangle *subtriangle, const float weights[3]) {
    Vector normal = {};
    for (size_t i = 0; i < 3; i++)
        normal = vector_add(
            normal,
            vector_scale(vector_load_floats(builder->normals[3 * (size_t)subtriangle->triangle_index + i]),
                         weights[i]));
    float components[3];
    vector_store_floats(vector_normalize(normal), components);
    const uint32_t normal_index = polygons_get_value_count(&builder->polygons, ATTRIBUTE_NORMAL);
    return polygons_add_value(&builder->polygons, ATTRIBUTE_NORMAL, components) &&
           array_push(&builder->polygons.attributes[ATTRIBUTE_NORMAL].corner_indices, normal_index);
}

// Returns false if allocation fails.
static bool add_corner(MeshBuilder *builder, const Subtriangle *subtriangle,
                       const SubtriangleCorner *corner) {
    const SurfaceShading *surface = &builder->surface;
    const bool has_uv = subtriangle->filament == 0 && surface->texture_layer;
    const bool has_color = subtriangle->filament == 0 && surface->color_source != COLOR_FROM_MATERIAL;
    float uv[2];
    if (has_uv)
        layer_interpolate_uv(surface->texture_layer, corner->weights, uv);
    const Texel color =
        has_color ? surface_compute_color(surface, builder->model, corner->weights) : (Texel){};
    return polygons_add_corner(&builder->polygons, corner->vertex, has_uv ? uv : nullptr,
                               has_color ? (float[]){color[0], color[1], color[2], color[3]} : nullptr) &&
           (!builder->normals || add_corner_normal(builder, subtriangle, corner->weights));
}

// Bisects `subtriangle` wherever a neighbor has split its edge, because a T-junction would rasterize with
// cracks.
static bool add_conforming_faces(MeshBuilder *builder, const Subtriangle *subtriangle, Material *material) {
    for (size_t i = 0; builder->normals && i < 3; i++) {
        SubtriangleCorner midpoint;
        if (!subdivision_find_midpoint(&builder->subdivision, subtriangle->corners[i],
                                       subtriangle->corners[(i + 1) % 3], &midpoint))
            continue;
        const Subtriangle halves[2] = {subtriangle_bisect(subtriangle, i, midpoint, 0),
                                       subtriangle_bisect(subtriangle, i, midpoint, 1)};
        return model_record_generated_triangles(builder->model, 1) &&
               add_conforming_faces(builder, &halves[0], material) &&
               add_conforming_faces(builder, &halves[1], material);
    }
    return (add_corner(builder, subtriangle, &subtriangle->corners[0]) &&
            add_corner(builder, subtriangle, &subtriangle->corners[1]) &&
            add_corner(builder, subtriangle, &subtriangle->corners[2]) &&
            polygons_end_face(&builder->polygons, (FaceStyle){PRIMITIVE_TRIANGLES, .material = material})) ||
           set_memory_error(builder->model->import->error);
}

// Paint takes precedence over the triangle's properties, which take precedence over the filament of its
// volume or object.
static bool add_subtriangle(MeshBuilder *builder, const Subtriangle *subtriangle) {
    const SlicerVolume *volume = slicer_find_triangle_volume(builder->settings, subtriangle->triangle_index);
    if (volume->is_hidden)
        return true;
    if (!import_poll_cancellation(builder->model->import, builder->polygons.face_ends.count) ||
        !select_surface(builder, subtriangle->triangle_index))
        return false;
    const uint32_t unpainted_filament = volume->filament ? volume->filament : builder->default_filament;
    Material *material = subtriangle->filament ? nullptr : builder->surface.material;
    return (material || slicer_get_material(
                            &builder->model->slicer,
                            subtriangle->filament ? subtriangle->filament : unpainted_filament, &material)) &&
           add_conforming_faces(builder, subtriangle, material);
}

static bool add_faces(MeshBuilder *builder) {
    auto subtriangles = &builder->subdivision.subtriangles;
    size_t subtriangle_index = 0;
    for (uint32_t i = 0; i < builder->source->triangles.count; i++) {
        const size_t first_subtriangle_index = subtriangle_index;
        for (; subtriangle_index < subtriangles->count &&
               subtriangles->items[subtriangle_index].triangle_index == i;
             subtriangle_index++)
            if (!add_subtriangle(builder, &subtriangles->items[subtriangle_index]))
                return false;
        const Subtriangle triangle = subtriangle_create_from_source(builder->source, i);
        if (subtriangle_index == first_subtriangle_index && !add_subtriangle(builder, &triangle))
            return false;
    }
    return true;
}

// Whether all triangles are visible, unpainted and without properties, as in most files.
static bool is_plain_mesh(const MeshBuilder *builder) {
    auto appearances = &builder->source->appearances;
    return appearances->count == 1 && !appearances->items[0].properties.group &&
           !appearances->items[0].paint &&
           !(builder->settings && builder->settings->triangle_volumes.count > 0);
}

static void copy_plain_faces(void *context, size_t begin, size_t end, int) {
    const MeshBuilder *builder = context;
    for (size_t i = begin; i < end; i++) {
        memcpy(builder->polygons.corners.items + 3 * i, builder->source->triangles.items[i].vertices,
               sizeof(uint32_t[3]));
        builder->polygons.face_ends.items[i] = 3 * (uint32_t)(i + 1);
    }
}

static bool add_plain_faces(MeshBuilder *builder) {
    Import *import = builder->model->import;
    Polygons *polygons = &builder->polygons;
    const size_t triangle_count = builder->source->triangles.count;
    if (!array_allocate(&polygons->corners, 3 * triangle_count) ||
        !array_allocate(&polygons->face_ends, triangle_count))
        return set_memory_error(import->error);
    thread_pool_run(import->options->pool, triangle_count, ELEMENTS_PER_TASK, copy_plain_faces, builder);
    FaceStyle style = {.primitive = PRIMITIVE_TRIANGLES};
    return slicer_get_material(&builder->model->slicer, builder->default_filament, &style.material) &&
           (polygons_assign_style(polygons, (uint32_t)triangle_count, style) ||
            set_memory_error(import->error));
}

static void copy_position_range(void *context, size_t begin, size_t end, int) {
    const MeshBuilder *builder = context;
    memcpy(builder->polygons.positions.items + begin, builder->source->positions.items + begin,
           (end - begin) * sizeof(Vector));
}

static bool copy_positions(MeshBuilder *builder) {
    Import *import = builder->model->import;
    if (!array_allocate(&builder->polygons.positions, builder->source->positions.count))
        return set_memory_error(import->error);
    thread_pool_run(import->options->pool, builder->source->positions.count, ELEMENTS_PER_TASK,
                    copy_position_range, builder);
    return true;
}

static bool build_mesh_variant(ModelReader *model, ObjectResource *object, MeshVariant *variant) {
    MeshBuilder builder = {.model = model,
                           .source = &object->source,
                           .settings = object->settings,
                           .default_filament = variant->filament,
                           .subdivision = {.model = model, .polygons = &builder.polygons},
                           .surface_appearance_index = ABSENT_INDEX};
    bool succeeded = copy_positions(&builder) &&
                     (is_plain_mesh(&builder) ? add_plain_faces(&builder)
                                              : subdivide_mesh(&builder) && add_faces(&builder));
    subdivision_release(&builder.subdivision);
    free(builder.normals);
    // Only the slicer's settings can require another variant.
    if (model->slicer.objects.count == 0)
        source_mesh_release(&object->source);
    if (succeeded && builder.polygons.face_ends.count > 0)
        succeeded = (variant->mesh = import_build_mesh(model->import, &builder.polygons)) != nullptr;
    polygons_release(&builder.polygons);
    return succeeded;
}

bool model_get_mesh(ModelReader *model, ObjectResource *object, uint32_t filament, Mesh **mesh) {
    for (size_t i = 0; i < object->variants.count; i++) {
        *mesh = object->variants.items[i].mesh;
        if (object->variants.items[i].filament == filament)
            return true;
    }
    MeshVariant variant = {.filament = filament};
    const size_t triangle_count = object->source.triangles.count;
    if (!model_record_generated_triangles(model, object->variants.count > 0 ? triangle_count : 0) ||
        (triangle_count > 0 && !build_mesh_variant(model, object, &variant)))
        return false;
    *mesh = variant.mesh;
    return array_push(&object->variants, variant) || set_memory_error(model->import->error);
}
