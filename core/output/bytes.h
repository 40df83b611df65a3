// Serialization into a byte buffer. Each put function returns the advanced cursor.
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint8_t *put_bytes(uint8_t *cursor, const void *bytes, size_t byte_count) {
    return mempcpy(cursor, bytes, byte_count);
}

static inline uint8_t *put_big_endian_32(uint8_t *cursor, uint32_t integer) {
    return put_bytes(cursor, &(uint32_t){htobe32(integer)}, sizeof integer);
}

// `byte_count` is at most 4.
static inline uint8_t *put_little_endian(uint8_t *cursor, uint32_t integer, size_t byte_count) {
    return put_bytes(cursor, &(uint32_t){htole32(integer)}, byte_count);
}

// `byte_count` is at most 8.
static inline uint64_t get_big_endian(const uint8_t *bytes, size_t byte_count) {
    uint64_t integer = 0;
    for (size_t i = 0; i < byte_count; i++)
        integer = integer << 8 | bytes[i];
    return integer;
}

static inline uint32_t get_little_endian_32(const uint8_t *bytes) {
    uint32_t integer = 0;
    memcpy(&integer, bytes, sizeof integer);
    return le32toh(integer);
}
