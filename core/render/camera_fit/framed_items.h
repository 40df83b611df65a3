// Selects the draw items that the camera is fitted to.
#pragma once

#include "render/frame_state.h"

// Marks the items that are outliers, given their transforms in `state`. Returns true if any item's
// classification changed, which invalidates the bounds in `state`.
//
// Whole items are outliers only in a static standalone model. A scene file uses the key `node.framed`
// instead.
bool framed_items_classify(const FrameState *state, const Scene *scene);

// The number of primitives that are omitted as outliers and are far outside `state->framed_bounds`.
uint64_t framed_items_count_outliers(const FrameState *state);
