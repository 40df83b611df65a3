// MTL material libraries, with the PBR statements that Blender and others add.
#pragma once

#include "import/obj/texture_options.h"
#include "import/obj/texture_packing.h"

// A deferred warning, emitted only if a face uses the material.
typedef struct MaterialWarning {
    const char *message;
    SourceLocation location;
    struct MaterialWarning *next_warning;
} MaterialWarning;

typedef struct ObjMaterial {
    Material *material;
    MaterialWarning *warnings, *last_warning;
} ObjMaterial;

// The zero value is an empty table.
typedef struct MaterialTable {
    StringMap materials_by_name, materials_by_folded_name; // of ObjMaterial
    StringMap loaded_libraries;
    ObjMaterial *first_material;
    bool has_missing_library;
} MaterialTable;

// Reads the libraries named on the rest of `line`, an mtllib statement, into `table`.
bool mtl_read_libraries(Import *import, Tokenizer *line, MaterialTable *table);
// Resolves the `name` of a usemtl statement. An undefined `name` gets a default material, which a scene can
// edit. Returns nullptr on failure.
ObjMaterial *mtl_find_or_add_material(Import *import, MaterialTable *table, Token name,
                                      SourceLocation location);
// Emits the deferred warnings of `material`, each message once per model.
[[nodiscard]] bool mtl_emit_warnings(Import *import, ObjMaterial *material);
void mtl_release_table(MaterialTable *table);

// The declarations below are shared by the library table, the parser and the conversion.

// The base color of an undefined material, or of a material with neither Kd nor a texture.
static constexpr double MTL_DEFAULT_GRAY = 0.6;

typedef enum MtlScalar {
    MTL_NS,
    MTL_NI,
    MTL_D,
    MTL_TR,
    MTL_ILLUM,
    MTL_PR,
    MTL_PM,
    MTL_SCALAR_COUNT
} MtlScalar;
typedef enum MtlColor { MTL_KD, MTL_KS, MTL_KE, MTL_TF, MTL_COLOR_COUNT } MtlColor;
typedef enum MtlMap {
    MTL_MAP_KD,
    MTL_MAP_KE,
    MTL_MAP_D,
    MTL_MAP_PR,
    MTL_MAP_PM,
    MTL_NORM,
    MTL_MAP_BUMP,
    MTL_BUMP,
    MTL_MAP_COUNT
} MtlMap;

// A newmtl block. NaN marks an absent value.
typedef struct MtlDefinition {
    ObjMaterial *target;     // nullptr before the first newmtl
    SourceLocation location; // of newmtl
    bool is_from_blender;    // Blender writes linear colors, and has its own scale for Ns
    double scalars[MTL_SCALAR_COUNT];
    double colors[MTL_COLOR_COUNT][3]; // linear
    ImageMap maps[MTL_MAP_COUNT];
    TextureOptions map_options[MTL_MAP_COUNT];
    double bump_scale;
    Token diffuse_map_name, ambient_map_name;
} MtlDefinition;

// usemtl resolves to the first definition of `name`. Returns nullptr on failure.
ObjMaterial *mtl_add_material(Import *import, MaterialTable *table, Token name, SourceLocation location);
// Has no effect if `material` is nullptr. Returns false if allocation fails.
[[nodiscard]] bool mtl_defer_warning(Import *import, ObjMaterial *material, SourceLocation location,
                                     const char *format, ...) PRINTF_LIKE(4);
bool mtl_parse_library(Import *import, MaterialTable *table, const char *path, Bytes bytes);
// Fills `definition->target`, and defers a warning for each term that is ignored or approximated.
bool mtl_convert_definition(Import *import, const MtlDefinition *definition);
