// Marble: two sets of thin parallel planes, distorted by fractal noise, over a mottled base color. The
// intersection of a plane with the surface is a vein.
#include <tinct/lanes.h>
#include <tinct/lanes/pattern.h>

typedef struct Marble {
    float stone_color[3], vein_color[3];
    float scale, vein_width, turbulence, polish;
} Marble;

static const TinctParam params[] = {
    {TINCT_PARAM(Marble, stone_color, COLOR), .initial = "#eeedea", .live = true,
     .help = "Color of the stone"},
    {TINCT_PARAM(Marble, vein_color, COLOR), .initial = "#3d434c", .live = true,
     .help = "Color of the veins"},
    {TINCT_PARAM(Marble, scale, FLOAT), .initial = "2.6", .max = 1000, .live = true,
     .help = "Main veins per bounding radius"},
    {TINCT_PARAM(Marble, vein_width, FLOAT), .initial = "0.035", .max = 0.25F, .live = true,
     .help = "Width of the main veins, as a fraction of their spacing"},
    {TINCT_PARAM(Marble, turbulence, FLOAT), .initial = "1", .max = 4, .live = true,
     .help = "Amplitude of the noise that distorts the veins; 0 for straight bands"},
    {TINCT_PARAM(Marble, polish, FLOAT), .initial = "0.85", .max = 1, .live = true,
     .help = "1 minus the roughness of the stone"},
    {},
};

static void plan_draw(void *, const TinctFrame *, TinctPlan *plan) {
    plan->pattern_outputs = TINCT_OUT_COLOR | TINCT_OUT_METALLIC | TINCT_OUT_ROUGHNESS;
}

// The opacity of veins centered where `phase` is an integer: a Gaussian profile of half-width `vein_width`.
// The pixel filter widens the profile and preserves its integral; at the Nyquist limit only the mean remains.
TINCT_INLINE vfloat compute_vein_opacity(vfloat phase, vfloat vein_width, vfloat footprint) {
    const vfloat filtered_width =
        vsqrt(vmad(vein_width, vein_width, vmad(footprint, 0.4F * footprint, 1e-12F)));
    const vfloat normalized_distance = (phase - vround(phase)) / filtered_width;
    const vfloat profile = vexp(-normalized_distance * normalized_distance) * vein_width / filtered_width;
    return vmix(1.7725F * vein_width, profile, compute_nyquist_gain(footprint));
}

// The unit normals of the two sets of planes.
constexpr float MAIN_VEIN_NORMAL[3] = {0.7F, 0.62F, -0.354F};
constexpr float FINE_VEIN_NORMAL[3] = {0.95F, 0.1F, 0.296F};

// `footprint` is the pixel footprint of `position`. A phase changes faster than the position, by a factor
// that the turbulence determines.
TINCT_INLINE vfloat compute_total_vein_opacity(const Marble *marble, vec3 position, vfloat footprint) {
    // Noise is compressed along MAIN_VEIN_NORMAL, so that the mottling is elongated along the veins.
    const vfloat plane_distance = dot3(position, splat3(MAIN_VEIN_NORMAL));
    const vec3 compressed_position = mad3(splat3(MAIN_VEIN_NORMAL), 1.5F * plane_distance, position);
    const vfloat distortion_noise =
        compute_filtered_fractal_noise3(scale3(position, 0.7F), footprint * 0.7F, 7, 0.5F);
    const vfloat mottle_noise = compute_filtered_fractal_noise3(
        add3(compressed_position, grey3(31.4F + distortion_noise)), footprint * 2.0F, 7, 0.64F);
    const vfloat low_frequency_noise =
        compute_filtered_noise3(mad3(compressed_position, 0.55F, grey3(7.7F)), footprint);
    const vfloat phase_footprint = footprint * (1 + 0.5F * marble->turbulence);

    const vfloat phase =
        vmad(distortion_noise + 0.12F * mottle_noise, 1.35F * marble->turbulence, plane_distance);
    const vfloat vein_width =
        marble->vein_width * vclamp(0.65F + 1.1F * low_frequency_noise + 1.4F * mottle_noise, 0.15F, 1.8F);
    const vfloat main_vein_opacity = compute_vein_opacity(phase, vein_width, phase_footprint);
    const vfloat halo_opacity =
        compute_vein_opacity(phase + 0.05F, vmin(vein_width * 4.0F + 0.05F, 0.25F), phase_footprint);
    const vfloat fine_vein_phase = vmad(distortion_noise + 0.7F * mottle_noise, 1.3F * marble->turbulence,
                                        plane_distance + dot3(position, splat3(FINE_VEIN_NORMAL)));
    const vfloat fine_vein_opacity =
        compute_vein_opacity(fine_vein_phase, splat(0.8F * marble->vein_width), 2.2F * phase_footprint);

    vfloat transmittance =
        1.0F - main_vein_opacity * vclamp(0.68F + 0.8F * low_frequency_noise + mottle_noise, 0.0F, 0.9F);
    transmittance *=
        1.0F - halo_opacity * vsaturate(0.36F + 0.4F * low_frequency_noise + 1.3F * mottle_noise);
    transmittance *= 1.0F - fine_vein_opacity * vsaturate(0.42F - 0.9F * low_frequency_noise);
    return 1.0F - transmittance * (1.0F - vsaturate(0.1F + 0.55F * mottle_noise));
}

static void shade_material(const void *state, TinctBatch *batch) {
    const Marble marble = *(const Marble *)state;
    TINCT_FOR_LANES(i, batch) {
        const vfloat vein_opacity =
            compute_total_vein_opacity(&marble, scale3(load3(batch->model_position, i), marble.scale),
                                       load_model_footprint(batch, i) * marble.scale);
        store3(batch->color, i, mix3(splat3(marble.stone_color), splat3(marble.vein_color), vein_opacity));
        store(batch->metallic, i, vzero());
        store(batch->roughness, i, vsaturate(vmad(vein_opacity, 0.1F, 1 - marble.polish)));
    }
}

TINCT_PLUGIN(.name = "marble", .help = "Solid veined stone", .params = params, .state_size = sizeof(Marble),
             .plan = plan_draw, .shade_material = shade_material);
