// Generates the default textures: a tileable brick wall in running bond, and its normal map.
#pragma once

#include <stdlib.h>
#include <tinct/lanes.h>

constexpr int WALL_SIZE = 256; // texels along each side
constexpr int BRICK_WIDTH = 64;
constexpr int BRICK_HEIGHT = 32;

typedef struct WallTextures {
    const TinctTexture *color, *normal;
} WallTextures;

typedef struct WallTexels {
    float color[WALL_SIZE][WALL_SIZE][4];
    float normal[WALL_SIZE][WALL_SIZE][4];
    float height[WALL_SIZE][WALL_SIZE]; // in texels
} WallTexels;

// Value noise in -0.5..0.5 with cells of `cell_size` texels, which repeats with the wall.
static vfloat compute_tiled_noise(vec2 texel, int cell_size) {
    const vec2 position = scale2(texel, 1.0F / (float)cell_size);
    const vec2 weights =
        make2(vsmoothstep(0.0F, 1.0F, vfract(position.x)), vsmoothstep(0.0F, 1.0F, vfract(position.y)));
    const int cell_index_mask = WALL_SIZE / cell_size - 1;
    vfloat corner_values[4];
    for (int k = 0; k < 4; k++)
        corner_values[k] =
            hash_to_unit(hash3((to_int(position.x) + k % 2) & cell_index_mask,
                               (to_int(position.y) + k / 2) & cell_index_mask, splat_int(cell_size)));
    return vmix(vmix(corner_values[0], corner_values[1], weights.x),
                vmix(corner_values[2], corner_values[3], weights.x), weights.y) -
           0.5F;
}

// Returns the linear color, and the height in w.
static vec4 compute_wall_texel(vec2 texel) {
    const vfloat row = vfloor(texel.y / (float)BRICK_HEIGHT);
    const vfloat column = vmod(texel.x / (float)BRICK_WIDTH + 0.5F * row, (float)WALL_SIZE / BRICK_WIDTH);
    const vfloat coarse_noise = compute_tiled_noise(texel, 16), medium_noise = compute_tiled_noise(texel, 4);
    const vfloat fine_noise = compute_tiled_noise(texel, 1);
    const vfloat mortar_distance =
        vmin((0.5F - vabs(vfract(column) - 0.5F)) * (float)BRICK_WIDTH,
             (0.5F - vabs(vfract(texel.y / (float)BRICK_HEIGHT) - 0.5F)) * (float)BRICK_HEIGHT) +
        0.9F * medium_noise + 0.7F * coarse_noise;
    const vfloat color_variation = cell_noise2(make2(column, row));
    const vec3 brick_color = mix3(make3(0.21F, 0.052F, 0.032F), make3(0.47F, 0.15F, 0.068F), color_variation);
    const vec3 color =
        mix3(make3(0.46F, 0.42F, 0.36F), brick_color, vsmoothstep(1.3F, 2.5F, mortar_distance));
    return make4(scale3(color, 1.0F + 0.4F * coarse_noise + 0.3F * medium_noise + 0.3F * fine_noise),
                 2.0F * vsmoothstep(1.0F, 4.0F, mortar_distance) + coarse_noise + 0.5F * medium_noise +
                     0.25F * fine_noise);
}

static void fill_colors_and_heights(WallTexels *texels, bool is_linear) {
    for (int y = 0; y < WALL_SIZE; y++) {
        for (int x = 0; x < WALL_SIZE; x += TINCT_LANES) {
            const vec4 texel = compute_wall_texel(make2(to_float(lane_index() + x) + 0.5F, (float)y + 0.5F));
            const vec3 color = is_linear ? xyz(texel) : srgb_encode3(xyz(texel));
            for (int lane = 0; lane < TINCT_LANES; lane++) {
                *(TinctQuad *)texels->color[y][x + lane] =
                    (TinctQuad){color.x[lane], color.y[lane], color.z[lane], 1};
                texels->height[y][x + lane] = texel.w[lane];
            }
        }
    }
}

// The green channel points up, and y increases downward.
static void fill_normals(WallTexels *texels) {
    constexpr int COORDINATE_MASK = WALL_SIZE - 1;
    for (int y = 0; y < WALL_SIZE; y++) {
        for (int x = 0; x < WALL_SIZE; x++) {
            const float slope_x = (texels->height[y][(x - 1) & COORDINATE_MASK] -
                                   texels->height[y][(x + 1) & COORDINATE_MASK]) /
                                  2;
            const float slope_y = (texels->height[(y + 1) & COORDINATE_MASK][x] -
                                   texels->height[(y - 1) & COORDINATE_MASK][x]) /
                                  2;
            const float encoding_scale = 0.5F / __builtin_sqrtf(slope_x * slope_x + slope_y * slope_y + 1);
            *(TinctQuad *)texels->normal[y][x] = (TinctQuad){slope_x, slope_y, 1, 0} * encoding_scale + 0.5F;
        }
    }
}

// For TinctHost.get_shared_data: returns WallTextures.
static const void *build_wall_textures(const TinctHost *host) {
    WallTextures *textures = host->allocate(host, sizeof *textures);
    WallTexels *texels = textures ? malloc(sizeof *texels) : nullptr;
    if (!texels) {
        host->fail(host, "out of memory for the %dx%d default textures", WALL_SIZE, WALL_SIZE);
        return nullptr;
    }
    fill_colors_and_heights(texels, host->linear);
    fill_normals(texels);
    const TinctSampler repeat_sampler = {};
    textures->color = host->make_texture(host, (float *)texels->color, WALL_SIZE, WALL_SIZE, TINCT_TEXEL_U16,
                                         repeat_sampler);
    textures->normal = host->make_texture(host, (float *)texels->normal, WALL_SIZE, WALL_SIZE, TINCT_TEXEL_U8,
                                          repeat_sampler);
    free(texels);
    return textures->color && textures->normal ? textures : nullptr;
}
