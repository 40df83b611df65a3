#include "decode_support.h"

#include "base/memory.h"
#include "support/allocations.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static ARRAY(void *) retained_allocations;

static void *retain_allocation(void *allocation) {
    assert_non_null(allocation);
    assert_true(array_push(&retained_allocations, allocation));
    return allocation;
}

Bytes concatenate_bytes(Bytes head, Bytes tail) {
    uint8_t *joined_bytes = retain_allocation(malloc(MAX(head.size + tail.size, 1)));
    if (head.size > 0)
        memcpy(joined_bytes, head.data, head.size);
    if (tail.size > 0)
        memcpy(joined_bytes + head.size, tail.data, tail.size);
    return (Bytes){joined_bytes, head.size + tail.size};
}

Bytes read_file_bytes(const char *path) {
    Bytes bytes = {};
    TinctError error;
    assert_ok(file_read(path, &bytes, &error), error);
    const Bytes retained_bytes = concatenate_bytes(bytes, (Bytes){});
    file_release(&bytes);
    return retained_bytes;
}

const Image *decode_valid_image(Bytes bytes) {
    TinctError error;
    Image *image = image_decode(bytes, "image", &error);
    assert_ok(image, error);
    retain_allocation(image->pixels);
    return retain_allocation(image);
}

void assert_decode_fails(Bytes bytes, TinctErrorCode expected_code, const char *expected_message) {
    TinctError error;
    assert_null(image_decode(bytes, "image", &error));
    assert_contains(error.message, expected_message);
    assert_int_equal(error.code, expected_code);
}

void assert_decodes_to(Bytes bytes, int expected_width, Bytes expected_pixels) {
    const Image *image = decode_valid_image(bytes);
    assert_int_equal(image->width, expected_width);
    assert_int_equal(image_get_byte_count(image), expected_pixels.size);
    assert_memory_equal(image->pixels, expected_pixels.data, expected_pixels.size);
    run_failure_sweeps(bytes);
}

// A file that is truncated after its pixel data may still decode correctly. Each prefix ends at an
// inaccessible page, which also detects a read past the end in a library's assembly code.
static void sweep_truncations(Bytes bytes, const Image *expected_image) {
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    const size_t capacity = (bytes.size / page_size + 1) * page_size;
    uint8_t *pages =
        mmap(nullptr, capacity + page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED && mprotect(pages + capacity, page_size, PROT_NONE) == 0);
    for (size_t prefix_size = 0; prefix_size <= bytes.size; prefix_size++) {
        const uint8_t *prefix = memcpy(pages + capacity - prefix_size, bytes.data, prefix_size);
        TinctError error;
        Image *image = image_decode((Bytes){prefix, prefix_size}, "prefix", &error);
        if (!image)
            assert_contains(error.message, "prefix: ");
        else if (image_get_byte_count(image) != image_get_byte_count(expected_image) ||
                 memcmp(image->pixels, expected_image->pixels, image_get_byte_count(image)) != 0)
            fail_msg("the first %zu of %zu bytes decode to a different image", prefix_size, bytes.size);
        image_destroy(image);
    }
    munmap(pages, capacity + page_size);
}

static void sweep_allocation_failures(Bytes bytes) {
    for (long allocation_index = 0;; allocation_index++) {
        allocation_call_count = 0;
        failing_allocation_index = allocation_index;
        TinctError error;
        Image *image = image_decode(bytes, "image", &error);
        failing_allocation_index = -1;
        assert_int_equal(image != nullptr, allocation_index >= allocation_call_count);
        if (image) {
            image_destroy(image);
            return;
        }
        assert_int_equal(error.code, TINCT_ERROR_OUT_OF_MEMORY);
    }
}

void run_failure_sweeps(Bytes bytes) {
    const Image *image = decode_valid_image(bytes);
    int width = 0;
    int height = 0;
    assert_true(image_read_size(bytes, "image", &width, &height, nullptr));
    assert_true(width == image->width && height == image->height);
    sweep_truncations(bytes, image);
    sweep_allocation_failures(bytes);
}
