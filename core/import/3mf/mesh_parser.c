// Parses the vertices and triangles of a <mesh> element.
#include "import/3mf/model.h"

static SourceMesh *get_source_mesh(const PartReader *reader) {
    return &reader->current_resource->object.source;
}

// Whether `tag` has only its three required attributes, so that the following siblings with the same
// attribute names have the same namespace and appearance.
static bool can_read_siblings(const Tag *tag) {
    return tag->following_text && tag->attribute_count == 3;
}

bool part_read_vertex(PartReader *reader, const Tag *tag) {
    SourceMesh *mesh = get_source_mesh(reader);
    Vector position;
    if (!tag_read_coordinate(tag, "x", &position.x) || !tag_read_coordinate(tag, "y", &position.y) ||
        !tag_read_coordinate(tag, "z", &position.z))
        return false;
    do {
        if (!array_push(&mesh->positions, position))
            return set_memory_error(tag->error);
    } while (can_read_siblings(tag) && scan_plain_vertex(tag->following_text, &position));
    return true;
}

static bool resolve_group(PartReader *reader, const Tag *tag, uint32_t group_id,
                          PropertyReference *properties) {
    if (!reader->cached_group || group_id != reader->cached_group_id)
        reader->cached_group = model_find_resource(reader->model, reader->part, group_id,
                                                   RESOURCE_PROPERTY_GROUP, tag->location);
    reader->cached_group_id = group_id;
    properties->group = reader->cached_group ? &reader->cached_group->group : nullptr;
    return reader->cached_group != nullptr;
}

// Core specification 4.1.4.1: without p1 the object's property applies, and without p2 or p3 the property of
// p1 applies.
static bool read_properties(PartReader *reader, const Tag *tag, PropertyReference *properties) {
    uint32_t group_id = reader->object_group_id;
    uint32_t indices[3] = {ABSENT_INDEX, ABSENT_INDEX, ABSENT_INDEX};
    if (!tag_read_index(tag, "pid", false, &group_id))
        return false;
    if (group_id == ABSENT_INDEX)
        return true;
    if (!tag_read_index(tag, "p1", false, &indices[0]) || !tag_read_index(tag, "p2", false, &indices[1]) ||
        !tag_read_index(tag, "p3", false, &indices[2]))
        return false;
    const bool is_uniform =
        indices[0] == ABSENT_INDEX || indices[1] == ABSENT_INDEX || indices[2] == ABSENT_INDEX;
    if (indices[0] == ABSENT_INDEX) {
        group_id = reader->object_group_id != ABSENT_INDEX ? reader->object_group_id : group_id;
        indices[0] = reader->object_property_index;
    }
    if (!resolve_group(reader, tag, group_id, properties))
        return false;
    for (size_t i = 0; i < 3; i++) {
        properties->indices[i] = indices[is_uniform ? 0 : i];
        if (!group_check_index(properties->group, tag, properties->indices[i]))
            return false;
    }
    return true;
}

static void read_paint(const Tag *tag, TriangleAppearance *appearance) {
    const char *prusa_paint = tag_get_attribute(tag, "mmu_segmentation");
    const char *paint = tag_get_attribute(tag, "paint_color");
    appearance->is_prusa_paint = prusa_paint && !(paint && *paint);
    paint = appearance->is_prusa_paint ? prusa_paint : paint;
    appearance->paint = paint && *paint ? paint : nullptr;
}

static bool is_same_appearance(const TriangleAppearance *left, const TriangleAppearance *right) {
    return left->properties.group == right->properties.group &&
           memcmp(left->properties.indices, right->properties.indices, sizeof left->properties.indices) ==
               0 &&
           left->is_prusa_paint == right->is_prusa_paint &&
           (left->paint && right->paint ? strcmp(left->paint, right->paint) == 0
                                        : left->paint == right->paint);
}

// Appends `appearance` unless it equals the mesh's last appearance. Returns false if allocation fails.
static bool append_appearance(PartReader *reader, TriangleAppearance appearance) {
    auto appearances = &get_source_mesh(reader)->appearances;
    if (appearances->count > 0 &&
        is_same_appearance(&appearances->items[appearances->count - 1], &appearance))
        return true;
    if (appearance.paint && !(appearance.paint = arena_copy_string(&reader->import->arena, appearance.paint)))
        return false;
    return array_push(appearances, appearance);
}

// Attributes are nearly always in the order of the schema, which avoids a search by name.
static inline bool read_vertex_index(const SourceMesh *mesh, const Tag *tag, size_t corner_index,
                                     uint32_t *index) {
    static constexpr char attribute_names[3][3] = {"v1", "v2", "v3"};
    const bool is_in_schema_order =
        corner_index < tag->attribute_count &&
        strcmp(tag->attributes[2 * corner_index], attribute_names[corner_index]) == 0;
    return ((is_in_schema_order && parse_short_index(tag->attributes[2 * corner_index + 1], index)) ||
            tag_read_index(tag, attribute_names[corner_index], true, index)) &&
           (*index < mesh->positions.count ||
            set_tag_error(tag, "a triangle refers to vertex %u, but there are %zu, counted from 0", *index,
                          mesh->positions.count));
}

bool part_read_triangle(PartReader *reader, const Tag *tag) {
    SourceMesh *mesh = get_source_mesh(reader);
    TriangleAppearance appearance = {};
    SourceTriangle triangle = {};
    if (!read_properties(reader, tag, &appearance.properties) ||
        !read_vertex_index(mesh, tag, 0, &triangle.vertices[0]) ||
        !read_vertex_index(mesh, tag, 1, &triangle.vertices[1]) ||
        !read_vertex_index(mesh, tag, 2, &triangle.vertices[2]))
        return false;
    if (tag->attribute_count > 3)
        read_paint(tag, &appearance);
    if (!append_appearance(reader, appearance))
        return set_memory_error(tag->error);
    reader->model->gradient_triangle_count += can_have_gradient(&appearance.properties);
    triangle.appearance_index = (uint32_t)mesh->appearances.count - 1;
    do {
        if (!array_push(&mesh->triangles, triangle))
            return set_memory_error(tag->error);
    } while (can_read_siblings(tag) &&
             scan_plain_triangle(tag->following_text, mesh->positions.count, triangle.vertices));
    return true;
}

void source_mesh_release(SourceMesh *mesh) {
    free(mesh->positions.items);
    free(mesh->triangles.items);
    free(mesh->appearances.items);
    *mesh = (SourceMesh){};
}
