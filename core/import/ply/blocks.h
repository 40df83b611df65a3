// Reads the records of a large element in parallel blocks. The blocks are located by a prediction that each
// block then verifies; after a misprediction or an error, the caller reads the element serially instead.
#pragma once

#include "import/ply/ply.h"

// Stores `record` as record `record_index`. The handler is called concurrently. Returns false to reject the
// element.
typedef bool (*PlyRecordHandler)(void *context, PlyRecord *record, size_t record_index);

// Returns true, with `reader` after `element`, if `handle_record` accepted every record. Otherwise `reader`
// is unchanged, and no error is set. `list_length` is the expected length of each list.
bool ply_read_blocks(PlyReader *reader, const PlyElement *element, size_t list_length,
                     PlyRecordHandler handle_record, void *context);

// Returns the length of the index list of the first record of `element`, or 0. `reader` is unchanged.
size_t ply_peek_index_count(const PlyReader *reader, const PlyElement *element);
