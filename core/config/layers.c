#include "config/layers.h"

#include "config/ini_scanner.h"
#include "config/node_graph.h"
#include "config/precedence.h"

#include <string.h>

typedef struct ParsedKey {
    Assignment target; // only the property, plugin and name are set
    bool is_keyframe;
    double time;
} ParsedKey;

// ---- Sections ----

static Section *find_or_create_section(Config *config, ObjectKind kind, const char *name, bool is_header,
                                       SourceLocation location) {
    const PropertyTable *table = get_property_table(kind);
    if (name && !table->has_named_instances) {
        set_input_error(config->error, location, "[%s] takes no name; remove '%s'", table->name, name);
        return nullptr;
    }
    if (name ? strcmp(name, "*") == 0 : !table->has_named_instances || !is_header)
        return get_wildcard_section(config, kind);
    if (!name && kind == OBJECT_EFFECT) {
        set_input_error(config->error, location,
                        "[effect] needs the name of its plugin, as in [effect NAME]");
        return nullptr;
    }
    if (!name && kind == OBJECT_MATERIAL)
        name = config->scene->materials.items[0]->name;
    Section *section = name ? section_find(config, kind, name) : nullptr;
    return section ? section : section_create(config, kind, name, location);
}

static bool open_section(Config *config, Section *section, bool is_header, SourceLocation location) {
    if (is_header && section->layer == config->layer)
        return set_input_error(config->error, location,
                               "[%s%s%s] is defined already, on line %d; merge the two sections",
                               get_property_table(section->kind)->name, section->name ? " " : "",
                               section->name ? section->name : "", section->location.line);
    if ((is_header || !section->is_declared) &&
        !transaction_assign(&config->transaction, section->location, location))
        return false;
    section->layer = config->layer;
    section->key_count = 0;
    return (!is_header || transaction_assign(&config->transaction, section->is_declared, true)) &&
           section_mark_dirty(config, section);
}

Section *layer_open_section(Config *config, ObjectKind kind, const char *name, bool is_header,
                            SourceLocation location) {
    Section *section = find_or_create_section(config, kind, name, is_header, location);
    return section && open_section(config, section, is_header, location) ? section : nullptr;
}

static Section *open_node_section(Config *config, uint32_t node_id) {
    const NodeRecord *record = node_graph_find_record(config, node_id, config->error);
    if (!record)
        return nullptr;
    Section *section = record->is_model_node
                           ? section_create(config, OBJECT_MODEL_NODE, nullptr, (SourceLocation){})
                           : record->section;
    if (!section)
        return nullptr;
    section->node_id = node_id;
    return open_section(config, section, false, (SourceLocation){}) ? section : nullptr;
}

// ---- Keys ----

// Parses `text`, such as "1.5" or "1.5s", into `key->time`.
static bool parse_time(Config *config, const char *text, SourceLocation location, ParsedKey *key) {
    text += strspn(text, " \t");
    const char *number_end = parse_number(text, &key->time);
    key->is_keyframe = true;
    return (number_end && (!*number_end || is_equal_ignoring_case(number_end, "s")) && key->time >= 0 &&
            isfinite(key->time)) ||
           set_input_error(
               config->error, location,
               "'%s' is not a keyframe time; write a finite number of seconds from 0, as in %s@1.5", text,
               key->target.name);
}

// Splits `text` in place.
static bool parse_key(Config *config, ObjectKind kind, char *text, SourceLocation location, ParsedKey *key) {
    char *time_text = strchr(text, '@');
    if (time_text) {
        *time_text = '\0';
        for (char *key_end = time_text; key_end > text && strchr(" \t", key_end[-1]); key_end--)
            key_end[-1] = '\0';
    }
    const bool has_parameters = get_property_table(kind)->has_parameters;
    char *dot_position = has_parameters ? strchr(text, '.') : nullptr;
    if (dot_position)
        *dot_position = '\0';
    const Property *property = dot_position ? nullptr : property_find(get_property_table(kind), text);
    *key = (ParsedKey){.target = {.property = property,
                                  .plugin = dot_position ? text : nullptr,
                                  .name = dot_position ? dot_position + 1 : text}};
    if (!property && !has_parameters)
        return set_unknown_property_error(kind, text, location, config->error);
    if (time_text && property && !property->is_animatable)
        return set_input_error(config->error, location, "%s cannot have keyframes", text);
    return !time_text || parse_time(config, time_text + 1, location, key);
}

static bool validate_value(Config *config, const ParsedKey *key, const PropertyValue *input_value,
                           SourceLocation location, PropertyValue *value) {
    const char *name = key->target.name;
    if (input_value->number_count == 0 && !*input_value->text)
        return set_input_error(config->error, location, "%s has no value; specify a value, or remove the key",
                               name);
    *value = *input_value;
    if (!key->target.property)
        return true;
    return property_validate(key->target.property, input_value, location, value, config->error) &&
           (!key->is_keyframe || value->number_count > 0 ||
            set_input_error(config->error, location, "a keyframe of %s takes numbers, not '%s'", name,
                            value->text));
}

// ---- Assignments ----

static bool ensure_details(Config *config, Assignment *assignment) {
    return assignment->details || (assignment->details = calloc(1, sizeof *assignment->details)) ||
           set_memory_error(config->error);
}

static Assignment *create_assignment(Config *config, Section *section, const Assignment *target,
                                     SourceLocation location) {
    const size_t name_size = target->property ? 0 : strlen(target->name) + 1;
    const size_t plugin_size = target->plugin ? strlen(target->plugin) + 1 : 0;
    Assignment *assignment = malloc(sizeof *assignment + name_size + plugin_size);
    if (!assignment) {
        set_memory_error(config->error);
        return nullptr;
    }
    char *string_storage = (char *)(assignment + 1);
    *assignment = (Assignment){
        .previous = section->assignments,
        .property = target->property,
        .name =
            target->property ? target->property->param.name : memcpy(string_storage, target->name, name_size),
        .plugin = target->plugin ? memcpy(string_storage + name_size, target->plugin, plugin_size) : nullptr,
        .location = location,
        .layer = (_BitInt(56))config->layer,
        .is_wildcard = section->is_wildcard};
    section->assignments = assignment;
    section->key_filter |= target->property ? get_key_bit(assignment->name) : 0;
    const bool needs_details = !target->property || target->property->set_image;
    return !needs_details || ensure_details(config, assignment) ? assignment : nullptr;
}

// A layer has one assignment per key, which collects its value and all its keyframes.
static Assignment *find_or_create_assignment(Config *config, Section *section, const Assignment *target,
                                             SourceLocation location) {
    for (Assignment *existing_assignment = section->assignments;
         existing_assignment && existing_assignment->layer == config->layer;
         existing_assignment = existing_assignment->previous)
        if (assignment_has_same_target(target, existing_assignment))
            return existing_assignment;
    if (++section->key_count <= MAX_SECTION_KEYS)
        return create_assignment(config, section, target, location);
    set_limit_error(config->error, location, "the section has more than %d keys, which is the limit",
                    MAX_SECTION_KEYS);
    return nullptr;
}

static bool store_value(Config *config, Assignment *assignment, PropertyValue value,
                        SourceLocation location) {
    if (assignment->has_value)
        return set_input_error(config->error, location,
                               "%s is assigned already, on line %d; remove one of the assignments",
                               assignment->name, assignment->location.line);
    if (value.text && !(value.text = strdup(value.text)))
        return set_memory_error(config->error);
    assignment->value = value;
    assignment->location = location;
    assignment->has_value = true;
    return true;
}

static bool store_keyframe(Config *config, Assignment *assignment, Keyframe keyframe) {
    if (!ensure_details(config, assignment))
        return false;
    KeyframeArray *pending_keyframes = &assignment->details->pending_keyframes;
    if (!array_reserve(pending_keyframes, pending_keyframes->count + 1) ||
        (pending_keyframes->count == 0 && !array_push(&config->keyframed_assignments, assignment)) ||
        (keyframe.value.text && !(keyframe.value.text = strdup(keyframe.value.text))))
        return set_memory_error(config->error);
    pending_keyframes->items[pending_keyframes->count++] = keyframe;
    return true;
}

static Assignment *assign_parsed_key(Config *config, Section *section, const ParsedKey *key,
                                     const PropertyValue *input_value, SourceLocation location) {
    PropertyValue value;
    Assignment *assignment = validate_value(config, key, input_value, location, &value)
                                 ? find_or_create_assignment(config, section, &key->target, location)
                                 : nullptr;
    if (!assignment)
        return nullptr;
    const bool is_stored = key->is_keyframe
                               ? store_keyframe(config, assignment, (Keyframe){key->time, value, location})
                               : store_value(config, assignment, value, location);
    return is_stored ? assignment : nullptr;
}

Assignment *layer_assign(Config *config, Section *section, const char *key, const PropertyValue *value,
                         SourceLocation location) {
    char *key_copy = strdup(key);
    ParsedKey parsed_key;
    const bool is_parsed = key_copy ? parse_key(config, section->kind, key_copy, location, &parsed_key)
                                    : set_memory_error(config->error);
    Assignment *assignment =
        is_parsed ? assign_parsed_key(config, section, &parsed_key, value, location) : nullptr;
    free(key_copy);
    return assignment;
}

// Keyframes are merged with the keyframes of previous layers, unless a constant value was assigned in
// between.
static bool merge_keyframes(Config *config, Assignment *assignment) {
    const Assignment *base_assignment = assignment->has_value ? nullptr : assignment->previous;
    while (base_assignment && !assignment_has_same_target(assignment, base_assignment))
        base_assignment = base_assignment->previous;
    const bool has_succeeded = keyframe_sequence_merge(
        base_assignment ? base_assignment->keyframes : (KeyframeSequence){},
        &assignment->details->pending_keyframes, assignment->name, &assignment->keyframes, config->error);
    keyframe_array_release(&assignment->details->pending_keyframes);
    return has_succeeded;
}

bool layer_finish(Config *config) {
    for (size_t i = 0; i < config->keyframed_assignments.count; i++)
        if (!merge_keyframes(config, config->keyframed_assignments.items[i]))
            return false;
    config->keyframed_assignments.count = 0;
    config->layer++;
    return true;
}

void section_drop_new_assignments(Config *config, Section *section) {
    while (section->assignments && section->assignments->layer >= config->first_new_layer)
        assignment_destroy(config, &section->assignments);
}

// A parameter assignment does not supersede an assignment with a different original_chain.
static bool is_superseded(const Assignment *older_assignment, const Assignment *newer_assignment) {
    return assignment_has_same_target(newer_assignment, older_assignment) &&
           (newer_assignment->property || !newer_assignment->details->original_chain ||
            newer_assignment->details->original_chain == older_assignment->details->original_chain);
}

// A layer has one assignment per key, so only an assignment of another layer can be superseded.
static bool has_multiple_layers(const Section *section) {
    for (const Assignment *assignment = section->assignments; assignment; assignment = assignment->previous)
        if (assignment->layer != section->assignments->layer)
            return true;
    return false;
}

void section_drop_superseded_assignments(Config *config, Section *section) {
    if (!has_multiple_layers(section))
        return;
    for (Assignment *newer_assignment = section->assignments;
         newer_assignment && newer_assignment->layer >= config->first_new_layer;
         newer_assignment = newer_assignment->previous) {
        for (Assignment **link = &newer_assignment->previous; *link;) {
            if (is_superseded(*link, newer_assignment))
                assignment_destroy(config, link);
            else
                link = &(*link)->previous;
        }
    }
}

// ---- INI text and overrides ----

static bool read_ini_line(Config *config, const IniLine *line, SourceLocation location, Section **section) {
    ObjectKind kind = OBJECT_RENDER;
    if (line->type == INI_HEADER)
        return parse_object_kind(line->kind, location, &kind, config->error) &&
               (*section = layer_open_section(config, kind, line->name, true, location));
    if (!*section)
        return set_input_error(config->error, location,
                               "%s is outside any section; add a header such as [render] above it",
                               line->key);
    return layer_assign(config, *section, line->key, &TEXT_VALUE(line->value), location) != nullptr;
}

static bool read_ini_lines(Config *config, IniScanner *scanner) {
    Section *section = nullptr;
    for (IniLine line; ini_scan_line(scanner, &line, config->error);) {
        if (line.type == INI_END)
            return section ||
                   set_input_error(config->error, ((SourceLocation){scanner->location.file, 1}),
                                   "there is no section; a scene begins with a header such as [node]");
        if (!config_check_load_not_cancelled(config) ||
            !read_ini_line(config, &line, scanner->location, &section))
            return false;
    }
    return false;
}

bool layer_read_ini(Config *config, Bytes bytes, const char *file_name) {
    IniScanner scanner;
    const bool has_succeeded =
        ini_scanner_open(&scanner, bytes, file_name, config->error) && read_ini_lines(config, &scanner);
    ini_scanner_close(&scanner);
    return has_succeeded;
}

bool layer_add_override(Config *config, const Override *override, SourceLocation location) {
    ObjectKind kind = OBJECT_NODE;
    if (!override->node_id && !parse_object_kind(override->kind, location, &kind, config->error))
        return false;
    Section *section = override->node_id ? open_node_section(config, override->node_id)
                                         : layer_open_section(config, kind, override->name, false, location);
    Assignment *assignment =
        section ? layer_assign(config, section, override->key, &override->value, location) : nullptr;
    if (assignment)
        assignment->is_override = true;
    return assignment != nullptr;
}

bool layer_read_override(Config *config, const char *text, SourceLocation location) {
    char *text_copy = strdup(text);
    if (!text_copy)
        return set_memory_error(config->error);
    IniLine line;
    const bool has_succeeded =
        ini_split_assignment(text_copy, &line)
            ? layer_add_override(
                  config, &(Override){line.kind, line.name, 0, line.key, TEXT_VALUE(line.value)}, location)
            : set_error(config->error, TINCT_ERROR_INVALID_INPUT,
                        "'%s' is not an assignment; write SECTION.KEY=VALUE or SECTION:NAME:KEY=VALUE", text);
    free(text_copy);
    return has_succeeded;
}
