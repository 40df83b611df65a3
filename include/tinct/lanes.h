// GLSL-style functions for shaders, on SIMD vectors of 4, 8 or 16 lanes, depending on the instruction set.
#ifndef TINCT_LANES_H
#define TINCT_LANES_H

#include "lanes/environment.h"
#include "lanes/light.h"
#include "lanes/maths.h"
#include "lanes/noise.h"
#include "lanes/occlusion.h"
#include "lanes/primitives.h"
#include "lanes/shadow.h"
#include "lanes/texture.h"
#include "lanes/vectors.h"

#endif
