// The helper program that runs libdraco. The program replies to each MESSAGE_FILE with the decoded geometry.
#include "import/draco/decoder.h"
#include "import/helper/runtime.h"

#include <stdlib.h>

static void send_geometry(const void *bytes, size_t byte_count) {
    helper_send_message(MESSAGE_RESULT, bytes, byte_count);
}

int main(int argument_count, char **arguments) {
    static const DracoCallbacks callbacks = {send_geometry, helper_exit_with_error,
                                             helper_exit_out_of_memory};
    helper_apply_limits(argument_count, arguments, 3);
    for (;;) {
        MessageHeader request;
        helper_receive_bytes(&request, sizeof request);
        char *compressed_data = helper_allocate(request.size, 1);
        helper_receive_bytes(compressed_data, request.size);
        draco_decode(compressed_data, request.size, &callbacks);
        free(compressed_data);
    }
}
