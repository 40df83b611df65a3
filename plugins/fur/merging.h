// The level of detail of the shells. Where a view ray crosses several slabs almost in a straight line of the
// hair grid, one shell intersects those slabs, and the triangles of their other shells are culled.
//
// Each vertex of each shell has a slab count, which varies continuously, so that no view change causes
// popping. The slab counts of four consecutive shells sum to 4:
// from (1, 1, 1, 1) through (0, 2, 0, 2) to (0, 4, 0, 0).
#pragma once

#include "shells.h"

// The limits of a merged slab: its thickness as a fraction of the fur length, and its thickness and the
// length of its ray segment in hair spacings. A long segment does not follow the curves of the tufts.
constexpr float MAX_MERGED_HEIGHT = 1.0F / 8;
constexpr float MAX_MERGED_THICKNESS = 1.7F;
constexpr float MAX_MERGED_RAY_DISPLACEMENT = 2.5F;
// A ray must descend DESCENT_MARGIN times the merged thickness before it is tangent to a shell.
constexpr float DESCENT_MARGIN = 2.7F;
constexpr float MIN_CURVATURE = 2; // in inverse bounding radii
// A face has one ray direction, whose error grows with edge length times slab count.
// MAX_EDGE_ERROR limits that product.
constexpr float MAX_EDGE_ERROR = 0.35F;
// Slabs with a total thickness of up to MAX_SUBPIXEL_THICKNESS pixels merge on any surface.
constexpr float MAX_SUBPIXEL_THICKNESS = 1.2F;
// Below OCCLUDED_HEIGHT, the hairs above a slab occlude its errors, and more slabs merge.
constexpr float OCCLUDED_HEIGHT = 0.7F;
constexpr float OCCLUSION_GAIN = 4;
constexpr float MIN_ROOT_OCCLUDED_SLAB_COUNT = 4; // see compute_root_weight

// ---- Curvature ----

static float compute_squared_distance(const float *vectors, size_t start_index, size_t end_index) {
    float squared_distance = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const float difference = vectors[3 * start_index + axis] - vectors[3 * end_index + axis];
        squared_distance += difference * difference;
    }
    return squared_distance;
}

// Stores in `attributes` the maximum curvature and length of each vertex's edges. `attributes` must be
// zero-initialized.
static void compute_edge_attributes(const TinctMesh *mesh, float *attributes) {
    for (uint32_t i = 0; mesh->indices_per_primitive == 3 && i < mesh->index_count; i++) {
        const size_t edge_vertices[] = {mesh->indices[i] - mesh->first_vertex,
                                        mesh->indices[i % 3 == 2 ? i - 2 : i + 1] - mesh->first_vertex};
        const float edge_length =
            sqrtf(compute_squared_distance(mesh->positions, edge_vertices[0], edge_vertices[1])) /
            mesh->radius;
        const float normal_angle =
            sqrtf(compute_squared_distance(mesh->normals, edge_vertices[0], edge_vertices[1]));
        const float curvature = normal_angle / (edge_length + 1e-6F);
        for (size_t k = 0; k < 2; k++) {
            float *vertex_attributes = attributes + edge_vertices[k] * ATTRIBUTE_COUNT;
            if (curvature > vertex_attributes[CURVATURE_ROW])
                vertex_attributes[CURVATURE_ROW] = curvature;
            if (edge_length > vertex_attributes[EDGE_LENGTH_ROW])
                vertex_attributes[EDGE_LENGTH_ROW] = edge_length;
        }
    }
}

// ---- Slab counts ----

// Returns the upper limit of the slab counts. A mask compresses the hairs into fewer slabs, and a pattern may
// have detail in every slab.
static float compute_max_slab_count(const Fur *fur) {
    if (!fur->merge_shells || fur->strand_parameters.pattern.texture ||
        MAX_MERGED_HEIGHT * (float)fur->shells < 2)
        return 1;
    return fminf(fur->mask.texture ? 2 : MAX_SLAB_COUNT, MAX_MERGED_HEIGHT * (float)fur->shells);
}

// The values that all vertices of a batch share.
typedef struct MergeContext {
    vec3 ray_origin; // the view ray through `position` is parallel to ray_origin + ray_scale * position
    vfloat ray_scale;
    float shell_spacing, shell_offset; // in bounding radii
    float subpixel_slab_count;         // the slabs within MAX_SUBPIXEL_THICKNESS at distance 1
    float occluded_slab_count;         // the additional slabs that may merge on a flat surface
} MergeContext;

// Transforms the view-space `direction` to mesh space, up to a factor that is constant for the node.
TINCT_INLINE vec3 transform_view_direction_to_mesh(const TinctBatch *batch, vec3 direction) {
    return rotate3(batch->node->mesh_from_world, rotate3(batch->view->world_from_view, direction));
}

TINCT_INLINE MergeContext create_merge_context(const Fur *fur, const TinctBatch *batch) {
    const float (*view_from_mesh)[4] = batch->node->view_from_mesh;
    const bool is_orthographic = batch->view->orthographic;
    const float shell_spacing = fur->length / (float)fur->shells;
    const float occluded_depth = fur->mask.texture ? 0 : OCCLUDED_HEIGHT - get_shell_height(fur, batch);
    const float optical_depth = occluded_depth > 0 ? fur->strand_parameters.thickness * fur->length *
                                                         fur->density * occluded_depth * occluded_depth
                                                   : 0;
    return (MergeContext){
        transform_view_direction_to_mesh(
            batch, is_orthographic ? make3(0.0F, 0.0F, -1.0F)
                                   : make3(view_from_mesh[0][3], view_from_mesh[1][3], view_from_mesh[2][3])),
        is_orthographic ? vzero()
                        : transform_view_direction_to_mesh(
                              batch, make3(view_from_mesh[0][0], view_from_mesh[1][0], view_from_mesh[2][0]))
                              .x,
        shell_spacing,
        shell_spacing * (float)batch->layer_index,
        MAX_SUBPIXEL_THICKNESS * batch->view->pixel_size /
            (shell_spacing * compute_view_space_radius(batch->node)),
        OCCLUSION_GAIN * optical_depth};
}

// The surface at one vector of vertices, relative to the view ray.
typedef struct ViewRelativeSurface {
    vfloat view_cosine;         // of the angle between the ray and the normal; negative on the far side
    vfloat min_cosine;          // over the faces of a crease, and not negative
    vfloat occluded_slab_count; // the additional slabs that may merge
} ViewRelativeSurface;

TINCT_INLINE ViewRelativeSurface compute_view_relative_surface(const Fur *fur, const MergeContext *context,
                                                               TinctBatch *batch, int i) {
    const vec3 ray_direction =
        normalize3(mad3(load3(batch->position, i), context->ray_scale, context->ray_origin));
    const vec3 normal = load3(batch->smooth_normal, i);
    const vfloat view_cosine = -dot3(normal, ray_direction);
    // The two normals differ at a crease, which can be a silhouette at any angle.
    const vfloat crease_angle = 2.0F * length3(sub3(normal, load3(batch->normal, i)));
    // Hairs diverge on a curved surface, and occlude less.
    const vfloat divergence =
        vmad(load(batch->attribute[CURVATURE_ROW], i), fur->length, 1.0F + crease_angle);
    return (ViewRelativeSurface){view_cosine, vmax(view_cosine - crease_angle, 0.0F),
                                 context->occluded_slab_count / divergence};
}

// Returns the number of slabs that may merge where the hairs are resolved. A ray that enters a shell of
// radius r at the angle a to its normal descends by about r * cos(a)^2 / 2.
TINCT_INLINE vfloat compute_resolved_slab_limit(const Fur *fur, const MergeContext *context,
                                                const ViewRelativeSurface *surface, TinctBatch *batch,
                                                int i) {
    const vfloat cosine = surface->min_cosine;
    const vfloat curvature_radius =
        1.0F / (load(batch->attribute[CURVATURE_ROW], i) + MIN_CURVATURE) + context->shell_offset;
    const vfloat descent_limit =
        cosine * cosine * curvature_radius * (0.5F / (DESCENT_MARGIN * context->shell_spacing));
    const vfloat displacement_limit =
        cosine * (MAX_MERGED_RAY_DISPLACEMENT / fur->strand_parameters.slab_thickness);
    const vfloat edge_limit = MAX_EDGE_ERROR / load(batch->attribute[EDGE_LENGTH_ROW], i);
    return vmin(vmin(vmin(descent_limit, displacement_limit), edge_limit) + surface->occluded_slab_count,
                MAX_MERGED_THICKNESS / fur->strand_parameters.slab_thickness);
}

// Returns the number of slabs that may merge because they are thin on the screen. Unmerged shells antialias
// the silhouette.
TINCT_INLINE vfloat compute_subpixel_slab_limit(const MergeContext *context,
                                                const ViewRelativeSurface *surface, TinctBatch *batch,
                                                int i) {
    const vfloat eye_distance =
        batch->view->orthographic
            ? splat(1.0F)
            : -transform_point(batch->node->view_from_mesh, load3(batch->position, i)).z;
    return vmin(eye_distance * context->subpixel_slab_count, vmad(vabs(surface->view_cosine), 10.0F, 1.0F));
}

// The odd shells fade out just below a `slab_limit` of 2, and every fourth shell just below 4.
TINCT_INLINE vfloat compute_slab_count(int shell_index, vfloat slab_limit) {
    const vfloat odd_shell_slab_count = vsaturate(3.0F * (2.0F - slab_limit));
    const vfloat fourth_shell_slab_count =
        vsaturate(1.5F * (MAX_SLAB_COUNT - slab_limit)) * (2.0F - odd_shell_slab_count);
    return shell_index % 2        ? odd_shell_slab_count
           : shell_index % 4 == 0 ? fourth_shell_slab_count
                                  : MAX_SLAB_COUNT - 2.0F * odd_shell_slab_count - fourth_shell_slab_count;
}

// The lowest slabs have nearly the color of the base surface, so their weight decreases to 0 where they are
// occluded and the base surface is behind them.
TINCT_INLINE vfloat compute_root_weight(const ViewRelativeSurface *surface) {
    return 1.0F - vsaturate(surface->occluded_slab_count - MIN_ROOT_OCCLUDED_SLAB_COUNT) *
                      vsaturate(vmad(surface->min_cosine, 5.0F, -0.5F));
}

// Writes the slab counts of the undisplaced vertices to batch->cull_distance.
static void write_slab_counts(const Fur *fur, TinctBatch *batch) {
    const MergeContext context = create_merge_context(fur, batch);
    const bool is_root_shell = get_shell_height(fur, batch) <= MAX_MERGED_HEIGHT;
    TINCT_FOR_LANES(i, batch) {
        const ViewRelativeSurface surface = compute_view_relative_surface(fur, &context, batch, i);
        const vfloat slab_limit = vmax(compute_subpixel_slab_limit(&context, &surface, batch, i),
                                       compute_resolved_slab_limit(fur, &context, &surface, batch, i));
        const vfloat slab_count =
            compute_slab_count(batch->layer_index, vmin(slab_limit, fur->max_slab_count));
        store(batch->cull_distance, i,
              is_root_shell ? slab_count * compute_root_weight(&surface) : slab_count);
    }
}

// ---- The ray segment of a merged slab ----

// Writes the corner values of vector `i`. `tangent` is the view-space offset of the vertices per slab.
TINCT_INLINE void store_corner_values(TinctBatch *batch, int i, vec3 tangent) {
    const bool is_orthographic = batch->view->orthographic;
    const vec3 position = load3(batch->position, i);
    const vfloat inverse_distance = is_orthographic ? splat(1.0F) : 1.0F / vmax(-position.z, 1e-15F);
    const vfloat projection_scale = inverse_distance / batch->view->pixel_size;
    const vfloat relative_depth_change = is_orthographic ? vzero() : tangent.z * inverse_distance;
    store3(batch->vertex_value + CORNER_ROOT_ROW, i, load3(batch->varying + ROOT_ROW, i));
    store(batch->vertex_value[CORNER_SLAB_COUNT_ROW], i, load(batch->varying[SLAB_COUNT_ROW], i));
    store2(batch->vertex_value + CORNER_PIXEL_ROW, i, scale2(xy(position), projection_scale));
    store2(batch->vertex_value + CORNER_PARALLAX_ROW, i,
           scale2(xy(mad3(position, relative_depth_change, tangent)), projection_scale));
}

TINCT_INLINE vfloat sum_corner_values(TinctBatch *batch, int row, int i) {
    return load(batch->corner_value[0][row], i) + load(batch->corner_value[1][row], i) +
           load(batch->corner_value[2][row], i);
}

// Returns the change of the root under a fixed pixel, per slab: the screen-space gradient of the root times
// the shell's parallax. Unlike an estimate from the normal, the result includes the stretch and shear of the
// shell.
TINCT_INLINE vec3 compute_exact_displacement(TinctBatch *batch, int i) {
    vec2 pixel_edges[2];
    vec3 root_edges[2];
    for (int k = 0; k < 2; k++) {
        pixel_edges[k] = sub2(load2(batch->corner_value[k + 1] + CORNER_PIXEL_ROW, i),
                              load2(batch->corner_value[0] + CORNER_PIXEL_ROW, i));
        root_edges[k] = sub3(load3(batch->corner_value[k + 1] + CORNER_ROOT_ROW, i),
                             load3(batch->corner_value[0] + CORNER_ROOT_ROW, i));
    }
    const vec2 parallax = make2(sum_corner_values(batch, CORNER_PARALLAX_ROW, i),
                                sum_corner_values(batch, CORNER_PARALLAX_ROW + 1, i));
    const vfloat doubled_area = compute_cross_product(pixel_edges[0], pixel_edges[1]);
    const vfloat gradient_scale = doubled_area / vmad(doubled_area * doubled_area, -3.0F, -1e-12F);
    return mad3(root_edges[0], compute_cross_product(parallax, pixel_edges[1]) * gradient_scale,
                scale3(root_edges[1], compute_cross_product(pixel_edges[0], parallax) * gradient_scale));
}

// Returns the ray displacement per slab, and in w the opacity factor that compensates for its change of
// length. An unmerged slab has `estimated_displacement`, whose error is too large for the longer segment of a
// merged slab.
TINCT_INLINE vec4 compute_merged_displacement(const Fur *fur, TinctBatch *batch, int i,
                                              vec3 estimated_displacement) {
    const float max_length = MAX_RAY_DISPLACEMENT * fur->strand_parameters.slab_thickness;
    const float min_length = MIN_RAY_DISPLACEMENT * fur->strand_parameters.slab_thickness + 1e-10F;
    const vfloat slab_count = sum_corner_values(batch, CORNER_SLAB_COUNT_ROW, i) * (1.0F / 3);
    const vfloat exact_displacement_weight = vsaturate(0.6F * (slab_count - 1.0F));
    const vec3 exact_displacement = compute_exact_displacement(batch, i);
    const vfloat squared_length = dot3(exact_displacement, exact_displacement) + 1e-20F;
    const vec3 clamped_displacement =
        scale3(exact_displacement, vmin(max_length * vinversesqrt(squared_length), 1.0F));
    // The corner values of a face that crosses the plane of the eye may overflow.
    const vec3 ray_displacement =
        select3(squared_length < INFINITY,
                mix3(estimated_displacement, clamped_displacement, exact_displacement_weight),
                estimated_displacement);
    return make4(ray_displacement,
                 vsqrt(vmax(dot3(estimated_displacement, estimated_displacement), min_length * min_length) /
                       vmax(dot3(ray_displacement, ray_displacement), min_length * min_length)));
}
