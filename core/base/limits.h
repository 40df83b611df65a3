// Upper limits on input. docs/formats.md lists the values.
#pragma once

// ---- One model file ----
constexpr int MAX_TRIANGLES = 100'000'000;
constexpr int MAX_VERTICES = 100'000'000;
constexpr int MAX_MATERIALS = 100'000;
constexpr int MAX_REFERENCES = 10'000; // referenced files
constexpr int MAX_REFERENCE_LENGTH = 1024;
constexpr int MAX_EAR_TESTS = 100'000'000; // in ear clipping, beyond a fixed count per polygon corner
constexpr double MAX_COORDINATE = 1e18;    // the square of a coordinate must fit a float
constexpr unsigned long long MAX_UNCOMPRESSED_BYTES = 4'000'000'000;
constexpr int MAX_COMPRESSION_RATIO = 100; // of an archive that exceeds COMPRESSION_RATIO_EXEMPT_BYTES
constexpr int COMPRESSION_RATIO_EXEMPT_BYTES = 16 << 20;
constexpr int MAX_GLTF_EXPANSION = 200; // decoded bytes per file byte, beyond GLTF_EXPANSION_EXEMPT_BYTES
constexpr int GLTF_EXPANSION_EXEMPT_BYTES = 64 << 20;

// ---- Zip archives and 3MF ----
constexpr int MAX_ARCHIVE_ENTRIES = 100'000;     // including entries of nested archives
constexpr int MAX_ARCHIVE_DEPTH = 3;             // levels of nested archives
constexpr int MAX_XML_NAMESPACES = 100;          // declarations in scope
constexpr int MAX_GENERATED_TRIANGLE_RATIO = 32; // per file byte, beyond EXEMPT_GENERATED_TRIANGLES
constexpr int EXEMPT_GENERATED_TRIANGLES = 1 << 21;

// ---- The import helper process ----
constexpr int HELPER_BASE_MEGABYTES = 768;
constexpr int HELPER_MEMORY_RATIO = 100; // additional bytes of memory per file byte
constexpr int HELPER_BASE_SECONDS = 10;  // CPU time; each megabyte of the file adds one second

// ---- One texture ----
constexpr int MAX_TEXTURE_DIMENSION = 16384;
constexpr int MAX_TEXTURE_PIXELS = 1 << 27;

// ---- One scene ----
constexpr int MAX_NODES = 1'000'000;
constexpr int MAX_NESTING_DEPTH = 1000;
constexpr int MAX_LIGHTS = 64;
constexpr int MAX_CHAIN_LENGTH = 8;      // plugins of one material
constexpr int MAX_SCENE_BYTES = 1 << 28; // of a scene file
constexpr int MAX_SECTION_KEYS = 500;    // excluding keyframes
constexpr int MAX_FRAMES = 1'000'000;
constexpr int MAX_THREADS = 256;

// ---- One frame ----
constexpr int MAX_FRAME_DIMENSION = 16384; // including supersampling
constexpr int MAX_SUPERSAMPLE = 8;
constexpr int MAX_EFFECTS = 16;
constexpr int MAX_DEFORMED_VERTICES = 50'000'000;
constexpr int MAX_TESSELLATED_TRIANGLES = 2'000'000;              // added by tessellation, over all nodes
constexpr int MAX_DRAW_ITEMS = 4'000'000;                         // one for each submesh of each node
constexpr unsigned long long MAX_DRAWN_TRIANGLES = 4'000'000'000; // over all nodes and layers
constexpr int MAX_TRANSLUCENT_DEPTH = 16384;                      // depth complexity of one pixel block
constexpr int MAX_CURVE_ROOTS = 1 << 24;                          // densities are reduced above this count

// ---- One rasterizer pass ----
constexpr int MAX_DRAWN_CURVE_POINTS = 1 << 24; // fewer roots are drawn above this count
constexpr int MAX_OVERDRAW = 4096;              // mean triangle tests per pixel; see raster/overdraw.h
constexpr int TRANSLUCENT_OVERDRAW_WEIGHT = 8;  // of one translucent fragment, in triangle tests
constexpr int MIN_OVERDRAW_PIXELS = 1 << 21;    // a smaller pass has the limit of this pixel count
