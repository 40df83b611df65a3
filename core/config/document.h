// The sections of a scene, and the typed assignments in effect for them.
//
// Assignments are recorded in layers: the defaults, the scene file, then each override or edit. The scene
// stores the resulting values. Assignments are retained, one per key, because precedence persists across
// edits: a wildcard applies to objects added later, and a parameter applies again when its plugin is
// reselected.
#pragma once

#include "base/text.h"
#include "config/asset_store.h"
#include "config/keyframes.h"
#include "plugin/registry.h"
#include "scene/property_tables.h"
#include "scene/transaction.h"

constexpr int64_t LAYER_DEFAULTS = 0;

// Fields for plugin parameters, images and keyframed keys only. A separate struct reduces the size of
// Assignment.
typedef struct AssignmentDetails {
    KeyframeArray pending_keyframes; // until the end of the assignment's layer
    Asset *image_asset, *mesh_asset; // the value, resolved as a texture or a mesh parameter
    // For a parameter from INI text: the chain in effect in the parameter's layer.
    const struct ChainNames *original_chain;
} AssignmentDetails;

typedef struct Assignment {
    struct Assignment *previous; // the section's next older assignment
    const Property *property;    // nullptr for a plugin parameter
    const char *plugin;          // of "plugin.name"; otherwise nullptr
    const char *name;
    SourceLocation location;
    int64_t layer : 56;
    bool has_value : 1;
    bool is_wildcard : 1;
    bool is_override : 1;     // from --set or a setter, not from INI text
    bool is_literal_path : 1; // the path of a standalone model

    // Validated, except for a plugin parameter, whose type depends on the chain. The assignment owns the
    // text.
    PropertyValue value;
    KeyframeSequence keyframes; // if not empty, takes precedence over `value`
    AssignmentDetails *details; // may be nullptr
} Assignment;

// An object that a section's keys are written to.
typedef struct Binding {
    void *object;
    const void *imported_material; // nullptr unless `object` is a model's material
    Asset *owner;                  // the model that owns `imported_material`
} Binding;

typedef struct Section {
    ObjectKind kind;
    const char *name; // may be nullptr
    SourceLocation location;
    struct Section *previous, *next;

    Assignment *assignments; // newest first
    uint64_t key_filter;     // a Bloom filter of the assigned properties; see get_key_bit
    int64_t layer;           // the last layer that opened the section
    int key_count;           // in `layer`
    ARRAY(Binding) bindings; // one object, or every material with this name
    Clip *keyframe_clip;

    bool is_wildcard;   // [KIND *], or the only section of a kind without names
    bool is_declared;   // by a header, not only by an override or a model
    bool is_referenced; // a node references this material

    // is_new, is_dirty and needs_parent_lookup are cleared at the end of each edit.
    bool is_new;
    bool is_dirty;
    bool needs_parent_lookup; // the parent was a node of a replaced model

    Asset *mesh_asset, *material_asset; // the assets that a node's keys reference
    struct ModelInstance *instance;     // of a node whose mesh is a model
    uint32_t node_id;                   // of a [model_node] that was opened by id
    void *owned_object;                 // an object that the section owns
} Section;

typedef struct SectionList {
    Section wildcard;
    Section *head, *tail;
    size_t section_count;
    StringMap by_name;
    ARRAY(Section *) dirty_sections; // may include the wildcard
} SectionList;

typedef struct Config {
    Scene *scene;
    PluginRegistry *registry;
    ImportOptions import_options;
    Bytes model_bytes; // of a standalone model, during a load from memory

    SectionList sections[OBJECT_KIND_COUNT];
    AssetStore assets;
    ARRAY(struct NodeRecord *) node_records; // by node index
    StringMap chains_by_text, files_by_path;
    int64_t first_style_layer, end_style_layer; // the half-open range of the layers of styles
    int unnamed_material_count;
    bool has_material_paths;  // a [material] has had a name of the form OWNER/NAME
    bool has_multiple_frames; // at the time of the last clip selection

    // The current edit.
    Transaction transaction;
    TinctError *error; // never nullptr
    TinctError discarded_error;
    int64_t layer, first_new_layer;
    ARRAY(Assignment *) keyframed_assignments; // of the current layer
    bool are_scene_lists_copied;

    char value_text[PROPERTY_TEXT_SIZE]; // storage for the string of the last query
} Config;

static inline Section *get_wildcard_section(Config *config, ObjectKind kind) {
    return &config->sections[kind].wildcard;
}

// Cancellation interrupts the initial load, and any edit that reads a file, but no other edit.
[[nodiscard]] static inline bool config_check_load_not_cancelled(const Config *config) {
    return !config->transaction.is_irreversible ||
           check_not_cancelled(config->import_options.cancellation_flag, config->error);
}

// Prefixes `location` to the current error, and keeps its code. Returns false.
#define add_error_location(config, location) \
    set_error_at((config)->error, (config)->error->code, location, "%s", (config)->error->message)

// Returns nullptr if no section of `kind` has `name`.
Section *section_find(const Config *config, ObjectKind kind, const char *name);
// A rollback destroys the section. `name` may be nullptr.
Section *section_create(Config *config, ObjectKind kind, const char *name, SourceLocation location);
// A TransactionAction that frees `section`. The objects of `section` must have been removed from the scene.
void section_destroy(void *config, void *section);
// Frees the content of `section`, but not the struct.
void section_release(Config *config, Section *section);

// Schedules `section` to be applied to its objects.
[[nodiscard]] bool section_mark_dirty(Config *config, Section *section);
[[nodiscard]] bool section_bind(Config *config, Section *section, Binding binding);
// Sets `*reference`, a counted reference of a section, to `asset`, which may be nullptr.
[[nodiscard]] bool section_replace_asset(Config *config, Asset **reference, Asset *asset);

// Returns the first object that is bound to `section`, or nullptr.
static inline void *section_get_object(const Section *section) {
    return section->bindings.count > 0 ? section->bindings.items[0].object : nullptr;
}

// Returns whether an imported material is bound to `section`.
static inline bool section_has_imported_material(const Section *section) {
    for (size_t i = 0; i < section->bindings.count; i++)
        if (section->bindings.items[i].imported_material)
            return true;
    return false;
}

// Suggests the name closest to `name` among the sections of `kind` that describe an object.
Suggestion suggest_section_name(const Config *config, ObjectKind kind, const char *name);

// Unlinks and frees the assignment that `*link` points to.
void assignment_destroy(Config *config, Assignment **link);
