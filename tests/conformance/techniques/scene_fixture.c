#include "scene_fixture.h"

#include <stdlib.h>
#include <string.h>

static bool try_render(const char *path, const char *const *overrides, double time, TestImage *image,
                       TinctError *error) {
    const TinctEngineOptions options = {.plugin_dirs = OVERRIDES(BUILD_DIR "/plugins")};
    TinctEngine *engine = tinct_engine_create(&options, error);
    assert_ok(engine, *error);
    TinctScene *scene =
        tinct_scene_load(engine, path, &(TinctLoadOptions){.overrides = overrides, .strict = true}, error);
    bool succeeded = false;
    if (scene) {
        const TinctSceneInfo scene_info = tinct_scene_info(scene);
        *image = create_test_image(scene_info.width, scene_info.height);
        const TinctTarget target = get_image_target(*image);
        succeeded = tinct_render(scene, time, &target, error);
        tinct_scene_destroy(scene);
    }
    tinct_engine_destroy(engine);
    return succeeded;
}

TestImage render_file(const char *path, const char *const *overrides, double time) {
    TestImage image = {};
    TinctError error;
    assert_ok(try_render(path, overrides, time, &image, &error), error);
    return image;
}

TestImage render_ini_at_time(const char *ini, const char *const *overrides, double time) {
    return render_file(write_temporary_text("scene.ini", ini), overrides, time);
}

TestImage render_ini(const char *ini, const char *const *overrides) {
    return render_ini_at_time(ini, overrides, 0);
}

const char *get_render_error(const char *ini) {
    TestImage image;
    TinctError error;
    assert_false(try_render(write_temporary_text("scene.ini", ini), nullptr, 0, &image, &error));
    return format_string("%s", error.message);
}

double convert_column_to_x(int column) {
    return (column + 0.5) / PIXELS_PER_UNIT - 2;
}

double convert_row_to_y(int row) {
    return -convert_column_to_x(row);
}

int get_pixel_index(double x, double y) {
    return (int)((2 - y) * PIXELS_PER_UNIT) * FRONT_SIZE + (int)((2 + x) * PIXELS_PER_UNIT);
}

void write_temporary_texture(const char *name, int width, int height, const uint8_t *rgb) {
    const uint8_t header[18] = {[2] = 2, [12] = width & 255, width >> 8, height & 255, height >> 8, 24, 32};
    const size_t pixel_byte_count = 3 * (size_t)width * (size_t)height;
    uint8_t *file_data = malloc(sizeof header + pixel_byte_count);
    assert_non_null(file_data);
    memcpy(file_data, header, sizeof header);
    for (size_t i = 0; i < pixel_byte_count; i++)
        file_data[sizeof header + i] = rgb[i + 2 - 2 * (i % 3)]; // TGA stores BGR
    write_temporary_file(name, file_data, sizeof header + pixel_byte_count);
    free(file_data);
}
