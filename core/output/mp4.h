// The box structure of an MP4 file (ISO/IEC 14496-12) that ffmpeg wrote with +faststart.
#pragma once

#include <stddef.h>

// Whether moov precedes mdat, and mdat ends exactly at `file_size`.
bool mp4_is_complete(int descriptor, size_t file_size);

// Moves the udta box, which contains the tags, from after the sample tables to directly after mvhd. The size
// of moov and all sample offsets are unchanged. Sets errno on failure.
[[nodiscard]] bool mp4_move_user_data_forward(int descriptor, size_t file_size);
