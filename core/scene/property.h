// Typed property tables. Scene files, overrides and the C API all validate and write through them.
#pragma once

#include "scene/scene.h"
#include "scene/value.h"

// The upper bound of coordinates, lengths and angles.
constexpr double MAX_PROPERTY_MAGNITUDE = 1e15;

// Numbers if `number_count` is 1 to 3, and otherwise `text`. Before validation, `text` may be any INI value;
// after validation, `text` is a keyword, a name or a path.
typedef struct PropertyValue {
    int number_count;
    bool is_hex_color; // the input was written as #rrggbb
    double numbers[3];
    const char *text;
} PropertyValue;

#define NUMBER_VALUE(number) ((PropertyValue){.number_count = 1, .numbers = {number}})
#define TRIPLE_VALUE(x, y, z) ((PropertyValue){.number_count = 3, .numbers = {x, y, z}})
#define TEXT_VALUE(string) ((PropertyValue){.text = (string)})

typedef struct Property {
    TinctParam param;    // name, type, range, choices, help, and the offset of the field in the object
    size_t field_size;   // a bool, an int or enumeration, or doubles; 0 if the object has no such field
    const char *keyword; // accepted in place of numbers, such as "fit"
    const char *second_keyword;
    const char *syntax; // for the key reference, if the type and range do not describe the value

    bool is_name;             // the value is text, which config/ resolves to an object
    bool accepts_index;       // a name that may also be specified as an integer
    bool is_node_reference;   // a name whose `get` returns a node id, or 0
    bool is_animatable;       // the property accepts keyframes
    bool is_visibility;       // selects the nodes that are drawn, framed or cast shadows
    bool accepts_name;        // a vector that may also be specified as the name of an object
    bool is_pair;             // a vector of two components
    bool accepts_hex;         // a vector that may also be specified as #rrggbb
    bool is_display_color;    // components above 1 have no effect
    bool has_derived_default; // config/ derives an unassigned value from other properties

    PropertyValue default_value; // of a property with neither a field nor `get`

    // Each callback may be nullptr. `check` returns nullptr, or the requirement that `numbers` violate.
    const char *(*check)(const double *numbers);
    void (*set)(void *object, const PropertyValue *value);
    PropertyValue (*get)(const void *object);
    void (*set_image)(void *object, const Image *image);
} Property;

#define PROPERTY(key, value_type) .param.name = #key, .param.type = TINCT_PARAM_##value_type
#define NAME_PROPERTY(key, default_name) \
    .param.name = #key, .is_name = true, .default_value.text = (default_name)
#define FIELD(Type, field) \
    .param.offset = offsetof(Type, field), .field_size = sizeof(((Type *)nullptr)->field)
#define RANGE(min_value, max_value) .param.min = (float)(min_value), .param.max = (float)(max_value)
#define SIGNED_RANGE RANGE(-MAX_PROPERTY_MAGNITUDE, MAX_PROPERTY_MAGNITUDE)
#define NONNEGATIVE_RANGE RANGE(0, MAX_PROPERTY_MAGNITUDE)
#define CHOICES(choice_names) .param.choices = (choice_names)
#define HELP(text) .param.help = (text)

// The properties that control the playback of a section's keyframes.
#define KEYFRAME_PROPERTIES                                                                        \
    {PROPERTY(easing, CHOICE), CHOICES("step linear smooth spline"), .default_value.numbers = {1}, \
     HELP("Interpolation between keyframes")},                                                     \
    {                                                                                              \
        PROPERTY(loop, BOOL), HELP("Repeat after the section's last keyframe")                     \
    }

// A requirement on two properties of one object.
typedef struct Constraint {
    const char *first_key, *second_key;
    bool (*is_satisfied)(const void *object);
    const char *message;
    TinctErrorCode error_code;
} Constraint;

typedef struct PropertyTable {
    const char *name;         // of the section in a scene file
    bool has_named_instances; // a scene may have several objects of this kind
    bool has_parameters;      // any other key is a parameter of a plugin
    size_t object_size;
    const void *default_object;
    const Property *properties;    // in the order of application, terminated by an entry without a name
    const Constraint *constraints; // terminated by an entry without a message; may be nullptr
    void (*increment_revision)(Scene *scene, void *object); // may be nullptr
} PropertyTable;

// Ignores letter case. Returns nullptr if `table` has no property `name`.
const Property *property_find(const PropertyTable *table, const char *name);

static inline int property_get_component_count(const Property *property) {
    return property->is_pair ? 2 : parameter_get_component_count(&property->param);
}

// Returns whether the value of `property` is a name or a path.
bool property_has_text_value(const Property *property);
// Returns whether property_set and property_get access the object for `property`.
static inline bool property_is_stored(const Property *property) {
    return property->field_size > 0 || property->get;
}

// Converts `input_value`, text or numbers, to the type of `property`, and validates the result. `value->text`
// points into `input_value->text` or the table.
[[nodiscard]] bool property_validate(const Property *property, const PropertyValue *input_value,
                                     SourceLocation location, PropertyValue *value, TinctError *error);

// Sets `error` to the message of `constraint` and the values of its keys in `object`, and returns false.
bool constraint_report_violation(const PropertyTable *table, const Constraint *constraint, const void *object,
                                 SourceLocation location, TinctError *error);

// Checks the numeric properties and the constraints of `object`, which was not written through `table`.
[[nodiscard]] bool property_validate_object(const PropertyTable *table, const void *object,
                                            TinctError *error);

// Writes the validated `value` to `object`, and increments the revision that covers `object`.
void property_set(Scene *scene, const PropertyTable *table, const Property *property, void *object,
                  const PropertyValue *value);
// Returns the value of `property` in `object`, or its default if `property` is not stored.
PropertyValue property_get(const Property *property, const void *object);

constexpr size_t PROPERTY_TEXT_SIZE = 96;
// Returns `value->text`, or `buffer` with the formatted numbers.
const char *property_format(const Property *property, const PropertyValue *value,
                            char buffer[static PROPERTY_TEXT_SIZE]);

// A Property.check for directions.
const char *property_check_nonzero(const double *numbers);
