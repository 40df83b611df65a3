// The size and the graphics protocol of a terminal. Both are queried with control sequences, because SSH does
// not forward the environment variables that identify a terminal.
#pragma once

typedef enum GraphicsProtocol { GRAPHICS_NONE, GRAPHICS_SIXEL, GRAPHICS_KITTY } GraphicsProtocol;

typedef struct TerminalCapabilities {
    int column_count, row_count;
    int cell_width, cell_height; // in pixels
    GraphicsProtocol protocol;
} TerminalCapabilities;

// A field that cannot be determined has a default value.
TerminalCapabilities terminal_query_capabilities(int descriptor);
