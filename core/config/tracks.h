// Builds the clip that plays a section's keyframes.
#pragma once

#include "config/document.h"

// Removes all tracks of `section`, before `section` is applied.
[[nodiscard]] bool section_clear_tracks(Config *config, Section *section);

// Adds a track for the keyframes of `assignment`. `track` specifies the destination of the values. `param`
// specifies their type, and must outlive the scene.
[[nodiscard]] bool section_add_track(Config *config, Section *section, const Assignment *assignment,
                                     const TinctParam *param, Track track);

// Removes the tracks that animate `material`. The removal cannot be rolled back.
void section_remove_material_tracks(Section *section, const Material *material);
