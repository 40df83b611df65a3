#include "render/lighting/environment.h"

#include "base/memory.h"
#include "image/texture.h"
#include "render/lighting/studio.h"

#include <string.h>

// The base level's size increases with the image's width, up to MAX_BASE_LEVEL_SIZE.
constexpr int IMAGE_LEVEL_SIZES[TINCT_ENVIRONMENT_LEVELS] = {255, 255, 95, 63, 47, 47, 47, 47};
constexpr int MAX_BASE_LEVEL_SIZE = 1024;

// The fraction of the key light that illuminates shadowed regions indirectly.
constexpr double KEY_BOUNCE_FRACTION = 0.25;
// A shadow map's penumbra is too narrow for a wide key light of an image, so the shadowed fraction decreases
// to this minimum.
constexpr double MIN_SHADOWED_KEY_FRACTION = 0.5;
// The shadowed fraction of the studio is higher than that of an image, because the walls of the studio
// already act as a fill light.
constexpr double STUDIO_SHADOWED_KEY_FRACTION = 0.9;

struct EnvironmentMap {
    EnvironmentSummary summary;
    uint32_t *image_texels; // nullptr for the studio
};

// Mip levels much larger than the map's base level would never be sampled, and could occupy a gigabyte.
static TinctTexture *create_source_texture(const Image *image, ThreadPool *pool, TinctError *error) {
    const TinctSampler sampler = {.wrap = {TINCT_WRAP_REPEAT, TINCT_WRAP_CLAMP}};
    return texture_create_reduced(image, sampler, MAX_BASE_LEVEL_SIZE, pool, error);
}

static bool prefilter_image(EnvironmentMap *map, const Image *image, ThreadPool *pool, TinctIsa isa,
                            TinctError *error) {
    TinctTexture *texture = create_source_texture(image, pool, error);
    if (!texture)
        return false;
    int *level_sizes = memcpy(map->summary.level_sizes, IMAGE_LEVEL_SIZES, sizeof IMAGE_LEVEL_SIZES);
    while (level_sizes[0] < MIN(texture->width * 3 / 4, MAX_BASE_LEVEL_SIZE))
        level_sizes[0] += 128;
    const PrefilterJob job = {ISA_SELECT(environment_kernels, isa), texture, MAX_CELL_DEPTH, thread_pool_run,
                              pool};
    map->image_texels = prefilter_environment(&job, &map->summary);
    free(texture);
    return map->image_texels || set_memory_error(error);
}

EnvironmentMap *environment_create(const Image *image, ThreadPool *pool, TinctIsa isa, TinctError *error) {
    EnvironmentMap *map = allocate_zeroed(1, sizeof *map);
    if (map && !image)
        memcpy(&map->summary, STUDIO_SUMMARY_WORDS, sizeof map->summary);
    if (map ? !image || prefilter_image(map, image, pool, isa, error) : set_memory_error(error))
        return map;
    environment_destroy(map);
    return nullptr;
}

void environment_destroy(EnvironmentMap *map) {
    if (map)
        free(map->image_texels);
    free(map);
}

static double compute_shadowed_key_fraction(const EnvironmentMap *map) {
    if (!map->image_texels)
        return STUDIO_SHADOWED_KEY_FRACTION;
    // The mean cosine between the key light's direction and its flux: 0.93 is about 22 degrees, and 0.96
    // is 16.
    const double directionality_weight =
        fmin(fmax((map->summary.key_directionality - 0.93) / (0.95 - 0.93), 0), 1);
    return MIN_SHADOWED_KEY_FRACTION +
           directionality_weight * (1 - KEY_BOUNCE_FRACTION - MIN_SHADOWED_KEY_FRACTION);
}

// Ramamoorthi and Hanrahan's three spherical harmonic bands approximate Lambert's max(t, 0) / pi by
// (3/8 + 2t + 15/8 t^2) / 4pi. The constant term is folded into the squared terms, whose sum is 1.
static void add_irradiance(float coefficients[9][3], Vector to_light, const float flux[3], double scale) {
    const double x = to_light.x;
    const double y = to_light.y;
    const double z = to_light.z;
    const double basis_terms[9] = {16 * x,         16 * y,     16 * z,     3 + 15 * x * x, 3 + 15 * y * y,
                                   3 + 15 * z * z, 30 * x * y, 30 * y * z, 30 * z * x};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            coefficients[i][k] += (float)(basis_terms[i] * scale / (32 * M_PI)) * flux[k];
}

static TinctEnvironment make_plugin_environment(const EnvironmentMap *map) {
    TinctEnvironment environment = {.texels = map->image_texels ? map->image_texels : STUDIO_TEXELS,
                                    .gray_texels = map->image_texels ? nullptr : STUDIO_GRAY_TEXELS};
    for (int level = 0; level < TINCT_ENVIRONMENT_LEVELS; level++) {
        environment.level_size[level] = (float)(map->summary.level_sizes[level] - 1);
        environment.level_start[level] = (float)compute_level_start(&map->summary, level);
    }
    return environment;
}

TinctEnvironment environment_orient(const EnvironmentMap *map, const Affine *map_from_view, double intensity,
                                    const double *ambient) {
    const EnvironmentSummary *summary = &map->summary;
    const double mean_radiance = summary->lights.mean_radiance;
    TinctEnvironment environment = make_plugin_environment(map);
    environment.unit = (float)(intensity * mean_radiance / STORED_MEAN_RADIANCE / 2);
    vector_store_floats(
        vector_scale(summary->key_light_color, intensity * compute_shadowed_key_fraction(map)),
        environment.key_light);
    for (int k = 0; k < 3; k++) {
        vector_store_floats(affine_get_row(map_from_view, k), environment.map_from_view[k]);
        environment.share[k] = ambient ? (float)(ambient[k] / mean_radiance) : 1;
    }
    const Affine view_from_map = affine_invert_rigid(map_from_view);
    for (const LightCell *cell = summary->cells; cell < summary->cells + IRRADIANCE_CELL_COUNT; cell++)
        add_irradiance(environment.irradiance,
                       affine_transform_direction(&view_from_map, vector_load_floats(cell->direction)),
                       cell->flux, intensity);
    return environment;
}

const EnvironmentLights *environment_get_lights(const EnvironmentMap *map) {
    return &map->summary.lights;
}
