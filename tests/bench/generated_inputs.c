#include "bench/generated_inputs.h"

#include "import/import.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static GeneratedMesh allocate_mesh(uint32_t vertex_count, uint32_t triangle_count) {
    return (GeneratedMesh){.vertex_count = vertex_count,
                           .triangle_count = triangle_count,
                           .positions = allocate_or_exit(vertex_count, 3 * sizeof(float)),
                           .uvs = allocate_or_exit(vertex_count, 2 * sizeof(float)),
                           .indices = allocate_or_exit(triangle_count, 3 * sizeof(uint32_t))};
}

void release_mesh(GeneratedMesh *model) {
    free(model->positions);
    free(model->uvs);
    free(model->indices);
}

static Vector get_vertex_position(const GeneratedMesh *model, size_t vertex_index) {
    return vector_load_floats(&model->positions[3 * vertex_index]);
}

double compute_mesh_radius(const GeneratedMesh *model) {
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < model->vertex_count; i++)
        box_add_point(&bounds, get_vertex_position(model, i));
    return vector_compute_length(vector_subtract(bounds.max, bounds.min)) / 2;
}

// Projects along an oblique axis, so that few faces are parallel to the projection.
static void project_uvs(GeneratedMesh *model) {
    const double scale = 0.7 / compute_mesh_radius(model);
    for (size_t i = 0; i < model->vertex_count; i++) {
        const Vector position = vector_scale(get_vertex_position(model, i), scale);
        model->uvs[2 * i] = (float)(0.85 * position.x - 0.5 * position.z);
        model->uvs[2 * i + 1] = (float)(0.95 * position.y - 0.3 * position.z);
    }
}

static Vector evaluate_torus(double major_angle, double minor_angle, int seed) {
    const double minor_radius =
        0.62 + 0.06 * sin(9 * major_angle + seed) * sin(5 * minor_angle) +
        0.012 * sin(41 * major_angle + 3 * minor_angle) * sin(23 * minor_angle + seed);
    const double axis_distance = 1 + minor_radius * cos(minor_angle);
    return (Vector){axis_distance * cos(major_angle), axis_distance * sin(major_angle),
                    minor_radius * sin(minor_angle)};
}

GeneratedMesh generate_torus(uint32_t triangle_count, int seed) {
    const uint32_t row_count = MAX(3, (uint32_t)lround(sqrt(triangle_count / 4.0)));
    const uint32_t column_count = 2 * row_count;
    GeneratedMesh model = allocate_mesh(row_count * column_count, 2 * row_count * column_count);
    for (size_t i = 0; i < model.vertex_count; i++) {
        const uint32_t column = (uint32_t)(i / row_count);
        const uint32_t row = (uint32_t)(i % row_count);
        vector_store_floats(
            evaluate_torus(2 * M_PI * column / column_count, 2 * M_PI * row / row_count, seed),
            &model.positions[3 * i]);
        const uint32_t column_first_vertex = column * row_count;
        const uint32_t next_column_first_vertex = (column + 1) % column_count * row_count;
        const uint32_t next_row = (row + 1) % row_count;
        const uint32_t quad_indices[6] = {
            column_first_vertex + row,           next_column_first_vertex + row,
            next_column_first_vertex + next_row, column_first_vertex + row,
            next_column_first_vertex + next_row, column_first_vertex + next_row};
        memcpy(&model.indices[6 * i], quad_indices, sizeof quad_indices);
    }
    project_uvs(&model);
    return model;
}

GeneratedMesh import_mesh(const char *path) {
    TinctError error;
    Scene *scene = scene_create(&error);
    require_success(scene && import_file(scene, nullptr, path, &(ImportOptions){0}, &error), error);
    const Mesh *mesh = scene->meshes.items[0];
    GeneratedMesh model = allocate_mesh(mesh->vertex_count, mesh->index_count / 3);
    memcpy(model.positions, mesh->positions, 3 * sizeof(float) * model.vertex_count);
    memcpy(model.indices, mesh->indices, 3 * sizeof(uint32_t) * model.triangle_count);
    scene_destroy(scene);
    project_uvs(&model);
    return model;
}

const char *generate_torus_file(uint32_t triangle_count, const char *extension) {
    const char *name = format_string("torus-%u%s", triangle_count, extension);
    if (access(get_temporary_path(name), R_OK) != 0) {
        GeneratedMesh model = generate_torus(triangle_count, 0);
        write_mesh_file(&model, name);
        release_mesh(&model);
    }
    return get_temporary_path(name);
}

const char *generate_model_directory(int model_count) {
    const char *name = format_string("models-%d", model_count);
    const bool is_new = mkdir(get_temporary_path(name), 0777) == 0;
    for (int i = 0; is_new && i < model_count; i++) {
        GeneratedMesh model = generate_torus(500 + 500 * ((i + 4) % 10), i);
        write_mesh_file(&model, format_string("%s/%d.stl", name, i));
        release_mesh(&model);
    }
    return get_temporary_path(name);
}
