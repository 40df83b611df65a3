#include "config/model.h"

static bool import_content(Scene *scene, Model *model, const ModelSource *source,
                           const ImportOptions *options, TinctError *error) {
    Scene *content = model->content = scene_create(error);
    if (!content)
        return false;
    content->image_cache = scene->image_cache;
    content->reporter = scene->reporter;
    ImportOptions model_options = *options;
    model_options.metadata = &model->metadata;
    model_options.has_no_directory &= source->bytes.data != nullptr;
    return source->bytes.data
               ? import_memory(content, nullptr, source->bytes, source->path, &model_options, error)
               : import_file(content, nullptr, source->path, &model_options, error);
}

// The content's own default material, at index 0, is not assigned a slot.
static bool add_materials(Scene *scene, Model *model, TinctError *error) {
    const Scene *content = model->content;
    if (!array_reserve(&model->materials, content->materials.count - 1))
        return set_memory_error(error);
    for (size_t i = 1; i < content->materials.count; i++) {
        Material *material = scene_add_material(scene, nullptr, error);
        if (!material)
            return false;
        material->name = content->materials.items[i]->name;
        model->materials.items[model->materials.count++] =
            (ModelMaterial){.material = material, .imported_material = content->materials.items[i]};
    }
    return true;
}

Material *model_relocate_material(const Model *model, const Material *imported_material) {
    const bool has_slot = imported_material && imported_material->index > 0 &&
                          imported_material->index <= model->materials.count;
    return has_slot ? model->materials.items[imported_material->index - 1].material : nullptr;
}

static bool add_meshes(Scene *scene, Model *model, TinctError *error) {
    const Scene *content = model->content;
    if (!array_reserve(&model->meshes, content->meshes.count))
        return set_memory_error(error);
    for (size_t i = 0; i < content->meshes.count; i++) {
        Mesh *mesh = scene_add_mesh(scene, error);
        if (!mesh)
            return false;
        model->meshes.items[model->meshes.count++] = mesh;
        scene_move_mesh(scene, mesh, content->meshes.items[i]);
        for (size_t k = 0; k < mesh->submeshes.count; k++)
            mesh->submeshes.items[k].material =
                model_relocate_material(model, mesh->submeshes.items[k].material);
    }
    return true;
}

static int compare_ranges(const void *left, const void *right) {
    const uintptr_t left_start = (uintptr_t)((const AddressRange *)left)->start;
    const uintptr_t right_start = (uintptr_t)((const AddressRange *)right)->start;
    return (left_start > right_start) - (left_start < right_start);
}

static int compare_address_to_range(const void *address, const void *element) {
    const AddressRange *range = element;
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)range->start;
    return offset < range->byte_count ? 0 : (uintptr_t)address < (uintptr_t)range->start ? -1 : 1;
}

static bool index_node(Model *model, Node *node) {
    const size_t node_index = node->id - 1;
    const AddressRange ranges[] = {
        {(const char *)node, model->content->clips.count > 0 ? sizeof *node : 0, node_index, RANGE_NODE},
        {(const char *)node->morph_weights, node_get_morph_weights_size(node), node_index,
         RANGE_MORPH_WEIGHTS},
        {(const char *)node->skin, node->skin ? sizeof *node->skin : 0, node_index, RANGE_SKIN},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (ranges[i].byte_count > 0 && !array_push(&model->address_ranges, ranges[i]))
            return false;
    return !node->name || string_map_insert(&model->nodes_by_name, node->name, node);
}

static bool index_lights_and_cameras(Model *model) {
    const Scene *content = model->content;
    for (size_t i = 0; i < content->lights.count; i++)
        if (!array_push(&model->address_ranges, (AddressRange){(const char *)content->lights.items[i],
                                                               sizeof(Light), i, RANGE_LIGHT}))
            return false;
    for (size_t i = 0; i < content->model_cameras.count; i++)
        if (!array_push(&model->address_ranges, (AddressRange){(const char *)content->model_cameras.items[i],
                                                               sizeof(Camera), i, RANGE_CAMERA}))
            return false;
    return true;
}

static bool relocate_and_index_nodes(Model *model, TinctError *error) {
    for (size_t i = 0; i < model->content->nodes.count; i++) {
        Node *node = model->content->nodes.items[i];
        node->mesh = node->mesh ? model->meshes.items[node->mesh->index] : nullptr;
        node->material = model_relocate_material(model, node->material);
        if (!index_node(model, node))
            return set_memory_error(error);
    }
    if (!index_lights_and_cameras(model))
        return set_memory_error(error);
    if (model->address_ranges.count > 0)
        qsort(model->address_ranges.items, model->address_ranges.count, sizeof(AddressRange), compare_ranges);
    return true;
}

Model *model_load(Scene *scene, const ModelSource *source, const ImportOptions *options, TinctError *error) {
    Model *model = allocate_zeroed(1, sizeof *model);
    if (!model) {
        set_memory_error(error);
        return nullptr;
    }
    model->nodes_by_name.is_case_insensitive = true;
    if (import_content(scene, model, source, options, error) &&
        (source->is_geometry_only || add_materials(scene, model, error)) && add_meshes(scene, model, error) &&
        relocate_and_index_nodes(model, error))
        return model;
    model_destroy(scene, model);
    return nullptr;
}

void model_destroy(Scene *scene, Model *model) {
    for (size_t i = 0; i < model->materials.count; i++)
        scene_remove_material(scene, model->materials.items[i].material);
    for (size_t i = 0; i < model->meshes.count; i++)
        scene_remove_mesh(scene, model->meshes.items[i]);
    if (model->content)
        model->content->observer = scene->observer; // for the images that no other model or key shares
    scene_destroy(model->content);
    model_metadata_release(&model->metadata);
    string_map_release(&model->nodes_by_name);
    free(model->address_ranges.items);
    free(model->materials.items);
    free(model->meshes.items);
    free(model);
}

const Mesh *model_get_first_mesh(const Model *model) {
    for (size_t i = 0; i < model->content->nodes.count; i++)
        if (model->content->nodes.items[i]->mesh)
            return model->content->nodes.items[i]->mesh;
    return nullptr;
}

bool model_has_vertex_colors(const Model *model) {
    for (size_t i = 0; i < model->content->nodes.count; i++) {
        const Mesh *mesh = model->content->nodes.items[i]->mesh;
        if (mesh && mesh->colors)
            return true;
    }
    return false;
}

const AddressRange *model_find_address_range(const Model *model, const void *address) {
    return bsearch(address, model->address_ranges.items, model->address_ranges.count, sizeof(AddressRange),
                   compare_address_to_range);
}
