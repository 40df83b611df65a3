// The receiver of an image's rows, for decoding without storing the whole image.
#pragma once

typedef struct RowRange {
    int begin, end;
} RowRange;

typedef struct RowSink {
    RowRange rows; // of level 0; all rows of the file's other mip levels follow this range
    // Receives the rows from top to bottom, in the layout of Image.pixels. Returning false cancels decoding.
    // nullptr to validate the file only.
    bool (*consume_row)(void *context, int level_index, int y, const void *pixels);
    void *context;
} RowSink;
