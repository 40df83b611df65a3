// Builds and imports small glTF documents.
#pragma once

#include "support/support.h"

#include "geometry/topology.h"
#include "import/import.h"

// JSON in these tests uses single quotes; document_format_json replaces them with double quotes.
#define FLOAT_COMPONENTS "'componentType':5126"
#define BYTE_COMPONENTS "'componentType':5121"
#define SHORT_COMPONENTS "'componentType':5122"
#define SINGLE_NODE_JSON "'nodes':[{'mesh':0}]"
// A mesh of one triangle, from accessor 0. `extra_members` is appended to the members of its primitive.
#define TRIANGLE_MESH_JSON(extra_members) \
    "'meshes':[{'primitives':[{'attributes':{'POSITION':0}" extra_members "}]}]"
#define TRIANGLE_WITH_MATERIAL_JSON SINGLE_NODE_JSON "," TRIANGLE_MESH_JSON(",'material':0")

// The PNG image is 2 pixels wide, and the WebP image is 3 pixels wide.
#define PNG_IMAGE_JSON                                             \
    "{'uri':'data:image/png;base64,"                               \
    "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAAD0lEQVQI12P8" \
    "z8DAwMAAAAYIAQHDmmDFAAAAAElFTkSuQmCC'}"
#define WEBP_IMAGE_JSON "{'uri':'data:image/webp;base64,UklGRhwAAABXRUJQVlA4TA8AAAAvAgAAAAcQ0f/+ByKi/wEA'}"

// Begins a document in which accessor 0 contains three corners of a unit square in the xy plane, and accessor
// 1 contains all four corners.
void begin_document(void);
// Each function appends to the document and returns the new index. `fields` excludes the members that locate
// the data.
int document_add_view(const void *bytes, size_t byte_count, const char *fields);
int document_add_accessor(const void *bytes, size_t byte_count, const char *fields);
int document_add_accessor_json(const char *fields);
#define ADD_ACCESSOR(Type, fields, ...) \
    document_add_accessor((const Type[]){__VA_ARGS__}, sizeof((const Type[]){__VA_ARGS__}), fields)

// load_document and document_get_error complete the document with `members`, import it as GLB, and begin a
// new document. The scene is valid until the next import.
Scene *load_document(const char *members);
const char *document_get_error(const char *members);
// The warnings of the last import, one per line.
const char *document_get_warnings(void);

// Returns the document, completed with `members`, as a GLB file.
Bytes document_build_glb(const char *members);
const char *document_format_json(const char *single_quoted_text);
// Returns nullptr and sets `error` on failure.
Scene *document_import_file(const char *path, TinctError *error);

// Returns nullptr if `material` has no imported parameter `name`.
const Value *find_imported_parameter(const Material *material, const char *name);

#define assert_vector_components(actual_vector, x, y, z) \
    assert_near(vector_compute_length(vector_subtract(actual_vector, (Vector){x, y, z})), 0, 1e-6)
