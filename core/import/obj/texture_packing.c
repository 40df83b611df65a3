#include "import/obj/texture_packing.h"

#include "image/deferred_image.h"
#include "import/materials.h"

#include <string.h>

// A packed texture covers at most MAX_PERIOD_COUNT periods of the base map, and is at most MAX_PERIOD_COUNT
// times as wide or high as the larger map, up to MAX_ENLARGED_SIZE.
static constexpr int MAX_PERIOD_COUNT = 16;
static constexpr int MAX_ENLARGED_SIZE = 4096;
static constexpr double PERIOD_TOLERANCE = 1e-4;

// One axis of a map: its coordinate is scale * t + offset.
typedef struct MapAxis {
    double scale, offset;
    int size;
    TinctWrap wrap;
} MapAxis;

// For `packed_axis`, t is a texture coordinate. For the inputs, t is the coordinate of the packed texture.
typedef struct AxisLayout {
    MapAxis packed_axis, inputs[2];
} AxisLayout;

// The struct has no padding, so that its bytes can be hashed.
typedef struct PackingKey {
    Hash images[2];
    AxisLayout axes[2];
    ValueRange range;
    ImageChannel source_channel, target_channel;
} PackingKey;

// Two texel indices, and the weight of the second texel.
typedef struct LinearTaps {
    size_t indices[2];
    double weight;
} LinearTaps;

static MapAxis get_map_axis(const ImageMap *map, int axis) {
    return (MapAxis){map->transform[axis][axis], map->transform[axis][2],
                     axis == 0 ? map->image->width : map->image->height, map->sampler.wrap[axis]};
}

// Returns the number of periods of `base_axis` after which both maps repeat, or 0.
static int find_common_period(MapAxis base_axis, MapAxis scalar_axis) {
    if (base_axis.scale == 0 || base_axis.wrap != scalar_axis.wrap)
        return 0;
    if (base_axis.wrap != TINCT_WRAP_REPEAT)
        return base_axis.scale == scalar_axis.scale && base_axis.offset == scalar_axis.offset;
    for (int period_count = 1; period_count <= MAX_PERIOD_COUNT; period_count++)
        if (fabs(remainder(period_count * scalar_axis.scale / base_axis.scale, 1)) < PERIOD_TOLERANCE)
            return period_count;
    return 0;
}

static AxisLayout compute_axis_layout(MapAxis base_axis, MapAxis scalar_axis, bool *is_approximate) {
    const int period_count = find_common_period(base_axis, scalar_axis);
    AxisLayout layout = {.packed_axis = {.scale = 1, .wrap = base_axis.wrap},
                         .inputs = {base_axis, scalar_axis}};
    if (period_count > 0) {
        layout.packed_axis.scale = base_axis.scale / period_count;
        layout.packed_axis.offset = base_axis.offset / period_count;
    }
    double required_size = 1;
    for (MapAxis *input = layout.inputs; input < layout.inputs + 2; input++) {
        input->scale /= layout.packed_axis.scale;
        input->offset -= input->scale * layout.packed_axis.offset;
        required_size = fmax(required_size, round(fabs(input->scale) * input->size));
    }
    const int input_size = MAX(base_axis.size, scalar_axis.size);
    const int max_size = MAX(input_size, MIN(MAX_PERIOD_COUNT * input_size, MAX_ENLARGED_SIZE));
    layout.packed_axis.size = (int)fmin(required_size, max_size);
    *is_approximate |= period_count == 0 || required_size > max_size;
    return layout;
}

static LinearTaps compute_taps(const AxisLayout *layout, int input_index, int pixel_index) {
    const MapAxis axis = layout->inputs[input_index];
    const double coordinate = axis.scale * (pixel_index + 0.5) / layout->packed_axis.size + axis.offset;
    const bool is_repeated = axis.wrap == TINCT_WRAP_REPEAT;
    const double texel_coordinate =
        (is_repeated ? coordinate - floor(coordinate) : fmin(fmax(coordinate, 0), 1)) * axis.size - 0.5;
    const int first_texel = (int)floor(texel_coordinate);
    LinearTaps taps = {.weight = texel_coordinate - first_texel};
    for (int i = 0; i < 2; i++)
        taps.indices[i] = (size_t)(is_repeated ? (first_texel + i + axis.size) % axis.size
                                               : MIN(MAX(first_texel + i, 0), axis.size - 1));
    return taps;
}

static bool is_identity_layout(const AxisLayout axes[2], int input_index) {
    for (int i = 0; i < 2; i++) {
        const MapAxis input = axes[i].inputs[input_index];
        if (input.scale != 1 || input.offset != 0 || input.size != axes[i].packed_axis.size)
            return false;
    }
    return true;
}

static void resample_row(const Image *image, LinearTaps row_taps, const LinearTaps *column_taps, size_t width,
                         uint8_t *output) {
    const uint8_t *top_row = (const uint8_t *)image->pixels + 4 * row_taps.indices[0] * (size_t)image->width;
    const uint8_t *bottom_row =
        (const uint8_t *)image->pixels + 4 * row_taps.indices[1] * (size_t)image->width;
    for (size_t i = 0; i < 4 * width; i++) {
        const LinearTaps *column = &column_taps[i / 4];
        const size_t left_offset = 4 * column->indices[0] + i % 4;
        const size_t right_offset = 4 * column->indices[1] + i % 4;
        const double top_value =
            top_row[left_offset] + column->weight * (top_row[right_offset] - top_row[left_offset]);
        const double bottom_value =
            bottom_row[left_offset] + column->weight * (bottom_row[right_offset] - bottom_row[left_offset]);
        output[i] = (uint8_t)lrint(top_value + row_taps.weight * (bottom_value - top_value));
    }
}

// Fills `output` with `image`, which is input `input_index` of `axes`, on the pixel grid of the packed
// texture.
static bool resample_input(const Image *image, const AxisLayout axes[2], int input_index, uint8_t *output) {
    const size_t width = (size_t)axes[0].packed_axis.size;
    if (is_identity_layout(axes, input_index)) {
        memcpy(output, image->pixels, 4 * width * (size_t)image->height);
        return true;
    }
    LinearTaps *column_taps = allocate_zeroed(width, sizeof *column_taps);
    if (!column_taps)
        return false;
    for (size_t x = 0; x < width; x++)
        column_taps[x] = compute_taps(&axes[0], input_index, (int)x);
    for (int y = 0; y < axes[1].packed_axis.size; y++)
        resample_row(image, compute_taps(&axes[1], input_index, y), column_taps, width,
                     output + 4 * width * (size_t)y);
    free(column_taps);
    return true;
}

// For CHANNEL_LUMINANCE, applies the Rec. 709 luma weights, in units of 1/256, to `pixel`.
static uint8_t get_channel_value(const uint8_t *pixel, ImageChannel channel) {
    return channel == CHANNEL_LUMINANCE ? (uint8_t)((54 * pixel[0] + 183 * pixel[1] + 19 * pixel[2]) >> 8)
                                        : pixel[channel];
}

static void copy_channel(const uint8_t *source, ImageChannel source_channel, ValueRange range, Image *image,
                         ImageChannel channel) {
    uint8_t remapped_values[UINT8_MAX + 1];
    for (int i = 0; i <= UINT8_MAX; i++)
        remapped_values[i] =
            (uint8_t)lrint(fmin(fmax(range.base * UINT8_MAX + range.gain * i, 0), UINT8_MAX));
    uint8_t *output = (uint8_t *)image->pixels + channel;
    uint8_t common_bits = UINT8_MAX;
    const size_t byte_count = 4 * (size_t)image->width * (size_t)image->height;
    for (size_t i = 0; i < byte_count; i += 4)
        common_bits &= output[i] = remapped_values[get_channel_value(source + i, source_channel)];
    if (channel == CHANNEL_ALPHA)
        image->has_alpha = common_bits != UINT8_MAX;
}

static Image *create_image(int width, int height) {
    Image *image = allocate_zeroed(1, sizeof *image);
    if (!image)
        return nullptr;
    *image = (Image){
        .width = width, .height = height, .pixels = allocate_zeroed((size_t)width * (size_t)height, 4)};
    if (image->pixels)
        return image;
    image_destroy(image);
    return nullptr;
}

static bool fill_packed_image(const Image *base_image, const Image *scalar_image, const PackingKey *key,
                              Image *image) {
    const size_t byte_count = 4 * (size_t)image->width * (size_t)image->height;
    if (!base_image)
        memset(image->pixels, UINT8_MAX, byte_count);
    else if (!resample_input(base_image, key->axes, 0, image->pixels))
        return false;
    const bool has_identity_layout = is_identity_layout(key->axes, 1);
    uint8_t *resampled_pixels = has_identity_layout ? nullptr : allocate_zeroed(byte_count, 1);
    const bool succeeded = has_identity_layout ||
                           (resampled_pixels && resample_input(scalar_image, key->axes, 1, resampled_pixels));
    if (succeeded)
        copy_channel(has_identity_layout ? scalar_image->pixels : resampled_pixels, key->source_channel,
                     key->range, image, key->target_channel);
    free(resampled_pixels);
    return succeeded;
}

// Returns nullptr on failure.
static const Image *get_packed_image(Import *import, const Image *base_image, const Image *scalar_image,
                                     const PackingKey *key) {
    const Hash hash = hash_bytes(key, sizeof *key);
    const int width = key->axes[0].packed_axis.size;
    const int height = key->axes[1].packed_axis.size;
    const Image *cached_image = nullptr;
    if (!image_check_size(width, height, import_get_location(import), import->error) ||
        !scene_find_image(import->scene, hash, &cached_image, import->error))
        return nullptr;
    if (cached_image)
        return cached_image;
    if (!import_load_pixels(import, base_image) || !import_load_pixels(import, scalar_image))
        return nullptr;
    Image *image = create_image(width, height);
    const bool is_filled = image && fill_packed_image(base_image, scalar_image, key, image);
    image_unload_pixels(base_image);
    image_unload_pixels(scalar_image);
    if (is_filled)
        return scene_add_shared_image(import->scene, image, hash, import->error) ? image : nullptr;
    image_destroy(image);
    set_memory_error(import->error);
    return nullptr;
}

static bool is_identity_range(ValueRange range) {
    return range.base == 0 && range.gain == 1;
}

bool mtl_pack_channel(Import *import, const ScalarMap *source, ImageChannel channel, ImageMap *packed_map,
                      bool *is_approximate) {
    const Image *base_image = packed_map->image;
    const Image *scalar_image = source->map.image;
    if (!scalar_image || scalar_image->is_hdr || (base_image && base_image->is_hdr))
        return true;
    PackingKey key = {.images = {base_image ? scene_get_image_key(import->scene, base_image) : (Hash){},
                                 scene_get_image_key(import->scene, scalar_image)},
                      .range = source->range,
                      .source_channel = source->channel,
                      .target_channel = channel};
    for (int i = 0; i < 2; i++) {
        key.axes[i] = compute_axis_layout(get_map_axis(base_image ? packed_map : &source->map, i),
                                          get_map_axis(&source->map, i), is_approximate);
        packed_map->transform[i][i] = (float)key.axes[i].packed_axis.scale;
        packed_map->transform[i][2] = (float)key.axes[i].packed_axis.offset;
        packed_map->sampler.wrap[i] = key.axes[i].packed_axis.wrap;
    }
    if (base_image == scalar_image && source->channel == channel && is_identity_range(source->range) &&
        is_identity_layout(key.axes, 0) && is_identity_layout(key.axes, 1))
        return true;
    packed_map->image = get_packed_image(import, base_image, scalar_image, &key);
    return packed_map->image && import_count_image(import, packed_map->image);
}

bool mtl_remap_colors(Import *import, ValueRange range, ImageMap *map) {
    const Image *source = map->image;
    if (!source || is_identity_range(range))
        return true;
    Hash hash = scene_get_image_key(import->scene, source);
    hash_append(&hash, &range, sizeof range);
    if (!scene_find_image(import->scene, hash, &map->image, import->error))
        return false;
    if (map->image)
        return import_count_image(import, map->image);
    if (!import_load_pixels(import, source))
        return false;
    Image *image = create_image(source->width, source->height);
    if (!image)
        return set_memory_error(import->error);
    for (ImageChannel channel = CHANNEL_RED; channel <= CHANNEL_ALPHA; channel++)
        copy_channel(source->pixels, channel, channel == CHANNEL_ALPHA ? (ValueRange){0, 1} : range, image,
                     channel);
    image_unload_pixels(source);
    map->image = image;
    return scene_add_shared_image(import->scene, image, hash, import->error) &&
           import_count_image(import, image);
}
