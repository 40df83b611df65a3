// Uploads Tinct's textures to OpenGL, in formats that llvmpipe filters efficiently.
#include "bench/llvmpipe/llvmpipe.h"

#include "image/texture.h"

#include <string.h>
#include <tinct/lanes.h>

static GLuint create_texture(GLenum format, int width, int height, int level_count, TinctSampler sampler) {
    static const GLint WRAP_MODES[] = {[TINCT_WRAP_REPEAT] = GL_REPEAT,
                                       [TINCT_WRAP_CLAMP] = GL_CLAMP_TO_EDGE,
                                       [TINCT_WRAP_MIRROR] = GL_MIRRORED_REPEAT};
    GLuint texture_id = 0;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture_id);
    glTextureStorage2D(texture_id, level_count, format, width, height);
    glTextureParameteri(texture_id, GL_TEXTURE_WRAP_S, WRAP_MODES[sampler.wrap[0]]);
    glTextureParameteri(texture_id, GL_TEXTURE_WRAP_T, WRAP_MODES[sampler.wrap[1]]);
    glTextureParameteri(texture_id, GL_TEXTURE_MIN_FILTER,
                        level_count > 1 ? GL_LINEAR_MIPMAP_LINEAR : GL_LINEAR);
    return texture_id;
}

// Returns the channel at `index` of `texture` in 8 bits. A 16-bit linear color channel is converted to sRGB.
static uint8_t get_texel_byte(const TinctTexture *texture, size_t index) {
    if (texture->format == TINCT_TEXEL_U8)
        return ((const uint8_t *)texture->texels)[index];
    const double value = ((const uint16_t *)texture->texels)[index] / 65535.0;
    return (uint8_t)lround(255 * (index % 4 == 3 ? value : convert_linear_to_srgb(value)));
}

static GLuint upload_texture(const TinctTexture *texture, int level_count) {
    if (texture->format == TINCT_TEXEL_F32)
        exit_with_error("the shaders do not support TINCT_TEXEL_F32 textures");
    const GLuint texture_id = create_texture(texture->format == TINCT_TEXEL_U8 ? GL_RGBA8 : GL_SRGB8_ALPHA8,
                                             texture->width, texture->height, level_count, texture->sampler);
    uint8_t *level_texels = allocate_or_exit((size_t)texture->width * texture->height, 4);
    for (int level = 0; level < level_count; level++) {
        const size_t width = MAX(1, texture->width >> level);
        const size_t height = MAX(1, texture->height >> level);
        for (size_t y = 0; y < height; y++)
            for (size_t i = 0; i < 4 * width; i++)
                level_texels[4 * width * y + i] = get_texel_byte(
                    texture, 4 * (texture->level_start[level] + (y + 1) * (width + 2) + 1) + i);
        glTextureSubImage2D(texture_id, level, 0, 0, (GLsizei)width, (GLsizei)height, GL_RGBA,
                            GL_UNSIGNED_BYTE, level_texels);
    }
    free(level_texels);
    return texture_id;
}

// A host for calling a plugin's create function again, which captures the texture that it generates.
typedef struct TextureCaptureHost {
    TinctHost host;
    TinctTexture **captured_texture;
} TextureCaptureHost;

static const TinctTexture *capture_texture(const TinctHost *host, const float *rgba, int32_t width,
                                           int32_t height, TinctTexelFormat format, TinctSampler sampler) {
    TinctError error;
    TinctTexture *texture = texture_create_from_floats(rgba, width, height, format, sampler, &error);
    require_success(texture, error);
    *((const TextureCaptureHost *)host)->captured_texture = texture;
    return texture;
}

static const void *build_shared_data(const TinctHost *host, const void *(*build)(const TinctHost *host)) {
    return build(host);
}

static GLuint upload_generated_texture(const ChainStage *surface) {
    TinctTexture *captured_texture = nullptr;
    const TextureCaptureHost capture_host = {
        {.linear = true, .make_texture = capture_texture, .get_shared_data = build_shared_data},
        &captured_texture};
    void *state = allocate_or_exit(1, surface->plugin->state_size);
    memcpy(state, surface->state, surface->plugin->state_size);
    surface->plugin->create(state, &capture_host.host);
    const GLuint texture_id = captured_texture ? upload_texture(captured_texture, 1) : 0;
    free(captured_texture);
    free(state);
    return texture_id;
}

// An octahedral map in view space, prefiltered for the material's constant `roughness`. It needs one texture
// lookup where the plugin needs two.
static GLuint upload_environment(const TinctEnvironment *environment, float roughness) {
    float (*texels)[4] = allocate_or_exit(ENVIRONMENT_MAP_SIZE * ENVIRONMENT_MAP_SIZE, sizeof *texels);
    for (int i = 0; i < ENVIRONMENT_MAP_SIZE * ENVIRONMENT_MAP_SIZE; i++) {
        const int row = i / ENVIRONMENT_MAP_SIZE;
        const float x = 2 * (float)(i % ENVIRONMENT_MAP_SIZE) / (ENVIRONMENT_MAP_SIZE - 1) - 1;
        const float y = 2 * (float)row / (ENVIRONMENT_MAP_SIZE - 1) - 1;
        const float z = 1 - fabsf(x) - fabsf(y);
        const float fold_offset = fmaxf(-z, 0);
        const vec3 direction = make3(x - copysignf(fold_offset, x), y - copysignf(fold_offset, y), z);
        const vec3 radiance = environment_reflection(environment, direction, splat(roughness));
        memcpy(texels[i], (float[]){radiance.x[0], radiance.y[0], radiance.z[0], 1}, sizeof *texels);
    }
    const GLuint texture_id = create_texture(GL_RGBA16F, ENVIRONMENT_MAP_SIZE, ENVIRONMENT_MAP_SIZE, 1,
                                             (TinctSampler){.wrap = {TINCT_WRAP_CLAMP, TINCT_WRAP_CLAMP}});
    glTextureSubImage2D(texture_id, 0, 0, 0, ENVIRONMENT_MAP_SIZE, ENVIRONMENT_MAP_SIZE, GL_RGBA, GL_FLOAT,
                        texels);
    free(texels);
    return texture_id;
}

// The chain's own texture may be virtual, with no resident texel.
static GLuint upload_color_map(const ImageMap *map) {
    TinctError error;
    TinctTexture *texture =
        texture_create_from_image(map->image, map->sampler, TEXTURE_SRGB, nullptr, &error);
    require_success(texture, error);
    const GLuint texture_id = upload_texture(texture, texture->level_count);
    free(texture);
    return texture_id;
}

void textures_create(Batch *batch, const RasterPass *pass) {
    const ShaderChain *chain = get_item_chain(batch->item);
    if (chain->texture.texture)
        batch->textures[0] = upload_color_map(&chain->material->texture);
    if (chain->surface->plan.needs_environment)
        batch->textures[1] = upload_environment(
            pass->view->environment, *(const float *)get_stage_parameter(chain->surface, "roughness"));
    else if (chain->surface->plugin->create)
        batch->textures[1] = upload_generated_texture(chain->surface);
}
