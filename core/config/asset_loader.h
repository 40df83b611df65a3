// Resolves the values of texture and mesh keys to assets, and loads each asset on first use.
#pragma once

#include "config/document.h"

typedef struct MeshRequest {
    int division_count; // of a primitive
    UpAxis up_axis;
    bool has_crease;
    double crease_degrees;
    const char *archive_entry, *scene, *variant; // as in ImportOptions
    bool is_geometry_only;
} MeshRequest;

// Sets `*asset` to a mesh or a model, or to nullptr for "none". Acquires no reference.
[[nodiscard]] bool load_mesh_asset(Config *config, const Assignment *assignment, const MeshRequest *request,
                                   Asset **asset);

// Sets `*image` or `*mesh` to the asset's content, or to nullptr for "none". `assignment` retains the asset,
// so the file is read once.
[[nodiscard]] bool resolve_assigned_image(Config *config, Assignment *assignment, const Image **image);
[[nodiscard]] bool resolve_assigned_mesh(Config *config, Assignment *assignment, const Mesh **mesh);
