#include "fixture.h"

#include "base/cpu.h"
#include "geometry/primitives.h"

Fixture create_custom_fixture(int thread_count, TinctIsa max_isa) {
    TinctError error;
    TinctIsa isa = TINCT_ISA_BASELINE;
    assert_ok(cpu_select_isa(&isa, &error), error);
    isa = MIN(isa, max_isa);
    Fixture fixture = {.scene = scene_create(&error), .pool = thread_pool_create(thread_count, &error)};
    fixture.registry =
        registry_create((const char *[]){BUILD_DIR "/tests/unit/render", nullptr}, isa, &error);
    fixture.evaluator = scene_evaluator_create(fixture.scene, fixture.registry, fixture.pool, isa, &error);
    assert_ok(fixture.evaluator, error);
    fixture.sampler =
        bounds_sampler_create(fixture.scene, fixture.evaluator, fixture.pool, isa, nullptr, &error);
    assert_ok(fixture.sampler, error);
    fixture.material = fixture.scene->materials.items[0];
    fixture.material->chain[fixture.material->chain_length++] = "shell";
    return fixture;
}

Fixture create_fixture(void) {
    return create_custom_fixture(2, TINCT_ISA_COUNT);
}

void destroy_fixture(Fixture *fixture) {
    bounds_sampler_destroy(fixture->sampler);
    scene_evaluator_destroy(fixture->evaluator);
    registry_destroy(fixture->registry);
    thread_pool_destroy(fixture->pool);
    scene_destroy(fixture->scene);
}

Node *add_primitive(Fixture *fixture, size_t primitive_index, int division_count) {
    Node *node = scene_add_node(fixture->scene, primitive_get_name(primitive_index), nullptr, nullptr);
    node->mesh = scene_add_primitive(fixture->scene, primitive_index, division_count, nullptr);
    return node;
}

void add_deformer(Material *material) {
    material->chain_length = MAX(material->chain_length, 1);
    material->chain[material->chain_length - 1] = "bend";
    material->chain[material->chain_length++] = "shell";
    material->revision++;
}

void set_number(Material *material, const char *name, double number) {
    assert_true(material_set_parameter(
        material, (MaterialParameter){.name = name, .value = {.numbers = {number}}}, nullptr));
}

void add_track(Fixture *fixture, double *target, Interpolation interpolation, size_t key_count,
               const double *times, const double *values) {
    Clip *clip = scene_add_clip(fixture->scene, nullptr, nullptr);
    clip->is_playing = true;
    Track track = {.interpolation = interpolation,
                   .component_count = 1,
                   .key_count = key_count,
                   .times = times,
                   .values = values};
    track.target = target;
    assert_true(array_push(&clip->tracks, track));
    fixture->scene->revision++;
}

void add_linear_track(Fixture *fixture, double *target, const double values[2]) {
    static const double times[] = {0, 1};
    add_track(fixture, target, INTERPOLATE_LINEAR, 2, times, values);
}

const FrameState *evaluate_frame(Fixture *fixture, double time) {
    TinctError error;
    const FrameState *frame_state = scene_evaluate(fixture->evaluator, time, &error);
    assert_ok(frame_state, error);
    return frame_state;
}

Vector get_world_position(const DrawItem *item, size_t vertex_index) {
    return affine_transform_point(&item->world_from_mesh,
                                  load_vector(item->streams->positions, vertex_index));
}
