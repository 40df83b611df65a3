#include "import/materials.h"

#include "image/deferred_image.h"

#include <string.h>

// The roughness for formats that specify none.
static constexpr double DEFAULT_ROUGHNESS = 0.5;
// The minimum average amount by which blue exceeds the mean of red and green in a normal map.
static constexpr int64_t MIN_BLUE_EXCESS = 40;
// The maximum difference between the channels of a gray pixel after lossy compression.
static constexpr int MAX_GRAY_CHANNEL_DIFFERENCE = 8;

static bool set_parameter(Import *import, Material *material, const char *name, Value value) {
    return material_set_parameter(
        material, (MaterialParameter){.name = name, .is_imported = true, .value = value}, import->error);
}

bool import_set_number(Import *import, Material *material, const char *name, double number) {
    return set_parameter(import, material, name, (Value){.kind = VALUE_NUMBER, .numbers = {number}});
}

bool import_set_color(Import *import, Material *material, const char *name, const double color[3]) {
    return set_parameter(import, material, name,
                         (Value){.kind = VALUE_COLOR, .numbers = {color[0], color[1], color[2]}});
}

bool import_set_map(Import *import, Material *material, const char *name, ImageMap map) {
    // The factor of an emissive map is usually 1.
    map.is_black_if_corrupt = strcmp(name, "emissive_map") == 0;
    return !map.image || set_parameter(import, material, name, (Value){.kind = VALUE_MAP, .map = map});
}

Material *import_add_material(Import *import, const char *name, SourceLocation location) {
    if (++import->material_count > MAX_MATERIALS) {
        set_limit_error(import->error, location, "the model exceeds the limit of %d materials",
                        MAX_MATERIALS);
        return nullptr;
    }
    Material *material = scene_add_material(import->scene, name, import->error);
    const bool succeeded = material && import_set_number(import, material, "metallic", 0) &&
                           import_set_number(import, material, "roughness", DEFAULT_ROUGHNESS);
    return succeeded ? material : nullptr;
}

Material *import_get_vertex_color_material(Import *import) {
    if (!import->vertex_color_material)
        import->vertex_color_material = import_add_material(import, "colors", import_get_location(import));
    return import->vertex_color_material;
}

// Statistics of the pixels on the diagonal, which wraps around the shorter side of the image.
typedef struct DiagonalStatistics {
    const Image *image;
    int64_t blue_excess_sum;
    int max_channel_difference;
} DiagonalStatistics;

static bool add_diagonal_pixels(void *diagonal_statistics, int level_index, int y, const void *row) {
    DiagonalStatistics *statistics = diagonal_statistics;
    const Image *image = statistics->image;
    for (int i = y; level_index == 0 && i < MAX(image->width, image->height); i += image->height) {
        const uint8_t *pixel = (const uint8_t *)row + 4 * (size_t)(i % image->width);
        statistics->blue_excess_sum += pixel[2] - (pixel[0] + pixel[1]) / 2;
        statistics->max_channel_difference =
            MAX(statistics->max_channel_difference, MAX(abs(pixel[0] - pixel[1]), abs(pixel[2] - pixel[1])));
    }
    return true;
}

// Returns false for an HDR or corrupt image.
static bool compute_diagonal_statistics(DiagonalStatistics *statistics) {
    const Image *image = statistics->image;
    return !image->is_hdr &&
           image_read_rows(image, &(RowSink){{0, image->height}, add_diagonal_pixels, statistics}, nullptr);
}

bool is_normal_map(const Image *image) {
    DiagonalStatistics statistics = {.image = image};
    return compute_diagonal_statistics(&statistics) &&
           statistics.blue_excess_sum > MIN_BLUE_EXCESS * MAX(image->width, image->height);
}

bool is_grayscale_image(const Image *image) {
    DiagonalStatistics statistics = {.image = image};
    return compute_diagonal_statistics(&statistics) &&
           statistics.max_channel_difference <= MAX_GRAY_CHANNEL_DIFFERENCE;
}

bool import_load_pixels(Import *import, const Image *image) {
    return image_load_pixels(image, &import->options->reporter, import->error);
}
