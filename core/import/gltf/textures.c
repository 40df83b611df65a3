// Texture references are queued while materials are read; their images are then decoded in parallel.
#include "import/gltf/gltf.h"

constexpr size_t GL_NEAREST = 9728;
constexpr size_t GL_LINEAR = 9729;
constexpr size_t GL_CLAMP_TO_EDGE = 33071;
constexpr size_t GL_MIRRORED_REPEAT = 33648;

static TinctWrap read_wrap_mode(GltfValue sampler, const char *key) {
    const size_t wrap_mode = gltf_get_size(sampler, key, 0);
    return wrap_mode == GL_CLAMP_TO_EDGE     ? TINCT_WRAP_CLAMP
           : wrap_mode == GL_MIRRORED_REPEAT ? TINCT_WRAP_MIRROR
                                             : TINCT_WRAP_REPEAT;
}

static TinctSampler read_sampler(GltfValue sampler) {
    gltf_warn_about_extensions(sampler);
    const size_t min_filter = gltf_get_size(sampler, "minFilter", 0);
    return (TinctSampler){.wrap = {read_wrap_mode(sampler, "wrapS"), read_wrap_mode(sampler, "wrapT")},
                          .nearest = gltf_get_size(sampler, "magFilter", 0) == GL_NEAREST,
                          .no_mipmaps = min_filter == GL_NEAREST || min_filter == GL_LINEAR};
}

void gltf_read_uv_transform(GltfValue texture_info, ImageMap *map) {
    const GltfValue transform = gltf_get_extension(texture_info, "KHR_texture_transform");
    UvTransform *uv_transform = &map->animated_transform;
    *uv_transform = (UvTransform){.rotation = gltf_get_number(transform, "rotation", 0), .scale = {1, 1}};
    gltf_read_numbers(transform, "offset", uv_transform->offset, 2);
    gltf_read_numbers(transform, "scale", uv_transform->scale, 2);
    uv_transform_compute_matrix(uv_transform, map->transform);
    map->uv_set =
        (int)MIN(gltf_get_size(transform, "texCoord", gltf_get_size(texture_info, "texCoord", 0)), 2);
}

// A core image takes precedence over a Basis Universal image, which is lossy and has no advantage on a CPU.
static size_t select_image(GltfValue texture) {
    const GltfValue candidates[] = {gltf_get_extension(texture, "EXT_texture_webp"), texture,
                                    gltf_get_extension(texture, "KHR_texture_basisu")};
    size_t image_index = GLTF_NONE;
    for (size_t i = 0; i < COUNT_OF(candidates) && image_index == GLTF_NONE; i++)
        image_index = gltf_get_index(candidates[i], "source", GLTF_IMAGES);
    return image_index;
}

GltfValue gltf_queue_texture(GltfValue object, const char *key, Material *material,
                             const char *parameter_name) {
    GltfReader *gltf = object.gltf;
    const GltfValue texture_info = gltf_get_object(object, key);
    if (!texture_info.json)
        return texture_info;
    const GltfValue texture =
        gltf_get_list_element(gltf, GLTF_TEXTURES, gltf_require_index(texture_info, "index", GLTF_TEXTURES));
    MapBinding binding = {material, parameter_name, .image_index = select_image(texture)};
    binding.map.sampler = read_sampler(
        gltf_get_list_element(gltf, GLTF_SAMPLERS, gltf_get_index(texture, "sampler", GLTF_SAMPLERS)));
    gltf_read_uv_transform(texture_info, &binding.map);
    gltf_warn_about_extensions(texture_info);
    gltf_warn_about_extensions(texture);
    if (binding.image_index == GLTF_NONE)
        gltf_warn_once(texture, "texture source",
                       "a texture without a source, EXT_texture_webp or KHR_texture_basisu image is ignored");
    else if (binding.map.uv_set > 1)
        gltf_warn_once(
            object, "texture coordinate set",
            "%s is ignored, because its texCoord exceeds 1 and only TEXCOORD_0 and TEXCOORD_1 are read", key);
    else
        gltf_check_memory(gltf, array_push(&gltf->map_bindings, binding));
    return texture_info;
}
