// Each animation becomes a clip, and each of its channels a track for each object that it targets.
#include "import/gltf/animation_pointer.h"

#include <string.h>

typedef enum ChannelPath {
    PATH_TRANSLATION,
    PATH_ROTATION,
    PATH_SCALE,
    PATH_WEIGHTS,
    PATH_COUNT
} ChannelPath;

// In `last_animation_ids`, the slot after a node's paths is for pointers to single morph weights.
constexpr size_t SINGLE_WEIGHT_SLOT = PATH_COUNT;

typedef struct AnimationReader {
    Clip *clip;
    GltfValue samplers;
    size_t
        *last_animation_ids; // per node and path: the index of the last animation that targets it, plus one
    StringMap targeted_pointers; // the JSON pointers of the current animation
    const double
        *validated_times; // the last input checked to be non-decreasing; channels usually share one input
} AnimationReader;

// Returns PATH_COUNT if `name` is not the name of a ChannelPath.
static ChannelPath parse_channel_path(const char *name) {
    static const char *const path_names[PATH_COUNT] = {"translation", "rotation", "scale", "weights"};
    ChannelPath path = PATH_TRANSLATION;
    while (path < PATH_COUNT && strcmp(name, path_names[path]) != 0)
        path++;
    return path;
}

// The track has no target if `path` is weights and the node has no morph targets.
static Track make_node_track(GltfReader *gltf, size_t node_index, ChannelPath path) {
    Node *node = gltf->object_cache[GLTF_NODES][node_index];
    if (path == PATH_ROTATION)
        return (Track){.target = (double *)&node->orientation, .component_count = 4, .is_quaternion = true};
    if (path != PATH_WEIGHTS)
        return (Track){.target = (double *)(path == PATH_SCALE ? &node->scale : &node->position),
                       .component_count = 3};
    const size_t mesh_index =
        gltf_get_index(gltf_get_list_element(gltf, GLTF_NODES, node_index), "mesh", GLTF_MESHES);
    const LoadedMesh *loaded_mesh = node->morph_weights ? gltf_load_mesh(gltf, mesh_index) : nullptr;
    return loaded_mesh ? (Track){.target = node->morph_weights,
                                 .component_count = (int)loaded_mesh->mesh->morph_targets.count}
                       : (Track){};
}

static bool check_key_times(AnimationReader *reader, const Track *track) {
    if (track->times == reader->validated_times)
        return true;
    reader->validated_times = track->times;
    for (size_t i = 1; i < track->key_count; i++)
        if (track->times[i] < track->times[i - 1])
            return gltf_set_input_error(reader->samplers,
                                        "the time of key %zu is before that of the previous key (%g < %g)", i,
                                        (double)track->times[i], (double)track->times[i - 1]);
    return gltf_charge_memory(reader->samplers, track->key_count, 1);
}

// Returns `values` itself if `selection` is the identity.
static const double *select_components(GltfValue sampler, const double *values, size_t element_count,
                                       size_t width, ComponentSelection selection) {
    if (!values || (selection.scale == 1 && width == (size_t)selection.element_width))
        return values;
    double *selected_values = gltf_allocate_in_scene(sampler, element_count * width, sizeof *selected_values);
    for (size_t i = 0; selected_values && i < element_count * width; i++)
        selected_values[i] = selection.scale * values[i / width * (size_t)selection.element_width +
                                                      (size_t)selection.first_component + i % width];
    return selected_values;
}

static bool read_keys(const ChannelSource *source, ComponentSelection selection, Track *track) {
    static const char *const interpolation_names[] = {"STEP", "LINEAR", "CUBICSPLINE", nullptr};
    const GltfValue sampler = source->sampler;
    track->interpolation =
        (Interpolation)gltf_get_enum(sampler, "interpolation", interpolation_names, INTERPOLATE_LINEAR);
    Accessor *times = gltf_load_accessor(sampler, "input", 1, 1);
    Accessor *values = gltf_load_accessor(sampler, "output", (size_t)selection.element_width,
                                          (size_t)selection.element_width);
    if (!times || !values || times->count == 0)
        return gltf_set_input_error(
            sampler, "a sampler has no keys; input and output must each refer to a nonempty accessor");
    // Morph weights have several elements per key.
    const size_t width = (size_t)MIN(track->component_count, selection.element_width);
    const size_t expected_value_count = times->count * ((size_t)track->component_count / width) *
                                        (track->interpolation == INTERPOLATE_CUBIC ? 3 : 1);
    if (values->count != expected_value_count)
        return gltf_set_input_error(sampler, "a sampler has %zu values, but its %zu keys need %zu",
                                    values->count, times->count, expected_value_count);
    track->key_count = times->count;
    track->times = gltf_read_accessor_numbers(sampler, times);
    track->values = select_components(sampler, gltf_read_accessor_numbers(sampler, values), values->count,
                                      width, selection);
    return track->times && track->values && check_key_times(source->reader, track);
}

void gltf_add_track(const ChannelSource *source, Track track, ComponentSelection selection) {
    Clip *clip = source->reader->clip;
    if (!gltf_charge_memory(source->channel, 1, sizeof track) || !read_keys(source, selection, &track))
        return;
    clip->duration = fmax(clip->duration, track.times[track.key_count - 1]);
    gltf_check_memory(source->channel.gltf, array_push(&clip->tracks, track));
}

// ---- Nodes ----

static size_t *get_last_animation_id(const ChannelSource *source, size_t node_index, size_t slot_index) {
    return &source->reader->last_animation_ids[node_index * (PATH_COUNT + 1) + slot_index];
}

static bool is_path_animated(const ChannelSource *source, size_t node_index, size_t slot_index) {
    return *get_last_animation_id(source, node_index, slot_index) == source->channel.index + 1;
}

static void add_node_track(const ChannelSource *source, size_t node_index, const char *path_name) {
    const ChannelPath path = parse_channel_path(path_name);
    if (is_path_animated(source, node_index, path) ||
        (path == PATH_WEIGHTS && is_path_animated(source, node_index, SINGLE_WEIGHT_SLOT))) {
        gltf_warn_once(source->channel, "duplicate channel",
                       "a duplicate channel for nodes[%zu].%s is ignored", node_index, path_name);
        return;
    }
    *get_last_animation_id(source, node_index, path) = source->channel.index + 1;
    const Track track = make_node_track(source->channel.gltf, node_index, path);
    if (track.target)
        gltf_add_track(source, track,
                       (ComponentSelection){path == PATH_WEIGHTS ? 1 : track.component_count, 0, 1});
}

static bool add_single_weight_track(const ChannelSource *source, size_t node_index, size_t weight_index) {
    const Track weights_track = make_node_track(source->channel.gltf, node_index, PATH_WEIGHTS);
    if (weight_index >= (size_t)weights_track.component_count ||
        is_path_animated(source, node_index, PATH_WEIGHTS))
        return false;
    *get_last_animation_id(source, node_index, SINGLE_WEIGHT_SLOT) = source->channel.index + 1;
    gltf_add_track(source, (Track){.target = weights_track.target + weight_index, .component_count = 1},
                   (ComponentSelection){1, 0, 1});
    return true;
}

// Returns false if `path` is not a supported property.
static bool bind_node_pointer(const ChannelSource *source, size_t node_index, const char *path) {
    GltfReader *gltf = source->channel.gltf;
    size_t weight_index = 0;
    const char *weight_suffix = parse_pointer_index(path, "weights/", &weight_index);
    if (weight_suffix)
        return !*weight_suffix && add_single_weight_track(source, node_index, weight_index);
    if (parse_channel_path(path) != PATH_COUNT) {
        add_node_track(source, node_index, path);
        return true;
    }
    if (strcmp(path, "extensions/KHR_node_visibility/visible") != 0)
        return false;
    Node *node = gltf->object_cache[GLTF_NODES][node_index];
    gltf->has_visibility_tracks = true;
    gltf_add_track(source, (Track){.target = &node->visibility, .component_count = 1, .is_visibility = true},
                   (ComponentSelection){1, 0, 1});
    return true;
}

// ---- Channels ----

static void bind_json_pointer(const ChannelSource *source, const char *pointer) {
    const GltfValue channel = source->channel;
    if (string_map_find(&source->reader->targeted_pointers, pointer)) {
        gltf_warn_once(channel, "duplicate channel", "a duplicate channel for '%.200s' is ignored", pointer);
        return;
    }
    if (!gltf_check_memory(channel.gltf,
                           string_map_insert(&source->reader->targeted_pointers, pointer, channel.gltf)))
        return;
    size_t node_index = 0;
    const char *node_path = parse_element_pointer(channel, pointer, "/nodes/", GLTF_NODES, &node_index);
    const bool is_bound = node_path ? bind_node_pointer(source, node_index, node_path)
                                    : gltf_bind_property_pointer(source, pointer);
    if (!is_bound && !strstr(pointer, "/extras/"))
        gltf_warn_once(channel, "channel pointer",
                       "the channel for '%.200s' is ignored: the property cannot be animated", pointer);
}

static void add_channel(AnimationReader *reader, GltfValue channel) {
    const GltfValue target = gltf_get_object(channel, "target");
    const size_t node_index = gltf_get_index(target, "node", GLTF_NODES);
    const char *path = gltf_get_string(target, "path", "");
    const char *pointer =
        gltf_get_string(gltf_get_extension(target, "KHR_animation_pointer"), "pointer", nullptr);
    const size_t sampler_index = gltf_require_size(channel, "sampler");
    if (sampler_index >= gltf_get_array_length(reader->samplers))
        gltf_report_invalid_input(channel, "a channel refers to sampler %zu, but there are only %zu",
                                  sampler_index, gltf_get_array_length(reader->samplers));
    const ChannelSource source = {
        reader, channel, gltf_get_object(gltf_get_array_element(reader->samplers, sampler_index), nullptr)};
    gltf_warn_about_extensions(channel);
    gltf_warn_about_extensions(target);
    if (!gltf_check_not_cancelled(channel.gltf))
        return;
    if (pointer)
        bind_json_pointer(&source, pointer);
    else if (parse_channel_path(path) != PATH_COUNT && node_index != GLTF_NONE)
        add_node_track(&source, node_index, path);
    // An unknown extension that defines the path has its own warning.
    else if (parse_channel_path(path) == PATH_COUNT &&
             json_object_size(json_object_get(target.json, "extensions")) == 0)
        gltf_warn_once(channel, "channel path", "a channel with the unknown path '%.100s' is ignored", path);
}

static void add_clip(AnimationReader *reader, GltfValue object) {
    GltfReader *gltf = object.gltf;
    char name_buffer[GLTF_NAME_SIZE];
    const char *name = gltf_get_name(object, "animation", name_buffer);
    const GltfValue channels = gltf_get_array(object, "channels");
    reader->samplers = gltf_get_array(object, "samplers");
    reader->clip = gltf->has_failed ? nullptr : scene_add_clip(gltf->scene, name, gltf->import->error);
    if (!gltf_check_result(gltf, reader->clip != nullptr))
        return;
    reader->clip->is_looping = true;
    gltf_warn_about_extensions(object);
    for (size_t i = 0; i < gltf_get_array_length(channels) && !gltf->has_failed; i++)
        add_channel(reader, gltf_get_object(gltf_get_array_element(channels, i), nullptr));
    string_map_release(&reader->targeted_pointers);
}

bool gltf_load_animations(GltfReader *gltf) {
    const GltfValue root = {.gltf = gltf};
    AnimationReader reader = {.last_animation_ids =
                                  gltf_allocate_scratch(root, gltf_get_list_length(gltf, GLTF_NODES),
                                                        (PATH_COUNT + 1) * sizeof(size_t))};
    for (size_t i = 0; i < gltf_get_list_length(gltf, GLTF_ANIMATIONS) && !gltf->has_failed; i++)
        add_clip(&reader, gltf_get_list_element(gltf, GLTF_ANIMATIONS, i));
    return !gltf->has_failed;
}
