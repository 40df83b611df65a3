// The stress suite: small inputs with a high rendering cost, and a rerun over an unchanged model library.
#include "bench/command.h"
#include "bench/generated_inputs.h"
#include "bench/textured_inputs.h"
#include "bench/workloads.h"

#include "base/cpu.h"

#include <math.h>

// An input may be rendered or rejected by a limit; the row reports the outcome.
static void measure_input(const BenchOptions *options, const char *name, const char *path, FILE *output) {
    const ResourceUsage usage = measure_command(
        options->round_count, "sh -c 'tinct render \"$0\" --threads %d -o out.png; echo $? >status' '%s'",
        options->thread_count, path);
    const long exit_status = strtol(read_text_file(get_temporary_path("status")), nullptr, 10);
    if (exit_status > 1)
        exit_with_error("%s: exit status %ld, expected 0 or 1", path, exit_status);
    fprintf(output, "| %s | %.0f | %.0f | %s |\n", name, usage.wall_ms, usage.peak_mb,
            exit_status ? "rejected" : "rendered");
}

// `instance_count` instances of one cube, through EXT_mesh_gpu_instancing, `spacing` apart on a cubic grid.
static const char *write_instanced_gltf(int instance_count, float spacing) {
    static constexpr uint8_t CUBE_INDICES[] = {0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
                                               2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5};
    FILE *buffer_file = create_file_or_exit(get_temporary_path("instances.bin"));
    for (int corner = 0; corner < 8; corner++)
        write_or_exit(buffer_file, (float[]){corner & 1, corner >> 1 & 1, corner >> 2}, 12);
    write_or_exit(buffer_file, CUBE_INDICES, sizeof CUBE_INDICES);
    const int grid_size = (int)ceil(cbrt(instance_count));
    for (int i = 0; i < instance_count; i++) {
        const int cell[] = {i % grid_size, i / grid_size % grid_size, i / grid_size / grid_size};
        write_or_exit(buffer_file, (float[]){spacing * cell[0], spacing * cell[1], spacing * cell[2]}, 12);
    }
    const long byte_count = ftell(buffer_file);
    close_or_exit(buffer_file);
    return write_temporary_text(
        "instances.gltf",
        format_string(
            "{\"asset\":{\"version\":\"2.0\"},\"extensionsUsed\":[\"EXT_mesh_gpu_instancing\"],\"scenes\":[{"
            "\"nodes\":[0]}],"
            "\"nodes\":[{\"mesh\":0,\"extensions\":{\"EXT_mesh_gpu_instancing\":{\"attributes\":{"
            "\"TRANSLATION\":2}}}}],"
            "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"indices\":1}]}],"
            "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":8,\"type\":\"VEC3\"},"
            "{\"bufferView\":0,\"byteOffset\":96,\"componentType\":5121,\"count\":36,\"type\":\"SCALAR\"},"
            "{\"bufferView\":0,\"byteOffset\":132,\"componentType\":5126,\"count\":%d,\"type\":\"VEC3\"}],"
            "\"bufferViews\":[{\"buffer\":0,\"byteLength\":%ld}],"
            "\"buffers\":[{\"uri\":\"instances.bin\",\"byteLength\":%ld}]}",
            instance_count, byte_count, byte_count));
}

static const char *write_shared_texture_scene(int model_count) {
    write_temporary_text("shared.mtl",
                         format_string("newmtl bricks\nmap_Kd %s\n", generate_brick_texture(2048)));
    const char *path = get_temporary_path("shared.ini");
    FILE *ini = create_file_or_exit(path);
    for (int i = 0; i < model_count; i++) {
        write_temporary_text(
            format_string("shared-%d.obj", i),
            "mtllib shared.mtl\nusemtl bricks\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n"
            "f 1/1 2/2 3/3\n");
        fprintf(ini, "[node n%d]\nmesh = shared-%d.obj\nposition = %d %d 0\n", i, i, i % 6, i / 6);
    }
    close_or_exit(ini);
    return path;
}

static const char *write_roughness_scene(int material_count) {
    const char *path = get_temporary_path("roughness.ini");
    FILE *ini = create_file_or_exit(path);
    for (int i = 0; i < material_count; i++)
        fprintf(ini,
                "[material m%1$d]\nshader = metallic\nroughness = %2$g\n"
                "[node n%1$d]\nmesh = cube\nmaterial = m%1$d\nposition = %3$d %4$d 0\n",
                i, (double)i / material_count, 3 * (i % 50), 3 * (i / 50));
    close_or_exit(ini);
    return path;
}

// `directory` contains some invalid models, so the exit status is ignored.
static void measure_rerun(const BenchOptions *options, const char *directory, FILE *output) {
    const char *command = format_string("sh -c 'tinct render \"$0\" --skip-existing --threads %d "
                                        "-o \"rerun/{folder}/{name}.png\"; test $? -le 1' '%s'",
                                        options->thread_count, directory);
    const ResourceUsage first_run_usage = measure_command(1, "%s", command);
    const ResourceUsage rerun_usage = measure_command(options->round_count, "%s", command);
    fprintf(output, "| The glTF sample models, first run | %.0f | %.0f | |\n", first_run_usage.wall_ms,
            first_run_usage.peak_mb);
    fprintf(output, "| The same, rerun with `--skip-existing` | %.0f | %.0f | %.1f%% of the first run |\n",
            rerun_usage.wall_ms, rerun_usage.peak_mb, 100 * rerun_usage.wall_ms / first_run_usage.wall_ms);
}

static void measure_scene_add(int call_count, FILE *output) {
    TinctError error;
    TinctEngine *engine = create_bench_engine(1);
    TinctScene *scene = tinct_scene_create(engine, nullptr, &error);
    require_success(scene, error);
    const double start_seconds = get_monotonic_seconds();
    for (int i = 0; i < call_count; i++) {
        const char *section = format_string("[node n%d]\nmesh = cube\nposition = %d 0 0\n", i, i);
        require_success(tinct_scene_add(scene, section, &error), error);
    }
    fprintf(output, "| %d calls of `tinct_scene_add` | %.0f | | |\n", call_count,
            1000 * (get_monotonic_seconds() - start_seconds));
    tinct_scene_destroy(scene);
    tinct_engine_destroy(engine);
}

void run_stress_suite(const BenchOptions *options, FILE *output) {
    fputs("| Input | ms | MB | Result |\n|---|--:|--:|---|\n", output);
    if (is_selected(options, "instances")) {
        measure_input(options, "400,000 coincident glTF instances", write_instanced_gltf(400'000, 0), output);
        measure_input(options, "400,000 nearly coincident instances", write_instanced_gltf(400'000, 1e-3F),
                      output);
        measure_input(options, "100,000 separate instances", write_instanced_gltf(100'000, 1.2F), output);
    }
    if (is_selected(options, "textures"))
        measure_input(options, "30 models with one 2048² texture", write_shared_texture_scene(30), output);
    if (is_selected(options, "materials"))
        measure_input(options, "2,000 `metallic` materials of distinct roughness",
                      write_roughness_scene(2000), output);
    const char *directory = is_selected(options, "rerun") ? find_shared_model("gltf") : nullptr;
    if (directory)
        measure_rerun(options, directory, output);
    if (is_selected(options, "additions")) {
        measure_scene_add(10'000, output);
        measure_scene_add(40'000, output);
    }
}
