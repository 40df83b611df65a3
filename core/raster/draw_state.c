#include "raster/draw_state.h"

#include "geometry/meshlets.h"

#include <float.h>

// Squares of this side length, in point spacings, cover 99% of a surface that is sampled at random.
constexpr double POINT_SIZE_IN_SPACINGS = 2.2;

static void compute_clip_matrix(DrawState *draw, const Projection *projection, const Viewport *viewport,
                                const Affine *view_from_mesh) {
    const double *principal_offset = viewport->principal_offset;
    for (int column = 0; column < 4; column++) {
        const Vector view_column = affine_get_column(view_from_mesh, column);
        const double view_w = column == 3;
        const double w = projection->orthographic ? view_w : -view_column.z;
        draw->clip_from_mesh[0][column] =
            (float)((view_column.x * viewport->horizontal_focal_length + w * principal_offset[0]) *
                    SUBPIXELS);
        draw->clip_from_mesh[1][column] =
            (float)((view_column.y * -viewport->focal_length + w * principal_offset[1]) * SUBPIXELS);
        draw->clip_from_mesh[2][column] =
            (float)(view_column.z * viewport->depth_scale + view_w * viewport->depth_offset);
        draw->clip_from_mesh[3][column] = (float)w;
    }
}

static float compute_fitted_point_size(const DrawState *draw) {
    const float point_spacing = draw->item->submesh->meshlets->point_spacing;
    const double max_clip_scale = fmax(vector_compute_length(vector_load_floats(draw->clip_from_mesh[0])),
                                       vector_compute_length(vector_load_floats(draw->clip_from_mesh[1])));
    return point_spacing > 0 ? (float)(POINT_SIZE_IN_SPACINGS * point_spacing * max_clip_scale) : INFINITY;
}

// Tests the view-space sphere of `center` and `radius` against the side planes and the near plane.
static bool is_sphere_outside_frustum(const RasterPass *pass, const Viewport *viewport, Vector center,
                                      double radius) {
    // Points and lines extend past their vertices.
    const double padding =
        MAX(pass->primitive_sizes.max_point_size, pass->primitive_sizes.line_width) * pass->supersample;
    const double w = pass->projection.orthographic ? 1 : -center.z;
    const double w_radius = pass->projection.orthographic ? 0 : radius;
    const double coordinates[] = {center.x, -center.y};
    const double focal_lengths[] = {viewport->horizontal_focal_length, viewport->focal_length};
    const int viewport_sizes[] = {viewport->width, viewport->height};
    bool is_outside = -center.z + radius < pass->projection.near;
    for (int axis = 0; axis < 2; axis++) {
        const double principal_offset = viewport->principal_offset[axis];
        const double clip_center = coordinates[axis] * focal_lengths[axis] + principal_offset * w;
        const double clip_radius = radius * focal_lengths[axis] + fabs(principal_offset) * w_radius;
        is_outside |=
            fabs(clip_center) - clip_radius > (viewport_sizes[axis] * 0.5 + padding) * (w + w_radius);
    }
    return is_outside;
}

// Returns the Frobenius norm of the linear part of `matrix`.
static double compute_frobenius_norm(const Affine *matrix) {
    double squared_norm = 0;
    for (int row = 0; row < 3; row++)
        squared_norm += vector_dot(affine_get_row(matrix, row), affine_get_row(matrix, row));
    return sqrt(squared_norm);
}

// Returns an upper bound of the magnitude of the coordinates of `mesh`.
static float compute_max_coordinate(const TinctMesh *mesh) {
    return MAX(MAX(fabsf(mesh->center[0]), fabsf(mesh->center[1])), fabsf(mesh->center[2])) + mesh->radius;
}

// The cofactor matrix is the inverse transpose times the determinant, and transforms normals, and directions
// into mesh space, even if a zero scale makes `view_from_mesh` singular.
static void compute_inverse_transforms(DrawState *draw, const Projection *projection,
                                       const Affine *view_from_mesh) {
    const Affine cofactors = affine_compute_cofactors(view_from_mesh);
    const double determinant = vector_dot(affine_get_row(view_from_mesh, 0), affine_get_row(&cofactors, 0));
    const double scale = copysign(1 / compute_frobenius_norm(&cofactors), determinant);
    const Vector eye =
        projection->orthographic ? (Vector){0, 0, 1} : vector_scale(affine_get_column(view_from_mesh, 3), -1);
    draw->is_mirrored = determinant < 0;
    draw->eye[3] = projection->orthographic ? 0 : (float)(determinant * scale);
    for (int i = 0; i < 3; i++) {
        const Vector column = vector_scale(affine_get_column(&cofactors, i), scale);
        vector_store_floats(vector_scale(affine_get_row(&cofactors, i), scale), draw->normal_matrix[i]);
        draw->eye[i] = (float)vector_dot(column, eye);
        for (int k = 0; k < 3; k++)
            draw->node.mesh_from_world[i][k] =
                (float)vector_dot(column, affine_get_column(&projection->view_from_world, k));
    }
}

bool draw_state_initialize(DrawState *draw, const RasterPass *pass, const Viewport *viewport,
                           const DrawItem *item) {
    const Projection *projection = &pass->projection;
    const Affine view_from_mesh = affine_multiply(&projection->view_from_world, &item->world_from_mesh);
    const Vector center =
        affine_transform_point(&view_from_mesh, vector_load_floats(item->plugin_mesh->center));
    const double scale = compute_frobenius_norm(&view_from_mesh);
    const double radius = item->plugin_mesh->radius * (1 + item->program->plan->reach) * scale;
    if (!item->is_deformed && is_sphere_outside_frustum(pass, viewport, center, radius))
        return false;

    draw->item = item;
    draw->position_error = (float)(compute_max_coordinate(item->plugin_mesh) * scale * (FLT_EPSILON / 2));
    draw->node.mesh = item->plugin_mesh;
    affine_store_floats(&view_from_mesh, draw->node.view_from_mesh);
    compute_clip_matrix(draw, projection, viewport, &view_from_mesh);
    compute_inverse_transforms(draw, projection, &view_from_mesh);
    if (item->submesh->primitive == PRIMITIVE_POINTS)
        draw->fitted_point_size = compute_fitted_point_size(draw);
    const double depth = (center.z * viewport->depth_scale + viewport->depth_offset) /
                         (projection->orthographic ? 1 : -center.z);
    draw->depth = depth > 0 ? (float)depth : 0;
    return true;
}
