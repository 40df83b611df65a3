// The 3MF reader: property groups, transforms, external parts and errors.
#include "support/archive.h"
#include "unit/import/fixture.h"

#include <string.h>

#define MESH_XML(triangle_attributes)                                                                   \
    "<mesh><vertices><vertex x='0' y='0' z='0'/><vertex x='1' y='0' z='0'/><vertex x='0' y='2' z='3'/>" \
    "</vertices><triangles><triangle " triangle_attributes "/></triangles></mesh>"
#define OBJECT_XML "<object id='1'>" MESH_XML("v1='0' v2='1' v3='2'") "</object>"
#define MODEL_XML(resources_xml, item_attributes) \
    "<model><resources>" resources_xml "</resources><build><item " item_attributes "/></build></model>"

static void test_every_property_group_is_read(void **) {
    const Mesh *mesh = load_file(SAMPLE_DIRECTORY "3mf/properties.3mf");
    assert_only_warning(nullptr);
    const Submesh *submeshes = mesh->submeshes.items;
    assert_int_equal(mesh->submeshes.count, 4);
    assert_string_equal(submeshes[0].material->name, "red");
    assert_memory_equal(submeshes[0].material->color, ((double[]){1, 0, 0}), sizeof(double[3]));
    assert_false(submeshes[0].has_colors);

    const ImageMap *texture = &submeshes[1].material->texture;
    assert_true(texture->image && texture->sampler.nearest && texture->sampler.wrap[0] == TINCT_WRAP_MIRROR);
    assert_memory_equal(mesh->uvs[0] + 2 * find_vertex(mesh, &submeshes[1], (Vector){1, 0, 0}),
                        ((float[]){0, 1}), sizeof(float[2]));
    // A composite of 25% "red" and 75% "ice", below a layer of a texture multiplied by blue with an alpha of
    // 128.
    const uint8_t *layered_color = submeshes[3].material->texture.image->pixels;
    assert_near(layered_color[0],
                255 * convert_linear_to_srgb((0.25 + 0.75 * convert_srgb_to_linear(128 / 255.0)) * 127 / 255),
                0.6);

    assert_memory_equal(mesh->colors + 4 * find_vertex(mesh, &submeshes[2], (Vector){1, 0, 0}),
                        ((float[]){0, 0, 1, 1}), sizeof(float[4]));
    assert_near(compute_world_bounds().max.x, 3, 0);
    assert_int_equal(scene->meshes.count, 1);
}

static void test_triangle_attributes_accept_any_order_and_number_format(void **) {
    const Mesh *mesh = load_file(write_3mf(
        "a.3mf", MODEL_XML("<object id='1'>" MESH_XML("v2=' 1 ' v3='+2' v1='0000000000'") "</object>",
                           "objectid='1'")));
    assert_memory_equal(mesh->file_indices, ((uint32_t[]){0, 1, 2}), sizeof(uint32_t[3]));
}

static void test_transform_uses_row_vectors_and_z_up(void **) {
    const Mesh *mesh = load_file(
        write_3mf("a.3mf", MODEL_XML(OBJECT_XML, "objectid='1' transform='0 1 0 -1 0 0 0 0 1 10 20 30'")));
    assert_null(mesh->submeshes.items[0].material);
    const Box bounds = compute_world_bounds();
    assert_memory_equal(&bounds, (&(Box){{8, 30, -21}, {10, 33, -20}}), sizeof bounds);
}

static void test_external_part_is_scaled_to_root_unit(void **) {
    const char *root_xml =
        "<model unit='centimeter' xmlns:p='http://schemas.microsoft.com/3dmanufacturing/production/2015/06'"
        " requiredextensions='p'><build><item objectid='1' p:path='/3D/My%20Part.model'/></build></model>";
    const char *part_xml = "<model unit='inch'><resources>" OBJECT_XML "</resources></model>";
    const ArchivePart parts[] = {{"3D/3dmodel.model", {(const uint8_t *)root_xml, strlen(root_xml)}},
                                 {"3d/my part.model", {(const uint8_t *)part_xml, strlen(part_xml)}}};
    Bytes archive = make_archive(parts, 2, true);
    load_file(write_temporary_file("a.3mf", archive.data, archive.size));
    file_release(&archive);
    assert_near(compute_world_bounds().max.x, 2.54, 1e-9);
}

static void test_triangle_with_nan_vertex_is_omitted(void **) {
    const Mesh *mesh = load_file(
        write_3mf("a.3mf", MODEL_XML("<object id='1'>" MESH_XML(
                                         "v1='0' v2='1' v3='2'/><vertex x='-nan' y='1e999' z='0'/>"
                                         "<triangle v1='0' v2='2' v3='3' paint_color='001'/>"
                                         "<triangle v1='0' v2='2' v3='1' paint_color='00003'") "</object>",
                                     "objectid='1'")));
    assert_only_warning("are ignored, because they have a coordinate that is not a finite number");
    assert_memory_equal(&mesh->bounds, (&(Box){{0, 0, 0}, {1, 2, 3}}), sizeof(Box));
}

static void test_errors_name_cause(void **) {
    const char *const cases[][2] = {
        {"<model><resources>" OBJECT_XML "</resources></model>", "a.3mf: the model is empty"},
        {"<model>\n<resources>", "a.3mf/3D/3dmodel.model:2: the XML is truncated or corrupt"},
        {MODEL_XML(OBJECT_XML, "objectid='2'"), "there is no object with the id 2"},
        {MODEL_XML(OBJECT_XML OBJECT_XML, "objectid='1'"), "two resources have the id 1"},
        {MODEL_XML(OBJECT_XML, "objectid='1' transform='1 0 0'"), "must be 12 numbers"},
        {MODEL_XML(OBJECT_XML, "objectid='1' transform='1e30 0 0 0 1 0 0 0 1 0 0 0'"),
         "must be 12 numbers from -1e+18 to 1e+18"},
        {MODEL_XML(OBJECT_XML, "objectid='3000000000'"),
         "objectid=\"3000000000\" must be an integer from 0 to 2147483647"},
        {MODEL_XML(OBJECT_XML, "objectid='one'"), "objectid=\"one\" must be an integer from 0"},
        {MODEL_XML(OBJECT_XML, "objectid='1' path='/../b.model'"), "the archive has no part named"},
        {MODEL_XML("<object id='1'>" MESH_XML("v1='0' v2='1' v3='3'") "</object>", ""), "refers to vertex 3"},
        {MODEL_XML("<object id='1'>" MESH_XML("v1='0' v2='1'") "</object>", ""), "lacks the attribute v3"},
        {MODEL_XML("<colorgroup id='2'/><object id='1'>" MESH_XML("pid='2' p1='0'") "</object>", ""),
         "no property 0"},
        {MODEL_XML("<colorgroup id='2'><color color='red'/></colorgroup>", ""), "must be #RRGGBB"},
        {MODEL_XML("<object id='1'><component objectid='1'/></object>", "objectid='1'"),
         "a component of itself"},
        {MODEL_XML("<multiproperties id='2'/><multiproperties id='3' pids='2'/>", ""),
         "must not refer to multiproperties"},
        {MODEL_XML("<object id='1'><mesh/><mesh/></object>", ""), "two meshes"},
        {MODEL_XML("<object id='1'><mesh>\n<vertex x='1,5'/></mesh></object>", ""),
         "model:2: x=\"1,5\" must be 1 number from -1e+18 to 1e+18"},
        {"<model unit='furlong'/>", "the unit 'furlong'"},
        {"<model xmlns:b='urn:beamlattice' requiredextensions='b'/>",
         "requires the extension urn:beamlattice"},
        {"<!DOCTYPE model [<!ENTITY a 'b'>]><model/>", "does not allow a DOCTYPE"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(try_import(write_3mf("a.3mf", cases[i][0])));
        assert_contains(last_error.message, cases[i][1]);
    }
    assert_contains(get_import_error("a.3mf", "solid"), "a.3mf: the file is truncated, corrupt or not 3MF");
    load_file(
        write_3mf("a.3mf", MODEL_XML("<texture2d id='2' path='/missing.png'/>" OBJECT_XML, "objectid='1'")));
    assert_contains(warnings, "the texture '/missing.png' is missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_property_group_is_read),
        cmocka_unit_test(test_triangle_attributes_accept_any_order_and_number_format),
        cmocka_unit_test(test_transform_uses_row_vectors_and_z_up),
        cmocka_unit_test(test_external_part_is_scaled_to_root_unit),
        cmocka_unit_test(test_triangle_with_nan_vertex_is_omitted),
        cmocka_unit_test(test_errors_name_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
