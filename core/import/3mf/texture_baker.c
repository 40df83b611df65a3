#include "import/3mf/texture_baker.h"

#include "import/materials.h"

// The pixel limit for a model's baked images, which increases by 1 for each byte of decoded textures.
static constexpr uint64_t BASE_BAKED_PIXEL_LIMIT = 1 << 22;
static constexpr size_t MAX_BAKED_MATERIALS = 1024;
// An untiled edge gets a border of this fraction of the size, so that clamped samples read the border in all
// except the coarsest mip levels.
static constexpr int BORDER_DIVISOR = 8;
static constexpr int MIN_BORDERED_SIZE = 512;
static constexpr size_t ENCODING_TABLE_SIZE = 1 << 13;
static constexpr size_t ROWS_PER_TASK = 16;

// The inputs that determine a layer's contribution to the image. The struct has no padding.
typedef struct LayerKey {
    uint64_t material_index, flags;
    float color[4];
} LayerKey;

typedef struct TextureBaker {
    const ModelReader *model;
    const LayerStack *stack;
    int size[2], border[2]; // in texels; `size` excludes the borders
    Image *image;
    uint8_t byte_from_linear[ENCODING_TABLE_SIZE + 1];
} TextureBaker;

static int wrap_index(double coordinate, int size, TinctWrap wrap) {
    if (coordinate < 0 || coordinate >= size) {
        const double period = wrap == TINCT_WRAP_MIRROR ? 2.0 * size : size;
        if (wrap != TINCT_WRAP_CLAMP)
            coordinate -= period * floor(coordinate / period);
        if (wrap == TINCT_WRAP_MIRROR && coordinate >= size)
            coordinate = period - 1 - coordinate;
    }
    return (int)MIN(MAX(coordinate, 0), size - 1);
}

static Texel fetch_texel(const ImageMap *map, double x, double y, const float linear_from_byte[256]) {
    const Image *image = map->image;
    const size_t offset =
        4 * ((size_t)wrap_index(y, image->height, map->sampler.wrap[1]) * (size_t)image->width +
             (size_t)wrap_index(x, image->width, map->sampler.wrap[0]));
    if (image->is_hdr) {
        const float *values = (const float *)image->pixels + offset;
        return (Texel){values[0], values[1], values[2], values[3]};
    }
    const uint8_t *bytes = (const uint8_t *)image->pixels + offset;
    return (Texel){linear_from_byte[bytes[0]], linear_from_byte[bytes[1]], linear_from_byte[bytes[2]],
                   (float)bytes[3] / UINT8_MAX};
}

Texel layer_sample_texture(const PropertyLayer *layer, const float uv[2], const float linear_from_byte[256]) {
    static constexpr double center_tolerance = 1 / 256.0;
    const ImageMap *map = layer_get_map(layer);
    const double x = (double)uv[0] * map->image->width - 0.5;
    const double y = (double)uv[1] * map->image->height - 0.5;
    const double nearest_x = floor(x + 0.5);
    const double nearest_y = floor(y + 0.5);
    Texel color = {};
    if (map->sampler.nearest || fabs(x - nearest_x) + fabs(y - nearest_y) < center_tolerance)
        color = fetch_texel(map, nearest_x, nearest_y, linear_from_byte);
    else
        for (int row = 0; row < 2; row++)
            for (int column = 0; column < 2; column++)
                color += (float)((1 - fabs(floor(x) + column - x)) * (1 - fabs(floor(y) + row - y))) *
                         fetch_texel(map, floor(x) + column, floor(y) + row, linear_from_byte);
    for (size_t axis = 0; axis < 2; axis++)
        if (layer->group->texture.is_untiled[axis] && (uv[axis] < 0 || uv[axis] > 1))
            color[3] = 0;
    return color;
}

static bool is_equal_array(const float *left, const float *right, size_t element_count) {
    for (size_t i = 0; i < element_count; i++)
        if (left[i] != right[i])
            return false;
    return true;
}

static bool is_layer_bakeable(const PropertyLayer *layer, const PropertyLayer *texture_layer) {
    const GroupEntry *const *corners = layer->corners;
    for (size_t i = 0; i < 3; i++) {
        if (is_texture_layer(layer) ? !is_equal_array(corners[i]->uv, texture_layer->corners[i]->uv, 2)
                                    : !is_equal_array(corners[i]->color, corners[0]->color, 4))
            return false;
    }
    return !is_texture_layer(layer) ||
           memcmp(layer_get_map(layer)->sampler.wrap, layer_get_map(texture_layer)->sampler.wrap,
                  sizeof(TinctWrap[2])) == 0;
}

static LayerKey get_layer_key(const PropertyLayer *layer) {
    LayerKey key = {.flags = (uint64_t)layer->group->kind << 2 | layer->is_multiplied};
    if (is_texture_layer(layer)) {
        key.material_index = layer->group->texture.material->index;
        key.flags |= (uint64_t)layer_exceeds_texture(layer) << 1;
    } else {
        memcpy(key.color, layer->corners[0]->color, sizeof key.color);
    }
    return key;
}

static void select_dimensions(TextureBaker *baker) {
    bool has_border[2] = {};
    for (size_t i = 0; i < baker->stack->layer_count; i++) {
        const PropertyLayer *layer = &baker->stack->layers[i];
        if (!is_texture_layer(layer))
            continue;
        baker->size[0] = MAX(baker->size[0], layer_get_map(layer)->image->width);
        baker->size[1] = MAX(baker->size[1], layer_get_map(layer)->image->height);
        for (size_t axis = 0; axis < 2; axis++)
            has_border[axis] |= layer->group->texture.is_untiled[axis] && layer_exceeds_texture(layer);
    }
    for (size_t axis = 0; axis < 2; axis++) {
        // The transition to the border is one texel wide, so a small texture is enlarged.
        baker->size[axis] *= has_border[axis] ? MAX(MIN_BORDERED_SIZE / baker->size[axis], 1) : 1;
        baker->border[axis] = has_border[axis] ? baker->size[axis] / BORDER_DIVISOR : 0;
    }
}

static void bake_pixel(const TextureBaker *baker, Texel *colors, const float uv[2], uint8_t pixel[4]) {
    for (size_t i = 0; i < baker->stack->layer_count; i++)
        if (is_texture_layer(&baker->stack->layers[i]))
            colors[i] = layer_sample_texture(&baker->stack->layers[i], uv, baker->model->linear_from_byte);
    const Texel color = blend_layers(baker->stack, colors);
    for (int channel = 0; channel < 3; channel++) {
        const float component = color[channel] > 0 ? MIN(color[channel], 1) : 0;
        pixel[channel] = baker->byte_from_linear[(size_t)(component * (float)ENCODING_TABLE_SIZE + 0.5F)];
    }
    pixel[3] = UINT8_MAX;
}

static void bake_rows(void *context, size_t begin, size_t end, int) {
    const TextureBaker *baker = context;
    Texel colors[MAX_LAYERS];
    for (size_t i = 0; i < baker->stack->layer_count; i++)
        colors[i] = layer_interpolate_color(&baker->stack->layers[i], (float[]){1, 0, 0});
    uint8_t *pixel = (uint8_t *)baker->image->pixels + 4 * begin * (size_t)baker->image->width;
    for (int y = (int)begin; y < (int)end && !import_is_cancelled(baker->model->import); y++)
        for (int x = 0; x < baker->image->width; x++, pixel += 4)
            bake_pixel(baker, colors,
                       (float[]){((float)(x - baker->border[0]) + 0.5F) / (float)baker->size[0],
                                 ((float)(y - baker->border[1]) + 0.5F) / (float)baker->size[1]},
                       pixel);
}

static bool bake_image(TextureBaker *baker, int width, int height) {
    Import *import = baker->model->import;
    Image *image = allocate_zeroed(1, sizeof *image);
    if (!image)
        return set_memory_error(import->error);
    *image = (Image){
        .width = width, .height = height, .pixels = allocate_zeroed((size_t)width * (size_t)height, 4)};
    if (!scene_add_image(import->scene, image, import->error))
        return false;
    if (!image->pixels)
        return set_memory_error(import->error);
    for (size_t i = 0; i <= ENCODING_TABLE_SIZE; i++)
        baker->byte_from_linear[i] =
            (uint8_t)lround(UINT8_MAX * convert_linear_to_srgb((double)i / ENCODING_TABLE_SIZE));
    baker->image = image;
    thread_pool_run(import->options->pool, (size_t)height, ROWS_PER_TASK, bake_rows, baker);
    return import_check_not_cancelled(import);
}

static bool is_within_baking_limits(const ModelReader *model, int width, int height) {
    return model->baked_material_count < MAX_BAKED_MATERIALS &&
           image_check_size(width, height, (SourceLocation){}, nullptr) &&
           model->baked_pixel_count + (uint64_t)width * (uint64_t)height <=
               BASE_BAKED_PIXEL_LIMIT + MIN(model->import->decoded_image_size, MAX_UNCOMPRESSED_BYTES / 4);
}

static bool add_baked_material(ModelReader *model, const LayerStack *stack,
                               const PropertyLayer *texture_layer, Material **material) {
    TextureBaker baker = {.model = model, .stack = stack, .size = {1, 1}};
    select_dimensions(&baker);
    const int bordered_size[2] = {baker.size[0] + 2 * baker.border[0], baker.size[1] + 2 * baker.border[1]};
    if (!is_within_baking_limits(model, bordered_size[0], bordered_size[1]))
        return true;
    model->baked_material_count++;
    model->baked_pixel_count += (uint64_t)bordered_size[0] * (uint64_t)bordered_size[1];
    if (!bake_image(&baker, bordered_size[0], bordered_size[1]) ||
        !(*material = import_add_material(model->import, "layers", import_get_location(model->import))))
        return false;
    ImageMap *map = &(*material)->texture;
    *map = IMAGE_MAP(baker.image);
    map->sampler = layer_get_map(texture_layer)->sampler;
    for (size_t axis = 0; axis < 2; axis++) {
        map->transform[axis][axis] = (float)baker.size[axis] / (float)bordered_size[axis];
        map->transform[axis][2] = (float)baker.border[axis] / (float)bordered_size[axis];
    }
    return true;
}

bool bake_layers(ModelReader *model, const LayerStack *stack, const PropertyLayer *texture_layer,
                 Material **material) {
    LayerKey keys[MAX_LAYERS];
    *material = nullptr;
    for (size_t i = 0; i < stack->layer_count; i++) {
        if (!is_layer_bakeable(&stack->layers[i], texture_layer))
            return true;
        keys[i] = get_layer_key(&stack->layers[i]);
    }
    const size_t key_size = stack->layer_count * sizeof *keys;
    *material = string_map_find_bytes(&model->baked_materials, keys, key_size);
    if (*material)
        return true;
    return add_baked_material(model, stack, texture_layer, material) &&
           (!*material || string_map_insert_bytes(&model->baked_materials, keys, key_size, *material) ||
            set_memory_error(model->import->error));
}
