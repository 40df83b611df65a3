// Node animations.
#include "base/limits.h"
#include "import/assimp/exporter.h"

#include <assimp/cimport.h>
#include <math.h>
#include <string.h>

// Used if mTicksPerSecond is not positive.
constexpr double DEFAULT_TICKS_PER_SECOND = 25;

typedef struct KeyframeList {
    size_t component_count;
    double ticks_per_second;
    ARRAY(float) times;
    ARRAY(float) values;
} KeyframeList;

// Omits the keyframe if `time_in_ticks` or `components` is out of range, or if it precedes the last of
// `keyframes`.
static void add_keyframe(KeyframeList *keyframes, double time_in_ticks, const float components[4]) {
    const float time = (float)(time_in_ticks / keyframes->ticks_per_second);
    bool is_valid =
        fabsf(time) < MAX_COORDINATE &&
        (keyframes->times.count == 0 || time >= keyframes->times.items[keyframes->times.count - 1]);
    for (size_t i = 0; i < 4; i++)
        is_valid &= fabsf(components[i]) < MAX_COORDINATE;
    if (!is_valid)
        return;
    require_memory(array_push(&keyframes->times, time));
    for (size_t i = 0; i < keyframes->component_count; i++)
        require_memory(array_push(&keyframes->values, components[i]));
}

static KeyframeList convert_vector_keyframes(const struct aiVectorKey *source_keyframes,
                                             unsigned keyframe_count, double ticks_per_second) {
    KeyframeList keyframes = {3, .ticks_per_second = ticks_per_second};
    for (unsigned i = 0; i < keyframe_count; i++)
        add_keyframe(&keyframes, source_keyframes[i].mTime,
                     (float[4]){source_keyframes[i].mValue.x, source_keyframes[i].mValue.y,
                                source_keyframes[i].mValue.z});
    return keyframes;
}

static KeyframeList convert_rotation_keyframes(const struct aiQuatKey *source_keyframes,
                                               unsigned keyframe_count, double ticks_per_second) {
    KeyframeList keyframes = {4, .ticks_per_second = ticks_per_second};
    for (unsigned i = 0; i < keyframe_count; i++) {
        const struct aiQuaternion rotation = source_keyframes[i].mValue;
        add_keyframe(&keyframes, source_keyframes[i].mTime,
                     (float[4]){rotation.x, rotation.y, rotation.z, rotation.w});
    }
    return keyframes;
}

// Releases `keyframes`.
static void add_channel(Exporter *exporter, json_t *animation, json_t *node_index, const char *target_path,
                        KeyframeList keyframes) {
    if (keyframes.times.count > 0) {
        const json_int_t sampler_index = (json_int_t)json_array_size(json_object_get(animation, "samplers"));
        json_t *input_accessor =
            exporter_add_float_accessor(exporter, keyframes.times.items, keyframes.times.count, 1);
        json_t *output_accessor = exporter_add_float_accessor(
            exporter, keyframes.values.items, keyframes.times.count, keyframes.component_count);
        append_to_member(animation, "samplers",
                         json_pack("{so so}", "input", input_accessor, "output", output_accessor));
        append_to_member(animation, "channels",
                         json_pack("{sI s{sO ss}}", "sampler", sampler_index, "target", "node", node_index,
                                   "path", target_path));
    }
    free(keyframes.times.items);
    free(keyframes.values.items);
}

// An animated glTF node cannot have a matrix.
static void decompose_node_matrix(const Exporter *exporter, size_t node_index) {
    json_t *node = json_array_get(json_object_get(exporter->document, "nodes"), node_index);
    if (json_object_del(node, "matrix") != 0)
        return;
    struct aiVector3D scale;
    struct aiQuaternion rotation;
    struct aiVector3D position;
    aiDecomposeMatrix(&exporter->nodes.items[node_index]->mTransformation, &scale, &rotation, &position);
    json_object_set_new(node, "translation",
                        create_json_number_array((float[]){position.x, position.y, position.z}, 3));
    json_object_set_new(
        node, "rotation",
        create_json_number_array((float[]){rotation.x, rotation.y, rotation.z, rotation.w}, 4));
    json_object_set_new(node, "scale", create_json_number_array((float[]){scale.x, scale.y, scale.z}, 3));
}

static void export_animation(Exporter *exporter, const struct aiAnimation *source_animation) {
    const double ticks_per_second =
        source_animation->mTicksPerSecond > 0 ? source_animation->mTicksPerSecond : DEFAULT_TICKS_PER_SECOND;
    json_t *animation = json_pack("{so}", "name", create_json_name(source_animation->mName));
    for (unsigned i = 0; i < source_animation->mNumChannels; i++) {
        const struct aiNodeAnim *channel = source_animation->mChannels[i];
        json_t *node_index = exporter_find_node_index(exporter, &channel->mNodeName);
        if (!node_index)
            continue;
        decompose_node_matrix(exporter, (size_t)json_integer_value(node_index));
        add_channel(
            exporter, animation, node_index, "translation",
            convert_vector_keyframes(channel->mPositionKeys, channel->mNumPositionKeys, ticks_per_second));
        add_channel(
            exporter, animation, node_index, "rotation",
            convert_rotation_keyframes(channel->mRotationKeys, channel->mNumRotationKeys, ticks_per_second));
        add_channel(
            exporter, animation, node_index, "scale",
            convert_vector_keyframes(channel->mScalingKeys, channel->mNumScalingKeys, ticks_per_second));
    }
    if (json_object_get(animation, "channels"))
        exporter_add_element(exporter, "animations", animation);
}

void export_animations(Exporter *exporter) {
    for (unsigned i = 0; i < exporter->scene->mNumAnimations; i++)
        export_animation(exporter, exporter->scene->mAnimations[i]);
}
