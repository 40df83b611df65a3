// The shape of each hair: a quadratic Bezier curve that forces bend, and that clumps toward the center of a
// Voronoi cell. The shape is a function of the root's rest position, so each hair follows any deformation of
// the mesh.
#pragma once

#include <tinct/lanes.h>

typedef struct Groom {
    float length, density;
    float tufts, frizz;
    float gravity, tousle;
    float wind[3];
    float gust_phase;
} Groom;

// Cell sizes, in hair spacings. A cluster consists of several tufts.
constexpr float TUFT_SIZE = 4.5F;
constexpr float CLUSTER_SIZE = 12;
// The fraction of the hairs that are longer than their tuft, and that clump less.
constexpr float GUARD_HAIR_FRACTION = 0.07F;

// Returns three independent numbers from -1 to 1, from the bits of `hash`.
TINCT_INLINE vec3 unpack_random_vector(vuint hash) {
    const vec3 bit_fields = make3(to_float((vint)(hash & 1023)), to_float((vint)(hash >> 10 & 1023)),
                                  to_float((vint)(hash >> 22)));
    return mad3(bit_fields, 2.0F / 1023, grey3(-1.0F));
}

TINCT_INLINE vec3 project_onto_plane(vec3 direction, vec3 normal) {
    return mad3(normal, -dot3(direction, normal), direction);
}

// Applies to `vector` the rotation of each root from the rest pose to the current pose.
TINCT_INLINE vec3 rotate_with_root(TinctBatch *batch, int i, vec3 vector) {
    return make3(dot3(load3(batch->root_rotation[0], i), vector),
                 dot3(load3(batch->root_rotation[1], i), vector),
                 dot3(load3(batch->root_rotation[2], i), vector));
}

typedef struct Clump {
    vec3 offset; // from the root to the clump's center, in cells
    vuint hash;
} Clump;

// Searches the 8 cells around `position` for the nearest center.
static Clump find_clump(vec3 position) {
    const vec3 cell = floor3(position);
    const vec3 local_position = sub3(position, cell);
    const vuint cell_key = (vuint)to_int(cell.x) * TINCT_HASH_X + (vuint)to_int(cell.y) * TINCT_HASH_Y +
                           (vuint)to_int(cell.z) * TINCT_HASH_Z + TINCT_HASH_SEED;
    Clump nearest_clump = {};
    vfloat min_squared_distance = splat(100.0F);
#pragma GCC unroll 8
    for (unsigned corner = 0; corner < 8; corner++) {
        const unsigned x = corner & 1;
        const unsigned y = corner >> 1 & 1;
        const unsigned z = corner >> 2;
        const vuint hash = hash1(cell_key + (x * TINCT_HASH_X + y * TINCT_HASH_Y + z * TINCT_HASH_Z));
        const vec3 offset = mad3(unpack_random_vector(hash), 0.45F,
                                 sub3(make3((float)x, (float)y, (float)z), local_position));
        const vfloat squared_distance = dot3(offset, offset);
        const vint is_nearer = squared_distance < min_squared_distance;
        nearest_clump = (Clump){select3(is_nearer, offset, nearest_clump.offset),
                                (vuint)select_int(is_nearer, (vint)hash, (vint)nearest_clump.hash)};
        min_squared_distance = vmin(squared_distance, min_squared_distance);
    }
    return nearest_clump;
}

// Gravity and wind, in mesh space. Gusts are a sine wave that travels downwind.
TINCT_INLINE vec3 compute_world_force(const Groom *groom, const TinctNodeInfo *node, vec3 position,
                                      vfloat phase_offset) {
    const vec3 gravity_direction = normalize3(rotate3(node->mesh_from_world, make3(0.0F, -1.0F, 0.0F)));
    const vfloat wind_strength = length3(splat3(groom->wind));
    if (wind_strength[0] == 0)
        return scale3(gravity_direction, groom->gravity);
    const vec3 wind_direction = normalize3(rotate3(node->mesh_from_world, splat3(groom->wind)));
    const vfloat gust_factor = vsin(5.0F * dot3(position, wind_direction) + phase_offset - groom->gust_phase);
    return mad3(wind_direction, wind_strength * vmad(gust_factor, 0.5F, 1.0F),
                scale3(gravity_direction, groom->gravity));
}

static vec3 compute_tousle_force(vec3 position) {
    const vec3 noise_position = scale3(position, 5.0F);
    return scale3(make3(noise3(add3(noise_position, grey3(7.37F))),
                        noise3(add3(noise_position, grey3(14.74F))),
                        noise3(add3(noise_position, grey3(22.11F)))),
                  2.0F);
}

// The unit direction in which `force` bends a hair. The direction never points into the surface.
TINCT_INLINE vec3 compute_bend_direction(vec3 normal, vec3 force) {
    return normalize3(mad3(normal, vmax(1.0F, 0.5F - dot3(force, normal)), force));
}

typedef struct Hair {
    vec3 control_point, tip; // relative to the root, in units of `length`; both are in the unit ball
    vec3 clump_offset;       // from the axes of the hair's clumps, in the tangent plane; about -1 to 1
    vec3 random_values;      // for shading: x of the hair, y of its tuft, z of its cluster
} Hair;

TINCT_INLINE vec3 clamp_to_unit_ball(vec3 vector) {
    return scale3(vector, vinversesqrt(vmax(dot3(vector, vector), 1.0F)));
}

// `position` is the root's rest position in bounding radii, and `normal` is its current normal.
TINCT_INLINE Hair generate_hair(const Groom *groom, TinctBatch *batch, int i, vec3 position, vec3 normal) {
    const vfloat root_random = load(batch->root_random, i);
    const vuint hair_hash = hash1((vuint)root_random);
    const vec3 hair_random = unpack_random_vector(hash1(hair_hash));
    // The jitter makes adjacent clumps interleave.
    const vec3 cell_position = mad3(position, groom->density, scale3(unpack_random_vector(hair_hash), 0.7F));
    const Clump tuft = find_clump(scale3(cell_position, 1 / TUFT_SIZE));
    const Clump cluster =
        find_clump(mad3(tuft.offset, TUFT_SIZE / CLUSTER_SIZE, scale3(cell_position, 1 / CLUSTER_SIZE)));
    const vec3 tuft_random = unpack_random_vector(hash1(tuft.hash));
    const vec3 cluster_random = unpack_random_vector(hash1(cluster.hash));
    const vint is_guard_hair = root_random < GUARD_HAIR_FRACTION;

    const vec3 tousle_force = compute_tousle_force(position);
    vec3 rest_force = mad3(unpack_random_vector(hair_hash), groom->frizz * vselect(is_guard_hair, 1.2F, 0.4F),
                           scale3(tousle_force, groom->tousle));
    rest_force = mad3(add3(tuft_random, cluster_random), 0.25F * groom->tufts, rest_force);
    const vec3 force = add3(rotate_with_root(batch, i, rest_force),
                            compute_world_force(groom, batch->node, position, tousle_force.x));
    const vfloat clumped_length =
        0.78F + 0.14F * hair_random.y + 0.08F * groom->tufts * (tuft_random.z + cluster_random.z);
    const vfloat relative_length = vselect(is_guard_hair, 1.0F, clumped_length);

    const vec3 tuft_offset = project_onto_plane(rotate_with_root(batch, i, tuft.offset), normal);
    const vec3 cluster_offset = project_onto_plane(rotate_with_root(batch, i, cluster.offset), normal);
    const vfloat clump_strength = vselect(is_guard_hair, 0.4F, 1.25F + 0.25F * hair_random.z) * groom->tufts;
    const float relative_spacing = 1 / (groom->density * groom->length);
    const vec3 clump_displacement =
        scale3(mad3(cluster_offset, 0.22F * CLUSTER_SIZE, scale3(tuft_offset, TUFT_SIZE)),
               vmin(clump_strength, 1.0F) * (relative_spacing < 0.15F ? relative_spacing : 0.15F));
    return (Hair){clamp_to_unit_ball(mad3(compute_bend_direction(normal, scale3(force, 0.4F)),
                                          0.5F * relative_length, scale3(clump_displacement, 0.45F))),
                  clamp_to_unit_ball(mad3(compute_bend_direction(normal, scale3(force, 1.4F)),
                                          relative_length, clump_displacement)),
                  scale3(mad3(cluster_offset, 0.5F, tuft_offset), -groom->tufts),
                  make3(hair_random.x, tuft_random.x, cluster_random.x)};
}
