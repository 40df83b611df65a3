// Fills the invisible texels that bilinear filtering reads: borders and transparent texels.
#pragma once

#include "image/texture/build.h"

// Fills the border of each fully resident level of `build`, and applies alpha bleeding if alpha is coverage.
void texture_pad_texels(const TextureBuild *build, ThreadPool *pool);
