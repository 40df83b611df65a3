#include "bench/workloads.h"

#include "bench/generated_inputs.h"
#include "bench/textured_inputs.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define MODEL_DIRECTORY SOURCE_DIR "/../shared/models/"

// In degrees per second. The rotation prevents frame caching, and is slow enough that all frames of a scene
// have the same cost.
#define SPIN_KEY "spin = 0 6 0\n"

static const char *const COLOR_PALETTE[] = {"#e06050", "#e0a040", "#d0d050", "#60c060",
                                            "#50c0c0", "#5080e0", "#9060e0", "#e070b0"};

static void write_material(FILE *ini, const char *name, const char *shader, const char *color) {
    fprintf(ini, "[material %s]\nshader = %s\ncolor = %s\ncull = back\n", name, shader, color);
}

// Spot has its own texture. Any other `model_path` is copied with projected UVs, and uses the brick texture.
// Returns the path of the mesh to render.
static const char *write_texture_key(FILE *ini, const char *model_path) {
    const bool is_spot =
        strstr(model_path, "spot_triangulated.obj") && access(MODEL_DIRECTORY "meshes/spot", R_OK) == 0;
    fprintf(ini, "texture = %s\n",
            is_spot ? MODEL_DIRECTORY "meshes/spot/spot_texture.png" : generate_brick_texture(1024));
    if (is_spot)
        return model_path;
    GeneratedMesh textured_mesh = import_mesh(model_path);
    model_path = write_mesh_file(&textured_mesh, "mapped.obj");
    release_mesh(&textured_mesh);
    return model_path;
}

static void write_model(FILE *ini, const Workload *workload) {
    const char *model_path = workload->model_path
                                 ? workload->model_path
                                 : generate_torus_file((uint32_t)workload->element_count, ".obj");
    const bool is_pbr = strcmp(workload->shader, "pbr") == 0;
    write_material(ini, "surface", workload->shader, is_pbr ? "#ffffff" : "#cc9966");
    if (is_pbr)
        model_path = write_texture_key(ini, model_path);
    if (strstr(workload->shader, "fur"))
        fputs("shells = 32\n", ini);
    if (strstr(workload->shader, "blend"))
        fputs("amount = 0.2\nwobble = 0.1\n", ini);
    fprintf(ini, "[camera]\nmargin = 0.03\n[node body]\nmesh = %s\nmaterial = surface\n" SPIN_KEY,
            model_path);
}

// Instances of one model, in rows of nine.
static void write_instances(FILE *ini, const Workload *workload) {
    GeneratedMesh mesh = import_mesh(workload->model_path);
    const double instance_spacing = 1.25 * compute_mesh_radius(&mesh);
    release_mesh(&mesh);
    write_material(ini, "surface", workload->shader, "#cc9966");
    fputs("[camera]\nazimuth = 0\nelevation = 10\nmargin = 0.02\n", ini);
    for (int i = 0; i < workload->element_count; i++) {
        const int row = i / 9;
        fprintf(ini,
                "[node n%d]\nmesh = %s\nmaterial = surface\nposition = %g %g 0\nrotation = 0 %d 0\n" SPIN_KEY,
                i, workload->model_path, 0.8 * instance_spacing * (i % 9), instance_spacing * row, 10 * i);
    }
}

static void write_room_node(FILE *ini, const char *mesh, const char *position, const char *rotation,
                            const char *scale) {
    fprintf(ini,
            "[node n%ld]\nparent = room\nmaterial = bricks\nmesh = %s\ndivisions = 1\nposition = %s\n"
            "rotation = %s\nscale = %s\n",
            ftell(ini), mesh, position, rotation, scale);
}

// An interior of 12 by 24 by 4 units, with rows of pillars and crates. Walls, floor and ceiling cross the
// near plane.
static void write_room(FILE *ini, const Workload *workload) {
    static const char *const WALL_TRANSFORMS[][3] = {
        {"0 0 0", "0 0 0", "6 1 12"},   {"0 4 0", "180 0 0", "6 1 12"},  {"0 2 -12", "90 0 0", "6 1 2"},
        {"0 2 12", "-90 0 0", "6 1 2"}, {"-6 2 0", "90 90 0", "12 1 2"}, {"6 2 0", "90 -90 0", "12 1 2"},
    };
    write_material(ini, "bricks", workload->shader, "#ffffff");
    fprintf(ini, "texture = %s\n", generate_brick_texture(1024));
    fputs("[camera]\nposition = 0.6 1.6 9\ntarget = -1.5 1.4 0\nfov = 65\n[node room]\nspin = 0 1 0\n", ini);
    for (size_t i = 0; i < COUNT_OF(WALL_TRANSFORMS); i++)
        write_room_node(ini, "plane", WALL_TRANSFORMS[i][0], WALL_TRANSFORMS[i][1], WALL_TRANSFORMS[i][2]);
    for (int i = 0; i < 12; i++) {
        const int x_sign = i % 2 ? 1 : -1;
        const int z = i / 2 * 4 - 10;
        write_room_node(ini, "cube", format_string("%g 2 %d", 2.5 * x_sign, z), "0 0 0", "0.5 2.1 0.5");
        write_room_node(ini, "cube", format_string("%g 0.55 %g", 0.9 * x_sign, 0.75 * z - x_sign - 1),
                        format_string("0 %d 0", 25 * i), "0.6");
    }
}

// Cubes, each with its own spin, in groups of 100. Their size decreases with their count, so that the screen
// coverage is constant.
static void write_spinning_nodes(FILE *ini, const Workload *workload) {
    for (size_t i = 0; i < COUNT_OF(COLOR_PALETTE); i++)
        write_material(ini, format_string("m%zu", i), workload->shader, COLOR_PALETTE[i]);
    fputs("[camera]\nposition = 0 0 24\ntarget = 0 0 0\nfov = 45\n", ini);
    uint64_t seed = 7;
    for (int i = 0; i < workload->element_count; i++) {
        if (i % 100 == 0)
            fprintf(ini, "[node g%d]\nspin = 0 0 %g\n", i / 100, 2 * generate_unit_random(&seed) - 1);
        double random_values[6];
        for (size_t k = 0; k < COUNT_OF(random_values); k++)
            random_values[k] = 2 * generate_unit_random(&seed) - 1;
        fprintf(ini,
                "[node n%d]\nparent = g%d\nmesh = cube\ndivisions = 1\nmaterial = m%d\nscale = %g\n"
                "position = %g %g %g\nrotation = %d %d 0\nspin = %g %g %g\n",
                i, i / 100, i % 8, 9 / sqrt(workload->element_count), 15 * random_values[0],
                8.5 * random_values[1], 3 * random_values[2], 37 * i % 360, 53 * i % 360,
                90 * random_values[3], 90 * random_values[4], 90 * random_values[5]);
    }
}

// Tilted quads that cover the whole frame. Their normals diverge, so that the shading varies across each
// quad.
static void write_transparent_layers(FILE *ini, const Workload *workload) {
    const char *quad_path = write_temporary_text("quad.obj", "v -8 -8 0\nv 8 -8 0\nv 8 8 0\nv -8 8 0\n"
                                                             "vn -1 -1 1\nvn 1 -1 1\nvn 1 1 1\nvn -1 1 1\n"
                                                             "f 1//1 2//2 3//3 4//4\n");
    fputs("[camera]\nposition = 0 0 3\ntarget = 0 0 0\nfov = 45\n", ini);
    for (int i = 0; i < workload->element_count; i++) {
        write_material(ini, format_string("m%d", i), workload->shader, COLOR_PALETTE[i]);
        fprintf(ini,
                "opacity = 0.3\n[node n%d]\nmesh = %s\nmaterial = m%d\nposition = 0 0 %g\nrotation = 0 8 0\n"
                "spin = 0 0 6\n",
                i, quad_path, i, -0.3 * i);
    }
}

const char *find_shared_model(const char *name) {
    const char *path = format_string(MODEL_DIRECTORY "%s", name);
    if (access(path, R_OK) == 0)
        return path;
    fprintf(stderr, "skipping the workloads that require ../shared/models/%s\n", name);
    return nullptr;
}

constexpr int MAX_WORKLOAD_COUNT = 24;

static Workload *append_shader_workloads(Workload *next_workload, const char *name, const char *model_path) {
    static const char *const shader_variants[][2] = {
        {"flat", "flat"}, {"gouraud", "gouraud"},       {"metallic", "metallic"},
        {"fur", "fur"},   {"blend", "blend, metallic"}, {"pbr", "pbr"}};
    for (size_t i = 0; model_path && i < COUNT_OF(shader_variants); i++)
        *next_workload++ = (Workload){.name = format_string("%s-%s", name, shader_variants[i][0]),
                                      write_model,
                                      shader_variants[i][1],
                                      model_path};
    return next_workload;
}

const Workload *select_workloads(const BenchOptions *options) {
    Workload workloads[MAX_WORKLOAD_COUNT];
    Workload *workloads_end = workloads;
    const char *model_path = options->mesh_path ? options->mesh_path : find_shared_model(BUNNY_MODEL);
    if (!options->mesh_path)
        workloads_end = append_shader_workloads(workloads_end, "spot",
                                                find_shared_model("meshes/spot/spot_triangulated.obj"));
    workloads_end = append_shader_workloads(workloads_end, options->mesh_path ? "mesh" : "bunny", model_path);
    *workloads_end++ = (Workload){.name = "2m-triangles", write_model, "gouraud", .element_count = 2000000};
    if (model_path)
        *workloads_end++ =
            (Workload){.name = "36-instances", write_instances, "gouraud", model_path, .element_count = 36};
    *workloads_end++ = (Workload){.name = "room", write_room, "gouraud", .covers_frame = true};
    *workloads_end++ =
        (Workload){.name = "10k-nodes", write_spinning_nodes, "gouraud", .element_count = 10000};
    *workloads_end++ =
        (Workload){.name = "8-layers", write_transparent_layers, "gouraud", .element_count = 8};

    static Arena workload_arena;
    Workload *selected_workloads =
        arena_allocate(&workload_arena, MAX_WORKLOAD_COUNT, sizeof *selected_workloads);
    if (!selected_workloads)
        exit_with_error("cannot allocate %d workloads", MAX_WORKLOAD_COUNT);
    size_t selected_count = 0;
    for (const Workload *workload = workloads; workload < workloads_end; workload++)
        if (is_selected(options, workload->name))
            selected_workloads[selected_count++] = *workload;
    return selected_workloads;
}

const Workload *find_workload(const char *name) {
    const Workload *matches = select_workloads(&(BenchOptions){.filter = format_string("^%s$", name)});
    return matches->name ? matches : nullptr;
}

const char *write_workload_scene(const Workload *workload, int sample_count) {
    const char *path = get_temporary_path(format_string("%s-%d.ini", workload->name, sample_count));
    FILE *ini = create_file_or_exit(path);
    fprintf(ini,
            "[render]\nwidth = %d\nheight = %d\nsamples = %d\nbackground = #000000\n"
            "[environment]\nambient = 0.15\n[light sun]\ndirection = -1 -2 -3\nintensity = 0.85\n",
            FRAME_WIDTH, FRAME_HEIGHT, sample_count);
    workload->write_sections(ini, workload);
    close_or_exit(ini);
    return path;
}

const char *write_node_scene(int node_count, int sample_count) {
    return write_workload_scene(&(Workload){.name = format_string("nodes-%d", node_count),
                                            write_spinning_nodes,
                                            "gouraud",
                                            .element_count = node_count},
                                sample_count);
}
