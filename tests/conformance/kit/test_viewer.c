// End-to-end tests of `tinct view` on an X server.
#include "support/window.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr uint32_t RED = 0xff0000;
constexpr uint32_t GREEN = 0x00ff00;
constexpr uint32_t BLUE = 0x0000ff;
constexpr int RELOAD_COUNT = 200;
constexpr int WARM_UP_RELOAD_COUNT = 20;

// Ambient light only, so that the center pixel has exactly the material's color.
static const char SCENE_TEMPLATE[] = "[render]\nwidth = 160\nheight = 120\nbackground = #202020\n"
                                     "[environment]\nambient = 1\n[light sun]\nintensity = 0\n"
                                     "[node box]\nmesh = %s\nmaterial = surface\n[material surface]\n%s\n";

static const char PLUGIN_TEMPLATE[] =
    "#include <tinct/lanes.h>\n"
    "static void shade_fragments(const void *state, TinctBatch *batch) {\n"
    "    TINCT_FOR_LANES(i, batch) store4(batch->result, i, make4(make3(%s), 1.0F));\n"
    "}\n"
    "TINCT_PLUGIN(.name = \"custom\", .help = \"\", .shade_fragments = shade_fragments);\n";

static void save_scene(const char *mesh_name, const char *material_keys) {
    write_temporary_text("scene.ini", format_string(SCENE_TEMPLATE, mesh_name, material_keys));
}

static void save_plugin_source(const char *color_expression) {
    write_temporary_text("custom.c", format_string(PLUGIN_TEMPLATE, color_expression));
}

static uint32_t get_center_pixel(void) {
    return get_screen_pixel(SCREEN_WIDTH / 2, SCREEN_HEIGHT / 2);
}

static int count_log_matches(const char *substring) {
    int match_count = 0;
    for (const char *match_position = read_text_file(get_temporary_path("view.err"));
         (match_position = strstr(match_position, substring)); match_position++)
        match_count++;
    return match_count;
}

// The viewer handles events in order, and redraws before waiting for further events. After two responses, all
// events before the first response are therefore visible on the screen.
static const char *request_camera_section(void) {
    size_t output_length = 0;
    for (int i = 0; i < 2; i++) {
        usleep(40000);
        output_length = strlen(read_text_file(get_temporary_path("view.out")));
        run_command("xdotool key c");
        wait_until(strlen(read_text_file(get_temporary_path("view.out"))) > output_length);
    }
    return read_text_file(get_temporary_path("view.out")) + output_length;
}

static void assert_action_changes_screen(const char *xdotool_action) {
    const uint64_t previous_hash = hash_screen();
    run_command("xdotool %s", xdotool_action);
    wait_until(hash_screen() != previous_hash);
    request_camera_section();
}

static pid_t open_scene(const char *arguments) {
    if (!start_x_server())
        skip();
    const pid_t viewer_pid = start_viewer(format_string("scene.ini %s", arguments));
    wait_until(get_center_pixel() != 0);
    request_camera_section();
    return viewer_pid;
}

static long read_process_metric(const char *command, pid_t viewer_pid) {
    return strtol(run_command("cd /proc/%d && %s", viewer_pid, command).standard_output, nullptr, 10);
}

// The context switch count of a polling or spinning process increases continuously.
static void assert_viewer_is_idle(pid_t viewer_pid) {
    const char *const count_command = "awk '/ctxt_switches/ {sum += $2} END {print sum}' status";
    long context_switch_count = 0;
    wait_until((context_switch_count = read_process_metric(count_command, viewer_pid), usleep(250000),
                read_process_metric(count_command, viewer_pid) == context_switch_count));
    assert_true(context_switch_count > 0);
    assert_contains(run_command("cat /proc/%d/status", viewer_pid).standard_output, "sleeping");
}

static void test_mouse_moves_camera_and_key_prints_section(void **) {
    save_scene("cube", "shader = flat\ncolor = #f00");
    const pid_t viewer_pid = open_scene("");
    const uint64_t initial_hash = hash_screen();
    assert_viewer_is_idle(viewer_pid);
    assert_action_changes_screen("mousedown 1 mousemove_relative 15 8 mouseup 1");
    assert_action_changes_screen("click 5");
    assert_action_changes_screen("mousedown 3 mousemove_relative 9 0 mouseup 3");
    const uint64_t moved_hash = hash_screen();
    const char *camera_section = request_camera_section();

    // The camera persists across a reload, R resets the camera, and the printed section restores the camera.
    save_scene("cube", "shader = flat\ncolor = #f00\n");
    wait_until(count_log_matches(": reloaded in") == 1);
    assert_true(hash_screen() == moved_hash);
    run_command("xdotool key r");
    wait_until(hash_screen() == initial_hash);
    assert_action_changes_screen("click 4");
    save_scene("cube", format_string("shader = flat\ncolor = #f00\n%s", camera_section));
    wait_until(hash_screen() == moved_hash);
    assert_int_equal(quit_viewer(), 0);
}

static void test_keys_cycle_shaders_and_save_resized_screenshot(void **) {
    save_scene("cube", "shader = flat\ncolor = #f00");
    const pid_t viewer_pid = open_scene("--set render.background=transparent");
    assert_int_equal(get_screen_pixel(SCREEN_WIDTH / 2 - 80, SCREEN_HEIGHT / 2 - 60), 0x383838);
    assert_int_equal(get_screen_pixel(SCREEN_WIDTH / 2 - 64, SCREEN_HEIGHT / 2 - 60), 0x404040);
    assert_viewer_is_idle(viewer_pid);
    const uint64_t initial_hash = hash_screen();
    run_command("xdotool key Tab");
    wait_until(strstr(get_window_title(), "| debug |") && hash_screen() != initial_hash);
    run_command("xdotool key shift+Tab");
    wait_until(hash_screen() == initial_hash);
    run_window_command("windowsize %1 200 100");
    wait_until(strstr(get_window_title(), "200x100"));
    run_command("xdotool key s s");
    wait_until(count_log_matches("saved scene-002.png"));
    const CommandResult comparison_result = run_command(
        "tinct render scene.ini --size 200x100 --set render.background=transparent -o expected.rgba "
        "&& convert scene-001.png rgba:- | cmp - expected.rgba");
    assert_int_equal(comparison_result.exit_status, 0);
    assert_int_equal(quit_viewer(), 0);
}

static void test_screenshot_preserves_existing_files(void **) {
    save_scene("cube", "shader = flat\ncolor = #f00");
    const char *existing_path = write_temporary_text("scene-001.png", "photograph");
    run_command("rm -f scene-002.png; ln -s unmounted/photograph.png scene-002.png");
    open_scene("");
    run_command("xdotool key s");
    wait_until(count_log_matches("saved scene-"));
    assert_int_equal(count_log_matches("saved scene-003.png"), 1);
    assert_string_equal(read_text_file(existing_path), "photograph");
    assert_int_equal(run_command("test -L scene-002.png && rm scene-00?.png").exit_status, 0);
    assert_int_equal(quit_viewer(), 0);
}

static void test_control_characters_in_input_name_are_escaped(void **) {
    if (!start_x_server())
        skip();
    write_temporary_text("a\033[2J\377.ini", format_string(SCENE_TEMPLATE, "cube", "shader = flat"));
    start_viewer("a?[[]2J?.ini");
    assert_contains(get_window_title(), "a\\x1b[2J\\xff.ini");
    run_command("xdotool key s");
    wait_until(count_log_matches("saved a\\x1b[2J\\xff-001.png"));
    assert_int_equal(quit_viewer(), 0);
}

// The scene has no animation; only the plugin depends on time.
static void test_animation_plays_pauses_and_steps(void **) {
    save_scene("torus", "shader = blend, flat\npulse = 0.5");
    const pid_t viewer_pid = open_scene("");
    const uint64_t first_hash = hash_screen();
    wait_until(hash_screen() != first_hash);
    run_command("xdotool key space");
    wait_until(strstr(get_window_title(), "paused"));
    assert_viewer_is_idle(viewer_pid);
    assert_action_changes_screen("key Right Right Right");
    const uint64_t stepped_hash = hash_screen();
    assert_action_changes_screen("key Right Right Right");
    run_command("xdotool key Left Left Left");
    wait_until(hash_screen() == stepped_hash);
    assert_int_equal(quit_viewer(), 0);
}

static void assert_reload_fails(int failure_count, const char *expected_message, uint64_t expected_hash) {
    wait_until(count_log_matches("not reloaded") >= failure_count &&
               strstr(get_window_title(), expected_message));
    assert_true(count_log_matches(expected_message) > 0);
    assert_true(hash_screen() == expected_hash);
}

static void test_scene_reloads_when_input_file_changes(void **) {
    save_scene("cube", "shader = flat\ncolor = #f00");
    open_scene("");
    assert_int_equal(get_center_pixel(), RED);
    run_command("sed -i 's/#f00/#0f0/' scene.ini"); // saves by renaming
    wait_until(get_center_pixel() == GREEN);
    const uint64_t valid_hash = hash_screen();
    save_scene("cube", "shader = flat\ncolr = #00f");
    assert_reload_fails(1, "scene.ini:14: ", valid_hash);

    // A missing model is loaded after its file is created, and again after each change.
    save_scene("part.obj", "shader = flat\ncolor = #00f");
    assert_reload_fails(2, "part.obj", valid_hash);
    write_temporary_text("part.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    wait_until(get_center_pixel() == BLUE && !strstr(get_window_title(), "ERROR"));
    const uint64_t triangle_hash = hash_screen();
    run_command("echo 'v -1 1 0\nf 1/1 3/1 4/1' >>part.obj");
    wait_until(hash_screen() != triangle_hash);

    run_command(
        "mkdir textures && tinct render scene.ini --set render.background=#0f0 --set material.opacity=0 -o "
        "textures/a.png");
    save_scene("part.obj", "shader = flat\ntexture = textures/a.png");
    wait_until(get_center_pixel() == GREEN);
    run_command(
        "tinct render scene.ini --set render.background=#f00 --set material.opacity=0 -o b.png; cp b.png "
        "textures/a.png");
    wait_until(get_center_pixel() == RED);
    assert_int_equal(quit_viewer(), 0);
}

static void test_plugin_source_is_compiled_validated_and_reloaded(void **) {
    save_scene("cube", "shader = custom");
    save_plugin_source("1.0F, 0.0F, 0.0F");
    open_scene("--plugin-source custom.c");
    assert_int_equal(get_center_pixel(), RED);
    save_plugin_source("0.0F, 1.0F, 0.0F");
    wait_until(get_center_pixel() == GREEN);
    const uint64_t valid_hash = hash_screen();
    save_plugin_source("0.0F, 0.0F, undeclared_name");
    assert_reload_fails(1, "custom.c:3:", valid_hash);
    save_plugin_source("0.0F, 0.0F, batch"); // GCC locates this error in the definition of splat
    wait_until(strstr(get_window_title(), "invalid operands"));
    assert_reload_fails(2, "custom.c:3:", valid_hash);
    save_plugin_source("0.0F, 0.0F, *(volatile float *)state / 0");
    assert_reload_fails(3, "custom.so: shade_fragments leaves result non-finite", valid_hash);
    save_plugin_source("0.0F, 0.0F, (__builtin_trap(), 1.0F)");
    assert_reload_fails(4, "custom.so: crashed", valid_hash);
    assert_action_changes_screen("click 5");
    save_plugin_source("0.0F, 0.0F, 1.0F");
    wait_until(get_center_pixel() == BLUE);
    assert_int_equal(quit_viewer(), 0);
    assert_string_equal(run_command("ls tmp").standard_output, "");

    // A standalone model uses the plugin without --shader.
    write_temporary_text("standalone.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n");
    wait_until(get_center_pixel() != BLUE);
    start_viewer("standalone.obj --size 64x64 --plugin-source custom.c");
    wait_until(get_center_pixel() == BLUE);
    assert_int_equal(quit_viewer(), 0);
}

static void save_pattern_source(const char *plugin_name, const char *color_expression) {
    write_temporary_text(
        format_string("%s.c", plugin_name),
        format_string("#include <tinct/lanes.h>\n"
                      "static void shade_material(const void *state, TinctBatch *batch) {\n"
                      "    TINCT_FOR_LANES(i, batch) store3(batch->color, i, make3(%s));\n"
                      "}\n"
                      "TINCT_PLUGIN(.name = \"%s\", .help = \"\", .shade_material = shade_material);\n",
                      color_expression, plugin_name));
}

static void test_several_plugin_sources_form_chain_of_standalone_model(void **) {
    if (!start_x_server())
        skip();
    write_temporary_text("standalone.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n");
    save_pattern_source("first", "1.0F, 0.0F, 0.0F");
    save_pattern_source("second", "0.0F, load(batch->color[0], i), load(batch->color[2], i)");
    start_viewer(
        "standalone.obj --size 64x64 --set material.unlit=true --plugin-source first.c --plugin-source "
        "second.c");
    wait_until(get_center_pixel() == GREEN);
    save_pattern_source("first", "0.0F, 0.0F, 1.0F");
    wait_until(get_center_pixel() == BLUE);
    assert_int_equal(quit_viewer(), 0);
    assert_contains(run_command("tinct view standalone.obj --plugin-source first.c --plugin-source ./first.c")
                        .standard_error,
                    "has the plugin name 'first' too");
}

static void save_effect_source(const char *color_expression) {
    write_temporary_text(
        "fill.c",
        format_string("#include <tinct/effect.h>\n"
                      "static void shade_pixels(const void *state, TinctEffectBatch *batch) {\n"
                      "    TINCT_FOR_LANES(i, batch) store3(batch->color, i, make3(%s));\n"
                      "}\n"
                      "static void plan_effect(void *state, const TinctFrame *frame, const TinctView *view, "
                      "TinctEffectPlan *plan) {\n"
                      "    plan->runs_after_tone_mapping = true;\n"
                      "}\n"
                      "TINCT_PLUGIN(.name = \"fill\", .help = \"\", .plan_effect = plan_effect, "
                      ".shade_pixels = shade_pixels);\n",
                      color_expression));
}

static void test_effect_source_is_applied_to_standalone_model_and_reloaded(void **) {
    if (!start_x_server())
        skip();
    write_temporary_text("standalone.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n");
    save_effect_source("0.0F, 1.0F, 0.0F");
    start_viewer("standalone.obj --size 64x64 --plugin-source fill.c");
    wait_until(get_center_pixel() == GREEN);
    save_effect_source("0.0F, 0.0F, 1.0F");
    wait_until(get_center_pixel() == BLUE);
    assert_int_equal(quit_viewer(), 0);
}

static void build_plugin(const char *color_expression, const char *output_path) {
    save_plugin_source(color_expression);
    assert_int_equal(
        run_command("cc -O1 -shared -fPIC -I'%s/include' custom.c -o %s", SOURCE_DIR, output_path)
            .exit_status,
        0);
}

// cp overwrites the plugin in place, and the pixel color shows that the new code runs.
static void test_reloads_leak_no_memory_or_descriptors(void **) {
    run_command("mkdir built");
    build_plugin("0.0F, 1.0F, 0.0F", "0.so");
    build_plugin("1.0F, 0.0F, 0.0F", "1.so");
    run_command("cp 1.so built/custom.so");
    save_scene("sphere", "shader = custom");
    const pid_t viewer_pid = open_scene("--plugin-dir built");
    const char *const metric_commands[] = {"ls fd | wc -l", "ls task | wc -l", "grep -c '\\.so' maps",
                                           "awk '/RssAnon/ {print $2}' status"};
    long baseline_metrics[4] = {};
    for (int i = 0; i < WARM_UP_RELOAD_COUNT + RELOAD_COUNT; i++) {
        for (int k = 0; k < 4 && i == WARM_UP_RELOAD_COUNT; k++)
            baseline_metrics[k] = read_process_metric(metric_commands[k], viewer_pid);
        run_command("cp %d.so built/custom.so", i % 2);
        wait_until(get_center_pixel() == (i % 2 ? RED : GREEN));
    }
    for (int k = 0; k < 3; k++)
        assert_in_range(read_process_metric(metric_commands[k], viewer_pid), 1, baseline_metrics[k]);
    assert_string_equal(run_command("ls tmp/* | wc -l").standard_output, "1\n");
    // In kilobytes. AddressSanitizer quarantines freed memory, and reports leaks itself at exit.
    if (read_process_metric("grep -a -c __asan_init exe", viewer_pid) == 0)
        assert_in_range(read_process_metric(metric_commands[3], viewer_pid), 1, baseline_metrics[3] + 2048);
    assert_int_equal(quit_viewer(), 0);
}

static void test_missing_input_or_display_is_error(void **) {
    if (!start_x_server())
        skip();
    save_scene("cube", "shader = flat");
    const CommandResult no_display_result =
        run_command("env -u DISPLAY -u WAYLAND_DISPLAY -u SDL_VIDEODRIVER XDG_RUNTIME_DIR=\"$PWD\" "
                    "timeout 60 tinct view scene.ini");
    assert_contains(no_display_result.standard_error, "cannot open a window");
    assert_int_equal(no_display_result.exit_status, 1);
    const CommandResult missing_input_result = run_command("tinct view absent.ini");
    assert_contains(missing_input_result.standard_error, "absent.ini");
    assert_int_equal(missing_input_result.exit_status, 1);
}

static int clean_up_viewer(void **) {
    kill_viewer();
    run_command("rm -r tmp");
    return 0;
}

#define VIEWER_TEST(test_function) cmocka_unit_test_teardown(test_function, clean_up_viewer)

// The optional argument is a test name pattern.
int main(int argc, char **argv) {
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    const struct CMUnitTest tests[] = {
        VIEWER_TEST(test_mouse_moves_camera_and_key_prints_section),
        VIEWER_TEST(test_keys_cycle_shaders_and_save_resized_screenshot),
        VIEWER_TEST(test_screenshot_preserves_existing_files),
        VIEWER_TEST(test_control_characters_in_input_name_are_escaped),
        VIEWER_TEST(test_animation_plays_pauses_and_steps),
        VIEWER_TEST(test_scene_reloads_when_input_file_changes),
        VIEWER_TEST(test_plugin_source_is_compiled_validated_and_reloaded),
        VIEWER_TEST(test_several_plugin_sources_form_chain_of_standalone_model),
        VIEWER_TEST(test_effect_source_is_applied_to_standalone_model_and_reloaded),
        VIEWER_TEST(test_reloads_leak_no_memory_or_descriptors),
        VIEWER_TEST(test_missing_input_or_display_is_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
