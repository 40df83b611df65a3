// The options between an MTL texture keyword and its file name.
#pragma once

#include "import/tokenizer.h"

typedef struct TextureOptions {
    double offset[3], scale[3]; // -o, -s
    double turbulence[3];       // -t
    double value_range[3];      // -mm: base and gain
    double bump_multiplier[3];  // -bm; NaN if absent
    bool is_clamped;            // -clamp on
    Token channel;              // -imfchan; empty if absent
} TextureOptions;

// Whether the MTL statement `keyword` names a texture file, supported or not.
bool mtl_is_texture_keyword(Token keyword);

// Advances `line` to the file name.
TextureOptions mtl_read_texture_options(Tokenizer *line);
