#include "import/archive/inflater.h"

#include "base/memory.h"
#include "base/shared_library.h"
#include "base/sonames.h"

#include <isa-l/igzip_lib.h>

#define ISAL_FUNCTIONS(X) X(isal_inflate_init) X(isal_inflate)

struct Inflater {
    struct {
        ISAL_FUNCTIONS(DECLARE_FUNCTION_POINTER)
    } library;
    InflaterSource read_input;
    void *context;
    struct inflate_state state;
    uint8_t input_buffer[64 << 10];
};

Inflater *inflater_create(InflaterSource read_input, void *context, SourceLocation location,
                          TinctError *error) {
    static const char *const function_names[] = {ISAL_FUNCTIONS(QUOTE_FUNCTION_NAME) nullptr};
    static const SharedLibrary isal = {ISAL_SONAME, "3MF files and zip archives", function_names};
    Inflater *inflater = allocate_zeroed(1, sizeof *inflater);
    if (inflater ? !shared_library_load(&isal, &inflater->library, location, error)
                 : !set_memory_error(error)) {
        free(inflater);
        return nullptr;
    }
    inflater->read_input = read_input;
    inflater->context = context;
    inflater->library.isal_inflate_init(&inflater->state);
    inflater->state.crc_flag =
        ISAL_GZIP_NO_HDR; // computes the CRC-32, and reads neither a header nor a trailer
    return inflater;
}

int64_t inflater_read_bytes(Inflater *inflater, void *output, size_t byte_count) {
    struct inflate_state *state = &inflater->state;
    state->next_out = output;
    state->avail_out = (uint32_t)byte_count;
    while (inflater->library.isal_inflate(state) == ISAL_DECOMP_OK) {
        if (state->avail_out == 0 || state->block_state == ISAL_BLOCK_FINISH)
            return (int64_t)byte_count - state->avail_out;
        const int64_t input_size = state->avail_in > 0
                                       ? -1
                                       : inflater->read_input(inflater->context, inflater->input_buffer,
                                                              sizeof inflater->input_buffer);
        if (input_size <= 0)
            break;
        state->next_in = inflater->input_buffer;
        state->avail_in = (uint32_t)input_size;
    }
    return -1;
}

uint32_t inflater_get_checksum(const Inflater *inflater) {
    return inflater->state.crc;
}
