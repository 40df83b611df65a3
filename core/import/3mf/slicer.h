// The settings of a PrusaSlicer, Bambu Studio or OrcaSlicer project that affect the appearance.
#pragma once

#include "import/3mf/package.h"
#include "import/3mf/properties.h"

// Filaments are numbered from 1, and 0 selects the filament of the enclosing volume or object.
static constexpr uint32_t MAX_FILAMENTS = 255;

typedef struct Filament {
    bool has_color;
    GroupEntry property; // `property.material` is created on first use
} Filament;

// A range of an object's triangles (PrusaSlicer), or one of its components (Bambu Studio and OrcaSlicer).
typedef struct SlicerVolume {
    uint32_t first_triangle, last_triangle;
    uint32_t component_id;
    uint32_t filament;
    bool is_hidden; // a modifier, a negative volume, or a support blocker or enforcer
} SlicerVolume;

typedef ARRAY(SlicerVolume *) SlicerVolumes;

typedef struct SlicerObject {
    uint32_t id;
    uint32_t filament;
    SlicerVolumes triangle_volumes; // sorted by first_triangle
    SlicerVolumes component_volumes;
} SlicerObject;

typedef struct SlicerProject {
    Import *import;
    Filament *filaments;     // MAX_FILAMENTS + 1 elements, or nullptr until first use
    uint32_t filament_count; // of the project's palette
    ARRAY(SlicerObject *) objects;
    StringMap objects_by_id, volumes_by_ids;
} SlicerProject;

// `project` is empty for a file from another program. Call slicer_release even after a failure.
bool slicer_read_project(SlicerProject *project, Package *package);
void slicer_release(SlicerProject *project);
// The first step of slicer_read_project.
bool slicer_read_palette(SlicerProject *project, Package *package);

// `id` identifies an object in the root part. Returns nullptr if the object has no settings.
const SlicerObject *slicer_find_object(const SlicerProject *project, uint32_t id);

// `object` may be nullptr. Both lookups return a visible volume with filament 0 if none matches.
const SlicerVolume *slicer_find_triangle_volume(const SlicerObject *object, uint32_t triangle_index);
const SlicerVolume *slicer_find_component_volume(const SlicerProject *project, const SlicerObject *object,
                                                 size_t component_index, uint32_t component_id);

// Sets `*material` to the material of `filament`, or to nullptr for the scene's default.
bool slicer_get_material(SlicerProject *project, uint32_t filament, Material **material);
