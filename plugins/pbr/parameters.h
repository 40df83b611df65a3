// The parameters of pbr.
#pragma once

#include <tinct/plugin.h>

typedef struct Pbr {
    float metallic, roughness;
    TinctMap metallic_roughness_map;
    TinctMap normal_map;
    float normal_scale;
    TinctMap occlusion_map;
    float occlusion_strength;
    float emissive[3];
    float emissive_strength;
    TinctMap emissive_map;
    bool unlit;
    float exposure;
    int tone_mapping;

    // glTF's material extensions.
    float ior;
    float specular_weight;
    TinctMap specular_map;
    float specular_color[3];
    TinctMap specular_color_map;
    float transmission;
    TinctMap transmission_map;
    float volume_thickness;
    TinctMap volume_thickness_map;
    float attenuation_color[3];
    float attenuation_distance;
    float dispersion;
    float diffuse_transmission;
    TinctMap diffuse_transmission_map;
    float diffuse_transmission_color[3];
    TinctMap diffuse_transmission_color_map;
    float clearcoat;
    TinctMap clearcoat_map;
    float clearcoat_roughness;
    TinctMap clearcoat_roughness_map;
    TinctMap clearcoat_normal_map;
    float clearcoat_normal_scale;
    float sheen_color[3];
    TinctMap sheen_color_map;
    float sheen_roughness;
    TinctMap sheen_roughness_map;
    float iridescence;
    TinctMap iridescence_map;
    float iridescence_ior;
    float iridescence_thickness;
    float iridescence_min_thickness;
    TinctMap iridescence_thickness_map;
    float anisotropy;
    float anisotropy_rotation;
    TinctMap anisotropy_map;

    // Set by plan_draw.
    bool has_extensions, filters_roughness;
} Pbr;

enum { TONE_MAPPING_NEUTRAL, TONE_MAPPING_NONE };

static const TinctParam params[] = {
    {TINCT_PARAM(Pbr, metallic, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "0 for a dielectric; 1 for a metal"},
    {TINCT_PARAM(Pbr, roughness, FLOAT), .initial = "0.4", .max = 1, .live = true,
     .help = "0 for a mirror finish; 1 for matte"},
    {TINCT_PARAM(Pbr, metallic_roughness_map, DATA_MAP), .live = true,
     .help = "Blue channel multiplies metallic; green multiplies roughness"},
    {TINCT_PARAM(Pbr, normal_map, DATA_MAP), .help = "Tangent-space normals, with green pointing up"},
    {TINCT_PARAM(Pbr, normal_scale, FLOAT), .initial = "1", .min = -100, .max = 100, .live = true,
     .help = "Strength of the normal map"},
    {TINCT_PARAM(Pbr, occlusion_map, DATA_MAP), .live = true,
     .help = "Red channel attenuates image-based lighting"},
    {TINCT_PARAM(Pbr, occlusion_strength, FLOAT), .initial = "1", .max = 1, .live = true,
     .help = "Strength of the occlusion map"},
    {TINCT_PARAM(Pbr, emissive, COLOR), .initial = "#000000", .live = true, .help = "Emitted color"},
    {TINCT_PARAM(Pbr, emissive_strength, FLOAT), .initial = "1", .max = 1e6F, .live = true,
     .help = "Multiplies emissive"},
    {TINCT_PARAM(Pbr, emissive_map, COLOR_MAP), .live = true,
     .help = "Multiplies emissive, which must be set too"},
    {TINCT_PARAM(Pbr, unlit, BOOL), .initial = "false", .live = true,
     .help = "Output the base color without lighting or tone mapping"},
    {TINCT_PARAM(Pbr, exposure, FLOAT), .initial = "1", .max = 1e6F, .live = true,
     .help = "Multiplies all light before tone mapping"},
    {TINCT_PARAM(Pbr, tone_mapping, CHOICE), .initial = "neutral", .choices = "neutral none", .live = true,
     .help = "Khronos PBR Neutral, or none, which clips"},
    {TINCT_PARAM(Pbr, ior, FLOAT), .initial = "1.5", .max = 1e6F, .live = true,
     .help = "Index of refraction; 0 means infinity"},
    {TINCT_PARAM(Pbr, specular_weight, FLOAT), .initial = "1", .max = 1, .live = true,
     .help = "Multiplies a dielectric's specular reflection"},
    {TINCT_PARAM(Pbr, specular_map, DATA_MAP), .live = true,
     .help = "Alpha channel multiplies specular_weight"},
    {TINCT_PARAM(Pbr, specular_color, COLOR), .initial = "#ffffff", .live = true,
     .help = "Multiplies a dielectric's reflectance at normal incidence"},
    {TINCT_PARAM(Pbr, specular_color_map, COLOR_MAP), .live = true, .help = "Multiplies specular_color"},
    {TINCT_PARAM(Pbr, transmission, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "1 for glass, which the base color tints"},
    {TINCT_PARAM(Pbr, transmission_map, DATA_MAP), .live = true,
     .help = "Red channel multiplies transmission"},
    {TINCT_PARAM(Pbr, volume_thickness, FLOAT), .initial = "0", .max = 1e12F, .live = true,
     .help = "Length of a refracted ray in mesh units; 0 for a thin wall"},
    {TINCT_PARAM(Pbr, volume_thickness_map, DATA_MAP), .live = true,
     .help = "Green channel multiplies volume_thickness"},
    {TINCT_PARAM(Pbr, attenuation_color, COLOR), .initial = "#ffffff", .live = true,
     .help = "Color of white light after attenuation_distance in the volume"},
    {TINCT_PARAM(Pbr, attenuation_distance, FLOAT), .initial = "0", .max = 3e38F, .live = true,
     .help = "Distance in world units at which white becomes attenuation_color; 0 for no attenuation"},
    {TINCT_PARAM(Pbr, dispersion, FLOAT), .initial = "0", .max = 100, .live = true,
     .help = "Separates the colors in a volume; 20 divided by the Abbe number"},
    {TINCT_PARAM(Pbr, diffuse_transmission, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "Fraction of the diffuse light that is transmitted, as by a leaf"},
    {TINCT_PARAM(Pbr, diffuse_transmission_map, DATA_MAP), .live = true,
     .help = "Alpha channel multiplies diffuse_transmission"},
    {TINCT_PARAM(Pbr, diffuse_transmission_color, COLOR), .initial = "#ffffff", .live = true,
     .help = "Color of the diffusely transmitted light"},
    {TINCT_PARAM(Pbr, diffuse_transmission_color_map, COLOR_MAP), .live = true,
     .help = "Multiplies diffuse_transmission_color"},
    {TINCT_PARAM(Pbr, clearcoat, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "Weight of a clear top layer"},
    {TINCT_PARAM(Pbr, clearcoat_map, DATA_MAP), .live = true, .help = "Red channel multiplies clearcoat"},
    {TINCT_PARAM(Pbr, clearcoat_roughness, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "Roughness of the clearcoat"},
    {TINCT_PARAM(Pbr, clearcoat_roughness_map, DATA_MAP), .live = true,
     .help = "Green channel multiplies clearcoat_roughness"},
    {TINCT_PARAM(Pbr, clearcoat_normal_map, DATA_MAP), .live = true,
     .help = "Normals of the clearcoat, which ignores normal_map"},
    {TINCT_PARAM(Pbr, clearcoat_normal_scale, FLOAT), .initial = "1", .min = -100, .max = 100, .live = true,
     .help = "Strength of clearcoat_normal_map"},
    {TINCT_PARAM(Pbr, sheen_color, COLOR), .initial = "#000000", .live = true,
     .help = "Color of a fiber layer, as on velvet"},
    {TINCT_PARAM(Pbr, sheen_color_map, COLOR_MAP), .live = true, .help = "Multiplies sheen_color"},
    {TINCT_PARAM(Pbr, sheen_roughness, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "0 confines the sheen to grazing angles"},
    {TINCT_PARAM(Pbr, sheen_roughness_map, DATA_MAP), .live = true,
     .help = "Alpha channel multiplies sheen_roughness"},
    {TINCT_PARAM(Pbr, iridescence, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "Weight of thin-film interference"},
    {TINCT_PARAM(Pbr, iridescence_map, DATA_MAP), .live = true, .help = "Red channel multiplies iridescence"},
    {TINCT_PARAM(Pbr, iridescence_ior, FLOAT), .initial = "1.3", .min = 1, .max = 100, .live = true,
     .help = "Index of refraction of the film"},
    {TINCT_PARAM(Pbr, iridescence_thickness, FLOAT), .initial = "400", .max = 100000, .live = true,
     .help = "Thickness of the film in nanometers"},
    {TINCT_PARAM(Pbr, iridescence_min_thickness, FLOAT), .initial = "100", .max = 100000, .live = true,
     .help = "Thickness where iridescence_thickness_map is 0"},
    {TINCT_PARAM(Pbr, iridescence_thickness_map, DATA_MAP), .live = true,
     .help = "Green channel interpolates from iridescence_min_thickness to iridescence_thickness"},
    {TINCT_PARAM(Pbr, anisotropy, FLOAT), .initial = "0", .max = 1, .live = true,
     .help = "Increases the roughness along the tangent, as on brushed metal"},
    {TINCT_PARAM(Pbr, anisotropy_rotation, FLOAT), .initial = "0", .min = -1e6F, .max = 1e6F, .live = true,
     .help = "Counterclockwise rotation of the anisotropy direction, in degrees"},
    {TINCT_PARAM(Pbr, anisotropy_map, DATA_MAP), .live = true,
     .help = "Red and green are the direction; blue multiplies anisotropy"},
    {},
};
