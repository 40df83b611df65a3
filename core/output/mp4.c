#include "output/mp4.h"

#include "base/descriptor.h"
#include "base/memory.h"
#include "output/bytes.h"

#include <errno.h>

constexpr size_t BOX_HEADER_SIZE = 8;

// A byte range of the file, header included.
typedef struct Box {
    size_t begin, end;
} Box;

// Finds the first box of `box_type` among the consecutive boxes in [begin, end).
static bool find_box(int descriptor, size_t begin, size_t end, const char *box_type, Box *box) {
    uint8_t header[2 * BOX_HEADER_SIZE];
    while (end - begin >= sizeof header && descriptor_read_at(descriptor, header, sizeof header, begin)) {
        const uint64_t compact_size = get_big_endian(header, 4);
        const uint64_t box_size =
            compact_size == 1 ? get_big_endian(header + BOX_HEADER_SIZE, 8) : compact_size;
        if (box_size < BOX_HEADER_SIZE || box_size > end - begin)
            break;
        *box = (Box){begin, begin + box_size};
        if (memcmp(header + 4, box_type, 4) == 0)
            return true;
        begin = box->end;
    }
    errno = EBADMSG;
    return false;
}

bool mp4_is_complete(int descriptor, size_t file_size) {
    Box movie_box;
    Box media_data_box;
    return find_box(descriptor, 0, file_size, "moov", &movie_box) &&
           find_box(descriptor, movie_box.end, file_size, "mdat", &media_data_box) &&
           media_data_box.end == file_size;
}

bool mp4_move_user_data_forward(int descriptor, size_t file_size) {
    Box movie_box;
    Box movie_header_box;
    Box user_data_box;
    if (!find_box(descriptor, 0, file_size, "moov", &movie_box) ||
        !find_box(descriptor, movie_box.begin + BOX_HEADER_SIZE, movie_box.end, "mvhd", &movie_header_box) ||
        !find_box(descriptor, movie_header_box.end, movie_box.end, "udta", &user_data_box))
        return false;
    const size_t tracks_size = user_data_box.begin - movie_header_box.end;
    const size_t user_data_size = user_data_box.end - user_data_box.begin;
    uint8_t *buffer = allocate_zeroed(user_data_size + tracks_size, 1);
    const bool is_moved =
        buffer && descriptor_read_at(descriptor, buffer, user_data_size, user_data_box.begin) &&
        descriptor_read_at(descriptor, buffer + user_data_size, tracks_size, movie_header_box.end) &&
        descriptor_write_at(descriptor, buffer, user_data_size + tracks_size, movie_header_box.end);
    free(buffer);
    return is_moved;
}
