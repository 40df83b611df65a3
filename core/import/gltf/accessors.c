// Accessors: typed arrays in buffer views.
#include "import/gltf/gltf.h"

#include <string.h>

constexpr size_t MAX_COMPONENT_COUNT = 16;

size_t gltf_get_component_size(size_t type) {
    switch (type) {
    case COMPONENT_I8:
    case COMPONENT_U8:
        return 1;
    case COMPONENT_I16:
    case COMPONENT_U16:
        return 2;
    case COMPONENT_U32:
    case COMPONENT_F32:
        return 4;
    default:
        return 0;
    }
}

static size_t get_element_size(const Accessor *accessor) {
    return accessor->width * gltf_get_component_size(accessor->type);
}

static bool is_unsigned_integer(const Accessor *accessor) {
    return accessor->type == COMPONENT_U8 || accessor->type == COMPONENT_U16 ||
           accessor->type == COMPONENT_U32;
}

static bool read_component_type(GltfValue object, Accessor *accessor) {
    const size_t type = gltf_require_size(object, "componentType");
    if (gltf_get_component_size(type) == 0)
        return gltf_set_input_error(
            object, "componentType is %zu, which glTF does not define; use 5120 to 5123, 5125 or 5126", type);
    accessor->type = (ComponentType)type;
    return true;
}

// Sets `data` and `stride` from the bufferView and byteOffset of `object`. `count` and `type` must be set.
static bool bind_buffer_view(GltfValue object, Accessor *accessor) {
    const size_t offset = gltf_get_size(object, "byteOffset", 0);
    const BufferView *view =
        gltf_load_buffer_view(object.gltf, gltf_require_index(object, "bufferView", GLTF_VIEWS));
    if (!view)
        return false;
    const size_t element_size = get_element_size(accessor);
    accessor->stride = view->stride ? view->stride : element_size;
    if (accessor->stride < element_size)
        return gltf_set_input_error(object, "the element size (%zu bytes) exceeds byteStride (%zu)",
                                    element_size, accessor->stride);
    const size_t end_offset =
        offset + (accessor->count ? (accessor->count - 1) * accessor->stride + element_size : 0);
    if (end_offset > view->bytes.size)
        return gltf_set_input_error(object, "the data ends at byte %zu of a buffer view that has %zu",
                                    end_offset, view->bytes.size);
    accessor->data = view->bytes.data + offset;
    return true;
}

static bool apply_sparse_values(GltfValue sparse_object, Accessor *accessor) {
    const GltfValue indices_object = gltf_get_object(sparse_object, "indices");
    Accessor indices = {
        .count = gltf_require_size(sparse_object, "count"), .width = 1, .type = COMPONENT_U32};
    Accessor values = {.count = indices.count, .width = accessor->width, .type = accessor->type};
    if (!read_component_type(indices_object, &indices) || !bind_buffer_view(indices_object, &indices) ||
        !bind_buffer_view(gltf_get_object(sparse_object, "values"), &values))
        return false;
    if (!is_unsigned_integer(&indices))
        return gltf_set_input_error(
            sparse_object, "sparse indices must be unsigned integers (componentType=%d)", (int)indices.type);
    if (indices.count > accessor->count)
        return gltf_set_input_error(sparse_object, "sparse.count is %zu, but must be at most count (%zu)",
                                    indices.count, accessor->count);
    const size_t element_size = get_element_size(accessor);
    uint8_t *dense_elements = gltf_allocate_scratch(sparse_object, accessor->count, element_size);
    if (!dense_elements)
        return false;
    for (size_t i = 0; accessor->stride > 0 && i < accessor->count; i++)
        memcpy(dense_elements + i * element_size, accessor->data + i * accessor->stride, element_size);
    for (size_t i = 0; i < indices.count; i++) {
        const size_t element_index = accessor_get_integer(&indices, i, 0);
        if (element_index >= accessor->count)
            return gltf_set_input_error(sparse_object,
                                        "a sparse index is %zu, but must be less than count (%zu)",
                                        element_index, accessor->count);
        memcpy(dense_elements + element_index * element_size, values.data + i * values.stride, element_size);
    }
    accessor->data = dense_elements;
    accessor->stride = element_size;
    return true;
}

static void *load_accessor(GltfValue object) {
    // No supported property uses MAT2 or MAT3, whose columns may be padded; no caller accepts width 0.
    static const char *const type_names[] = {"SCALAR", "VEC2", "VEC3", "VEC4",
                                             "MAT2",   "MAT3", "MAT4", nullptr};
    static const size_t widths[] = {1, 2, 3, 4, 0, 0, MAX_COMPONENT_COUNT};
    static const uint8_t zeros[MAX_COMPONENT_COUNT * sizeof(float)] = {};
    Accessor *accessor = gltf_allocate_scratch(object, 1, sizeof *accessor);
    if (!accessor || !read_component_type(object, accessor))
        return nullptr;
    accessor->data = zeros;
    accessor->count = gltf_require_size(object, "count");
    accessor->width = widths[gltf_get_enum(object, "type", type_names, -1)];
    accessor->is_normalized = gltf_get_boolean(object, "normalized");
    const GltfValue sparse_object = gltf_get_object(object, "sparse");
    if (gltf_get_size(object, "bufferView", GLTF_NONE) != GLTF_NONE && !bind_buffer_view(object, accessor))
        return nullptr;
    return !sparse_object.json || apply_sparse_values(sparse_object, accessor) ? accessor : nullptr;
}

Accessor *gltf_load_accessor(GltfValue object, const char *key, size_t min_width, size_t max_width) {
    const size_t accessor_index = gltf_get_index(object, key, GLTF_ACCESSORS);
    Accessor *accessor = gltf_load_cached(object.gltf, GLTF_ACCESSORS, accessor_index, load_accessor);
    if (!accessor || (accessor->width >= min_width && accessor->width <= max_width))
        return accessor;
    if (min_width == max_width)
        gltf_report_invalid_input(object, "%s needs %zu components per element, but accessors[%zu] has %zu",
                                  key, max_width, accessor_index, accessor->width);
    else
        gltf_report_invalid_input(object,
                                  "%s needs %zu to %zu components per element, but accessors[%zu] has %zu",
                                  key, min_width, max_width, accessor_index, accessor->width);
    return nullptr;
}

const Accessor *gltf_load_integer_accessor(GltfValue object, const char *key, size_t width) {
    const Accessor *accessor = gltf_load_accessor(object, key, width, width);
    if (!accessor || is_unsigned_integer(accessor))
        return accessor;
    gltf_report_invalid_input(object, "%s must contain unsigned integers (componentType=%d)", key,
                              (int)accessor->type);
    return nullptr;
}

// Data may be unaligned. glTF is little-endian, as are all supported targets.
typedef union Component {
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    uint32_t u32;
    float f32;
} __attribute__((packed, may_alias)) Component;

static inline float decode_component(const void *bytes, ComponentType type, bool is_normalized) {
    const Component *component = bytes;
    switch (type) {
    case COMPONENT_I8:
        return is_normalized ? MAX((float)component->i8 / INT8_MAX, -1) : component->i8;
    case COMPONENT_U8:
        return (float)component->u8 / (is_normalized ? UINT8_MAX : 1);
    case COMPONENT_I16:
        return is_normalized ? MAX((float)component->i16 / INT16_MAX, -1) : component->i16;
    case COMPONENT_U16:
        return (float)component->u16 / (is_normalized ? UINT16_MAX : 1);
    case COMPONENT_U32:
        return (float)component->u32;
    default:
        return component->f32;
    }
}

void accessor_read_floats(const Accessor *accessor, const uint32_t *source_indices, size_t element_count,
                          float *output, size_t output_stride) {
    const Accessor accessor_copy = *accessor;
    const size_t component_size = gltf_get_component_size(accessor_copy.type);
    if (accessor_copy.type == COMPONENT_F32 && !source_indices && accessor_copy.width == output_stride &&
        accessor_copy.stride == output_stride * component_size) {
        memcpy(output, accessor_copy.data, element_count * accessor_copy.stride);
        return;
    }
    for (size_t i = 0; i < element_count; i++) {
        const uint8_t *element =
            accessor_copy.data + (source_indices ? source_indices[i] : i) * accessor_copy.stride;
        for (size_t k = 0; k < accessor_copy.width; k++)
            output[i * output_stride + k] = decode_component(element + k * component_size, accessor_copy.type,
                                                             accessor_copy.is_normalized);
    }
}

uint32_t accessor_get_integer(const Accessor *accessor, size_t element_index, size_t component_index) {
    const Component *stored_component =
        (const void *)(accessor->data + element_index * accessor->stride +
                       component_index * gltf_get_component_size(accessor->type));
    if (accessor->type == COMPONENT_F32) // Draco data may have a different type than its accessor declares
        return (uint32_t)fminf(fmaxf(stored_component->f32, 0), UINT16_MAX);
    const size_t component_size = gltf_get_component_size(accessor->type);
    return component_size == 4   ? stored_component->u32
           : component_size == 2 ? stored_component->u16
                                 : stored_component->u8;
}

const double *gltf_read_accessor_numbers(GltfValue object, Accessor *accessor) {
    if (accessor->numbers)
        return accessor->numbers;
    double *numbers = gltf_allocate_in_scene(object, accessor->count * accessor->width, sizeof *numbers);
    for (size_t i = 0; numbers && i < accessor->count; i++) {
        for (size_t k = 0; k < accessor->width; k++) {
            const uint8_t *bytes =
                accessor->data + i * accessor->stride + k * gltf_get_component_size(accessor->type);
            numbers[i * accessor->width + k] =
                decode_component(bytes, accessor->type, accessor->is_normalized);
            if (!(fabs(numbers[i * accessor->width + k]) <= MAX_COORDINATE)) {
                gltf_report_invalid_input(
                    object, "element %zu contains %g, which is not a finite number from %g to %g", i,
                    (double)numbers[i * accessor->width + k], -MAX_COORDINATE, MAX_COORDINATE);
                return nullptr;
            }
        }
    }
    return accessor->numbers = numbers;
}
