// The importer discards a minority of invalid primitives, or an undecodable texture, with one warning.
#include "geometry/topology.h"
#include "unit/import/fixture.h"

#include <string.h>

#define OBJ_VERTICES "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
#define DISCARD_WARNING "are ignored, because they have a coordinate that is not a finite number"

static void test_invalid_vertex_discards_its_primitives(void **) {
    const char *const invalid_values[] = {"nan", "-inf", "1.#QNAN0", "1e999", "3.402823e38"};
    for (size_t i = 0; i < COUNT_OF(invalid_values); i++) {
        const Mesh *mesh =
            load_text("a.obj", format_string(OBJ_VERTICES "v 1 %s 0\nv 900 0 0\ns 2\nf 1 6 5\ns 1\n"
                                                          "f 1 2 3 4\nl 1 2 5\np 5\np 3\n",
                                             invalid_values[i]));
        assert_only_warning("a.obj: 3 of 7 triangles, lines and points " DISCARD_WARNING);
        assert_int_equal(mesh->index_count, 6 + 2 + 1);
        assert_int_equal(mesh->vertex_count, 4 + 2 + 1);
        assert_near(mesh->bounds.max.x, 1, 0);
        assert_true(mesh->diagonals[0] != 0 && mesh->diagonals[1] != 0);
        assert_int_equal(mesh->file_indices[mesh->indices[8]], 2);
    }
}

static void test_discarded_submesh_is_empty(void **) {
    const Mesh *mesh =
        load_text("a.obj", OBJ_VERTICES "v nan 0 0\nusemtl none\nf 1 2 5\nusemtl (null)\nf 1 2 3\n");
    assert_only_warning(DISCARD_WARNING);
    assert_int_equal(mesh->submeshes.items[0].index_count, 0);
    assert_int_equal(mesh->submeshes.items[1].index_count, 3);
    assert_near(mesh->normals[2], 1, 1e-6);
}

// The first vertex of facet i has the coordinate `x` if `i % period` is 0.
static bool import_stl_with_coordinate(float x, size_t period) {
    constexpr size_t FACET_COUNT = 1 << 16;
    static uint8_t stl_bytes[84 + 50 * FACET_COUNT] = {[82] = 1};
    for (size_t i = 0; i < FACET_COUNT; i++)
        memcpy(stl_bytes + 84 + 50 * i + 12,
               (float[]){i % period == 0 ? x : 0, 0, 0, 1, (float)i, 0, 0, (float)i, 1}, sizeof(float[9]));
    return try_import(write_temporary_file("a.stl", stl_bytes, sizeof stl_bytes));
}

static void test_invalid_majority_is_an_error(void **) {
    assert_ok(import_stl_with_coordinate(NAN, 4), last_error);
    assert_only_warning("16384 of 65536 triangles");
    assert_int_equal(scene->meshes.items[0]->index_count, 3 * 49152);
    assert_false(import_stl_with_coordinate(INFINITY, 1));
    assert_contains(last_error.message,
                    "a.stl: 65536 of 65536 triangles, lines and points have a coordinate");
    assert_int_equal(last_error.code, TINCT_ERROR_INVALID_INPUT);
}

static void test_undecodable_texture_warns_once(void **) {
    write_temporary_text("corrupt.png", "\x89PNG\r\n\x1a\ncorrupt");
    write_temporary_text("a.mtl", "newmtl a\nKd 1 0 0\nmap_Kd corrupt.png\nmap_Ke ./corrupt.png\n");
    const Material *material =
        load_text("a.obj", "mtllib a.mtl\n" OBJ_VERTICES "f 1 2 3\n")->submeshes.items[0].material;
    assert_only_warning("; the texture is ignored");
    assert_contains(warnings, "corrupt.png: ");
    assert_null(material->texture.image);
    assert_near(material->color[0], 1, 1e-9);
    options.reporter.is_strict = true;
    assert_false(try_import(get_temporary_path("a.obj")));
    options.reporter.is_strict = false;
    assert_int_equal(last_error.code, TINCT_ERROR_STRICT_WARNING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_invalid_vertex_discards_its_primitives),
        cmocka_unit_test(test_discarded_submesh_is_empty),
        cmocka_unit_test(test_invalid_majority_is_an_error),
        cmocka_unit_test(test_undecodable_texture_warns_once),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
