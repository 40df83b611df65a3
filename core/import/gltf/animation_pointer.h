// The interface between the reader of animation channels and the reader of KHR_animation_pointer.
#pragma once

#include "import/gltf/gltf.h"

// A channel whose sampler has not been read yet.
typedef struct ChannelSource {
    struct AnimationReader *reader;
    GltfValue channel, sampler;
} ChannelSource;

// Maps the sampler's output to a track's values: the components of each element, starting at
// `first_component`, are multiplied by `scale`.
typedef struct ComponentSelection {
    int element_width, first_component;
    double scale;
} ComponentSelection;

// Reads the keys of `source->sampler` into `track` and adds the track to the current clip. `track` must have
// its target and its `component_count` set.
void gltf_add_track(const ChannelSource *source, Track track, ComponentSelection selection);

// If `pointer` is `prefix` and an array index, sets `*index` and returns the path after the index, without
// the slash. Otherwise returns nullptr.
const char *parse_pointer_index(const char *pointer, const char *prefix, size_t *index);
// Like parse_pointer_index, for an element of `list`. An index out of range is an error.
const char *parse_element_pointer(GltfValue channel, const char *pointer, const char *prefix, GltfList list,
                                  size_t *index);

// Adds the tracks for `pointer`, a property of a material, a light or a camera. Returns false if the property
// is not supported.
bool gltf_bind_property_pointer(const ChannelSource *source, const char *pointer);
