#include "bench/textured_inputs.h"

#include "bench/glb_writer.h"

#include <string.h>
#include <tinct/output.h>
#include <unistd.h>

constexpr uint32_t TORUS_TRIANGLE_COUNT = 15'000;
// Per-texel noise would make an 8K PNG several times as large as those of real models.
constexpr int MAX_PNG_NOISE_RESOLUTION = 2048;

typedef struct BrickImage {
    int side_length;
    int noise_cell_size; // in texels
    uint64_t seed;
} BrickImage;

// Sixteen rows of eight bricks, each with a random brightness, plus noise.
static void compute_brick_texel(const BrickImage *image, int x, int y, double noise, uint8_t texel[4]) {
    static constexpr double BRICK_AND_MORTAR_COLORS[2][3] = {{230, 140, 110}, {230, 230, 225}};
    const int brick_row = y * 16 / image->side_length;
    const int offset_x = (x * 128 / image->side_length + brick_row % 2 * 8) % 128;
    const bool is_mortar = offset_x % 16 == 0 || y * 128 / image->side_length % 8 == 0;
    uint64_t brick_seed = (uint64_t)(brick_row * 8 + offset_x / 16) * 2654435761U;
    const double brightness = 0.7 + 0.2 * generate_unit_random(&brick_seed) + 0.1 * noise;
    for (int channel = 0; channel < 3; channel++)
        texel[channel] = (uint8_t)(brightness * BRICK_AND_MORTAR_COLORS[is_mortar][channel]);
    texel[3] = UINT8_MAX;
}

static void fill_brick_image(const BrickImage *image, uint8_t *pixels) {
    uint64_t noise_state = image->seed;
    const size_t row_byte_count = 4 * (size_t)image->side_length;
    for (int y = 0; y < image->side_length; y++) {
        uint8_t *row = pixels + y * row_byte_count;
        if (y % image->noise_cell_size != 0) {
            memcpy(row, row - row_byte_count, row_byte_count);
            continue;
        }
        double noise = 0;
        for (int x = 0; x < image->side_length; x++) {
            noise = x % image->noise_cell_size == 0 ? generate_unit_random(&noise_state) : noise;
            compute_brick_texel(image, x, y, noise, row + 4 * (size_t)x);
        }
    }
}

static const char *generate_texture_file(int side_length, const char *extension, int seed) {
    const char *path = get_temporary_path(format_string("bricks-%d-%d.%s", side_length, seed, extension));
    if (access(path, R_OK) == 0)
        return path;
    const int noise_cell_size =
        strcmp(extension, "png") == 0 ? MAX(side_length / MAX_PNG_NOISE_RESOLUTION, 1) : 1;
    uint8_t *pixels = allocate_or_exit((size_t)side_length * side_length, 4);
    fill_brick_image(&(BrickImage){side_length, noise_cell_size, seed}, pixels);
    TinctError error;
    require_success(tinct_write_picture(path, pixels, side_length, side_length, &error), error);
    free(pixels);
    return path;
}

const char *generate_brick_texture(int side_length) {
    return generate_texture_file(side_length, "png", 1);
}

const char *generate_textured_obj(int side_length, const char *extension) {
    const char *stem = format_string("textured-%d-%s", side_length, extension);
    write_temporary_text(format_string("%s.mtl", stem),
                         format_string("newmtl bricks\nKd 1 1 1\nmap_Kd %s\n",
                                       basename(generate_texture_file(side_length, extension, 1))));
    return write_temporary_text(
        format_string("%s.obj", stem),
        format_string("mtllib %s.mtl\nusemtl bricks\n%s", stem,
                      read_text_file(generate_torus_file(TORUS_TRIANGLE_COUNT, ".obj"))));
}

const char *generate_textured_glb(int material_count, int textures_per_material, int side_length,
                                  const char *extension) {
    const char *path = get_temporary_path(format_string("textured-%dx%d-%d-%s.glb", material_count,
                                                        textures_per_material, side_length, extension));
    if (access(path, R_OK) == 0)
        return path;
    const int image_count = material_count * textures_per_material;
    Bytes *images = allocate_or_exit(image_count, sizeof *images);
    TinctError error;
    for (int i = 0; i < image_count; i++)
        require_success(file_read(generate_texture_file(side_length, extension, i + 1), &images[i], &error),
                        error);
    GeneratedMesh model = generate_torus(TORUS_TRIANGLE_COUNT, 0);
    FILE *file = create_file_or_exit(path);
    write_glb_file(file, &model,
                   (GlbTextures){material_count, textures_per_material, images,
                                 strcmp(extension, "png") == 0 ? "image/png" : "image/jpeg"});
    close_or_exit(file);
    release_mesh(&model);
    for (int i = 0; i < image_count; i++)
        file_release(&images[i]);
    free(images);
    return path;
}
