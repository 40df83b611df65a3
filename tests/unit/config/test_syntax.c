// Scene file syntax, error messages, limits, and the reference in docs/scene.md.
#include "scene/property_tables.h"
#include "unit/config/fixture.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

static const char CANONICAL_INI[] = "[render]\nwidth = 40\nheight = 30\nbackground = #102030\n"
                                    "[material red]\nshader = blend, flat\ncolor = #ff0000\namount = 0.25\n"
                                    "[node box]\nmesh = cube\nmaterial = red\nrotation = 10 20.5 30\n";

static void test_syntax_variants_render_identically(void **) {
    const char *syntax_variants[] = {
        "\xef\xbb\xbf[render]\r\nwidth = 40\r\nheight = 30\r\nbackground = #102030\r\n\r\n"
        "[material red]\r\nshader = blend, flat\r\ncolor = #ff0000\r\namount = 0.25\r\n"
        "[node box]\r\nmesh = cube\r\nmaterial = red\r\nrotation = 10 20.5 30",

        "[render]\rwidth=40\rheight:30\rbackground=#102030\r[material red]\rshader=blend flat\rcolor=#f00\r"
        "amount=.25\r[node box]\rmesh=cube\rmaterial=red\rrotation=1e1,20.5,+30\r",

        "  [ RENDER ]\n\tWidth = 40\n    HEIGHT = 30\n      Background = #102030\n"
        "[Node  Box]\n  Mesh = Cube\n  Material = RED\n  Rotation\xc2\xa0= 10,\xc2\xa0 20.5, 30\n"
        "[Material Red]\n  Shader = Blend,FLAT\n  Color = #FF0000\n  Blend.Amount = 0.25\n",

        "# heading\n#tight\n; more\n[render] ; size\nwidth = 40;x\nheight = 30 # note \"\n"
        "background = #102030 # dark\n[material \"red\"] # it's red\nshader = \"blend\", \"flat\"\n"
        "color = \"#ff0000\" ; \"\namount = '0.25' #\n[node:box]\nmesh = \"cube\"\nmaterial = 'red'\n"
        "rotation = \"10 20.5 30\"\n[environment]\n[camera]\n",
    };
    const TestImage canonical_image = render_test_image(load_ini(CANONICAL_INI, nullptr), 0);
    assert_int_equal(get_pixel_rgb(canonical_image, 0, 0), 0x102030);
    assert_int_equal(get_pixel_rgb(canonical_image, 20, 15) & 0xffff, 0);
    for (size_t i = 0; i < COUNT_OF(syntax_variants); i++)
        assert_true(
            is_same_image(canonical_image, render_test_image(load_ini(syntax_variants[i], nullptr), 0)));
}

static void test_long_lines_and_names_are_not_truncated(void **) {
    const char *parent_name = format_string("%0300d-größe", 1);
    const char *child_name = format_string("%0300d-größer", 1);
    TinctScene *scene = load_ini(format_string("; %0196d width = 7\n[node %s]\n[node %s]\nparent = %s\n"
                                               "position = 1 %500s 2 3\nscale%400s= 4\n[node empty]\n",
                                               0, parent_name, child_name, parent_name, "", ""),
                                 nullptr);
    assert_ptr_equal(get_node(scene, child_name)->parent, get_node(scene, parent_name));
    assert_true(get_node(scene, child_name)->position.z == 3);
    assert_true(get_node(scene, child_name)->scale.y == 4);
    assert_int_equal(tinct_scene_info(scene).node_count, 3);
}

static void test_quotes_escape_comment_characters(void **) {
    write_quad_model();
    const char *directory = "a; \"b\" # c";
    write_temporary_text(format_string("%s/m.obj", directory), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    TinctScene *scene = load_ini("[node \"x;y\"]\nmesh = \"a; \"\"b\"\" # c/m.obj\" ; note\n"
                                 "[node]\nmesh = .\\quad.obj\n",
                                 nullptr);
    assert_non_null(get_node(scene, "x;y"));
    assert_contains(tinct_scene_file(scene, 1), directory);
    assert_contains(print_scene(load_ini(print_scene(scene), nullptr)), "[node \"x;y\"]\nmesh = \"/");
}

static void test_parsing_and_printing_ignore_locale(void **) {
    const char *ini = format_string("%sscale@0.5 = 1.5\n", CANONICAL_INI);
    const char *expected_text = print_scene(load_ini(ini, nullptr));
    // Turkish has a decimal comma, and the lower case of its 'I' is not 'i'.
    if (run_command("localedef -i tr_TR -f ISO-8859-9 ./comma").exit_status != 0)
        skip();
    setenv("LOCPATH", get_temporary_path(""), 1);
    assert_non_null(setlocale(LC_ALL, "comma"));
    assert_string_equal(format_string("%.1f", 0.5), "0,5");
    TinctScene *scene = load_ini(ini, OVERRIDES("render.WIDTH=40"));
    const char *actual_text = print_scene(scene);
    assert_ok(tinct_scene_set_parameter(scene, "red", "amount", (double[]){0.75}, 1, &last_error),
              last_error);
    set_key(scene, "MATERIAL.BITS=5");
    setlocale(LC_ALL, "C");
    assert_string_equal(actual_text, expected_text);
    assert_true(find_user_parameter(get_material(scene, "red"), "blend", "amount")->numbers[0] == 0.75);
}

static const struct {
    const char *ini;
    int expected_line;
    const char *expected_message;
} INVALID_SCENES[] = {
    {"", 1, "there is no section"},
    {"width = 3\n", 1, "outside any section"},
    {"\n\n[rendr]\n", 3, "did you mean 'render'?"},
    {"[sky]\n", 1, "use one of: render, environment"},
    {"[render\n", 1, "must end with ']'"},
    {"[render] width = 3\n", 1, "must end with ']'"},
    {"[camera main]\n", 1, "takes no name"},
    {"[render]\nwidht = 3\n", 2, "did you mean 'width'?"},
    {"[render]\nambient = 3\n", 2, "it belongs in [environment]"},
    {"[render]\nwidth 3\nheight = 2\n", 2, "neither 'key = value'"},
    {"[render]\nwidth", 2, "neither 'key = value'"},
    {"[render]\nwidth =\n", 2, "has no value"},
    {"[render]\nwidth = \"3\n", 2, "never closed"},
    {"[render]\nwidth = 3\nWidth = 4\n", 3, "already, on line 2"},
    {"[render]\n[camera]\n[Render]\n", 3, "already, on line 1"},
    {"[node a]\n[node A]\n", 2, "already, on line 1"},
    {"[render]\nwidth = 0\n", 2, "1 to 16384"},
    {"[render]\nwidth = 3 px\n", 2, "not an integer"},
    {"[render]\nsamples = 2\n", 2, "must be 1 or 4; for more, use supersample (samples=2)"},
    {"[render]\nwidth = 9000\nsupersample = 2\n", 3, "limit is 16384"},
    {"[render]\nbackground = transparant\n", 2, "did you mean 'transparent'?"},
    {"[render]\nbackground = # 102030\n", 2, "has no value"},
    {"[render]\nbackground = #12345\n", 2, "#rrggbb"},
    {"[render]\nfps = 0,5\n", 2, "decimal comma"},
    {"[render]\nfps@1 = 5\n", 2, "cannot have keyframes"},
    {"[camera]\nposition = 0 0 1\nazimuth = 3\n", 3, "both determine the camera position"},
    {"[camera]\nposition = 1 1 1\ntarget = 1 1 1\n", 3, "same point"},
    {"[camera]\nfar = 1\nnear = 2\n", 3, "greater than near, or 0 (near=2, far=1)"},
    {"[camera]\nup = 0 0 0\n", 2, "up is zero"},
    {"[camera]\nname = Frant\n[node]\nmesh = rig.gltf\n", 2, "did you mean 'Front'?"},
    {"[light]\ndirection = 0 0 0\n", 2, "direction is zero"},
    {"[light]\ninner_angle = 50\n", 2, "larger than outer_angle"},
    {"[node a]\n[light]\nparent = a\nfollow_camera = yes\n", 4, "cannot have both"},
    {"[environment]\nmap = missing.hdr\n", 2, "missing.hdr: cannot open the file"},
    {"[material a]\nshader = goraud\n", 2, "did you mean 'gouraud'?"},
    {"[material a]\nshader = ../flat\n", 2, "../flat"},
    {"[material a]\nshader = blend\n", 2, "end the chain with a surface"},
    {"[material a]\nshader = ,\n", 2, "names no plugin"},
    {"[material a]\nshader = a b c d e f g h i\n", 2, "more than 8"},
    {"[material a]\nshader = fur\nlenght = 1\n", 3, "fur has no parameter 'lenght'; did you mean 'length'?"},
    {"[material a]\nshader = flat\ncolour = #fff\n", 3, "did you mean 'color'?"},
    {"[material a]\nshader = flat\nflta.bits = 1\n", 3, "did you mean 'flat'?"},
    {"[material a]\nshader = blend, flat\nflat.amount = 1\n", 3, "flat has no parameter 'amount'"},
    {"[material a]\nbits = 9\nshader = flat\n", 2, "0 to 8"},
    {"[material *]\nbits = 1\n", 2, "no material's shader has"},
    {"[material a]\ntexture = scene.ini\n", 2, "scene.ini: "},
    {"[material a]\nshader = metallic\nmap@1 = a.png\n", 3, "cannot have keyframes"},
    {"[node a]\nmesh = spere\n", 2, "did you mean 'sphere'?"},
    {"[node a]\nmesh = missing.obj\n", 2, "missing.obj: cannot open the file"},
    {"[node a]\nmesh = truncated.gltf\n", 2, "truncated.gltf"},
    {"[material coat]\n[node a]\nmaterial = caot\n", 3, "did you mean 'coat'?"},
    {"[node body]\n[node a]\nparent = bdy\n", 3, "did you mean 'body'?"},
    {"[node a]\nparent = a\n", 2, "its own ancestor"},
    {"[node a]\nparent = b\n[node b]\nparent = c\n[node c]\nparent = a\n", 6, "its own ancestor"},
    {"[node a]\nmesh = rig.gltf\nparent = left\n", 3, "its own ancestor"},
    {"[node a]\nposition = 1 2\n", 2, "one number or three"},
    {"[node a]\nposition = nan 0 0\n", 2, "one number or three"},
    {"[node a]\nposition = 1e999 0 0\n", 2, "out of range"},
    {"[node a]\nmesh = rig.gltf\nclip = Slid\n", 3, "(it has Rise, Slide); did you mean 'Slide'?"},
    {"[node a]\nmesh = cube\nclip = Walk\n", 3, "it has none"},
    {"[node a]\nscale@soon = 1\n", 2, "not a keyframe time"},
    {"[node a]\nscale@-1 = 1\n", 2, "not a keyframe time"},
    {"[node a]\nscale@1 = 1\nscale@1.0 = 2\n", 3, "already, on line 2"},
    {"[camera]\nposition@1 = fit\n", 2, "takes numbers, not 'fit'"},
    {"[material a]\ncolor = 255 128 0\n", 2, "write #ff8000, or 255.0 128.0 0.0"},
    {"[material a]\ncolor = 808080\n", 2, "write #808080"},
    {"[material a]\ncolor@1 = 200,30,30\n", 2, "write #c81e1e"},
    {"[material a]\nemissive = 255 128 0\n", 2, "write #ff8000"},
    {"[material a]\nemissive@0 = 0\nemissive@1 = ff8000\n", 3, "write #ff8000"},
    {"[light]\ncolor = 128\n", 2, "write #808080"},
    {"[environment]\nambient = 64 64 64\n", 2, "write #404040"},
    {"[render]\nbackground = 10 10 12\n", 2, "write #0a0a0c"},
    {"[render]\nbackground = 000010\n", 2, "write #000010"},
    {"[node a]\nmesh = rig.gltf\n[model_node a/arm]\n", 3, "no model has a node 'a/arm'"},
    {"[node a]\n[model_node a]\n", 2, "no model has a node 'a'"},
    {"[model_node *]\nscale = 2\n", 1, "needs the name of one node"},
    {"[node a]\nscale@0 = big\nscale@1 = 2\n", 2, "one number or three"},
};

static void test_invalid_scene_reports_line_and_cause(void **) {
    write_temporary_file("truncated.gltf", read_text_file(write_animated_model()), 200);
    for (size_t i = 0; i < COUNT_OF(INVALID_SCENES); i++) {
        const char *message = get_load_error(INVALID_SCENES[i].ini, nullptr);
        assert_contains(message, INVALID_SCENES[i].expected_message);
        assert_contains(message, format_string("%s:%d: ", get_temporary_path("scene.ini"),
                                               INVALID_SCENES[i].expected_line));
    }
    assert_null(try_load_path(write_temporary_file("utf16.ini", "\xff\xfe[\0r\0", 6), nullptr));
    assert_contains(last_error.message, "UTF-16");
    assert_null(try_load_path("", nullptr));
    assert_null(try_load_path(get_temporary_path("absent.ini"), nullptr));
    assert_contains(last_error.message, "absent.ini: cannot open the file");
}

// Writes `prefix`, then `format` once for each i from 1 to `repetition_count`, with the arguments i and
// i - 1. Returns the path of the file.
static const char *write_repeated_ini(const char *prefix, const char *format, int repetition_count) {
    const char *path = write_temporary_text("long.ini", prefix);
    FILE *file = fopen(path, "a");
    assert_non_null(file);
    for (int i = 1; i <= repetition_count; i++)
        fprintf(file, format, i, i - 1);
    fclose(file);
    return path;
}

static void test_scene_over_limit_is_rejected(void **) {
    assert_null(try_load_path(
        write_repeated_ini("[node n0]\n", "[node n%d]\nparent = n%d\n", MAX_NESTING_DEPTH), nullptr));
    assert_contains(last_error.message, "long.ini:2001: nodes are nested more than 1000 deep");
    assert_null(
        try_load_path(write_repeated_ini("", "[light]\nintensity = %d.%d\n", MAX_LIGHTS + 1), nullptr));
    assert_contains(last_error.message, "long.ini:129: the scene has more than 64 lights");
    assert_null(
        try_load_path(write_repeated_ini("[material a]\n", "k%d = %d\n", MAX_SECTION_KEYS + 1), nullptr));
    assert_contains(last_error.message, "more than 500 keys");
}

static void test_hdr_colors_are_accepted(void **) {
    TinctScene *scene = load_ini(
        "[render]\nbackground = 000000\n[light]\ncolor = 1000 800 1e3\n"
        "[material a]\ncolor = 4 2 1\nemissive = 255.0 128.0 0.0\n[node]\nmesh = cube\nmaterial = a\n",
        OVERRIDES("environment.ambient=20.0", "render.width=8", "render.height=8"));
    assert_true(scene->scene->lights.items[0]->color[1] == 800 && get_material(scene, "a")->color[0] == 4);
    assert_true(find_user_parameter(get_material(scene, "a"), "pbr", "emissive")->numbers[1] == 128);
    assert_ok(tinct_scene_set_parameter(scene, "a", "color", (double[]){255, 128, 0}, 3, &last_error),
              last_error);
    assert_print_round_trips(scene, 0);
}

static void test_large_scenes_load(void **) {
    TinctScene *scene =
        load_path(write_repeated_ini("[node root]\n",
                                     "[node n%d]\nmesh = cube\nparent = root\nposition = %d 0 0\n", 100000),
                  nullptr);
    assert_int_equal(scene->scene->meshes.count, 1);
    assert_true(get_node(scene, "n100000")->position.x == 99999);
    scene = load_path(write_repeated_ini("[node a]\n", "scale@%d = %d\n", 50000), nullptr);
    assert_int_equal(scene->scene->clips.items[0]->tracks.items[0].key_count, 50000);
    destroy_loaded_scenes();
}

static void test_truncated_scene_loads_or_reports_error(void **) {
    for (size_t byte_count = 0; byte_count < sizeof CANONICAL_INI; byte_count++) {
        TinctScene *scene =
            tinct_scene_load_memory(engine, CANONICAL_INI, byte_count, "truncated.ini", nullptr, &last_error);
        if (scene)
            render_test_image(scene, 0);
        else
            assert_contains(last_error.message, "truncated.ini:");
        tinct_scene_destroy(scene);
        destroy_loaded_scenes();
    }
}

// ---- The reference in docs/scene.md ----

static const char *describe_choices(const char *choice_words) {
    const int word_length = (int)strcspn(choice_words, " ");
    const char *text = format_string("`%.*s`", word_length, choice_words);
    for (choice_words += word_length; *choice_words; choice_words += 1 + strcspn(choice_words + 1, " "))
        text = format_string("%s, `%.*s`", text, (int)strcspn(choice_words + 1, " "), choice_words + 1);
    return text;
}

static const char *describe_type(const TinctParam *param) {
    static const char *const TYPE_NAMES[] = {[TINCT_PARAM_BOOL] = "boolean",
                                             [TINCT_PARAM_VECTOR] = "vector",
                                             [TINCT_PARAM_COLOR] = "color",
                                             [TINCT_PARAM_COLOR_MAP] = "image file or `none`",
                                             [TINCT_PARAM_MESH] = "model file, primitive or `none`"};
    if (TYPE_NAMES[param->type])
        return TYPE_NAMES[param->type];
    if (param->type == TINCT_PARAM_CHOICE)
        return describe_choices(param->choices);
    if (param->max < (float)MAX_PROPERTY_MAGNITUDE)
        return format_string("%.7g to %.7g", param->min, param->max);
    return param->min < 0 ? "number" : "0 or more";
}

static const char *format_reference_row(const PropertyTable *table, const Property *property) {
    const char *type_text = property->syntax ? property->syntax : describe_type(&property->param);
    const PropertyValue value = property->default_value.text ? property->default_value
                                                             : property_get(property, table->default_object);
    char buffer[PROPERTY_TEXT_SIZE];
    return format_string(
        "| `%s`%s | %s%s%s | %s | %s |\n", property->param.name, property->is_animatable ? " @" : "",
        type_text, property->keyword ? format_string(" or `%s`", property->keyword) : "",
        property->second_keyword ? format_string(" or `%s`", property->second_keyword) : "",
        property->has_derived_default ? "" : format_string("`%s`", property_format(property, &value, buffer)),
        property->param.help);
}

static void test_reference_matches_property_tables(void **) {
    const char *reference_text = read_text_file(SOURCE_DIR "/docs/scene.md");
    const char *mismatched_tables = "";
    for (ObjectKind kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        const PropertyTable *table = get_property_table(kind);
        const char *expected_text = "| Key | Values | Default | Meaning |\n|---|---|---|---|\n";
        for (const Property *property = table->properties; property->param.name; property++)
            expected_text = format_string("%s%s", expected_text, format_reference_row(table, property));
        const char *heading = strstr(reference_text, format_string("## `[%s", table->name));
        const char *actual_text = heading ? strstr(heading, "| Key |") : nullptr;
        if (!actual_text ||
            strncmp(actual_text, format_string("%s\n", expected_text), strlen(expected_text) + 1) != 0)
            mismatched_tables = format_string("%s[%s]\n%s\n", mismatched_tables, table->name, expected_text);
    }
    if (*mismatched_tables) {
        fputs(mismatched_tables, stderr);
        fail_msg("docs/scene.md lacks the property tables printed to standard error");
    }
}

static void test_reference_examples_load(void **) {
    int example_count = 0;
    for (const char *text = read_text_file(SOURCE_DIR "/docs/scene.md"); (text = strstr(text, "```ini\n"));
         example_count++) {
        text += strlen("```ini\n");
        render_test_image(load_ini(format_string("%.*s", (int)(strstr(text, "```") - text), text),
                                   OVERRIDES("render.width=32", "render.height=32")),
                          0);
    }
    assert_true(example_count >= 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_syntax_variants_render_identically),
        cmocka_unit_test(test_long_lines_and_names_are_not_truncated),
        cmocka_unit_test(test_quotes_escape_comment_characters),
        cmocka_unit_test(test_invalid_scene_reports_line_and_cause),
        cmocka_unit_test(test_scene_over_limit_is_rejected),
        cmocka_unit_test(test_hdr_colors_are_accepted),
        cmocka_unit_test(test_large_scenes_load),
        cmocka_unit_test(test_truncated_scene_loads_or_reports_error),
        cmocka_unit_test(test_reference_matches_property_tables),
        cmocka_unit_test(test_reference_examples_load),
        cmocka_unit_test(test_parsing_and_printing_ignore_locale),
    };
    return cmocka_run_group_tests(tests, set_up_engine, tear_down_engine);
}
