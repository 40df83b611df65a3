// --views: separate files, contact sheets and dimensions.
#include "fixtures.h"

// Returns "WIDTHxHEIGHT" of the region of the image at `path` that differs from the background.
static const char *measure_silhouette_size(const char *path) {
    return run_command("convert '%s' -trim -format '%%wx%%h' info:", path).standard_output;
}

// The longest side fills the 80 pixels inside the margins, so a ground shadow would also change the sizes.
static void test_axis_views_share_one_scale(void **) {
    write_box_fixture("box.obj", 2, 3, 8);
    assert_run(0, "",
               "tinct render box.obj --size 100 --set camera.margin=0.1 --views iso,front,right,top -o "
               "'box/{view}.png'");
    assert_string_equal(list_files("box"), "front.png iso.png right.png top.png");
    assert_string_equal(measure_silhouette_size("box/front.png"), "20x30");
    assert_string_equal(measure_silhouette_size("box/right.png"), "80x30");
    assert_string_equal(measure_silhouette_size("box/top.png"), "20x80");
}

// The tetrahedron's right angle is at the origin, so each view shows that angle in a known corner.
static void test_views_have_third_angle_orientation(void **) {
    write_obj_fixture("wedge.obj");
    assert_run(0, "",
               "tinct render wedge.obj --size 32 --background transparent --views "
               "front,back,left,right,top,bottom -o 'wedge/{view}.png'");
    const char *corner_alpha_format =
        "%[fx:p{4,8}.a*p{8,4}.a]%[fx:p{27,8}.a*p{23,4}.a]%[fx:p{4,23}.a*p{8,27}.a]%[fx:p{"
        "27,23}.a*p{23,27}.a]";
    assert_string_equal(identify_image("wedge/front.png", corner_alpha_format), "0010");
    assert_string_equal(identify_image("wedge/back.png", corner_alpha_format), "0001");
    assert_string_equal(identify_image("wedge/left.png", corner_alpha_format), "0010");
    assert_string_equal(identify_image("wedge/right.png", corner_alpha_format), "0001");
    assert_string_equal(identify_image("wedge/top.png", corner_alpha_format), "1000");
    assert_string_equal(identify_image("wedge/bottom.png", corner_alpha_format), "0010");
}

static void test_contact_sheet_equals_concatenated_views(void **) {
    write_obj_fixture("wedge.obj");
    const char *command =
        "tinct render wedge.obj --size 70x50 --set render.dimensions=true --views front,right,top,iso";
    assert_run(0, "", "%s -o sheet.png && %s -o '{view}.png'", command, command);
    assert_run(0, "",
               "convert \\( front.png right.png +append \\) \\( top.png iso.png +append \\) -append "
               "PNG24:joined.png");
    assert_string_equal(identify_image("sheet.png", "%wx%h"), "140x100");
    assert_string_equal(identify_image("sheet.png", "%#"), identify_image("joined.png", "%#"));
}

// A scaled model produces the same image except for the dimension labels.
static void test_dimensions_show_model_size_in_axis_views(void **) {
    write_box_fixture("sizes/small.obj", 2, 3, 4);
    write_box_fixture("sizes/large.obj", 4, 6, 8);
    const char *command =
        "tinct render sizes --size 96 --shader gouraud --set camera.margin=0.2 --views front,iso";
    assert_run(
        0, "",
        "%s -o 'plain/{name}-{view}.png' && %s --set render.dimensions=true -o 'drawn/{name}-{view}.png'",
        command, command);
    assert_string_equal(identify_image("plain/small-front.png", "%#"),
                        identify_image("plain/large-front.png", "%#"));
    assert_string_not_equal(identify_image("drawn/small-front.png", "%#"),
                            identify_image("drawn/large-front.png", "%#"));
    assert_string_equal(identify_image("plain/small-iso.png", "%#"),
                        identify_image("drawn/small-iso.png", "%#"));
}

static void test_empty_view_is_reported_only_if_all_views_are_empty(void **) {
    write_temporary_text("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    const char *command = "tinct render flat.obj --size 32 --background transparent --strict";
    assert_run(0, "", "%s --views top,front,right -o 'flat/{view}.png'", command);
    assert_string_equal(identify_image("flat/top.png", "%[fx:maxima.a]"), "0");
    assert_string_equal(identify_image("flat/front.png", "%[fx:maxima.a]"), "1");
    assert_run(1, "nothing is drawn", "%s --views top,right -o edge-on.png", command);
}

static void test_report_lists_written_and_skipped_view_files(void **) {
    write_obj_fixture("wedge.obj");
    for (int run_index = 0; run_index < 2; run_index++) {
        assert_run(0, "",
                   "tinct render wedge.obj" SMALL_SIZE
                   "--views front,top --outputs color,depth --skip-existing "
                   "--report views.jsonl -o 'listed/{view}-{output}.png'");
        assert_string_equal(get_report_field("views.jsonl", "wedge.obj", "status"),
                            run_index ? "skipped" : "ok");
        assert_string_equal(get_report_field("views.jsonl", "wedge.obj", "files"),
                            "listed/front-color.png\nlisted/front-depth.png\nlisted/top-color.png\n"
                            "listed/top-depth.png\n");
    }
}

static void test_view_files_cannot_overwrite_inputs(void **) {
    write_textured_obj_fixture("guarded", "crate", "a-top.png");
    write_obj_fixture("guarded/a.obj");
    assert_run(1, "is an input or a texture",
               "tinct render guarded" SMALL_SIZE "--views front,top -o 'guarded/{name}-{view}.png'");
}

static void test_invalid_views_are_usage_errors(void **) {
    write_obj_fixture("wedge.obj");
    assert_run(2, "not 'side'", "tinct render wedge.obj --views front,side");
    assert_run(2, "lists top twice", "tinct render wedge.obj --views top,top");
    assert_run(2, "requires --views", "tinct render wedge.obj -o '{view}.png'");
    assert_run(2, "put {view} in -o", "tinct render wedge.obj --views front,top --frames 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_axis_views_share_one_scale),
        cmocka_unit_test(test_views_have_third_angle_orientation),
        cmocka_unit_test(test_contact_sheet_equals_concatenated_views),
        cmocka_unit_test(test_dimensions_show_model_size_in_axis_views),
        cmocka_unit_test(test_empty_view_is_reported_only_if_all_views_are_empty),
        cmocka_unit_test(test_report_lists_written_and_skipped_view_files),
        cmocka_unit_test(test_view_files_cannot_overwrite_inputs),
        cmocka_unit_test(test_invalid_views_are_usage_errors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
