// The formats that are read through the assimp helper.
#include "unit/import/archive_fixture.h"

#include "base/subprocess.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

// A tetrahedron in AC3D, whose first face has reversed winding.
#define AC_HEADER                                                                         \
    "AC3Db\nMATERIAL \"red\" rgb 0.5 0 0 amb 0 0 0 emis 0 0 0 spec 0 0 0 shi 0 trans 0\n" \
    "OBJECT poly\nnumvert 4\n0 0 0\n1 0 0\n0 1 0\n0 0 1\nnumsurf 4\n"
#define AC_FACE(vertex_0, vertex_1, vertex_2) \
    "SURF 0\nmat 0\nrefs 3\n" #vertex_0 " 0 0\n" #vertex_1 " 0 0\n" #vertex_2 " 0 0\n"
static const char TETRAHEDRON_AC[] =
    AC_HEADER AC_FACE(0, 1, 2) AC_FACE(0, 1, 3) AC_FACE(1, 2, 3) AC_FACE(0, 3, 2) "kids 0\n";

#define AMF_VERTEX(x, y, z) \
    "<vertex><coordinates><x>" #x "</x><y>" #y "</y><z>" #z "</z></coordinates></vertex>"
#define TRIANGLE_AMF(color_xml)                                                                            \
    "<?xml version='1.0'?><amf><object id='0'>" color_xml "<mesh><vertices>" AMF_VERTEX(0, 0, 0)           \
        AMF_VERTEX(1, 0, 0) AMF_VERTEX(0, 0, 3) "</vertices><volume><triangle><v1>0</v1><v2>1</v2><v3>2</" \
                                                "v3></triangle></volume></mesh></object></amf>"

static const char COLLADA_DOCUMENT[] =
    "<?xml version='1.0'?><COLLADA xmlns='http://www.collada.org/2005/11/COLLADASchema' version='1.4.1'>"
    "<asset><up_axis>Z_UP</up_axis></asset>"
    "<library_images><image id='i'><init_from>%s</init_from></image></library_images>"
    "<library_effects><effect id='e'><profile_COMMON><technique sid='t'><lambert><diffuse>"
    "<texture texture='i' "
    "texcoord='uv'/></diffuse></lambert></technique></profile_COMMON></effect></library_effects>"
    "<library_materials><material id='m' name='oak'><instance_effect "
    "url='#e'/></material></library_materials>"
    "<library_geometries><geometry id='g'><mesh><source id='p'><float_array id='a' count='9'>0 0 0 1 0 0 0 2 "
    "3"
    "</float_array><technique_common><accessor source='#a' count='3' stride='3'><param name='X' "
    "type='float'/>"
    "<param name='Y' type='float'/><param name='Z' type='float'/></accessor></technique_common></source>"
    "<vertices id='v'><input semantic='POSITION' source='#p'/></vertices><triangles count='1' material='s'>"
    "<input semantic='VERTEX' source='#v' offset='0'/><p>0 1 "
    "2</p></triangles></mesh></geometry></library_geometries>"
    "<library_visual_scenes><visual_scene id='w'><node id='n'><instance_geometry url='#g'><bind_material>"
    "<technique_common><instance_material symbol='s' target='#m'/></technique_common></bind_material>"
    "</instance_geometry></node></visual_scene></library_visual_scenes>"
    "<scene><instance_visual_scene url='#w'/></scene></COLLADA>";

static void test_converted_mesh_winding_is_repaired(void **) {
    const Mesh *mesh = load_text("a.ac", TETRAHEDRON_AC);
    assert_int_equal(mesh->index_count, 12);
    assert_near(mesh->submeshes.items[0].material->color[0], convert_srgb_to_linear(0.5), 1e-6);
    assert_near(mesh->normals[3 * mesh->indices[0] + 2], -1, 1e-6);
}

static void test_collada_is_y_up_and_textures_are_confined(void **) {
    write_sample_image("model/oak.png");
    const Material *material =
        load_text("model/a.dae", format_string(COLLADA_DOCUMENT, "oak.png"))->submeshes.items[0].material;
    assert_non_null(material->texture.image);
    assert_int_equal(material->cull, TINCT_CULL_NONE);
    assert_near(find_parameter(material, "metallic")->numbers[0], 0, 0);
    assert_near(compute_world_bounds().max.y, 3, 1e-6);
    load_text("model/a.dae", format_string(COLLADA_DOCUMENT, write_sample_image("secret.png")));
    assert_int_equal(scene->images.count, 0);
    assert_contains(warnings, "--asset-dir");
}

static void test_zipped_models_resolve_references_in_archive(void **) {
    const ArchivePart image = make_image_part("textures/oak.tga", (const uint8_t[][4]){{1, 2, 3, 255}}, 1);
    const ArchivePart model = make_text_part("source/a.dae", format_string(COLLADA_DOCUMENT, "oak.tga"));
    assert_non_null(load_file(write_zip("a.zip", ARCHIVE_PARTS(model, image)))
                        ->submeshes.items[0]
                        .material->texture.image);
    assert_near(compute_world_bounds().max.y, 3, 1e-6);
    const ArchivePart document = make_text_part("b.xml", TRIANGLE_AMF(""));
    assert_int_equal(load_file(write_zip("a.amf", ARCHIVE_PARTS(document)))->index_count, 3);
    load_file(write_zip("a.zip", ARCHIVE_PARTS(make_zip_part("a.amf", ARCHIVE_PARTS(document)))));
    assert_near(compute_world_bounds().max.y, 3, 1e-6);
}

static void test_assimp_failure_is_an_import_error(void **) {
    assert_contains(get_import_error("a.fbx", "not a model at all\n"), "a.fbx: assimp cannot read the file");
    assert_contains(get_import_error("a.ac", AC_HEADER "SURF 0\nrefs 2000000000\n"), "a.ac: ");
    assert_contains(get_import_error("a.amf", "PK\3\4"), "a.amf: ");
}

// Returns `text` with the first `old_text` replaced by `new_text`.
static const char *replace_text(const char *text, const char *old_text, const char *new_text) {
    const char *match = strstr(text, old_text);
    return format_string("%.*s%s%s", (int)(match - text), text, new_text, match + strlen(old_text));
}

static const char *replace_collada_text(const char *old_text, const char *new_text) {
    return replace_text(format_string(COLLADA_DOCUMENT, "oak.png"), old_text, new_text);
}

static void test_ignored_assimp_features_warn(void **) {
    static const char *const cases[][3] = {
        {"<asset>", "<asset>", nullptr},
        {"</diffuse>", "</diffuse><specular><texture texture='i' texcoord='uv'/></specular>",
         "specular maps"},
        {"<library_visual_scenes><visual_scene id='w'>",
         "<library_lights><light id='l'><technique_common><point><color>1 0 "
         "0</color></point></technique_common>"
         "</light></library_lights><library_visual_scenes><visual_scene id='w'><node id='k'><instance_light "
         "url='#l'/></node>",
         "lights"},
    };
    write_sample_image("model/oak.png");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load_text("model/a.dae", replace_collada_text(cases[i][0], cases[i][1]));
        assert_string_equal(
            warnings, !cases[i][2] ? ""
                                   : format_string("%s: %s are ignored in formats read through assimp\n",
                                                   get_temporary_path("model/a.dae"), cases[i][2]));
    }
}

static const Material *load_collada_material(const char *text) {
    return load_text("model/a.dae", text)->submeshes.items[0].material;
}

static void test_collada_colors_are_srgb_unless_from_blender(void **) {
    const char *text = replace_text(
        replace_collada_text("<texture texture='i' texcoord='uv'/>", "<color>0.2 0.2 0.2 1</color>"),
        "name='oak'", "name='Material'");
    assert_near(load_collada_material(text)->color[1], convert_srgb_to_linear(0.2), 1e-6);
    text = replace_text(text, "<asset>",
                        "<asset><contributor><authoring_tool>Blender 3.6</authoring_tool></contributor>");
    assert_near(load_collada_material(text)->color[1], 0.2, 1e-6);
}

static void test_collada_transparency_sets_opacity_unless_zero(void **) {
    static const struct {
        const char *transparent_element;
        double transparency, expected_opacity;
    } cases[] = {
        {"", 0, 1},
        {"", 1, 1},
        {"", 0.25, 0.25},
        {"<transparent><color>1 1 1 1</color></transparent>", 0, 1},
        {"<transparent opaque='A_ONE'><color>0 0 0 0.5</color></transparent>", 0.5, 0.25},
        {"<transparent opaque='RGB_ZERO'><color>0.25 0.25 0.25 1</color></transparent>", 1, 0.75},
    };
    write_sample_image("model/oak.png");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Material *material = load_collada_material(replace_collada_text(
            "</diffuse>", format_string("</diffuse>%s<transparency><float>%g</float></transparency>",
                                        cases[i].transparent_element, cases[i].transparency)));
        assert_near(material->opacity, cases[i].expected_opacity, 1e-5);
        assert_int_equal(material->alpha_mode, cases[i].expected_opacity < 1 ? ALPHA_BLEND : ALPHA_OPAQUE);
        assert_only_warning(nullptr);
    }
}

static void test_invisible_model_is_opaque_with_warning(void **) {
    const Mesh *mesh = load_text("a.ac", replace_text(TETRAHEDRON_AC, "trans 0", "trans 1"));
    assert_near(mesh->submeshes.items[0].material->opacity, 1, 0);
    assert_only_warning("opacity of 0");
}

static void test_texture_transform_is_converted(void **) {
    write_sample_image("oak.png");
    const char *text =
        replace_text(TETRAHEDRON_AC, "numvert", "texture \"oak.png\"\ntexrep 4 2\ntexoff 0.5 0.25\nnumvert");
    const ImageMap *map = &load_text("a.ac", text)->submeshes.items[0].material->texture;
    // The source's (0, 0) is (0, 1) with v down, and is mapped to the offset.
    assert_near(map->transform[0][0], 4, 0);
    assert_near(map->transform[0][2], 0.5, 0);
    assert_near(map->transform[1][1], 2, 0);
    assert_near(map->transform[1][1] + map->transform[1][2], 1 - 0.25, 0);
    assert_only_warning(nullptr);
}

static void test_amf_colors_are_srgb_and_optional(void **) {
    static const char text[] = TRIANGLE_AMF("<color><r>0.8</r><g>0.2</g><b>0.2</b></color>");
    assert_near(load_text("a.amf", text)->colors[1], convert_srgb_to_linear(0.2), 1e-6);
    const Submesh *uncolored_submesh = load_text("c.amf", TRIANGLE_AMF(""))->submeshes.items;
    assert_false(uncolored_submesh->has_colors);
    assert_null(uncolored_submesh->material);
}

static void test_utf16_text_is_read(void **) {
    uint16_t text[sizeof TETRAHEDRON_AC] = {0xfeff};
    for (size_t i = 1; i < COUNT_OF(text); i++)
        text[i] = (uint16_t)TETRAHEDRON_AC[i - 1];
    assert_int_equal(load_file(write_temporary_file("a.ac", text, sizeof text))->index_count, 12);
}

// The bone is at x = 1 in the bind pose and at x = 3 one frame later.
static const char SMD_DOCUMENT[] =
    "version 1\nnodes\n0 \"bone\" -1\nend\nskeleton\ntime 0\n0 1 0 0 0 0 0\ntime 1\n0 3 0 0 0 0 0\nend\n"
    "triangles\nnone\n0 -1 0 0 0 -1 0 0 0\n0 1 0 0 0 -1 0 0 0\n0 0 0 3 0 -1 0 0 0\nend\n";

static void test_z_up_formats_are_converted_to_y_up(void **) {
    static const char opengex_document[] =
        "GeometryNode {ObjectRef {ref {$mesh}}} GeometryObject $mesh {Mesh (primitive = \"triangles\") {"
        "VertexArray (attrib = \"position\") {float[3] {{0, 0, 0}, {1, 0, 0}, {0, 2, 3}}}"
        "IndexArray {unsigned_int32[3] {{0, 1, 2}}}}}\n";
    load_text("a.smd", SMD_DOCUMENT);
    assert_near(compute_world_bounds().max.y, 3, 1e-6);
    load_text("a.ogex", opengex_document);
    assert_near(compute_world_bounds().max.y, 3, 1e-6);
    load_text("a.ogex", format_string("Metric (key = \"up\") {string {\"y\"}}\n%s", opengex_document));
    assert_near(compute_world_bounds().max.y, 2, 1e-6);
}

static void test_skin_and_animation_are_converted(void **) {
    const Mesh *mesh = load_text("a.smd", SMD_DOCUMENT);
    const Skin *skin = nullptr;
    for (size_t i = 0; i < scene->nodes.count && !skin; i++)
        skin = scene->nodes.items[i]->skin;
    assert_non_null(skin);
    const Node *bone = skin->joints[mesh->joints[0]];
    assert_string_equal(bone->name, "bone");
    assert_near(skin->joint_from_model[mesh->joints[0]].m[0][3], -1, 1e-6);
    const Clip *clip = scene->clips.items[0];
    clip_apply(clip, clip->duration / 2, nullptr);
    assert_near(bone->position.x, 2, 1e-6);
}

static int import_without_standard_streams(void *path) {
    signal(SIGCHLD, SIG_IGN);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    return try_import(path) && scene->meshes.items[0]->index_count == 12 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void test_helper_works_with_closed_streams_and_ignored_sigchld(void **) {
    const char *path = write_temporary_text("a.ac", TETRAHEDRON_AC);
    Subprocess process;
    assert_ok(subprocess_start_function(&process, import_without_standard_streams, (void *)path,
                                        INHERITED_STREAMS, &last_error),
              last_error);
    assert_int_equal(subprocess_wait(&process), 0);
}

static void cancel_import(void *is_cancelled, const char *) {
    *(atomic_bool *)is_cancelled = true;
}

// The helper's warning sets `is_cancelled` while the library is waiting for the converted model.
static void test_cancellation_interrupts_wait_for_helper(void **) {
    const char *text = replace_collada_text(
        "</diffuse>", "</diffuse><specular><texture texture='i' texcoord='uv'/></specular>");
    atomic_bool is_cancelled = false;
    const ImportOptions import_options = {.reporter = {cancel_import, &is_cancelled, false},
                                          .cancellation_flag = &is_cancelled};
    Scene *target_scene = scene_create(&last_error);
    assert_false(import_file(target_scene, nullptr, write_temporary_text("a.dae", text), &import_options,
                             &last_error));
    assert_int_equal(last_error.code, TINCT_ERROR_CANCELLED);
    assert_int_equal(target_scene->meshes.count, 0);
    scene_destroy(target_scene);
}

// Runs a copy of the build tree in which a script replaces the helper.
static void test_crashed_or_missing_helper_is_an_import_error(void **) {
    write_temporary_text("a.ac", TETRAHEDRON_AC);
    write_temporary_text("tree/core/import/assimp/tinct-assimp", "#!/bin/sh\nkill -SEGV $$\n");
    const char *command_format =
        "mkdir -p tree/core/tools/cli && cp -P " BUILD_DIR
        "/core/libtinct.so*[0-9] tree/core && cp " BUILD_DIR
        "/core/tools/cli/tinct tree/core/tools/cli && chmod %cx tree/core/import/assimp/* && "
        "env %s tree/core/tools/cli/tinct check a.ac";
    CommandResult command_result = run_command(command_format, '+', "--ignore-signal=CHLD");
    assert_int_equal(command_result.exit_status, 1);
    assert_contains(command_result.standard_error, "a.ac: assimp crashed (Segmentation fault)");
    command_result = run_command(command_format, '+', "");
    assert_int_equal(command_result.exit_status, 1);
    assert_contains(command_result.standard_error, "a.ac: assimp crashed (Segmentation fault)");
    command_result = run_command(command_format, '-', "");
    assert_int_equal(command_result.exit_status, 1);
    assert_contains(command_result.standard_error, "install libassimp-dev");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_converted_mesh_winding_is_repaired),
        cmocka_unit_test(test_collada_is_y_up_and_textures_are_confined),
        cmocka_unit_test(test_zipped_models_resolve_references_in_archive),
        cmocka_unit_test(test_assimp_failure_is_an_import_error),
        cmocka_unit_test(test_ignored_assimp_features_warn),
        cmocka_unit_test(test_collada_colors_are_srgb_unless_from_blender),
        cmocka_unit_test(test_collada_transparency_sets_opacity_unless_zero),
        cmocka_unit_test(test_invisible_model_is_opaque_with_warning),
        cmocka_unit_test(test_texture_transform_is_converted),
        cmocka_unit_test(test_amf_colors_are_srgb_and_optional),
        cmocka_unit_test(test_utf16_text_is_read),
        cmocka_unit_test(test_z_up_formats_are_converted_to_y_up),
        cmocka_unit_test(test_skin_and_animation_are_converted),
        cmocka_unit_test(test_helper_works_with_closed_streams_and_ignored_sigchld),
        cmocka_unit_test(test_cancellation_interrupts_wait_for_helper),
        cmocka_unit_test(test_crashed_or_missing_helper_is_an_import_error),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
