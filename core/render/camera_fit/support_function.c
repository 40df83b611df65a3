// Uses no fused multiply-add, which would make the fitted camera depend on the instruction set.
#include "render/camera_fit/support_function.h"

#include "geometry/outliers.h"
#include "render/deform/deformations.h"
#include "render/deform/vertex_io.h"
#include "render/item_transform.h"

static_assert(MAX_DIRECTION_COUNT <= 64 && MAX_DIRECTION_COUNT % MAX_LANE_COUNT == 0,
              "directions must fit a 64-bit mask and fill whole SIMD vectors");

// Bounds the rounding error of a transformed vertex, so that culling a bounding sphere never changes the
// result.
constexpr float SPHERE_EPSILON = 1e-5F;
constexpr int BOX_CORNER_COUNT = 8;

TINCT_INLINE vfloat compute_unfused_dot(vec3 left_vector, vec3 right_vector) {
    return left_vector.x * right_vector.x + left_vector.y * right_vector.y + left_vector.z * right_vector.z;
}

// Returns a bit mask of the directions in which the sphere with `center` and `radius` extends beyond
// `support`.
static uint64_t find_exceeded_directions(const SupportQuery *query, const Support *support, Vector center,
                                         double radius) {
    if (query->is_revolved)
        center = (Vector){sqrt(center.x * center.x + center.z * center.z), center.y, 0};
    const vec3 point = make3((float)center.x, (float)center.y, (float)center.z);
    const float padded_radius =
        (float)radius + SPHERE_EPSILON * (float)(radius + fabs(center.x) + fabs(center.y) + fabs(center.z));
    uint64_t direction_mask = 0;
    for (int i = 0; i < query->direction_count; i += TINCT_LANES) {
        const vec3 direction = make3(load(query->directions[0], i), load(query->directions[1], i),
                                     load(query->directions[2], i));
        const vfloat extent = compute_unfused_dot(direction, point) + padded_radius * load(query->lengths, i);
        direction_mask |= (uint64_t)lane_bits(extent > load(support->values, i)) << i;
    }
    return direction_mask & ((1ULL << query->direction_count) - 1);
}

// Transforms `batch->position` by `transform_rows` to query space, and returns their bounds. Padding repeats
// the first vertex.
static Box transform_batch(const SupportQuery *query, const float transform_rows[3][4], TinctBatch *batch,
                           int vertex_count) {
    const vec3 first_position = make3(batch->position[0][0], batch->position[1][0], batch->position[2][0]);
    LaneBoxes boxes = make_empty_lane_boxes();
    for (int i = 0; i < vertex_count; i += TINCT_LANES) {
        const vec3 position =
            select3(lane_index() + i < vertex_count, load3(batch->position, i), first_position);
        vec3 point = make3(compute_unfused_dot(splat3(transform_rows[0]), position) + transform_rows[0][3],
                           compute_unfused_dot(splat3(transform_rows[1]), position) + transform_rows[1][3],
                           compute_unfused_dot(splat3(transform_rows[2]), position) + transform_rows[2][3]);
        if (query->is_revolved)
            point = make3(vsqrt(point.x * point.x + point.z * point.z), point.y, 0.0F);
        store3(batch->position, i, point);
        lane_boxes_add_point(&boxes, point);
    }
    return lane_boxes_reduce(&boxes);
}

// Each point of `batch` is the center of a sphere of radius `padding`, in query space.
static void accumulate_batch(const SupportQuery *query, const float transform_rows[3][4], TinctBatch *batch,
                             int vertex_count, float padding, Support *support) {
    const Box box = transform_batch(query, transform_rows, batch, vertex_count);
    for (uint64_t direction_mask =
             find_exceeded_directions(query, support, box_get_center(&box), box_get_radius(&box) + padding);
         direction_mask != 0; direction_mask &= direction_mask - 1) {
        const int k = __builtin_ctzll(direction_mask);
        const vec3 direction =
            make3(query->directions[0][k], query->directions[1][k], query->directions[2][k]);
        vfloat extent = splat(-INFINITY);
        for (int i = 0; i < vertex_count; i += TINCT_LANES)
            extent = vmax(compute_unfused_dot(direction, load3(batch->position, i)), extent);
        extent += padding * query->lengths[k];
        if (any(extent > support->values[k]))
            support->values[k] = reduce_max(extent);
    }
}

static void displace_batch(const SupportQuery *query, const DrawItem *item, size_t first_vertex,
                           int vertex_count, TinctBatch *batch) {
    const ChainStage *surface = get_item_chain(item)->surface;
    TinctNodeInfo node_info = make_node_info(item->plugin_mesh, &item->world_from_mesh);
    node_info.view_from_mesh[0][3] = node_info.view_from_mesh[1][3] = 0;
    node_info.view_from_mesh[2][3] = -(query->view->nearest + query->view->farthest) / 2;
    batch->frame = query->frame;
    batch->view = query->view;
    batch->node = &node_info;
    load_vertices(batch, item->mesh, item->streams, surface->plan.vertex_inputs | TINCT_IN_POSITION,
                  item->submesh->first_vertex + first_vertex, vertex_count);
    load_attributes(batch, surface->plugin, item->attributes, first_vertex, vertex_count);
    load_vertex_indices(batch, surface->plan.vertex_inputs, first_vertex, vertex_count);
    surface->plugin->displace(surface->state, batch);
    batch->node = nullptr;
}

// Loads the 8 corners of the mesh-space box that contains `item` and its layers into `batch`.
static void load_box_corners(const DrawItem *item, TinctBatch *batch) {
    const double max_displacement = item->program->plan->reach * item->mesh->radius;
    const Vector padding = {max_displacement, max_displacement, max_displacement};
    const Box *bounds = &item->streams->bounds;
    const Box box = {vector_subtract(bounds->min, padding), vector_add(bounds->max, padding)};
    for (int i = 0; i < MAX_LANE_COUNT; i++) {
        const Vector corner = box_get_corner(&box, i % BOX_CORNER_COUNT);
        batch->position[0][i] = (float)corner.x;
        batch->position[1][i] = (float)corner.y;
        batch->position[2][i] = (float)corner.z;
    }
}

// Returns the length of the run of framed vertices that starts at `first_vertex`, up to `max_vertex_count`.
static int count_framed_vertices(const DrawItem *item, size_t first_vertex, int max_vertex_count) {
    const Mesh *mesh = item->mesh;
    const float *positions = mesh->positions + 3 * (item->submesh->first_vertex + first_vertex);
    int vertex_count = mesh->is_partially_framed ? 0 : max_vertex_count;
    while (vertex_count < max_vertex_count &&
           is_point_in_box(&mesh->framed_bounds, vector_load_floats(positions + 3 * (size_t)vertex_count)))
        vertex_count++;
    return vertex_count;
}

// The maximum distance of the curves of `item` from their roots, after `transform_rows`.
static float compute_max_curve_distance(const DrawItem *item, const float transform_rows[3][4]) {
    double scale = 0;
    for (int axis = 0; has_curves(item) && axis < 3; axis++)
        scale = fmax(scale, vector_compute_length((Vector){transform_rows[0][axis], transform_rows[1][axis],
                                                           transform_rows[2][axis]}));
    return (float)(scale * item->program->plan->reach * item->plugin_mesh->radius);
}

static void accumulate_vertices(const SupportQuery *query, const DrawItem *item,
                                const float transform_rows[3][4], size_t first_vertex, int vertex_count,
                                Support *support, TinctBatch *batch) {
    load_rows(batch->position, item->streams->positions, 3, item->submesh->first_vertex + first_vertex,
              vertex_count);
    accumulate_batch(query, transform_rows, batch, vertex_count,
                     compute_max_curve_distance(item, transform_rows), support);
    if (batch->layer_index >= 0) {
        displace_batch(query, item, first_vertex, vertex_count, batch);
        accumulate_batch(query, transform_rows, batch, vertex_count, 0, support);
    }
}

void TINCT_ISA_NAME(accumulate_support)(const SupportQuery *query, const DrawItem *item,
                                        uint32_t first_vertex, uint32_t vertex_count, Support *support,
                                        TinctBatch *batch) {
    const Box bounds = compute_item_bounds(item);
    const Vector center = affine_transform_point(&query->query_from_world, box_get_center(&bounds));
    if (!is_item_framed(item) ||
        find_exceeded_directions(query, support, center, box_get_radius(&bounds) * query->scale) == 0)
        return;
    const Affine query_from_mesh = affine_multiply(&query->query_from_world, &item->world_from_mesh);
    float transform_rows[3][4];
    affine_store_floats(&query_from_mesh, transform_rows);
    if (query->uses_bounding_boxes) {
        load_box_corners(item, batch);
        accumulate_batch(query, transform_rows, batch, BOX_CORNER_COUNT, 0, support);
        return;
    }
    batch->layer_index = find_outermost_displaced_layer(item->program);
    for (size_t first_batch_vertex = first_vertex; first_batch_vertex < first_vertex + vertex_count;) {
        const int framed_vertex_count =
            count_framed_vertices(item, first_batch_vertex,
                                  (int)MIN(TINCT_BATCH, first_vertex + vertex_count - first_batch_vertex));
        if (framed_vertex_count > 0)
            accumulate_vertices(query, item, transform_rows, first_batch_vertex, framed_vertex_count, support,
                                batch);
        first_batch_vertex += (size_t)MAX(framed_vertex_count, 1);
    }
}
