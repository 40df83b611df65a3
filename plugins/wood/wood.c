// Wood: a solid texture. The growth rings are distorted cylinders around the pith, and the fibers and pores
// are noise that is stretched along the trunk axis.
#include <tinct/lanes.h>
#include <tinct/lanes/pattern.h>

typedef struct Wood {
    float early_color[3], late_color[3];
    float rings, irregularity, fibers, polish;
    int grain;
} Wood;

static const TinctParam params[] = {
    {TINCT_PARAM(Wood, early_color, COLOR), .initial = "#cda577", .live = true,
     .help = "Color of the earlywood, the wide part of a ring"},
    {TINCT_PARAM(Wood, late_color, COLOR), .initial = "#6d4527", .live = true,
     .help = "Color of the latewood and the pores"},
    {TINCT_PARAM(Wood, rings, FLOAT), .initial = "26", .max = 1000, .live = true,
     .help = "Growth rings per bounding radius"},
    {TINCT_PARAM(Wood, grain, CHOICE), .initial = "y", .choices = "x y z", .live = true,
     .help = "Model axis that is parallel to the trunk"},
    {TINCT_PARAM(Wood, irregularity, FLOAT), .initial = "1", .max = 4, .live = true,
     .help = "Distortion of the rings; 0 for evenly spaced cylinders"},
    {TINCT_PARAM(Wood, fibers, FLOAT), .initial = "1", .max = 4, .live = true,
     .help = "Contrast of the fibers and pores"},
    {TINCT_PARAM(Wood, polish, FLOAT), .initial = "0.6", .max = 1, .live = true,
     .help = "1 minus the roughness of the earlywood"},
    {},
};

// The pith is offset from the model's center and tilted, so that flat faces intersect the rings in arcs.
constexpr float PITH_OFFSET[2] = {0.22F, -0.38F};
constexpr float PITH_SLOPE[2] = {0.06F, 0.13F};

// A position in the trunk, in rings, and its screen-space gradients. z is the trunk axis.
typedef struct TrunkPoint {
    vec3 position;
    vec3 gradients[2];
} TrunkPoint;

static void plan_draw(void *, const TinctFrame *, TinctPlan *plan) {
    plan->pattern_outputs = TINCT_OUT_COLOR | TINCT_OUT_METALLIC | TINCT_OUT_ROUGHNESS;
}

// Applies the linear part of the transform from model space to the vector in `rows`.
TINCT_INLINE vec3 load_trunk_vector(const Wood *wood, TinctRow *rows, int i) {
    const vfloat z = load(rows[wood->grain], i);
    return scale3(make3(vmad(z, PITH_SLOPE[0], load(rows[(wood->grain + 2) % 3], i)),
                        vmad(z, PITH_SLOPE[1], load(rows[(wood->grain + 1) % 3], i)), z),
                  wood->rings);
}

// Anisotropic noise. Both frequencies are in cycles per ring, and `axial_frequency` is the lower frequency.
TINCT_INLINE vfloat compute_stretched_noise(const TrunkPoint *point, float radial_frequency,
                                            float axial_frequency) {
    const vec3 frequency = make3(radial_frequency, radial_frequency, axial_frequency);
    const vfloat footprint =
        vmax(length3(mul3(point->gradients[0], frequency)), length3(mul3(point->gradients[1], frequency)));
    return compute_filtered_noise3(mad3(grey3(3.7F), radial_frequency, mul3(point->position, frequency)),
                                   footprint);
}

// Returns the integral of the latewood fraction, which is the cube of the phase and resets at each ring
// boundary.
TINCT_INLINE vfloat integrate_latewood(vfloat ring_coordinate) {
    const vfloat phase = vfract(ring_coordinate);
    return 0.25F * (vfloor(ring_coordinate) + phase * phase * phase * phase);
}

// The latewood fraction at `ring_coordinate`, the distance from the pith in rings, averaged over the
// footprint.
TINCT_INLINE vfloat compute_latewood_fraction(vfloat ring_coordinate, vfloat footprint) {
    const vfloat filter_width = vclamp(footprint, 0.06F, 1.0F);
    const vfloat phase = vfract(ring_coordinate);
    const vfloat mean_fraction =
        (integrate_latewood(phase + 0.5F * filter_width) - integrate_latewood(phase - 0.5F * filter_width)) /
        filter_width;
    return vmix(0.25F, mean_fraction, compute_nyquist_gain(footprint));
}

TINCT_INLINE vfloat compute_ring_pattern(const Wood *wood, const TrunkPoint *point) {
    const vec2 radial_direction = normalize2(xy(point->position));
    const vfloat footprint =
        (vabs(dot2(radial_direction, xy(point->gradients[0]))) +
         vabs(dot2(radial_direction, xy(point->gradients[1])))) +
        0.15F * wood->irregularity * (length3(point->gradients[0]) + length3(point->gradients[1]));
    const vfloat distortion = 2.2F * compute_stretched_noise(point, 0.09F, 0.045F) +
                              0.45F * compute_stretched_noise(point, 0.4F, 0.12F) +
                              0.16F * compute_stretched_noise(point, 3.1F, 0.25F);
    const vfloat radius = vmad(distortion, wood->irregularity, length2(xy(point->position)));
    // Low-frequency noise varies the width and the tone of the rings.
    const vfloat ring_noise =
        noise2(make2(radius * 0.37F, 0.5F)) * compute_nyquist_gain(0.3F * footprint) * wood->irregularity;
    return vmad(compute_latewood_fraction(radius + ring_noise, footprint), 0.72F,
                vmad(ring_noise, 0.3F, 0.1F));
}

TINCT_INLINE vfloat compute_fiber_noise(const TrunkPoint *point) {
    const vfloat pore_noise = compute_stretched_noise(point, 13.0F, 0.7F);
    return 0.2F * compute_stretched_noise(point, 1.3F, 0.05F) +
           0.25F * compute_stretched_noise(point, 5.0F, 0.16F) +
           pore_noise * vmad(vabs(pore_noise), 0.7F, 0.2F);
}

static void shade_material(const void *state, TinctBatch *batch) {
    const Wood wood = *(const Wood *)state;
    const vec3 pith_position = scale3(make3(PITH_OFFSET[0], PITH_OFFSET[1], 0.0F), wood.rings);
    TINCT_FOR_LANES(i, batch) {
        const TrunkPoint point = {sub3(load_trunk_vector(&wood, batch->model_position, i), pith_position),
                                  {load_trunk_vector(&wood, batch->model_position_gradient[0], i),
                                   load_trunk_vector(&wood, batch->model_position_gradient[1], i)}};
        const vfloat latewood_fraction = vclamp(
            vmad(compute_fiber_noise(&point), wood.fibers, compute_ring_pattern(&wood, &point)), -0.2F, 1.0F);
        store3(batch->color, i,
               max3(mix3(splat3(wood.early_color), splat3(wood.late_color), latewood_fraction), grey3(0.0F)));
        store(batch->metallic, i, vzero());
        store(batch->roughness, i, vsaturate(vmad(latewood_fraction, 0.12F, 1 - wood.polish)));
    }
}

TINCT_PLUGIN(.name = "wood", .help = "Solid wood with growth rings and fibers", .params = params,
             .state_size = sizeof(Wood), .plan = plan_draw, .shade_material = shade_material);
