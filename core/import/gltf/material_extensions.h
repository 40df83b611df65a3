// The members of the KHR_materials extensions, and the material parameters that they set.
#pragma once

#include "import/gltf/gltf.h"

typedef enum MemberKind { MEMBER_NUMBER, MEMBER_ANGLE, MEMBER_COLOR, MEMBER_TEXTURE } MemberKind;

typedef struct ExtensionMember {
    const char *extension; // nullptr ends the table
    const char *key;
    MemberKind kind;
    const char *parameter;
    double default_value;        // of a number, or of each channel of a color
    const char *scale_parameter; // for the `scale` of a normal texture; otherwise nullptr
} ExtensionMember;

extern const ExtensionMember MATERIAL_EXTENSION_MEMBERS[];

// The factor from the value of `member` to the parameter's value: angles become degrees.
static inline double get_member_scale(const ExtensionMember *member) {
    return member->kind == MEMBER_ANGLE ? 180 / M_PI : 1;
}

bool gltf_is_material_extension(const char *name);
// Sets every parameter of each extension that `object` has, so that an animation can target default values.
void gltf_read_material_extensions(GltfValue object, Material *material);
