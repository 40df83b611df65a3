// Ambient occlusion in world space: a grid of visibility probes, fitted to the scene. The grid does not
// depend on the camera, so all views of a static scene share one grid.
#pragma once

#include "base/hash.h"
#include "render/device.h"
#include "render/frame_state.h"

#include <tinct/lanes/occlusion.h>

typedef struct OcclusionVolume {
    const uint32_t *probe_pairs; // in the device's attachment pool
    int size[3];                 // in probes along each axis
    Affine grid_from_world;
    Hash occluder_hash; // the hash of the inputs from which the probes were computed
} OcclusionVolume;

// Recomputes the probes unless the occluders are unchanged, as after a camera edit. `asset_version` must
// change with the contents of any mesh, and `state->framed_bounds` must have a positive radius.
[[nodiscard]] bool occlusion_volume_update(OcclusionVolume *volume, RenderDevice *device,
                                           const FrameState *state, uint64_t asset_version,
                                           TinctError *error);

// Returns a checksum of the occluder opacities in `state`, which a plan can change independently of geometry.
double compute_opacity_checksum(const FrameState *state);

// Returns the plugin representation of `volume` for the view of `projection`.
TinctOcclusion occlusion_volume_orient(const OcclusionVolume *volume, const Projection *projection);
