// The primitives of a glTF mesh become the submeshes of one Mesh.
#include "geometry/tangents.h"
#include "geometry/topology.h"
#include "import/gltf/gltf.h"
#include "import/polygons.h"

#include <stdio.h>
#include <string.h>

constexpr size_t JOINTS_PER_SET = 4;

// Quad diagonal detection is slower than all other loading stages, and the wireframe of a mesh with more
// triangles covers every pixel.
constexpr uint32_t MAX_DIAGONAL_SEARCH_TRIANGLES = 100000;

// A vertex attribute array of the mesh, allocated when the first primitive has data for it.
typedef struct AttributeLayout {
    float **array;
    size_t stride;               // floats per vertex
    size_t min_width, max_width; // the accepted accessor widths
} AttributeLayout;

static bool check_attribute_count(const DecodedPrimitive *decoded_primitive, const char *key,
                                  const Accessor *accessor) {
    return accessor && (accessor->count == decoded_primitive->source_vertex_count ||
                        gltf_set_input_error(decoded_primitive->object,
                                             "a primitive has %zu positions, but %zu values of %s",
                                             decoded_primitive->source_vertex_count, accessor->count, key));
}

// Returns the submesh's first value, or nullptr if `owner` has no member `key`.
static float *read_attribute(const Mesh *mesh, const DecodedPrimitive *decoded_primitive, GltfValue owner,
                             const char *key, AttributeLayout layout) {
    const Accessor *accessor =
        owner.json == decoded_primitive->attributes.json
            ? gltf_load_attribute(decoded_primitive, key, layout.min_width, layout.max_width)
            : gltf_load_accessor(owner, key, layout.min_width, layout.max_width);
    if (!check_attribute_count(decoded_primitive, key, accessor))
        return nullptr;
    if (!*layout.array)
        *layout.array = gltf_allocate_on_heap(owner, mesh->vertex_count, layout.stride * sizeof(float));
    if (!*layout.array)
        return nullptr;
    float *values = *layout.array + decoded_primitive->submesh.first_vertex * layout.stride;
    for (size_t i = 0; accessor->width < layout.max_width && i < decoded_primitive->submesh.vertex_count; i++)
        values[i * layout.stride + layout.max_width - 1] = 1; // the default alpha
    accessor_read_floats(accessor, decoded_primitive->source_indices, decoded_primitive->submesh.vertex_count,
                         values, layout.stride);
    return values;
}

static void read_attributes(Mesh *mesh, const DecodedPrimitive *decoded_primitive) {
    const GltfValue attributes = decoded_primitive->attributes;
    read_attribute(mesh, decoded_primitive, attributes, "POSITION",
                   (AttributeLayout){&mesh->positions, 3, 3, 3});
    read_attribute(mesh, decoded_primitive, attributes, "TEXCOORD_0",
                   (AttributeLayout){&mesh->uvs[0], 2, 2, 2});
    read_attribute(mesh, decoded_primitive, attributes, "TEXCOORD_1",
                   (AttributeLayout){&mesh->uvs[1], 2, 2, 2});
    read_attribute(mesh, decoded_primitive, attributes, "COLOR_0", (AttributeLayout){&mesh->colors, 4, 3, 4});
    // The specification requires ignoring tangents if there are no normals.
    if (read_attribute(mesh, decoded_primitive, attributes, "NORMAL",
                       (AttributeLayout){&mesh->normals, 3, 3, 3}))
        read_attribute(mesh, decoded_primitive, attributes, "TANGENT",
                       (AttributeLayout){&mesh->tangents, 4, 4, 4});
    gltf_read_named_attributes(mesh, decoded_primitive);
    const GltfValue targets = gltf_get_array(decoded_primitive->object, "targets");
    for (size_t i = 0; i < gltf_get_array_length(targets); i++) {
        const GltfValue displacements = gltf_get_object(gltf_get_array_element(targets, i), nullptr);
        MorphTarget *target = &mesh->morph_targets.items[i];
        read_attribute(mesh, decoded_primitive, displacements, "POSITION",
                       (AttributeLayout){&target->positions, 3, 3, 3});
        if (decoded_primitive->submesh.has_normals)
            read_attribute(mesh, decoded_primitive, displacements, "NORMAL",
                           (AttributeLayout){&target->normals, 3, 3, 3});
    }
}

// ---- Joints and weights ----

static const char *format_set_name(const char *semantic, size_t set_index, char buffer[GLTF_NAME_SIZE]) {
    snprintf(buffer, GLTF_NAME_SIZE, "%s_%zu", semantic, set_index);
    return buffer;
}

static size_t count_joint_sets(const DecodedPrimitive *decoded_primitive) {
    char name[GLTF_NAME_SIZE];
    size_t set_count = 0;
    while (set_count < GLTF_MAX_JOINT_SETS &&
           json_object_get(decoded_primitive->attributes.json, format_set_name("JOINTS", set_count, name)))
        set_count++;
    return set_count;
}

static void read_joint_set(Mesh *mesh, const DecodedPrimitive *decoded_primitive, size_t set_index) {
    char name[GLTF_NAME_SIZE];
    const size_t stride = (size_t)mesh->influence_count;
    float *weights = mesh->weights + JOINTS_PER_SET * set_index;
    const AttributeLayout layout = {&weights, stride, JOINTS_PER_SET, JOINTS_PER_SET};
    if (!read_attribute(mesh, decoded_primitive, decoded_primitive->attributes,
                        format_set_name("WEIGHTS", set_index, name), layout))
        gltf_report_invalid_input(decoded_primitive->object, "a primitive has joints, but no %s", name);
    format_set_name("JOINTS", set_index, name);
    const Accessor *joints =
        gltf_load_integer_accessor(decoded_primitive->attributes, name, JOINTS_PER_SET)
            ? gltf_load_attribute(decoded_primitive, name, JOINTS_PER_SET, JOINTS_PER_SET)
            : nullptr;
    if (!check_attribute_count(decoded_primitive, name, joints))
        return;
    uint16_t *output =
        mesh->joints + decoded_primitive->submesh.first_vertex * stride + JOINTS_PER_SET * set_index;
    for (size_t i = 0; i < decoded_primitive->submesh.vertex_count; i++) {
        for (size_t k = 0; k < JOINTS_PER_SET; k++) {
            const uint32_t joint_index = accessor_get_integer(
                joints, decoded_primitive->source_indices ? decoded_primitive->source_indices[i] : i, k);
            output[i * stride + k] = (uint16_t)MIN(joint_index, UINT16_MAX);
        }
    }
}

// Normalizes one vertex's `weights`; if all weights are zero, binds the vertex to joint 0. Returns the
// vertex's highest joint index.
static size_t normalize_weights(uint16_t *joints, float *weights, size_t influence_count) {
    double weight_sum = 0;
    size_t max_joint_index = 0;
    for (size_t k = 0; k < influence_count; k++) {
        if (!(weights[k] > 0 && isfinite(weights[k])))
            weights[k] = joints[k] = 0;
        weight_sum += weights[k];
        max_joint_index = MAX(max_joint_index, joints[k]);
    }
    for (size_t k = 0; k < influence_count; k++)
        weights[k] = weight_sum > 0 ? (float)(weights[k] / weight_sum) : (float)(k == 0);
    return max_joint_index;
}

static void read_influences(LoadedMesh *loaded_mesh, const DecodedPrimitive *decoded_primitives,
                            size_t primitive_count) {
    Mesh *mesh = loaded_mesh->mesh;
    size_t stride = 0;
    for (size_t i = 0; i < primitive_count; i++)
        stride = MAX(stride, JOINTS_PER_SET * count_joint_sets(&decoded_primitives[i]));
    if (stride == 0)
        return;
    mesh->influence_count = (int)stride;
    mesh->joints =
        gltf_allocate_on_heap(decoded_primitives->object, mesh->vertex_count, stride * sizeof *mesh->joints);
    mesh->weights =
        gltf_allocate_on_heap(decoded_primitives->object, mesh->vertex_count, stride * sizeof *mesh->weights);
    if (!mesh->joints || !mesh->weights)
        return;
    for (size_t i = 0; i < primitive_count; i++)
        for (size_t set_index = 0; set_index < count_joint_sets(&decoded_primitives[i]); set_index++)
            read_joint_set(mesh, &decoded_primitives[i], set_index);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const size_t max_joint_index =
            normalize_weights(mesh->joints + i * stride, mesh->weights + i * stride, stride);
        loaded_mesh->required_joint_count = MAX(loaded_mesh->required_joint_count, max_joint_index + 1);
    }
}

// ---- The mesh ----

// A primitive without normals is flat-shaded in each morph target too.
static void compute_flat_normal_deltas(const Mesh *mesh, const Submesh *submesh, MorphTarget *target) {
    for (size_t first_corner = submesh->first_index;
         first_corner < submesh->first_index + submesh->index_count; first_corner += 3) {
        const uint32_t *vertex_indices = mesh->indices + first_corner;
        Vector corner_positions[3];
        for (int k = 0; k < 3; k++)
            corner_positions[k] = vector_add(load_vector(mesh->positions, vertex_indices[k]),
                                             load_vector(target->positions, vertex_indices[k]));
        const Vector normal =
            vector_normalize(vector_cross(vector_subtract(corner_positions[1], corner_positions[0]),
                                          vector_subtract(corner_positions[2], corner_positions[0])));
        for (int k = 0; vector_dot(normal, normal) > 0 && k < 3; k++)
            vector_store_floats(vector_subtract(normal, load_vector(mesh->normals, vertex_indices[k])),
                                target->normals + 3 * (size_t)vertex_indices[k]);
    }
}

static void generate_flat_target_normals(Mesh *mesh, const Submesh *submesh, GltfValue primitive) {
    for (size_t i = 0; i < gltf_get_array_length(gltf_get_array(primitive, "targets")); i++) {
        MorphTarget *target = &mesh->morph_targets.items[i];
        if (target->positions && !target->normals)
            target->normals = gltf_allocate_on_heap(primitive, mesh->vertex_count, sizeof(float[3]));
        if (target->positions && target->normals)
            compute_flat_normal_deltas(mesh, submesh, target);
    }
}

// Tangents generated on demand are derived from TEXCOORD_0, which is wrong if the normal map's UV directions
// differ.
static void generate_normal_map_tangents(Mesh *mesh, const Submesh *submesh,
                                         const DecodedPrimitive *decoded_primitive) {
    GltfReader *gltf = decoded_primitive->object.gltf;
    const size_t material_index = gltf_get_material_index(decoded_primitive->object);
    ImageMap map = {};
    gltf_read_uv_transform(
        gltf_get_object(gltf_get_list_element(gltf, GLTF_MATERIALS, material_index), "normalTexture"), &map);
    const UvMapping mapping = {
        map.uv_set, {{map.transform[0][0], map.transform[0][1]}, {map.transform[1][0], map.transform[1][1]}}};
    const bool preserves_directions = map.uv_set == 0 && mapping.matrix[0][0] > 0 &&
                                      mapping.matrix[1][1] > 0 && mapping.matrix[0][1] == 0 &&
                                      mapping.matrix[1][0] == 0;
    const bool has_tangents = decoded_primitive->submesh.has_normals &&
                              json_object_get(decoded_primitive->attributes.json, "TANGENT");
    if (!preserves_directions && !has_tangents && map.uv_set <= 1 && !gltf->has_failed)
        gltf_check_result(gltf, mesh_generate_submesh_tangents(mesh, submesh, mapping, gltf->import->error));
}

// Assigns each primitive its vertex and index ranges, and allocates the submeshes, indices and morph targets.
static bool allocate_submeshes(Mesh *mesh, DecodedPrimitive *decoded_primitives, size_t primitive_count) {
    const GltfValue object = decoded_primitives->object;
    size_t target_count = 0;
    for (size_t i = 0; i < primitive_count; i++) {
        decoded_primitives[i].submesh.first_vertex = mesh->vertex_count;
        decoded_primitives[i].submesh.first_index = mesh->index_count;
        mesh->vertex_count += decoded_primitives[i].submesh.vertex_count;
        mesh->index_count += decoded_primitives[i].submesh.index_count;
        target_count =
            MAX(target_count, gltf_get_array_length(gltf_get_array(decoded_primitives[i].object, "targets")));
    }
    mesh->submeshes.items = gltf_allocate_on_heap(object, primitive_count, sizeof(Submesh));
    mesh->indices = gltf_allocate_on_heap(object, mesh->index_count, sizeof *mesh->indices);
    mesh->morph_targets.items = gltf_allocate_on_heap(object, target_count, sizeof(MorphTarget));
    if (!mesh->submeshes.items || !mesh->indices || !mesh->morph_targets.items)
        return false;
    mesh->submeshes.count = mesh->submeshes.capacity = primitive_count;
    mesh->morph_targets.count = mesh->morph_targets.capacity = target_count;
    for (size_t i = 0; i < primitive_count; i++) {
        const Submesh submesh = mesh->submeshes.items[i] = decoded_primitives[i].submesh;
        for (size_t k = 0; k < submesh.index_count; k++)
            mesh->indices[submesh.first_index + k] = submesh.first_vertex + decoded_primitives[i].indices[k];
    }
    return true;
}

static void build_mesh(LoadedMesh *loaded_mesh, DecodedPrimitive *decoded_primitives,
                       size_t primitive_count) {
    GltfReader *gltf = decoded_primitives->object.gltf;
    Import *import = gltf->import;
    Mesh *mesh = loaded_mesh->mesh = scene_add_mesh(gltf->scene, import->error);
    if (!gltf_check_result(gltf, mesh != nullptr) ||
        !allocate_submeshes(mesh, decoded_primitives, primitive_count))
        return;
    for (size_t i = 0; i < primitive_count; i++)
        read_attributes(mesh, &decoded_primitives[i]);
    read_influences(loaded_mesh, decoded_primitives, primitive_count);
    // Generating flat normals may duplicate a vertex for each corner.
    const size_t vertex_size =
        sizeof(float) * (16 + 2 * (size_t)mesh->influence_count + 6 * mesh->morph_targets.count);
    for (size_t i = 0; i < primitive_count; i++)
        if (!decoded_primitives[i].submesh.has_normals &&
            decoded_primitives[i].submesh.index_count > decoded_primitives[i].submesh.vertex_count)
            gltf_charge_memory(decoded_primitives->object, decoded_primitives[i].submesh.index_count,
                               vertex_size / 2);
    if (gltf->has_failed)
        return;
    import_recenter_mesh(import, mesh);
    const MeshOptions options = {.find_diagonals = mesh->index_count / 3 <= MAX_DIAGONAL_SEARCH_TRIANGLES,
                                 .is_cancelled = import->options->cancellation_flag};
    gltf_check_result(
        gltf,
        import_finalize_mesh(import, mesh, import->is_converted ? import_get_mesh_options(import) : options));
    for (size_t i = 0; i < primitive_count && !gltf->has_failed; i++) {
        if (decoded_primitives[i].has_flat_morph_targets)
            generate_flat_target_normals(mesh, &mesh->submeshes.items[i], decoded_primitives[i].object);
        generate_normal_map_tangents(mesh, &mesh->submeshes.items[i], &decoded_primitives[i]);
    }
}

static void *load_mesh(GltfValue object) {
    const GltfValue primitives = gltf_get_array(object, "primitives");
    const size_t primitive_count = gltf_get_array_length(primitives);
    LoadedMesh *loaded_mesh = gltf_allocate_scratch(object, 1, sizeof *loaded_mesh);
    DecodedPrimitive *decoded_primitives =
        gltf_allocate_scratch(object, 2 * primitive_count, sizeof *decoded_primitives);
    if (!loaded_mesh || !decoded_primitives)
        return nullptr;
    for (size_t i = 0; i < primitive_count; i++)
        if (!gltf_decode_primitive(gltf_get_object(gltf_get_array_element(primitives, i), nullptr),
                                   &decoded_primitives[primitive_count + i]))
            return nullptr;
    // Triangle submeshes precede line and point submeshes.
    size_t drawable_count = 0;
    for (PrimitiveType type = PRIMITIVE_TRIANGLES; type >= PRIMITIVE_POINTS; type--)
        for (const DecodedPrimitive *decoded_primitive = decoded_primitives + primitive_count;
             decoded_primitive < decoded_primitives + 2 * primitive_count; decoded_primitive++)
            if (decoded_primitive->submesh.primitive == type && decoded_primitive->submesh.index_count > 0)
                decoded_primitives[drawable_count++] = *decoded_primitive;
    if (drawable_count > 0)
        build_mesh(loaded_mesh, decoded_primitives, drawable_count);
    return loaded_mesh;
}

const LoadedMesh *gltf_load_mesh(GltfReader *gltf, size_t mesh_index) {
    return gltf_load_cached(gltf, GLTF_MESHES, mesh_index, load_mesh);
}
