// A deformer that moves each vertex to base + t * (target - base).
#include <tinct/lanes.h>

#include <math.h>

typedef enum Shape { SPHERE, CUBE, OCTAHEDRON, CYLINDER, CONE, STAR } Shape;

constexpr int CORNER_COUNT = 8;

// The edges of a mesh do not follow the creases of a shape, so a sharp crease would be serrated. Each
// crease is rounded over about FILLET_ANGLE radians, which spans several edges.
constexpr float FILLET_ANGLE = 0.08F;

// The value of `max_edge_length` for each shape if the parameter is 0, in bounding radii.
static const float DEFAULT_EDGE_LENGTHS[] = {[SPHERE] = 0.12F,   [CUBE] = 0.03F, [OCTAHEDRON] = 0.02F,
                                             [CYLINDER] = 0.03F, [CONE] = 0.03F, [STAR] = 0.06F};

typedef struct Blend {
    float amount;
    int target;
    float radius;
    const TinctMesh *target_mesh;
    float pulse, wobble, speed;
    float max_edge_length;

    // Set if there is a target mesh.
    const float **target_positions; // by file index; nullptr for an unused index
    size_t target_index_count;
    // Points to the position array of the last mesh that matched the target.
    const float **validated_positions;

    // The interpolation factor t at each corner of the bounding box. Bits 0, 1 and 2 of the index select the
    // maximum of x, y and z.
    float corner_amounts[CORNER_COUNT];
} Blend;

static const TinctParam params[] = {
    {TINCT_PARAM(Blend, amount, FLOAT), .initial = "0.5", .min = -10, .max = 10, .live = true,
     .help = "0 is the mesh and 1 the target; other values extrapolate"},
    {TINCT_PARAM(Blend, target, CHOICE), .initial = "sphere",
     .choices = "sphere cube octahedron cylinder cone star", .live = true, .help = "Target shape"},
    {TINCT_PARAM(Blend, radius, FLOAT), .initial = "0", .max = 1e12F, .live = true,
     .help = "Circumradius of the shape in mesh units; 0 for the bounding radius"},
    {TINCT_PARAM(Blend, target_mesh, MESH), .help = "Model with the same vertices that replaces the shape"},
    {TINCT_PARAM(Blend, pulse, FLOAT), .initial = "0", .max = 10, .live = true,
     .help = "Amplitude of a uniform sine wave added to the amount"},
    {TINCT_PARAM(Blend, wobble, FLOAT), .initial = "0", .max = 10, .live = true,
     .help = "Amplitude of a sine wave with a different phase at each bounding box corner"},
    {TINCT_PARAM(Blend, speed, FLOAT), .initial = "0.5", .max = 100, .live = true,
     .help = "Frequency of pulse and wobble, in Hz"},
    {TINCT_PARAM(Blend, max_edge_length, FLOAT), .initial = "0", .max = 2, .live = true,
     .help = "Edge length in bounding radii above which the model is tessellated; 0 for automatic"},
    {},
};

// The position index in the file of `vertex_index`, which indexes the whole mesh.
static uint32_t get_file_index(const TinctMesh *mesh, uint32_t vertex_index) {
    return mesh->file_indices ? (mesh->file_indices - mesh->first_vertex)[vertex_index] : vertex_index;
}

static size_t count_file_vertices(const TinctMesh *mesh) {
    size_t index_count = 0;
    for (uint32_t vertex_index = 0; vertex_index < mesh->whole_vertex_count; vertex_index++)
        if (get_file_index(mesh, vertex_index) >= index_count)
            index_count = (size_t)get_file_index(mesh, vertex_index) + 1;
    return index_count;
}

// Creases and UV seams split the vertices of two meshes differently, so vertices are paired by file index.
static bool create_instance(void *state, const TinctHost *host) {
    Blend *blend = state;
    const TinctMesh *target_mesh = blend->target_mesh;
    if (!target_mesh)
        return true;
    blend->target_index_count = count_file_vertices(target_mesh);
    blend->target_positions =
        (const float **)host->allocate(host, (blend->target_index_count + 1) * sizeof(float *));
    blend->validated_positions = (const float **)host->allocate(host, sizeof(float *));
    if (!blend->target_positions || !blend->validated_positions)
        return false;
    for (uint32_t vertex_index = 0; vertex_index < target_mesh->vertex_count; vertex_index++)
        blend->target_positions[get_file_index(target_mesh, vertex_index)] =
            target_mesh->positions + 3 * (size_t)vertex_index;
    return true;
}

// Scans the whole mesh for its first submesh only, so that the total cost is linear.
static bool validate_vertex_count(const Blend *blend, const TinctMesh *mesh, const TinctHost *host) {
    const float *mesh_positions = mesh->positions - 3 * (size_t)mesh->first_vertex;
    if (*blend->validated_positions == mesh_positions)
        return true;
    const size_t index_count = count_file_vertices(mesh);
    if (index_count != blend->target_index_count)
        return host->fail(host, "target_mesh has %zu vertices and the mesh %zu; the counts must be equal",
                          blend->target_index_count, index_count);
    *blend->validated_positions = mesh_positions;
    return true;
}

// Writes to `offset` the vector from vertex `vertex_index` to its position in the target mesh, unless the
// target has no such vertex.
static void compute_offset_to_mesh(const Blend *blend, const TinctMesh *mesh, size_t vertex_index,
                                   float offset[3]) {
    const uint32_t file_index = get_file_index(mesh, mesh->first_vertex + (uint32_t)vertex_index);
    const TinctVertexSource vertex_source =
        mesh->vertex_sources ? mesh->vertex_sources[vertex_index] : (TinctVertexSource){{file_index}, {1}};
    double target_position[3] = {};
    for (int corner = 0; corner < 3 && vertex_source.weights[corner] != 0; corner++) {
        const float *position = blend->target_positions[vertex_source.file_indices[corner]];
        if (!position)
            return;
        for (size_t axis = 0; axis < 3; axis++)
            target_position[axis] += (double)vertex_source.weights[corner] * position[axis];
    }
    for (size_t axis = 0; axis < 3; axis++)
        offset[axis] = (float)(blend->target_mesh->origin[axis] - mesh->origin[axis] + target_position[axis] -
                               mesh->positions[3 * vertex_index + axis]);
}

// The attributes are the offset from each vertex to its position in the target mesh.
static bool prepare_attributes(const void *state, const TinctMesh *mesh, float *attributes,
                               const TinctHost *host) {
    const Blend *blend = state;
    if (!blend->target_mesh)
        return true;
    if (!validate_vertex_count(blend, mesh, host))
        return false;
    for (size_t vertex_index = 0; vertex_index < mesh->vertex_count; vertex_index++)
        compute_offset_to_mesh(blend, mesh, vertex_index, attributes + 3 * vertex_index);
    return true;
}

static void plan_draw(void *state, const TinctFrame *frame, TinctPlan *plan) {
    // In units of 45 degrees, permuted so that adjacent corners have distant phases.
    static const int corner_phases[CORNER_COUNT] = {0, 3, 5, 2, 6, 1, 4, 7};
    Blend *blend = state;
    const double phase_angle = TINCT_TAU * fmod(frame->time * blend->speed, 1);
    for (int corner = 0; corner < CORNER_COUNT; corner++) {
        const double corner_wave =
            sin(phase_angle + TINCT_TAU * (double)corner_phases[corner] / CORNER_COUNT);
        blend->corner_amounts[corner] =
            (float)(blend->amount + blend->pulse * sin(phase_angle) + blend->wobble * corner_wave);
    }
    plan->vertex_inputs = TINCT_IN_REST_POSITION;
    // Morphing to a mesh is linear across each triangle, so it needs no tessellation.
    plan->max_edge_length = blend->max_edge_length > 0 || blend->target_mesh
                                ? blend->max_edge_length
                                : DEFAULT_EDGE_LENGTHS[blend->target];
}

// The maximum, with a parabolic transition where `first_value` and `second_value` differ by less than
// `transition_width`.
TINCT_INLINE vfloat compute_smooth_max(vfloat first_value, vfloat second_value, float transition_width) {
    const vfloat overlap = vmax(transition_width - vabs(first_value - second_value), 0.0F);
    return vmad(overlap * overlap, 0.25F / transition_width, vmax(first_value, second_value));
}

TINCT_INLINE vfloat compute_smooth_abs(vfloat value) {
    return compute_smooth_max(value, -value, FILLET_ANGLE / 2);
}

// The distance from the shape's center to its surface along the unit vector `direction`, for circumradius 1.
TINCT_INLINE vfloat compute_shape_radius(Shape shape, vec3 direction) {
    const vec3 absolute_direction = abs3(direction);
    const vec3 squared_direction = mul3(direction, direction);
    vfloat inverse_radius = splat(1.0F);
    switch (shape) {
    case SPHERE:
        break;
    case CUBE:
        inverse_radius = sqrtf(3) * compute_smooth_max(absolute_direction.x,
                                                       compute_smooth_max(absolute_direction.y,
                                                                          absolute_direction.z, FILLET_ANGLE),
                                                       FILLET_ANGLE);
        break;
    case OCTAHEDRON:
        inverse_radius = compute_smooth_abs(direction.x) + compute_smooth_abs(direction.y) +
                         compute_smooth_abs(direction.z);
        break;
    case CYLINDER:
        inverse_radius =
            vsqrt(2.0F * compute_smooth_max(squared_direction.y, squared_direction.x + squared_direction.z,
                                            FILLET_ANGLE));
        break;
    case CONE:
        inverse_radius = compute_smooth_max(
            -2.0F * direction.y,
            direction.y + vsqrt(3.0F * compute_smooth_max(squared_direction.x + squared_direction.z, vzero(),
                                                          FILLET_ANGLE * FILLET_ANGLE / 4)),
            2 * FILLET_ANGLE);
        break;
    case STAR:
        inverse_radius = 2.5F - 1.5F * dot3(squared_direction, squared_direction) *
                                    dot3(squared_direction, squared_direction);
        break;
    }
    return 1.0F / vmax(inverse_radius, 1.0F);
}

// The offset from `position` to the shape, along the ray from the model's center.
TINCT_INLINE vec3 compute_offset_to_shape(const Blend *blend, const TinctMesh *mesh, vec3 position) {
    const float radius = blend->radius > 0 ? blend->radius : mesh->radius;
    const vec3 offset = sub3(position, splat3(mesh->center));
    const vec3 direction = normalize3(offset);
    return sub3(scale3(direction, radius * compute_shape_radius((Shape)blend->target, direction)), offset);
}

// Maps `coordinate` from the bounding box's range along `axis` to 0..1.
TINCT_INLINE vfloat normalize_coordinate(const TinctMesh *mesh, int axis, vfloat coordinate) {
    const float scale = mesh->half_size[axis] > 1e-30F ? 0.5F / mesh->half_size[axis] : 0;
    return vmad(coordinate - mesh->center[axis], scale, 0.5F);
}

// Trilinear interpolation of `corner_amounts` at `rest_position`.
TINCT_INLINE vfloat interpolate_amount(const float corner_amounts[CORNER_COUNT], const TinctMesh *mesh,
                                       vec3 rest_position) {
    const vfloat x = normalize_coordinate(mesh, 0, rest_position.x);
    const vfloat y = normalize_coordinate(mesh, 1, rest_position.y);
    const vfloat back_amount =
        vmix(vmix(corner_amounts[0], corner_amounts[1], x), vmix(corner_amounts[2], corner_amounts[3], x), y);
    const vfloat front_amount =
        vmix(vmix(corner_amounts[4], corner_amounts[5], x), vmix(corner_amounts[6], corner_amounts[7], x), y);
    return vmix(back_amount, front_amount, normalize_coordinate(mesh, 2, rest_position.z));
}

static void deform_vertices(const void *state, TinctBatch *batch) {
    const Blend blend = *(const Blend *)state;
    const TinctMesh *mesh = batch->node->mesh;
    TINCT_FOR_LANES(i, batch) {
        const vec3 base_position = load3(batch->position, i);
        const vec3 target_displacement = blend.target_mesh
                                             ? load3(batch->attribute, i)
                                             : compute_offset_to_shape(&blend, mesh, base_position);
        const vfloat amount = interpolate_amount(blend.corner_amounts, mesh, load3(batch->rest_position, i));
        store3(batch->position, i, mad3(target_displacement, amount, base_position));
    }
}

TINCT_PLUGIN(.name = "blend",
             .help = "Morphs a mesh toward a shape or another mesh, with optional oscillation",
             .params = params, .state_size = sizeof(Blend), .attribute_count = 3, .create = create_instance,
             .prepare = prepare_attributes, .plan = plan_draw, .deform = deform_vertices);
