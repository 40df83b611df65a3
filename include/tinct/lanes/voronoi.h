// Cellular noise (Worley, "A Cellular Texture Basis Function"), with one feature point in each lattice cell.
// Only adjacent cells are searched. lanes.h does not include this header.
#ifndef TINCT_LANES_VORONOI_H
#define TINCT_LANES_VORONOI_H

#include "noise.h"

typedef struct TinctVoronoi {
    vfloat f1, f2; // the distances to the nearest and second-nearest feature points; equal on a border
    vfloat id;     // a constant in 0..1 for each region: the cell noise of its feature point
} TinctVoronoi;

// `nearest_features` contains squared distances. Each coordinate of a cell's feature point is ten bits of the
// cell's hash.
TINCT_INLINE void tinct_visit_feature_point(TinctVoronoi *nearest_features, const TinctCell *cell, int x,
                                            int y, int z, bool is_3d) {
    const vuint hash = hash1(
        cell->key + ((unsigned)x * TINCT_HASH_X + (unsigned)y * TINCT_HASH_Y + (unsigned)z * TINCT_HASH_Z));
    const vec3 feature_coordinates = make3(to_float((vint)(hash & 1023)), to_float((vint)(hash >> 10 & 1023)),
                                           is_3d ? to_float((vint)(hash >> 20 & 1023)) : vzero());
    const vec3 offset =
        mad3(feature_coordinates, 1.0F / 1024, sub3(make3((float)x, (float)y, (float)z), cell->within));
    const vfloat distance_squared = dot3(offset, offset);
    nearest_features->id =
        vselect(distance_squared < nearest_features->f1, hash_to_unit(hash), nearest_features->id);
    nearest_features->f2 = vmin(vmax(distance_squared, nearest_features->f1), nearest_features->f2);
    nearest_features->f1 = vmin(distance_squared, nearest_features->f1);
}

TINCT_INLINE TinctVoronoi tinct_find_nearest_features(vec3 position, bool is_3d) {
    const TinctCell cell = tinct_cell(position);
    TinctVoronoi nearest_features = {splat(16.0F), splat(16.0F), vzero()};
    for (int z = -is_3d; z <= is_3d; z++)
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++)
                tinct_visit_feature_point(&nearest_features, &cell, x, y, z, is_3d);
    nearest_features.f1 = vsqrt(nearest_features.f1);
    nearest_features.f2 = vsqrt(nearest_features.f2);
    return nearest_features;
}

static inline TinctVoronoi compute_voronoi2(vec2 position) {
    return tinct_find_nearest_features(make3(position.x, position.y, 0.0F), false);
}

static inline TinctVoronoi compute_voronoi3(vec3 position) {
    return tinct_find_nearest_features(position, true);
}

#endif
