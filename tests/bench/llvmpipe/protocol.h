// The protocol between the benchmark and bench-llvmpipe, over a socket on that program's standard input.
#pragma once

// The program first sends the Mesa version in a field of this size.
constexpr int MESA_VERSION_SIZE = 64;
constexpr int EXIT_NO_LLVMPIPE = 77;

// The response is the frame time in seconds, as a double, followed by the pixels if requested.
typedef struct FrameRequest {
    double time; // scene time in seconds
    bool needs_pixels;
} FrameRequest;
