// Maps the draw items of a SceneEvaluator back to the scene objects that they were made from.
#pragma once

#include "plugin/material_cache.h"
#include "raster/draw_item.h"
#include "raster/projection.h"

// The ShaderProgram of every evaluated draw item is the first member of this struct.
typedef struct MaterialProgram {
    ShaderProgram program;
    ShaderChain *chain;
} MaterialProgram;

typedef enum ItemFraming : uint8_t {
    ITEM_FRAMING_INCLUDED,
    ITEM_FRAMING_EXCLUDED, // by `node.framed`: still affects the clip planes and the shadow maps
    ITEM_FRAMING_OUTLIER,  // excluded from all bounds
} ItemFraming;

static inline Node *get_item_node(const DrawItem *item) {
    return item->user_data;
}

// `item->user_tag` is ITEM_FRAMING_INCLUDED or ITEM_FRAMING_OUTLIER.
static inline ItemFraming get_item_framing(const DrawItem *item) {
    return get_item_node(item)->has_unframed_ancestry ? ITEM_FRAMING_EXCLUDED : item->user_tag;
}

static inline ShaderChain *get_item_chain(const DrawItem *item) {
    return ((const MaterialProgram *)item->program)->chain;
}

// The index of the last layer that the plugin of `program` displaces, or -1.
static inline int find_outermost_displaced_layer(const ShaderProgram *program) {
    int layer_index = program->plugin->displace ? program->plan->layer_count - 1 : -1;
    while (layer_index >= 0 && !program->plan->layers[layer_index].displaced)
        layer_index--;
    return layer_index;
}
