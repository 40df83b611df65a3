#include "import/3mf/layers.h"

#include "image/deferred_image.h"

// Exported texture coordinates of 0 or 1 have rounding errors.
static constexpr float UV_TOLERANCE = 1e-4F;

bool layer_exceeds_texture(const PropertyLayer *layer) {
    for (size_t axis = 0; axis < 2; axis++)
        for (size_t i = 0; layer->group->texture.is_untiled[axis] && i < 3; i++)
            if (fabsf(layer->corners[i]->uv[axis] - 0.5F) > 0.5F + UV_TOLERANCE)
                return true;
    return false;
}

bool layer_is_opaque(const PropertyLayer *layer) {
    if (is_texture_layer(layer))
        return !image_is_translucent(layer_get_map(layer)->image) && !layer_exceeds_texture(layer);
    return layer->corners[0]->color[3] == 1 && layer->corners[1]->color[3] == 1 &&
           layer->corners[2]->color[3] == 1;
}

static bool has_base_material(const LayerStack *stack) {
    return stack->layer_count > 0 && stack->layers[0].group->kind == GROUP_MATERIALS;
}

static void push_layer(LayerStack *stack, PropertyLayer layer) {
    if (is_texture_layer(&layer) && !layer.group->texture.material)
        return;
    // A base material is retained, because a later multiplied layer can reduce alpha.
    if (stack->layer_count > 0 && !layer.is_multiplied && layer_is_opaque(&layer))
        stack->layer_count = has_base_material(stack) ? 1 : 0;
    stack->layers[stack->layer_count++] = layer;
}

void collect_layers(const PropertyReference *properties, LayerStack *stack) {
    const PropertyGroup *group = properties->group;
    const bool is_multiproperty = group && group->kind == GROUP_MULTI;
    const size_t layer_count = is_multiproperty ? group->source_count : group != nullptr;
    stack->layer_count = 0;
    for (size_t i = 0; i < layer_count; i++) {
        PropertyLayer layer = {is_multiproperty ? group->sources[i].group : group,
                               .is_multiplied = is_multiproperty && group->sources[i].is_multiplied};
        for (size_t k = 0; k < 3; k++) {
            const size_t property_index = properties->indices[k];
            layer.corners[k] =
                &layer.group->entries
                     .items[is_multiproperty ? group->layer_indices.items[property_index * layer_count + i]
                                             : property_index];
        }
        push_layer(stack, layer);
    }
}

static Texel mix_colors(Texel lower_color, Texel upper_color) {
    const float alpha = upper_color[3];
    upper_color[3] = 1;
    return upper_color * alpha + lower_color * (1 - alpha);
}

// The layers above a base material are accumulated first, and the result is mixed onto it.
Texel blend_layers(const LayerStack *stack, const Texel *colors) {
    const size_t first_layer_index = stack->layer_count > 1 && has_base_material(stack) ? 1 : 0;
    Texel color = colors[first_layer_index];
    for (size_t i = first_layer_index + 1; i < stack->layer_count; i++)
        color = stack->layers[i].is_multiplied ? color * colors[i] : mix_colors(color, colors[i]);
    if (first_layer_index > 0)
        color = mix_colors(colors[0], color);
    color[3] = 1;
    return color;
}

Texel layer_interpolate_color(const PropertyLayer *layer, const float weights[3]) {
    const GroupEntry *const *corners = layer->corners;
    for (size_t i = 0; i < 3; i++)
        if (weights[i] == 1 || (corners[0] == corners[1] && corners[0] == corners[2]))
            return (Texel){corners[i]->color[0], corners[i]->color[1], corners[i]->color[2],
                           corners[i]->color[3]};
    Texel color = {};
    for (size_t i = 0; i < 3; i++)
        color += weights[i] * (Texel){corners[i]->encoded_color[0], corners[i]->encoded_color[1],
                                      corners[i]->encoded_color[2], corners[i]->color[3]};
    for (int channel = 0; channel < 3; channel++)
        color[channel] = (float)convert_srgb_to_linear(color[channel]);
    return color;
}

void layer_interpolate_uv(const PropertyLayer *layer, const float weights[3], float uv[2]) {
    for (size_t axis = 0; axis < 2; axis++)
        uv[axis] = weights[0] * layer->corners[0]->uv[axis] + weights[1] * layer->corners[1]->uv[axis] +
                   weights[2] * layer->corners[2]->uv[axis];
}
