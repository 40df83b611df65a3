// Detects the range of the color channels of Polygons, and converts them from sRGB to linear.
#include "import/color_range.h"
#include "import/polygons.h"

// Rounding in an exporter may exceed the range by this factor without a warning.
static constexpr double COLOR_RANGE_TOLERANCE = 1.01;
static constexpr size_t ALPHA_CHANNEL_INDEX = 3;

typedef struct ChannelStatistics {
    ColorRangeHistogram histogram;
    float max_component;
} ChannelStatistics;

static void add_component(ChannelStatistics *statistics, float component) {
    count_color_component(&statistics->histogram, component);
    statistics->max_component = component > statistics->max_component ? component : statistics->max_component;
}

// Writers of 16-bit fields often store 8-bit values.
static double select_max_value(ChannelEncoding encoding, ChannelStatistics statistics) {
    if (encoding == CHANNEL_UNTYPED)
        return is_byte_range(statistics.histogram) ? UINT8_MAX : 1;
    return encoding == CHANNEL_INTEGER && statistics.max_component > UINT8_MAX ? UINT16_MAX : UINT8_MAX;
}

// 3D scanners mark an absent alpha with 0 in every record, for which the result is 0, or with 1 in any type.
static double select_max_alpha(ChannelEncoding encoding, ChannelStatistics statistics) {
    return statistics.max_component <= 1 ? statistics.max_component > 0
                                         : select_max_value(encoding, statistics);
}

static void linearize_colors(float *colors, size_t component_count, const double max_values[4]) {
    float linear_from_byte[UINT8_MAX + 1];
    for (int i = 0; i <= UINT8_MAX; i++)
        linear_from_byte[i] = (float)convert_srgb_to_linear(i / 255.0);
    for (size_t i = 0; i < component_count; i++) {
        const double max_value = max_values[i % 4];
        const double component = MIN(MAX(colors[i], 0), max_value);
        if (isnan(colors[i]) || max_value == 0)
            colors[i] = 1;
        else if (i % 4 == ALPHA_CHANNEL_INDEX)
            colors[i] = (float)(component / max_value);
        else if (max_value == UINT8_MAX && component == (int)component)
            colors[i] = linear_from_byte[(int)component];
        else
            colors[i] = (float)convert_srgb_to_linear(component / max_value);
    }
}

bool import_decode_colors(Import *import, Polygons *polygons, const ChannelEncoding *encodings) {
    static constexpr ChannelEncoding untyped_encodings[4] = {};
    encodings = encodings ? encodings : untyped_encodings;
    float *colors = polygons->attributes[ATTRIBUTE_COLOR].components.items;
    const size_t component_count = polygons->attributes[ATTRIBUTE_COLOR].components.count;
    if (component_count == 0)
        return true;
    ChannelStatistics statistics_by_encoding[CHANNEL_INTEGER + 1] = {}; // of red, green and blue
    ChannelStatistics alpha_statistics = {};
    for (size_t i = 0; i < component_count; i += 4) {
        for (size_t channel = 0; channel < 3; channel++)
            add_component(&statistics_by_encoding[encodings[channel]], colors[i + channel]);
        add_component(&alpha_statistics, colors[i + ALPHA_CHANNEL_INDEX]);
    }
    double max_values[4] = {[ALPHA_CHANNEL_INDEX] =
                                select_max_alpha(encodings[ALPHA_CHANNEL_INDEX], alpha_statistics)};
    for (size_t channel = 0; channel < 3; channel++) {
        const ChannelStatistics statistics = statistics_by_encoding[encodings[channel]];
        max_values[channel] = select_max_value(encodings[channel], statistics);
        if (statistics.max_component > COLOR_RANGE_TOLERANCE * max_values[channel] &&
            !import_warn_once(import, "color range", import_get_location(import),
                              "vertex color components of up to %g are clamped to %g",
                              statistics.max_component, max_values[channel]))
            return false;
    }
    linearize_colors(colors, component_count, max_values);
    return true;
}
