// Polygonal geometry as OBJ, STL, PLY and 3MF store it: each corner indexes each attribute separately.
#pragma once

#include "import/reader.h"

static constexpr uint32_t NO_ATTRIBUTE_INDEX = UINT32_MAX;
// Loops over faces or records poll for cancellation once per CANCELLATION_POLL_INTERVAL iterations.
static constexpr size_t CANCELLATION_POLL_INTERVAL = 1 << 12;

typedef enum Attribute { ATTRIBUTE_UV, ATTRIBUTE_NORMAL, ATTRIBUTE_COLOR, ATTRIBUTE_COUNT } Attribute;

// Components per value, as in a Mesh: u v from the top left, x y z, and linear r g b a.
static constexpr size_t ATTRIBUTE_WIDTHS[ATTRIBUTE_COUNT] = {2, 3, 4};

typedef ARRAY(uint32_t) Indices;

// Allocates `element_count` uninitialized elements in the empty `array`, which parallel tasks then fill.
// Evaluates to false if allocation fails.
#define array_allocate(array, element_count)                        \
    (((array)->count = (array)->capacity = (element_count)) == 0 || \
     ((array)->items = allocate_aligned((array)->count, sizeof *(array)->items)) != nullptr)

typedef struct AttributeList {
    ARRAY(float) components;
    // A value index or NO_ATTRIBUTE_INDEX per corner. If empty, the position indices apply.
    Indices corner_indices;
} AttributeList;

typedef struct FaceStyle {
    PrimitiveType primitive; // a face is a polygon, a polyline or a set of points
    Material *material;      // may be nullptr
    uint32_t smoothing_group;
} FaceStyle;

// Consecutive faces with the same style.
typedef struct FaceRange {
    FaceStyle style;
    uint32_t first_face, end_face;
} FaceRange;

// The zero value is empty. The reader must ensure that indices are in range and that polygons have 3 or more
// corners.
typedef struct Polygons {
    ARRAY(Vector) positions;
    AttributeList attributes[ATTRIBUTE_COUNT];
    Indices corners;   // a position index per corner
    Indices face_ends; // per face, the index after its last corner
    ARRAY(FaceRange) ranges;
} Polygons;

static inline uint32_t polygons_get_value_count(const Polygons *polygons, Attribute attribute) {
    return (uint32_t)(polygons->attributes[attribute].components.count / ATTRIBUTE_WIDTHS[attribute]);
}

[[nodiscard]] static inline bool import_poll_cancellation(const Import *import, size_t iteration) {
    return iteration % CANCELLATION_POLL_INTERVAL != 0 || import_check_not_cancelled(import);
}

// Each bool function below returns false if allocation fails.
bool polygons_add_value(Polygons *polygons, Attribute attribute, const float *components);
// `uv` and `color` are per-corner values, or nullptr.
bool polygons_add_corner(Polygons *polygons, uint32_t position_index, const float *uv, const float *color);
// Creates a face with `style` from the corners added since the previous face.
bool polygons_end_face(Polygons *polygons, FaceStyle style);
// Assigns `style` to the faces before `end_face` that have no style.
bool polygons_assign_style(Polygons *polygons, uint32_t end_face, FaceStyle style);
// For a file without faces: adds a point with `material` at each position except NaN, which depth cameras
// write for a missing measurement.
bool polygons_add_point_cloud(Polygons *polygons, Material *material);
void polygons_release(Polygons *polygons);

// How a file stores a color channel. Where two ranges are possible, the range is detected from the values.
typedef enum ChannelEncoding {
    CHANNEL_UNTYPED, // 0 to 1, or 0 to 255
    CHANNEL_UINT8,   // 0 to 255
    CHANNEL_INTEGER, // 0 to 255, or 0 to 65535
} ChannelEncoding;

// Converts the colors of `polygons` from sRGB to linear. `encodings` has four elements, or is nullptr if all
// are untyped. NaN means white and opaque. Returns false after a warning in strict mode.
[[nodiscard]] bool import_decode_colors(Import *import, Polygons *polygons, const ChannelEncoding *encodings);

// Adds a finalized mesh to the scene, and releases `polygons`. Returns nullptr on failure.
Mesh *import_build_mesh(Import *import, Polygons *polygons);
// The last step of a reader whose file is one mesh. Releases `polygons`, even if not `is_parsed`.
bool import_build_root_mesh(Import *import, Polygons *polygons, bool is_parsed);

// The following functions are for a reader that fills a Mesh directly.

// The mesh origin that preserves the precision of float positions within `bounds`.
Vector compute_mesh_origin(const Box *bounds);
// Subtracts compute_mesh_origin, rounded to float so that the subtraction is exact, from the positions of
// `mesh`.
void import_recenter_mesh(const Import *import, Mesh *mesh);
// Assigns a white material to the submeshes of `mesh` with vertex colors and no material, which the default
// material would tint.
bool import_assign_vertex_color_material(Import *import, Mesh *mesh);
// The options for every format except glTF.
MeshOptions import_get_mesh_options(const Import *import);
// Adds `primitive_count` triangles, lines or points to the model's total, and checks the total against
// MAX_TRIANGLES.
bool import_count_triangles(Import *import, uint64_t primitive_count);
