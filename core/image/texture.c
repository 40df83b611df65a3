#include "image/texture.h"

constexpr size_t HEADER_SIZE = 128;
static_assert(sizeof(TinctTexture) <= HEADER_SIZE,
              "a TinctTexture must fit HEADER_SIZE, where the texels start");

TinctTexture texture_make_layout(const Image *image, TinctSampler sampler, unsigned flags) {
    TinctTexture layout = {.format = image->is_hdr          ? TINCT_TEXEL_F32
                                     : flags & TEXTURE_SRGB ? TINCT_TEXEL_U16
                                                            : TINCT_TEXEL_U8,
                           .sampler = sampler,
                           .width = image->width,
                           .height = image->height,
                           .level_count = 1};
    while (!sampler.no_mipmaps && MAX(image->width, image->height) >> layout.level_count > 0)
        layout.level_count++;
    return layout;
}

size_t texture_assign_level_starts(TinctTexture *texture, int first_level_index, size_t first_texel_index) {
    for (int i = first_level_index; i < texture->level_count; i++) {
        texture->level_start[i] = (int32_t)first_texel_index;
        first_texel_index += count_level_texels(texture, i);
    }
    return first_texel_index;
}

static TinctTexture *create_texture(TextureBuild build, TinctTexture layout, ThreadPool *pool,
                                    TinctError *error) {
    const size_t texel_count = texture_assign_level_starts(&layout, 0, 0);
    TinctTexture *texture =
        allocate_aligned(1, HEADER_SIZE + texel_count * get_texel_size(get_texel_encoding(layout.format)));
    if (!texture) {
        set_memory_error(error);
        return nullptr;
    }
    *texture = layout;
    texture->texels = (char *)texture + HEADER_SIZE;
    build.texture = texture;
    texture_run_builds(&build, 1, pool, nullptr);
    if (build.error.code == TINCT_ERROR_NONE)
        return texture;
    if (error)
        *error = build.error;
    free(texture);
    return nullptr;
}

TinctTexture *texture_create_from_image(const Image *image, TinctSampler sampler, unsigned flags,
                                        ThreadPool *pool, TinctError *error) {
    return create_texture((TextureBuild){image, .flags = flags}, texture_make_layout(image, sampler, flags),
                          pool, error);
}

TinctTexture *texture_create_reduced(const Image *image, TinctSampler sampler, int min_height,
                                     ThreadPool *pool, TinctError *error) {
    TextureBuild build = {image, .flags = image->is_hdr ? 0 : TEXTURE_SRGB};
    Image level_image = *image;
    for (; level_image.height / 2 >= min_height; build.skipped_level_count++) {
        level_image.width = get_mip_size(level_image.width, 1);
        level_image.height /= 2;
    }
    return create_texture(build, texture_make_layout(&level_image, sampler, build.flags), pool, error);
}

TinctTexture *texture_create_from_floats(const float *rgba_pixels, int width, int height,
                                         TinctTexelFormat format, TinctSampler sampler, TinctError *error) {
    if (!image_check_size(width, height, (SourceLocation){}, error))
        return nullptr;
    const Image image = {width, height, .is_hdr = true, .pixels = (void *)rgba_pixels};
    TinctTexture layout = texture_make_layout(&image, sampler, 0);
    layout.format = format;
    return create_texture((TextureBuild){.image = &image}, layout, nullptr, error);
}
