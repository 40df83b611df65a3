// Texture references, and the images that a model embeds.
#include "import/assimp/exporter.h"

#include <assimp/material.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

constexpr int GL_REPEAT = 10497;
constexpr int GL_CLAMP_TO_EDGE = 33071;
constexpr int GL_MIRRORED_REPEAT = 33648;

static const char *get_base_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

// An embedded texture is referenced as "*INDEX", or by the base name of its original file.
static const struct aiTexture *find_embedded_texture(const struct aiScene *scene, const char *path) {
    const unsigned long texture_index = path[0] == '*' ? strtoul(path + 1, nullptr, 10) : scene->mNumTextures;
    if (texture_index < scene->mNumTextures)
        return scene->mTextures[texture_index];
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        if (strcmp(get_base_name(scene->mTextures[i]->mFilename.data), get_base_name(path)) == 0)
            return scene->mTextures[i];
    return nullptr;
}

// A texture of height 0 is an image file. Any other texture contains BGRA texels, which are exported as a TGA
// file.
static json_t *export_embedded_texture(Exporter *exporter, const struct aiTexture *texture) {
    if (texture->mHeight == 0)
        return exporter_add_buffer_view(exporter, texture->pcData, texture->mWidth);
    uint8_t header[18] = {[2] = 2, [16] = 32, [17] = 0x28}; // true color, 8 alpha bits, top row first
    const uint16_t dimensions[] = {(uint16_t)MIN(texture->mWidth, UINT16_MAX),
                                   (uint16_t)MIN(texture->mHeight, UINT16_MAX)};
    memcpy(header + 12, dimensions, sizeof dimensions);
    const size_t texel_byte_count = (size_t)texture->mWidth * texture->mHeight * sizeof *texture->pcData;
    uint8_t *tga_bytes = helper_allocate(sizeof header + texel_byte_count, 1);
    memcpy(mempcpy(tga_bytes, header, sizeof header), texture->pcData, texel_byte_count);
    json_t *view_index = exporter_add_buffer_view(exporter, tga_bytes, sizeof header + texel_byte_count);
    free(tga_bytes);
    return view_index;
}

// Blender prefixes a relative path with "//", and assimp joins the alternative URLs of X3D with quotes.
static json_t *encode_uri(const char *path) {
    char uri[3 * MAXLEN + 1] = "";
    char *uri_end = uri;
    for (path += strncmp(path, "//", 2) == 0 ? 2 : 0; *path && *path != '"'; path++) {
        const unsigned char byte = (unsigned char)*path;
        uri_end += sprintf(uri_end, byte == '%' || byte >= 0x80 ? "%%%02X" : "%c", byte);
    }
    return json_string(uri);
}

static json_t *export_image(Exporter *exporter, const char *path) {
    json_t *image_index = string_map_find(&exporter->images_by_path, path);
    if (image_index)
        return image_index;
    const struct aiTexture *texture = find_embedded_texture(exporter->scene, path);
    image_index = exporter_add_element(
        exporter, "images",
        texture ? json_pack("{so}", "bufferView", export_embedded_texture(exporter, texture))
                : json_pack("{so}", "uri", encode_uri(path)));
    require_memory(string_map_insert(&exporter->images_by_path, path, image_index));
    return image_index;
}

static int get_wrap_mode(const struct aiMaterial *material, const char *key, enum aiTextureType type) {
    int mode = aiTextureMapMode_Wrap;
    aiGetMaterialIntegerArray(material, key, type, 0, &mode, nullptr);
    return mode == aiTextureMapMode_Wrap     ? GL_REPEAT
           : mode == aiTextureMapMode_Mirror ? GL_MIRRORED_REPEAT
                                             : GL_CLAMP_TO_EDGE;
}

// Returns the `extensions` of a textureInfo. The source's v axis points up, and glTF's down.
static json_t *export_uv_transform(const struct aiMaterial *material, enum aiTextureType type) {
    const struct aiMaterialProperty *property = nullptr;
    struct aiUVTransform transform = {.mScaling = {1, 1}};
    if (aiGetMaterialProperty(material, AI_MATKEY_UVTRANSFORM(type, 0), &property) == aiReturn_SUCCESS &&
        property->mDataLength >= sizeof transform)
        memcpy(&transform, property->mData, sizeof transform);
    const float scale[] = {transform.mScaling.x, transform.mScaling.y};
    const float offset[] = {transform.mTranslation.x - sinf(transform.mRotation) * scale[1],
                            1 - transform.mTranslation.y - cosf(transform.mRotation) * scale[1]};
    return json_pack("{s{so so so}}", "KHR_texture_transform", "offset", create_json_number_array(offset, 2),
                     "rotation", create_json_number(transform.mRotation), "scale",
                     create_json_number_array(scale, 2));
}

json_t *export_texture(Exporter *exporter, const struct aiMaterial *material, enum aiTextureType type) {
    struct aiString path;
    // Importers generate names such as "$texture_dummy.bmp" for formats whose texture the application
    // selects.
    if (aiGetMaterialString(material, AI_MATKEY_TEXTURE(type, 0), &path) != aiReturn_SUCCESS ||
        path.length == 0 || strncmp(path.data, "$texture", strlen("$texture")) == 0)
        return nullptr;
    int uv_set = 0;
    aiGetMaterialIntegerArray(material, AI_MATKEY_UVWSRC(type, 0), &uv_set, nullptr);
    json_t *sampler_index = exporter_add_element(
        exporter, "samplers",
        json_pack("{si si}", "wrapS", get_wrap_mode(material, _AI_MATKEY_MAPPINGMODE_U_BASE, type), "wrapT",
                  get_wrap_mode(material, _AI_MATKEY_MAPPINGMODE_V_BASE, type)));
    json_t *texture =
        json_pack("{sO so}", "source", export_image(exporter, path.data), "sampler", sampler_index);
    return json_pack("{so si so}", "index", exporter_add_element(exporter, "textures", texture), "texCoord",
                     MAX(uv_set, 0), "extensions", export_uv_transform(material, type));
}
