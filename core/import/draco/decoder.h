// A C interface to libdraco, and the layout of the geometry that the Draco helper returns.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The decoded geometry is this header, `attribute_count` DracoAttribute records, and the arrays.
typedef struct DracoHeader {
    uint64_t vertex_count;
    uint64_t index_count;  // of a triangle list; 0 for a point cloud
    uint64_t index_offset; // of the 32-bit indices, in bytes from the start of the header
    uint64_t attribute_count;
} DracoHeader;

typedef struct DracoAttribute {
    uint64_t offset; // of `vertex_count` tightly packed elements
    uint32_t unique_id;
    uint16_t component_type; // a glTF componentType
    uint8_t component_count;
    uint8_t is_normalized;
} DracoAttribute;

// draco_decode calls exactly one of the callbacks. The pointer arguments are valid during the call only.
typedef struct DracoCallbacks {
    void (*on_geometry)(const void *bytes, size_t byte_count);
    void (*on_error)(const char *cause);
    void (*on_out_of_memory)(void);
} DracoCallbacks;

#ifdef __cplusplus
extern "C"
#endif
    void draco_decode(const char *compressed_data, size_t byte_count, const DracoCallbacks *callbacks);
