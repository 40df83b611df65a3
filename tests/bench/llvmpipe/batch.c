// Meshes as OpenGL buffers, and their draw calls.
#include "bench/llvmpipe/llvmpipe.h"

#include <meshoptimizer.h>
#include <string.h>

static GLuint create_buffer(GLenum buffer_target, const void *data, size_t byte_count) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(buffer_target, buffer);
    glBufferData(buffer_target, (GLsizeiptr)byte_count, data, GL_STATIC_DRAW);
    return buffer;
}

// Optimizes the triangle order for the vertex cache, and the vertex order for vertex fetch.
static void upload_indices(Batch *batch) {
    const Mesh *mesh = batch->item->mesh;
    const Submesh *submesh = batch->item->submesh;
    uint32_t *indices = allocate_or_exit(submesh->index_count, sizeof *indices);
    uint32_t *vertex_remap =
        allocate_or_exit(mesh->vertex_count, sizeof *vertex_remap); // the new index plus 1; 0 if unassigned
    meshopt_optimizeVertexCache(indices, mesh->indices + submesh->first_index, submesh->index_count,
                                mesh->vertex_count);
    for (uint32_t *index = indices; index < indices + submesh->index_count; index++) {
        if (!vertex_remap[*index]) {
            push_or_exit(&batch->vertex_indices, *index);
            vertex_remap[*index] = (uint32_t)batch->vertex_indices.count;
        }
        *index = vertex_remap[*index] - 1;
    }
    create_buffer(GL_ELEMENT_ARRAY_BUFFER, indices, submesh->index_count * sizeof *indices);
    free(indices);
    free(vertex_remap);
}

// `stride` is in floats.
static void gather_attribute(float *packed_values, const Batch *batch, const float *values, size_t stride,
                             size_t component_count) {
    for (size_t i = 0; i < batch->vertex_indices.count; i++)
        memcpy(packed_values + i * component_count, values + batch->vertex_indices.items[i] * stride,
               component_count * sizeof(float));
}

// Returns 0 if the program of `batch` does not read the attribute `name`.
static GLuint upload_attribute(const Batch *batch, const char *name, const float *values, int stride,
                               int component_count) {
    const GLint location = glGetAttribLocation(batch->program, name);
    if (location < 0)
        return 0;
    if (!values)
        exit_with_error("the mesh has no attribute '%s'", name);
    float *packed_values = allocate_or_exit(batch->vertex_indices.count, component_count * sizeof(float));
    gather_attribute(packed_values, batch, values, stride, component_count);
    const GLuint buffer = create_buffer(GL_ARRAY_BUFFER, packed_values,
                                        batch->vertex_indices.count * component_count * sizeof(float));
    free(packed_values);
    glVertexAttribPointer(location, component_count, GL_FLOAT, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(location);
    return buffer;
}

static void upload_vertices(Batch *batch) {
    const DrawItem *item = batch->item;
    upload_attribute(batch, "position", item->mesh->positions, 3, 3);
    upload_attribute(batch, "smooth_normal", item->streams->smooth_normals, 3, 3);
    upload_attribute(batch, "uv", item->mesh->uvs[0], 2, 2);
    batch->normal_buffer = upload_attribute(batch, "normal", item->streams->normals, 3, 3);
    if (item->is_deformed)
        batch->deformed_normals = allocate_or_exit(batch->vertex_indices.count, 3 * sizeof(float));
    const int attribute_count = get_item_chain(item)->surface->plugin->attribute_count;
    for (int first_component = 0; first_component < attribute_count; first_component += 4)
        upload_attribute(batch, format_string("prepared%d", first_component / 4),
                         item->attributes + first_component -
                             (size_t)item->submesh->first_vertex * attribute_count,
                         attribute_count, MIN(4, attribute_count - first_component));
}

static void create_instance_buffer(Batch *batch) {
    const GLuint location = glGetAttribLocation(batch->program, "view_from_mesh");
    glCreateBuffers(1, &batch->instance_buffer);
    glBindVertexBuffer(location, batch->instance_buffer, 0, sizeof(InstanceData));
    glVertexBindingDivisor(location, 1);
    for (GLuint row = 0; row < 3; row++) {
        glVertexAttribFormat(location + row, 4, GL_FLOAT, GL_FALSE, row * 4 * sizeof(float));
        glVertexAttribBinding(location + row, location);
        glEnableVertexAttribArray(location + row);
    }
}

static bool is_item_in_batch(const DrawItem *item, const Batch *batch) {
    return item->submesh == batch->item->submesh && get_item_chain(item) == get_item_chain(batch->item);
}

static int compare_distances(float first_distance, float second_distance) {
    return (first_distance > second_distance) - (first_distance < second_distance);
}

static int compare_instance_distances(const void *first_instance, const void *second_instance) {
    return compare_distances(((const InstanceData *)first_instance)->distance,
                             ((const InstanceData *)second_instance)->distance);
}

static void update_instances(Batch *batch, const RasterPass *pass) {
    const Affine *view_from_world = &pass->projection.view_from_world;
    batch->instances.count = 0;
    batch->distance = 0;
    for (const DrawItem *item = pass->draw_list.items; item < pass->draw_list.items + pass->draw_list.count;
         item++) {
        if (!is_item_in_batch(item, batch))
            continue;
        const Affine view_from_mesh = affine_multiply(view_from_world, &item->world_from_mesh);
        InstanceData instance = {.distance =
                                     (float)-box_transform(&view_from_mesh, &item->streams->bounds).min.z};
        affine_store_floats(&view_from_mesh, instance.view_from_mesh);
        push_or_exit(&batch->instances, instance);
        batch->distance = fmaxf(batch->distance, instance.distance);
    }
    if (batch->instances.count > 1)
        qsort(batch->instances.items, batch->instances.count, sizeof(InstanceData),
              compare_instance_distances);
}

static Batch batch_create(const DrawItem *item, bool is_shell_batch, const RasterPass *pass) {
    Batch batch = {.item = item,
                   .is_shell_batch = is_shell_batch,
                   .is_blended = is_shell_batch || get_item_chain(item)->color[3] < 1};
    update_instances(&batch, pass);
    batch.program = program_create(&batch, pass);
    textures_create(&batch, pass);
    glGenVertexArrays(1, &batch.vertex_array);
    glBindVertexArray(batch.vertex_array);
    upload_indices(&batch);
    upload_vertices(&batch);
    if (batch.instances.count > 1)
        create_instance_buffer(&batch);
    return batch;
}

BatchList batch_list_create(const RasterPass *pass) {
    BatchList batches = {};
    for (const DrawItem *item = pass->draw_list.items; item < pass->draw_list.items + pass->draw_list.count;
         item++) {
        bool has_batch = false;
        for (size_t i = 0; i < batches.count; i++)
            has_batch |= is_item_in_batch(item, &batches.items[i]);
        if (has_batch)
            continue;
        push_or_exit(&batches, batch_create(item, false, pass));
        if (get_item_chain(item)->surface->plan.layer_count > 1)
            push_or_exit(&batches, batch_create(item, true, pass));
    }
    return batches;
}

// Opaque batches front to back, for early depth rejection; then blended batches back to front.
static int compare_draw_order(const void *first_element, const void *second_element) {
    const Batch *first_batch = first_element;
    const Batch *second_batch = second_element;
    if (first_batch->is_blended != second_batch->is_blended)
        return first_batch->is_blended - second_batch->is_blended;
    return first_batch->is_blended ? compare_distances(second_batch->distance, first_batch->distance)
                                   : compare_distances(first_batch->distance, second_batch->distance);
}

void batch_list_update(BatchList *batches, const RasterPass *pass) {
    for (Batch *batch = batches->items; batch < batches->items + batches->count; batch++) {
        update_instances(batch, pass);
        if (batch->deformed_normals)
            gather_attribute(batch->deformed_normals, batch, batch->item->streams->normals, 3, 3);
    }
    qsort(batches->items, batches->count, sizeof(Batch), compare_draw_order);
}

void batch_draw(const Batch *batch, const RasterPass *pass) {
    glUseProgram(batch->program);
    program_set_uniforms(batch, pass);
    glBindTextures(0, COUNT_OF(batch->textures), batch->textures);
    glBindVertexArray(batch->vertex_array);
    if (batch->instance_buffer)
        glNamedBufferData(batch->instance_buffer, (GLsizeiptr)(batch->instances.count * sizeof(InstanceData)),
                          batch->instances.items, GL_STREAM_DRAW);
    if (batch->deformed_normals)
        glNamedBufferSubData(batch->normal_buffer, 0,
                             (GLsizeiptr)(batch->vertex_indices.count * 3 * sizeof(float)),
                             batch->deformed_normals);
    (batch->is_blended ? glEnable : glDisable)(GL_BLEND);
    glDepthMask(!batch->is_blended);
    const int shell_count = get_item_chain(batch->item)->surface->plan.layer_count - 1;
    glDrawElementsInstanced(GL_TRIANGLES, (GLsizei)batch->item->submesh->index_count, GL_UNSIGNED_INT,
                            nullptr, batch->is_shell_batch ? shell_count : (GLsizei)batch->instances.count);
}
