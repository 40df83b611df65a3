// Writes a mesh in each format that Tinct reads. The binary writers assume a little-endian processor.
#include "bench/generated_inputs.h"
#include "bench/glb_writer.h"

#include <string.h>
#include <zip.h>

// `format` takes x, y and z.
static void print_positions(FILE *file, const GeneratedMesh *model, const char *format) {
    for (const float *position = model->positions;
         position < model->positions + 3 * (size_t)model->vertex_count; position += 3)
        fprintf(file, format, position[0], position[1], position[2]);
}

// `format` takes three indices.
static void print_triangles(FILE *file, const GeneratedMesh *model, const char *format, uint32_t index_base) {
    for (const uint32_t *triangle = model->indices;
         triangle < model->indices + 3 * (size_t)model->triangle_count; triangle += 3)
        fprintf(file, format, triangle[0] + index_base, triangle[1] + index_base, triangle[2] + index_base);
}

static void write_obj(FILE *file, const GeneratedMesh *model) {
    print_positions(file, model, "v %f %f %f\n");
    for (size_t i = 0; i < model->vertex_count; i++)
        fprintf(file, "vt %f %f\n", model->uvs[2 * i], model->uvs[2 * i + 1]);
    print_triangles(file, model, "f %1$u/%1$u %2$u/%2$u %3$u/%3$u\n", 1);
}

static void write_stl(FILE *file, const GeneratedMesh *model) {
    static const char zeros[80];
    write_or_exit(file, zeros, 80);
    write_or_exit(file, &model->triangle_count, 4);
    for (size_t i = 0; i < model->triangle_count; i++) {
        float facet[13] = {0};
        for (size_t corner = 0; corner < 3; corner++)
            memcpy(&facet[3 + 3 * corner], &model->positions[3 * (size_t)model->indices[3 * i + corner]], 12);
        write_or_exit(file, facet, 50);
    }
}

static void write_ascii_stl(FILE *file, const GeneratedMesh *model) {
    fputs("solid torus\n", file);
    for (size_t i = 0; i < model->triangle_count; i++) {
        fputs("facet normal 0 0 0\n outer loop\n", file);
        for (size_t corner = 0; corner < 3; corner++) {
            const float *position = &model->positions[3 * (size_t)model->indices[3 * i + corner]];
            fprintf(file, "  vertex %e %e %e\n", position[0], position[1], position[2]);
        }
        fputs(" endloop\nendfacet\n", file);
    }
    fputs("endsolid torus\n", file);
}

static void write_ply_header(FILE *file, const GeneratedMesh *model, const char *format) {
    fprintf(file,
            "ply\nformat %s 1.0\nelement vertex %u\nproperty float x\nproperty float y\nproperty float z\n"
            "element face %u\nproperty list uchar int vertex_indices\nend_header\n",
            format, model->vertex_count, model->triangle_count);
}

static void write_ply(FILE *file, const GeneratedMesh *model) {
    write_ply_header(file, model, "binary_little_endian");
    write_or_exit(file, model->positions, 12 * (size_t)model->vertex_count);
    for (size_t i = 0; i < model->triangle_count; i++) {
        fputc(3, file);
        write_or_exit(file, &model->indices[3 * i], 12);
    }
}

static void print_vertices_and_faces(FILE *file, const GeneratedMesh *model) {
    print_positions(file, model, "%f %f %f\n");
    print_triangles(file, model, "3 %u %u %u\n", 0);
}

static void write_ascii_ply(FILE *file, const GeneratedMesh *model) {
    write_ply_header(file, model, "ascii");
    print_vertices_and_faces(file, model);
}

static void write_off(FILE *file, const GeneratedMesh *model) {
    fprintf(file, "OFF\n%u %u 0\n", model->vertex_count, model->triangle_count);
    print_vertices_and_faces(file, model);
}

static void write_glb(FILE *file, const GeneratedMesh *model) {
    write_glb_file(file, model, (GlbTextures){.material_count = 1});
}

static void write_3mf_model(FILE *file, const GeneratedMesh *model) {
    fputs("<model unit=\"millimeter\" xmlns=\"http://schemas.microsoft.com/3dmanufacturing/core/2015/02\">\n"
          "<resources><object id=\"1\" type=\"model\"><mesh><vertices>\n",
          file);
    print_positions(file, model, "<vertex x=\"%f\" y=\"%f\" z=\"%f\"/>\n");
    fputs("</vertices><triangles>\n", file);
    print_triangles(file, model, "<triangle v1=\"%u\" v2=\"%u\" v3=\"%u\"/>\n", 0);
    fputs("</triangles></mesh></object></resources><build><item objectid=\"1\"/></build></model>\n", file);
}

// Replaces the model part at `path` with the archive that contains the part.
static void pack_3mf(const char *path) {
    static const char relationships[] =
        "<Relationships xmlns=\"http://schemas.openxmlformats.org/package/2006/relationships\">"
        "<Relationship Target=\"/3D/3dmodel.model\" Id=\"model\" "
        "Type=\"http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel\"/></Relationships>";
    const char *archive_path = format_string("%s.zip", path);
    zip_t *zip = zip_open(archive_path, ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    if (!zip || zip_file_add(zip, "3D/3dmodel.model", zip_source_file(zip, path, 0, 0), 0) < 0 ||
        zip_set_file_compression(zip, 0, ZIP_CM_DEFLATE, 1) < 0 ||
        zip_file_add(zip, "_rels/.rels", zip_source_buffer(zip, relationships, strlen(relationships), 0), 0) <
            0 ||
        zip_close(zip) < 0 || rename(archive_path, path) != 0)
        exit_with_error("cannot write %s", path);
}

const char *write_mesh_file(const GeneratedMesh *model, const char *name) {
    static const struct {
        const char *extension;
        void (*write_content)(FILE *file, const GeneratedMesh *model);
        void (*postprocess_file)(const char *path);
    } formats[] = {
        {".obj", write_obj, nullptr},
        {".stl", write_stl, nullptr},
        {".ascii.stl", write_ascii_stl, nullptr},
        {".off", write_off, nullptr},
        {".ply", write_ply, nullptr},
        {".ascii.ply", write_ascii_ply, nullptr},
        {".glb", write_glb, nullptr},
        {".3mf", write_3mf_model, pack_3mf},
    };
    const char *path = get_temporary_path(name);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(strchr(name, '.'), formats[i].extension) != 0)
            continue;
        FILE *file = create_file_or_exit(path);
        formats[i].write_content(file, model);
        close_or_exit(file);
        if (formats[i].postprocess_file)
            formats[i].postprocess_file(path);
        return path;
    }
    exit_with_error("%s: the extension must be .obj, .stl, .ascii.stl, .off, .ply, .ascii.ply, .glb or .3mf",
                    name);
}
