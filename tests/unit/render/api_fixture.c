#include "api_fixture.h"

#include <string.h>

static void record_warning(void *user_data, const char *message) {
    EngineFixture *fixture = user_data;
    fixture->warning_count++;
    fixture->last_warning = format_string("%s", message);
}

int create_engine_fixture(void **state) {
    static EngineFixture fixture;
    const char *plugin_directories[] = {BUILD_DIR "/tests/unit/render", nullptr};
    const TinctEngineOptions options = {2, plugin_directories, record_warning, &fixture};
    fixture.engine = tinct_engine_create(&options, nullptr);
    *state = &fixture;
    return fixture.engine ? 0 : -1;
}

int destroy_engine_fixture(void **state) {
    tinct_engine_destroy(((EngineFixture *)*state)->engine);
    return 0;
}

TinctScene *load_text(EngineFixture *fixture, const char *file_name, const char *text,
                      const TinctLoadOptions *options) {
    TinctError error;
    TinctScene *scene =
        tinct_scene_load(fixture->engine, write_temporary_text(file_name, text), options, &error);
    assert_ok(scene, error);
    fixture->warning_count = 0;
    return scene;
}

void set_key(TinctScene *scene, const char *assignment) {
    TinctError error;
    assert_ok(tinct_scene_set(scene, assignment, &error), error);
}

TinctPassStatus get_pass_status(const TinctScene *scene, const char *pass_name) {
    for (size_t i = 0; i < tinct_get_pass_count(); i++)
        if (strcmp(tinct_scene_get_pass_stats(scene, i).name, pass_name) == 0)
            return tinct_scene_get_pass_stats(scene, i).status;
    fail_msg("the pass list has no pass with name='%s'", pass_name);
    return TINCT_PASS_SKIPPED;
}

void assert_images_equal(TestImage actual_image, TestImage expected_image, const char *description) {
    const int max_difference = compute_max_difference(actual_image, expected_image);
    const size_t pixel_count = (size_t)expected_image.width * (size_t)expected_image.height;
    if (max_difference != 0)
        fail_msg("%s: the color differs by up to %d", description, max_difference);
    for (size_t i = 0; i < pixel_count; i++)
        if (actual_image.depth[i] != expected_image.depth[i] ||
            actual_image.node_ids[i] != expected_image.node_ids[i])
            fail_msg("%s: the depth or node id of pixel %zu differs", description, i);
}
