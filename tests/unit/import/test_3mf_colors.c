// The property rules of the 3MF core specification and materials extension.
#include "geometry/topology.h"
#include "unit/import/archive_fixture.h"

// The images have two pixels. Group 5 maps the square to the image, group 7 mirrors that mapping, and group 9
// extends beyond an untiled image.
#define TEXTURE_COORDINATES_XML(left_u, right_u) \
    "<tex2coord u='" left_u "' v='0.5'/><tex2coord u='" right_u "' v='0.5'/></texture2dgroup>"
// clang-format off
#define RESOURCES_XML \
    "<basematerials id='1'><base displaycolor='#0000FF'/><base displaycolor='#FFFF00'/></basematerials>" \
    "<colorgroup id='2'><color color='#FF0000'/><color color='#00FF0080'/><color color='#000000'/>" \
    "<color color='#FFFFFF'/></colorgroup>" \
    "<texture2d id='4' path='/decal.tga' filter='nearest'/>" \
    "<texture2dgroup id='5' texid='4'>" TEXTURE_COORDINATES_XML("0", "1") \
    "<texture2d id='6' path='/opaque.tga' filter='nearest'/>" \
    "<texture2dgroup id='7' texid='6'>" TEXTURE_COORDINATES_XML("1", "0") \
    "<texture2d id='8' path='/opaque.tga' filter='nearest' tilestyleu='none'/>" \
    "<texture2dgroup id='9' texid='8'>" TEXTURE_COORDINATES_XML("-1", "3") \
    "<texture2dgroup id='10' texid='6'>" TEXTURE_COORDINATES_XML("0", "1")
// clang-format on
#define HORIZONTAL_GRADIENT_MESH_XML(group_id, left_index, right_index)                                 \
    SQUARE_MESH_XML("pid='" group_id "' p1='" left_index "' p2='" right_index "' p3='" right_index "'", \
                    "pid='" group_id "' p1='" left_index "' p2='" right_index "' p3='" left_index "'")

static const uint8_t DECAL_PIXELS[2][4] = {{0, 0, 0, 0}, {0, 255, 255, 255}};
static const uint8_t OPAQUE_PIXELS[2][4] = {{255, 0, 255, 255}, {255, 255, 255, 255}};

static const Mesh *load_square(const char *resources_xml, const char *object_attributes,
                               const char *mesh_xml) {
    return load_model_part(format_string("<model><resources>" RESOURCES_XML
                                         "%s<object id='99' %s>%s</object></resources>"
                                         "<build><item objectid='99'/></build></model>",
                                         resources_xml, object_attributes, mesh_xml),
                           ARCHIVE_PARTS(make_image_part("decal.tga", DECAL_PIXELS, 2),
                                         make_image_part("opaque.tga", OPAQUE_PIXELS, 2)));
}

// `left_indices` and `right_indices` are the pindices at the square's left and right edges.
static const Mesh *load_layers(const char *multiproperties_attributes, const char *left_indices,
                               const char *right_indices) {
    return load_square(
        format_string("<multiproperties id='20' %s><multi pindices='%s'/><multi pindices='%s'/>"
                      "</multiproperties>",
                      multiproperties_attributes, left_indices, right_indices),
        "", HORIZONTAL_GRADIENT_MESH_XML("20", "0", "1"));
}

static double encode_srgb_byte(double linear_value) {
    return 255 * convert_linear_to_srgb(linear_value);
}

static void test_missing_indices_select_default_property(void **) {
    const Mesh *mesh =
        load_square("", "pid='1' pindex='1'", SQUARE_MESH_XML("pid='2'", "pid='2' p2='2' p3='2'"));
    assert_color(mesh, 0.7, 0.2, 0.01, 255, 255, 0);
    assert_color(mesh, 0.2, 0.7, 0.01, 255, 255, 0);
    mesh = load_square("", "pid='2' pindex='2'", SQUARE_MESH_XML("p1='0' p2='3'", "p1='1' p3='3'"));
    assert_color(mesh, 0.9, 0.1, 0.01, 255, 0, 0);
    assert_color(mesh, 0.1, 0.9, 0.01, 0, 255, 0);
    assert_false(mesh->submeshes.items[0].has_translucent_colors);
}

static void test_gradient_is_interpolated_in_srgb(void **) {
    const Mesh *mesh = load_square("", "", HORIZONTAL_GRADIENT_MESH_XML("2", "2", "3"));
    assert_only_warning(nullptr);
    uint64_t random_state = 1;
    for (int i = 0; i < 500; i++) {
        const double x = generate_unit_random(&random_state);
        assert_color(mesh, x, generate_unit_random(&random_state), 2, 255 * x, 255 * x, 255 * x);
    }
    assert_in_range(mesh_get_triangle_count(mesh), 3, 2000);
}

static void test_layers_above_base_material_are_accumulated_first(void **) {
    const double alpha = 128 / 255.0;
    assert_color(load_layers("pids='1 2' blendmethods='multiply'", "0 0", "0 0"), 0.7, 0.2, 0.01, 255, 0, 0);
    assert_color(load_layers("pids='1 2'", "0 1", "0 1"), 0.7, 0.2, 0.01, 0, encode_srgb_byte(alpha),
                 encode_srgb_byte(1 - alpha));
    const Mesh *mesh = load_layers("pids='1 2 5' blendmethods='mix multiply'", "0 3 0", "0 3 1");
    assert_color(mesh, 0.2, 0.1, 0.01, 0, 0, 255);
    assert_color(mesh, 0.8, 0.1, 0.01, 0, 255, 255);
}

static void test_texture_alpha_blends_with_lower_layer(void **) {
    const Mesh *mesh = load_layers("pids='2 5'", "0 0", "0 1");
    assert_only_warning(nullptr);
    assert_color(mesh, 0.2, 0.1, 0.01, 255, 0, 0);
    assert_color(mesh, 0.8, 0.9, 0.01, 0, 255, 255);
    assert_int_equal(mesh->submeshes.count, 1);
    mesh = load_layers("pids='10 5'", "0 0", "1 1");
    assert_only_warning(nullptr);
    assert_color(mesh, 0.2, 0.1, 0.01, 255, 0, 255);
    assert_color(mesh, 0.8, 0.9, 0.01, 0, 255, 255);
    mesh = load_square("", "", HORIZONTAL_GRADIENT_MESH_XML("5", "0", "1"));
    assert_int_equal(mesh->submeshes.items[0].material->alpha_mode, ALPHA_OPAQUE);
}

static void test_color_layer_is_mixed_over_texture(void **) {
    const double alpha = 128 / 255.0;
    assert_color(load_layers("pids='10 2'", "0 1", "1 1"), 0.2, 0.1, 0.6, encode_srgb_byte(1 - alpha),
                 encode_srgb_byte(alpha), encode_srgb_byte(1 - alpha));
    assert_only_warning(nullptr);
}

static void test_opaque_or_multiplied_texture_is_not_copied(void **) {
    assert_color(load_layers("pids='2 10' blendmethods='multiply'", "0 0", "0 1"), 0.2, 0.1, 0.01, 255, 0, 0);
    assert_int_equal(scene->images.count, 2);
    assert_color(load_layers("pids='1 5 7'", "0 0 0", "0 1 1"), 0.8, 0.1, 0.01, 255, 0, 255);
    assert_int_equal(scene->images.count, 2);
    assert_only_warning(nullptr);
}

static void test_untiled_texture_is_transparent_outside_unit_uv_range(void **) {
    const Mesh *mesh = load_layers("pids='1 9'", "1 0", "1 1");
    assert_only_warning(nullptr);
    assert_color(mesh, 0.24, 0.1, 0.01, 255, 255, 0);
    assert_color(mesh, 0.26, 0.1, 0.01, 255, 0, 255);
    assert_color(mesh, 0.49, 0.1, 0.01, 255, 255, 255);
    assert_color(mesh, 0.9, 0.1, 0.01, 255, 255, 0);
}

static void test_layers_without_common_texture_are_resampled(void **) {
    const Mesh *mesh = load_layers("pids='7 5'", "0 0", "1 1");
    assert_only_warning("reduced resolution");
    assert_color(mesh, 0.48, 0.1, 0.01, 255, 255, 255);
    assert_color(mesh, 0.52, 0.9, 0.01, 0, 255, 255);
    assert_color(load_layers("pids='2 5'", "2 0", "3 1"), 0.4, 0.3, 1, 102, 102, 102);
}

static void test_missing_texture_layer_is_omitted(void **) {
    const Mesh *mesh = load_square(
        "<texture2d id='11' path='/missing.png'/><texture2dgroup id='12' texid='11'>" TEXTURE_COORDINATES_XML(
            "0", "1") "<multiproperties id='13' pids='1 12'><multi/></multiproperties>",
        "pid='13' pindex='0'", SQUARE_MESH_XML("", ""));
    assert_only_warning("'/missing.png' is missing");
    assert_color(mesh, 0.7, 0.2, 0.01, 0, 0, 255);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_missing_indices_select_default_property),
        cmocka_unit_test(test_gradient_is_interpolated_in_srgb),
        cmocka_unit_test(test_layers_above_base_material_are_accumulated_first),
        cmocka_unit_test(test_texture_alpha_blends_with_lower_layer),
        cmocka_unit_test(test_color_layer_is_mixed_over_texture),
        cmocka_unit_test(test_opaque_or_multiplied_texture_is_not_copied),
        cmocka_unit_test(test_untiled_texture_is_transparent_outside_unit_uv_range),
        cmocka_unit_test(test_layers_without_common_texture_are_resampled),
        cmocka_unit_test(test_missing_texture_layer_is_omitted),
    };
    return cmocka_run_group_tests(tests, nullptr, release_scene);
}
