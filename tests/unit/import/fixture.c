#include "unit/import/fixture.h"

#include "geometry/topology.h"
#include "support/archive.h"

#include <stdio.h>
#include <string.h>

static void record_warning(void *, const char *message) {
    snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", message);
}

Scene *scene;
TinctError last_error;
char warnings[4096];
ImportOptions options = {.reporter = {.on_warning = record_warning}};

int release_scene(void **) {
    scene_destroy(scene);
    scene = nullptr;
    return 0;
}

bool try_import(const char *path) {
    release_scene(nullptr);
    scene = scene_create(&last_error);
    warnings[0] = last_error.message[0] = '\0';
    return import_file(scene, nullptr, path, &options, &last_error);
}

const Mesh *load_file(const char *path) {
    assert_ok(try_import(path), last_error);
    return scene->meshes.items[0];
}

const Mesh *load_text(const char *name, const char *text) {
    return load_file(write_temporary_text(name, text));
}

const char *get_import_error(const char *name, const char *text) {
    if (try_import(write_temporary_text(name, text)))
        fail_msg("importing %s succeeded, expected an error; text:\n%.500s", name, text);
    return last_error.message;
}

static Bytes read_sample_image(void) {
    Bytes bytes = {0};
    assert_ok(file_read(SAMPLE_DIRECTORY "obj/checker.png", &bytes, &last_error), last_error);
    return bytes;
}

static const char *write_and_release_bytes(const char *name, Bytes bytes) {
    const char *path = write_temporary_file(name, bytes.data, bytes.size);
    file_release(&bytes);
    return path;
}

const char *write_sample_image(const char *name) {
    return write_and_release_bytes(name, read_sample_image());
}

const char *write_3mf(const char *name, const char *model_xml) {
    ArchivePart parts[] = {{"3D/3dmodel.model", {(const uint8_t *)model_xml, strlen(model_xml)}},
                           {"checker.png", read_sample_image()}};
    const char *path = write_and_release_bytes(name, make_archive(parts, 2, true));
    file_release(&parts[1].bytes);
    return path;
}

Box compute_world_bounds(void) {
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const Mesh *mesh = scene->nodes.items[i]->mesh;
        for (size_t k = 0; mesh && k < mesh->vertex_count; k++) {
            Vector point = vector_add(mesh->origin, load_vector(mesh->positions, k));
            for (const Node *node = scene->nodes.items[i]; node; node = node->parent)
                point = node->matrix ? affine_transform_point(node->matrix, point) : point;
            box_add_point(&bounds, point);
        }
    }
    return bounds;
}

void compute_projected_areas(const Mesh *mesh, double *signed_area, double *absolute_area) {
    *signed_area = *absolute_area = 0;
    for (uint32_t i = 0; i < mesh_get_triangle_count(mesh); i++) {
        *signed_area += compute_triangle_area_vector(mesh, i).z / 2;
        *absolute_area += fabs(compute_triangle_area_vector(mesh, i).z) / 2;
    }
}

const Value *find_parameter(const Material *material, const char *name) {
    for (size_t i = 0; i < material->parameters.count; i++)
        if (strcmp(material->parameters.items[i].name, name) == 0)
            return &material->parameters.items[i].value;
    return nullptr;
}

size_t find_vertex(const Mesh *mesh, const Submesh *submesh, Vector position) {
    for (size_t i = submesh->first_vertex; i < submesh->first_vertex + submesh->vertex_count; i++)
        if (vector_compute_length(
                vector_subtract(vector_add(mesh->origin, load_vector(mesh->positions, i)), position)) < 1e-6)
            return i;
    fail_msg("the submesh has no vertex at position=(%g, %g, %g)", position.x, position.y, position.z);
    return 0;
}

void assert_same_geometry(const char *name, const char *reference_text, const char *variant_text) {
    const Mesh *expected_mesh = load_text(name, reference_text);
    Scene *reference_scene = scene;
    scene = nullptr;
    const Mesh *mesh = load_text(name, variant_text);
    assert_string_equal(warnings, "");
    assert_int_equal(mesh->vertex_count, expected_mesh->vertex_count);
    assert_int_equal(mesh->index_count, expected_mesh->index_count);
    assert_memory_equal(mesh->positions, expected_mesh->positions, mesh->vertex_count * sizeof(float[3]));
    assert_memory_equal(mesh->indices, expected_mesh->indices, mesh->index_count * sizeof(uint32_t));
    scene_destroy(reference_scene);
}

void assert_only_warning(const char *expected_warning) {
    if (expected_warning)
        assert_contains(warnings, expected_warning);
    assert_string_equal(expected_warning ? strchr(warnings, '\n') + 1 : warnings, "");
}
