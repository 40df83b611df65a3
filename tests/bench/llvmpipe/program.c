// Builds a GLSL program from the files in shaders/, specialized for one batch.
#include "bench/llvmpipe/llvmpipe.h"

#include "scene/value.h"

#include <string.h>
#include <tinct/lanes.h>

static const char *format_vec3(const float vector[3]) {
    return format_string("vec3(%.9e, %.9e, %.9e)", vector[0], vector[1], vector[2]);
}

static void declare_vectors(FILE *source, const char *name, const float (*vectors)[3], int vector_count) {
    fprintf(source, "const vec3 %s[] = {", name);
    for (int i = 0; i < vector_count; i++)
        fprintf(source, "%s, ", format_vec3(vectors[i]));
    fputs("};\n", source);
}

static void declare_vector(FILE *source, const char *name, const float vector[3]) {
    fprintf(source, "const vec3 %s = %s;\n", name, format_vec3(vector));
}

const void *get_stage_parameter(const ChainStage *stage, const char *name) {
    const TinctParam *parameter = parameter_find(stage->plugin, name);
    if (!parameter)
        exit_with_error("%s has no parameter '%s'", stage->plugin->name, name);
    return (const char *)stage->state + parameter->offset;
}

// Each constant is named PLUGIN_PARAMETER, as in fur_length.
static void declare_parameters(FILE *source, const ChainStage *stage) {
    for (const TinctParam *parameter = stage->plugin->params; parameter && parameter->name; parameter++) {
        const char *name = format_string("%s_%s", stage->plugin->name, parameter->name);
        const void *value = get_stage_parameter(stage, parameter->name);
        if (parameter->type == TINCT_PARAM_FLOAT)
            fprintf(source, "const float %s = %.9e;\n", name, *(const float *)value);
        else if (parameter->type == TINCT_PARAM_INT)
            fprintf(source, "const int %s = %d;\n", name, *(const int *)value);
        else if (parameter->type == TINCT_PARAM_VECTOR || parameter->type == TINCT_PARAM_COLOR)
            declare_vector(source, name, value);
    }
}

static void declare_view(FILE *source, const TinctView *view) {
    if (view->light_count != 1 || view->lights[0].positional || view->orthographic)
        exit_with_error("the shaders require exactly one directional light and a perspective projection "
                        "(light_count=%d, orthographic=%d)",
                        view->light_count, view->orthographic);
    declare_vector(source, "ambient", view->ambient);
    declare_vector(source, "light_color", view->lights[0].color);
    fprintf(source, "const vec3 to_light = -%s;\nconst float pixel_size = %.9e;\n",
            format_vec3(view->lights[0].direction), view->pixel_size);
    if (view->environment) {
        declare_vectors(source, "irradiance", view->environment->irradiance, 9);
        fprintf(source, "const int environment_size = %d;\n", ENVIRONMENT_MAP_SIZE);
        declare_vector(source, "environment_scale", view->environment->share);
    }
}

static void declare_batch(FILE *source, const Batch *batch) {
    const ShaderChain *chain = get_item_chain(batch->item);
    fprintf(source, "#define INSTANCED %d\n#define SHELLS %d\n#define TEXTURED %d\n#define DEFORMED %d\n",
            batch->instances.count > 1, batch->is_shell_batch, chain->texture.texture != nullptr,
            chain->deformer_count);
    declare_vector(source, "color", chain->color);
    declare_vector(source, "mesh_center", batch->item->plugin_mesh->center);
    declare_vector(source, "mesh_half_size", batch->item->plugin_mesh->half_size);
    fprintf(source, "const float opacity = %.9e, mesh_radius = %.9e;\n", chain->color[3],
            batch->item->plugin_mesh->radius);
    for (int i = 0; i < chain->deformer_count; i++)
        declare_parameters(source, &chain->deformers[i]);
    declare_parameters(source, chain->surface);
}

const char *read_shader(const char *name) {
    return format_string("#line 1\n%s", read_text_file(format_string(
                                            SOURCE_DIR "/tests/bench/llvmpipe/shaders/%s.glsl", name)));
}

GLuint program_link(const char *name, const char *source) {
    const GLuint program = glCreateProgram();
    char info_log[4096] = "";
    for (int is_vertex = 0; is_vertex <= 1; is_vertex++) {
        const GLuint shader = glCreateShader(is_vertex ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER);
        glShaderSource(
            shader, 2,
            (const char *[]){format_string("#version 450 core\n#define VERTEX %d\n", is_vertex), source},
            nullptr);
        glCompileShader(shader);
        glGetShaderInfoLog(shader, sizeof info_log, nullptr, info_log);
        if (strstr(info_log, "error"))
            exit_with_error("%s.glsl: %s", name, info_log);
        glAttachShader(program, shader);
    }
    GLint link_status = 0;
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &link_status);
    glGetProgramInfoLog(program, sizeof info_log, nullptr, info_log);
    if (!link_status)
        exit_with_error("%s.glsl: %s", name, info_log);
    return program;
}

GLuint program_create(const Batch *batch, const RasterPass *pass) {
    const ShaderChain *chain = get_item_chain(batch->item);
    char *source_text = nullptr;
    size_t source_size = 0;
    FILE *source = open_memstream(&source_text, &source_size);
    if (!source)
        exit_with_error("open_memstream failed for the shader %s", chain->surface->plugin->name);
    declare_view(source, pass->view);
    declare_batch(source, batch);
    fputs(read_shader("common"), source);
    if (chain->deformer_count > 0)
        fputs(read_shader(chain->deformers[0].plugin->name), source);
    fputs(read_shader(chain->surface->plugin->name), source);
    close_or_exit(source);
    const GLuint program = program_link(chain->surface->plugin->name, source_text);
    free(source_text);
    return program;
}

// The same per-frame computation as in the blend plugin's plan function.
static void set_corner_amounts(GLint location, const ChainStage *blend_stage, double time) {
    static const int CORNER_PHASES[8] = {0, 3, 5, 2, 6, 1, 4, 7};
    const float amount = *(const float *)get_stage_parameter(blend_stage, "amount");
    const float wobble = *(const float *)get_stage_parameter(blend_stage, "wobble");
    const float speed = *(const float *)get_stage_parameter(blend_stage, "speed");
    float amounts[8];
    for (int corner = 0; corner < 8; corner++)
        amounts[corner] =
            (float)(amount + wobble * sin(2 * M_PI * (time * speed + CORNER_PHASES[corner] / 8.0)));
    glUniform4fv(location, 2, amounts);
}

void program_set_uniforms(const Batch *batch, const RasterPass *pass) {
    const GLuint program = batch->program;
    const double scale = 1 / pass->projection.half_height;
    glUniform3f(glGetUniformLocation(program, "projection"), (float)(scale * pass->height / pass->width),
                (float)-scale, (float)pass->projection.near);
    if (!batch->instance_buffer)
        glUniformMatrix3x4fv(glGetUniformLocation(program, "view_from_mesh"), 1, GL_FALSE,
                             batch->instances.items[0].view_from_mesh[0]);
    if (batch->item->is_deformed)
        set_corner_amounts(glGetUniformLocation(program, "corner_amounts"),
                           get_item_chain(batch->item)->deformers, pass->frame->time);
}
