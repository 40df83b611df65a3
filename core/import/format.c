#include "import/format.h"

#include <string.h>

static const ModelFormat MODEL_FORMATS[] = {
    {"obj", read_obj, &OBJ_SCANNER, .up = UP_Y},
    {"stl", read_stl, nullptr, .up = UP_Z, .is_streamed = true},
    {"ply", read_ply, &PLY_SCANNER, .up = UP_Y},
    {"off", read_off, nullptr, .up = UP_Y},
    {"3mf", read_3mf, nullptr, .up = UP_Z},
    {"gltf", read_gltf, &GLTF_SCANNER, .up = UP_Y},
    {"glb", read_gltf, &GLTF_SCANNER, .up = UP_Y},
    {"3ds", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"ac", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"amf", read_amf, &FILE_NAME_SCANNER, .up = UP_Z},
    {"ase", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"b3d", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"blend", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Z},
    {"cob", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Z},
    {"dae", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"dxf", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"fbx", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"ifc", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"iqm", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"lwo", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"lws", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"lxo", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"md2", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"md3", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"md5mesh", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"mdl", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"ms3d", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"ogex", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Z},
    {"pmx", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"smd", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Z},
    {"x", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"x3d", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"xgl", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"zae", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
    {"zip", read_zip, nullptr, .up = UP_Y},
    {"zgl", read_with_assimp, &FILE_NAME_SCANNER, .up = UP_Y},
};

const ModelFormat *import_find_format(const char *path) {
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(MODEL_FORMATS); i++)
        if (is_equal_ignoring_case(dot + 1, MODEL_FORMATS[i].extension))
            return &MODEL_FORMATS[i];
    return nullptr;
}

bool import_is_supported(const char *path) {
    return import_find_format(path) != nullptr;
}
