// Loads scenes through the public API, with the plugins of this directory, and records warnings.
#pragma once

#include "support/test_image.h"

#include "base/memory.h"

// The engine of a cmocka group, and the warnings since the last load.
typedef struct EngineFixture {
    TinctEngine *engine;
    int warning_count;
    const char *last_warning;
} EngineFixture;

// The group's setup and teardown. The state of each test is the EngineFixture.
int create_engine_fixture(void **state);
int destroy_engine_fixture(void **state);

// Writes `text` to the temporary file `file_name`, and loads that file. `options` may be nullptr.
TinctScene *load_text(EngineFixture *fixture, const char *file_name, const char *text,
                      const TinctLoadOptions *options);
#define OVERRIDES(...) ((const char *const[]){__VA_ARGS__, nullptr})
void set_key(TinctScene *scene, const char *assignment);

// The status of the pass `pass_name` in the last frame.
TinctPassStatus get_pass_status(const TinctScene *scene, const char *pass_name);
// Asserts that `actual_image` and `expected_image` have identical color, depth and node ids.
// `description` appears in the failure message.
void assert_images_equal(TestImage actual_image, TestImage expected_image, const char *description);
