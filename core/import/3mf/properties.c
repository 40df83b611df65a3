// Parses textures and property groups: base materials, colors, texture coordinates, composites and
// multiproperties.
#include "import/3mf/model.h"
#include "import/materials.h"

bool parse_hex_color(const char *text, GroupEntry *property) {
    const size_t digit_count = *text == '#' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    if (digit_count != 6 && digit_count != 8)
        return false;
    property->color[3] = 1;
    for (size_t i = 0; i < digit_count / 2; i++) {
        const double component =
            (double)strtol((char[]){text[1 + 2 * i], text[2 + 2 * i], '\0'}, nullptr, 16) / 255;
        property->color[i] = (float)(i < 3 ? convert_srgb_to_linear(component) : component);
        if (i < 3)
            property->encoded_color[i] = (float)component;
    }
    return true;
}

Material *add_solid_material(Import *import, const char *name, const GroupEntry *property,
                             SourceLocation location) {
    Material *material = import_add_material(import, name, location);
    if (!material)
        return nullptr;
    for (int i = 0; i < 3; i++)
        material->color[i] = property->color[i];
    // Some slicers write an alpha of 0 for an opaque material.
    material->opacity = property->color[3] > 0 ? property->color[3] : 1;
    return material;
}

bool group_check_index(const PropertyGroup *group, const Tag *tag, double index) {
    return (index >= 0 && index < (double)group->entry_count) ||
           set_tag_error(tag, "there is no property %.15g in a group of %zu, counted from 0", index,
                         group->entry_count);
}

static bool read_color(const Tag *tag, const char *attribute_name, GroupEntry *property) {
    const char *text = tag_get_attribute(tag, attribute_name);
    return (text && parse_hex_color(text + strspn(text, " "), property)) ||
           set_tag_error(tag, "%s=\"%.60s\" must be #RRGGBB or #RRGGBBAA", attribute_name, text ? text : "");
}

static bool read_base_material(PartReader *reader, const Tag *tag, GroupEntry *property) {
    if (!read_color(tag, "displaycolor", property))
        return false;
    property->material =
        add_solid_material(reader->import, tag_get_attribute(tag, "name"), property, tag->location);
    return property->material != nullptr;
}

static bool read_texture_coordinates(const Tag *tag, GroupEntry *property) {
    double u = 0;
    double v = 0;
    if (!tag_read_numbers(tag, "u", &u, 1, nullptr) || !tag_read_numbers(tag, "v", &v, 1, nullptr))
        return false;
    *property = (GroupEntry){.uv = {(float)u, (float)(1 - v)}};
    return true;
}

static bool read_composite_entry(const PropertyGroup *group, const Tag *tag, GroupEntry *property) {
    double weights[MAX_LAYERS] = {};
    size_t weight_count = 0;
    if (!tag_read_numbers(tag, "values", weights, MAX_LAYERS, &weight_count))
        return false;
    double total_weight = 0;
    for (size_t i = 0; i < group->source_count; i++)
        total_weight += fabs(weights[i]);
    property->color[3] = 1;
    for (size_t i = 0; i < group->source_count; i++) {
        const GroupSource *source = &group->sources[i];
        if (!group_check_index(source->group, tag, source->index))
            return false;
        const double weight =
            total_weight > 0 ? fabs(weights[i]) / total_weight : 1 / (double)group->source_count;
        for (int k = 0; k < 3; k++)
            property->color[k] +=
                (float)weight * source->group->entries.items[(size_t)source->index].color[k];
    }
    for (int k = 0; k < 3; k++)
        property->encoded_color[k] = (float)convert_linear_to_srgb(property->color[k]);
    return true;
}

static bool read_multiproperty_entry(PropertyGroup *group, const Tag *tag) {
    double indices[MAX_LAYERS] = {};
    size_t index_count = 0;
    if (!tag_read_numbers(tag, "pindices", indices, MAX_LAYERS, &index_count))
        return false;
    for (size_t i = 0; i < group->source_count; i++) {
        if (!group_check_index(group->sources[i].group, tag, indices[i]))
            return false;
        if (!array_push(&group->layer_indices, (uint32_t)indices[i]))
            return set_memory_error(tag->error);
    }
    group->entry_count++;
    return true;
}

static bool read_group_entry(PartReader *reader, const Tag *tag, PropertyGroup *group) {
    if (group->kind == GROUP_MULTI)
        return !tag_has_name(tag, "multi") || read_multiproperty_entry(group, tag);
    GroupEntry property = {};
    bool succeeded = false;
    if (tag_has_name(tag, "color"))
        succeeded = read_color(tag, "color", &property);
    else if (tag_has_name(tag, "tex2coord"))
        succeeded = read_texture_coordinates(tag, &property);
    else if (tag_has_name(tag, "base"))
        succeeded = read_base_material(reader, tag, &property);
    else if (tag_has_name(tag, "composite"))
        succeeded = read_composite_entry(group, tag, &property);
    else
        return true;
    group->entry_count++;
    return succeeded && (array_push(&group->entries, property) || set_memory_error(tag->error));
}

static TinctWrap read_wrap_mode(const Tag *tag, const char *attribute_name) {
    if (tag_has_value(tag, attribute_name, "clamp") || tag_has_value(tag, attribute_name, "none"))
        return TINCT_WRAP_CLAMP;
    return tag_has_value(tag, attribute_name, "mirror") ? TINCT_WRAP_MIRROR : TINCT_WRAP_REPEAT;
}

static bool read_texture(PartReader *reader, const Tag *tag) {
    const char *path = tag_get_attribute(tag, "path");
    const Image *image = nullptr;
    if (!part_begin_resource(reader, tag, RESOURCE_TEXTURE) ||
        !package_read_image(&reader->model->package, path ? path : "", tag->location, &image))
        return false;
    Material *material = image ? import_add_material(reader->import, "texture", tag->location) : nullptr;
    if (!material)
        return !image;
    material->texture = IMAGE_MAP(image);
    material->texture.sampler =
        (TinctSampler){.wrap = {read_wrap_mode(tag, "tilestyleu"), read_wrap_mode(tag, "tilestylev")},
                       .nearest = tag_has_value(tag, "filter", "nearest")};
    // In 3MF, texture alpha blends with the lower layer, and never makes the object transparent.
    material->alpha_mode = ALPHA_OPAQUE;
    reader->current_resource->texture = (Texture2d){
        material, {tag_has_value(tag, "tilestyleu", "none"), tag_has_value(tag, "tilestylev", "none")}};
    return true;
}

static bool begin_group(PartReader *reader, const Tag *tag, GroupKind kind, const GroupSource *sources,
                        size_t source_count) {
    GroupSource *source_copies = arena_allocate(&reader->import->arena, source_count, sizeof *source_copies);
    if (!source_copies)
        return set_memory_error(tag->error);
    for (size_t i = 0; i < source_count; i++) {
        if (sources[i].group->kind == GROUP_MULTI)
            return set_tag_error(tag, "<%s> must not refer to multiproperties", tag->name);
        source_copies[i] = sources[i];
    }
    if (!part_begin_resource(reader, tag, RESOURCE_PROPERTY_GROUP))
        return false;
    reader->current_resource->group =
        (PropertyGroup){.kind = kind, .sources = source_copies, .source_count = source_count};
    return true;
}

static const Resource *find_resource_by_attribute(const PartReader *reader, const Tag *tag,
                                                  const char *attribute_name, ResourceKind kind) {
    uint32_t id = 0;
    return tag_read_index(tag, attribute_name, true, &id)
               ? model_find_resource(reader->model, reader->part, id, kind, tag->location)
               : nullptr;
}

static bool read_texture_group(PartReader *reader, const Tag *tag) {
    const Resource *texture = find_resource_by_attribute(reader, tag, "texid", RESOURCE_TEXTURE);
    if (!texture || !begin_group(reader, tag, GROUP_TEXTURE, nullptr, 0))
        return false;
    reader->current_resource->group.texture = texture->texture;
    return true;
}

static bool read_composite_group(PartReader *reader, const Tag *tag) {
    const Resource *base_materials =
        find_resource_by_attribute(reader, tag, "matid", RESOURCE_PROPERTY_GROUP);
    double indices[MAX_LAYERS];
    size_t index_count = 0;
    if (!base_materials || !tag_read_numbers(tag, "matindices", indices, MAX_LAYERS, &index_count))
        return false;
    GroupSource sources[MAX_LAYERS];
    for (size_t i = 0; i < index_count; i++)
        sources[i] = (GroupSource){&base_materials->group, .index = indices[i]};
    return begin_group(reader, tag, GROUP_MATERIALS, sources, index_count);
}

static bool read_multiproperties(PartReader *reader, const Tag *tag) {
    double group_ids[MAX_LAYERS];
    size_t layer_count = 0;
    if (!tag_read_numbers(tag, "pids", group_ids, MAX_LAYERS, &layer_count))
        return false;
    const char *blend_methods = tag_get_attribute(tag, "blendmethods");
    GroupSource sources[MAX_LAYERS];
    for (size_t i = 0; i < layer_count; i++) {
        const uint32_t id = (uint32_t)fmin(fmax(group_ids[i], 0), INT32_MAX);
        const Resource *layer =
            model_find_resource(reader->model, reader->part, id, RESOURCE_PROPERTY_GROUP, tag->location);
        if (!layer)
            return false;
        sources[i] = (GroupSource){.group = &layer->group};
        if (i > 0 && blend_methods) {
            blend_methods += strspn(blend_methods, " ");
            sources[i].is_multiplied = strncmp(blend_methods, "multiply", strlen("multiply")) == 0;
            blend_methods += strcspn(blend_methods, " ");
        }
    }
    return begin_group(reader, tag, GROUP_MULTI, sources, layer_count);
}

bool part_read_property_tag(PartReader *reader, const Tag *tag) {
    if (tag_has_name(tag, "basematerials"))
        return begin_group(reader, tag, GROUP_MATERIALS, nullptr, 0);
    if (tag_has_name(tag, "colorgroup"))
        return begin_group(reader, tag, GROUP_COLORS, nullptr, 0);
    if (tag_has_name(tag, "texture2d"))
        return read_texture(reader, tag);
    if (tag_has_name(tag, "texture2dgroup"))
        return read_texture_group(reader, tag);
    if (tag_has_name(tag, "compositematerials"))
        return read_composite_group(reader, tag);
    if (tag_has_name(tag, "multiproperties"))
        return read_multiproperties(reader, tag);
    return !reader->current_resource || reader->current_resource->kind != RESOURCE_PROPERTY_GROUP ||
           read_group_entry(reader, tag, &reader->current_resource->group);
}
