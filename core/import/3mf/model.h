// The resources of a 3MF model: the core specification, with the materials and production extensions.
#pragma once

#include "import/3mf/properties.h"
#include "import/3mf/slicer.h"
#include "import/3mf/xml.h"

typedef struct TriangleAppearance {
    PropertyReference properties;
    const char *paint; // the slicer's encoded subdivision tree, or nullptr
    bool is_prusa_paint;
} TriangleAppearance;

typedef struct SourceTriangle {
    uint32_t vertices[3];
    uint32_t appearance_index;
} SourceTriangle;

// A <mesh> element, with validated indices.
typedef struct SourceMesh {
    ARRAY(Vector) positions;
    ARRAY(SourceTriangle) triangles;
    ARRAY(TriangleAppearance) appearances;
} SourceMesh;

typedef struct Component {
    const char *part; // the part name; nullptr for the owner's part
    uint32_t id;
    Affine owner_from_object;
    SourceLocation location;
    bool is_unprintable;
    struct ObjectResource *object; // nullptr until resolved
} Component;

// A slicer may assign different filaments to the instances of an object.
typedef struct MeshVariant {
    uint32_t filament;
    Mesh *mesh; // nullptr if no triangle is visible
} MeshVariant;

typedef struct ObjectResource {
    const struct ModelPart *part;
    uint32_t id;
    const char *name;
    bool has_mesh;
    bool is_type_other;           // the `type` attribute is "other"
    const SlicerObject *settings; // may be nullptr
    SourceMesh source;
    ARRAY(MeshVariant) variants;
    ARRAY(Component) components;
    double node_count, triangle_count; // including all components; node_count is 0 until counted
    int depth;
    bool is_on_stack; // for cycle detection
} ObjectResource;

typedef enum ResourceKind { RESOURCE_OBJECT, RESOURCE_TEXTURE, RESOURCE_PROPERTY_GROUP } ResourceKind;

typedef struct Resource {
    ResourceKind kind;
    union {
        ObjectResource object;
        Texture2d texture;
        PropertyGroup group;
    };
} Resource;

// An XML file of resources.
typedef struct ModelPart {
    double millimeters_per_unit;
    Resource build; // an object with the build items as components
} ModelPart;

typedef struct ModelReader {
    Import *import;
    Package package;
    SlicerProject slicer;
    const ModelPart *root_part;
    StringMap parts, resources;
    ARRAY(Resource *) all_resources;
    size_t gradient_triangle_count;  // an upper bound on the triangles that require subdivision
    size_t generated_triangle_count; // by subdivision and for variants
    StringMap baked_materials;       // see texture_baker.h
    size_t baked_material_count;
    uint64_t baked_pixel_count;
    float linear_from_byte[256];
} ModelReader;

typedef struct PartReader {
    ModelReader *model;
    Import *import;
    ModelPart *part;
    Resource *current_resource; // the parent of the tags being read; may be nullptr
    bool is_in_mesh;
    uint32_t object_group_id, object_property_index; // the object-level property
    uint32_t cached_group_id;
    const Resource *cached_group;
} PartReader;

static constexpr uint32_t ABSENT_INDEX = UINT32_MAX;

// Creates the resource that `tag` declares, as `reader->current_resource`.
bool part_begin_resource(PartReader *reader, const Tag *tag, ResourceKind kind);
// Ignores `tag` unless it belongs to a property group or a texture.
bool part_read_property_tag(PartReader *reader, const Tag *tag);
bool part_read_vertex(PartReader *reader, const Tag *tag);
bool part_read_triangle(PartReader *reader, const Tag *tag);

bool group_check_index(const PropertyGroup *group, const Tag *tag, double index);
void source_mesh_release(SourceMesh *mesh);

// Sets the error and returns nullptr on failure.
Resource *model_find_resource(const ModelReader *model, const ModelPart *part, uint32_t id, ResourceKind kind,
                              SourceLocation location);
// Reads the part `name` on its first request; the first part read is the root part. Sets the error and
// returns nullptr on failure.
ModelPart *model_load_part(ModelReader *model, const char *name, SourceLocation location);

// Sets `*mesh` to the mesh of `object` with `filament` as its default, or to nullptr if `object` has no
// visible triangles.
bool model_get_mesh(ModelReader *model, ObjectResource *object, uint32_t filament, Mesh **mesh);
