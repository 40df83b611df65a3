#include "import/assimp/ignored_features.h"

#include "import/assimp/exporter.h"

#include <assimp/material.h>

static const struct {
    enum aiTextureType type;
    const char *feature;
} IGNORED_TEXTURES[] = {
    {aiTextureType_SPECULAR, "specular maps"},           {aiTextureType_HEIGHT, "bump maps"},
    {aiTextureType_SHININESS, "shininess maps"},         {aiTextureType_DISPLACEMENT, "displacement maps"},
    {aiTextureType_REFLECTION, "reflection maps"},       {aiTextureType_METALNESS, "metalness maps"},
    {aiTextureType_DIFFUSE_ROUGHNESS, "roughness maps"},
};

static const enum aiTextureType EXPORTED_TEXTURES[] = {aiTextureType_DIFFUSE, aiTextureType_BASE_COLOR,
                                                       aiTextureType_NORMALS, aiTextureType_EMISSIVE,
                                                       aiTextureType_LIGHTMAP};

static void report_ignored_material_features(const struct aiMaterial *material,
                                             IgnoredFeatureCallback callback) {
    for (size_t i = 0; i < COUNT_OF(IGNORED_TEXTURES); i++)
        if (aiGetMaterialTextureCount(material, IGNORED_TEXTURES[i].type) > 0)
            callback(IGNORED_TEXTURES[i].feature);
    for (size_t i = 0; i < COUNT_OF(EXPORTED_TEXTURES); i++)
        if (aiGetMaterialTextureCount(material, EXPORTED_TEXTURES[i]) > 1)
            callback("texture layers after the first");
    if (aiGetMaterialTextureCount(material, aiTextureType_OPACITY) > 0 && !has_diffuse_alpha(material))
        callback("opacity maps");
}

void report_ignored_features(const struct aiScene *scene, IgnoredFeatureCallback callback) {
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        if (scene->mMeshes[i]->mMaterialIndex < scene->mNumMaterials)
            report_ignored_material_features(scene->mMaterials[scene->mMeshes[i]->mMaterialIndex], callback);
    if (scene->mNumLights > 0)
        callback("lights");
    for (unsigned i = 0; i < scene->mNumAnimations; i++)
        if (scene->mAnimations[i]->mNumMorphMeshChannels > 0 || scene->mAnimations[i]->mNumMeshChannels > 0)
            callback("morph target animations");
}
