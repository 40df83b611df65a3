#include "raster/polygon_edges.h"

#include "raster/tile_state.h"

#include <math.h>
#include <string.h>

// In pixels before supersampling. Lines of width up to 2 * EDGE_SEARCH_RADIUS, minus one pixel of
// antialiasing, have no gaps.
constexpr float EDGE_SEARCH_RADIUS = 4;
// In pixels. A triangle below this extent is mostly covered by lines, and its edges would fill the grid.
constexpr float MIN_TRIANGLE_EXTENT = 3;
// The tolerances of the coplanarity test: a fraction of the plane's slope for snapped vertices, and a
// fraction of the depth for rounding.
constexpr float SLOPE_TOLERANCE = 0.1F;
constexpr float DEPTH_TOLERANCE = 2e-5F;

// ---- Insertion ----

static int get_cell_coordinate(float pixel_coordinate) {
    return (int)MIN(MAX(pixel_coordinate, 0.0F), TILE_SIZE - 1.0F) / EDGE_CELL_SIZE;
}

static void insert_edge(PolygonEdges *grid, PolygonEdge edge) {
    int first_cell[2];
    int last_cell[2];
    for (int k = 0; k < 2; k++) {
        first_cell[k] =
            get_cell_coordinate(edge.start[k] + MIN(edge.direction[k], 0.0F) - grid->search_radius);
        last_cell[k] =
            get_cell_coordinate(edge.start[k] + MAX(edge.direction[k], 0.0F) + grid->search_radius);
    }
    const float max_distance = grid->search_radius + EDGE_CELL_SIZE * (float)M_SQRT1_2; // of a cell's center
    const int previous_node_count = grid->node_count;
    for (int row = first_cell[1]; row <= last_cell[1]; row++) {
        for (int column = first_cell[0]; column <= last_cell[0]; column++) {
            const float doubled_area =
                (((float)column + 0.5F) * EDGE_CELL_SIZE - edge.start[0]) * edge.direction[1] -
                (((float)row + 0.5F) * EDGE_CELL_SIZE - edge.start[1]) * edge.direction[0];
            if (doubled_area * doubled_area * edge.inverse_squared_length > max_distance * max_distance ||
                grid->node_count == MAX_EDGE_CELL_NODES)
                continue;
            grid->nodes[grid->node_count] =
                (EdgeCellNode){(uint16_t)grid->edge_count, grid->cell_heads[row][column]};
            grid->cell_heads[row][column] = (uint16_t)grid->node_count++;
        }
    }
    grid->edges[grid->edge_count] = edge;
    grid->edge_count += grid->node_count > previous_node_count;
}

TINCT_INLINE vint is_interval_near_tile(vfloat start, vfloat end, float radius) {
    return (vmax(start, end) > -radius) & (vmin(start, end) < TILE_SIZE + radius);
}

static void insert_edge_lanes(PolygonEdges *grid, vec3 start, vec3 end, unsigned lanes) {
    const vec3 direction = sub3(end, start);
    const vfloat squared_length = direction.x * direction.x + direction.y * direction.y;
    lanes &= lane_bits(is_interval_near_tile(start.x, end.x, grid->search_radius) &
                       is_interval_near_tile(start.y, end.y, grid->search_radius) & (squared_length > 0.0F));
    for (; lanes && grid->edge_count < MAX_POLYGON_EDGES; lanes &= lanes - 1) {
        const int i = find_first_lane(lanes);
        insert_edge(grid, (PolygonEdge){{start.x[i], start.y[i], start.z[i]},
                                        {direction.x[i], direction.y[i], direction.z[i]},
                                        1 / squared_length[i]});
    }
}

// Returns the lanes whose triangles are neither culled by their facing nor clipped.
static unsigned find_drawn_lanes(const TileState *tile, const vec4 corners[3]) {
    const DrawState *draw = tile->projected_meshlet.draw;
    const TinctCull cull =
        get_layer_cull(tile->context->pass, draw->item, tile->projected_meshlet.layer_index);
    const vfloat doubled_area = compute_doubled_area(corners);
    const bool culls_clockwise = cull == (draw->is_mirrored ? TINCT_CULL_FRONT : TINCT_CULL_BACK);
    const unsigned culled_lanes =
        cull == TINCT_CULL_NONE ? 0 : lane_bits(culls_clockwise ? doubled_area > 0.0F : doubled_area < 0.0F);
    return ALL_LANES & ~(culled_lanes | find_clipped_lanes(&tile->projected_meshlet, corners));
}

static void add_triangle_edges(TileState *tile, const uint32_t *triangles, unsigned lanes) {
    vec4 corners[3];
    gather_triangle_corners(&tile->projected_meshlet.screen_positions, triangles, corners);
    vec3 points[3];
    for (int k = 0; k < 3; k++)
        points[k] =
            make3((to_float((vint)corners[k].x) - (float)get_tile_origin_x(tile)) * (1.0F / SUBPIXELS),
                  (to_float((vint)corners[k].y) - (float)get_tile_origin_y(tile)) * (1.0F / SUBPIXELS),
                  get_planar_depth(corners[k], tile->context->view.orthographic));
    const vec3 extent =
        sub3(max3(max3(points[0], points[1]), points[2]), min3(min3(points[0], points[1]), points[2]));
    lanes &= find_drawn_lanes(tile, corners) & lane_bits(vmax(extent.x, extent.y) >= MIN_TRIANGLE_EXTENT);
    for (int k = 0; k < 3 && lanes; k++)
        insert_edge_lanes(tile->polygon_edges, points[k], points[(k + 1) % 3],
                          lanes & lane_bits((load_unaligned(triangles) >> (DIAGONALS_SHIFT + k) & 1) == 0));
}

void polygon_edges_add_meshlet(TileState *tile) {
    const ProjectedMeshlet *projected_meshlet = &tile->projected_meshlet;
    PolygonEdges *grid = tile->polygon_edges;
    if (!tile->has_polygon_edges) {
        grid->edge_count = 0;
        grid->node_count = 1;
        grid->search_radius = EDGE_SEARCH_RADIUS * (float)tile->context->pass->supersample;
        memset(grid->cell_heads, 0, sizeof grid->cell_heads);
    }
    for (int i = 0; i < projected_meshlet->triangle_count && has_triangles(projected_meshlet->draw->item);
         i += LANES) {
        const unsigned lanes =
            lane_bits((load_unaligned(projected_meshlet->triangles + i) >> DIAGONALS_SHIFT & 7) != 0) &
            make_prefix_bits(projected_meshlet->triangle_count - i);
        if (lanes)
            add_triangle_edges(tile, projected_meshlet->triangles + i, lanes);
    }
    tile->has_polygon_edges = grid->edge_count > 0;
}

// ---- Search ----

// `edge` is in `plane` if its direction is parallel to `plane`, and `nearest_point` of `edge` is in `plane`.
TINCT_INLINE vint is_edge_in_plane(const PolygonEdge *edge, vec3 nearest_point, vec3 plane) {
    const vfloat tolerance =
        vmad(vabs(plane.x) + vabs(plane.y), SLOPE_TOLERANCE, vabs(nearest_point.z) * DEPTH_TOLERANCE);
    const vfloat point_error =
        vmad(plane.x, nearest_point.x, vmad(plane.y, nearest_point.y, plane.z)) - nearest_point.z;
    const vfloat direction_error =
        vmad(plane.x, edge->direction[0], plane.y * edge->direction[1]) - edge->direction[2];
    return (vabs(point_error) <= tolerance) &
           (vabs(direction_error) <= tolerance * (1 + fabsf(edge->direction[0]) + fabsf(edge->direction[1])));
}

vfloat polygon_edges_reduce_distance(const PolygonEdges *grid, vec2 points, vec3 depth_plane,
                                     vfloat distance) {
    const vfloat max_distance = vmin(distance, grid->search_radius);
    vfloat min_squared_distance = max_distance * max_distance;
    for (int node_index =
             grid->cell_heads[get_cell_coordinate(points.y[0])][get_cell_coordinate(points.x[0])];
         node_index > 0; node_index = grid->nodes[node_index].next_node_index) {
        const PolygonEdge *edge = &grid->edges[grid->nodes[node_index].edge_index];
        const vec2 offset = make2(points.x - edge->start[0], points.y - edge->start[1]);
        const vfloat edge_fraction = vsaturate(dot2(offset, make2(edge->direction[0], edge->direction[1])) *
                                               edge->inverse_squared_length);
        const vec3 nearest_point = mad3(splat3(edge->direction), edge_fraction, splat3(edge->start));
        const vec2 separation = make2(points.x - nearest_point.x, points.y - nearest_point.y);
        const vint is_nearer = dot2(separation, separation) < min_squared_distance;
        if (any(is_nearer))
            min_squared_distance = vselect(is_nearer & is_edge_in_plane(edge, nearest_point, depth_plane),
                                           dot2(separation, separation), min_squared_distance);
    }
    return vselect(min_squared_distance < max_distance * max_distance, vsqrt(min_squared_distance), distance);
}
