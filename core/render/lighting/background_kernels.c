#include "render/lighting/background_kernels.h"

#include <tinct/lanes/environment.h>
#include <tinct/lanes/tone_mapping.h>

void TINCT_ISA_NAME(shade_background)(const void *state, TinctBatch *batch) {
    const BackgroundUniforms uniforms = *(const BackgroundUniforms *)state;
    const TinctView *view = batch->view;
    TinctRow roughness;
    TINCT_FOR_LANES(i, batch) {
        const vec2 pixel = load2(batch->pixel, i);
        const vec3 direction =
            make3((pixel.x - view->principal_point[0]) * view->pixel_width,
                  (view->principal_point[1] - pixel.y) * view->pixel_size, -uniforms.image_distance);
        store4(batch->result, i, make4(direction, 1.0F));
        store(roughness, i, splat(uniforms.roughness));
    }
    environment_reflection_rows(batch, batch->result, roughness);
    tone_map_result(batch);
}
